//! Replaces a file in one step, unless someone else has changed it.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use parking_lot::Mutex;
use samovar_plugin_api::Error;
use samovar_toolkit::drafts::{Draft, ORDINARY};
use sha2::{Digest, Sha256};

use crate::failure::Result;

/// Held from the look at a file's revision until it is replaced.
static TURN: Mutex<()> = Mutex::new(());

pub fn revision_of(content: &[u8]) -> String {
    Sha256::digest(content).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Nothing if there is no such file.
pub fn revision(path: &Path) -> Result<Option<String>> {
    if path.exists() && !path.is_file() {
        return Err(Error::new(format!("{} is no file", path.display())).into());
    }
    match fs::read(path) {
        Ok(content) => Ok(Some(revision_of(&content))),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(Error::io("read", path, &cause).into()),
    }
}

/// Writes `content` if `accept` takes the file's present revision. A link stays, and the file behind it changes.
pub fn replace(path: &Path, content: &[u8], accept: impl Fn(Option<&str>) -> Result<()>) -> Result<String> {
    let file = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let (folder, failed) = (file.parent().unwrap_or(&file), |cause| Error::io("write", path, &cause));
    let (present, new) = (revision(&file)?, revision_of(content));
    accept(present.as_deref())?;
    if present.as_ref() == Some(&new) {
        return Ok(new);
    }
    fs::create_dir_all(folder).map_err(failed)?;
    let staged = stage(&file, content).map_err(failed)?;

    let _turn = TURN.lock();
    // Where a folder can be locked, another designer waits too.
    let handle = File::open(folder).ok().inspect(|handle| drop(handle.lock()));
    accept(revision(&file)?.as_deref())?;
    staged.replace(&file).map_err(failed)?;
    // The file is in place, even on a system that cannot sync a folder.
    drop(handle.map(|handle| handle.sync_all()));
    Ok(new)
}

/// A hidden file that holds `content`, with the permissions of `file` or else those of any new one.
fn stage(file: &Path, content: &[u8]) -> io::Result<Draft> {
    if file.metadata().is_ok_and(|old| old.permissions().readonly()) {
        return Err(io::Error::other("the file is read-only"));
    }
    let (draft, mut staged) = Draft::of(file, ORDINARY)?;
    staged.write_all(content).and_then(|()| staged.sync_all()).map(|()| draft)
}
