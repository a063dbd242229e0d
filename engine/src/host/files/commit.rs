//! Makes staged files final in two parts, between which the databases commit. All that can be found wrong is found in
//! the first.

use std::collections::BTreeSet;
use std::fs::{self, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use indexmap::IndexMap;
use samovar_plugin_api::{Error, Result};
use samovar_remote::Upload;
use samovar_toolkit::drafts::{Marker, folder_of, sync_folder};
use samovar_toolkit::paths::is_remote;

use super::staged::{Staged, Stamp};
use super::{Retired, StagedFiles, resolve};

/// Runs that build on a file in a folder take turns at this one there.
const TURN: &str = ".samovar-commit.lock";
/// How many of the files that are final a message names.
const NAMED: usize = 10;

/// Files that only lack their names.
pub struct Ready {
    files: IndexMap<PathBuf, Staged>,
    retired: Vec<Retired>,
    durable: bool,
    _turns: Vec<Marker>,
}

impl StagedFiles {
    /// A file that replaces another is put on the disk, so that a crash cannot leave neither. If `durable`, all are.
    pub fn prepare(&self, durable: bool, gives_up: &dyn Fn() -> bool) -> Result<Ready> {
        let mut files = self.files.lock();
        for (target, staged) in files.iter_mut() {
            match &mut staged.upload {
                Some(upload) => upload.send(staged.draft.path())?,
                None if durable || staged.found.is_some() => {
                    staged.sync().map_err(|cause| Error::io("write", target, &cause))?;
                }
                None => {}
            }
        }
        let rewritten = self.rewritten(&files);
        let added_to = files.iter().filter(|(_, staged)| staged.appends_to.is_some()).map(|(target, _)| target);
        // In one order, so that two runs cannot wait for each other.
        let folders: BTreeSet<&Path> =
            added_to.chain(rewritten.iter().map(|(target, _)| target)).map(|target| folder_of(target)).collect();
        let turns = folders.into_iter().filter_map(|folder| turn_at(folder, gives_up).transpose());
        let turns = turns.collect::<Result<_>>()?;
        if let Some((target, _)) = rewritten.iter().find(|(target, read)| Stamp::at(target) != *read) {
            let message = format!("another run or program has changed {} since this one read it", target.display());
            return Err(Error::new(message).with_help("replacing it would lose that change; run this again"));
        }
        files.iter_mut().try_for_each(|(target, staged)| staged.catch_up(target))?;
        let retired = std::mem::take(&mut *self.retired.lock());
        Ok(Ready { files: std::mem::take(&mut files), retired, durable, _turns: turns })
    }

    /// The targets that the run has read and now replaces, as they were then.
    fn rewritten(&self, files: &IndexMap<PathBuf, Staged>) -> Vec<(PathBuf, Option<Stamp>)> {
        let replaced = files.iter().filter(|(_, staged)| staged.appends_to.is_none() && staged.upload.is_none());
        let names: BTreeSet<_> = replaced.filter_map(|(target, _)| target.file_name()).collect();
        let read = self.read.lock();
        let may_be = |path: &Path| path.file_name().is_some_and(|name| names.contains(name)) || path.is_symlink();
        let targets = read.iter().filter(|(path, _)| !names.is_empty() && may_be(path));
        let targets = targets.filter_map(|(path, stamp)| Some((resolve(path).ok()?, *stamp)));
        targets.filter(|(target, _)| files.get(target).is_some_and(|staged| staged.appends_to.is_none())).collect()
    }
}

/// There is no turn to take where nothing can be locked.
fn turn_at(folder: &Path, gives_up: &dyn Fn() -> bool) -> Result<Option<Marker>> {
    fs::create_dir_all(folder).map_err(|cause| Error::io("make the folder", folder, &cause))?;
    loop {
        match Marker::try_take(&folder.join(TURN)) {
            Err(TryLockError::WouldBlock) if gives_up() => {
                let message = format!("the run was interrupted while another committed in {}", folder.display());
                return Err(Error::new(message));
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(2)),
            taken => return Ok(taken.ok()),
        }
    }
}

impl Ready {
    pub fn publish(mut self) -> Result<()> {
        let mut done = Vec::new();
        self.each(&mut done).map_err(|error| {
            let named: Vec<_> = done.iter().take(NAMED).map(|path| path.display().to_string()).collect();
            let more = if done.len() > NAMED { format!(" and {} more", done.len() - NAMED) } else { String::new() };
            if done.is_empty() { error } else { error.with_help(format!("already final: {}{more}", named.join(", "))) }
        })?;
        if self.durable {
            let folders = done.iter().filter(|target| !is_remote(target)).map(|target| folder_of(target));
            folders.collect::<BTreeSet<_>>().into_iter().for_each(sync_folder);
        }
        Ok(())
    }

    fn each(&mut self, done: &mut Vec<PathBuf>) -> Result<()> {
        // A request is likelier to fail than a rename.
        for (target, staged) in &mut self.files {
            if staged.upload.take().map(Upload::complete).transpose()?.is_some() {
                done.push(target.clone());
            }
        }
        self.files.retain(|target, _| !is_remote(target));
        for folder in self.files.keys().map(|target| folder_of(target)) {
            fs::create_dir_all(folder).map_err(|cause| Error::io("make the folder", folder, &cause))?;
        }
        for (target, staged) in self.files.drain(..) {
            staged.publish(&target).map_err(|cause| Error::io("write", &target, &cause))?;
            done.push(target);
        }
        let done: BTreeSet<&PathBuf> = done.iter().collect();
        for Retired { files, access, .. } in &self.retired {
            for file in files.iter().filter(|file| !done.contains(file)) {
                match is_remote(file) {
                    true => access.remove(&file.to_string_lossy())?,
                    false => fs::remove_file(file).map_err(|cause| Error::io("remove", file, &cause))?,
                }
            }
        }
        Ok(())
    }
}
