//! Runs on a real Spark: a `local-cluster` of two executors. An application takes a while to start, so most tests run a
//! job of several pipelines, and hold what comes of it against the same job on the local engine.

mod failures;
mod files;
mod planning;
mod results;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use crate::project::{Outcome, Project};

/// Each application has four Java processes, so they take turns.
static CLUSTER: Mutex<()> = Mutex::new(());

/// A project's file with the run configuration `cluster`, which has these further `keys`.
fn configuration(keys: &str) -> String {
    let spark = "ui.enabled = false\nexecutor.memory = '512m'\nexecutor.extraJavaOptions = '-XX:TieredStopAtLevel=1'";
    let own = "engine = 'spark'\nmaster = 'local-cluster[2,1,1024]'";
    format!("[run-configurations.cluster]\n{own}\n{keys}\n[run-configurations.cluster.spark]\n{spark}\n")
}

/// Gives `command` the Spark that `scripts/test` has installed. What Spark leaves goes into the project's state folder.
fn with_spark(project: &Project, mut command: Command) -> Command {
    let tools =
        std::env::var_os("SAMOVAR_TEST_SPARK").expect("SAMOVAR_TEST_SPARK names a venv with pyspark; see scripts/test");
    let path = [PathBuf::from(tools).join("bin")]
        .into_iter()
        .chain(std::env::split_paths(&std::env::var_os("PATH").unwrap()).collect::<Vec<_>>());
    command
        .env("PATH", std::env::join_paths(path).unwrap())
        .env_remove("SPARK_HOME")
        .env("SPARK_LOCAL_IP", "127.0.0.1");
    command.env("SPARK_WORKER_DIR", project.state().with_file_name("work"));
    command
}

fn command(project: &Project, args: &[&str]) -> Command {
    with_spark(project, project.command(&[args, &["--run-configuration", "cluster"]].concat()))
}

fn run(command: &mut Command) -> Outcome {
    let _turn = CLUSTER.lock();
    Outcome::of(command)
}

/// A job that runs each of `files`, also after one has failed.
fn job(files: &[&str]) -> String {
    let entry = |(number, file): (usize, &&str)| {
        let next = if number + 1 < files.len() { format!("always = 'run{}'", number + 1) } else { String::new() };
        format!("[entries.run{number}]\ntype = 'transformation'\nfile = '{file}'\n{next}\n")
    };
    files.iter().enumerate().map(entry).collect()
}

/// All files below `folder`, hidden ones too, by their paths there.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let within = |path: PathBuf| match path.is_dir() {
        true => contents(&path)
            .into_iter()
            .map(|(name, bytes)| (Path::new(path.file_name().unwrap()).join(name), bytes))
            .collect(),
        false => vec![(path.file_name().unwrap().into(), std::fs::read(&path).unwrap())],
    };
    folder.read_dir().unwrap().flat_map(|entry| within(entry.unwrap().path())).collect()
}

#[track_caller]
fn assert_same_files(local: &Project, on_spark: &Project) {
    let (local, on_spark) = (contents(&local.path("")), contents(&on_spark.path("")));
    assert_eq!(local.keys().collect::<Vec<_>>(), on_spark.keys().collect::<Vec<_>>());
    let differing: Vec<_> = local.keys().filter(|name| local[*name] != on_spark[*name]).collect();
    assert!(differing.is_empty(), "these differ: {differing:?}");
}

/// The name and the counts of each step of the last run, as the history has them.
fn counts(project: &Project) -> Vec<String> {
    let run: serde_json::Value = serde_json::from_str(&project.samovar(&["history", "last", "--json"]).stdout).unwrap();
    let steps = run["phases"].as_array().unwrap().iter().filter(|phase| phase["kind"] == "step");
    let counts: Vec<_> = steps
        .map(|step| {
            format!(
                "{} {} {} {}",
                step["name"], step["rows"]["read"], step["rows"]["written"], step["rows"]["rejected"]
            )
        })
        .collect();
    assert!(!counts.is_empty() && !counts[0].contains("null"), "{run}");
    counts
}

/// Orders of many customers, some with a note of several lines that looks like rows.
fn orders(count: usize) -> String {
    let mut random = fastrand::Rng::with_seed(7);
    let order = |id: usize| {
        let note = if id.is_multiple_of(9) { format!("\"see\n{id},c1,5,\"\"x\"\"\n\"") } else { "é".repeat(id % 3) };
        format!("{id},c{},{},{note}\n", random.usize(..count * 2), random.usize(..50))
    };
    "id,customer,amount,note\n".to_owned() + &(0..count).map(order).collect::<String>()
}

/// The step `orders`, and then `steps`.
fn from_orders(steps: &str) -> String {
    let fields = "{ name = 'id', type = 'integer' }, { name = 'customer' }, { name = 'amount', type = 'integer' }, { name = 'note' }";
    format!("[steps]\norders = {{ type = 'csv-input', path = 'orders.csv', fields = [{fields}] }}\n{steps}")
}
