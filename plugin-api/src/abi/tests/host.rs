//! A host and a database that say what they were asked, and the tests that reach them through the tables.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array};
use parking_lot::Mutex;

use crate::abi::host::HostRef;
use crate::abi::round_trip;
use crate::database::*;
use crate::job::*;
use crate::{Batch, Error, Field, Fields, Host, LogLevel, Plugin, Result, Staging, Type};

#[derive(Clone, Default)]
pub struct Recorder(Arc<Mutex<Vec<String>>>);

impl Recorder {
    pub fn note(&self, call: impl Into<String>) {
        self.0.lock().push(call.into());
    }

    pub fn calls(&self) -> Vec<String> {
        self.0.lock().clone()
    }

    pub fn is_only_owner(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }
}

pub fn numbers() -> Batch {
    let column: ArrayRef = Arc::new(Int64Array::from(vec![Some(1), None, Some(3)]));
    Batch { len: 3, number: 7, columns: vec![Some(column)] }
}

fn profile() -> Profile {
    let dialect = Dialect { quotes: ('[', ']'), ..Dialect::default() };
    Profile { identity: "toy".into(), dialect, ..Profile::default() }
}

impl Host for Recorder {
    fn log(&self, level: LogLevel, message: &str) {
        self.note(format!("{level:?} {message}"));
    }
    fn variable(&self, name: &str) -> Option<String> {
        (name == "empty").then(String::new)
    }
    fn variable_names(&self) -> Vec<String> {
        vec!["empty".into()]
    }
    fn copy(&self) -> (usize, usize) {
        (1, 4)
    }
    fn path(&self, text: &str) -> Result<PathBuf> {
        Err(Error::new("no such path").with_value(text))
    }
    fn stage_file(&self, target: &Path, staging: Staging) -> Result<PathBuf> {
        Ok(target.join(format!("{}-{}", staging.append, staging.create_folders)))
    }
    fn readable(&self, path: &Path) -> PathBuf {
        path.with_extension("staged")
    }
    fn temporary_path(&self) -> Result<PathBuf> {
        Ok("temporary".into())
    }
    fn reserve(&self, bytes: usize) -> bool {
        bytes < 10
    }
    fn release(&self, bytes: usize) {
        self.note(format!("release {bytes}"));
    }
    fn threads(&self) -> usize {
        3
    }
    fn parallel(&self, count: usize, task: &(dyn Fn(usize) -> Result<()> + Sync)) -> Result<()> {
        std::thread::scope(|scope| (0..count).try_for_each(|index| scope.spawn(move || task(index)).join().unwrap()))
    }
    fn cancelled(&self) -> bool {
        true
    }
    fn next_batch(&self, input: usize) -> Result<Option<Batch>> {
        Ok((input == 1).then(numbers))
    }
    fn remember(&self, name: &str, value: &str) {
        self.note(format!("{name}={value}"));
    }
    fn recall(&self, name: &str) -> Option<String> {
        Some(name.to_uppercase())
    }
    fn profile(&self, _connection: &str) -> Result<Profile> {
        Ok(profile())
    }
    fn database_awaited(&self, connection: &str) -> bool {
        connection == "busy"
    }
    fn database(&self, _connection: &str) -> Result<Box<dyn Session>> {
        Ok(Box::new(self.clone()))
    }
    fn handed(&self) -> Result<Handed> {
        let rows = ResultRows { fields: Fields(vec![id()]), batch: numbers() };
        Ok(Handed { rows, arguments: vec!["first".into()], ..Handed::default() })
    }
    fn hand_on_rows(&self, rows: &ResultRows) -> Result<()> {
        Err(Error::new(format!("{} of {}", rows.batch.len, rows.fields[0].name)))
    }
    fn hand_on_file(&self, file: &ResultFile) -> Result<()> {
        Err(Error::new(file.path.display()))
    }
    fn set_variable(&self, name: &str, value: &str, scope: Scope) -> Result<()> {
        Err(Error::new(format!("{name}={value} in {scope:?}")))
    }
    fn run_child(&self, child: &Child) -> Result<Outcome> {
        Ok(Outcome { rows: child.handed.rows.clone(), ..Outcome::failed(Error::new(&child.file)) })
    }
}

fn id() -> Field {
    Field::new("id", Type::Integer)
}

impl Session for Recorder {
    fn describe(&mut self, table: &TableName) -> Result<Option<Description>> {
        let columns = vec![TableColumn { field: id(), declared: "INT".into() }];
        Ok((table.name == "known").then_some(Description { columns }))
    }
    fn describe_query(&mut self, statement: &Statement) -> Result<Fields> {
        Ok(statement.parameters.clone())
    }
    fn query(&mut self, _statement: &Statement, given: &Batch, sink: Sink) -> Result<()> {
        while sink(given.clone())? {}
        Ok(())
    }
    fn execute(&mut self, statement: &Statement, given: &Batch) -> Result<u64> {
        Ok((statement.sql.len() + given.len) as u64)
    }
    fn load(&mut self, load: &Load, rows: &Batch) -> Result<Vec<i64>> {
        assert_eq!(rows.columns, numbers().columns);
        load.key.as_ref().map(|_| vec![7, 8, 9]).ok_or(Error::refusal(&load.table).with_row(1))
    }
    fn call(&mut self, _procedure: &Procedure, given: &Batch) -> Result<Batch> {
        Ok(given.clone())
    }
    fn savepoint(&mut self, action: Savepoint) -> Result<()> {
        Err(Error::new(format!("{action:?}")))
    }
}

impl Connection for Recorder {
    fn commit(&mut self) -> Result<()> {
        Err(Error::new("disk full"))
    }
    fn rollback(&mut self) -> Result<()> {
        self.note("rollback");
        Ok(())
    }
    fn interrupter(&self) -> Interrupter {
        let recorder = self.clone();
        Box::new(move || recorder.note("interrupt"))
    }
}

