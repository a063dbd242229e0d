//! What is left of a stage on the machine that started the run.

use samovar_plugin_api::spread::Spread;

use super::legs::Leg;
use super::seating::Seating;
use crate::plan::graph::{Graph, NodeId, Op, Port, PortId, StageId};
use crate::run::Inlet;

/// Leaves of a stage the nodes that stay, behind a root that gives what comes back from its `legs`.
pub fn take_out(
    graph: &mut Graph,
    seating: &Seating,
    stage: StageId,
    legs: Vec<Leg>,
    inlet: impl FnOnce(Vec<Leg>) -> Box<dyn Inlet>,
) {
    let root = graph.stages[stage].nodes[0];
    let sides: Vec<PortId> = legs.iter().flat_map(|leg| &leg.sides).copied().collect();
    let (outputs, end_in_itself) = legs.last().map(|last| (last.onward.clone(), last.needs_all)).unwrap_or_default();
    // A writer whose parts are joined stays too, and gets no rows.
    let joins = |node: &NodeId| {
        let spread = graph.nodes[*node].instance().map(|id| &graph.instances[id].outline.spread);
        matches!(spread, Some(Spread::File { .. })) && !seating.settings.parts
    };
    let leaving = legs.iter().flat_map(|leg| &leg.nodes).copied().filter(|node| *node != root);
    let (joining, gone): (Vec<NodeId>, Vec<NodeId>) = leaving.partition(joins);
    for node in joining {
        let unused = graph.ports.len();
        graph.ports.push(Port { stream: <_>::default(), stage, needed: Vec::new(), takers: Vec::new(), queue: None });
        graph.nodes[node].inputs = vec![unused];
    }
    let own = &mut graph.stages[stage];
    own.nodes.retain(|node| !gone.contains(node));
    own.after = own.needs.clone();
    let node = &mut graph.nodes[root];
    (node.op, node.inputs, node.outputs, node.end_in_itself) =
        (Op::Receive(inlet(legs)), sides, outputs, end_in_itself);
}
