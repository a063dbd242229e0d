use std::path::Path;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rusqlite::types::Value;
use samovar_plugin_api::arrow::array::{ArrayRef, Float64Array, Int64Array, StringViewArray};
use samovar_plugin_api::database::{Load, Statement, TableName};
use samovar_plugin_api::{Batch, Field, Format, Reject};
use samovar_sql::in_pieces;
use samovar_toolkit::columns;
use tempfile::TempDir;

use super::*;

/// A database whose table `t` has the one column `a`, not yet committed.
struct Scratch {
    connection: Box<dyn Connection>,
    folder: TempDir,
}

fn address(folder: &Path, options: &str) -> Address {
    let options = options.split_once('=').map(|(name, value)| (name.into(), value.into())).into_iter().collect();
    Address { database: "x.db".into(), options, folder: folder.into(), ..Address::default() }
}

fn execute(connection: &mut Box<dyn Connection>, sql: &str) -> Result<u64> {
    connection.execute(&Statement::plain(sql), &Batch::default())
}

impl Scratch {
    fn new(options: &str, column: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let mut connection = Sqlite.connect(&address(folder.path(), options), true).unwrap();
        execute(&mut connection, &format!("CREATE TABLE t (a {column})")).unwrap();
        Self { connection, folder }
    }

    fn try_load(&mut self, kind: Type, column: ArrayRef) -> Result<Vec<Reject>> {
        let load =
            Load { table: TableName::new("t"), columns: [Field::new("a", kind)].into_iter().collect(), key: None };
        in_pieces(&mut *self.connection, column.len(), |session, rows| {
            let columns = vec![Some(column.slice(rows.start, rows.len()))];
            session.load(&load, &Batch { len: rows.len(), number: 0, columns }).map(drop)
        })
    }

    /// The rows that were refused.
    fn load(&mut self, kind: Type, column: ArrayRef) -> Vec<usize> {
        self.try_load(kind, column).unwrap().iter().map(|reject| reject.row).collect()
    }

    fn committed(&mut self) -> Vec<Value> {
        self.connection.commit().unwrap();
        let database = rusqlite::Connection::open(self.folder.path().join("x.db")).unwrap();
        let mut query = database.prepare("SELECT a FROM t ORDER BY rowid").unwrap();
        query.query_map((), |row| row.get(0)).unwrap().map(|value| value.unwrap()).collect()
    }
}

fn integers(values: impl IntoIterator<Item = i64>) -> ArrayRef {
    Arc::new(Int64Array::from_iter_values(values))
}

fn texts(values: &[&str]) -> ArrayRef {
    Arc::new(StringViewArray::from_iter_values(values))
}

#[test]
fn a_refused_row_is_left_out_and_each_other_is_stored_once() {
    for constraint in ["UNIQUE", "UNIQUE ON CONFLICT FAIL"] {
        let mut scratch = Scratch::new("", constraint);
        assert_eq!(scratch.load(Type::Integer, integers((0..700).chain([5]).chain(700..1500))), [700]);
        assert_eq!(scratch.committed(), (0..1500).map(Value::Integer).collect::<Vec<_>>());
    }
}

#[test]
fn a_constraint_that_ends_the_transaction_is_an_error() {
    let mut scratch = Scratch::new("", "UNIQUE ON CONFLICT ROLLBACK");
    assert!(scratch.try_load(Type::Integer, integers([1, 1])).unwrap_err().message.contains("UNIQUE"));
}

#[test]
fn numbers_that_sqlite_would_change_are_refused() {
    let decimals = ["12.50", "0.12345678901234567891", "9007199254740993", "123456789012345678901"];
    assert_eq!(Scratch::new("", "NUMERIC").load(Type::BigNumber, texts(&decimals)), [1, 3]);
    assert_eq!(Scratch::new("", "TEXT").load(Type::BigNumber, texts(&decimals)), [0; 0]);
    assert_eq!(Scratch::new("", "REAL").load(Type::Integer, integers([1 << 53, (1 << 53) + 1, i64::MAX])), [1, 2]);

    let mut scratch = Scratch::new("", "TEXT");
    assert_eq!(scratch.load(Type::Number, Arc::new(Float64Array::from(vec![f64::NAN, 0.1 + 0.2]))), [0]);
    assert_eq!(scratch.committed(), [Value::Text("0.30000000000000004".into())]);
}

