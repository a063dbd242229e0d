//! Between our values and Rhai's.

use bigdecimal::BigDecimal;
use rhai::{Array, Dynamic, ImmutableString, Map};
use samovar_toolkit::values::Value;

use crate::library::{Date, Timestamp};
use crate::operators::shown;
use crate::spelling::quote;

/// Not Rhai's own bytes, which a script could index and change as an array.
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
    value_of(value).map_or_else(|| Some(listed(value)), |value| shown(&value))
}

/// A value as it stands in the text of an array or a map. Rhai would give a date or a BigNumber as the name of its type.
fn listed(value: &Dynamic) -> String {
    if let Some(items) = value.read_lock::<Array>() {
        return format!("[{}]", items.iter().map(listed).collect::<Vec<_>>().join(", "));
    }
    if let Some(entries) = value.read_lock::<Map>() {
        let entries = entries.iter().map(|(key, value)| format!("{}: {}", quote(key), listed(value)));
        return format!("#{{{}}}", entries.collect::<Vec<_>>().join(", "));
    }
    match value_of(value) {
        Some(Value::String(text)) => quote(&text),
        Some(value) => shown(&value).unwrap_or_else(|| "()".into()),
        None => value.to_string(),
    }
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
