//! Starts the steps of a stage, and gets morsels from its root.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use samovar_plugin_api::{Error, Kind, Need, Output, Result, Start, Work};

use super::chunk::Chunk;
use super::exchange::broken;
use super::failure::Fault;
use super::morsel::Morsel;
use super::queue::{End, Popped};
use super::sample::Sampling;
use super::{Run, guarded};
use crate::plan::graph::{InstanceId, NodeId, Op, PortId, StageId};

/// A step that wants a call later rests for this part of the time that it has waited so far, within these bounds.
const REST_PARTS: u32 = 16;
const SHORTEST_REST: Duration = Duration::from_micros(100);
const LONGEST_REST: Duration = Duration::from_millis(20);

/// How far the root of a stage has come.
#[derive(Default)]
pub struct Progress {
    /// How many morsels it has given.
    pub morsels: u64,
    ended: bool,
    /// Which of its queues a drain is at.
    queue: usize,
    /// The input that a merging step has asked for.
    asked: Option<usize>,
    /// Since when a merging step has only asked for calls later.
    waiting_since: Option<Instant>,
    pub sampling: Option<Sampling>,
}

pub enum Fed {
    Morsel(Box<Morsel>),
    /// A queue has no rows yet.
    Starved,
    /// The root wants no call before then.
    Resting(Instant),
    Ended,
}

