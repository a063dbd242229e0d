//! Table output, and `samovar sql`.

use super::servers::{Database, Kind, on, on_every_driver};
use crate::project::Project;

/// Reads `in.csv`, and writes it with these `options`.
fn output(database: &Database, fields: &str, options: &str, csv: &str) -> Project {
    let steps = format!(
        "[steps.read]\ntype = 'csv-input'\npath = 'in.csv'\nfields = [{fields}]\n{}",
        writer("write", "read", options)
    );
    database.project(&steps).file("in.csv", csv)
}

fn writer(name: &str, from: &str, options: &str) -> String {
    format!("[steps.{name}]\ntype = 'table-output'\nfrom = '{from}'\nconnection = 'db'\n{options}\n")
}

const A: &str = "{ name = 'a' }";
const SAVE: &str = "[steps.save]\ntype = 'text-output'\nfrom = 'write'\npath = 'out.csv'";
const REJECTS: &str = "[steps.bad]\ntype = 'text-output'\nfrom = 'write.errors'\npath = 'bad.csv'\nfields = ['a']";

#[test]
fn a_refused_row_uses_up_no_keys_of_the_others() {
    on_every_driver(|database| {
        let project =
            output(database, A, &format!("table = 't'\nkey-field = 'id'\n{SAVE}\n{REJECTS}"), "a\nx\ny\nx\nz\n");
        project.samovar(&["sql", "p.toml", "--execute"]).succeeded();
        let length = if database.kind == Kind::MariaDb { "(9)" } else { "" };
        database.sql(&format!("CREATE UNIQUE INDEX once ON t (a{length})"));
        project.run().succeeded();
        let stored = database.sql("SELECT a, id FROM t ORDER BY id");
        assert_eq!(stored[..2], ["x|1", "y|2"]);
        assert_eq!(project.read("out.csv"), format!("a,id\n{}\n", stored.join("\n").replace('|', ",")));
        assert_eq!(project.read("bad.csv"), "a\nx\n");
    });
}

#[test]
fn rows_go_to_the_tables_that_they_name() {
    on_every_driver(|database| {
        database.sql("CREATE TABLE north (a TEXT); CREATE TABLE south (a TEXT); CREATE TABLE t_202402 (a TEXT)");
        let csv = "a,to\n1,north\n2,south\n3,\"north; DROP TABLE south\"\n4,north\n5,\n";
        let project =
            output(database, "{ name = 'a' }, { name = 'to' }", &format!("table-field = 'to'\n{REJECTS}"), csv);
        project.run().succeeded();
        assert_eq!(database.sql("SELECT a FROM north ORDER BY a; SELECT a FROM south"), ["1", "4", "2"]);
        assert_eq!(project.read("bad.csv"), "a\n3\n5\n");

        let fields = "{ name = 'a' }, { name = 'on', type = 'date', mask = 'yyyy-MM-dd' }";
        let options = "table = 't'\ncolumns = [{ name = 'a' }]\npartition = { field = 'on', by = 'month' }";
        output(database, fields, options, "a,on\n1,2024-02-29\n").run().succeeded();
        output(database, fields, options, "a,on\n2,2024-02-01\n3,2024-03-01\n").run().failed_with(&["t_202403"]);
        assert_eq!(database.sql("SELECT a FROM t_202402"), ["1"]);
    });
}

#[test]
fn a_table_is_emptied_once_under_any_of_its_names() {
    on_every_driver(|database| {
        let schema = match database.kind {
            Kind::Sqlite => "main",
            Kind::MariaDb => &database.name,
            Kind::Postgres | Kind::Odbc => "public",
        };
        database.sql("CREATE TABLE t (a TEXT); INSERT INTO t VALUES ('old')");
        let second = writer("second", "read", "table = 't'\ntruncate = true");
        let third = writer("third", "read", &format!("schema = '{schema}'\ntable = 't'\ntruncate = true"));
        let project = output(database, A, &format!("table = 't'\n{second}{third}"), "a\nx\n");
        project.run().succeeded();
        assert_eq!(database.sql("SELECT a FROM t"), ["x"; 3]);
        project.file("in.csv", "a\n").run().succeeded();
        assert_eq!(database.sql("SELECT count(*) FROM t"), ["0"]);
    });
}

#[test]
fn a_missing_table_is_found_before_a_bad_row() {
    on_every_driver(|database| {
        let steps = "[steps.read]\ntype = 'csv-input'\npath = 'in.csv'\nfields = [{ name = 'a', type = 'integer' }]\n";
        let second = writer("second", "first", "schema = 'nowhere'\ntable = 't'");
        let project =
            database.project(&format!("{steps}{}{second}", writer("first", "read", "table = 't'\ncreate = true")));
        project.file("in.csv", "a\nx\n").run().failed_with(&["second", "no table `nowhere.t`"]);
    });
}

