//! A part of a graph as it is sent to workers, and the drawing of one.

use std::collections::HashMap;

use samovar_plugin_api::spread::KeyField;
use samovar_plugin_api::{Error, Field, Input, Type};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Metrics;
use crate::plan::error_output::Limits;
use crate::plan::graph::{ErrorPort, Graph, InstanceId, NodeId, Op, PortId, StageId};
use crate::stream::StreamField;

/// It numbers its own ports, stages and steps. Nodes come after those that feed them.
#[derive(Default, Serialize, Deserialize)]
pub struct Sketch {
    pub ports: Vec<PortSketch>,
    pub nodes: Vec<NodeSketch>,
    /// For each stage, those that it starts after.
    pub stages: Vec<Vec<StageId>>,
    pub steps: Vec<StepSketch>,
    /// The names of all steps of the pipeline.
    pub names: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct PortSketch {
    pub fields: Vec<StreamField>,
    pub needed: Vec<bool>,
    /// If it is a queue, whether its rows keep their places.
    pub queue: Option<bool>,
}

#[derive(Serialize, Deserialize)]
pub struct NodeSketch {
    pub op: OpSketch,
    pub stage: StageId,
    pub step: usize,
    pub inputs: Vec<PortId>,
    pub outputs: Vec<PortId>,
    pub evidence: bool,
    pub end_in_itself: bool,
}

/// See [`Op`].
#[derive(Serialize, Deserialize)]
pub enum OpSketch {
    Read(usize),
    Merge(usize),
    Drain,
    Process(usize),
    Limit(Limits),
    Parse(Vec<usize>),
    Refuse(Error),
    Deal,
    Partition(usize),
    Interleave,
    Enqueue,
    /// Takes the parcels of this inlet.
    Receive(u32),
    /// Takes those of a shipped file, by its position among the sides.
    ReceiveSide(usize),
    Send(Sending),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Sending {
    pub outlet: u32,
    pub route: Route,
    pub places: Places,
}

/// How an outlet gives its rows their buckets.
#[derive(Clone, Serialize, Deserialize)]
pub enum Route {
    /// That of the task's own number.
    Onward,
    /// The same, and it keeps a sample of the keys.
    Sampled(Vec<KeyField>),
    /// By the count of bounds below the key.
    Ranges(Vec<KeyField>, Vec<Vec<u8>>),
    /// By the hash of the key, in as many buckets as there are tasks. The rows can be put back in order.
    Hashes(Vec<KeyField>),
    /// That of the task which has hashed them.
    Back,
    /// By the number in their first field.
    Shares,
}

/// What goes with the rows of where they stood in their files.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Places {
    Nothing,
    Lines,
    Texts,
}

#[derive(Serialize, Deserialize)]
pub struct StepSketch {
    /// Its number in the whole graph.
    pub instance: InstanceId,
    pub step: usize,
    pub step_type: String,
    pub config: Value,
    pub shown: Vec<Input>,
    pub inputs: Vec<Option<PortId>>,
    pub given: Vec<bool>,
    pub outputs: Vec<PortId>,
    pub errors: Option<ErrorPort>,
    pub half: Option<Half>,
}

/// Which part of a [`Halves`](samovar_plugin_api::spread::Spread::Halves) step it is.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Half {
    Gather,
    Merge,
}

impl PortSketch {
    /// That between the halves of a step.
    pub fn of_shares() -> Self {
        let fields = [Field::new("share", Type::Integer), Field::new("state", Type::Binary)];
        Self { fields: fields.map(StreamField::eager).into(), needed: vec![true; 2], queue: None }
    }
}

impl Sketch {
    pub fn new(metrics: &Metrics) -> Self {
        Self { names: metrics.0.iter().map(|step| step.name.clone()).collect(), ..Self::default() }
    }

    pub fn stage(&mut self, after: Vec<StageId>) -> StageId {
        self.stages.push(after);
        self.stages.len() - 1
    }

    pub fn port(&mut self, port: PortSketch) -> PortId {
        self.ports.push(port);
        self.ports.len() - 1
    }

