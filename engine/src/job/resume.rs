//! Turns what a job has left to do into a [`Checkpoint`], and back.
//!
//! A checkpoint knows entries by name and type, so their options and hops may be mended before the job goes on.

use std::collections::HashMap;

use samovar_plugin_api::{Error, LogLevel, Result};

use super::Checkpoint;
use super::checkpoint::{Saved, SavedOutcome, Variables, less_secrets};
use super::run::Running;
use super::task::{Fork, Task, Visit};
use crate::host::Snapshot;

type Params = [(String, String)];

impl Checkpoint {
    /// The values that the failed run was given, under those that are `given` now.
    pub(super) fn params_with(&self, given: &Params) -> Result<Vec<(String, String)>> {
        let earlier = filled(&self.params, given)?.into_iter().filter(|(name, _)| value_of(name, given).is_none());
        Ok(earlier.chain(given.iter().cloned()).collect())
    }
}

impl Running<'_> {
    pub(super) fn save(&self, tasks: &[Task], variables: Option<Snapshot>) -> Checkpoint {
        let Snapshot { set, process } = variables.unwrap_or_else(|| self.resources.snapshot());
        let settings = &self.resources.settings;
        // A child is given its values again by its caller, which also keeps those of the process.
        let is_first = settings.caller.is_none();
        Checkpoint {
            tasks: self.saved(tasks),
            params: less_secrets(settings.params.iter().filter(|_| is_first).map(|(name, value)| (name, value))),
            variables: less_secrets(&set),
            process: less_secrets(process.iter().filter(|_| is_first)),
        }
    }

    fn saved(&self, tasks: &[Task]) -> Vec<Saved> {
        let saved = |task: &Task| match task {
            Task::Entry(Visit { entry, handed, inside, .. }) => Saved::Entry {
                name: self.name_of(*entry).to_owned(),
                entry_type: self.loaded.job.entries[*entry].entry_type.clone(),
                handed: SavedOutcome::new(handed),
                inside: inside.clone(),
            },
            Task::Together(Fork { before, branches, .. }) => Saved::Together {
                before: SavedOutcome::new(before),
                branches: branches.iter().map(|tasks| self.saved(tasks)).collect(),
            },
        };
        tasks.iter().map(saved).collect()
    }

    /// Sets the job's variables as they were, and gives its tasks.
    pub(super) fn restore(&self, checkpoint: &Checkpoint) -> Result<Vec<Task>> {
        let tasks = self.restored(&checkpoint.tasks)?;
        let given = self.resources.first_params();
        let (mut set, process) = (filled(&checkpoint.variables, given)?, filled(&checkpoint.process, given)?);
        if self.resources.settings.caller.is_none() {
            // A value that is new on the command line beats what the job had made of the old one.
            let is_new = |name: &String| {
                value_of(name, given).is_some_and(|now| {
                    checkpoint.params.get(name).is_none_or(|then| then.as_ref().is_some_and(|then| then != now))
                })
            };
            set.retain(|name, _| !is_new(name));
        }
        self.resources.restore(Snapshot { set, process });
        if let Some(entry) = checkpoint.entries().first() {
            self.log(LogLevel::Info, entry, "the job goes on from here");
        }
        Ok(tasks)
    }

    fn restored(&self, saved: &[Saved]) -> Result<Vec<Task>> {
        let unfit = |why: String| Error::new(format!("cannot resume: {why}")).with_help("run the job from its start");
        let task = |saved: &Saved| match saved {
            Saved::Entry { name, entry_type, handed, inside } => match self.loaded.job.entries.get_full(name) {
                None => Err(unfit(format!("the job no longer has the entry `{name}`"))),
                Some((.., entry)) if entry.entry_type != *entry_type => Err(unfit(format!(
                    "the entry `{name}` was of type `{entry_type}`, and is now of `{}`",
                    entry.entry_type
                ))),
                Some((entry, ..)) => {
                    let handed = handed.restore().map_err(|error| unfit(error.to_string()))?;
                    Ok(Task::Entry(Visit { entry, handed, inside: inside.clone(), trouble: None }))
                }
            },
            Saved::Together { before, branches } => Ok(Task::Together(Fork {
                before: before.restore().map_err(|error| unfit(error.to_string()))?,
                branches: branches.iter().map(|tasks| self.restored(tasks)).collect::<Result<_>>()?,
                trouble: None,
            })),
        };
        saved.iter().map(task).collect()
    }
}

fn value_of<'a>(name: &str, given: &'a Params) -> Option<&'a String> {
    given.iter().rfind(|(known, _)| known == name).map(|(_, value)| value)
}

/// The variables, with each secret taken from what is `given`.
fn filled(variables: &Variables, given: &Params) -> Result<HashMap<String, String>> {
    let (mut filled, mut errors) = (HashMap::new(), Vec::new());
    for (name, value) in variables {
        match value.as_ref().or(value_of(name, given)) {
            Some(value) => drop(filled.insert(name.clone(), value.clone())),
            None => {
                let error = Error::new(format!("cannot resume: the variable `{name}` held a secret, and was not kept"));
                errors.push(error.with_help(format!("give it again with `-p {name}=...`")));
            }
        }
    }
    Error::all(errors).map_or(Ok(filled), Err)
}
