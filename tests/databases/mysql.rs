//! What is particular to the MySQL driver, which these tests call directly. They suit MySQL and MariaDB alike.

use std::net::TcpListener;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use samovar_mysql::Mysql;
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::{Float64Type, Int64Type};
use samovar_plugin_api::arrow::array::{ArrayRef, Float64Array, Int64Array, StringViewArray};
use samovar_plugin_api::database::{
    Address, Connection, Direction, Driver, Load, Procedure, Savepoint, Secret, Statement, TableName,
};
use samovar_plugin_api::{Batch, Error, Field, Fields, Reject, Result, Type};
use samovar_sql::in_pieces;
use samovar_toolkit::columns;

use super::servers::variable;

fn address(database: &str, options: &str) -> Address {
    let options = options.split('&').filter_map(|option| option.split_once('='));
    Address {
        scheme: "mysql".into(),
        host: Some(variable("MYSQL_HOST")),
        port: variable("MYSQL_TCP_PORT").parse().ok(),
        database: database.into(),
        user: Some(variable("MYSQL_USER")),
        password: Some(Secret::new(variable("MYSQL_PWD"))),
        options: options.map(|(name, value)| (name.into(), value.into())).collect(),
        ..Address::default()
    }
}

/// Rows with their fields.
#[derive(Clone, Default)]
struct Rows(Fields, Batch);

impl Rows {
    fn with(mut self, name: &str, kind: Type, column: ArrayRef) -> Self {
        self.0.0.push(Field::new(name, kind));
        self.1.len = column.len();
        self.1.columns.push(Some(column));
        self
    }

    fn integers(self, name: &str, values: impl IntoIterator<Item = i64>) -> Self {
        self.with(name, Type::Integer, Arc::new(Int64Array::from_iter_values(values)))
    }

    fn texts(self, name: &str, kind: Type, values: &[&str]) -> Self {
        self.with(name, kind, Arc::new(StringViewArray::from_iter_values(values)))
    }

    fn column(&self, index: usize) -> &ArrayRef {
        self.1.column(index).unwrap()
    }

    fn integers_at(&self, index: usize) -> &[i64] {
        self.column(index).as_primitive::<Int64Type>().values()
    }
}

fn rows() -> Rows {
    Rows::default()
}

/// A connection to a database that is dropped with it.
struct Scratch {
    name: String,
    db: Box<dyn Connection>,
}

impl Scratch {
    fn new(options: &str, script: &str) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let name = format!("test_mysql_{}_{}", std::process::id(), COUNT.fetch_add(1, Relaxed));
        Self::administer(&format!("CREATE DATABASE {name} CHARACTER SET utf8mb4"));
        let mut scratch = Self { db: Mysql.connect(&address(&name, options), true).unwrap(), name };
        scratch.sql(&format!("{script}; COMMIT")).unwrap();
        scratch
    }

    fn administer(sql: &str) {
        Mysql.connect(&address("", ""), true).unwrap().execute(&Statement::plain(sql), &Batch::default()).unwrap();
    }

    fn sql(&mut self, sql: &str) -> Result<u64> {
        self.db.execute(&Statement::plain(sql), &Batch::default())
    }

    /// The first batch of the result.
    fn query(&mut self, mut statement: Statement, given: &Batch) -> Result<Rows> {
        statement.results = self.db.describe_query(&statement)?;
        let mut first = Batch::default();
        self.db.query(&statement, given, &mut |batch| {
            first = batch;
            Ok(false)
        })?;
        Ok(Rows(statement.results, first))
    }

    fn select(&mut self, sql: &str) -> Result<Rows> {
        self.query(Statement::plain(sql), &Batch::default())
    }

    /// The values of an expression as the server spells them, with commas between.
    fn show(&mut self, expression: &str, table: &str) -> String {
        let found = self.select(&format!("SELECT CAST({expression} AS CHAR) FROM {table}")).unwrap();
        let texts = found.1.columns.iter().flatten().flat_map(|column| column.as_string_view());
        texts.map(|text| text.unwrap_or("NULL")).collect::<Vec<_>>().join(",")
    }

    fn load(&mut self, table: &str, Rows(columns, batch): &Rows) -> Result<Vec<Reject>> {
        let load = Load { table: TableName::new(table), columns: columns.clone(), key: None };
        in_pieces(&mut *self.db, batch.len, |session, rows| session.load(&load, &batch.slice(rows)).map(drop))
    }

    fn refused(&mut self, table: &str, rows: &Rows) -> Vec<usize> {
        self.load(table, rows).unwrap().iter().map(|reject| reject.row).collect()
    }

    fn each_row(&mut self, sql: &str, Rows(fields, batch): &Rows) -> Result<u64> {
        self.db.execute(&Statement::for_each_row(sql, fields.clone()), batch)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = self.db.rollback();
        Self::administer(&format!("DROP DATABASE {}", self.name));
    }
}

