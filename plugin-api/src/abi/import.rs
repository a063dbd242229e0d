//! The host's side of a step: turns the table back into a [`StepType`] and its [`Work`].

use std::ffi::c_void;
use std::sync::Arc;

use serde_json::Value;

use super::columns::lend_batch;
use super::host::{HostRef, HostTable};
use super::output::collect;
use super::planner::outline_of;
use super::pointers::{Handle, Text, json};
use super::reply::ask;
use super::step::{FIRST_SIZE, NEED_CALL, NEED_LATER, NEED_NOTHING, StepTable, offered};
use crate::inference::{Inference, Probe};
use crate::kettle::{Element, Mapped, Review};
use crate::{
    Batch, Descriptor, Error, Example, Host, Input, Need, Output, Plan, Prepared, Result, Split, Start, StepType, Work,
};

pub fn step_type(given: Handle<StepTable>) -> Result<Arc<dyn StepType>> {
    // SAFETY: all members past the first size are optional functions.
    let table = unsafe { given.padded("SamovarStep", FIRST_SIZE) }?;
    Ok(Arc::new(ForeignType { given, table, descriptor: table.descriptor.parse("descriptor")? }))
}

struct ForeignType {
    /// The plugin's own table, which its functions are called with. It may be of an earlier version, so it is not read.
    given: Handle<StepTable>,
    table: Handle<StepTable>,
    descriptor: Descriptor,
}

impl StepType for ForeignType {
    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    fn schema(&self) -> Result<Value> {
        let schema = offered!(self.table, schema);
        ask(|reply| schema(self.given, reply))?.parse("schema")
    }

    fn examples(&self) -> Result<Vec<Example>> {
        let Some(examples) = self.table.examples else { return Ok(Vec::new()) };
        ask(|reply| examples(self.given, reply))?.parse("examples")
    }

    fn map_kettle(&self, step: &Element) -> Result<Mapped> {
        let (from_kettle, step) = (offered!(self.table, from_kettle), json(step)?);
        ask(|reply| from_kettle(self.given, Text::of(&step), reply))?.parse("config")
    }

    fn review(&self, step: &Element) -> Result<Review> {
        let Some(review) = self.table.review else { return Ok(Review::default()) };
        let element = json(step)?;
        ask(|reply| review(self.given, Text::of(&element), reply))?.parse("review")
    }

    fn infer(&self, probe: &Probe, host: Arc<dyn Host>) -> Result<Inference> {
        let (infer, probe, host) = (offered!(self.table, infer), json(probe)?, HostRef::serve(host));
        ask(|reply| infer(self.given, host.table(), Text::of(&probe), reply))?.parse("inference")
    }

    fn plan(&self, config: &Value, inputs: Vec<Input>, host: Arc<dyn Host>) -> Result<Plan> {
        let plan = offered!(self.table, plan);
        let mut step = ForeignStep { table: self.table, state: Handle::NULL, hosts: Vec::new() };
        let lent = step.lend(host.clone());
        let outline =
            outline_of(config, inputs, host, lent, |planner, reply| plan(self.given, planner, &mut step.state, reply))?;
        Ok(Plan { outline, start: Box::new(|run| step.start(run)) })
    }
}

/// A planned step, and after `start` its work.
struct ForeignStep {
    table: Handle<StepTable>,
    state: Handle<c_void>,
    /// The tables that it was given, which are valid until it is released.
    hosts: Vec<HostRef>,
}

impl ForeignStep {
    fn lend(&mut self, host: Arc<dyn Host>) -> Handle<HostTable> {
        self.hosts.push_mut(HostRef::serve(host)).table()
    }

    fn start(mut self, run: Start) -> Result<Box<dyn Work>> {
        if let Some(start) = self.table.start {
            let (host, wanted) = (self.lend(run.host), json(&run.wanted)?);
            ask(|reply| start(self.state, host, Text::of(&wanted), reply))?;
        }
        Ok(Box::new(self))
    }
}

impl Work for ForeignStep {
    fn split(&self, number: u64) -> Result<Option<Split>> {
        let (call, mut split, mut exists) = (offered!(self.table, split), Split { number, ..Split::default() }, false);
        ask(|reply| call(self.state, &mut split, &mut exists, reply))?;
        Ok(exists.then_some(split))
    }

    fn read(&self, split: Split, out: &mut Output) -> Result<()> {
        let read = offered!(self.table, read);
        collect(out, |out, reply| read(self.state, &split, out, reply))
    }

    fn process(&self, batch: &Batch, out: &mut Output) -> Result<()> {
        let process = offered!(self.table, process);
        lend_batch(batch, |batch| collect(out, |out, reply| process(self.state, batch, out, reply)))
    }

    fn prepare(&self, batch: &Batch) -> Result<Prepared> {
        let mut prepared = Owned { state: Handle::NULL, release: self.table.release_prepared };
        if let Some(prepare) = self.table.prepare {
            lend_batch(batch, |batch| ask(|reply| prepare(self.state, batch, &mut prepared.state, reply)))?;
        }
        Ok(Box::new(prepared))
    }

    fn process_in_order(&self, batch: &Batch, prepared: Prepared, out: &mut Output) -> Result<()> {
        let process = offered!(self.table, process_in_order);
        let prepared =
            prepared.downcast::<Owned>().map_err(|_| Error::new("the batch was prepared by another step"))?;
        lend_batch(batch, |batch| collect(out, |out, reply| process(self.state, batch, prepared.state, out, reply)))
    }

    fn advance(&self, out: &mut Output) -> Result<Need> {
        let (advance, mut need) = (offered!(self.table, advance), NEED_NOTHING);
        collect(out, |out, reply| advance(self.state, out, &mut need, reply))?;
        match need {
            NEED_CALL => Ok(Need::Call),
            NEED_LATER => Ok(Need::Later),
            NEED_NOTHING => Ok(Need::Done),
            0.. => Ok(Need::Input(need as usize)),
            _ => Err(Error::new(format!("the plugin asks for input {need}, which does not exist"))),
        }
    }

    fn receive(&self, input: usize, batch: Option<Batch>) -> Result<()> {
        let receive = offered!(self.table, receive);
        let call = |batch| ask(|reply| receive(self.state, input, batch, reply)).map(drop);
        batch.map_or_else(|| call(Handle::NULL), |batch| lend_batch(&batch, call))
    }

    fn finish(&self, out: &mut Output) -> Result<()> {
        self.table.finish.map_or(Ok(()), |finish| collect(out, |out, reply| finish(self.state, out, reply)))
    }

    fn commit(&self) -> Result<()> {
        self.table.commit.map_or(Ok(()), |commit| ask(|reply| commit(self.state, reply)).map(drop))
    }

    fn abort(&self) {
        if let Some(abort) = self.table.abort {
            abort(self.state);
        }
    }
}

impl Drop for ForeignStep {
    fn drop(&mut self) {
        drop(Owned { state: self.state, release: self.table.release });
    }
}

/// Something that the plugin allocated, if it is not null.
struct Owned {
    state: Handle<c_void>,
    release: Option<extern "C" fn(Handle<c_void>)>,
}

impl Drop for Owned {
    fn drop(&mut self) {
        if let Some(release) = self.release.filter(|_| !self.state.is_null()) {
            release(self.state);
        }
    }
}
