//! The history of runs, resuming from it, and logs as JSON.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::project::{Outcome, Project};

const HELLO: &str = "
    [params]
    who = 'world'
    [steps]
    make = { type = 'generate-rows', rows = 3, fields = [{ name = 'text', value = 'hello' }] }
    write = { type = 'text-output', from = 'make', path = '${who}.csv' }";
const NIGHTLY: &str = "
    [entries]
    mark = { type = 'write-file', path = 'marks', text = 'x', append = true, on-success = 'set' }
    set = { type = 'set-variables', variables = [{ name = 'day', value = 'monday' }], on-success = 'load' }
    load = { type = 'transformation', file = 'load.toml', on-success = 'report' }
    report = { type = 'write-file', path = 'report', text = '${day} ${shop} ${stage} ${db_password}' }";
const WAITING: &str = "
    [entries]
    say = { type = 'write-to-log', message = 'the key is opensesame', on-success = 'wait' }
    wait = { type = 'wait-for-file', path = 'go', every-seconds = 0.01, max-seconds = 60, on-success = 'next' }
    next = { type = 'dummy' }";

fn history(project: &Project, run: &[&str]) -> Value {
    serde_json::from_str(&project.samovar(&[&["history", "--json"], run].concat()).succeeded().stdout).unwrap()
}

fn statuses(project: &Project) -> Vec<String> {
    history(project, &[]).as_array().unwrap().iter().map(|run| run["status"].as_str().unwrap().to_owned()).collect()
}

fn phase<'a>(run: &'a Value, kind: &str, name: &str) -> &'a Value {
    let found = run["phases"].as_array().unwrap().iter().rfind(|phase| phase["kind"] == kind && phase["name"] == name);
    found.unwrap_or_else(|| panic!("no {kind} {name} in {run:#}"))
}

fn database(project: &Project) -> Connection {
    Connection::open(project.state().join("history.sqlite")).unwrap()
}

fn stored(project: &Project) -> i64 {
    database(project).query_row("SELECT count(*) FROM runs", [], |row| row.get(0)).unwrap()
}

/// The bytes of all the history's files.
fn everything(project: &Project) -> String {
    let files = [project.state(), project.state().join("running")].into_iter().flat_map(|to| fs::read_dir(to).unwrap());
    String::from_utf8_lossy(
        &files.flat_map(|file| fs::read(file.unwrap().path()).unwrap_or_default()).collect::<Vec<_>>(),
    )
    .into()
}

fn spawn(project: &Project) -> Child {
    project.command(&["run", "p.toml"]).stderr(Stdio::null()).spawn().unwrap()
}

/// Waits until the last run shows `text`.
fn await_text(project: &Project, text: &str) {
    let start = Instant::now();
    while !project.samovar(&["history", "last"]).stdout.contains(text) {
        assert!(start.elapsed() < Duration::from_secs(30), "{text} never came");
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn json_lines(outcome: &Outcome) -> Vec<Value> {
    outcome.stderr.lines().map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("{line}"))).collect()
}

#[test]
fn a_run_is_recorded_in_private() {
    let project = Project::with(HELLO).file("samovar.toml", "default-environment = 'dev'\n[environments.dev]");
    assert_eq!(history(&project, &[]), json!([]));
    assert!(!project.state().exists());
    project.samovar(&["run", "p.toml", "-p", "who=ann"]).succeeded();
    let run = history(&project, &["last"]);
    let facts = ["status", "file", "kind", "environment", "params"].map(|key| run[key].clone());
    assert_eq!(json!(facts), json!(["succeeded", "p.toml", "transformation", "dev", { "who": "ann" }]));
    assert_eq!(phase(&run, "step", "write")["rows"]["read"], 3);
    for (kind, name) in [("load", "p.toml"), ("transformation", "p"), ("plan", ""), ("commit", "")] {
        assert!(phase(&run, kind, name)["seconds"].as_f64().unwrap() > 0.0);
    }
    let id = run["id"].as_str().unwrap();
    assert!(project.samovar(&["history"]).succeeded().stdout.contains(id));
    assert!(project.samovar(&["history", id]).succeeded().stdout.contains("  step write"));
    project.samovar(&["history", "../nothing"]).failed_with(&["no run `../nothing`"]);
    let mode = |name| fs::metadata(project.state().join(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(""), mode("history.sqlite")), (0o700, 0o600));
}

