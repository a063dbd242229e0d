use super::*;
use crate::databases::servers::{Kind, on_every_driver};

fn log_table(kind: &str, table: &str, ids: &str) -> String {
    let field =
        |id| format!("<field><id>{id}</id><enabled>Y</enabled><name>{id}</name><subject>read</subject></field>");
    let fields: String = ids.split(' ').map(field).collect();
    format!(
        "<{kind}-log-table><connection>db</connection><table>{table}</table><timeout_days>30</timeout_days>{fields}</{kind}-log-table>"
    )
}

#[test]
fn runs_steps_and_entries_are_recorded_and_the_next_run_starts_where_the_last_good_one_ended() {
    on_every_driver(|database| {
        let moment = if matches!(database.kind, Kind::MariaDb) { "DATETIME" } else { "TIMESTAMP" };
        database.sql(&format!(
            "CREATE TABLE runs (id_batch INTEGER, transname VARCHAR(50), status VARCHAR(15), lines_input BIGINT, errors BIGINT,
                                startdate {moment}, enddate {moment}, logdate {moment}, log_field TEXT);
             CREATE TABLE steps (id_batch INTEGER, stepname VARCHAR(50), lines_output BIGINT);
             CREATE TABLE jobs (id_job INTEGER, jobname VARCHAR(50), status VARCHAR(15), errors BIGINT);
             CREATE TABLE turns (id_batch INTEGER, jobentryname VARCHAR(50), errors BIGINT)"
        ));
        let runs = log_table(
            "trans",
            "runs",
            "ID_BATCH TRANSNAME STATUS LINES_INPUT ERRORS STARTDATE ENDDATE LOGDATE LOG_FIELD",
        );
        let info = format!(
            "<info><name>teas</name><log>{runs}{}</log></info>",
            log_table("step", "steps", "ID_BATCH STEPNAME LINES_OUTPUT")
        );
        let facts = ["batch ID", "job batch ID", "start date range"]
            .map(|fact| format!("<field><name>{fact}</name><type>{fact}</type></field>"));
        let steps =
            [reader("${file}"), ("facts", "SystemInfo", format!("<fields>{}</fields>", facts.concat())), writer("out")];
        let of_job = log_table("job", "jobs", "ID_JOB JOBNAME STATUS ERRORS")
            + &log_table("jobentry", "turns", "ID_BATCH JOBENTRYNAME ERRORS");
        let project = database.project("");
        let project = project
            .file("t.ktr", chain(&info, &steps))
            .file("j.kjb", kjb(&of_job, &[running("run", "t.ktr")]))
            .file("in.csv", "tea\na\nb\n");
        let shared = project.read("p.toml");
        let project = project.file("samovar.toml", shared);

        project.samovar(&["run", "t.ktr", "-p", "file=in.csv"]).succeeded();
        assert!(project.read("out.csv").replace(' ', "").contains("1,0,1899/12/31"));
        project.samovar(&["run", "j.kjb", "-p", "file=gone.csv"]).failed_with(&["gone.csv"]);
        project.samovar(&["run", "t.ktr", "-p", "file=in.csv", "--dry-run", "dry"]).succeeded();
        project.samovar(&["convert", "j.kjb"]).succeeded();
        project.samovar(&["run", "j.toml", "-p", "file=in.csv"]).succeeded();
        assert!(!project.read("out.csv").contains("1899"));

        let runs = database.sql("SELECT id_batch, transname, status, lines_input, errors FROM runs ORDER BY 1");
        assert_eq!(runs, ["1|teas|end|2|0", "2|teas|stop|0|1", "3|teas|end|2|0"]);
        assert_eq!(
            database.sql(
                "SELECT b.id_batch FROM runs a, runs b WHERE a.id_batch = 1 AND b.startdate = a.enddate ORDER BY 1"
            ),
            ["2", "3"]
        );
        assert_eq!(database.sql("SELECT id_batch FROM runs WHERE log_field LIKE '%gone.csv%'"), ["2"]);
        assert_eq!(database.sql("SELECT * FROM steps WHERE lines_output > 0 ORDER BY 1"), ["1|write|2", "3|write|2"]);
        assert_eq!(database.sql("SELECT * FROM jobs ORDER BY 1"), ["1|job|end|1", "2|job|end|0"]);
        assert_eq!(database.sql("SELECT * FROM turns WHERE jobentryname = 'run' ORDER BY 1"), ["1|run|1", "2|run|0"]);

        database.sql("DROP TABLE runs");
        project.samovar(&["run", "t.ktr", "-p", "file=in.csv"]).failed_with(&["log table", "runs"]);
    });
}
