//! The run's one memory budget.

use std::fs::read_to_string;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

/// What a machine is taken to have where it does not say.
const ASSUMED_BYTES: usize = 2 << 30;

pub struct Budget {
    /// Found out on first use, which most runs never come to.
    limit: OnceLock<usize>,
    used: AtomicUsize,
    /// A child run takes all from its caller's, and gives back at its end what its steps have not.
    caller: Option<Arc<Budget>>,
}

impl Budget {
    pub fn new(limit: Option<usize>, caller: Option<Arc<Budget>>) -> Arc<Self> {
        Arc::new(Self { limit: limit.map(OnceLock::from).unwrap_or_default(), used: AtomicUsize::new(0), caller })
    }

    pub fn limit(&self) -> usize {
        let own = || machine_bytes().unwrap_or(ASSUMED_BYTES) / 2;
        *self.limit.get_or_init(|| self.caller.as_ref().map_or_else(own, |caller| caller.limit()))
    }

    pub fn reserve(&self, bytes: usize) -> bool {
        let within = |used: usize| used.checked_add(bytes).filter(|total| *total <= self.limit());
        if !self.caller.as_ref().is_none_or(|caller| caller.reserve(bytes)) {
            return false;
        }
        let is_granted = self.used.fetch_update(Relaxed, Relaxed, within).is_ok();
        if let Some(caller) = self.caller.as_ref().filter(|_| !is_granted) {
            caller.release(bytes);
        }
        is_granted
    }

    pub fn release(&self, bytes: usize) {
        let used = self.used.fetch_update(Relaxed, Relaxed, |used| Some(used.saturating_sub(bytes)));
        self.caller.iter().for_each(|caller| caller.release(bytes.min(used.unwrap_or_default())));
    }
}

impl Drop for Budget {
    fn drop(&mut self) {
        self.release(usize::MAX);
    }
}

/// The least of the machine's memory and its container's limit, as Linux tells them.
fn machine_bytes() -> Option<usize> {
    let installed = read_to_string("/proc/meminfo").ok().and_then(|info| {
        let kibibytes: usize = info.strip_prefix("MemTotal:")?.split_whitespace().next()?.parse().ok()?;
        kibibytes.checked_mul(1024)
    });
    let limits = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];
    limits.iter().filter_map(|path| read_to_string(path).ok()?.trim().parse().ok()).chain(installed).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_child_is_refused_stays_with_its_caller() {
        let caller = Budget::new(Some(100), None);
        let child = Budget::new(Some(10), Some(caller.clone()));
        assert!(child.reserve(8) && !child.reserve(50));
        assert!(caller.reserve(92) && !child.reserve(1));
        drop(child);
        assert!(caller.reserve(8) && !caller.reserve(1));
    }
}
