//! The nodes between steps, and the rule that keeps a graph free of deadlocks: rows that must wait go into a queue.

use std::sync::Arc;

use indexmap::IndexMap;
use samovar_plugin_api::{Error, Result};

use crate::host::Resources;
use crate::plan::graph::{Graph, Node, NodeId, Op, Port, PortId, Stage, StageId};
use crate::plan::order;
use crate::run::{LazyColumn, Queue};
use crate::stream::Stream;

pub struct Plumbing<'a> {
    pub graph: Graph,
    /// What new nodes get for [`Node::step`] and [`Node::evidence`].
    pub step: usize,
    pub evidence: bool,
    resources: &'a Arc<Resources>,
}

impl<'a> Plumbing<'a> {
    pub fn new(resources: &'a Arc<Resources>) -> Self {
        Self { graph: Graph::default(), step: 0, evidence: false, resources }
    }

    pub fn port(&mut self, stage: StageId, stream: Stream) -> PortId {
        let needed = vec![false; stream.0.len()];
        self.graph.ports.push(Port { stream, stage, needed, takers: Vec::new(), queue: None });
        self.graph.ports.len() - 1
    }

    pub fn node(&mut self, stage: StageId, op: Op, inputs: Vec<PortId>, outputs: Vec<PortId>) -> NodeId {
        let id = self.graph.nodes.len();
        inputs.iter().for_each(|port| self.graph.ports[*port].takers.push(id));
        self.graph.stages[stage].nodes.push(id);
        let (step, evidence, end_in_itself) = (self.step, self.evidence, matches!(op, Op::Collect { .. }));
        self.graph.nodes.push(Node { op, stage, step, inputs, outputs, evidence, end_in_itself });
        id
    }

    /// A stage whose root reads `queues`, and which starts `after` others.
    pub fn stage(&mut self, queues: impl IntoIterator<Item = PortId>, after: &[StageId]) -> StageId {
        let needs = queues.into_iter().map(|port| self.graph.ports[port].stage).chain(after.iter().copied()).collect();
        self.graph.stages.push(Stage { after: after.to_vec(), needs, ..Stage::default() });
        self.graph.stages.len() - 1
    }

    /// A node with one output, in the stage of its inputs.
    fn link(&mut self, op: Op, inputs: Vec<PortId>, stream: Stream) -> PortId {
        let stage = self.graph.ports[inputs[0]].stage;
        let output = self.port(stage, stream);
        self.node(stage, op, inputs, vec![output]);
        output
    }

    fn stream(&self, port: PortId) -> Stream {
        self.graph.ports[port].stream.clone()
    }

    pub fn refuse(&mut self, port: PortId, error: Error) {
        let node = self.node(self.graph.ports[port].stage, Op::Refuse(error), vec![port], Vec::new());
        self.graph.nodes[node].end_in_itself = true;
    }

    /// The ports among which `op` shares the rows of `port`.
    pub fn share(&mut self, op: Op, port: PortId, count: usize) -> Vec<PortId> {
        let stage = self.graph.ports[port].stage;
        let outputs: Vec<PortId> = (0..count).map(|_| self.port(stage, self.stream(port))).collect();
        self.node(stage, op, vec![port], outputs.clone());
        outputs
    }

    /// The rows of `port`, with values in these columns.
    pub fn parse(&mut self, port: PortId, columns: impl IntoIterator<Item = usize>) -> Result<PortId> {
        let mut stream = self.stream(port);
        let parses = LazyColumn::among(&stream, columns)?;
        parses.iter().for_each(|column| stream.columns_mut()[column.index].lazy = None);
        Ok(if parses.is_empty() { port } else { self.link(Op::Parse(parses), vec![port], stream) })
    }

    /// A queue of the rows of `port`. One that is `located` remembers where in their files they stood. One that is
    /// not `streamed` is read only once it is complete, and so is of no use after a failure.
    pub fn enqueue(&mut self, port: PortId, located: bool, streamed: bool) -> PortId {
        let evidence = self.evidence;
        self.evidence &= streamed;
        let queued = self.link(Op::Enqueue, vec![port], self.stream(port));
        self.evidence = evidence;
        self.graph.ports[queued].queue = Some(Arc::new(Queue::new(self.resources.clone(), located)));
        self.graph.stages[self.graph.ports[port].stage].fills.push(queued);
        queued
    }

    /// A new stage that gives all rows of the first port, then of the second, and so on.
    fn drain(&mut self, ports: Vec<PortId>, stream: Stream) -> PortId {
        let queues: Vec<PortId> = ports.into_iter().map(|port| self.enqueue(port, true, true)).collect();
        let stage = self.stage(queues.iter().copied(), &[]);
        let output = self.port(stage, stream);
        self.node(stage, Op::Drain, queues, vec![output]);
        output
    }

    /// One port with the rows of all `ports`. Branches of one stream interleave; unrelated ones follow in hop order.
    pub fn meet(&mut self, ports: Vec<PortId>, stream: &Stream) -> Result<PortId> {
        let eager: Vec<usize> = (0..stream.0.len()).filter(|index| stream.0[*index].lazy.is_none()).collect();
        let mut related: IndexMap<StageId, Vec<PortId>> = IndexMap::new();
        for port in ports {
            let port = self.parse(port, eager.iter().copied())?;
            related.entry(self.graph.ports[port].stage).or_default().push(port);
        }
        let join = |branches: Vec<PortId>| match branches[..] {
            [only] => only,
            _ => self.link(Op::Interleave, branches, stream.clone()),
        };
        let streams: Vec<PortId> = related.into_values().map(join).collect();
        Ok(if let [only] = streams[..] { only } else { self.drain(streams, stream.clone()) })
    }

    /// The rows of `port`, held back until the stages `waits` have ended. Its own stage simply starts after them, unless
    /// one of them needs that stage: then the rows wait in a queue.
    pub fn wait(&mut self, mut port: PortId, waits: &[StageId]) -> PortId {
        let (stages, own) = (&self.graph.stages, self.graph.ports[port].stage);
        if waits.iter().any(|waited| order::reached(*waited, stages.len(), |stage| &stages[stage].needs)[own]) {
            port = self.drain(vec![port], self.stream(port));
        }
        let stage = &mut self.graph.stages[self.graph.ports[port].stage];
        stage.after.extend(waits);
        stage.needs.extend(waits);
        port
    }

    /// Keeps up to `limit` rows of `ports`, which are one output of a step's copies.
    pub fn collect(&mut self, ports: Vec<PortId>, limit: usize, name: Option<String>) -> Result<()> {
        let mut stream = self.stream(ports[0]);
        stream.columns_mut().iter_mut().for_each(|column| column.lazy = None);
        let port = self.meet(ports, &stream)?;
        self.node(self.graph.ports[port].stage, Op::Collect { limit, name }, vec![port], Vec::new());
        Ok(())
    }
}
