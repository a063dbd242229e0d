use serde_json::Value;

use super::*;
use crate::project::Project;

fn project() -> Project {
    let query = ("query", "TableInput", "<connection>db</connection><sql>SELECT 1</sql>".to_owned());
    let after_query = |step: Part| {
        chain(
            &connection("ORACLE", "<server>h</server><database>d</database><password>tiger-7</password>"),
            &[query.clone(), step],
        )
    };
    let script = |text: &str| ("js", "ScriptValueMod", format!("<compatible>N</compatible><script>{text}</script>"));
    let java = |text: &str| {
        (
            "java",
            "Janino",
            format!(
                "<formula><field_name>a</field_name><formula_string>{text}</formula_string><value_type>String</value_type></formula>"
            ),
        )
    };
    Project::new()
        .file("etl/plain.ktr", chain("", &[reader(r"C:\etl\${day}.csv"), writer("out")]))
        .file("etl/truth.ktr", after_query(script("var a = qty ? 1 : 0;")))
        .file("etl/mixed.ktr", after_query(java("name.substring(start.intValue())")))
        .file("etl/class.ktr", after_query(script("var a = new java.net.Socket();")))
        .file("etl/method.ktr", after_query(java("name.codePoints()")))
        .file(
            "etl/tag.ktr",
            chain("", &[reader("a.csv"), ("pass", "Dummy", "<new_option>Y</new_option><other>N</other>".into())]),
        )
        .file("etl/sub/java &lt;b>.KTR", chain("", &[reader("a.csv"), ("own", "UserDefinedJavaClass", String::new())]))
        .file("etl/sub/java2.ktr", chain("", &[reader("a.csv"), ("own", "UserDefinedJavaClass", String::new())]))
        .file("etl/broken.ktr", "<transformation>")
        .file("etl/inner.kjb", kjb("", &[running("run", "${Internal.Entry.Current.Directory}/tag.ktr")]))
        .file("etl/outer.kjb", kjb("", &[running("run", "${Internal.Entry.Current.Directory}/inner.kjb")]))
}

#[test]
fn each_file_has_its_blockers_and_remarks() {
    let stdout = project().samovar(&["audit", "etl", "--json"]).succeeded().stdout;
    let report: Value = serde_json::from_str(&stdout).unwrap();
    let expected = [
        ("broken.ktr", "blockers", "ends too early"),
        ("class.ktr", "blockers", "java.net.Socket"),
        ("inner.kjb", "remarks", "blocked (tag.ktr)"),
        ("method.ktr", "blockers", "codePoints"),
        ("mixed.ktr", "remarks", "ODBC"),
        ("outer.kjb", "remarks", "blocked (tag.ktr)"),
        ("plain.ktr", "remarks", r"starts with C:\\etl"),
        ("sub/java &lt;b>.KTR", "blockers", "UserDefinedJavaClass"),
        ("sub/java2.ktr", "blockers", "UserDefinedJavaClass"),
        ("tag.ktr", "blockers", "<new_option>"),
        ("truth.ktr", "remarks", "tests a field for truth"),
    ];
    assert_eq!(report["files"].as_array().unwrap().len(), expected.len());
    for (file, (path, list, words)) in report["files"].as_array().unwrap().iter().zip(expected) {
        assert!(
            file["path"] == path && file["supported"] == (list == "remarks") && file[list].to_string().contains(words),
            "{file}"
        );
    }
    assert!(stdout.contains("`day` has no value") && !stdout.contains("<other>") && !stdout.contains("tiger-7"));
}

#[test]
fn the_report_starts_with_what_blocks_most_files_and_the_page_keeps_names_as_text() {
    let project = project();
    let report =
        project.samovar(&["audit", "etl", "--html", "audit.html", "--map-path", r"C:\etl=."]).succeeded().stdout;
    let start = "Transformations: 3 of 9 run as they are (33%)\nJobs: 2 of 2 run as they are (100%)\n\nWhat blocks files\n  \
                 2 files: the Kettle step type `UserDefinedJavaClass` is not supported\n    to do: ";
    assert!(report.starts_with(start) && !report.contains("Windows"), "{report}");
    assert!(project.read("audit.html").contains("java &amp;lt;b&gt;.KTR"));
}

#[test]
fn a_tag_that_nothing_reads_stops_a_run_too() {
    project().file("a.csv", "tea\n").samovar(&["run", "etl/tag.ktr"]).failed_with(&["pass", "<new_option>"]);
}

#[test]
fn no_data_file_and_no_database_is_opened() {
    let headed = ("read", "ExcelInput", "<file><name>pipe.xlsx</name></file>".to_owned());
    let project = Project::new().file(
        "a.ktr",
        chain(&connection("SQLITE", "<database>new.db</database>"), &[reader("pipe.xlsx"), loader("t")]),
    );
    let project = project.file("b.ktr", chain("", &[headed]));
    // To open it would wait for ever.
    assert!(project.program("mkfifo").arg("pipe.xlsx").status().unwrap().success());
    assert!(project.samovar(&["audit", "."]).succeeded().stdout.contains("2 of 2"));
    assert_eq!(project.listing(), ["a.ktr", "b.ktr", "pipe.xlsx"]);
}
