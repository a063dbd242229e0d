//! Gathers the values of the settings, and then runs the template.

use std::path::PathBuf;
use std::sync::Arc;

use samovar_plugin_api::job::{Child, Injection, ResultRows};
use samovar_plugin_api::prelude::*;
use samovar_plugin_api::{Column, Fields, Host, Staging};
use samovar_toolkit::columns::whole_batch;
use samovar_toolkit::values::Value;

use super::Origin;
use crate::whole_rows::{emitted, fitted};

pub struct Injecting {
    pub host: Arc<dyn Host>,
    pub child: Child,
    pub injection: Injection,
    /// For each of the settings.
    pub sources: Vec<Origin>,
    pub stream: Option<(usize, Fields)>,
    pub streamed: Vec<Batch>,
    pub save_as: Option<PathBuf>,
    pub fields: Fields,
    pub inputs: usize,
    /// The input that is being read.
    pub next: usize,
}

impl Injecting {
    fn run(&mut self, out: &mut Output) -> Result<()> {
        let mut injection = std::mem::take(&mut self.injection);
        injection.settings.retain(|setting| !setting.values.is_empty());
        injection.settings.sort_by_key(|setting| setting.is_constant);
        injection.save_as = self
            .save_as
            .as_ref()
            .map(|path| self.host.stage_file(path, Staging { append: false, create_folders: true }))
            .transpose()?;
        if let Some((_, fields)) = self.stream.take() {
            self.child.handed.rows =
                ResultRows { batch: whole_batch(&std::mem::take(&mut self.streamed), fields.len())?, fields };
        }
        let outcome = self.host.run_child(&Child { injection: Some(injection), ..std::mem::take(&mut self.child) })?;
        outcome.failure.map_or(Ok(()), Err)?;
        if !self.fields.is_empty() && outcome.rows.batch.len > 0 {
            out.emit(emitted(fitted(&outcome.rows, &self.fields)?));
        }
        Ok(())
    }
}

impl Merging for Injecting {
    fn advance(&mut self, out: &mut Output) -> Result<Need> {
        if self.next < self.inputs { Ok(Need::Input(self.next)) } else { self.run(out).map(|()| Need::Done) }
    }

    fn receive(&mut self, input: usize, batch: Option<Batch>) -> Result<()> {
        let Some(batch) = batch else {
            self.next += 1;
            return Ok(());
        };
        for (setting, source) in self.injection.settings.iter_mut().zip(&self.sources) {
            let Some((_, Column { index, field }, formatter)) = source.as_ref().filter(|(own, ..)| *own == input)
            else {
                continue;
            };
            let column = batch.column(*index)?;
            setting.values.extend((0..batch.len).map(|row| match Value::at(column, field.kind, row) {
                Value::Boolean(flag) => Some(if flag { "Y" } else { "N" }.to_owned()),
                Value::String(text) => Some(text),
                Value::Null => None,
                Value::Date(_) | Value::Timestamp(_) => Some(formatter.text(&Value::at(column, field.kind, row))),
                number => Some(number.plain()),
            }));
        }
        self.streamed.extend(self.stream.as_ref().is_some_and(|(own, _)| *own == input).then_some(batch));
        Ok(())
    }
}
