//! Planning: finds all that can be found wrong before a row flows, and lays out how the rows will.
//!
//! `links` settles which outputs feed which steps, `steps` plans each step against its input fields, `wiring` turns
//! the steps into a `graph` of nodes and stages, and `pruning` works out which columns anything needs.

pub(crate) mod error_output;
pub(crate) mod graph;
mod links;
mod masks;
mod order;
mod pruning;
mod steps;
mod tables;
mod wiring;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use samovar_plugin_api::{Equivalent, Error, Fields, LogLevel, Result};

use self::graph::Graph;
use self::links::Links;
use self::steps::{PlannedStep, plan_steps};
pub use self::tables::TableChange;
use crate::host::Resources;
use crate::model::Names;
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
    /// Find the tables that the steps write. Input files need not exist.
    Tables,
}

/// What planning found out about a step.
#[derive(Clone, Debug)]
pub struct StepSummary {
    pub name: String,
    pub step_type: String,
    /// Those of its main output.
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
    libraries: Libraries,
}

impl Planned {
    pub fn new(loaded: &Loaded, registry: &Arc<Registry>, settings: Settings, goal: &Goal) -> Result<Self, Report> {
        let (document, libraries) = (loaded.document.clone(), Libraries::new(loaded, registry));
        let resources = Resources::new(loaded, registry, settings).map_err(|error| document.fault(error))?;
        let (links, mut problems) = Links::new(&loaded.pipeline, registry, goal);
        let steps = plan_steps(loaded, &links, registry, &resources, &mut problems);
        if !resources.settings.offline && *goal != Goal::Tables {
            problems.extend(missing_files(loaded, &steps));
        }
        if problems.is_empty() && !matches!(goal, Goal::Preview { .. }) {
            problems.extend(resources.variables.unused().into_iter().flat_map(|error| Problem::each(None, error)));
        }
        if !problems.is_empty() {
            return Err(document.report(libraries.named_in(problems)));
        }
        if let Some(log) = resources.settings.log.as_ref().filter(|_| loaded.pipeline.steps.is_empty()) {
            log(LogLevel::Warning, &loaded.name(), "the pipeline has no steps");
        }
        let summaries = steps.iter().map(PlannedStep::summary).collect();
        let metrics = Arc::new(Metrics::new(steps.iter().map(|step| step.name.clone())));
        let graph = wiring::wire(&loaded.pipeline, &links, steps, goal, &resources);
        let graph = graph.map_err(|problem| document.report([*problem]))?;
        Ok(Self { document, resources, graph, metrics, steps: summaries, libraries })
    }

    /// The steps that run, with each after those that feed it.
    pub fn steps(&self) -> &[StepSummary] {
        &self.steps
    }

    pub fn metrics(&self) -> Arc<Metrics> {
        self.metrics.clone()
    }

    /// Tells, while the run goes on, whether a step has begun to write to standard output.
    pub fn printing(&self) -> impl Fn() -> bool + Send + use<> {
        let resources = self.resources.clone();
        move || resources.printing.load(Relaxed)
    }

    /// Moves the rows, and returns those that the goal collects. A run that fails leaves earlier outputs as they were.
    pub fn run(self) -> Result<Vec<Collected>, Report> {
        self.ready_tables()?;
        let outcome = crate::run::run(&self.graph, &self.resources, &self.metrics);
        outcome.map_err(|problems| self.document.report(self.libraries.named_in(problems)))
    }
}

impl Drop for Planned {
    fn drop(&mut self) {
        self.resources.clean_up();
    }
}

/// The shared library of each step that comes from one, by the step's name.
struct Libraries(HashMap<String, PathBuf>);

impl Libraries {
    fn new(loaded: &Loaded, registry: &Registry) -> Self {
        let steps = loaded.pipeline.steps.iter();
        Self(steps.filter_map(|(name, step)| Some((name.clone(), registry.library(&step.step_type)?.into()))).collect())
    }

    /// A row that a step rejects is the data's fault, and no library is named for it.
    fn named_in(&self, mut problems: Vec<Problem>) -> Vec<Problem> {
        for problem in problems.iter_mut().filter(|problem| !problem.rejected) {
            problem.library = problem.step.as_ref().and_then(|step| self.0.get(step)).cloned();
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
    let (links, mut problems) = Links::new(&loaded.pipeline, registry, &Goal::Run);
    let steps = plan_steps(loaded, &links, registry, &resources, &mut problems);
    Ok(steps.iter().filter_map(|step| Some((step.name.clone(), step.outline().equivalent.clone()?))).collect())
}

/// The input files that do not exist. For a step that waits for others, or follows one that does, they may yet be written.
fn missing_files(loaded: &Loaded, steps: &[PlannedStep]) -> Vec<Problem> {
    let waits = |step: &PlannedStep| {
        !step.outline().waits_for.is_empty() || !Names::list(&loaded.pipeline.steps[step.index].after).is_empty()
    };
    let (mut problems, mut late) = (Vec::new(), HashSet::new());
    for step in steps {
        if waits(step) || step.hops.iter().any(|hop| late.contains(&hop.from)) {
            late.insert(step.index);
            continue;
        }
        for path in step.outline().needs_files.iter().filter(|path| path.as_os_str() != "-") {
            let missing = path.metadata().err().map(|cause| Error::io("read", path, &cause).with_key("path"));
            problems.extend(missing.into_iter().flat_map(|error| Problem::each(Some(&step.name), error)));
        }
    }
    problems
}
