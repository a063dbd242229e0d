//! Output files are written under hidden names beside their targets, and renamed only when the run has succeeded.
//! One for S3 is written in the temporary folder, and its upload is completed then.

mod commit;
mod staged;

use std::collections::HashMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use indexmap::IndexMap;
use parking_lot::Mutex;
use samovar_plugin_api::{Error, Result, Staging};
use samovar_remote::{Access, Upload};
use samovar_toolkit::paths::is_remote;

pub use self::commit::Ready;
use self::staged::{Staged, Stamp, Writer};
use super::Owner;

/// How many of the files that a run reads are remembered. A step may look at another one for each row.
const MAX_READ: usize = 100_000;
/// Links are followed this many times, as the kernel does.
const MAX_LINKS: usize = 40;

pub const STANDARD_OUTPUT: &str = "/dev/stdout";
/// Names for what the process was started with. That may be a file, but it is the caller's and never replaced.
const INHERITED: [&str; 4] = [STANDARD_OUTPUT, "/dev/stderr", "/dev/fd", "/proc/self/fd"];

#[derive(Default)]
pub struct StagedFiles {
    /// By the resolved paths of their targets.
    files: Mutex<IndexMap<PathBuf, Staged>>,
    /// How each file was when a step last asked for it.
    read: Mutex<HashMap<PathBuf, Option<Stamp>>>,
    retired: Mutex<Vec<Retired>>,
}

/// Files whose place others of a step take, under other names.
pub struct Retired {
    pub owner: Owner,
    pub files: Vec<PathBuf>,
    pub access: Access,
}

/// Whether `path` is a pipe or a device, which cannot be replaced, and which no other machine has.
pub fn takes_rows_as_they_come(path: &Path) -> bool {
    let is_special = !is_remote(path) && fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir());
    is_special || path == "-" || INHERITED.iter().any(|inherited| path.starts_with(inherited))
}

impl StagedFiles {
    pub fn stage(
        &self,
        owner: Owner,
        step: &str,
        named: &Path,
        staging: Staging,
        access: impl FnOnce() -> Access,
    ) -> Result<PathBuf> {
        if named == Path::new("-") {
            return Ok(STANDARD_OUTPUT.into());
        }
        let failed = |cause| Error::io("write", named, &cause);
        let existing = match fs::metadata(named) {
            _ if is_remote(named) => None,
            // A name that is too long, say, would otherwise fail only at the rename, when other outputs are final.
            Err(cause) if cause.kind() != ErrorKind::NotFound => return Err(failed(cause)),
            found => found.ok(),
        };
        if existing.as_ref().is_some_and(fs::Metadata::is_dir) || named.to_string_lossy().ends_with('/') {
            let error = Error::new(format!("cannot write {}: it is a folder", named.display()));
            return Err(error.with_help("add the name of a file"));
        }
        if takes_rows_as_they_come(named) {
            return Ok(named.to_owned());
        }
        let target = resolve(named).map_err(failed)?;
        let writer = Writer { owner, step: step.to_owned(), finished: false };
        let mut files = self.files.lock();
        if let Some(staged) = files.get_mut(&target) {
            let mut others = staged.writers.iter().filter(|other| other.owner != owner);
            let builds_on = staging.append || staged.readers.contains(&owner);
            if let Some(other) = others.find(|other| !(builds_on && other.finished)) {
                let message = format!("the step `{}` also writes {}", other.step, named.display());
                return Err(
                    Error::new(message).with_help("give each a file of its own, or send both streams to one step")
                );
            }
            staged.writers.push(writer);
            return Ok(staged.draft.path().to_owned());
        }
        let staged = if is_remote(named) {
            if staging.append {
                let error = Error::new(format!("cannot append to {}", named.display()));
                return Err(error.with_help("write a new object each time, such as with `date-suffix`"));
            }
            Staged::for_upload(Upload::begin(access().into(), &named.to_string_lossy())?).map_err(failed)?
        } else if !staging.create_folders && !target.parent().unwrap_or(&target).is_dir() {
            return Err(Error::new(format!("cannot write {}: its folder does not exist", named.display())));
        } else {
            Staged::beside(&target, staging.append).map_err(failed)?
        };
        Ok(files.entry(target).or_insert(Staged { writers: vec![writer], ..staged }).draft.path().to_owned())
    }

