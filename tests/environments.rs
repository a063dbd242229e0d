//! The project's `samovar.toml` and its environments.

use crate::databases::servers::{Database, Kind};
use crate::project::{Outcome, Project, numbers};

const PIPELINE: &str = r#"
[params]
a = "default"
b = "default"
c = "default"
d = "default"

[steps.show]
type = "get-variables"
fields = [{ name = "all", value = "${a} ${b} ${c} ${d}" }]
"#;

const PROJECT: &str = r#"
format = 1
default-environment = "dev"
variables = { b = "shared", c = "shared", d = "shared" }
settings.log-level = "error"

[environments.dev]

[environments.prod]
variables = { c = "prod", d = "prod" }
settings = { log-level = "info", threads = 2, memory = "64MiB", time-zone = "Asia/Tokyo" }
"#;

fn project() -> Project {
    Project::new().file("samovar.toml", PROJECT).file("etl/daily/p.toml", PIPELINE)
}

#[track_caller]
fn shown(project: &Project, flags: &[&str], environment: &str) -> String {
    let mut command = project.command(&["preview", "etl/daily/p.toml", "show", "--plain"]);
    Outcome::of(command.args(flags).env("SAMOVAR_ENV", environment)).succeeded().stdout.lines().nth(1).unwrap().into()
}

#[test]
fn the_order_in_which_variables_win() {
    let project = project();
    assert_eq!(shown(&project, &[], ""), "default shared shared shared");
    assert_eq!(shown(&project, &["-p", "d=given"], "prod"), "default shared prod given");
    assert_eq!(shown(&project, &["--env", "dev"], "prod"), "default shared shared shared");
}

#[test]
fn flags_beat_settings() {
    let project = project();
    let messages = |flags: &[&str]| project.samovar(&[&["run", "etl/daily/p.toml"], flags].concat()).succeeded().stderr;
    assert_eq!(messages(&[]), "");
    assert!(messages(&["--env", "prod"]).contains("done in"));
    assert_eq!(messages(&["--env", "prod", "--log-level", "error"]), "");

    let epoch = r#"
        [steps.rows]
        type = "data-grid"
        fields = [{ name = "at", type = "date", mask = "yyyy-MM-dd HH:mm Z" }]
        rows = [["2024-01-01 00:00 +0000"]]
        [steps.show]
        type = "dummy"
        from = "rows"
    "#;
    let project = project.file("etl/daily/p.toml", epoch);
    assert_eq!(shown(&project, &[], "prod"), "2024-01-01 09:00 +0900");
    assert_eq!(shown(&project, &["--time-zone", "Europe/Oslo"], "prod"), "2024-01-01 01:00 +0100");
}

#[test]
fn an_unknown_environment_fails_every_command() {
    let (project, bare) = (project().file("x.ktr", "<transformation/>"), Project::with(PIPELINE));
    let file = "etl/daily/p.toml";
    for call in
        [&["run", file][..], &["check", file], &["sql", file], &["preview", file, "show"], &["convert", "x.ktr"]]
    {
        project.samovar(&[&["--env", "prd"], call].concat()).failed_with(&["no environment `prd`", "mean `prod`"]);
    }
    bare.samovar(&["run", "p.toml", "--env", "prod"]).failed_with(&["there is no samovar.toml"]);
}

#[test]
fn a_run_configuration_beats_the_settings_and_must_exist() {
    let text = "settings = { threads = 8, memory = '1GiB' }\n\
                environments.prod.settings.run-configuration = 'night'\n\
                run-configurations = { small = { threads = 2 }, night = { memory = '2GiB' } }";
    let project = Project::with(PIPELINE).file("samovar.toml", text);
    let chosen = |environment, configuration| {
        let found = samovar_engine::Project::configured(&project.path("p.toml"), environment, configuration).unwrap();
        (found.threads.unwrap().get(), found.memory.unwrap() >> 30)
    };
    assert_eq!(chosen(None, None), (8, 1));
    assert_eq!(chosen(Some("prod"), None), (8, 2));
    assert_eq!(chosen(Some("prod"), Some("small")), (2, 1));

    let run = |project: &Project, name| project.samovar(&["run", "p.toml", "--run-configuration", name]);
    run(&project, "small").succeeded();
    run(&project, "smal").failed_with(&["no run configuration `smal`", "mean `small`"]);
    run(&Project::with(PIPELINE), "small").failed_with(&["there is no samovar.toml"]);
}

#[test]
fn mistakes_show_their_line() {
    let mistakes = [
        ("[environments.prod.setings]", "did you mean `settings`"),
        ("environments.prod.settings.memory = 'much'", "256MiB"),
        ("settings.time-zone = 'Mars/Olympus'", "no time zone"),
        ("settings.threads = 0", "1 to 1024"),
        ("default-environment = 'dev'", "no environment `dev`"),
        ("run-configurations.small.threads = 0", "1 to 1024"),
        ("run-configurations.small.memroy = '1GiB'", "did you mean `memory`"),
        ("settings.run-configuration = 'big'", "no run configuration `big`"),
        ("format = 2", "upgrade"),
    ];
    for (line, message) in mistakes {
        Project::with(PIPELINE).file("samovar.toml", line).run().failed_with(&["samovar.toml:1", line, message]);
    }
}

#[test]
fn a_secret_variable_is_needed_only_where_it_is_used_and_is_never_shown() {
    let secrets = "[variables]\na = { file = 'keys/a' }\nb = { env = 'TEST_B' }\nidle = { env = 'TEST_UNSET' }";
    let writing = format!("{PIPELINE}\n[steps.write]\ntype = 'text-output'\nfrom = 'show'\npath = 'out.csv'");
    let project =
        project().file("samovar.toml", secrets).file("keys/a", "a$[41]${c}\n").file("etl/daily/p.toml", writing);
    project.samovar(&["run", "etl/daily/p.toml"]).failed_with(&["`b` has no value", "`TEST_B` is not set"]);

    let with_secret = |call: &[&str]| Outcome::of(project.command(call).env("TEST_B", "swordfish")).succeeded();
    with_secret(&["run", "etl/daily/p.toml"]);
    assert_eq!(project.read("etl/daily/out.csv"), "all\na$[41]${c} swordfish default default\n");
    assert_eq!(
        with_secret(&["preview", "etl/daily/p.toml", "show", "--plain"]).stdout,
        "all\n*** *** default default\n"
    );
}

#[test]
fn commit_every_keeps_the_pieces_of_a_failed_load() {
    let steps = "[steps.read]\ntype = 'csv-input'\npath = 'in.csv'\nfields = [{ name = 'n', type = 'integer' }]
        [steps.write]\ntype = 'table-output'\nfrom = 'read'\nconnection = 'db'\ntable = 't'";
    let database = Database::new(Kind::Sqlite);
    database.sql("CREATE TABLE t (n INTEGER CHECK (n < 300000))");
    let project = database.project(steps).file("in.csv", numbers(1..=300_000));
    let project = project.file("samovar.toml", "environments.big.settings.commit-every = 10");
    for (flags, is_kept) in [(&["--commit-every", "900000"][..], "0"), (&[], "1")] {
        project.samovar(&[&["run", "p.toml", "--env", "big"], flags].concat()).failed_with(&["CHECK"]);
        assert_eq!(database.sql("SELECT count(*) > 0 FROM t"), [is_kept]);
    }
}

#[test]
fn the_projects_file_is_no_pipeline() {
    let project = project();
    project.samovar(&["run", "samovar.toml"]).failed_with(&["the project's file, and no pipeline"]);
    project.samovar(&["check", "samovar.toml", "etl/daily/p.toml"]).succeeded();
}
