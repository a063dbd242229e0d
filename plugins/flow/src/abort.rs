//! Fails the run when a row arrives that should not.

use std::sync::Arc;

use samovar_plugin_api::prelude::*;
use samovar_plugin_api::{Fields, Host, LogLevel};
use samovar_toolkit::values::{Formatter, Value};

use crate::whole_rows::read_all;

/// Fails the run when more rows arrive than it allows, and shows the first that is too many.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Abort {
    /// How many rows it passes on before it fails.
    #[serde(default)]
    allow: Setting<u64>,
    /// What the error says.
    #[serde(default)]
    message: Option<Template>,
    /// Write each row that it passes on to the log.
    #[serde(default)]
    log_rows: bool,
}

impl Step for Abort {
    const TYPE: &'static str = "abort";
    const CATEGORY: Category = Category::Flow;
    const KETTLE: &'static [&'static str] = &["Abort"];

    fn examples() -> Vec<Example> {
        let config = "allow = 100000000\nmessage = 'too many teas'";
        vec![Example::new("Rows within the allowance pass.", config).given("tea\nAssam").gives("tea\nAssam")]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        // The other two choices end the run early and call that a success.
        step.choice("abort_option", &[("ABORT_WITH_ERROR", ())])?;
        if !step.flag_or("abort_with_error", true) {
            return Err(samovar_plugin_api::kettle::unsupported("abort_with_error"));
        }
        let (allow, log_rows) = (step.setting("row_threshold").unwrap_or_default(), step.flag("always_log_rows"));
        Ok(Self { allow, message: step.optional("message"), log_rows })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let allow = planner.value("allow", &self.allow)?;
        let message = match &self.message {
            Some(message) => planner.text(message)?,
            None => format!("more rows have arrived than the {allow} that are allowed"),
        };
        let (fields, host) = (read_all(planner), planner.host().clone());
        let guard = Guard { message, fields, log: self.log_rows.then_some(host) };
        Ok(Plan::ordered(planner.carried(), move |_| Ok((guard, allow))))
    }
}

struct Guard {
    message: String,
    fields: Fields,
    log: Option<Arc<dyn Host>>,
}

impl Guard {
    fn values(&self, batch: &Batch, row: usize) -> Result<Vec<(String, Option<String>)>> {
        let values = self.fields.iter().enumerate().map(|(index, field)| {
            let value = Value::at(batch.column(index)?, field.kind, row);
            Ok((field.name.clone(), (!value.is_null()).then_some(Formatter::new(field)?.text(&value))))
        });
        values.collect()
    }
}

impl Ordered for Guard {
    /// How many more rows may pass.
    type State = u64;
    type Prepared = ();

    fn prepare(&self, _: &Batch) -> Result<()> {
        Ok(())
    }

    fn process(&self, left: &mut u64, batch: &Batch, (): (), out: &mut Output) -> Result<()> {
        let passing = (batch.len as u64).min(*left) as usize;
        *left -= passing as u64;
        if let Some(host) = &self.log {
            for row in 0..passing {
                let shown =
                    |(name, value): (_, Option<String>)| format!("{name} = {}", value.as_deref().unwrap_or("null"));
                host.log(
                    LogLevel::Info,
                    &self.values(batch, row)?.into_iter().map(shown).collect::<Vec<_>>().join(", "),
                );
            }
        }
        out.emit(Rows::same());
        if passing == batch.len {
            return Ok(());
        }
        let mut error = Error::new(&self.message).with_row(passing);
        error.values = self.values(batch, passing)?;
        Err(error)
    }
}
