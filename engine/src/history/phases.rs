//! Turns a run's events into a tree of timed phases that stays small however long the run is.
//!
//! What is repeated under one parent, such as a file that runs for each row, is kept singly the first few times, and
//! then summed in one phase.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use samovar_plugin_api::job::ChildKind;
use serde::{Deserialize, Serialize};

use super::record::{blank, kept};
use crate::events::{Ending, Event, Span, Subject};
use crate::{Metrics, StepFigures};

/// How many repeats have a phase of their own, while there are fewer phases than half the limit.
const SINGLY: usize = 10;
const MAX_PHASES: usize = 2000;
/// At either limit every other sample goes, and they are taken half as often.
const STEP_SAMPLES: usize = 120;
const MAX_SAMPLES: usize = 10_000;
const FIRST_SAMPLE_SECONDS: f64 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PhaseKind {
    Job,
    Transformation,
    Entry,
    Load,
    Plan,
    Connect,
    Query,
    Step,
    Commit,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Phase {
    pub kind: PhaseKind,
    pub name: String,
    /// The position of the phase that it is in.
    pub parent: Option<usize>,
    /// In seconds from the start of the run.
    pub start: f64,
    /// Summed over the times that it has ended.
    pub seconds: f64,
    /// How many times it began, how many of them ended with no success, and how many have not ended.
    pub count: u64,
    pub failed: u64,
    pub unfinished: u64,
    /// That of its last failure.
    pub error: Option<String>,
    /// Of a step.
    pub rows: Option<Rows>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Rows {
    pub read: u64,
    pub written: u64,
    pub rejected: u64,
    /// Seconds spent in the step, summed over the threads.
    pub busy: f64,
    pub samples: Vec<Sample>,
}

/// A step's counts, `at` so many seconds into the run.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Sample {
    pub at: f64,
    pub read: u64,
    pub written: u64,
    pub rejected: u64,
}

pub struct Phases {
    pub all: Vec<Phase>,
    pub left_out: u64,
    start: Instant,
    /// The last phase of each parent, kind and name, and how many of them there are.
    latest: HashMap<(Option<usize>, PhaseKind, String), (usize, usize)>,
    /// The phase of each span that has not ended.
    open: HashMap<u64, usize>,
    /// The transformations that are moving rows, by their spans.
    moving: HashMap<u64, Moving>,
    samples: usize,
    sample_seconds: f64,
    sampled_at: f64,
}

struct Moving {
    metrics: Arc<Metrics>,
    /// Each step's phase, and the figures that this has counted already.
    steps: Vec<(Option<usize>, StepFigures)>,
}

impl Phases {
    pub fn new(start: Instant) -> Self {
        let (all, latest, open, moving) = Default::default();
        let sample_seconds = FIRST_SAMPLE_SECONDS;
        Self { all, left_out: 0, start, latest, open, moving, samples: 0, sample_seconds, sampled_at: 0.0 }
    }

    pub fn note(&mut self, span: &Span, event: &Event) {
        match event {
            Event::Began => {
                // What is in a phase that was left out is left out too.
                let parent = span.parent.as_ref().map(|parent| self.open.get(&parent.id).copied());
                let phase = match parent {
                    Some(None) => None,
                    parent => self.begin(parent.flatten(), kind_of(&span.subject), &span.name, span.start),
                };
                self.left_out += u64::from(phase.is_none());
                self.open.extend(phase.map(|phase| (span.id, phase)));
            }
            Event::Planned { metrics, .. } => {
                let Some(&parent) = self.open.get(&span.id) else { return };
                let now = Instant::now();
                let step = |step: StepFigures| {
                    (
                        self.begin(Some(parent), PhaseKind::Step, &step.step, now),
                        StepFigures { finished: false, ..step },
                    )
                };
                let steps: Vec<_> = metrics.figures().into_iter().map(step).collect();
                self.left_out += steps.iter().filter(|(phase, _)| phase.is_none()).count() as u64;
                self.moving.insert(span.id, Moving { metrics: Arc::clone(metrics), steps });
            }
            Event::Ended(ending) => {
                if let Some(mut moving) = self.moving.remove(&span.id) {
                    self.count_rows(&mut moving, Some(ending));
                }
                let Some(phase) = self.open.remove(&span.id).map(|phase| &mut self.all[phase]) else { return };
                phase.seconds += span.start.elapsed().as_secs_f64();
                phase.unfinished -= 1;
                if !ending.success {
                    phase.failed += 1;
                    phase.error = ending.outcome.and_then(|to| Some(kept(&to.failure.as_ref()?.to_string())));
                }
            }
        }
    }

    fn begin(&mut self, parent: Option<usize>, kind: PhaseKind, name: &str, start: Instant) -> Option<usize> {
        let is_sum = matches!(kind, PhaseKind::Query | PhaseKind::Connect | PhaseKind::Load)
            || parent.is_some_and(|parent| self.all[parent].count > 1)
            || self.all.len() >= MAX_PHASES / 2;
        let key = (parent, kind, name.to_owned());
        let at = match self.latest.get(&key).copied() {
            Some((at, known)) if is_sum || known > SINGLY => at,
            _ if self.all.len() >= MAX_PHASES => return None,
            latest => {
                self.latest.insert(key, (self.all.len(), latest.map_or(1, |(_, known)| known + 1)));
                let (name, start) = (kept(name), (start - self.start).as_secs_f64());
                let (seconds, count, failed, unfinished, error, rows) = Default::default();
                self.all.push(Phase { kind, name, parent, start, seconds, count, failed, unfinished, error, rows });
                self.all.len() - 1
            }
        };
        self.all[at].count += 1;
        self.all[at].unfinished += 1;
        Some(at)
    }

    /// Brings the steps up to date, with a sample of each that has moved, if it is time for that.
    pub fn sample(&mut self) {
        let at = self.start.elapsed().as_secs_f64();
        let is_due = at >= self.sampled_at + self.sample_seconds;
        let (mut moving, mut longest) = (std::mem::take(&mut self.moving), 0);
        moving.values_mut().for_each(|moving| self.count_rows(moving, None));
        for phase in moving.values().flat_map(|moving| &moving.steps).filter_map(|(phase, _)| phase.filter(|_| is_due))
        {
            let Rows { read, written, rejected, ref mut samples, .. } = *self.all[phase].rows.get_or_insert_default();
            if samples.last().is_none_or(|last| (last.read, last.written, last.rejected) != (read, written, rejected)) {
                samples.push(Sample { at, read, written, rejected });
                (self.samples, longest) = (self.samples + 1, longest.max(samples.len()));
            }
            self.sampled_at = at;
        }
        self.moving = moving;
        if longest > STEP_SAMPLES || self.samples > MAX_SAMPLES {
            (self.samples, self.sample_seconds) = (0, self.sample_seconds * 2.0);
            for rows in self.all.iter_mut().filter_map(|phase| phase.rows.as_mut()) {
                rows.samples = rows.samples.iter().copied().step_by(2).collect();
                self.samples += rows.samples.len();
            }
        }
    }

    fn count_rows(&mut self, moving: &mut Moving, ending: Option<&Ending>) {
        for ((phase, counted), now) in moving.steps.iter_mut().zip(moving.metrics.figures()) {
            let Some(phase) = phase.map(|phase| &mut self.all[phase]) else { continue };
            let rows = phase.rows.get_or_insert_default();
            rows.read += now.read - counted.read;
            rows.written += now.written - counted.written;
            rows.rejected += now.rejected - counted.rejected;
            rows.busy += now.busy.as_secs_f64() - counted.busy.as_secs_f64();
            phase.seconds += now.elapsed.as_secs_f64() - counted.elapsed.as_secs_f64();
            if let Some(started) = now.started.filter(|_| phase.count == 1) {
                phase.start = (started - self.start).as_secs_f64();
            }
            phase.unfinished -= u64::from(!counted.finished && (now.finished || ending.is_some()));
            if let Some(ending) = ending {
                let mut problems = ending.report.iter().flat_map(|report| &report.problems);
                if let Some(problem) = problems.find(|problem| problem.step.as_ref() == Some(&now.step)) {
                    (phase.failed, phase.error) = (phase.failed + 1, Some(kept(&problem.error.to_string())));
                }
            }
            *counted = now;
        }
    }

    pub fn blank(&mut self) {
        self.all.iter_mut().flat_map(|phase| phase.error.iter_mut().chain([&mut phase.name])).for_each(blank);
    }
}

fn kind_of(subject: &Subject) -> PhaseKind {
    match subject {
        Subject::File(ChildKind::Job, _) => PhaseKind::Job,
        Subject::File(ChildKind::Transformation, _) => PhaseKind::Transformation,
        Subject::Entry => PhaseKind::Entry,
        Subject::Load => PhaseKind::Load,
        Subject::Plan => PhaseKind::Plan,
        Subject::Connect => PhaseKind::Connect,
        Subject::Query => PhaseKind::Query,
        Subject::Commit => PhaseKind::Commit,
    }
}

#[cfg(test)]
mod tests {
    use parking_lot::Mutex;

    use super::*;
    use crate::events::Events;

    /// The phases of an entry that runs a file of each name, with one step that reads two rows.
    fn phases_of(names: impl Iterator<Item = String>) -> Arc<Mutex<Phases>> {
        let phases = Arc::new(Mutex::new(Phases::new(Instant::now())));
        let noted = phases.clone();
        let entry = Events::default().and(move |span, event| noted.lock().note(span, event)).begin(Subject::Entry, "e");
        for name in names {
            let file = entry.begin(Subject::File(ChildKind::Transformation, "t.toml".into()), &name);
            let metrics = Arc::new(Metrics::new(["read".to_owned()]));
            file.tell(&Event::Planned { metrics: &metrics, printing: &Arc::default() });
            metrics.0[0].read.add(2);
            phases.lock().sampled_at = f64::MIN;
            phases.lock().sample();
            file.end(Ending { success: true, ..Ending::default() });
        }
        phases
    }

    #[test]
    fn repeats_are_summed_and_their_samples_thinned() {
        let phases = phases_of(std::iter::repeat_n("t".to_owned(), 5000));
        let all = &phases.lock().all;
        assert_eq!(all.len(), 1 + 2 * (SINGLY + 1));
        assert_eq!(all.iter().filter_map(|phase| Some(phase.rows.as_ref()?.read)).sum::<u64>(), 10_000);
        let sum = all.last().unwrap();
        assert_eq!((sum.count, sum.unfinished), (4990, 0));
        assert!((STEP_SAMPLES / 2..=STEP_SAMPLES).contains(&sum.rows.as_ref().unwrap().samples.len()));
    }

    #[test]
    fn phases_past_the_limit_are_only_counted() {
        let phases = phases_of((0..1500).map(|number| number.to_string()));
        let phases = phases.lock();
        assert_eq!((phases.all.len(), phases.left_out), (MAX_PHASES, 501));
    }
}
