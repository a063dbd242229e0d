//! What a branch of a job has yet to do, and where it would go back to after a failure.

use std::sync::Arc;

use samovar_plugin_api::job::Outcome;

use super::Inside;
use crate::host::Snapshot;

#[derive(Clone)]
pub(super) enum Task {
    Entry(Visit),
    Together(Fork),
}

/// One turn of an entry.
#[derive(Clone, Default)]
pub(super) struct Visit {
    /// Its position in the job.
    pub entry: usize,
    pub handed: Outcome,
    pub inside: Inside,
    /// What has gone wrong on the way here, and was not put right.
    pub trouble: Option<Arc<Trouble>>,
}

/// Branches that run side by side.
#[derive(Clone)]
pub(super) struct Fork {
    /// The outcome that theirs are added to.
    pub before: Outcome,
    /// The tasks of each, in order.
    pub branches: Vec<Vec<Task>>,
    pub trouble: Option<Arc<Trouble>>,
}

/// The turn to take again if its branch comes to a bad end. The entries that tell of a failure, such as a mail and an
/// abort, are not the place to go on from.
pub(super) struct Trouble {
    /// It has no trouble of its own, so that a loop builds no chain.
    pub visit: Visit,
    /// It ended in an error. Otherwise it is a condition, which is at fault only if nothing after it is.
    pub is_error: bool,
    /// As they were when it had ended.
    pub variables: Snapshot,
}

impl Task {
    pub fn trouble(&self) -> Option<&Arc<Trouble>> {
        match self {
            Self::Entry(visit) => visit.trouble.as_ref(),
            Self::Together(fork) => fork.trouble.as_ref(),
        }
    }
}
