//! The commands other than `run`, and what all share.

use crate::project::{Project, numbers};

const HELLO: &str = include_str!("kettle/cases/tutorials/hello-world/hello_world.ktr");
const GREETINGS: &str = include_str!("kettle/cases/tutorials/greetings/greetings.ktr");

const LOAD: &str = "
    [connections.db]
    url = 'sqlite:out.db'
    [steps.read]
    type = 'csv-input'
    path = 'in.csv'
    fields = [{ name = 'n', type = 'integer' }]
    [steps.load]
    type = 'table-output'
    from = 'read'
    connection = 'db'
    table = 'numbers'
    [steps.write]
    type = 'text-output'
    from = 'load'
    path = 'out.csv'";

#[test]
fn a_wrong_call_exits_with_2() {
    let project = Project::with(LOAD);
    for call in [&["run"][..], &["run", "p.toml", "--memory", "256"], &["run", "p.toml", "-p", "x"], &["steps", "nope"]]
    {
        assert_eq!(project.samovar(call).code, Some(2), "{call:?}");
    }
}

#[test]
fn check_and_preview_write_nothing() {
    let project = Project::with(LOAD).file("in.csv", numbers(1..=3));
    assert!(project.samovar(&["check", "p.toml", "--fields"]).succeeded().stdout.contains("write: n (Integer)"));
    assert_eq!(project.rows("write"), ["n", "1", "2", "3"]);
    assert_eq!(project.listing(), ["in.csv", "p.toml"]);
}

#[test]
fn check_needs_the_input_file_unless_offline() {
    let project = Project::with(LOAD);
    project.samovar(&["check", "p.toml"]).failed_with(&["step `read`", "in.csv"]);
    project.samovar(&["check", "p.toml", "--offline"]).succeeded();
}

#[test]
fn a_preview_stops_before_a_bad_row_that_it_does_not_show() {
    let project = Project::with(LOAD).file("in.csv", "n\n1\n\n2\nthree\n");
    let shown = project.samovar(&["preview", "p.toml", "read", "--rows", "2"]).succeeded().stdout;
    assert_eq!(shown, "      n\nInteger\n      1\n      2\n");
    project.samovar(&["preview", "p.toml", "read"]).failed_with(&["three"]);
    assert!(project.rows("read.errors")[1].ends_with("|n|in.csv|5|three"));
}

#[test]
fn a_preview_of_an_endless_source_ends() {
    let project = Project::with(
        "[steps.many]\ntype = 'generate-rows'\nrows = 1000000000000000\nfields = [{ name = 'a', value = 'b' }]",
    );
    assert_eq!(project.samovar(&["preview", "p.toml", "many", "-n", "2", "--plain"]).succeeded().stdout, "a\nb\nb\n");
}

#[test]
fn sql_shows_the_table_and_makes_it_on_request() {
    let project = Project::with(LOAD).file("in.csv", numbers(1..=3));
    project.run().failed_with(&["numbers", "samovar sql"]);
    let shown = project.samovar(&["sql", "p.toml"]).succeeded().stdout;
    assert!(shown.ends_with("CREATE TABLE \"numbers\" (\n  \"n\" INTEGER\n);\n"), "{shown}");
    assert_eq!(project.listing(), ["in.csv", "p.toml"]);
    project.samovar(&["sql", "p.toml", "--execute"]).succeeded();
    project.run().succeeded();
    assert!(project.samovar(&["sql", "p.toml"]).succeeded().stdout.contains("needs no change"));

    let project =
        project.file("p.toml", LOAD.replace("'integer' }", "'integer' }, { name = 'note', optional = true }"));
    let shown = project.samovar(&["sql", "p.toml"]).succeeded().stdout;
    assert!(shown.ends_with("ALTER TABLE \"numbers\" ADD COLUMN \"note\" TEXT;\n"), "{shown}");
}

