//! Runs a step in a pipeline of its own, between feeds and sinks, in a temporary folder.

use std::fs;
use std::io;
use std::num::NonZero;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use samovar_plugin_api::database::{Address, Driver, Statement};
use samovar_plugin_api::kettle::{Element, Mapped};
use samovar_plugin_api::{
    Batch, Category, Descriptor, Error, Example, Host, Input, MainInput, Plan, Planner, Plugin, Result, StepType,
};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::feed::Feed;
use super::outcome::{Files, Outcome};
use super::sink::{Moment, Reaction, Sink};
use crate::{Goal, Loaded, Planned, Registry, Settings};

/// The name of the step on trial in its pipeline.
pub const STEP: &str = "example";
/// The file of the connection `db`, from the pipeline's folder.
const DATABASE: &str = "../example.db";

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
    drivers: Vec<Arc<dyn Driver>>,
    folder: PathBuf,
    /// Holds `folder`, and beside it the database.
    root: TempDir,
}

impl Bench {
    pub fn new(registry: &Registry, step_type: &str) -> Result<Self> {
        let failed = |cause| Error::io("make a folder in", &std::env::temp_dir(), &cause);
        let root = TempDir::with_prefix("samovar-").map_err(failed)?;
        let folder = root.path().canonicalize().map_err(failed)?.join("pipeline");
        fs::create_dir(&folder).map_err(failed)?;
        Ok(Self { step: registry.step(step_type)?.clone(), drivers: registry.drivers().to_vec(), folder, root })
    }

    /// Where the pipeline is. It is emptied before each run.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// A failure of the pipeline is an outcome. An error says that it could not be tried.
    pub(super) fn run(&self, example: &Example, setup: &Setup) -> Result<Outcome> {
        let before = self.lay_out(example, setup)?;
        let (rows, rejects) = (Sink { reaction: setup.reaction, ..Sink::default() }, Sink::default());

        let mut steps = vec![self.step.clone()];
        let mut pipeline = format!("[connections.db]\nurl = 'sqlite:{DATABASE}'\n");
        let mut add = |name: &str, from: Option<String>, plan: Planning| {
            let main_input = if from.is_some() { MainInput::Required } else { MainInput::None };
            pipeline += &format!("[steps.{name}]\ntype = '{name}'\n");
            pipeline.extend(from.map(|from| format!("from = '{from}'\n")));
            let (name, category) = (name.to_owned(), Category::Utility);
            let (kettle, inputs, role) = Default::default();
            let descriptor = Descriptor { name, category, kettle, main_input, inputs, role };
            steps.push(Arc::new(Neighbour { descriptor, plan }));
        };
        let mut hops = serde_json::Map::new();
        for (number, ((key, _), feed)) in example.inputs.iter().zip(setup.feeds.clone()).enumerate() {
            let name = format!("trial-input-{}", number + 1);
            add(&name, None, Box::new(move |_| feed.plan()));
            // Several inputs under one key meet there.
            let entry = hops.entry(key).and_modify(|known| match known {
                Value::Array(names) => names.push(json!(name)),
                first => *first = json!([first, name]),
            });
            entry.or_insert(json!(name));
        }
        let planning = |sink: Sink| Box::new(move |planner: &mut Planner| sink.plan(planner));
        add("trial-rows", Some(STEP.to_owned()), planning(rows.clone()));
        if setup.takes_rejects {
            add("trial-rejects", Some(format!("{STEP}.errors")), planning(rejects.clone()));
        }
        pipeline += &format!("[steps.{STEP}]\ntype = {}\n", json!(self.step.descriptor().name));
        pipeline.extend(hops.iter().map(|(key, names)| format!("{} = {names}\n", json!(key))));
        pipeline += &example.config;

        let mut registry = Registry::default();
        registry.add(Plugin { steps, drivers: self.drivers.clone(), ..Plugin::new("trial") })?;
        let registry = Arc::new(registry);
        let settings = Settings {
            threads: NonZero::new(setup.threads),
            cancel: rows.cancel.clone(),
            writes_within: Some(self.folder.clone()),
            ..Settings::default()
        };
        let ran = Loaded::from_toml(&self.folder.join("example.toml"), pipeline, &registry)
            .and_then(|loaded| Planned::new(&loaded, &registry, settings, &Goal::Run)?.run());

        let problems = ran.err().map(|report| report.problems).unwrap_or_default();
        let (rows, rejects) = (rows.lines.lock().clone(), rejects.lines.lock().iter().skip(1).cloned().collect());
        Ok(Outcome { problems, rows, rejects, before, after: self.files()? })
    }

