//! The `wait-for-file` entry.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use samovar_plugin_api::Setting;

use super::prelude::*;
use crate::choice::{Choice, Names, missing};

/// Waits until a file or a folder is there.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct WaitForFile {
    /// The file. With `*` or `?` in its last part, any file that matches will do.
    #[schemars(extend("format" = "path"))]
    path: Template,
    /// Take `*` and `?` for themselves.
    #[serde(default)]
    literal: bool,
    /// Give up after this many seconds, with a false outcome and no error. With 0, wait for ever.
    #[serde(default)]
    max_seconds: Setting<f64>,
    /// The seconds from one look to the next. With 0, a second.
    #[serde(default)]
    every_seconds: Setting<f64>,
    /// The outcome is true even if the file has not come.
    #[serde(default)]
    optional: bool,
    /// Then wait until the files and their sizes are the same at two looks in a row, as they may still be arriving.
    #[serde(default)]
    until_steady: bool,
    /// Add the file, or all that match, to the result.
    #[serde(default)]
    add_to_result: bool,
}

impl Entry for WaitForFile {
    const TYPE: &'static str = "wait-for-file";
    const CATEGORY: EntryCategory = EntryCategory::Conditions;
    const KETTLE: &'static [&'static str] = &["WAIT_FOR_FILE"];

    fn examples() -> Vec<EntryExample> {
        vec![
            EntryExample::new("Up to an hour for a flag.", "path = 'ready.flag'\nmax-seconds = 3600")
                .given_file("ready.flag", ""),
            EntryExample::new("It does not come.", "path = 'ready.flag'\nmax-seconds = 0.01").is_false(),
        ]
    }

    fn from_kettle(entry: &Element) -> Result<Self> {
        let every = entry.setting("check_cycle_time").filter(|every| !matches!(every, Setting::Value(..1.0)));
        let Choice { path, literal, .. } = Choice::literal(entry.text("filename"), Names::default());
        Ok(Self {
            path,
            literal,
            max_seconds: entry.setting("maximum_timeout").unwrap_or_default(),
            every_seconds: every.unwrap_or(Setting::Value(60.0)),
            optional: entry.flag("success_on_timeout"),
            until_steady: entry.flag("file_size_check"),
            add_to_result: entry.flag("add_filename_result"),
        })
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        let (path, start) = (turn.path(&self.path)?, Instant::now());
        let most = span(turn, "max-seconds", &self.max_seconds)?.unwrap_or(Duration::MAX);
        let every = span(turn, "every-seconds", &self.every_seconds)?.unwrap_or(Duration::from_secs(1));
        let choice = Choice { path: self.path, literal: self.literal, names: Names::default() };
        let mut found = with_sizes(turn, &choice)?;
        while found.is_empty() {
            let Some(left) = most.checked_sub(start.elapsed()) else {
                return Ok(declined(turn, &path, "has not come in time") || self.optional);
            };
            turn.sleep(every.min(left))?;
            found = with_sizes(turn, &choice)?;
        }
        let mut before = Vec::new();
        while self.until_steady && before != found {
            turn.sleep(every)?;
            before = std::mem::replace(&mut found, with_sizes(turn, &choice)?);
            if found.is_empty() {
                return Err(missing(&path));
            }
        }
        for (file, _) in found.into_iter().filter(|(file, _)| self.add_to_result && file.is_file()) {
            turn.add_file(file);
        }
        Ok(true)
    }
}

fn with_sizes(turn: &Turn, choice: &Choice) -> Result<Vec<(PathBuf, u64)>> {
    let sized = |path: PathBuf| path.metadata().ok().map(|file| (path, file.len()));
    Ok(choice.present(turn)?.into_iter().filter_map(sized).collect())
}

/// `None` unless the count of seconds is above 0.
fn span(turn: &Turn, key: &str, seconds: &Setting<f64>) -> Result<Option<Duration>> {
    let seconds = turn.value(key, seconds)?;
    Ok((seconds > 0.0).then(|| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)))
}
