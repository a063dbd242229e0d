//! Turns planned steps into a [`Graph`]: a node for each logical copy, and the plumbing that its hops need.

mod plumbing;
pub(crate) mod stand_ins;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use samovar_plugin_api::{DryRun, Error, Kind, MAIN, Plan, Result};

use self::plumbing::Plumbing;
use super::draft::Context;
use super::error_output::Limits;
use super::graph::{ErrorPort, Graph, Instance, InstanceId, Op, PortId, StageId};
use super::inlining::{Files, with_members};
use super::links::{Links, circle_of, no_step};
use super::steps::{Hop, OutputId, PlannedStep};
use super::{Goal, order, pruning};
use crate::Problem;
use crate::host::StepHost;
use crate::model::{Distribute, ERRORS, Pipeline};
use crate::run::{LazyColumn, Partition};
use crate::stream::Stream;

struct Wiring<'a> {
    pipeline: &'a Pipeline,
    links: &'a Links,
    files: &'a Files,
    goal: &'a Goal,
    plumbing: Plumbing<'a>,
    /// By position in the pipeline: how many copies each planned step has, and its hops.
    receivers: HashMap<usize, (usize, Vec<Hop>)>,
    /// The ports that feed a step, its copy and its link.
    inbox: HashMap<(usize, usize, usize), Vec<PortId>>,
    /// For each step, the stages in which its copies end.
    ends_in: Vec<Vec<StageId>>,
    /// For each step, whether all its rows are rejected ones.
    only_rejects: Vec<bool>,
    /// For each thing that the steps of a file share, the stage of the step that had it last.
    shared: HashMap<(usize, String), StageId>,
}

/// What takes one turn when rows are dealt: a copy of a step, or all copies of one that is partitioned.
struct Taker {
    to: usize,
    link: usize,
    copies: Range<usize>,
    partition_by: Option<usize>,
}

/// The order of the steps, and for each those that it starts after.
type Sequence = (Vec<usize>, Vec<Vec<usize>>);

pub fn sequence<'a>(
    context: &Context,
    steps: impl IntoIterator<Item = &'a PlannedStep>,
) -> Result<Sequence, Box<Problem>> {
    let Context { pipeline, links, files, .. } = *context;
    let mut after = links.after.clone();
    for step in steps {
        for name in &step.outline().waits_for {
            let (first, own) = (files.of(step.index).first, &files.of(step.index).loaded.pipeline);
            let waited = own.steps.get_index_of(name).ok_or_else(|| blame(&step.name, no_step(own, "", name)))?;
            after[step.index].push(first + waited);
        }
    }
    let after: Vec<_> = after.iter().map(|waited| with_members(files, waited)).collect();
    // The steps that the goal does not need may form a circle.
    let mut needs = vec![Vec::new(); after.len()];
    for &step in &links.order {
        needs[step] = after[step].iter().copied().chain(links.into[step].iter().map(|link| link.from)).collect();
    }
    let order = order::sorted(&needs).map_err(|circle| Box::new(circle_of(pipeline, &circle)))?;
    Ok((order, after))
}

fn blame(step: &str, error: Error) -> Box<Problem> {
    Box::new(Problem::new(Some(step), error))
}

