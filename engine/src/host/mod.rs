//! What a run offers its steps: variables, files, databases, memory, child runs and the log.

mod children;
mod connections;
mod downloads;
mod entry;
mod files;
mod handover;
mod mappings;
mod memory;
mod reach;
mod scopes;
mod sessions;
mod settings;
mod step;
mod step_paths;
mod stop;
mod surroundings;
mod temporary;
mod variables;

use std::collections::HashMap;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;
use samovar_plugin_api::database::Session;
use samovar_plugin_api::job::Handed;
use samovar_plugin_api::{Error, Result};
use samovar_remote::{Access, Unfinished, Upload};

pub use self::children::Caller;
use self::children::Family;
pub use self::connections::jdbc_habit;
pub use self::connections::missing_driver::is_java_only;
use self::connections::{Connections, Resolved};
use self::downloads::Downloads;
pub use self::entry::{Calls, ChildFailure};
use self::files::{Ready, Retired, StagedFiles};
pub use self::files::{real, resolve, takes_rows_as_they_come};
pub use self::handover::{Handover, concatenated, each_once};
use self::memory::Budget;
pub use self::reach::{Answers, ONLY_A_RUN, Reach};
use self::scopes::Frame;
pub use self::scopes::Snapshot;
pub use self::sessions::Spares;
use self::sessions::{Borrower, Sessions, Terms, after_commits};
pub use self::settings::{Log, Settings};
pub use self::step::{StepHost, Uses};
use self::stop::Stop;
pub use self::surroundings::Surroundings;
pub use self::temporary::Temporary;
pub use self::variables::{OWN_FOLDER, Variables, built_in as built_in_variables, literal};
use crate::model::PathsFrom;
use crate::repository::Lookup;
use crate::{Heading, Loaded, Registry};

/// What the names of the variables start with that say how to reach S3.
const AWS: &str = "AWS_";

/// Tells apart the step copies that stage files and write to databases.
pub type Owner = usize;

/// All that the steps of one run share.
pub struct Resources {
    pub settings: Settings,
    pub threads: usize,
    pub variables: Variables,
    pub files: Arc<StagedFiles>,
    pub connections: Connections,
    pub lookup: Lookup,
    /// The sessions of planning, which can change nothing.
    pub inspections: Arc<Sessions>,
    pub databases: Arc<Sessions>,
    pub memory: Arc<Budget>,
    pub stop: Arc<Stop>,
    pub handover: Arc<Handover>,
    /// Off while planning, when steps may change nothing.
    pub running: Arc<AtomicBool>,
    /// A step has begun to write to standard output.
    pub printing: Arc<AtomicBool>,
    /// Where relative paths start. It is itself relative if the pipeline's path is, which keeps messages short.
    folder: PathBuf,
    remembered: Mutex<HashMap<String, String>>,
    temporary: Arc<Temporary>,
    downloads: Arc<Downloads>,
    /// The pipeline's file and name.
    path: PathBuf,
    name: String,
    /// What the names of its steps start with, if it is a mapping's file.
    prefix: String,
    frame: Arc<Frame>,
    family: Arc<Family>,
    /// Present in those of a job's entry.
    calls: Option<Calls>,
    counter: Arc<AtomicUsize>,
}

impl Resources {
    pub fn new(loaded: &Loaded, registry: &Arc<Registry>, settings: Settings) -> Result<Arc<Self>> {
        Self::of(loaded.heading(), loaded.pipeline.commit_every, registry, settings)
    }

