//! Runs a step in a pipeline of its own, between feeds and sinks, in a temporary folder.

use std::num::NonZero;
use std::path::Path;
use std::sync::Arc;

use samovar_plugin_api::mapping::Role;
use samovar_plugin_api::{
    Category, Descriptor, Example, Host, Input, MainInput, Plan, Planner, Plugin, Result, StepType,
};
use serde_json::{Value, json};

use super::feed::Feed;
use super::outcome::Outcome;
use super::scratch::Scratch;
use super::sink::{Moment, Reaction, Sink};
use crate::{Goal, Loaded, Planned, Registry, Settings};

/// The name of the step on trial in its pipeline.
pub const STEP: &str = "example";

/// How one run goes.
#[derive(Clone)]
pub struct Setup {
    /// For each input of the example.
    pub feeds: Vec<Feed>,
    pub threads: usize,
    /// What the next step does, and when.
    pub reaction: Option<(Moment, Reaction)>,
    pub takes_rejects: bool,
    /// The files that the example writes exist already.
    pub earlier_outputs: bool,
}

impl Setup {
    pub fn new(feeds: Vec<Feed>) -> Self {
        Self { feeds, threads: 1, reaction: None, takes_rejects: true, earlier_outputs: false }
    }

    pub fn with_feeds(&self, change: impl Fn(&mut Feed)) -> Self {
        let mut changed = self.clone();
        changed.feeds.iter_mut().for_each(change);
        changed
    }
}

/// A step, and the temporary folder in which it is tried. Its examples can use an SQLite connection named `db`.
pub struct Bench {
    step: Arc<dyn StepType>,
    /// All other types, if the step stands for a file, which may use any.
    others: Vec<Arc<dyn StepType>>,
    scratch: Scratch,
}

impl Bench {
    pub fn new(registry: &Registry, step_type: &str) -> Result<Self> {
        let step = registry.step(step_type)?.clone();
        let others =
            registry.steps().filter(|other| step.descriptor().role == Role::Mapping && !Arc::ptr_eq(other, &step));
        Ok(Self { others: others.cloned().collect(), step, scratch: Scratch::new(registry)? })
    }

    /// Where the pipeline is. It is emptied before each run.
    pub fn folder(&self) -> &Path {
        &self.scratch.folder
    }

    /// A failure of the pipeline is an outcome. An error says that it could not be tried.
    pub(super) fn run(&self, example: &Example, setup: &Setup) -> Result<Outcome> {
        let earlier = example.writes.iter().filter(|_| setup.earlier_outputs).map(|(name, _)| (&**name, "earlier\n"));
        let files = earlier.chain(example.files.iter().map(|(name, content)| (&**name, &**content)));
        let before = self.scratch.lay_out(files, example.sql.as_deref())?;
        let (rows, rejects) = (Sink { reaction: setup.reaction, ..Sink::default() }, Sink::default());

        let mut steps: Vec<_> = self.others.iter().chain([&self.step]).cloned().collect();
        let mut pipeline = Scratch::connection();
        let mut add = |name: &str, from: Option<String>, plan: Planning| {
            let main_input = if from.is_some() { MainInput::Required } else { MainInput::None };
            pipeline += &format!("[steps.{name}]\ntype = 'trial-{name}'\n");
            pipeline.extend(from.map(|from| format!("from = '{from}'\n")));
            let (name, category) = (format!("trial-{name}"), Category::Utility);
            let (kettle, inputs, inputs_optional, outputs, role, infers) = Default::default();
            let descriptor =
                Descriptor { name, category, kettle, main_input, inputs, inputs_optional, outputs, role, infers };
            steps.push(Arc::new(Neighbour { descriptor, plan }));
        };
        let mut hops = serde_json::Map::new();
        for (number, ((key, _), feed)) in example.inputs.iter().zip(setup.feeds.clone()).enumerate() {
            let name = if hops.contains_key(key) { format!("{key}-{}", number + 1) } else { key.clone() };
            add(&name, None, Box::new(move |_| feed.plan()));
            // Several inputs under one key meet there.
            let entry = hops.entry(key).and_modify(|known| match known {
                Value::Array(names) => names.push(json!(name)),
                first => *first = json!([first, name]),
            });
            entry.or_insert(json!(name));
        }
        let planning = |sink: Sink| Box::new(move |planner: &mut Planner| sink.plan(planner));
        add("taker", Some(STEP.to_owned()), planning(rows.clone()));
        if setup.takes_rejects {
            add("taker-of-rejects", Some(format!("{STEP}.errors")), planning(rejects.clone()));
        }
        pipeline += &format!("[steps.{STEP}]\ntype = {}\n", json!(self.step.descriptor().name));
        pipeline.extend(hops.iter().map(|(key, names)| format!("{} = {names}\n", json!(key))));
        pipeline += &example.config;

        let mut registry = Registry::default();
        registry.add(Plugin { steps, drivers: self.scratch.drivers.clone(), ..Plugin::new("trial") })?;
        let registry = Arc::new(registry);
        let settings = Settings {
            threads: NonZero::new(setup.threads),
            cancel: rows.cancel.clone(),
            writes_within: Some(self.scratch.folder.clone()),
            ..Settings::default()
        };
        let ran = Loaded::from_toml(&self.scratch.folder.join("example.toml"), pipeline, &registry)
            .and_then(|loaded| Planned::new(&loaded, &registry, settings, &Goal::Run)?.run());

        let problems = ran.err().map(|report| report.problems).unwrap_or_default();
        let (rows, rejects) = (rows.lines.lock().clone(), rejects.lines.lock().iter().skip(1).cloned().collect());
        Ok(Outcome { problems, rows, rejects, before, after: self.scratch.files()? })
    }
}

type Planning = Box<dyn Fn(&mut Planner) -> Result<Plan> + Send + Sync>;

/// A feed or a sink, as a type of step with no options.
struct Neighbour {
    descriptor: Descriptor,
    plan: Planning,
}

impl StepType for Neighbour {
    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    fn plan(&self, _: &Value, inputs: Vec<Input>, host: Arc<dyn Host>) -> Result<Plan> {
        (self.plan)(&mut Planner::new(inputs, host))
    }
}
