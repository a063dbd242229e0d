//! Drivers and sessions. One session table serves both ways: a driver's [`Connection`] for the host, and the host's
//! [`Session`] for a step.

use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;

use super::columns::{BatchTable, Maker, lend_batch, take_batch};
use super::output::{OutputTable, collect, deliver};
use super::pointers::{Handle, Text, json, release};
use super::reply::{Answer, Reply, Status, ask, serve};
use super::step::offered;
use crate::database::{Connection, Dialect, Driver, Session, TableName};
use crate::kettle::Element;
use crate::{Batch, Error, Fields, Output, Reject, Result};

#[repr(C)]
pub struct DriverTable<S = ()> {
    pub size: usize,
    pub dialect: Text<'static>,
    pub url_from_kettle: Option<extern "C" fn(Handle<Self>, Text, Reply) -> Status>,
    pub identity: Option<extern "C" fn(Handle<Self>, Text, Text, Reply) -> Status>,
    pub connect: Option<Connect<S>>,
    state: S,
}

type Connect<S> = extern "C" fn(Handle<DriverTable<S>>, Text, Text, bool, &mut Handle<SessionTable>, Reply) -> Status;

#[repr(C)]
pub struct SessionTable<S = ()> {
    pub size: usize,
    pub describe: Option<extern "C" fn(Handle<Self>, Text, Reply) -> Status>,
    pub execute: Option<extern "C" fn(Handle<Self>, Text, &mut u64, Reply) -> Status>,
    pub load_into: Option<extern "C" fn(Handle<Self>, Text, Text, Reply) -> Status>,
    pub load: Option<Load<S>>,
    pub commit: Option<extern "C" fn(Handle<Self>, Reply) -> Status>,
    pub rollback: Option<extern "C" fn(Handle<Self>, Reply) -> Status>,
    pub release: Option<extern "C" fn(Handle<Self>)>,
    state: S,
}

type Load<S> = extern "C" fn(Handle<SessionTable<S>>, Handle<BatchTable>, Handle<OutputTable>, Reply) -> Status;

pub fn serve_driver(state: Arc<dyn Driver>) -> Result<Handle<DriverTable>> {
    type Served = Handle<DriverTable<Arc<dyn Driver>>>;

    extern "C" fn url_from_kettle(driver: Served, connection: Text, reply: Reply) -> Status {
        serve(reply, || driver.state.url_from_kettle(&connection.parse("connection")?))
    }

    extern "C" fn identity(driver: Served, url: Text, folder: Text, reply: Reply) -> Status {
        serve(reply, || driver.state.identity(&url.string(), &folder.path()))
    }

    extern "C" fn connect(
        driver: Served,
        url: Text,
        folder: Text,
        writable: bool,
        session: &mut Handle<SessionTable>,
        reply: Reply,
    ) -> Status {
        serve(reply, || {
            let table = session_table(driver.state.connect(&url.string(), &folder.path(), writable)?, Maker::Host);
            *session = Handle::new(SessionTable { commit: Some(commit), rollback: Some(rollback), ..table }).erased();
            Ok(())
        })
    }

    let table = DriverTable {
        size: size_of::<DriverTable>(),
        dialect: Text::of(json(state.dialect())?.leak()),
        url_from_kettle: Some(url_from_kettle),
        identity: Some(identity),
        connect: Some(connect),
        state,
    };
    Ok(Handle::new(table).erased())
}

/// The host's session, for a step. It cannot end the transaction.
pub fn lend_session(session: Box<dyn Session>) -> Handle<SessionTable> {
    Handle::new(session_table(session, Maker::Plugin)).erased()
}

struct Open<S: ?Sized> {
    session: Box<S>,
    /// Who makes the batches that it loads.
    maker: Maker,
    target: Option<(TableName, Fields)>,
}

type Served<S> = Handle<SessionTable<Mutex<Open<S>>>>;

fn session_table<S: Session + ?Sized>(session: Box<S>, maker: Maker) -> SessionTable<Mutex<Open<S>>> {
    SessionTable {
        size: size_of::<SessionTable>(),
        describe: Some(describe),
        execute: Some(execute),
        load_into: Some(load_into),
        load: Some(load),
        commit: None,
        rollback: None,
        release: Some(release),
        state: Mutex::new(Open { session, maker, target: None }),
    }
}

extern "C" fn describe<S: Session + ?Sized>(open: Served<S>, table: Text, reply: Reply) -> Status {
    serve(reply, || Answer::json(&open.state.lock().session.describe(&table.parse("table")?)?))
}

extern "C" fn execute<S: Session + ?Sized>(open: Served<S>, sql: Text, changed: &mut u64, reply: Reply) -> Status {
    serve(reply, || open.state.lock().session.execute(&sql.string()).map(|count| *changed = count))
}

