//! Group by that passes every row on. Rows wait until their group has ended, and then get its aggregates.

use std::collections::VecDeque;
use std::sync::Arc;

use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::Int64Type;
use samovar_plugin_api::arrow::array::{Int64Array, UInt32Array};
use samovar_plugin_api::{Batch, Field, MAIN, Merging, Need, Output, Plan, Planner, Result, Rows, Type};

use crate::aggregate::{Accumulator, Planned};
use crate::backlog::Backlog;
use crate::fail_on;
use crate::key::Key;
use crate::runs::{Kept, OpenRun, RunFolder};

/// `aggregates` says of each whether it is a running one.
pub fn plan(
    planner: &Planner,
    key: Key,
    keys_may_return: bool,
    aggregates: impl Iterator<Item = (Planned, bool)>,
    row_number: Option<String>,
) -> Plan {
    let mut layout = planner.held(MAIN);
    let (mut whole, mut running) = (Vec::new(), Vec::new());
    for (aggregate, is_running) in aggregates {
        let output = layout.make(aggregate.field.clone());
        if is_running { running.push((output, aggregate.start(), aggregate)) } else { whole.push((output, aggregate)) }
    }
    let row_number = row_number.map(|name| layout.make(Field::new(name, Type::Integer)));
    whole.push((layout.len(), Planned::row_count("rows")));
    let folder = RunFolder { key, keys_may_return, kept: Kept::FromFirstRow(Vec::new()), aggregates: whole };
    let spread = folder.key.runs();
    Plan::merging(layout, move |start| {
        let (open, waiting) = (folder.open(&start.host), Backlog::new(&start.host));
        let (groups, next, batch) = (VecDeque::new(), (0, 0), None);
        Ok(AllRows { folder, open, running, row_number, waiting, batch, groups, next, ended: false })
    })
    .spreading(spread)
}

struct AllRows {
    folder: RunFolder,
    open: OpenRun,
    running: Vec<(usize, Box<dyn Accumulator>, Planned)>,
    row_number: Option<usize>,
    waiting: Backlog,
    /// What is left of the batch that was last taken from `waiting`.
    batch: Option<Batch>,
    /// The aggregates of the groups that have ended. The last column, past the output's, is each group's count of rows.
    groups: VecDeque<Rows>,
    /// The group among the first of `groups` that the next row belongs to, and how many of its rows have left.
    next: (usize, i64),
    ended: bool,
}

impl Merging for AllRows {
    fn advance(&mut self, out: &mut Output) -> Result<Need> {
        if self.batch.is_none() && !self.groups.is_empty() {
            self.batch = self.waiting.pop()?;
        }
        let Some((mut groups, batch)) = self.groups.pop_front().and_then(|groups| Some((groups, self.batch.take()?)))
        else {
            return Ok(if self.ended { Need::Done } else { Need::Input(MAIN) });
        };
        let Some((Some(sizes), aggregates)) = groups.columns.split_last_mut() else { return Ok(Need::Call) };
        let sizes = sizes.as_primitive::<Int64Type>().values();

        let (mut members, mut numbers, mut restarts) = (Vec::new(), Vec::new(), Vec::new());
        while let (group, gone) = self.next
            && group < sizes.len()
            && members.len() < batch.len
        {
            restarts.extend((gone == 0).then_some(members.len() as u32));
            let count = (sizes[group] - gone).min((batch.len - members.len()) as i64);
            members.resize(members.len() + count as usize, group as u32);
            numbers.extend(gone + 1..=gone + count);
            self.next = if gone + count == sizes[group] { (group + 1, 0) } else { (group, gone + count) };
        }

        let (len, members) = (members.len(), UInt32Array::from(members));
        let leaving = batch.slice(0..len);
        let mut rows = Rows { columns: leaving.columns.clone(), ..Rows::new(len) };
        for (output, column) in aggregates.iter().enumerate() {
            if let Some(column) = column {
                rows.set(output, arrow_select::take::take(column, &members, None)?);
            }
        }
        for (output, accumulator, aggregate) in &mut self.running {
            let mut rejects = Vec::new();
            let values = aggregate.values(&leaving, &mut rejects)?;
            fail_on(rejects)?;
            rows.set(*output, accumulator.running(&values, &restarts)?);
        }
        if let Some(output) = self.row_number {
            rows.set(output, Arc::new(Int64Array::from(numbers)));
        }
        out.emit(rows);

        self.batch = (len < batch.len).then(|| batch.slice(len..batch.len));
        if self.next.0 < sizes.len() {
            self.groups.push_front(groups);
        } else {
            self.next = (0, 0);
        }
        Ok(Need::Call)
    }

    fn receive(&mut self, _: usize, batch: Option<Batch>) -> Result<()> {
        let mut ended = Output::default();
        match batch {
            Some(batch) => {
                self.folder.process(&mut self.open, &batch, self.folder.prepare(&batch)?, &mut ended)?;
                self.waiting.push(batch)?;
            }
            None => {
                self.folder.finish(&mut self.open, &mut ended)?;
                self.ended = true;
            }
        }
        self.groups.extend(ended.rows);
        fail_on(ended.rejects)
    }
}
