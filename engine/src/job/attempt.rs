//! One turn of an entry: its tries, its time limit, and what the log says of its failure.

use std::time::{Duration, Instant};

use samovar_plugin_api::entry::{Ending, EntryCategory, EntryType};
use samovar_plugin_api::job::Outcome;
use samovar_plugin_api::{Error, LogLevel};
use serde_json::Value;

use super::Inside;
use super::model::Entry;
use super::run::Running;
use super::task::Visit;
use crate::events::{Events, Subject};
use crate::host::{Calls, ChildFailure, Spares, StepHost};
use crate::run::guarded_as;
use crate::secrets::blank_error;
use crate::{Problem, Report};

/// How soon a wait for the next try sees that the job is stopping.
const NAP: Duration = Duration::from_millis(20);

#[derive(Default)]
pub(super) struct Attempt {
    pub outcome: Outcome,
    pub stops_job: bool,
    /// It has an error of its own, and not only one that it was handed.
    pub has_erred: bool,
    pub is_condition: bool,
    /// How far the files that it runs have come.
    pub inside: Inside,
}

/// What all tries of a turn have in common.
struct Turn<'a> {
    job: &'a Running<'a>,
    name: &'a str,
    entry: &'a Entry,
    entry_type: &'a dyn EntryType,
    handed: Outcome,
    events: &'a Events,
    spares: Spares,
}

impl Running<'_> {
    pub(super) fn take_turn(&self, visit: &Visit) -> Attempt {
        let (name, entry) = (self.name_of(visit.entry), &self.loaded.job.entries[visit.entry]);
        if entry.disabled {
            return Attempt { outcome: visit.handed.clone(), ..Attempt::default() };
        }
        let entry_type = match self.registry.entry(&entry.entry_type) {
            Ok(entry_type) => &**entry_type,
            Err(error) => return Attempt { outcome: self.give_up(error), has_erred: true, ..Attempt::default() },
        };
        let mut handed = visit.handed.clone();
        if !entry_type.descriptor().sees_errors {
            (handed.errors, handed.log) = (0, handed.failure.take().map(|failure| failure.to_string()));
        }
        let events = self.resources.settings.events.begin(Subject::Entry, name);
        let (spares, is_in_loop) = self.spares_of(visit.entry);
        let turn = Turn { job: self, name, entry, entry_type, handed, events: &events, spares };
        let attempt = turn.persist(visit.inside.clone());
        if !is_in_loop {
            turn.spares.close();
        }
        events.end(&attempt.outcome);
        attempt
    }

    /// The entry's spare connections, and whether it has had a turn before.
    fn spares_of(&self, entry: usize) -> (Spares, bool) {
        let mut all = self.spares.lock();
        all.iter().flatten().for_each(Spares::close_the_old);
        let is_known = all[entry].is_some();
        (all[entry].get_or_insert_default().clone(), is_known)
    }
}

