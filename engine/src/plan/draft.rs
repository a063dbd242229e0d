//! How far each step can be planned with what is known.
//!
//! A step may have to wait: offline, for an answer that only a database has, and otherwise because a step that runs
//! first may yet make or change the tables that it asks about. What it finds wrong in them is then no fault so far.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use indexmap::IndexMap;
use samovar_plugin_api::{Error, Fields, Host, LogLevel, MainInput, Origin};

use super::inlining::{Files, Inlined};
use super::links::{Links, name_of};
use super::steps::{PlannedStep, Planning};
use super::{Goal, StepSummary};
use crate::host::{Resources, StepHost, Uses};
use crate::model::Pipeline;
use crate::stream::Stream;
use crate::{Problem, Registry};

/// The most fields that leave all steps together, and the most hops. Each copy of a step has its own.
const MAX_FIELDS: usize = 500_000;
const MAX_HOPS: usize = 30_000;

/// What every planning of one pipeline starts from.
pub struct Context<'a> {
    pub pipeline: &'a Pipeline,
    pub links: &'a Links,
    pub files: &'a Files,
    pub registry: &'a Registry,
    /// Those of the file that is run.
    pub resources: &'a Arc<Resources>,
}

impl<'a> Context<'a> {
    pub fn new(Inlined { pipeline, links, files }: &'a Inlined, registry: &'a Registry) -> Self {
        Self { pipeline, links, files, registry, resources: &files.all[0].resources }
    }
}

/// By the steps' positions in the pipeline, each after those that feed it.
#[derive(Default)]
pub struct Draft {
    steps: IndexMap<usize, Attempt>,
    /// The steps that run first and have no place in `steps`, planned without input fields.
    strays: Vec<PlannedStep>,
}

struct Attempt {
    fate: Fate,
    uses: Uses,
    /// The step that runs first, and may change the answers that this one or one before it got.
    hangs_on: Option<String>,
}

pub enum Fate {
    Planned(Box<PlannedStep>),
    /// No row can reach it, and it cannot be planned without fields.
    Idle(Error),
    Failed(Error),
    /// With the reason why that is no fault.
    Waiting(Error),
    /// The fields that this step gives it are unknown.
    Behind(usize),
}

impl Attempt {
    fn planned(&self) -> Option<&PlannedStep> {
        if let Fate::Planned(step) = &self.fate { Some(step) } else { None }
    }
}

impl Draft {
    /// Plans all steps that can be and have not been.
    pub fn extend(&mut self, context: &Context) {
        let (mut fields, mut hops) = (0, 0);
        for &index in &context.links.order {
            if !self.steps.contains_key(&index) {
                let attempt = self.attempt(context, index);
                self.steps.insert(index, attempt);
            }
            let Some(step) = self.steps[&index].planned() else { continue };
            let senders = step.hops.iter().filter_map(|hop| self.steps.get(&hop.from)?.planned());
            let copies = step.copies.len();
            let lanes =
                |sender: &PlannedStep| Some(sender.copies.len()).filter(|theirs| *theirs != copies).unwrap_or(1);
            hops += copies * senders.map(lanes).sum::<usize>().max(1);
            fields += copies * step.outputs.iter().map(|output| output.0.len()).sum::<usize>();
            let passed = [(fields, MAX_FIELDS, "fields"), (hops, MAX_HOPS, "hops")];
            if let Some((_, most, what)) = passed.into_iter().find(|(count, most, _)| count > most) {
                let error =
                    Error::new(format!("here the steps and their copies pass the limit of {most} {what} in all"));
                self.steps[&index].fate = Fate::Failed(error.with_help("split the pipeline, or use fewer copies"));
                return;
            }
        }
    }

