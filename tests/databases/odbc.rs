//! The ODBC plugin, loaded as a library, on the real ODBC drivers of PostgreSQL and SQLite.

use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use samovar_engine::Library;
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::Int64Type;
use samovar_plugin_api::arrow::array::{ArrayRef, Int64Array, StringViewArray};
use samovar_plugin_api::database::{
    Address, Connection, Direction, Driver, Load, Procedure, Savepoint, Secret, Statement, TableName,
};
use samovar_plugin_api::{Batch, Field, Fields, Result, Type};

use super::servers::{Database, Kind, on, variable};
use crate::project::Outcome;

static DRIVER: LazyLock<Arc<dyn Driver>> = LazyLock::new(|| {
    let path = std::env::current_exe().unwrap().with_file_name("libsamovar_odbc.so");
    Library::load(&path).unwrap().plugin.drivers.remove(0)
});

fn address(database: &Database) -> Address {
    let odbc = |driver: &str| Address {
        scheme: "odbc".into(),
        options: vec![("driver".into(), driver.into())],
        ..Address::default()
    };
    match database.url().strip_prefix("sqlite:") {
        Some(path) => Address { database: path.into(), ..odbc("SQLite3") },
        None => Address {
            host: Some(variable("PGHOST")),
            port: variable("PGPORT").parse().ok(),
            database: database.name.clone(),
            user: Some(variable("PGUSER")),
            password: Some(Secret::new(variable("PGPASSWORD"))),
            ..odbc("PostgreSQL Unicode")
        },
    }
}

/// Runs `test` on a database of each kind that `script` has prepared.
fn connected<const N: usize>(kinds: [Kind; N], script: &str, test: impl Fn(&Database, &mut dyn Connection)) {
    on(kinds, |database| {
        database.sql(script);
        test(database, &mut *DRIVER.connect(&address(database), true).unwrap())
    });
}

const BOTH: [Kind; 2] = [Kind::Odbc, Kind::Sqlite];
const POSTGRES: [Kind; 1] = [Kind::Odbc];

fn batch<const N: usize>(columns: [ArrayRef; N]) -> Batch {
    Batch { len: columns[0].len(), number: 0, columns: columns.map(Some).into() }
}

fn integers(values: impl IntoIterator<Item = i64>) -> ArrayRef {
    Arc::new(Int64Array::from_iter_values(values))
}

fn texts(values: &[&str]) -> ArrayRef {
    Arc::new(StringViewArray::from_iter_values(values))
}

fn id() -> Fields {
    [Field::new("id", Type::Integer)].into_iter().collect()
}

fn into(table: &str, columns: Fields) -> Load {
    Load { table: TableName::new(table), columns, key: None }
}

fn run(connection: &mut dyn Connection, sql: &str) -> Result<u64> {
    connection.execute(&Statement::plain(sql), &Batch::default())
}

fn query(connection: &mut dyn Connection, mut statement: Statement, given: &Batch) -> (Fields, Vec<Batch>) {
    statement.results = connection.describe_query(&statement).unwrap();
    let mut batches = Vec::new();
    let mut keep = |batch| {
        batches.push(batch);
        Ok(true)
    };
    connection.query(&statement, given, &mut keep).unwrap();
    (statement.results, batches)
}

fn integers_of(batches: &[Batch], index: usize) -> Vec<i64> {
    batches
        .iter()
        .flat_map(|batch| batch.column(index).unwrap().as_primitive::<Int64Type>().values().to_vec())
        .collect()
}

/// Copies the table `a` to `b`, which then has the same rows, and returns the types that it was read as.
fn copy(database: &Database, connection: &mut dyn Connection) -> Vec<Type> {
    let (fields, batches) = query(connection, Statement::plain("SELECT * FROM a"), &Batch::default());
    batches.iter().for_each(|batch| _ = connection.load(&into("b", fields.clone()), batch).unwrap());
    connection.commit().unwrap();
    let [a, b] = ["a", "b"].map(|table| database.sql(&format!("SELECT * FROM {table}")));
    assert_eq!(a.len(), b.len());
    a.iter().zip(&b).for_each(|(a, b)| assert!(a == b, "{a:.300}\n{b:.300}"));
    fields.iter().map(|field| field.kind).collect()
}

