//! The functions of formulas on text. Positions count from 1.

use samovar_plugin_api::{Error, Result};

use super::arguments::{Arguments, Function, MANY, call, plus};
use super::blanks::{guarded, spreading};
use super::operators::{compared, joined};
use super::value::Kind::{self, Boolean, Integer, Text};
use super::value::Value;
use crate::rhai::Code;
use crate::source::unsupported;

pub const FUNCTIONS: &[Function] = &[
    Function("BEGINSWITH", 2..=2, |it| on_texts("starts_with", it, Boolean)),
    Function("CHAR", 1..=1, character),
    Function("CLEAN", 1..=1, |it| call("replace_matches", [it.text()?, literal(r"[\p{Cc}\p{Cn}]"), literal("")], Text)),
    Function("CODE", 1..=1, code),
    Function("CONCATENATE", 1..=MANY, |it| it.text().and_then(|first| it.rest().into_iter().try_fold(first, joined))),
    Function("CONTAINS", 2..=2, |it| on_texts("contains", it, Boolean)),
    Function("DOLLAR", 1..=2, |it| fixed(it, "$", Some(2))),
    Function("ENDSWITH", 2..=2, |it| on_texts("ends_with", it, Boolean)),
    Function("EXACT", 2..=2, |it| compared(it.any(), "=", it.any())),
    Function("FIND", 2..=3, find),
    Function("FIXED", 1..=3, |it| fixed(it, "", None)),
    Function("LEFT", 1..=2, |it| call("left", [it.text()?, it.or(1).at_least(0)], Text)),
    Function("LEN", 1..=1, |it| Ok(guarded([it.text()?], Integer, |text| Code::call("len", text)))),
    Function("LIKE", 2..=2, like),
    Function("LOWER", 1..=1, |it| call("lower", [it.text()?], Text)),
    Function("MID", 3..=3, |it| {
        call("substring", [it.text()?, plus(it.any().at_least(1), -1), it.any().at_least(0)], Text)
    }),
    Function("PROPER", 1..=1, |it| call("formula_proper", [it.text()?], Text)),
    Function("REPLACE", 4..=4, replace),
    Function("REPT", 2..=2, |it| call("repeat", [it.text()?, it.any().at_least(0)], Text)),
    Function("RIGHT", 1..=2, |it| call("right", [it.text()?, it.or(1).at_least(0)], Text)),
    Function("SEARCH", 2..=3, |it| {
        it.text().and_then(|part| call("formula_search", [it.text()?, it.or(1).whole(), part], Integer))
    }),
    Function("STRINGCOUNT", 2..=2, |it| on_texts("count", it, Integer)),
    Function("SUBSTITUTE", 3..=4, substitute),
    Function("T", 1..=1, |it| Ok(only_text(it.any()))),
    Function("TEXT", 1..=2, text),
    Function("TRIM", 1..=1, |it| call("formula_trim", [it.text()?], Text)),
    Function("UNICHAR", 1..=1, character),
    Function("UNICODE", 1..=1, code),
    Function("UPPER", 1..=1, |it| call("upper", [it.text()?], Text)),
    Function("URLENCODE", 1..=2, url_encode),
];

fn literal(text: &str) -> Value {
    Value::new(Code::text(text), Text)
}

/// For our functions that take a null text for an empty one.
fn on_texts(function: &str, it: &mut Arguments, kind: Kind) -> Result<Value> {
    Ok(guarded([it.text()?, it.text()?], kind, |texts| Code::call(function, texts)))
}

fn character(it: &mut Arguments) -> Result<Value> {
    let number = it.any().whole();
    match number.code.as_integer().and_then(|number| char::from_u32(number.try_into().ok()?)) {
        Some(character) => Ok(number.map(Text, |_| Code::text(&character.to_string()))),
        None => Ok(guarded([number], Text, |[number]| number.through("from_code").through("not_null"))),
    }
}

fn code(it: &mut Arguments) -> Result<Value> {
    Ok(guarded([it.text()?], Integer, |[text]| Code::call("code_at", [text, Code::atom(0)]).through("not_null")))
}

fn find(it: &mut Arguments) -> Result<Value> {
    match (it.text()?, it.text()?, it.optional()) {
        (part, text, None) => call("formula_find", [part, text], Integer),
        (part, text, Some(from)) => call("formula_find", [part, text, from.whole()], Integer),
    }
}

/// A regular expression that may match anywhere, in which `*` and `%` are any text.
fn like(it: &mut Arguments) -> Result<Value> {
    let text = it.text()?;
    let pattern = call("replace_matches", [it.text()?, literal("[*%]"), literal(".*")], Text)?;
    Ok(guarded([text, pattern], Boolean, |both| Code::call("contains_match", both)))
}

fn replace(it: &mut Arguments) -> Result<Value> {
    call("splice", [it.text()?, plus(it.any().at_least(1), -1), it.any().at_least(0), it.text()?], Text)
}

fn substitute(it: &mut Arguments) -> Result<Value> {
    match (it.text()?, it.text()?, it.text()?, it.optional()) {
        (text, part, by, None) => call("replace", [text, part, by], Text),
        (text, part, by, Some(which)) => call("formula_substitute", [text, part, by, which.at_least(1)], Text),
    }
}

fn only_text(value: Value) -> Value {
    if value.kind == Text { value } else { guarded([value], Text, |_| Code::text("")) }
}

fn text(it: &mut Arguments) -> Result<Value> {
    match (it.any(), it.optional()) {
        (value, None) => value.text(),
        (Value { kind: Text | Boolean, .. }, _) => {
            let error = Error::new("a mask is for a number or a date");
            Err(error.with_help("convert the value with `VALUE` or `DATEVALUE`"))
        }
        (value, Some(mask)) => call("to_text", [value, mask.text()?], Text),
    }
}

/// Without a count of places there are up to three.
fn fixed(it: &mut Arguments, currency: &str, places: Option<i64>) -> Result<Value> {
    let number = it.any().numeric();
    let fraction = match it.constant("the count of places")?.or(places) {
        None => ".###".to_owned(),
        Some(..=0) => String::new(),
        Some(places) => format!(".{}", "0".repeat(places.min(340) as usize)),
    };
    let grouped = literal(&format!("{currency}#,##0{fraction}"));
    let mask = match it.optional() {
        Some(is_plain) => guarded([is_plain.logical()], Text, |[is_plain]| {
            is_plain.choose(Code::text(&format!("0{fraction}")), grouped.code)
        }),
        None => grouped,
    };
    call("to_text", [number, mask], Text)
}

fn url_encode(it: &mut Arguments) -> Result<Value> {
    let text = it.text()?;
    if it.optional().is_some_and(|encoding| !encoding.code.to_string().eq_ignore_ascii_case("\"UTF-8\"")) {
        return unsupported("an encoding other than UTF-8");
    }
    Ok(spreading([text], Text, |text| Code::call("java_url_encode", text)))
}
