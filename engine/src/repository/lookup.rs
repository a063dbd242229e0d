//! Finds the files that one file names: those that it runs, and its scripts.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use samovar_plugin_api::Result;
use samovar_plugin_api::job::ChildKind;

use super::path::{parts_of, way};
use super::{Repository, kettle, spellings};
use crate::host::OWN_FOLDER;

pub struct Lookup {
    repository: Repository,
    file: PathBuf,
    /// The folder that the file says it has in a repository. It is read only once a reference is not on the disk.
    directory: OnceLock<Option<String>>,
}

impl Lookup {
    pub fn new(repository: &Repository, file: &Path) -> Self {
        Self { repository: repository.clone(), file: file.to_owned(), directory: OnceLock::new() }
    }

    /// The file that a reference stands for, for [`Repository::open`]. If there is none, opening it says so.
    pub fn locate(&self, path: PathBuf, kind: ChildKind) -> PathBuf {
        let in_repository = match &self.repository {
            Repository::Kettle(repository) => repository.find(&path, kind),
            Repository::Stored(snapshot) if self.repository.holds(&self.file) => snapshot.find(&path, kind),
            _ => None,
        };
        let on_disk = |path: &Path| spellings(path, kind).find(|file| file.is_file());
        in_repository.or_else(|| on_disk(&path)).or_else(|| on_disk(&self.implied(&path)?)).unwrap_or(path)
    }

    /// How a file that is in no repository names `file`, if it was found as a path from a repository's base: from its
    /// own folder, and with no extension.
    pub fn respelt(&self, reference: &Path, file: &Path, kind: ChildKind) -> Option<String> {
        let way = self.way_to(reference).filter(|_| spellings(reference, kind).all(|on_disk| on_disk != file))?;
        let way = way.with_file_name(file.file_stem()?);
        Some(format!("{OWN_FOLDER}/{}", way.to_str()?))
    }

    /// Takes `reference` for a path from the base of the repository that the file says it is in, and gives the way there
    /// from the file's folder. There is none if the folders that it leaves have other names on this disk.
    fn way_to(&self, reference: &Path) -> Option<PathBuf> {
        let directory = self.directory.get_or_init(|| kettle::stated_directory(&self.file)).as_deref()?;
        let (from, to) = (parts_of(directory)?, parts_of(reference.to_str()?)?);
        let (up, down) = way(&from, &to);
        let file = self.file.canonicalize().ok()?;
        let mut folders = file.ancestors().skip(1).map(Path::file_name);
        let agree = from.iter().rev().take(up).all(|name| folders.next().flatten() == Some(OsStr::new(name)));
        agree.then(|| std::iter::repeat_n(&"..", up).chain(down).collect())
    }

    fn implied(&self, reference: &Path) -> Option<PathBuf> {
        let way = self.way_to(reference)?;
        Some(without_detours(&self.file.canonicalize().ok()?.with_file_name(way)))
    }

    /// Settles a path that the file names. The folders of a stored file need not exist on the disk, and a script that
    /// the repository lacks is an error.
    pub fn settle(&self, path: PathBuf) -> Result<PathBuf> {
        let Some((snapshot, _)) = self.repository.holding(&self.file) else { return Ok(path) };
        let path = snapshot.tidied(&path);
        snapshot.script(&path).map(|_| path)
    }

    /// Where a stored script can be read.
    pub fn script(&self, path: &Path) -> Option<PathBuf> {
        self.repository.holding(&self.file)?.0.script(path).ok()?
    }
}

/// `path` with each `folder/..` taken out.
pub(super) fn without_detours(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut done, part| {
        match part {
            Component::ParentDir if done.file_name().is_some() => drop(done.pop()),
            _ => done.push(part),
        }
        done
    })
}
