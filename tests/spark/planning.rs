//! What is said and refused before Spark is started.

use insta::assert_snapshot;

use super::{configuration, from_orders, orders};
use crate::project::{Outcome, Project};

fn project(steps: &str, keys: &str) -> Project {
    Project::with(&from_orders(steps)).file("orders.csv", orders(10)).file("samovar.toml", configuration(keys))
}

const WRITE: &str = "write = { type = 'text-output', from = 'orders', path = 'out.csv' }";

#[test]
fn check_shows_the_stages_and_why_a_step_runs_in_one_task() {
    let steps = "names = { type = 'csv-input', path = 'orders.csv' }
        look = { type = 'stream-lookup', from = 'orders', lookup = 'names', keys = [{ field = 'customer' }], fields = [] }
        first = { type = 'distinct', from = 'look', by = ['customer'] }
        sorted = { type = 'sort', from = 'first', by = [{ field = 'amount' }, { field = 'id' }] }
        runs = { type = 'group-by', from = 'sorted', by = ['amount'], aggregates = [] }
        write = { type = 'text-output', from = 'runs', path = 'out.csv' }
        number = { type = 'add-sequence', from = 'write', field = 'n' }
        show = { type = 'write-to-log', from = 'number' }";
    assert_snapshot!(project(steps, "").samovar(&["check", "p.toml", "--engine", "spark"]).succeeded().stdout);
}

#[test]
fn a_missing_spark_or_java_is_told_with_how_to_install_it() {
    let project = project(WRITE, "").file("spark/bin/spark-submit", "");
    let run = |spark_home: &str, engine: &str| {
        let mut command = project.command(&["run", "p.toml", "--engine", engine]);
        Outcome::of(command.env("PATH", "").env("SPARK_HOME", spark_home).env_remove("JAVA_HOME"))
    };
    run("", "spark").failed_with(&["Spark is not installed", "pip install pyspark"]);
    run("spark", "spark").failed_with(&["Spark needs Java", "apt install"]);
    assert_eq!(project.listing(), ["orders.csv", "p.toml", "samovar.toml", "spark"]);
    run("", "local").succeeded();
}

#[test]
fn parts_are_refused_where_a_file_would_be_lost() {
    let project = project(WRITE, "parts = true").file("out.csv", "old");
    for command in ["check", "run"] {
        project.samovar(&[command, "p.toml", "--run-configuration", "cluster"]).failed_with(&["out.csv: it is a file"]);
    }
}

#[test]
fn an_entry_names_a_run_configuration_unless_the_engine_is_local() {
    let job =
        |name: &str| format!("[entries.load]\ntype = 'transformation'\nfile = 'p.toml'\nrun-configuration = '{name}'");
    let project = project(WRITE, "").file("job.toml", job("cluster")).file("slip.toml", job("clutser"));
    Outcome::of(project.command(&["run", "job.toml"]).env("PATH", "").env_remove("SPARK_HOME"))
        .failed_with(&["Spark is not installed"]);
    project.samovar(&["run", "job.toml", "--engine", "local"]).succeeded();
    project
        .samovar(&["check", "slip.toml"])
        .failed_with(&["no run configuration `clutser`", "did you mean `cluster`?"]);
}

#[test]
fn settings_for_spark_are_never_ignored_in_silence() {
    let project = project(WRITE, "");
    project.samovar(&["run", "p.toml", "--master", "yarn"]).failed_with(&["add `--engine spark`"]);
    let project = project.file("samovar.toml", "[run-configurations.big]\nmaster = 'yarn'");
    project.run().failed_with(&["has settings for Spark", "add `engine = \"spark\"`"]);
}

#[test]
fn a_resumed_job_keeps_its_engine_unless_a_flag_names_another() {
    let project = project(WRITE, "").file("job.toml", "[entries.load]\ntype = 'transformation'\nfile = 'p.toml'");
    let run = |args: &[&str]| Outcome::of(project.command(args).env("PATH", "").env_remove("SPARK_HOME"));
    run(&["run", "job.toml", "--engine", "spark"]).failed_with(&["Spark is not installed"]);
    run(&["run", "--resume", "last"]).failed_with(&["Spark is not installed"]);
    run(&["run", "--resume", "last", "--engine", "local"]).succeeded();
}
