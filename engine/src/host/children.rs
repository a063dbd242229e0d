//! Runs another file for a step: on the step's thread, and within its run's memory, sessions and cancel flag.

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

use super::handover::Handover;
use super::sessions::Borrower;
use super::{Log, Resources, Settings};
use crate::repository::Repository;
use crate::{Goal, Loaded, Planned, Problem, Registry, Report, blank_secrets, printable};

const MAX_DEPTH: usize = 64;
/// How many files stay loaded.
const CACHED: usize = 256;

/// How a child run hangs on the run that called it.
#[derive(Clone)]
pub struct Caller {
    pub(super) resources: Arc<Resources>,
    pub(super) step: Borrower,
    /// The variables that the child starts from.
    pub(super) variables: Arc<HashMap<String, String>>,
    pub(super) handover: Arc<Handover>,
}

/// What a run shares with all that it calls, however deep.
pub struct Family {
    registry: Arc<Registry>,
    /// Each with the time and the size that its file had.
    loaded: Mutex<HashMap<PathBuf, (Stamp, Arc<Loaded>)>>,
    /// Calls went too deep. No caller may go on, or each would try again with its next row.
    endless: OnceLock<Error>,
}

type Stamp = Option<(SystemTime, u64)>;

impl Family {
    pub fn new(registry: &Arc<Registry>) -> Arc<Self> {
        Arc::new(Self { registry: registry.clone(), loaded: Mutex::default(), endless: OnceLock::new() })
    }

    fn load(&self, path: &Path, repository: &Repository) -> Result<Arc<Loaded>, Report> {
        let stamp = fs::metadata(path).and_then(|file| Ok((file.modified()?, file.len()))).ok();
        let is_fresh = |known: &Stamp| stamp.is_some() && *known == stamp || repository.holds(path);
        if let Some((_, loaded)) = self.loaded.lock().get(path).filter(|(known, _)| is_fresh(known)) {
            return Ok(loaded.clone());
        }
        let loaded = Arc::new(repository.open(path, &self.registry)?.into_transformation()?);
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
    may_go_on()?;
    let (record, handover) = (Arc::new(Record::new(child)?), Arc::new(Handover::new(child.handed.clone())?));
    let ran = family.load(&path, &caller.settings.repository).and_then(|loaded| {
        let own = caller.all_variables();
        let params = params(caller, &own, &loaded, child);
        let mut variables = caller.frame.of_process();
        variables.extend(own.into_iter().filter(|_| child.pass_variables));
        let (resources, variables, handover) = (caller.clone(), Arc::new(variables), handover.clone());
        let settings = Settings {
            params,
            threads: NonZero::new(caller.threads),
            log: Some(log(caller.settings.log.clone(), loaded.name(), record.clone())),
            caller: Some(Caller { resources, step: Borrower { kept: false, ..step.clone() }, variables, handover }),
            ..caller.settings.clone()
        };
        Planned::new(&loaded, &family.registry, settings, &Goal::Run)?.run()
    });
    let mut outcome = handover.outcome()?;
    if let Err(report) = ran {
        may_go_on()?;
        report.problems.iter().for_each(|problem| {
            record.note(LogLevel::Error, problem.step.as_deref().unwrap_or(&child.file), &problem.error.to_string())
        });
        let (rows, files) = (child.handed.rows.clone(), child.handed.files.clone());
        outcome = Outcome { lines: outcome.lines, rows, files, ..Outcome::failed(failure(report)) };
    }
    Ok(Outcome { log: record.text.as_ref().map(|text| std::mem::take(&mut *text.lock())), ..outcome })
}

/// The listed values, and then those that the child's other parameters take from the caller.
fn params(caller: &Resources, own: &HashMap<String, String>, loaded: &Loaded, child: &Child) -> Vec<(String, String)> {
    let declared = &loaded.pipeline.header.params;
    let mut params = child.params.clone();
    params.retain(|(name, _)| !child.only_declared || declared.contains_key(name));
    for name in declared.keys().filter(|name| !child.params.iter().any(|(listed, _)| listed == *name)) {
        let value = match child.unlisted {
            Unlisted::Nowhere => None,
            Unlisted::Variable => own.get(name),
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

/// A child's problems as one error of its caller.
fn failure(Report { document, problems }: Report) -> Error {
    let file = document.path.display();
    let retold = |Problem { step, mut error, row, .. }| {
        let row = row.filter(|_| error.file.is_none()).map(|row| format!(", {row}")).unwrap_or_default();
        error.trail.push(step.map_or_else(|| file.to_string(), |step| format!("{file}, step `{step}`{row}")));
        // These would be taken to point into the caller.
        (error.key, error.row, error.refusal) = (None, None, false);
        if let Some(excerpt) = &mut error.excerpt {
            excerpt.file.get_or_insert_with(|| format!("{file}, script"));
        }
        error
    };
    Error::all(problems.into_iter().map(retold)).unwrap_or_else(|| Error::new(format!("{file} has failed")))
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