#[test]
fn failures_and_database_phases_are_recorded() {
    let query = "connections.db = 'sqlite:d.db'\nsteps.read = { type = 'table-input', connection = 'db', sql = 'SELECT n FROM t' }";
    let project = Project::with(query).file("broken.toml", "steps = 3");
    project.samovar(&["run", "broken.toml"]).failed_with(&["steps"]);
    assert!(history(&project, &["last"])["error"].as_str().unwrap().contains("broken.toml"));
    Connection::open(project.path("d.db")).unwrap().execute_batch("CREATE TABLE t (n INTEGER)").unwrap();
    project.run().succeeded();
    let run = history(&project, &["last"]);
    assert!(["connect", "query"].iter().all(|kind| phase(&run, kind, "read")["count"].as_u64() > Some(0)));
    assert_eq!(statuses(&project), ["succeeded", "failed"]);
}

#[test]
fn a_slow_step_has_samples() {
    let slow = "[steps]\nmake = { type = 'generate-rows', rows = 8, fields = [{ name = 'a', value = 'b' }] }
        wait = { type = 'delay', from = 'make', time = 50, unit = 'milliseconds' }";
    let project = Project::with(slow);
    project.run().succeeded();
    let run = history(&project, &["last"]);
    let samples = phase(&run, "step", "wait")["rows"]["samples"].as_array().unwrap();
    assert!(!samples.is_empty() && samples.is_sorted_by_key(|sample| sample["written"].as_u64()), "{samples:?}");
}

#[test]
fn a_run_for_each_row_stays_small() {
    let job = "[entries]\nlist = { type = 'transformation', file = 'list.toml', on-success = 'each' }
        each = { type = 'transformation', file = 'each.toml', for-each-row = true }";
    let make = |rows| {
        format!("steps.make = {{ type = 'generate-rows', rows = {rows}, fields = [{{ name = 'a', value = 'b' }}] }}")
    };
    let list = make(200) + "\nsteps.keep = { type = 'rows-to-result', from = 'make' }";
    let project = Project::with(job).file("list.toml", list).file("each.toml", make(2));
    project.run().succeeded();
    let run = history(&project, &["last"]);
    assert!(run["phases"].as_array().unwrap().len() < 80);
    assert_eq!(phase(&run, "transformation", "each")["count"], 190);
    assert_eq!(phase(&run, "step", "make")["rows"]["written"], 380);
}

#[test]
fn a_killed_run_shows_as_such_with_its_log() {
    let project = Project::with(WAITING).file("hello.toml", HELLO);
    let mut run = spawn(&project);
    await_text(&project, "the key is");
    assert_eq!(statuses(&project), ["running"]);
    project.samovar(&["run", "--resume", "last"]).failed_with(&["still running"]);
    run.kill().and_then(|()| run.wait()).unwrap();
    let killed = history(&project, &["last"]);
    assert_eq!((&killed["status"], &killed["log"][0]["source"]), (&json!("killed"), &json!("say")));

    project.samovar(&["run", "hello.toml"]).succeeded();
    assert_eq!(history(&project, &[killed["id"].as_str().unwrap()]), killed);
    assert_eq!(stored(&project), 2);
}

#[test]
fn a_secret_that_is_met_late_leaves_what_was_written() {
    let late =
        "{ type = 'set-variables', variables = [{ name = 'password', value = 'opensesame' }], on-success = 'stay' }
        stay = { type = 'delay', time = 60 }";
    let project = Project::with(&WAITING.replace("{ type = 'dummy' }", late));
    let mut run = project.command(&["run", "p.toml", "-p", "hint=opensesame"]).stderr(Stdio::null()).spawn().unwrap();
    await_text(&project, "the key is opensesame");
    fs::write(project.path("go"), "").unwrap();
    await_text(&project, "the key is ***");
    run.kill().and_then(|()| run.wait()).unwrap();
    assert!(!everything(&project).contains("opensesame"));
}

