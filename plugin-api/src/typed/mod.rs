//! Rows as Rust values, for steps that need not know how a column is stored.
//!
//! Planning gives a handle for each field: an [`In`] for one that the step reads, and an [`Out`] for one that it makes.
//! Types are checked there, once, so the work gets plain values out of Arrow's columns and puts them straight into new
//! ones, with no allocation for each row.

mod handles;
mod new_rows;
mod row;
pub(crate) mod storage;
mod value;

#[cfg(test)]
mod tests;

pub use handles::{In, Out, Values};
pub use new_rows::{FinishedRows, NewRow, NewRows};
pub use row::{InputRow, Row};
pub use value::{BigNumber, Cell, Date, FieldType, Timestamp};
