//! The run configurations of a project: what a run may use of this machine, and the cluster that it runs on.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use samovar_plugin_api::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{Defaults, Environment, PROJECT_FILE, memory_size};
use crate::model::Scalar;

/// The name of a configuration that every project has, unless it has one of its own by that name.
pub const LOCAL: &str = "local";

/// One as the project's file has it.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub(super) struct Written {
    threads: Option<i64>,
    memory: Option<String>,
    engine: Option<Engine>,
    master: Option<String>,
    /// Spark's own options, with or without `spark.` before their names.
    spark: IndexMap<String, Value>,
    task_memory: Option<String>,
    split_size: Option<String>,
    parts: Option<bool>,
    worker: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Engine {
    Local,
    Spark,
}

/// What it has beats the settings.
#[derive(Clone, Debug, Default)]
pub struct RunConfiguration {
    pub threads: Option<NonZero<usize>>,
    pub memory: Option<usize>,
    pub cluster: Option<Arc<ClusterSettings>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ClusterSettings {
    /// Without it, Spark's own configuration says.
    pub master: Option<String>,
    /// The memory budget of each task, in bytes.
    pub task_memory: usize,
    /// The most bytes that a task should read.
    pub split_size: u64,
    /// Each task writes a file of its own, in a folder that has the name of the target.
    pub parts: bool,
    /// The program that executors have, if this one is not to be shipped to them.
    pub worker: Option<PathBuf>,
    options: Vec<(String, Scalar)>,
    /// That of the project.
    folder: PathBuf,
}

impl Default for ClusterSettings {
    fn default() -> Self {
        let (options, folder) = Default::default();
        Self { master: None, task_memory: 1 << 30, split_size: 128 << 20, parts: false, worker: None, options, folder }
    }
}

impl ClusterSettings {
    pub fn with_master(self, master: Option<String>) -> Self {
        Self { master: master.or(self.master), ..self }
    }

    /// Spark's options. No message shows the value of a secret one from now on.
    pub fn options(&self) -> Result<Vec<(String, String)>> {
        let read = |(name, value): &(String, Scalar)| {
            let text = value
                .text()
                .or_else(|outside| outside.read(&self.folder).inspect(|text| crate::secrets::remember(text)))?;
            crate::keep_if_secret(name, &text);
            Ok((name.clone(), text))
        };
        self.options.iter().map(read).collect()
    }
}

impl Written {
    /// `key` is that of its table.
    pub fn checked(self, key: &str, folder: &Path) -> Result<RunConfiguration> {
        let at = |name: &'static str| move |error: Error| error.with_key(format!("{key}.{name}"));
        let as_settings = Defaults { threads: self.threads, memory: self.memory.clone(), ..Defaults::default() };
        Error::all(as_settings.faults(key)).map_or(Ok(()), Err)?;
        let size = |name, text: &Option<String>| text.as_deref().map(memory_size).transpose().map_err(at(name));
        let (usual, mut options) = (ClusterSettings::default(), Vec::new());
        self.spark.iter().try_for_each(|(name, value)| flatten(name, value, &mut options)).map_err(at("spark"))?;
        let cluster = ClusterSettings {
            master: self.master,
            task_memory: size("task-memory", &self.task_memory)?.unwrap_or(usual.task_memory),
            split_size: size("split-size", &self.split_size)?.map_or(usual.split_size, |bytes| bytes as u64),
            parts: self.parts.unwrap_or(usual.parts),
            worker: self.worker,
            options,
            folder: PathBuf::new(),
        };
        if self.engine != Some(Engine::Spark) && cluster != usual {
            let error = Error::new("the run configuration has settings for Spark, and runs on this machine");
            return Err(error.with_key(key).with_help("add `engine = \"spark\"`"));
        }
        Ok(RunConfiguration {
            threads: self.threads.and_then(|count| NonZero::new(count as usize)),
            memory: size("memory", &self.memory)?,
            cluster: (self.engine == Some(Engine::Spark))
                .then(|| Arc::new(ClusterSettings { folder: folder.to_owned(), ..cluster })),
        })
    }
}

/// TOML reads `executor.memory` as tables. Only under a name that is quoted or sounds secret is a table a secret's place.
fn flatten(name: &str, value: &Value, options: &mut Vec<(String, Scalar)>) -> Result<()> {
    fn within(name: String, is_whole: bool, value: &Value, options: &mut Vec<(String, Scalar)>) -> Result<()> {
        match (value, Scalar::deserialize(value).ok()) {
            (_, Some(scalar)) if !value.is_object() || is_whole || crate::names_a_secret(&name) => {
                options.push((name, scalar))
            }
            (Value::Object(table), _) => {
                table
                    .iter()
                    .try_for_each(|(key, value)| within(format!("{name}.{key}"), key.contains('.'), value, options))?;
            }
            _ => return Err(Error::new(format!("`{name}` must be a text, a number, true or false"))),
        }
        Ok(())
    }
    let full = if name.split('.').next() == Some("spark") { name.to_owned() } else { format!("spark.{name}") };
    within(full, name.contains('.'), value, options)
}

impl Environment {
    pub fn run_configuration(&self, name: &str) -> Result<RunConfiguration> {
        let known = self.run_configurations.get(name).cloned().or((name == LOCAL).then(RunConfiguration::default));
        known.ok_or_else(|| {
            let error = Error::new(format!("there is no run configuration `{name}`"));
            match self.run_configurations.is_empty() {
                true => error.with_help(format!("add it under `[run-configurations]` in the project's {PROJECT_FILE}")),
                false => {
                    error.suggesting(name, "run configurations", self.run_configurations.keys().map(String::as_str))
                }
            }
        })
    }
}
