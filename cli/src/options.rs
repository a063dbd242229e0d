//! The flags that several commands share. Where one is not given, the project's file has its say.

mod engine;

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::{Args, ValueEnum};
use samovar_engine::{Document, Log, MAX_THREADS, Project, Report, Settings, encoding, memory_size, time_zone};
use samovar_plugin_api::{Error, LogLevel};

pub use self::engine::EngineChoice;
use crate::fault::{Fault, say};
use crate::log::plain;
use crate::signals::on_interrupt;

#[derive(Args)]
pub struct Environment {
    #[arg(from_global)]
    env: Option<String>,
    #[arg(from_global)]
    map_path: Vec<(String, PathBuf)>,
}

#[derive(Args)]
pub struct Params {
    /// Set a parameter or variable
    #[arg(short = 'p', long = "param", value_name = "NAME=VALUE", value_parser = assignment)]
    params: Vec<(String, String)>,
    /// The encoding of steps that name none, such as windows-1252 [default: UTF-8]
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    encoding: Option<String>,
    #[command(flatten)]
    environment: Environment,
}

#[derive(Args)]
pub struct Resources {
    #[command(flatten)]
    params: Params,
    #[command(flatten)]
    pub engine: EngineChoice,
    /// How many threads to use [default: all cores]
    #[arg(long, value_name = "N", env = "SAMOVAR_THREADS", value_parser = clap::value_parser!(u16).range(1..=MAX_THREADS as i64))]
    threads: Option<u16>,
    /// The memory budget, such as 256MiB or 4GiB [default: half of the machine's]
    #[arg(long, value_name = "SIZE", value_parser = memory_size)]
    memory: Option<usize>,
    /// The least important messages to show [default: info]
    #[arg(long, value_name = "LEVEL")]
    log_level: Option<Level>,
    /// The zone of times that name none, such as Europe/Oslo [default: the machine's]
    #[arg(long, value_name = "ZONE", value_parser = time_zone)]
    time_zone: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Level {
    Error,
    Warning,
    Info,
    Detail,
    Debug,
}

impl From<Level> for LogLevel {
    fn from(level: Level) -> Self {
        match level {
            Level::Error => Self::Error,
            Level::Warning => Self::Warning,
            Level::Info => Self::Info,
            Level::Detail => Self::Detail,
            Level::Debug => Self::Debug,
        }
    }
}

/// A log that hands each line up to the level `shown` to `write`.
fn log(shown: LogLevel, write: impl Fn(&str) + Send + Sync + 'static) -> Log {
    Arc::new(move |level, step, message| {
        if level <= shown {
            write(&plain(level, step, message));
        }
    })
}

impl Environment {
    pub fn project_of(&self, pipeline: &Path) -> Result<Project, Report> {
        self.configured(pipeline, None)
    }

    fn configured(&self, pipeline: &Path, configuration: Option<&str>) -> Result<Project, Report> {
        let mut project = Project::configured(pipeline, self.name(), configuration)?;
        for (from, to) in &self.map_path {
            let added = Arc::make_mut(&mut project.environment).paths.add(from, to.clone());
            added.map_err(|error| Document::at(pipeline).fault(error))?;
        }
        Ok(project)
    }

    fn name(&self) -> Option<&str> {
        self.env.as_deref().filter(|name| !name.is_empty())
    }
}

impl Params {
    /// The settings of a command that moves no rows.
    pub fn settings(&self, pipeline: &Path) -> Result<Settings, Report> {
        let environment = self.encoding_in(self.environment.project_of(pipeline)?.environment);
        let log = Some(log(LogLevel::Warning, say));
        Ok(Settings { params: self.params.clone(), environment, log, ..Settings::default() })
    }

    /// Call it first of all, since a change of time zone starts the command again.
    pub fn keep_to_time_zone_of(&self, file: &Path) -> Result<(), Fault> {
        Ok(self.environment.project_of(file)?.time_zone.map_or(Ok(()), |zone| crate::time_zone::switch_to(&zone))?)
    }

