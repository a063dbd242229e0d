//! Makes one row of each run: some fields of its first or last row, and aggregates.
//!
//! Only the first run of a batch depends on the batches before, so all others are aggregated on any thread. Each run's
//! values still reach one state in the order of the input.

use std::sync::Arc;

use samovar_plugin_api::arrow::array::{ArrayRef, UInt32Array};
use samovar_plugin_api::{Batch, Host, Output, Reject, Result, Rows};
use samovar_toolkit::spill::compact;

use super::{Runs, SeenKeys};
use crate::aggregate::{Accumulator, Groups, Planned, Positions};
use crate::key::Key;
use crate::rows::new_rows;

/// The input fields that pass on, as pairs of positions in the input and in the output.
pub enum Kept {
    FromFirstRow(Vec<(usize, usize)>),
    FromLastRow(Vec<(usize, usize)>),
}

pub struct RunFolder {
    pub key: Key,
    pub keys_may_return: bool,
    pub kept: Kept,
    /// Each with its position in the output.
    pub aggregates: Vec<(usize, Planned)>,
}

/// What one aggregate is given of a batch.
pub struct Subject {
    pub values: ArrayRef,
    /// Where each run starts and the last ends among `values`, if those are not one for each row.
    pub bounds: Option<Vec<u32>>,
}

/// What can be done with a batch before its turn.
pub struct Share {
    pub runs: Runs,
    subjects: Vec<Subject>,
    /// The rows of the runs between the first and the last.
    middle: Option<Rows>,
    /// The last run, unless it is the first.
    tail: Option<Group>,
    rejects: Vec<Reject>,
}

struct Group {
    kept: Vec<(usize, ArrayRef)>,
    accumulators: Vec<Box<dyn Accumulator>>,
}

/// The run that the next batch may go on with.
pub struct OpenRun {
    seen: SeenKeys,
    group: Option<Group>,
}

impl OpenRun {
    /// Whether the first of `runs`, which are those of the next batch, is this one.
    pub fn goes_on_in(&self, runs: &Runs) -> bool {
        self.seen.last() == Some(runs.keys.get(0))
    }
}

impl RunFolder {
    pub fn open(&self, host: &Arc<dyn Host>) -> OpenRun {
        OpenRun { seen: SeenKeys::new(&self.key, self.keys_may_return, host), group: None }
    }

    /// Prepares a batch whose every row counts for every aggregate.
    pub fn prepare(&self, batch: &Batch) -> Result<Share> {
        let mut rejects = Vec::new();
        let subject = |(_, aggregate): &(_, Planned)| {
            Ok(Subject { values: aggregate.values(batch, &mut rejects)?, bounds: None })
        };
        let subjects = self.aggregates.iter().map(subject).collect::<Result<_>>()?;
        self.prepare_with(batch, Runs::find(&self.key, batch)?, subjects, rejects)
    }

    pub fn prepare_with(
        &self,
        batch: &Batch,
        runs: Runs,
        subjects: Vec<Subject>,
        rejects: Vec<Reject>,
    ) -> Result<Share> {
        let mut share = Share { runs, subjects, middle: None, tail: None, rejects };
        let last = share.runs.len() - 1;
        if last > 1 {
            let mut middle = self.group();
            self.add(&mut middle, batch, &share, 1..last)?;
            share.middle = Some(self.close(middle, last - 1)?);
        }
        if last > 0 {
            let mut tail = self.group();
            self.add(&mut tail, batch, &share, last..last + 1)?;
            share.tail = Some(tail);
        }
        Ok(share)
    }

    /// Emits the rows of the runs that end in this batch, or just before it.
    pub fn process(&self, open: &mut OpenRun, batch: &Batch, mut share: Share, out: &mut Output) -> Result<()> {
        out.rejects.append(&mut share.rejects);
        if !open.seen.follow(&share.runs)? {
            self.close_open(open, out)?;
        }
        self.add(open.group.get_or_insert_with(|| self.group()), batch, &share, 0..1)?;
        if share.tail.is_some() {
            self.close_open(open, out)?;
            out.rows.extend(share.middle);
            open.group = share.tail;
        }
        Ok(())
    }

    /// Emits the row of the last run, and tells whether there was one.
    pub fn finish(&self, open: &mut OpenRun, out: &mut Output) -> Result<bool> {
        open.seen.finish()?;
        self.close_open(open, out)
    }

    /// The aggregates of a group with no rows.
    pub fn of_nothing(&self) -> Result<Rows> {
        self.close(self.group(), 1)
    }

    fn group(&self) -> Group {
        Group {
            kept: Vec::new(),
            accumulators: self.aggregates.iter().map(|(_, aggregate)| aggregate.start()).collect(),
        }
    }

    fn add(&self, group: &mut Group, batch: &Batch, share: &Share, runs: std::ops::Range<usize>) -> Result<()> {
        for (accumulator, subject) in group.accumulators.iter_mut().zip(&share.subjects) {
            let bounds = &subject.bounds.as_ref().unwrap_or(&share.runs.bounds)[runs.start..=runs.end];
            accumulator.add(&subject.values, Groups::Runs(bounds), Positions(batch.number))?;
        }
        let bounds = &share.runs.bounds;
        let (fields, rows) = match &self.kept {
            Kept::FromFirstRow(_) if !group.kept.is_empty() => return Ok(()),
            Kept::FromFirstRow(fields) => (fields, UInt32Array::from(bounds[runs].to_vec())),
            Kept::FromLastRow(fields) => (fields, UInt32Array::from_iter_values(runs.map(|run| bounds[run + 1] - 1))),
        };
        group.kept.clear();
        for &(input, output) in fields {
            if let Some(column) = &batch.columns[input] {
                group.kept.push((output, compact(&arrow_select::take::take(column, &rows, None)?)));
            }
        }
        Ok(())
    }

    fn close(&self, mut group: Group, len: usize) -> Result<Rows> {
        for (accumulator, (output, _)) in group.accumulators.iter_mut().zip(&self.aggregates) {
            group.kept.push((*output, accumulator.finish(len)?));
        }
        Ok(new_rows(len, group.kept))
    }

    fn close_open(&self, open: &mut OpenRun, out: &mut Output) -> Result<bool> {
        let Some(group) = open.group.take() else { return Ok(false) };
        out.emit(self.close(group, 1)?);
        Ok(true)
    }
}
