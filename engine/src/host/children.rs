//! Runs another file for a step or an entry: on its thread, and within its run's memory, sessions and cancel flag.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use parking_lot::Mutex;
use samovar_plugin_api::job::{Child, Outcome, Unlisted};
use samovar_plugin_api::{Error, LogLevel, Result};

use super::entry::{Call, ChildFailure};
use super::handover::Handover;
use super::sessions::{Borrower, Sessions};
use super::{Log, Resources, Settings};
use crate::events::{Events, Subject};
use crate::job::run_any;
use crate::project::RunConfiguration;
use crate::repository::Repository;
use crate::{AnyFile, Finished, Goal, Heading, Registry, Report, blank_secrets, printable};

const MAX_DEPTH: usize = 64;
/// How many files stay loaded.
const CACHED: usize = 256;

/// How a child run hangs on the run that called it.
#[derive(Clone)]
pub struct Caller {
    pub(super) resources: Arc<Resources>,
    /// The sessions of the nearest transformation among the callers, and its step that waits.
    pub(super) sessions: Option<(Arc<Sessions>, Borrower)>,
    /// The variables that the child starts from.
    pub(super) variables: Arc<HashMap<String, String>>,
    pub(super) handover: Arc<Handover>,
}

/// What a run shares with all that it calls, however deep.
pub struct Family {
    pub(super) registry: Arc<Registry>,
    /// Each with the time and the size that its file had.
    loaded: Mutex<HashMap<PathBuf, (Stamp, Arc<AnyFile>)>>,
    /// Calls went too deep. No caller may go on, or each would try again with its next row.
    pub(super) endless: OnceLock<Error>,
}

type Stamp = Option<(SystemTime, u64)>;

impl Family {
    pub fn new(registry: &Arc<Registry>) -> Arc<Self> {
        Arc::new(Self { registry: registry.clone(), loaded: Mutex::default(), endless: OnceLock::new() })
    }

    pub fn load(&self, path: &Path, repository: &Repository, events: &Events) -> Result<Arc<AnyFile>, Report> {
        let stamp = fs::metadata(path).and_then(|file| Ok((file.modified()?, file.len()))).ok();
        let is_fresh = |known: &Stamp| stamp.is_some() && *known == stamp || repository.holds(path);
        if let Some((_, loaded)) = self.loaded.lock().get(path).filter(|(known, _)| is_fresh(known)) {
            return Ok(loaded.clone());
        }
        let loaded =
            Arc::new(events.timed(Subject::Load, &path.to_string_lossy(), || repository.open(path, &self.registry))?);
        let mut cache = self.loaded.lock();
        if cache.len() >= CACHED {
            cache.clear();
        }
        cache.insert(path.to_owned(), (stamp, loaded.clone()));
        Ok(loaded)
    }
}

pub fn run(caller: &Arc<Resources>, step: Borrower, path: PathBuf, child: &Child) -> Result<Outcome> {
    let (family, hindered, path) = (&caller.family, step.hindered.clone(), caller.lookup.locate(path, child.kind));
    if caller.chain().count() >= MAX_DEPTH {
        family.endless.get_or_init(|| endless(caller, &path));
    }
    let may_go_on = || match family.endless.get() {
        Some(error) => Err(error.clone()),
        None if caller.stop.is_due() && !step.kept || caller.cancelled() => {
            hindered.store(true, Relaxed);
            Err(Error::new("the run is ending"))
        }
        None => Ok(()),
    };
    let place = match caller.calls.as_ref().map(|calls| calls.begin(child)) {
        Some(Call::Done(outcome)) => return Ok(*outcome),
        Some(Call::Run(place)) => place,
        None => None,
    };
    may_go_on()?;
    let (record, handover) = (Arc::new(Record::new(child)?), Arc::new(Handover::new(child.handed.clone())?));
    let chosen = match &child.run_configuration {
        Some(name) => {
            caller.settings.environment.run_configuration(name).map_err(|error| error.with_key("run-configuration"))?
        }
        // A step's files share its transaction, and may be run for each row.
        None => RunConfiguration {
            cluster: caller.settings.cluster.clone().filter(|_| caller.calls.is_some()),
            ..<_>::default()
        },
    };
    let loaded = match &child.injection {
        None => family.load(&path, &caller.settings.repository, &caller.settings.events).map(Some),
        Some(injection) => AnyFile::injected(&path, injection, &caller.settings.repository, &family.registry)
            .map(|file| file.map(Arc::new)),
    };
    let ran = loaded.and_then(|file| {
        let Some(file) = file else {
            return Ok(Finished { outcome: Outcome { success: true, ..Outcome::default() }, ..Finished::default() });
        };
        let own = caller.all_variables();
        let params = params(caller, &own, file.heading(), child);
        let mut variables = caller.frame.of_process();
        variables.extend(own.into_iter().filter(|_| child.pass_variables));
        let (resources, variables, handover) = (caller.clone(), Arc::new(variables), handover.clone());
        let settings = Settings {
            params,
            threads: chosen.threads.or(NonZero::new(caller.threads)),
            memory: chosen.memory.or(caller.settings.memory),
            cluster: chosen.cluster.clone(),
            log: Some(log(caller.settings.log.clone(), file.name(), record.clone())),
            caller: Some(Caller { resources, sessions: sessions(caller, &step), variables, handover }),
            ..caller.settings.clone()
        };
        record.note(LogLevel::Info, &file.name(), "started");
        let finished = run_any(&file, &family.registry, settings, &Goal::Run, place.as_deref())?;
        record.note(LogLevel::Info, &file.name(), &format!("finished (result={})", finished.outcome.success));
        Ok(finished)
    });
    let (outcome, place, failure) = match ran {
        Ok(Finished { outcome, checkpoint, .. }) => {
            let failure = (outcome.errors > 0).then_some(ChildFailure::Logged(path));
            (outcome, checkpoint, failure)
        }
        Err(report) => {
            report.problems.iter().for_each(|problem| {
                record.note(LogLevel::Error, problem.step.as_deref().unwrap_or(&child.file), &problem.error.to_string())
            });
            let (rows, files, lines) = (child.handed.rows.clone(), child.handed.files.clone(), *handover.lines.lock());
            let outcome = Outcome { lines, rows, files, ..Outcome::failed(report.clone().into_error()) };
            (outcome, None, Some(ChildFailure::Report(report)))
        }
    };
    if let Some(calls) = &caller.calls {
        calls.end(child, &outcome, place, failure);
    }
    if !outcome.success {
        may_go_on()?;
    }
    Ok(Outcome { log: record.text.as_ref().map(|text| std::mem::take(&mut *text.lock())), ..outcome })
}

