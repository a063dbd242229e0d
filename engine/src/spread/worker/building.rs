//! Builds the graph of a task from its sketch.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use samovar_plugin_api::spread::Task;
use samovar_plugin_api::{Error, Kind, Layout, MAIN, NamedOutput, Plan, Result, Start};

use super::Assignment;
use super::host::TaskHost;
use crate::host::{Resources, StepHost};
use crate::plan::graph::{Graph, Instance, Node, Op, Port, Stage};
use crate::run::{LazyColumn, Partition, Queue, guarded};
use crate::spread::account::Account;
use crate::spread::briefing::{Briefing, Ticket, Writing, side_parcels};
use crate::spread::receiving::{Receiver, Senders};
use crate::spread::sending::Sender;
use crate::spread::sketch::{Half, NodeSketch, OpSketch, PortSketch, StepSketch};
use crate::stream::Stream;
use crate::{Problem, Registry};

pub struct Building<'a> {
    pub briefing: &'a Briefing,
    pub ticket: &'a Ticket,
    pub assignment: &'a Assignment<'a>,
    pub resources: &'a Arc<Resources>,
    pub account: &'a Arc<Mutex<Account>>,
}

#[derive(Default)]
pub struct Built {
    pub graph: Graph,
    pub hosts: Vec<Arc<TaskHost>>,
    /// By outlet and by inlet.
    pub senders: BTreeMap<u32, Arc<Sender>>,
    pub receivers: BTreeMap<u32, Arc<Mutex<Receiver>>>,
}

impl Building<'_> {
    pub fn build(&self, registry: &Registry) -> Result<Built, Box<Problem>> {
        let (sketch, mut built) = (&self.briefing.sketch, Built::default());
        let port = |port: &PortSketch| Port {
            stream: Stream(port.fields[..].into()),
            stage: 0,
            needed: port.needed.clone(),
            takers: Vec::new(),
            queue: port.queue.map(|located| Arc::new(Queue::new(self.resources.clone(), located))),
        };
        built.graph.ports = sketch.ports.iter().map(port).collect();
        built.graph.stages =
            sketch.stages.iter().map(|after| Stage { after: after.clone(), ..Stage::default() }).collect();
        built.graph.stage_order = (0..sketch.stages.len()).collect();
        for (position, step) in sketch.steps.iter().enumerate() {
            let host = self.host(position, step);
            let instance = instance(step, &host, registry, &built.graph).map_err(|error| host.blame(error))?;
            built.graph.instances.push(instance);
            built.hosts.push(host);
        }
        for (id, node) in sketch.nodes.iter().enumerate() {
            let (op, &NodeSketch { stage, step, evidence, end_in_itself, .. }) = (self.op(node, &mut built)?, node);
            let (inputs, outputs) = (node.inputs.clone(), node.outputs.clone());
            built.graph.nodes.push(Node { op, stage, step, inputs, outputs, evidence, end_in_itself });
            built.graph.stages[stage].nodes.push(id);
        }
        built.graph.relink();
        Ok(built)
    }

    fn host(&self, position: usize, step: &StepSketch) -> Arc<TaskHost> {
        let (told, ticket) = (&self.briefing.steps[position], self.ticket);
        let is_source =
            self.briefing.sketch.nodes.iter().any(|node| matches!(node.op, OpSketch::Read(read) if read == position));
        let task = match (step.half, &told.writing, &ticket.piece) {
            (Some(Half::Gather), ..) => Some(Task::Gather { number: ticket.number }),
            (Some(Half::Merge), ..) => Some(Task::Merge { alone: ticket.count == 1 }),
            (_, Some(Writing::Rows(_)), _) => Some(Task::WriteRows),
            (.., Some(piece)) if is_source => Some(Task::Read { piece: piece.clone(), seam: ticket.seam }),
            _ => None,
        };
        let mut files = self.briefing.staged.clone();
        files.extend(
            told.files.iter().map(|(path, name)| (path.clone(), self.assignment.briefing.with_file_name(name))),
        );
        Arc::new(TaskHost {
            plain: StepHost::new(self.resources, &self.briefing.sketch.names[step.step], told.surroundings.copy),
            resources: self.resources.clone(),
            position,
            surroundings: told.surroundings.clone(),
            files,
            writing: told.writing.clone(),
            number: ticket.number,
            task,
            account: self.account.clone(),
        })
    }

    fn op(&self, node: &NodeSketch, built: &mut Built) -> Result<Op> {
        let stream = || &built.graph.ports[node.inputs[0]].stream;
        Ok(match &node.op {
            OpSketch::Read(step) => Op::Read(*step),
            OpSketch::Merge(step) => Op::Merge(*step),
            OpSketch::Process(step) => Op::Process(*step),
            OpSketch::Drain => Op::Drain,
            OpSketch::Limit(limits) => Op::Limit(*limits),
            OpSketch::Parse(fields) => Op::Parse(LazyColumn::among(stream(), fields.iter().copied())?),
            OpSketch::Refuse(error) => Op::Refuse(error.clone()),
            OpSketch::Deal => Op::Deal,
            OpSketch::Partition(field) => Op::Partition(Partition::new(stream(), *field)?),
            OpSketch::Interleave => Op::Interleave,
            OpSketch::Enqueue => Op::Enqueue,
            OpSketch::Receive(inlet) => {
                let receiver =
                    Receiver::new((self.assignment.parcels)(*inlet), self.briefing.senders[*inlet as usize].clone());
                Op::Receive(Box::new(built.receivers.entry(*inlet).or_insert(Arc::new(Mutex::new(receiver))).clone()))
            }
            OpSketch::ReceiveSide(side) => {
                let parcels = side_parcels(self.assignment.briefing.with_file_name(&self.briefing.sides[*side].0))?;
                Op::Receive(Box::new(Arc::new(Mutex::new(Receiver::new(parcels, Senders::default())))))
            }
            OpSketch::Send(sending) => {
                let ports: Vec<_> = node.inputs.iter().map(|port| &self.briefing.sketch.ports[*port]).collect();
                let task = (self.ticket.number, self.ticket.count);
                let sender = Sender::new(sending.clone(), &ports, task, self.assignment.post.clone())?;
                Op::Send(Box::new(built.senders.entry(sending.outlet).or_insert(Arc::new(sender)).clone()))
            }
        })
    }
}

