//! The `delete-folders` entry.

use std::fs;
use std::path::{Path, PathBuf};

use super::prelude::*;
use crate::choice::{Choice, Kind, Names};
use crate::disk;
use crate::guard::{self, Removal};
use crate::list::{Item, List, Values};
use crate::tally::Tolerance;

/// Deletes a folder with all that is in it. A missing one is fine. Of a link, only the link goes.
///
/// It refuses a path that begins or ends with an empty variable, and any folder that is or holds the home folder, the
/// working folder or that of the job. A result row gives `path`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DeleteFolders {
    #[serde(flatten)]
    folders: List<Folder>,
    #[serde(flatten)]
    tolerance: Tolerance,
}

/// A folder to delete.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Folder {
    /// The folder.
    #[schemars(extend("format" = "folder-path"))]
    path: Template,
}

impl Item for Folder {
    fn is_blank(&self) -> bool {
        self.path.0.trim().is_empty()
    }
}

fn folder([path, ..]: Values) -> Folder {
    Folder { path: path.unwrap_or_default().into() }
}

impl Entry for DeleteFolders {
    const TYPE: &'static str = "delete-folders";
    const CATEGORY: EntryCategory = EntryCategory::Files;
    const KETTLE: &'static [&'static str] = &["DELETE_FOLDERS"];

    fn examples() -> Vec<EntryExample> {
        vec![EntryExample::new("A scratch folder.", "path = 'work'").given_file("work/may/a.tmp", "").removes("work")]
    }

    fn from_kettle(entry: &Element) -> Result<Self> {
        let tolerance = Tolerance::from_kettle(entry, "limit_folders")?;
        Ok(Self { folders: List::from_kettle(entry, &["name"], folder), tolerance })
    }

    fn check(&self) -> Result<()> {
        self.folders.check("`path`")
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        let (folders, mut tally) = (self.folders.items(turn, folder)?, self.tolerance.tally(turn)?);
        tally.each(turn, folders, |tally, turn, folder| {
            let choice = Choice::literal(Some(&folder.path.0), Names::default());
            let Some(search) = guard::search_unless_empty(turn, &choice)? else { return Ok(()) };
            guard::check(turn, &choice, &search, Removal::Everything)?;
            // With a final slash, the system would follow a link.
            let path: PathBuf = search.path.components().collect();
            match search.kind {
                Kind::Missing => {}
                Kind::File => return Err(Error::new(format!("{} is not a folder", path.display()))),
                Kind::Folder if path.is_symlink() => disk::delete(&path)?,
                Kind::Folder => delete_tree(turn, &path)?,
            }
            tally.done += 1;
            Ok(())
        });
        turn.outcome.lines.deleted = tally.done;
        tally.verdict(turn)
    }
}

/// The library's call is safe against links that appear meanwhile, but cannot be stopped, so it gets a child at a time.
fn delete_tree(turn: &Turn, folder: &Path) -> Result<()> {
    let failed = |cause| Error::io("delete", folder, &cause);
    for child in fs::read_dir(folder).map_err(failed)? {
        turn.go_on()?;
        let child = child.map_err(failed)?;
        let (is_folder, path) = (child.file_type().map_err(failed)?.is_dir(), child.path());
        let deleted = if is_folder { fs::remove_dir_all(&path) } else { fs::remove_file(&path) };
        deleted.map_err(|cause| Error::io("delete", &path, &cause))?;
    }
    fs::remove_dir(folder).map_err(failed)
}
