//! Planning: finds all that can be found wrong before a row flows, and lays out how the rows will.
//!
//! `inlining` puts the steps of mappings in their place.
//! `links` settles which outputs feed which steps, `steps` plans each step against its input fields, `wiring` turns
//! the steps into a `graph` of nodes and stages, and `pruning` works out which columns anything needs. The
//! `draft` keeps track of steps that must wait for a database, and `first` goes on with them once the run has begun.
//! A `survey` plans a pipeline that is still being edited.

pub(crate) mod connections;
mod draft;
pub(crate) mod error_output;
mod first;
pub(crate) mod graph;
mod inlining;
mod links;
mod masks;
mod observing;
mod order;
mod pruning;
mod steps;
mod survey;
mod tables;
mod wiring;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use samovar_plugin_api::job::ChildKind;
use samovar_plugin_api::{Equivalent, Error, Fields, Host, LogLevel, Result};
use samovar_toolkit::paths::is_remote;

use self::draft::{Context, Draft};
use self::first::Pending;
use self::graph::Graph;
use self::inlining::{File, Files, Inlined};
use self::steps::PlannedStep;
pub use self::survey::{Ancestor, Change, Previewed, Survey, SurveyedStep};
pub use self::tables::TableChange;
pub(crate) use self::wiring::stand_ins;
use crate::events::{Ending, Event, Subject};
use crate::host::Resources;
use crate::{Collected, Document, Loaded, Metrics, Problem, Registry, Report, Settings};

/// What a pipeline is planned for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Goal {
    Run,
    /// Run, and collect the rows that leave each step with no outgoing hop.
    Capture,
    /// Collect the first rows of one output, spelt as in `from`. Only the steps that feed it run, with no side effects.
    Preview {
        output: String,
        rows: usize,
    },
    /// Run all steps, with no side effects.
    Rehearsal,
    /// Run the steps that can with the settings' `doubles`, and collect the outputs that those expect.
    Test,
    /// Find the tables that the steps write. Input files need not exist.
    Tables,
}

/// What planning found out about a step.
#[derive(Clone, Debug)]
pub struct StepSummary {
    pub name: String,
    pub step_type: String,
    /// Those of its main output, if it could be checked.
    pub fields: Fields,
    pub remarks: Vec<String>,
}

/// A pipeline that is ready to run.
pub struct Planned {
    document: Document,
    resources: Arc<Resources>,
    graph: Graph,
    metrics: Arc<Metrics>,
    steps: Vec<StepSummary>,
    origins: Origins,
    /// Until this is finished, the graph is empty.
    pending: Option<Pending>,
}

impl Planned {
    /// It changes nothing: steps that run first do so in [`run`](Self::run).
    pub fn new(loaded: &Loaded, registry: &Arc<Registry>, settings: Settings, goal: &Goal) -> Result<Self, Report> {
        let file = Subject::File(ChildKind::Transformation, loaded.document.path.clone());
        let events = settings.events.begin(file, &loaded.name());
        let settings = Settings { events: events.clone(), ..settings };
        let planned = events.timed(Subject::Plan, "", || Self::plan(loaded, registry, settings, goal));
        planned.inspect_err(|report| events.end(Ending { report: Some(report), ..Ending::default() }))
    }

