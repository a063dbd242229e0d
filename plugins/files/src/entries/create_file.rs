//! The `create-file` entry.

use std::fs::{self, File};
use std::io::ErrorKind;

use super::prelude::*;

/// Creates an empty file, with its missing folders. A file that is there already stays as it is.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct CreateFile {
    /// The file.
    #[schemars(extend("format" = "output-path"))]
    path: Template,
    /// The outcome is false if the file is there already. Of several jobs that try at once, just one succeeds.
    #[serde(default)]
    must_be_new: bool,
    /// Add the file to the result.
    #[serde(default)]
    add_to_result: bool,
}

impl Entry for CreateFile {
    const TYPE: &'static str = "create-file";
    const CATEGORY: EntryCategory = EntryCategory::Files;
    const KETTLE: &'static [&'static str] = &["CREATE_FILE"];

    fn examples() -> Vec<EntryExample> {
        vec![EntryExample::new("A flag for another program.", "path = 'out/done.flag'").leaves("out/done.flag", "")]
    }

    fn from_kettle(entry: &Element) -> Result<Self> {
        Ok(Self {
            path: entry.optional("filename").unwrap_or_default(),
            must_be_new: entry.flag("fail_if_file_exists"),
            add_to_result: entry.flag("add_filename_result"),
        })
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        let path = turn.path(&self.path)?;
        let failed = |cause| Error::io("create", &path, &cause);
        path.parent().map_or(Ok(()), fs::create_dir_all).map_err(failed)?;
        let success = match File::create_new(&path) {
            Ok(_) => true,
            Err(cause) if cause.kind() != ErrorKind::AlreadyExists => return Err(failed(cause)),
            Err(_) => !self.must_be_new || declined(turn, &path, "is there already"),
        };
        if self.add_to_result {
            turn.add_file(path);
        }
        Ok(success)
    }
}
