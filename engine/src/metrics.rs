//! What each step has done so far. Any thread can read it while the run goes on.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use samovar_plugin_api::job::LineCounts;
use serde::{Deserialize, Serialize};

pub struct Metrics(pub(crate) Vec<StepMetrics>);

/// The counters of one step, over all its copies. They are touched once a batch.
#[derive(Default)]
pub(crate) struct StepMetrics {
    pub name: String,
    pub read: Counter,
    pub written: Counter,
    pub rejected: Counter,
    /// Known once the run has begun.
    pub role: OnceLock<Role>,
    busy_nanos: AtomicU64,
    started: OnceLock<Instant>,
    finished: Mutex<Option<Instant>>,
}

/// What a step has to do with files and databases.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Source,
    Writer,
    Inner,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Counts {
    pub read: u64,
    pub written: u64,
    pub rejected: u64,
    pub busy_nanos: u64,
}

#[derive(Default)]
pub(crate) struct Counter(AtomicU64);

/// One step's figures at one moment.
#[derive(Clone, Debug, PartialEq)]
pub struct StepFigures {
    pub step: String,
    /// Rows that came in, from other steps or from outside.
    pub read: u64,
    /// Rows that went out, not counting rejected ones.
    pub written: u64,
    pub rejected: u64,
    /// The same rows as Kettle counts them, with those from and to the outside apart.
    pub lines: LineCounts,
    pub started: Option<Instant>,
    /// From its start to its end, or to now.
    pub elapsed: Duration,
    /// Time spent in the step, summed over the threads.
    pub busy: Duration,
    pub finished: bool,
}

impl StepFigures {
    pub fn rows_per_second(&self) -> f64 {
        self.read.max(self.written) as f64 / self.elapsed.as_secs_f64().max(1e-9)
    }
}

impl Metrics {
    pub(crate) fn new(steps: impl IntoIterator<Item = String>) -> Self {
        Self(steps.into_iter().map(|name| StepMetrics { name, ..StepMetrics::default() }).collect())
    }

    /// The figures of the steps that run, with each after those that feed it.
    pub fn figures(&self) -> Vec<StepFigures> {
        self.0.iter().map(StepMetrics::figures).collect()
    }
}

impl Counter {
    pub fn add(&self, rows: usize) {
        self.0.fetch_add(rows as u64, Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

impl StepMetrics {
    /// Counts `work` as time spent in the step.
    pub fn timed<T>(&self, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        self.started.get_or_init(|| start);
        let result = work();
        self.busy_nanos.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
        result
    }

    /// Adds what a task has done of the step.
    pub fn add(&self, counts: &Counts) {
        self.read.add(counts.read as usize);
        self.written.add(counts.written as usize);
        self.rejected.add(counts.rejected as usize);
        self.busy_nanos.fetch_add(counts.busy_nanos, Relaxed);
    }

    pub fn counts(&self) -> Counts {
        let (read, written, rejected) = (self.read.get(), self.written.get(), self.rejected.get());
        Counts { read, written, rejected, busy_nanos: self.busy_nanos.load(Relaxed) }
    }

    pub fn finish(&self) {
        *self.finished.lock() = Some(Instant::now());
    }

    fn figures(&self) -> StepFigures {
        let finished = *self.finished.lock();
        let end = finished.unwrap_or_else(Instant::now);
        let (read, written, rejected) = (self.read.get(), self.written.get(), self.rejected.get());
        let inner = LineCounts { read, written, rejected, ..LineCounts::default() };
        StepFigures {
            step: self.name.clone(),
            read,
            written,
            rejected,
            lines: match self.role.get() {
                Some(Role::Source) => LineCounts { input: read, read: 0, ..inner },
                Some(Role::Writer) => LineCounts { output: read.saturating_sub(rejected), ..inner },
                Some(Role::Inner) | None => inner,
            },
            started: self.started.get().copied(),
            elapsed: self.started.get().map_or(Duration::ZERO, |start| end.saturating_duration_since(*start)),
            busy: Duration::from_nanos(self.busy_nanos.load(Relaxed)),
            finished: finished.is_some(),
        }
    }
}
