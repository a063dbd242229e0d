//! The conversions that happen unasked: an Integer to a Number or a BigNumber, a Number to a BigNumber, and a Date to a
//! Timestamp.

use std::sync::Arc;

use bigdecimal::BigDecimal;
use samovar_plugin_api::{Error, Result, Type};
use samovar_toolkit::calendar::nanos_of;
use samovar_toolkit::values::{Value, big_number_of};

use crate::library::{Date, Overload, Timestamp};

/// The name of a widening among the calls of a script.
pub(crate) const WIDEN: &str = "widen";

/// How far `to` is from `from`, if it widens to it.
pub(crate) fn widening_cost(from: Type, to: Type) -> Option<u32> {
    match (from, to) {
        _ if from == to => Some(0),
        (Type::Integer, Type::Number) | (Type::Number, Type::BigNumber) | (Type::Date, Type::Timestamp) => Some(1),
        (Type::Integer, Type::BigNumber) => Some(2),
        _ => None,
    }
}

/// `value` as a `to` if it widens to that, and otherwise as it is.
pub(crate) fn widen(value: Value, to: Type) -> Result<Value> {
    Ok(match (value, to) {
        (Value::Integer(value), Type::Number) => Value::Number(value as f64),
        (Value::Integer(value), Type::BigNumber) => Value::BigNumber(value.into()),
        (Value::Number(value), Type::BigNumber) => Value::BigNumber(decimal_of(value)?),
        (Value::Date(value), Type::Timestamp) => Value::Timestamp(nanos_of(value)),
        (value, _) => value,
    })
}

/// [`widen`] for a column, between types that differ.
pub(crate) fn widening_overload(from: Type, to: Type) -> Arc<Overload> {
    match (from, to) {
        (Type::Integer, Type::Number) => Overload::of(|value: i64| value as f64),
        (Type::Integer, _) => Overload::of(|value: i64| BigDecimal::from(value)),
        (Type::Number, _) => Overload::of(decimal_of),
        _ => Overload::of(|date: Date| Timestamp(nanos_of(date.0))),
    }
}

/// By its shortest text, so that `0.1` is exactly one tenth.
fn decimal_of(number: f64) -> Result<BigDecimal> {
    big_number_of(number).ok_or_else(|| Error::new("a BigNumber must be finite").with_value(number))
}
