//! Opens, runs and records the file that a user has named. Every command that runs one does it here.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use samovar_engine::events::Subject;
use samovar_engine::history::{History, Notes, Recorder, Run};
use samovar_engine::job::{Finished, Launch, after_failure, cause, run_file};
use samovar_engine::repository::Repository;
use samovar_engine::{AnyFile, Log, Registry, Report, Settings};
use samovar_plugin_api::{Error, LogLevel};

use crate::commands::repo::Choice;
use crate::fault::Fault;
use crate::log::narrate;

/// A run that is about to start.
pub struct Start {
    file: PathBuf,
    /// Its `log` and `events` are the command's own, and its `repository` opens the file.
    pub settings: Settings,
    pub launch: Launch,
    /// What the history is to say of it.
    pub run: Run,
    /// The history keeps the messages up to this level, and at least up to `info`.
    pub log_level: LogLevel,
    pub history: Option<History>,
    /// TOML that is run in place of what the file holds.
    pub text: Option<String>,
    /// Is given the run's notes as it begins, whether or not there is a history.
    pub watcher: Option<Box<dyn FnOnce(Notes) + Send>>,
}

pub struct Ended {
    /// The run's id in the history.
    pub id: String,
    /// The name that the file gives itself, unless it could not be read.
    pub name: Option<String>,
    /// Nobody has been told of the report yet, but for an observer of a file that has begun.
    pub result: Result<Finished, Report>,
    /// `samovar run --resume` can go on with it.
    pub can_resume: bool,
}

impl Start {
    pub fn new(file: &Path, settings: Settings) -> Self {
        let run = Run::new(file, &settings);
        let history = History::of_user().unwrap_or_else(|error| {
            settings.log.iter().for_each(|log| log(LogLevel::Warning, "history", &format!("not kept: {error}")));
            None
        });
        let launch = Launch { id: Some(run.id.clone()), ..Launch::default() };
        Self {
            file: file.to_owned(),
            settings,
            launch,
            run,
            log_level: LogLevel::Info,
            history,
            text: None,
            watcher: None,
        }
    }

    /// Takes a `repo:` file from the chosen repository. A run that is resumed must find the one that it had.
    pub fn take_from(&mut self, choice: &Choice, registry: &Arc<Registry>) -> Result<(), Fault> {
        self.file = choice.resolve(&self.file, &mut self.settings, registry)?;
        let Repository::Stored(snapshot) = &self.settings.repository else { return Ok(()) };
        let place = format!("{}, version ", snapshot.database());
        match self.run.repository.replace(format!("{place}{}", snapshot.version())) {
            Some(before) if !before.starts_with(&place) => {
                let error = Error::new(format!("the run took its files from another repository: {before}"));
                Err(error.with_help("name that one with --repo").into())
            }
            _ => Ok(()),
        }
    }

    /// Call it once signals are seen to, since the history has a thread.
    pub fn go(self, registry: &Arc<Registry>) -> Ended {
        let Self { file, mut settings, launch, run, log_level, history, text, watcher } = self;
        let (id, resumed, only_errors_fail) = (run.id.clone(), launch.resume.clone(), launch.only_errors_fail);
        let recorder = (history.is_some() || watcher.is_some()).then(|| Recorder::start(history, run));
        recorder.iter().for_each(|recorder| listen(recorder, &mut settings, log_level.max(LogLevel::Info)));
        if let Some((watcher, recorder)) = watcher.zip(recorder.as_ref()) {
            watcher(recorder.notes());
        }

        let open = || match text {
            Some(text) => open_edited(&file, text, registry),
            None => settings.repository.open(&file, registry),
        };
        let (name, result) = match settings.events.timed(Subject::Load, &file.to_string_lossy(), open) {
            Ok(opened) => (Some(opened.name()), run_file(&opened, registry, settings, launch)),
            Err(report) => {
                after_failure(&file, &report.to_string(), Some(&id), registry, &settings);
                (None, Err(report))
            }
        };
        let (error, checkpoint) = match &result {
            // A job that could not even go on is still where it was.
            Err(report) => (Some(report.to_string()), resumed.as_ref()),
            Ok(Finished { outcome, .. }) if outcome.success || only_errors_fail && outcome.errors == 0 => (None, None),
            Ok(Finished { outcome, checkpoint, .. }) => (Some(cause(outcome)), checkpoint.as_ref()),
        };
        let can_resume = recorder.is_some_and(|recorder| recorder.finish(error.as_deref(), checkpoint));
        Ended { id, name, result, can_resume }
    }
}

/// Messages quote no lines of TOML that stands for a Kettle file, since that has none such.
fn open_edited(file: &Path, text: String, registry: &Registry) -> Result<AnyFile, Report> {
    let mut opened = AnyFile::from_text(file, text, registry);
    let document = match &mut opened {
        Ok(AnyFile::Transformation(loaded)) => &mut loaded.document,
        Ok(AnyFile::Job(loaded)) => &mut loaded.document,
        Err(report) => &mut report.document,
    };
    document.toml.take_if(|_| !file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")));
    opened
}

/// Has the history hear all that the command does.
fn listen(recorder: &Recorder, settings: &mut Settings, kept: LogLevel) {
    let (notes, own) = (recorder.notes(), settings.log.take());
    let keep: Log = Arc::new(move |level, source, message| {
        if level <= kept {
            notes.log(level, source, message);
        }
    });
    let (notes, narrated) = (recorder.notes(), keep.clone());
    settings.events = std::mem::take(&mut settings.events).and(move |span, event| {
        notes.event(span, event);
        narrate(span, event, &narrated);
    });
    settings.log = Some(Arc::new(move |level, source, message| {
        keep(level, source, message);
        own.iter().for_each(|own| own(level, source, message));
    }));
}
