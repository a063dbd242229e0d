//! Some rows of a batch, with the columns that grouping needs.

use arrow_select::take::take_arrays;
use samovar_plugin_api::arrow::array::{ArrayRef, UInt32Array};
use samovar_plugin_api::arrow::buffer::ScalarBuffer;
use samovar_plugin_api::spread::Task;
use samovar_plugin_api::{Batch, Reject, Result};

use super::{Grouping, PARTITIONS, partition_of};
use crate::aggregate::Position;

/// All rows of a group in one batch are in the same piece, in their order.
pub struct Piece {
    pub number: u64,
    pub len: usize,
    pub keys: Vec<ArrayRef>,
    /// What each aggregate is given.
    pub values: Vec<ArrayRef>,
    /// Where its rows stand in the batch, unless it is the whole.
    rows: Option<ScalarBuffer<u32>>,
}

impl Piece {
    pub(super) fn of(grouping: &Grouping, batch: &Batch, rejects: &mut Vec<Reject>) -> Result<Self> {
        let values =
            grouping.aggregates.iter().map(|aggregate| aggregate.values(batch, rejects)).collect::<Result<_>>()?;
        // The batches of a task come after all those of the task before.
        let first = if let Some(Task::Gather { number }) = grouping.task { u64::from(number) << 32 } else { 0 };
        Ok(Self { number: first + batch.number, len: batch.len, keys: grouping.key.arrays(batch)?, values, rows: None })
    }

    #[inline]
    pub fn position(&self, row: usize) -> Position {
        Position { batch: self.number, row: self.rows.as_ref().map_or(row as u32, |rows| rows[row]) }
    }

    /// Divides a whole batch among `count` shared tables, and gives the number of each table that gets rows.
    pub(super) fn deal(&self, grouping: &Grouping, count: usize) -> Result<impl Iterator<Item = (usize, Self)>> {
        let keys = grouping.key.format.hash_keys(&self.keys, self.len)?;
        let (mut tables, mut ends) = (vec![0; self.len], vec![0; count]);
        for (row, table) in tables.iter_mut().enumerate() {
            *table = (partition_of(keys.stable_hash(row)) * count / PARTITIONS) as u8;
            ends[usize::from(*table)] += 1;
        }
        (1..count).for_each(|table| ends[table] += ends[table - 1]);
        let (mut starts, mut rows) = (ends.clone(), vec![0; self.len]);
        for (row, table) in tables.into_iter().enumerate().rev() {
            starts[usize::from(table)] -= 1;
            rows[starts[usize::from(table)]] = row as u32;
        }

        let (rows, number) = (UInt32Array::from(rows), self.number);
        let (keys, values) = (take_arrays(&self.keys, &rows, None)?, take_arrays(&self.values, &rows, None)?);
        let pieces = starts.into_iter().zip(ends).map(|(start, end)| (start, end - start)).enumerate();
        Ok(pieces.filter(|(_, (_, len))| *len > 0).map(move |(table, (start, len))| {
            let slices = |arrays: &[ArrayRef]| arrays.iter().map(|array| array.slice(start, len)).collect();
            let rows = Some(rows.values().slice(start, len));
            (table, Self { number, len, keys: slices(&keys), values: slices(&values), rows })
        }))
    }
}