extern "C" fn load_into<S: ?Sized>(open: Served<S>, table: Text, columns: Text, reply: Reply) -> Status {
    serve(reply, || {
        open.state.lock().target = Some((table.parse("table")?, columns.parse("columns")?));
        Ok(())
    })
}

extern "C" fn load<S: Session + ?Sized>(
    open: Served<S>,
    batch: Handle<BatchTable>,
    out: Handle<OutputTable>,
    reply: Reply,
) -> Status {
    serve(reply, || {
        let Open { session, maker, target } = &mut *open.state.lock();
        let (table, columns) = target.as_ref().ok_or_else(|| Error::new("`load` was called before `load_into`"))?;
        deliver(out.checked("SamovarOutput")?, |out| {
            out.rejects = session.load(table, columns, &take_batch(batch, *maker)?)?;
            Ok(())
        })
    })
}

extern "C" fn commit(open: Served<dyn Connection>, reply: Reply) -> Status {
    serve(reply, || open.state.lock().session.commit())
}

extern "C" fn rollback(open: Served<dyn Connection>, reply: Reply) -> Status {
    serve(reply, || open.state.lock().session.rollback())
}

pub fn driver(table: Handle<DriverTable>) -> Result<Arc<dyn Driver>> {
    let dialect = table.checked("SamovarDriver")?.dialect.parse("dialect")?;
    Ok(Arc::new(ForeignDriver { table, dialect }))
}

struct ForeignDriver {
    table: Handle<DriverTable>,
    dialect: Dialect,
}

impl Driver for ForeignDriver {
    fn dialect(&self) -> &Dialect {
        &self.dialect
    }

    fn url_from_kettle(&self, connection: &Element) -> Result<String> {
        let (url_from_kettle, connection) = (offered!(self.table, url_from_kettle), json(connection)?);
        Ok(ask(|reply| url_from_kettle(self.table, Text::of(&connection), reply))?.text().string())
    }

    fn identity(&self, url: &str, folder: &Path) -> Result<String> {
        let identity = offered!(self.table, identity);
        Ok(ask(|reply| identity(self.table, Text::of(url), Text::of_path(folder), reply))?.text().string())
    }

    fn connect(&self, url: &str, folder: &Path, writable: bool) -> Result<Box<dyn Connection>> {
        let (connect, url, folder) = (offered!(self.table, connect), Text::of(url), Text::of_path(folder));
        Ok(Box::new(ForeignSession::open(|session, reply| connect(self.table, url, folder, writable, session, reply))?))
    }
}

pub struct ForeignSession {
    table: Handle<SessionTable>,
    /// What `load_into` was last told, so that a batch costs no JSON.
    target: Option<(TableName, Fields)>,
}

impl ForeignSession {
    pub fn open(call: impl FnOnce(&mut Handle<SessionTable>, Reply) -> Status) -> Result<Self> {
        let mut table = Handle::NULL;
        ask(|reply| call(&mut table, reply))?;
        Ok(Self { table: table.checked("SamovarSession")?, target: None })
    }
}

impl Session for ForeignSession {
    fn describe(&mut self, table: &TableName) -> Result<Option<Fields>> {
        let (describe, table) = (offered!(self.table, describe), json(table)?);
        ask(|reply| describe(self.table, Text::of(&table), reply))?.parse("columns")
    }

    fn execute(&mut self, sql: &str) -> Result<u64> {
        let (execute, mut changed) = (offered!(self.table, execute), 0);
        ask(|reply| execute(self.table, Text::of(sql), &mut changed, reply))?;
        Ok(changed)
    }

    fn load(&mut self, table: &TableName, columns: &Fields, batch: &Batch) -> Result<Vec<Reject>> {
        let (load_into, load) = (offered!(self.table, load_into), offered!(self.table, load));
        if self.target.as_ref().is_none_or(|target| (&target.0, &target.1) != (table, columns)) {
            self.target = None;
            let (name, fields) = (json(table)?, json(columns)?);
            ask(|reply| load_into(self.table, Text::of(&name), Text::of(&fields), reply))?;
            self.target = Some((table.clone(), columns.clone()));
        }
        let mut out = Output::default();
        lend_batch(batch, |batch| collect(&mut out, |out, reply| load(self.table, batch, out, reply)))?;
        Ok(out.rejects)
    }
}

impl Connection for ForeignSession {
    fn commit(&mut self) -> Result<()> {
        let commit = offered!(self.table, commit);
        ask(|reply| commit(self.table, reply)).map(drop)
    }

    fn rollback(&mut self) -> Result<()> {
        let rollback = offered!(self.table, rollback);
        ask(|reply| rollback(self.table, reply)).map(drop)
    }
}

impl Drop for ForeignSession {
    fn drop(&mut self) {
        if let Some(release) = self.table.release {
            release(self.table);
        }
    }
}
