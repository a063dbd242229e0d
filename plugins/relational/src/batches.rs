//! Joins batches and picks rows from them, for steps that hold rows between calls.

use samovar_plugin_api::arrow::array::{Array, ArrayRef, UInt32Array, new_null_array};
use samovar_plugin_api::arrow::buffer::{BooleanBuffer, NullBuffer};
use samovar_plugin_api::{Batch, Result};
use samovar_toolkit::columns::whole_batch;
use samovar_toolkit::spill::compact;

/// Stands for a row of nulls among the indexes of rows.
pub const NO_ROW: u32 = u32::MAX;

/// The rows of all `batches`, which have the same columns unless they are empty.
pub fn concat(batches: &[Batch]) -> Result<Batch> {
    let batches: Vec<&Batch> = batches.iter().filter(|batch| batch.len > 0).collect();
    let Some(first) = batches.first() else { return Ok(Batch::default()) };
    Ok(Batch { number: first.number, ..whole_batch(&batches, first.columns.len())? })
}

/// The rows from `start` on, holding no read buffer alive.
pub fn tail(batch: &Batch, start: usize) -> Batch {
    let mut tail = batch.slice(start..batch.len);
    tail.columns.iter_mut().flatten().for_each(|column| *column = compact(column));
    tail
}

/// Some rows, to take from several columns.
pub enum Picks {
    Adjacent { start: usize, len: usize },
    Any(UInt32Array),
}

impl Picks {
    /// `rows` may hold [`NO_ROW`].
    pub fn new(mut rows: Vec<u32>) -> Self {
        let has_gaps = rows.contains(&NO_ROW);
        if !has_gaps && rows.windows(2).all(|pair| pair[0] + 1 == pair[1]) {
            return Self::Adjacent { start: rows.first().map_or(0, |row| *row as usize), len: rows.len() };
        }
        let nulls = has_gaps.then(|| NullBuffer::new(BooleanBuffer::collect_bool(rows.len(), |at| rows[at] != NO_ROW)));
        if has_gaps {
            rows.iter_mut().for_each(|row| *row = if *row == NO_ROW { 0 } else { *row });
        }
        Self::Any(UInt32Array::new(rows.into(), nulls))
    }

    pub fn of(&self, column: &ArrayRef) -> Result<ArrayRef> {
        match self {
            Self::Adjacent { start, len } => Ok(column.slice(*start, *len)),
            Self::Any(rows) if column.is_empty() => Ok(new_null_array(column.data_type(), rows.len())),
            Self::Any(rows) => Ok(arrow_select::take::take(column, rows, None)?),
        }
    }

    /// The picks of each column that is present.
    pub fn of_all(&self, columns: &[Option<ArrayRef>]) -> Result<Vec<Option<ArrayRef>>> {
        columns.iter().map(|column| column.as_ref().map(|column| self.of(column)).transpose()).collect()
    }
}
