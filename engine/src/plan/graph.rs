//! The shape of a run.
//!
//! A **node** is a step copy or a piece of plumbing. A **port** is where one node leaves rows for others. A **stage**
//! is a root, which yields morsels, and the nodes that each morsel then passes through on one thread. Rows get from
//! stage to stage only through queues and global steps. Nodes are numbered so that each comes after those that feed it.

use std::sync::Arc;

use parking_lot::Mutex;
use samovar_plugin_api::{Error, Kind, Outline, Starter};
use serde::{Deserialize, Serialize};

use super::error_output::{Detail, Limits};
use crate::host::StepHost;
use crate::run::{Inlet, LazyColumn, Outlet, Partition, Queue};
use crate::stream::Stream;

pub type NodeId = usize;
pub type PortId = usize;
pub type StageId = usize;
pub type InstanceId = usize;

#[derive(Default)]
pub struct Graph {
    pub instances: Vec<Instance>,
    pub nodes: Vec<Node>,
    pub ports: Vec<Port>,
    pub stages: Vec<Stage>,
    /// The stages, each after those that it needs.
    pub stage_order: Vec<StageId>,
}

/// One logical copy of a step.
pub struct Instance {
    /// The step's position among the planned steps and their metrics.
    pub step: usize,
    pub step_type: String,
    /// It comes from a shared library, so even the values that it gives are checked.
    pub from_library: bool,
    pub outline: Outline,
    pub starter: Mutex<Option<Starter>>,
    pub host: Arc<StepHost>,
    /// By input number. All but the main input of a row-wise, ordered or global step are queues.
    pub inputs: Vec<Option<PortId>>,
    /// The lazy columns of the main input that must be parsed before the step sees them.
    pub parses: Vec<LazyColumn>,
    /// For each field of the main input, whether its column is passed to the step.
    pub given: Vec<bool>,
    pub outputs: Vec<PortId>,
    /// Where rejected rows go, if any hop takes them.
    pub errors: Option<ErrorPort>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ErrorPort {
    pub port: PortId,
    pub details: Vec<Detail>,
    /// Whether an [`Op::Limit`] follows the step.
    pub limited: bool,
}

pub struct Node {
    pub op: Op,
    pub stage: StageId,
    /// The step that it is part of or leads into, which its errors name.
    pub step: usize,
    pub inputs: Vec<PortId>,
    pub outputs: Vec<PortId>,
    /// It goes on after the run has failed, so that rejected rows reach their writer.
    pub evidence: bool,
    /// It needs all its rows for their own sake, not only for the nodes after it.
    pub end_in_itself: bool,
}

pub enum Op {
    /// Root: reads the splits of a source, or of a global step that has all its input.
    Read(InstanceId),
    /// Root: advances a merging step.
    Merge(InstanceId),
    /// Root: gives the rows of its queues, one queue after the other.
    Drain,
    /// Root: gives the morsels that another process has sent.
    Receive(Box<dyn Inlet>),
    /// Sends what a morsel has on its inputs to another process.
    Send(Box<dyn Outlet>),
    /// Passes rows to a row-wise, ordered or global step.
    Process(InstanceId),
    /// Fails once the step just before it has rejected too many rows.
    Limit(Limits),
    /// Turns lazy columns into values.
    Parse(Vec<LazyColumn>),
    /// Fails when a row arrives.
    Refuse(Error),
    /// Deals rows to its outputs in turn.
    Deal,
    /// Sends each row to the output that the value of a field picks.
    Partition(Partition),
    /// Joins branches of one stream by the positions of their rows.
    Interleave,
    /// Puts rows in the queue of its output.
    Enqueue,
    /// Keeps up to this many rows for the caller.
    Collect {
        limit: usize,
        /// What the rows go by, if not by the name of their step.
        name: Option<String>,
    },
}

pub struct Port {
    pub stream: Stream,
    /// The stage that fills it.
    pub stage: StageId,
    /// For each field, whether any node needs its column.
    pub needed: Vec<bool>,
    /// The nodes that take its rows, in rising order.
    pub takers: Vec<NodeId>,
    /// Where its rows wait, if another stage takes them.
    pub queue: Option<Arc<Queue>>,
}

#[derive(Default)]
pub struct Stage {
    /// The root comes first.
    pub nodes: Vec<NodeId>,
    /// The stages that must have ended before it starts.
    pub after: Vec<StageId>,
    /// Those, and the stages whose queues it reads as they fill.
    pub needs: Vec<StageId>,
    /// The queues that it fills.
    pub fills: Vec<PortId>,
}

impl Graph {
    pub fn root(&self, stage: StageId) -> &Node {
        &self.nodes[self.stages[stage].nodes[0]]
    }

    /// Works out anew which nodes take each port, and which queues each stage fills, from the nodes that the stages list.
    pub fn relink(&mut self) {
        self.ports.iter_mut().for_each(|port| port.takers.clear());
        for (id, stage) in self.stages.iter_mut().enumerate() {
            stage.fills.clear();
            for &node in &stage.nodes {
                let Node { op, inputs, outputs, .. } = &self.nodes[node];
                inputs.iter().for_each(|port| self.ports[*port].takers.push(node));
                outputs.iter().for_each(|port| self.ports[*port].stage = id);
                stage.fills.extend(outputs.iter().filter(|_| matches!(op, Op::Enqueue)));
            }
        }
        self.ports.iter_mut().for_each(|port| port.takers.sort_unstable());
    }

    /// Whether morsels must pass the node one at a time, in their order.
    pub fn is_ordered(&self, node: &Node) -> bool {
        match node.op {
            Op::Process(instance) => self.instances[instance].outline.kind == Kind::Ordered,
            Op::Limit(_) | Op::Deal | Op::Enqueue | Op::Send(_) | Op::Collect { .. } => true,
            Op::Read(_)
            | Op::Merge(_)
            | Op::Drain
            | Op::Receive(_)
            | Op::Parse(_)
            | Op::Refuse(_)
            | Op::Partition(_)
            | Op::Interleave => false,
        }
    }
}

impl Node {
    pub fn instance(&self) -> Option<InstanceId> {
        match self.op {
            Op::Read(instance) | Op::Merge(instance) | Op::Process(instance) => Some(instance),
            _ => None,
        }
    }
}
