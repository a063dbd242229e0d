//! A job as it was written. TOML and Kettle files both load into this, and it is the TOML format.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use indexmap::IndexMap;
use jiff::{SignedDuration, Span, SpanRelativeTo};
use samovar_plugin_api::Error;
use schemars::{JsonSchema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::model::{Header, Names};

/// A job: entries, and the hops that say which runs after which.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Job {
    #[serde(flatten)]
    pub header: Header,
    /// The entry that runs first. By default, the first in the file.
    pub start: Option<String>,
    /// Refuse to start while another run of this file is going on.
    pub exclusive: bool,
    /// Let the job succeed if its last branch does, though an earlier one has ended in an error, as in Kettle.
    pub forget_failed_branches: bool,
    /// When `samovar schedule` runs the job. `samovar run` runs it at once.
    pub schedule: Option<Schedule>,
    /// The entries, by name.
    pub entries: IndexMap<String, Entry>,
}

/// It has either `cron` or `every`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Schedule {
    /// Minute, hour, day of the month, month and day of the week, as in a crontab: `0 2 * * *`.
    pub cron: Option<String>,
    /// The time from one run to the next, such as `15m`. With `0s`, each run follows the last at once.
    pub every: Option<Period>,
    /// The time zone of `cron`, such as `Europe/Oslo`. By default, that of the run.
    #[schemars(extend("format" = "time-zone"))]
    pub time_zone: Option<String>,
    /// Wait for the first such time, run, and end.
    pub once: bool,
}

/// What all entries have. The other keys of an entry are the options of its type.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Entry {
    /// One of the entry types that `samovar steps` lists.
    #[serde(rename = "type")]
    pub entry_type: String,
    /// What the entry is for.
    #[serde(default)]
    pub description: Option<String>,
    /// The entry is kept in the file, but is neither checked nor run. It hands on the outcome that it is handed.
    #[serde(default)]
    pub disabled: bool,
    #[serde(flatten)]
    #[schemars(skip)]
    pub config: Map<String, Value>,
    /// One try that takes longer than this, such as `10m`, is stopped and is an error.
    #[serde(default)]
    pub timeout: Option<Period>,
    /// How many more tries follow one that ends in an error.
    #[serde(default)]
    pub retries: u32,
    /// The time to wait before each further try, such as `30s`.
    #[serde(default)]
    pub retry_delay: Option<Period>,
    /// The entry to run next if the outcome is true, or a list of them, each followed to its end in turn.
    #[serde(default)]
    pub on_success: Option<Names>,
    /// The same, if the outcome is false.
    #[serde(default)]
    pub on_failure: Option<Names>,
    /// The entries to run after those, whatever the outcome.
    #[serde(default)]
    pub always: Option<Names>,
    /// Start the entries that follow all together, and wait for them all.
    #[serde(default)]
    pub parallel: bool,
    /// Hops that are drawn, but never followed.
    #[serde(default)]
    pub disabled_hops: DisabledHops,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct DisabledHops {
    /// Those that would stand in `on-success`.
    pub on_success: Option<Names>,
    /// Those that would stand in `on-failure`.
    pub on_failure: Option<Names>,
    /// Those that would stand in `always`.
    pub always: Option<Names>,
}

impl Job {
    /// The position of the entry that runs first. A job without entries has none.
    pub fn first(&self) -> Option<usize> {
        match &self.start {
            Some(name) => self.entries.get_index_of(name),
            None => (!self.entries.is_empty()).then_some(0),
        }
    }

    /// For each entry, whether any hops lead to it from the first.
    pub fn reached(&self) -> Vec<bool> {
        let (mut reached, mut waiting) = (vec![false; self.entries.len()], Vec::from_iter(self.first()));
        while let Some(index) = waiting.pop() {
            if !std::mem::replace(&mut reached[index], true) {
                let entry = &self.entries[index];
                let next = entry.next(true).chain(entry.next(false));
                waiting.extend(next.filter_map(|name| self.entries.get_index_of(name)));
            }
        }
        reached
    }
}

impl Entry {
    /// The entries that follow an outcome, in their order. In a loaded job, all of them exist.
    pub fn next(&self, success: bool) -> impl DoubleEndedIterator<Item = &String> {
        let by_outcome = if success { &self.on_success } else { &self.on_failure };
        Names::list(by_outcome).iter().chain(Names::list(&self.always))
    }

    /// Each list of hops, with its key.
    pub(crate) fn hops(&mut self) -> [(&'static str, &mut Option<Names>); 6] {
        [
            ("on-success", &mut self.on_success),
            ("on-failure", &mut self.on_failure),
            ("always", &mut self.always),
            ("disabled-hops.on-success", &mut self.disabled_hops.on_success),
            ("disabled-hops.on-failure", &mut self.disabled_hops.on_failure),
            ("disabled-hops.always", &mut self.disabled_hops.always),
        ]
    }
}

/// A length of time, written as `500ms`, `30s`, `1h 30m` or `2d`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Period(pub Duration);

impl FromStr for Period {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let signed = text.trim().parse().and_then(|span: Span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
        let time = signed.ok().and_then(|signed| Duration::try_from(signed).ok());
        time.map(Self).ok_or_else(|| Error::new(format!("`{text}` is no length of time such as `30s`, `10m` or `2h`")))
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}", SignedDuration::try_from(self.0).unwrap_or(SignedDuration::MAX))
    }
}

impl TryFrom<String> for Period {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<Period> for String {
    fn from(period: Period) -> Self {
        period.to_string()
    }
}

impl JsonSchema for Period {
    fn schema_name() -> Cow<'static, str> {
        "Period".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> schemars::Schema {
        String::json_schema(generator)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_period_has_units_of_a_fixed_length_and_no_sign() {
        let millis = |text: &str| text.parse::<Period>().ok().map(|period| period.0.as_millis());
        let taken = ["500ms", "1.5s", "10m", " 1h 30m ", "2d"].map(millis);
        assert_eq!(taken, [500, 1500, 600_000, 5_400_000, 172_800_000].map(Some));
        assert_eq!(["", "10", "-5s", "1 month", "99999999999999999999h"].map(millis), [None; 5]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_period_reads_back_as_it_is_written(seconds in 0..1u64 << 38, nanos in 0..1_000_000_000u32) {
            let period = Period(Duration::new(seconds, nanos));
            prop_assert_eq!(period.to_string().parse(), Ok(period));
        }
    }
}
