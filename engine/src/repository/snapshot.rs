//! A store as it was at one version, for a run. Versions never change, so each file is fetched when it is first needed.
//!
//! The run goes as if the folder of its first file had been exported to the working directory. That settles where data
//! paths start, and which stored file a relative reference means.

use std::fs;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use samovar_plugin_api::job::ChildKind;
use samovar_plugin_api::{Error, Result};
use tempfile::TempDir;

use super::lookup::without_detours;
use super::{Ledger, PREFIX, RepoPath, Store, spellings};
use crate::load::not_utf8;

pub struct Snapshot {
    store: Store,
    ledger: Ledger,
    first: RepoPath,
    working_directory: PathBuf,
    /// Holds the scripts that were asked for, by their digests, since steps read them as files.
    scripts: Mutex<Option<TempDir>>,
}

impl Snapshot {
    /// For a run of the file `first`, at `version` or else at the newest.
    pub fn new(store: Store, first: RepoPath, version: Option<u64>) -> Result<Self> {
        let ledger = store.ledger()?.at(version)?;
        let working_directory = std::env::current_dir().map_err(|cause| Error::io("find", Path::new("."), &cause))?;
        Ok(Self { store, ledger, first, working_directory, scripts: Mutex::default() })
    }

    /// What to [open](super::Repository::open) for the first file.
    pub fn first(&self) -> PathBuf {
        named(&self.first)
    }

    /// The store's database, with no secret.
    pub fn database(&self) -> &str {
        self.store.database()
    }

    pub fn version(&self) -> u64 {
        self.ledger.newest()
    }

    pub(super) fn has(&self, path: &RepoPath) -> bool {
        self.ledger.current(path).is_some()
    }

    pub(super) fn text(&self, path: &RepoPath) -> Result<String> {
        String::from_utf8(self.store.content(self.ledger.file(path)?)?).map_err(not_utf8)
    }

    pub(super) fn place(&self, path: &RepoPath) -> PathBuf {
        path.seen_from(&self.first.folder())
    }

    pub(super) fn tidied(&self, path: &Path) -> PathBuf {
        match path.strip_prefix(&self.working_directory) {
            Ok(relative) => self.working_directory.join(without_detours(relative)),
            Err(_) if path.is_absolute() => path.to_owned(),
            Err(_) => Some(without_detours(path)).filter(|path| *path != *"").unwrap_or_else(|| ".".into()),
        }
    }

    pub(super) fn find(&self, reference: &Path, kind: ChildKind) -> Option<PathBuf> {
        self.meant(reference, spellings(reference, kind)).as_ref().map(named)
    }

    /// A copy of the stored script that `path` means, if it is to be a stored one.
    pub(super) fn script(&self, path: &Path) -> Result<Option<PathBuf>> {
        let is_script = path.extension().is_some_and(|extension| extension == "rhai");
        let Some(stored) = is_script.then(|| self.meant(path, [path.to_owned()])).flatten() else { return Ok(None) };
        let (file, mut scripts) = (self.ledger.file(&stored)?, self.scripts.lock());
        let failed = |cause| Error::io("write in", &std::env::temp_dir(), &cause);
        let folder = scripts.take().map_or_else(|| TempDir::with_prefix("samovar-"), Ok).map_err(failed)?;
        let copy = scripts.insert(folder).path().join(&file.digest);
        if !copy.exists() {
            fs::write(&copy, self.store.content(file)?).map_err(failed)?;
        }
        Ok(Some(copy))
    }

    /// The first of the `spellings` of `reference` that is stored, as seen from the working directory or from the root.
    /// What is seen from the working directory is meant even if it is missing, so that no local file stands in for it.
    fn meant(&self, reference: &Path, spellings: impl IntoIterator<Item = PathBuf>) -> Option<RepoPath> {
        let nearby = |path: &Path| {
            let relative = path.strip_prefix(&self.working_directory).unwrap_or(path);
            self.first.folder().join(relative.to_str().filter(|_| relative.is_relative())?).ok()
        };
        let from_root = |path: &Path| RepoPath::new(path.to_str().filter(|_| path.has_root())?).ok();
        let mut readings = spellings.into_iter().flat_map(|path| [nearby(&path), from_root(&path)]).flatten();
        readings.find(|path| self.has(path)).or_else(|| nearby(reference))
    }
}

fn named(path: &RepoPath) -> PathBuf {
    format!("{PREFIX}{path}").into()
}
