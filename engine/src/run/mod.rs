//! Runs a planned graph on all cores.
//!
//! The `scheduler` hands each worker a stage. The worker gets a morsel from the stage's root (`roots`) and pushes it
//! through the stage's nodes (`flow`) while it is in cache. Rows come out the same whatever the count of workers,
//! because morsels are cut without regard to it and pass each ordered node in their order.

mod appetite;
mod bad_rows;
mod chunk;
mod crossing;
mod exchange;
mod failure;
mod flow;
mod lazy;
mod morsel;
mod partition;
mod places;
mod queue;
mod rejects;
mod roots;
mod sample;
mod scheduler;
mod values;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use samovar_plugin_api::job::LineCounts;
use samovar_plugin_api::{Batch, Error, Fields, Kind, Result, Work};

use self::appetite::Appetite;
pub use self::bad_rows::{BadRow, BadRows};
pub use self::chunk::{Chunk, NO_POSITION};
pub use self::crossing::{Crossing, Inlet, Origin, Outlet};
use self::failure::{Failure, Rank};
use self::flow::NodeState;
pub use self::lazy::LazyColumn;
use self::morsel::Morsel;
pub use self::partition::Partition;
pub use self::places::{Listed, Locator, locate};
pub use self::queue::Queue;
use self::roots::Progress;
pub use self::sample::Sample;
use self::scheduler::Scheduler;
use crate::events::Subject;
use crate::host::Resources;
use crate::metrics::Role;
use crate::plan::graph::{Graph, Instance, NodeId, Op, PortId, StageId};
use crate::{Metrics, Problem};

/// As much as the first thread has, so that deep scripts behave alike on all.
pub const STACK_BYTES: usize = 8 << 20;

/// A child run goes on its caller's thread for this long, since a small one is over sooner than threads have started.
const ALONE: Duration = Duration::from_millis(2);

/// The rows that left a step.
#[derive(Clone, Debug)]
pub struct Collected {
    pub step: String,
    pub fields: Fields,
    pub batches: Vec<Batch>,
}

/// What came of a run. It has succeeded if there are no problems, and otherwise has collected the rows before them.
pub struct Ran {
    pub collected: Vec<Collected>,
    pub problems: Vec<Problem>,
    /// The fewest rows that a source was cut to, if that can show in the result.
    pub sampled: Option<usize>,
}

/// All that changes while a graph runs. The lists go by the graph's numbers.
struct Run<'a> {
    graph: &'a Graph,
    resources: &'a Resources,
    metrics: &'a Metrics,
    instances: Vec<InstanceState>,
    nodes: Vec<NodeState>,
    stages: Vec<StageRun>,
    appetite: Appetite,
    failed: AtomicBool,
    problems: Mutex<Vec<(Rank, Problem)>>,
    sampled: Mutex<Option<usize>>,
}

#[derive(Default)]
struct InstanceState {
    work: Mutex<Option<Arc<dyn Work>>>,
    /// An ordered step has returned from `finish`.
    finished: AtomicBool,
    /// A call has failed, so what the step wrote cannot be trusted.
    broken: AtomicBool,
}

struct StageRun {
    progress: Mutex<Progress>,
    /// The queue that the root needs next.
    asking: Mutex<Option<PortId>>,
    /// Later morsels than this are emptied, because of a failure or because nothing wants them.
    last_morsel: AtomicU64,
    failure: Mutex<Option<Failure>>,
}

pub fn run(graph: &Graph, resources: &Resources, metrics: &Metrics) -> Ran {
    let stage = |_| StageRun {
        progress: Mutex::default(),
        asking: Mutex::default(),
        last_morsel: AtomicU64::new(u64::MAX),
        failure: Mutex::default(),
    };
    let run = Run {
        graph,
        resources,
        metrics,
        instances: graph.instances.iter().map(|_| InstanceState::default()).collect(),
        nodes: graph.nodes.iter().map(|_| NodeState::default()).collect(),
        stages: (0..graph.stages.len()).map(stage).collect(),
        appetite: Appetite::new(graph),
        failed: AtomicBool::new(false),
        problems: Mutex::default(),
        sampled: Mutex::default(),
    };
    for Instance { step, outline, .. } in &graph.instances {
        metrics.0[*step].role.get_or_init(|| match outline.kind {
            Kind::Source => Role::Source,
            _ if outline.side_effects => Role::Writer,
            _ => Role::Inner,
        });
    }
    resources.begin();
    let scheduler = Scheduler::new(&run);
    for instance in graph.instances.iter().filter(|instance| instance.outline.side_effects) {
        resources.databases.expect_writes(instance.host.databases.lock().iter().cloned());
    }
    if resources.settings.caller.is_none() || !scheduler.work(Some(Instant::now() + ALONE)) {
        on_threads(resources.threads, &|| _ = scheduler.work(None));
    }
    *resources.handover.lines.lock() = run.lines();

    let mut problems = run.take_problems();
    if problems.is_empty() {
        problems
            .extend(resources.settings.events.timed(Subject::Commit, "", || run.commit()).err().into_iter().flatten());
    }
    if !problems.is_empty() {
        problems.extend(run.abort());
    }
    let sampled = *run.sampled.lock();
    Ran { collected: run.collected(), problems, sampled }
}

