//! Slows rows down.

use std::time::{Duration, Instant};

use samovar_plugin_api::MAIN;
use samovar_plugin_api::prelude::*;

use crate::whole_rows::emitted;

/// Waits before each row, and then passes it on by itself. Other branches run meanwhile.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Delay {
    /// How long it waits.
    time: Setting<u64>,
    /// The unit of `time`.
    #[serde(default)]
    unit: Unit,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Unit {
    Milliseconds,
    #[default]
    Seconds,
    Minutes,
    Hours,
}

impl Unit {
    pub fn times(self, count: u64) -> Duration {
        Duration::from_millis(count.saturating_mul(match self {
            Self::Milliseconds => 1,
            Self::Seconds => 1_000,
            Self::Minutes => 60_000,
            Self::Hours => 3_600_000,
        }))
    }
}

impl Step for Delay {
    const TYPE: &'static str = "delay";
    const CATEGORY: Category = Category::Flow;
    const KETTLE: &'static [&'static str] = &["Delay"];

    fn examples() -> Vec<Example> {
        let example = Example::new("With no time, the rows just pass.", "time = 0\nunit = 'milliseconds'");
        vec![example.given("tea\nAssam\nSencha").gives("tea\nAssam\nSencha")]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        use Unit::*;
        let units = [("milliseconds", Milliseconds), ("seconds", Seconds), ("minutes", Minutes), ("hours", Hours)];
        Ok(Self {
            time: step.setting("timeout").unwrap_or_default(),
            unit: step.choice("scaletime", &units)?.unwrap_or_default(),
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let time = self.unit.times(planner.value("time", &self.time)?);
        let is_preview = planner.host().variable("Internal.Preview").is_some_and(|flag| flag == "Y");
        let time = if is_preview { Duration::ZERO } else { time };
        // A merging step chooses when its rows leave, where an ordered one would hold back a whole batch.
        Ok(Plan::merging(planner.held(MAIN), move |_| Ok(Waiting { time, since: None, rows: Some(Batch::default()) })))
    }
}

struct Waiting {
    time: Duration,
    /// When the wait for the next row began.
    since: Option<Instant>,
    /// Those that have yet to leave, until the input ends.
    rows: Option<Batch>,
}

impl Merging for Waiting {
    fn advance(&mut self, out: &mut Output) -> Result<Need> {
        let Some(rows) = &mut self.rows else { return Ok(Need::Done) };
        if rows.len > 0 {
            if self.since.get_or_insert_with(Instant::now).elapsed() < self.time {
                return Ok(Need::Later);
            }
            self.since = None;
            let leaving = if self.time.is_zero() { rows.len } else { 1 };
            out.emit(emitted(rows.slice(0..leaving)));
            *rows = rows.slice(leaving..rows.len);
        }
        Ok(if rows.len > 0 { Need::Call } else { Need::Input(MAIN) })
    }

    fn receive(&mut self, _: usize, batch: Option<Batch>) -> Result<()> {
        self.rows = batch;
        Ok(())
    }
}
