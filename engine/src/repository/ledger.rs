//! All that has happened in a store, less the files' contents. A version is one command's changes, to any count of files,
//! and versions are numbered through the whole store. So one number names a state of all its files.

use std::collections::BTreeMap;

use samovar_plugin_api::{Error, Result};

use super::RepoPath;

#[derive(Clone, Debug)]
pub struct Version {
    pub number: u64,
    pub author: String,
    pub time: jiff::Timestamp,
    pub message: String,
}

/// What a version did to one path.
#[derive(Clone, Debug)]
pub struct Change {
    pub path: RepoPath,
    pub version: u64,
    pub action: Action,
    /// The SHA-256 of the content in hex. After a removal, that of the last content.
    pub digest: String,
    pub size: u64,
    /// The other end of a move.
    pub other: Option<RepoPath>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Saved,
    Restored,
    MovedFrom,
    MovedTo,
    Removed,
}

impl Action {
    pub(super) const ALL: [Self; 5] = [Self::Saved, Self::Restored, Self::MovedFrom, Self::MovedTo, Self::Removed];

    /// As it is stored.
    pub fn word(self) -> &'static str {
        match self {
            Self::Saved => "saved",
            Self::Restored => "restored",
            Self::MovedFrom => "moved from",
            Self::MovedTo => "moved to",
            Self::Removed => "removed",
        }
    }

    pub fn leaves_a_file(self) -> bool {
        !matches!(self, Self::MovedTo | Self::Removed)
    }
}

impl Change {
    /// Such as `saved`, or `moved to /etl/a.toml`.
    pub fn what(&self) -> String {
        self.action.word().to_owned() + &self.other.as_ref().map(|other| format!(" {other}")).unwrap_or_default()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Ledger {
    versions: BTreeMap<u64, Version>,
    /// The oldest first, and never none.
    changes: BTreeMap<RepoPath, Vec<Change>>,
}

impl Ledger {
    /// It leaves out the changes of other versions, which were committed after these were read.
    pub(super) fn new(versions: impl IntoIterator<Item = Version>, mut changes: Vec<Change>) -> Self {
        let versions: BTreeMap<_, _> = versions.into_iter().map(|version| (version.number, version)).collect();
        changes.retain(|change| versions.contains_key(&change.version));
        changes.sort_by_key(|change| change.version);
        let mut ledger = Self { versions, changes: BTreeMap::new() };
        changes.into_iter().for_each(|change| ledger.changes.entry(change.path.clone()).or_default().push(change));
        ledger
    }

    pub(super) fn with(mut self, version: Version, changes: Vec<Change>) -> Self {
        self.versions.insert(version.number, version);
        changes.into_iter().for_each(|change| self.changes.entry(change.path.clone()).or_default().push(change));
        self
    }

    /// As it was at `version`, if one is given.
    pub fn at(mut self, version: Option<u64>) -> Result<Self> {
        let Some(version) = version else { return Ok(self) };
        if !self.versions.contains_key(&version) {
            return Err(Error::new(format!("there is no version {version}: the newest is {}", self.newest())));
        }
        self.versions.retain(|number, _| *number <= version);
        Ok(Self::new(self.versions.into_values(), self.changes.into_values().flatten().collect()))
    }

    /// It is 0 before the first save.
    pub fn newest(&self) -> u64 {
        self.versions.last_key_value().map_or(0, |(number, _)| *number)
    }

    /// The version that made one of this ledger's changes.
    pub fn version_of(&self, change: &Change) -> &Version {
        &self.versions[&change.version]
    }

    /// Tells this store from others, by whatever address and user it is reached: the time of its first save.
    pub(super) fn identity(&self) -> i64 {
        self.versions.first_key_value().map_or(0, |(_, first)| first.time.as_microsecond())
    }

    /// What happened at exactly this path, the oldest first.
    pub fn history(&self, path: &RepoPath) -> &[Change] {
        self.changes.get(path).map_or(&[], Vec::as_slice)
    }

    /// The last change of each path at or below `path`, removals too.
    pub fn last_changes(&self, path: &RepoPath) -> Vec<&Change> {
        self.changes.values().filter_map(|changes| changes.last()).filter(|last| last.path.is_within(path)).collect()
    }

    pub fn current(&self, path: &RepoPath) -> Option<&Change> {
        self.history(path).last().filter(|last| last.action.leaves_a_file())
    }

    pub fn file(&self, path: &RepoPath) -> Result<&Change> {
        self.current(path).ok_or_else(|| self.missing(path))
    }

    /// The file `path`, or all that are in that folder. It is an error if there are none.
    pub fn files(&self, path: &RepoPath) -> Result<Vec<&Change>> {
        let mut files = self.last_changes(path);
        files.retain(|last| last.action.leaves_a_file());
        if files.is_empty() { Err(self.missing(path)) } else { Ok(files) }
    }

    /// The changes at or below `path`, the newest first, with those that its files had before they were moved there.
    pub fn log(&self, path: &RepoPath) -> Result<Vec<&Change>> {
        let mut waiting: Vec<&Change> = self.changes.values().flatten().filter(|it| it.path.is_within(path)).collect();
        let mut found = BTreeMap::new();
        while let Some(change) = waiting.pop() {
            let is_new = found.insert((std::cmp::Reverse(change.version), &change.path), change).is_none();
            if let Some(origin) = change.other.as_ref().filter(|_| is_new && change.action == Action::MovedFrom) {
                waiting.extend(self.history(origin).iter().filter(|earlier| earlier.version < change.version));
            }
        }
        if found.is_empty() { Err(self.missing(path)) } else { Ok(found.into_values().collect()) }
    }

    /// Such as "saved by ann in version 3".
    pub(super) fn tell(&self, change: &Change) -> String {
        format!("{} by {} in version {}", change.what(), self.version_of(change).author, change.version)
    }

    fn missing(&self, path: &RepoPath) -> Error {
        let mut files = self.changes.keys().filter(|known| self.current(known).is_some());
        match self.history(path).last() {
            _ if self.versions.is_empty() => Error::new("nothing is saved in this repository yet"),
            _ if files.clone().any(|file| file.below(path).is_some()) => Error::new(format!("{path} is a folder")),
            Some(last) => Error::new(format!("{path} was {}", self.tell(last))),
            None => {
                let error = Error::new(format!("the repository has no {path} at version {}", self.newest()));
                match samovar_plugin_api::closest(path.as_str(), files.by_ref().map(RepoPath::as_str)) {
                    Some(close) => error.with_help(format!("did you mean {close}?")),
                    None => error,
                }
            }
        }
    }
}
