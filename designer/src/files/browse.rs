//! What a folder holds, for choosing a file.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use samovar_designer_api::{Browse, BrowsedFolder, FolderEntry, Listing};
use samovar_plugin_api::Error;

use super::{Located, locate, slashed};
use crate::Workspace;
use crate::failure::Result;

/// The filter finds the rest.
const MAX_ENTRIES: usize = 5_000;

pub fn list(workspace: &Workspace, Browse { folder, filter }: Browse) -> Result<Listing> {
    let folder = match folder {
        BrowsedFolder::At(path) => workspace.browsable(Path::new(&path))?,
        BrowsedFolder::Near { document, choices, written } => {
            let named = match locate(workspace, &document, &choices, &written) {
                Ok(Located::Local(path)) => Ok(path),
                _ => workspace.editable(&document.path),
            };
            named.ok().and_then(|path| nearest(workspace, &path)).unwrap_or_else(|| workspace.folder.clone())
        }
    };
    let failed = |cause| Error::io("list", &folder, &cause);
    let folder = folder.canonicalize().map_err(failed)?;
    let filter = filter.to_lowercase();
    let mut names = Vec::new();
    for entry in fs::read_dir(&folder).map_err(failed)?.flatten() {
        // No option can spell a name that is not Unicode.
        let (Ok(name), Ok(kind)) = (entry.file_name().into_string(), entry.file_type()) else { continue };
        let lower = name.to_lowercase();
        let is_wanted = lower.contains(&filter) && (!name.starts_with('.') || filter.starts_with('.'));
        if is_wanted && (!kind.is_symlink() || workspace.browsable(&entry.path()).is_ok()) {
            let is_folder = if kind.is_symlink() { entry.path().is_dir() } else { kind.is_dir() };
            names.push((!is_folder, lower, name));
        }
    }
    names.sort_unstable();
    let more = names.len().saturating_sub(MAX_ENTRIES);
    let entries = names.into_iter().take(MAX_ENTRIES).map(|(is_file, _, name)| describe(&folder, name, !is_file));
    Ok(Listing { entries: entries.collect(), folder: slashed(&folder), more })
}

fn nearest(workspace: &Workspace, path: &Path) -> Option<PathBuf> {
    workspace.browsable(path.ancestors().find(|above| above.is_dir())?).ok()
}

fn describe(folder: &Path, name: String, is_folder: bool) -> FolderEntry {
    let found = fs::metadata(folder.join(&name)).ok();
    let modified = found.as_ref().and_then(|found| found.modified().ok()?.duration_since(UNIX_EPOCH).ok());
    let size = found.filter(fs::Metadata::is_file).map(|found| found.len());
    FolderEntry { name, is_folder, size, modified: modified.map(|since| since.as_millis() as u64) }
}
