//! `SimpleDateFormat`, `DecimalFormat` and `String.format`, in the language `en_US` unless a date's is given.

use samovar_plugin_api::{Error, Result};

use super::numbers::unsigned;
use crate::java::value::{Class, Value};
use crate::rhai::Code;
use crate::source::unsupported;

pub fn make(class: &str, arguments: &[Value]) -> Result<Option<Value>> {
    let [first, rest @ ..] = arguments else { return Ok(None) };
    let first = first.clone().passed_as(Class::String)?;
    Ok(Some(match (class, rest) {
        ("Locale", []) => Value::new(first, Class::Locale),
        ("Locale", [country]) => Value::new(
            first.infix("+", Code::text("_")).infix("+", country.clone().passed_as(Class::String)?),
            Class::Locale,
        ),
        ("DecimalFormat", []) => Value::new(first, Class::DecimalFormat),
        ("SimpleDateFormat", [] | [Value { class: Class::Locale, .. }]) => {
            Value { parts: rest.to_vec(), ..Value::new(first, Class::SimpleDateFormat) }
        }
        _ => return Ok(None),
    }))
}

pub fn of_object(this: Value, name: &str, value: &Value) -> Result<Option<Value>> {
    let apply = |function, value: Code| {
        Code::call(
            function,
            [value, this.code.clone()].into_iter().chain(this.parts.iter().map(|part| part.code.clone())),
        )
    };
    let passed_as = |class| value.clone().passed_as(class);
    Ok(Some(match (this.class, name, value.class) {
        (Class::SimpleDateFormat, "format", Class::Long) => {
            Value::new(apply("to_text", passed_as(Class::Long)?.through("to_date")), Class::String)
        }
        (Class::SimpleDateFormat, "format", _) => Value::new(apply("to_text", passed_as(Class::Date)?), Class::String),
        (Class::SimpleDateFormat, "parse", _) => {
            Value::new(apply("java_parse_date", passed_as(Class::String)?), Class::Date)
        }
        (Class::DecimalFormat, "format", class) if class.is_numeric() || class == Class::BigDecimal => {
            Value::new(apply("to_text", passed_as(class)?), Class::String)
        }
        _ => return Ok(None),
    }))
}

pub fn format(arguments: &[Value]) -> Result<Option<Value>> {
    let is_english = |first: &Value| first.class == Class::Locale && first.code == Code::text("en");
    let arguments = &arguments[usize::from(arguments.first().is_some_and(is_english))..];
    let [Value { literal: Some(template), .. }, values @ ..] = arguments else {
        return unsupported("a format that is not a literal, or in another language than English,");
    };
    let (mut rest, mut values, mut pieces) = (template.as_str(), values.iter(), Vec::new());
    while let Some(start) = rest.find('%') {
        let length = rest[start + 1..].find(|it: char| it.is_ascii_alphabetic() || it == '%').map(|last| last + 2);
        let (specifier, after) = rest[start..].split_at(length.ok_or_else(|| Error::new("the format ends too early"))?);
        pieces.extend((start > 0).then(|| Code::text(&rest[..start])));
        pieces.push(match specifier {
            "%%" => Code::text("%"),
            "%n" => Code::text("\n"),
            _ => formatted(
                values.next().ok_or_else(|| Error::new(format!("there is no argument for `{specifier}`")))?,
                specifier,
            )?,
        });
        rest = after;
    }
    pieces.extend((!rest.is_empty()).then(|| Code::text(rest)));
    let text = pieces.into_iter().reduce(|all, piece| all.infix("+", piece));
    Ok(Some(Value::new(text.unwrap_or_else(|| Code::text("")), Class::String)))
}

fn formatted(value: &Value, specifier: &str) -> Result<Code> {
    let (options, conversion) = specifier[1..].split_at(specifier.len() - 2);
    let width =
        options.trim_start_matches(['-', '+', ' ', '0', ',']).split('.').next().and_then(|it| it.parse::<u16>().ok());
    let padded = |text: Code| match width {
        Some(width) => {
            Code::call(if options.contains('-') { "pad_end" } else { "pad_start" }, [text, Code::atom(width)])
        }
        None => text,
    };
    let is_plain = options.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit());
    let number = match (conversion, value.class) {
        ("s", _) | ("c", Class::Char) if is_plain => return value.clone().into_text().map(padded),
        ("d", Class::Int | Class::Long) | ("f", Class::Double | Class::BigDecimal) => value.code.clone(),
        ("x" | "X", Class::Int | Class::Long) => unsigned(value.clone()),
        (_, class) => return unsupported(format!("`{specifier}` for {class}")),
    };
    let text = Code::call("java_format", [number, Code::text(specifier)]);
    // Java takes a count of places for the length of the word.
    let places = options.split_once('.').and_then(|(_, places)| places.parse().ok());
    let null = Code::text("null".get(..places.unwrap_or(4)).unwrap_or("null"));
    Ok(if value.may_be_null { text.infix("??", padded(null)) } else { text })
}
