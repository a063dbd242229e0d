//! How a job follows its hops, runs other files, and gets through the night.

use std::fs;
use std::process::Stdio;

use crate::databases::servers::{Kind, on};
use crate::project::{Outcome, Project, numbers, wait_for};

/// An entry that adds a word to the file `trace`. `rest` has its further keys.
fn note(name: &str, word: &str, rest: &str) -> String {
    format!("[entries.{name}]\ntype = 'write-file'\npath = 'trace'\nappend = true\ntext = '{word} '\n{rest}\n")
}

fn entry(name: &str, kind: &str, rest: &str) -> String {
    format!("[entries.{name}]\ntype = '{kind}'\n{rest}\n")
}

/// A script that counts its turns in the variable `n`, and is true before the `last`.
fn count_to(last: usize) -> String {
    let count = r#"var n = +parent_job.getVariable("n", "0") + 1; parent_job.setVariable("n", "" + n)"#;
    format!("script = '{count}; n < {last}'\n")
}

fn job(entries: &[String]) -> Project {
    Project::with(&entries.concat())
}

/// Puts the numbers of `n.csv` in the result.
const ROWS: &str = r#"
    [steps]
    read = { type = "csv-input", path = "n.csv", fields = [{ name = "n", type = "integer" }] }
    keep = { type = "rows-to-result", from = "read" }
"#;

/// Runs the file `child.toml` for each of the numbers up to `count`, and then what `rest` says.
fn for_each_row(count: usize, kind: &str, rest: &str) -> Project {
    let each = format!("file = 'child.toml'\nfor-each-row = true\nparams = ['n']\n{rest}");
    let entries =
        [entry("rows", "transformation", "file = 'rows.toml'\non-success = 'each'"), entry("each", kind, &each)];
    job(&entries).file("rows.toml", ROWS).file("n.csv", numbers(1..=count))
}

#[track_caller]
fn resume(project: &Project, failed: &Outcome, more: &[&str]) -> Outcome {
    let id = failed.stderr.split("--resume ").nth(1).and_then(|rest| rest.split_whitespace().next());
    project.samovar(&[&["run", "--resume", id.expect(&failed.stderr)], more].concat())
}

#[test]
fn a_failed_branch_fails_its_job_unless_that_forgets_it() {
    let project = job(&[
        note("start", "start", "on-success = ['load', 'other']"),
        entry("load", "transformation", "file = 'missing.toml'"),
        note("other", "other", ""),
    ]);
    project.run().failed_with(&["missing.toml", "its branch has failed, so the job does", "other"]);
    let forgetting = format!("forget-failed-branches = true\n{}", project.read("p.toml"));
    let log = project.file("p.toml", forgetting).run().succeeded().stderr;
    assert!(log.contains("missing.toml") && log.contains("warning: load: its branch has failed"), "{log}");
}

#[test]
fn a_long_loop_through_parallel_branches_ends() {
    let project = job(&[
        entry("fork", "dummy", "parallel = true\non-success = ['tick', 'count']"),
        entry("tick", "success", ""),
        entry("count", "javascript", &format!("{}on-success = 'fork'\non-failure = 'end'", count_to(300))),
        note("end", "${n}", ""),
    ]);
    project.run().succeeded();
    assert_eq!(project.read("trace"), "300 ");
}

#[test]
fn an_abort_interrupts_the_other_branches() {
    let project = job(&[
        entry("fork", "dummy", "parallel = true\non-success = ['wait', 'stop']"),
        entry("wait", "delay", "time = 600\nalways = 'after'"),
        entry("stop", "abort", "message = 'enough'"),
        note("after", "after", ""),
    ]);
    project.run().failed_with(&["stop: enough"]);
    assert_eq!(project.listing(), ["p.toml"]);
}

#[test]
fn a_job_that_runs_itself_is_stopped_once_whatever_its_hops() {
    let project = job(&[entry("again", "job", "file = 'p.toml'\nretries = 2\non-failure = 'again'")]);
    let log = project.run().failed_with(&["more than 64 deep: p.toml -> p.toml"]).stderr;
    assert_eq!(log.matches("64 deep").count(), 1, "{log}");
}

#[test]
fn the_log_has_the_whole_report_of_a_child() {
    let project = job(&[entry("load", "transformation", "file = 'rows.toml'\nlog = { path = 'load.log' }")]);
    let project = project.file("rows.toml", ROWS).file("n.csv", "n\n1\nmany\n");
    project.run().failed_with(&["error: load: step `read`", "\"many\"", "n.csv, line 3"]);
    assert!(project.read("load.log").contains("ERROR"));
}

