//! Keeping to the run's memory budget: a share of it, and a temporary file for what does not fit.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use samovar_plugin_api::{Error, Host, Result};

/// A share of the memory budget, which goes back when it is dropped.
pub struct Reservation {
    host: Arc<dyn Host>,
    bytes: usize,
}

impl Reservation {
    pub fn new(host: &Arc<dyn Host>) -> Self {
        Self { host: host.clone(), bytes: 0 }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Makes the share exactly `bytes`, unless the budget lacks the difference.
    pub fn resize(&mut self, bytes: usize) -> bool {
        if bytes > self.bytes && !self.host.reserve(bytes - self.bytes) {
            return false;
        }
        self.shrink(bytes);
        self.bytes = bytes;
        true
    }

    /// Makes the share at least `bytes`, unless the budget lacks the difference.
    pub fn cover(&mut self, bytes: usize) -> bool {
        bytes <= self.bytes || self.resize(bytes)
    }

    /// Makes the share at most `bytes`.
    pub fn shrink(&mut self, bytes: usize) {
        if bytes < self.bytes {
            self.host.release(self.bytes - bytes);
            self.bytes = bytes;
        }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.shrink(0);
    }
}

/// Bytes that one thread appends and all threads read. The file is made by the first write, and removed on drop.
pub struct Overflow {
    host: Arc<dyn Host>,
    file: Option<(File, PathBuf)>,
    len: u64,
}

impl Overflow {
    pub fn new(host: &Arc<dyn Host>) -> Self {
        Self { host: host.clone(), file: None, len: 0 }
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    /// Gives the place of `bytes` in the file.
    pub fn append(&mut self, bytes: &[u8]) -> Result<Range<u64>> {
        let (file, path) = match &mut self.file {
            Some(open) => open,
            closed => {
                let path = self.host.temporary_path()?;
                let file = File::options().read(true).append(true).create_new(true).open(&path);
                closed.insert((file.map_err(|cause| failed("create", &path, &cause))?, path))
            }
        };
        file.write_all(bytes).map_err(|cause| failed("write", path, &cause))?;
        let start = self.len;
        self.len += bytes.len() as u64;
        Ok(start..self.len)
    }

    /// Fills `into` from `start` on.
    pub fn read_at(&self, start: u64, into: &mut [u8]) -> Result<()> {
        let Some((file, path)) = &self.file else { return Ok(()) };
        read_exact_at(file, into, start).map_err(|cause| failed("read", path, &cause))
    }

    /// Appends the bytes at `place` to `out`.
    pub fn read(&self, place: Range<u64>, out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        out.resize(start + (place.end - place.start) as usize, 0);
        self.read_at(place.start, &mut out[start..])
    }
}

impl Drop for Overflow {
    fn drop(&mut self) {
        if let Some((_, path)) = self.file.take() {
            // The host removes what is left when the run ends.
            let _ = std::fs::remove_file(path);
        }
    }
}

#[cfg(unix)]
fn read_exact_at(file: &File, into: &mut [u8], start: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, into, start)
}

#[cfg(windows)]
fn read_exact_at(file: &File, into: &mut [u8], start: u64) -> io::Result<()> {
    let mut done = 0;
    while done < into.len() {
        match std::os::windows::fs::FileExt::seek_read(file, &mut into[done..], start + done as u64)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            count => done += count,
        }
    }
    Ok(())
}

fn failed(action: &str, path: &std::path::Path, cause: &io::Error) -> Error {
    Error::io(&format!("{action} the temporary file"), path, cause)
        .with_help("make room there, name another folder in TMPDIR, or raise --memory")
}
