//! Puts the steps of each mapping's file in its place, so that all the rest sees one pipeline.
//!
//! The steps of the file that is run keep their positions and names. Those of a mapping's file follow, named
//! `mapping/step`, and each stays with its own file's variables, folder and connections. `ports` connects them, and
//! `renames` has what becomes of the fields' names on the way.

mod ports;
mod renames;

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use samovar_plugin_api::mapping::{Call, Role};
use samovar_plugin_api::{Error, Host, Planner, Result, Setting};
use serde_json::Value;

pub use self::renames::Renaming;
use super::links::{Link, Links, name_of};
use super::{Goal, steps};
use crate::host::{Resources, StepHost, Uses, real};
use crate::model::{Pipeline, Step};
use crate::report::Inside;
use crate::run::guarded;
use crate::{Loaded, Problem, Registry, Report};

/// How many steps all the mappings of a pipeline may bring in.
const MAX_STEPS: usize = 10_000;
/// How deep mappings may be nested.
const MAX_DEPTH: usize = 64;

/// A pipeline with its mappings inlined.
#[derive(Default)]
pub struct Inlined {
    pub pipeline: Pipeline,
    pub links: Links,
    pub files: Files,
}

/// Where the steps of an inlined pipeline come from.
#[derive(Clone, Default)]
pub struct Files {
    /// The file that is run, and then each use of a mapping's file.
    pub all: Vec<File>,
    /// By position in the pipeline.
    pub places: Vec<Place>,
}

#[derive(Clone)]
pub struct File {
    pub loaded: Arc<Loaded>,
    pub resources: Arc<Resources>,
    /// The position of its first step in the pipeline.
    pub first: usize,
    /// The step that it stands in for.
    pub caller: Option<usize>,
}

impl File {
    /// The place of one of its steps, by its position in it, or of the file as a whole.
    pub fn inside(&self, step: Option<usize>) -> Arc<Inside> {
        let step = step.map(|step| name_of(&self.loaded.pipeline, step).to_owned());
        Arc::new(Inside { document: self.loaded.document.clone(), step })
    }
}

#[derive(Clone, Default)]
pub struct Place {
    pub file: usize,
    /// The step's position in that file.
    step: usize,
    /// The steps that a mapping has brought in, however deep.
    pub members: Range<usize>,
    /// The name of the port whose rows a mapping's step gives.
    pub output: Option<String>,
    /// It is a step of the file that is run, and no hop leaves it.
    pub is_end: bool,
    /// Why it cannot be planned for now.
    pub unknown: Option<Error>,
}

impl Files {
    pub fn of(&self, step: usize) -> &File {
        &self.all[self.places[step].file]
    }

    /// The step itself, or the mapping's step that it is a twin of.
    pub fn as_written(&self, step: usize) -> usize {
        self.of(step).first + self.places[step].step
    }

    /// The step, and those that give the further outputs of its mapping.
    pub fn twins(&self, step: usize) -> impl Iterator<Item = usize> {
        let is_twin = move |other: &usize| self.as_written(*other) == self.as_written(step);
        [step].into_iter().chain(self.places[step].members.clone().filter(is_twin))
    }

    /// Where the step is written, unless that is under its own name in the file that is run.
    pub fn inside(&self, step: usize) -> Option<Arc<Inside>> {
        let is_added = step >= self.all[0].loaded.pipeline.steps.len();
        is_added.then(|| self.of(step).inside(Some(self.places[step].step)))
    }
}

impl Inlined {
    /// The problems are those of the steps that the goal needs.
    pub fn new(
        loaded: &Loaded,
        registry: &Arc<Registry>,
        resources: &Arc<Resources>,
        goal: &Goal,
    ) -> (Self, Vec<Problem>) {
        let mut inliner = Inliner { registry, whole: Self::default(), faults: Vec::new(), is_exhausted: false };
        inliner.add_file(Arc::new(loaded.clone()), resources.clone(), None);
        let Inliner { mut whole, faults, .. } = inliner;
        let problems = whole.links.settle(&whole.pipeline, goal, faults);
        (whole, problems)
    }