#[test]
fn an_unknown_variable_is_refused() {
    let project = job(&[entry("write", "write-file", "path = '${nowhere}'\ntext = 'a'")]);
    project.run().failed_with(&["the variable `nowhere` has no value"]);
    let project = project.file("p.toml", entry("write", "write-file", "path = 'a'\ntext = '${nothing}'"));
    project.run().failed_with(&["the variable `nothing` has no value"]);
    let project = project.file("p.toml", entry("touch", "shell", "command = ['touch', 'a${nothing}']"));
    project.run().failed_with(&["the variable `nothing` has no value"]);
    assert_eq!(project.listing(), ["p.toml"]);

    on([Kind::Sqlite], |database| {
        database.sql("CREATE TABLE teas (name text); INSERT INTO teas VALUES ('Sencha')");
        let project = database.project(&entry("clear", "sql", "connection = 'db'\nfile = 'clear.sql'"));
        project
            .file("clear.sql", "DELETE FROM teas WHERE name <> '${keep}'")
            .run()
            .failed_with(&["`keep` has no value"]);
        assert_eq!(database.sql("SELECT name FROM teas"), ["Sencha"]);
    });
}

#[test]
fn a_misspelt_parameter_or_a_faulty_entry_stops_a_job_before_it_starts() {
    let first = format!("params.month = 'May'\n{}", note("first", "a", "on-success = 'late'"));
    let project = job(&[first.clone(), entry("late", "success", "")]);
    project.samovar(&["run", "p.toml", "-p", "mnoth=June"]).failed_with(&["did you mean `month`?"]);
    let project = project.file("p.toml", first + &entry("late", "javascript", "script = '1 +'"));
    project.run().failed_with(&["entry `late`"]);
    assert_eq!(project.listing(), ["p.toml"]);
}

#[test]
fn an_executor_runs_a_job_within_its_callers_transaction() {
    on([Kind::Sqlite, Kind::Postgres], |database| {
        database.sql("CREATE TABLE teas (n integer)");
        let steps = r#"
            [steps]
            read = { type = "csv-input", path = "n.csv", fields = [{ name = "n", type = "integer" }] }
            write = { type = "table-output", from = "read", connection = "db", table = "teas" }
            each = { type = "executor", from = "write", file = "child.toml", params = ["n"] }
        "#;
        let insert = "connection = 'db'\nsql = 'INSERT INTO teas VALUES (0)'\non-success = 'ask'";
        let entries = entry("insert", "sql", insert) + &entry("ask", "shell", "script = 'test $n -lt 3'");
        let child = format!("connections.db = '{}'\nparams.n = 0\n{entries}", database.url());
        let project = database.project(steps).file("child.toml", child).file("n.csv", numbers(1..=3));
        project.run().failed_with(&["child.toml, entry `ask`"]);
        assert_eq!(database.sql("SELECT count(*) FROM teas"), ["0"]);
        project.file("n.csv", numbers(1..=2)).run().succeeded();
        assert_eq!(database.sql("SELECT count(*) FROM teas"), ["4"]);
    });
}

#[test]
fn rows_that_are_cleared_still_have_their_runs_and_reach_no_later_entry() {
    let child = entry("say", "shell", "script = 'echo \"$1\" >> trace'\narguments = ['${Internal.Job.Name}']");
    let project = for_each_row(2, "job", "clear-rows = true\non-success = 'again'");
    let again = entry("again", "job", "file = 'child.toml'\nfor-each-row = true");
    let text = project.read("p.toml") + &again;
    let project = project.file("p.toml", text).file("child.toml", child);
    project.run().succeeded();
    assert_eq!(project.read("trace"), "child\nchild\n");
}

#[test]
fn a_timeout_stops_a_child_and_is_an_error_that_hops_can_take() {
    let project = job(&[
        entry("slow", "job", "file = 'slow.toml'\ntimeout = '100ms'\non-failure = 'late'"),
        note("late", "late", ""),
    ]);
    let slow = entry("wait", "delay", "time = 600\non-failure = 'inner'") + &note("inner", "inner", "");
    let project = project.file("slow.toml", slow);
    assert!(project.run().succeeded().stderr.contains("longer than its timeout of 100ms"));
    assert_eq!(project.read("trace"), "late ");
}

