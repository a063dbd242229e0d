//! Follows the fields of a sort's key through the steps after it.
//!
//! Each task of a sort gets a range of keys. If the ranges are cut by only the first fields of the key, rows that agree
//! in those stay in one task, and so a later step that works on runs of them can run in the same tasks.

use std::collections::HashMap;
use std::sync::Arc;

use samovar_plugin_api::spread::{KeyField, Spread};
use samovar_plugin_api::{Kind, Origin, OutputField};

use crate::plan::graph::{Graph, Instance, InstanceId, NodeId, Op, PortId};

#[derive(Default)]
pub struct Ranges {
    ports: HashMap<PortId, Sorted>,
    /// For a sort, by how many fields its ranges are cut, if not by all.
    cut_by: HashMap<InstanceId, usize>,
}

#[derive(Clone)]
struct Sorted {
    sort: InstanceId,
    key: Arc<[KeyField]>,
    /// For each field of the port, the output field of the sort whose values it has.
    sources: Vec<Option<usize>>,
}

impl Sorted {
    fn is_same(&self, field: &KeyField, sorted: &KeyField) -> bool {
        self.sources.get(field.field) == Some(&Some(sorted.field))
    }
}

impl Ranges {
    /// Notes what is known of the outputs of a node that runs in many tasks.
    pub fn follow(&mut self, graph: &Graph, id: NodeId) {
        let node = &graph.nodes[id];
        let Some(step) = node.instance() else {
            let mut inputs = node.inputs.iter().map(|port| self.ports.get(port));
            let Some(mut sorted) = inputs.next().flatten().cloned() else { return };
            for other in inputs {
                let Some(other) = other.filter(|_| matches!(node.op, Op::Interleave)) else { return };
                sorted
                    .sources
                    .iter_mut()
                    .zip(&other.sources)
                    .for_each(|(ours, theirs)| _ = ours.take_if(|to| Some(*to) != *theirs));
            }
            return self.ports.extend(node.outputs.iter().map(|port| (*port, sorted.clone())));
        };
        let instance = &graph.instances[step];
        let main = match (&node.op, instance.outline.kind, &instance.outline.spread) {
            (Op::Read(_), Kind::Global, Spread::Sorts { key }) => {
                let sources = (0..graph.ports[node.outputs[0]].needed.len()).map(Some).collect();
                return drop(self.ports.insert(node.outputs[0], Sorted { sort: step, key: key[..].into(), sources }));
            }
            (Op::Process(_), Kind::RowWise | Kind::Ordered, _) | (Op::Merge(_), _, Spread::Runs { .. }) => 0,
            (Op::Merge(_), _, Spread::Main { input }) => *input,
            _ => return,
        };
        let Some(before) = instance.inputs[main].and_then(|port| self.ports.get(&port)).cloned() else { return };
        let source = |output: &OutputField| match output.origin {
            Origin::Carried(field) => before.sources[field],
            Origin::Held { input, field } if input == main => before.sources[field],
            _ => None,
        };
        for (port, output) in instance.outputs.iter().zip(&instance.outline.outputs) {
            self.ports.insert(*port, Sorted { sources: output.layout.iter().map(source).collect(), ..before.clone() });
        }
    }

    /// Whether the ranges can be cut so that no run of rows with one `key` is split. If so, they will be.
    pub fn keep_runs_whole(&mut self, port: PortId, key: &[KeyField]) -> bool {
        let Some(sorted) = self.ports.get(&port) else { return false };
        let tells_apart = |by: &&KeyField| {
            key.iter().any(|field| sorted.is_same(field, by) && (by.marks.ignore_case || !field.marks.ignore_case))
        };
        let fields = sorted.key.iter().take_while(tells_apart).count();
        if fields > 0 {
            self.cut_by.entry(sorted.sort).and_modify(|known| *known = fields.min(*known)).or_insert(fields);
        }
        fields > 0
    }

    /// Whether each input is known to be sorted by its key, and all keys compare in the same way.
    pub fn are_sorted_alike(&self, merging: &Instance, keys: &[(usize, Vec<KeyField>)]) -> bool {
        let Some((_, first)) = keys.first().filter(|(_, key)| !key.is_empty()) else { return false };
        let is_sorted = |(input, key): &(usize, Vec<KeyField>)| {
            let sorted = merging.inputs.get(*input).and_then(|port| self.ports.get(&(*port)?));
            let Some(sorted) = sorted.filter(|sorted| sorted.key.len() >= key.len()) else { return false };
            let mut fields = key.iter().zip(sorted.key.iter()).zip(first);
            fields.all(|((field, by), first)| {
                sorted.is_same(field, by) && (by.kind, by.marks) == (first.kind, field.marks)
            })
        };
        keys.len() == merging.inputs.iter().flatten().count() && keys.iter().all(is_sorted)
    }

    /// The fields of its `key` by which a sort's ranges are cut.
    pub fn key_of(&self, sort: InstanceId, key: &[KeyField]) -> Vec<KeyField> {
        key[..self.cut_by.get(&sort).copied().unwrap_or(key.len())].to_vec()
    }
}
