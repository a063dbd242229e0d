//! Paths within a repository, which are worked out on their text alone.

use std::fmt;
use std::path::PathBuf;

use samovar_plugin_api::{Error, Result};

/// What a file of the database repository is called on a command line and in messages.
pub const PREFIX: &str = "repo:";
const MAX_BYTES: usize = 1000;

/// The names in `path`, with `.` and `..` undone. There are none if it climbs above its start.
pub(super) fn parts_of(path: &str) -> Option<Vec<&str>> {
    let mut parts = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            name => parts.push(name),
        }
    }
    Some(parts)
}

/// The way from the folder `from` to `to`: how many folders it leaves, and the names that it then takes.
pub(super) fn way<'a, T: PartialEq>(from: &[T], to: &'a [T]) -> (usize, &'a [T]) {
    let shared = from.iter().zip(to).take_while(|(from, to)| from == to).count();
    (from.len() - shared, &to[shared..])
}

/// A file or a folder of the database repository, such as `/etl/load.toml`. Its names are safe to write on any system.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RepoPath(String);

impl RepoPath {
    pub fn new(text: &str) -> Result<Self> {
        let bare = text.strip_prefix(PREFIX).unwrap_or(text);
        let refused = |why: &str| Error::new(format!("this is no path of a repository: {why}")).with_value(text);
        let parts = parts_of(bare).ok_or_else(|| refused("it leads above `/`"))?;
        if bare.len() > MAX_BYTES {
            return Err(refused(&format!("it is longer than the limit of {MAX_BYTES} bytes")));
        } else if bare.contains(|letter: char| letter.is_control() || letter == ':') {
            return Err(refused("it holds a colon or a control character"));
        } else if parts.iter().any(|name| name.starts_with('.')) {
            return Err(refused("a name starts with a dot"));
        }
        Ok(Self(format!("/{}", parts.join("/"))))
    }

    /// Reads `PATH`, or `PATH@VERSION`.
    pub fn with_version(text: &str) -> Result<(Self, Option<u64>)> {
        let split = text.rsplit_once('@').and_then(|(path, version)| Some((path, Some(version.parse().ok()?))));
        let (path, version) = split.unwrap_or((text, None));
        Ok((Self::new(path)?, version))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn join(&self, relative: &str) -> Result<Self> {
        Self::new(&format!("{}/{relative}", self.0))
    }

    pub fn name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    pub fn folder(&self) -> Self {
        Self(self.0[..self.0.rfind('/').unwrap_or_default().max(1)].to_owned())
    }

    /// What follows `folder` in this path, if that holds it.
    pub fn below(&self, folder: &Self) -> Option<&str> {
        self.0.strip_prefix(folder.0.trim_end_matches('/'))?.strip_prefix('/')
    }

    /// Whether it is `other`, or in that folder.
    pub fn is_within(&self, other: &Self) -> bool {
        self == other || self.below(other).is_some()
    }

    /// The relative path that leads here from `folder`.
    pub(super) fn seen_from(&self, folder: &Self) -> PathBuf {
        let (from, to) = (parts_of(&folder.0).unwrap_or_default(), parts_of(&self.0).unwrap_or_default());
        let (up, down) = way(&from, &to);
        std::iter::repeat_n(&"..", up).chain(down).collect()
    }
}

impl fmt::Display for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use std::path::{Component, Path};

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_path_stays_below_the_root_and_is_found_from_any_folder(text in r"[ab/\\.:]{0,12}", folder in "[ab/]{0,8}") {
            let Ok(path) = RepoPath::new(&text) else { return Ok(()) };
            let below = Path::new(path.below(&RepoPath::new("/").unwrap()).unwrap());
            prop_assert!(below.components().all(|part| matches!(part, Component::Normal(_))));
            let folder = RepoPath::new(&folder).unwrap();
            prop_assert_eq!(folder.join(path.seen_from(&folder).to_str().unwrap()).unwrap(), path);
        }
    }

    #[test]
    fn a_version_follows_the_last_at_sign() {
        let read = |text| RepoPath::with_version(text).map(|(path, version)| (path.0, version)).unwrap();
        assert_eq!(read("repo:/a@b/c.toml@12"), ("/a@b/c.toml".to_owned(), Some(12)));
        assert_eq!(read("a@1/c.toml"), ("/a@1/c.toml".to_owned(), None));
    }
}