#[test]
fn a_timeout_interrupts_a_statement() {
    on([Kind::Sqlite, Kind::Postgres], |database| {
        database.sql("CREATE TABLE teas (n integer)");
        let sql = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT 1 FROM r) SELECT count(*) FROM r";
        let sql = if database.kind == Kind::Postgres { "SELECT pg_sleep(600)" } else { sql };
        let project =
            database.project(&entry("slow", "sql", &format!("connection = 'db'\nsql = '{sql}'\ntimeout = '100ms'")));
        project.run().failed_with(&["longer than its timeout"]);
    });
}

#[test]
fn an_entry_keeps_its_connection_only_while_that_is_like_new() {
    on([Kind::Postgres], |database| {
        let sessions = |sql: &str| {
            database.sql("DROP TABLE IF EXISTS seen; CREATE TABLE seen (pid integer)");
            let sql = format!(
                "connection = 'db'\nsql = '{sql} INSERT INTO seen SELECT pg_backend_pid()'\non-success = 'more'"
            );
            let entries = [
                entry("insert", "sql", &sql),
                entry("more", "javascript", &format!("{}on-success = 'insert'\non-failure = 'end'", count_to(5))),
                entry("end", "success", ""),
            ];
            database.project(&entries.concat()).run().succeeded();
            database.sql("SELECT count(DISTINCT pid) FROM seen")
        };
        assert_eq!(sessions(""), ["2"]);
        assert_eq!(sessions("CREATE TEMP TABLE scratch (n integer);"), ["5"]);
    });
}

#[test]
fn errors_are_tried_again_and_false_conditions_are_not() {
    let project = job(&[
        entry(
            "flaky",
            "shell",
            "script = 'echo x >> tries; test $(wc -l < tries) = 3'\nretries = 5\nretry-delay = '10ms'",
        ),
        "on-success = 'ask'\n".to_owned(),
        entry("ask", "file-exists", "path = 'missing'\nretries = 1\nretry-delay = '10m'"),
    ]);
    project.run().failed_with(&["try 2 of 6 has failed"]);
    assert_eq!(project.read("tries"), "x\nx\nx\n");
}

#[test]
fn a_retry_does_not_repeat_the_rows_that_are_done() {
    let once = entry("once", "shell", "script = 'test $n != 2 || ! mkdir failed'");
    let child = format!("[params]\nn = 0\n{}{once}", note("note", "${n}", "on-success = 'once'"));
    let project = for_each_row(3, "job", "retries = 1").file("child.toml", child);
    project.run().succeeded();
    assert_eq!(project.read("trace"), "1 2 2 3 ");
}

#[test]
fn an_exclusive_job_refuses_to_run_beside_itself_until_the_first_is_killed() {
    let entries = [
        "exclusive = true\n".to_owned(),
        entry("first", "file-exists", "path = 'trace'\non-failure = 'mark'"),
        note("mark", "began", "on-success = 'wait'"),
        entry("wait", "delay", "time = 600"),
    ];
    let project = job(&entries);
    let mut first = project.command(&["run", "p.toml"]).stderr(Stdio::null()).spawn().unwrap();
    wait_for(|| project.path("trace").exists());
    // A new version of the file is still the same job.
    fs::write(project.path("new"), entries.concat()).unwrap();
    fs::rename(project.path("new"), project.path("p.toml")).unwrap();
    let second = project.samovar(&["run", &project.path("p.toml").to_string_lossy()]);
    first.kill().unwrap();
    first.wait().unwrap();
    second.failed_with(&["another run of it is going on"]);
    project.run().succeeded();
    assert_eq!(project.listing(), ["p.toml", "trace"]);
}

#[cfg(unix)]
#[test]
fn sigterm_follows_no_hop_and_leaves_a_place_to_go_on_from() {
    let project = job(&[
        note("first", "first", "on-success = 'wait'"),
        entry("wait", "shell", "script = 'test -e began || { touch began; sleep 600; }'\nalways = 'last'"),
        note("last", "last", ""),
    ]);
    let run = project.command(&["run", "p.toml"]).stderr(Stdio::piped()).spawn().unwrap();
    wait_for(|| project.path("began").exists());
    Outcome::of(project.program("sh").args(["-c", &format!("kill -TERM {}", run.id())])).succeeded();
    let output = run.wait_with_output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    let stopped = Outcome { code: output.status.code(), stdout: String::new(), stderr }.failed_with(&["interrupted"]);
    assert_eq!(project.read("trace"), "first ");
    resume(&project, &stopped, &[]).succeeded();
    assert_eq!(project.read("trace"), "first last ");
}

