//! Pushes a morsel through the nodes of its stage.
//!
//! At an ordered node a morsel whose turn has not come is parked, and its thread goes on to other work. The morsel
//! before it hands it back to the scheduler on leaving that node.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use samovar_plugin_api::{Batch, Error, Kind, Output, Result};

use super::Run;
use super::chunk::Chunk;
use super::exchange::Presented;
use super::failure::Fault;
use super::lazy::LazyColumn;
use super::morsel::Morsel;
use super::places::Relocated;
use super::queue::End;
use super::rejects::Count;
use crate::plan::graph::{InstanceId, NodeId, Op, PortId};

/// What an ordered node keeps from one morsel to the next.
#[derive(Default)]
pub struct NodeState {
    turns: Mutex<Turns>,
    /// Locked only by the morsel whose turn it is.
    pub memory: Mutex<Memory>,
}

#[derive(Default)]
struct Turns {
    next: u64,
    parked: HashMap<u64, Box<Morsel>>,
}

#[derive(Default)]
pub struct Memory {
    /// How many rows it has dealt, collected or seen pass.
    rows: usize,
    count: Count,
    pub collected: Vec<Batch>,
}

impl Run<'_> {
    /// Gives the morsel back once it has passed all nodes, unless it was parked. `resume` takes those that it frees.
    pub(super) fn push(&self, mut morsel: Box<Morsel>, resume: &dyn Fn(Box<Morsel>)) -> Option<Box<Morsel>> {
        while let Some(&id) = self.graph.stages[morsel.stage].nodes.get(morsel.next) {
            self.attempt(&mut morsel, id, Self::in_parallel);
            if self.graph.is_ordered(&self.graph.nodes[id]) {
                let mut turns = self.nodes[id].turns.lock();
                if turns.next != morsel.number {
                    turns.parked.insert(morsel.number, morsel);
                    return None;
                }
                drop(turns);
                self.attempt(&mut morsel, id, Self::in_order);
                let mut turns = self.nodes[id].turns.lock();
                turns.next += 1;
                let freed = turns.parked.remove(&(morsel.number + 1));
                drop(turns);
                freed.into_iter().for_each(resume);
            }
            morsel.next += 1;
        }
        Some(morsel)
    }

    fn attempt(&self, morsel: &mut Morsel, id: NodeId, share: fn(&Self, &mut Morsel, NodeId) -> Result<()>) {
        if !morsel.closing && morsel.number > self.stages[morsel.stage].last_morsel.load(Relaxed) {
            return morsel.clear();
        }
        let node = &self.graph.nodes[id];
        if morsel.after_failure && !node.evidence {
            if morsel.closing && matches!(node.op, Op::Enqueue) {
                self.queue(node.outputs[0]).close(End::Cut);
            }
        } else if let Err(error) = share(self, morsel, id) {
            self.fail(morsel, id, Fault::InStep, error);
        }
    }

    /// The rows on `port`. Its last taker removes them, which frees their memory early.
    pub(super) fn take(&self, morsel: &mut Morsel, node: NodeId, port: PortId) -> Option<Chunk> {
        let inputs = &self.graph.nodes[node].inputs;
        let is_last =
            self.graph.ports[port].takers.last() == Some(&node) && inputs.iter().filter(|to| **to == port).count() == 1;
        if is_last { morsel.ports.remove(&port) } else { morsel.ports.get(&port).cloned() }
    }

    /// The share of a node's work that needs no turn. For a morsel that was parked there, it is done already.
    fn in_parallel(&self, morsel: &mut Morsel, id: NodeId) -> Result<()> {
        let node = &self.graph.nodes[id];
        match &node.op {
            Op::Process(instance) if morsel.prepared.is_none() => self.process(morsel, id, *instance)?,
            Op::Parse(columns) => {
                if let Some(chunk) = self.take(morsel, id, node.inputs[0]) {
                    let (parsed, rejects) = LazyColumn::parse(columns, chunk)?;
                    morsel.put(node.outputs[0], Some(parsed.clone()));
                    self.fail_on_first(morsel, id, &parsed, rejects);
                }
            }
            Op::Refuse(error) => {
                if let Some(chunk) = self.take(morsel, id, node.inputs[0]) {
                    self.fail(morsel, id, Fault::InRow(chunk.position(0)), error.clone());
                }
            }
            Op::Partition(partition) => {
                if let Some(chunk) = self.take(morsel, id, node.inputs[0]) {
                    let shares = node.outputs.iter().zip(partition.split(&chunk, node.outputs.len())?);
                    shares.filter(|(_, share)| share.len > 0).for_each(|(port, share)| morsel.put(*port, Some(share)));
                }
            }
            Op::Interleave => {
                let needed = &self.graph.ports[node.outputs[0]].needed;
                let mut branches: Vec<Chunk> = node.inputs.iter().filter_map(|to| self.take(morsel, id, *to)).collect();
                for branch in &mut branches {
                    branch
                        .columns
                        .iter_mut()
                        .zip(needed)
                        .filter(|(_, needed)| !**needed)
                        .for_each(|(to, _)| *to = None);
                }
                morsel.put(node.outputs[0], Chunk::interleave(branches)?);
            }
            _ => {}
        }
        Ok(())
    }

    fn process(&self, morsel: &mut Morsel, id: NodeId, instance: InstanceId) -> Result<()> {
        let step = &self.graph.instances[instance];
        let Some(chunk) = self.take(morsel, id, self.graph.nodes[id].inputs[0]) else { return Ok(()) };
        if self.appetite.is_satisfied(id) {
            return Ok(());
        }
        self.call(id, || {
            let (work, shown) = (self.work(instance)?, Presented::new(step, chunk, morsel.number)?);
            let batch = Some(&shown.batch).filter(|batch| batch.len > 0);
            if step.outline.kind == Kind::Ordered {
                let prepared = batch.map(|batch| work.prepare(batch)).transpose()?;
                morsel.prepared = Some((shown, prepared));
                return Ok(());
            }
            let mut out = Output::default();
            match batch.map_or(Ok(()), |batch| work.process(batch, &mut out)) {
                Ok(()) => self.deliver(morsel, id, Some(shown), out),
                Err(error) => self.fail_at_row(morsel, id, instance, &shown, error),
            }
        })
    }

    /// Fails the run at the row that a step's error names. An error that names none is given back.
    fn fail_at_row(
        &self,
        morsel: &mut Morsel,
        id: NodeId,
        step: InstanceId,
        shown: &Presented,
        error: Error,
    ) -> Result<()> {
        let Some((input, row)) = error.row.and_then(|row| shown.find(row)) else { return Err(error) };
        self.instances[step].broken.store(true, Relaxed);
        self.fail(morsel, id, Fault::InRow(input.position(row)), self.with_values(error, id, input, row));
        Ok(())
    }

    fn in_order(&self, morsel: &mut Morsel, id: NodeId) -> Result<()> {
        let node = &self.graph.nodes[id];
        let mut memory = self.nodes[id].memory.lock();
        match &node.op {
            Op::Process(instance) => self.call(id, || self.process_in_order(morsel, id, *instance))?,
            Op::Limit(limits) => match morsel.tally.take().map(|tally| memory.count.add(limits, tally)) {
                Some(Err((fault, error))) => self.fail(morsel, id, fault, error),
                _ if morsel.closing => memory.count.finish(limits)?,
                _ => {}
            },
            Op::Deal => {
                let Some(chunk) = self.take(morsel, id, node.inputs[0]) else { return Ok(()) };
                let hands = node.outputs.len();
                for first in 0..hands.min(chunk.len) {
                    let rows = (first as u32..chunk.len as u32).step_by(hands).collect();
                    morsel.put(node.outputs[(memory.rows + first) % hands], Some(chunk.pick(&rows)));
                }
                memory.rows += chunk.len;
            }
            Op::Enqueue => {
                let (queue, needed) = (self.queue(node.outputs[0]), &self.graph.ports[node.outputs[0]].needed);
                let chunk = self.take(morsel, id, node.inputs[0]).filter(|_| self.appetite.is_hungry(id));
                let pushed = chunk.map_or(Ok(()), |chunk| {
                    let relocated = Relocated { morsel: morsel.locator.clone(), positions: chunk.positions.clone() };
                    let locator = (queue.located && morsel.locator.is_some()).then(|| Arc::new(relocated) as _);
                    queue.push(chunk.to_batch(morsel.number, needed)?, locator)
                });
                if morsel.closing {
                    queue.close(if pushed.is_ok() { End::Complete } else { End::Cut });
                }
                pushed?;
            }
            Op::Send(outlet) => {
                self.send(&**outlet, id, morsel, memory.rows)?;
                memory.rows += morsel.rows;
            }
            Op::Collect { limit, .. } => {
                let room = limit - memory.rows;
                let Some(chunk) = self.take(morsel, id, node.inputs[0]).filter(|_| room > 0) else { return Ok(()) };
                let chunk = if chunk.len > room { chunk.filter(|row| row < room) } else { chunk };
                memory.rows += chunk.len;
                memory.collected.push(chunk.to_batch(morsel.number, &self.graph.ports[node.inputs[0]].needed)?);
                if memory.rows == *limit {
                    self.satisfy(morsel, id);
                    // Only a preview has a limit, and it need not wait for a query that is slow to give more.
                    self.resources.stop.fail();
                }
            }
            Op::Read(_)
            | Op::Merge(_)
            | Op::Drain
            | Op::Receive(_)
            | Op::Parse(_)
            | Op::Refuse(_)
            | Op::Partition(_)
            | Op::Interleave => {}
        }
        Ok(())
    }

    fn process_in_order(&self, morsel: &mut Morsel, id: NodeId, instance: InstanceId) -> Result<()> {
        let (mut out, mut shown) = (Output::default(), None);
        let waiting = morsel.prepared.take().filter(|_| !self.appetite.is_satisfied(id));
        let Ok(work) = self.work(instance) else { return Ok(()) };
        if let Some((presented, prepared)) = waiting {
            let processed = prepared.map(|prepared| work.process_in_order(&presented.batch, prepared, &mut out));
            if let Some(Err(error)) = processed {
                return self.fail_at_row(morsel, id, instance, &presented, error);
            }
            shown = Some(presented);
        }
        if morsel.closing && !self.instances[instance].broken.load(Relaxed) {
            work.finish(&mut out)?;
            self.instances[instance].finished.store(true, Relaxed);
        }
        if out.satisfied {
            self.satisfy(morsel, id);
        }
        self.deliver(morsel, id, shown, out)
    }

    fn satisfy(&self, morsel: &Morsel, node: NodeId) {
        self.appetite.satisfy(self.graph, node, morsel.number);
        if let Some(last) = self.appetite.last_wanted(self.graph, morsel.stage) {
            self.stages[morsel.stage].last_morsel.fetch_min(last, Relaxed);
        }
    }
}
