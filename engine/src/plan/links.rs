//! Settles which outputs feed which inputs, and in which order the steps can be planned.

use samovar_plugin_api::{Error, MAIN, MainInput, Result, closest};

use super::inlining::Renaming;
use super::{Goal, order};
use crate::model::{Distribute, Names, Pipeline, Step};
use crate::{Problem, Registry};

const SUGGESTED_AMONG: usize = 1000;

/// A hop into a step. Steps are known by their positions in the pipeline.
#[derive(Clone, Debug)]
pub struct Link {
    /// The number of the input that it feeds.
    pub input: usize,
    pub from: usize,
    /// The name of the output, unless it is the main one.
    pub output: Option<String>,
    /// The option that it was written in.
    pub key: String,
    /// What becomes of the names of the fields, on a hop into or out of a mapping.
    pub renames: Vec<Renaming>,
}

#[derive(Default)]
pub struct Links {
    /// For each step, the hops into it.
    pub into: Vec<Vec<Link>>,
    /// For each step, the hops out of it, in the order in which rows are dealt: the receiver, and which of its links.
    pub out_of: Vec<Vec<(usize, usize)>>,
    /// For each step, those that it starts after.
    pub after: Vec<Vec<usize>>,
    /// The steps that the goal needs and whose hops are sound, each after those that feed it.
    pub order: Vec<usize>,
    /// The output that a preview shows.
    pub previewed: Option<Link>,
    /// The outputs that a test expects rows of, each with the test's name for it as its key.
    pub observed: Vec<Link>,
}

impl Links {
    /// The sound hops of one file, and what is wrong with the others of each step.
    pub fn new(pipeline: &Pipeline, registry: &Registry) -> (Self, Vec<Option<Error>>) {
        let count = pipeline.steps.len();
        let mut links = Self { out_of: vec![Vec::new(); count], ..Self::default() };
        let mut errors: Vec<Option<Error>> = Vec::new();
        for (index, step) in pipeline.steps.values().enumerate() {
            let (hops, after) = match step.disabled {
                true => (Vec::new(), Ok(Vec::new())),
                false => (hops_into(pipeline, step, registry), after(pipeline, step)),
            };
            errors.push(Error::all(hops.iter().filter_map(|hop| hop.clone().err())).or(after.clone().err()));
            let (into, after) = (Vec::from_iter(hops.into_iter().flatten()), after.unwrap_or_default());
            into.iter().enumerate().for_each(|(link, hop)| links.out_of[hop.from].push((index, link)));
            links.into.push(into);
            links.after.push(after);
        }
        // A receiver may be missing only because its hop is faulty.
        let strangers: Vec<_> = (0..count).map(|index| links.order_receivers(pipeline, index).err()).collect();
        (links, if errors.iter().all(Option::is_none) { strangers } else { errors })
    }

    /// For each step, those whose rows it takes.
    pub fn feeders(&self) -> Vec<Vec<usize>> {
        self.into.iter().map(|hops| hops.iter().map(|hop| hop.from).collect()).collect()
    }

    /// Adds the hops of another file, whose steps follow the present ones.
    pub fn append(&mut self, mut other: Self) {
        let first = self.into.len();
        other.into.iter_mut().flatten().for_each(|link| link.from += first);
        other.out_of.iter_mut().flatten().for_each(|(to, _)| *to += first);
        other.after.iter_mut().flatten().for_each(|step| *step += first);
        self.into.extend(other.into);
        self.out_of.extend(other.out_of);
        self.after.extend(other.after);
    }

    /// Adds a step with no hops.
    pub fn add_step(&mut self) {
        self.into.push(Vec::new());
        self.out_of.push(Vec::new());
        self.after.push(Vec::new());
    }

    /// Orders the steps that the goal needs and that have no `faults`, and returns the faults of the others that it needs.
    pub fn settle(&mut self, pipeline: &Pipeline, goal: &Goal, faults: Vec<Vec<Problem>>) -> Vec<Problem> {
        let count = pipeline.steps.len();
        let mut feeders = self.feeders();
        let mut needed: Vec<bool> = pipeline.steps.values().map(|step| !step.disabled).collect();
        if let Goal::Preview { output, .. } = goal {
            match link(pipeline, MAIN, "", output) {
                Ok(link) => needed = order::reached(self.previewed.insert(link).from, count, |step| &feeders[step]),
                Err(error) => return Problem::each(None, error).chain(faults.into_iter().flatten()).collect(),
            }
        }
        let mut problems: Vec<_> =
            (0..count).filter(|step| needed[*step]).flat_map(|step| faults[step].clone()).collect();
        let order = loop {
            match order::sorted(&feeders) {
                Ok(order) => break order,
                Err(circle) => {
                    problems.extend(needed[circle[0]].then(|| circle_of(pipeline, &circle)));
                    circle.into_iter().for_each(|step| (feeders[step], needed[step]) = (Vec::new(), false));
                }
            }
        };
        self.order = order.into_iter().filter(|step| needed[*step] && faults[*step].is_empty()).collect();
        problems
    }

