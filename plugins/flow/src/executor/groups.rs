//! Cuts a stream into the groups of rows that get a run each.

use std::time::{Duration, Instant};

use samovar_plugin_api::{Batch, Column, Result};
use samovar_toolkit::columns::whole_batch;
use samovar_toolkit::values::Value;

pub enum Grouping {
    Size(usize),
    /// Neighbours with the same value.
    Field(Box<Column>),
    /// The rows that arrive within this time of the first.
    Time(Duration),
}

pub struct Groups {
    grouping: Grouping,
    /// The rows that are in no group yet.
    rest: Batch,
    pub ended: bool,
    /// The group so far, and its count of rows.
    open: (Vec<Batch>, usize),
    opened: Instant,
}

impl Groups {
    pub fn new(grouping: Grouping) -> Self {
        Self { grouping, rest: Batch::default(), ended: false, open: (Vec::new(), 0), opened: Instant::now() }
    }

    pub fn receive(&mut self, batch: Option<Batch>) {
        self.ended = batch.is_none();
        self.rest = batch.unwrap_or_default();
    }

    /// The next group, if it is whole.
    pub fn next(&mut self) -> Result<Option<Batch>> {
        let (rest, (pieces, len)) = (&self.rest, &mut self.open);
        if *len == 0 {
            self.opened = Instant::now();
        }
        let joining = match &self.grouping {
            _ if rest.len == 0 => 0,
            Grouping::Size(size) => rest.len.min(size - *len),
            Grouping::Time(time) if *len > 0 && self.opened.elapsed() >= *time => 0,
            Grouping::Time(_) => rest.len,
            Grouping::Field(key) => {
                let Column { index, field } = &**key;
                let key = Value::at(pieces.first().unwrap_or(rest).column(*index)?, field.kind, 0);
                let column = rest.column(*index)?;
                // A group has its first row even if that is not equal to itself, as NaN is not.
                (usize::from(*len == 0)..rest.len)
                    .find(|row| Value::at(column, field.kind, *row) != key)
                    .unwrap_or(rest.len)
            }
        };
        pieces.extend((joining > 0).then(|| rest.slice(0..joining)));
        *len += joining;
        self.rest = rest.slice(joining..rest.len);
        let is_full = matches!(self.grouping, Grouping::Size(size) if size == *len);
        if *len == 0 || !(is_full || self.ended || self.rest.len > 0) {
            return Ok(None);
        }
        let (pieces, _) = std::mem::take(&mut self.open);
        whole_batch(&pieces, pieces[0].columns.len()).map(Some)
    }
}