    /// Stages an object whose content has been sent.
    pub fn adopt(&self, owner: Owner, step: &str, (target, upload): (PathBuf, Upload)) -> Result<()> {
        let staged = Staged::for_upload(upload).map_err(|cause| Error::io("write", &target, &cause))?;
        let writers = vec![Writer { owner, step: step.to_owned(), finished: false }];
        match self.files.lock().insert(target.clone(), Staged { writers, ..staged }) {
            Some(_) => Err(Error::new(format!("another step also writes {}", target.display()))),
            None => Ok(()),
        }
    }

    pub fn retire(&self, retired: Retired) {
        self.retired.lock().push(retired);
    }

    /// The target and the draft of each file whose writers have finished.
    pub fn finished(&self) -> Vec<(PathBuf, PathBuf)> {
        let files = self.files.lock();
        let whole = files.iter().filter(|(_, staged)| staged.writers.iter().all(|writer| writer.finished));
        whole.map(|(target, staged)| (target.clone(), staged.draft.path().to_owned())).collect()
    }

    /// Shows the files of a step that has finished to the steps that start after it.
    pub fn finish(&self, owner: Owner) {
        let mut files = self.files.lock();
        let writers = files.values_mut().flat_map(|staged| &mut staged.writers);
        writers.filter(|writer| writer.owner == owner).for_each(|writer| writer.finished = true);
    }

    pub fn readable(&self, reader: Owner, path: &Path) -> PathBuf {
        let mut files = self.files.lock();
        let is_whole = |staged: &Staged| staged.writers.iter().all(|writer| writer.finished);
        let target = files.values().any(is_whole).then(|| resolve(path).ok()).flatten();
        let Some(staged) = target.and_then(|target| files.get_mut(&target)).filter(|staged| is_whole(staged)) else {
            return path.to_owned();
        };
        staged.readers.extend((!staged.readers.contains(&reader)).then_some(reader));
        staged.draft.path().to_owned()
    }

    /// Says that a step is about to read `path`, which the run must then not replace if someone else changes it.
    pub fn note_read(&self, path: &Path) {
        let mut read = self.read.lock();
        if read.len() < MAX_READ {
            read.insert(path.to_owned(), Stamp::at(path));
        }
    }

    /// A step that has staged `path`.
    pub fn writer_of(&self, path: &Path) -> Option<String> {
        let files = self.files.lock();
        let staged = (!files.is_empty()).then(|| files.get(&resolve(path).ok()?))??;
        Some(staged.writers.first()?.step.clone())
    }

    /// Removes all files but those that only the `kept` steps wrote.
    pub fn retain(&self, kept: &[Owner]) {
        self.retired.lock().retain(|retired| kept.contains(&retired.owner));
        self.files.lock().retain(|_, staged| staged.writers.iter().all(|writer| kept.contains(&writer.owner)));
    }
}

/// The path with its links followed, or as it is if it leads to nothing.
pub fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// The path with its links followed, also where its end does not exist yet.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    if is_remote(path) {
        return Ok(path.to_owned());
    }
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let Ok(link) = path.read_link() else { break };
        path = path.parent().unwrap_or(&path).join(link);
    }
    let existing = path.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(&path);
    let mut resolved = existing.canonicalize()?;
    for part in path.components().skip(existing.components().count()) {
        match part {
            Component::ParentDir => drop(resolved.pop()),
            part => resolved.push(part),
        }
    }
    Ok(resolved)
}
