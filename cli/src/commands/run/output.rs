//! All that `run` writes on standard error, in either format.

use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use clap::ValueEnum;
use samovar_engine::events::{Ending, Event, Span, Subject};
use samovar_engine::{Log, Settings, printable};
use samovar_plugin_api::LogLevel;
use serde_json::{Value, json};

use crate::fault::Fault;
use crate::log::{JsonLog, label, narrate, plain, prefix};
use crate::progress::{Progress, metrics_table};

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    /// One object a line
    Json,
}

pub struct Output {
    sink: Sink,
    /// Show the metrics of each transformation that ends.
    metrics: bool,
    /// Known once the project's file is read.
    level: OnceLock<LogLevel>,
    start: Instant,
}

enum Sink {
    Text(Progress),
    Json(JsonLog),
}

impl Output {
    pub fn new(format: Format, metrics: bool) -> Self {
        let sink = match format {
            Format::Text => Sink::Text(Progress::new()),
            Format::Json => Sink::Json(JsonLog::default()),
        };
        Self { sink, metrics, level: OnceLock::new(), start: Instant::now() }
    }

    pub fn set_run(&self, id: Option<&str>, file: &Path) {
        if let Sink::Json(json) = &self.sink {
            json.set_run(id, file);
        }
    }

    /// Takes the run's messages up to `level`, and its events.
    pub fn listen(self: &Arc<Self>, settings: &mut Settings, level: LogLevel) {
        self.level.get_or_init(|| level);
        let (logger, observer) = (self.clone(), self.clone());
        let log: Log = Arc::new(move |level, source, message| logger.log(level, source, message));
        settings.log = Some(log.clone());
        settings.events = std::mem::take(&mut settings.events).and(move |span, event| {
            observer.observe(span, event);
            narrate(span, event, &log);
        });
    }

    fn shows(&self, level: LogLevel) -> bool {
        level <= self.level.get().copied().unwrap_or_default()
    }

    pub fn log(&self, level: LogLevel, source: &str, message: &str) {
        match &self.sink {
            _ if !self.shows(level) => {}
            Sink::Text(progress) => progress.say(&plain(level, source, message)),
            Sink::Json(json) => json.write(level, Some(source), message, &[]),
        }
    }

    /// A line that is the command's own.
    pub fn notice(&self, level: LogLevel, message: &str) {
        match &self.sink {
            Sink::Text(progress) => progress.say(&printable(&format!("{}{message}", label(level)))),
            Sink::Json(json) => json.write(level, None, message, &[]),
        }
    }

    fn observe(&self, span: &Span, event: &Event) {
        match &self.sink {
            Sink::Text(progress) => progress.observe(span, event),
            Sink::Json(json) => json.observe(span, event),
        }
        let Event::Ended(Ending { metrics: Some(metrics), .. }) = event else { return };
        // A step may run a file for each of its rows, and its own metrics tell of that.
        let is_asked = self.metrics && span.parent.as_ref().is_none_or(|parent| parent.subject == Subject::Entry);
        match &self.sink {
            Sink::Text(progress) => {
                let is_watched = span.parent.is_none() && progress.is_shown() && self.shows(LogLevel::Info);
                if is_asked || is_watched {
                    progress.say(&metrics_table(&metrics.figures()));
                }
            }
            Sink::Json(json) if is_asked => {
                for step in metrics.figures() {
                    let (read, written, rejected, busy) = (step.read, step.written, step.rejected, step.busy);
                    let rows =
                        json!({ "read": read, "written": written, "rejected": rejected, "busy": busy.as_secs_f64() });
                    json.write(
                        LogLevel::Info,
                        Some(&(prefix(span) + step.step.as_str())),
                        "metrics",
                        &[("rows", rows)],
                    );
                }
            }
            Sink::Json(_) => {}
        }
    }

    pub fn showing_progress<T>(&self, work: impl FnOnce() -> T) -> T {
        match &self.sink {
            Sink::Text(progress) if self.shows(LogLevel::Info) => progress.during(work),
            _ => work(),
        }
    }

    pub fn age(&self) -> String {
        format!("{:.3} s", self.start.elapsed().as_secs_f64())
    }

    /// The last line. A collector gets it at any level.
    pub fn conclude(&self, name: &str, message: &str, error: Option<&str>) {
        match &self.sink {
            Sink::Text(progress) if error.is_some() || self.shows(LogLevel::Info) => {
                progress.say(&printable(&format!("{name}: {message}")));
            }
            Sink::Text(_) => {}
            Sink::Json(json) => {
                let (level, status) = error.map_or((LogLevel::Info, "succeeded"), |_| (LogLevel::Error, "failed"));
                let seconds = self.start.elapsed().as_millis() as f64 / 1000.0;
                let mut more = vec![("status", json!(status)), ("seconds", json!(seconds))];
                more.extend(error.map(|error| ("error", Value::from(samovar_engine::blank_secrets(error)))));
                json.write(level, None, message, &more);
            }
        }
    }

    /// What is left of a fault for `main` to show.
    pub fn failed(&self, fault: Fault) -> Fault {
        let Sink::Json(json) = &self.sink else { return fault };
        let (cause, status) = match &fault {
            Fault::Pipelines(reports) => {
                reports.iter().for_each(|report| json.report(report));
                let first = reports.iter().flat_map(|report| &report.problems).next();
                (first.map(|problem| problem.error.to_string()).unwrap_or_default(), 1)
            }
            Fault::Other(error) | Fault::Usage(error) => {
                let help: String = error.help.iter().map(|help| format!("\nhelp: {help}")).collect();
                json.write(LogLevel::Error, None, &format!("{error}{help}"), &[]);
                (error.to_string(), if matches!(fault, Fault::Usage(_)) { 2 } else { 1 })
            }
            Fault::Output(_) | Fault::Told(_) => return fault,
        };
        self.conclude("", &format!("failed after {}", self.age()), Some(&cause));
        Fault::Told(status)
    }
}
