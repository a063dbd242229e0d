//! The view that one copy of a step, or one try of a job's entry, has of its run.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use samovar_plugin_api::database::{Profile, Session};
use samovar_plugin_api::job::{Child, Handed, Outcome, ResultFile, ResultRows, Scope};
use samovar_plugin_api::spread::{Task, Told};
use samovar_plugin_api::{Batch, Error, Host, LogLevel, Result, Staging};
use samovar_toolkit::encoding::Encoding;
use samovar_toolkit::paths;

use super::connections::Resolved;
use super::files::{STANDARD_OUTPUT, resolve};
use super::reach::Replay;
use super::sessions::Borrower;
use super::surroundings::Asked;
use super::{Owner, Resources, Settings, children, handover};
use crate::run::{Queue, guarded};

pub struct StepHost {
    pub owner: Owner,
    /// Whether what the step writes survives a failure of the run.
    pub kept: AtomicBool,
    /// It has failed only because something else had.
    pub hindered: Arc<AtomicBool>,
    /// The identities of the databases that it has named.
    pub databases: Mutex<HashSet<String>>,
    /// It has read a fetched result to its end, which holds only so many of the database's rows.
    pub cut: Arc<OnceLock<usize>>,
    /// Why it was kept from a file, which explains whatever came of that.
    pub withheld: Mutex<Option<Error>>,
    /// The queue of each side input, once the graph is laid out.
    pub sides: OnceLock<Vec<Option<Arc<Queue>>>>,
    /// Those of an entry, as text.
    pub options: OnceLock<String>,
    /// What it has told of its [task](Self::assign).
    pub told: Mutex<Option<Told>>,
    task: Mutex<Option<Task>>,
    asked: Mutex<Asked>,
    pub(super) resources: Arc<Resources>,
    step: String,
    copy: (usize, usize),
    /// The variables that the step asked for while planning, and that have no value.
    missing: Mutex<Vec<String>>,
    /// Present while the step is planned, which may be after the run has begun.
    uses: Mutex<Option<Uses>>,
}

/// What a step had to do with databases while it was planned.
#[derive(Default)]
pub struct Uses {
    /// The identities of those that it named.
    pub databases: HashSet<String>,
    /// It asked for a session.
    pub asked: bool,
    /// It was replayed an error, or that a table is missing.
    pub refused: Arc<AtomicBool>,
}

impl StepHost {
    pub fn new(resources: &Arc<Resources>, step: &str, copy: (usize, usize)) -> Arc<Self> {
        Arc::new(Self {
            owner: resources.next_number(),
            kept: AtomicBool::new(false),
            hindered: Arc::default(),
            databases: Mutex::default(),
            cut: Arc::default(),
            withheld: Mutex::default(),
            sides: OnceLock::new(),
            options: OnceLock::new(),
            told: Mutex::default(),
            task: Mutex::default(),
            asked: Mutex::default(),
            resources: resources.clone(),
            step: step.to_owned(),
            copy,
            missing: Mutex::default(),
            uses: Mutex::default(),
        })
    }

    pub fn name(&self) -> &str {
        &self.step
    }

    /// Gives the step a part in a run on a cluster.
    pub fn assign(&self, task: Task) {
        *self.task.lock() = Some(task);
    }

    pub fn asked<T>(&self, look: impl FnOnce(&Asked) -> T) -> T {
        look(&self.asked.lock())
    }

    /// Keeps something of the step's planning, if it may have to be planned again on a cluster.
    pub fn note(&self, change: impl FnOnce(&mut Asked)) {
        if self.resources.settings.cluster.is_some() && !self.is_running() {
            change(&mut self.asked.lock());
        }
    }

    /// The result of some planning, unless that met a variable with no value, which is then the likelier cause.
    fn checking_variables<T>(&self, planned: Result<T>) -> Result<T> {
        let missing = std::mem::take(&mut *self.missing.lock());
        Error::all(missing.iter().map(|name| self.resources.variables.missing(name))).map_or(planned, Err)
    }

