//! What is particular to the PostgreSQL driver, which these tests call directly.

use std::net::TcpListener;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use samovar_plugin_api::database::{
    Address, Connection, Direction, Driver, Load, Procedure, Savepoint, Secret, Statement, TableName,
};
use samovar_plugin_api::{Batch, Error, Field, Fields, Result, Type};
use samovar_postgres::Postgres;
use samovar_sql::in_pieces;
use samovar_toolkit::values::Value;

use super::servers::{Database, Kind, variable};
use crate::project::{Outcome, Project};

fn address(database: &str, options: &str) -> Address {
    let options = options.split('&').filter_map(|option| option.split_once('='));
    Address {
        scheme: "postgres".into(),
        host: Some(variable("PGHOST")),
        port: variable("PGPORT").parse().ok(),
        database: database.into(),
        user: Some(variable("PGUSER")),
        password: Some(Secret::new(variable("PGPASSWORD"))),
        options: options.map(|(name, value)| (name.into(), value.into())).collect(),
        ..Address::default()
    }
}

/// Rows with their fields, which are named `a`, `b` and so on.
#[derive(Clone, Default)]
struct Rows(Fields, Batch);

impl Rows {
    fn with(mut self, kind: Type, values: impl IntoIterator<Item = Value>) -> Self {
        let column = Value::column(kind, values);
        self.0.0.push(Field::new(char::from(b'a' + self.0.len() as u8), kind));
        self.1.len = column.len();
        self.1.columns.push(Some(column));
        self
    }

    fn integers(self, values: impl IntoIterator<Item = i64>) -> Self {
        self.with(Type::Integer, values.into_iter().map(Value::Integer))
    }

    fn texts(self, values: &[&str]) -> Self {
        self.with(Type::String, values.iter().map(|text| Value::String((*text).into())))
    }

    fn each(&self, sql: &str) -> Statement {
        Statement::for_each_row(sql, self.0.clone())
    }

    fn table(&self, sql: &str) -> Statement {
        let (before, after) = sql.split_once("{given}").unwrap();
        Statement::on_table(before, after, self.0.clone())
    }

    fn load(&self, table: &str) -> Load {
        Load { table: TableName::new(table), columns: self.0.clone(), key: None }
    }
}

/// A session on a database of its own.
struct Scratch {
    connection: Box<dyn Connection>,
    database: Database,
}

impl Scratch {
    fn new(setup: &str) -> Self {
        let database = Database::new(Kind::Postgres);
        database.sql(setup);
        Self { connection: Postgres.connect(&address(&database.name, ""), true).unwrap(), database }
    }

    fn execute(&mut self, sql: &str) -> Result<u64> {
        self.connection.execute(&Statement::plain(sql), &Batch::default())
    }

    fn query(&mut self, statement: Statement, given: &Rows) -> Result<Vec<String>> {
        let statement = Statement { results: self.connection.describe_query(&statement)?, ..statement };
        let mut found = Vec::new();
        self.connection.query(&statement, &given.1, &mut |batch| {
            found.extend(lines(&batch, statement.results.iter().map(|field| field.kind).chain([Type::Integer])));
            Ok(true)
        })?;
        Ok(found)
    }

    fn lines(&mut self, sql: &str) -> Vec<String> {
        self.query(Statement::plain(sql), &Rows::default()).unwrap()
    }

    /// The rows that `write` is refused, with the errors.
    fn refused(&mut self, rows: &Rows, write: Writing) -> Vec<(usize, Error)> {
        let rejects = in_pieces(&mut *self.connection, rows.1.len, |session, range| match &write {
            Writing::Load(table) => session.load(&rows.load(table), &rows.1.slice(range)).map(drop),
            Writing::By(statement) => session.execute(statement, &rows.1.slice(range)).map(drop),
        });
        rejects.unwrap().into_iter().map(|reject| (reject.row, reject.error)).collect()
    }
}

