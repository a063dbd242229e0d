//! Cuts each stage into legs: the nodes that one round of tasks runs.
//!
//! A stage has a leg in many tasks, then one in one task, and then what stays here; any of them may be missing. A keyed
//! step is a leg of its own between two others. Whole morsels go from leg to leg. The rows of an exit are sent to the
//! first leg of the stage that takes them, where the exit itself runs.

use samovar_plugin_api::Kind;
use samovar_plugin_api::spread::{KeyField, Spread};

use super::seating::{Seating, Site, is_exit, sides};
use super::sketch::{Drawing, Half, OpSketch, Places, PortSketch, Route, Sending, Sketch};
use crate::Metrics;
use crate::plan::error_output::Detail;
use crate::plan::graph::{Graph, InstanceId, Node, NodeId, Op, PortId, StageId};

/// The outlet by which morsels go on in their stage. Those of the exits follow it.
pub const ONWARD: u32 = 0;

pub struct Leg {
    pub site: Site,
    pub nodes: Vec<NodeId>,
    pub start: Start,
    pub sketch: Sketch,
    pub exits: Vec<NodeId>,
    /// The queues here whose rows each task gets.
    pub sides: Vec<PortId>,
    /// The ports whose rows go on in the stage.
    pub onward: Vec<PortId>,
    /// It, or a leg before it in the stage, needs all rows whatever the later ones do.
    pub needs_all: bool,
}

impl Leg {
    /// One that only moves rows.
    pub fn of(sketch: Sketch) -> Self {
        let [nodes, exits, sides, onward] = Default::default();
        Self { site: Site::Many, nodes, start: Start::Before, sketch, exits, sides, onward, needs_all: true }
    }
}

/// Where the tasks of a leg get their rows.
pub enum Start {
    /// One task has a source to itself.
    Alone,
    Pieces(InstanceId),
    /// From the leg before it.
    Before,
    /// From exits, each at the inlet of its position.
    Exits(Vec<NodeId>, Sharing),
}

/// How the rows of exits are shared among tasks.
#[derive(Clone)]
pub enum Sharing {
    AllInOne,
    /// A task for each that has sent them.
    AsTheyAre,
    /// By ranges of a key, of which each exit has its own fields.
    Ranges(Vec<Vec<KeyField>>),
    Shares(u32),
}

/// The legs of each stage.
pub fn cut(graph: &Graph, seating: &Seating, metrics: &Metrics) -> Vec<Vec<Leg>> {
    let of_stage = |stage: StageId| {
        let mut legs: Vec<Leg> = Vec::new();
        for (site, nodes) in groups(graph, seating, stage) {
            let cutting = Cutting { graph, seating, drawing: Drawing::new(graph, metrics), sides: Vec::new() };
            legs.push(cutting.leg(stage, site, nodes, &legs));
        }
        legs
    };
    (0..graph.stages.len()).map(of_stage).collect()
}

/// The key of a step whose rows are dealt anew for it.
pub fn hashed_by<'a>(graph: &'a Graph, seating: &Seating, node: NodeId) -> Option<&'a Vec<KeyField>> {
    let outline = &graph.instances[graph.nodes[node].instance()?].outline;
    let Spread::ByKey { key } = &outline.spread else { return None };
    (outline.kind == Kind::Ordered && seating.sites[node] == Site::Many).then_some(key)
}

/// The nodes of each leg of a stage.
pub fn groups(graph: &Graph, seating: &Seating, stage: StageId) -> Vec<(Site, Vec<NodeId>)> {
    let at = |site: Site| graph.stages[stage].nodes.iter().copied().filter(move |node| seating.sites[*node] == site);
    let mut groups: Vec<(Site, Vec<NodeId>)> = Vec::new();
    for node in at(Site::Many) {
        match groups.last_mut() {
            _ if hashed_by(graph, seating, node).is_some() => {
                groups.extend([vec![node], Vec::new()].map(|to| (Site::Many, to)))
            }
            Some((_, nodes)) => nodes.push(node),
            None => groups.push((Site::Many, vec![node])),
        }
    }
    groups.extend(Some((Site::One, at(Site::One).collect::<Vec<_>>())).filter(|(_, nodes)| !nodes.is_empty()));
    groups
}

/// How the root of a stage on the cluster gets its rows.
pub fn start_of(graph: &Graph, seating: &Seating, root: NodeId) -> Start {
    let (site, step) = (seating.sites[root], graph.nodes[root].instance());
    let (exits, outline) = (seating.exits_to(graph, root, site), step.map(|id| &graph.instances[id].outline));
    let sharing = match (step, outline.map(|outline| (outline.kind, &outline.spread))) {
        (Some(step), Some((Kind::Source, Spread::Pieces | Spread::OnePiece))) => return Start::Pieces(step),
        _ if exits.is_empty() => return Start::Alone,
        _ if site == Site::One => Sharing::AllInOne,
        (Some(step), Some((_, Spread::Sorts { key }))) => Sharing::Ranges(vec![seating.ranges.key_of(step, key)]),
        (_, Some((_, Spread::Merges { keys }))) => {
            let mut keys = keys.clone();
            keys.sort_by_key(|(input, _)| *input);
            Sharing::Ranges(keys.into_iter().map(|(_, key)| key).collect())
        }
        (_, Some((_, Spread::Halves { shares }))) => Sharing::Shares(*shares),
        _ => Sharing::AsTheyAre,
    };
    Start::Exits(exits, sharing)
}

