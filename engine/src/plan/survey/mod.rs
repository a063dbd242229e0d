//! Plans an unfinished pipeline as far as it goes, for someone who is editing it. No fault hides what is known elsewhere.
//!
//! `lineage` tells where each field comes from, and `mentions` narrows that down by the step's options.

mod lineage;
mod mentions;

use std::collections::HashSet;
use std::sync::Arc;

use samovar_plugin_api::{Error, Field};

use self::lineage::Outlet;
pub use self::lineage::{Ancestor, Change};
use super::draft::{Context, Draft, Fate, makes_fields};
use super::inlining::Inlined;
use super::links::{Link, Links, name_of};
use super::steps::{OutputId, PlannedStep};
use super::{Goal, Origins, connections, order, wiring};
use crate::host::Resources;
use crate::model::ERRORS;
use crate::{Collected, Loaded, Metrics, Problem, Registry, Report, Settings};

pub struct Survey {
    whole: Inlined,
    draft: Draft,
    registry: Arc<Registry>,
    /// The hops as they are written, before those of mappings were moved.
    written: Links,
    problems: Vec<Problem>,
}

/// What is known of one step of the file.
pub struct SurveyedStep<'a> {
    pub name: &'a str,
    /// The fields that come in, by the key of their hops.
    pub inputs: Vec<(&'a str, Vec<(&'a Field, Change)>)>,
    /// The main one first, whose name may be empty, and the rejected rows last.
    pub outputs: Vec<(&'a str, Vec<(&'a Field, Change)>)>,
    /// It, or a step before it, waits for a fetch, or has failed on an answer that a new fetch may mend.
    pub needs_fetch: bool,
    pub remarks: Vec<String>,
}

/// What came of a preview.
pub struct Previewed {
    /// The rows up to the first problem. There are none unless the steps could be planned.
    pub collected: Option<Collected>,
    /// The rows come from only so many of a source's.
    pub sampled: Option<usize>,
    /// The unanswered ones are those of steps that wait for a fetch.
    pub report: Report,
}

impl Survey {
    /// `refused` has what the loader found wrong with steps that are in the pipeline all the same. With `previewed`, an
    /// output spelt as in `from`, only the steps that feed it count.
    pub fn new(
        loaded: &Loaded,
        refused: &[Problem],
        previewed: Option<&str>,
        registry: &Arc<Registry>,
        settings: Settings,
    ) -> Result<Self, Report> {
        let goal = previewed.map_or(Goal::Run, |output| Goal::Preview { output: output.to_owned(), rows: 0 });
        let settings = Settings { read_only: true, ..settings };
        let resources = Resources::new(loaded, registry, settings).map_err(|error| loaded.document.fault(error))?;
        let (mut whole, mut problems) = Inlined::new(loaded, registry, &resources, &goal);
        if resources.settings.expects_any_caller {
            whole.expect_any_caller(registry);
        }
        let (context, mut draft) = (Context::new(&whole, registry), Draft::default());
        draft.extend(&context);
        draft.allow_for_first_steps(&context, &goal);
        problems.extend(super::faults(&context, &draft, &goal, previewed.is_some()));
        if problems.is_empty() {
            problems.extend(wiring::sequence(&context, draft.planned()).err().map(|problem| *problem));
        }
        whole.files.all.iter().for_each(|file| connections::report_once(&file.resources, &mut problems));
        let written = Links::new(&loaded.pipeline, registry).0;
        let mut survey = Self { whole, draft, registry: registry.clone(), written, problems };
        survey.allow_for(refused);
        Ok(survey)
    }

    /// Puts the loader's problems in place of those that only repeat them or follow from them.
    fn allow_for(&mut self, refused: &[Problem]) {
        let Inlined { pipeline, links, .. } = &self.whole;
        let position = |problem: &Problem| pipeline.steps.get_index_of(problem.step.as_ref()?);
        let broken: HashSet<usize> = refused.iter().filter_map(position).collect();
        let mut fieldless = HashSet::new();
        for &step in &links.order {
            let is_behind = links.into[step].iter().any(|link| fieldless.contains(&link.from));
            if is_behind || broken.contains(&step) && self.fed(step).is_none() {
                fieldless.insert(step);
            }
        }
        let is_told = |step: usize| broken.contains(&step) || fieldless.contains(&step);
        self.problems.retain(|problem| !position(problem).is_some_and(is_told));

        let feeders = links.feeders();
        let needed = links.previewed.as_ref().map(|link| order::reached(link.from, feeders.len(), |to| &feeders[to]));
        let is_stopped = !self.problems.is_empty();
        let counts = |problem: &&Problem| {
            needed.as_ref().is_none_or(|needed| position(problem).map_or(is_stopped, |step| needed[step]))
        };
        self.problems.splice(0..0, refused.iter().filter(counts).cloned());
    }

    /// Whether a missing answer or an earlier fault has kept the step from being checked.
    pub(crate) fn awaits(&self, name: &str) -> bool {
        let fate = self.whole.pipeline.steps.get_index_of(name).and_then(|step| self.draft.fate(step));
        matches!(fate, Some(Fate::Behind(_) | Fate::Waiting(_)))
    }

    fn resources(&self) -> &Arc<Resources> {
        &self.whole.files.all[0].resources
    }

