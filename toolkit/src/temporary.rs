//! A file for what does not fit the memory budget, which cannot outlive the run.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use samovar_plugin_api::{Error, Result};

use crate::offsets::ReadAt;

/// Bytes that any thread can append and read. The file loses its name as soon as it is open, so the system frees it
/// when it is dropped, and also if the process is killed.
pub struct TemporaryFile {
    file: File,
    len: Mutex<u64>,
    /// For messages.
    path: PathBuf,
}

impl TemporaryFile {
    /// `path` comes from [`Host::temporary_path`](samovar_plugin_api::Host::temporary_path).
    pub fn create(path: PathBuf) -> Result<Self> {
        let opened = File::options().read(true).append(true).create_new(true).open(&path);
        let file = opened.and_then(|file| std::fs::remove_file(&path).map(|()| file));
        Ok(Self { file: file.map_err(|cause| failed("create", &path, &cause))?, len: Mutex::new(0), path })
    }

    /// Gives the place of `bytes` in the file.
    pub fn append(&self, bytes: &[u8]) -> Result<Range<u64>> {
        let mut len = self.len.lock();
        (&self.file).write_all(bytes).map_err(|cause| failed("write", &self.path, &cause))?;
        let start = *len;
        *len += bytes.len() as u64;
        Ok(start..*len)
    }

    /// Fills `into` from `start` on.
    pub fn read_at(&self, start: u64, into: &mut [u8]) -> Result<()> {
        self.file.read_exact_at(into, start).map_err(|cause| failed("read", &self.path, &cause))
    }
}

fn failed(action: &str, path: &Path, cause: &io::Error) -> Error {
    Error::io(&format!("{action} the temporary file"), path, cause)
        .with_help("make room there, name another folder in TMPDIR, or raise --memory")
}
