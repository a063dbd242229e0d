//! What an entry sees while it runs.

use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Ending;
use crate::job::{Outcome, ResultFile};
use crate::{Error, Host, Planner, Result, Setting, Template};

/// One run of an entry.
///
/// Its [`Host`] differs from a step's in three ways. A borrowed database session is a transaction of its own, which is
/// committed when the session is dropped, unless its last call failed. Staged files take their targets' places when the
/// entry ends without an error. And [`cancelled`](Host::cancelled) is also true once the entry's time is up.
pub struct Turn {
    /// That of the entry before, for this one to change and hand on. Its `success` is set from the entry's answer.
    pub outcome: Outcome,
    stops_job: bool,
    options: Planner,
}

impl Turn {
    pub(super) fn new(host: Arc<dyn Host>, outcome: Outcome) -> Self {
        Self { outcome, stops_job: false, options: Planner::new(Vec::new(), host) }
    }

    pub fn host(&self) -> &Arc<dyn Host> {
        self.options.host()
    }

    /// The text with its variables filled in.
    pub fn text(&self, template: &Template) -> Result<String> {
        self.options.text(template)
    }

    /// The file that the text names once its variables are filled in. An empty one is an error, not the current folder.
    pub fn path(&self, template: &Template) -> Result<PathBuf> {
        match self.text(template)? {
            text if text.trim().is_empty() => Err(Error::new("the path is empty").with_value(&template.0)),
            text => self.host().path(&text),
        }
    }

    /// The content of that file, which must be UTF-8.
    pub fn read_text(&self, template: &Template) -> Result<String> {
        let path = self.path(template)?;
        let text = std::fs::read_to_string(&path).map_err(|cause| Error::io("read", &path, &cause))?;
        Ok(text.strip_prefix('\u{feff}').map(str::to_owned).unwrap_or(text))
    }

    /// The value of the option `key`, which may have been given as variables.
    pub fn value<T: FromStr<Err: Display> + Clone>(&self, key: &str, setting: &Setting<T>) -> Result<T> {
        self.options.value(key, setting)
    }

    /// Adds a file to the outcome. The host keeps each path once, and fills in where it comes from.
    pub fn add_file(&mut self, path: PathBuf) {
        self.outcome.files.push(ResultFile { path, ..ResultFile::default() });
    }

    /// Fails if the job is being stopped or the entry's time is up. Long loops call it now and then.
    pub fn go_on(&self) -> Result<()> {
        if self.host().cancelled() { Err(Error::new("the entry was stopped")) } else { Ok(()) }
    }

    /// Waits, but not once the entry is stopped.
    pub fn sleep(&self, time: Duration) -> Result<()> {
        const NAP: Duration = Duration::from_millis(20);
        let start = Instant::now();
        while let Some(left) = time.checked_sub(start.elapsed()).filter(|left| !left.is_zero()) {
            self.go_on()?;
            std::thread::sleep(left.min(NAP));
        }
        Ok(())
    }

    /// See [`Ending::stops_job`].
    pub fn stop_job(&mut self) {
        self.stops_job = true;
    }

    pub(super) fn end(self, answer: Result<bool>) -> Ending {
        let outcome = match answer {
            Ok(success) => Outcome { success, ..self.outcome },
            Err(failure) => {
                Outcome { success: false, errors: self.outcome.errors.max(1), failure: Some(failure), ..self.outcome }
            }
        };
        Ending { outcome, stops_job: self.stops_job }
    }
}
