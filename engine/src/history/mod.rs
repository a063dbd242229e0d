//! The record of past and present runs, in a folder of the user's.
//!
//! While a run goes on, its [`Recorder`] keeps the [`Record`] in a locked file of its own (`live`). When it has ended,
//! the record moves to the SQLite file (`store`) in one transaction. So runs never wait for each other, and whatever
//! cannot move, because its run was killed or the database was locked, is moved by a later run.

mod live;
mod log;
mod phases;
mod record;
mod recorder;
mod store;

use std::cmp::Reverse;
use std::path::PathBuf;

use samovar_plugin_api::{Error, Result};

pub use self::log::{Line, Lines};
pub use self::phases::{Phase, PhaseKind, Rows, Sample};
pub use self::record::{Given, Record, Run, Status, Time};
pub use self::recorder::{Notes, Recorder};
use self::store::Store;
use crate::job::Checkpoint;
use crate::state::{self, create_private_folder, private_file};

/// Where runs are recorded, and for how long.
#[derive(Clone, Debug)]
pub struct History {
    pub folder: PathBuf,
    pub days: u32,
    pub runs: u32,
}

impl History {
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), days: 90, runs: 10_000 }
    }

    /// As the process's environment variables choose. There is none if it is turned off, or if the user has no home.
    pub fn of_user() -> Result<Option<Self>> {
        let set = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let folder = match set("SAMOVAR_HISTORY") {
            Some(off) if off == "off" => None,
            Some(folder) => std::path::absolute(folder).ok(),
            None => state::folder(),
        };
        let Some(mut history) = folder.map(Self::at) else { return Ok(None) };
        for (name, limit) in [("SAMOVAR_HISTORY_DAYS", &mut history.days), ("SAMOVAR_HISTORY_RUNS", &mut history.runs)]
        {
            if let Some(text) = set(name).as_ref().map(|text| text.to_string_lossy()) {
                let wrong = || Error::new(format!("{name} must be a whole number above 0")).with_value(&*text);
                *limit = text.parse().ok().filter(|limit| *limit > 0).ok_or_else(wrong)?;
            }
        }
        Ok(Some(history))
    }

    /// The newest runs first. Like all that reads, it changes nothing.
    pub fn list(&self, most: usize) -> Result<Vec<Run>> {
        self.runs(None, most)
    }

    /// All of them, or those that resume the run `origin`, however indirectly.
    fn runs(&self, origin: Option<&str>, most: usize) -> Result<Vec<Run>> {
        // In this order, a run that moves meanwhile is seen twice, and never missed.
        let live: Vec<Run> =
            live::ids(&self.folder).filter_map(|id| Some(live::read(&self.folder, &id)?.run)).collect();
        let mut runs = Store::read(&self.folder, |store| store.runs(origin, most))?.unwrap_or_default();
        for run in live.into_iter().filter(|run| origin.is_none() || run.origin.as_deref() == origin) {
            if runs.iter().all(|stored| stored.id != run.id) {
                runs.push(run);
            }
        }
        runs.sort_by_cached_key(|run| Reverse(run.started.clone()));
        runs.truncate(most);
        Ok(runs)
    }

    /// The run with this id, or for `last` the one that started last.
    pub fn find(&self, id: &str) -> Result<Record> {
        let id = match id {
            "last" => self.list(1)?.pop().ok_or_else(|| Error::new("the history has no runs"))?.id,
            id => id.to_owned(),
        };
        let live = live::ids(&self.folder).find(|live| *live == id).and_then(|id| live::read(&self.folder, &id));
        let stored = Store::read(&self.folder, |store| store.record(&id))?.flatten();
        let missing = || Error::new(format!("the history has no run `{id}`")).with_help("`samovar history` lists them");
        stored.or(live).ok_or_else(missing)
    }

    /// A run that may be resumed, and where it goes on.
    pub fn to_resume(&self, id: &str) -> Result<(Run, Checkpoint)> {
        let Record { run, checkpoint, .. } = self.find(id)?;
        let refusal = |reason: &str| Error::new(format!("cannot resume the run {}: {reason}", run.id));
        let anew = |reason| refusal(reason).with_help(format!("start it anew with `samovar run {}`", run.file));
        match run.status {
            Status::Succeeded => return Err(refusal("it has succeeded")),
            Status::Running => return Err(refusal("it is still running")),
            Status::Killed => return Err(anew("it was killed, so what its last entry did is not known")),
            Status::Failed => {}
        }
        for later in self.runs(Some(run.origin.as_ref().unwrap_or(&run.id)), usize::MAX)? {
            match later.status {
                Status::Succeeded => return Err(refusal(&format!("the run {} has already finished it", later.id))),
                Status::Running => return Err(refusal(&format!("the run {} is resuming it now", later.id))),
                Status::Failed | Status::Killed => {}
            }
        }
        let checkpoint = checkpoint.ok_or_else(|| anew("it is no job that failed at an entry"))?;
        let checkpoint = serde_json::from_str(checkpoint.get()).map_err(|_| anew("its checkpoint is damaged"))?;
        Ok((run, checkpoint))
    }
}
