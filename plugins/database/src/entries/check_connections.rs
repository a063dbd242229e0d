//! Whether a job's databases can be reached.

use std::time::Duration;

use samovar_plugin_api::entry::{Entry, EntryCategory, EntryExample, Turn};
use samovar_plugin_api::prelude::*;

use super::ORDERS;

/// Connects to each of some databases. One that cannot be reached is an error.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct CheckConnections {
    /// Names of the job's connections.
    connections: Vec<Checked>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a connection's name, or a table with `name` and `hold`")]
enum Checked {
    Named(String),
    #[serde(rename_all = "kebab-case")]
    Held {
        /// The connection's name.
        #[schemars(extend("format" = "connection"))]
        name: String,
        /// How long to keep it open.
        hold: Setting<u64>,
        /// The unit of `hold`, in milliseconds.
        unit_ms: u64,
    },
}

impl Entry for CheckConnections {
    const TYPE: &'static str = "check-connections";
    const CATEGORY: EntryCategory = EntryCategory::Database;
    const KETTLE: &'static [&'static str] = &["CHECK_DB_CONNECTIONS"];
    const HARMLESS: Harmless = &[("connections/connection/waittime", "it counts only with a time to wait")];

    fn examples() -> Vec<EntryExample> {
        vec![EntryExample::new("The database is there.", "connections = ['db']").given_sql(ORDERS)]
    }

    fn from_kettle(entry: &Element) -> Result<Self> {
        let units = [("millisecond", 1), ("second", 1_000), ("minute", 60_000), ("hour", 3_600_000)];
        let connections = entry.each("connections/connection", |connection| {
            let name = connection.required("name")?;
            Ok(match connection.setting("waitfor").unwrap_or_default() {
                Setting::Value(0) => Checked::Named(name),
                hold => Checked::Held { name, hold, unit_ms: connection.choice("waittime", &units)?.unwrap_or(1) },
            })
        })?;
        Ok(Self { connections })
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        let try_one = |checked: &Checked| {
            turn.go_on()?;
            let (Checked::Named(name) | Checked::Held { name, .. }) = checked;
            let _session = turn.host().database(name)?;
            let Checked::Held { hold, unit_ms, .. } = checked else { return Ok(()) };
            turn.sleep(Duration::from_millis(turn.value("hold", hold)?.saturating_mul(*unit_ms)))
        };
        let failures: Vec<Error> = self.connections.iter().filter_map(|checked| try_one(checked).err()).collect();
        turn.outcome.errors = failures.len() as u64;
        Error::all(failures).map_or(Ok(true), Err)
    }
}
