//! What the steps that give rows the keys of a dimension table share.
//!
//! They fetch what the table has for the keys of a batch, go through the rows in memory, and write the changes in bulk.
//! If the database refuses anything, they do the same on shorter pieces, so the result is that of going row by row.

mod members;
mod pair;
mod stored;
mod surrogates;

use std::sync::Arc;

use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::Int64Type;
use samovar_plugin_api::arrow::array::{ArrayRef, Int64Array};
use samovar_plugin_api::database::{Session, Table};
use samovar_plugin_api::{Batch, Error, Field, Output, Reject, Result, Type};
use samovar_sql::in_pieces;
use samovar_toolkit::values::Conversion;

pub use self::members::{Members, check_apart};
pub use self::pair::Pair;
pub use self::stored::{Stored, midnights};
pub use self::surrogates::{KeySource, NewKeys, Surrogates};
use crate::keyed::{batch_of, pick};

/// The rows of a batch whose values can be sent.
pub struct Sendable {
    pub rows: Batch,
    /// Their positions in the batch.
    pub places: Vec<u32>,
    pub rejects: Vec<Reject>,
}

/// The keys of the rows of one piece, but for those that are rejected.
#[derive(Default)]
pub struct Given {
    pub keys: Vec<i64>,
    pub rejects: Vec<Reject>,
}

impl Sendable {
    pub fn new(len: usize, columns: Vec<ArrayRef>, rejects: Vec<Reject>) -> Result<Self> {
        let mut is_sound = vec![true; len];
        rejects.iter().for_each(|reject| is_sound[reject.row] = false);
        let places: Vec<u32> = (0..len as u32).filter(|row| is_sound[*row as usize]).collect();
        Ok(Self { rows: pick(&batch_of(len, columns), &places)?, places, rejects })
    }

    /// The key column for the whole batch of `len` rows. See [`in_pieces`] for what `attempt` must mind.
    pub fn give_keys(
        mut self,
        len: usize,
        session: &mut dyn Session,
        out: &mut Output,
        mut attempt: impl FnMut(&mut dyn Session, &Batch) -> Result<Given>,
    ) -> Result<ArrayRef> {
        let (mut keys, place) = (vec![0; len], |row: usize| self.places[row] as usize);
        let refused = in_pieces(session, self.rows.len, |session, rows| {
            let given = attempt(session, &self.rows.slice(rows.clone()))?;
            self.rejects.extend(given.rejects.into_iter().map(|it| Reject { row: place(rows.start + it.row), ..it }));
            rows.zip(given.keys).for_each(|(row, key)| keys[place(row)] = key);
            Ok(())
        })?;
        self.rejects.extend(refused.into_iter().map(|reject| Reject { row: place(reject.row), ..reject }));
        self.rejects.sort_by_key(|reject| reject.row);
        out.rejects.append(&mut self.rejects);
        Ok(Arc::new(Int64Array::from(keys)))
    }
}

/// Fails if a column has two roles.
pub fn check_distinct(table: &Table) -> Result<()> {
    let is_key = |field: &Field| table.key.as_ref().is_some_and(|(key, _)| field.is_named(key));
    let twice = table.columns.iter().enumerate().filter(|(index, field)| {
        is_key(field) || table.columns[..*index].iter().any(|earlier| earlier.name == field.name)
    });
    Error::all(twice.map(|(_, field)| Error::new(format!("the column `{}` is listed twice", field.name))))
        .map_or(Ok(()), Err)
}

/// Has [`in_pieces`] try again, with a piece that ends before `row`, which is not the first.
fn cut_before(row: u32) -> Error {
    Error::refusal("the row must wait for those before it").with_row(row as usize)
}

/// An error whose row counts something other than the rows of the piece.
pub fn of_any_row(mut error: Error) -> Error {
    error.row = None;
    error
}

/// The values of a column of keys or version numbers, which may be of any numeric type.
pub fn integers(field: &Field, column: &ArrayRef) -> Result<Int64Array> {
    let mut faults = Vec::new();
    let column = Conversion::new(field, Type::Integer)?.column(column, &mut faults);
    faults.pop().map_or_else(|| Ok(column.as_primitive::<Int64Type>().clone()), |fault| Err(fault.error))
}