    fn attempt(&self, context: &Context, index: usize) -> Attempt {
        let (mut senders, mut uses) = (Vec::new(), Uses::default());
        let doubles = context.resources.settings.doubles.as_ref();
        let is_given = doubles.is_some_and(|doubles| doubles.is_given(name_of(context.pipeline, index)));
        for (number, link) in context.links.into[index].iter().enumerate() {
            match self.steps.get(&link.from).map(|sender| &sender.fate) {
                Some(Fate::Planned(sender)) => senders.push((number, link, &**sender)),
                Some(Fate::Idle(_)) => {}
                _ if is_given => {}
                Some(&Fate::Behind(cause)) => return Attempt { fate: Fate::Behind(cause), uses, hangs_on: None },
                _ => return Attempt { fate: Fate::Behind(link.from), uses, hangs_on: None },
            }
        }
        let planning = Planning::new(context, index, senders);
        let starved = !is_given && planning.is_starved();
        let fate = match planning.plan(starved, &mut uses) {
            Ok(step) => Fate::Planned(Box::new(step)),
            Err(error) if starved => Fate::Idle(error),
            Err(error) => match Error::all(error.clone().split().into_iter().filter(|error| !error.unanswered)) {
                Some(fault) => Fate::Failed(fault),
                None => Fate::Waiting(error),
            },
        };
        Attempt { fate, uses, hangs_on: None }
    }

    /// Finds the steps that hang on one that runs first, and has those wait whose errors it may mend.
    pub fn allow_for_first_steps(&mut self, context: &Context, goal: &Goal) {
        self.find_strays(context, goal);
        let definers = self.first_steps().filter(|step| step.outline().defines_tables);
        let definers: Vec<_> = definers.map(|step| (step.name.clone(), step.databases.clone())).collect();
        let mut unsure = HashSet::new();
        for position in 0..self.steps.len() {
            let (&index, attempt) = self.steps.get_index(position).expect("the position is below the count");
            let senders = context.links.into[index].iter().map(|link| link.from);
            let inherited = senders.clone().find_map(|sender| self.steps.get(&sender)?.hangs_on.clone());
            let has_unsure_input = senders.clone().any(|sender| unsure.contains(&sender));
            let asks = |(_, databases): &&(_, HashSet<_>)| !databases.is_disjoint(&attempt.uses.databases);
            let own = definers.iter().find(asks).filter(|_| attempt.uses.asked).map(|(name, _)| name.clone());

            let planned = senders.filter_map(|sender| self.steps.get(&sender)?.planned());
            let given: Vec<Fields> = planned.flat_map(|step| step.outputs.iter().map(Stream::fields)).collect();

            let attempt = &mut self.steps[position];
            attempt.hangs_on = own.clone().or(inherited);
            let Some(first) = attempt.hangs_on.as_ref().filter(|_| own.is_some() || has_unsure_input) else { continue };
            match &attempt.fate {
                Fate::Planned(step) if has_unsure_input || makes_fields(step) => _ = unsure.insert(index),
                Fate::Failed(error) | Fate::Idle(error) => {
                    // A field that is missing from a sure input stays so.
                    let is_sure = |error: &Error| {
                        let missing = |name: &String| !given.iter().any(|fields| fields.position(name).is_some());
                        !has_unsure_input && error.field.as_ref().is_some_and(missing)
                    };
                    attempt.fate = match Error::all(error.clone().split().into_iter().filter(is_sure)) {
                        Some(_) if matches!(attempt.fate, Fate::Idle(_)) => continue,
                        Some(fault) => Fate::Failed(fault),
                        None => {
                            let mut reason = error.clone();
                            reason.message =
                                format!("{}, but `{first}` runs first and may change that", reason.message);
                            Fate::Waiting(reason)
                        }
                    };
                }
                _ => {}
            }
        }
    }

    /// A step that runs first reads no rows, so it can be planned whatever becomes of the steps before it.
    fn find_strays(&mut self, context: &Context, goal: &Goal) {
        let has_failed = |attempt: &Attempt| matches!(attempt.fate, Fate::Failed(_));
        let explains_preview = matches!(goal, Goal::Preview { .. }) && self.steps.values().any(has_failed);
        for (index, step) in context.pipeline.steps.values().enumerate().filter(|(_, step)| !step.disabled) {
            let is_stray = self.steps.get(&index).map_or(explains_preview, |to| matches!(to.fate, Fate::Behind(_)));
            let step_type = context.registry.step(&step.step_type);
            if is_stray
                && step_type.is_ok_and(|to| matches!(to.descriptor().main_input, MainInput::None | MainInput::Optional))
            {
                let planned = Planning::new(context, index, Vec::new()).plan(false, &mut Uses::default());
                self.strays.extend(planned.ok().filter(|step| step.outline().runs_first));
            }
        }
    }

