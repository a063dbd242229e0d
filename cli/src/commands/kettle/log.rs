//! Kettle's log: the local time, a subject and a text on each line. Scripts search it for `ERROR` and for the counts.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::sync::{Arc, Mutex, PoisonError};

use jiff::ZonedDateTime;
use samovar_engine::events::{Ending, Event, Events, Span, Subject};
use samovar_engine::{Metrics, Report, Settings, blank_secrets, printable};
use samovar_plugin_api::job::{ChildKind, LineCounts};
use samovar_plugin_api::{Error, LogLevel, Result};

use super::{Exit, Tool};
use crate::fault::{Fault, say};
use crate::log::{longest_prefix, prefix};
use crate::options::Chosen;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub enum Level {
    Nothing,
    Error,
    Minimal,
    #[default]
    Basic,
    Detailed,
    Debug,
    Rowlevel,
}

impl Level {
    pub fn named(name: &str) -> Option<Self> {
        let all = [Self::Nothing, Self::Error, Self::Minimal, Self::Basic, Self::Detailed, Self::Debug, Self::Rowlevel];
        all.into_iter().find(|level| format!("{level:?}").eq_ignore_ascii_case(name))
    }
}

impl From<LogLevel> for Level {
    fn from(level: LogLevel) -> Self {
        match level {
            LogLevel::Error => Self::Error,
            LogLevel::Warning => Self::Minimal,
            LogLevel::Info => Self::Basic,
            LogLevel::Detail => Self::Detailed,
            LogLevel::Debug => Self::Debug,
        }
    }
}

impl From<Level> for LogLevel {
    fn from(level: Level) -> Self {
        match level {
            Level::Nothing | Level::Error => Self::Error,
            Level::Minimal => Self::Warning,
            Level::Basic => Self::Info,
            Level::Detailed => Self::Detail,
            Level::Debug | Level::Rowlevel => Self::Debug,
        }
    }
}

pub struct KettleLog {
    tool: Tool,
    pub level: Level,
    /// It is given up after a write that fails. Its lock also keeps the lines in one order in both places.
    file: Mutex<Option<File>>,
    /// The kind of each file that has begun, by what the engine puts before the names of its steps or entries.
    kinds: Mutex<HashMap<String, ChildKind>>,
    /// The spans of Kettle jobs whose Start entry is still to come, and of Start entries that have not ended.
    starting: Mutex<HashSet<u64>>,
}

impl KettleLog {
    pub fn new(tool: Tool) -> Self {
        Self {
            tool,
            level: Level::default(),
            file: Mutex::default(),
            kinds: Mutex::default(),
            starting: Mutex::default(),
        }
    }

    /// Also adds all lines to the file `name`.
    pub fn keep_in(&mut self, name: &str) -> Result<()> {
        let path = samovar_toolkit::paths::local(name)?;
        let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
        let file = folder.and_then(|()| File::options().create(true).append(true).open(&path));
        self.file = Mutex::new(Some(file.map_err(|cause| Error::io("write", &path, &cause))?));
        Ok(())
    }

    /// The settings of a run that logs here, and that Ctrl-C and SIGTERM stop from now on.
    pub fn settings(self: &Arc<Self>, chosen: Chosen) -> Settings {
        let (told, watching) = (self.clone(), self.clone());
        Settings {
            log: Some(Arc::new(move |level, source, text| told.message(level.into(), source, text))),
            events: Events::default().and(move |span, event| watching.observe(span, event)),
            ..chosen.settings(say)
        }
    }

    /// A line of Pan or Kitchen itself.
    pub fn own(&self, level: Level, text: &str) {
        self.line(level, &self.tool.to_string(), text);
    }

    /// Logs why the call ends with `exit`.
    pub(super) fn fail(&self, fault: impl Into<Fault>, exit: Exit) -> Exit {
        match fault.into() {
            Fault::Pipelines(reports) => reports.iter().for_each(|report| self.report(&self.tool.to_string(), report)),
            Fault::Other(error) | Fault::Usage(error) => {
                let help = error.help.iter().map(|help| format!("\nhelp: {help}"));
                self.own(Level::Error, &format!("{error}{}", help.collect::<String>()));
            }
            _ => {}
        }
        exit
    }

    /// The engine's `source` has the names of the child files in front, and Kettle's subject has not.
    fn message(&self, level: Level, source: &str, text: &str) {
        let kinds = self.kinds.lock().unwrap_or_else(PoisonError::into_inner);
        let subject = match longest_prefix(&kinds, source) {
            Some((ChildKind::Transformation, step)) => first_copy(step),
            found => found.map_or(source, |(_, entry)| entry).to_owned(),
        };
        drop(kinds);
        self.line(level, &subject, text);
    }

