//! The `folder-is-empty` entry.

use super::prelude::*;
use crate::choice::{Choice, Kind, Names};
use crate::list::Item;

/// Asks whether a folder holds no file, or none that matches. A missing folder is an error.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FolderIsEmpty {
    #[serde(flatten)]
    choice: Choice,
    /// Look in the folders below too.
    subfolders: bool,
}

impl Entry for FolderIsEmpty {
    const TYPE: &'static str = "folder-is-empty";
    const CATEGORY: EntryCategory = EntryCategory::Conditions;
    const KETTLE: &'static [&'static str] = &["FOLDER_IS_EMPTY"];
    const HARMLESS: Harmless = &[("specify_wildcard", "it counts only with a wildcard")];

    fn examples() -> Vec<EntryExample> {
        vec![EntryExample::new("There is nothing to load.", "path = 'in/*.csv'").given_file("in/readme.txt", "")]
    }

    fn from_kettle(entry: &Element) -> Result<Self> {
        let names = Names::new(entry.text("wildcard").filter(|_| entry.flag("specify_wildcard")), None);
        let choice = Choice::literal(entry.text("foldername"), names);
        Ok(Self { choice, subfolders: entry.flag("include_subfolders") })
    }

    fn check(&self) -> Result<()> {
        if self.choice.is_blank() { Err(Error::new("the entry names no folder").with_key("path")) } else { Ok(()) }
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        let search = self.choice.search(turn)?.required()?;
        if search.kind != Kind::Folder {
            return Err(Error::new(format!("{} is not a folder", search.path.display())));
        }
        Ok(search.files(turn, self.subfolders)?.is_empty())
    }
}
