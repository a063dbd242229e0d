//! Taking single values out of JSON by their path, and writing them as JSON. Whole documents are the interpreter's.

mod document;
mod path;

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use bigdecimal::{BigDecimal, ToPrimitive};
use samovar_plugin_api::{Error, Result, Type};
use samovar_toolkit::calendar::nanos_of;
use samovar_toolkit::values::{Value, parse_big_number};

pub(crate) use self::document::{Json, Kind, MAX_DEPTH};
use self::path::Path;
use super::conversions::Typed;
use crate::library::{Call, Date, Library, MAX_DIGITS, Text, Timestamp, within_limits};
use crate::operators::shown;

const PATH: &[Type] = &[Type::String];

/// Adds an overload of `to_json` for each type.
macro_rules! to_json {
    ($declaration:expr, $($type:ty),*) => {$declaration$(.with(|x: Option<$type>, out: &mut Text| {
        out.push_with(|bytes| write_json(&x.map_or(Value::Null, |x| x.to_owned().value()), bytes))
    }))*};
}

pub(super) fn declare(library: &mut Library) {
    let about = "`json.json_text(path)`: the content of the string at a path such as `$.items[0]['unit price']`, or \
        any other value as it is written. The `$.` is optional, and `[-1]` is the last item. It gives null for a blank \
        text, a path that leads nowhere and JSON's `null`. A text that is no JSON is an error.";
    library
        .function("json_text", about)
        .example(r#"json_text(`{"tags": ["new", "red"]}`, "$.tags[-1]") => "red""#)
        .example(r#"json_text(`{"price": 1.50}`, "price") => "1.50""#)
        .example(r#"json_text(`{"price": 1.50}`, "tax") => ()"#)
        .known_as("json_value json_get json_path get_json_object json_extract_string")
        .prepared(PATH, |call| {
            let path = Path::new(call.text(0))?;
            Ok(move |text: &str, out: &mut Text| -> Result<Option<()>> {
                let found = path.find(text)?.filter(|found| found.kind() != Kind::Null);
                Ok(found.map(Json::text).transpose()?.map(|text| out.push_str(&text)))
            })
        });
    library
        .function("json_integer", "As `json_text`, for a whole number or a string of one. All else is an error.")
        .example(r#"json_integer(`{"id": 9007199254740993}`, "id") => 9007199254740993"#)
        .known_as("json_int")
        .prepared(PATH, |call| {
            scalar(call, "Integer", |text| {
                text.parse().ok().or_else(|| big_number(text).filter(BigDecimal::is_integer)?.to_i64())
            })
        });
    library
        .function("json_number", "As `json_integer`, for a Number.")
        .example(r#"json_number(`[1, 2.5e1]`, "[1]") => 25"#)
        .known_as("json_float")
        .prepared(PATH, |call| scalar(call, "Number", |text| text.parse::<f64>().ok().filter(|x| x.is_finite())));
    library
        .function("json_big_number", "As `json_integer`, for a BigNumber, which keeps every digit.")
        .example(r#"json_big_number(`{"price": "0.10"}`, "price") * 3 => 0.30"#)
        .known_as("json_decimal")
        .prepared(PATH, |call| scalar(call, "BigNumber", big_number));
    library
        .function("json_boolean", "As `json_integer`, for `true` or `false`.")
        .example(r#"json_boolean(`{"paid": true}`, "paid") => true"#)
        .known_as("json_bool")
        .prepared(PATH, |call| scalar(call, "Boolean", |text| text.parse::<bool>().ok()));
    declare_structure(library);
}

fn declare_structure(library: &mut Library) {
    library
        .function("json_extract", "As `json_text`, but the value stays JSON: a string keeps its quotes.")
        .example(r#"json_extract(`{"a": {"b": [1, 2]}}`, "a.b") => "[1, 2]""#)
        .known_as("json_query")
        .prepared(PATH, |call| describe(call, |found| found.written()));
    library
        .function("json_type", "`null`, `boolean`, `number`, `string`, `array` or `object`; null if there is none.")
        .example(r#"json_type(`{"a": []}`, "a") => "array""#)
        .prepared(PATH, |call| describe(call, |found| found.kind().name()));
    library
        .function("json_len", "The count of items in the array or object at a path; 0 for anything else, and for null.")
        .example(r#"json_len(`{"tags": ["new", "red"]}`, "tags") => 2"#)
        .known_as("json_length json_array_length")
        .prepared(PATH, |call| {
            let path = Path::new(call.text(0))?;
            Ok(move |text: Option<&str>| -> Result<i64> {
                path.find(text.unwrap_or_default())?.map_or(Ok(0), Json::count)
            })
        });
    library
        .function("is_json", "Whether the text is JSON; false for null.")
        .example(r#"is_json("{a: 1}") => false"#)
        .known_as("json_valid")
        .with(|text: Option<&str>| text.is_some_and(|text| matches!(Json::parse(text), Ok(Some(_)))));
    let about = "The arrays, maps and values in a JSON text; null if it is blank. A number is an Integer if it is \
        written as one and fits, and else a BigNumber with all its digits. It may nest 64 deep.";
    library
        .function("parse_json", about)
        .example(r#"parse_json(`{"lines": [{"price": 1.10}]}`).lines[0].price * 3 => 3.30"#)
        .example(r#"parse_json(`{"b": [0.10], "a": null}`) => #{"a": (), "b": [0.10]}"#)
        .java("JSON.parse(s) => parse_json(s)")
        .known_as("from_json json_parse json_decode")
        .interpreted("(String) -> any");
    let about = "The value as JSON, with the keys of a map in sorted order. Null, NaN and infinity are `null`, a date \
        is a string in ISO 8601 and UTC, and a Binary is one in Base64.";
    let to_json = library
        .function("to_json", about)
        .example(r#"to_json(`5" disk`) => "\"5\\\" disk\"""#)
        .example(r#"to_json([to_big_number("1.50"), (), to_date(0)]) => "[1.50,null,\"1970-01-01T00:00:00Z\"]""#)
        .example(r#"to_json(#{ b: 1, a: [true] }) => "{\"a\":[true],\"b\":1}""#)
        .java("JSON.stringify(s) => s.to_json()")
        .known_as("json_encode json_quote")
        .interpreted("(Array) -> String")
        .interpreted("(Map) -> String")
        .with(|text: Option<&str>, out: &mut Text| out.push_with(|bytes| write_string(text, bytes)));
    to_json!(to_json, i64, f64, &BigDecimal, bool, Date, Timestamp, &[u8]);
}

/// The function that gives what `read` makes of the text of the value at a path.
fn scalar<T>(
    call: &Call,
    kind: &'static str,
    read: fn(&str) -> Option<T>,
) -> Result<impl Fn(&str) -> Result<Option<T>> + use<T>> {
    let (path, written) = (Path::new(call.text(0))?, call.text(0).to_owned());
    Ok(move |text: &str| {
        let Some(found) = path.find(text)?.filter(|found| found.kind() != Kind::Null) else { return Ok(None) };
        let wrong = || Error::new(format!("the JSON {} at `{written}` is no {kind}", found.kind().name()));
        read(&found.text()?).map(Some).ok_or_else(wrong)
    })
}

fn describe(
    call: &Call,
    text_of: fn(Json<'_>) -> &str,
) -> Result<impl Fn(&str, &mut Text) -> Result<Option<()>> + use<>> {
    let path = Path::new(call.text(0))?;
    Ok(move |text: &str, out: &mut Text| Ok(path.find(text)?.map(|found| out.push_str(text_of(found)))))
}

/// Reading digits takes quadratic time, so too many are refused unread.
pub(crate) fn big_number(text: &str) -> Option<BigDecimal> {
    within_limits(parse_big_number(Some(text).filter(|text| text.len() as u64 <= MAX_DIGITS)?)?).ok()
}

pub(crate) fn write_string(text: Option<&str>, out: &mut Vec<u8>) {
    serde_json::to_writer(out, &text).expect("writing to memory does not fail");
}

pub(crate) fn write_json(value: &Value, out: &mut Vec<u8>) -> Result<()> {
    match value {
        Value::String(text) => write_string(Some(text), out),
        Value::Binary(bytes) => write_string(Some(&BASE64_STANDARD.encode(bytes)), out),
        Value::Date(millis) => write_json(&Value::Timestamp(nanos_of(*millis)), out)?,
        Value::Timestamp(nanos) => {
            let instant = jiff::Timestamp::from_nanosecond(*nanos);
            _ = write!(out, "\"{}\"", instant.map_err(|_| Error::new("the date is beyond the year 9999"))?);
        }
        Value::Integer(x) => out.extend(itoa::Buffer::new().format(*x).bytes()),
        Value::Number(x) if !x.is_finite() => out.extend(b"null"),
        _ => out.extend(shown(value).as_deref().unwrap_or("null").bytes()),
    }
    Ok(())
}
