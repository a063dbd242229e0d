//! The project's `samovar.toml`: what its pipelines share, and the named environments that override that.

mod path_maps;
pub(crate) mod replacements;
mod run_configurations;

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use samovar_plugin_api::{Error, LogLevel, Result};
use schemars::JsonSchema;
use serde::Deserialize;

pub use self::path_maps::PathMaps;
pub use self::run_configurations::{ClusterSettings, RunConfiguration};
use self::run_configurations::{LOCAL, Written};
use crate::load::{read, toml};
use crate::model::connection::{Spelling, either_spelling};
use crate::model::{Connection, Outside, Scalar, Sensitive};
use crate::repository::{PREFIX, Store};
use crate::{Document, Report};

pub const PROJECT_FILE: &str = "samovar.toml";
pub const MAX_THREADS: usize = 1024;

/// What the project's file says, with one of its environments chosen. Without such a file it says nothing.
#[derive(Clone, Debug, Default)]
pub struct Project {
    pub environment: Arc<Environment>,
    pub threads: Option<NonZero<usize>>,
    /// In bytes.
    pub memory: Option<usize>,
    pub log_level: Option<LogLevel>,
    pub time_zone: Option<String>,
    pub commit_every: Option<NonZero<u64>>,
    pub cluster: Option<Arc<ClusterSettings>>,
    /// The one that `threads`, `memory` and `cluster` follow.
    pub run_configuration: Option<String>,
    /// The names that can be chosen.
    pub environments: Vec<String>,
    pub run_configurations: Vec<String>,
}

/// What the project adds to each pipeline of a run, child runs too.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    /// None stands for the shared part alone.
    pub name: Option<String>,
    /// That of the project's file, where its relative paths start.
    pub(crate) folder: PathBuf,
    pub(crate) variables: IndexMap<String, Scalar>,
    pub(crate) connections: IndexMap<String, Connection>,
    pub paths: PathMaps,
    /// The pipeline to run when a run fails.
    pub(crate) on_failure: Option<PathBuf>,
    /// That of the steps that name none.
    pub encoding: Option<String>,
    /// Variables of the process, like Java's `-D`, which give way to parameters and to the project's variables.
    pub properties: Vec<(String, String)>,
    /// Where the database repository is, for [`Store::new`].
    pub repository: Option<String>,
    pub(crate) run_configurations: IndexMap<String, RunConfiguration>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
struct File {
    /// The version of the file format. A file without it is of version 1.
    format: Option<u32>,
    /// The environment of a command that names none.
    default_environment: Option<String>,
    #[serde(flatten)]
    shared: Layer,
    environments: IndexMap<String, Layer>,
    run_configurations: IndexMap<String, Written>,
    replace: replacements::Replace,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Layer {
    variables: IndexMap<String, Scalar>,
    #[serde(deserialize_with = "either_spelling")]
    #[schemars(with = "IndexMap<String, Spelling>")]
    connections: IndexMap<String, Connection>,
    /// For a folder as pipelines name it, where it is on this machine.
    paths: IndexMap<String, String>,
    settings: Defaults,
}

/// What holds for a run unless a flag says otherwise.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
struct Defaults {
    threads: Option<i64>,
    memory: Option<String>,
    log_level: Option<LogLevel>,
    time_zone: Option<String>,
    encoding: Option<String>,
    commit_every: Option<i64>,
    repository: Option<String>,
    on_failure: Option<PathBuf>,
    run_configuration: Option<String>,
}

impl Environment {
    /// The value that the project's file gives a variable.
    pub fn variable(&self, name: &str) -> Option<&Scalar> {
        self.variables.get(name)
    }
}

impl Project {
    /// That of the file `pipeline`, in the environment `chosen` or else in its default one.
    pub fn of(pipeline: &Path, chosen: Option<&str>) -> Result<Self, Report> {
        Self::configured(pipeline, chosen, None)
    }

