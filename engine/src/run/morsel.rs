//! One morsel on its way through the nodes of a stage.

use std::collections::HashMap;

use samovar_plugin_api::{Error, Prepared};

use super::chunk::Chunk;
use super::crossing::Origin;
use super::exchange::Presented;
use super::places::Locator;
use crate::plan::graph::{PortId, StageId};

#[derive(Default)]
pub struct Morsel {
    pub stage: StageId,
    /// Its position among the stage's morsels, which is its turn at each ordered node.
    pub number: u64,
    /// How many rows the root gave.
    pub rows: usize,
    /// The position, among the stage's nodes, of the one that it comes to next.
    pub next: usize,
    /// It is the stage's last, starts with no rows, and finishes each step that it passes.
    pub closing: bool,
    /// The run had failed before it started, so only the nodes that keep the evidence see it.
    pub after_failure: bool,
    pub locator: Locator,
    pub origin: Origin,
    /// The rows on each port that a later node takes. A port with no rows is absent.
    pub ports: HashMap<PortId, Chunk>,
    /// The parallel share of the ordered step at which it waits.
    pub prepared: Option<(Presented, Option<Prepared>)>,
    /// What the step just before a limit rejected.
    pub tally: Option<Tally>,
}

pub struct Tally {
    pub read: usize,
    /// Each rejected row's index among those read, its position, and its first error.
    pub rejected: Vec<(usize, u32, Error)>,
}

impl Morsel {
    pub fn new(stage: StageId, number: u64) -> Self {
        Self { stage, number, next: 1, ..Self::default() }
    }

    pub fn put(&mut self, port: PortId, chunk: Option<Chunk>) {
        self.ports.extend(chunk.filter(|chunk| chunk.len > 0).map(|chunk| (port, chunk)));
    }

    /// Drops the rows at `position` and after, as if the input had ended there.
    pub fn cut(&mut self, position: u32) {
        for (port, chunk) in std::mem::take(&mut self.ports) {
            self.put(port, Some(chunk.filter(|row| chunk.position(row) < position)));
        }
    }

    pub fn clear(&mut self) {
        self.ports.clear();
        self.prepared = None;
        self.tally = None;
    }
}
