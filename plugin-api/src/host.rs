//! All that a step can ask of the run.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::database::{Profile, Session};
use crate::job::{Child, Handed, Outcome, ResultFile, ResultRows, Scope};
use crate::spread::{Task, Told};
use crate::{Batch, Result};

/// How much a message matters. A run shows those up to its own level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum LogLevel {
    Error,
    Warning,
    #[default]
    Info,
    Detail,
    Debug,
}

/// How a file is to be written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Staging {
    /// Start from what the file holds now.
    pub append: bool,
    /// Make the missing folders. Otherwise a missing folder is an error.
    pub create_folders: bool,
}

/// One step's view of the run. Any thread may call it. While planning, calls that would change anything fail.
pub trait Host: Send + Sync {
    /// Writes to the run's log, under the step's name.
    fn log(&self, level: LogLevel, message: &str);

    /// A variable or parameter as it was set. [`substitute`](crate::substitute) fills in those that it refers to.
    fn variable(&self, name: &str) -> Option<String>;

    /// The names of the variables that have a value, in order, for what hands them all to another program.
    fn variable_names(&self) -> Vec<String> {
        Vec::new()
    }

    /// `text` with `***` for each of the run's secrets, for a log that the caller keeps itself. [`log`](Self::log) does this.
    fn blank_secrets(&self, text: &str) -> Result<String> {
        Ok(text.to_owned())
    }

    /// The password that `text` stands for, which may be `Encrypted` as Kettle writes it. No message shows it from now on.
    fn secret(&self, text: &str) -> Result<String> {
        Ok(text.to_owned())
    }

    /// Which of the step's logical copies this is, from 0, and how many there are.
    fn copy(&self) -> (usize, usize);

    /// The file that a user's text names: relative paths, `file:` URLs and backslashes are settled here.
    fn path(&self, text: &str) -> Result<PathBuf>;

    /// Where to write the file `target`. The returned file exists, is to be opened for appending, and becomes `target`
    /// when the run succeeds. The target `-` is standard output.
    fn stage_file(&self, target: &Path, staging: Staging) -> Result<PathBuf>;

    /// Where to read the file `path`: its staged copy if a finished step has written it, a local copy if it is an address
    /// in S3 or on the web, and otherwise itself.
    fn readable(&self, path: &Path) -> PathBuf;

    /// A new name in a private folder that the host removes when the run ends.
    fn temporary_path(&self) -> Result<PathBuf>;

    /// Takes `bytes` from the run's memory budget. On `false` nothing was taken, and the step should spill.
    fn reserve(&self, bytes: usize) -> bool;

    /// Gives back what [`reserve`](Self::reserve) took.
    fn release(&self, bytes: usize);

    /// How many threads the run has. Results must not depend on it.
    fn threads(&self) -> usize;

    /// Calls `task` with each number below `count`, on all threads. It returns the error of the lowest that fails.
    fn parallel(&self, count: usize, task: &(dyn Fn(usize) -> Result<()> + Sync)) -> Result<()>;

    /// Whether the user has stopped the run. Long loops ask now and then, and return an error if so.
    fn cancelled(&self) -> bool;

    /// The next batch of a side input, in order, or `None` at its end. Side inputs are the named inputs of a row-wise,
    /// ordered or global step, and all inputs of a source.
    fn next_batch(&self, input: usize) -> Result<Option<Batch>>;

    /// Leaves a value for the next step that [shares](crate::Plan::sharing) `name`.
    fn remember(&self, name: &str, value: &str);

    /// What the step before left under `name`.
    fn recall(&self, name: &str) -> Option<String>;

    /// What is known of a named connection without connecting.
    fn profile(&self, connection: &str) -> Result<Profile>;

    /// Borrows the run's session on a named connection, in the transaction that all steps share. Other steps wait until
    /// it is dropped, so hold it for one batch at most. While planning it can change nothing, and offline the error is
    /// [`unanswered`](crate::ErrorDetails::unanswered).
    fn database(&self, connection: &str) -> Result<Box<dyn Session>>;

    /// Whether another step waits for that session. A step that streams a result must then read it to its end.
    fn database_awaited(&self, connection: &str) -> bool;

    /// What the caller gave this run. It is known while planning, too.
    fn handed(&self) -> Result<Handed>;

    /// Adds rows to the run's outcome. The first call drops those that the run was handed, even if it adds none.
    fn hand_on_rows(&self, rows: &ResultRows) -> Result<()>;

    /// Adds a file to the run's outcome.
    fn hand_on_file(&self, file: &ResultFile) -> Result<()>;

    /// Sets a variable in this file and in its callers. Steps of the same transformation cannot rely on the value.
    fn set_variable(&self, name: &str, value: &str, scope: Scope) -> Result<()>;

    /// Runs another file to its end, so the step must hold no session. A child that cannot be read or that fails gives
    /// an outcome that says so. An error means that the caller must stop too, as when the user has stopped the run.
    fn run_child(&self, child: &Child) -> Result<Outcome>;

    /// The step's part in a run on a cluster, if its [`Spread`](crate::spread::Spread) gives it one.
    fn task(&self) -> Option<Task> {
        None
    }

    /// Tells the engine what came of that task.
    fn tell(&self, _told: Told) {}
}