    /// The same, with the run configuration of this name in place of the one that the settings name.
    pub fn configured(pipeline: &Path, chosen: Option<&str>, configuration: Option<&str>) -> Result<Self, Report> {
        let fault = |path: &Path, error| Document::at(path).fault(error);
        let path = match (find(pipeline).map_err(|error| fault(pipeline, error))?, chosen, configuration) {
            (Some(path), ..) => path,
            (None, None, None | Some(LOCAL)) => return Ok(Self::default()),
            (None, None, Some(name)) => {
                let error = format!("there is no run configuration `{name}`, since there is no {PROJECT_FILE}");
                return Err(fault(
                    pipeline,
                    Error::new(error).with_help("put one in the pipeline's folder or above it"),
                ));
            }
            (None, Some(name), _) => {
                let error = Error::new(format!("there is no environment `{name}`, since there is no {PROJECT_FILE}"));
                let help = "put one in the pipeline's folder or above it, or do without --env and SAMOVAR_ENV";
                return Err(fault(pipeline, error.with_help(help)));
            }
        };
        let text = read(&path).map_err(|error| fault(&path, error))?;
        let file = toml::parse(&text).and_then(|root| toml::checked::<File>(&root.into()));
        let project = file.and_then(|file| file.choose(chosen, configuration, path.parent().unwrap_or(&path)));
        project.map_err(|error| Document { toml: Some(text), ..Document::at(&path) }.fault(error))
    }
}

/// The nearest project file in the folder of `pipeline` or above it. For a stored one, that is the working directory.
fn find(pipeline: &Path) -> Result<Option<PathBuf>> {
    let is_stored = pipeline.to_string_lossy().starts_with(PREFIX);
    let folder = pipeline.parent().filter(|folder| *folder != "" && !is_stored).unwrap_or(Path::new("."));
    // That the pipeline cannot be read is said when it is opened.
    let Ok(folder) = folder.canonicalize() else { return Ok(None) };
    match folder.ancestors().map(|folder| folder.join(PROJECT_FILE)).find(|path| path.is_file()) {
        Some(path) if is_a_strangers(&path, pipeline) => {
            let error = format!("{} is another user's, in a folder where anybody may write", path.display());
            Err(Error::new(error).with_help(format!("put a {PROJECT_FILE} beside the pipeline; an empty one will do")))
        }
        found => Ok(found),
    }
}

/// One that was left in `/tmp`, say, could send this user's rows and secrets anywhere.
#[cfg(unix)]
fn is_a_strangers(project: &Path, pipeline: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let owner = |path: &Path| path.symlink_metadata().map(|found| found.uid()).ok();
    let is_public = project.parent().and_then(|folder| folder.metadata().ok()).is_some_and(|to| to.mode() & 0o002 != 0);
    is_public && pipeline.exists() && ![Some(0), owner(pipeline)].contains(&owner(project))
}

#[cfg(not(unix))]
fn is_a_strangers(_project: &Path, _pipeline: &Path) -> bool {
    false
}

impl File {
    fn choose(mut self, chosen: Option<&str>, configuration: Option<&str>, folder: &Path) -> Result<Project> {
        let unknown = |name: &str| {
            let error = Error::new(format!("there is no environment `{name}`"));
            let known = self.environments.keys().map(String::as_str);
            (!self.environments.contains_key(name)).then(|| error.suggesting(name, "environments", known))
        };
        let (mut configured, mut faults) = (Environment::default(), Vec::new());
        for (name, written) in std::mem::take(&mut self.run_configurations) {
            let checked = written.checked(&format!("run-configurations.{name}"), folder);
            configured.run_configurations.insert(name, checked.map_err(|error| faults.push(error)).unwrap_or_default());
        }
        let unknown_configuration = |name: &str| configured.run_configuration(name).err();
        // A mistake in the settings of production should show in development too.
        let named = self.environments.iter().map(|(name, layer)| (format!("environments.{name}.settings"), layer));
        let layers = [("settings".to_owned(), &self.shared)].into_iter().chain(named);
        let errors = layers.flat_map(|(key, Layer { settings, .. })| {
            let unknown = settings.run_configuration.as_deref().and_then(unknown_configuration);
            settings.faults(&key).into_iter().chain(unknown.map(|to| to.with_key(format!("{key}.run-configuration"))))
        });
        let errors = errors.chain(faults).chain(configuration.and_then(unknown_configuration));
        let is_on_disk = self.shared.settings.repository.is_none();
        let errors = errors.chain(replacements::faults(&self.replace, folder).filter(|_| is_on_disk));
        let default = self.default_environment.as_deref();
        let errors = errors.chain(default.and_then(unknown).map(|error| error.with_key("default-environment")));
        if let Some(error) = Error::all(errors.chain(chosen.and_then(unknown))) {
            return Err(error);
        }

        let environments = self.environments.keys().cloned().collect();
        let run_configurations = configured.run_configurations.keys().cloned().collect();
        let stronger = chosen.or(default).and_then(|name| self.environments.swap_remove(name)).unwrap_or_default();
        let Layer { mut variables, mut connections, paths: maps, settings: weaker } = self.shared;
        let mut paths = PathMaps::default();
        for (from, to) in maps.iter().chain(&stronger.paths) {
            paths.add(from, folder.join(to)).map_err(|error| error.with_key("paths"))?;
        }
        variables.extend(stronger.variables);
        for (name, stronger) in stronger.connections {
            let connection = connections.entry(name).or_default();
            *connection = std::mem::take(connection).overridden_by(stronger);
        }
        connections.values_mut().for_each(|connection| anchor_files(connection, folder));
        let stronger = stronger.settings;
        let repository = stronger.repository.or(weaker.repository).map(|place| Store::anchored(place, folder));
        let run_configuration =
            configuration.map(str::to_owned).or(stronger.run_configuration).or(weaker.run_configuration);
        let RunConfiguration { threads, memory, cluster } = run_configuration
            .as_deref()
            .map(|name| configured.run_configuration(name))
            .transpose()?
            .unwrap_or_default();
        Ok(Project {
            environment: Arc::new(Environment {
                name: chosen.or(default).map(str::to_owned),
                folder: folder.to_owned(),
                repository,
                variables,
                connections,
                paths,
                on_failure: stronger.on_failure.or(weaker.on_failure).filter(|to| *to != *"").map(|to| folder.join(to)),
                encoding: stronger.encoding.or(weaker.encoding),
                ..configured
            }),
            threads: threads.or(stronger.threads.or(weaker.threads).and_then(|count| NonZero::new(count as usize))),
            memory: memory.or(stronger.memory.or(weaker.memory).as_deref().map(memory_size).transpose()?),
            cluster,
            log_level: stronger.log_level.or(weaker.log_level),
            time_zone: stronger.time_zone.or(weaker.time_zone),
            commit_every: stronger.commit_every.or(weaker.commit_every).and_then(|rows| NonZero::new(rows as u64)),
            run_configuration,
            environments,
            run_configurations,
        })
    }
}

/// The connection may be merged with a pipeline's, whose paths start elsewhere.
fn anchor_files(Connection { user, password, options, .. }: &mut Connection, folder: &Path) {
    for text in user.iter_mut().chain(password).chain(options.values_mut()) {
        if let Sensitive::Outside(Outside::File(path)) = text {
            *path = folder.join(&*path).to_string_lossy().into_owned();
        }
    }
}

impl Defaults {
    /// `table` is the key that they stand under.
    fn faults(&self, table: &str) -> Vec<Error> {
        let threads = self.threads.filter(|count| !(1..=MAX_THREADS as i64).contains(count));
        let rows = self.commit_every.filter(|rows| *rows < 0);
        let faults = [
            ("threads", threads.map(|_| Error::new(format!("a run has 1 to {MAX_THREADS} threads")))),
            ("memory", self.memory.as_deref().and_then(|text| memory_size(text).err())),
            ("encoding", self.encoding.as_deref().and_then(|name| encoding(name).err())),
            ("time-zone", self.time_zone.as_deref().and_then(|name| time_zone(name).err())),
            ("commit-every", rows.map(|_| Error::new("write a count of rows, or 0 to leave it to each pipeline"))),
        ];
        faults.into_iter().filter_map(|(key, error)| Some(error?.with_key(format!("{table}.{key}")))).collect()
    }
}

/// The bytes of a size such as `256MiB`.
pub fn memory_size(text: &str) -> Result<usize> {
    let unit = text.trim_start_matches(|character: char| character.is_ascii_digit() || character == '.');
    let scale: u64 = match unit.trim().to_lowercase().as_str() {
        "k" | "kib" => 1 << 10,
        "m" | "mib" => 1 << 20,
        "g" | "gib" => 1 << 30,
        "t" | "tib" => 1 << 40,
        "kb" => 1_000,
        "mb" => 1_000_000,
        "gb" => 1_000_000_000,
        _ => 0,
    };
    let count: f64 = text[..text.len() - unit.len()].parse().unwrap_or_default();
    let bytes = Some((count * scale as f64) as usize).filter(|bytes| *bytes > 0);
    bytes.ok_or_else(|| Error::new("write a size with its unit, such as 256MiB"))
}

/// The name as the time zone database spells it.
pub fn time_zone(name: &str) -> Result<String> {
    Ok(zone_rules(name)?.iana_name().unwrap_or(name).to_owned())
}

pub(crate) fn zone_rules(name: &str) -> Result<jiff::tz::TimeZone> {
    let known = jiff::tz::TimeZone::get(name).ok().filter(|zone| zone.iana_name().is_some());
    known.ok_or_else(|| Error::new(format!("there is no time zone `{name}`; write one such as Europe/Oslo or UTC")))
}

/// The name, if it is that of an encoding.
pub fn encoding(name: &str) -> Result<String> {
    samovar_toolkit::encoding::Encoding::named(name).map(|_| name.to_owned())
}
