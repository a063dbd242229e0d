//! Tells the hidden files of a process that is at work from those of one that was killed, and clears the latter.
//!
//! In each folder, a process keeps `.samovar-ID.run` locked while it has any `.samovar-ID-N.part` there.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, DirEntry, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::locks::is_removed;

const PREFIX: &str = ".samovar-";
const MARKER: &str = ".run";

/// Each folder in it has been cleared. Once is enough for a process, and a folder may be large.
static FOLDERS: Mutex<BTreeMap<PathBuf, Weak<Claim>>> = Mutex::new(BTreeMap::new());
static LATEST: Mutex<Weak<Claim>> = Mutex::new(Weak::new());

/// Whether a name in a folder is one of Samovar's own, which no pattern should find.
pub fn is_hidden_work(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    name.starts_with(PREFIX.as_bytes()) && [MARKER, ".part", ".lock"].iter().any(|end| name.ends_with(end.as_bytes()))
}

/// The right to hidden names in one folder.
pub struct Claim {
    folder: PathBuf,
    stem: String,
    names: AtomicU64,
    lock: Arc<File>,
}

impl Claim {
    pub fn of(folder: &Path) -> io::Result<Arc<Self>> {
        let (folder, mut folders) = (std::path::absolute(folder)?, FOLDERS.lock());
        match folders.get(&folder).map(Weak::upgrade) {
            Some(Some(claim)) => return Ok(claim),
            Some(None) => {}
            None => clear(&folder),
        }
        let mut latest = LATEST.lock();
        let claim = Arc::new(Self::new(&folder, latest.upgrade().as_deref())?);
        *latest = Arc::downgrade(&claim);
        folders.insert(folder, latest.clone());
        Ok(claim)
    }

    fn new(folder: &Path, other: Option<&Self>) -> io::Result<Self> {
        loop {
            let stem = format!("{PREFIX}{:016x}", getrandom::u64().map_err(io::Error::other)?);
            let marker = folder.join(format!("{stem}{MARKER}"));
            // A lock covers each name of its file, so thousands of folders need not take a descriptor each.
            let lock = match other.filter(|other| fs::hard_link(other.marker(), &marker).is_ok()) {
                Some(other) => other.lock.clone(),
                None => {
                    let file = File::create_new(&marker)?;
                    // Another process has taken it for a leftover. Where nothing can be locked, none can.
                    if matches!(file.try_lock(), Err(TryLockError::WouldBlock)) || is_removed(&file) {
                        continue;
                    }
                    Arc::new(file)
                }
            };
            return Ok(Self { folder: folder.to_owned(), stem, names: AtomicU64::new(0), lock });
        }
    }

    /// A new path, for a file or a folder that is removed before the claim is dropped.
    pub fn name(&self) -> PathBuf {
        self.folder.join(format!("{}-{}.part", self.stem, self.names.fetch_add(1, Relaxed)))
    }

    /// A new folder with such a name, which only this user can enter.
    pub fn private_folder(&self) -> io::Result<PathBuf> {
        let (path, builder) = (self.name(), &mut fs::DirBuilder::new());
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(builder, 0o700);
        builder.create(&path).map(|()| path)
    }

    fn marker(&self) -> PathBuf {
        self.folder.join(format!("{}{MARKER}", self.stem))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        _ = fs::remove_file(self.marker());
    }
}

/// What cannot be removed, such as another user's, stays.
fn clear(folder: &Path) {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let hidden: Vec<DirEntry> = entries.filter(|entry| is_hidden_work(&entry.file_name())).collect();
    for marker in hidden.iter().filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file())) {
        let name = marker.file_name();
        let Some(parts) = name.to_string_lossy().strip_suffix(MARKER).map(|stem| format!("{stem}-")) else { continue };
        let Some(_free) = File::open(marker.path()).ok().filter(|file| file.try_lock_shared().is_ok()) else {
            continue;
        };
        for part in hidden.iter().filter(|entry| entry.file_name().to_string_lossy().starts_with(&parts)) {
            _ = fs::remove_file(part.path()).or_else(|_| fs::remove_dir_all(part.path()));
        }
        _ = fs::remove_file(marker.path());
    }
}
