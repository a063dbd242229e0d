//! Rejected rows: they take the error output as they came in, or else fail the run, as too many of them do too.

use std::sync::Arc;

use samovar_plugin_api::arrow::array::{ArrayRef, Int64Array, StringViewArray};
use samovar_plugin_api::{Error, Place, Reject, Result};

use super::Run;
use super::chunk::{Chunk, Column};
use super::failure::Fault;
use super::morsel::{Morsel, Tally};
use super::places::locate;
use crate::plan::error_output::{Detail, Limits};
use crate::plan::graph::NodeId;

impl Run<'_> {
    pub(super) fn reject(
        &self,
        morsel: &mut Morsel,
        node: NodeId,
        input: &Chunk,
        mut rejects: Vec<Reject>,
    ) -> Result<()> {
        let instance = self.instance_of(node);
        rejects.sort_by_key(|reject| reject.row);
        let Some(errors) = instance.errors.as_ref().filter(|to| self.graph.nodes[node].outputs.contains(&to.port))
        else {
            self.fail_on_first(morsel, node, input, rejects);
            return Ok(());
        };
        self.list_bad_rows(morsel, node, input, &rejects, true);
        let joins = |reject: &Reject| reject.error.report.as_ref().is_none_or(|report| report.separator.is_some());
        let rows: Vec<&[Reject]> = rejects.chunk_by(|one, other| one.row == other.row && joins(other)).collect();
        if errors.limited {
            let entry = |row: &&[Reject]| (row[0].row, input.position(row[0].row), row[0].error.clone());
            morsel.tally = Some(Tally { read: input.len, rejected: rows.iter().map(entry).collect() });
        }
        if rows.is_empty() {
            return Ok(());
        }
        self.metrics.0[instance.step].rejected.add(rows.len());

        let mut chunk = input.pick(&rows.iter().map(|row| row[0].row as u32).collect());
        let needed = &self.graph.ports[errors.port].needed[chunk.columns.len()..];
        let details = || errors.details.iter().zip(needed).map(|(detail, needed)| needed.then_some(*detail));
        let mut places = Vec::new();
        if details().any(|detail| matches!(detail, Some(Detail::File | Detail::Line | Detail::Text))) {
            places = locate(&morsel.locator, &(0..chunk.len).map(|row| chunk.position(row)).collect::<Vec<_>>());
        }
        let column = |detail| Column::whole(detail_column(detail, &rows, &places, &instance.step_type));
        chunk.columns.extend(details().map(|detail| detail.map(column)));
        morsel.put(errors.port, Some(chunk));
        Ok(())
    }

    /// Fails the run on the first of `rejects`, if there is one.
    pub(super) fn fail_on_first(&self, morsel: &mut Morsel, node: NodeId, input: &Chunk, rejects: Vec<Reject>) {
        if !self.list_bad_rows(morsel, node, input, &rejects, false)
            && let Some(Reject { row, error }) = rejects.into_iter().min_by_key(|reject| reject.row)
        {
            self.fail(morsel, node, Fault::InRow(input.position(row)), self.with_values(error, node, input, row));
        }
    }
}

fn detail_column(detail: Detail, rows: &[&[Reject]], places: &[Place], step_type: &str) -> ArrayRef {
    let listed = |separator: &str, none: &str, part: fn(&Error) -> Option<String>| {
        let join = |row: &&[Reject]| {
            let chosen = row[0].error.report.as_ref().and_then(|report| report.separator.as_deref());
            let parts: Vec<String> = row.iter().filter_map(|reject| part(&reject.error)).collect();
            if parts.is_empty() { none.to_owned() } else { parts.join(chosen.unwrap_or(separator)) }
        };
        Arc::new(StringViewArray::from_iter_values(rows.iter().map(join)))
    };
    let known = || places.iter().map(|place| Some(place).filter(|place| place.line > 0));
    match detail {
        Detail::Count => Arc::new(Int64Array::from_iter_values(rows.iter().map(|row| row.len() as i64))),
        Detail::Message => listed("; ", "", |error| {
            error.report.as_ref().and_then(|report| report.description.clone()).or_else(|| Some(error.to_string()))
        }),
        Detail::Field => listed(", ", "", |error| error.field.clone()),
        Detail::Code => listed(", ", step_type, |error| Some(error.report.as_ref()?.code.clone())),
        Detail::File => Arc::new(known().map(|place| Some(place?.file.as_str())).collect::<StringViewArray>()),
        Detail::Line => Arc::new(known().map(|place| Some(place?.line as i64)).collect::<Int64Array>()),
        Detail::Text => Arc::new(known().map(|place| Some(place?.text.as_str())).collect::<StringViewArray>()),
    }
}

/// How many rows a step has read and rejected, in the order of its input.
#[derive(Default)]
pub struct Count {
    read: u64,
    rejected: u64,
}

impl Count {
    /// Counts one morsel, up to the row with which a limit is passed.
    pub fn add(&mut self, limits: &Limits, tally: Tally) -> Result<(), (Fault, Error)> {
        let before = self.read;
        for (row, position, mut error) in tally.rejected {
            self.read_up_to(limits, before + row as u64).map_err(|error| (Fault::InRow(position), error))?;
            self.read += 1;
            self.rejected += 1;
            let too_many = limits.max.filter(|max| self.rejected > *max);
            let excess = too_many.map(|max| format!("{} rows are rejected, and the limit is {max}", self.rejected));
            let counts_now = limits.min_rows.is_some_and(|min| self.read >= min);
            if let Some(excess) = excess.or_else(|| self.excess_share(limits).filter(|_| counts_now)) {
                error.message = format!("{}; with this one {excess}", error.message);
                return Err((Fault::AfterRow(position), error));
            }
        }
        self.read_up_to(limits, before + tally.read as u64).map_err(|error| (Fault::AfterRows, error))
    }

    /// Checks the share at the end of the input, unless it was to count from some row on.
    pub fn finish(&self, limits: &Limits) -> Result<()> {
        self.excess_share(limits).filter(|_| limits.min_rows.is_none()).map_or(Ok(()), |excess| Err(Error::new(excess)))
    }

    /// Passes over good rows, among which may be the one from which the share counts.
    fn read_up_to(&mut self, limits: &Limits, read: u64) -> Result<()> {
        if let Some(min) = limits.min_rows.filter(|min| self.read < *min && *min <= read) {
            self.read = min;
            self.excess_share(limits).map_or(Ok(()), |excess| Err(Error::new(excess)))?;
        }
        self.read = read;
        Ok(())
    }

    fn excess_share(&self, limits: &Limits) -> Option<String> {
        let max = limits.max_percent.filter(|max| (100 * self.rejected).div_ceil(self.read.max(1)) > *max)?;
        Some(format!("{} of {} rows are rejected, and the limit is {max}%", self.rejected, self.read))
    }
}