    fn order_receivers(&mut self, pipeline: &Pipeline, step: usize) -> Result<()> {
        let Distribute::Order(names) = &pipeline.steps[step].distribute else { return Ok(()) };
        let receivers = &mut self.out_of[step];
        let receives = |name: &&String| receivers.iter().any(|(to, _)| name_of(pipeline, *to) == *name);
        if let Some(stranger) = names.iter().find(|name| !receives(name)) {
            return Err(Error::new(format!("`{stranger}` does not read from this step")).with_key("distribute"));
        }
        let turn = |to: usize| names.iter().position(|name| name == name_of(pipeline, to)).unwrap_or(usize::MAX);
        receivers.sort_by_key(|(to, _)| turn(*to));
        Ok(())
    }
}

pub fn name_of(pipeline: &Pipeline, step: usize) -> &str {
    pipeline.steps.get_index(step).map_or("", |(name, _)| name)
}

pub fn circle_of(pipeline: &Pipeline, circle: &[usize]) -> Problem {
    let names: Vec<&str> = circle.iter().chain(circle.first()).map(|step| name_of(pipeline, *step)).collect();
    let error = Error::new(format!("the steps form a circle: `{}`", names.join("` -> `")));
    Problem::new(Some(names[0]), error)
}

fn hops_into(pipeline: &Pipeline, step: &Step, registry: &Registry) -> Vec<Result<Link>> {
    let from = Names::list(&step.from);
    let descriptor = match registry.step(&step.step_type) {
        Ok(step_type) => step_type.descriptor(),
        Err(error) => {
            let sound = from.iter().map(|text| link(pipeline, MAIN, "from", text)).filter(Result::is_ok);
            return sound.chain([Err(error)]).collect();
        }
    };
    if descriptor.main_input == MainInput::None && !from.is_empty() {
        let error = Error::new(format!("a `{}` takes no rows", descriptor.name)).with_key("from");
        return vec![Err(error.with_help("to start it once another step has finished, write `after`"))];
    }
    let separate = descriptor.main_input == MainInput::Separate;
    let input = |hop: usize| if separate { 1 + descriptor.inputs.len() + hop } else { MAIN };
    let mut links: Vec<_> =
        from.iter().enumerate().map(|(hop, text)| link(pipeline, input(hop), "from", text)).collect();
    for (number, key) in descriptor.inputs.iter().enumerate() {
        let names = step.config.get(key).and_then(|names| serde_json::from_value(names.clone()).ok());
        if Names::list(&names).is_empty() && !descriptor.inputs_optional {
            let error = Error::new(format!("no step feeds its input `{key}`")).with_key(key);
            links.push(Err(error.with_help(format!("name one: `{key} = \"...\"`"))));
        }
        links.extend(Names::list(&names).iter().map(|text| link(pipeline, number + 1, key, text)));
    }
    links
}

fn after(pipeline: &Pipeline, step: &Step) -> Result<Vec<usize>> {
    let find = |name: &String| pipeline.steps.get_index_of(name).ok_or_else(|| no_step(pipeline, "after", name));
    Names::list(&step.after).iter().map(find).collect()
}

pub fn link(pipeline: &Pipeline, input: usize, key: &str, text: &str) -> Result<Link> {
    let (from, output) = pipeline.output_named(text).ok_or_else(|| no_step(pipeline, key, text))?;
    if pipeline.steps[from].disabled {
        return Err(Error::new(format!("the step `{}` is disabled", name_of(pipeline, from))).with_key(key));
    }
    Ok(Link { input, from, output: output.map(str::to_owned), key: key.to_owned(), renames: Vec::new() })
}

pub fn no_step(pipeline: &Pipeline, key: &str, name: &str) -> Error {
    // With a slip in each of thousands of steps, the search would take seconds.
    let steps = pipeline.steps.keys().map(String::as_str).take(SUGGESTED_AMONG);
    // The text may end in the name of an output.
    let stem = name.rsplit_once('.').map(|(stem, _)| stem);
    let name = stem.filter(|stem| closest(stem, steps.clone()).is_some_and(|close| close != *stem)).unwrap_or(name);
    Error::new(format!("there is no step `{name}`")).with_key(key).suggesting(name, "steps", steps)
}
