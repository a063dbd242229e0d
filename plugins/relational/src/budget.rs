//! Keeping to the run's memory budget: a share of it, and a temporary file for what does not fit.

use std::ops::Range;
use std::sync::Arc;

use samovar_plugin_api::{Host, LogLevel, Result};
use samovar_toolkit::temporary::TemporaryFile;

/// So many bytes need no share of the budget.
pub const NEGLIGIBLE: usize = 1 << 20;

pub fn warn_of_excess(host: &dyn Host, what: &str) {
    host.log(LogLevel::Warning, &format!("{what} takes more memory than the budget has left"));
}

/// A share of the memory budget, which goes back when it is dropped.
pub struct Reservation {
    host: Arc<dyn Host>,
    bytes: usize,
    warned: bool,
}

impl Reservation {
    pub fn new(host: &Arc<dyn Host>) -> Self {
        Self { host: host.clone(), bytes: 0, warned: false }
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

    /// For `what` must be in memory: takes more of the budget if there is any, and otherwise warns, once.
    pub fn insist(&mut self, bytes: usize, what: &str) {
        if !self.cover(bytes) && bytes > NEGLIGIBLE && !std::mem::replace(&mut self.warned, true) {
            warn_of_excess(&*self.host, what);
        }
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

/// Bytes that one thread appends and all threads read. The file is made by the first write.
pub struct Overflow {
    host: Arc<dyn Host>,
    file: Option<TemporaryFile>,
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
        let file = match &mut self.file {
            Some(open) => open,
            closed => closed.insert(TemporaryFile::create(self.host.temporary_path()?)?),
        };
        file.append(bytes).inspect(|place| self.len = place.end)
    }

    /// Fills `into` from `start` on.
    pub fn read_at(&self, start: u64, into: &mut [u8]) -> Result<()> {
        self.file.as_ref().map_or(Ok(()), |file| file.read_at(start, into))
    }

    /// Appends the bytes at `place` to `out`.
    pub fn read(&self, place: Range<u64>, out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        out.resize(start + (place.end - place.start) as usize, 0);
        self.read_at(place.start, &mut out[start..])
    }
}
