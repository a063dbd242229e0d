//! JavaScript's meaning where it differs from ours, and that of Kettle's built-ins, for scripts rewritten to Rhai.

use std::fmt::Write;

use samovar_plugin_api::{Error, Format, Result, Type};
use samovar_toolkit::values::{Fault, NumberMask};

use super::java::{cut, length, substring};
use super::java_classes::date_parser;
use crate::library::{Library, Text};

/// A double holds every whole number up to this.
const SAFE: u64 = 1 << 53;

pub(super) fn declare(library: &mut Library) {
    declare_conversions(library);
    declare_text(library);
    declare_kettle(library);
    library
        .function("js_round", "JavaScript's `Math.round`: a tie goes up.")
        .example("js_round(-2.5) => -2")
        .with(round);
}

fn declare_conversions(library: &mut Library) {
    library
        .function("js_integer", "The Integer itself; one that a Number may not hold is an error.")
        .example("js_integer(42) => 42")
        .with(|x: i64| {
            let inexact = || Error::new("the Integer has more digits than JavaScript keeps").with_value(x);
            if x.unsigned_abs() <= SAFE { Ok(x) } else { Err(inexact()) }
        });
    library
        .function("js_number", "JavaScript's `Number(value)`: NaN for a text that is none.")
        .example(r#"js_number("0x1F") => 31"#)
        .with(|flag: bool| f64::from(flag))
        .with(number);
    library
        .function("js_string", "JavaScript's text of a Number, such as `3` or `1e+21`.")
        .example(r#"js_string(1e21) => "1e+21""#)
        .with(write_number);
    library
        .function("js_boolean", "Whether JavaScript takes it for true: not null, zero, NaN or empty.")
        .example(r#"js_boolean("0") => true"#)
        .with(|text: Option<&str>| text.is_some_and(|text| !text.is_empty()))
        .with(|x: Option<i64>| x.is_some_and(|x| x != 0))
        .with(|x: Option<f64>| x.is_some_and(|x| x.abs() > 0.0));
    library
        .function("js_to_integer", "A Number without its fraction. NaN and one past 64 bits are errors.")
        .example("js_to_integer(-2.9) => -2")
        .with(|x: f64| match x {
            _ if (i64::MIN as f64..i64::MAX as f64).contains(&x) => Ok(x as i64),
            _ => Err(Error::new("the script's result is not a number that an Integer can hold").with_value(x)),
        });
    library
        .function("js_parse_int", "JavaScript's `parseInt(text[, radix])`: NaN if the text starts with no number.")
        .example(r#"js_parse_int("12px") => 12"#)
        .with(|text: &str| parse_int(text, 0))
        .with(parse_int);
    library
        .function("js_parse_float", "JavaScript's `parseFloat`.")
        .example(r#"js_parse_float("2.5 kg") => 2.5"#)
        .with(|text: &str| decimal_prefix(trim(text)).parse().unwrap_or(f64::NAN));
    library
        .function("js_to_fixed", "JavaScript's `toFixed(digits)`.")
        .example(r#"js_to_fixed(1.005, 2) => "1.00""#)
        .with(to_fixed);
}

fn declare_text(library: &mut Library) {
    library
        .function("js_trim", "JavaScript's `trim`, which knows all of Unicode's spaces.")
        .example(r#"js_trim("\u00A0a") => "a""#)
        .with(trim);
    library
        .function("js_char_at", "JavaScript's `charAt`: empty past the ends.")
        .example(r#"js_char_at("ab", 5) => """#)
        .with(char_at);
    library
        .function("js_char_code_at", "JavaScript's `charCodeAt`: NaN past the ends.")
        .example(r#"js_char_code_at("ab", 5) => NaN"#)
        .with(char_code_at);
    library
        .function("js_substring", "JavaScript's `substring(start, end)`.")
        .example(r#"js_substring("banana", 3, 1) => "an""#)
        .with(between);
    library
        .function("js_slice", "JavaScript's `slice(start[, end])`.")
        .example(r#"js_slice("banana", -3, -1) => "an""#)
        .with(slice_from)
        .with(slice);
    library
        .function("js_substr", "JavaScript's `substr(start, length)`.")
        .example(r#"js_substr("banana", -3, 2) => "an""#)
        .with(substr);
    library
        .function("js_replace", "`js_replace(text, part, by)`: the text with the first such part replaced.")
        .example(r#"js_replace("banana", "a", "o") => "bonana""#)
        .with(super::parts::replace_first);
}

fn declare_kettle(library: &mut Library) {
    library
        .function("kettle_substr", "Kettle's `substr(text, from, length)`.")
        .example(r#"kettle_substr("banana", 1, 2) => "an""#)
        .with(kettle_substr);
    library.function("kettle_lpad", "Kettle's `lpad`.").example(r#"kettle_lpad("7", "0", 3) => "007""#).with(
        |text: &str, fill: &str, size: i64, out: &mut Text| padding(text, fill, size, out).map(|()| out.push_str(text)),
    );
    library.function("kettle_rpad", "Kettle's `rpad`.").example(r#"kettle_rpad("7", "0", 3) => "700""#).with(
        |text: &str, fill: &str, size: i64, out: &mut Text| {
            out.push_str(text);
            padding(text, fill, size, out)
        },
    );
    library
        .function("kettle_str2date", "Kettle's `str2date(text, mask)`.")
        .example(r#"kettle_str2date("29.02.2024", "dd.MM.yyyy") => 2024-02-29 00:00:00"#)
        .prepared(&[Type::String], |call| date_parser(call.text(0), None));
    library
        .function("kettle_str2num", "Kettle's `str2num(text, mask)`.")
        .example(r##"kettle_str2num("1,234.5 kg", "#,##0.#") => 1234.5"##)
        .prepared(&[Type::String], |call| {
            let mask = NumberMask::new(call.text(0), &Format { lenient_numbers: true, ..Format::default() })?;
            Ok(move |text: &str| mask.parse_number(text).map_err(|fault| unreadable(text, mask.as_str(), fault)))
        });
    library
        .function("kettle_num2str", "Kettle's `num2str(number, mask)`.")
        .example(r#"kettle_num2str(2.5, "0") => "2""#)
        .prepared(&[Type::String], |call| {
            let mask = NumberMask::new(call.text(0), &Format::default())?;
            Ok(move |x: f64, out: &mut Text| {
                let written = (!x.is_nan()).then(|| out.push_with(|bytes| mask.format_number(x, bytes)));
                written.ok_or_else(|| Error::new("`num2str` needs a number").with_value(x))
            })
        });
    library
        .function("kettle_variable", "A variable as it was set; null if it is not.")
        .example(r#"kettle_variable("city") => "Bergen""#)
        .prepared(&[], |call| {
            let host = call.host();
            Ok(move |name: &str| host.variable(name))
        });
}

#[cold]
pub(super) fn unreadable(text: &str, mask: &str, fault: Fault) -> Error {
    Error::new(format!("the text cannot be read with the mask `{mask}`: {fault}")).with_value(text)
}

fn round(x: f64) -> f64 {
    let below = x.floor();
    (below + f64::from(x - below >= 0.5)).copysign(x)
}

fn write_number(x: f64, out: &mut Text) {
    if x.abs() <= SAFE as f64 && x as i64 as f64 == x {
        return out.push_str(itoa::Buffer::new().format(x as i64));
    }
    if x < 0.0 {
        out.push('-');
    }
    // Between two shortest forms that are equally near, ryu takes the even one as JavaScript does, and `Display` not.
    let mut buffer = ryu::Buffer::new();
    let text = if x.is_infinite() { "Infinity" } else { buffer.format(x.abs()) };
    let Some((mantissa, Ok(exponent))) = text.split_once('e').map(|(digits, power)| (digits, power.parse::<i32>()))
    else {
        return out.push_str(text.strip_suffix(".0").unwrap_or(text));
    };
    _ = match exponent {
        -6 => write!(out, "0.00000{}", mantissa.replace('.', "")),
        0..21 => write!(out, "{:0<1$}", mantissa.replace('.', ""), exponent as usize + 1),
        _ => write!(out, "{mantissa}e{exponent:+}"),
    };
}

fn to_fixed(x: f64, digits: i64, out: &mut Text) -> Result<()> {
    if !(0..=20).contains(&digits) {
        return Err(Error::new("`toFixed` takes 0 to 20 digits").with_value(digits));
    }
    if x.is_nan() || x.abs() >= 1e21 {
        write_number(x, out);
        return Ok(());
    }
    let (sign, size, digits) = (if x < 0.0 { "-" } else { "" }, x.abs(), digits as usize);
    // Rust sends an exact tie to the even digit, and JavaScript up. After the point, such a tie ends in 25 or 75.
    let is_tie = size * (2u64 << digits) as f64 % 2.0 == 1.0;
    if is_tie && digits > 0 {
        let exact = format!("{size:.*}", digits + 1);
        let (head, end) = exact.split_at(exact.len() - 2);
        _ = write!(out, "{sign}{head}{}", if end == "25" { 3 } else { 8 });
    } else {
        _ = write!(out, "{sign}{:.digits$}", if is_tie { size.ceil() } else { size });
    }
    Ok(())
}

fn trim(text: &str) -> &str {
    text.trim_matches(|character: char| character.is_whitespace() && character != '\u{85}' || character == '\u{FEFF}')
}

fn hexadecimal(text: &str) -> Option<&str> {
    text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"))
}

/// The longest start of `text` that has the shape of a decimal number.
fn decimal_prefix(text: &str) -> &str {
    let bytes = text.as_bytes();
    let sign = |at: usize| at + usize::from(matches!(bytes.get(at), Some(b'+' | b'-')));
    let digits = |at: usize| at + bytes[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    if text[sign(0)..].starts_with("Infinity") {
        return &text[..sign(0) + "Infinity".len()];
    }
    let mut end = digits(sign(0));
    if bytes.get(end) == Some(&b'.') {
        end = digits(end + 1);
    }
    if matches!(bytes.get(end), Some(b'e' | b'E')) && digits(sign(end + 1)) > sign(end + 1) {
        end = digits(sign(end + 1));
    }
    &text[..end]
}

fn number(text: &str) -> f64 {
    let text = trim(text);
    match hexadecimal(text) {
        Some(digits) if digits.bytes().all(|byte| byte.is_ascii_hexdigit()) => leading_digits(digits, 16),
        _ if text.is_empty() => 0.0,
        _ if decimal_prefix(text).len() == text.len() => text.parse().unwrap_or(f64::NAN),
        _ => f64::NAN,
    }
}

#[inline]
fn parse_int(text: &str, radix: i64) -> f64 {
    match (text.as_bytes(), radix) {
        // Scripts that go through a text digit by digit call this most.
        ([digit @ b'0'..=b'9'], 0 | 10) => f64::from(digit - b'0'),
        _ => parse_any_int(text, radix),
    }
}

fn parse_any_int(text: &str, radix: i64) -> f64 {
    let text = trim(text);
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let size = match (hexadecimal(unsigned), radix) {
        (Some(digits), 0 | 16) => leading_digits(digits, 16),
        (_, 0) => leading_digits(unsigned, 10),
        (_, 2..=36) => leading_digits(unsigned, radix as u32),
        _ => f64::NAN,
    };
    if text.starts_with('-') { -size } else { size }
}

/// The number that `text` starts with, or NaN.
fn leading_digits(text: &str, radix: u32) -> f64 {
    let digits = &text[..text.bytes().take_while(|byte| char::from(*byte).is_digit(radix)).count()];
    match u128::from_str_radix(digits, radix) {
        Ok(number) => number as f64,
        Err(_) if radix == 10 || digits.is_empty() => digits.parse().unwrap_or(f64::NAN),
        Err(_) => {
            digits.chars().filter_map(|c| c.to_digit(radix)).fold(0.0, |sum, d| sum * f64::from(radix) + f64::from(d))
        }
    }
}

#[inline]
fn char_at(text: &str, index: i64) -> Result<&str> {
    match usize::try_from(index) {
        Ok(at) if at < text.len() && text.as_bytes()[..=at].is_ascii() => Ok(&text[at..=at]),
        _ => cut(text, index..index.saturating_add(1)),
    }
}

fn char_code_at(text: &str, index: i64) -> f64 {
    usize::try_from(index).ok().and_then(|index| text.encode_utf16().nth(index)).map_or(f64::NAN, f64::from)
}

fn between(text: &str, start: i64, end: i64) -> Result<&str> {
    cut(text, start.min(end)..start.max(end))
}

/// A negative position counts from the end.
fn from_either_end(text: &str, position: i64) -> i64 {
    if position < 0 { (position + length(text)).max(0) } else { position }
}

fn slice(text: &str, start: i64, end: i64) -> Result<&str> {
    cut(text, from_either_end(text, start)..from_either_end(text, end))
}

fn slice_from(text: &str, start: i64) -> Result<&str> {
    slice(text, start, i64::MAX)
}

fn substr(text: &str, start: i64, count: i64) -> Result<&str> {
    let start = from_either_end(text, start);
    cut(text, start..start.saturating_add(count))
}

fn kettle_substr(text: &str, start: i64, count: i64) -> Result<&str> {
    substring(text, start, start.saturating_add(count.max(0)).min(length(text)))
}

/// Writes `fill`, whole, as often as it takes to bring `text` to `size`.
fn padding(text: &str, fill: &str, size: i64, out: &mut Text) -> Result<()> {
    let Ok(missing @ 1..) = usize::try_from(size.saturating_sub(length(text))) else { return Ok(()) };
    if fill.is_empty() {
        return Err(Error::new("the text to pad with is empty"));
    }
    let times = missing.div_ceil(length(fill) as usize);
    out.make_room(times.saturating_mul(fill.len()))?;
    (0..times).for_each(|_| out.push_str(fill));
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::testing::{seeded, written};
    use super::*;

    fn shown(x: f64) -> String {
        written(|out| write_number(x, out))
    }

    #[test]
    fn numbers_are_written_as_javascript_writes_them() {
        let numbers = [-0.0, 0.1 + 0.2, 1e-6, 1.5e-7, 1e20, -1e21, f64::NAN];
        let texts = ["0", "0.30000000000000004", "0.000001", "1.5e-7", "100000000000000000000", "-1e+21", "NaN"];
        assert_eq!(numbers.map(shown), texts);
        assert_eq!(shown(SAFE as f64 / 10.0), "900719925474099.2");
        let fixed = [(2.5, 0), (0.125, 2), (-0.375, 2), (1.005, 2), (-0.001, 1), (0.25, 1)];
        let fixed = fixed.map(|(x, digits)| written(|out| to_fixed(x, digits, out).unwrap()));
        assert_eq!(fixed, ["3", "0.13", "-0.38", "1.00", "-0.0", "0.3"]);
    }

    #[test]
    fn texts_are_read_as_javascript_reads_them() {
        let texts = ["", " 010 ", "-0x1F", "0x1F", "1.5e3px", "1e", "inf", "."];
        assert_eq!(texts.map(|text| shown(number(text))), ["0", "10", "NaN", "31", "NaN", "NaN", "NaN", "NaN"]);
        assert_eq!(texts.map(|text| shown(parse_int(text, 0))), ["NaN", "10", "-31", "31", "1", "1", "NaN", "NaN"]);
        assert_eq!(texts.map(|text| decimal_prefix(trim(text))), ["", "010", "-0", "0", "1.5e3", "1", "", "."]);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_number_survives_its_text(x in any::<f64>()) {
            prop_assert_eq!(number(&shown(x)), x);
        }
    }
}
