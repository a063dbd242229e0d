//! Says in words what runs where.

use samovar_plugin_api::Result;
use samovar_plugin_api::spread::Spread;

use super::legs::{Sharing, Start, groups, hashed_by, start_of};
use super::parts;
use super::seating::{Seating, Site, is_exit};
use crate::Metrics;
use crate::host::Resources;
use crate::plan::graph::{Graph, NodeId};

/// A line for each leg, and for what stays of each stage. Each is followed by the reasons for its site.
pub fn describe(graph: &Graph, resources: &Resources, metrics: &Metrics) -> Result<Vec<String>> {
    let Some(settings) = &resources.settings.cluster else { return Ok(Vec::new()) };
    let (seating, mut lines, mut number) = (Seating::of(graph, settings), Vec::new(), 0);
    parts::check_targets(graph, &seating)?;
    let name = |node: &NodeId| metrics.0[graph.nodes[*node].step].name.as_str();
    for &stage in &graph.stage_order {
        let all = &graph.stages[stage].nodes;
        let here = all.iter().copied().filter(|node| seating.sites[*node] == Site::Here).collect();
        for (site, nodes) in groups(graph, &seating, stage).into_iter().chain([(Site::Here, here)]) {
            let is_step = |node: &&NodeId| graph.nodes[**node].instance().is_some() && !is_exit(graph, **node);
            let mut steps: Vec<&str> = nodes.iter().filter(is_step).map(name).collect();
            steps.dedup();
            if !steps.is_empty() {
                number += 1;
                let place = match site {
                    Site::Many => many_tasks(graph, &seating, nodes[0]),
                    Site::One => "in one task",
                    Site::Here => "on this machine",
                };
                lines.push(format!("stage {number}, {place}: {}", steps.join(", ")));
            }
            let notes =
                nodes.iter().filter_map(|node| Some(format!("  `{}` {}", name(node), note(graph, &seating, *node)?)));
            lines.extend(notes);
        }
    }
    lines.dedup();
    Ok(lines)
}

fn many_tasks(graph: &Graph, seating: &Seating, first: NodeId) -> &'static str {
    let is_root = graph.stages[graph.nodes[first].stage].nodes[0] == first;
    match is_root.then(|| start_of(graph, seating, first)) {
        Some(Start::Pieces(_)) => "in a task for each split",
        Some(Start::Exits(_, Sharing::Ranges(_))) => "in a task for each range of keys",
        Some(Start::Exits(_, Sharing::Shares(_))) => "in many tasks, after a repartition of partial results by key",
        _ if hashed_by(graph, seating, first).is_some() => "in many tasks, after a repartition by key",
        _ => "in many tasks",
    }
}

fn note(graph: &Graph, seating: &Seating, node: NodeId) -> Option<String> {
    let spread = graph.nodes[node].instance().map(|id| &graph.instances[id].outline.spread);
    Some(match (seating.reasons.get(&node), seating.sites[node], spread) {
        (Some(reason), Site::One, _) => format!("{reason}, so it and the steps after it run in one task"),
        (Some(reason), ..) => (*reason).to_owned(),
        (None, Site::Many | Site::One, Some(Spread::File { path, .. })) if seating.settings.parts => {
            format!("writes a part for each task into the folder {}", path.display())
        }
        (None, Site::Many | Site::One, Some(Spread::File { .. })) => {
            "writes parts, which this machine joins".to_owned()
        }
        _ => return None,
    })
}
