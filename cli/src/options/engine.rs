//! The flags that say where transformations run.

use std::path::Path;
use std::sync::Arc;

use clap::{Args, ValueEnum};
use samovar_engine::history::Run;
use samovar_engine::{Document, Project, Report, Settings};
use samovar_plugin_api::Error;
use samovar_spark::Spark;

use super::Params;

#[derive(Args)]
pub struct EngineChoice {
    /// The run configuration of the project's samovar.toml to use
    #[arg(long, value_name = "NAME")]
    pub(super) run_configuration: Option<String>,
    /// Where transformations run [default: as their run configuration says, or local]
    #[arg(long, value_name = "ENGINE", env = "SAMOVAR_ENGINE")]
    engine: Option<Engine>,
    /// Spark's master, such as spark://HOST:7077, yarn or 'local[4]' [default: the run configuration's, or Spark's own]
    #[arg(long, value_name = "URL", env = "SAMOVAR_MASTER")]
    master: Option<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Engine {
    Local,
    Spark,
}

impl EngineChoice {
    /// Leaves the choice in the history.
    pub fn note_in(&self, run: &mut Run) {
        run.engine = self.engine.and_then(|engine| Some(engine.to_possible_value()?.get_name().to_owned()));
        (run.run_configuration, run.master) = (self.run_configuration.clone(), self.master.clone());
    }

    /// Takes the choice of an earlier run, unless a flag makes another.
    pub fn keep_to(&mut self, run: &Run) {
        if self.engine.is_none() && self.run_configuration.is_none() {
            self.engine = run.engine.as_deref().and_then(|name| Engine::from_str(name, false).ok());
            self.run_configuration.clone_from(&run.run_configuration);
            self.master = self.master.take().or(run.master.clone());
        }
    }

    /// `settings` with the cluster that the flags and the `project` choose.
    pub(super) fn apply(&self, project: &Project, settings: Settings) -> Result<Settings, Error> {
        let cluster = match self.engine {
            Some(Engine::Local) => return Ok(settings),
            Some(Engine::Spark) => Some(project.cluster.clone().unwrap_or_default()),
            None => project.cluster.clone(),
        };
        if cluster.is_none() && self.master.is_some() && self.master != std::env::var("SAMOVAR_MASTER").ok() {
            return Err(Error::new("`--master` is only for a run on Spark").with_help("add `--engine spark`"));
        }
        let cluster = cluster.map(|cluster| Arc::new(Arc::unwrap_or_clone(cluster).with_master(self.master.clone())));
        Ok(Settings { cluster, launcher: Some(Arc::new(Spark::default())), ..settings })
    }

    /// The same, for a command that has settled all else.
    pub fn settle(&self, params: &Params, pipeline: &Path, settings: Settings) -> Result<Settings, Report> {
        let project = params.environment.configured(pipeline, self.run_configuration.as_deref())?;
        self.apply(&project, settings).map_err(|error| Document::at(pipeline).fault(error))
    }
}
