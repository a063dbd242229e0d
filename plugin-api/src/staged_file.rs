//! A file that a writer fills, and that appears only if the run succeeds.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::{Error, Host, Result, Staging};

/// The open [staged copy](Host::stage_file) of an output file. A run that fails leaves the target as it was.
///
/// It has no buffer, so write a batch at a time. See [`Ordered`](crate::Ordered) for an example.
pub struct StagedFile {
    file: File,
    target: PathBuf,
}

impl StagedFile {
    /// Starts a file that will replace `target`.
    pub fn create(host: &dyn Host, target: &Path) -> Result<Self> {
        Self::open(host, target, Staging::default())
    }

    /// As [`create`](Self::create), but it may append, or make missing folders.
    pub fn open(host: &dyn Host, target: &Path, staging: Staging) -> Result<Self> {
        let file = File::options().append(true).open(host.stage_file(target, staging)?);
        Ok(Self { file: file.map_err(|cause| Error::io("write", target, &cause))?, target: target.to_owned() })
    }

    /// Adds all of `bytes` at the end.
    pub fn write(&mut self, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.file.write_all(bytes.as_ref()).map_err(|cause| Error::io("write", &self.target, &cause))
    }
}