impl Run<'_> {
    /// Starts the steps in order, up to the first that fails.
    pub(super) fn start(&self, stage: StageId) {
        let failed = self.has_failed();
        for &id in &self.graph.stages[stage].nodes {
            let node = &self.graph.nodes[id];
            let Some(instance) = node.instance().filter(|_| node.evidence || !failed) else { continue };
            let started = self.call(id, || match (&node.op, self.graph.instances[instance].outline.kind) {
                (Op::Read(_), Kind::Global) => self.finish_global(instance),
                _ => self.start_step(instance),
            });
            if let Err(error) = started {
                self.stages[stage].progress.lock().ended = true;
                return self.fail(&mut Morsel::new(stage, 0), id, Fault::InStep, error);
            }
        }
    }

    fn start_step(&self, id: InstanceId) -> Result<()> {
        let instance = &self.graph.instances[id];
        let wanted = |(number, port): (usize, &PortId)| match &self.graph.ports[*port] {
            port if number > 0 && port.takers.is_empty() => Vec::new(),
            port if port.needed.is_empty() => vec![false],
            port => port.needed.clone(),
        };
        let rejects = instance.errors.as_ref().map(|_| vec![true]);
        let wanted = instance.outputs.iter().enumerate().map(wanted).chain(rejects).collect();
        let start = Start { host: instance.host.clone(), wanted };
        let starter = instance.starter.lock().take().ok_or_else(|| Error::new("the step was started twice"))?;
        *self.instances[id].work.lock() = Some(starter(start)?.into());
        Ok(())
    }

    fn finish_global(&self, instance: InstanceId) -> Result<()> {
        let mut out = Output::default();
        self.work(instance)?.finish(&mut out)?;
        let is_silent = out.rows.is_empty() && out.rejects.is_empty();
        if is_silent { Ok(()) } else { Err(broken("it is global, and gives rows in `finish`, not in `read`")) }
    }

    pub(super) fn work(&self, instance: InstanceId) -> Result<Arc<dyn Work>> {
        self.instances[instance].work.lock().clone().ok_or_else(|| Error::new("the step has not started"))
    }

    /// Runs some of a step's code, on its time.
    pub(super) fn call<T>(&self, node: NodeId, call: impl FnOnce() -> Result<T>) -> Result<T> {
        self.metrics.0[self.graph.nodes[node].step].timed(|| guarded(call))
    }

    /// The stage's next morsel. A source is read by many threads at once; any other root by one.
    pub(super) fn feed(&self, stage: StageId) -> Fed {
        let (id, state) = (self.graph.stages[stage].nodes[0], &self.stages[stage]);
        let node = &self.graph.nodes[id];
        let mut progress = state.progress.lock();
        let after_failure = self.has_failed();
        let unwanted = !self.appetite.is_hungry(id) || after_failure && !node.evidence;
        if progress.ended || unwanted || state.last_morsel.load(Relaxed) < progress.morsels {
            progress.ended = true;
            return Fed::Ended;
        }
        let mut morsel = Box::new(Morsel { after_failure, ..Morsel::new(stage, progress.morsels) });
        let mut out = Output::default();
        let fed = match node.op {
            Op::Read(instance) => match self.call(id, || self.work(instance)?.split(morsel.number)) {
                Ok(Some(split)) => {
                    progress.morsels += 1;
                    progress.sampling = progress.sampling.take().or_else(|| self.sampling(instance));
                    // A sample is read by one thread at a time, which knows how many rows came before.
                    let mut held = progress.sampling.is_some().then_some(progress);
                    let read = self.call(id, || self.work(instance)?.read(split, &mut out));
                    self.take_root_rows(&mut morsel, id, out, read);
                    if let Some(Progress { sampling: Some(sampling), ended, .. }) = held.as_deref_mut() {
                        *ended = self.cut_to_sample(sampling, &mut morsel);
                    }
                    return Fed::Morsel(morsel);
                }
                other => other.map(|_| Some(Fed::Ended)),
            },
            Op::Merge(instance) => self.call(id, || self.merge(stage, instance, &mut progress, &mut out)),
            Op::Receive(ref inlet) => Ok(self.receive(&**inlet, id, &mut morsel)),
            _ => self.drain(&mut progress, &mut morsel),
        };
        progress.ended |= matches!(fed, Ok(Some(Fed::Ended)) | Err(_));
        if let Ok(Some(no_rows)) = fed {
            return no_rows;
        }
        progress.morsels += 1;
        match node.op {
            Op::Drain | Op::Receive(_) => {
                fed.err().into_iter().for_each(|error| self.fail(&mut morsel, id, Fault::InStep, error))
            }
            _ => self.take_root_rows(&mut morsel, id, out, fed.map(drop)),
        }
        Fed::Morsel(morsel)
    }

    /// The rows that a root gave before it broke still count.
    fn take_root_rows(&self, morsel: &mut Morsel, node: NodeId, out: Output, outcome: Result<()>) {
        match (self.deliver_root(morsel, node, out), outcome) {
            (Ok(()), Ok(())) => {}
            (Ok(()), Err(error)) => self.fail(morsel, node, Fault::AfterRows, error),
            (Err(_), Err(error)) | (Err(error), Ok(())) => self.fail(morsel, node, Fault::InStep, error),
        }
    }

    fn pop(&self, stage: StageId, port: PortId) -> Result<Popped> {
        *self.stages[stage].asking.lock() = Some(port);
        self.queue(port).pop()
    }

    /// Fills `morsel` from the queues, or says why not.
    fn drain(&self, progress: &mut Progress, morsel: &mut Morsel) -> Result<Option<Fed>> {
        let node = self.graph.root(morsel.stage);
        while let Some(&port) = node.inputs.get(progress.queue) {
            match self.pop(morsel.stage, port)? {
                Popped::NotYet => return Ok(Some(Fed::Starved)),
                Popped::Ended(_) => progress.queue += 1,
                Popped::Rows(batch, locator) => {
                    (morsel.rows, morsel.locator) = (batch.len, locator);
                    morsel.put(node.outputs[0], Some(Chunk::of_batch(batch)));
                    return Ok(None);
                }
            }
        }
        Ok(Some(Fed::Ended))
    }

    /// Advances a merging step until it has put rows in `out`, or says why it has not.
    fn merge(&self, stage: StageId, id: InstanceId, progress: &mut Progress, out: &mut Output) -> Result<Option<Fed>> {
        let (instance, work) = (&self.graph.instances[id], self.work(id)?);
        while out.rows.is_empty() {
            if progress.ended || self.resources.cancelled() {
                return Ok(Some(Fed::Ended));
            }
            if let Some(input) = progress.asked {
                let lacks = || broken(format!("it asks for input {input}, which it lacks"));
                let port = *instance.inputs.get(input).ok_or_else(lacks)?;
                match port.map_or(Ok(Popped::Ended(End::Complete)), |port| self.pop(stage, port))? {
                    Popped::NotYet => return Ok(Some(Fed::Starved)),
                    Popped::Ended(End::Cut) => return Ok(Some(Fed::Ended)),
                    Popped::Ended(End::Complete) => work.receive(input, None)?,
                    Popped::Rows(batch, _) => {
                        self.metrics.0[instance.step].read.add(batch.len);
                        work.receive(input, Some(batch))?;
                    }
                }
            }
            let need = work.advance(out)?;
            progress.asked = if let Need::Input(input) = need { Some(input) } else { None };
            progress.ended = need == Need::Done;
            *self.stages[stage].asking.lock() = progress.asked.and_then(|input| *instance.inputs.get(input)?);
            if need == Need::Later && out.rows.is_empty() {
                let waited = progress.waiting_since.get_or_insert_with(Instant::now).elapsed();
                return Ok(Some(Fed::Resting(
                    Instant::now() + (waited / REST_PARTS).clamp(SHORTEST_REST, LONGEST_REST),
                )));
            }
            progress.waiting_since = None;
        }
        Ok(None)
    }
}
