//! Shows rows in the run's log.

use std::sync::Arc;

use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::spread::Spread;
use samovar_plugin_api::{
    Batch, Category, Column, Example, Host, LogLevel, MAIN, Ordered, Output, Plan, Planner, Result, Rows, Step,
    Template,
};
use samovar_toolkit::values::Formatter;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Writes a line to the log for each row, such as `Wettest: year=1998, days=211`, and passes all rows on.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct WriteToLog {
    /// The text before the values.
    #[serde(default)]
    message: Template,
    /// The fields to show. If none is listed, all are shown.
    #[serde(default)]
    #[schemars(extend("format" = "field"))]
    fields: Vec<String>,
    /// Log only this many rows from the start.
    #[serde(default)]
    limit: Option<u64>,
    /// The level of the lines.
    #[serde(default)]
    level: LogLevel,
}

impl Step for WriteToLog {
    const TYPE: &'static str = "write-to-log";
    const CATEGORY: Category = Category::Utility;
    const KETTLE: &'static [&'static str] = &["WriteToLog"];
    const HARMLESS: Harmless =
        &[("displayHeader", "the log always names the fields"), ("limitRowsNumber", "it counts only with `limitRows`")];

    fn examples() -> Vec<Example> {
        let rows = "tea|cups\nAssam|9\nSencha|4";
        let config = "message = \"Best seller\"\nfields = [\"tea\"]\nlimit = 1";
        vec![Example::new("Logs `Best seller: tea=Assam`, and passes on both rows.", config).given(rows).gives(rows)]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let level = match step.text("loglevel").unwrap_or_default().trim_start_matches("log_level_") {
            "nothing" => None,
            "error" => Some(LogLevel::Error),
            "detailed" => Some(LogLevel::Detail),
            "debug" | "rowlevel" => Some(LogLevel::Debug),
            _ => Some(LogLevel::Info),
        };
        let limit = step.flag("limitRows").then(|| step.size("limitRowsNumber").unwrap_or(5).into());
        Ok(Self {
            message: step.optional("logmessage").unwrap_or_default(),
            fields: step.each("fields/field", |field| field.required("name"))?,
            limit: if level.is_some() { limit } else { Some(0) },
            level: level.unwrap_or_default(),
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let mut columns = planner.each(&self.fields, |planner, name| planner.read(name))?;
        if columns.is_empty() {
            columns.extend((0..planner.fields().len()).map(|index| planner.read_at(MAIN, index)));
        }
        let columns = planner.each(columns, |_, column| Ok((Formatter::new(&column.field)?, column)))?;
        let message = planner.text(&self.message)?.trim().to_owned();
        let plan = Plan::ordered(planner.carried(), move |start| {
            Ok((Logger { message, columns, level: self.level, host: start.host }, self.limit.unwrap_or(u64::MAX)))
        });
        Ok(plan.spreading(Spread::Here))
    }
}

struct Logger {
    message: String,
    columns: Vec<(Formatter, Column)>,
    level: LogLevel,
    host: Arc<dyn Host>,
}

impl Logger {
    fn line(&self, batch: &Batch, row: usize) -> Result<String> {
        let mut line = self.message.clone().into_bytes();
        let mut separator = match self.message.chars().last() {
            None => "",
            Some(last) if last.is_ascii_punctuation() => " ",
            Some(_) => ": ",
        };
        for (formatter, column) in &self.columns {
            line.extend([separator, &column.field.name, "="].iter().flat_map(|text| text.bytes()));
            match batch.column(column.index)? {
                values if values.is_null(row) => line.extend_from_slice(b"null"),
                values => formatter.at(values, row, &mut line),
            }
            separator = ", ";
        }
        Ok(escaped(&String::from_utf8_lossy(&line)))
    }
}

/// A value must not forge a line of the log, nor steer a terminal.
fn escaped(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() { line.extend(character.escape_default()) } else { line.push(character) }
    }
    line
}

impl Ordered for Logger {
    /// How many more rows to log.
    type State = u64;
    type Prepared = ();

    fn prepare(&self, _: &Batch) -> Result<()> {
        Ok(())
    }

    fn process(&self, left: &mut u64, batch: &Batch, (): (), out: &mut Output) -> Result<()> {
        let count = (*left).min(batch.len as u64);
        *left -= count;
        for row in 0..count as usize {
            self.host.log(self.level, &self.line(batch, row)?);
        }
        out.emit(Rows::same());
        Ok(())
    }
}
