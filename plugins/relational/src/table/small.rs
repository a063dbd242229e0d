//! Lookup rows that stay in cache, as columns with a row for each key.

use arrow_select::concat::concat;
use arrow_select::take::take;
use samovar_plugin_api::arrow::array::{Array, ArrayRef, UInt32Array};
use samovar_plugin_api::{Batch, Result};
use samovar_toolkit::keys::KeyTable;
use samovar_toolkit::spill::compact;

use super::{Contents, Holding, Probe};

pub struct SmallTable {
    keys: KeyTable,
    /// Each field's values by the number of their key, and the same followed by the default. A default of null would
    /// slow down batches that do not need it.
    columns: Vec<[ArrayRef; 2]>,
}

impl SmallTable {
    pub const ROWS: usize = 32 << 10;
    pub const BYTES: usize = 16 << 20;

    /// There is none if it would lose a row that is to be held.
    pub(super) fn new(side: &Contents, batches: &[Batch]) -> Result<Option<Self>> {
        let (mut keys, mut numbers) = (KeyTable::default(), Vec::new());
        for batch in batches {
            numbers.extend(keys.insert(&side.key.hashed(batch)?, |_| ()));
        }
        if side.holding != Holding::LastOfKey && keys.len() < numbers.len() {
            return Ok(None);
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
        Ok(Some(Self { keys, columns }))
    }

    pub fn fetch(&self, Probe { keys, hopeless }: &Probe, mut found: impl FnMut(usize, u64)) -> Result<Vec<ArrayRef>> {
        let (mut rows, default) = (self.keys.find(keys), self.keys.len() as u32);
        hopeless.iter().for_each(|row| rows[*row] = KeyTable::ABSENT);
        for (row, &number) in rows.iter().enumerate().filter(|(_, number)| **number != KeyTable::ABSENT) {
            found(row, u64::from(number) + 1);
        }
        let misses = rows.iter().fold(false, |misses, row| misses | (*row == KeyTable::ABSENT));
        if misses {
            rows.iter_mut().for_each(|row| *row = default.min(*row));
        }
        let rows = UInt32Array::from(rows);
        self.columns.iter().map(|columns| Ok(take(&columns[usize::from(misses)], &rows, None)?)).collect()
    }
}
