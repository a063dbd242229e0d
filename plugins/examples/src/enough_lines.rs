//! A job entry: it asks a question, and leaves a variable for the entries that follow.

use std::fs::File;
use std::io::{BufRead, BufReader};

use samovar_plugin_api::entry::{Entry, EntryCategory, EntryExample, Turn};
use samovar_plugin_api::job::Scope;
use samovar_plugin_api::prelude::*;

/// Asks whether a file has enough lines to be a whole delivery. A missing file is an error.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct EnoughLines {
    /// The file.
    #[schemars(extend("format" = "path"))]
    path: Template,
    /// The least count of lines.
    at_least: Setting<u64>,
    /// A variable to set to the count.
    #[serde(default)]
    variable: Option<String>,
}

impl Entry for EnoughLines {
    const TYPE: &'static str = "enough-lines";
    const CATEGORY: EntryCategory = EntryCategory::Conditions;

    fn examples() -> Vec<EntryExample> {
        let example = EntryExample::new("Two lines are too few.", "path = 'a.csv'\nat-least = 3\nvariable = 'LINES'");
        vec![example.given_file("a.csv", "tea\nAssam").is_false().sets("LINES", "2")]
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        let (path, least) = (turn.path(&self.path)?, turn.value("at-least", &self.at_least)?);
        let failure = |cause| Error::io("read", &path, &cause);
        let (mut file, mut count) = (BufReader::new(File::open(&path).map_err(failure)?), 0);
        while file.skip_until(b'\n').map_err(failure)? > 0 {
            count += 1;
            // This is how a time-out or Ctrl-C ends a long loop.
            if count % 10_000 == 0 {
                turn.go_on()?;
            }
        }
        if let Some(name) = &self.variable {
            turn.host().set_variable(name, &count.to_string(), Scope::Current)?;
        }
        Ok(count >= least)
    }
}
