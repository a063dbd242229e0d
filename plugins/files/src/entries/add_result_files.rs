//! The `add-result-files` entry.

use super::prelude::*;
use crate::choice::Choice;
use crate::list::List;
use crate::tally::Tally;

/// Adds a file, or the files of a folder, to the result. A missing path is an error.
///
/// A result row gives `path` and `pattern`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AddResultFiles {
    #[serde(flatten)]
    choices: List<Choice>,
    /// Look in the folders below too.
    subfolders: bool,
    /// First forget the files that the result has.
    clear: bool,
}

impl Entry for AddResultFiles {
    const TYPE: &'static str = "add-result-files";
    const CATEGORY: EntryCategory = EntryCategory::Files;
    const KETTLE: &'static [&'static str] = &["ADD_RESULT_FILENAMES"];

    fn examples() -> Vec<EntryExample> {
        vec![EntryExample::new("Reports for a later entry.", "path = 'out/*.csv'").given_file("out/sales.csv", "")]
    }

    fn from_kettle(entry: &Element) -> Result<Self> {
        let choices = List::from_kettle(entry, &["name", "filemask"], Choice::from_values);
        Ok(Self { choices, subfolders: entry.flag("include_subfolders"), clear: entry.flag("delete_all_before") })
    }

    fn check(&self) -> Result<()> {
        self.choices.check("`path`")
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        if self.clear {
            turn.outcome.files.clear();
        }
        let (choices, mut tally) = (self.choices.items(turn, Choice::from_values)?, Tally::to_the_end());
        tally.each(turn, choices, |_, turn, choice| {
            let files = choice.search(turn)?.required()?.files(turn, self.subfolders)?;
            files.into_iter().for_each(|file| turn.add_file(file));
            Ok(())
        });
        tally.verdict(turn)
    }
}
