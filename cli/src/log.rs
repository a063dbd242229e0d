//! How a run's messages are written on standard error: as text for people, or as JSON for log collectors.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use samovar_engine::events::{Event, Span, Subject};
use samovar_engine::history::Time;
use samovar_engine::{Log, Report, blank_secrets, printable};
use samovar_plugin_api::LogLevel;
use samovar_plugin_api::job::ChildKind;
use serde_json::{Value, json};

use crate::fault::say;

/// What stands before a message of this level in text.
pub fn label(level: LogLevel) -> &'static str {
    match level {
        LogLevel::Error => "error: ",
        LogLevel::Warning => "warning: ",
        LogLevel::Info | LogLevel::Detail | LogLevel::Debug => "",
    }
}

/// A message as text, with its source on each line.
pub fn plain(level: LogLevel, source: &str, message: &str) -> String {
    let label = label(level);
    message.lines().map(|line| printable(&format!("{label}{source}: {line}"))).collect::<Vec<_>>().join("\n")
}

/// Logs the start and the end of each entry.
pub fn narrate(span: &Span, event: &Event, log: &Log) {
    let (level, message) = match (&span.subject, event) {
        (Subject::Entry, Event::Began) => (LogLevel::Detail, "starts".to_owned()),
        (Subject::Entry, Event::Ended(ending)) => {
            let has_errors = ending.outcome.is_some_and(|outcome| outcome.errors > 0);
            let verdict = match (ending.success, has_errors) {
                (true, _) => "succeeded in",
                (false, true) => "failed after",
                (false, false) => "is false after",
            };
            (LogLevel::Info, format!("{verdict} {:.3} s", span.start.elapsed().as_secs_f64()))
        }
        _ => return,
    };
    log(level, &(prefix(span) + span.name.as_str()), &message);
}

/// What stands before the name of a step or entry of this span's file: the names of the child files down to it.
pub fn prefix(span: &Span) -> String {
    let files: Vec<&Span> = span.chain().filter(|span| matches!(span.subject, Subject::File(..))).collect();
    files.iter().rev().skip(1).flat_map(|file| [&file.name, "/"]).collect()
}

/// Of `files`, which go by their [`prefix`], the one that a message's `source` is in, and the name of its step or entry.
pub fn longest_prefix<'a, T>(files: &'a HashMap<String, T>, source: &'a str) -> Option<(&'a T, &'a str)> {
    let mut cuts = source.rmatch_indices('/').map(|(at, _)| at + 1).chain([0]);
    cuts.find_map(|cut| Some((files.get(&source[..cut])?, &source[cut..])))
}

/// One object a line.
#[derive(Default)]
pub struct JsonLog(Mutex<Places>);

#[derive(Default)]
struct Places {
    run: Option<String>,
    /// The path and the kind of each file that has begun, by its [`prefix`].
    files: HashMap<String, (String, ChildKind)>,
}

impl JsonLog {
    fn places(&self) -> MutexGuard<'_, Places> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn set_run(&self, id: Option<&str>, file: &Path) {
        let files = [(String::new(), (file.display().to_string(), ChildKind::Transformation))].into();
        *self.places() = Places { run: id.map(str::to_owned), files };
    }

    pub fn observe(&self, span: &Span, event: &Event) {
        if let (Subject::File(kind, path), Event::Began) = (&span.subject, event) {
            self.places().files.insert(prefix(span), (path.display().to_string(), *kind));
        }
    }

    /// A message of the step or entry `source`, or else of the run, with `more` keys.
    pub fn write(&self, level: LogLevel, source: Option<&str>, message: &str, more: &[(&str, Value)]) {
        let (places, source) = (self.places(), source.unwrap_or_default());
        let found = longest_prefix(&places.files, source);
        let place = found.map(|((file, kind), part)| (&**file, *kind, Some(part).filter(|part| !part.is_empty())));
        say(&line(level, places.run.as_deref(), place, message, more));
    }

    pub fn report(&self, Report { document, problems }: &Report) {
        let (run, file) = (self.places().run.clone(), document.path.display().to_string());
        for problem in problems {
            let message = Report { document: document.clone(), problems: vec![problem.clone()] }.as_message();
            let place = (&*file, document.kind, problem.step.as_deref());
            say(&line(LogLevel::Error, run.as_deref(), Some(place), &message, &[]));
        }
    }
}

/// A file, its kind, and a step or entry of it.
type Place<'a> = (&'a str, ChildKind, Option<&'a str>);

fn line(level: LogLevel, run: Option<&str>, place: Option<Place>, message: &str, more: &[(&str, Value)]) -> String {
    let file = place.map(|(file, ..)| blank_secrets(file));
    let mut line = json!({ "time": Time::now(), "level": level, "run": run, "file": file });
    if let Some((_, kind, Some(part))) = place {
        line[if kind == ChildKind::Job { "entry" } else { "step" }] = json!(blank_secrets(part));
    }
    line["message"] = json!(blank_secrets(message));
    more.iter().for_each(|(key, value)| line[*key] = value.clone());
    line.to_string()
}
