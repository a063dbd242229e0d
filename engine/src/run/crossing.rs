//! Morsels that go from one process to another, in the middle of their stage or between two.

use samovar_plugin_api::Result;

use super::Run;
use super::chunk::{Chunk, NO_POSITION};
use super::failure::Failure;
use super::morsel::Morsel;
use super::places::Locator;
use super::roots::Fed;
use crate::plan::graph::{Graph, NodeId, Op};
use crate::spread::Order;
use crate::{Metrics, Problem};

/// What is left of a morsel where it crosses.
#[derive(Default)]
pub struct Crossing {
    /// By the node's ports.
    pub chunks: Vec<Option<Chunk>>,
    pub locator: Locator,
    pub origin: Origin,
}

/// Where a morsel stood before it crossed.
#[derive(Clone, Copy, Default)]
pub struct Origin {
    pub order: Order,
    /// How many rows its first root gave before it, if rows have numbers.
    pub rows_before: Option<u64>,
}

pub trait Inlet: Send + Sync {
    /// The next morsel. A failure upstream comes after the rows before it, as it would in one process.
    fn next(&self, graph: &Graph, metrics: &Metrics) -> Result<Option<Crossing>, Box<Problem>>;
}

pub trait Outlet: Send + Sync {
    fn send(&self, crossing: Crossing) -> Result<()>;

    fn close(&self) -> Result<()>;
}

impl Run<'_> {
    /// Fills `morsel`, or says that there is no more.
    pub(super) fn receive(&self, inlet: &dyn Inlet, node: NodeId, morsel: &mut Morsel) -> Option<Fed> {
        match inlet.next(self.graph, self.metrics) {
            Ok(None) => return Some(Fed::Ended),
            Ok(Some(Crossing { chunks, locator, origin })) => {
                (morsel.locator, morsel.origin) = (locator, origin);
                self.graph.nodes[node].outputs.iter().zip(chunks).for_each(|(port, chunk)| morsel.put(*port, chunk));
            }
            Err(problem) => {
                let (position, error) = (Some(NO_POSITION), problem.error.clone());
                let failure = Failure {
                    node,
                    morsel: morsel.number,
                    rows_before: None,
                    position,
                    error,
                    passed: Some(problem),
                    is_hindered: self.resources.stop.is_due(),
                };
                self.record(morsel.stage, failure);
            }
        }
        None
    }

    /// `counted` is the count of rows in the morsels that have passed the node.
    pub(super) fn send(&self, outlet: &dyn Outlet, node: NodeId, morsel: &mut Morsel, counted: usize) -> Result<()> {
        let chunks: Vec<_> = self.graph.nodes[node].inputs.iter().map(|port| self.take(morsel, node, *port)).collect();
        if chunks.iter().any(Option::is_some) {
            let rows_before = self.rows_before(morsel.stage, morsel.origin.rows_before, || counted);
            let origin = Origin { rows_before, ..morsel.origin };
            outlet.send(Crossing { chunks, locator: morsel.locator.clone(), origin })?;
        }
        if morsel.closing { outlet.close() } else { Ok(()) }
    }

    /// How many rows came before a morsel of `stage`: as it was `told` if it has crossed, and otherwise as `counted` here.
    pub(super) fn rows_before(&self, stage: usize, told: Option<u64>, counted: impl FnOnce() -> usize) -> Option<u64> {
        match self.graph.root(stage).op {
            Op::Drain => None,
            Op::Receive(_) => told,
            _ => Some(counted() as u64),
        }
    }
}
