//! A host and a database that say what they were asked, and the tests that reach them through the tables.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array};
use parking_lot::Mutex;

use crate::abi::host::HostRef;
use crate::abi::round_trip;
use crate::database::{Connection, Dialect, Driver, Session, TableName};
use crate::kettle::Element;
use crate::{Batch, Error, Field, Fields, Host, LogLevel, Plugin, Reject, Result, Staging, Type};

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

fn dialect() -> Dialect {
    let (column_types, truncate) = (vec![(Type::Integer, "INT".into())], "TRUNCATE".into());
    Dialect { scheme: "toy".into(), kettle: vec!["TOY".into()], quotes: ('[', ']'), column_types, truncate }
}

impl Host for Recorder {
    fn log(&self, level: LogLevel, message: &str) {
        self.note(format!("{level:?} {message}"));
    }
    fn variable(&self, name: &str) -> Option<String> {
        (name == "empty").then(String::new)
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
    fn dialect(&self, _connection: &str) -> Result<Dialect> {
        Ok(dialect())
    }
    fn database(&self, _connection: &str) -> Result<Box<dyn Session>> {
        Ok(Box::new(self.clone()))
    }
}

impl Session for Recorder {
    fn describe(&mut self, table: &TableName) -> Result<Option<Fields>> {
        Ok((table.name == "known").then(|| Fields(vec![Field::new("id", Type::Integer)])))
    }
    fn execute(&mut self, sql: &str) -> Result<u64> {
        Ok(sql.len() as u64)
    }
    fn load(&mut self, table: &TableName, columns: &Fields, batch: &Batch) -> Result<Vec<Reject>> {
        assert_eq!(batch.columns, numbers().columns);
        Ok(vec![Reject { row: 1, error: Error::new(&table.name).with_field(&columns[0].name) }])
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
}

struct Toy(Dialect, Recorder);

impl Driver for Toy {
    fn dialect(&self) -> &Dialect {
        &self.0
    }
    fn url_from_kettle(&self, connection: &Element) -> Result<String> {
        Ok(format!("toy:{}", connection.text))
    }
    fn identity(&self, url: &str, folder: &Path) -> Result<String> {
        Ok(format!("{url} in {}", folder.display()))
    }
    fn connect(&self, url: &str, folder: &Path, writable: bool) -> Result<Box<dyn Connection>> {
        self.1.note(format!("connect {url} {} {writable}", folder.display()));
        Ok(Box::new(self.1.clone()))
    }
}

fn use_session(session: &mut dyn Session) {
    let table = |name: &str| TableName { schema: None, name: name.into() };
    assert_eq!(session.describe(&table("other")), Ok(None));
    let columns = session.describe(&table("known")).unwrap().unwrap();
    assert_eq!(session.execute("DELETE"), Ok(6));
    for name in ["first", "first", "second"] {
        let rejects = session.load(&table(name), &columns, &numbers()).unwrap();
        assert_eq!((rejects.len(), rejects[0].row, &rejects[0].error), (1, 1, &Error::new(name).with_field("id")));
    }
}

#[test]
fn every_call_reaches_the_host() {
    let recorder = Recorder::default();
    let host = HostRef::retain(HostRef::serve(Arc::new(recorder.clone())).table());

    assert_eq!((host.variable("empty"), host.variable("other")), (Some(String::new()), None));
    assert_eq!((host.copy(), host.threads(), host.cancelled()), ((1, 4), 3, true));
    assert_eq!(host.path("é"), Err(Error::new("no such path").with_value("é")));
    let staging = Staging { append: true, create_folders: false };
    assert_eq!(host.stage_file(Path::new("out"), staging), Ok("out/true-false".into()));
    assert_eq!((host.readable(Path::new("a")), host.temporary_path()), ("a.staged".into(), Ok("temporary".into())));
    assert_eq!((host.reserve(9), host.reserve(10)), (true, false));
    assert_eq!((host.recall("n"), host.dialect("db")), (Some("N".into()), Ok(dialect())));
    assert_eq!(host.next_batch(1).unwrap().unwrap().columns, numbers().columns);
    assert!(host.next_batch(2).unwrap().is_none());
    use_session(host.database("db").unwrap().as_mut());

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
    let plugin = round_trip(Plugin::new("toy").driver(Toy(dialect(), recorder.clone()))).unwrap();
    let driver = &plugin.drivers[0];

    assert_eq!(driver.dialect(), &dialect());
    assert_eq!(driver.url_from_kettle(&Element { text: "x".into(), ..Element::default() }).unwrap(), "toy:x");
    assert_eq!(driver.identity("toy:x", Path::new("here")).unwrap(), "toy:x in here");
    let mut connection = driver.connect("toy:x", Path::new("here"), true).unwrap();
    use_session(connection.as_mut());
    assert_eq!((connection.commit(), connection.rollback()), (Err(Error::new("disk full")), Ok(())));
    assert_eq!(recorder.calls(), ["connect toy:x here true", "rollback"]);
}