fn failure(address: Address) -> Error {
    Mysql.connect(&address, false).err().expect("it connected")
}

#[test]
fn tls_checks_the_issuer_and_the_name() {
    let by_name = |options: &str| Address { host: Some("localhost".into()), ..address("", options) };
    let trusted = format!("tls-ca={}", variable("SAMOVAR_TEST_CA"));
    for (options, encrypts) in [(trusted.as_str(), 1), ("tls=encrypt", 1), ("tls=try", 1), ("tls=try&useSSL=false", 0)]
    {
        let cipher = Statement::plain("SHOW STATUS WHERE Variable_name = 'Ssl_cipher' AND Value <> ''");
        assert_eq!(Mysql.connect(&by_name(options), false).unwrap().execute(&cipher, &Batch::default()), Ok(encrypts));
    }
    assert!(failure(address("", &trusted)).message.contains("does not name the host"));
    assert!(failure(by_name("tls=verify")).message.contains("no trusted issuer"));

    let folder = tempfile::tempdir().unwrap();
    let arguments =
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=issuer -keyout key -out other";
    assert!(Command::new("openssl").args(arguments.split(' ')).current_dir(&folder).output().unwrap().status.success());
    let other = Address { folder: folder.path().into(), ..by_name("tls-ca=other") };
    assert!(failure(other).message.contains("no trusted issuer"));
}

#[test]
fn a_socket_stands_in_for_the_host() {
    let mut scratch = Scratch::new("", "DO 0");
    let options = format!("tls=try&socket={}", scratch.show("@@socket", "DUAL"));
    let mut local = Mysql.connect(&Address { port: None, ..address(&scratch.name, &options) }, false).unwrap();
    assert_eq!(local.execute(&Statement::plain("SELECT 1"), &Batch::default()), Ok(1));
}

#[test]
fn a_connection_that_fails_says_why() {
    let wrong_password = Address { password: Some(Secret::new("wrong")), ..address("", "") };
    assert!(failure(wrong_password).help.as_ref().unwrap().contains("password"));
    assert!(failure(address("missing", "")).message.contains("no database `missing`"));
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let there = Address { port: Some(silent.local_addr().unwrap().port()), ..address("", "connectTimeout=200") };
    assert!(failure(there.clone()).message.contains("did not answer"));
    drop(silent);
    assert!(failure(there).message.contains("refused"));
}

