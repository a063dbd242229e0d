//! The runs of the file that was found: one at once, or those that a job's schedule asks for.

use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use jiff::{Timestamp, ZonedDateTime};
use samovar_engine::events::{Event, Span, Subject};
use samovar_engine::model::{Header, Param};
use samovar_engine::{AnyFile, Registry, Settings, Timetable, keep_if_secret};
use samovar_plugin_api::Error;
use serde_json::{Value, json};

use super::flags::Flags;
use super::log::{KettleLog, Level, stamp};
use super::{Exit, Tool, print};
use crate::commands::schedule::PAUSE_AFTER_FAILURE;
use crate::start::Start;

const EXIT_CODE: &str = "KETTLE_TRANS_PAN_JVM_EXIT_CODE";
/// How soon a wait notices a signal, or that the machine has slept.
const NAP: Duration = Duration::from_millis(100);

pub struct Running {
    pub tool: Tool,
    pub path: PathBuf,
    pub registry: Arc<Registry>,
    pub settings: Settings,
    pub log: Arc<KettleLog>,
}

/// What the exit code depends on, beside the result.
#[derive(Default)]
struct Seen {
    /// The log has the report of the first file.
    is_reported: bool,
    has_started: bool,
    lacks_connection: bool,
    exit_code: Option<String>,
}

impl Running {
    pub(super) fn go(mut self, flags: &Flags) -> Exit {
        let file = match self.settings.repository.open(&self.path, &self.registry) {
            Ok(file) => file,
            Err(report) if flags.is_on("listparam") => return self.log.fail(report, Exit::Unreadable),
            // It fails again as a run, so that the history and the project's `on-failure` hear of it.
            Err(_) => return self.once(),
        };
        let heading = file.heading();
        if heading.document.kind != self.tool.kind() {
            let other =
                if self.tool == Tool::Pan { "a job, which Kitchen runs" } else { "a transformation, which Pan runs" };
            return self.log.fail(Error::new(format!("{} is {other}", self.path.display())), Exit::Unreadable);
        }
        for (name, value) in &flags.params {
            if heading.header.params.contains_key(name) {
                self.settings.params.push((name.clone(), value.clone()));
            } else {
                self.log.own(Level::Minimal, &format!("the file has no parameter `{name}`, so its value is ignored"));
            }
        }
        if flags.is_on("listparam") {
            self.list_params(heading.header);
            return Exit::NothingRun;
        }
        let start = ZonedDateTime::now();
        let exit = match &file {
            AnyFile::Job(loaded) if let Some(schedule) = &loaded.job.schedule => match Timetable::new(schedule, None) {
                Ok(timetable) => self.repeatedly(&timetable, &file.name()),
                Err(error) => return self.log.fail(error, Exit::Unreadable),
            },
            _ => self.once(),
        };
        self.conclude(exit, &start);
        exit
    }

    fn list_params(&self, header: &Header) {
        for (name, param) in &header.params {
            let given = self.settings.params.iter().find(|(given, _)| given == name).map_or("", |(_, value)| value);
            let default = match json!(param.default()) {
                Value::Null => String::new(),
                Value::String(text) => text,
                other => other.to_string(),
            };
            keep_if_secret(name, &default);
            let default = if default.is_empty() { default } else { format!(", default={default}") };
            let description = if let Param::Described { description: Some(text), .. } = param { text } else { "" };
            print(&format!("Parameter: {name}={given}{default} : {description}"));
        }
    }

