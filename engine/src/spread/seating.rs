//! Says where each node of a graph runs.
//!
//! Rows only ever go from many tasks to one, and from there to this machine. The one way back is that of a side input,
//! which is gathered here and shipped to each task that needs it.

use std::collections::HashMap;

use samovar_plugin_api::spread::Spread;
use samovar_plugin_api::{Kind, MAIN};
use samovar_toolkit::paths::is_remote;

use super::ranges::Ranges;
use crate::ClusterSettings;
use crate::host::takes_rows_as_they_come;
use crate::plan::graph::{Graph, Instance, NodeId, Op, PortId, StageId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Site {
    Many,
    One,
    Here,
}

/// A site, and what it is about the step that keeps it from an earlier one.
type Seat = (Site, &'static str);

const MANY: Seat = (Site::Many, "");
const IN_ORDER: Seat = (Site::One, "takes its rows in order");

pub struct Seating<'a> {
    pub settings: &'a ClusterSettings,
    /// By node. An exit runs with the root that takes its rows, and has here the site that they leave.
    pub sites: Vec<Site>,
    /// For each node that runs at a later site than its rows come from, why.
    pub reasons: HashMap<NodeId, &'static str>,
    /// By port, the node that fills it.
    pub makers: Vec<Option<NodeId>>,
    pub ranges: Ranges,
}

/// Whether the node takes rows out of its stage.
pub fn is_exit(graph: &Graph, node: NodeId) -> bool {
    match graph.nodes[node].op {
        Op::Enqueue => true,
        Op::Process(instance) => graph.instances[instance].outline.kind == Kind::Global,
        _ => false,
    }
}

/// The inputs of a step of which each task needs all rows.
pub fn sides(instance: &Instance, site: Site) -> impl Iterator<Item = PortId> {
    let is_side = move |input: usize| match (instance.outline.kind, &instance.outline.spread) {
        (Kind::Merging, Spread::Main { input: main }) => site == Site::Many && input != *main,
        (Kind::Merging, _) => false,
        (kind, _) => kind == Kind::Source || input != MAIN,
    };
    instance.inputs.iter().enumerate().filter(move |(input, _)| is_side(*input)).filter_map(|(_, port)| *port)
}

impl<'a> Seating<'a> {
    pub fn of(graph: &Graph, settings: &'a ClusterSettings) -> Self {
        let mut makers = vec![None; graph.ports.len()];
        for (id, node) in graph.nodes.iter().enumerate() {
            node.outputs.iter().for_each(|port| makers[*port] = Some(id));
        }
        let mut seating =
            Self { settings, sites: Vec::new(), reasons: HashMap::new(), makers, ranges: Ranges::default() };
        for id in 0..graph.nodes.len() {
            seating.seat(graph, id);
        }
        // A task that only copies its rows from the pipeline's file is not worth starting.
        for (root, others) in graph.stages.iter().filter_map(|stage| stage.nodes.split_first()) {
            if let Op::Read(instance) = graph.nodes[*root].op
                && graph.nodes[*root].inputs.is_empty()
                && graph.instances[instance].outline.spread == Spread::ByKind
                && others.iter().all(|node| seating.sites[*node] == Site::Here)
            {
                seating.sites[*root] = Site::Here;
                seating.reasons.remove(root);
            }
        }
        seating
    }

    /// Where the rows of a port are. One that nothing fills goes with the root of its stage.
    pub fn site_of(&self, graph: &Graph, port: PortId) -> Site {
        self.sites[self.makers[port].unwrap_or(graph.stages[graph.ports[port].stage].nodes[0])]
    }

    /// The exits whose rows a root takes, other than as a side input.
    pub fn exits_to(&self, graph: &Graph, root: NodeId, site: Site) -> Vec<NodeId> {
        let node = &graph.nodes[root];
        let aside: Vec<_> = node.instance().into_iter().flat_map(|id| sides(&graph.instances[id], site)).collect();
        node.inputs.iter().filter(|port| !aside.contains(port)).filter_map(|port| self.makers[*port]).collect()
    }

    fn seat(&mut self, graph: &Graph, id: NodeId) {
        let node = &graph.nodes[id];
        let (is_root, instance) =
            (graph.stages[node.stage].nodes[0] == id, node.instance().map(|id| &graph.instances[id]));
        let feeding = match node.op {
            _ if is_root => {
                let sites = self.exits_to(graph, id, Site::Many).into_iter().map(|exit| self.sites[exit]);
                if sites.clone().any(|site| site == Site::Here) { Some(Site::Here) } else { sites.min() }
            }
            Op::Limit(_) => self.sites.last().copied(),
            Op::Process(_) => Some(self.site_of(graph, node.inputs[0])),
            _ => node.inputs.iter().map(|port| self.site_of(graph, *port)).max(),
        };
        let (mut site, mut reason) = match (&node.op, instance) {
            (Op::Collect { .. }, _) => (Site::Here, ""),
            (Op::Drain, _) if feeding.is_none() => (Site::Here, ""),
            _ if node.evidence && is_exit(graph, id) => (Site::Here, "goes on after a failure"),
            (Op::Deal, _) => (Site::One, "deals its rows in turn"),
            (_, Some(instance)) => self.least_for(graph, id, instance, feeding.unwrap_or(Site::Many)),
            _ => MANY,
        };
        // In one task a step takes all its inputs as they come.
        if is_root && site.max(feeding.unwrap_or(site)) == Site::One {
            let is_here = |exit: &NodeId| self.sites[*exit] == Site::Here;
            if self.exits_to(graph, id, Site::One).iter().any(is_here) {
                (site, reason) = (Site::Here, "needs rows that are on this machine");
            }
        }
        if site > feeding.unwrap_or(Site::Many) && !reason.is_empty() {
            self.reasons.insert(id, reason);
        }
        let site = site.max(feeding.unwrap_or(site));
        self.sites.push(site);
        let mut staying: Vec<_> =
            instance.into_iter().flat_map(|to| sides(to, site)).filter_map(|to| self.makers[to]).collect();
        if is_root && site == Site::Here {
            staying.extend(self.exits_to(graph, id, site));
        }
        staying.into_iter().for_each(|exit| self.sites[exit] = Site::Here);
        if site == Site::Many {
            self.ranges.follow(graph, id);
        }
    }

    /// The earliest site for a step's node whose rows come from `feeding`.
    fn least_for(&mut self, graph: &Graph, id: NodeId, instance: &Instance, feeding: Site) -> Seat {
        let (node, outline) = (&graph.nodes[id], &instance.outline);
        if let Some(reason) = self.ties(instance, node.evidence) {
            return (Site::Here, reason);
        } else if is_exit(graph, id) || feeding > Site::Many {
            return MANY;
        } else if instance.errors.as_ref().is_some_and(|errors| errors.limited) {
            return (Site::One, "counts the rows that it rejects");
        }
        match (outline.kind, &outline.spread) {
            (Kind::Source, _) if self.is_small_side(graph, node.stage, instance) => {
                (Site::Here, "is small, and is shipped to the tasks")
            }
            (Kind::RowWise, _)
            | (Kind::Source, Spread::Pieces)
            | (Kind::Ordered, Spread::File { .. })
            | (Kind::Global, Spread::Sorts { .. } | Spread::Halves { .. })
            | (Kind::Merging, Spread::Main { .. } | Spread::Concatenates) => MANY,
            (Kind::Ordered, Spread::ByKey { .. }) if self.is_only_way(graph, id) => MANY,
            (Kind::Ordered | Kind::Merging, Spread::Runs { key })
                if self.ranges.keep_runs_whole(node.inputs[0], key) =>
            {
                MANY
            }
            (Kind::Merging, Spread::Merges { keys }) if self.ranges.are_sorted_alike(instance, keys) => MANY,
            (_, Spread::Runs { .. } | Spread::Merges { .. }) => (Site::One, "follows no sort by its key"),
            (Kind::Source, _) => (Site::One, "cannot be read in pieces"),
            (Kind::Global, _) => (Site::One, "needs all rows"),
            _ => IN_ORDER,
        }
    }

    /// What ties a step to this machine.
    fn ties(&self, instance: &Instance, is_evidence: bool) -> Option<&'static str> {
        let outline = &instance.outline;
        Some(match &outline.spread {
            _ if !instance.host.databases.lock().is_empty() => "uses a database, in the run's one transaction",
            _ if instance.host.asked(|asked| asked.what_was_handed) => "takes what its caller hands it",
            _ if outline.needs_files.iter().any(|path| takes_rows_as_they_come(path)) => "reads a pipe",
            _ if outline.kind == Kind::Global && instance.errors.is_some() => "needs all rows, and rejects some",
            Spread::Here => "works with what is on this machine",
            Spread::File { .. } if is_evidence => "keeps its file after a failure",
            Spread::File { path, .. } if takes_rows_as_they_come(path) => "writes a pipe",
            Spread::File { .. } if self.settings.parts => return None,
            Spread::File { path, joined: true } if !is_remote(path) => return None,
            Spread::File { .. } => "writes a file that cannot be joined from parts; see `parts`",
            _ if outline.side_effects || outline.calls_out => "does what must not be done twice",
            _ => return None,
        })
    }

    /// Whether a source has little to read, and its rows only become side inputs.
    fn is_small_side(&self, graph: &Graph, stage: StageId, source: &Instance) -> bool {
        let is_side = |port: &PortId| {
            let taker = graph.ports[*port].takers.first().and_then(|taker| graph.nodes[*taker].instance());
            taker.is_some_and(|taker| sides(&graph.instances[taker], Site::Many).any(|side| side == *port))
        };
        let goes_aside = |id: &NodeId| match &graph.nodes[*id] {
            node if is_exit(graph, *id) => node.outputs.iter().all(is_side),
            node => !node.end_in_itself,
        };
        let files = &source.outline.needs_files;
        let bytes: Option<u64> = files.iter().map(|path| Some(path.metadata().ok()?.len())).sum();
        let is_known = !files.is_empty() || source.outline.spread == Spread::ByKind;
        let (stage, is_small) = (&graph.stages[stage], bytes.is_some_and(|bytes| bytes <= self.settings.split_size));
        is_known && is_small && !stage.fills.is_empty() && stage.nodes.iter().all(goes_aside)
    }

    /// Whether all rows of the stage pass the node and nothing else of them does, so that they can be dealt anew there.
    fn is_only_way(&self, graph: &Graph, id: NodeId) -> bool {
        let node = &graph.nodes[id];
        let ends_before = |earlier: &NodeId| {
            let mut takers = graph.nodes[*earlier].outputs.iter().flat_map(|port| &graph.ports[*port].takers);
            self.sites[*earlier] == Site::Many && !is_exit(graph, *earlier) && takers.all(|taker| *taker <= id)
        };
        node.outputs.len() == 1
            && graph.stages[node.stage].nodes.iter().take_while(|other| **other < id).all(ends_before)
    }
}