#[test]
fn creating_a_table_commits_nothing_else() {
    on_every_driver(|database| {
        database.sql("CREATE TABLE log (a TEXT)");
        let script =
            "[steps.note]\ntype = 'execute-sql'\nconnection = 'db'\nsql = 'INSERT INTO log SELECT count(*) FROM log'";
        let options = format!("table = 't'\ncreate = true\ntruncate = true\n{script}");
        let project = output(database, "{ name = 'a', type = 'integer' }", &options, "a\n1\nx\n");
        project.run().failed_with(&["in.csv"]);
        assert_eq!(database.sql("SELECT count(*) FROM log"), ["0"]);
        database.sql("DROP TABLE IF EXISTS t");
        project.file("in.csv", "a\n1\n").run().succeeded();
        assert_eq!(database.sql("SELECT count(*) FROM log; SELECT a FROM t"), ["1", "1"]);
    });
}

fn shown(project: &Project) -> String {
    project.samovar(&["sql", "p.toml"]).succeeded().stdout
}

#[test]
fn the_sql_runs_in_each_client_and_leaves_nothing_to_do() {
    on_every_driver(|database| {
        let fields = "{ name = 'a', length = 2 }, { name = 'it\"s `n`', type = 'integer', length = 2 },
            { name = 'x', type = 'number', length = 3, precision = 1 }, { name = 'big', type = 'big-number', length = 3 },
            { name = 'flag', type = 'boolean' }, { name = 'day', type = 'date', mask = 'yyyy' },
            { name = 'instant', type = 'timestamp', mask = 'yyyy' }, { name = 'bytes', type = 'binary' }";
        let second = writer(
            "second",
            "read",
            "table = 't'\ncolumns = [{ name = 'x', field = 'big' }, { name = 'more', field = 'a' }]",
        );
        let odd = writer("odd", "read", "table = \"one\\nDROP TABLE t\"\ncolumns = [{ name = 'a' }]");
        let junk =
            "[steps.junk]\ntype = 'combination-lookup'\nfrom = 'read'\nconnection = 'db'\ntable = 'junk'\nkey = 'id'
            auto-increment = true\ncolumns = ['a', 'flag']";
        let long = "long".repeat(500);
        let csv = format!(
            "a,\"it\"\"s `n`\",x,big,flag,day,instant,bytes\n{long},9000000000000000000,0.125,12345678901234567890.5,Y,2024,2024,b\n"
        );
        let project = output(database, fields, &format!("table = 't'\n{second}{odd}{junk}"), &csv);
        let script = shown(&project);
        assert_eq!(
            (script.matches("CREATE TABLE").count(), script.matches("CREATE INDEX").count()),
            (3, 1),
            "{script}"
        );
        database.sql(&script);
        let again = shown(&project);
        assert!(again.lines().all(|line| line.ends_with("needs no change")), "{again}");
        project.run().succeeded();
        let stored = database.sql("SELECT a, \"it\"\"s `n`\" FROM t WHERE more IS NULL");
        assert_eq!(stored, [format!("{long}|9000000000000000000")]);
    });
}

#[test]
fn columns_are_added_and_widened_but_never_narrowed() {
    on_every_driver(|database| {
        database.sql("CREATE TABLE t (short VARCHAR(2) NOT NULL, wide VARCHAR(90), n INTEGER, spare TEXT)");
        let fields =
            "{ name = 'short', length = 9 }, { name = 'wide', length = 9 }, { name = 'n' }, { name = 'added' }";
        let project = output(database, fields, "table = 't'", "short,wide,n,added\n");
        let widens = matches!(database.kind, Kind::Postgres | Kind::Odbc);
        let script = project.samovar(&["sql", "p.toml", "--execute"]).succeeded().stdout;
        assert_eq!(script.matches("ALTER TABLE").count(), 1 + usize::from(widens), "{script}");
        let again = shown(&project);
        assert!(again.lines().all(|line| line.starts_with("-- ")) && again.contains("the column n stays"), "{again}");
        assert_eq!((again.contains("the column short stays"), again.contains("wide")), (!widens, false), "{again}");
    });
}

#[test]
fn the_sales_sample_loads_into_each_database_by_its_url() {
    on([Kind::Sqlite, Kind::Postgres, Kind::MariaDb], |database| {
        let project = Project::new();
        project.samovar(&["samples", "."]).succeeded();
        let pipeline =
            project.read("sales/sales.toml").replace("\"sqlite:sales.db\"", &format!("'{}'", database.url()));
        let project = project.file("sales/sales.toml", pipeline);
        for _ in 0..2 {
            project.samovar(&["run", "sales/sales.toml"]).succeeded();
        }
        let sales = project.read("sales/sales.csv");
        let mut orders: Vec<&str> = sales.lines().skip(1).filter_map(|line| line.split(',').next()).collect();
        orders.sort_unstable();
        assert_eq!(database.sql("SELECT ORDERNUMBER FROM sales ORDER BY 1"), orders);
        assert_ne!(database.sql("SELECT count(*) FROM sales WHERE POSTALCODE = '02108'"), ["0"]);
    });
}
