//! The row that tells how a run ended.

use std::time::Duration;

use samovar_plugin_api::job::Outcome;
use samovar_plugin_api::prelude::*;
use samovar_plugin_api::{Field, Type};
use samovar_toolkit::values::Value;

/// A field of the output `outcome`.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct OutcomeField {
    /// The name of the field.
    pub name: String,
    /// What it holds.
    pub holds: Fact,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Fact {
    /// How long the run took.
    Milliseconds,
    /// Whether it succeeded.
    Success,
    /// How many errors it ended with.
    Errors,
    /// Why it failed.
    Message,
    LinesRead,
    LinesWritten,
    LinesInput,
    LinesOutput,
    LinesRejected,
    LinesUpdated,
    LinesDeleted,
    /// How many files its result names.
    Files,
    ExitStatus,
    /// What it logged.
    Log,
    /// The number of the run among those of this step, as text.
    Run,
}

/// In Kettle's order, each with the middle of its tag.
const KETTLE: [(&str, Fact); 14] = [
    ("time", Fact::Milliseconds),
    ("result", Fact::Success),
    ("errors", Fact::Errors),
    ("lines_read", Fact::LinesRead),
    ("lines_written", Fact::LinesWritten),
    ("lines_input", Fact::LinesInput),
    ("lines_output", Fact::LinesOutput),
    ("lines_rejected", Fact::LinesRejected),
    ("lines_updated", Fact::LinesUpdated),
    ("lines_deleted", Fact::LinesDeleted),
    ("files_retrieved", Fact::Files),
    ("exit_status", Fact::ExitStatus),
    ("log_text", Fact::Log),
    ("log_channelid", Fact::Run),
];

impl OutcomeField {
    pub fn usual() -> Vec<Self> {
        [("success", Fact::Success), ("message", Fact::Message)]
            .map(|(name, holds)| Self { name: name.into(), holds })
            .into()
    }

    pub fn all_of_kettle(step: &Element) -> Vec<Self> {
        let field = |(tag, holds)| Some(Self { name: step.optional(&format!("execution_{tag}_field"))?, holds });
        KETTLE.into_iter().filter_map(field).collect()
    }

    pub fn field(&self) -> Field {
        let kind = match self.holds {
            Fact::Success => Type::Boolean,
            Fact::Message | Fact::Log | Fact::Run => Type::String,
            _ => Type::Integer,
        };
        Field::new(&self.name, kind)
    }

    pub fn value(&self, outcome: &Outcome, run: u64, took: Duration) -> Value {
        let (lines, count) = (&outcome.lines, |count: u64| Value::Integer(count as i64));
        match self.holds {
            Fact::Milliseconds => count(took.as_millis() as u64),
            Fact::Success => Value::Boolean(outcome.success),
            Fact::Errors => count(outcome.errors),
            Fact::Message => outcome.failure.as_ref().map_or(Value::Null, |error| Value::String(error.to_string())),
            Fact::LinesRead => count(lines.read),
            Fact::LinesWritten => count(lines.written),
            Fact::LinesInput => count(lines.input),
            Fact::LinesOutput => count(lines.output),
            Fact::LinesRejected => count(lines.rejected),
            Fact::LinesUpdated => count(lines.updated),
            Fact::LinesDeleted => count(lines.deleted),
            Fact::Files => count(outcome.files.len() as u64),
            Fact::ExitStatus => Value::Integer(outcome.exit_status.into()),
            Fact::Log => outcome.log.clone().map_or(Value::Null, Value::String),
            Fact::Run => Value::String(run.to_string()),
        }
    }
}
