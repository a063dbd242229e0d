//! Which nodes still want rows. A source stops early once nothing that it feeds does.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;

use crate::plan::graph::{Graph, NodeId, StageId};

pub struct Appetite {
    hungry: Vec<AtomicBool>,
    /// The morsel with which a node has had enough. Nodes get there in any order, as morsels overtake each other.
    satisfied: Mutex<Vec<Option<u64>>>,
}

impl Appetite {
    pub fn new(graph: &Graph) -> Self {
        let hungry = graph.nodes.iter().map(|_| AtomicBool::new(true)).collect();
        Self { hungry, satisfied: Mutex::new(vec![None; graph.nodes.len()]) }
    }

    pub fn is_hungry(&self, node: NodeId) -> bool {
        self.hungry[node].load(Relaxed)
    }

    /// Whether the node only feeds nodes that want no more.
    pub fn is_superfluous(&self, node: NodeId) -> bool {
        !self.is_hungry(node) && self.satisfied.lock()[node].is_none()
    }

    pub fn is_satisfied(&self, node: NodeId) -> bool {
        !self.is_hungry(node) && self.satisfied.lock()[node].is_some()
    }

    pub fn satisfy(&self, graph: &Graph, node: NodeId, morsel: u64) {
        let mut satisfied = self.satisfied.lock();
        satisfied[node].get_or_insert(morsel);
        for (known, is_hungry) in self.hungry.iter().zip(hunger(graph, |id| satisfied[id].is_some())) {
            known.store(is_hungry, Relaxed);
        }
    }

    /// The last morsel of which a node has passed rows on, once the stage wants no more.
    pub fn last_wanted(&self, graph: &Graph, stage: StageId) -> Option<u64> {
        let (nodes, satisfied) = (&graph.stages[stage].nodes, self.satisfied.lock());
        nodes.iter().filter_map(|node| satisfied[*node]).max().filter(|_| !self.is_hungry(nodes[0]))
    }

    /// Whether nothing is missed if a stage's rows are cut off in `morsel`, while that is at `node`. A node that had
    /// enough only with rows from beyond the cut does not count, since what it made of them is cut off too.
    pub fn can_spare(&self, graph: &Graph, node: NodeId, morsel: u64) -> bool {
        let (stage, satisfied) = (graph.nodes[node].stage, self.satisfied.lock());
        let had_enough = |id: NodeId| {
            satisfied[id].is_some_and(|with| graph.nodes[id].stage != stage || (with, node) < (morsel, id))
        };
        !hunger(graph, had_enough)[graph.stages[stage].nodes[0]]
    }
}

fn hunger(graph: &Graph, is_satisfied: impl Fn(NodeId) -> bool) -> Vec<bool> {
    let mut hungry = vec![true; graph.nodes.len()];
    for (id, node) in graph.nodes.iter().enumerate().rev() {
        let mut takers = node.outputs.iter().flat_map(|port| &graph.ports[*port].takers);
        // A limit has no output, and counts for as long as the step before it runs.
        let feeds_hungry = takers.any(|taker| hungry[*taker]) || node.outputs.is_empty();
        hungry[id] = !is_satisfied(id) && (node.end_in_itself || feeds_hungry);
    }
    hungry
}
