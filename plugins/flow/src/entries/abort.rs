//! The bad end of a job.

use samovar_plugin_api::entry::{Entry, EntryCategory, EntryExample, Turn};
use samovar_plugin_api::prelude::*;

/// Fails with a message, and stops its job at once, other branches too.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Abort {
    /// What the error says.
    #[serde(default)]
    message: Option<Template>,
}

impl Entry for Abort {
    const TYPE: &'static str = "abort";
    const CATEGORY: EntryCategory = EntryCategory::General;
    const KETTLE: &'static [&'static str] = &["ABORT"];
    const SEES_ERRORS: bool = true;

    fn examples() -> Vec<EntryExample> {
        let example = EntryExample::new("The message takes variables.", "message = 'no sales from ${SHOP}'");
        vec![example.given_variable("SHOP", "Bergen").fails_with("no sales from Bergen")]
    }

    fn from_kettle(entry: &Element) -> Result<Self> {
        Ok(Self { message: entry.optional("message") })
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        turn.stop_job();
        Err(Error::new(turn.text(&self.message.unwrap_or_else(|| "the job was aborted".into()))?))
    }
}
