//! The `forget-result-files` entry.

use super::prelude::*;
use crate::choice::Names;

/// Takes all files, or those whose names match, out of the result. The files themselves stay.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ForgetResultFiles {
    #[serde(flatten)]
    names: Names,
}

impl Entry for ForgetResultFiles {
    const TYPE: &'static str = "forget-result-files";
    const CATEGORY: EntryCategory = EntryCategory::Files;
    const KETTLE: &'static [&'static str] = &["DELETE_RESULT_FILENAMES"];

    fn examples() -> Vec<EntryExample> {
        vec![EntryExample::new("Only the reports are kept.", r"exclude = 'report-.*\.csv'")]
    }

    fn from_kettle(entry: &Element) -> Result<Self> {
        Ok(Self { names: Names::of_result_files(entry) })
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        let (filter, mut kept) = (self.names.filter(turn)?, Vec::new());
        for file in &turn.outcome.files {
            if !filter.takes_name_of(&file.path)? {
                kept.push(file.clone());
            }
        }
        turn.outcome.files = kept;
        Ok(true)
    }
}