#[test]
fn every_type_keeps_its_extremes_on_every_path() {
    let nines = format!("{}.{}", "9".repeat(35), "9".repeat(30));
    let negative = format!("-{nines}");
    let types = [
        ("bigint", Type::Integer, ["-9223372036854775808", "9223372036854775807"]),
        ("int unsigned", Type::Integer, ["0", "4294967295"]),
        ("bigint unsigned", Type::BigNumber, ["0", "18446744073709551615"]),
        ("decimal(65,30)", Type::BigNumber, [&nines, &negative]),
        ("decimal(18)", Type::Integer, ["999999999999999999", "-1"]),
        ("decimal(15,2)", Type::Number, ["9999999999999.99", "-0.01"]),
        ("double", Type::Number, ["1.7976931348623157e308", "0.30000000000000004"]),
        ("float", Type::Number, ["16777215", "0.1"]),
        ("tinyint(1)", Type::Boolean, ["0", "1"]),
        ("bit(1)", Type::Boolean, ["0", "1"]),
        ("bit(64)", Type::String, ["5", "18446744073709551615"]),
        ("year", Type::Date, ["1901", "2155"]),
        ("date", Type::Date, ["'0001-01-01'", "'9999-12-31'"]),
        ("time(3)", Type::Date, ["'-838:59:58.999'", "'838:59:59'"]),
        ("datetime(6)", Type::Timestamp, ["'1582-10-10 00:00:00.000001'", "'9999-12-31 23:59:59.999999'"]),
        ("timestamp(6)", Type::Timestamp, ["'1970-01-02'", "'2038-01-18 00:00:00.5'"]),
        ("varchar(3)", Type::String, ["''", "'😀''?'"]),
        ("text", Type::String, ["repeat('é', 30000)", "char(0, 92)"]),
        ("varbinary(3)", Type::Binary, ["''", "x'00ff80'"]),
        ("blob", Type::Binary, ["x'c3'", "repeat(x'fe', 60000)"]),
        ("json", Type::String, ["'{\"a\": \"😀\"}'", "'[]'"]),
        ("enum('2','x')", Type::String, ["'2'", "'x'"]),
    ];
    let mut scratch = Scratch::new("", "DO 0");
    for (declared, kind, [low, high]) in types {
        let tables =
            format!("DROP TABLE IF EXISTS a, b; CREATE TABLE a (id int, v {declared} NULL); CREATE TABLE b LIKE a");
        scratch.sql(&format!("{tables}; INSERT INTO a VALUES (1, {low}), (2, NULL), (3, {high})")).unwrap();
        let read = scratch.select("SELECT id, v FROM a ORDER BY id").unwrap();
        let described = scratch.db.describe(&TableName::new("a")).unwrap().unwrap().columns.remove(1).field;
        assert_eq!((read.0[1].kind, described.kind), (kind, kind), "{declared}");

        let ids = rows().integers("id", 1..=3);
        let one_by_one = scratch.query(Statement::for_each_row("SELECT v FROM a WHERE id = ?", ids.0), &ids.1).unwrap();
        assert_eq!(one_by_one.column(0), read.column(1), "{declared}");

        assert_eq!(scratch.load("b", &read).unwrap().pop().map(|reject| reject.error), None, "{declared}");
        assert_eq!(scratch.each_row("INSERT INTO b (id, v) VALUES (? + 10, ?)", &read), Ok(3), "{declared}");
        scratch.sql("INSERT INTO b (id) VALUES (21), (22), (23)").unwrap();
        let update =
            Statement::on_table("UPDATE b JOIN ", " g ON id = samovar_0 + 20 SET v = samovar_1", read.0.clone());
        assert_eq!(scratch.db.execute(&update, &read.1), Ok(3), "{declared}");
        let changed =
            scratch.show("concat_ws(': ', b.id, hex(b.v))", "a JOIN b ON a.id = b.id % 10 AND NOT a.v <=> b.v");
        assert_eq!(changed, "", "{declared}");
    }
}

#[test]
fn a_value_that_a_column_cannot_hold_is_refused_by_name() {
    let mut scratch =
        Scratch::new("", "CREATE TABLE t (a varchar(2) CHARACTER SET latin1, n tinyint, d double, at date)");
    let rejects = scratch.load("t", &rows().texts("a", Type::String, &["ok", "é", "long", "😀"])).unwrap();
    let named: Vec<_> =
        rejects.iter().map(|it| (it.row, it.error.field.as_deref(), it.error.value.as_deref())).collect();
    assert_eq!(named, [(2, Some("a"), Some("long")), (3, Some("a"), Some("😀"))]);
    assert_eq!(scratch.refused("t", &rows().integers("n", [127, 128, -129, 0])), [1, 2]);
    assert_eq!(
        scratch.refused("t", &rows().with("d", Type::Number, Arc::new(Float64Array::from(vec![1.0, f64::NAN])))),
        [1]
    );
    assert_eq!(
        scratch.refused("t", &rows().with("at", Type::Date, columns::dates(vec![i64::MAX, 0, i64::MIN]))),
        [0, 2]
    );
    let huge = "x".repeat(scratch.show("@@max_allowed_packet", "DUAL").parse().unwrap());
    assert_eq!(scratch.refused("t", &rows().texts("a", Type::String, &["a", &huge, "b"])), [1]);
    assert_eq!(scratch.show("count(*)", "t"), "8");
}

