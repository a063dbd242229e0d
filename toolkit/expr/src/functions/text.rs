//! Measuring, searching and cutting text. Positions count characters, from 0.

use std::collections::BTreeSet;

use samovar_plugin_api::{Trim, Type};
use samovar_toolkit::values;

use crate::library::{Library, Text};

pub(super) fn declare(library: &mut Library) {
    library
        .function("len", "The count of characters in a text, of bytes in a Binary or of items; 0 for null.")
        .example(r#"len("naïve") => 5"#)
        .formula("LEN(s) => s.len()")
        .java("s.length() => s.len()")
        .known_as("length char_length size")
        .interpreted("(Array) -> Integer")
        .interpreted("(Map) -> Integer")
        .with(|text: Option<&str>| text.map_or(0, char_count) as i64)
        .with(|bytes: Option<&[u8]>| bytes.map_or(0, <[u8]>::len) as i64);
    library
        .function("utf16_len", "The count of UTF-16 units, in which an emoji is two; 0 for null.")
        .example(r#"utf16_len("a😀") => 3"#)
        .with(|text: Option<&str>| text.map_or(0, utf16_len) as i64);
    library
        .function("is_empty", "Whether the text is null or empty.")
        .example("is_empty(()) => true")
        .kettle("isEmpty(s) => s.is_empty()")
        .java("s.isEmpty() => s.is_empty()")
        .interpreted("(Array) -> Boolean")
        .interpreted("(Map) -> Boolean")
        .with(|text: Option<&str>| text.is_none_or(str::is_empty));
    library
        .function("is_blank", "Whether the text is null, empty or only whitespace.")
        .example(r#"is_blank("  ") => true"#)
        .with(|text: Option<&str>| text.is_none_or(|text| trim(text).is_empty()));
    declare_searches(library);
    declare_cuts(library);
}

fn declare_searches(library: &mut Library) {
    library
        .function("contains", "`text.contains(part)`: whether the part occurs in the text; false for null.")
        .example(r#"contains("banana", "nan") => true"#)
        .example(r#"#{ a: 1 }.contains("a") => true"#)
        .java("s.contains(t) => s.contains(t)")
        .known_as("includes")
        .interpreted("(Array, any) -> Boolean")
        .interpreted("(Map, String) -> Boolean")
        .with(|text: Option<&str>, part: Option<&str>| text.zip(part).is_some_and(|(text, part)| text.contains(part)));
    library
        .function("starts_with", "`text.starts_with(part)`: whether the text starts with the part; false for null.")
        .example(r#"starts_with("banana", "ba") => true"#)
        .java("s.startsWith(t) => s.starts_with(t)")
        .with(|text: Option<&str>, part: Option<&str>| text.zip(part).is_some_and(|(t, part)| t.starts_with(part)));
    library
        .function("ends_with", "`text.ends_with(part)`: whether the text ends with the part; false for null.")
        .example(r#"ends_with("banana", "ba") => false"#)
        .java("s.endsWith(t) => s.ends_with(t)")
        .with(|text: Option<&str>, part: Option<&str>| text.zip(part).is_some_and(|(t, part)| t.ends_with(part)));
    library
        .function("index_of", "`text.index_of(part[, from])`: the first position of the part, or -1.")
        .example(r#"index_of("banana", "an", 2) => 3"#)
        .kettle("indexOf(s, t, n) => s.index_of(t, n)")
        .formula("FIND(t; s) => s.index_of(t) + 1")
        .java("s.indexOf(t) => s.index_of(t)")
        .known_as("instr strpos position")
        .interpreted("(Array, any) -> Integer")
        .with(|text: &str, part: &str| index_of(text, part, 0))
        .with(index_of);
    library
        .function("last_index_of", "`text.last_index_of(part)`: the last position of the part, or -1.")
        .example(r#"last_index_of("banana", "a") => 5"#)
        .java("s.lastIndexOf(t) => s.last_index_of(t)")
        .known_as("rfind")
        .with(|text: &str, part: &str| position(text, text.rfind(part)));
    library
        .function("in_list", r#"`text.in_list("a;b")`: whether the text is an item; false for null. `\;` is a `;`."#)
        .example(r#"in_list("b", "a;b") => true"#)
        .prepared(&[Type::String], |call| {
            let items = list_items(call.text(0));
            Ok(move |text: Option<&str>| {
                text.is_some_and(|text| {
                    items.binary_search_by_key(&(text.len(), text), |item| (item.len(), item)).is_ok()
                })
            })
        });
}

fn declare_cuts(library: &mut Library) {
    library
        .function(
            "trim",
            "`text.trim([characters])`: the text without these, or spaces, tabs and line ends, at its ends.",
        )
        .example(r#"trim("  a b ") => "a b""#)
        .example(r#"trim("--a-b-", "-") => "a-b""#)
        .kettle("trim(s) => s.trim()")
        .java("s.trim() => s.trim()")
        .known_as("strip btrim")
        .with(trim)
        .prepared(&[Type::String], |call| Ok(trimming(call.text(0), Trim::Both)));
    library
        .function("trim_start", "As `trim`, at the start.")
        .example(r#"trim_start("00120", "0") => "120""#)
        .kettle("ltrim(s) => s.trim_start()")
        .known_as("lstrip trim_left")
        .with(trim_start)
        .prepared(&[Type::String], |call| Ok(trimming(call.text(0), Trim::Left)));
    library
        .function("trim_end", "As `trim`, at the end.")
        .example(r#"trim_end(" a ") => " a""#)
        .kettle("rtrim(s) => s.trim_end()")
        .known_as("rstrip trim_right")
        .with(trim_end)
        .prepared(&[Type::String], |call| Ok(trimming(call.text(0), Trim::Right)));
    library
        .function(
            "substring",
            "`text.substring(start[, length])`: a part of the text. A negative start counts from the end.",
        )
        .example(r#"substring("banana", 1, 3) => "ana""#)
        .example(r#"substring("banana", -2) => "na""#)
        .kettle("substr(s, n, m) => s.substring(n, m)")
        .formula("MID(s; n; m) => s.substring(n - 1, m)")
        .java("s.substring(n, m) => s.substring(n, m - n)")
        .java("s.substr(n, m) => s.substring(n, m)")
        .known_as("slice")
        .with(from_position)
        .with(substring);
    library
        .function("sub_string", "Rhai's name for `substring`.")
        .example(r#"sub_string("banana", 4) => "na""#)
        .with(from_position)
        .with(substring);
    library
        .function("left", "`text.left(count)`: the first characters, as many as there are.")
        .example(r#"left("banana", 3) => "ban""#)
        .formula("LEFT(s; n) => s.left(n)")
        .formula("REPLACE(s; n; m; t) => s.left(n - 1) + t + s.substring(n - 1 + m)")
        .with(left);
    library
        .function("right", "`text.right(count)`: the last characters, as many as there are.")
        .example(r#"right("banana", 2) => "na""#)
        .formula("RIGHT(s; n) => s.right(n)")
        .with(right);
    library
        .function("char_at", "`text.char_at(position)`: one character as text; null past the ends.")
        .example(r#"char_at("naïve", 2) => "ï""#)
        .java("s.charAt(n) => s.char_at(n)")
        .with(char_at);
    library
        .function("code_at", "`text.code_at(position)`: the Unicode number of a character; null past the ends.")
        .example(r#"code_at("A", 0) => 65"#)
        .java("s.charCodeAt(n) => s.code_at(n)")
        .known_as("ord ascii")
        .with(|text: &str, index: i64| char_at(text, index)?.chars().next().map(|c| i64::from(u32::from(c))));
    library
        .function("part", "`text.part(separator, index)`: a part between separators, from 0; null past the last.")
        .example(r#"part("a,b,c", ",", 1) => "b""#)
        .with(part);
}

pub(super) fn char_count(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.chars().count() }
}

pub(super) fn utf16_len(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.encode_utf16().count() }
}

/// A count that an argument gives, where a negative one is none.
pub(super) fn count(argument: i64) -> usize {
    usize::try_from(argument).unwrap_or(0)
}

/// The count of bytes in the first `chars` characters, or in all if there are fewer.
#[inline]
pub(super) fn offset(text: &str, chars: usize) -> usize {
    let end = chars.min(text.len());
    if text.as_bytes()[..end].is_ascii() {
        return end;
    }
    text.char_indices().nth(chars).map_or(text.len(), |(offset, _)| offset)
}

fn position(text: &str, offset: Option<usize>) -> i64 {
    offset.map_or(-1, |offset| char_count(&text[..offset]) as i64)
}

fn index_of(text: &str, part: &str, from: i64) -> i64 {
    let start = offset(text, count(from));
    let found = match part.as_bytes() {
        [byte] => memchr::memchr(*byte, &text.as_bytes()[start..]),
        _ => text[start..].find(part),
    };
    position(text, found.map(|found| start + found))
}

/// The items, shortest first: a search then compares few bytes.
fn list_items(list: &str) -> Vec<String> {
    let mut after_backslash = false;
    let parts = list.split_terminator(|c| !std::mem::replace(&mut after_backslash, c == '\\') && c == ';');
    let mut items: Vec<String> = parts.map(|item| item.replace(r"\;", ";")).collect();
    items.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
    items
}

fn trim(text: &str) -> &str {
    values::trim(text, Trim::Both)
}

fn trim_start(text: &str) -> &str {
    values::trim(text, Trim::Left)
}

fn trim_end(text: &str) -> &str {
    values::trim(text, Trim::Right)
}

fn trimming(characters: &str, ends: Trim) -> impl Fn(&str, &mut Text) + use<> {
    let characters: BTreeSet<char> = characters.chars().collect();
    move |text, out| {
        let goes = |c| characters.contains(&c);
        let text = if ends == Trim::Right { text } else { text.trim_start_matches(goes) };
        out.push_str(if ends == Trim::Left { text } else { text.trim_end_matches(goes) });
    }
}

fn left(text: &str, length: i64) -> &str {
    &text[..offset(text, count(length))]
}

fn right(text: &str, length: i64) -> &str {
    &text[offset(text, char_count(text).saturating_sub(count(length)))..]
}

fn from_position(text: &str, start: i64) -> &str {
    if start < 0 { right(text, start.saturating_neg()) } else { &text[offset(text, count(start))..] }
}

fn substring(text: &str, start: i64, length: i64) -> &str {
    left(from_position(text, start), length)
}

fn char_at(text: &str, index: i64) -> Option<&str> {
    let rest = &text[offset(text, index.try_into().ok()?)..];
    Some(&rest[..rest.chars().next()?.len_utf8()])
}

pub(super) fn part<'a>(text: &'a str, separator: &str, index: i64) -> Option<&'a str> {
    let index = index.try_into().ok()?;
    match separator.as_bytes() {
        [] => (index == 0).then_some(text),
        [byte] => text.split(char::from(*byte)).nth(index),
        _ => text.split(separator).nth(index),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::functions::testing::{seeded, text_of};

    #[test]
    fn list_items_are_exact_and_may_hold_an_escaped_semicolon() {
        assert_eq!(list_items(r"bb; a;c\;d;"), [" a", "bb", "c;d"]);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn cuts_agree_with_a_list_of_characters(text in text_of("abé😀", 12), start in -14i64..14, length in -2i64..14) {
            let chars: Vec<char> = text.chars().collect();
            let first = if start < 0 { (chars.len() as i64 + start).max(0) } else { start } as usize;
            let expected: String = chars.iter().skip(first).take(count(length)).collect();
            prop_assert_eq!(substring(&text, start, length), expected);
            let expected = usize::try_from(start).ok().and_then(|at| chars.get(at)).map(char::to_string);
            prop_assert_eq!(char_at(&text, start), expected.as_deref());
        }

        #[test]
        fn searches_agree_with_plain_ones(text in text_of("abé", 12), part in text_of("abé", 3), from in 0usize..12) {
            prop_assume!(!part.is_empty());
            let (chars, wanted): (Vec<char>, Vec<char>) = (text.chars().collect(), part.chars().collect());
            let expected = (from..chars.len()).find(|&at| chars[at..].starts_with(&wanted));
            prop_assert_eq!(index_of(&text, &part, from as i64), expected.map_or(-1, |at| at as i64));
        }
    }
}
