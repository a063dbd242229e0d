//! A run has one session and one transaction for each database, which its steps take turns with.

use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;
use samovar_plugin_api::database::{Connection, Driver, Session, TableName};
use samovar_plugin_api::{Batch, Error, Fields, Reject, Result};
use samovar_toolkit::spill::compact;

use super::Owner;
use crate::{Registry, model};

pub struct Databases {
    declared: IndexMap<String, model::Connection>,
    registry: Arc<Registry>,
    folder: PathBuf,
    /// By the identity that their drivers give them.
    open: Mutex<IndexMap<String, Arc<Mutex<Open>>>>,
}

struct Open {
    connection: Box<dyn Connection>,
    /// What the steps that are kept on failure did, to be done again after a rollback.
    journal: Vec<(Owner, Change)>,
}

enum Change {
    Execute(String),
    Load(TableName, Fields, Batch),
}

/// A connection with its variables filled in. The URL may hold a secret, so no message shows it.
pub struct Address {
    pub driver: Arc<dyn Driver>,
    url: String,
}

impl Databases {
    pub fn new(declared: IndexMap<String, model::Connection>, registry: Arc<Registry>, folder: PathBuf) -> Self {
        Self { declared, registry, folder, open: Mutex::default() }
    }

    pub fn address(&self, name: &str, variable: &dyn Fn(&str) -> Option<String>) -> Result<Address> {
        let declared = self.declared.get(name).ok_or_else(|| {
            let error = Error::new(format!("there is no connection `{name}`")).with_key("connection");
            error.suggesting(name, "connections", self.declared.keys().map(String::as_str))
        })?;
        let url = samovar_plugin_api::substitute(&declared.url, variable)?;
        let drivers = self.registry.drivers();
        let scheme = url.split_once(':').map(|(scheme, _)| scheme);
        let driver = drivers.iter().find(|driver| scheme == Some(&driver.dialect().scheme)).ok_or_else(|| {
            let known: Vec<String> = drivers.iter().map(|driver| format!("`{}:`", driver.dialect().scheme)).collect();
            Error::new(format!("no driver takes the URL of the connection `{name}`"))
                .with_help(format!("a URL starts with {}", known.join(" or ")))
        })?;
        Ok(Address { driver: driver.clone(), url })
    }

    fn connect(&self, address: &Address, writable: bool) -> Result<Box<dyn Connection>> {
        address.driver.connect(&address.url, &self.folder, writable).map_err(|mut error| {
            if let Some(library) = self.registry.driver_library(&address.driver.dialect().scheme) {
                error.message = format!("the driver in {} cannot connect: {}", library.display(), error.message);
            }
            error
        })
    }

    /// A session of its own that can change nothing.
    pub fn inspect(&self, address: &Address) -> Result<Box<dyn Session>> {
        Ok(self.connect(address, false)?)
    }

    /// The run's session. What a step does as `kept` is remembered, in case of a rollback.
    pub fn lend(&self, address: &Address, kept: Option<Owner>) -> Result<Box<dyn Session>> {
        let identity = address.driver.identity(&address.url, &self.folder)?;
        let mut open = self.open.lock();
        if !open.contains_key(&identity) {
            let connection = self.connect(address, true)?;
            open.insert(identity.clone(), Arc::new(Mutex::new(Open { connection, journal: Vec::new() })));
        }
        Ok(Box::new(Lent { open: open[&identity].clone(), kept }))
    }

    pub fn commit(&self) -> Result<()> {
        self.open.lock().values().try_for_each(|open| {
            let mut open = open.lock();
            open.connection.commit().map(|()| open.journal.clear())
        })
    }

    /// Undoes everything, and then does again what the `kept` steps did.
    pub fn roll_back(&self, kept: &[Owner]) -> Result<()> {
        let redo = |open: &Arc<Mutex<Open>>| {
            let Open { connection, journal } = &mut *open.lock();
            connection.rollback()?;
            journal.retain(|(owner, _)| kept.contains(owner));
            for (_, change) in journal.iter() {
                match change {
                    Change::Execute(sql) => drop(connection.execute(sql)?),
                    Change::Load(table, columns, batch) => drop(connection.load(table, columns, batch)?),
                }
            }
            if journal.is_empty() { Ok(()) } else { connection.commit() }
        };
        Error::all(self.open.lock().values().filter_map(|open| redo(open).err())).map_or(Ok(()), Err)
    }

    pub fn close(&self) {
        self.open.lock().clear();
    }
}

struct Lent {
    open: Arc<Mutex<Open>>,
    kept: Option<Owner>,
}

impl Session for Lent {
    fn describe(&mut self, table: &TableName) -> Result<Option<Fields>> {
        self.open.lock().connection.describe(table)
    }

    fn execute(&mut self, sql: &str) -> Result<u64> {
        let mut open = self.open.lock();
        let changed = open.connection.execute(sql)?;
        open.journal.extend(self.kept.map(|owner| (owner, Change::Execute(sql.to_owned()))));
        Ok(changed)
    }

    fn load(&mut self, table: &TableName, columns: &Fields, batch: &Batch) -> Result<Vec<Reject>> {
        let mut open = self.open.lock();
        let refused = open.connection.load(table, columns, batch)?;
        if let Some(owner) = self.kept {
            let compacted = batch.columns.iter().map(|column| column.as_ref().map(compact)).collect();
            let batch = Batch { columns: compacted, ..*batch };
            open.journal.push((owner, Change::Load(table.clone(), columns.clone(), batch)));
        }
        Ok(refused)
    }
}