    /// Leaves in the folder only the files that the run starts with.
    fn lay_out(&self, example: &Example, setup: &Setup) -> Result<Files> {
        // The folder itself stays, since it may be the working directory.
        let empty = |folder: &Path| {
            entries(folder)?
                .iter()
                .filter(|path| path.file_name() != self.folder.file_name())
                .try_for_each(|path| if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) })
        };
        empty(self.root.path())
            .and_then(|()| empty(&self.folder))
            .map_err(|to| Error::io("empty", &self.folder, &to))?;

        let earlier = example.writes.iter().filter(|_| setup.earlier_outputs).map(|(name, _)| (name, "earlier\n"));
        for (name, content) in earlier.chain(example.files.iter().map(|(name, content)| (name, content.as_str()))) {
            if !Path::new(name).components().all(|part| matches!(part, Component::Normal(_))) {
                return Err(Error::new(format!("the file `{name}` is outside the example's folder")));
            }
            let path = self.folder.join(name);
            let written = fs::create_dir_all(path.parent().unwrap_or(&path)).and_then(|()| fs::write(&path, content));
            written.map_err(|cause| Error::io("write", &path, &cause))?;
        }
        if let Some(script) = &example.sql {
            self.prepare_database(script).map_err(|error| Error::new(format!("the example's SQL fails: {error}")))?;
        }
        self.files()
    }

    fn prepare_database(&self, script: &str) -> Result<()> {
        let driver = self.drivers.iter().find(|driver| driver.schemes().iter().any(|scheme| scheme == "sqlite"));
        let driver = driver.ok_or_else(|| Error::new("there is no driver for SQLite"))?;
        let (scheme, database, folder) = ("sqlite".into(), DATABASE.into(), self.folder.clone());
        let address = Address { scheme, database, folder, ..Address::default() };
        let mut connection = driver.connect(&address, true)?;
        for sql in samovar_sql::text::statements(script, driver.dialect(&address)?.syntax) {
            connection.execute(&Statement::plain(sql), &Batch::default())?;
        }
        connection.commit()
    }

    fn files(&self) -> Result<Files> {
        let (mut files, mut paths) = (Files::new(), vec![self.folder.clone()]);
        while let Some(path) = paths.pop() {
            let failed = |cause| Error::io("read", &path, &cause);
            if path.is_dir() && !path.is_symlink() {
                paths.extend(entries(&path).map_err(failed)?);
            } else {
                let name = path.strip_prefix(&self.folder).unwrap_or(&path);
                files.insert(name.to_owned(), fs::read(&path).map_err(failed)?);
            }
        }
        Ok(files)
    }
}

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    folder.read_dir()?.map(|entry| Ok(entry?.path())).collect()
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

    fn schema(&self) -> Result<Value> {
        Ok(json!({ "type": "object" }))
    }

    fn examples(&self) -> Result<Vec<Example>> {
        Ok(Vec::new())
    }

    fn map_kettle(&self, _: &Element) -> Result<Mapped> {
        Err(Error::new("the step has no Kettle form"))
    }

    fn plan(&self, _: &Value, inputs: Vec<Input>, host: Arc<dyn Host>) -> Result<Plan> {
        (self.plan)(&mut Planner::new(inputs, host))
    }
}
