//! One value of any type, for constants and for paths that need not be fast.

use std::sync::Arc;

use bigdecimal::BigDecimal;
use samovar_plugin_api::Type;
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::{Decimal128Type, Float64Type, Int64Type, TimestampMillisecondType};
use samovar_plugin_api::arrow::array::{
    Array, ArrayRef, BinaryViewArray, BooleanArray, Decimal128Array, Float64Array, Int64Array,
    TimestampMillisecondArray, UInt32Array,
};

use super::parse_big_number;
use crate::columns::{self, TextBuilder};

/// Null, or a value of one of the eight types.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    #[default]
    Null,
    String(String),
    Integer(i64),
    Number(f64),
    BigNumber(BigDecimal),
    Boolean(bool),
    /// Milliseconds since 1970 UTC.
    Date(i64),
    /// Nanoseconds since 1970 UTC.
    Timestamp(i128),
    Binary(Vec<u8>),
}

/// The payload of each of `$values` that is a `$variant`, and `None` for the others.
macro_rules! payloads {
    ($values:expr, $variant:ident) => {
        $values.map(|value| if let Value::$variant(payload) = value { Some(payload) } else { None })
    };
}

impl Value {
    /// The value at `row` of a column of the type `kind`.
    pub fn at(column: &ArrayRef, kind: Type, row: usize) -> Self {
        if column.is_null(row) {
            return Self::Null;
        }
        match kind {
            Type::String => Self::String(column.as_string_view().value(row).to_owned()),
            Type::Integer => Self::Integer(column.as_primitive::<Int64Type>().value(row)),
            Type::Number => Self::Number(column.as_primitive::<Float64Type>().value(row)),
            Type::BigNumber => parse_big_number(column.as_string_view().value(row)).map_or(Self::Null, Self::BigNumber),
            Type::Boolean => Self::Boolean(column.as_boolean().value(row)),
            Type::Date => Self::Date(column.as_primitive::<TimestampMillisecondType>().value(row)),
            Type::Timestamp => Self::Timestamp(column.as_primitive::<Decimal128Type>().value(row)),
            Type::Binary => Self::Binary(column.as_binary_view().value(row).to_owned()),
        }
    }

    /// A column of the type `kind`. Values of any other type count as null, so convert them first.
    pub fn column(kind: Type, values: impl IntoIterator<Item = Value>) -> ArrayRef {
        let values = values.into_iter();
        match kind {
            Type::String => text_column(payloads!(values, String)),
            Type::Integer => Arc::new(payloads!(values, Integer).collect::<Int64Array>()),
            Type::Number => Arc::new(payloads!(values, Number).collect::<Float64Array>()),
            Type::BigNumber => text_column(payloads!(values, BigNumber).map(|big| big.as_ref().map(stored_text))),
            Type::Boolean => {
                Arc::new(payloads!(values, Boolean).collect::<Vec<_>>().into_iter().collect::<BooleanArray>())
            }
            Type::Date => columns::dates(payloads!(values, Date).collect::<TimestampMillisecondArray>()),
            Type::Timestamp => columns::timestamps(payloads!(values, Timestamp).collect::<Decimal128Array>()),
            Type::Binary => Arc::new(payloads!(values, Binary).collect::<BinaryViewArray>()),
        }
    }

    /// A column of the type `kind` with this value in each of `len` rows. A long text is stored once.
    pub fn repeat(&self, kind: Type, len: usize) -> ArrayRef {
        let one = Self::column(kind, [self.clone()]);
        arrow_select::take::take(&one, &UInt32Array::from(vec![0; len]), None).expect("the column has a row 0")
    }

    /// The type, unless the value is null.
    pub fn kind(&self) -> Option<Type> {
        Some(match self {
            Self::Null => return None,
            Self::String(_) => Type::String,
            Self::Integer(_) => Type::Integer,
            Self::Number(_) => Type::Number,
            Self::BigNumber(_) => Type::BigNumber,
            Self::Boolean(_) => Type::Boolean,
            Self::Date(_) => Type::Date,
            Self::Timestamp(_) => Type::Timestamp,
            Self::Binary(_) => Type::Binary,
        })
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// Null or an empty string, which conditions, comparisons and conversions take for null.
    pub fn is_empty(&self) -> bool {
        self.is_null() || matches!(self, Self::String(text) if text.is_empty())
    }
}

/// A BigNumber as its column holds it.
pub fn stored_text(value: &BigDecimal) -> String {
    // Without this, a zero with a positive exponent would be written as several zeros.
    if value.fractional_digit_count() < 0 { value.with_scale(0).to_plain_string() } else { value.to_plain_string() }
}

fn text_column(values: impl Iterator<Item = Option<String>>) -> ArrayRef {
    let mut column = TextBuilder::with_capacity(values.size_hint().0);
    values.for_each(|text| column.push_option(text.as_deref()));
    column.finish()
}
