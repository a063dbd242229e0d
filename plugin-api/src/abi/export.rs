//! The plugin's side of a step: serves a [`StepType`] and its [`Work`] through the table.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::columns::{Maker, take_batch};
use super::host::{HostRef, HostTable};
use super::output::deliver;
use super::planner::PlannerTable;
use super::pointers::{Handle, Text, json, release};
use super::reply::{Answer, Reply, Status, quietly, serve};
use super::step::{In, NEED_CALL, NEED_LATER, NEED_NOTHING, Out, StepTable};
use crate::{Error, Need, Prepared, Result, Split, Start, Starter, StepType, Work};

type Served = Handle<StepTable<Arc<dyn StepType>, Planned, Slot>>;
type Step = Handle<Planned>;
/// Emptied by `process_in_order`, and released by the host either way.
type Slot = Mutex<Option<Prepared>>;

struct Planned {
    starter: Mutex<Option<Starter>>,
    work: OnceLock<Box<dyn Work>>,
}

impl Planned {
    fn work(&self) -> Result<&dyn Work> {
        self.work.get().map(Box::as_ref).ok_or_else(|| Error::new("the step was used before it started"))
    }
}

pub fn serve_step(state: Arc<dyn StepType>) -> Result<Handle<StepTable>> {
    let table = StepTable {
        size: size_of::<StepTable>(),
        descriptor: Text::of(json(state.descriptor())?.leak()),
        schema: Some(schema),
        examples: Some(examples),
        from_kettle: Some(from_kettle),
        plan: Some(plan),
        start: Some(start),
        split: Some(split),
        read: Some(read),
        process: Some(process),
        prepare: Some(prepare),
        process_in_order: Some(process_in_order),
        release_prepared: Some(release),
        advance: Some(advance),
        receive: Some(receive),
        finish: Some(finish),
        commit: Some(commit),
        abort: Some(abort),
        release: Some(release),
        infer: Some(infer),
        review: Some(review),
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
    serve(reply, || Answer::json(&kind.state.map_kettle(&element.parse("Kettle step")?)?))
}

extern "C" fn review(kind: Served, element: Text, reply: Reply) -> Status {
    serve(reply, || Answer::json(&kind.state.review(&element.parse("element")?)?))
}

extern "C" fn infer(kind: Served, host: Handle<HostTable>, probe: Text, reply: Reply) -> Status {
    serve(reply, || Answer::json(&kind.state.infer(&probe.parse("probe")?, HostRef::retain(host))?))
}

extern "C" fn plan(kind: Served, planner: Handle<PlannerTable>, step: &mut Step, reply: Reply) -> Status {
    serve(reply, || {
        let (config, inputs) = (planner.config.parse("config")?, planner.inputs.parse("inputs")?);
        let plan = kind.state.plan(&config, inputs, HostRef::retain(planner.host))?;
        let outline = Answer::json(&plan.outline)?;
        *step = Handle::new(Planned { starter: Mutex::new(Some(plan.start)), work: OnceLock::new() });
        Ok(outline)
    })
}

extern "C" fn start(step: Step, host: Handle<HostTable>, wanted: Text, reply: Reply) -> Status {
    serve(reply, || {
        let starter = step.starter.lock().take().ok_or_else(|| Error::new("the step was started twice"))?;
        let work = starter(Start { host: HostRef::retain(host), wanted: wanted.parse("wanted columns")? })?;
        step.work.get_or_init(|| work);
        Ok(())
    })
}

extern "C" fn split(step: Step, split: &mut Split, exists: &mut bool, reply: Reply) -> Status {
    serve(reply, || {
        let found = step.work()?.split(split.number)?;
        (*split, *exists) = (found.unwrap_or_default(), found.is_some());
        Ok(())
    })
}

extern "C" fn read(step: Step, split: &Split, out: Out, reply: Reply) -> Status {
    serve(reply, || deliver(out, |out| step.work()?.read(*split, out)))
}

extern "C" fn process(step: Step, batch: In, out: Out, reply: Reply) -> Status {
    serve(reply, || deliver(out, |out| step.work()?.process(&take_batch(batch, Maker::Host)?, out)))
}

extern "C" fn prepare(step: Step, batch: In, slot: &mut Handle<Slot>, reply: Reply) -> Status {
    serve(reply, || {
        *slot = Handle::new(Mutex::new(Some(step.work()?.prepare(&take_batch(batch, Maker::Host)?)?)));
        Ok(())
    })
}

extern "C" fn process_in_order(step: Step, batch: In, slot: Handle<Slot>, out: Out, reply: Reply) -> Status {
    serve(reply, || {
        let prepared = slot.lock().take().ok_or_else(|| Error::new("the batch was processed twice"))?;
        deliver(out, |out| step.work()?.process_in_order(&take_batch(batch, Maker::Host)?, prepared, out))
    })
}

extern "C" fn advance(step: Step, out: Out, need: &mut i64, reply: Reply) -> Status {
    serve(reply, || {
        *need = match deliver(out, |out| step.work()?.advance(out))? {
            Need::Input(input) => input as i64,
            Need::Call => NEED_CALL,
            Need::Later => NEED_LATER,
            Need::Done => NEED_NOTHING,
        };
        Ok(())
    })
}

extern "C" fn receive(step: Step, input: usize, batch: In, reply: Reply) -> Status {
    let batch = || (!batch.is_null()).then(|| take_batch(batch, Maker::Host)).transpose();
    serve(reply, || step.work()?.receive(input, batch()?))
}

extern "C" fn finish(step: Step, out: Out, reply: Reply) -> Status {
    serve(reply, || deliver(out, |out| step.work()?.finish(out)))
}

extern "C" fn commit(step: Step, reply: Reply) -> Status {
    serve(reply, || step.work()?.commit())
}

extern "C" fn abort(step: Step) {
    quietly(|| step.work.get().map(|work| work.abort()));
}