#[test]
fn many_runs_at_once_are_all_kept() {
    let project =
        Project::with("steps.make = { type = 'generate-rows', rows = 1, fields = [{ name = 'a', value = 'b' }] }");
    let runs: Vec<Child> = (0..12).map(|_| spawn(&project)).collect();
    assert!(runs.into_iter().all(|mut run| run.wait().unwrap().success()));
    assert_eq!(statuses(&project), ["succeeded"; 12]);
}

#[test]
fn old_runs_are_removed() {
    let project = Project::with(HELLO);
    for _ in 0..3 {
        Outcome::of(project.command(&["run", "p.toml"]).env("SAMOVAR_HISTORY_RUNS", "2")).succeeded();
    }
    assert_eq!(stored(&project), 2);
    database(&project).execute("UPDATE runs SET started = '2001-01-01T00:00:00.000Z'", []).unwrap();
    project.run().succeeded();
    assert_eq!(stored(&project), 1);
}

#[test]
fn it_can_be_moved_or_turned_off_and_never_fails_a_run() {
    let project = Project::with(HELLO);
    for place in ["off", "p.toml/no-folder", "moved"] {
        let run = Outcome::of(project.command(&["run", "p.toml"]).env("SAMOVAR_HISTORY", place)).succeeded();
        assert_eq!(run.stderr.lines().count(), 1);
    }
    assert_eq!(project.listing(), ["moved", "p.toml", "world.csv"]);
    project.samovar(&["preview", "p.toml", "make"]).succeeded();
    assert!(project.path("moved/history.sqlite").exists() && !project.state().exists());
    let wrong = Outcome::of(project.command(&["run", "p.toml"]).env("SAMOVAR_HISTORY_DAYS", "many")).succeeded();
    assert!(wrong.stderr.contains("SAMOVAR_HISTORY_DAYS must be"));
}

#[test]
fn a_run_that_can_write_no_byte_of_it_succeeds() {
    let project =
        Project::with("steps.make = { type = 'generate-rows', rows = 1, fields = [{ name = 'a', value = 'b' }] }");
    let limited = ["-c", "ulimit -f 0; exec \"$0\" run p.toml", env!("CARGO_BIN_EXE_samovar")];
    Outcome::of(project.program("sh").args(limited)).succeeded();
    project.run().succeeded();
    assert_eq!(statuses(&project), ["succeeded"]);
}

#[test]
fn a_locked_or_damaged_history_loses_no_new_run() {
    let project = Project::with(HELLO);
    project.run().succeeded();
    let locker = database(&project);
    locker.execute_batch("BEGIN EXCLUSIVE").unwrap();
    project.run().succeeded();
    drop(locker);
    assert_eq!((statuses(&project).len(), stored(&project)), (2, 1));
    project.run().succeeded();
    assert_eq!(stored(&project), 3);

    fs::write(project.state().join("history.sqlite"), "no database ".repeat(500)).unwrap();
    project.samovar(&["history"]).failed_with(&["cannot read the history", "aside"]);
    project.run().succeeded();
    assert_eq!(stored(&project), 1);
    assert!(project.state().join("history.sqlite.damaged").exists());
}

#[test]
fn a_newer_history_is_left_alone() {
    let project = Project::with(HELLO);
    project.run().succeeded();
    database(&project).pragma_update(None, "user_version", 99).unwrap();
    let before = everything(&project);
    project.run().succeeded();
    project.samovar(&["history"]).failed_with(&["format 99 is of a newer Samovar"]);
    assert!(everything(&project) == before);
}