impl Turn<'_> {
    fn persist(&self, mut inside: Inside) -> Attempt {
        let (job, delay) = (self.job, self.entry.retry_delay.unwrap_or_default());
        let mut tries = 0;
        loop {
            let (attempt, child) = self.try_once(inside);
            tries += 1;
            let Some(failure) = attempt.outcome.failure.as_ref().filter(|_| attempt.has_erred) else { return attempt };
            self.spares.close();
            if job.is_stopping() && !attempt.stops_job {
                return attempt;
            }
            if attempt.stops_job || tries > u64::from(self.entry.retries) {
                job.log(LogLevel::Error, self.name, &self.account(failure, child));
                return self.placed(attempt);
            }
            let (all, wait) = (u64::from(self.entry.retries) + 1, Instant::now());
            let when = if delay.0.is_zero() { "at once".to_owned() } else { format!("in {delay}") };
            job.log(
                LogLevel::Warning,
                self.name,
                &format!("try {tries} of {all} has failed, and the next follows {when}: {failure}"),
            );
            while let Some(left) = delay.0.checked_sub(wait.elapsed()).filter(|_| !job.is_stopping()) {
                std::thread::sleep(left.min(NAP));
            }
            if job.is_stopping() {
                return attempt;
            }
            // Runs that have succeeded are not repeated, but the one that has failed starts anew.
            inside = Inside { place: None, ..attempt.inside };
        }
    }

    fn try_once(&self, inside: Inside) -> (Attempt, Option<ChildFailure>) {
        let (job, handed) = (self.job, &self.handed);
        let limit = self.entry.timeout.filter(|timeout| !timeout.0.is_zero());
        let deadline = limit.and_then(|timeout| Instant::now().checked_add(timeout.0));
        let calls = Calls::new(inside, self.spares.clone());
        let resources = job.resources.for_entry(job.loaded.heading(), deadline, self.events.clone(), calls);
        let host = StepHost::new(&resources, self.name, (0, 1));
        let config = Value::Object(self.entry.config.clone());
        host.options.get_or_init(|| config.to_string());
        let ended = guarded_as("entry", || self.entry_type.run(&config, host.clone(), handed.clone()));
        let ended = ended.and_then(|ending| Ok(Ending { outcome: host.vetted(ending.outcome)?, ..ending }));
        let failed = |outcome: Outcome, error| Outcome {
            success: false,
            errors: outcome.errors.max(1),
            failure: Some(error),
            ..outcome
        };
        let Ending { mut outcome, stops_job } =
            ended.unwrap_or_else(|error| Ending { outcome: failed(handed.clone(), error), stops_job: false });

        let is_own = |outcome: &Outcome| {
            outcome.errors > handed.errors || outcome.errors > 0 && outcome.failure != handed.failure
        };
        if let Err(error) = host.refuse_unfilled_options() {
            outcome = failed(outcome, error);
        }
        if let Err(error) = resources.end_entry(!is_own(&outcome)) {
            outcome = failed(outcome, error);
        }
        let (inside, mut child) = resources.calls_made();
        let is_late = deadline.is_some_and(|deadline| deadline <= Instant::now());
        if let Some(timeout) = limit.filter(|_| is_late && !outcome.success && !stops_job) {
            let error = Error::new(format!("the entry took longer than its timeout of {timeout}, and was stopped"));
            (outcome, child) = (failed(outcome, error.with_key("timeout")), None);
        }
        let has_erred = is_own(&outcome);
        outcome.failure = match outcome.errors {
            0 => None,
            _ => Some(outcome.failure.map_or_else(|| Error::new("the entry has ended with errors"), blank_error)),
        };
        let is_condition = self.entry_type.descriptor().category == EntryCategory::Conditions;
        (Attempt { outcome, stops_job, has_erred, is_condition, inside }, child)
    }

    /// What the log says. A job that the entry ran has said its own, at the entry where that happened.
    fn account(&self, failure: &Error, child: Option<ChildFailure>) -> String {
        match child {
            Some(ChildFailure::Report(report)) => report.as_message(),
            Some(ChildFailure::Logged(path)) => format!("the job {} has failed: {failure}", path.display()),
            None => {
                let document = &self.job.loaded.document;
                let report: Report = document.report(Problem::each(Some(self.name), failure.clone()));
                // The log names the entry.
                let (message, named) = (report.as_message(), format!("entry `{}`: ", self.name));
                Vec::from_iter(message.lines().map(|line| line.strip_prefix(&named).unwrap_or(line))).join("\n")
            }
        }
    }

    /// Has the failure name this entry, for the callers of the job.
    fn placed(&self, mut attempt: Attempt) -> Attempt {
        let report = |failure| self.job.loaded.document.report(Problem::each(Some(self.name), failure));
        attempt.outcome.failure = attempt.outcome.failure.map(|failure| report(failure).into_error());
        attempt
    }
}