struct Cutting<'a> {
    graph: &'a Graph,
    seating: &'a Seating<'a>,
    drawing: Drawing<'a>,
    sides: Vec<PortId>,
}

impl Cutting<'_> {
    fn leg(mut self, stage: StageId, site: Site, nodes: Vec<NodeId>, before: &[Leg]) -> Leg {
        let (graph, root) = (self.graph, self.graph.stages[stage].nodes[0]);
        let start = if before.is_empty() { start_of(graph, self.seating, root) } else { Start::Before };
        let (exits, own): (Vec<NodeId>, Vec<NodeId>) = nodes.iter().partition(|node| is_exit(graph, **node));
        let gathering = exits.iter().filter(|exit| matches!(self.taker_of(**exit), Some((_, Sharing::Shares(_)))));
        let with_sides: Vec<NodeId> = own.iter().chain(gathering).copied().collect();
        let mut after = self.feed_sides(&with_sides, site);
        if let Start::Exits(exits, sharing) = &start {
            for (exit, inlet) in exits.iter().zip(0..) {
                let feeder = self.feed_exit(*exit, inlet, sharing, after.clone());
                after.extend(graph.nodes[*exit].instance().map(|_| feeder));
            }
        }

        let main = (self.drawing.sketch.stage(after), graph.nodes[root].step);
        if let Some(earlier) = before.last() {
            let ports = self.drawing.ports(&earlier.onward);
            self.drawing.sketch.link(OpSketch::Receive(0), main, Vec::new(), ports);
            self.drawing.sketch.nodes.last_mut().into_iter().for_each(|root| root.end_in_itself = earlier.needs_all);
        }
        own.iter().for_each(|node| self.drawing.node(*node, main.0));
        exits.iter().zip(ONWARD + 1..).for_each(|(exit, outlet)| self.send_exit(*exit, outlet, main.0));

        let done: Vec<NodeId> = before.iter().flat_map(|leg| &leg.nodes).chain(&nodes).copied().collect();
        let later: Vec<NodeId> =
            graph.stages[stage].nodes.iter().copied().filter(|node| !done.contains(node)).collect();
        let made = done.iter().filter(|node| !is_exit(graph, **node)).flat_map(|node| &graph.nodes[*node].outputs);
        let is_taken_later = |port: &PortId| graph.ports[*port].takers.iter().any(|taker| later.contains(taker));
        let onward: Vec<PortId> = made.copied().filter(is_taken_later).collect();
        let hashed = |node: Option<&NodeId>| hashed_by(graph, self.seating, *node?);
        let route = match hashed(later.first()) {
            _ if hashed(nodes.first()).is_some() => Route::Back,
            Some(key) => Route::Hashes(key.clone()),
            None => Route::Onward,
        };
        let (ports, places) = (self.drawing.ports(&onward), places_for(graph, &later));
        self.drawing.sketch.link(OpSketch::Send(Sending { outlet: ONWARD, route, places }), main, ports, Vec::new());

        let needs_all = !exits.is_empty() || done.iter().any(|node| graph.nodes[*node].end_in_itself);
        Leg { site, nodes, start, sketch: self.drawing.sketch, exits, sides: self.sides, onward, needs_all }
    }

    /// The position of an exit among those of the root that takes its rows, and how they are shared there.
    fn taker_of(&self, exit: NodeId) -> Option<(usize, Sharing)> {
        let root = *self.graph.ports[self.graph.nodes[exit].outputs[0]].takers.first()?;
        let Start::Exits(exits, sharing) = start_of(self.graph, self.seating, root) else { return None };
        Some((exits.iter().position(|known| *known == exit)?, sharing))
    }

    /// Gives a stage that fills the queue of each side input of `nodes`.
    fn feed_sides(&mut self, nodes: &[NodeId], site: Site) -> Vec<StageId> {
        let graph = self.graph;
        let steps = nodes.iter().filter_map(|node| graph.nodes[*node].instance()).map(|id| &graph.instances[id]);
        let ports = steps.flat_map(|instance| sides(instance, site).map(|port| (port, instance.step)));
        let feed = |(queue, step): (PortId, usize)| {
            let (loose, queued) = (PortSketch { queue: None, ..self.drawing.like(queue) }, self.drawing.port(queue));
            let sketch = &mut self.drawing.sketch;
            let (place, port) = ((sketch.stage(Vec::new()), step), sketch.port(loose));
            sketch.link(OpSketch::ReceiveSide(self.sides.len()), place, Vec::new(), vec![port]);
            sketch.link(OpSketch::Enqueue, place, vec![port], vec![queued]);
            self.sides.push(queue);
            place.0
        };
        ports.map(feed).collect()
    }

    /// The port on which the rows of an exit cross. For a global step they are parsed first, where they have places.
    fn crossing(&self, exit: NodeId, sharing: &Sharing) -> (PortSketch, Vec<usize>) {
        let node = &self.graph.nodes[exit];
        let mut port = self.drawing.like(node.inputs[0]);
        let parsed: Vec<usize> = match (sharing, node.instance()) {
            (Sharing::Shares(_), _) => return (PortSketch::of_shares(), Vec::new()),
            (Sharing::Ranges(_), Some(id)) => {
                self.graph.instances[id].parses.iter().map(|column| column.index).collect()
            }
            _ => Vec::new(),
        };
        parsed.iter().for_each(|field| port.fields[*field].lazy = None);
        (port, parsed)
    }

    /// Gives a stage in which an exit takes the rows that were sent to it.
    fn feed_exit(&mut self, exit: NodeId, inlet: u32, sharing: &Sharing, after: Vec<StageId>) -> StageId {
        let (node, (crossing, _)) = (&self.graph.nodes[exit], self.crossing(exit, sharing));
        let (stage, port) = (self.drawing.sketch.stage(after), self.drawing.sketch.port(crossing));
        self.drawing.sketch.link(
            OpSketch::Receive(inlet),
            (stage, self.graph.root(node.stage).step),
            Vec::new(),
            vec![port],
        );
        self.drawing.stand_for(node.inputs[0], port);
        self.drawing.node(exit, stage);
        if let (Sharing::Shares(_), Some(id)) = (sharing, node.instance()) {
            let step = self.drawing.step(id);
            self.drawing.sketch.steps[step].half = Some(Half::Merge);
        }
        stage
    }

    fn send_exit(&mut self, exit: NodeId, outlet: u32, mut stage: StageId) {
        let (graph, node) = (self.graph, &self.graph.nodes[exit]);
        let (position, sharing) = self.taker_of(exit).expect("an exit on the cluster leads to a root there");
        let ((crossing, parsed), mut port) = (self.crossing(exit, &sharing), self.drawing.port(node.inputs[0]));
        let is_located = graph.ports[node.outputs[0]].queue.as_ref().is_none_or(|queue| queue.located);
        let (route, places) = match (sharing, node.instance()) {
            (Sharing::Shares(_), Some(id)) => {
                self.drawing.node(exit, stage);
                let (step, halves) = (self.drawing.step(id), self.drawing.ports(&node.outputs));
                let sketch = &mut self.drawing.sketch;
                (stage, port) = (sketch.stage(vec![stage]), sketch.port(crossing));
                (sketch.steps[step].half, sketch.steps[step].outputs) = (Some(Half::Gather), vec![port]);
                sketch.link(OpSketch::Read(step), (stage, node.step), halves, vec![port]);
                (Route::Shares, Places::Nothing)
            }
            (Sharing::Ranges(keys), _) => {
                let unparsed = std::mem::replace(&mut port, self.drawing.sketch.port(crossing));
                self.drawing.sketch.link(OpSketch::Parse(parsed), (stage, node.step), vec![unparsed], vec![port]);
                (Route::Sampled(keys[position].clone()), Places::Nothing)
            }
            _ if is_located => (Route::Onward, places_for(graph, &[exit])),
            _ => (Route::Onward, Places::Nothing),
        };
        self.drawing.sketch.link(
            OpSketch::Send(Sending { outlet, route, places }),
            (stage, node.step),
            vec![port],
            Vec::new(),
        );
    }
}