impl Run<'_> {
    fn instance_of(&self, node: NodeId) -> &Instance {
        &self.graph.instances[self.graph.nodes[node].instance().expect("only a step's node calls a step")]
    }

    fn queue(&self, port: PortId) -> &Queue {
        self.graph.ports[port].queue.as_ref().expect("a port between stages has a queue")
    }

    fn closing_morsel(&self, stage: StageId) -> Box<Morsel> {
        let progress = self.stages[stage].progress.lock();
        if self.resources.settings.sample.is_some() {
            self.confirm_cut(stage, progress.sampling.as_ref());
        }
        let number = progress.morsels;
        Box::new(Morsel { closing: true, after_failure: self.has_failed(), ..Morsel::new(stage, number) })
    }

    /// Lets go of what the steps of a stage hold, and shows their files to the stages that follow.
    fn end(&self, stage: StageId) {
        for node in self.graph.stages[stage].nodes.iter().map(|node| &self.graph.nodes[*node]) {
            let Some(id) = node.instance() else { continue };
            let instance = &self.graph.instances[id];
            match (&node.op, instance.outline.kind) {
                (Op::Process(_), Kind::Global) => continue,
                (_, Kind::Ordered) => {}
                _ => drop(self.instances[id].work.lock().take()),
            }
            self.resources.files.finish(instance.host.owner);
            self.metrics.0[instance.step].finish();
        }
        if matches!(self.graph.root(stage).op, Op::Merge(_)) {
            self.appetite.satisfy(self.graph, self.graph.stages[stage].nodes[0], u64::MAX);
        }
    }

    fn started(&self) -> impl Iterator<Item = (&Instance, &InstanceState, Arc<dyn Work>)> {
        let pairs = self.graph.instances.iter().zip(&self.instances);
        pairs.filter_map(|(instance, state)| Some((instance, state, state.work.lock().clone()?)))
    }

    fn blame(&self, instance: &Instance, error: Error) -> Vec<Problem> {
        Problem::each(Some(&self.metrics.0[instance.step].name), error).collect()
    }

    fn commit(&self) -> Result<(), Vec<Problem>> {
        for (instance, state, work) in self.started() {
            guarded(|| work.commit()).map_err(|error| self.blame(instance, error))?;
            state.work.lock().take();
        }
        self.resources.commit().map_err(|error| Problem::each(None, error).collect())
    }

    /// Undoes all but the evidence: what a step that is kept on failure wrote whole, if it wrote anything.
    fn abort(&self) -> Vec<Problem> {
        let (mut kept, mut problems) = (Vec::new(), Vec::new());
        for (instance, state) in self.graph.instances.iter().zip(&self.instances) {
            let whole = state.finished.load(Relaxed) && !state.broken.load(Relaxed);
            let is_kept = instance.host.kept.load(Relaxed) && whole && self.metrics.0[instance.step].read.get() > 0;
            // Its work is gone if it has committed already, and the run failed only after that.
            let Some(work) = state.work.lock().clone() else {
                kept.extend(is_kept.then_some(instance.host.owner));
                continue;
            };
            if !is_kept {
                let aborted = guarded(|| {
                    work.abort();
                    Ok(())
                });
                problems.extend(aborted.err().into_iter().flat_map(|error| self.blame(instance, error)));
            } else if let Err(error) = guarded(|| work.commit()) {
                problems.extend(self.blame(instance, error));
            } else {
                kept.push(instance.host.owner);
            }
        }
        problems.extend(self.resources.abort(&kept).err().into_iter().flat_map(|error| Problem::each(None, error)));
        problems
    }

    /// What the sources gave, what the steps with side effects took, and what any step rejected.
    fn lines(&self) -> LineCounts {
        let mut lines = LineCounts::default();
        for step in self.metrics.figures() {
            lines.rejected += step.lines.rejected;
            lines.input += step.lines.input;
            lines.output += step.lines.output;
        }
        LineCounts { read: lines.input, written: lines.output, ..lines }
    }

    fn collected(&self) -> Vec<Collected> {
        let collected = self.graph.nodes.iter().zip(&self.nodes).filter_map(|(node, state)| {
            let Op::Collect { name, .. } = &node.op else { return None };
            Some(Collected {
                step: name.as_ref().unwrap_or(&self.metrics.0[node.step].name).clone(),
                fields: self.graph.ports[node.inputs[0]].stream.fields(),
                batches: std::mem::take(&mut state.memory.lock().collected),
            })
        });
        collected.collect()
    }
}

/// Calls a step, whose panic becomes an error.
pub fn guarded<T>(call: impl FnOnce() -> Result<T>) -> Result<T> {
    guarded_as("step", call)
}

/// As [`guarded`], for any `part` of a file.
pub fn guarded_as<T>(part: &str, call: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::new(format!("the {part} crashed: {}", text.unwrap_or("it gave no reason"))))
    })
}

/// Runs `work` on this thread and on `count - 1` others, or on as many as the system allows.
pub fn on_threads(count: usize, work: &(dyn Fn() + Sync)) {
    std::thread::scope(|scope| {
        let spawn = |_| std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).ok();
        (1..count).map_while(spawn).for_each(drop);
        work();
    });
}
