//! Java's literals.

use samovar_plugin_api::{Error, Result};

use super::value::{Class, Value};
use crate::rhai::Code;
use crate::source::unsupported;

/// A decimal `int` or `long`, perhaps after a minus sign.
pub fn integer(literal: &str) -> Result<Value> {
    let (digits, class) =
        literal.strip_suffix(['l', 'L']).map_or((literal, Class::Int), |digits| (digits, Class::Long));
    let value = digits.replace('_', "").parse::<i64>().ok();
    let value = value.filter(|value| class == Class::Long || i32::try_from(*value).is_ok());
    match value.ok_or_else(|| Error::new(format!("the number is too large for {class}")))? {
        // Rhai reads the digits before it applies the sign.
        i64::MIN => Ok(Value::new(Code::atom(-i64::MAX).plus(-1), class)),
        value => Ok(Value::new(Code::atom(value), class)),
    }
}

pub fn double(literal: &str) -> Result<Value> {
    match literal.trim_end_matches(['d', 'D']).replace('_', "").parse() {
        Ok(value) => Ok(Value::new(Code::number(value), Class::Double)),
        Err(_) => unsupported("the type `float`"),
    }
}

/// A string or a character, with its quotes.
pub fn text(literal: &str, class: Class) -> Result<Value> {
    let units = literal.get(1..literal.len() - 1).filter(|_| !literal.starts_with("\"\"\"")).and_then(unescape);
    let text =
        units.filter(|units| class != Class::Char || units.len() == 1).and_then(|it| String::from_utf16(&it).ok());
    text.map(|text| Value::new(Code::text(&text), class)).ok_or_else(|| Error::new("the literal is not valid"))
}

fn unescape(mut rest: &str) -> Option<Vec<u16>> {
    let mut units = Vec::new();
    while let Some((plain, escape)) = rest.split_once('\\') {
        units.extend(plain.encode_utf16());
        let (unit, length) = match escape.bytes().next()? {
            b'u' => (u16::from_str_radix(escape.get(1..5)?, 16).ok()?, 5),
            first @ b'0'..=b'7' => {
                let most = if first <= b'3' { 3 } else { 2 };
                let length = escape.bytes().take(most).take_while(|digit| matches!(digit, b'0'..=b'7')).count();
                (u16::from_str_radix(&escape[..length], 8).ok()?, length)
            }
            letter => (b"\x08\t\n\x0C\r\"'\\"[b"btnfr\"'\\".iter().position(|known| *known == letter)?].into(), 1),
        };
        units.push(unit);
        rest = &escape[length..];
    }
    units.extend(rest.encode_utf16());
    Some(units)
}
