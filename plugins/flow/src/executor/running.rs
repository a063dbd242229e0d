//! The executor's work: one run at a time, whose rows leave before the next starts.

use std::time::Instant;

use samovar_plugin_api::job::{Child, Outcome};
use samovar_plugin_api::prelude::*;
use samovar_plugin_api::{Column, Fields, LogLevel, MAIN, Type};
use samovar_toolkit::values::{Formatter, Value};

use super::groups::Groups;
use super::outcome::OutcomeField;
use crate::whole_rows::{emitted, fitted, url_of};

/// The outputs after the main one, which has the incoming rows.
pub const OUTPUTS: [&str; 3] = ["rows", "outcome", "files"];
const ROWS: usize = 1;
pub const OUTCOME: usize = 2;
const FILES: usize = 3;

pub struct Running {
    pub start: Start,
    /// All but its rows, and the values that come from them.
    pub child: Child,
    /// The position of each such value among the child's parameters.
    pub from_fields: Vec<(usize, Column, Formatter)>,
    pub groups: Groups,
    pub result_fields: Fields,
    pub outcome_fields: Vec<OutcomeField>,
    pub runs: u64,
}

impl Running {
    fn run(&mut self, group: Batch, out: &mut Output) -> Result<()> {
        for (position, Column { index, field }, formatter) in &self.from_fields {
            self.child.params[*position].1 = formatter.text(&Value::at(group.column(*index)?, field.kind, 0));
        }
        self.child.handed.rows.batch = group.clone();
        self.runs += 1;
        let began = Instant::now();
        let outcome = self.start.host.run_child(&self.child)?;
        if let Some(failure) = &outcome.failure {
            if !self.start.is_taken(OUTCOME) {
                return Err(failure.clone());
            }
            let place = failure.trail.last().unwrap_or(&self.child.file);
            self.start.host.log(LogLevel::Warning, &format!("run {} has failed in {place}: {failure}", self.runs));
        }
        out.emit(emitted(group));
        if self.start.is_taken(OUTCOME) {
            let took = began.elapsed();
            let column =
                |to: &OutcomeField| Some(Value::column(to.field().kind, [to.value(&outcome, self.runs, took)]));
            out.emit(Rows { columns: self.outcome_fields.iter().map(column).collect(), ..Rows::new(1) }.to(OUTCOME));
        }
        self.pass_on(&outcome, out)
    }

    fn pass_on(&self, Outcome { rows, files, failure, .. }: &Outcome, out: &mut Output) -> Result<()> {
        if self.start.is_taken(ROWS) && rows.batch.len > 0 && failure.is_none() {
            out.emit(emitted(fitted(rows, &self.result_fields)?).to(ROWS));
        }
        if self.start.is_taken(FILES) && !files.is_empty() {
            let names = Value::column(Type::String, files.iter().map(|file| Value::String(url_of(file))));
            out.emit(Rows::new(files.len()).with(0, names).to(FILES));
        }
        Ok(())
    }
}

impl Merging for Running {
    fn advance(&mut self, out: &mut Output) -> Result<Need> {
        match self.groups.next()? {
            Some(group) => self.run(group, out).map(|()| Need::Call),
            None => Ok(if self.groups.ended { Need::Done } else { Need::Input(MAIN) }),
        }
    }

    fn receive(&mut self, _: usize, batch: Option<Batch>) -> Result<()> {
        self.groups.receive(batch);
        Ok(())
    }
}