#[test]
fn metrics_count_read_written_and_rejected_rows() {
    let pipeline =
        LOAD.replace("table = ", "create = true\ntable = ") + "\n[steps.bad]\ntype = 'dummy'\nfrom = 'read.errors'";
    let project = Project::with(&pipeline).file("in.csv", numbers(1..=1500) + "x\n");
    let shown = project.samovar(&["run", "p.toml", "--metrics"]).succeeded().stderr;
    let counts: Vec<String> =
        shown.lines().map(|line| line.split_whitespace().take(4).collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(
        counts[..5],
        ["step read written rejected", "read 1,501 1,500 1", "load 1,500 1,500 0", "write 1,500 1,500 0", "bad 1 1 0"]
    );
}

#[test]
fn relative_paths_start_at_the_pipeline() {
    let project = Project::new()
        .file("etl/p.toml", LOAD.replace("table = ", "create = true\ntable = "))
        .file("etl/in.csv", "n\n1\n");
    project.samovar(&["run", "etl/p.toml"]).succeeded();
    assert_eq!(project.listing(), ["etl"]);
    assert_eq!(project.read("etl/out.csv"), "n\n1\n");
}

#[test]
fn convert_keeps_the_description_the_note_and_the_drawing() {
    let project = Project::new().file("hello.ktr", HELLO);
    assert_eq!(project.samovar(&["convert", "hello.ktr"]).succeeded().stdout, "hello.toml\n");
    insta::assert_snapshot!(project.read("hello.toml"));
}

#[test]
fn convert_writes_javascript_as_rhai_and_overwrites_nothing() {
    let project = Project::new().file("p.ktr", GREETINGS);
    project.samovar(&["convert", "p.ktr", "-o", "new"]).succeeded();
    insta::assert_snapshot!(project.read("new/p.toml"));
    let project = project.file("p.toml", "mine");
    project.samovar(&["convert", "p.ktr"]).failed_with(&["p.toml exists"]);
    assert_eq!(project.read("p.toml"), "mine");
}

#[test]
fn a_converted_pipeline_still_gives_the_name_of_its_kettle_file() {
    let file = "<transformation><step>
          <name>own</name><type>GetVariable</type><GUI><draw>Y</draw></GUI>
          <fields><field><name>file</name><variable>${Internal.Transformation.Filename.Name}</variable></field></fields>
        </step></transformation>";
    let project = Project::new().file("p.ktr", file);
    project.samovar(&["convert", "p.ktr"]).succeeded();
    assert_eq!(project.rows("own"), ["file", "p.ktr"]);
}

#[test]
fn check_with_data_lists_every_bad_line_and_writes_nothing() {
    let pipeline = r#"
        [steps.read]
        type = "csv-input"
        path = "in.csv"
        fields = [{ name = "n", type = "integer" }, "day"]

        [steps.lazy]
        type = "csv-input"
        path = "in.csv"
        lazy = true
        fields = [{ name = "day", type = "date", mask = "yyyy-MM-dd" }]

        [steps.write]
        type = "text-output"
        from = "lazy"
        path = "out.csv""#;
    let rows = format!("n,day\nx,2024-01-01\n{}2,soon\ny,\n", "1,2024-01-01\n".repeat(100_000));
    let project = Project::new().file("p.toml", pipeline).file("in.csv", rows);
    let checked = project.samovar(&["check", "--data", "p.toml"]).failed_with(&["3 faults"]);
    let places: Vec<&str> = checked.stdout.lines().filter_map(|line| line.split(": field").next()).collect();
    assert_eq!(places, ["in.csv:2: read", "in.csv:100004: read", "in.csv:100003: write"]);
    assert_eq!(project.listing(), ["in.csv", "p.toml"]);

    let project = project.file("in.csv", "n,day\n1,2024-01-01\n");
    assert_eq!(project.samovar(&["check", "--data", "p.toml"]).succeeded().stdout, "p.toml: ok\n");
}

#[test]
fn the_default_encoding_is_for_steps_that_name_none() {
    let pipeline = r#"
        [steps.read]
        type = "csv-input"
        path = "in.csv"

        [steps.same]
        type = "text-output"
        from = "read"
        path = "same.csv"

        [steps.named]
        type = "text-output"
        from = "read"
        path = "named.csv"
        encoding = "UTF-8""#;
    let project = Project::new().file("p.toml", pipeline).file("in.csv", b"tea\nth\x82\n");
    project.samovar(&["run", "p.toml"]).failed_with(&["not valid UTF-8"]);
    project.samovar(&["run", "p.toml", "--encoding", "IBM850"]).succeeded();
    assert_eq!(project.read("named.csv"), "tea\nthé\n");
    assert_eq!(std::fs::read(project.path("same.csv")).unwrap(), b"tea\nth\x82\n");

    let project = project.file("samovar.toml", "settings = { encoding = \"windows-1252\" }");
    project.samovar(&["run", "p.toml"]).succeeded();
    assert_eq!(project.read("named.csv"), "tea\nth‚\n");
}
