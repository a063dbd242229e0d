//! Works out, from the last node back to the first, which columns anything needs. No other is built or carried.

use samovar_plugin_api::{Kind, MAIN, Origin};

use super::graph::{Graph, InstanceId, Op, PortId};

pub fn prune(graph: &mut Graph) {
    for id in (0..graph.nodes.len()).rev() {
        let node = &graph.nodes[id];
        let (inputs, outputs) = (node.inputs.clone(), node.outputs.clone());
        match &node.op {
            // What a global step needs is settled at the node that feeds it.
            Op::Read(instance) if graph.instances[*instance].outline.kind == Kind::Global => {}
            Op::Read(instance) | Op::Merge(instance) | Op::Process(instance) => prune_step(graph, *instance),
            Op::Limit(_) | Op::Refuse(_) | Op::Receive(_) | Op::Send(_) => {}
            Op::Collect { .. } => graph.ports[inputs[0]].needed.fill(true),
            Op::Partition(partition) => {
                graph.ports[inputs[0]].needed[partition.field] = true;
                outputs.iter().for_each(|output| pass_back(graph, *output, inputs[0]));
            }
            Op::Drain | Op::Parse(_) | Op::Deal | Op::Interleave | Op::Enqueue => {
                for &input in &inputs {
                    outputs.iter().for_each(|output| pass_back(graph, *output, input));
                }
            }
        }
    }
}

/// What `later` needs is needed at the same positions of `earlier`.
fn pass_back(graph: &mut Graph, later: PortId, earlier: PortId) {
    let needed = graph.ports[later].needed.clone();
    graph.ports[earlier].needed.iter_mut().zip(needed).for_each(|(earlier, later)| *earlier |= later);
}

fn prune_step(graph: &mut Graph, id: InstanceId) {
    let instance = &graph.instances[id];
    if let Some(errors) = &instance.errors {
        let rejected = match instance.outline.kind {
            Kind::Source | Kind::Merging => Some(instance.outputs[0]),
            Kind::RowWise | Kind::Ordered | Kind::Global => instance.inputs[MAIN],
        };
        let port = errors.port;
        rejected.into_iter().for_each(|rejected| pass_back(graph, port, rejected));
    }

    let Graph { instances, ports, .. } = graph;
    let instance = &mut instances[id];
    // The input, the field, and whether the step itself sees the column.
    let mut needs: Vec<(usize, usize, bool)> =
        instance.outline.reads.iter().map(|to| (to.input, to.field, true)).collect();
    for (output, port) in instance.outline.outputs.iter().zip(&instance.outputs) {
        let needed = output.layout.iter().zip(&ports[*port].needed).filter(|(_, needed)| **needed);
        needs.extend(needed.filter_map(|(field, _)| match field.origin {
            Origin::Made | Origin::Lazy => None,
            Origin::Carried(field) => Some((MAIN, field, false)),
            Origin::Held { input, field } => Some((input, field, true)),
        }));
    }
    for (input, field, seen) in needs {
        let Some(port) = instance.inputs[input] else { continue };
        ports[port].needed[field] = true;
        if input == MAIN {
            instance.given[field] |= seen;
        }
    }
}
