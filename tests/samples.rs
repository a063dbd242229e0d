//! The samples, as `samovar samples` copies them out, and what each gives.

use insta::assert_snapshot;

use crate::project::Project;

fn samples() -> Project {
    let project = Project::new();
    assert_eq!(project.samovar(&["samples", "."]).succeeded().stdout.lines().count(), 5);
    project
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
