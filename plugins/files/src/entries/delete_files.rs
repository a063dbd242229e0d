//! The `delete-files` entry.

use super::prelude::*;
use crate::choice::{Choice, Kind, Names};
use crate::disk;
use crate::guard::{self, Removal};
use crate::list::List;
use crate::tally::Tally;

/// Deletes a file, or the files of a folder. Folders stay, and links are not followed out of them.
///
/// It refuses the root folder, a folder whose path begins or ends with an empty variable, and to empty the home folder,
/// the working folder or that of the job. A result row gives `path` and `pattern`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct DeleteFiles {
    #[serde(flatten)]
    choices: List<Choice>,
    /// Delete files in the folders below too.
    subfolders: bool,
    /// Never look inside a folder. One that is empty is deleted, and any other is an error.
    only_itself: bool,
    /// The outcome is false if a path is not there.
    must_exist: bool,
}

impl Entry for DeleteFiles {
    const TYPE: &'static str = "delete-files";
    const CATEGORY: EntryCategory = EntryCategory::Files;
    const KETTLE: &'static [&'static str] = &["DELETE_FILE", "DELETE_FILES"];

    fn examples() -> Vec<EntryExample> {
        vec![
            EntryExample::new("Scratch files, at any depth.", "path = 'work/*.tmp'\nsubfolders = true")
                .given_file("work/may/a.tmp", "")
                .given_file("work/sales.csv", "tea,4\n")
                .removes("work/may/a.tmp")
                .leaves("work/sales.csv", "tea,4\n"),
            EntryExample::new("An empty variable does not widen the path.", "path = 'work/${MONTH}'")
                .given_variable("MONTH", "")
                .given_file("work/sales.csv", "tea,4\n")
                .fails_with("a variable is empty")
                .leaves("work/sales.csv", "tea,4\n"),
        ]
    }

    fn from_kettle(entry: &Element) -> Result<Self> {
        if let Some(path) = entry.text("filename") {
            let choices = List::of([Choice::literal(Some(path), Names::default())], false);
            let must_exist = entry.flag("fail_if_file_not_exists");
            return Ok(Self { choices, subfolders: false, only_itself: true, must_exist });
        }
        let choices = List::from_kettle(entry, &["name", "filemask"], Choice::from_values);
        Ok(Self { choices, subfolders: entry.flag("include_subfolders"), ..Self::default() })
    }

    fn check(&self) -> Result<()> {
        self.choices.check("`path`")
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        let (choices, mut tally) = (self.choices.items(turn, Choice::from_values)?, Tally::to_the_end());
        let mut all_there = true;
        tally.each(turn, choices, |tally, turn, choice| {
            let Some(search) = guard::search_unless_empty(turn, &choice)? else {
                all_there &= !self.must_exist;
                return Ok(());
            };
            let removal = if search.filter.has_pattern() { Removal::Some } else { Removal::Everything };
            guard::check(turn, &choice, &search, removal)?;
            let path = &search.path;
            match search.kind {
                Kind::Missing if path.is_symlink() => disk::delete(path)?,
                Kind::Missing => all_there &= !self.must_exist || declined(turn, path, "is not there"),
                Kind::Folder if self.only_itself && path.is_symlink() => disk::delete(path)?,
                Kind::Folder if self.only_itself => {
                    std::fs::remove_dir(path).map_err(|cause| Error::io("delete", path, &cause))?;
                }
                _ => {
                    let files = search.files(turn, self.subfolders)?;
                    tally.each(turn, files, |_, _, file| disk::delete(&file));
                }
            }
            Ok(())
        });
        Ok(tally.verdict(turn)? && all_there)
    }
}
