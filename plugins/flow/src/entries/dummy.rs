//! A place in a job where nothing happens.

use samovar_plugin_api::entry::{Entry, EntryCategory, EntryExample, Turn};
use samovar_plugin_api::prelude::*;

/// Does nothing, and passes on the outcome that it was handed, with its errors. It marks where a job starts, or where
/// branches meet. A job starts with a true outcome.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Dummy {}

impl Entry for Dummy {
    const TYPE: &'static str = "dummy";
    const CATEGORY: EntryCategory = EntryCategory::General;
    const KETTLE: &'static [&'static str] = &["SPECIAL"];
    const HARMLESS: Harmless = &[(
        "start dummy repeat schedulerType intervalSeconds intervalMinutes interval hour minutes weekDay \
             DayOfMonth",
        "the engine reads them for the job's start and schedule",
    )];
    const SEES_ERRORS: bool = true;

    fn examples() -> Vec<EntryExample> {
        vec![EntryExample::new("At the start of a job it is true.", "")]
    }

    fn from_kettle(_: &Element) -> Result<Self> {
        Ok(Self {})
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        Ok(turn.outcome.success)
    }
}