    /// Ends as its last run did, and with errors if it never came to one.
    fn repeatedly(&self, timetable: &Timetable, name: &str) -> Exit {
        let (mut exit, mut from) = (None, Timestamp::now());
        while let Some(time) = timetable.after(from) {
            if !timetable.is_continuous() {
                self.log.line(Level::Basic, name, &format!("Sleeping until {}", timetable.show(time)));
            }
            if !self.wait_until(time) {
                break;
            }
            let has_failed = *exit.insert(self.once()) != Exit::Success;
            if timetable.once {
                break;
            }
            let pause = if has_failed && timetable.is_continuous() { PAUSE_AFTER_FAILURE } else { Duration::ZERO };
            // A clock that is set back must not bring the same time again.
            from = Timestamp::now().checked_add(pause).unwrap_or(time).max(time);
        }
        exit.unwrap_or_else(|| {
            self.log.fail(Error::new("the job's time has not come, so it has not run"), Exit::Errors)
        })
    }

    /// False if a signal comes first.
    fn wait_until(&self, time: Timestamp) -> bool {
        while !self.settings.cancel.load(Relaxed) {
            match Duration::try_from(time.duration_since(Timestamp::now())) {
                Ok(left) if !left.is_zero() => std::thread::sleep(left.min(NAP)),
                _ => return true,
            }
        }
        false
    }

    fn once(&self) -> Exit {
        let seen = Arc::new(Mutex::new(Seen::default()));
        let (mut start, noted) = (Start::new(&self.path, self.settings.clone()), seen.clone());
        let note =
            move |span: &Span, event: &Event| noted.lock().unwrap_or_else(PoisonError::into_inner).note(span, event);
        start.settings.events = self.settings.events.clone().and(note);
        (start.launch.only_errors_fail, start.log_level) = (true, self.log.level.into());
        let ended = start.go(&self.registry);

        let seen = std::mem::take(&mut *seen.lock().unwrap_or_else(PoisonError::into_inner));
        let report = match ended.result {
            Ok(finished) => return if finished.outcome.errors == 0 { Exit::Success } else { Exit::Errors },
            Err(report) => report,
        };
        let exit = match self.tool {
            _ if ended.name.is_none() => Exit::Unreadable,
            Tool::Kitchen => Exit::Errors,
            Tool::Pan if !seen.has_started || seen.lacks_connection => Exit::StepNotStarted,
            Tool::Pan => seen.exit_code.map_or(Exit::Errors, |code| self.chosen_exit(&code)),
        };
        if seen.is_reported { exit } else { self.log.fail(report, exit) }
    }

    fn chosen_exit(&self, code: &str) -> Exit {
        match code.trim().parse::<i32>() {
            // The system keeps only the lowest byte.
            Ok(code) => Exit::Chosen(code.to_le_bytes()[0]),
            Err(_) => {
                self.log.fail(Error::new(format!("{EXIT_CODE} is no whole number")).with_value(code), Exit::Errors)
            }
        }
    }

    fn conclude(&self, exit: Exit, start: &ZonedDateTime) {
        self.log.own(Level::Minimal, "Finished!");
        if exit != Exit::Success {
            self.log.own(Level::Error, "Finished with errors");
        }
        let stop = ZonedDateTime::now();
        let exact = |time: &ZonedDateTime| format!("{}.{:03}", stamp(time), time.millisecond());
        self.log.own(Level::Minimal, &format!("Start={}, Stop={}", exact(start), exact(&stop)));
        let seconds = stop.duration_since(start).as_secs();
        self.log.own(Level::Minimal, &format!("Processing ended after {seconds} seconds."));
    }
}

impl Seen {
    fn note(&mut self, span: &Span, event: &Event) {
        let is_first_file = |span: &Span| span.parent.is_none() && matches!(span.subject, Subject::File(..));
        match event {
            Event::Planned { .. } if is_first_file(span) => self.has_started = true,
            Event::Ended(ending) if is_first_file(span) => {
                self.is_reported = ending.report.is_some();
                self.exit_code =
                    ending.variable.and_then(|value_of| value_of(EXIT_CODE)).filter(|code| !code.is_empty());
            }
            Event::Ended(ending) if span.subject == Subject::Connect && span.file().is_some_and(is_first_file) => {
                self.lacks_connection |= !ending.success;
            }
            _ => {}
        }
    }
}
