//! Makes columns: those whose Arrow type has parameters, so that it is always the one that [`Type::storage`] names,
//! and text, without copying or checking it twice.

mod cell;
mod pieces;
mod spelling;
mod text;
mod whole;

#[cfg(test)]
mod tests;

use std::sync::Arc;

use samovar_plugin_api::Type;
use samovar_plugin_api::arrow::array::{ArrayRef, Decimal128Array, TimestampMillisecondArray};
use samovar_plugin_api::arrow::buffer::{BooleanBufferBuilder, NullBuffer};

pub use cell::{Cell, cells};
pub use pieces::{Pieces, split_at_ascii};
pub(crate) use spelling::{Spelling, spell_views};
pub(crate) use text::TextViews;
pub use text::{Appender, SharedText, TextBuilder};
pub use whole::{whole_batch, whole_column};

/// A Date column, from milliseconds since 1970 UTC.
pub fn dates(milliseconds: impl Into<TimestampMillisecondArray>) -> ArrayRef {
    Arc::new(milliseconds.into().with_data_type(Type::Date.storage()))
}

/// A Timestamp column, from nanoseconds since 1970 UTC.
pub fn timestamps(nanoseconds: impl Into<Decimal128Array>) -> ArrayRef {
    Arc::new(nanoseconds.into().with_data_type(Type::Timestamp.storage()))
}

/// The nulls of a column of `len` rows, from the rows that are null.
pub fn nulls_at(len: usize, rows: &[usize]) -> Option<NullBuffer> {
    (!rows.is_empty()).then(|| {
        let mut valid = BooleanBufferBuilder::new(len);
        valid.append_n(len, true);
        rows.iter().for_each(|&row| valid.set_bit(row, false));
        NullBuffer::new(valid.finish())
    })
}
