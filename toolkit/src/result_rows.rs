//! The values of the rows that one run hands to another, one at a time, as job entries read them.

use samovar_plugin_api::Result;
use samovar_plugin_api::job::ResultRows;

use crate::values::{Formatter, Value};

/// The value of the field at `index`, in a row that exists.
pub fn value(rows: &ResultRows, row: usize, index: usize) -> Result<Value> {
    Ok(Value::at(rows.batch.column(index)?, rows.fields[index].kind, row))
}

/// That value in its field's format. Null is the empty text.
pub fn text(rows: &ResultRows, row: usize, index: usize) -> Result<String> {
    Ok(Formatter::new(&rows.fields[index])?.text(&value(rows, row, index)?))
}

/// The [`text`] of each field of a row.
pub fn texts(rows: &ResultRows, row: usize) -> Result<Vec<String>> {
    (0..rows.fields.len()).map(|index| text(rows, row, index)).collect()
}
