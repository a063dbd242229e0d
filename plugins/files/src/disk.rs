//! Writes, copies and moves single files so that no name ever holds half of one.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use samovar_plugin_api::entry::Turn;
use samovar_plugin_api::{Error, Result};
use samovar_toolkit::drafts;
pub use samovar_toolkit::drafts::{ORDINARY, folder_of};

/// How much is copied between two looks at whether the entry is stopped.
const STRIDE: u64 = 8 << 20;

/// The path that a file is to get.
pub struct Spot {
    pub path: PathBuf,
    /// Otherwise a file that has appeared there meanwhile is an error.
    pub replaces: bool,
}

/// A file under a hidden name beside its target. It is removed if it is dropped unfinished.
pub struct Draft<'a> {
    draft: drafts::Draft,
    file: File,
    spot: &'a Spot,
}

impl<'a> Draft<'a> {
    /// It has the permissions of the file that it replaces, or else `mode` less the user's mask.
    pub fn new(spot: &'a Spot, mode: u32) -> io::Result<Self> {
        let (draft, file) = match spot.replaces {
            true => drafts::Draft::of(&spot.path, mode)?,
            false => drafts::Draft::within(folder_of(&spot.path), mode)?,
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
            drafts::sync_folder(folder_of(&spot.path));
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
    ORDINARY
}

fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    #[cfg(unix)]
    match file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(mode)) {
        // Shares and memory cards may have no permissions to set.
        Err(cause) if !matches!(cause.kind(), ErrorKind::PermissionDenied | ErrorKind::Unsupported) => {
            return Err(cause);
        }
        _ => {}
    }
    Ok(())
}

/// Refuses pipes and devices, whose reading may never end.
pub fn open(path: &Path) -> io::Result<(File, fs::Metadata)> {
    let facts = path.metadata()?;
    if facts.is_file() { Ok((File::open(path)?, facts)) } else { Err(io::Error::other("it is not a regular file")) }
}

/// Copies to the end of `from`, unless the entry is stopped, and counts the bytes.
pub fn pour(turn: &Turn, from: &mut impl Read, to: &mut impl Write) -> io::Result<u64> {
    let mut total = 0;
    loop {
        turn.go_on().map_err(|stopped| io::Error::other(stopped.to_string()))?;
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

pub fn carry(turn: &Turn, source: &Path, spot: &Spot, carriage: Carriage) -> Result<()> {
    let (verb, carried) = match carriage {
        Carriage::Move => match rename(source, spot) {
            Err(cause) if cause.kind() == ErrorKind::CrossesDevices => {
                ("move", copy(turn, source, spot, carriage).and_then(|()| fs::remove_file(source)))
            }
            renamed => ("move", renamed),
        },
        _ => ("copy", copy(turn, source, spot, carriage)),
    };
    carried.map_err(|cause| Error::io(&format!("{verb} {} to", source.display()), &spot.path, &cause))
}

fn copy(turn: &Turn, source: &Path, spot: &Spot, carriage: Carriage) -> io::Result<()> {
    let (mut file, before) = open(source)?;
    let draft = Draft::new(spot, mode_of(&before))?;
    if carriage == Carriage::Move || !spot.replaces {
        set_mode(draft.file(), mode_of(&before))?;
    }
    pour(turn, &mut file, &mut draft.file())?;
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

pub fn delete(path: &Path) -> Result<()> {
    fs::remove_file(path).map_err(|cause| Error::io("delete", path, &cause))
}

pub fn is_same_file(one: &Path, other: &Path) -> bool {
    other.canonicalize().is_ok_and(|other| one.canonicalize().is_ok_and(|one| one == other))
}

/// Makes sure that there is a folder at `path`.
pub fn need_folder(path: &Path, create: bool) -> Result<()> {
    if path.is_dir() {
        Ok(())
    } else if create {
        fs::create_dir_all(path).map_err(|cause| Error::io("create", path, &cause))
    } else {
        Err(Error::new(format!("there is no folder {}", path.display()))
            .with_help("create it, or set `create-folders`"))
    }
}
