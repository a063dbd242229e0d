//! Picks and joins the rows of batches, and tells which are the same.

use std::sync::Arc;

use samovar_plugin_api::arrow::array::{ArrayRef, BooleanArray, UInt32Array};
use samovar_plugin_api::arrow::buffer::BooleanBuffer;
use samovar_plugin_api::{Batch, Result, SortMarks, Type};
use samovar_toolkit::keys::{HashKeys, KeyFormat, KeyPart, Keys};

pub fn batch_of(len: usize, columns: impl IntoIterator<Item = ArrayRef>) -> Batch {
    Batch { len, number: 0, columns: columns.into_iter().map(Some).collect() }
}

/// The rows of `batch` at these indexes.
pub fn pick(batch: &Batch, rows: &[u32]) -> Result<Batch> {
    if let Some(&first) = rows.first()
        && rows.iter().zip(first..).all(|(row, next)| *row == next)
    {
        return Ok(batch.slice(first as usize..first as usize + rows.len()));
    }
    let indexes = UInt32Array::from(rows.to_vec());
    let taken = batch.columns.iter().flatten().map(|column| arrow_select::take::take(column, &indexes, None));
    Ok(batch_of(rows.len(), taken.collect::<Result<Vec<_>, _>>()?))
}

/// Gives rows keys that are equal only if all their values are. Unlike in Kettle, an empty text is not null.
#[derive(Clone)]
pub struct Identity {
    kinds: Vec<Type>,
    ignore_case: bool,
}

impl Identity {
    pub fn new(kinds: impl IntoIterator<Item = Type>) -> Self {
        Self { kinds: kinds.into_iter().collect(), ignore_case: false }
    }

    pub fn ignoring_case(self) -> Self {
        Self { ignore_case: true, ..self }
    }

    pub fn hashed(&self, rows: &Batch) -> Result<HashKeys> {
        self.format().hash_keys(&self.parts(rows), rows.len)
    }

    pub fn written(&self, rows: &Batch) -> Result<Keys> {
        self.format().keys(&self.parts(rows), rows.len)
    }

    fn format(&self) -> KeyFormat {
        let flags = self.kinds.iter().filter(|kind| can_be_empty(**kind)).map(|_| Type::Boolean);
        let marks = SortMarks { ignore_case: self.ignore_case, ..SortMarks::default() };
        self.kinds.iter().copied().chain(flags).map(|kind| KeyPart { kind, marks }).collect()
    }

    fn parts(&self, rows: &Batch) -> Vec<ArrayRef> {
        let columns = rows.columns.iter().flatten();
        let flagged = columns.clone().zip(&self.kinds).filter(|(_, kind)| can_be_empty(**kind));
        columns.cloned().chain(flagged.map(|(column, _)| validity(column))).collect()
    }
}

/// Which values are not null, as a Boolean column.
pub fn validity(column: &ArrayRef) -> ArrayRef {
    let valid = column.nulls().map_or_else(|| BooleanBuffer::new_set(column.len()), |nulls| nulls.inner().clone());
    Arc::new(BooleanArray::new(valid, None))
}

fn can_be_empty(kind: Type) -> bool {
    matches!(kind, Type::String | Type::Binary)
}
