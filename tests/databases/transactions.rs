//! What a run leaves in its tables when it fails, is stopped, or runs other files.

use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::servers::{Database, Kind, on, on_every_driver};
use crate::project::{Outcome, Project, numbers};

const TABLES: &str = "CREATE TABLE t (n bigint PRIMARY KEY); CREATE TABLE aside (n bigint); INSERT INTO t VALUES (-1)";

/// It says `loading` once rows are in the table.
const ENDLESS: &str = r#"[steps]
rows = { type = "generate-rows", rows = 1000000000, fields = [] }
count = { type = "add-sequence", from = "rows", field = "n" }
store = { type = "table-output", from = "count", connection = "db", table = "t", truncate = true }
say = { type = "write-to-log", from = "store", message = "loading", limit = 1 }"#;

const READ: &str = r#"[steps]
read = { type = "csv-input", path = "in.csv", fields = [{ name = "n", type = "integer" }] }
"#;

/// Runs `p.toml`, and does `act` to the process once it has logged `loading`.
fn during(project: &Project, act: impl FnOnce(u32)) -> Outcome {
    let mut child = project.command(&["run", "p.toml"]).stderr(Stdio::piped()).spawn().unwrap();
    let (mut messages, mut stderr) = (BufReader::new(child.stderr.take().unwrap()), String::new());
    while !stderr.contains(": loading") {
        assert!(messages.read_line(&mut stderr).unwrap() > 0, "{stderr}");
    }
    act(child.id());
    messages.read_to_string(&mut stderr).unwrap();
    Outcome { code: child.wait().unwrap().code(), stdout: String::new(), stderr }
}

fn signal(name: &str) -> impl FnOnce(u32) {
    move |process| drop(Outcome::of(Command::new("sh").args(["-c", &format!("kill -{name} {process}")])).succeeded())
}

fn end_other_sessions(database: &Database) {
    if database.kind == Kind::MariaDb {
        let others = "SELECT id FROM information_schema.processlist WHERE db = database() AND id <> connection_id()";
        database.sql(others).iter().for_each(|id| drop(database.sql(&format!("KILL {id}"))));
    } else {
        let others = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()";
        database.sql(&format!("SELECT pg_terminate_backend(pid) {others}"));
    }
}

#[test]
fn a_load_that_is_stopped_leaves_the_table() {
    on_every_driver(|database| {
        database.sql(TABLES);
        let project = database.project(ENDLESS);
        during(&project, signal("INT")).failed_with(&["interrupted"]);
        assert_eq!(database.sql("SELECT n FROM t"), ["-1"]);
        assert_eq!(during(&project, signal("KILL")).code, None);
        assert_eq!(database.sql("SELECT n FROM t"), ["-1"]);
    });
}

