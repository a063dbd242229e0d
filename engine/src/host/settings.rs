//! How a run is to go: what its user chooses, and what it is kept from.

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use samovar_plugin_api::LogLevel;

use super::{Caller, Reach};
use crate::events::Events;
use crate::log_tables::Numbered;
use crate::repository::Repository;
use crate::spread::Launcher;
use crate::testing::Doubles;
use crate::{BadRows, ClusterSettings, DryRun, Environment, Sample};

/// Takes a run's messages: the level, the step's name and the text.
pub type Log = Arc<dyn Fn(LogLevel, &str, &str) + Send + Sync>;

/// What the user chooses for one run.
#[derive(Clone, Default)]
pub struct Settings {
    /// Values of parameters and variables.
    pub params: Vec<(String, String)>,
    /// Positional arguments, as on a command line.
    pub arguments: Vec<String>,
    /// The variables and connections of the project's file.
    pub environment: Arc<Environment>,
    /// By default, as many as the machine has cores.
    pub threads: Option<NonZero<usize>>,
    /// The memory budget in bytes. By default, half of what the machine or container has.
    pub memory: Option<usize>,
    /// The cluster that transformations run on.
    pub cluster: Option<Arc<ClusterSettings>>,
    /// Without it all runs on this machine, whatever the run configurations say.
    pub launcher: Option<Arc<dyn Launcher>>,
    /// Plan without asking any database or checking that files exist.
    pub offline: bool,
    /// While planning, also connect with each used connection that no step needs yet, unless offline.
    pub tests_connections: bool,
    /// The run's connections refuse every change, even one that a query hides. A preview sets this.
    pub read_only: bool,
    /// The run reads files and databases only as far as this allows, and writes to none.
    pub reach: Option<Arc<Reach>>,
    /// The run changes and sends nothing, and this takes what it would write.
    pub dry_run: Option<Arc<DryRun>>,
    /// The run is a test, and these take the place of what it would read.
    pub doubles: Option<Arc<Doubles>>,
    /// Some file may run this one and hand it rows, whose fields are therefore unknown.
    pub expects_any_caller: bool,
    /// Set by the engine in the run of a file that has a log table.
    pub numbered: Option<Numbered>,
    /// Read only the first rows of each source.
    pub sample: Option<Sample>,
    /// The error of a row gets all values that are at hand of it, and the text of its line.
    pub shows_failing_row: bool,
    /// Rejected rows are listed here, and fail nothing.
    pub bad_rows: Option<Arc<BadRows>>,
    /// A folder, with its links followed, outside which no file may be staged.
    pub writes_within: Option<PathBuf>,
    /// Commit a database each time that this many rows were written to it. By default, as the pipeline says.
    pub commit_every: Option<NonZero<u64>>,
    /// Set by the engine in a run that another has called.
    pub caller: Option<Caller>,
    pub log: Option<Log>,
    /// Where the files that the run calls are looked for first.
    pub repository: Repository,
    pub events: Events,
    /// Setting this stops the run as a failure.
    pub cancel: Arc<AtomicBool>,
}
