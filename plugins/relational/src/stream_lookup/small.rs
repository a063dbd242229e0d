//! Lookup rows that stay in cache, as columns with a row for each key.

use arrow_select::concat::concat;
use arrow_select::take::take;
use samovar_plugin_api::arrow::array::{Array, ArrayRef, UInt32Array};
use samovar_plugin_api::{Batch, Result};
use samovar_toolkit::keys::{HashKeys, KeyTable};
use samovar_toolkit::spill::compact;

use super::Side;

pub struct SmallTable {
    keys: KeyTable,
    /// Each field's values by the number of their key, and the same followed by the default. A default of null would
    /// slow down batches that do not need it.
    columns: Vec<[ArrayRef; 2]>,
}

impl SmallTable {
    pub const ROWS: usize = 32 << 10;
    pub const BYTES: usize = 16 << 20;

    pub(super) fn new(side: &Side, batches: &[Batch]) -> Result<Self> {
        let (mut keys, mut numbers) = (KeyTable::default(), Vec::new());
        for batch in batches {
            numbers.extend(keys.insert(&side.keys(batch)?, |_| ()));
        }
        let mut rows = vec![numbers.len() as u32; keys.len() + 1];
        numbers.iter().zip(0..).for_each(|(number, row)| rows[*number as usize] = row);
        let rows = UInt32Array::from(rows);

        let column = |(field, default): (&usize, &ArrayRef)| {
            let pieces = batches.iter().map(|batch| batch.column(*field)).chain([Ok(default)]);
            let pieces: Vec<&dyn Array> = pieces.map(|piece| piece.map(AsRef::as_ref)).collect::<Result<_>>()?;
            let all = compact(&take(&concat(&pieces)?, &rows, None)?);
            Ok([all.slice(0, keys.len()), all])
        };
        let columns = side.fields.iter().zip(&side.defaults).map(column).collect::<Result<_>>()?;
        Ok(Self { keys, columns })
    }

    /// The fields for each of `keys`. The rows in `hopeless` find nothing.
    pub fn fetch(&self, keys: &HashKeys, hopeless: &[usize]) -> Result<Vec<ArrayRef>> {
        let (mut rows, default) = (self.keys.find(keys), self.keys.len() as u32);
        hopeless.iter().for_each(|row| rows[*row] = KeyTable::ABSENT);
        let misses = rows.iter().fold(false, |misses, row| misses | (*row == KeyTable::ABSENT));
        if misses {
            rows.iter_mut().for_each(|row| *row = default.min(*row));
        }
        let rows = UInt32Array::from(rows);
        self.columns.iter().map(|columns| Ok(take(&columns[usize::from(misses)], &rows, None)?)).collect()
    }
}
