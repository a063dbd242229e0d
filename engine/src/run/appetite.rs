//! Which nodes still want rows. A source stops early once nothing that it feeds does.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;

use crate::plan::graph::{Graph, NodeId};

pub struct Appetite {
    hungry: Vec<AtomicBool>,
    satisfied: Mutex<Vec<bool>>,
}

impl Appetite {
    pub fn new(graph: &Graph) -> Self {
        let hungry = graph.nodes.iter().map(|_| AtomicBool::new(true)).collect();
        Self { hungry, satisfied: Mutex::new(vec![false; graph.nodes.len()]) }
    }

    pub fn is_hungry(&self, node: NodeId) -> bool {
        self.hungry[node].load(Relaxed)
    }

    /// Whether the node only feeds nodes that want no more.
    pub fn is_superfluous(&self, node: NodeId) -> bool {
        !self.is_hungry(node) && !self.satisfied.lock()[node]
    }

    pub fn is_satisfied(&self, node: NodeId) -> bool {
        !self.is_hungry(node) && self.satisfied.lock()[node]
    }

    pub fn satisfy(&self, graph: &Graph, node: NodeId) {
        let mut satisfied = self.satisfied.lock();
        satisfied[node] = true;
        for (id, node) in graph.nodes.iter().enumerate().take(node + 1).rev() {
            let mut takers = node.outputs.iter().flat_map(|port| &graph.ports[*port].takers);
            // A limit has no output, and counts for as long as the step before it runs.
            let feeds_hungry = takers.any(|taker| self.is_hungry(*taker)) || node.outputs.is_empty();
            self.hungry[id].store(!satisfied[id] && (node.end_in_itself || feeds_hungry), Relaxed);
        }
    }
}
