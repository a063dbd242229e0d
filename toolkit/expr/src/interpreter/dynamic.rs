//! Between our values and Rhai's.

use bigdecimal::BigDecimal;
use rhai::{Array, Dynamic, ImmutableString, Map};
use samovar_toolkit::values::Value;

use crate::library::{Date, Timestamp};
use crate::operators::shown;

/// Rhai's own bytes would count towards the limit on arrays.
#[derive(Clone)]
struct Binary(Vec<u8>);

pub fn dynamic_of(value: Value) -> Dynamic {
    match value {
        Value::Null => Dynamic::UNIT,
        Value::String(text) => text.into(),
        Value::Integer(value) => value.into(),
        Value::Number(value) => value.into(),
        Value::Boolean(value) => value.into(),
        Value::BigNumber(value) => Dynamic::from(value),
        Value::Date(value) => Dynamic::from(Date(value)),
        Value::Timestamp(value) => Dynamic::from(Timestamp(value)),
        Value::Binary(bytes) => Dynamic::from(Binary(bytes)),
    }
}

/// `None` for what no field can hold, such as an array.
pub fn value_of(value: &Dynamic) -> Option<Value> {
    let text = || value.read_lock::<ImmutableString>().map(|text| text.as_str().to_owned());
    (value.as_int().ok().map(Value::Integer))
        .or_else(|| value.as_float().ok().map(Value::Number))
        .or_else(|| text().or_else(|| value.as_char().ok().map(String::from)).map(Value::String))
        .or_else(|| value.as_bool().ok().map(Value::Boolean))
        .or_else(|| value.is_unit().then_some(Value::Null))
        .or_else(|| value.read_lock::<BigDecimal>().map(|value| Value::BigNumber(value.clone())))
        .or_else(|| value.read_lock::<Date>().map(|date| Value::Date(date.0)))
        .or_else(|| value.read_lock::<Timestamp>().map(|instant| Value::Timestamp(instant.0)))
        .or_else(|| value.read_lock::<Binary>().map(|bytes| Value::Binary(bytes.0.clone())))
}

/// The plain text of anything but null.
pub fn text_of(value: &Dynamic) -> Option<String> {
    value_of(value).map_or_else(|| Some(value.to_string()), |value| shown(&value))
}

/// What a value is that is none of ours.
pub fn describe(value: &Dynamic) -> &'static str {
    if value.is::<Array>() {
        "an array"
    } else if value.is::<Map>() {
        "a map"
    } else {
        "a range or a function"
    }
}