struct Toy(Recorder);

impl Driver for Toy {
    fn schemes(&self) -> Vec<String> {
        vec!["toy".into()]
    }
    fn dialect(&self, _address: &Address) -> Result<Dialect> {
        Ok(profile().dialect)
    }
    fn identity(&self, address: &Address) -> Result<String> {
        Ok(address.database.clone())
    }
    fn connect(&self, address: &Address, writable: bool) -> Result<Box<dyn Connection>> {
        self.0.note(format!("connect {} {writable}", address.password.as_ref().unwrap().reveal()));
        Ok(Box::new(self.0.clone()))
    }
}

fn use_session(session: &mut dyn Session) {
    assert_eq!(session.describe(&TableName::new("other")), Ok(None));
    assert_eq!(session.describe(&TableName::new("known")).unwrap().unwrap().columns[0].field, id());
    let statement = Statement::on_table("DELETE", "", Fields(vec![id()]));
    assert_eq!(session.describe_query(&statement), Ok(statement.parameters.clone()));
    assert_eq!(session.execute(&statement, &numbers()), Ok(9));
    let mut batches = Vec::new();
    let mut take_two = |batch: Batch| {
        batches.push(batch.columns);
        Ok(batches.len() < 2)
    };
    session.query(&statement, &numbers(), &mut take_two).unwrap();
    assert_eq!(batches, [numbers().columns, numbers().columns]);
    assert_eq!(session.query(&statement, &numbers(), &mut |_| Err(Error::new("full"))), Err(Error::new("full")));
    let load = Load { table: TableName::new("t"), ..Load::default() };
    assert_eq!(session.load(&load, &numbers()), Err(Error::refusal("t").with_row(1)));
    assert_eq!(session.load(&Load { key: Some("id".into()), ..load }, &numbers()), Ok(vec![7, 8, 9]));
    assert_eq!(session.call(&Procedure::default(), &numbers()).unwrap().columns, numbers().columns);
    for action in [Savepoint::Set, Savepoint::Release, Savepoint::Undo] {
        assert_eq!(session.savepoint(action), Err(Error::new(format!("{action:?}"))));
    }
}

#[test]
fn every_call_reaches_the_host() {
    let recorder = Recorder::default();
    let host = HostRef::retain(HostRef::serve(Arc::new(recorder.clone())).table());

    assert_eq!((host.variable("empty"), host.variable("other")), (Some(String::new()), None));
    assert_eq!(host.variable_names(), ["empty"]);
    assert_eq!((host.copy(), host.threads(), host.cancelled()), ((1, 4), 3, true));
    assert_eq!(host.path("é"), Err(Error::new("no such path").with_value("é")));
    let staging = Staging { append: true, create_folders: false };
    assert_eq!(host.stage_file(Path::new("out"), staging), Ok("out/true-false".into()));
    assert_eq!((host.readable(Path::new("a")), host.temporary_path()), ("a.staged".into(), Ok("temporary".into())));
    assert_eq!((host.reserve(9), host.reserve(10)), (true, false));
    assert_eq!((host.recall("n"), host.profile("db")), (Some("N".into()), Ok(profile())));
    assert_eq!((host.database_awaited("busy"), host.database_awaited("db")), (true, false));
    assert_eq!(host.next_batch(1).unwrap().unwrap().columns, numbers().columns);
    assert!(host.next_batch(2).unwrap().is_none());
    use_session(host.database("db").unwrap().as_mut());

    let handed = host.handed().unwrap();
    assert_eq!((&handed.rows.batch.columns, &handed.arguments[..]), (&numbers().columns, &["first".to_owned()][..]));
    assert_eq!(host.hand_on_rows(&handed.rows), Err(Error::new("3 of id")));
    assert_eq!(host.hand_on_file(&ResultFile { path: "a".into(), ..ResultFile::default() }), Err(Error::new("a")));
    assert_eq!(host.set_variable("n", "1", Scope::Grandparent), Err(Error::new("n=1 in Grandparent")));
    let outcome = host.run_child(&Child { file: "child".into(), handed, ..Child::default() }).unwrap();
    assert_eq!((outcome.failure, outcome.rows.batch.columns), (Some(Error::new("child")), numbers().columns));

    let failed = host.parallel(5, &|index| if index < 2 { Ok(()) } else { panic!("task {index}") });
    assert_eq!(failed.unwrap_err().message, "the plugin panicked: task 2");

    host.log(LogLevel::Warning, "mind");
    host.release(5);
    host.remember("n", "1");
    assert_eq!(recorder.calls(), ["Warning mind", "release 5", "n=1"]);
    drop(host);
    assert!(recorder.is_only_owner());
}

#[test]
fn every_call_reaches_a_driver() {
    let recorder = Recorder::default();
    let plugin = round_trip(Plugin::new("toy").driver(Toy(recorder.clone()))).unwrap();
    let driver = &plugin.drivers[0];

    let address = Address { database: "x".into(), password: Some(Secret::new("word")), ..Address::default() };
    assert_eq!((driver.schemes(), driver.dialect(&address)), (vec!["toy".into()], Ok(profile().dialect)));
    assert_eq!(driver.identity(&address).unwrap(), "x");
    let mut connection = driver.connect(&address, true).unwrap();
    use_session(connection.as_mut());
    assert_eq!((connection.commit(), connection.rollback()), (Err(Error::new("disk full")), Ok(())));
    let interrupt = connection.interrupter();
    drop(connection);
    interrupt();
    assert_eq!(recorder.calls(), ["connect word true", "rollback", "interrupt"]);
}