enum Writing {
    Load(&'static str),
    By(Statement),
}

fn lines(batch: &Batch, kinds: impl Iterator<Item = Type> + Clone) -> Vec<String> {
    let text = |value| match value {
        Value::String(text) => text,
        Value::Integer(value) => value.to_string(),
        Value::BigNumber(value) => value.to_plain_string(),
        other => format!("{other:?}"),
    };
    let line = |row| {
        let values = batch.columns.iter().flatten().zip(kinds.clone());
        values.map(|(column, kind)| text(Value::at(column, kind, row))).collect::<Vec<_>>().join("|")
    };
    (0..batch.len).map(line).collect()
}

#[track_caller]
fn fails_with<T>(outcome: Result<T>, words: &str) -> Error {
    let error = outcome.err().unwrap_or_else(|| panic!("no error with `{words}`"));
    assert!(format!("{error:?}").contains(words), "{error:?}");
    error
}

#[test]
fn tls_checks_the_issuer_and_the_name() {
    let project = Project::new();
    let flags = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=issuer -keyout key -out other";
    Outcome::of(Command::new("openssl").args(flags.split(' ')).current_dir(project.path("."))).succeeded();
    let (issuer, other) = (variable("SAMOVAR_TEST_CA"), project.path("other").display().to_string());
    let connect = |options: &str| Postgres.connect(&address("postgres", options), false);
    let encrypted = |options: &str| {
        let sql = "SELECT 1 FROM pg_stat_ssl WHERE pid = pg_backend_pid() AND ssl";
        connect(options).unwrap().execute(&Statement::plain(sql), &Batch::default()).unwrap() == 1
    };
    assert!(encrypted(&format!("tls-ca={issuer}")) && encrypted("tls=try") && encrypted("sslmode=require"));
    assert!(encrypted(&format!("host=127.0.0.1&sslmode=verify-ca&sslrootcert={issuer}")));
    assert!(!encrypted("") && !encrypted(&format!("host={}", Path::new(&issuer).parent().unwrap().display())));
    fails_with(connect("tls=verify"), "issuer");
    fails_with(connect(&format!("tls-ca={other}")), "issuer that is not trusted");
    fails_with(connect(&format!("host=127.0.0.1&sslmode=verify-ca&sslrootcert={other}")), "not trusted");
    fails_with(connect(&format!("host=127.0.0.1&tls-ca={issuer}")), "is for another host");
}

#[test]
fn a_failure_to_connect_says_why() {
    let connect = |options: &str| Postgres.connect(&address("postgres", options), true);
    let error = fails_with(connect("password=not-this"), "check the user and the password");
    assert!(!format!("{error:?}").contains("not-this"));
    fails_with(connect("password="), "wants a password");
    fails_with(connect("dbname=missing"), "check the name of the database");
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let options = format!("host=127.0.0.1&port={}&connect-timeout=1", silent.local_addr().unwrap().port());
    fails_with(connect(&options), "not answered for 1 s");
    drop(silent);
    fails_with(connect(&options), "refused");
}

#[test]
fn every_way_of_writing_gives_the_servers_own_cast() {
    let mut random = fastrand::Rng::with_seed(1);
    let edges = [0.0, -0.0, 0.5, 1.5, 2.5, 2.6, 0.1 + 0.2, 32767.5, 1e15, 9.3e18, 1e39, 1e-50, 5e-324, f64::MAX];
    let mut numbers: Vec<f64> = edges.into_iter().chain([f64::NAN, f64::NEG_INFINITY]).collect();
    numbers.extend((0..20).map(|_| (random.i64(..) >> random.u32(..64)) as f64 / 10_f64.powi(random.i32(0..8))));
    let integers = [0, 7, -32769, 1 << 31, 16_777_217, i64::MIN, i64::MAX];
    let big = ["0.00", "-12.505", "0.00000001", "100000000", "123456789012345678901234567890.123456789"];
    let dates = [0, -1, 1_625_088_600_123, -62_200_000_000_000, 253_402_300_799_999];
    let uuid = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11";
    let texts = ["", "7", "ab  ", "abcdé", "calm", "{\"a\":  1}", "{1,2}", "2021-02-03", uuid, &format!("{{{uuid}}}")];
    let numeric = "smallint;int;bigint;real;float8;numeric;numeric(7,2);text;varchar(3);small";
    let cases: [(&str, &str, Vec<Value>); 7] = [
        ("float8", numeric, numbers.into_iter().map(Value::Number).collect()),
        ("int8", numeric, integers.map(Value::Integer).into()),
        ("numeric", numeric, big.map(|text| Value::BigNumber(text.parse().unwrap())).into()),
        ("bool", "bool;text;char(4)", [true, false].map(Value::Boolean).into()),
        ("timestamptz", "date;time;timestamp;timestamp(0);timestamptz;text", dates.map(Value::Date).into()),
        ("bytea", "bytea;text", vec![Value::Binary(vec![0, 255]), Value::Binary(Vec::new())]),
        (
            "text",
            "char(3);short;uuid;json;jsonb;mood;int;int[];date;bit(1)",
            texts.map(|text| Value::String(text.into())).into(),
        ),
    ];
    let mut scratch = Scratch::new(
        "CREATE DOMAIN small AS int CHECK (VALUE < 5); CREATE DOMAIN short AS varchar(3); CREATE TYPE mood AS ENUM ('calm')",
    );
    for (natural, targets, values) in cases {
        let rows = Rows::default().with(values[0].kind().unwrap(), values.into_iter().chain([Value::Null]));
        scratch.execute(&format!("CREATE TABLE source (a {natural})")).unwrap();
        scratch.connection.load(&rows.load("source"), &rows.1).unwrap();
        let cast = if natural == "text" { String::new() } else { format!("::{natural}") };
        let literals = scratch.lines("SELECT quote_nullable(a) FROM source");
        for target in targets.split(';') {
            scratch.execute(&format!("CREATE TABLE t (a {target}); CREATE VIEW v AS TABLE t")).unwrap();
            let expected = in_pieces(&mut *scratch.connection, rows.1.len, |session, range| {
                let insert = |literal| format!("INSERT INTO t VALUES ({literal}{cast});");
                session
                    .execute(&Statement::plain(literals[range].iter().map(insert).collect::<String>()), &rows.1)
                    .map(drop)
            });
            let taken = "WITH taken AS (DELETE FROM t RETURNING a) SELECT a::text FROM taken";
            let expected =
                (expected.unwrap().iter().map(|reject| reject.row).collect::<Vec<_>>(), scratch.lines(taken));
            for (way, write) in
                [Writing::Load("t"), Writing::Load("v"), Writing::By(rows.each("INSERT INTO t VALUES (?)"))]
                    .into_iter()
                    .enumerate()
            {
                let refused = scratch.refused(&rows, write).iter().map(|(row, _)| *row).collect();
                assert_eq!((refused, scratch.lines(taken)), expected, "{natural} into {target}, way {way}");
            }
            scratch.execute("DROP TABLE t CASCADE").unwrap();
        }
        scratch.execute("DROP TABLE source").unwrap();
    }
}

#[test]
fn values_are_read_exactly_or_not_at_all() {
    let mut scratch =
        Scratch::new("CREATE DOMAIN price AS numeric(6,2); CREATE DOMAIN net AS price; CREATE TABLE t (a net)");
    let sql = "SELECT 0.1::real, 'NaN'::numeric(5,2), 12345::numeric(3,-2), 1e-30::numeric, 'ab'::char(3), 1.5::net, \
        timestamptz '4714-11-24 00:00Z BC', timestamptz '1969-12-31 23:59:59.999999Z', interval '1 day', point(1, 2)";
    let expected = "Number(0.1)|Number(NaN)|12300|0.000000000000000000000000000001|ab |Number(1.5)|\
        Timestamp(-210866803200000000000)|Timestamp(-1000)|1 day|(1,2)";
    assert_eq!(scratch.lines(sql), [expected]);
    for (value, kind) in
        [("NaN", "numeric"), ("infinity", "date"), ("-infinity", "timestamp"), ("01:02:03.000004", "time")]
    {
        let read = scratch.query(Statement::plain(format!("SELECT '{value}'::{kind} AS a")), &Rows::default());
        assert_eq!(fails_with(read, "cannot hold").value.as_deref(), Some(value));
    }
    let column = scratch.connection.describe(&TableName::new("t")).unwrap().unwrap().columns.remove(0);
    assert_eq!(
        (column.field.kind, column.field.format.precision, column.declared.as_str()),
        (Type::Number, Some(2), "net")
    );
    let rows = Rows::default().with(Type::Timestamp, [Value::Timestamp(1)]);
    fails_with(scratch.query(rows.each("SELECT ?"), &rows), "microseconds");
}

#[test]
fn a_load_does_what_an_insert_would() {
    let mut scratch = Scratch::new(
        "CREATE TABLE t (k serial, a int UNIQUE); CREATE TABLE ruled (a int); \
         CREATE RULE r AS ON INSERT TO ruled DO INSTEAD INSERT INTO t (a) VALUES (-new.a); \
         CREATE TABLE counted (a int GENERATED ALWAYS AS IDENTITY); \
         CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS \
            $$ BEGIN IF new.a = 13 THEN RAISE 'unlucky' USING errcode = 'XY001'; END IF; RETURN new; END $$; \
         CREATE TRIGGER f BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()",
    );
    let rows = Rows::default().integers([1, 2]);
    let keyed = Load { key: Some("k".into()), ..rows.load("t") };
    assert_eq!(scratch.connection.load(&keyed, &rows.1).unwrap(), [1, 2]);
    scratch.connection.load(&rows.load("ruled"), &rows.1).unwrap();
    assert_eq!(scratch.lines("SELECT a FROM t"), ["1", "2", "-1", "-2"]);
    assert!(!fails_with(scratch.connection.load(&rows.load("counted"), &rows.1), "GENERATED ALWAYS").refusal);
    let rows = Rows::default().integers([5, 2, 13, 1 << 40].into_iter().chain(100..100_000));
    let refused = scratch.refused(&rows, Writing::Load("t"));
    let causes = ["Key (a)=(2) already exists", "unlucky", "out of range"];
    assert_eq!(refused.iter().map(|(row, _)| *row).collect::<Vec<_>>(), [1, 2, 3]);
    assert!(refused.iter().zip(causes).all(|((_, error), cause)| error.message.contains(cause)), "{refused:?}");
    let rows = Rows::default().integers((-900..-300).chain([-900]).chain(-300..-10));
    assert_eq!(fails_with(scratch.connection.load(&rows.load("t"), &rows.1), "duplicate").row, Some(600));
    fails_with(scratch.connection.commit(), "nothing was committed");
    assert_eq!(scratch.lines("SELECT count(*) FROM t"), ["0"]);
}

#[test]
fn keys_are_found_by_their_index_in_a_table_that_grows() {
    let mut scratch = Scratch::new("CREATE TABLE t (a char(8)); CREATE INDEX ON t (a)");
    let read = "SELECT seq_tup_read FROM pg_stat_xact_user_tables";
    let keys: Vec<String> = (0..20_000).map(|key| key.to_string()).collect();
    for keys in keys.chunks(4000) {
        let rows = Rows::default().texts(&keys.iter().map(String::as_str).collect::<Vec<_>>());
        let find = rows.table("SELECT samovar_row FROM {given} g JOIN t ON t.a = g.samovar_0");
        assert_eq!(scratch.query(find.clone(), &rows).unwrap().len(), 0);
        scratch.connection.load(&rows.load("t"), &rows.1).unwrap();
        assert_eq!(scratch.query(find, &rows).unwrap().len(), keys.len());
    }
    assert_eq!((scratch.lines(read), scratch.lines("SHOW random_page_cost")), (vec!["0".into()], vec!["4".into()]));
}

#[test]
fn marks_take_the_type_of_their_place() {
    let mut scratch = Scratch::new("CREATE TABLE t AS SELECT i AS a FROM generate_series(1, 9) i");
    let rows = Rows::default().texts(&["x", "y"]).texts(&["7", "9"]).with(Type::Date, [0, 0].map(Value::Date));
    let sql = "SELECT a FROM t WHERE?IS NOT NULL AND a >= ? AND ? - interval '1 day' < now() ORDER BY a";
    assert_eq!(scratch.query(Statement { limit: Some(2), ..rows.each(sql) }, &rows).unwrap(), ["7|0", "8|0", "9|1"]);
    let mistaken = rows.each(&sql.replace("ORDER BY a", "ORDER BY missing"));
    assert!(fails_with(scratch.query(mistaken, &rows), "does not exist").message.contains("missing"));
    assert_eq!(scratch.connection.describe(&TableName::new("T")).unwrap(), None);
    assert_eq!(scratch.lines("SELECT count(*) FROM t"), ["9"]);
}

#[test]
fn large_requests_and_answers_do_not_wait_for_each_other() {
    let text = "x".repeat(100_000);
    let rows = Rows::default().texts(&[text.as_str(); 200]);
    for options in ["tls=off", "tls=encrypt"] {
        let mut connection = Postgres.connect(&address("postgres", options), false).unwrap();
        assert_eq!(connection.execute(&rows.each("SELECT ?"), &rows.1).unwrap(), 200);
    }
}

#[test]
fn a_query_ends_early_and_can_be_interrupted() {
    let mut scratch = Scratch::new("CREATE TABLE t AS SELECT i AS a FROM generate_series(1, 1000) i");
    let started = Instant::now();
    let mut endless = Statement::plain("SELECT t.a FROM t, t u, t v, t w");
    endless.results = scratch.connection.describe_query(&endless).unwrap();
    scratch.connection.query(&endless, &Batch::default(), &mut |_| Ok(false)).unwrap();
    fails_with(scratch.connection.query(&endless, &Batch::default(), &mut |_| Err(Error::new("full"))), "full");
    scratch.execute("TRUNCATE t").unwrap();
    scratch.connection.savepoint(Savepoint::Set).unwrap();
    let interrupt = scratch.connection.interrupter();
    std::thread::scope(|scope| {
        let sleeping = scope.spawn(|| scratch.execute("SELECT pg_sleep(600)"));
        while !sleeping.is_finished() {
            std::thread::sleep(Duration::from_millis(100));
            interrupt();
        }
        fails_with(sleeping.join().unwrap(), "cancel");
    });
    scratch.connection.rollback().unwrap();
    assert_eq!(scratch.lines("SELECT count(*) FROM t"), ["1000"]);
    assert!(started.elapsed() < Duration::from_secs(60));
}

#[test]
fn a_parallel_query_gets_its_workers_and_still_ends_early() {
    let mut scratch = Scratch::new("CREATE TABLE t AS SELECT i AS a FROM generate_series(1, 1000) i");
    let free = "SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0; \
        SET parallel_leader_participation = off; INSERT INTO t VALUES (0); \
        CREATE FUNCTION process() RETURNS int PARALLEL SAFE LANGUAGE plpgsql AS $$ BEGIN RETURN pg_backend_pid(); END $$";
    scratch.execute(free).unwrap();
    let mut endless = Statement::plain("SELECT t.a FROM t, t u, t v, t w");
    endless.results = scratch.connection.describe_query(&endless).unwrap();
    scratch.connection.query(&endless, &Batch::default(), &mut |_| Ok(false)).unwrap();
    let own = scratch.lines("SELECT process()").remove(0);
    assert_eq!(scratch.lines(&format!("SELECT count(*) FROM t WHERE process() <> {own}")), ["1001"]);
    scratch.connection.commit().unwrap();
    assert_eq!(scratch.database.sql("SELECT count(*) FROM t"), ["1001"]);
}

#[test]
fn a_transaction_has_its_limits() {
    let mut scratch = Scratch::new("CREATE TABLE t (a int UNIQUE DEFERRABLE INITIALLY DEFERRED)");
    scratch.lines("TABLE t");
    scratch.connection.savepoint(Savepoint::Set).unwrap();
    scratch.execute("VACUUM t").unwrap();
    scratch.execute("CREATE INDEX CONCURRENTLY ON t (a)").unwrap();
    scratch.execute("INSERT INTO t VALUES (9)").unwrap();
    scratch.connection.savepoint(Savepoint::Undo).unwrap();
    assert_eq!(scratch.execute("INSERT INTO t VALUES (1); INSERT INTO t VALUES (1)").unwrap(), 2);
    fails_with(scratch.execute("VACUUM"), "already written");
    fails_with(scratch.connection.commit(), "duplicate");
    fails_with(scratch.execute("COPY t FROM STDIN"), "standard input");
    scratch.connection.rollback().unwrap();
    let mut reading = Postgres.connect(&address(&scratch.database.name, ""), false).unwrap();
    fails_with(reading.execute(&Statement::plain("COMMIT; INSERT INTO t VALUES (1)"), &Batch::default()), "read-only");
    let own = scratch.lines("SELECT pg_backend_pid()").remove(0);
    scratch.database.sql(&format!("SELECT pg_terminate_backend({own}, 10000)"));
    let rows = Rows::default().integers(0..100_000);
    assert!(!fails_with(scratch.connection.load(&rows.load("t"), &rows.1), "was lost").refusal);
    fails_with(scratch.connection.commit(), "was lost");
    assert_eq!(scratch.database.sql("SELECT count(*) FROM t"), ["0"]);
}

#[test]
fn procedures_and_functions_give_what_comes_out() {
    let mut scratch = Scratch::new(
        "CREATE FUNCTION twice(int) RETURNS int RETURN 2 * $1; \
         CREATE FUNCTION f(INOUT a int, OUT b text) LANGUAGE sql AS $$ SELECT a + 1, 'f' $$; \
         CREATE PROCEDURE p(INOUT a int, OUT b text) LANGUAGE sql AS $$ SELECT a + 1, 'p' $$; \
         CREATE PROCEDURE quiet(int) LANGUAGE sql AS $$ SELECT 1 $$",
    );
    let rows = Rows::default().integers([1, 5]);
    let (a, b) = (Field::new("a", Type::Integer), Field::new("b", Type::String));
    let mut call = |name: &str, arguments: &[(Direction, Field)], result: Option<Field>| {
        let batch =
            scratch.connection.call(&Procedure { name: name.into(), arguments: arguments.into(), result }, &rows.1);
        batch.map(|batch| lines(&batch, [Type::Integer, Type::String].into_iter()))
    };
    let (only_in, both) = ([(Direction::In, a.clone())], [(Direction::InOut, a.clone()), (Direction::Out, b)]);
    fails_with(call("missing", &only_in, None), "does not exist");
    assert_eq!(call("twice", &only_in, Some(a)).unwrap(), ["2", "10"]);
    assert_eq!(call("f", &both, None).unwrap(), ["2|f", "6|f"]);
    assert_eq!(call("p", &both, None).unwrap(), ["2|p", "6|p"]);
    assert_eq!(call("quiet", &only_in, None).unwrap(), ["", ""]);
}