    /// Runs `plan`, during which the step may change no file, and adds to `uses`.
    pub fn planning<T>(&self, uses: &mut Uses, plan: impl FnOnce() -> Result<T>) -> Result<T> {
        *self.uses.lock() = Some(std::mem::take(uses));
        let planned = plan();
        *uses = self.uses.lock().take().unwrap_or_default();
        self.checking_variables(self.withheld.lock().take().map_or(planned, Err))
    }

    fn note_use(&self, resolved: &Resolved, asks: bool) {
        if let Some(uses) = &mut *self.uses.lock() {
            self.databases.lock().insert(resolved.profile.identity.clone());
            uses.databases.insert(resolved.profile.identity.clone());
            uses.asked |= asks;
        }
    }

    fn borrower(&self) -> Borrower {
        let (kept, hindered) = (self.kept.load(Relaxed), self.hindered.clone());
        Borrower { owner: self.owner, step: self.step.as_str().into(), kept, hindered }
    }

    fn is_running(&self) -> bool {
        self.resources.running.load(Relaxed) && self.uses.lock().is_none()
    }

    /// Fails if `text` holds a variable that was asked for, and has no value. An entry is not planned, so this is asked
    /// of its paths and values before they do harm.
    pub(super) fn refuse_unfilled(&self, text: &str) -> Result<()> {
        let missing = self.missing.lock();
        let unfilled = missing.iter().find(|name| self.is_running() && text.contains(&format!("${{{name}}}")));
        unfilled.map_or(Ok(()), |name| Err(self.resources.variables.missing(name)))
    }

    /// The same for all of an entry's options. Such an entry counts as stopped, and its files do not become final.
    pub fn refuse_unfilled_options(&self) -> Result<()> {
        self.options.get().map_or(Ok(()), |options| self.refuse_unfilled(options))
    }

    /// The file as a result holds it.
    fn stamped(&self, file: &ResultFile) -> Result<ResultFile> {
        let path = paths::full(&file.path).map_err(|cause| Error::io("find", &file.path, &cause))?;
        let time = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as i64;
        Ok(ResultFile { path, origin: self.step.clone(), parent: self.resources.name.clone(), time, ..file.clone() })
    }

    /// What an entry has returned, as the next may rely on it.
    pub fn vetted(&self, outcome: Outcome) -> Result<Outcome> {
        handover::check(&outcome.rows)?;
        let is_new = |file: &ResultFile| file.origin.is_empty() || file.path.is_relative();
        let files = outcome.files.into_iter().map(|file| if is_new(&file) { self.stamped(&file) } else { Ok(file) });
        Ok(Outcome { files: handover::each_once(files.collect::<Result<Vec<_>>>()?), log: None, ..outcome })
    }

    fn only_when_running(&self) -> Result<()> {
        if self.is_running() { Ok(()) } else { Err(Error::new("the step tried to change something while planning")) }
    }

    fn only_when_writing(&self) -> Result<()> {
        if self.resources.settings.reach.is_some() {
            return Err(Error::new("the step tried to change something, which a preview does not"));
        }
        self.only_when_running()
    }

    /// A connection outside the run's transaction.
    pub fn connect_apart(&self, connection: &str) -> Result<Box<dyn samovar_plugin_api::database::Connection>> {
        self.resolve(connection)?.connect(self.resources.settings.dry_run.is_none())
    }

    fn resolve(&self, connection: &str) -> Result<Arc<Resolved>> {
        self.resources.connections.resolve(connection, &self.resources.variables)
    }
}

