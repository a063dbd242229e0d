//! The steps that run users' own queries.

use std::time::{Duration, Instant};

use super::servers::{Database, Kind, on, on_every_driver};

const TEAS: &str = "CREATE TABLE teas (id INT, tea VARCHAR(20), land VARCHAR(20));
    INSERT INTO teas VALUES (1, 'Assam', 'IN'), (2, 'Sencha', 'JP'), (3, 'Nilgiri', 'IN'), (4, 'O''Long', 'TW')";

fn lands(names: &str) -> String {
    format!("[steps.lands]\ntype = 'data-grid'\nfields = ['land']\nrows = [{names}]\n")
}

/// The numbers from 0 to 99,999, which are more batches than wait in memory.
fn add_numbers(database: &Database) {
    database.sql(
        "CREATE TABLE digits (d INT); INSERT INTO digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
        CREATE TABLE numbers (n INT); INSERT INTO numbers SELECT a.d + 10 * b.d + 100 * c.d + 1000 * d.d + 10000 * e.d
        FROM digits a, digits b, digits c, digits d, digits e",
    );
}

#[test]
fn marks_take_parameters_and_rows_as_values() {
    on_every_driver(|database| {
        database.sql(TEAS);
        let query =
            |name: &str, options: &str| format!("[steps.{name}]\ntype = 'table-input'\nconnection = 'db'\n{options}\n");
        let project = database.project(
            &[
                "[params]\ntea = \"O'Long\"\n".to_owned(),
                lands("['JP'], ['IN']"),
                query("whole", "table = 'teas'\nlimit = 1"),
                query("bound", "sql = 'SELECT id, id FROM teas WHERE tea = ?; -- only?'\nvalues = ['${tea}']"),
                query(
                    "each",
                    "from = 'lands'\nlimit = 1\nsql = 'SELECT tea FROM teas WHERE land = ? ORDER BY id DESC'",
                ),
                query(
                    "list",
                    "from = 'lands'\nincoming = 'one-list'\nvalues = [{ value = '1', type = 'integer' }]
                sql = 'SELECT tea FROM teas WHERE id > ? AND land IN (?, ?) ORDER BY id'",
                ),
                query("short", "from = 'lands'\nincoming = 'one-list'\nsql = 'SELECT id FROM teas WHERE land = ?'"),
            ]
            .concat(),
        );
        assert_eq!(project.rows("whole"), ["id|tea|land", "1|Assam|IN"]);
        assert_eq!(project.rows("bound"), ["id|id_1", "4|4"]);
        assert_eq!(project.rows("each"), ["tea", "Sencha", "Nilgiri"]);
        assert_eq!(project.rows("list"), ["tea", "Sencha", "Nilgiri"]);
        project.samovar(&["preview", "p.toml", "short"]).failed_with(&["step `short`", "marks"]);
    });
}

#[test]
fn a_query_gives_the_rows_of_its_beginning() {
    on_every_driver(|database| {
        add_numbers(database);
        // The two queries meet before the writer, which could otherwise empty the table before they begin.
        let steps = "
            [steps.low]
            type = 'table-input'
            connection = 'db'
            sql = 'SELECT n FROM numbers WHERE n < 5'
            [steps.high]
            type = 'table-input'
            connection = 'db'
            sql = 'SELECT n FROM numbers WHERE n >= 10'
            [steps.replace]
            type = 'table-output'
            from = ['low', 'high']
            connection = 'db'
            table = 'numbers'
            truncate = true";
        database.project(steps).run().succeeded();
        assert_eq!(database.sql("SELECT count(*), sum(n) FROM numbers"), ["99995|4999949965"]);
    });
}

#[test]
fn a_step_that_needs_the_session_does_not_wait_for_the_rows_before_it() {
    on_every_driver(|database| {
        add_numbers(database);
        database.sql("CREATE TABLE copied (n INT)");
        let steps = "
            [steps.read]
            type = 'table-input'
            connection = 'db'
            table = 'numbers'
            [steps.write]
            type = 'table-output'
            from = 'read'
            connection = 'db'
            table = 'copied'";
        database.project(steps).samovar(&["run", "p.toml", "--threads", "1"]).succeeded();
        assert_eq!(database.sql("SELECT count(*), sum(n) FROM copied"), ["100000|4999950000"]);
    });
}

#[test]
fn a_preview_ends_a_long_query() {
    // The ODBC driver for PostgreSQL fetches a whole result before it gives a row.
    on([Kind::Sqlite, Kind::Postgres, Kind::MariaDb], |database| {
        add_numbers(database);
        let steps =
            "[steps.read]\ntype = 'table-input'\nconnection = 'db'\nsql = 'SELECT a.n FROM numbers a, numbers b'";
        let start = Instant::now();
        let preview = database.project(steps).samovar(&["preview", "p.toml", "read", "--plain", "-n", "2"]).succeeded();
        assert_eq!(preview.stdout.lines().count(), 3);
        assert!(start.elapsed() < Duration::from_secs(30));
    });
}

