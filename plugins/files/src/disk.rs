//! What the entries do to single files and folders.

use std::fs;
use std::io::{self, Read, Write};
use std::path::Path;

use samovar_plugin_api::entry::Turn;
use samovar_plugin_api::{Error, Result};
use samovar_toolkit::drafts;
pub use samovar_toolkit::drafts::{Arrival, Carriage, ORDINARY, Spot, carry, folder_of, mode_of, open, unchanged};

/// Copies to the end of `from`, unless the entry is stopped, and counts the bytes.
pub fn pour(turn: &Turn, from: &mut impl Read, to: &mut impl Write) -> io::Result<u64> {
    drafts::pour(from, to, &|| turn.go_on())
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