/// Those that a child borrows. An entry has no transaction to share, so its children take what its job was lent.
fn sessions(caller: &Resources, step: &Borrower) -> Option<(Arc<Sessions>, Borrower)> {
    if caller.calls.is_none() {
        return Some((caller.databases.clone(), Borrower { kept: false, ..step.clone() }));
    }
    caller.databases.close();
    caller.settings.caller.as_ref()?.sessions.clone()
}

/// The listed values, and then those that the child's other parameters take from the caller.
pub fn params(
    caller: &Resources,
    own: &HashMap<String, String>,
    file: Heading,
    child: &Child,
) -> Vec<(String, String)> {
    let declared = &file.header.params;
    let mut params = child.params.clone();
    params.retain(|(name, _)| !child.only_declared || declared.contains_key(name));
    for name in declared.keys().filter(|name| !child.params.iter().any(|(listed, _)| listed == *name)) {
        let value = match child.unlisted {
            Unlisted::Nowhere => None,
            Unlisted::Variable => own.get(name),
            Unlisted::Given if !caller.variables.declares(name) => None,
            Unlisted::Given => caller.settings.params.iter().rfind(|(given, _)| given == name).map(|(_, value)| value),
        };
        params.extend(value.map(|value| (name.clone(), value.clone())));
    }
    params
}

fn endless(caller: &Resources, path: &Path) -> Error {
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let mut files: Vec<&Path> = caller.chain().map(|run| run.path.as_path()).collect();
    files.truncate(files.iter().position(|file| *file == path).map_or(files.len(), |at| at + 1));
    let circle: Vec<String> = files.into_iter().rev().chain([path]).map(name).collect();
    Error::new(format!("files run each other more than {MAX_DEPTH} deep: {}", circle.join(" -> ")))
        .with_help("a file that runs itself needs a condition that ends this")
}

/// Where a child's messages go, beside its caller's log.
struct Record {
    level: LogLevel,
    file: Option<File>,
    text: Option<Mutex<String>>,
}

impl Record {
    fn new(child: &Child) -> Result<Self> {
        let open = |path: &PathBuf| {
            let (mut options, append) = (File::options(), child.append_log);
            let file = options.create(true).write(true).append(append).truncate(!append).open(path);
            file.map_err(|cause| Error::io("write", path, &cause))
        };
        let file = child.log_file.as_ref().map(open).transpose()?;
        Ok(Self { level: child.log_level.unwrap_or_default(), file, text: child.keep_log.then(Mutex::default) })
    }

    fn note(&self, level: LogLevel, step: &str, message: &str) {
        if level > self.level || self.file.is_none() && self.text.is_none() {
            return;
        }
        let label = if level == LogLevel::Error { "ERROR: " } else { "" };
        let line = |line| printable(&format!("{step} - {label}{line}")) + "\n";
        let lines: String = blank_secrets(message).lines().map(line).collect();
        // A log that cannot be written is no reason to undo a load.
        let _ = self.file.as_ref().map(|mut file| file.write_all(lines.as_bytes()));
        self.text.iter().for_each(|text| text.lock().push_str(&lines));
    }
}

fn log(outer: Option<Log>, name: String, record: Arc<Record>) -> Log {
    Arc::new(move |level, step, message| {
        let step = format!("{name}/{step}");
        record.note(level, &step, message);
        outer.iter().for_each(|log| log(level, &step, message));
    })
}
