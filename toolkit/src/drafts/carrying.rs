//! Copies and moves single files.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use samovar_plugin_api::{Error, Result};

use super::{Draft, folder_of, sync_folder};

/// How much is copied between two looks at whether to go on.
const STRIDE: u64 = 8 << 20;

/// Fails once the work is to stop.
type GoOn<'a> = &'a dyn Fn() -> Result<()>;

/// The path that a file is to get.
pub struct Spot {
    pub path: PathBuf,
    /// Otherwise a file that has appeared there meanwhile is an error.
    pub replaces: bool,
}

/// The draft of a file that is on its way to a spot. It is removed if it is dropped unfinished.
pub struct Arrival<'a> {
    draft: Draft,
    file: File,
    spot: &'a Spot,
}

impl<'a> Arrival<'a> {
    /// It has the permissions of the file that it replaces, or else `mode` less the user's mask.
    pub fn new(spot: &'a Spot, mode: u32) -> io::Result<Self> {
        let (draft, file) = match spot.replaces {
            true => Draft::of(&spot.path, mode)?,
            false => Draft::within(folder_of(&spot.path), mode)?,
        };
        Ok(Self { draft, file, spot })
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    /// Gives it its name. If `durable` it is on the disk afterwards, so that its source may go.
    pub fn finish(self, durable: bool) -> io::Result<()> {
        let Self { draft, file, spot } = self;
        if durable || spot.path.exists() {
            file.sync_all()?;
        }
        if spot.replaces { draft.replace(&spot.path) } else { draft.create(&spot.path) }?;
        if durable {
            sync_folder(folder_of(&spot.path));
        }
        Ok(())
    }
}

#[cfg(unix)]
pub fn mode_of(file: &fs::Metadata) -> u32 {
    std::os::unix::fs::PermissionsExt::mode(&file.permissions()) & 0o777
}

#[cfg(not(unix))]
pub fn mode_of(_: &fs::Metadata) -> u32 {
    super::ORDINARY
}

#[cfg_attr(not(unix), expect(unused_variables, reason = "only Unix has such rights"))]
fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    #[cfg(unix)]
    super::set_permissions(file, std::os::unix::fs::PermissionsExt::from_mode(mode))?;
    Ok(())
}

/// Refuses pipes and devices, whose reading may never end.
pub fn open(path: &Path) -> io::Result<(File, fs::Metadata)> {
    let facts = path.metadata()?;
    if facts.is_file() { Ok((File::open(path)?, facts)) } else { Err(io::Error::other("it is not a regular file")) }
}

/// Copies to the end of `from`, unless `go_on` fails, and counts the bytes.
pub fn pour(from: &mut impl Read, to: &mut impl Write, go_on: GoOn) -> io::Result<u64> {
    let mut total = 0;
    loop {
        go_on().map_err(|stopped| io::Error::other(stopped.to_string()))?;
        let count = io::copy(&mut from.take(STRIDE), to)?;
        total += count;
        if count < STRIDE {
            return Ok(total);
        }
    }
}

/// How a file gets to its spot.
#[derive(Clone, Copy, PartialEq)]
pub enum Carriage {
    Copy,
    /// The copy counts as modified now.
    FreshCopy,
    Move,
}

impl Carriage {
    pub fn copying(touch: bool) -> Self {
        if touch { Self::FreshCopy } else { Self::Copy }
    }
}

/// A move to another device is a copy, and the source goes only when that is whole and on the disk.
pub fn carry(source: &Path, spot: &Spot, carriage: Carriage, go_on: GoOn) -> Result<()> {
    let (verb, carried) = match carriage {
        Carriage::Move => match rename(source, spot) {
            Err(cause) if cause.kind() == ErrorKind::CrossesDevices => {
                ("move", copy(source, spot, carriage, go_on).and_then(|()| fs::remove_file(source)))
            }
            renamed => ("move", renamed),
        },
        _ => ("copy", copy(source, spot, carriage, go_on)),
    };
    carried.map_err(|cause| Error::io(&format!("{verb} {} to", source.display()), &spot.path, &cause))
}

fn copy(source: &Path, spot: &Spot, carriage: Carriage, go_on: GoOn) -> io::Result<()> {
    let (mut file, before) = open(source)?;
    let draft = Arrival::new(spot, mode_of(&before))?;
    if carriage == Carriage::Move || !spot.replaces {
        set_mode(draft.file(), mode_of(&before))?;
    }
    pour(&mut file, &mut draft.file(), go_on)?;
    if carriage != Carriage::FreshCopy {
        draft.file().set_modified(before.modified()?)?;
    }
    if carriage == Carriage::Move {
        unchanged(source, &before)?;
    }
    draft.finish(carriage == Carriage::Move)
}

/// Fails if another program has written to a file since it was read, as its copy then lacks something.
pub fn unchanged(path: &Path, before: &fs::Metadata) -> io::Result<()> {
    let now = path.metadata()?;
    let is_same = now.len() == before.len() && now.modified().ok() == before.modified().ok();
    if is_same { Ok(()) } else { Err(io::Error::other("it has changed since it was read")) }
}

fn rename(source: &Path, spot: &Spot) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    if !spot.replaces {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        use rustix::io::Errno;
        match renameat_with(CWD, source, CWD, &spot.path, RenameFlags::NOREPLACE) {
            // The file system lacks the flag.
            Err(Errno::INVAL | Errno::NOSYS) => {}
            renamed => return Ok(renamed?),
        }
    }
    fs::rename(source, &spot.path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_move_between_devices_that_is_stopped_leaves_both_files_as_they_were() {
        let folder = tempfile::tempdir().unwrap();
        let (source, target) = (folder.path().join("today.csv"), folder.path().join("sent.csv"));
        fs::write(&source, "new").and_then(|()| fs::write(&target, "old")).unwrap();
        let spot = Spot { path: target.clone(), replaces: true };
        let contents = || [&source, &target].map(|path| fs::read_to_string(path).unwrap());

        copy(&source, &spot, Carriage::Move, &|| Err(Error::new("stopped"))).unwrap_err();
        assert_eq!(contents(), ["new", "old"]);
        copy(&source, &spot, Carriage::Move, &|| Ok(())).unwrap();
        assert_eq!(contents(), ["new", "new"]);
    }
}