    /// There is none for a step that the goal does not need, or whose hops are faulty.
    pub fn fate(&self, step: usize) -> Option<&Fate> {
        self.steps.get(&step).map(|attempt| &attempt.fate)
    }

    /// Whether a database has answered the step with an error, or with no such table.
    pub fn was_refused(&self, step: usize) -> bool {
        self.steps.get(&step).is_some_and(|attempt| attempt.uses.refused.load(Relaxed))
    }

    pub fn planned(&self) -> impl Iterator<Item = &PlannedStep> {
        self.steps.values().filter_map(Attempt::planned)
    }

    pub fn planned_mut(&mut self) -> impl Iterator<Item = &mut PlannedStep> {
        let planned = self.steps.values_mut().filter_map(|attempt| match &mut attempt.fate {
            Fate::Planned(step) => Some(&mut **step),
            _ => None,
        });
        planned.chain(&mut self.strays)
    }

    pub fn first_steps(&self) -> impl Iterator<Item = &PlannedStep> {
        self.planned().chain(&self.strays).filter(|step| step.outline().runs_first)
    }

    pub fn is_waiting(&self) -> bool {
        self.steps.values().any(|attempt| matches!(attempt.fate, Fate::Waiting(_)))
    }

    /// Leaves only the steps that the first ones cannot have changed.
    pub fn forget_what_may_change(&mut self) {
        self.steps.retain(|_, attempt| attempt.hangs_on.is_none() && !matches!(attempt.fate, Fate::Behind(_)));
        self.strays.clear();
    }

    /// The faults, and with `waiting` also the reasons to wait. A step behind one of them has none of its own.
    pub fn problems(&self, pipeline: &Pipeline, waiting: bool) -> Vec<Problem> {
        let problems = |(index, attempt): (&usize, &Attempt)| {
            let error = match &attempt.fate {
                Fate::Failed(error) => error.clone(),
                Fate::Waiting(reason) if waiting => {
                    let mut error = reason.clone();
                    error.message = format!("it could not be checked: {}", reason.message);
                    error
                }
                _ => return None,
            };
            Some(Problem::each(Some(name_of(pipeline, *index)), error))
        };
        self.steps.iter().filter_map(problems).flatten().collect()
    }

    /// Those of the steps that run or still may.
    pub fn summaries(&self, pipeline: &Pipeline) -> Vec<StepSummary> {
        let summary = |(&index, attempt): (&usize, &Attempt)| {
            let reason = match &attempt.fate {
                Fate::Planned(step) => return Some(step.summary()),
                Fate::Idle(_) | Fate::Failed(_) => return None,
                Fate::Waiting(reason) => reason.to_string(),
                Fate::Behind(cause) => format!("it needs the fields of `{}`", name_of(pipeline, *cause)),
            };
            let (name, step_type) = (name_of(pipeline, index).to_owned(), pipeline.steps[index].step_type.clone());
            Some(StepSummary {
                name,
                step_type,
                fields: Fields::default(),
                remarks: vec![format!("not checked: {reason}")],
            })
        };
        self.steps.iter().filter_map(summary).collect()
    }

    /// The steps that run. The user is told of those that do not.
    pub fn finish(self, context: &Context) -> Vec<PlannedStep> {
        let step = |(index, attempt): (usize, Attempt)| match attempt.fate {
            Fate::Planned(step) => Some(*step),
            _ => {
                let host = StepHost::new(context.resources, name_of(context.pipeline, index), (0, 1));
                host.log(LogLevel::Warning, "no row can reach it, so it does not run");
                None
            }
        };
        self.steps.into_iter().filter_map(step).collect()
    }
}

pub fn makes_fields(step: &PlannedStep) -> bool {
    let mut fields = step.outline().outputs.iter().flat_map(|output| output.layout.iter());
    fields.any(|field| matches!(field.origin, Origin::Made | Origin::Lazy))
}