#[test]
fn a_text_that_is_no_value_of_its_column_is_refused_on_every_path() {
    for (declared, good, bad) in [
        ("int", "12", "12abc"),
        ("decimal(5,2)", "1.5", ""),
        ("double", "1e3", "x"),
        ("date", "2024-02-29", "2023-02-29"),
        ("enum('a')", "a", "b"),
    ] {
        let mut scratch = Scratch::new("", &format!("CREATE TABLE t (v {declared})"));
        let given = rows().texts("v", Type::String, &[good, bad]);
        assert_eq!(scratch.refused("t", &given), [1], "{declared}");
        assert_eq!(scratch.each_row("UPDATE t SET v = ?", &given).unwrap_err().row, Some(1), "{declared}");
        let update = Statement::on_table("UPDATE t JOIN ", " g ON samovar_row = 1 SET v = samovar_0", given.0);
        assert!(scratch.db.execute(&update, &given.1).unwrap_err().refusal, "{declared}");
    }
}

#[test]
fn a_text_column_is_given_all_of_a_value() {
    let instants = columns::timestamps(vec![1_500_000_000; 2]);
    let numbers = Arc::new(Float64Array::from(vec![0.1 + 0.2; 2]));
    for (given, start) in [
        (rows().with("v", Type::Timestamp, instants), "1970-01-01 00:00:01.5"),
        (rows().with("v", Type::Number, numbers), "0.30000000000000004"),
        (rows().texts("v", Type::BigNumber, &["12.50"; 2]), "12.50"),
    ] {
        let mut scratch = Scratch::new("time-zone=UTC", "CREATE TABLE t (v varchar(40))");
        scratch.load("t", &given).unwrap();
        scratch.each_row("INSERT INTO t (v) VALUES (?)", &given).unwrap();
        scratch
            .db
            .execute(&Statement::on_table("INSERT INTO t SELECT samovar_0 FROM ", " g", given.0), &given.1)
            .unwrap();
        assert_eq!(scratch.show(&format!("left(v, {})", start.len()), "t"), [start; 6].join(","));
    }
}

#[test]
fn a_value_that_no_field_can_hold_is_an_error_unless_the_url_says_what_it_means() {
    let script = "SET sql_mode = ''; CREATE TABLE t (d date, f tinyint(1)); INSERT INTO t VALUES ('0000-00-00', 2)";
    let mut scratch = Scratch::new("", script);
    assert!(scratch.select("SELECT d FROM t").err().unwrap().help.as_ref().unwrap().contains("zero-dates=null"));
    assert_eq!(scratch.select("SELECT f FROM t").err().unwrap().value.as_deref(), Some("2"));
    let read = Scratch::new("zeroDateTimeBehavior=convertToNull&tinyInt1isBit=false", script)
        .select("SELECT * FROM t")
        .unwrap();
    assert_eq!((read.column(0).null_count(), read.integers_at(1)), (1, &[2][..]));
}

#[test]
fn timestamps_are_right_in_summer_and_in_winter() {
    let mut scratch = Scratch::new("time-zone=Europe/Berlin", "CREATE TABLE t (stamp timestamp NULL, wall datetime)");
    let noons = columns::timestamps(vec![1_704_110_400_000_000_000, 1_719_835_200_000_000_000]);
    let given = rows().with("stamp", Type::Timestamp, noons.clone()).with("wall", Type::Timestamp, noons.clone());
    scratch.load("t", &given).unwrap();
    assert_eq!(scratch.show("concat(unix_timestamp(stamp), ' ', hour(wall))", "t"), "1704110400 13,1719835200 14");
    let read = scratch.select("SELECT * FROM t").unwrap();
    assert_eq!((read.column(0), read.column(1)), (&noons, &noons));
    assert_eq!(scratch.each_row("SELECT 1 FROM t WHERE stamp = ? AND wall = ?", &given), Ok(2));
    let join = Statement::on_table("SELECT 1 FROM t JOIN ", " g ON stamp = samovar_0 AND wall = samovar_1", given.0);
    assert_eq!(scratch.db.execute(&join, &given.1), Ok(2));
}

#[test]
fn a_bound_table_is_compared_as_its_column_is() {
    for (collation, found) in
        [("latin1_swedish_ci", 2), ("utf8_unicode_ci", 2), ("utf8mb4_unicode_ci", 2), ("utf8mb4_bin", 1)]
    {
        let table = format!("CREATE TABLE t (k varchar(9) COLLATE {collation} PRIMARY KEY)");
        let mut scratch = Scratch::new("", &format!("{table}; INSERT INTO t VALUES ('é'), ('b'), ('?')"));
        let mut count = |Rows(fields, batch)| {
            scratch.db.execute(&Statement::on_table("SELECT 1 FROM t JOIN ", " g ON k = samovar_0", fields), &batch)
        };
        assert_eq!(count(rows().texts("k", Type::String, &["é", "B", "x"])), Ok(found));
        let emoji = count(rows().texts("k", Type::String, &["x", "😀"])).map_err(|error| error.row);
        assert_eq!(emoji, if collation.contains("mb4") { Ok(0) } else { Err(Some(1)) }, "{collation}");
    }
}

