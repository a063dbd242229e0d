//! The samples, as `samovar samples` copies them out, and what each gives.

use insta::assert_snapshot;

use crate::plugins::with_rust_example;
use crate::project::Project;

fn samples() -> Project {
    let project = Project::new();
    assert_eq!(project.samovar(&["samples", "."]).succeeded().stdout.lines().count(), 6);
    project
}

#[test]
fn each_sample_passes_its_own_tests() {
    let project = with_rust_example(samples());
    let shown = project.samovar(&["test", "--plugins", "plugins"]).succeeded().stdout;
    assert!(shown.ends_with("\n8 passed\n"), "{shown}");
}

#[test]
fn hello_world() {
    let project = samples();
    let captured = project.samovar(&["run", "hello-world/hello-world.toml", "--capture", "-"]).succeeded().stdout;
    let rows = [r#"["Hello, World!"]"#; 10].join(",");
    assert_eq!(
        captured.trim(),
        format!(r#"{{"end":{{"fields":[{{"name":"message","type":"String"}}],"rows":[{rows}]}}}}"#)
    );
}

#[test]
fn greetings() {
    let project = samples();
    project.samovar(&["run", "greetings/greetings.toml"]).succeeded();
    assert_snapshot!(project.read("greetings/Hello.xml"));
    let checked = project.samovar(&["check", "greetings/greetings.toml"]).succeeded().stdout;
    assert!(checked.contains("compiled"), "{checked}");
}

#[test]
fn projects() {
    let project = samples();
    project.samovar(&["run", "projects/projects.toml"]).succeeded();
    assert_snapshot!(project.read("projects/ratings.csv") + "\n" + &project.read("projects/rejects.csv"));
}

#[test]
fn projects_with_no_error_output_stops_and_keeps_the_earlier_ratings() {
    let project = samples().file("projects/ratings.csv", "earlier");
    let pipeline = project.read("projects/projects.toml");
    let project = project.file("projects/projects.toml", pipeline.split("[steps.rejects]").next().unwrap());
    assert_snapshot!(project.samovar(&["run", "projects/projects.toml"]).failed_with(&[]).stderr);
    assert_eq!(project.read("projects/ratings.csv"), "earlier");
}

#[test]
fn rainy_days() {
    let project = samples();
    let log = project.samovar(&["run", "rainy-days/rainy-days.toml"]).succeeded().stderr;
    assert_snapshot!(project.read("rainy-days/output/rain.psv") + log.split("Rainy days: done").next().unwrap());

    let project = project.file("rainy-days/dry/rainy_days.csv", "month,rainy_days\n1976-07,0\n");
    project.samovar(&["run", "rainy-days/rainy-days.toml", "-p", "InputDir=dry", "-p", "OutputDir=x"]).succeeded();
    assert_eq!(project.read("rainy-days/x/rain.psv"), "Year|Month|RainyDays\n1976|July|0\n");
}

#[test]
fn sales_gives_the_same_table_each_time() {
    let project = samples();
    project.samovar(&["run", "sales/sales.toml"]).succeeded();
    project.samovar(&["run", "sales/sales.toml"]).succeeded();
    let database = rusqlite::Connection::open(project.path("sales/sales.db")).unwrap();
    let query = "select group_concat(json_array(ORDERNUMBER, ORDERDATE, PRODUCT, QUANTITY, PRICE, CUSTOMER, CITY, STATE, \
                 POSTALCODE), char(10)) from sales";
    assert_snapshot!(database.query_row(query, (), |row| row.get::<_, String>(0)).unwrap());
}

#[test]
fn the_nightly_job_creates_its_table_once_and_keeps_it_when_a_load_fails() {
    let project = samples();
    let run = |project: &Project| project.samovar(&["run", "sales/nightly.toml"]);
    let path = project.path("sales/sales.db");
    let loaded = || {
        let query = "select count(*) from sales, sqlite_schema where name = 'sales_by_date'";
        rusqlite::Connection::open(&path).unwrap().query_row(query, (), |row| row.get::<_, i64>(0)).unwrap()
    };
    let sales = project.read("sales/sales.csv");
    for _ in 0..2 {
        run(&project).succeeded();
        assert_eq!(loaded(), sales.lines().count() as i64 - 1);
    }

    let project = project.file("sales/sales.csv", sales.clone() + "many,,,,,,,,\n");
    run(&project).failed_with(&["many", "the sales were not loaded"]);
    assert_eq!(loaded(), sales.lines().count() as i64 - 1);
}

#[test]
fn the_nightly_job_touches_no_database_without_its_file() {
    let project = samples();
    std::fs::remove_file(project.path("sales/sales.csv")).unwrap();
    project.samovar(&["run", "sales/nightly.toml"]).failed_with(&["sales.csv has not come"]);
    assert!(!project.path("sales/sales.db").exists());
}

#[test]
fn the_example_entry_runs_from_its_library() {
    let job = r#"
        [entries]
        whole = { type = "enough-lines", path = "a.csv", at-least = 3, variable = "LINES", on-failure = "short" }
        short = { type = "abort", message = "only ${LINES} lines" }
    "#;
    let run = |project: &Project| project.samovar(&["run", "p.toml", "--plugins", "plugins"]);
    let project = with_rust_example(Project::with(job)).file("a.csv", "tea\nAssam\n");
    run(&project).failed_with(&["only 2 lines"]);
    run(&project.file("a.csv", "tea\nAssam\nSencha")).succeeded();
}

#[test]
fn check_finds_a_lookup_of_a_field_that_does_not_exist() {
    let project = samples();
    let pipeline =
        project.read("sales/sales.toml").replace(r#"fields = ["POSTALCODE"]"#, r#"fields = ["POSTALCODE2"]"#);
    let project = project.file("sales/sales.toml", pipeline);
    assert_snapshot!(project.samovar(&["check", "sales/sales.toml"]).failed_with(&["`POSTALCODE`?"]).stderr);
}

#[test]
fn an_edited_sample_is_not_overwritten() {
    let project = samples().file("sales/sales.csv", "mine");
    project.samovar(&["samples", "."]).failed_with(&["sales.csv exists"]);
    assert_eq!(project.read("sales/sales.csv"), "mine");
}

#[test]
fn payments_is_set_apart_and_runs_with_the_example_plugin() {
    let project = with_rust_example(Project::new());
    let copied = project.samovar(&["samples", "."]).succeeded();
    assert!(!copied.stdout.contains("payments") && copied.stderr.contains("payments.toml first needs a plugin"));
    project.samovar(&["run", "payments/payments.toml"]).failed_with(&["iban"]);

    project.samovar(&["run", "payments/payments.toml", "--plugins", "plugins"]).succeeded();
    assert_snapshot!(project.read("payments/to-pay.csv") + "\n" + &project.read("payments/to-ask.csv"));
}

#[test]
fn the_example_plugin_stands_in_for_a_custom_step_of_a_kettle_file() {
    let file = "<transformation>
          <order><hop><from>Rows</from><to>Check</to></hop></order>
          <step><name>Rows</name><type>RowGenerator</type><limit>1</limit>
            <fields><field><name>a</name><type>String</type><nullif>no93 8601 1117 947</nullif></field></fields></step>
          <step><name>Check</name><type>IbanValidator</type><fieldname>a</fieldname></step>
        </transformation>";
    let project = with_rust_example(Project::new()).file("x.ktr", file);
    let rows = project.samovar(&["preview", "x.ktr", "Check", "--plain", "--plugins", "plugins"]).succeeded().stdout;
    assert_eq!(rows, "a\nNO9386011117947\n");
}

#[test]
fn the_example_source_aggregate_and_writer_run_from_their_library() {
    let pipeline = r#"
        [steps]
        ini = { type = "ini-input", path = "shop.ini" }
        words = { type = "top-words", from = "ini", field = "value", limit = 2 }
        counts = { type = "text-output", from = "words", path = "counts.csv" }

        [steps.map]
        type = "geojson-output"
        from = "words"
        path = "map"
        longitude = "count"
        latitude = "count"
        name = "word"
    "#;
    let project = with_rust_example(Project::with(pipeline));
    let run = |project: &Project| project.samovar(&["run", "p.toml", "--plugins", "plugins"]);

    let project = project.file("shop.ini", "[teas]\n\na = green tea\nblack tea\n");
    run(&project).failed_with(&["shop.ini", "line 4", "key = value"]);
    let project = project.file("shop.ini", "a = tea\n".repeat(20_000));
    run(&project).failed_with(&["map", "20000", "-180 to 180"]);
    assert_eq!(project.listing(), ["p.toml", "plugins", "shop.ini"]);

    let project = project.file("shop.ini", "a = green tea\nb = Tea, black\n");
    run(&project).succeeded();
    assert_eq!(project.read("counts.csv"), "word,count\ntea,2\nblack,1\n");
    assert!(project.read("map").contains(r#"[2.0,2.0]},"properties":{"name":"tea"}},"#));
}
