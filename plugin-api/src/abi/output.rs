//! The [`Output`] of one call: the host lends a table, and the plugin puts its rows, rejects and locator there.

use std::sync::Arc;

use parking_lot::Mutex;

use super::columns::{ColumnSlot, Maker, to_slots};
use super::pointers::{Handle, List, Text, release};
use super::reply::{Answer, FAILED, OK, Reply, Status, ask, guard, read_error, serve, write_error};
use crate::{Error, Locate, Output, Place, Result, Rows, Taken};

#[repr(C)]
pub struct OutputTable<S = ()> {
    pub size: usize,
    pub emit: extern "C" fn(Handle<Self>, Handle<RowsTable>) -> Status,
    pub reject: extern "C" fn(Handle<Self>, usize, Text),
    pub reject_value: extern "C" fn(Handle<Self>, usize, Text, Text, Text),
    pub locate_with: extern "C" fn(Handle<Self>, Handle<LocatorTable>),
    pub want_no_more: extern "C" fn(Handle<Self>),
    state: S,
}

pub const SAME: u32 = 0;
pub const PICKED: u32 = 1;
pub const NEW: u32 = 2;

#[repr(C)]
pub struct RowsTable<'a> {
    pub size: usize,
    pub output: usize,
    pub taken: u32,
    pub picked: List<'a, u32>,
    pub new_rows: usize,
    pub columns: List<'a, ColumnSlot>,
}

#[repr(C)]
pub struct LocatorTable<S = ()> {
    pub size: usize,
    pub locate: Option<extern "C" fn(Handle<Self>, List<u32>, Reply) -> Status>,
    pub release: Option<extern "C" fn(Handle<Self>)>,
    state: S,
}

struct Collected<'a> {
    out: &'a mut Output,
    /// The first thing that was wrong with what the plugin gave. It fails the call, whatever the plugin returns.
    fault: Option<Error>,
}

type Collector<'a> = OutputTable<Mutex<Collected<'a>>>;

/// Makes a call that puts its results into `out`.
pub fn collect(out: &mut Output, call: impl FnOnce(Handle<OutputTable>, Reply) -> Status) -> Result<()> {
    let state = Mutex::new(Collected { out, fault: None });
    let size = size_of::<OutputTable>();
    let collector = Collector { size, emit, reject, reject_value, locate_with, want_no_more, state };
    let called = ask(|reply| call(Handle::lend(&collector).erased(), reply));
    collector.state.into_inner().fault.map_or(called.map(drop), Err)
}

fn receive<'a>(collector: Handle<Collector<'a>>, body: impl FnOnce(&mut Collected<'a>) -> Result<()>) -> Status {
    let mut collected = collector.state.lock();
    let Err(fault) = guard(|| body(&mut collected)) else { return OK };
    collected.fault.get_or_insert(fault);
    FAILED
}

extern "C" fn emit(collector: Handle<Collector>, rows: Handle<RowsTable>) -> Status {
    receive(collector, |collected| {
        let rows = rows.checked("SamovarRows")?;
        let columns = Maker::Plugin.take(rows.columns.items())?;
        let taken = match rows.taken {
            SAME => Taken::Same,
            PICKED => Taken::Picked(rows.picked.items().to_vec().into()),
            NEW => Taken::New(rows.new_rows),
            other => return Err(Error::new(format!("the plugin's rows have {other} for `taken`, which is no code"))),
        };
        collected.out.emit(Rows { output: rows.output, taken, columns });
        Ok(())
    })
}

extern "C" fn reject(collector: Handle<Collector>, row: usize, error: Text) {
    collector.state.lock().out.reject(row, read_error(&error));
}

extern "C" fn reject_value(collector: Handle<Collector>, row: usize, field: Text, value: Text, error: Text) {
    collector.state.lock().out.reject(row, read_error(&error).with_field(field.string()).with_value(value.string()));
}

extern "C" fn locate_with(collector: Handle<Collector>, locator: Handle<LocatorTable>) {
    receive(collector, |collected| {
        collected.out.locate_with(Arc::new(ForeignLocator(locator.checked("SamovarLocator")?)));
        Ok(())
    });
}

extern "C" fn want_no_more(collector: Handle<Collector>) {
    collector.state.lock().out.want_no_more();
}

/// Runs `body`, and hands what it put out to the caller's table, also if it then failed.
pub fn deliver<T>(table: Handle<OutputTable>, body: impl FnOnce(&mut Output) -> Result<T>) -> Result<T> {
    let mut out = Output::default();
    let result = body(&mut out);
    for Rows { output, taken, columns } in out.rows {
        let (taken, picked, new_rows) = match &taken {
            Taken::Same => (SAME, List::NONE, 0),
            Taken::Picked(rows) => (PICKED, List::new(rows), 0),
            Taken::New(len) => (NEW, List::NONE, *len),
        };
        let slots = to_slots(&columns)?;
        let rows =
            RowsTable { size: size_of::<RowsTable>(), output, taken, picked, new_rows, columns: List::new(&slots) };
        (table.emit)(table, Handle::lend(&rows));
    }
    for reject in &out.rejects {
        (table.reject)(table, reject.row, Text::of(&write_error(&reject.error)));
    }
    if let Some(state) = out.locator {
        let size = size_of::<LocatorTable>();
        let locator = LocatorTable { size, locate: Some(locate), release: Some(release), state };
        (table.locate_with)(table, Handle::new(locator).erased());
    }
    if out.satisfied {
        (table.want_no_more)(table);
    }
    result
}

extern "C" fn locate(locator: Handle<LocatorTable<Arc<dyn Locate>>>, rows: List<u32>, reply: Reply) -> Status {
    serve(reply, || Answer::json(&locator.state.locate(rows.items())))
}

struct ForeignLocator(Handle<LocatorTable>);

impl Locate for ForeignLocator {
    /// A row that cannot be located is still reported, so a failure here gives empty places.
    fn locate(&self, rows: &[u32]) -> Vec<Place> {
        let answer = self.0.locate.and_then(|locate| ask(|reply| locate(self.0, List::new(rows), reply)).ok());
        let mut places: Vec<Place> = answer.and_then(|answer| answer.parse("places").ok()).unwrap_or_default();
        places.resize(rows.len(), Place::default());
        places
    }
}

impl Drop for ForeignLocator {
    fn drop(&mut self) {
        if let Some(release) = self.0.release {
            release(self.0);
        }
    }
}
