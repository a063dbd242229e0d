//! Java's literals.

use samovar_plugin_api::{Error, Result};

use super::value::{Class, Value};
use crate::rhai::Code;
use crate::source::unsupported;

/// An `int` or a `long`. Only one in base ten may come after a minus sign.
pub fn integer(literal: &str) -> Result<Value> {
    let literal = literal.replace('_', "").to_ascii_lowercase();
    let (digits, class) = literal.strip_suffix('l').map_or((&*literal, Class::Int), |digits| (digits, Class::Long));
    let mut bases = [("0x", 16), ("0b", 2), ("0", 8)].into_iter();
    let based = bases.find_map(|(start, base)| Some((digits.strip_prefix(start).filter(|it| !it.is_empty())?, base)));
    // In the other bases the digits are bits, of which the first is the sign.
    let value = match (based, class) {
        (Some((digits, base)), Class::Int) => u32::from_str_radix(digits, base).map(|bits| (bits as i32).into()),
        (Some((digits, base)), _) => u64::from_str_radix(digits, base).map(|bits| bits as i64),
        (None, Class::Int) => digits.parse::<i32>().map(i64::from),
        (None, _) => digits.parse(),
    };
    value.map(|value| whole(value, class)).map_err(|_| Error::new(format!("the number is too large for {class}")))
}

pub fn whole(value: i64, class: Class) -> Value {
    // Rhai reads the digits before it applies the sign.
    Value::new(if value == i64::MIN { Code::atom(-i64::MAX).plus(-1) } else { Code::atom(value) }, class)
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
    let text = text.ok_or_else(|| Error::new("the literal is not valid"))?;
    let value = Value::new(Code::text(&text), class);
    Ok(Value { literal: Some(text), ..value })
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