    fn encoding_in(&self, mut environment: Arc<samovar_engine::Environment>) -> Arc<samovar_engine::Environment> {
        if self.encoding.is_some() {
            Arc::make_mut(&mut environment).encoding.clone_from(&self.encoding);
        }
        environment
    }
}

impl Resources {
    /// Takes the environment of an earlier run, and its time zone unless a flag names one.
    pub fn keep_to(&mut self, environment: Option<&str>, time_zone: Option<&str>) -> Result<(), Error> {
        let named = std::mem::replace(&mut self.params.environment.env, environment.map(str::to_owned));
        let is_a_flag = named != std::env::var("SAMOVAR_ENV").ok();
        if is_a_flag && named.as_deref() != environment {
            let then = environment.map_or("no environment".to_owned(), |name| format!("the environment `{name}`"));
            return Err(Error::new(format!("the run had {then}, and goes on in no other")));
        }
        self.time_zone = self.time_zone.take().or(time_zone.map(str::to_owned));
        Ok(())
    }

    /// Settles what the flags leave open. Call it first of all, since a change of time zone starts the command again.
    pub fn for_pipeline(&self, pipeline: &Path) -> Result<Chosen, Fault> {
        let project = self.params.environment.configured(pipeline, self.engine.run_configuration.as_deref())?;
        if let Some(zone) = self.time_zone.as_ref().or(project.time_zone.as_ref()) {
            crate::time_zone::switch_to(zone)?;
        }
        let settings = Settings {
            params: self.params.params.clone(),
            environment: self.params.encoding_in(project.environment.clone()),
            threads: self.threads.and_then(|threads| NonZero::new(threads.into())).or(project.threads),
            memory: self.memory.or(project.memory),
            commit_every: project.commit_every,
            ..Settings::default()
        };
        let settings = self.engine.apply(&project, settings)?;
        Ok(Chosen { settings, log_level: self.log_level.map(Into::into).or(project.log_level).unwrap_or_default() })
    }
}

/// What the flags and the project's file choose for a run.
pub struct Chosen {
    settings: Settings,
    pub log_level: LogLevel,
}

impl Chosen {
    /// The settings of a run, which Ctrl-C and SIGTERM stop from now on.
    pub fn settings(self, write_log: impl Fn(&str) + Send + Sync + 'static) -> Settings {
        let write_log = Arc::new(write_log);
        let write_notice = write_log.clone();
        Settings {
            log: Some(log(self.log_level, move |line| write_log(line))),
            cancel: on_interrupt(move |line| write_notice(line)),
            ..self.settings
        }
    }
}

/// Why flags are refused that a command has put together itself, without the advice for one who typed them.
pub fn reason(refusal: &clap::Error) -> Error {
    Error::new(refusal.to_string().lines().next().unwrap_or_default().trim_start_matches("error: "))
}

pub fn path_map(text: &str) -> Result<(String, PathBuf), String> {
    let parts = text.split_once('=').filter(|(from, to)| !from.is_empty() && !to.is_empty());
    let (from, to) = parts.ok_or(r"write it as FROM=TO, in single quotes if it has a backslash: 'C:\etl=/srv/etl'")?;
    Ok((from.to_owned(), samovar_toolkit::paths::full(Path::new(to)).map_err(|cause| cause.to_string())?))
}

/// The flags that give another command the same maps.
pub fn path_map_flags(maps: &[(String, PathBuf)]) -> impl Iterator<Item = String> {
    maps.iter().map(|(from, to)| format!("--map-path={from}={}", to.display()))
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let parts = text.split_once('=').filter(|(name, _)| !name.is_empty());
    parts.map(|(name, value)| (name.to_owned(), value.to_owned())).ok_or("write it as NAME=VALUE")
}