#[test]
fn large_numbers_are_compared_exactly() {
    let table =
        "CREATE TABLE t (k decimal(30,2), n bigint); INSERT INTO t VALUES (90071992547409931.01, 9007199254740993)";
    let mut scratch = Scratch::new("", table);
    let decimals =
        rows().texts("k", Type::BigNumber, &["90071992547409931.02", "90071992547409931.01", &"9".repeat(65)]);
    for (column, given) in [("k", decimals), ("n", rows().integers("n", 9007199254740000..9007199254741100))] {
        assert_eq!(scratch.each_row(&format!("UPDATE t SET n = n WHERE {column} = ?"), &given), Ok(1));
        let join =
            Statement::on_table("SELECT samovar_row FROM t JOIN ", &format!(" g ON {column} = samovar_0"), given.0);
        assert_eq!(scratch.query(join, &given.1).unwrap().integers_at(0), [if column == "k" { 1 } else { 993 }]);
    }
}

#[test]
fn each_row_names_the_row_that_it_answers_or_fails_on() {
    let mut scratch = Scratch::new("", "CREATE TABLE t (a int PRIMARY KEY)");
    let error =
        scratch.each_row("INSERT INTO t VALUES (?)", &rows().integers("a", (0..700).chain([5, 701]))).unwrap_err();
    assert_eq!((error.refusal, error.row), (true, Some(700)));
    let given = rows().integers("from", [699, 900, 3]);
    for sql in ["SELECT a FROM t WHERE a >= ? ORDER BY a", "SELECT a FROM t WHERE a >= ? ORDER BY a LIMIT 9"] {
        let found = scratch
            .query(Statement { limit: Some(2), ..Statement::for_each_row(sql, given.0.clone()) }, &given.1)
            .unwrap();
        assert_eq!((found.integers_at(0), found.integers_at(1)), (&[699, 3, 4][..], &[0, 2, 2][..]));
    }
    assert_eq!(scratch.sql("SELECT * FROM t"), Ok(700));
    let echoed = scratch.query(Statement::for_each_row("SELECT ? + 1 AS next", given.0), &given.1).unwrap();
    assert_eq!(echoed.integers_at(0), [700, 901, 4]);
}

#[test]
fn a_table_without_transactions_gets_no_row_twice() {
    let mut scratch = Scratch::new("", "CREATE TABLE t (a tinyint) ENGINE = MyISAM");
    assert_eq!(scratch.refused("t", &rows().integers("a", [1, 1, 2, 999, 1, 999, 999, 3])), [3, 5, 6]);
    assert_eq!(scratch.show("a", "t"), "1,1,2,1,3");
    let given = rows().integers("by", [1, 999]);
    let add = Statement::for_each_row("UPDATE t SET a = a + ?", given.0);
    let error = in_pieces(&mut *scratch.db, 2, |session, rows| session.execute(&add, &given.1.slice(rows)).map(drop));
    assert!(error.unwrap_err().message.contains("MyISAM table `t` cannot be undone"));
    assert!(scratch.db.rollback().unwrap_err().message.contains("cannot be undone"));
}

#[test]
fn keys_are_those_that_the_rows_got() {
    let table = "CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, a int); SET auto_increment_increment = 5";
    let (mut scratch, Rows(columns, batch)) = (Scratch::new("", table), rows().integers("id", [0, 0, 100, 0, 50]));
    let keys = scratch.db.load(&Load { table: TableName::new("t"), columns, key: Some("id".into()) }, &batch);
    assert_eq!(keys, Ok(vec![1, 6, 100, 101, 50]));
}

#[test]
fn savepoints_nest() {
    let mut scratch = Scratch::new("", "CREATE TABLE t (a int)");
    use Savepoint::{Release, Set, Undo};
    for (index, action) in [Set, Set, Release, Set, Undo, Set, Set, Release, Undo, Release].into_iter().enumerate() {
        scratch.db.savepoint(action).unwrap();
        scratch.sql(&format!("INSERT INTO t VALUES ({index})")).unwrap();
    }
    assert_eq!(scratch.show("a", "t"), "0,1,2,4,8,9");
}

