//! The rows that a step is given.

use arrow_array::{Array, ArrayRef};

use crate::{Error, Result};

/// Some rows of one input, as Arrow columns of the types that [`Type::storage`](crate::Type::storage) names.
///
/// The engine never passes a batch with no rows. Batches are cut the same way whatever the count of threads.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    /// The count of rows.
    pub len: usize,
    /// Rises along the input, perhaps with gaps. With a row's index it gives the row's position, which settles
    /// first, last and ties in steps that see their batches in any order.
    pub number: u64,
    /// One entry for each input field. Only the columns that the plan reads or holds are present.
    pub columns: Vec<Option<ArrayRef>>,
}

impl Batch {
    /// Some of the rows, without a copy.
    pub fn slice(&self, rows: std::ops::Range<usize>) -> Self {
        let columns = self.columns.iter().map(|column| Some(column.as_ref()?.slice(rows.start, rows.len())));
        Self { len: rows.len(), number: self.number, columns: columns.collect() }
    }

    /// The column of the input field at `index`, which the plan must have asked for.
    pub fn column(&self, index: usize) -> Result<&ArrayRef> {
        let column = self.columns.get(index).and_then(Option::as_ref);
        column.ok_or_else(|| Error::new(format!("the step uses column {index}, which its plan does not read")))
    }

    /// As [`column`](Self::column), as its concrete array type.
    pub fn typed<A: Array + 'static>(&self, index: usize) -> Result<&A> {
        let column = self.column(index)?;
        let typed = column.as_any().downcast_ref();
        typed.ok_or_else(|| Error::new(format!("the step mistakes column {index}, which is {}", column.data_type())))
    }
}
