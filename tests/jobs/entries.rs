//! The entries that run programs and SQL, and those that ask questions.

use std::time::{Duration, Instant};

use crate::databases::servers::{Kind, on};
use crate::project::Project;

const KINDS: [Kind; 3] = [Kind::Sqlite, Kind::Postgres, Kind::MariaDb];

/// A job that hands two rows to the entry `next`, of which `rest` has the options, and then further entries.
fn after_rows(rest: &str) -> Project {
    let rows = r#"
        [steps]
        read = { type = "csv-input", path = "teas.csv", fields = [{ name = "tea" }, { name = "cups", type = "integer" }] }
        keep = { type = "rows-to-result", from = "read" }
    "#;
    let job = "[entries.rows]\ntype = 'transformation'\nfile = 'rows.toml'\non-success = 'next'\n[entries.next]\n";
    Project::with(&format!("{job}{rest}")).file("rows.toml", rows).file("teas.csv", "tea,cups\nEarl Grey,9\nSencha,4\n")
}

#[test]
fn a_program_leaves_no_secret_in_its_log_file() {
    let job = r#"
        params = { KEY = { default = { file = "key" } } }
        entries.tell = { type = "shell", script = 'echo "it is $KEY"', log = { path = "tell.log" } }
    "#;
    let project = Project::with(job).file("key", "oolong-77\n");
    project.run().succeeded();
    assert_eq!(project.read("tell.log"), "it is ***\n");
}

#[test]
fn values_stay_text_in_a_command_and_in_a_script() {
    let job = r#"
        [params]
        NAME = "a b; touch c $(touch d)"
        [entries]
        command = { type = "shell", command = ["touch", "${NAME}"], on-success = "script" }
        script = { type = "shell", script = 'echo "${NAME}" > out; echo said; echo warned >&2' }
    "#;
    let project = Project::with(job);
    let log = project.run().succeeded().stderr;
    assert!(log.contains("said") && log.contains("warned"), "{log}");
    assert_eq!(project.listing(), ["a b; touch c $(touch d)", "out", "p.toml"]);
    assert_eq!(project.read("out"), "a b; touch c $(touch d)\n");
}

#[test]
fn a_program_runs_for_each_row_up_to_a_failure_whose_status_is_kept() {
    let project = after_rows(
        r#"
        type = "shell"
        script = 'echo "$1|$2"; exit $(($2 % 9))'
        log = { path = "out" }
        for-each-row = true
        rows-as-arguments = true
        on-failure = "ask"
        [entries.ask]
        type = "evaluate"
        script = 'exit_status == 4 && errors == 1 && !success && row_count == 2 && tea == "Earl Grey" && cups > 8'
        "#,
    );
    project.run().succeeded();
    assert_eq!(project.read("out"), "Earl Grey|9\nSencha|4\n");
}

#[test]
fn a_time_out_ends_all_that_a_script_has_started() {
    let script = "(trap 'touch ended; exit' TERM; sleep 60 & wait) & wait";
    let project = Project::with(&format!("[entries.slow]\ntype = 'shell'\ntimeout = '500ms'\nscript = \"{script}\""));
    let start = Instant::now();
    project.run().failed_with(&["slow"]);
    assert!(start.elapsed() < Duration::from_secs(30) && project.path("ended").exists());
}

#[test]
fn javascript_reads_and_removes_result_rows() {
    let project = after_rows(
        r#"
        type = "javascript"
        script = """
        var first = previous_result.getRows().remove(0);
        parent_job.setVariable("FIRST", first.getString("TEA", "?") + " " + (first.getInteger("cups") + 1));
        parent_job.getVariable("NOPE") == null && parent_job.getVariable("FIRST").equals("Earl Grey 10");
        """
        on-success = "left"
        [entries.left]
        type = "shell"
        script = 'echo "$FIRST" "$@" > out'
        rows-as-arguments = true
        "#,
    );
    project.run().succeeded();
    assert_eq!(project.read("out"), "Earl Grey 10 Sencha 4\n");
}

#[test]
fn a_faulty_script_shows_its_line() {
    let job = |kind, script| Project::with(&format!("[entries.ask]\ntype = '{kind}'\nscript = '''\n{script}'''"));
    job("javascript", "var a = 1;\nparent_job.getJobMeta();")
        .run()
        .failed_with(&["getJobMeta is not supported", "();"]);
    job("javascript", "var a = 1;\na = = 2;").samovar(&["check", "p.toml"]).failed_with(&["a = = 2;"]);
    job("evaluate", "let a = 1;\na = = 2;").samovar(&["check", "p.toml"]).failed_with(&["a = = 2;"]);
    job("evaluate", "row_count + 1").run().failed_with(&["true or false"]);
    job("evaluate", "if errors == 0 { throw \"no tea\" }\ntrue").run().failed_with(&["no tea"]);
}

#[test]
fn sql_commits_each_statement_and_honours_its_own_brackets() {
    let job = r#"
        [entries.sql]
        type = "sql"
        connection = "db"
        sql = """
        create table t (n int primary key);
        create temporary table seed (n int); insert into seed values (1); insert into t select n from seed;
        begin; insert into t values (2); rollback;
        begin; insert into t values (3); insert into t values (4); commit;
        begin; insert into t values (5); insert into t values (1); commit;
        insert into t values (6);
        """
    "#;
    on(KINDS, |database| {
        database.project(job).run().failed_with(&["insert into t values (1)"]);
        assert_eq!(database.sql("select n from t order by n"), ["1", "3", "4"]);
    });
}

#[test]
fn a_commit_that_fails_is_an_error_of_its_entry() {
    on([Kind::Postgres], |database| {
        database.sql("create table t (n int unique deferrable initially deferred)");
        let sql = "insert into t values (1), (1); insert into t values (2)";
        database
            .project(&format!("[entries.e]\ntype = 'sql'\nconnection = 'db'\nsql = '{sql}'"))
            .run()
            .failed_with(&["t_n_key"]);
        assert_eq!(database.sql("select count(*) from t"), ["0"]);
    });
}

#[test]
fn rows_are_awaited_counted_handed_on_and_removed() {
    let job = r#"
        [entries]
        start = { type = "check-connections", connections = ["db"], parallel = true, on-success = ["wait", "pause"] }
        pause = { type = "delay", time = 100, unit = "milliseconds", on-success = "fill" }
        fill = { type = "sql", connection = "db", sql = "insert into names values ('t'), ('u')" }
        empty = { type = "truncate-tables", connection = "db", from-rows = true, on-success = "none" }
        none = { type = "count-rows", connection = "db", table = "u", test = "equal", on-failure = "stop" }
        stop = { type = "abort" }

        [entries.wait]
        type = "wait-for-rows"
        connection = "db"
        sql = "select name from names"
        add-rows = true
        every-seconds = 0.02
        max-seconds = 30
        on-success = "empty"
    "#;
    on(KINDS, |database| {
        database.sql("create table names (name text); create table t (n int); create table u (n int)");
        database.sql("insert into t values (1); insert into u values (2)");
        database.project(job).run().succeeded();
        assert_eq!(database.sql("select n from t union all select n from u"), [""; 0]);
    });
}
