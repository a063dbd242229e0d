//! Waits for another system to fill a table.

use std::time::{Duration, Instant};

use samovar_plugin_api::entry::{Entry, EntryCategory, EntryExample, Turn};
use samovar_plugin_api::prelude::*;

use super::ORDERS;
use super::count_rows::CountRows;

/// Asks the question of `count-rows` again and again, until it holds. Each look sees what others have committed since
/// the last. Rows are added to the result only once it holds.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct WaitForRows {
    #[serde(flatten)]
    question: CountRows,
    /// Give up after this many seconds, with an error. With 0, wait for ever.
    #[serde(default)]
    max_seconds: Setting<f64>,
    /// The seconds from one look to the next. With 0, a second.
    #[serde(default)]
    every_seconds: Setting<f64>,
    /// The outcome is true even if the rows have not come.
    #[serde(default)]
    optional: bool,
}

impl Entry for WaitForRows {
    const TYPE: &'static str = "wait-for-rows";
    const CATEGORY: EntryCategory = EntryCategory::Database;
    const KETTLE: &'static [&'static str] = &["WAIT_FOR_SQL"];

    fn examples() -> Vec<EntryExample> {
        let config = "connection = 'db'\ntable = 'orders'";
        let (any, many) = (format!("{config}\nmax-seconds = 3600"), format!("{config}\ncount = 9\nmax-seconds = 0.01"));
        vec![
            EntryExample::new("Up to an hour for the first order.", &any).given_sql(ORDERS),
            EntryExample::new("The tenth does not come.", &many).given_sql(ORDERS).fails_with("in time"),
        ]
    }

    fn from_kettle(entry: &Element) -> Result<Self> {
        let every = entry.setting("check_cycle_time").filter(|every| !matches!(every, Setting::Value(..1.0)));
        Ok(Self {
            question: CountRows::with_count_in(entry, "rows_count_value")?,
            max_seconds: entry.setting("maximum_timeout").unwrap_or_default(),
            every_seconds: every.unwrap_or(Setting::Value(60.0)),
            optional: entry.flag("success_on_timeout"),
        })
    }

    fn check(&self) -> Result<()> {
        self.question.check()
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        let span = |seconds| Duration::try_from_secs_f64(seconds).ok().filter(|span| !span.is_zero());
        let most = span(turn.value("max-seconds", &self.max_seconds)?).unwrap_or(Duration::MAX);
        let every = span(turn.value("every-seconds", &self.every_seconds)?).unwrap_or(Duration::from_secs(1));
        let start = Instant::now();
        self.question.clear(turn);
        loop {
            let counted = self.question.look(turn)?;
            match most.checked_sub(start.elapsed()) {
                _ if counted.holds => return counted.hand_on(turn),
                Some(left) => turn.sleep(every.min(left))?,
                None if self.optional => return Ok(true),
                None => return Err(Error::new("the count of rows has not passed the test in time")),
            }
        }
    }
}