#[test]
fn postgres_values_of_every_type_and_length_are_copied_exactly() {
    let script = r#"
        CREATE TABLE a (i bigint, f float8, n numeric, d numeric(9,2), "é 😀" text, v varchar(3), b bytea, o boolean,
            day date, at timestamp, zoned timestamptz, u uuid);
        CREATE TABLE b (LIKE a);
        INSERT INTO a VALUES
            (-9223372036854775808, 0.1::float8 + 0.2, 1e-300 + 1e40, -1234567.89, e'a\r\nb\n''\\ ?{', '😀😀😀', '\x00ff27', true,
                '0001-01-01', '9999-12-31 23:59:59.999999', '2024-06-01 12:00:00.5+02', gen_random_uuid()),
            (9223372036854775807, 'NaN', 2.50, 0, '', '', '', false, '1970-01-01', '1969-12-31 23:59:59.000001', NULL, NULL);
        INSERT INTO a (i) VALUES (NULL);
        INSERT INTO a ("é 😀", b) SELECT repeat('é😀', n), convert_to(repeat('x', n), 'UTF8')
            FROM unnest(ARRAY[42, 43, 255, 256, 257, 16000, 32000, 900000]) n;
        INSERT INTO a (i, "é 😀") SELECT n, repeat('y', n % 300) FROM generate_series(1, 20000) n"#;
    connected(POSTGRES, script, |database, connection| {
        use Type::{BigNumber, Binary, Boolean, Date, Integer, Number, String, Timestamp};
        assert_eq!(
            copy(database, connection),
            [Integer, Number, BigNumber, Number, String, String, Binary, Boolean, Date, Timestamp, Timestamp, String]
        );
    });
}

#[test]
fn sqlite_values_are_copied_exactly() {
    let columns = r#"(i BIGINT, f REAL, "é 😀" TEXT, v VARCHAR(2), b BLOB, o BOOLEAN, at TIMESTAMP)"#;
    let script = format!(
        "CREATE TABLE a {columns}; CREATE TABLE b {columns}; INSERT INTO a VALUES
            (9223372036854775807, 0.25, 'é😀''', 'longer than declared', x'00ff', 1, '2024-02-29 01:02:03.123456789'),
            (NULL, NULL, NULL, NULL, NULL, NULL, NULL),
            (-1, 1e300, hex(zeroblob(50000)), '', zeroblob(70000), 0, '1900-01-01 00:00:00')"
    );
    connected([Kind::Sqlite], &script, |database, connection| {
        use Type::{Binary, Boolean, Integer, Number, String, Timestamp};
        assert_eq!(copy(database, connection), [Integer, Number, String, String, Binary, Boolean, Timestamp]);
    });
}

#[test]
fn one_refused_row_fails_its_array_and_a_savepoint_undoes_the_rest() {
    connected(BOTH, "CREATE TABLE t (id bigint PRIMARY KEY); INSERT INTO t VALUES (-1)", |database, connection| {
        for at in [0, 1, 999, 1000, 1500, 2499] {
            connection.savepoint(Savepoint::Set).unwrap();
            let rows = batch([integers((0..2500).map(|row| if row == at { -1 } else { row }))]);
            let error = connection.load(&into("t", id()), &rows).unwrap_err();
            assert!(error.refusal && error.row.is_none_or(|row| row as i64 == at), "{at}: {error:?}");
            connection.savepoint(Savepoint::Undo).unwrap();
        }
        connection.load(&into("t", id()), &batch([integers(0..2500)])).unwrap();
        let delete = Statement::for_each_row("DELETE FROM t WHERE id = ?", id());
        assert_eq!(connection.execute(&delete, &batch([integers((0..4000).step_by(2))])).unwrap(), 1250);
        connection.commit().unwrap();
        assert_eq!(run(connection, "DELETE FROM t").unwrap(), 1251);
        connection.rollback().unwrap();
        assert_eq!(database.sql("SELECT count(*) FROM t"), ["1251"]);
    });
}

#[test]
fn each_result_knows_the_row_that_it_answers() {
    connected(BOTH, "CREATE TABLE t (id bigint); INSERT INTO t VALUES (1), (2), (3)", |_, connection| {
        let below = Statement::for_each_row("SELECT id FROM t WHERE id <= ? ORDER BY id", id());
        let given = batch([integers((0..2100).map(|row| row % 4))]);
        let (_, batches) = query(connection, Statement { limit: Some(2), ..below }, &given);
        let expected = (0..2100).flat_map(|row| (1..=2.min(row % 4)).map(move |id| (id, row)));
        assert_eq!((integers_of(&batches, 0), integers_of(&batches, 1)), expected.unzip());
    });
}

