//! Unpacks an archive, of which nothing is trusted: not its names, its sizes or its permissions.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use samovar_plugin_api::entry::Turn;
use samovar_plugin_api::{Error, Result};
use zip::ZipArchive;

use crate::disk::{self, Arrival, Spot};

pub struct Archive {
    path: PathBuf,
    zip: ZipArchive<BufReader<File>>,
}

pub struct Member {
    index: usize,
    /// Relative, and without `..`.
    pub path: PathBuf,
    pub is_folder: bool,
    pub modified: Option<SystemTime>,
    size: u64,
    mode: u32,
}

impl Archive {
    pub fn open(path: &Path) -> Result<Self> {
        let zip = disk::open(path).and_then(|(file, _)| Ok(ZipArchive::new(BufReader::new(file))?));
        Ok(Self { path: path.to_owned(), zip: zip.map_err(|cause| Error::io("unzip", path, &cause))? })
    }

    /// Fails if any of them could lead out of the target.
    pub fn members(&mut self) -> Result<Vec<Member>> {
        let members: io::Result<_> = (0..self.zip.len()).map(|index| self.member(index)).collect();
        members.map_err(|cause| Error::io("unzip", &self.path, &cause))
    }

    fn member(&mut self, index: usize) -> io::Result<Member> {
        let stored = self.zip.by_index_raw(index)?;
        let name = stored.name()?;
        let refused = |fault: &str| io::Error::other(format!("its member `{name}` {fault}"));
        let path = inner_path(&name).ok_or_else(|| refused("leads out of the target folder"))?;
        if stored.is_symlink() {
            return Err(refused("is a link"));
        }
        if path.as_os_str().is_empty() && !stored.is_dir() {
            return Err(refused("has no name"));
        }
        Ok(Member {
            index,
            path,
            is_folder: stored.is_dir(),
            modified: stored.last_modified().and_then(super::system_time),
            size: stored.size(),
            mode: stored.unix_mode().map(|mode| mode & 0o777).filter(|mode| *mode != 0).unwrap_or(disk::ORDINARY),
        })
    }

    /// Goes by the sizes that the archive states, to which [`extract`](Self::extract) holds it.
    pub fn check_size(&self, members: &[Member], max_mib: u64) -> Result<()> {
        let mib = members.iter().fold(0, |sum: u64, member| sum.saturating_add(member.size)).div_ceil(1 << 20);
        if mib > max_mib {
            let message = format!("{} unpacks to {mib} MiB, and the limit is {max_mib}", self.path.display());
            return Err(Error::new(message).with_help("raise `max-mib` if you trust the archive"));
        }
        Ok(())
    }

    pub fn extract(&mut self, turn: &Turn, member: &Member, spot: &Spot, touch: bool, durable: bool) -> Result<()> {
        let mut write = || {
            let mut content = self.zip.by_index(member.index)?.take(member.size.saturating_add(1));
            let draft = Arrival::new(spot, member.mode)?;
            let mut file = BufWriter::with_capacity(64 << 10, draft.file());
            if disk::pour(turn, &mut content, &mut file)? != member.size {
                return Err(io::Error::other("its size is not what the archive says"));
            }
            file.flush()?;
            drop(file);
            member.modified.filter(|_| !touch).map_or(Ok(()), |time| draft.file().set_modified(time))?;
            draft.finish(durable)
        };
        write().map_err(|cause| Error::io(&format!("unpack `{}` from", member.path.display()), &self.path, &cause))
    }
}

/// A leading slash is dropped, and a backslash is a separator.
fn inner_path(name: &str) -> Option<PathBuf> {
    let parts = name.split(['/', '\\']).filter(|part| !matches!(*part, "" | "."));
    let is_plain = |part: &&str| matches!(Path::new(part).components().next(), Some(Component::Normal(_)));
    parts.map(|part| Some(part).filter(is_plain)).collect()
}

/// Makes the folders of `inner` in the canonical `root`, one at a time, so that no link that is there leads out.
pub fn make_folders(root: &Path, inner: &Path) -> Result<()> {
    let mut folder = root.to_owned();
    for part in inner.components() {
        folder.push(part);
        if folder.is_symlink() && !folder.canonicalize().is_ok_and(|real| real.starts_with(root)) {
            return Err(Error::new(format!("{} is a link that leads out of the target folder", folder.display())));
        }
        disk::need_folder(&folder, true)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_inside_or_are_refused() {
        for (name, path) in [("a/./b..c", "a/b..c"), ("/etc/a", "etc/a"), (r"a\b", "a/b"), ("a//", "a")] {
            assert_eq!(inner_path(name), Some(path.into()));
        }
        for name in ["..", "../a", "a/../../b", r"a\..\b"] {
            assert_eq!(inner_path(name), None, "{name}");
        }
    }
}
