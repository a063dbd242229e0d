//! Tells the server how a run is doing, from inside the run's process.
//!
//! An update that cannot be written means that the server has ended, and the run is then stopped as by the user.

use std::io::{Write, stderr};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use parking_lot::Mutex;
use samovar_designer_api::{self as api, Drawing, RunStatus};
use samovar_engine::events::{self, Event, Span, Subject};
use samovar_engine::history::{Line, Notes, PhaseKind};
use samovar_engine::job::{Finished, cause};
use samovar_engine::{Document, Report, Settings, blank_secrets};
use samovar_plugin_api::{Error, LogLevel};

use super::messages::{Ending, Log, MARK, Update};
use crate::analysis;

const TICK: Duration = Duration::from_millis(150);
/// How long a run whose server has ended may take to stop by itself.
const ORPHAN_GRACE: Duration = Duration::from_secs(10);

pub struct Reporter {
    drawing: Drawing,
    level: LogLevel,
    cancel: Arc<AtomicBool>,
    notes: OnceLock<Notes>,
    lines: Mutex<Log>,
    /// The number of the last line that was sent. Whoever sends holds this, so that updates stay in order.
    sent: Mutex<u64>,
    /// Of each entry of the first job, the error of its last turn.
    failures: Mutex<IndexMap<String, Error>>,
}

impl Reporter {
    /// Takes the events of `settings`, and its messages up to `level`.
    pub fn new(drawing: Drawing, level: LogLevel, settings: &mut Settings) -> Arc<Self> {
        let (notes, lines, sent, failures) = Default::default();
        let reporter = Arc::new(Self { drawing, level, cancel: settings.cancel.clone(), notes, lines, sent, failures });
        let observer = reporter.clone();
        settings.log = Some(reporter.log());
        settings.shows_failing_row = true;
        settings.events = std::mem::take(&mut settings.events).and(move |span, event| observer.observe(span, event));
        reporter
    }

    pub fn log(self: &Arc<Self>) -> samovar_engine::Log {
        let reporter = self.clone();
        Arc::new(move |level, source, message| reporter.say(level, source, message))
    }

    fn say(&self, level: LogLevel, source: &str, message: &str) {
        if level <= self.level {
            let line = Line::new(level, source, message);
            self.lines.lock().add(line, 0);
        }
    }

    fn observe(&self, span: &Span, event: &Event) {
        let Event::Ended(events::Ending { outcome: Some(outcome), .. }) = event else { return };
        if span.subject == Subject::Entry && span.parent.as_ref().is_some_and(|job| job.parent.is_none()) {
            let mut failures = self.failures.lock();
            failures.shift_remove(&span.name);
            // Some entries hand on the failure of one before them.
            let own = outcome.failure.as_ref().filter(|failure| failures.values().all(|known| known != *failure));
            failures.extend(own.map(|failure| (span.name.clone(), failure.clone())));
        }
    }

    /// Sends updates from now until the process ends.
    pub fn watch(self: Arc<Self>, notes: Notes) {
        self.notes.get_or_init(|| notes.clone());
        std::thread::spawn(move || {
            while self.send(None) {
                std::thread::sleep(TICK);
            }
            self.cancel.store(true, Relaxed);
            let commits = || notes.figures().phases.iter().any(|it| it.kind == PhaseKind::Commit && it.unfinished > 0);
            let orphaned = Instant::now();
            while orphaned.elapsed() < ORPHAN_GRACE || commits() {
                std::thread::sleep(TICK);
            }
            std::process::exit(1);
        });
    }

    /// Whether the server is still there.
    fn send(&self, ending: Option<Ending>) -> bool {
        let mut sent = self.sent.lock();
        let lines = self.lines.lock().after(*sent);
        *sent = lines.last().map_or(*sent, |line| line.number);
        let update = Update { figures: self.notes.get().map(Notes::figures).unwrap_or_default(), lines, ending };
        let json = serde_json::to_string(&update).unwrap_or_default();
        stderr().write_all(format!("{MARK}{json}\n").as_bytes()).is_ok()
    }

    pub fn finish(&self, result: &Result<Finished, Report>) {
        let run = self.notes.get().map(|notes| notes.figures().run).unwrap_or_default();
        let (status, verdict) = match result {
            Ok(finished) if finished.outcome.success => (RunStatus::Succeeded, "done in"),
            _ if self.cancel.load(Relaxed) => (RunStatus::Stopped, "stopped after"),
            _ => (RunStatus::Failed, "failed after"),
        };
        let mut problems = self.problems_of_entries();
        match result {
            _ if status == RunStatus::Stopped => problems.clear(),
            Err(report) => {
                self.say(LogLevel::Error, &run.name, &report.as_message());
                problems.extend(analysis::problems(report, &self.drawing));
            }
            Ok(Finished { outcome, checkpoint, .. }) if !outcome.success => {
                let message = blank_secrets(&cause(outcome)).into_owned();
                if outcome.failure.is_none() {
                    self.say(LogLevel::Error, &run.name, &message);
                }
                if problems.is_empty() {
                    let entry = checkpoint.as_ref().and_then(|place| self.node(place.entries().first()?));
                    problems.push(api::Problem { node: entry, message, ..api::Problem::default() });
                }
            }
            Ok(_) => {}
        }
        self.say(LogLevel::Info, &run.name, &format!("{verdict} {:.3} s", run.seconds));
        self.send(Some(Ending { status, problems }));
    }

    fn problems_of_entries(&self) -> Vec<api::Problem> {
        let failures = self.failures.lock();
        let errors =
            failures.iter().flat_map(|(entry, all)| all.clone().split().into_iter().map(move |to| (entry, to)));
        let retold = errors.flat_map(|(entry, mut error)| {
            // The canvas shows which entry it is.
            error.trail.pop_if(|place| place.ends_with(&format!("entry `{entry}`")));
            let problems = analysis::problems(&Document::default().fault(error), &self.drawing).into_iter();
            problems.map(move |problem| api::Problem { node: self.node(entry), ..problem })
        });
        retold.collect()
    }

    fn node(&self, name: &str) -> Option<String> {
        self.drawing.nodes.iter().find(|node| node.name == name).map(|node| node.id.clone())
    }
}
