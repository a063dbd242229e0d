//! The view that a step has of the run from a task. Since a task may be run twice, it changes nothing but its account.

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use samovar_plugin_api::database::{Profile, Session};
use samovar_plugin_api::job::{Child, Handed, Outcome, ResultFile, ResultRows, Scope};
use samovar_plugin_api::spread::{Task, Told};
use samovar_plugin_api::{Batch, Error, Host, LogLevel, Result, Staging};
use samovar_remote::Upload;
use samovar_toolkit::paths::is_remote;

use crate::Problem;
use crate::host::{Resources, StepHost, Surroundings, resolve};
use crate::spread::account::{Account, Written};
use crate::spread::briefing::Writing;
use crate::spread::parts::part_of;

/// How many messages a task brings back.
const MAX_MESSAGES: usize = 10_000;

pub struct TaskHost {
    /// For what is the same in any process.
    pub plain: Arc<StepHost>,
    pub resources: Arc<Resources>,
    /// That of the step in the sketch.
    pub position: usize,
    pub surroundings: Surroundings,
    /// Where to read the files that are shipped or staged.
    pub files: HashMap<PathBuf, PathBuf>,
    pub writing: Option<Writing>,
    pub number: u32,
    pub task: Option<Task>,
    pub account: Arc<Mutex<Account>>,
}

fn not_in_a_task<T>(what: &str) -> Result<T> {
    let error = Error::new(format!("the step cannot {what} on an executor"));
    Err(error.with_help("run the pipeline with `--engine local`; a plugin says in its plan that it has side effects"))
}

impl TaskHost {
    pub fn blame(&self, error: Error) -> Problem {
        Problem::new(Some(self.plain.name()), error)
    }

    /// Sends the step's part to S3, if that is where it goes, and leaves it to the run to complete.
    pub fn upload(&self) -> Result<()> {
        let Some(Writing::Upload(target)) = &self.writing else { return Ok(()) };
        let mut account = self.account.lock();
        let Some(part) = account.written.iter_mut().find(|part| part.step == self.position) else { return Ok(()) };
        let mut upload =
            Upload::begin(self.resources.access().into(), &part_of(target, self.number).to_string_lossy())?;
        upload.send(&part.file)?;
        part.upload = upload.hand_over();
        Ok(())
    }
}

impl Host for TaskHost {
    fn log(&self, level: LogLevel, message: &str) {
        // What it says while it is planned, it has said already.
        let mut account = self.account.lock();
        let (level, message) = match account.log.len() {
            _ if !self.resources.running.load(Relaxed) => return,
            ..MAX_MESSAGES => (level, message),
            MAX_MESSAGES => (LogLevel::Warning, "the further messages of this task are left out"),
            _ => return,
        };
        account.log.push((self.position, level, message.to_owned()));
    }

    fn variable(&self, name: &str) -> Option<String> {
        if self.surroundings.withheld.iter().any(|withheld| withheld == name) {
            let error =
                Error::new(format!("the variable `{name}` holds a secret, which was not sent to the executors"));
            *self.plain.withheld.lock() =
                Some(error.with_help(format!("name it as `${{{name}}}` in the step's options")));
        }
        self.surroundings.variables.get(name).cloned()
    }

    fn variable_names(&self) -> Vec<String> {
        self.surroundings.names.clone()
    }

    fn secret(&self, text: &str) -> Result<String> {
        self.plain.secret(text)
    }

    fn copy(&self) -> (usize, usize) {
        self.plain.copy()
    }

    fn path(&self, text: &str) -> Result<PathBuf> {
        if let Some(known) = self.surroundings.paths.get(text) {
            return Ok(known.clone());
        }
        let path = self.plain.path(text)?;
        Ok(if path == *"-" || is_remote(&path) { path } else { self.surroundings.folder.join(path) })
    }

    fn stage_file(&self, target: &Path, Staging { append, create_folders }: Staging) -> Result<PathBuf> {
        let file = match &self.writing {
            Some(Writing::Rows(folder) | Writing::Whole(folder)) => folder.join(uuid::Uuid::new_v4().to_string()),
            Some(Writing::Upload(_)) if append => {
                return Err(Error::new(format!("cannot append to {}", target.display())));
            }
            Some(Writing::Upload(_)) => self.temporary_path()?,
            None => return not_in_a_task("write a file"),
        };
        File::create_new(&file).map_err(|cause| {
            let help = "executors must have its folder under the same path, and be this user or of the folder's group";
            Error::io("write, from an executor, a part of", target, &cause).with_help(help)
        })?;
        self.account.lock().written.push(Written {
            step: self.position,
            file: file.clone(),
            upload: None,
            append,
            create_folders,
        });
        Ok(file)
    }

    fn readable(&self, path: &Path) -> PathBuf {
        let resolved = || self.files.get(&(!self.files.is_empty()).then(|| resolve(path))?.ok()?);
        self.files.get(path).or_else(resolved).cloned().unwrap_or_else(|| self.plain.readable(path))
    }

    fn temporary_path(&self) -> Result<PathBuf> {
        self.plain.temporary_path()
    }

    fn reserve(&self, bytes: usize) -> bool {
        self.plain.reserve(bytes)
    }

    fn release(&self, bytes: usize) {
        self.plain.release(bytes);
    }

    fn threads(&self) -> usize {
        self.plain.threads()
    }

    fn parallel(&self, count: usize, task: &(dyn Fn(usize) -> Result<()> + Sync)) -> Result<()> {
        self.plain.parallel(count, task)
    }

    fn cancelled(&self) -> bool {
        self.plain.cancelled()
    }

    fn next_batch(&self, input: usize) -> Result<Option<Batch>> {
        self.plain.next_batch(input)
    }

    fn remember(&self, name: &str, value: &str) {
        self.plain.remember(name, value);
        let remembered = &mut self.account.lock().remembered;
        remembered.retain(|(step, known, _)| (*step, known.as_str()) != (self.position, name));
        remembered.push((self.position, name.to_owned(), value.to_owned()));
    }

    fn recall(&self, name: &str) -> Option<String> {
        self.plain.recall(name).or_else(|| self.surroundings.remembered.get(name).cloned())
    }

    fn profile(&self, _: &str) -> Result<Profile> {
        not_in_a_task("use a database")
    }

    fn database(&self, _: &str) -> Result<Box<dyn Session>> {
        not_in_a_task("use a database")
    }

    fn database_awaited(&self, _: &str) -> bool {
        false
    }

    fn handed(&self) -> Result<Handed> {
        not_in_a_task("take what the caller hands it")
    }

    fn hand_on_rows(&self, _: &ResultRows) -> Result<()> {
        not_in_a_task("hand on rows")
    }

    fn hand_on_file(&self, file: &ResultFile) -> Result<()> {
        // The step that joins the parts hands on the file.
        let is_told_elsewhere = matches!(self.writing, Some(Writing::Rows(_)));
        self.account.lock().result_files.extend((!is_told_elsewhere).then(|| (self.position, file.clone())));
        Ok(())
    }

    fn set_variable(&self, _: &str, _: &str, _: Scope) -> Result<()> {
        not_in_a_task("set a variable")
    }

    fn run_child(&self, _: &Child) -> Result<Outcome> {
        not_in_a_task("run another file")
    }

    fn task(&self) -> Option<Task> {
        self.task.clone()
    }

    fn tell(&self, told: Told) {
        self.account.lock().told.push((self.position, told));
    }
}