#[test]
fn the_project_is_told_of_a_failure_once() {
    let tell = note("tell", "${FAILED_FILE}|${FAILED_MESSAGE}|${FAILED_RUN}", "on-success = 'fail'")
        + &entry("fail", "abort", "");
    let project = job(&[entry("stop", "abort", "message = 'no tea'")]).file("tell.toml", tell);
    let project = project.file("samovar.toml", "[environments.prod.settings]\non-failure = 'tell.toml'");
    project.run().failed_with(&["no tea"]);
    assert!(!project.path("trace").exists());
    let failed = project.samovar(&["run", "p.toml", "--env", "prod"]).failed_with(&["no tea"]);
    let trace = project.read("trace");
    let [file, message, run] = trace.trim().split('|').collect::<Vec<_>>()[..] else { panic!("{trace}") };
    assert!(file.ends_with("/p.toml") && message.starts_with("no tea") && !run.is_empty(), "{trace}");
    assert!(failed.stderr.contains(run));
}

#[test]
fn a_job_goes_on_from_what_went_wrong_with_its_variables_and_other_branches() {
    let project = job(&[
        entry("set", "set-variables", "variables = [{ name = 'shop', value = 'Bergen' }]\non-success = 'first'"),
        note("first", "first", "on-success = ['load', 'other']"),
        entry("load", "shell", "script = 'test -e ready'\non-success = 'done'\non-failure = 'mail'"),
        note("mail", "mail", "on-success = 'stop'"),
        entry("stop", "abort", ""),
        note("done", "${shop}", ""),
        note("other", "other", ""),
    ]);
    let failed = project.run().failed_with(&["failed at `load`"]);
    let (project, text) = (project.file("ready", ""), "[entries.load]\ntype = 'shell'");
    let original = project.read("p.toml");
    let project =
        project.file("p.toml", original.replace("'load'", "'new'").replace(text, &text.replace("load", "new")));
    resume(&project, &failed, &[]).failed_with(&["no longer has the entry `load`"]);
    let project = project.file("p.toml", original);
    resume(&project, &failed, &[]).succeeded();
    assert_eq!(project.read("trace"), "first mail Bergen other ");
}

#[test]
fn a_job_goes_on_inside_the_run_for_a_row() {
    let child = [
        "[params]\nn = 0\n".to_owned(),
        note("a", "a${n}", "on-success = 'ask'"),
        entry("ask", "shell", "script = 'test $n != 2 || test -e ready'\non-success = 'b'"),
        note("b", "b${n}", ""),
    ];
    let project = for_each_row(3, "job", "").file("child.toml", child.concat());
    let failed = project.run().failed_with(&["failed at `each/ask`", "row 2 of 3"]);
    let again = resume(&project, &failed, &[]).failed_with(&["failed at `each/ask`"]);
    let project = project.file("ready", "").file("n.csv", "n\n");
    resume(&project, &again, &[]).succeeded();
    assert_eq!(project.read("trace"), "a1 b1 a2 b2 a3 b3 ");
}

#[test]
fn only_the_parallel_branches_that_failed_run_again() {
    let project = job(&[
        entry("fork", "dummy", "parallel = true\non-success = ['good', 'one', 'two']"),
        note("good", "good", ""),
        entry("one", "shell", "script = 'test -e one && touch one.done'"),
        entry("two", "shell", "script = 'test -e two && touch two.done'"),
    ]);
    let failed = project.run().failed_with(&[]);
    let project = project.file("two", "");
    let failed = resume(&project, &failed, &[]).failed_with(&["failed at `one`"]);
    let project = project.file("one", "");
    fs::remove_file(project.path("two.done")).unwrap();
    resume(&project, &failed, &[]).succeeded();
    assert_eq!(project.listing(), ["one", "one.done", "p.toml", "trace", "two"]);
    assert_eq!(project.read("trace"), "good ");
}

#[test]
fn a_secret_must_be_given_again() {
    let project = job(&[
        entry("set", "set-variables", "file = 'login.properties'\non-success = 'load'"),
        entry("load", "shell", "script = 'test -e ready && test $db_password = lapsang-42'"),
    ]);
    let project = project.file("login.properties", "db_password=lapsang-42");
    let failed = project.run().failed_with(&[]);
    let project = project.file("ready", "");
    resume(&project, &failed, &[]).failed_with(&["-p db_password=..."]);
    resume(&project, &failed, &["-p", "db_password=lapsang-42"]).succeeded();
    for stored in fs::read_dir(project.state()).unwrap().filter_map(|file| fs::read(file.unwrap().path()).ok()) {
        assert!(!String::from_utf8_lossy(&stored).contains("lapsang"));
    }
}
