//! Drivers. Their sessions are in [`serve`] and [`foreign`].

mod foreign;
mod serve;

use std::ffi::c_void;
use std::sync::Arc;

pub use self::foreign::ForeignSession;
pub use self::serve::lend_session;
use super::columns::{BatchTable, Maker};
use super::pointers::{Handle, Text, json};
use super::reply::{Answer, Reply, Status, ask, serve};
use super::step::offered;
use crate::Result;
use crate::database::{Address, Connection, Dialect, Driver, Savepoint};

/// By their codes in the header.
pub const SAVEPOINT_ACTIONS: [Savepoint; 3] = [Savepoint::Set, Savepoint::Release, Savepoint::Undo];

#[repr(C)]
pub struct DriverTable<S = ()> {
    pub size: usize,
    pub schemes: Text<'static>,
    pub dialect: Option<extern "C" fn(Handle<Self>, Text, Reply) -> Status>,
    pub identity: Option<extern "C" fn(Handle<Self>, Text, Reply) -> Status>,
    pub connect: Option<Connect<S>>,
    state: S,
}

type Connect<S> = extern "C" fn(Handle<DriverTable<S>>, Text, bool, &mut Handle<SessionTable>, Reply) -> Status;

/// It serves both ways: a driver's connection for the host, and the host's session for a step.
#[repr(C)]
pub struct SessionTable<S = ()> {
    pub size: usize,
    pub describe: Option<extern "C" fn(Handle<Self>, Text, Reply) -> Status>,
    pub describe_query: Option<extern "C" fn(Handle<Self>, Text, Reply) -> Status>,
    pub query: Option<Exchange<S>>,
    pub execute: Option<Execute<S>>,
    pub load: Option<Exchange<S>>,
    pub call: Option<Exchange<S>>,
    pub savepoint: Option<extern "C" fn(Handle<Self>, u32, Reply) -> Status>,
    pub commit: Option<extern "C" fn(Handle<Self>, Reply) -> Status>,
    pub rollback: Option<extern "C" fn(Handle<Self>, Reply) -> Status>,
    pub interrupter: Option<extern "C" fn(Handle<Self>) -> Handle<InterrupterTable>>,
    pub release: Option<extern "C" fn(Handle<Self>)>,
    state: S,
}

/// A call that takes JSON and a batch, and gives batches to a sink.
type Exchange<S> =
    extern "C" fn(Handle<SessionTable<S>>, Text, Handle<BatchTable>, SinkCall, Handle<c_void>, Reply) -> Status;
type Execute<S> = extern "C" fn(Handle<SessionTable<S>>, Text, Handle<BatchTable>, &mut u64, Reply) -> Status;
type SinkCall = extern "C" fn(Handle<c_void>, Handle<BatchTable>, &mut bool, Reply) -> Status;

#[repr(C)]
pub struct InterrupterTable<S = ()> {
    pub size: usize,
    pub interrupt: Option<extern "C" fn(Handle<Self>)>,
    pub release: Option<extern "C" fn(Handle<Self>)>,
    state: S,
}

pub fn serve_driver(state: Arc<dyn Driver>) -> Result<Handle<DriverTable>> {
    type Served = Handle<DriverTable<Arc<dyn Driver>>>;

    extern "C" fn dialect(driver: Served, address: Text, reply: Reply) -> Status {
        serve(reply, || Answer::json(&driver.state.dialect(&address.parse("address")?)?))
    }

    extern "C" fn identity(driver: Served, address: Text, reply: Reply) -> Status {
        serve(reply, || driver.state.identity(&address.parse("address")?))
    }

    extern "C" fn connect(
        driver: Served,
        address: Text,
        writable: bool,
        session: &mut Handle<SessionTable>,
        reply: Reply,
    ) -> Status {
        serve(reply, || {
            *session = serve::serve_connection(driver.state.connect(&address.parse("address")?, writable)?);
            Ok(())
        })
    }

    let table = DriverTable {
        size: size_of::<DriverTable>(),
        schemes: Text::of(json(&state.schemes())?.leak()),
        dialect: Some(dialect),
        identity: Some(identity),
        connect: Some(connect),
        state,
    };
    Ok(Handle::new(table).erased())
}

pub fn driver(table: Handle<DriverTable>) -> Result<Arc<dyn Driver>> {
    let schemes = table.checked("SamovarDriver")?.schemes.parse("schemes")?;
    Ok(Arc::new(ForeignDriver { table, schemes }))
}

struct ForeignDriver {
    table: Handle<DriverTable>,
    schemes: Vec<String>,
}

impl Driver for ForeignDriver {
    fn schemes(&self) -> Vec<String> {
        self.schemes.clone()
    }

    fn dialect(&self, address: &Address) -> Result<Dialect> {
        let (dialect, address) = (offered!(self.table, dialect), json(address)?);
        ask(|reply| dialect(self.table, Text::of(&address), reply))?.parse("dialect")
    }

    fn identity(&self, address: &Address) -> Result<String> {
        let (identity, address) = (offered!(self.table, identity), json(address)?);
        Ok(ask(|reply| identity(self.table, Text::of(&address), reply))?.text().string())
    }

    fn connect(&self, address: &Address, writable: bool) -> Result<Box<dyn Connection>> {
        let (connect, address) = (offered!(self.table, connect), json(address)?);
        let open = |session: &mut _, reply| connect(self.table, Text::of(&address), writable, session, reply);
        Ok(Box::new(ForeignSession::open(Maker::Plugin, open)?))
    }
}
