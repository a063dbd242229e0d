//! The runs of one file in the user's history, whoever started them. The page is shown no others.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use samovar_designer_api::{GetHistory, GetPastRun, RunHistory, RunProgress};
use samovar_engine::history::{History, Line, Run};
use samovar_engine::repository::PREFIX;
use samovar_plugin_api::{Error, LogLevel};

use super::launch::file_of;
use super::shown;
use crate::Workspace;
use crate::failure::Result;

const LISTED: usize = 200;

pub fn list(workspace: &Workspace, GetHistory { path }: GetHistory) -> Result<RunHistory> {
    let Some(history) = History::of_user()? else { return Ok(RunHistory { runs: Vec::new(), is_off: true }) };
    let (file, all) = (file_of(workspace, &path)?, history.list(usize::MAX)?);
    let mut known = HashMap::new();
    let own = all.iter().filter(|run| {
        *known.entry((run.folder.clone(), run.file.clone())).or_insert_with(|| is_of(workspace, run, &file))
    });
    Ok(RunHistory { runs: own.take(LISTED).map(shown::summary).collect(), is_off: false })
}

pub fn past_run(workspace: &Workspace, GetPastRun { path, id }: GetPastRun) -> Result<RunProgress> {
    let file = file_of(workspace, &path)?;
    let record = History::of_user()?.map(|history| history.find(&id)).transpose()?;
    let missing = || Error::new(format!("the history has no run `{id}` of {path}"));
    let mut record = record.filter(|record| is_of(workspace, &record.run, &file)).ok_or_else(missing)?;
    // A job logs its errors, but that of a transformation is kept apart.
    let is_of_entry = record.phases.iter().any(|phase| phase.rows.is_none() && phase.error.is_some());
    if let Some(error) = shown::summary(&record.run).error.filter(|_| !is_of_entry) {
        let time = record.log.iter().next_back().map_or(&record.run.started, |line| &line.time).clone();
        record.log.add(Line { time, ..Line::new(LogLevel::Error, &record.run.name, &error) }, 0);
    }
    Ok(shown::progress(&record, record.log.after(0)))
}

fn is_of(workspace: &Workspace, run: &Run, file: &Path) -> bool {
    let folder = Path::new(&run.folder);
    let Some(stored) = file.to_str().filter(|file| file.starts_with(PREFIX)) else {
        return real(&folder.join(&run.file)).is_some_and(|ran| Some(ran) == real(file));
    };
    // A run that began elsewhere may have had another repository.
    let is_near = folder.starts_with(&workspace.folder) || std::env::current_dir().is_ok_and(|here| here == folder);
    is_near && run.file.strip_prefix(stored).is_some_and(|version| version.is_empty() || version.starts_with('@'))
}

/// With its links followed, even if the file itself was never saved.
fn real(file: &Path) -> Option<PathBuf> {
    let file = std::path::absolute(file).ok()?;
    file.canonicalize().ok().or_else(|| Some(file.parent()?.canonicalize().ok()?.join(file.file_name()?)))
}