    fn plan(loaded: &Loaded, registry: &Arc<Registry>, settings: Settings, goal: &Goal) -> Result<Self, Report> {
        let (document, goal) =
            (loaded.document.clone(), if settings.dry_run.is_some() { &Goal::Rehearsal } else { goal });
        let read_only = settings.read_only || matches!(goal, Goal::Preview { .. } | Goal::Rehearsal | Goal::Test);
        let settings = Settings { read_only, cluster: settings.cluster.filter(|_| !read_only), ..settings };
        let resources = Resources::new(loaded, registry, settings).map_err(|error| document.fault(error))?;
        let (mut whole, mut problems) = Inlined::new(loaded, registry, &resources, goal);
        let doubles = resources.settings.doubles.as_deref();
        if let Some(doubles) = doubles.filter(|_| problems.is_empty()) {
            whole.links.observed =
                observing::outputs(&whole.pipeline, doubles).map_err(|error| document.fault(error))?;
        }
        let (context, origins) = (Context::new(&whole, registry), Origins::new(&whole, registry));
        let mut draft = Draft::default();
        draft.extend(&context);
        draft.allow_for_first_steps(&context, goal);
        let runs = matches!(goal, Goal::Run | Goal::Capture);
        problems.extend(faults(&context, &draft, goal, !runs && *goal != Goal::Test));
        if resources.settings.tests_connections && !resources.settings.offline {
            whole.files.all.iter().for_each(|file| connections::test(file, &mut problems));
        }
        whole.files.all.iter().for_each(|file| connections::report_once(&file.resources, &mut problems));
        if problems.is_empty() {
            problems.extend(unused_values(&context, &draft, goal));
        }
        if !problems.is_empty() {
            return Err(document.report(origins.named_in(problems)));
        }
        if let Some(doubles) = doubles {
            observing::confirm(&context, &draft, doubles).map_err(|error| document.fault(error))?;
        }
        if let Some(log) = resources.settings.log.as_ref().filter(|_| loaded.pipeline.steps.is_empty()) {
            log(LogLevel::Warning, &loaded.name(), "the pipeline has no steps");
        }
        let steps = draft.summaries(&whole.pipeline);
        let metrics = Arc::new(Metrics::new(steps.iter().map(|step| step.name.clone())));
        let (resources, graph) = (resources.clone(), Graph::default());
        let mut planned = Self { document, resources, graph, metrics, steps, origins, pending: None };
        if runs && (draft.is_waiting() || draft.first_steps().next().is_some()) {
            wiring::sequence(&context, draft.planned()).map_err(|problem| planned.report(vec![*problem]))?;
            planned.pending = Some(Pending { whole, registry: registry.clone(), goal: goal.clone(), draft });
        } else {
            planned.wire(&context, draft, goal).map_err(|problems| planned.report(problems))?;
        }
        Ok(planned)
    }

    fn wire(&mut self, context: &Context, draft: Draft, goal: &Goal) -> Result<(), Vec<Problem>> {
        let positions: HashMap<&str, usize> = self.steps.iter().map(|step| step.name.as_str()).zip(0..).collect();
        let steps = draft.finish(context).into_iter().filter_map(|step| Some((*positions.get(&*step.name)?, step)));
        self.graph = wiring::wire(context, steps.collect(), goal).map_err(|problem| vec![*problem])?;
        Ok(())
    }

    fn report(&self, problems: Vec<Problem>) -> Report {
        self.document.report(self.origins.named_in(problems))
    }

    /// The steps that run, with each after those that feed it.
    pub fn steps(&self) -> &[StepSummary] {
        &self.steps
    }

    /// A line for each part of a run on the settings' cluster: its steps, where they run, and why. It has none if some
    /// steps are planned only once the run has begun, which with the goal [`Tables`](Goal::Tables) none is.
    pub fn stages(&self) -> Result<Vec<String>, Report> {
        crate::spread::describe(&self.graph, &self.resources, &self.metrics).map_err(|error| self.document.fault(error))
    }

    pub fn metrics(&self) -> Arc<Metrics> {
        self.metrics.clone()
    }

    /// What the run hands on, once it has ended.
    pub(crate) fn handover(&self) -> Arc<crate::host::Handover> {
        self.resources.handover.clone()
    }

    /// Moves the rows, and returns those that the goal collects. A run that fails leaves earlier outputs as they were.
    pub fn run(mut self) -> Result<Vec<Collected>, Report> {
        self.resources
            .settings
            .events
            .tell(&Event::Planned { metrics: &self.metrics, printing: &self.resources.printing });
        let ran = self.move_rows();
        let (metrics, report) = (Some(&*self.metrics), ran.as_ref().err());
        let variable = |name: &str| self.resources.all_variables().remove(name);
        let ending = Ending { success: ran.is_ok(), metrics, report, outcome: None, variable: Some(&variable) };
        self.resources.settings.events.end(ending);
        ran
    }

    fn move_rows(&mut self) -> Result<Vec<Collected>, Report> {
        if let Some(Err(mut problems)) = self.pending.take().map(|pending| self.finish_planning(pending)) {
            problems.extend(self.resources.abort(&[]).err().into_iter().flat_map(|error| Problem::each(None, error)));
            return Err(self.report(problems));
        }
        self.ready_tables()?;
        let spread = crate::spread::spread(&mut self.graph, &self.resources, &self.metrics);
        if let Err(error) = spread {
            let undone = self.resources.abort(&[]).err();
            return Err(self.report([error].into_iter().chain(undone).flat_map(|to| Problem::each(None, to)).collect()));
        }
        let ran = crate::run::run(&self.graph, &self.resources, &self.metrics);
        if ran.problems.is_empty() { Ok(ran.collected) } else { Err(self.report(ran.problems)) }
    }
}