/// Whether a node gives rejected rows this detail.
pub fn tells(graph: &Graph, node: NodeId, detail: Detail) -> bool {
    let errors = graph.nodes[node].instance().and_then(|id| graph.instances[id].errors.as_ref());
    errors.is_some_and(|errors| {
        let needed = graph.ports[errors.port].needed.iter().rev();
        errors.details.iter().rev().zip(needed).any(|(told, needed)| *needed && *told == detail)
    })
}

/// What `nodes`, and those to which they pass their rows' places, can want of them.
fn places_for(graph: &Graph, nodes: &[NodeId]) -> Places {
    let wanted = |id: &NodeId| match &graph.nodes[*id] {
        Node { op: Op::Enqueue, outputs, .. }
            if graph.ports[outputs[0]].queue.as_ref().is_some_and(|to| to.located) =>
        {
            let drain = graph.ports[outputs[0]].takers.first();
            drain.map_or(Places::Nothing, |drain| places_for(graph, &graph.stages[graph.nodes[*drain].stage].nodes))
        }
        _ if tells(graph, *id, Detail::Text) => Places::Texts,
        Node { op: Op::Process(_) | Op::Parse(_) | Op::Refuse(_), .. } => Places::Lines,
        _ => Places::Nothing,
    };
    nodes.iter().map(wanted).max().unwrap_or(Places::Nothing)
}