/// Each step comes with the position of its metrics.
pub fn wire(context: &Context, steps: Vec<(usize, PlannedStep)>, goal: &Goal) -> Result<Graph, Box<Problem>> {
    let Context { pipeline, links, files, resources, .. } = *context;
    let count = pipeline.steps.len();
    let (order, after) = sequence(context, steps.iter().map(|(_, step)| step))?;
    let mut wiring = Wiring {
        pipeline,
        links,
        files,
        goal,
        plumbing: Plumbing::new(resources),
        receivers: steps.iter().map(|(_, step)| (step.index, (step.copies.len(), step.hops.clone()))).collect(),
        inbox: HashMap::new(),
        ends_in: vec![Vec::new(); count],
        only_rejects: vec![false; count],
        shared: HashMap::new(),
    };
    let mut steps: HashMap<usize, _> = steps.into_iter().map(|step| (step.1.index, step)).collect();
    for (position, step) in order.iter().filter_map(|index| steps.remove(index)) {
        let name = step.name.clone();
        wiring.plumbing.step = position;
        wiring.add_step(&after[step.index], step).map_err(|error| blame(&name, error))?;
    }
    let mut graph = wiring.plumbing.graph;
    pruning::prune(&mut graph);
    let needs: Vec<_> = graph.stages.iter().map(|stage| stage.needs.clone()).collect();
    graph.stage_order =
        order::sorted(&needs).unwrap_or_else(|_| unreachable!("a queue is put where a circle would be"));
    Ok(graph)
}

