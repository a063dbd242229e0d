//! Job entries.

use std::sync::Arc;

use serde_json::Value;

use super::columns::{BatchTable, Maker, lend_batch};
use super::host::{HostRef, HostTable};
use super::pointers::{Handle, Text, json};
use super::reply::{Answer, Reply, Status, ask, serve};
use super::results::{answer_with_rows, ask_rows, lent_rows};
use super::step::offered;
use crate::entry::{Ending, EntryDescriptor, EntryExample, EntryType};
use crate::job::Outcome;
use crate::kettle::Element;
use crate::{Host, Result};

#[repr(C)]
pub struct EntryTable<S = ()> {
    pub size: usize,
    pub descriptor: Text<'static>,
    pub schema: Option<extern "C" fn(Handle<Self>, Reply) -> Status>,
    pub examples: Option<extern "C" fn(Handle<Self>, Reply) -> Status>,
    pub from_kettle: Option<extern "C" fn(Handle<Self>, Text, Reply) -> Status>,
    pub check: Option<extern "C" fn(Handle<Self>, Text, Reply) -> Status>,
    pub run: Option<Run<S>>,
    state: S,
}

type Rows = Handle<BatchTable>;
type Run<S> = extern "C" fn(Handle<EntryTable<S>>, Text, Handle<HostTable>, Text, Rows, &mut Rows, Reply) -> Status;
type Served = Handle<EntryTable<Arc<dyn EntryType>>>;

pub fn serve_entry(state: Arc<dyn EntryType>) -> Result<Handle<EntryTable>> {
    let table = EntryTable {
        size: size_of::<EntryTable>(),
        descriptor: Text::of(json(state.descriptor())?.leak()),
        schema: Some(schema),
        examples: Some(examples),
        from_kettle: Some(from_kettle),
        check: Some(check),
        run: Some(run),
        state,
    };
    Ok(Handle::new(table).erased())
}

extern "C" fn schema(kind: Served, reply: Reply) -> Status {
    serve(reply, || Answer::json(&kind.state.schema()?))
}

extern "C" fn examples(kind: Served, reply: Reply) -> Status {
    serve(reply, || Answer::json(&kind.state.examples()?))
}

extern "C" fn from_kettle(kind: Served, element: Text, reply: Reply) -> Status {
    serve(reply, || Answer::json(&kind.state.map_kettle(&element.parse("Kettle entry")?)?))
}

extern "C" fn check(kind: Served, config: Text, reply: Reply) -> Status {
    serve(reply, || kind.state.check(&config.parse("config")?))
}

extern "C" fn run(
    kind: Served,
    config: Text,
    host: Handle<HostTable>,
    handed: Text,
    given: Rows,
    rows: &mut Rows,
    reply: Reply,
) -> Status {
    serve(reply, || {
        let mut handed: Outcome = handed.parse("outcome")?;
        handed.rows.batch = lent_rows(given, Maker::Host)?;
        let ending = kind.state.run(&config.parse("config")?, HostRef::retain(host), handed)?;
        answer_with_rows(&ending, &ending.outcome.rows, rows)
    })
}

pub fn entry_type(table: Handle<EntryTable>) -> Result<Arc<dyn EntryType>> {
    let descriptor = table.checked("SamovarEntry")?.descriptor.parse("descriptor")?;
    Ok(Arc::new(ForeignEntry { table, descriptor }))
}

struct ForeignEntry {
    table: Handle<EntryTable>,
    descriptor: EntryDescriptor,
}

impl EntryType for ForeignEntry {
    fn descriptor(&self) -> &EntryDescriptor {
        &self.descriptor
    }

    fn schema(&self) -> Result<Value> {
        let schema = offered!(self.table, schema);
        ask(|reply| schema(self.table, reply))?.parse("schema")
    }

    fn examples(&self) -> Result<Vec<EntryExample>> {
        let Some(examples) = self.table.examples else { return Ok(Vec::new()) };
        ask(|reply| examples(self.table, reply))?.parse("examples")
    }

    fn map_kettle(&self, entry: &Element) -> Result<Value> {
        let (from_kettle, entry) = (offered!(self.table, from_kettle), json(entry)?);
        ask(|reply| from_kettle(self.table, Text::of(&entry), reply))?.parse("config")
    }

    fn check(&self, config: &Value) -> Result<()> {
        let (Some(check), config) = (self.table.check, json(config)?) else { return Ok(()) };
        ask(|reply| check(self.table, Text::of(&config), reply)).map(drop)
    }

    fn run(&self, config: &Value, host: Arc<dyn Host>, handed: Outcome) -> Result<Ending> {
        let (run, config, outcome, host) =
            (offered!(self.table, run), json(config)?, json(&handed)?, HostRef::serve(host));
        let (answer, rows) = lend_batch(&handed.rows.batch, |given| {
            let call = |rows: &mut _, reply| {
                run(self.table, Text::of(&config), host.table(), Text::of(&outcome), given, rows, reply)
            };
            ask_rows(Maker::Plugin, call)
        })?;
        if let Ok(success) = answer.parse("outcome") {
            return Ok(Ending { outcome: Outcome { success, ..handed }, stops_job: false });
        }
        let mut ending: Ending = answer.parse("outcome")?;
        ending.outcome.rows.batch = rows.unwrap_or_default();
        Ok(ending)
    }
}
