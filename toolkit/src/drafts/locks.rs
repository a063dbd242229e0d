//! Locks that the system holds, so that they end with their process.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

/// A file that exists only to be locked, and is removed with its lock.
pub struct Marker {
    path: PathBuf,
    _file: File,
}

impl Marker {
    pub fn try_take(path: &Path) -> Result<Self, TryLockError> {
        loop {
            let made = File::options().create(true).append(true).open(path);
            let file = made.or_else(|cause| File::open(path).map_err(|_| cause)).map_err(TryLockError::Error)?;
            file.try_lock()?;
            // The one who had it may have removed it between the opening and the locking.
            if !is_removed(&file) {
                return Ok(Self { path: path.to_owned(), _file: file });
            }
        }
    }
}

impl Drop for Marker {
    fn drop(&mut self) {
        // One that stays is harmless, as it is not locked.
        if cfg!(unix) {
            _ = fs::remove_file(&self.path);
        }
    }
}

#[cfg(unix)]
pub(super) fn is_removed(file: &File) -> bool {
    file.metadata().is_ok_and(|found| std::os::unix::fs::MetadataExt::nlink(&found) == 0)
}

#[cfg(not(unix))]
pub(super) fn is_removed(_file: &File) -> bool {
    false
}