#[test]
fn a_batch_is_bound_as_a_table() {
    let script = "CREATE TABLE t AS SELECT n::bigint id, 'a' AS name FROM generate_series(0, 9000, 3) n";
    connected(POSTGRES, script, |_, connection| {
        let fields: Fields = [Field::new("id", Type::Integer), Field::new("name", Type::String)].into_iter().collect();
        let given = batch([integers(1..2501), texts(&["b'?"; 2500])]);
        let update = "g WHERE t.id = g.samovar_0";
        let update = Statement::on_table("UPDATE t SET name = g.samovar_1 FROM ", update, fields.clone());
        assert_eq!(connection.execute(&update, &given).unwrap(), 833);
        let join = " g JOIN t ON t.id = g.samovar_0 AND t.name = g.samovar_1 ORDER BY 1";
        let (_, batches) = query(connection, Statement::on_table("SELECT g.samovar_row FROM ", join, fields), &given);
        assert_eq!(integers_of(&batches, 0), (2..2500).step_by(3).collect::<Vec<_>>());
    });
}

#[test]
fn a_load_returns_generated_keys() {
    for (kind, key) in [(Kind::Odbc, "bigserial"), (Kind::Sqlite, "INTEGER")] {
        connected([kind], &format!("CREATE TABLE t (k {key} PRIMARY KEY, id bigint)"), |_, connection| {
            let keys = connection.load(&Load { key: Some("k".into()), ..into("t", id()) }, &batch([integers(0..1200)]));
            assert_eq!(keys.unwrap(), (1..=1200).collect::<Vec<_>>());
        });
    }
}

#[test]
fn describing_what_is_missing_leaves_the_transaction_whole() {
    connected(BOTH, r#"CREATE TABLE "a_b" (id bigint, name varchar(20))"#, |database, connection| {
        run(connection, "INSERT INTO a_b VALUES (1, 'x')").unwrap();
        assert_eq!(connection.describe(&TableName::new("a%b")).unwrap(), None);
        assert!(connection.describe_query(&Statement::plain("SELECT nothing FROM a_b")).is_err());
        let columns = connection.describe(&TableName::new("a_b")).unwrap().unwrap().columns;
        assert_eq!((columns[1].field.format.length, columns[1].declared.ends_with("(20)")), (Some(20), true));
        connection.commit().unwrap();
        assert_eq!(database.sql("SELECT * FROM a_b"), ["1|x"]);
    });
}

#[test]
fn functions_and_procedures_are_called_for_each_row() {
    let script = "CREATE FUNCTION twice(n bigint) RETURNS bigint LANGUAGE sql AS 'SELECT 2 * n';
        CREATE PROCEDURE greet(n bigint, INOUT name varchar) LANGUAGE sql AS 'SELECT name || n'";
    connected(POSTGRES, script, |_, connection| {
        let n = (Direction::In, id()[0].clone());
        let twice = Procedure { name: "twice".into(), arguments: vec![n.clone()], result: Some(n.1.clone()) };
        assert_eq!(integers_of(&[connection.call(&twice, &batch([integers([4, 5])])).unwrap()], 0), [8, 10]);
        let arguments = vec![n, (Direction::InOut, Field::new("name", Type::String))];
        let greet = Procedure { name: "greet".into(), arguments, result: None };
        let answers = connection.call(&greet, &batch([integers([1, 2]), texts(&["é", "😀"])])).unwrap();
        assert_eq!(answers.column(0).unwrap(), &texts(&["é1", "😀2"]));
    });
}

#[test]
fn a_read_only_connection_changes_nothing() {
    connected(BOTH, "CREATE TABLE t (id bigint)", |database, _| {
        // Under the standard dialect it is the plugin that refuses.
        for dialect in ["", "standard"].into_iter().take(if database.kind == Kind::Odbc { 2 } else { 1 }) {
            let mut address = address(database);
            address.options.push(("dialect".into(), dialect.into()));
            let mut reader = DRIVER.connect(&address, false).unwrap();
            assert_eq!(run(&mut *reader, "SELECT count(*) FROM t").unwrap(), 1);
            assert!(run(&mut *reader, "INSERT INTO t VALUES (1)").unwrap_err().message.contains("read"));
        }
    });
}