impl Host for StepHost {
    fn log(&self, level: LogLevel, message: &str) {
        if let Some(log) = &self.resources.settings.log {
            log(level, &self.step, &crate::blank_secrets(message));
        }
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.note(|asked| _ = asked.variables.insert(name.to_owned()));
        let variables = &self.resources.variables;
        let value = match name {
            "Internal.Step.Name" => {
                Some(self.step.strip_prefix(&self.resources.prefix).unwrap_or(&self.step).to_owned())
            }
            // Each call to a server has a price of its own, which outweighs that of leaving the cache.
            "Internal.Batch.Scale" if self.resources.settings.sample.is_some() => Some("1".into()),
            "Internal.Batch.Scale" => Some(if self.resources.connections.use_a_server() { "8" } else { "1" }.into()),
            "Internal.Preview" => {
                let Settings { read_only, dry_run, .. } = &self.resources.settings;
                Some(if *read_only && dry_run.is_none() { "Y" } else { "N" }.into())
            }
            Encoding::VARIABLE => self.resources.frame.get(name).or(variables.get(name)).or(Some("UTF-8".into())),
            "Internal.Step.CopyNr" => Some(self.copy.0.to_string()),
            _ => self.resources.frame.get(name).or(variables.get(name)),
        };
        if value.is_none() && variables.requires(name) && (!self.is_running() || self.resources.calls.is_some()) {
            let mut missing = self.missing.lock();
            if !missing.iter().any(|known| known == name) {
                missing.push(name.to_owned());
            }
        }
        value
    }

    fn variable_names(&self) -> Vec<String> {
        self.resources.names().1
    }

    fn blank_secrets(&self, text: &str) -> Result<String> {
        Ok(crate::blank_secrets(text).into_owned())
    }

    fn secret(&self, text: &str) -> Result<String> {
        crate::secrets::revealed(text, &self.resources.variables)
    }

    fn copy(&self) -> (usize, usize) {
        self.copy
    }

    fn path(&self, text: &str) -> Result<PathBuf> {
        self.settle(text).inspect(|path| self.note(|asked| _ = asked.paths.insert(text.to_owned(), path.clone())))
    }

    fn stage_file(&self, target: &Path, staging: Staging) -> Result<PathBuf> {
        self.only_when_writing()?;
        let dry_run = self.resources.settings.dry_run.as_ref().filter(|_| target != Path::new("-"));
        let stand_in = dry_run.map(|dry_run| dry_run.stand_in(target, staging.append)).transpose()?;
        let target = stand_in.as_deref().unwrap_or(target);
        if let Some(folder) = self.resources.settings.writes_within.as_ref().filter(|_| target != Path::new("-"))
            && !resolve(target).is_ok_and(|target| target.starts_with(folder))
        {
            return Err(Error::new(format!("cannot write {}: it is outside the run's folder", target.display())));
        }
        if let Some(other) = self.resources.chain().skip(1).find_map(|caller| caller.files.writer_of(target)) {
            return Err(Error::new(format!(
                "the step `{other}` of a calling pipeline also writes {}",
                target.display()
            )));
        }
        let staged = self.resources.files.stage(self.owner, &self.step, target, staging, || self.resources.access())?;
        for run in self.resources.chain() {
            run.printing.fetch_or(staged == Path::new(STANDARD_OUTPUT), Relaxed);
        }
        Ok(staged)
    }

    fn readable(&self, path: &Path) -> PathBuf {
        let content = self.content_of(path);
        self.note(|asked| _ = asked.files.insert(path.to_owned(), content.clone()));
        content
    }

    fn temporary_path(&self) -> Result<PathBuf> {
        self.only_when_running()?;
        self.resources.temporary_path()
    }

    fn reserve(&self, bytes: usize) -> bool {
        self.resources.memory.reserve(bytes)
    }

    fn release(&self, bytes: usize) {
        self.resources.memory.release(bytes);
    }

    fn threads(&self) -> usize {
        self.resources.threads
    }

    /// Steps call this between stages, when the workers have nothing to do, so it brings threads of its own.
    fn parallel(&self, count: usize, task: &(dyn Fn(usize) -> Result<()> + Sync)) -> Result<()> {
        let next = AtomicUsize::new(0);
        let failures = Mutex::new(Vec::new());
        let work = || {
            while let Ok(index) = next.fetch_update(Relaxed, Relaxed, |index| (index < count).then_some(index + 1)) {
                if let Err(error) = guarded(|| task(index)) {
                    next.store(count, Relaxed);
                    failures.lock().push((index, error));
                }
            }
        };
        crate::run::on_threads(self.threads().min(count), &work);
        failures.into_inner().into_iter().min_by_key(|(index, _)| *index).map_or(Ok(()), |(_, error)| Err(error))
    }

