//! A pause in a job.

use std::time::Duration;

use samovar_plugin_api::entry::{Entry, EntryCategory, EntryExample, Turn};
use samovar_plugin_api::prelude::*;

use crate::delay::Unit;

/// Waits, and is then true. It passes on the errors before it.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Delay {
    /// How long it waits.
    time: Setting<u64>,
    /// The unit of `time`.
    #[serde(default)]
    unit: Unit,
    /// If `time` is 0, wait until the job is stopped.
    #[serde(default)]
    zero_is_endless: bool,
}

impl Entry for Delay {
    const TYPE: &'static str = "delay";
    const CATEGORY: EntryCategory = EntryCategory::Utility;
    const KETTLE: &'static [&'static str] = &["DELAY"];
    const SEES_ERRORS: bool = true;

    fn examples() -> Vec<EntryExample> {
        vec![EntryExample::new("Waits for a hundredth of a second.", "time = 10\nunit = 'milliseconds'")]
    }

    fn from_kettle(entry: &Element) -> Result<Self> {
        let unit = entry.choice("scaletime", &[("0", Unit::Seconds), ("1", Unit::Minutes), ("2", Unit::Hours)])?;
        let time = entry.setting("maximumTimeout").unwrap_or_default();
        let zero_is_endless = !matches!(time, Setting::Value(1..));
        Ok(Self { time, unit: unit.unwrap_or_default(), zero_is_endless })
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        match turn.value("time", &self.time)? {
            0 if self.zero_is_endless => turn.sleep(Duration::MAX)?,
            time => turn.sleep(self.unit.times(time))?,
        }
        Ok(true)
    }
}