    /// Leaves the fields of the file's own input ports open, since each caller may bring others.
    pub fn expect_any_caller(&mut self, registry: &Registry) {
        for (step, place) in self.pipeline.steps.values().zip(&mut self.files.places) {
            if place.file == 0 && steps::role_of(step, registry) == Role::InputPort {
                place.unknown = Some(Error::unanswered("its fields are those of a caller"));
            }
        }
    }
}

struct Inliner<'a> {
    registry: &'a Arc<Registry>,
    whole: Inlined,
    /// By position in the pipeline.
    faults: Vec<Vec<Problem>>,
    /// A limit was passed, and that has been said.
    is_exhausted: bool,
}

impl Inliner<'_> {
    /// Returns the positions of the file's own steps.
    fn add_file(&mut self, loaded: Arc<Loaded>, resources: Arc<Resources>, caller: Option<usize>) -> Range<usize> {
        let (first, file) = (self.whole.pipeline.steps.len(), self.whole.files.all.len());
        let (links, errors) = Links::new(&loaded.pipeline, self.registry);
        let prefix = caller.map(|caller| format!("{}/", self.name(caller))).unwrap_or_default();
        for (index, ((name, step), error)) in loaded.pipeline.steps.iter().zip(errors).enumerate() {
            let is_end = caller.is_none() && links.out_of[index].is_empty();
            let place = Place { file, step: index, is_end, ..Place::default() };
            let position = self.add_step(format!("{prefix}{name}"), step.clone(), place);
            error.into_iter().for_each(|error| self.fail(position, error));
        }
        self.whole.links.append(links);
        self.whole.files.all.push(File { loaded, resources, first, caller });

        let own = first..self.whole.pipeline.steps.len();
        for position in own.clone() {
            if self.has_role(position, Role::Mapping) && self.faults[position].is_empty() {
                match self.inline(position) {
                    Err(error) if error.unanswered => self.whole.files.places[position].unknown = Some(error),
                    Err(error) => self.fail(position, error),
                    Ok(()) => {}
                }
            }
        }
        own
    }

    fn add_step(&mut self, mut name: String, step: Step, place: Place) -> usize {
        while self.whole.pipeline.steps.contains_key(&name) {
            name.push('\'');
        }
        self.whole.files.places.push(place);
        self.faults.push(Vec::new());
        self.whole.pipeline.steps.insert_full(name, step).0
    }

    fn name(&self, step: usize) -> &str {
        name_of(&self.whole.pipeline, step)
    }

    fn has_role(&self, step: usize, role: Role) -> bool {
        let step = &self.whole.pipeline.steps[step];
        !step.disabled && steps::role_of(step, self.registry) == role
    }

    fn fail(&mut self, step: usize, error: Error) {
        self.faults[step].extend(Problem::each(Some(name_of(&self.whole.pipeline, step)), error));
    }

    fn inline(&mut self, mapping: usize) -> Result<()> {
        let caller = self.whole.files.of(mapping).resources.clone();
        let host = StepHost::new(&caller, self.name(mapping), (0, 1));
        let (call, copies) = host.planning(&mut Uses::default(), || self.call_of(mapping, &host))?;
        let loaded = match caller.load_mapping(&*host, &call.file)? {
            Ok(loaded) => loaded,
            Err(report) => {
                self.refuse(mapping, report);
                return Ok(());
            }
        };
        self.admit(mapping, &loaded)?;
        let resources = caller.for_mapping(self.name(mapping), &loaded, &call, self.registry)?;
        let own = self.add_file(loaded, resources, Some(mapping));
        let connected = self.connect(mapping, &call, own.clone());
        let members = own.start..self.whole.pipeline.steps.len();
        self.whole.files.places[mapping].members = members.clone();
        Error::both(connected, self.hand_down(mapping, members, copies)).map(drop)
    }

    /// What the step stands for, and how many copies it has.
    fn call_of(&self, mapping: usize, host: &Arc<StepHost>) -> Result<(Call, usize)> {
        let step = &self.whole.pipeline.steps[mapping];
        if step.partition_by.is_some() {
            return Err(Error::new("a mapping cannot be partitioned").with_key("partition-by"));
        }
        let (step_type, config) = (self.registry.step(&step.step_type)?, Value::Object(step.config.clone()));
        let plan = guarded(|| step_type.plan(&config, Vec::new(), host.clone()))?;
        let call = plan.outline.call.ok_or_else(|| Error::new("the step's plan names no file that it stands for"))?;
        Ok((call, steps::copies_of(step, &Planner::new(Vec::new(), host.clone() as Arc<dyn Host>))?))
    }

    /// The problems of a file that cannot be loaded become the step's.
    fn refuse(&mut self, mapping: usize, Report { document, problems }: Report) {
        let name = self.name(mapping).to_owned();
        self.faults[mapping].extend(problems.into_iter().map(|problem| Problem {
            step: Some(problem.step.as_ref().map_or_else(|| name.clone(), |step| format!("{name}/{step}"))),
            inside: Some(Arc::new(Inside { document: document.clone(), step: problem.step.clone() })),
            ..problem
        }));
    }

    /// Fails if the file is among its own callers, or would take the pipeline past a limit.
    fn admit(&mut self, mapping: usize, loaded: &Loaded) -> Result<()> {
        let files = &self.whole.files;
        let callers = std::iter::successors(Some(files.of(mapping)), |file| Some(files.of(file.caller?)));
        let paths: Vec<_> = callers.map(|file| &file.loaded.document.path).collect();
        let wanted = real(&loaded.document.path);
        if let Some(at) = paths.iter().position(|path| real(path) == wanted) {
            let circle = paths[..=at].iter().rev().copied().chain([&loaded.document.path]);
            let circle: Vec<_> = circle.map(|path| path.file_name().unwrap_or_default().to_string_lossy()).collect();
            let error = Error::new(format!("a mapping includes itself: {}", circle.join(" -> "))).with_key("file");
            return Err(error.with_help("to repeat a file until its work is done, run it with an `executor`"));
        }
        let brought = files.places.len() - files.all[0].loaded.pipeline.steps.len() + loaded.pipeline.steps.len();
        let passed = if paths.len() > MAX_DEPTH {
            format!("mappings are nested deeper than the limit of {MAX_DEPTH}")
        } else if brought > MAX_STEPS || self.is_exhausted {
            format!("the mappings bring in more than the limit of {MAX_STEPS} steps")
        } else {
            return Ok(());
        };
        let is_known = std::mem::replace(&mut self.is_exhausted, true);
        Err(if is_known { Error::unanswered(passed) } else { Error::new(passed).with_key("file") })
    }

    /// What is said of the mapping's step holds for all that stand in for it. Each copy is a lane through all of them.
    fn hand_down(&mut self, mapping: usize, members: Range<usize>, copies: usize) -> Result<()> {
        let Inlined { pipeline, links, .. } = &mut self.whole;
        let (keeps, after) = (pipeline.steps[mapping].keep_on_failure, links.after[mapping].clone());
        if links.into[mapping].is_empty() {
            // What follows a mapping with no output gets no rows, but must not end before the file's steps have.
            links.after[mapping].extend(members.clone());
        }
        for member in members.clone() {
            // The others wait for the steps that feed them.
            if !links.into[member].iter().any(|link| members.contains(&link.from)) {
                links.after[member].extend(&after);
            }
            let (name, step) = pipeline.steps.get_index_mut(member).expect("a member is a step");
            step.keep_on_failure |= keeps;
            if copies > 1 && step.copies.replace(Setting::Value(copies)).is_some() {
                let error = Error::new(format!("a mapping cannot have copies if its step `{name}` has its own"));
                return Err(error.with_key("copies"));
            }
        }
        Ok(())
    }

    /// Has `link` end at the step `to`, and returns its place among the hops into that step.
    fn attach(&mut self, link: Link, to: usize) -> (usize, usize) {
        self.whole.links.into[to].push(link);
        (to, self.whole.links.into[to].len() - 1)
    }
}

/// The steps that must have finished when those in `waited` have: they, and all that stand in for them.
pub fn with_members(files: &Files, waited: &[usize]) -> Vec<usize> {
    let mut seen = HashSet::new();
    let all = waited.iter().flat_map(|step| [*step].into_iter().chain(files.places[*step].members.clone()));
    all.filter(|step| seen.insert(*step)).collect()
}