    fn report_of(&self, problems: Vec<Problem>) -> Report {
        let document = &self.whole.files.all[0].loaded.document;
        document.report(Origins::new(&self.whole, &self.registry).named_in(problems))
    }

    /// It may hold no problem.
    pub fn report(&self) -> Report {
        self.report_of(self.problems.clone())
    }

    /// The names of the connections, and those of the variables that have a value.
    pub fn names(&self) -> (Vec<String>, Vec<String>) {
        self.resources().names()
    }

    fn planned(&self, step: usize) -> Option<&PlannedStep> {
        if let Fate::Planned(step) = self.draft.fate(step)? { Some(step) } else { None }
    }

    /// The step, if it is planned and rows can reach it.
    fn fed(&self, step: usize) -> Option<&PlannedStep> {
        self.planned(step).filter(|step| !step.starved)
    }

    /// The outputs of a step of the file by their names. Those of a mapping are spread over its twins.
    fn outlets(&self, step: usize) -> Vec<(&str, Outlet<'_>)> {
        let Some(own) = self.planned(step) else { return Vec::new() };
        let twins = self.whole.files.twins(step).filter_map(|twin| self.planned(twin));
        let named = twins.flat_map(|step| {
            let outputs = step.outline().outputs.iter().enumerate();
            outputs.map(move |(number, output)| (&*output.name, Outlet { step, output: OutputId::Rows(number) }))
        });
        named.chain([(ERRORS, Outlet { step: own, output: OutputId::Errors })]).collect()
    }

    fn outlet(&self, step: usize, output: Option<&str>) -> Option<Outlet<'_>> {
        let outlets = self.outlets(step);
        let named = outlets.iter().find(|(name, _)| output.is_some_and(|output| name.eq_ignore_ascii_case(output)));
        let exact = outlets.iter().find(|(name, _)| output.is_none_or(|output| *name == output));
        exact.or(named).map(|(_, outlet)| *outlet)
    }

    /// The fields of an output, each with what its step has done to it.
    pub fn fields(&self, step: &str, output: Option<&str>) -> Option<Vec<(&Field, Change)>> {
        Some(self.changes(self.outlet(self.whole.pipeline.steps.get_index_of(step)?, output)?))
    }

    /// Those of the file itself, in its order.
    pub fn steps(&self) -> impl Iterator<Item = SurveyedStep<'_>> {
        (0..self.written.into.len()).map(|step| {
            let mut inputs: Vec<(&str, _)> = Vec::new();
            for Link { from, output, key, .. } in &self.written.into[step] {
                let outlet = self.outlet(*from, output.as_deref()).filter(|outlet| !outlet.step.starved);
                if let Some(outlet) = outlet.filter(|_| inputs.iter().all(|(known, _)| known != key)) {
                    inputs.push((key, self.changes(outlet)));
                }
            }
            let outputs = self.outlets(step).into_iter().map(|(name, outlet)| (name, self.changes(outlet))).collect();
            let remarks = match self.draft.fate(step) {
                Some(Fate::Planned(step)) => {
                    let is_left_out = step.outline().side_effects && makes_fields(step);
                    let left_out =
                        is_left_out.then(|| "a preview does not run it, and has no values for its fields".into());
                    step.outline().remarks.iter().cloned().chain(left_out).collect()
                }
                Some(Fate::Waiting(reason)) if !reason.unanswered => vec![format!("not checked: {reason}")],
                _ => Vec::new(),
            };
            let cause = if let Some(Fate::Behind(cause)) = self.draft.fate(step) { *cause } else { step };
            let needs_fetch = match self.draft.fate(cause) {
                Some(Fate::Waiting(reason)) if reason.unanswered => true,
                Some(Fate::Waiting(_) | Fate::Failed(_)) => self.draft.was_refused(cause),
                _ => false,
            };
            SurveyedStep { name: name_of(&self.whole.pipeline, step), inputs, outputs, needs_fetch, remarks }
        })
    }

    /// Collects up to `rows` of the output that the survey was made for.
    pub fn preview(mut self, rows: usize) -> Previewed {
        let mut previewed = Previewed { collected: None, sampled: None, report: self.report() };
        let Some(shown) = self.whole.links.previewed.as_ref().filter(|_| self.problems.is_empty()) else {
            return previewed;
        };
        let (context, draft) = (Context::new(&self.whole, &self.registry), std::mem::take(&mut self.draft));
        let shown = name_of(context.pipeline, shown.from);
        let steps = draft.finish(&context);
        let metrics = Metrics::new(steps.iter().map(|step| step.name.clone()));
        let goal = Goal::Preview { output: shown.to_owned(), rows };
        let problems = match wiring::wire(&context, steps.into_iter().enumerate().collect(), &goal) {
            Ok(graph) => {
                let mut ran = crate::run::run(&graph, context.resources, &metrics);
                (previewed.collected, previewed.sampled) = (ran.collected.pop(), ran.sampled);
                if previewed.collected.is_none() && ran.problems.is_empty() {
                    ran.problems.push(Problem::new(Some(shown), Error::new("no row can reach the step")));
                }
                ran.problems
            }
            Err(problem) => vec![*problem],
        };
        Previewed { report: self.report_of(problems), ..previewed }
    }
}

impl Drop for Survey {
    fn drop(&mut self) {
        self.resources().clean_up();
    }
}
