//! A line in the job's log.

use samovar_plugin_api::LogLevel;
use samovar_plugin_api::entry::{Entry, EntryCategory, EntryExample, Turn};
use samovar_plugin_api::prelude::*;

/// Writes a message to the log. It is true at any level, and passes on the errors before it.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct WriteToLog {
    /// The text. An empty one is not written.
    #[schemars(extend("format" = "text"))]
    message: Template,
    /// A heading, which stands before the text.
    #[serde(default)]
    subject: Template,
    /// The level of the message.
    #[serde(default)]
    level: LogLevel,
}

impl Entry for WriteToLog {
    const TYPE: &'static str = "write-to-log";
    const CATEGORY: EntryCategory = EntryCategory::Utility;
    const KETTLE: &'static [&'static str] = &["WRITE_TO_LOG", "MSGBOX_INFO"];
    const SEES_ERRORS: bool = true;

    fn examples() -> Vec<EntryExample> {
        let config = "message = 'no file from ${SHOP} today'\nlevel = 'warning'";
        vec![EntryExample::new("Warns, and goes on.", config).given_variable("SHOP", "Bergen")]
    }

    fn from_kettle(entry: &Element) -> Result<Self> {
        // The second tags are those of a message box, which has nobody to show itself to.
        let either = |tag, other| entry.optional(tag).or_else(|| entry.optional(other)).unwrap_or_default();
        let (message, level) = (either("logmessage", "bodymessage"), LogLevel::Info);
        let (message, level) = match entry.text("loglevel").unwrap_or_default().to_ascii_lowercase().as_str() {
            "nothing" => (Template::default(), level),
            "error" => (message, LogLevel::Error),
            "detailed" => (message, LogLevel::Detail),
            "debug" | "rowlevel" => (message, LogLevel::Debug),
            _ => (message, level),
        };
        Ok(Self { message, subject: either("logsubject", "titremessage"), level })
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        match (turn.text(&self.subject)?.trim(), turn.text(&self.message)?.trim_end()) {
            (_, "") => {}
            ("", message) => turn.host().log(self.level, message),
            (subject, message) => turn.host().log(self.level, &format!("{subject}: {message}")),
        }
        Ok(true)
    }
}
