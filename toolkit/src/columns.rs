//! Makes the columns whose Arrow type has parameters, so that it is always the one that [`Type::storage`] names.

use std::sync::Arc;

use samovar_plugin_api::Type;
use samovar_plugin_api::arrow::array::{ArrayRef, Decimal128Array, TimestampMillisecondArray};

/// A Date column, from milliseconds since 1970 UTC.
pub fn dates(milliseconds: impl Into<TimestampMillisecondArray>) -> ArrayRef {
    Arc::new(milliseconds.into().with_data_type(Type::Date.storage()))
}

/// A Timestamp column, from nanoseconds since 1970 UTC.
pub fn timestamps(nanoseconds: impl Into<Decimal128Array>) -> ArrayRef {
    Arc::new(nanoseconds.into().with_data_type(Type::Timestamp.storage()))
}