    fn cancelled(&self) -> bool {
        self.resources.cancelled() || self.refuse_unfilled_options().is_err()
    }

    fn next_batch(&self, input: usize) -> Result<Option<Batch>> {
        match self.sides.get().and_then(|sides| sides.get(input)) {
            Some(Some(queue)) => queue.next_of_whole(),
            Some(None) => Ok(None),
            None => Err(Error::new(format!("the step has no side input {input} to read"))),
        }
    }

    fn remember(&self, name: &str, value: &str) {
        self.resources.remembered.lock().insert(name.to_owned(), value.to_owned());
    }

    fn recall(&self, name: &str) -> Option<String> {
        self.resources.remembered.lock().get(name).cloned()
    }

    fn profile(&self, connection: &str) -> Result<Profile> {
        let resolved = self.resolve(connection)?;
        self.note_use(&resolved, false);
        Ok(resolved.profile.clone())
    }

    fn database(&self, connection: &str) -> Result<Box<dyn Session>> {
        let (resources, resolved) = (&self.resources, self.resolve(connection)?);
        self.note_use(&resolved, true);
        if resources.settings.offline {
            Err(Error::unanswered(format!("the connection `{connection}` is not opened offline")))
        } else if let Some(reach) = resources.settings.reach.clone() {
            let (resources, borrower, cut) = (resources.clone(), self.borrower(), self.cut.clone());
            let refused = self.uses.lock().as_ref().map(|uses| uses.refused.clone()).unwrap_or_default();
            Ok(Box::new(Replay { reach, resources, resolved, borrower, cut, refused }))
        } else if resources.calls.is_some() {
            // Its SQL may come from a file, so any variable that it has missed may stand in that.
            self.missing.lock().first().map_or(Ok(()), |name| Err(resources.variables.missing(name)))?;
            resources.databases.lend_alone(&resolved, &self.borrower())
        } else {
            resources.lend(&resolved, &self.borrower())
        }
    }

    fn handed(&self) -> Result<Handed> {
        self.note(|asked| asked.what_was_handed = true);
        if self.resources.settings.expects_any_caller {
            return Err(Error::unanswered("it takes what a caller hands it"));
        }
        Ok(self.resources.handover.handed.clone())
    }

    fn hand_on_rows(&self, rows: &ResultRows) -> Result<()> {
        self.only_when_running()?;
        // With no caller, they would only fill the memory.
        if self.resources.settings.caller.is_some() { self.resources.handover.add_rows(rows) } else { Ok(()) }
    }

    fn hand_on_file(&self, file: &ResultFile) -> Result<()> {
        self.only_when_running()?;
        self.resources.handover.add_file(self.stamped(file)?);
        Ok(())
    }

    fn set_variable(&self, name: &str, value: &str, scope: Scope) -> Result<()> {
        self.only_when_running()?;
        self.refuse_unfilled(value)?;
        super::variables::remember_if_secret((&name.to_owned(), &value.to_owned()));
        self.resources.frame.set(name, value, scope)
    }

    fn run_child(&self, child: &Child) -> Result<Outcome> {
        self.only_when_writing()?;
        child.params.iter().try_for_each(|(_, value)| self.refuse_unfilled(value))?;
        match self.path(&child.file) {
            Ok(path) => children::run(&self.resources, self.borrower(), path, child),
            Err(error) => Ok(Outcome::failed(error)),
        }
    }

    fn task(&self) -> Option<Task> {
        self.task.lock().clone()
    }

    fn tell(&self, told: Told) {
        *self.told.lock() = Some(told);
    }

    fn database_awaited(&self, connection: &str) -> bool {
        self.resolve(connection).is_ok_and(|resolved| self.resources.databases.is_awaited(&resolved))
    }
}
