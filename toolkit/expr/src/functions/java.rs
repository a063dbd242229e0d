//! Java's meaning where it differs from ours, for Java expressions that are rewritten to Rhai. JavaScript shares some.
//!
//! Positions count UTF-16 units. Half of a surrogate pair is no text that a field can hold, so cutting one is an error.

use std::ops::Range;

use bigdecimal::BigDecimal;
use samovar_plugin_api::{Error, Result, Type};
use samovar_toolkit::values::{compare_text_ignoring_case, java_double, parse_big_number};

use super::java_classes::{decimal_text, exact_decimal};
use super::patterns::Pattern;
use super::text::utf16_len;
use crate::library::{Date, Library, Text, Timestamp};

pub(super) fn declare(library: &mut Library) {
    library
        .function("not_null", "The value itself; null is an error.")
        .example("not_null(5) => 5")
        .with(same_text)
        .with(not_null::<i64>)
        .with(not_null::<f64>)
        .with(not_null::<bool>)
        .with(not_null::<Date>)
        .with(not_null::<Timestamp>)
        .with(|value: Option<&BigDecimal>| not_null(value).cloned());
    declare_numbers(library);
    declare_text(library);
}

fn declare_numbers(library: &mut Library) {
    library
        .function("java_int", "The Integer itself; one past 32 bits is an error.")
        .example("java_int(2147483647) => 2147483647")
        .with(|value: i64| {
            i32::try_from(value)
                .map(i64::from)
                .map_err(|_| Error::new("the result overflows an `int`").with_value(value))
        });
    library
        .function("java_to_long", "Java's cast of a `double` to a `long`; 0 for NaN.")
        .example("java_to_long(-2.9) => -2")
        .with(|x: f64| x as i64);
    library
        .function("java_floor", "Java's `Math.floor`, which keeps -0.")
        .example("1.0 / java_floor(-0.0) => -Infinity")
        .with(f64::floor);
    library
        .function("java_ceil", "Java's `Math.ceil`, which keeps -0.")
        .example("1.0 / java_ceil(-0.5) => -Infinity")
        .with(f64::ceil);
    library
        .function("java_min", "Java's `Math.min` of `double`s.")
        .example("java_min(1.0, 0.0 / 0.0) => NaN")
        .with(|a: f64, b: f64| -max(-a, -b));
    library.function("java_max", "Java's `Math.max` of `double`s.").example("java_max(1.0, 2.0) => 2").with(max);
    library
        .function("java_pow", "Java's `Math.pow`.")
        .example("java_pow(1.0, 1.0 / 0.0) => NaN")
        .with(|x: f64, y: f64| if x.abs() == 1.0 && !y.is_finite() { f64::NAN } else { x.powf(y) });
    library
        .function("java_string", "Java's text of a number or a Boolean, such as `10`, `10.0` or `1.0E7`.")
        .example(r#"java_string(10000000.0) => "1.0E7""#)
        .with(|x: i64, out: &mut Text| out.push_str(itoa::Buffer::new().format(x)))
        .with(|flag: bool, out: &mut Text| out.push_str(if flag { "true" } else { "false" }))
        .with(|x: f64, out: &mut Text| out.push_with(|bytes| java_double(x, bytes)))
        .with(decimal_text);
    library
        .function("java_parse_long", "Java's `Long.parseLong`.")
        .example(r#"java_parse_long("+42") => 42"#)
        .with(|text: &str| text.parse::<i64>().map_err(|_| no_number("whole number", text)));
    library
        .function("java_parse_double", "Java's `Double.parseDouble`.")
        .example(r#"java_parse_double("2.5d") => 2.5"#)
        .with(parse_double);
    library
        .function("java_big_decimal", "Java's `new BigDecimal`, of a text or a `double`.")
        .example(r#"java_big_decimal("1.50") => 1.50"#)
        .with(|text: &str| parse_big_number(text).ok_or_else(|| no_number("number", text)))
        .with(exact_decimal);
}

fn declare_text(library: &mut Library) {
    library
        .function("java_is_null", "Whether a text is null, which an empty one is not.")
        .example(r#"java_is_null("") => false"#)
        .with(|text: Option<&str>| text.is_none());
    library
        .function("java_equals", "Whether two texts are the same, or both null. An empty text is not null.")
        .example(r#"java_equals("", ()) => false"#)
        .with(|a: Option<&str>, b: Option<&str>| a == b);
    library
        .function("java_equals_ignore_case", "Java's `equalsIgnoreCase`; false for null.")
        .example(r#"java_equals_ignore_case("É", "é") => true"#)
        .with(|a: Option<&str>, b: Option<&str>| {
            a.zip(b).is_some_and(|(a, b)| compare_text_ignoring_case(a, b).is_eq())
        });
    library
        .function("java_compare", "Java's `compareTo`.")
        .example(r#"java_compare("a", "d") => -3"#)
        .with(compare)
        .with(|a: i64, b: i64| a.cmp(&b) as i64)
        .with(|a: f64, b: f64| if a.is_nan() || b.is_nan() { a.is_nan().cmp(&b.is_nan()) } else { a.total_cmp(&b) } as i64)
        .with(|a: &BigDecimal, b: &BigDecimal| a.cmp(b) as i64)
        .with(|a: Date, b: Date| a.cmp(&b) as i64);
    library
        .function("java_trim", "Java's `trim`, which also takes off control characters.")
        .example(r#"java_trim("\x01a ") => "a""#)
        .with(trim);
    library
        .function("java_substring", "Java's `substring(start[, end])`. A position outside the text is an error.")
        .example(r#"java_substring("banana", 1, 3) => "an""#)
        .with(substring_from)
        .with(substring);
    library
        .function("java_char_at", "Java's `charAt`, as a text.")
        .example(r#"java_char_at("😀a", 2) => "a""#)
        .with(char_at);
    library
        .function("java_index_of", "Java's `indexOf(part[, from])`.")
        .example(r#"java_index_of("😀a", "a") => 2"#)
        .with(|text: &str, part: &str| position(text, text.find(part)))
        .with(index_of);
    library
        .function("java_last_index_of", "Java's `lastIndexOf(part[, from])`.")
        .example(r#"java_last_index_of("😀aa", "a") => 3"#)
        .with(|text: &str, part: &str| position(text, text.rfind(part)))
        .with(last_index_of);
    library
        .function("java_replace", "As `replace`, but an empty part is found between all characters.")
        .example(r#"java_replace("ab", "", "-") => "-a-b-""#)
        .with(|text: &str, part: &str, by: &str, out: &mut Text| {
            let room = out.make_room(text.matches(part).count().saturating_mul(by.len()));
            room.map(|()| out.push_str(&text.replace(part, by)))
        });
    library
        .function("java_matches", "As `matches`, but an empty text can match.")
        .example(r#"java_matches("", "a*") => true"#)
        .prepared(&[Type::String], |call| {
            Pattern::whole(call.text(0)).map(|pattern| move |text: &str| pattern.is_match(text))
        });
    library
        .function(
            "java_split_count",
            "`java_split_count(text[, limit], regex)`: Java's `split(regex[, limit]).length`.",
        )
        .example(r#"java_split_count("a,b,,", ",") => 2"#)
        .prepared(&[Type::String], |call| {
            Pattern::new(call.text(0)).map(|it| move |text: &str| split_count(text, 0, &it))
        })
        .prepared(&[Type::String], |call| {
            Pattern::new(call.text(0)).map(|it| move |text: &str, limit: i64| split_count(text, limit, &it))
        });
    library
        .function("java_split_part", "`java_split_part(text, index[, limit], regex)`: Java's `split(...)[index]`.")
        .example(r#"java_split_part("a, b", 1, ", *") => "b""#)
        .prepared(&[Type::String], |call| {
            let pattern = Pattern::new(call.text(0))?;
            Ok(move |text: &str, index: i64, out: &mut Text| split_part(text, index, 0, &pattern, out))
        })
        .prepared(&[Type::String], |call| {
            let pattern = Pattern::new(call.text(0))?;
            Ok(move |text: &str, index: i64, limit: i64, out: &mut Text| split_part(text, index, limit, &pattern, out))
        });
}

fn split_count(text: &str, limit: i64, pattern: &Pattern) -> Result<i64> {
    split(text, pattern, limit).map(|parts| parts.len() as i64)
}

fn split_part(text: &str, index: i64, limit: i64, pattern: &Pattern, out: &mut Text) -> Result<()> {
    let parts = split(text, pattern, limit)?;
    let part = usize::try_from(index).ok().and_then(|index| parts.get(index));
    let missing = || Error::new(format!("the text has no part {index}")).with_value(text);
    part.map(|part| out.push_str(part)).ok_or_else(missing)
}

#[inline]
fn not_null<T>(value: Option<T>) -> Result<T> {
    #[cold]
    fn null() -> Error {
        Error::new("a value that is needed here is null").with_help("test for null first")
    }
    value.ok_or_else(null)
}

fn same_text(text: Option<&str>) -> Result<&str> {
    not_null(text)
}

#[cold]
fn no_number(what: &str, text: &str) -> Error {
    Error::new(format!("the text is not a {what}")).with_value(text)
}

/// NaN wins, and 0 is greater than -0.
fn max(a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() { f64::NAN } else { std::cmp::max_by(a, b, f64::total_cmp) }
}

fn parse_double(text: &str) -> Result<f64> {
    let number = trim(text);
    let digits = number.strip_suffix(['d', 'D', 'f', 'F']).unwrap_or(number);
    // Rust also reads `inf`, and these two in any letter case.
    let is_word = matches!(number.trim_start_matches(['+', '-']), "NaN" | "Infinity");
    let is_plain = is_word || digits.bytes().all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte));
    digits.parse().ok().filter(|_| is_plain).ok_or_else(|| no_number("number", text))
}

fn compare(a: &str, b: &str) -> i64 {
    match a.encode_utf16().zip(b.encode_utf16()).find(|(a, b)| a != b) {
        Some((a, b)) => i64::from(a) - i64::from(b),
        None => length(a) - length(b),
    }
}

fn trim(text: &str) -> &str {
    text.trim_matches(|character| character <= ' ')
}

#[inline]
pub(super) fn length(text: &str) -> i64 {
    utf16_len(text) as i64
}

/// The bytes before the unit at `index`, kept within the text. Inside a surrogate pair it is `Err`, with the pair.
#[inline]
fn offset(text: &str, index: i64) -> Result<usize, usize> {
    let index = index.clamp(0, text.len() as i64) as usize;
    if text.as_bytes()[..index].is_ascii() {
        return Ok(index);
    }
    let mut units = 0;
    for (offset, character) in text.char_indices() {
        if units >= index {
            return if units == index { Ok(offset) } else { Err(offset) };
        }
        units += character.len_utf16();
    }
    if units > index { Err(text.len()) } else { Ok(text.len()) }
}

/// The part of `text` that lies in the range of `units`.
#[inline]
pub(super) fn cut(text: &str, units: Range<i64>) -> Result<&str> {
    #[cold]
    fn half_a_pair(text: &str) -> Error {
        Error::new("the cut goes through a character that counts as two, such as an emoji").with_value(text)
    }
    let start = units.start.max(0);
    if start >= units.end {
        return Ok("");
    }
    let rest = &text[offset(text, start).map_err(|_| half_a_pair(text))?..];
    Ok(&rest[..offset(rest, units.end - start).map_err(|_| half_a_pair(text))?])
}

pub(super) fn substring(text: &str, start: i64, end: i64) -> Result<&str> {
    if !(0 <= start && start <= end && end <= length(text)) {
        return Err(Error::new(format!("the text has no part from position {start} to {end}")).with_value(text));
    }
    cut(text, start..end)
}

fn substring_from(text: &str, start: i64) -> Result<&str> {
    substring(text, start, length(text))
}

fn char_at(text: &str, index: i64) -> Result<&str> {
    substring(text, index, index.saturating_add(1))
}

fn position(text: &str, offset: Option<usize>) -> i64 {
    offset.map_or(-1, |offset| length(&text[..offset]))
}

fn index_of(text: &str, part: &str, from: i64) -> i64 {
    if part.is_empty() {
        return from.clamp(0, length(text));
    }
    let (Ok(start) | Err(start)) = offset(text, from);
    position(text, text[start..].find(part).map(|found| start + found))
}

fn last_index_of(text: &str, part: &str, from: i64) -> i64 {
    let end = offset(text, from.saturating_add(length(part))).unwrap_or_else(|after| after - 4);
    position(text, text[..end].rfind(part).filter(|_| from >= 0))
}

/// An empty match at the start makes no part. With the limit 0, empty parts at the end go unless nothing matched.
fn split<'a>(text: &'a str, pattern: &Pattern, limit: i64) -> Result<Vec<&'a str>> {
    let (mut parts, mut start) = (Vec::new(), 0);
    for found in pattern.matches(text) {
        let found = found?;
        if parts.len() as i64 + 1 == limit {
            break;
        } else if found.end > 0 {
            parts.push(&text[start..found.start]);
            start = found.end;
        }
    }
    parts.push(&text[start..]);
    while limit == 0 && start > 0 && parts.pop_if(|part| part.is_empty()).is_some() {}
    Ok(parts)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::testing::{seeded, text_of};
    use super::*;

    fn units(text: &str) -> Vec<u16> {
        text.encode_utf16().collect()
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn cuts_are_those_of_utf16(text in text_of("abé€😀", 6), start in -2..10i64, end in -2..10i64) {
            let inside = |&(index, _): &(i64, u16)| (start..end).contains(&index);
            let expected: Vec<u16> = (0..).zip(units(&text)).filter(inside).map(|(_, unit)| unit).collect();
            prop_assert_eq!(cut(&text, start..end).ok().map(str::to_owned), String::from_utf16(&expected).ok());
        }

        #[test]
        fn positions_are_those_of_utf16(text in text_of("aé😀", 6), part in text_of("aé😀", 2), from in -2..12i64) {
            let (all, wanted) = (units(&text), units(&part));
            let mut starts = from.clamp(0, all.len() as i64)..=all.len() as i64;
            let expected = starts.find(|start| all[*start as usize..].starts_with(&wanted));
            prop_assert_eq!(index_of(&text, &part, from), expected.unwrap_or(-1));
        }
    }

    #[test]
    fn splitting_drops_empty_parts_as_java_does() {
        let parts = |text, pattern| split(text, &Pattern::new(pattern).unwrap(), 0).unwrap();
        assert_eq!(parts("-a--b--", "-"), ["", "a", "", "b"]);
        assert_eq!(parts("ab", ""), ["a", "b"]);
        assert_eq!(parts("", "-"), [""]);
        assert!(parts("--", "-").is_empty());
    }

    #[test]
    fn doubles_are_read_as_java_reads_them() {
        let read = [" 1.5e3d\n", "-Infinity", ".5", "inf", "nan", "", "1,5"].map(|text| parse_double(text).ok());
        assert_eq!(read, [Some(1500.0), Some(f64::NEG_INFINITY), Some(0.5), None, None, None, None]);
    }
}
