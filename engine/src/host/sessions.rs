//! A run has one session and one transaction for each database, which its steps borrow in turns.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use indexmap::IndexMap;
use parking_lot::{ArcMutexGuard, Mutex, RawMutex};
use samovar_plugin_api::database::{
    Connection, Description, Load, Procedure, Savepoint, Session, Sink, Statement, TableName,
};
use samovar_plugin_api::{Batch, Error, Fields, Result};
use samovar_toolkit::spill::compact;

use super::Owner;
use super::connections::Resolved;

/// By the identity that their drivers give them.
pub struct Sessions {
    writable: bool,
    open: Mutex<IndexMap<String, Arc<Shared>>>,
}

struct Shared {
    open: Arc<Mutex<Open>>,
    /// How many steps wait to borrow it.
    waiting: AtomicUsize,
}

struct Open {
    connection: Box<dyn Connection>,
    /// What the steps that are kept on failure did, to be done again after a rollback.
    journal: Vec<(Owner, Change, Batch)>,
}

enum Change {
    Execute(Statement),
    Load(Load),
}

impl Sessions {
    pub fn new(writable: bool) -> Self {
        Self { writable, open: Mutex::default() }
    }

    /// Waits until the session is free. What a step does as `kept` is remembered, in case of a rollback.
    pub fn lend(&self, resolved: &Resolved, kept: Option<Owner>) -> Result<Box<dyn Session>> {
        let shared = self.shared(resolved)?;
        shared.waiting.fetch_add(1, Relaxed);
        let open = shared.open.lock_arc();
        shared.waiting.fetch_sub(1, Relaxed);
        Ok(Box::new(Lent { open, kept, savepoints: Vec::new() }))
    }

    pub fn is_awaited(&self, resolved: &Resolved) -> bool {
        self.open.lock().get(&resolved.profile.identity).is_some_and(|shared| shared.waiting.load(Relaxed) > 0)
    }

    fn shared(&self, resolved: &Resolved) -> Result<Arc<Shared>> {
        let (mut all, identity) = (self.open.lock(), &resolved.profile.identity);
        if !all.contains_key(identity) {
            let open = Open { connection: resolved.connect(self.writable)?, journal: Vec::new() };
            all.insert(identity.clone(), Arc::new(Shared { open: Arc::new(Mutex::new(open)), waiting: 0.into() }));
        }
        Ok(all[identity].clone())
    }

    fn all(&self) -> Vec<Arc<Shared>> {
        self.open.lock().values().cloned().collect()
    }

    pub fn commit(&self) -> Result<()> {
        self.all().iter().try_for_each(|shared| {
            let mut open = shared.open.lock();
            open.connection.commit().map(|()| open.journal.clear())
        })
    }

    /// Undoes everything, and then does again what the `kept` steps did.
    pub fn roll_back(&self, kept: &[Owner]) -> Result<()> {
        let redo = |shared: &Arc<Shared>| {
            let Open { connection, journal } = &mut *shared.open.lock();
            connection.rollback()?;
            journal.retain(|(owner, ..)| kept.contains(owner));
            for (_, change, batch) in journal.iter() {
                match change {
                    Change::Execute(statement) => drop(connection.execute(statement, batch)?),
                    Change::Load(load) => drop(connection.load(load, batch)?),
                }
            }
            if journal.is_empty() { Ok(()) } else { connection.commit() }
        };
        Error::all(self.all().iter().filter_map(|shared| redo(shared).err())).map_or(Ok(()), Err)
    }

    pub fn close(&self) {
        self.open.lock().clear();
    }
}

struct Lent {
    open: ArcMutexGuard<RawMutex, Open>,
    kept: Option<Owner>,
    /// The length of the journal at each.
    savepoints: Vec<usize>,
}

impl Lent {
    fn note(&mut self, change: impl FnOnce() -> Change, batch: &Batch) {
        if let Some(owner) = self.kept {
            let columns = batch.columns.iter().map(|column| column.as_ref().map(compact)).collect();
            self.open.journal.push((owner, change(), Batch { columns, ..*batch }));
        }
    }
}

impl Session for Lent {
    fn describe(&mut self, table: &TableName) -> Result<Option<Description>> {
        self.open.connection.describe(table)
    }

    fn describe_query(&mut self, statement: &Statement) -> Result<Fields> {
        self.open.connection.describe_query(statement)
    }

    fn query(&mut self, statement: &Statement, given: &Batch, sink: Sink) -> Result<()> {
        self.open.connection.query(statement, given, sink)
    }

    fn execute(&mut self, statement: &Statement, given: &Batch) -> Result<u64> {
        let count = self.open.connection.execute(statement, given)?;
        self.note(|| Change::Execute(statement.clone()), given);
        Ok(count)
    }

    fn load(&mut self, load: &Load, rows: &Batch) -> Result<Vec<i64>> {
        let keys = self.open.connection.load(load, rows)?;
        self.note(|| Change::Load(load.clone()), rows);
        Ok(keys)
    }

    fn call(&mut self, procedure: &Procedure, given: &Batch) -> Result<Batch> {
        self.open.connection.call(procedure, given)
    }

    fn savepoint(&mut self, action: Savepoint) -> Result<()> {
        if action == Savepoint::Set {
            self.savepoints.push(self.open.journal.len());
        } else {
            let length = self.savepoints.pop().ok_or_else(|| Error::new("the step has set no savepoint"))?;
            if action == Savepoint::Undo {
                self.open.journal.truncate(length);
            }
        }
        self.open.connection.savepoint(action)
    }
}
