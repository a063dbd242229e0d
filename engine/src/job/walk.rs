//! Follows the hops of one branch, each to its very end before the next. The tasks wait on a list, so that a loop needs
//! neither stack nor memory.

use std::sync::Arc;

use samovar_plugin_api::LogLevel;
use samovar_plugin_api::job::Outcome;

use super::attempt::Attempt;
use super::fork::Branch;
use super::run::Running;
use super::task::{Fork, Task, Trouble, Visit};
use crate::host::Snapshot;

/// How a branch ended.
#[derive(Default)]
pub(super) struct Walked {
    /// That of the last entry.
    pub outcome: Outcome,
    /// What has failed or was never reached, in order.
    pub left: Vec<Task>,
    /// As they were at the last failure.
    pub variables: Option<Snapshot>,
}

#[derive(Default)]
struct Walk {
    walked: Walked,
    /// The next is the last.
    waiting: Vec<Task>,
    /// Those that are among the tasks left.
    troubles: Vec<Arc<Trouble>>,
    /// That of the last entry, if it ended its branch false with no error.
    unmet: Option<Arc<Trouble>>,
    /// The entries whose errors have ended a branch.
    failed: Vec<usize>,
}

impl Walk {
    fn leave(&mut self, trouble: Arc<Trouble>) {
        if !self.troubles.iter().any(|known| known.visit.entry == trouble.visit.entry) {
            self.walked.left.push(Task::Entry(trouble.visit.clone()));
            self.walked.variables = Some(trouble.variables.clone());
            self.troubles.push(trouble);
        }
    }

    /// Leaves the tasks that were not reached. One that only follows from a failure gives way to that.
    fn leave_the_rest(&mut self) {
        while let Some(task) = self.waiting.pop() {
            let is_left = |trouble| self.troubles.iter().any(|known| Arc::ptr_eq(known, trouble));
            match task.trouble().filter(|trouble| trouble.is_error || is_left(trouble)) {
                Some(trouble) => self.leave(trouble.clone()),
                None => self.walked.left.push(task),
            }
        }
    }
}

impl Running<'_> {
    /// `branch` is the one of a fork that these tasks make up.
    pub(super) fn walk(&self, mut tasks: Vec<Task>, branch: Option<&Branch>) -> Walked {
        tasks.reverse();
        let mut walk = Walk { waiting: tasks, ..Walk::default() };
        walk.walked.outcome.success = true;
        while let Some(task) = walk.waiting.pop_if(|_| !self.is_stopping()) {
            walk.unmet = None;
            match (task, branch) {
                (Task::Entry(visit), _) => self.visit(visit, &mut walk),
                // Nothing here waits for them, so they join the fork above, and a loop through it stays flat.
                (Task::Together(fork), Some(branch)) if walk.waiting.is_empty() && fork.before.errors == 0 => {
                    branch.split(fork.branches);
                }
                (Task::Together(fork), _) => {
                    let trouble = fork.trouble.clone().filter(|trouble| trouble.is_error);
                    let joined = self.fork(fork, branch);
                    match trouble.filter(|_| !joined.left.is_empty() || joined.outcome.errors > 0) {
                        Some(trouble) => walk.leave(trouble),
                        None => walk.walked.left.extend(joined.left),
                    }
                    walk.walked.variables = joined.variables.or(walk.walked.variables);
                    walk.walked.outcome = joined.outcome;
                }
            }
        }
        if self.is_stopping() {
            walk.leave_the_rest();
        } else if walk.walked.outcome.errors == 0 && !walk.failed.is_empty() {
            let (level, message) = if self.loaded.job.forget_failed_branches {
                (LogLevel::Warning, "its branch has failed, but a later one has not, and only the last outcome counts")
            } else {
                (walk.walked.outcome.success, walk.walked.outcome.errors) = (false, 1);
                (LogLevel::Error, "its branch has failed, so the job does")
            };
            walk.failed.iter().for_each(|entry| self.log(level, self.name_of(*entry), message));
        }
        if let Some(trouble) = walk.unmet.take().filter(|_| branch.is_none()) {
            walk.leave(trouble);
        }
        walk.walked
    }

    fn visit(&self, visit: Visit, walk: &mut Walk) {
        let (entries, index) = (&self.loaded.job.entries, visit.entry);
        let mut attempt = self.take_turn(&visit);
        let trouble = self.trouble(visit, &mut attempt);
        let Attempt { outcome, stops_job, has_erred, .. } = attempt;
        if stops_job {
            self.stop(&outcome);
        }
        let is_cut_short = stops_job || (has_erred || !outcome.success) && self.is_stopping();
        let next = entries[index].next(outcome.success).filter(|_| !is_cut_short);
        let visit =
            |entry| Task::Entry(Visit { entry, handed: outcome.clone(), trouble: trouble.clone(), ..Visit::default() });
        let next: Vec<Task> = next.filter_map(|name| entries.get_index_of(name)).map(visit).collect();
        match (next.len(), trouble) {
            (0, Some(trouble)) if is_cut_short || outcome.errors > 0 => {
                if !walk.failed.contains(&trouble.visit.entry) {
                    walk.failed.push(trouble.visit.entry);
                }
                walk.leave(trouble);
            }
            (0, trouble) => walk.unmet = trouble.filter(|_| !outcome.success),
            (2.., trouble) if entries[index].parallel => {
                let branches = next.into_iter().map(|task| vec![task]).collect();
                walk.waiting.push(Task::Together(Fork { before: outcome.clone(), branches, trouble }));
            }
            _ => walk.waiting.extend(next.into_iter().rev()),
        }
        walk.walked.outcome = outcome;
    }

    /// What the entries after this one have behind them.
    fn trouble(&self, mut visit: Visit, attempt: &mut Attempt) -> Option<Arc<Trouble>> {
        let is_well = |outcome: &Outcome| outcome.success && outcome.errors == 0;
        if let Some(earlier) = visit.trouble.take().filter(|earlier| earlier.visit.entry != visit.entry) {
            let is_back = self.main_line(earlier.visit.entry)[visit.entry];
            let stands = match earlier.is_error {
                true => !(is_back && (is_well(&visit.handed) || is_well(&attempt.outcome))),
                false if attempt.has_erred => attempt.stops_job,
                false if attempt.is_condition => false,
                false => !(is_back && attempt.outcome.success),
            };
            if stands {
                return Some(earlier);
            }
        }
        (!is_well(&attempt.outcome) || attempt.is_condition).then(|| {
            let visit = Visit { inside: std::mem::take(&mut attempt.inside), ..visit };
            Arc::new(Trouble { visit, is_error: attempt.has_erred, variables: self.resources.snapshot() })
        })
    }

    /// For each entry, whether `from` leads to it when every outcome is true.
    fn main_line(&self, from: usize) -> &[bool] {
        let entries = &self.loaded.job.entries;
        self.main_lines[from].get_or_init(|| {
            let (mut reached, mut waiting) = (vec![false; entries.len()], vec![from]);
            while let Some(entry) = waiting.pop() {
                let next = entries[entry].next(true).filter_map(|name| entries.get_index_of(name));
                waiting.extend(next.filter(|next| !std::mem::replace(&mut reached[*next], true)));
            }
            reached
        })
    }
}