    /// A node that is no copy of one in the graph. It goes on after a failure, so that the rows before that get through.
    pub fn link(&mut self, op: OpSketch, (stage, step): (StageId, usize), inputs: Vec<PortId>, outputs: Vec<PortId>) {
        let is_send = matches!(op, OpSketch::Send(_));
        self.nodes.push(NodeSketch { op, stage, step, inputs, outputs, evidence: is_send, end_in_itself: is_send });
    }
}

/// Copies nodes of a graph into a sketch, with the ports and steps that they need.
pub struct Drawing<'a> {
    pub graph: &'a Graph,
    pub sketch: Sketch,
    ports: HashMap<PortId, PortId>,
}

impl<'a> Drawing<'a> {
    pub fn new(graph: &'a Graph, metrics: &Metrics) -> Self {
        Self { graph, sketch: Sketch::new(metrics), ports: HashMap::new() }
    }

    pub fn like(&self, port: PortId) -> PortSketch {
        let port = &self.graph.ports[port];
        PortSketch {
            fields: port.stream.0.to_vec(),
            needed: port.needed.clone(),
            queue: port.queue.as_ref().map(|to| to.located),
        }
    }

    /// The copy of a port.
    pub fn port(&mut self, port: PortId) -> PortId {
        let copy = self.ports.get(&port).copied().unwrap_or_else(|| self.sketch.port(self.like(port)));
        *self.ports.entry(port).or_insert(copy)
    }

    pub fn ports(&mut self, ports: &[PortId]) -> Vec<PortId> {
        ports.iter().map(|port| self.port(*port)).collect()
    }

    /// From now on `copy` stands for `port`.
    pub fn stand_for(&mut self, port: PortId, copy: PortId) {
        self.ports.insert(port, copy);
    }

    /// The copy of a step, by its position in the sketch.
    pub fn step(&mut self, id: InstanceId) -> usize {
        if let Some(known) = self.sketch.steps.iter().position(|step| step.instance == id) {
            return known;
        }
        let instance = &self.graph.instances[id];
        let (config, shown) = instance.host.asked(|asked| (asked.config.clone(), asked.inputs.clone()));
        let step = StepSketch {
            instance: id,
            step: instance.step,
            step_type: instance.step_type.clone(),
            config,
            shown,
            inputs: instance.inputs.iter().map(|port| Some(self.port((*port)?))).collect(),
            given: instance.given.clone(),
            outputs: self.ports(&instance.outputs),
            errors: instance.errors.clone().map(|errors| ErrorPort { port: self.port(errors.port), ..errors }),
            half: None,
        };
        self.sketch.steps.push(step);
        self.sketch.steps.len() - 1
    }

    pub fn node(&mut self, id: NodeId, stage: StageId) {
        let node = &self.graph.nodes[id];
        let op = match &node.op {
            Op::Read(instance) => OpSketch::Read(self.step(*instance)),
            Op::Merge(instance) => OpSketch::Merge(self.step(*instance)),
            Op::Process(instance) => OpSketch::Process(self.step(*instance)),
            Op::Drain => OpSketch::Drain,
            Op::Limit(limits) => OpSketch::Limit(*limits),
            Op::Parse(columns) => OpSketch::Parse(columns.iter().map(|column| column.index).collect()),
            Op::Refuse(error) => OpSketch::Refuse(error.clone()),
            Op::Deal => OpSketch::Deal,
            Op::Partition(partition) => OpSketch::Partition(partition.field),
            Op::Interleave => OpSketch::Interleave,
            Op::Enqueue => OpSketch::Enqueue,
            Op::Collect { .. } | Op::Receive(_) | Op::Send(_) => unreachable!("such a node stays where it is"),
        };
        let (inputs, outputs) = (self.ports(&node.inputs), self.ports(&node.outputs));
        let (step, evidence, end_in_itself) = (node.step, node.evidence, node.end_in_itself);
        self.sketch.nodes.push(NodeSketch { op, stage, step, inputs, outputs, evidence, end_in_itself });
    }
}
