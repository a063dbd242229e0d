//! The run that a tested step sees: a temporary folder, a log in memory, and no database or caller.

use std::collections::{HashMap, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;
use tempfile::TempDir;

use crate::database::{Profile, Session};
use crate::job::{Child, Handed, Outcome, ResultFile, ResultRows, Scope};
use crate::spread::Told;
use crate::{Batch, Error, Host, LogLevel, Result, Staging};

/// A run for one step, with no databases and no caller.
pub struct TestHost {
    /// Where relative paths start.
    pub folder: TempDir,
    pub log: Mutex<Vec<String>>,
    /// The batches that each input has yet to give.
    pub inputs: Mutex<Vec<VecDeque<Batch>>>,
    pub running: AtomicBool,
    pub told: Mutex<Vec<Told>>,
    private: TempDir,
    private_names: AtomicUsize,
    variables: HashMap<String, String>,
    /// The staged copy of each target.
    staged: Mutex<HashMap<PathBuf, PathBuf>>,
    remembered: Mutex<HashMap<String, String>>,
}

impl TestHost {
    pub fn new(files: &[(String, String)], variables: Vec<(String, String)>) -> Self {
        let [folder, private] = [(); 2].map(|()| TempDir::new().expect("a test needs a temporary folder"));
        for (name, content) in files {
            let path = folder.path().join(name);
            let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, content));
            written.unwrap_or_else(|cause| panic!("{}", Error::io("write", &path, &cause)));
        }
        Self {
            folder,
            log: Mutex::default(),
            inputs: Mutex::default(),
            running: AtomicBool::new(false),
            told: Mutex::default(),
            private,
            private_names: AtomicUsize::new(0),
            variables: variables.into_iter().collect(),
            staged: Mutex::default(),
            remembered: Mutex::default(),
        }
    }

    /// Puts the staged files in their places.
    pub fn commit(&self) -> Result<()> {
        self.staged.lock().drain().try_for_each(|(target, staged)| {
            let copied = target.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::copy(staged, &target));
            copied.map(drop).map_err(|cause| Error::io("write", &target, &cause))
        })
    }
}

impl Host for TestHost {
    fn log(&self, _level: LogLevel, message: &str) {
        self.log.lock().push(message.to_owned());
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.variables.get(name).cloned()
    }

    fn tell(&self, told: Told) {
        self.told.lock().push(told);
    }

    fn copy(&self) -> (usize, usize) {
        (0, 1)
    }

    fn path(&self, text: &str) -> Result<PathBuf> {
        Ok(self.folder.path().join(text))
    }

    fn stage_file(&self, target: &Path, staging: Staging) -> Result<PathBuf> {
        if let Some(staged) = self.staged.lock().get(target) {
            return Ok(staged.clone());
        }
        let staged = self.temporary_path()?;
        if !staging.create_folders && !target.parent().is_some_and(Path::is_dir) {
            return Err(Error::new(format!("the folder of {} does not exist", target.display())));
        }
        let keeps_content = staging.append && target.exists();
        let made = if keeps_content { fs::copy(target, &staged).map(drop) } else { fs::write(&staged, "") };
        made.map_err(|cause| Error::io("write", target, &cause))?;
        self.staged.lock().insert(target.to_owned(), staged.clone());
        Ok(staged)
    }

    fn readable(&self, path: &Path) -> PathBuf {
        path.to_owned()
    }

    fn temporary_path(&self) -> Result<PathBuf> {
        if !self.running.load(Relaxed) {
            return Err(Error::new("the step tried to write a file while planning"));
        }
        Ok(self.private.path().join(self.private_names.fetch_add(1, Relaxed).to_string()))
    }

    fn reserve(&self, _bytes: usize) -> bool {
        true
    }

    fn release(&self, _bytes: usize) {}

    fn threads(&self) -> usize {
        1
    }

    fn parallel(&self, count: usize, task: &(dyn Fn(usize) -> Result<()> + Sync)) -> Result<()> {
        (0..count).try_for_each(task)
    }

    fn cancelled(&self) -> bool {
        false
    }

    fn next_batch(&self, input: usize) -> Result<Option<Batch>> {
        let batch = self.inputs.lock().get_mut(input).map(VecDeque::pop_front);
        batch.ok_or_else(|| Error::new(format!("the step has no input {input} to read")))
    }

    fn remember(&self, name: &str, value: &str) {
        self.remembered.lock().insert(name.to_owned(), value.to_owned());
    }

    fn recall(&self, name: &str) -> Option<String> {
        self.remembered.lock().get(name).cloned()
    }

    fn database_awaited(&self, _connection: &str) -> bool {
        false
    }

    fn handed(&self) -> Result<Handed> {
        Ok(Handed::default())
    }

    fn hand_on_rows(&self, _rows: &ResultRows) -> Result<()> {
        Ok(())
    }

    fn hand_on_file(&self, _file: &ResultFile) -> Result<()> {
        Ok(())
    }

    fn set_variable(&self, _name: &str, _value: &str, _scope: Scope) -> Result<()> {
        Ok(())
    }

    fn run_child(&self, child: &Child) -> Result<Outcome> {
        Err(Error::new(format!("a step's test cannot run {}", child.file)).with_help("test the step in a pipeline"))
    }

    fn profile(&self, connection: &str) -> Result<Profile> {
        Err(no_database(connection))
    }

    fn database(&self, connection: &str) -> Result<Box<dyn Session>> {
        Err(no_database(connection))
    }
}

fn no_database(connection: &str) -> Error {
    Error::new(format!("a step's test has no connection `{connection}`")).with_help("test the step in a pipeline")
}
