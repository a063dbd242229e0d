//! The `create-folder` entry.

use std::fs;

use super::prelude::*;

/// Creates a folder, with the missing ones above it.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct CreateFolder {
    /// The folder.
    #[schemars(extend("format" = "folder-path"))]
    path: Template,
    /// The outcome is false if the folder is there already.
    #[serde(default)]
    must_be_new: bool,
}

impl Entry for CreateFolder {
    const TYPE: &'static str = "create-folder";
    const CATEGORY: EntryCategory = EntryCategory::Files;
    const KETTLE: &'static [&'static str] = &["CREATE_FOLDER"];

    fn examples() -> Vec<EntryExample> {
        vec![
            EntryExample::new("A folder for the year.", "path = 'archive/${YEAR}'")
                .given_variable("YEAR", "2024")
                .leaves("archive/2024", None),
        ]
    }

    fn from_kettle(entry: &Element) -> Result<Self> {
        let path = entry.optional("foldername").unwrap_or_default();
        Ok(Self { path, must_be_new: entry.flag("fail_of_folder_exists") })
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        let path = turn.path(&self.path)?;
        if self.must_be_new && path.exists() {
            return Ok(declined(turn, &path, "is there already"));
        }
        fs::create_dir_all(&path).map_err(|cause| Error::io("create", &path, &cause))?;
        Ok(true)
    }
}
