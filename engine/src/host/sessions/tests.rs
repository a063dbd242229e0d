//! Steps that misuse their sessions, against a database that only notes how its transactions end.

use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use samovar_plugin_api::database::*;
use samovar_plugin_api::{Batch, Error, Fields, Host, Plugin, Result};

use crate::host::{Resources, StepHost};
use crate::run::guarded;
use crate::{Loaded, Registry, Settings};

#[derive(Clone, Default)]
struct Toy(Arc<Mutex<usize>>);

#[rustfmt::skip]
impl Driver for Toy {
    fn schemes(&self) -> Vec<String> { vec!["toy".into()] }
    fn dialect(&self, _: &Address) -> Result<Dialect> { Ok(Dialect::default()) }
    fn identity(&self, _: &Address) -> Result<String> { Ok("toy".into()) }
    fn connect(&self, _: &Address, _: bool) -> Result<Box<dyn Connection>> { Ok(Box::new(self.clone())) }
}

#[rustfmt::skip]
impl Session for Toy {
    fn execute(&mut self, statement: &Statement, _: &Batch) -> Result<u64> { statement.sql.parse().map_err(Error::new) }
    fn savepoint(&mut self, _: Savepoint) -> Result<()> { Ok(()) }
    fn describe(&mut self, _: &TableName) -> Result<Option<Description>> { unreachable!() }
    fn describe_query(&mut self, _: &Statement) -> Result<Fields> { unreachable!() }
    fn query(&mut self, _: &Statement, _: &Batch, _: Sink) -> Result<()> { unreachable!() }
    fn load(&mut self, _: &Load, _: &Batch) -> Result<Vec<i64>> { unreachable!() }
    fn call(&mut self, _: &Procedure, _: &Batch) -> Result<Batch> { unreachable!() }
}

#[rustfmt::skip]
impl Connection for Toy {
    fn commit(&mut self) -> Result<()> { *self.0.lock() += 1; Ok(()) }
    fn rollback(&mut self) -> Result<()> { Ok(()) }
    fn interrupter(&self) -> Interrupter { Box::new(|| ()) }
}

/// What the commit says after a step has written and then done `misuse`, which may keep the session.
fn commit_after(misuse: impl FnOnce(&StepHost, Box<dyn Session>) -> Option<Box<dyn Session>>) -> Option<String> {
    let (toy, mut registry) = (Toy::default(), Registry::default());
    registry.add(Plugin::new("toy").driver(toy.clone())).unwrap();
    let loaded = Loaded::from_toml(Path::new("p.toml"), "connections.db.url = 'toy:x'".into(), &registry).unwrap();
    let resources = Resources::new(&loaded, &Arc::new(registry), Settings::default()).unwrap();
    resources.begin();
    let host = StepHost::new(&resources, "odd", (0, 1));
    let mut session = host.database("db").unwrap();
    session.execute(&Statement::plain("1"), &Batch::default()).unwrap();
    let _kept = guarded(|| Ok(misuse(&host, session)));
    let committed = resources.commit();
    assert_eq!(*toy.0.lock(), usize::from(committed.is_ok()));
    committed.err().map(|error| error.message.replace("the step `odd` spoilt the transaction: ", ""))
}

#[test]
fn a_spoilt_transaction_is_never_committed() {
    assert_eq!(commit_after(|_, _| None), None);
    assert_eq!(commit_after(|_, _session| panic!("a test")).unwrap(), "it crashed");
    for keeps in [false, true] {
        let open =
            commit_after(|_, mut session| session.savepoint(Savepoint::Set).ok().filter(|()| keeps).map(|()| session));
        assert_eq!(open.unwrap(), "it left a savepoint open");
    }
    let hushed =
        commit_after(|_, mut session| session.execute(&Statement::plain("x"), &Batch::default()).ok().and(None));
    assert!(hushed.unwrap().contains("invalid digit"));
}

#[test]
fn a_step_cannot_wait_for_itself() {
    let mut second = None;
    commit_after(|host, session| {
        second = host.database("db").err();
        Some(session)
    });
    assert!(second.unwrap().message.contains("already holds"));
}