    /// Those of a transformation or a job.
    pub fn of(
        file: Heading,
        commit_every: Option<NonZero<u64>>,
        registry: &Arc<Registry>,
        settings: Settings,
    ) -> Result<Arc<Self>> {
        let folder = match file.header.paths_from {
            PathsFrom::Pipeline => {
                settings.repository.place(&file.document.path).parent().unwrap_or(Path::new("")).to_owned()
            }
            PathsFrom::WorkingDirectory => PathBuf::new(),
        };
        let (own, environment) = (&settings.repository.connections(&file.header.connections), &settings.environment);
        let mut variables = Variables::new(file, &folder, &settings)?;
        let (call, caller) = (settings.caller.as_ref(), settings.caller.as_ref().map(|call| &call.resources));
        call.iter().for_each(|call| variables.inherit(&call.variables, file, &settings.params));
        let terms = Terms {
            writable: !settings.read_only,
            commit_every: settings.commit_every.or(commit_every),
            stop: Stop::new(settings.cancel.clone(), caller.map(|caller| caller.stop.clone())),
            memory: Budget::new(settings.memory, caller.map(|caller| caller.memory.clone())),
            temporary: Arc::default(),
            events: settings.events.clone(),
            caller: call.and_then(|call| call.sessions.clone()),
            spares: caller.and_then(|caller| Some(caller.calls.as_ref()?.spares.clone())),
        };
        let handover = match call {
            Some(call) => call.handover.clone(),
            None => Arc::new(Handover::new(Handed { arguments: settings.arguments.clone(), ..Handed::default() })?),
        };
        let connections = Connections::new(own, &folder, environment, &variables, registry.clone());
        Ok(Arc::new(Self {
            threads: settings.threads.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZero::get),
            variables,
            files: Arc::default(),
            connections,
            lookup: Lookup::new(&settings.repository, &file.document.path),
            inspections: Arc::new(Sessions::new(Terms { writable: false, caller: None, ..terms.clone() })),
            databases: Arc::new(Sessions::new(terms.clone())),
            memory: terms.memory,
            stop: terms.stop,
            handover,
            running: Arc::default(),
            printing: Arc::default(),
            folder,
            remembered: Mutex::default(),
            temporary: terms.temporary,
            downloads: Arc::default(),
            path: file.document.path.clone(),
            name: file.name(),
            frame: Frame::new(file.document.kind, caller.map(|caller| caller.frame.clone())),
            family: caller.map_or_else(|| Family::new(registry), |caller| caller.family.clone()),
            calls: None,
            counter: Arc::default(),
            prefix: String::new(),
            settings,
        }))
    }

    /// From now on steps may change things. The sessions of planning end, since their locks could hold up the run.
    pub fn begin(&self) {
        self.inspections.close();
        self.running.store(true, Relaxed);
    }

    pub fn cancelled(&self) -> bool {
        self.stop.is_cancelled()
    }

    pub fn temporary_path(&self) -> Result<PathBuf> {
        self.temporary.path()
    }

    /// This run, the one that called it, and so on.
    fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |run| run.settings.caller.as_ref().map(|caller| &*caller.resources))
    }

    pub fn all_variables(&self) -> HashMap<String, String> {
        self.variables.all().chain(self.frame.all()).collect()
    }

    /// The names of the connections, and those of the variables that have a value.
    pub fn names(&self) -> (Vec<String>, Vec<String>) {
        let mut variables: Vec<String> = self.all_variables().into_keys().collect();
        variables.sort();
        (self.connections.names().cloned().collect(), variables)
    }

    /// Fails unless the file or folder may be read now.
    pub fn admit(&self, path: &Path) -> Result<()> {
        if let Some(doubles) = &self.settings.doubles {
            return doubles.admit(path);
        }
        let reach = self.settings.reach.as_ref().filter(|_| !self.settings.repository.holds(path));
        reach.map_or(Ok(()), |reach| reach.admit(path))
    }

    /// Whether a step may ask a server by itself now.
    pub fn may_call_out(&self) -> bool {
        self.settings.reach.as_ref().is_none_or(|reach| reach.admit_call())
    }

    /// The copy of a file in S3 or on the web.
    pub fn download(&self, address: &Path) -> Result<PathBuf> {
        match &self.settings.reach {
            Some(reach) => reach.download(address, || self.access()),
            None if self.settings.offline => {
                Err(Error::unanswered(format!("{} is not fetched offline", address.display())))
            }
            None => Ok(self.downloads.fetch(address, None, || self.access())?.path),
        }
    }

    pub fn registry(&self) -> &Registry {
        &self.family.registry
    }

    /// For each file that a finished step of this run or of a caller has written, where it is for now.
    pub fn staged_files(&self) -> HashMap<PathBuf, PathBuf> {
        self.chain().flat_map(|run| run.files.finished()).collect()
    }

    pub fn take_over(&self, upload: Unfinished) -> Result<(PathBuf, Upload)> {
        Ok((upload.address.clone().into(), Upload::take_over(self.access().into(), upload)?))
    }

    /// Has the commit remove these files, unless it replaces them, once those of `owner` are in place.
    pub fn retire(&self, owner: Owner, files: Vec<PathBuf>) {
        self.files.retire(Retired { owner, files, access: self.access() });
    }

    pub fn access(&self) -> Access {
        let mut variables: Vec<_> =
            self.all_variables().into_iter().filter(|(name, _)| name.starts_with(AWS)).collect();
        variables.sort();
        let of_process =
            std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        for (name, value) in of_process.filter(|(name, _)| name.starts_with(AWS)).chain(variables.clone()) {
            crate::keep_if_secret(&name, &value);
        }
        let stop = self.stop.clone();
        Access { variables, is_cancelled: Box::new(move || stop.is_cancelled()) }
    }

    /// A step's turn at the session of the run, or at that of planning.
    fn lend(&self, resolved: &Arc<Resolved>, borrower: &Borrower) -> Result<Box<dyn Session>> {
        // A child is planned on its caller's connection, where it sees the tables that the caller has just made.
        let is_own = self.running.load(Relaxed) || self.settings.caller.is_some();
        if is_own { &self.databases } else { &self.inspections }.lend(resolved, borrower)
    }

    fn next_number(&self) -> usize {
        self.counter.fetch_add(1, Relaxed)
    }

    /// Makes final what the steps wrote. Databases come between the sync and the renames, since of all these a commit
    /// is the likeliest to fail and a rename the least likely.
    pub fn commit(&self) -> Result<()> {
        let files = self.prepare_files()?;
        // A preview has nothing to commit, and may have cut its queries short.
        let is_preview = self.settings.read_only && self.settings.caller.is_none();
        let committed = if is_preview { Vec::new() } else { self.databases.commit()? };
        files.publish().map_err(|error| if committed.is_empty() { error } else { after_commits(error, &committed) })
    }

    /// A job or a database may go on to rely on the files, by deleting their source or marking rows as exported.
    fn prepare_files(&self) -> Result<Ready> {
        let is_relied_on = self.settings.caller.is_some() || self.calls.is_some() || self.databases.has_writers();
        self.files.prepare(is_relied_on, &|| self.cancelled())
    }

    /// Undoes what the steps wrote, but for what the `kept` ones did.
    pub fn abort(&self, kept: &[Owner]) -> Result<()> {
        self.files.retain(kept);
        let databases = self.databases.roll_back(kept);
        let files = self.prepare_files().and_then(Ready::publish);
        Error::all([databases.err(), files.err()].into_iter().flatten()).map_or(Ok(()), Err)
    }

    /// Removes all temporary files now, even if a step still holds on to its host.
    pub fn clean_up(&self) {
        self.files.retain(&[]);
        self.inspections.close();
        self.databases.close();
        self.downloads.clear();
        self.temporary.remove();
    }
}
