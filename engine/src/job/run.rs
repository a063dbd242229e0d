//! One run of a job, from its lock to its outcome.
//!
//! `walk` follows the hops of one branch, `fork` runs several side by side, and `attempt` gives an entry its turn.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use samovar_plugin_api::job::{ChildKind, Outcome};
use samovar_plugin_api::{Error, LogLevel, Result};

use super::lock::Lock;
use super::task::{Task, Visit};
use super::{Checkpoint, Finished};
use crate::events::{Ending, Subject};
use crate::host::{Resources, Spares};
use crate::{LoadedJob, Problem, Registry, Report, Settings, blank_secrets};

/// All that the branches of a job share.
pub(super) struct Running<'a> {
    pub loaded: &'a LoadedJob,
    pub registry: &'a Arc<Registry>,
    pub resources: Arc<Resources>,
    /// For each entry, the entries that it leads to when all goes well.
    pub main_lines: Vec<OnceLock<Vec<bool>>>,
    /// For each entry that has had a turn, the connections that it keeps for the next.
    pub spares: Mutex<Vec<Option<Spares>>>,
    /// The outcome of the entry that has stopped the job.
    pub stopped_by: OnceLock<Outcome>,
}

pub(super) fn run(
    loaded: &LoadedJob,
    registry: &Arc<Registry>,
    settings: Settings,
    resume: Option<&Checkpoint>,
) -> Result<Finished, Report> {
    let events = settings.events.begin(Subject::File(ChildKind::Job, loaded.document.path.clone()), &loaded.name());
    let ran = check_options(loaded, registry).and_then(|()| {
        let settings = Settings { events: events.clone(), ..settings };
        start(loaded, registry, settings, resume).map_err(|error| loaded.document.fault(error))
    });
    events.end(match &ran {
        Ok(finished) => Ending::from(&finished.outcome),
        Err(report) => Ending { report: Some(report), ..Ending::default() },
    });
    ran
}

/// Finds a slip in a late entry before the early ones have done anything.
fn check_options(loaded: &LoadedJob, registry: &Registry) -> Result<(), Report> {
    let mut problems = Vec::new();
    for ((name, entry), is_reached) in loaded.job.entries.iter().zip(loaded.job.reached()) {
        if is_reached && !entry.disabled {
            let checked = registry.entry(&entry.entry_type).and_then(|to| to.check(&entry.config.clone().into()));
            problems.extend(checked.err().into_iter().flat_map(|error| Problem::each(Some(name), error)));
        }
    }
    if problems.is_empty() { Ok(()) } else { Err(loaded.document.report(problems)) }
}

fn start(
    loaded: &LoadedJob,
    registry: &Arc<Registry>,
    mut settings: Settings,
    resume: Option<&Checkpoint>,
) -> Result<Finished> {
    let job = &loaded.job;
    let _lock = job.exclusive.then(|| Lock::take(&loaded.document.path)).transpose()?;
    if let Some(checkpoint) = resume.filter(|_| settings.caller.is_none()) {
        settings.params = checkpoint.params_with(&settings.params)?;
    }
    let resources = Resources::of(loaded.heading(), None, registry, settings)?;
    if resources.settings.caller.is_none() {
        Error::all(resources.variables.misspelt()).map_or(Ok(()), Err)?;
    }
    let running = Running {
        loaded,
        registry,
        resources,
        main_lines: vec![OnceLock::new(); job.entries.len()],
        spares: Mutex::new(vec![None; job.entries.len()]),
        stopped_by: OnceLock::new(),
    };
    let tasks = match resume {
        Some(checkpoint) => running.restore(checkpoint)?,
        None => {
            let handed = running.resources.handover.outcome()?;
            let first = job.first().map(|entry| Task::Entry(Visit { entry, handed, ..Visit::default() }));
            first.into_iter().collect()
        }
    };
    if tasks.is_empty() {
        running.log(LogLevel::Warning, &loaded.name(), "the job has no entries");
    }
    let walked = running.walk(tasks, None);
    let mut outcome = match (running.stopped_by.get(), running.resources.interruption()) {
        (Some(outcome), _) => Outcome { errors: outcome.errors.max(walked.outcome.errors), ..outcome.clone() },
        (None, Some(cause)) if !walked.left.is_empty() => {
            if running.resources.settings.caller.is_none() {
                running.log(LogLevel::Error, &loaded.name(), &loaded.document.fault(cause.clone()).as_message());
            }
            Outcome { errors: walked.outcome.errors.max(1), failure: Some(cause), ..walked.outcome }
        }
        (None, _) => walked.outcome,
    };
    outcome.success &= outcome.errors == 0;
    let checkpoint =
        (!outcome.success && !walked.left.is_empty()).then(|| running.save(&walked.left, walked.variables));
    Ok(Finished { outcome, collected: Vec::new(), checkpoint })
}

impl Running<'_> {
    pub fn name_of(&self, entry: usize) -> &str {
        self.loaded.job.entries.get_index(entry).map_or("", |(name, _)| name)
    }

    /// No further entry may start.
    pub fn is_stopping(&self) -> bool {
        self.resources.interruption().is_some()
    }

    pub fn log(&self, level: LogLevel, subject: &str, message: &str) {
        self.resources.settings.log.iter().for_each(|log| log(level, subject, &blank_secrets(message)));
    }

    /// Ends the job with this outcome, and interrupts its other branches.
    pub fn stop(&self, outcome: &Outcome) {
        self.stopped_by.get_or_init(|| outcome.clone());
        self.resources.stop.fail();
    }

    /// Stops the job for a fault that is no entry's.
    pub fn give_up(&self, error: Error) -> Outcome {
        self.log(LogLevel::Error, &self.loaded.name(), &self.loaded.document.fault(error.clone()).as_message());
        let outcome = Outcome::failed(error);
        self.stop(&outcome);
        outcome
    }
}