#[test]
fn an_endless_result_ends_when_no_more_is_wanted_and_a_slow_one_when_interrupted() {
    connected(POSTGRES, "", |_, connection| {
        let endless =
            Statement { results: id(), ..Statement::plain("-- all\nSELECT generate_series(1, 1e12::bigint)") };
        connection.query(&endless, &Batch::default(), &mut |_| Ok(false)).unwrap();

        let (interrupt, start) = (connection.interrupter(), Instant::now());
        let error = std::thread::scope(|scope| {
            let sleeper = scope.spawn(|| run(connection, "SELECT pg_sleep(60)"));
            while !sleeper.is_finished() {
                std::thread::sleep(Duration::from_millis(200));
                interrupt();
            }
            sleeper.join().unwrap().unwrap_err()
        });
        assert!(error.message.contains("interrupted") && start.elapsed().as_secs() < 30, "{error:?}");
        connection.rollback().unwrap();
        assert_eq!(run(connection, "SELECT 1").unwrap(), 1);
    });
}

#[test]
fn what_is_lost_or_spoilt_is_never_committed() {
    connected(POSTGRES, "CREATE TABLE t (id bigint)", |database, connection| {
        assert!(run(connection, "INSERT INTO t VALUES (1 / 0)").unwrap_err().refusal);
        assert!(connection.commit().is_err());
        connection.rollback().unwrap();

        run(connection, "INSERT INTO t VALUES (1)").unwrap();
        database.sql(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity \
             WHERE datname = current_database() AND pid <> pg_backend_pid()",
        );
        let error = connection.load(&into("t", id()), &batch([integers(0..10)])).unwrap_err();
        assert!(error.message.contains("was lost") && !error.refusal, "{error:?}");
        assert!(connection.commit().is_err());
    });
}

#[test]
fn any_password_logs_in_and_none_is_shown() {
    on(POSTGRES, |database| {
        let (user, password) = (&database.name, "a;Database={x}} %41+é");
        database.sql(&format!("CREATE ROLE {user} LOGIN PASSWORD '{password}'"));
        let log_in = |password: &str| {
            let address =
                Address { user: Some(user.clone()), password: Some(Secret::new(password)), ..address(database) };
            DRIVER.connect(&address, false).map(drop)
        };
        let (right, wrong) = (log_in(password), log_in("authentication"));
        database.sql(&format!("DROP ROLE {user}"));
        right.unwrap();
        assert!(wrong.unwrap_err().message.contains("password *** failed"));
    });
}

#[test]
fn a_data_source_is_read_in_the_zone_of_the_process_whatever_the_locale() {
    on(POSTGRES, |database| {
        let pipeline = r#"
            [connections.source]
            url = "odbc:sales"

            [steps]
            read = { type = "table-input", connection = "source", sql = "SELECT 'é😀' é, timestamptz '2024-07-01 12:00Z' t" }
            write = { type = "text-output", from = "read", path = "out.csv" }
        "#;
        let (host, port, name) = (variable("PGHOST"), variable("PGPORT"), &database.name);
        let source = format!("[sales]\nDriver=PostgreSQL Unicode\nServername={host}\nPort={port}\nDatabase={name}\n");
        let project = database.project(pipeline).file("odbc.ini", source);
        let mut command = project.command(&["run", "p.toml"]);
        command.env("ODBCINI", project.path("odbc.ini")).envs([("TZ", "Europe/Berlin"), ("LC_ALL", "C")]);
        Outcome::of(command.envs(["PGUSER", "PGPASSWORD"].map(|name| (name, variable(name))))).succeeded();
        assert_eq!(project.read("out.csv"), "é,t\né😀,2024/07/01 14:00:00.000000000\n");
    });
}

#[test]
fn only_the_library_needs_the_driver_manager() {
    let linked = std::process::Command::new("ldd").arg(env!("CARGO_BIN_EXE_samovar")).output().unwrap();
    let linked = String::from_utf8_lossy(&linked.stdout);
    assert!(linked.contains("libc.") && !linked.contains("odbc"), "{linked}");
}
