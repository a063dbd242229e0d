//! Where a run's files come from: the disk, one of Kettle's file repositories, or a [`Store`] in a database.
//!
//! Nothing here prints or asks, so that the command line and a server can share it.

mod kettle;
mod ledger;
mod lookup;
mod passwords;
mod path;
mod snapshot;
mod store;
mod tables;
mod working_copy;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use samovar_plugin_api::job::ChildKind;

pub use self::kettle::{KettleRepository, Listed};
pub use self::ledger::{Action, Change, Ledger, Version};
pub(crate) use self::lookup::Lookup;
pub use self::path::{PREFIX, RepoPath};
pub use self::snapshot::Snapshot;
pub use self::store::{Draft, Fate, Saving, Signature, Store};
pub use self::working_copy::Saved;
use crate::model::Connection;
use crate::{AnyFile, Document, Registry, Report};

/// The repository of a run, and of all that it calls.
#[derive(Clone, Default)]
pub enum Repository {
    #[default]
    None,
    Kettle(Arc<KettleRepository>),
    Stored(Arc<Snapshot>),
}

impl Repository {
    /// Opens a file of the disk, or one such as `repo:/etl/load.toml`.
    pub fn open(&self, path: &Path, registry: &Registry) -> Result<AnyFile, Report> {
        let Some((snapshot, stored)) = self.holding(path) else { return AnyFile::open(path, registry) };
        let text = snapshot.text(&stored).map_err(|error| Document::at(path).fault(error))?;
        AnyFile::from_text(path, text, registry)
    }

    pub(crate) fn text(&self, path: &Path) -> samovar_plugin_api::Result<String> {
        self.holding(path).map_or_else(|| AnyFile::read(path), |(snapshot, stored)| snapshot.text(&stored))
    }

    /// Whether the file exists.
    pub(crate) fn has(&self, path: &Path) -> bool {
        self.holding(path).map_or_else(|| path.is_file(), |(snapshot, stored)| snapshot.has(&stored))
    }

    /// Whether the file is a stored one, which stays as it is for the whole run.
    pub(crate) fn holds(&self, path: &Path) -> bool {
        self.holding(path).is_some()
    }

    /// Where on the disk the file stands, or is taken to stand.
    pub(crate) fn place(&self, path: &Path) -> PathBuf {
        self.holding(path).map_or_else(|| path.to_owned(), |(snapshot, stored)| snapshot.place(&stored))
    }

    /// What the `Internal.` folder variables of the file hold, where that is not the URL of its folder.
    pub(crate) fn directory(&self, path: &Path) -> Option<String> {
        if let Self::Kettle(repository) = self { repository.directory_of(path) } else { None }
    }

    /// The connections of a file whose `own` these are.
    pub(crate) fn connections<'a>(
        &self,
        own: &'a IndexMap<String, Connection>,
    ) -> Cow<'a, IndexMap<String, Connection>> {
        if let Self::Kettle(repository) = self {
            Cow::Owned(repository.connections_over(own))
        } else {
            Cow::Borrowed(own)
        }
    }

    fn holding(&self, path: &Path) -> Option<(&Snapshot, RepoPath)> {
        let Self::Stored(snapshot) = self else { return None };
        Some((snapshot, RepoPath::new(path.to_str()?.strip_prefix(PREFIX)?).ok()?))
    }
}

fn kettle_extension(kind: ChildKind) -> &'static str {
    if kind == ChildKind::Job { "kjb" } else { "ktr" }
}

/// What a reference may stand for, since it may lack its extension, or name a Kettle file that has been converted.
fn spellings(path: &Path, kind: ChildKind) -> impl Iterator<Item = PathBuf> + use<> {
    let is_kettle = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(kettle_extension(kind)));
    let stem = if is_kettle { path.with_extension("") } else { path.to_owned() };
    let of_job = (kind == ChildKind::Job).then(|| stem.with_added_extension("job.toml"));
    let own = [path.to_owned(), path.with_added_extension(kettle_extension(kind))];
    own.into_iter().chain(of_job).chain([stem.with_added_extension("toml")])
}
