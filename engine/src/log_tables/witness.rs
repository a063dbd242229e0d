//! Hears the messages of a run, and how its steps or entries end.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use samovar_plugin_api::LogLevel;
use samovar_plugin_api::job::{LineCounts, Outcome};

use crate::events::{Event, Span, Subject};
use crate::{Finished, Report, Settings, blank_secrets};

/// How many of the last messages are kept.
const MAX_LINES: usize = 5000;

/// How a step, a turn of an entry or the whole run has ended.
#[derive(Default)]
pub struct Part {
    pub name: String,
    pub lines: LineCounts,
    pub errors: u64,
    pub success: bool,
    pub result_rows: u64,
    pub result_files: u64,
    pub log: String,
    /// In milliseconds, if it was before the end of the run.
    pub ended: Option<i64>,
}

impl Part {
    fn of(name: &str, outcome: &Outcome) -> Self {
        Self {
            name: name.to_owned(),
            lines: outcome.lines,
            errors: outcome.errors,
            success: outcome.success,
            result_rows: outcome.rows.batch.len as u64,
            result_files: outcome.files.len() as u64,
            ..Self::default()
        }
    }
}

#[derive(Default)]
pub struct Witness {
    /// The span of the file, which is the first to begin.
    file: OnceLock<u64>,
    parts: Mutex<Vec<Part>>,
    /// Each with the step or entry that it is from.
    lines: Mutex<VecDeque<(String, String)>>,
}

impl Witness {
    pub fn listen(settings: &mut Settings) -> Arc<Self> {
        let witness = Arc::new(Self::default());
        let (hears, sees, outer) = (witness.clone(), witness.clone(), settings.log.take());
        settings.log = Some(Arc::new(move |level, source, message| {
            if level <= LogLevel::Info {
                hears.note(source, message);
            }
            outer.iter().for_each(|log| log(level, source, message));
        }));
        settings.events = std::mem::take(&mut settings.events).and(move |span, event| sees.see(span, event));
        witness
    }

    fn note(&self, source: &str, message: &str) {
        let line = format!(
            "{} - {source} - {}\n",
            jiff::ZonedDateTime::now().strftime("%Y/%m/%d %H:%M:%S"),
            blank_secrets(message)
        );
        let mut lines = self.lines.lock();
        if lines.len() == MAX_LINES {
            lines.pop_front();
        }
        lines.push_back((source.to_owned(), line));
    }

    fn see(&self, span: &Span, event: &Event) {
        let (file, Event::Ended(ending)) = (*self.file.get_or_init(|| span.id), event) else { return };
        if span.id == file {
            let failed = |step: &str| {
                ending.report.iter().flat_map(|it| &it.problems).any(|it| it.step.as_deref() == Some(step))
            };
            let steps = ending.metrics.iter().flat_map(|metrics| metrics.figures());
            let part = |step: crate::StepFigures| Part {
                errors: failed(&step.step).into(),
                name: step.step,
                lines: step.lines,
                ..Part::default()
            };
            self.parts.lock().extend(steps.map(part));
        } else if span.subject == Subject::Entry && span.parent.as_ref().is_some_and(|parent| parent.id == file) {
            let part = |outcome| Part { ended: Some(super::now()), ..Part::of(&span.name, outcome) };
            self.parts.lock().extend(ending.outcome.map(part));
        }
    }

    /// That of the whole run, and those of its parts.
    pub fn account(&self, ran: &Result<Finished, Report>) -> (Part, Vec<Part>) {
        let whole = match ran {
            // Kettle counts a job that ends false as one error.
            Ok(Finished { outcome, .. }) => {
                Part { errors: outcome.errors.max((!outcome.success).into()), ..Part::of("", outcome) }
            }
            Err(report) => {
                self.note("ERROR", &report.as_message());
                Part { errors: 1, ..Part::default() }
            }
        };
        let lines = self.lines.lock();
        let log = |of: Option<&str>| {
            lines.iter().filter(|(source, _)| of.is_none_or(|of| of == source)).map(|(_, line)| &**line).collect()
        };
        let parts =
            std::mem::take(&mut *self.parts.lock()).into_iter().map(|part| Part { log: log(Some(&part.name)), ..part });
        (Part { log: log(None), ..whole }, parts.collect())
    }
}