#[test]
fn procedures_and_functions_are_called_for_each_row() {
    let mut scratch = Scratch::new(
        "",
        "CREATE FUNCTION half(n int) RETURNS double DETERMINISTIC RETURN n / 2;
        CREATE PROCEDURE listing() SELECT 7 AS seven;
        CREATE PROCEDURE step(n int, OUT next bigint, INOUT word text) BEGIN
            IF n < 0 THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'negative'; END IF;
            SELECT 'noise'; SET next = n + 1, word = concat(word, n);
        END",
    );
    let argument = |direction, kind| (direction, Field::new("x", kind));
    let arguments = vec![argument(Direction::In, Type::Integer)];
    let half = Procedure { name: "half".into(), arguments, result: Some(Field::new("half", Type::Number)) };
    let halves = scratch.db.call(&half, &rows().integers("n", [1, 4]).1).unwrap();
    assert_eq!(halves.column(0).unwrap().as_primitive::<Float64Type>().values(), &[0.5, 2.0]);

    let mut step = Procedure { name: "step".into(), result: None, ..half };
    step.arguments.extend([argument(Direction::Out, Type::Integer), argument(Direction::InOut, Type::String)]);
    let mut call = |numbers: [i64; 3]| {
        scratch.db.call(&step, &rows().integers("n", numbers).texts("w", Type::String, &["a", "b", "c"]).1)
    };
    let expected = rows().integers("next", [2, 3, 4]).texts("w", Type::String, &["a1", "b2", "c3"]);
    assert_eq!(call([1, 2, 3]).unwrap().columns, expected.1.columns);
    assert_eq!(call([1, -1, 3]).err(), Some(Error::refusal("negative").with_row(1)));
    assert_eq!(scratch.select("CALL listing()").unwrap().integers_at(0), [7]);
}

#[test]
fn a_query_that_is_stopped_or_interrupted_ends_soon_and_keeps_the_transaction() {
    let mut scratch = Scratch::new("", "CREATE TABLE t (a int)");
    scratch.load("t", &rows().integers("a", 0..3000)).unwrap();
    let start = Instant::now();
    assert!(scratch.select("SELECT x.a FROM t x, t y, t z").unwrap().1.len > 0);
    let interrupt = scratch.db.interrupter();
    let waiter = std::thread::spawn(move || (std::thread::sleep(Duration::from_millis(500)), interrupt()));
    assert!(scratch.sql("SELECT SLEEP(60)").unwrap_err().message.contains("interrupted"));
    waiter.join().unwrap();
    assert!(start.elapsed() < Duration::from_secs(30));
    assert_eq!(scratch.show("count(*)", "t"), "3000");
}

#[test]
fn nothing_is_committed_once_a_lock_was_not_got_or_the_connection_is_lost() {
    let mut scratch = Scratch::new("", "CREATE TABLE t (a int PRIMARY KEY); SET innodb_lock_wait_timeout = 1");
    let mut other = Mysql.connect(&address(&scratch.name, ""), true).unwrap();
    other.execute(&Statement::plain("INSERT INTO t VALUES (2)"), &Batch::default()).unwrap();
    assert!(scratch.load("t", &rows().integers("a", [1, 2])).unwrap_err().message.contains("Lock wait"));
    assert!(scratch.db.commit().is_err());
    drop(other);
    scratch.db.rollback().unwrap();
    Scratch::administer(&format!("KILL {}", scratch.show("connection_id()", "DUAL")));
    assert!(scratch.load("t", &rows().integers("a", [1])).unwrap_err().message.contains("was lost"));
}

#[test]
fn a_read_only_connection_changes_nothing_and_no_connection_sends_a_file() {
    let mut scratch = Scratch::new("", "CREATE TABLE t (a text)");
    let mut reader = Mysql.connect(&address(&scratch.name, ""), false).unwrap();
    for sql in ["INSERT INTO t VALUES ('a')", "CREATE TABLE u (a int)", "TRUNCATE t"] {
        assert!(reader.execute(&Statement::plain(sql), &Batch::default()).unwrap_err().message.contains("READ ONLY"));
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "a line\n").unwrap();
    assert!(scratch.sql(&format!("LOAD DATA LOCAL INFILE '{}' INTO TABLE t", file.path().display())).is_err());
    assert_eq!(scratch.show("count(*)", "t"), "0");
}
