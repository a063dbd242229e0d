//! Output files are written under hidden names beside their targets, and renamed only when the run has succeeded.
//! One for S3 is written in the temporary folder, and its upload is completed then.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Seek, SeekFrom};
use std::path::{Component, Path, PathBuf};

use indexmap::IndexMap;
use parking_lot::Mutex;
use samovar_plugin_api::{Error, Result, Staging};
use samovar_remote::{Access, Upload};
use samovar_toolkit::paths::is_remote;
use tempfile::{NamedTempFile, TempPath};

use super::Owner;

/// Links are followed this many times, as the kernel does.
const MAX_LINKS: usize = 40;

pub const STANDARD_OUTPUT: &str = "/dev/stdout";
/// Names for what the process was started with. That may be a file, but it is the caller's and never replaced.
const INHERITED: [&str; 4] = [STANDARD_OUTPUT, "/dev/stderr", "/dev/fd", "/proc/self/fd"];

/// By the resolved paths of their targets.
#[derive(Default)]
pub struct StagedFiles(Mutex<IndexMap<PathBuf, Staged>>);

struct Staged {
    /// Dropping this removes the file.
    path: TempPath,
    replaces: bool,
    /// If it adds to its target, how many bytes that had.
    appends_to: Option<u64>,
    writers: Vec<Writer>,
    /// The steps that have read it whole, and so can write it anew without losing any of it.
    readers: Vec<Owner>,
    upload: Option<Upload>,
}

struct Writer {
    owner: Owner,
    step: String,
    finished: bool,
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
        // A pipe or a device cannot be replaced, and takes rows as they come.
        if existing.as_ref().is_some_and(|found| !found.is_file()) || INHERITED.iter().any(|to| named.starts_with(to)) {
            return Ok(named.to_owned());
        }
        let target = resolve(named).map_err(failed)?;
        let writer = Writer { owner, step: step.to_owned(), finished: false };
        let mut files = self.0.lock();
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
            return Ok(staged.path.to_path_buf());
        }
        let (path, upload) = if is_remote(named) {
            if staging.append {
                let error = Error::new(format!("cannot append to {}", named.display()));
                return Err(error.with_help("write a new object each time, such as with `date-suffix`"));
            }
            let upload = Upload::begin(access().into(), &named.to_string_lossy())?;
            (NamedTempFile::with_prefix("samovar-").map_err(failed)?.into_temp_path(), Some(upload))
        } else if !staging.create_folders && !target.parent().unwrap_or(&target).is_dir() {
            return Err(Error::new(format!("cannot write {}: its folder does not exist", named.display())));
        } else {
            (create_beside(&target, existing.as_ref(), staging.append).map_err(failed)?, None)
        };
        let (replaces, appends_to) = (existing.is_some(), staging.append.then(|| length(&path)));
        let staged = Staged { path, replaces, appends_to, writers: vec![writer], readers: Vec::new(), upload };
        Ok(files.entry(target).or_insert(staged).path.to_path_buf())
    }

    /// Shows the files of a step that has finished to the steps that start after it.
    pub fn finish(&self, owner: Owner) {
        let mut files = self.0.lock();
        let writers = files.values_mut().flat_map(|staged| &mut staged.writers);
        writers.filter(|writer| writer.owner == owner).for_each(|writer| writer.finished = true);
    }

    pub fn readable(&self, reader: Owner, path: &Path) -> PathBuf {
        let mut files = self.0.lock();
        let is_whole = |staged: &Staged| staged.writers.iter().all(|writer| writer.finished);
        let target = files.values().any(is_whole).then(|| resolve(path).ok()).flatten();
        let Some(staged) = target.and_then(|target| files.get_mut(&target)).filter(|staged| is_whole(staged)) else {
            return path.to_owned();
        };
        staged.readers.extend((!staged.readers.contains(&reader)).then_some(reader));
        staged.path.to_path_buf()
    }

    /// A step that has staged `path`.
    pub fn writer_of(&self, path: &Path) -> Option<String> {
        let files = self.0.lock();
        let staged = (!files.is_empty()).then(|| files.get(&resolve(path).ok()?))??;
        Some(staged.writers.first()?.step.clone())
    }

    /// Removes all files but those that only the `kept` steps wrote.
    pub fn retain(&self, kept: &[Owner]) {
        self.0.lock().retain(|_, staged| staged.writers.iter().all(|writer| kept.contains(&writer.owner)));
    }

    /// Puts on the disk each file that will replace another, so that a crash cannot leave neither, and sends the
    /// content of uploads.
    pub fn sync(&self) -> Result<()> {
        let mut files = self.0.lock();
        files
            .values_mut()
            .try_for_each(|staged| staged.upload.as_mut().map_or(Ok(()), |upload| upload.send(&staged.path)))?;
        files.iter().filter(|(_, staged)| staged.replaces).try_for_each(|(target, staged)| {
            let synced = OpenOptions::new().append(true).open(&staged.path).and_then(|file| file.sync_data());
            synced.map_err(|cause| Error::io("write", target, &cause))
        })
    }

    pub fn publish(&self) -> Result<()> {
        let mut files = std::mem::take(&mut *self.0.lock());
        // A request is likelier to fail than a rename.
        files.values_mut().filter_map(|staged| staged.upload.take()).try_for_each(Upload::complete)?;
        files.retain(|target, _| !is_remote(target));
        for folder in files.keys().filter_map(|target| target.parent()) {
            fs::create_dir_all(folder).map_err(|cause| Error::io("make the folder", folder, &cause))?;
        }
        files.into_iter().try_for_each(|(target, staged)| {
            staged.publish(&target).map_err(|cause| Error::io("write", &target, &cause))
        })
    }
}

impl Staged {
    fn publish(self, target: &Path) -> io::Result<()> {
        let Some(copied) = self.appends_to.filter(|copied| *copied != length(target)) else {
            return Ok(self.path.persist(target)?);
        };
        // Another program has written to the target since it was copied, and a rename would lose that.
        let mut added = File::open(&self.path)?;
        added.seek(SeekFrom::Start(copied))?;
        io::copy(&mut added, &mut OpenOptions::new().create(true).append(true).open(target)?).map(drop)
    }
}

fn length(path: &Path) -> u64 {
    fs::metadata(path).map_or(0, |file| file.len())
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

/// Makes the file in the nearest folder that exists, so that a failed run leaves no new folder.
fn create_beside(target: &Path, existing: Option<&fs::Metadata>, append: bool) -> io::Result<TempPath> {
    let folder = target.ancestors().skip(1).find(|folder| folder.exists()).unwrap_or(target);
    let mut builder = tempfile::Builder::new();
    // A new file gets what the umask allows. One that replaces another is private until it has that one's rights.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(if existing.is_some() { 0o600 } else { 0o666 }));
    // The crate's own error would show the hidden name.
    let made = builder.prefix(".samovar-").suffix(".part").tempfile_in(folder).map_err(|cause| cause.kind());
    let (mut file, path) = made?.into_parts();
    if let Some(existing) = existing {
        // A rename would replace even a file that its owner has made read-only.
        OpenOptions::new().append(true).open(target)?;
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root can give a file away; others keep its group if they are in it.
            let _ = fchown(&file, Some(existing.uid()), None);
            let _ = fchown(&file, None, Some(existing.gid()));
        }
        file.set_permissions(existing.permissions())?;
        if append {
            io::copy(&mut File::open(target)?, &mut file)?;
        }
    }
    Ok(path)
}
