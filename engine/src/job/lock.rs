//! Keeps an exclusive job from running beside itself. The locks are the system's, so they end with their process.
//!
//! They are taken where the job is, since cron, a service and a terminal need not agree on any other folder. One is on a
//! hidden file beside the job, and outlasts a new version of it. The other is on the job's own file, for users who may
//! not write to its folder.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use samovar_plugin_api::{Error, Result};
use samovar_toolkit::drafts::Marker;

pub(super) struct Lock {
    _job: Option<File>,
    _marker: Option<Marker>,
}

impl Lock {
    pub fn take(job: &Path) -> Result<Self> {
        let real = job.canonicalize().ok();
        let path = real.as_deref().map_or_else(|| apart(job), beside);
        let (mut lock, failure) = match Marker::try_take(&path) {
            Ok(marker) => (Self { _job: None, _marker: Some(marker) }, None),
            Err(TryLockError::WouldBlock) => return Err(is_running()),
            Err(TryLockError::Error(cause)) => (Self { _job: None, _marker: None }, Some(cause)),
        };
        // On other systems this lock would keep everybody from reading the job.
        match (real.filter(|_| cfg!(unix)).map(|real| locked(File::open(real))), failure) {
            (Some(Ok(file)), _) => lock._job = Some(file),
            (Some(Err(TryLockError::WouldBlock)), _) => return Err(is_running()),
            (_, Some(cause)) => return Err(Error::io("lock", &path, &cause)),
            (_, None) => {}
        }
        Ok(lock)
    }
}

fn is_running() -> Error {
    Error::new("the job is exclusive, and another run of it is going on").with_key("exclusive")
}

fn beside(job: &Path) -> PathBuf {
    job.with_file_name(format!(".{}.lock", job.file_name().unwrap_or_default().to_string_lossy()))
}

/// For a job that is in a repository, and no file.
fn apart(job: &Path) -> PathBuf {
    // FNV-1a, which unlike the standard hasher is the same in every build.
    let mix = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
    let hash = job.as_os_str().as_encoded_bytes().iter().fold(0xcbf2_9ce4_8422_2325, mix);
    let folder = if cfg!(unix) { "/tmp".into() } else { std::env::temp_dir() };
    folder.join(format!(".samovar-{hash:016x}.lock"))
}

fn locked(file: io::Result<File>) -> Result<File, TryLockError> {
    let file = file.map_err(TryLockError::Error)?;
    file.try_lock().map(|()| file)
}