#[test]
fn a_short_big_number_compares_as_a_number_and_is_never_rounded() {
    let format = Format { length: Some(9), precision: Some(2), ..Format::default() };
    let price = Field::new("a", Type::BigNumber).with_format(format);
    let mut scratch = Scratch::new("", &dialect().column_type(&price).unwrap());
    let long = "0.12345678901234567891";
    assert_eq!(scratch.load(Type::BigNumber, texts(&["1234.50", "7.50", long, "200.00"])), [2]);

    let update = Statement::for_each_row(r#"UPDATE main."t" SET a = ?"#, [price].into_iter().collect());
    let given = Batch { len: 1, number: 0, columns: vec![Some(texts(&[long]))] };
    assert!(scratch.connection.execute(&update, &given).unwrap_err().message.contains("would round"));

    let mut query = Statement::plain("SELECT a FROM t WHERE a > 100 ORDER BY a");
    query.results = scratch.connection.describe_query(&query).unwrap();
    let mut found = Vec::new();
    let mut keep = |batch: Batch| {
        found.push(batch.column(0)?.clone());
        Ok(true)
    };
    scratch.connection.query(&query, &Batch::default(), &mut keep).unwrap();
    assert_eq!((query.results[0].kind, found), (Type::BigNumber, vec![texts(&["200.00", "1234.50"])]));
}

#[test]
fn the_url_can_ask_for_milliseconds() {
    let mut scratch = Scratch::new("dates=milliseconds", "");
    scratch.load(Type::Date, columns::dates(vec![-5]));
    assert_eq!(scratch.load(Type::Timestamp, columns::timestamps(vec![7_000_000, 7_000_001])), [1]);
    assert_eq!(scratch.committed(), [Value::Integer(-5), Value::Integer(7)]);
}

#[test]
fn a_rollback_removes_the_file_only_if_the_transaction_made_it() {
    let mut scratch = Scratch::new("", "");
    scratch.connection.rollback().unwrap();
    assert_eq!(std::fs::read_dir(scratch.folder.path()).unwrap().count(), 0);

    execute(&mut scratch.connection, "CREATE TABLE t AS SELECT 1 AS a").unwrap();
    scratch.connection.commit().unwrap();
    assert_eq!(execute(&mut scratch.connection, "DELETE FROM t").unwrap(), 1);
    scratch.connection.rollback().unwrap();
    assert_eq!(scratch.committed(), [Value::Integer(1)]);
}

#[test]
fn a_busy_database_says_so() {
    let scratch = Scratch::new("", "");
    let mut second = Sqlite.connect(&address(scratch.folder.path(), "wait=0"), true).unwrap();
    assert!(execute(&mut second, "CREATE TABLE u (a)").unwrap_err().message.contains("is busy"));
}

#[test]
fn a_wrong_option_gets_a_suggestion() {
    let help = |option| Sqlite.identity(&address(Path::new("."), option)).unwrap_err().help.clone().unwrap();
    assert_eq!(help("date=text"), "did you mean `dates`?");
    assert_eq!(help("dates=millisecond"), "did you mean `milliseconds`?");
}

#[test]
fn a_query_has_the_declared_types_and_else_those_of_its_values() {
    let mut scratch = Scratch::new("", "DECIMAL(9,2), b DATETIME, c BOOLEAN");
    execute(&mut scratch.connection, "INSERT INTO t VALUES (1, '1970-01-02 00:00Z', 'Y'), (2.5, '', 0)").unwrap();
    let mut statement = Statement::plain("SELECT a, b, c, a * 2, 7, NULL FROM t");
    statement.results = scratch.connection.describe_query(&statement).unwrap();
    let kinds: Vec<Type> = statement.results.iter().map(|field| field.kind).collect();
    assert_eq!(kinds, [Type::Number, Type::Date, Type::Boolean, Type::Number, Type::Integer, Type::String]);
    let mut dates = Vec::new();
    let mut keep = |batch: Batch| {
        dates.push(batch.column(1)?.clone());
        Ok(true)
    };
    scratch.connection.query(&statement, &Batch::default(), &mut keep).unwrap();
    assert_eq!(dates, [columns::dates(vec![Some(86_400_000), None])]);

    execute(&mut scratch.connection, "UPDATE t SET a = 'n/a'").unwrap();
    let error = scratch.connection.query(&statement, &Batch::default(), &mut |_| Ok(true)).unwrap_err();
    assert_eq!((error.field.as_deref(), error.value.as_deref()), (Some("a"), Some("n/a")));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 8, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn text_is_stored_as_it_is(cells in prop::collection::vec(prop::option::of("[a-c'\";\\x00é]{0,20}"), 900..2200)) {
        let mut scratch = Scratch::new("", "TEXT");
        scratch.load(Type::String, Arc::new(StringViewArray::from_iter(cells.iter().map(Option::as_deref))));
        let expected: Vec<Value> = cells.into_iter().map(|cell| cell.map_or(Value::Null, Value::Text)).collect();
        prop_assert_eq!(scratch.committed(), expected);
    }
}
