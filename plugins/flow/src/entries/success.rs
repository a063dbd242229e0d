//! The good end of a branch.

use samovar_plugin_api::entry::{Entry, EntryCategory, EntryExample, Turn};
use samovar_plugin_api::prelude::*;

/// Is true, and forgets the errors before it. Other branches still run.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Success {}

impl Entry for Success {
    const TYPE: &'static str = "success";
    const CATEGORY: EntryCategory = EntryCategory::General;
    const KETTLE: &'static [&'static str] = &["SUCCESS"];

    fn examples() -> Vec<EntryExample> {
        vec![EntryExample::new("It takes no options.", "")]
    }

    fn from_kettle(_: &Element) -> Result<Self> {
        Ok(Self {})
    }

    fn run(self, _: &mut Turn) -> Result<bool> {
        Ok(true)
    }
}
