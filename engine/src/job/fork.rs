//! Runs branches side by side, and adds up their outcomes in the order of their hops.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::{Builder, Scope};

use parking_lot::Mutex;
use samovar_plugin_api::Error;
use samovar_plugin_api::job::{LineCounts, Outcome, ResultRows};

use super::run::Running;
use super::task::{Fork, Task};
use super::walk::Walked;
use crate::host::{Snapshot, concatenated, each_once};
use crate::run::STACK_BYTES;

/// How many branches of a process have a thread of their own. Further ones wait for one of their fork to end.
const MAX_THREADS: usize = 256;
/// How many forks may wait for each other.
const MAX_DEPTH: usize = 100;

static THREADS: AtomicUsize = AtomicUsize::new(0);

/// What a branch knows of its fork.
pub(super) struct Branch<'a> {
    depth: usize,
    start: &'a dyn Fn(Vec<Vec<Task>>),
}

impl Branch<'_> {
    /// Has the fork wait for these branches too.
    pub fn split(&self, branches: Vec<Vec<Task>>) {
        (self.start)(branches);
    }
}

struct Forking<'a> {
    job: &'a Running<'a>,
    depth: usize,
    before: &'a Outcome,
    /// Each with the position of the hop that it comes from.
    waiting: Mutex<VecDeque<(usize, Vec<Task>)>>,
    ends: Vec<Mutex<End>>,
    variables: Mutex<Option<Snapshot>>,
}

/// What all the branches that come from one hop have come to.
#[derive(Default)]
struct End {
    outcome: Outcome,
    /// Unless they are those from before the fork.
    rows: Option<ResultRows>,
    left: Vec<Vec<Task>>,
}

impl Running<'_> {
    pub(super) fn fork(&self, Fork { before, branches, .. }: Fork, within: Option<&Branch>) -> Walked {
        let depth = within.map_or(1, |branch| branch.depth + 1);
        if depth > MAX_DEPTH {
            let error = Error::new(format!("parallel branches wait for each other more than {MAX_DEPTH} deep"));
            let outcome = self.give_up(error.with_help("let no loop lead back to the entry that starts them"));
            return Walked { outcome, ..Walked::default() };
        }
        let (ends, waiting, variables) =
            (branches.iter().map(|_| Mutex::default()).collect(), Mutex::default(), Mutex::default());
        let forking = Forking { job: self, depth, before: &before, waiting, ends, variables };
        std::thread::scope(|scope| {
            forking.start(scope, branches.into_iter().enumerate());
            forking.work(scope);
        });
        let Forking { ends, variables, .. } = forking;
        let mut outcome = Outcome { lines: LineCounts::default(), ..before.clone() };
        let (mut rows, mut branches) = (Vec::new(), Vec::new());
        for end in ends.into_iter().map(Mutex::into_inner) {
            add(&mut outcome, end.outcome);
            rows.extend(end.rows);
            branches.extend(end.left);
        }
        outcome.success &= outcome.errors == 0;
        // Rows with other fields cannot be put together, and those of the last branch stand, as if it had run last.
        outcome.rows = concatenated(&rows).or(rows.pop()).unwrap_or(outcome.rows);
        let before = Outcome { success: true, errors: 0, failure: None, ..before };
        let left = (!branches.is_empty()).then_some(Task::Together(Fork { before, branches, trouble: None }));
        Walked { outcome, left: left.into_iter().collect(), variables: variables.into_inner() }
    }
}

impl Forking<'_> {
    /// The thread that calls this takes one of the branches itself.
    fn start<'s>(&'s self, scope: &'s Scope<'s, '_>, branches: impl ExactSizeIterator<Item = (usize, Vec<Task>)>) {
        let count = branches.len();
        self.waiting.lock().extend(branches);
        for _ in 1..count {
            let work = move || {
                self.work(scope);
                THREADS.fetch_sub(1, Relaxed);
            };
            let is_allowed = THREADS.fetch_add(1, Relaxed) < MAX_THREADS;
            if !(is_allowed && Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).is_ok()) {
                THREADS.fetch_sub(1, Relaxed);
            }
        }
    }

    fn work<'s>(&'s self, scope: &'s Scope<'s, '_>) {
        let next = || self.waiting.lock().pop_front();
        while let Some((hop, tasks)) = next() {
            let start = |branches: Vec<_>| self.start(scope, branches.into_iter().map(|tasks| (hop, tasks)));
            let Walked { outcome, left, variables } =
                self.job.walk(tasks, Some(&Branch { depth: self.depth, start: &start }));
            let mut end = self.ends[hop].lock();
            if !left.is_empty() && (outcome.errors > 0 || self.job.is_stopping()) {
                end.left.push(left);
                let mut latest = self.variables.lock();
                *latest = variables.or(latest.take());
            }
            let (rows, before) = (&outcome.rows, &self.before.rows);
            if rows.batch.len > 0 && (rows.batch.len, &rows.batch.columns) != (before.batch.len, &before.batch.columns)
            {
                end.rows = Some(rows.clone());
            }
            add(&mut end.outcome, outcome);
        }
    }
}

fn add(total: &mut Outcome, part: Outcome) {
    total.errors = total.errors.saturating_add(part.errors);
    total.lines += part.lines;
    total.files = each_once(std::mem::take(&mut total.files).into_iter().chain(part.files));
    total.failure = total.failure.take().or(part.failure);
    if part.exit_status != 0 {
        total.exit_status = part.exit_status;
    }
}