impl Drop for Planned {
    fn drop(&mut self) {
        self.resources.clean_up();
    }
}

/// Where the steps come from: by each one's name, its position among the `files`, and its shared library if it has one.
struct Origins {
    steps: HashMap<String, (usize, Option<PathBuf>)>,
    files: Files,
}

impl Origins {
    fn new(whole: &Inlined, registry: &Registry) -> Self {
        let steps = whole.pipeline.steps.iter().enumerate();
        let steps =
            steps.map(|(at, (name, step))| (name.clone(), (at, registry.library(&step.step_type).map(Into::into))));
        Self { steps: steps.collect(), files: whole.files.clone() }
    }

    /// A row that a step rejects is the data's fault, and no library is named for it.
    fn named_in(&self, mut problems: Vec<Problem>) -> Vec<Problem> {
        for problem in problems.iter_mut().filter(|problem| problem.inside.is_none()) {
            let Some((step, library)) = problem.step.as_ref().and_then(|step| self.steps.get(step)) else { continue };
            problem.library = library.clone().filter(|_| !problem.rejected);
            problem.inside = self.files.inside(*step);
        }
        problems
    }
}

/// The steps that have a form which reads better, as far as the pipeline can be planned.
pub(crate) fn equivalents(
    loaded: &Loaded,
    registry: &Arc<Registry>,
    settings: Settings,
) -> Result<Vec<(String, Equivalent)>> {
    let resources = Resources::new(loaded, registry, settings)?;
    let (mut whole, _) = Inlined::new(loaded, registry, &resources, &Goal::Run);
    whole.expect_any_caller(registry);
    let mut draft = Draft::default();
    draft.extend(&Context::new(&whole, registry));
    let own = draft.planned().filter(|step| step.index < loaded.pipeline.steps.len());
    Ok(own.filter_map(|step| Some((step.name.clone(), step.outline().equivalent.clone()?))).collect())
}

/// What is wrong with the steps. If the planning must be `complete`, so is a step that still waits.
fn faults(context: &Context, draft: &Draft, goal: &Goal, complete: bool) -> Vec<Problem> {
    let mut problems = draft.problems(context.pipeline, complete);
    if !context.resources.settings.offline && *goal != Goal::Tables {
        problems.extend(missing_files(context, draft.planned()));
    }
    problems
}

/// The values of parameters that no step has asked for, once all have had their turn.
fn unused_values(context: &Context, draft: &Draft, goal: &Goal) -> Vec<Problem> {
    if draft.is_waiting() || matches!(goal, Goal::Preview { .. }) {
        return Vec::new();
    }
    let of_file = |file: &File| {
        let (mut unused, steps) = (file.resources.variables.unused(), &file.loaded.pipeline.steps);
        // They may be meant for a file that a step runs.
        unused.retain(|_| steps.values().all(|step| crate::references::keys(step, context.registry).is_empty()));
        let problem = |error: Error| match file.caller {
            Some(mapping) => Problem::new(Some(links::name_of(context.pipeline, mapping)), error.with_key("params")),
            None => Problem::new(None, error),
        };
        unused.into_iter().map(problem).collect::<Vec<_>>()
    };
    context.files.all.iter().flat_map(of_file).collect()
}

/// The input files that do not exist. For a step that waits for others, or follows one that does, they may yet be written.
fn missing_files<'a>(context: &Context, steps: impl Iterator<Item = &'a PlannedStep>) -> Vec<Problem> {
    let waits =
        |step: &PlannedStep| !step.outline().waits_for.is_empty() || !context.links.after[step.index].is_empty();
    let (mut problems, mut late) = (Vec::new(), HashSet::new());
    for step in steps {
        if waits(step) || step.hops.iter().any(|hop| late.contains(&hop.from)) {
            late.insert(step.index);
            continue;
        }
        for path in step.outline().needs_files.iter().filter(|path| path.as_os_str() != "-" && !is_remote(path)) {
            let host = &step.copies[0].1;
            let cause = host.readable(path).metadata().err().filter(|_| host.withheld.lock().take().is_none());
            let missing = cause.map(|cause| Error::io("read", path, &cause).with_key("path"));
            problems.extend(missing.into_iter().flat_map(|error| Problem::each(Some(&step.name), error)));
        }
    }
    problems
}
