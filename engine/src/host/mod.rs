//! What a run offers its steps: variables, files, databases, memory, child runs and the log.

mod children;
mod connections;
mod files;
mod handover;
mod memory;
mod scopes;
mod sessions;
mod step;
mod stop;
mod temporary;
mod variables;

use std::collections::HashMap;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;
use samovar_plugin_api::job::ChildKind;
use samovar_plugin_api::{Error, LogLevel, Result};

use self::children::Family;
pub use self::children::Caller;
use self::connections::Connections;
pub use self::connections::jdbc_habit;
use self::files::StagedFiles;
use self::handover::Handover;
use self::memory::Budget;
use self::scopes::Frame;
use self::sessions::{Sessions, Terms, after_commits};
pub use self::step::{StepHost, Uses};
use self::stop::Stop;
use self::temporary::Temporary;
use self::variables::Variables;
pub use self::variables::built_in as built_in_variables;
use crate::events::Events;
use crate::model::PathsFrom;
use crate::repository::{Lookup, Repository};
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

/// Tells apart the step copies that stage files and write to databases.
pub type Owner = usize;

/// All that the steps of one run share.
pub struct Resources {
    pub settings: Settings,
    pub threads: usize,
    pub variables: Variables,
    pub files: StagedFiles,
    pub connections: Connections,
    pub lookup: Lookup,
    /// The sessions of planning, which can change nothing.
    pub inspections: Sessions,
    pub databases: Arc<Sessions>,
    pub memory: Arc<Budget>,
    pub stop: Arc<Stop>,
    pub handover: Arc<Handover>,
    /// Off while planning, when steps may change nothing.
    pub running: AtomicBool,
    /// A step has begun to write to standard output.
    pub printing: AtomicBool,
    /// Where relative paths start. It is itself relative if the pipeline's path is, which keeps messages short.
    folder: PathBuf,
    remembered: Mutex<HashMap<String, String>>,
    temporary: Arc<Temporary>,
    /// The pipeline's file and name.
    path: PathBuf,
    name: String,
    frame: Arc<Frame>,
    family: Arc<Family>,
    counter: AtomicUsize,
}

impl Resources {
    pub fn new(loaded: &Loaded, registry: &Arc<Registry>, settings: Settings) -> Result<Arc<Self>> {
        let folder = match loaded.pipeline.header.paths_from {
            PathsFrom::Pipeline => settings.repository.place(&loaded.document.path).parent().unwrap_or(Path::new("")).to_owned(),
            PathsFrom::WorkingDirectory => PathBuf::new(),
        };
        let (own, environment) = (&settings.repository.connections(&loaded.pipeline.header.connections), &settings.environment);
        let mut variables = Variables::new(loaded, &folder, &settings)?;
        let (call, caller) = (settings.caller.as_ref(), settings.caller.as_ref().map(|call| &call.resources));
        call.iter().for_each(|call| variables.inherit(&call.variables, loaded, &settings.params));
        let terms = Terms {
            writable: !settings.read_only,
            commit_every: settings.commit_every.or(loaded.pipeline.commit_every),
            stop: Stop::new(settings.cancel.clone(), caller.map(|caller| caller.stop.clone())),
            memory: Budget::new(settings.memory, caller.map(|caller| caller.memory.clone())),
            temporary: Arc::default(),
            events: settings.events.clone(),
            caller: call.map(|call| (call.resources.databases.clone(), call.step.clone())),
        };
        let connections = Connections::new(own, &folder, environment, &variables, registry.clone());
        Ok(Arc::new(Self {
            threads: settings.threads.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZero::get),
            variables,
            files: StagedFiles::default(),
            connections,
            lookup: Lookup::new(&settings.repository, &loaded.document.path),
            inspections: Sessions::new(Terms { writable: false, caller: None, ..terms.clone() }),
            databases: Arc::new(Sessions::new(terms.clone())),
            memory: terms.memory,
            stop: terms.stop,
            handover: call.map(|call| call.handover.clone()).unwrap_or_default(),
            running: AtomicBool::new(false),
            printing: AtomicBool::new(false),
            folder,
            remembered: Mutex::default(),
            temporary: terms.temporary,
            path: loaded.document.path.clone(),
            name: loaded.name(),
            frame: Frame::new(ChildKind::Transformation, caller.map(|caller| caller.frame.clone())),
            family: caller.map_or_else(|| Family::new(registry), |caller| caller.family.clone()),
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
        self.temporary.path()
    }

    /// This run, the one that called it, and so on.
    fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |run| run.settings.caller.as_ref().map(|caller| &*caller.resources))
    }

    fn all_variables(&self) -> HashMap<String, String> {
        self.variables.all().chain(self.frame.all()).collect()
    }

    fn next_number(&self) -> usize {
        self.counter.fetch_add(1, Relaxed)
    }

    /// Makes final what the steps wrote. Databases come between the sync and the renames, since of all these a commit
    /// is the likeliest to fail and a rename the least likely.
    pub fn commit(&self) -> Result<()> {
        self.files.sync()?;
        // A preview has nothing to commit, and may have cut its queries short.
        let is_preview = self.settings.read_only && self.settings.caller.is_none();
        let committed = if is_preview { Vec::new() } else { self.databases.commit()? };
        self.files
            .publish()
            .map_err(|error| if committed.is_empty() { error } else { after_commits(error, &committed) })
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
        self.temporary.remove();
    }
}
