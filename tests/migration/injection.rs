use super::*;
use crate::project::Project;

fn mapping(step: &str, key: &str, source: &str, field: &str) -> String {
    format!(
        "<mapping><target_step_name>{step}</target_step_name><target_attribute_key>{key}</target_attribute_key>
         <source_step>{source}</source_step><source_field>{field}</source_field></mapping>"
    )
}

fn injecting(template: &[Part], mappings: &[String], settings: &str) -> Project {
    let settings = format!(
        "<filename>${{Internal.Entry.Current.Directory}}/template.ktr</filename><mappings>{}</mappings>{settings}",
        mappings.concat()
    );
    let rows = grid(&["name", "type", "file"], &[&["cups", "Integer", "in.csv"], &["shop", "String", "other.csv"]]);
    let mut steps = vec![rows, ("inject", "MetaInject", settings.clone())];
    steps.extend(settings.contains("source_output").then(|| writer("read")));
    Project::new()
        .file("t.ktr", chain("", &steps))
        .file("template.ktr", chain("", template))
        .file("in.csv", "cups;shop\n007;Bergen\n")
}

fn of_reader() -> [String; 4] {
    let from_rows = |key, field| mapping("read", key, "rows", field);
    [
        from_rows("FILENAME", "file"),
        from_rows("FIELD_NAME", "name"),
        from_rows("FIELD_TYPE", "type"),
        mapping("read", "DELIMITER", "", ";"),
    ]
}

#[test]
fn a_template_takes_lists_from_all_rows_and_single_settings_from_the_first() {
    let project = injecting(&[reader(""), writer("out")], &of_reader(), "<target_file>filled.ktr</target_file>");
    assert!(project.samovar(&["audit", "."]).succeeded().stdout.contains("2 of 2"));
    for file in ["t.ktr", "filled.ktr"] {
        project.samovar(&["run", file]).succeeded();
        assert_eq!(project.read("out.csv").replace(' ', ""), "cups,shop\n7,Bergen\n");
        std::fs::remove_file(project.path("out.csv")).unwrap();
    }
    project.samovar(&["convert", "t.ktr"]).succeeded();
    project.samovar(&["run", "t.toml", "--dry-run", "dry"]).succeeded();
    assert!(project.path("dry/files/out.csv").exists() && !project.path("out.csv").exists());
}

#[test]
fn rows_are_streamed_in_and_read_back() {
    let select = ("pick", "SelectValues", "<fields><field><name>name</name></field></fields>".to_owned());
    let settings = "<stream_source_step>rows</stream_source_step><stream_target_step>pick</stream_target_step><source_step>pick</source_step>
        <source_output_fields><source_output_field><source_output_field_name>column</source_output_field_name>
        <source_output_field_type>String</source_output_field_type></source_output_field></source_output_fields>";
    let project = injecting(&[select], &[mapping("pick", "FIELD_RENAME", "", "column")], settings);
    project.samovar(&["run", "t.ktr"]).succeeded();
    assert_eq!(project.read("read.csv"), "column\ncups\nshop\n");
}

#[test]
fn a_setting_that_fits_nothing_stops_the_run() {
    let run = |step, key| {
        injecting(&[reader("in.csv")], &[mapping(step, key, "rows", "name")], "").samovar(&["run", "t.ktr"])
    };
    run("reed", "FILENAME").failed_with(&["no step `reed`"]);
    run("read", "SHEET_NAME").failed_with(&["SHEET_NAME", "CsvInput"]);
    run("read", "COLOUR").failed_with(&["COLOUR", "not supported"]);
}
