//! Runs the file that a user has started, whichever kind it is, and tells the project when that fails.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use samovar_plugin_api::LogLevel;
use samovar_plugin_api::job::Outcome;

use super::Checkpoint;
use crate::events::Events;
use crate::host::{literal, real};
use crate::model::Scalar;
use crate::{AnyFile, Collected, Environment, Goal, Planned, Registry, Report, Settings, blank_secrets};

/// What the pipeline that runs after a failure is told: the file, the message and the run's id.
const TOLD: [&str; 3] = ["FAILED_FILE", "FAILED_MESSAGE", "FAILED_RUN"];

/// What concerns the first file of a run, and none that it runs.
#[derive(Clone, Default)]
pub struct Launch {
    /// The run's id in the history, if it has one.
    pub id: Option<String>,
    /// Collect the rows that leave each step of a transformation with no outgoing hop.
    pub capture: bool,
    /// Go on with a job from here.
    pub resume: Option<Checkpoint>,
    /// A job that ends false with no errors has not failed, as under Kitchen.
    pub only_errors_fail: bool,
}

/// How a file ended.
#[derive(Default)]
pub struct Finished {
    /// A job's may be false. Its `failure` has been logged.
    pub outcome: Outcome,
    pub collected: Vec<Collected>,
    /// Where a job that did not succeed can go on from.
    pub checkpoint: Option<Checkpoint>,
}

/// Why a job is no success, with the entries and steps on the way to that.
pub fn cause(outcome: &Outcome) -> String {
    match &outcome.failure {
        Some(failure) => failure.trail.iter().fold(failure.to_string(), |text, place| format!("{text}\nin {place}")),
        None => "the job's last outcome is false".to_owned(),
    }
}

/// Runs a job or a transformation. The report is of a transformation that failed, or of a job that could not start.
/// After any failure it calls [`after_failure`].
pub fn run_file(
    file: &AnyFile,
    registry: &Arc<Registry>,
    settings: Settings,
    launch: Launch,
) -> Result<Finished, Report> {
    let goal = if launch.capture { Goal::Capture } else { Goal::Run };
    let ran = run(file, registry, settings.clone(), &goal, launch.resume.as_ref());
    let message = match &ran {
        Err(report) => Some(report.to_string()),
        Ok(Finished { outcome, .. }) if outcome.success || launch.only_errors_fail && outcome.errors == 0 => None,
        Ok(Finished { outcome, .. }) => Some(cause(outcome)),
    };
    if let Some(message) = message {
        after_failure(&file.heading().document.path, &message, launch.id.as_deref(), registry, &settings);
    }
    ran
}

/// Runs a file at any depth.
pub(crate) fn run(
    file: &AnyFile,
    registry: &Arc<Registry>,
    settings: Settings,
    goal: &Goal,
    resume: Option<&Checkpoint>,
) -> Result<Finished, Report> {
    crate::log_tables::recorded(file, registry, settings, |settings| match file {
        AnyFile::Job(job) if settings.dry_run.is_some() => {
            let error =
                samovar_plugin_api::Error::new("a dry run takes no job, since what its entries do cannot be held back");
            Err(job.document.fault(error.with_help("try each of its transformations")))
        }
        AnyFile::Job(job) => super::run::run(job, registry, settings, resume),
        AnyFile::Transformation(loaded) if resume.is_some() => {
            Err(loaded.document.fault(samovar_plugin_api::Error::new("cannot resume: this is no longer a job")))
        }
        AnyFile::Transformation(loaded) => {
            let planned = Planned::new(loaded, registry, settings, goal)?;
            let handover = planned.handover();
            let collected = planned.run()?;
            let outcome = handover.outcome().map_err(|error| loaded.document.fault(error))?;
            Ok(Finished { outcome, collected, checkpoint: None })
        }
    })
}

/// Runs the project's `on-failure` pipeline, if it has one. [`run_file`] does so by itself, so this is for a run that
/// fails elsewhere, as when its file cannot be read. A run that the user has stopped is no such failure.
pub fn after_failure(failed: &Path, message: &str, id: Option<&str>, registry: &Arc<Registry>, settings: &Settings) {
    let Some(path) = settings.environment.on_failure.as_ref().filter(|_| settings.dry_run.is_none()) else { return };
    let failed = real(failed);
    // A program that the pipeline starts has its variables in its environment, and may well be Samovar again.
    let is_within = TOLD.iter().all(|name| std::env::var_os(name).is_some());
    if is_within || settings.cancel.load(Relaxed) || path.canonicalize().is_ok_and(|path| path == failed) {
        return;
    }
    let mut environment = Environment::clone(&settings.environment);
    let values = [failed.to_string_lossy(), blank_secrets(message), id.unwrap_or_default().into()];
    let values = values.iter().map(|value| Scalar::Text(literal(value)));
    environment.variables.extend(TOLD.map(String::from).into_iter().zip(values));
    let (environment, events) = (Arc::new(environment), Events::default());
    let own =
        Settings { params: Vec::new(), arguments: Vec::new(), environment, events, cluster: None, ..settings.clone() };
    let ran = AnyFile::open(path, registry).and_then(|file| run(&file, registry, own, &Goal::Run, None));
    if let (Err(report), Some(log)) = (ran, &settings.log) {
        log(LogLevel::Error, "on-failure", &report.as_message());
    }
}
