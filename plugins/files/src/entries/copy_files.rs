//! The `copy-files` entry.

use super::prelude::*;
use crate::disk::Carriage;
use crate::placing::{IfExists, Placed, Placing};
use crate::tally::Tally;
use crate::transfer::Transfer;

/// Copies a file, or the files of a folder, into the folder `to`.
///
/// A copy appears only when it is whole, and has the permissions of its source or of the file that it replaces. The
/// entry tries every file, and fails if any fails. A result row gives `path`, `to` and `pattern`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct CopyFiles {
    #[serde(flatten)]
    transfer: Transfer,
    /// A copy counts as modified now, not when its source was.
    touch: bool,
    /// Remove each source that was copied. The files are then moved, and keep their times.
    remove_sources: bool,
}

impl Entry for CopyFiles {
    const TYPE: &'static str = "copy-files";
    const CATEGORY: EntryCategory = EntryCategory::Files;
    const KETTLE: &'static [&'static str] = &["COPY_FILES"];
    const HARMLESS: Harmless = &[(
        "fields/field/source_configuration_name fields/field/destination_configuration_name",
        "they name a Hadoop cluster, which only a refused path could use",
    )];

    fn examples() -> Vec<EntryExample> {
        vec![
            EntryExample::new("Some of a folder's files.", "path = 'in/*.csv'\nto = 'backup'")
                .given_file("in/sales.csv", "tea,4\n")
                .leaves("backup/sales.csv", "tea,4\n"),
            EntryExample::new("Nothing is replaced unasked.", "path = 'new.csv'\nto = 'old.csv'\nto-file = true")
                .given_file("new.csv", "tea,4\n")
                .given_file("old.csv", "tea,3\n")
                .fails_with("is there already")
                .leaves("old.csv", "tea,3\n"),
        ]
    }

    fn from_kettle(entry: &Element) -> Result<Self> {
        let if_exists = if entry.flag("overwrite_files") { IfExists::Overwrite } else { IfExists::Skip };
        let transfer = Transfer::from_kettle(entry, Placing::new(if_exists, entry.flag("create_destination_folder")));
        Ok(Self { transfer, touch: true, remove_sources: entry.flag("remove_source_files") })
    }

    fn check(&self) -> Result<()> {
        self.transfer.check()
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        let carriage = if self.remove_sources { Carriage::Move } else { Carriage::copying(self.touch) };
        let (transfer, mut tally) = (&self.transfer, Tally::to_the_end());
        let (routes, mut placer) = (transfer.routes(turn)?, transfer.placing.placer());
        tally.each(turn, routes, |tally, turn, route| {
            let pairs = transfer.pairs(turn, &route, carriage)?;
            tally.each(turn, pairs, |_, turn, pair| {
                match placer.carry(turn, &pair.source, &pair.target, carriage)? {
                    Placed::At(path) if transfer.add_to_result => turn.add_file(path),
                    _ => {}
                }
                Ok(())
            });
            Ok(())
        });
        tally.verdict(turn)
    }
}