#[test]
fn a_preview_does_not_wait_for_a_query_that_has_stalled() {
    on([Kind::Postgres], |database| {
        let sql = "SELECT n, CASE n WHEN 20000 THEN pg_sleep(60)::text END FROM generate_series(1, 30000) n";
        let project =
            database.project(&format!("[steps.read]\ntype = 'table-input'\nconnection = 'db'\nsql = '{sql}'"));
        let start = Instant::now();
        project.samovar(&["preview", "p.toml", "read"]).succeeded();
        assert!(start.elapsed() < Duration::from_secs(30));
    });
}

#[test]
fn a_preview_changes_nothing() {
    on([Kind::Postgres], |database| {
        database.sql(TEAS);
        database.sql("CREATE FUNCTION tidy() RETURNS INT AS 'DELETE FROM teas; SELECT 1' LANGUAGE sql");
        for sql in ["DELETE FROM teas RETURNING id", "SELECT tidy()"] {
            let project =
                database.project(&format!("[steps.read]\ntype = 'table-input'\nconnection = 'db'\nsql = '{sql}'"));
            project.samovar(&["preview", "p.toml", "read"]).failed_with(&["step `read`"]);
            assert_eq!(database.sql("SELECT count(*) FROM teas"), ["4"]);
        }
    });
}

#[test]
fn a_syntax_error_points_into_the_query() {
    on([Kind::Sqlite, Kind::Postgres, Kind::MariaDb], |database| {
        database.sql(TEAS);
        let steps = "[steps.read]\ntype = 'table-input'\nconnection = 'db'\nsql = '''\nSELECT id\nFROM teas\nWHERE id = = 1\n'''";
        database.project(steps).samovar(&["check", "p.toml"]).failed_with(&["step `read`", "p.toml:7:12"]);
    });
}

#[test]
fn a_join_keeps_the_order_of_its_rows() {
    on_every_driver(|database| {
        database.sql(TEAS);
        let steps = "
            [steps.outer]
            type = 'database-join'
            from = 'lands'
            connection = 'db'
            sql = 'SELECT tea, land FROM teas WHERE land = ? ORDER BY id'
            fields = ['land']
            outer = true
            [steps.all]
            type = 'database-join'
            from = 'lands'
            connection = 'db'
            sql = 'SELECT id FROM teas ORDER BY id DESC'
            limit = 1";
        let project = database.project(&(lands("['JP'], ['NO'], ['IN'], ['SE']") + steps));
        let outer = ["land|tea|land_1", "JP|Sencha|JP", "NO||", "IN|Assam|IN", "IN|Nilgiri|IN", "SE||"];
        assert_eq!(project.rows("outer"), outer);
        assert_eq!(project.rows("all"), ["land|id", "JP|4", "NO|4", "IN|4", "SE|4"]);
    });
}

#[test]
fn a_row_can_bring_its_own_query() {
    on_every_driver(|database| {
        database.sql(TEAS);
        let steps = "
            [steps.queries]
            type = 'data-grid'
            fields = ['q']
            rows = [['SELECT tea FROM teas WHERE id = 1'], ['SELECT tea FROM tees'], ['SELECT land FROM teas WHERE id = 2;']]
            [steps.ask]
            type = 'database-join'
            from = 'queries'
            connection = 'db'
            sql = 'SELECT tea FROM teas'
            sql-field = 'q'
            [steps.failed]
            type = 'dummy'
            from = 'ask.errors'";
        let project = database.project(steps);
        let answers: Vec<_> = project.rows("ask").iter().map(|row| row.split_once('|').unwrap().1.to_owned()).collect();
        assert_eq!(answers, ["tea", "Assam", "JP"]);
        assert!(matches!(&project.rows("failed")[..], [_, row] if row.starts_with("SELECT tea FROM tees|")));
    });
}

#[test]
fn offline_the_steps_that_need_a_query_s_fields_are_not_checked() {
    let steps = "
        [steps.read]
        type = 'table-input'
        connection = 'db'
        sql = 'SELECT * FROM teas'
        [steps.sort]
        type = 'sort'
        from = 'read'
        by = ['tea']";
    let database = Database::new(Kind::Sqlite);
    let checked = database.project(steps).samovar(&["check", "--offline", "p.toml"]).succeeded().stdout;
    assert!(
        checked.contains("read: not checked") && checked.contains("sort: not checked: it needs the fields of `read`")
    );
    let twice = steps.replace("teas'", "teas; SELECT 1'");
    database.project(&twice).samovar(&["check", "--offline", "p.toml"]).failed_with(&["more than one statement"]);
}
