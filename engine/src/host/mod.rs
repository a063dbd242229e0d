//! What a run offers its steps: variables, files, databases, memory and the log.

mod connections;
mod files;
mod memory;
mod sessions;
mod step;
mod variables;

use std::collections::HashMap;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;
use samovar_plugin_api::{Error, LogLevel, Result};
use tempfile::TempDir;

use self::connections::Connections;
pub use self::connections::jdbc_habit;
use self::files::StagedFiles;
use self::memory::Budget;
use self::sessions::Sessions;
pub use self::step::{StepHost, Uses};
use self::variables::Variables;
pub use self::variables::built_in as built_in_variables;
use crate::model::PathsFrom;
use crate::{Environment, Loaded, Registry};

/// Takes a run's messages: the level, the step's name and the text.
pub type Log = Arc<dyn Fn(LogLevel, &str, &str) + Send + Sync>;

/// What the user chooses for one run.
#[derive(Clone, Default)]
pub struct Settings {
    /// Values of parameters and variables.
    pub params: Vec<(String, String)>,
    /// The variables and connections of the project's file.
    pub environment: Arc<Environment>,
    /// By default, as many as the machine has cores.
    pub threads: Option<NonZero<usize>>,
    /// The memory budget in bytes. By default, half of what the machine or container has.
    pub memory: Option<usize>,
    /// Plan without asking any database or checking that files exist.
    pub offline: bool,
    /// While planning, also connect with each used connection that no step needs yet, unless offline.
    pub tests_connections: bool,
    /// The run's connections refuse every change, even one that a query hides. A preview sets this.
    pub read_only: bool,
    /// A folder, with its links followed, outside which no file may be staged.
    pub writes_within: Option<PathBuf>,
    pub log: Option<Log>,
    /// Setting this stops the run as a failure.
    pub cancel: Arc<AtomicBool>,
}

/// Tells apart the step copies that stage files and write to databases.
pub type Owner = usize;

/// All that the steps of one run share.
pub struct Resources {
    pub settings: Settings,
    pub threads: usize,
    pub variables: Variables,
    pub files: StagedFiles,
    pub connections: Connections,
    /// The sessions of planning, which can change nothing.
    pub inspections: Sessions,
    pub databases: Sessions,
    pub memory: Budget,
    /// Off while planning, when steps may change nothing.
    pub running: AtomicBool,
    /// A step has begun to write to standard output.
    pub printing: AtomicBool,
    /// Where relative paths start. It is itself relative if the pipeline's path is, which keeps messages short.
    folder: PathBuf,
    remembered: Mutex<HashMap<String, String>>,
    temporary: Mutex<Option<TempDir>>,
    counter: AtomicUsize,
}

impl Resources {
    pub fn new(loaded: &Loaded, registry: &Arc<Registry>, settings: Settings) -> Result<Arc<Self>> {
        let folder = match loaded.pipeline.paths_from {
            PathsFrom::Pipeline => loaded.document.path.parent().unwrap_or(Path::new("")).to_owned(),
            PathsFrom::WorkingDirectory => PathBuf::new(),
        };
        let (own, environment) = (&loaded.pipeline.connections, &settings.environment);
        let variables = Variables::new(loaded, &folder, environment, &settings.params)?;
        let connections = Connections::new(own, &folder, environment, &variables, registry.clone());
        Ok(Arc::new(Self {
            threads: settings.threads.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZero::get),
            variables,
            files: StagedFiles::default(),
            connections,
            inspections: Sessions::new(false),
            databases: Sessions::new(!settings.read_only),
            memory: Budget::new(settings.memory),
            running: AtomicBool::new(false),
            printing: AtomicBool::new(false),
            folder,
            remembered: Mutex::default(),
            temporary: Mutex::default(),
            counter: AtomicUsize::new(0),
            settings,
        }))
    }

    /// From now on steps may change things. The sessions of planning end, since their locks could hold up the run.
    pub fn begin(&self) {
        self.inspections.close();
        self.running.store(true, Relaxed);
    }

    pub fn cancelled(&self) -> bool {
        self.settings.cancel.load(Relaxed)
    }

    pub fn temporary_path(&self) -> Result<PathBuf> {
        let mut temporary = self.temporary.lock();
        let folder = match &mut *temporary {
            Some(folder) => folder,
            none => {
                let mut builder = tempfile::Builder::new();
                #[cfg(unix)]
                builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
                let made = builder.prefix("samovar-").tempdir();
                none.insert(made.map_err(|cause| Error::io("make a folder in", &std::env::temp_dir(), &cause))?)
            }
        };
        Ok(folder.path().join(self.next_number().to_string()))
    }

    fn next_number(&self) -> usize {
        self.counter.fetch_add(1, Relaxed)
    }

    /// Makes final what the steps wrote. Databases come between the sync and the renames, since of all these a commit
    /// is the likeliest to fail and a rename the least likely.
    pub fn commit(&self) -> Result<()> {
        self.files.sync()?;
        self.databases.commit()?;
        self.files.publish()
    }

    /// Undoes what the steps wrote, but for what the `kept` ones did.
    pub fn abort(&self, kept: &[Owner]) -> Result<()> {
        self.files.retain(kept);
        let databases = self.databases.roll_back(kept);
        let files = self.files.sync().and_then(|()| self.files.publish());
        Error::all([databases.err(), files.err()].into_iter().flatten()).map_or(Ok(()), Err)
    }

    /// Removes all temporary files now, even if a step still holds on to its host.
    pub fn clean_up(&self) {
        self.files.retain(&[]);
        self.inspections.close();
        self.databases.close();
        self.temporary.lock().take();
    }
}
