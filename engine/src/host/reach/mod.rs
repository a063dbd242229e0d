//! What a planning or a preview may reach while a pipeline is being edited, when nobody has asked for it to run.
//!
//! Files in a few folders are read at once. Databases and other files are reached only in a *fetch*, which the user asks
//! for. The `answers` keep what it brought, and a `replay` stands in for the session from then on. Steps do not know of
//! this, so it holds for those of plugins too.

mod answers;
mod recording;
mod replay;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Instant, SystemTime};

use parking_lot::Mutex;
use samovar_plugin_api::{Error, Result};
use samovar_remote::Access;

pub use self::answers::Answers;
pub use self::replay::Replay;
use super::files::resolve;

/// How the refusal of a stream starts.
pub const ONLY_A_RUN: &str = "only a run reads";

/// Reading a pipe or a device may wait for ever, and takes what a run should get.
pub fn refuse_streams(path: &Path) -> Result<()> {
    if path == "-" || path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir()) {
        let name = if path == "-" { "standard input".to_owned() } else { path.display().to_string() };
        return Err(Error::new(format!("{ONLY_A_RUN} {name}, which is no ordinary file")));
    }
    Ok(())
}

/// The limits of one request of the user's, which may plan and preview more than once.
pub struct Reach {
    answers: Arc<Answers>,
    /// With their links followed.
    folders: Vec<PathBuf>,
    /// When the fetch began, if it is one. It takes no older answer.
    fetch: Option<Instant>,
    oldest_used: Mutex<Option<SystemTime>>,
    has_withheld: AtomicBool,
}

impl Reach {
    /// `folders` hold the files that need no fetch, and have their links followed.
    pub fn new(answers: Arc<Answers>, folders: Vec<PathBuf>, fetch: bool) -> Arc<Self> {
        let fetch = fetch.then(Instant::now);
        Arc::new(Self { answers, folders, fetch, oldest_used: Mutex::default(), has_withheld: AtomicBool::new(false) })
    }

    /// When the oldest of the answers that were used so far had been fetched.
    pub fn fetched_at(&self) -> Option<SystemTime> {
        *self.oldest_used.lock()
    }

    /// Whether a fetch would have brought more so far. A step may also wait for what none brings, such as a missing file.
    pub fn has_withheld(&self) -> bool {
        self.has_withheld.load(Relaxed)
    }

    fn withhold(&self, reason: String) -> Error {
        self.has_withheld.store(true, Relaxed);
        Error::unanswered(reason)
    }

    /// Fails unless the file or folder may be read now. The error is unanswered if a fetch would allow it.
    pub(crate) fn admit(&self, path: &Path) -> Result<()> {
        refuse_streams(path)?;
        let real = resolve(path).unwrap_or_else(|_| path.to_owned());
        if self.folders.iter().any(|folder| real.starts_with(folder)) || self.answers.admits(&real) {
            Ok(())
        } else if self.fetch.is_some() {
            self.answers.admit(real);
            Ok(())
        } else {
            Err(self.withhold(format!("{} is outside the folders that are read unasked", path.display())))
        }
    }

    /// Only a fetch asks a server, and its answer is not kept.
    pub(super) fn admit_call(&self) -> bool {
        self.has_withheld.fetch_or(self.fetch.is_none(), Relaxed);
        self.fetch.is_some()
    }

    /// The copy of a file in S3 or on the web, which only a fetch brings.
    pub(super) fn download(&self, address: &Path, access: impl FnOnce() -> Access) -> Result<PathBuf> {
        let (downloads, unfetched) =
            (&self.answers.downloads, || format!("{} has not been fetched", address.display()));
        let copy = match self.fetch {
            Some(_) => downloads.fetch(address, self.fetch, access)?,
            None => downloads.kept(address).ok_or_else(|| self.withhold(unfetched()))?,
        };
        self.note_use(copy.fetched);
        Ok(copy.path)
    }

    fn note_use(&self, fetched: SystemTime) {
        let mut oldest = self.oldest_used.lock();
        *oldest = Some(oldest.map_or(fetched, |oldest| oldest.min(fetched)));
    }
}
