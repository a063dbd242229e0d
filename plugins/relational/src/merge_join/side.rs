//! One input of a merge join: its current batch with the keys, checked for order.

use samovar_plugin_api::arrow::array::{UInt32Array, new_null_array};
use samovar_plugin_api::{Batch, Error, Result, Rows, Start, Type};
use samovar_toolkit::keys::Keys;
use samovar_toolkit::values::Conversion;

use crate::key::Key;

pub struct Side {
    pub input: usize,
    /// Whether its rows without a match are kept.
    pub outer: bool,
    name: String,
    key: Key,
    conversions: Vec<Conversion>,
    /// The fields that it gives: their positions in the input, their types, and their positions in the output.
    fields: Vec<(usize, Type, usize)>,
    pub batch: Batch,
    keys: Keys,
    /// The next row of `batch`.
    pub row: usize,
    pub ended: bool,
    /// The first key that was out of order.
    pub disorder: Option<Error>,
}

impl Side {
    pub fn new(
        input: usize,
        name: String,
        key: Key,
        conversions: Vec<Conversion>,
        outputs: Vec<(Type, usize)>,
        outer: bool,
    ) -> Self {
        let fields = outputs.into_iter().enumerate().map(|(field, (kind, output))| (field, kind, output)).collect();
        let (batch, keys) = (Batch::default(), Keys::default());
        Self { input, outer, name, key, conversions, fields, batch, keys, row: 0, ended: false, disorder: None }
    }

    pub fn prune(&mut self, start: &Start) {
        self.fields.retain(|(.., output)| start.wants(*output));
    }

    /// Whether it has had a row.
    pub fn has_begun(&self) -> bool {
        self.batch.len > 0
    }

    pub fn is_hungry(&self) -> bool {
        self.row == self.batch.len && !self.ended
    }

    /// The key of the next row, if that is in the current batch.
    #[inline]
    pub fn key(&self) -> Option<&[u8]> {
        (self.row < self.batch.len).then(|| self.keys.get(self.row))
    }

    /// The row after those, from the next on, that have `key`.
    #[inline]
    pub fn end_of(&self, key: &[u8]) -> usize {
        (self.row..self.batch.len).find(|row| self.keys.get(*row) != key).unwrap_or(self.batch.len)
    }

    pub fn receive(&mut self, batch: Option<Batch>) -> Result<()> {
        let Some(batch) = batch else {
            self.ended = true;
            return Ok(());
        };
        let (arrays, mut rejects) = (self.key.arrays(&batch)?, Vec::new());
        let converted =
            arrays.iter().zip(&self.conversions).map(|(array, conversion)| conversion.column(array, &mut rejects));
        let keys = self.key.format.keys(&converted.collect::<Vec<_>>(), batch.len)?;
        crate::fail_on(rejects)?;
        let before = [self.keys.iter().next_back().unwrap_or_default()].into_iter().chain(keys.iter());
        if let Some(row) = before.zip(keys.iter()).position(|(before, key)| key < before) {
            let error = Error::new(format!("the rows of `{}` are not sorted on the key", self.name));
            let error =
                self.key.blame(error, &arrays, row).with_help("sort both inputs on their keys, in the same way");
            self.disorder.get_or_insert(error);
        }
        (self.batch, self.keys, self.row) = (batch, keys, 0);
        Ok(())
    }

    /// Gives `out` this side's fields from `rows` of `batch`, where a null row stands for no match.
    pub fn fill(&self, batch: &Batch, rows: &UInt32Array, out: &mut Rows) -> Result<()> {
        for &(field, kind, output) in &self.fields {
            let column = match batch.len {
                0 => new_null_array(&kind.storage(), rows.len()),
                _ => arrow_select::take::take(batch.column(field)?, rows, None)?,
            };
            out.set(output, column);
        }
        Ok(())
    }
}