    pub fn line(&self, level: Level, subject: &str, text: &str) {
        if level > self.level {
            return;
        }
        let label =
            if level == Level::Error { format!("ERROR (version {VERSION}, build Samovar) : ") } else { String::new() };
        let lead = format!("{} - {} - {label}", stamp(&ZonedDateTime::now()), printable(subject));
        // A secret may hold a line break, so it is blanked before the text is split.
        let lines: String =
            blank_secrets(text).split('\n').map(|line| format!("{lead}{}\n", printable(line.trim_end()))).collect();
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        // A log that cannot be written is no reason to undo a load.
        let _ = io::stdout().write_all(lines.as_bytes());
        if let Some(Err(cause)) = file.as_mut().map(|file| file.write_all(lines.as_bytes())) {
            say(&format!("warning: the log file gets no more lines: {cause}"));
            *file = None;
        }
    }

    /// Each problem under its step or entry, or else under `subject`.
    fn report(&self, subject: &str, report: &Report) {
        for problem in &report.problems {
            let subject = match (&problem.step, report.document.kind) {
                (Some(step), ChildKind::Transformation) => first_copy(step),
                (entry, _) => entry.as_deref().unwrap_or(subject).to_owned(),
            };
            let text = Report { document: report.document.clone(), problems: vec![problem.clone()] }.as_message();
            self.line(Level::Error, &subject, &text);
        }
    }

    fn observe(&self, span: &Span, event: &Event) {
        let (name, file) = (&span.name, span.file().map_or("", |file| &file.name));
        if let (Subject::File(kind, _), Event::Began) = (&span.subject, event) {
            self.kinds.lock().unwrap_or_else(PoisonError::into_inner).insert(prefix(span), *kind);
        }
        match (&span.subject, event) {
            _ if self.is_of_start_entry(span, event) => {}
            (Subject::File(ChildKind::Job, _), Event::Began) => {
                self.line(Level::Minimal, name, "Start of job execution")
            }
            (Subject::File(ChildKind::Job, _), Event::Ended(ending)) => {
                ending.report.iter().for_each(|report| self.report(name, report));
                self.line(Level::Minimal, name, "Job execution finished");
            }
            (Subject::File(..), Event::Began) => {
                self.line(Level::Basic, name, &format!("Dispatching started for transformation [{name}]"));
            }
            (Subject::File(..), Event::Ended(Ending { metrics, report, .. })) => {
                report.iter().for_each(|report| self.report(name, report));
                metrics.iter().for_each(|metrics| self.counts(metrics, *report));
            }
            (Subject::Entry, Event::Began) => self.line(Level::Basic, file, &format!("Starting entry [{name}]")),
            (Subject::Entry, Event::Ended(Ending { success, .. })) => {
                self.line(Level::Basic, file, &format!("Finished job entry [{name}] (result=[{success}])"));
            }
            _ => {}
        }
    }

    /// Kettle says nothing of the Start entry, which is the first of each of its jobs.
    fn is_of_start_entry(&self, span: &Span, event: &Event) -> bool {
        let mut starting = self.starting.lock().unwrap_or_else(PoisonError::into_inner);
        match (&span.subject, event) {
            (Subject::File(_, path), Event::Began) if path.extension().is_some_and(|end| end == "kjb") => {
                starting.insert(span.id);
                false
            }
            (Subject::Entry, Event::Began) => {
                span.file().is_some_and(|job| starting.remove(&job.id)) && starting.insert(span.id)
            }
            (subject, Event::Ended(_)) => starting.remove(&span.id) && *subject == Subject::Entry,
            _ => false,
        }
    }

    fn counts(&self, metrics: &Metrics, report: Option<&Report>) {
        for figures in metrics.figures() {
            let LineCounts { input, output, read, written, updated, rejected, .. } = figures.lines;
            let problems = report.iter().flat_map(|report| &report.problems);
            let errors =
                rejected + problems.filter(|problem| problem.step.as_ref() == Some(&figures.step)).count() as u64;
            let counts = format!("I={input}, O={output}, R={read}, W={written}, U={updated}, E={errors}");
            self.line(Level::Basic, &first_copy(&figures.step), &format!("Finished processing ({counts})"));
        }
    }
}

/// The counts of all the copies of a step stand under the name that Kettle gives the first.
fn first_copy(step: &str) -> String {
    format!("{step}.0")
}

pub fn stamp(time: &ZonedDateTime) -> String {
    time.strftime("%Y/%m/%d %H:%M:%S").to_string()
}
