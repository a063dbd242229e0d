//! Whether a run should go on, for what waits outside the scheduler: statements, sessions and child runs.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// How long the rows before a bad one get to show an earlier error, or to leave their rejects.
const GRACE: Duration = Duration::from_secs(1);

pub struct Stop {
    cancel: Arc<AtomicBool>,
    /// When work that is still under way stops being worth the wait, once a step has failed.
    deadline: Mutex<Option<Instant>>,
    caller: Option<Arc<Stop>>,
    /// It is that of a job's entry, whose files are stopped as if by the user once it is due.
    is_entry: bool,
}

impl Stop {
    pub fn new(cancel: Arc<AtomicBool>, caller: Option<Arc<Stop>>) -> Arc<Self> {
        Arc::new(Self { cancel, deadline: Mutex::default(), caller, is_entry: false })
    }

    pub fn for_entry(job: &Arc<Stop>, deadline: Option<Instant>) -> Arc<Self> {
        let (cancel, caller) = (job.cancel.clone(), Some(job.clone()));
        Arc::new(Self { cancel, deadline: Mutex::new(deadline), caller, is_entry: true })
    }

    /// A step has failed, though perhaps on a row that nothing wants.
    pub fn expect_failure(&self) {
        self.deadline.lock().get_or_insert_with(|| Instant::now() + GRACE);
    }

    pub fn forget_failure(&self) {
        self.deadline.lock().take_if(|deadline| *deadline > Instant::now());
    }

    pub fn fail(&self) {
        *self.deadline.lock() = Some(Instant::now());
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancel.load(Relaxed) || self.entry().is_some_and(Self::is_due)
    }

    /// That of the nearest entry which this run is, or is within.
    fn entry(&self) -> Option<&Self> {
        if self.is_entry { Some(self) } else { self.caller.as_ref()?.entry() }
    }

    /// The run is likely to fail, so nothing more should become final.
    pub fn is_near(&self) -> bool {
        self.is_due() || self.deadline.lock().is_some()
    }

    /// The run or one of its callers has failed, or the user has stopped them.
    pub fn is_due(&self) -> bool {
        let has_failed = self.deadline.lock().is_some_and(|deadline| deadline <= Instant::now());
        has_failed || self.cancel.load(Relaxed) || self.caller.as_ref().is_some_and(|caller| caller.is_due())
    }

    /// That of the nearest entry, or else of the run which was started first.
    pub fn root(self: &Arc<Self>) -> &Arc<Self> {
        self.caller.as_ref().filter(|_| !self.is_entry).map_or(self, |caller| caller.root())
    }
}