#[test]
fn a_lost_connection_leaves_the_table_and_keeps_the_rejects() {
    on([Kind::Postgres, Kind::MariaDb, Kind::Odbc], |database| {
        database.sql(TABLES);
        let aside = r#"
check = { type = "script", from = "count", script = 'if n == 3 { throw "three" }' }
aside = { type = "table-output", from = "check.errors", connection = "db", table = "aside", columns = ["n"] }"#;
        let project = database.project(&(ENDLESS.replace(r#""count", conn"#, r#""check", conn"#) + aside));
        let lose = |_| {
            std::thread::sleep(Duration::from_millis(300));
            end_other_sessions(database);
        };
        let stderr = during(&project, lose).failed_with(&["error"]).stderr;
        assert_eq!(database.sql("SELECT n FROM t UNION ALL SELECT n FROM aside"), ["-1", "3"], "{stderr}");
    });
}

#[test]
fn a_long_statement_is_interrupted() {
    on_every_driver(|database| {
        let sql = match database.kind {
            Kind::Sqlite => {
                "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT t.n FROM c, t WHERE c.n < 0"
            }
            Kind::MariaDb => "SELECT sleep(60) AS n",
            Kind::Postgres | Kind::Odbc => "SELECT 1 AS n FROM pg_sleep(60)",
        };
        database.sql(TABLES);
        let steps = |last: &str| {
            database.project(&format!(
                r#"[steps]
one = {{ type = "generate-rows", rows = 1, fields = [] }}
say = {{ type = "write-to-log", from = "one", message = "loading" }}
wait = {{ type = "delay", from = "say", time = 300, unit = "milliseconds" }}
slow = {{ type = "table-input", connection = "db", sql = "{sql}", after = "say" }}
{last}"#
            ))
        };
        let began = Instant::now();
        let stop = |process| {
            std::thread::sleep(Duration::from_millis(500));
            signal("INT")(process);
        };
        during(&steps(""), stop).failed_with(&["interrupted"]);
        let failing = steps(r#"stop = { type = "abort", from = "wait", message = "no tea" }"#);
        failing.samovar(&["run", "p.toml", "--threads", "2"]).failed_with(&["step `stop`: no tea"]);
        assert!(began.elapsed() < Duration::from_secs(40));
    });
}

#[test]
fn many_rejects_outlive_a_failure_in_little_memory() {
    on_every_driver(|database| {
        database.sql(TABLES);
        let steps = r#"
check = { type = "script", from = "read", script = 'if n % 2 == 0 { throw "even" }' }
aside = { type = "table-output", from = "check.errors", connection = "db", table = "aside", columns = ["n"] }
store = { type = "table-output", from = "check", connection = "db", table = "t" }"#;
        let project = database.project(&format!("{READ}{steps}")).file("in.csv", numbers((1..=4000).chain([1])));
        project.samovar(&["run", "p.toml", "--memory", "1KiB"]).failed_with(&["step `store`"]);
        assert_eq!(database.sql("SELECT count(*) FROM t UNION ALL SELECT count(*) FROM aside"), ["1", "2000"]);
    });
}

#[test]
fn pieces_stay_committed_and_are_counted() {
    on_every_driver(|database| {
        database.sql(TABLES);
        let steps = r#"
each = { type = "delay", from = "read", time = 1, unit = "milliseconds" }
store = { type = "table-output", from = "each", connection = "db", table = "t" }"#;
        let project =
            database.project(&format!("commit-every = 2\n{READ}{steps}")).file("in.csv", numbers([1, 2, 3, 4, 5, 1]));
        project.run().failed_with(&["rows that stay committed", ": 4"]);
        assert_eq!(database.sql("DELETE FROM t WHERE n < 0; SELECT count(*) FROM t; DELETE FROM t"), ["4"]);
        project.samovar(&["run", "p.toml", "--commit-every", "3"]).failed_with(&[": 3"]);
        assert_eq!(database.sql("SELECT count(*) FROM t"), ["3"]);
    });
}

#[test]
fn a_failed_commit_names_the_databases_before_it() {
    on([Kind::Postgres], |second| {
        let first = Database::new(Kind::Sqlite);
        first.sql("CREATE TABLE t (n bigint)");
        second.sql("CREATE TABLE t (n bigint UNIQUE DEFERRABLE INITIALLY DEFERRED)");
        let steps = r#"
a = { type = "table-output", from = "read", connection = "first", table = "t" }
b = { type = "table-output", from = "a", connection = "db", table = "t" }"#;
        let project = second.project(&format!("{READ}{steps}\n[connections.first]\nurl = '{}'", first.url()));
        project.file("in.csv", numbers([1, 1])).run().failed_with(&["cannot commit", "already committed", "test.db"]);
        assert_eq!([first.sql("SELECT count(*) FROM t"), second.sql("SELECT count(*) FROM t")], [["2"], ["0"]]);
    });
}

#[test]
fn a_child_joins_a_caller_that_writes_and_otherwise_commits_by_itself() {
    on_every_driver(|database| {
        database.sql(TABLES);
        let child = database.project(
            r#"[steps]
rows = { type = "rows-from-result" }
store = { type = "table-output", from = "rows", connection = "db", table = "t" }
two = { type = "filter", from = "store", condition = "n == 2" }
stop = { type = "abort", from = "two" }"#,
        );
        let run = |steps: &str| {
            let steps = format!("{READ}run = {{ type = 'executor', from = 'read', file = 'child.toml' }}\n{steps}");
            let project = database.project(&steps).file("child.toml", child.read("p.toml"));
            let code = project.file("in.csv", numbers(1..=3)).run().code;
            (code.unwrap(), database.sql("SELECT n FROM t WHERE n > 0 ORDER BY n; DELETE FROM t").join(" "))
        };
        let writer = "log = { type = 'table-output', from = 'run', connection = 'db', table = 'aside' }\n";
        assert_eq!(run(""), (1, "1".into()));
        assert_eq!(run(writer), (1, String::new()));
        assert_eq!(run(&format!("{writer}watch = {{ type = 'dummy', from = 'run.outcome' }}")), (0, "1 3".into()));
        assert_eq!(database.sql("SELECT count(*) FROM aside"), ["3"]);
    });
}

#[test]
fn steps_and_children_share_a_session_on_any_count_of_threads() {
    on_every_driver(|database| {
        database.sql(&format!("{TABLES}; CREATE TABLE copy (n bigint)"));
        let fill = format!("{READ}store = {{ type = 'table-output', from = 'read', connection = 'db', table = 't' }}");
        database.project(&fill).file("in.csv", numbers(1..30_000)).run().succeeded();
        let child = database
            .project("[steps]\nread = { type = 'table-input', connection = 'db', sql = 'SELECT max(n) AS n FROM t' }");
        let project = database.project(
            r#"[steps]
a = { type = "table-input", connection = "db", sql = "SELECT n FROM t" }
b = { type = "table-input", connection = "db", sql = "SELECT n FROM t" }
x = { type = "table-output", from = "a", connection = "db", table = "aside", truncate = true }
y = { type = "table-output", from = "b", connection = "db", table = "copy", truncate = true }
p = { type = "executor", from = "a", file = "child.toml", group-size = 4000 }
q = { type = "executor", from = "y", file = "child.toml", group-size = 3000 }"#,
        );
        let project = project.file("child.toml", child.read("p.toml"));
        for threads in ["1", "8"] {
            project.samovar(&["run", "p.toml", "--threads", threads]).succeeded();
            assert_eq!(database.sql("SELECT count(*) FROM aside UNION ALL SELECT count(*) FROM copy"), ["30000"; 2]);
        }
    });
}
