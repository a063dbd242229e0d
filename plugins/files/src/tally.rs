//! Counts what went right and wrong in an entry that works on many files, and gives its outcome.

use samovar_plugin_api::entry::Turn;
use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Error, LogLevel, Result, Setting};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How many failures one error lists. The others are logged.
const MAX_LISTED: usize = 20;

/// When the entry succeeds. By default the first failure ends it.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Tolerance {
    /// Go on, and still succeed, after up to this many failures.
    max_failures: Setting<u64>,
    /// Go on after any failure, and succeed if at least this many are done.
    min_successes: Option<Setting<u64>>,
}

impl Tolerance {
    pub fn from_kettle(entry: &Element, limit: &str) -> Result<Self> {
        let limit = entry.setting(limit).unwrap_or(Setting::Value(10));
        let conditions = [
            ("success_if_no_errors", (Setting::Value(0), None)),
            ("success_if_errors_less", (limit.clone(), None)),
            ("success_when_at_least", (Setting::Value(0), Some(limit))),
        ];
        let (max_failures, min_successes) = entry.choice("success_condition", &conditions)?.unwrap_or_default();
        Ok(Self { max_failures, min_successes })
    }

    pub fn tally(&self, turn: &Turn) -> Result<Tally> {
        let max_failures = turn.value("max-failures", &self.max_failures)?;
        let min_successes = self.min_successes.as_ref().map(|least| turn.value("min-successes", least)).transpose()?;
        Ok(Tally { max_failures, min_successes, goes_on: min_successes.is_some(), ..Tally::default() })
    }
}

#[derive(Default)]
pub struct Tally {
    pub done: u64,
    failures: Vec<Error>,
    max_failures: u64,
    min_successes: Option<u64>,
    goes_on: bool,
}

impl Tally {
    /// One that lets the entry try everything, and then fails it if anything failed.
    pub fn to_the_end() -> Self {
        Self { goes_on: true, ..Self::default() }
    }

    /// Does `work` on each item until the entry is stopped or has had too many failures.
    pub fn each<T>(
        &mut self,
        turn: &mut Turn,
        items: impl IntoIterator<Item = T>,
        mut work: impl FnMut(&mut Self, &mut Turn, T) -> Result<()>,
    ) {
        for item in items {
            if turn.go_on().is_err() || (!self.goes_on && self.failures.len() as u64 > self.max_failures) {
                break;
            }
            if let Err(failure) = work(self, turn, item) {
                self.failures.push(failure);
            }
        }
    }

    pub fn verdict(mut self, turn: &mut Turn) -> Result<bool> {
        turn.go_on()?;
        let failed = self.failures.len() as u64;
        let success = self.min_successes.map_or(failed <= self.max_failures, |least| self.done >= least);
        let (listed, level) = if success { (0, LogLevel::Warning) } else { (MAX_LISTED, LogLevel::Error) };
        for failure in self.failures.split_off(listed.min(self.failures.len())) {
            turn.host().log(level, &failure.to_string());
        }
        let Some(failure) = Error::all(self.failures) else { return Ok(success) };
        turn.outcome.errors = failed;
        Err(failure)
    }
}