fn instance(step: &StepSketch, host: &Arc<TaskHost>, registry: &Registry, graph: &Graph) -> Result<Instance> {
    let step_type = registry.step(&step.step_type)?;
    let Plan { mut outline, start } = guarded(|| step_type.plan(&step.config, step.shown.clone(), host.clone()))?;
    let mut given = step.given.clone();
    match step.half {
        Some(Half::Gather) => {
            let mut layout = Layout::default();
            PortSketch::of_shares().fields.into_iter().for_each(|column| _ = layout.make(column.field));
            outline.outputs = vec![NamedOutput { name: String::new(), layout }];
        }
        Some(Half::Merge) => (outline.reads, given) = (Vec::new(), PortSketch::of_shares().needed),
        None => {}
    }
    let fields = |port: &usize| graph.ports[*port].stream.fields();
    if !outline.outputs.iter().map(|output| output.layout.fields()).eq(step.outputs.iter().map(fields)) {
        let error = Error::new("the step has other fields on an executor than it has here");
        return Err(error.with_help("it may take them from a file that is not the same on all machines"));
    }

    let is_fed = !matches!(outline.kind, Kind::Source | Kind::Merging);
    let read = outline.reads.iter().filter(|read| read.input == MAIN && !read.as_text).map(|read| read.field);
    let main = step.inputs[MAIN].filter(|_| is_fed).map(|port| &graph.ports[port].stream);
    let parses = main.map_or(Ok(Vec::new()), |stream| LazyColumn::among(stream, read))?;
    let side = |port: &Option<usize>| graph.ports[(*port)?].queue.clone().filter(|_| outline.kind != Kind::Merging);
    host.plain.sides.get_or_init(|| step.inputs.iter().map(side).collect());
    let own = host.clone();
    Ok(Instance {
        step: step.step,
        step_type: step.step_type.clone(),
        from_library: registry.library(&step.step_type).is_some(),
        outline,
        starter: Mutex::new(Some(Box::new(move |run| start(Start { host: own, ..run })))),
        host: host.plain.clone(),
        inputs: step.inputs.clone(),
        parses,
        given,
        outputs: step.outputs.clone(),
        errors: step.errors.clone(),
    })
}