#[test]
fn a_failed_job_goes_on_as_it_was_started() {
    let environments = "[environments.prod.variables]\nstage = 'prod'\n[environments.dev]";
    let project = Project::with(NIGHTLY).file("samovar.toml", environments).file("elsewhere/empty", "");
    let first = ["run", "p.toml", "--env", "prod", "-p", "shop=Bergen", "-p", "db_password=s3cret-9"];
    let failed = project.samovar(&first).failed_with(&["mark: succeeded in", "load: failed after"]);
    let id = history(&project, &["last"])["id"].as_str().unwrap().to_owned();
    assert!(failed.stderr.ends_with(&format!("failed at `load`; to go on from there: samovar run --resume {id}\n")));

    let resume = |more: &[&str]| {
        Outcome::of(project.command(&["run", "--resume", &id]).args(more).current_dir(project.path("elsewhere")))
    };
    resume(&[]).failed_with(&["must be given again", "-p db_password=..."]);
    assert_eq!(resume(&["--env", "dev"]).code, Some(2));
    resume(&["-p", "db_password=s3cret-9"]).failed_with(&["failed at `load`"]);
    let again = history(&project, &["last"])["id"].as_str().unwrap().to_owned();
    fs::write(project.path("load.toml"), HELLO).unwrap();
    resume(&["-p", "db_password=s3cret-9"]).succeeded();
    assert_eq!((project.read("marks"), project.read("report")), ("x".into(), "monday Bergen prod s3cret-9".into()));
    assert_eq!(history(&project, &["last"])["resumes"], json!(id));
    assert!(!everything(&project).contains("s3cret-9"));

    resume(&[]).failed_with(&["has already finished it"]);
    project.samovar(&["run", "--resume", &again]).failed_with(&["has already finished it"]);
    project.samovar(&["run", "--resume", "last"]).failed_with(&["it has succeeded"]);
}

#[test]
fn a_path_that_held_a_secret_is_named_again() {
    let project = Project::with(HELLO).file("bergen.toml", "entries.check = { type = 'file-exists', path = 'in' }");
    let run = |more: &[&str]| project.samovar(&[&["run"], more].concat());
    run(&["bergen.toml", "-p", "password=bergen"]).failed_with(&["--resume"]);
    run(&["--resume", "last"]).failed_with(&["its path held a secret", "run FILE --resume"]);
    run(&["bergen.toml", "--resume", "last", "-p", "password=another"]).failed_with(&["goes on from here"]);
    assert_eq!(run(&["p.toml", "--resume", "last"]).code, Some(2));
    fs::write(project.path("in"), "").unwrap();
    run(&["./bergen.toml", "--resume", "last", "-p", "password=another"]).succeeded();
}

#[test]
fn a_job_that_ends_false_fails() {
    let project = Project::with("entries.check = { type = 'file-exists', path = 'sales.csv' }");
    project.run().failed_with(&["check: is false after", "last outcome is false"]);
    assert_eq!(phase(&history(&project, &["last"]), "entry", "check")["failed"], 1);
}

#[test]
fn each_line_of_a_json_log_says_where_it_is_from() {
    let job = "[entries]\nload = { type = 'transformation', file = 'load.toml', on-success = 'stop' }
        stop = { type = 'abort', message = \"two\\nlines\" }";
    let project =
        Project::with(job).file("load.toml", format!("{HELLO}\nsay = {{ type = 'write-to-log', from = 'make' }}"));
    let lines = json_lines(&project.samovar(&["run", "p.toml", "--log-format", "json", "--metrics"]).failed_with(&[]));
    let id = &history(&project, &["last"])["id"];
    assert!(lines.iter().all(|line| line["run"] == *id && line["time"].is_string() && line["message"].is_string()));
    let has = |keys: Value| lines.iter().any(|line| keys.as_object().unwrap().iter().all(|(key, to)| line[key] == *to));
    assert!(has(json!({ "level": "info", "file": "load.toml", "step": "say", "rows": null })), "{lines:#?}");
    assert!(has(json!({ "level": "error", "file": "p.toml", "entry": "stop" })), "{lines:#?}");
    assert!(lines.iter().any(|line| line["step"] == "write" && line["rows"]["read"] == 3));
    assert_eq!(lines.last().unwrap()["status"], "failed");
}

#[test]
fn errors_and_outcomes_are_json_too() {
    let project = Project::with(HELLO).file("bad.toml", "steps.read = { type = 'no-such' }");
    let run = |more: &[&str]| json_lines(&project.samovar(&[&["run", "--log-format=json"], more].concat()));
    let quiet = run(&["p.toml", "--log-level=error"]);
    assert_eq!((quiet.len(), &quiet[0]["status"]), (1, &json!("succeeded")));
    let bad = run(&["bad.toml"]);
    assert_eq!(json!([bad[0]["level"], bad[0]["step"], bad[1]["status"]]), json!(["error", "read", "failed"]));
    for early in [&["p.toml", "--env=none"][..], &["--resume=none"], &["p.toml", "--plugins=none.so"]] {
        assert_eq!(run(early).last().unwrap()["status"], "failed");
    }
}