impl Wiring<'_> {
    fn add_step(&mut self, after: &[usize], mut step: PlannedStep) -> Result<()> {
        let kind = step.outline().kind;
        let mut flowing = step.hops.iter().filter(|hop| hop.input == MAIN || kind == Kind::Merging).peekable();
        let is_rejects = |hop: &Hop| hop.output == OutputId::Errors || self.only_rejects[hop.from];
        let only_rejects = flowing.peek().is_some() && flowing.all(is_rejects);
        self.only_rejects[step.index] = only_rejects;
        self.plumbing.evidence = only_rejects || self.pipeline.steps[step.index].keep_on_failure;
        let previewed = self.links.previewed.as_ref().filter(|link| link.from == step.index);
        let previewed = previewed.map(|link| step.output(link)).transpose()?;

        let observed = self.links.observed.iter().filter(|link| link.from == step.index);
        let observed = observed.map(|link| Ok((&link.key, step.output(link)?, Vec::new())));
        let mut observed = observed.collect::<Result<Vec<_>>>()?;

        let (mut collected, place) = (Vec::new(), &self.files.places[step.index]);
        let copies = std::mem::take(&mut step.copies);
        let count = copies.len();
        for (copy, (plan, host)) in copies.into_iter().enumerate() {
            let plan = self.as_far_as_allowed(&step, plan, &host)?;
            let mut waits: Vec<StageId> = after.iter().flat_map(|step| &self.ends_in[*step]).copied().collect();
            waits.extend(plan.outline.shares.iter().filter_map(|name| self.shared.get(&(place.file, name.clone()))));
            let rejects = previewed == Some(OutputId::Errors) || self.has_error_hop(step.index);
            let id = self.add_instance(&step, copy, plan, host, waits, rejects)?;

            let instance = &self.plumbing.graph.instances[id];
            let stage = self.plumbing.graph.ports[instance.outputs[0]].stage;
            self.ends_in[step.index].push(stage);
            self.shared.extend(instance.outline.shares.iter().map(|name| ((place.file, name.clone()), stage)));
            let mut outputs: Vec<_> =
                instance.outputs.iter().enumerate().map(|(n, to)| (OutputId::Rows(n), *to)).collect();
            outputs.extend(instance.errors.as_ref().map(|errors| (OutputId::Errors, errors.port)));
            outputs.push((OutputId::Nothing, self.plumbing.port(stage, step.outputs[0].clone())));
            let captured = *self.goal == Goal::Capture && place.is_end;
            for (output, port) in outputs {
                self.send(step.index, (copy, count), output, port)?;
                observed.iter_mut().filter(|(_, wanted, _)| *wanted == output).for_each(|(.., ports)| ports.push(port));
                if previewed == Some(output) || captured && output == OutputId::Rows(0) {
                    collected.push(port);
                }
            }
        }
        if !collected.is_empty() {
            let limit = if let Goal::Preview { rows, .. } = self.goal { *rows } else { usize::MAX };
            self.plumbing.collect(collected, limit, None)?;
        }
        for (name, _, ports) in observed.into_iter().filter(|(.., ports)| !ports.is_empty()) {
            self.plumbing.collect(ports, usize::MAX, Some(name.clone()))?;
        }
        Ok(())
    }

    /// `plan`, or what stands in for it in a run that may change nothing.
    fn as_far_as_allowed(&self, step: &PlannedStep, plan: Plan, host: &StepHost) -> Result<Plan> {
        let (resources, is_rehearsal) = (&self.files.all[0].resources, *self.goal == Goal::Rehearsal);
        let is_held_back = plan.outline.side_effects && (self.links.previewed.is_some() || is_rehearsal);
        match &resources.settings.dry_run {
            Some(_) if plan.outline.dry_run == DryRun::Runs => Ok(plan),
            Some(dry_run) if is_held_back => {
                stand_ins::recording(plan, &step.name, &step.inputs[MAIN].fields(), dry_run, host)
            }
            _ if is_held_back || plan.outline.calls_out && !resources.may_call_out() => {
                // Lazy values are parsed only for a step that reads them.
                let reads =
                    plan.outline.reads.iter().filter(|read| is_rehearsal && read.input == MAIN).copied().collect();
                let mut plan = stand_ins::without_side_effects(plan)?;
                plan.outline.reads = reads;
                Ok(plan)
            }
            _ => Ok(plan),
        }
    }

    fn has_error_hop(&self, step: usize) -> bool {
        let output = |(to, link): &(usize, usize)| self.links.into[*to][*link].output.as_deref();
        self.links.out_of[step].iter().any(|hop| output(hop) == Some(ERRORS))
    }

    /// The port on which the rows of one input meet.
    fn gather(&mut self, step: &PlannedStep, copy: usize, input: usize) -> Result<PortId> {
        let mut ports = Vec::new();
        for hop in step.hops.iter().filter(|hop| hop.input == input) {
            for port in self.inbox.remove(&(step.index, copy, hop.link)).unwrap_or_default() {
                match &hop.clash {
                    Some(error) => self.plumbing.refuse(port, error.clone()),
                    None => ports.push(port),
                }
            }
        }
        self.plumbing.meet(ports, &step.inputs[input])
    }

    fn add_instance(
        &mut self,
        step: &PlannedStep,
        copy: usize,
        Plan { outline, start }: Plan,
        host: Arc<StepHost>,
        mut waits: Vec<StageId>,
        rejects: bool,
    ) -> Result<InstanceId> {
        let kind = outline.kind;
        let is_root = matches!(kind, Kind::Source | Kind::Merging);
        let read = |input: usize| {
            let reads = outline.reads.iter().filter(move |read| read.input == input && !read.as_text);
            reads.map(|read| read.field).collect::<Vec<_>>()
        };
        let (mut inputs, mut sides) = (vec![None; step.inputs.len()], vec![None; step.inputs.len()]);
        for input in usize::from(!is_root)..step.inputs.len() {
            if input == MAIN && !step.hops.iter().any(|hop| hop.input == MAIN) {
                continue;
            }
            let port = self.gather(step, copy, input)?;
            let port = self.plumbing.parse(port, read(input))?;
            let port = self.plumbing.enqueue(port, false, kind == Kind::Merging);
            inputs[input] = Some(port);
            if kind != Kind::Merging {
                waits.push(self.plumbing.graph.ports[port].stage);
                sides[input] = self.plumbing.graph.ports[port].queue.clone();
            }
        }
        host.sides.get_or_init(|| sides);
        host.kept.store(self.plumbing.evidence, Relaxed);

        let id = self.plumbing.graph.instances.len();
        let (stage, op) = if is_root {
            let stage = self.plumbing.stage(inputs.iter().flatten().copied(), &waits);
            (stage, if kind == Kind::Source { Op::Read(id) } else { Op::Merge(id) })
        } else {
            let port = self.gather(step, copy, MAIN)?;
            let port = self.plumbing.wait(port, &waits);
            inputs[MAIN] = Some(port);
            (self.plumbing.graph.ports[port].stage, Op::Process(id))
        };
        let limits = Some(step.errors.limits).filter(|limits| rejects && *limits != Limits::default());
        let errors = rejects.then(|| ErrorPort {
            port: self.plumbing.port(stage, step.errors.stream.clone()),
            details: step.errors.details.clone(),
            limited: limits.is_some(),
        });
        let output_stage = if kind == Kind::Global { self.plumbing.stage([], &[stage]) } else { stage };
        let outputs: Vec<_> = step.outputs.iter().map(|to| self.plumbing.port(output_stage, to.clone())).collect();
        // No row takes this port. It tells the first half of a global step whether the second still wants any.
        let halves = (kind == Kind::Global).then(|| self.plumbing.port(stage, Stream::default()));

        let own = halves.map_or_else(|| outputs.clone(), |port| vec![port]);
        let own = own.into_iter().chain(errors.as_ref().map(|errors| errors.port)).collect();
        let mut last = self.plumbing.node(stage, op, inputs.iter().flatten().copied().collect(), own);
        if let Some(limits) = limits {
            self.plumbing.node(stage, Op::Limit(limits), Vec::new(), Vec::new());
        }
        if let Some(halves) = halves {
            last = self.plumbing.node(output_stage, Op::Read(id), vec![halves], outputs.clone());
        }
        let is_last = self.links.out_of[step.index].len() <= usize::from(rejects) && self.links.previewed.is_none();
        self.plumbing.graph.nodes[last].end_in_itself = outline.side_effects || is_last;

        let parses = if is_root { Vec::new() } else { LazyColumn::among(&step.inputs[MAIN], read(MAIN))? };
        self.plumbing.graph.instances.push(Instance {
            step: self.plumbing.step,
            step_type: step.step_type.clone(),
            from_library: step.from_library,
            outline,
            starter: Mutex::new(Some(start)),
            host,
            inputs,
            parses,
            given: vec![false; step.inputs[MAIN].0.len()],
            outputs,
            errors,
        });
        Ok(id)
    }

    /// Leaves `port` in the inbox of each copy of each step that takes this output.
    fn send(&mut self, from: usize, (copy, copies): (usize, usize), output: OutputId, port: PortId) -> Result<()> {
        // One that a preview leaves out is `None`: it gets no rows, but still takes its turn.
        let mut takers: Vec<Option<Taker>> = Vec::new();
        for &(to, link) in &self.links.out_of[from] {
            let Some((count, hops)) = self.receivers.get(&to) else {
                let is_main = output == OutputId::Rows(0) && self.links.into[to][link].output.is_none();
                takers.extend(is_main.then_some(None));
                continue;
            };
            let Some(hop) = hops.iter().find(|hop| hop.link == link && hop.output == output) else { continue };
            let taker = |copies| Some(Taker { to, link, copies, partition_by: hop.partition_by });
            if hop.partition_by.is_some() {
                takers.push(taker(0..*count));
            } else {
                let fed = if *count == copies { copy..copy + 1 } else { 0..*count };
                takers.extend(fed.map(|copy| taker(copy..copy + 1)));
            }
        }
        let deals = self.pipeline.steps[from].distribute != Distribute::Flag(false) && takers.len() > 1;
        let ports = if deals { self.plumbing.share(Op::Deal, port, takers.len()) } else { vec![port; takers.len()] };
        for (taker, port) in takers.into_iter().zip(ports) {
            let Some(Taker { to, link, copies, partition_by }) = taker else { continue };
            let partition = partition_by.map(|field| Partition::new(&self.plumbing.graph.ports[port].stream, field));
            let shares = match partition.transpose()? {
                Some(partition) => self.plumbing.share(Op::Partition(partition), port, copies.len()),
                None => vec![port],
            };
            copies.zip(shares).for_each(|(copy, port)| self.inbox.entry((to, copy, link)).or_default().push(port));
        }
        Ok(())
    }
}
