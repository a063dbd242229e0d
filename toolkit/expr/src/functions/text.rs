//! Measuring, searching and cutting text. Positions count characters, from 0.

use samovar_plugin_api::{Result, Trim, Type};
use samovar_toolkit::values;

use crate::library::{Library, Text};

pub(super) fn declare(library: &mut Library) {
    library
        .function("len", "The count of characters in a text, or of bytes in a Binary; 0 for null.")
        .with(|text: Option<&str>| text.map_or(0, char_count) as i64)
        .with(|bytes: Option<&[u8]>| bytes.map_or(0, <[u8]>::len) as i64);
    library
        .function("utf16_len", "The count of UTF-16 units, in which an emoji is two; 0 for null.")
        .with(|text: Option<&str>| text.map_or(0, utf16_len) as i64);
    library
        .function("is_empty", "Whether the text is null or empty.")
        .with(|text: Option<&str>| text.is_none_or(str::is_empty));
    library
        .function("is_blank", "Whether the text is null, empty or only whitespace.")
        .with(|text: Option<&str>| text.is_none_or(|text| trim(text).is_empty()));
    declare_searches(library);
    declare_cuts(library);
    declare_builders(library);
}

fn declare_searches(library: &mut Library) {
    library
        .function("contains", "`text.contains(part)`: whether the part occurs in the text; false for null.")
        .with(|text: Option<&str>, part: Option<&str>| text.zip(part).is_some_and(|(text, part)| text.contains(part)));
    library
        .function("starts_with", "`text.starts_with(part)`: whether the text starts with the part; false for null.")
        .with(|text: Option<&str>, part: Option<&str>| text.zip(part).is_some_and(|(t, part)| t.starts_with(part)));
    library
        .function("ends_with", "`text.ends_with(part)`: whether the text ends with the part; false for null.")
        .with(|text: Option<&str>, part: Option<&str>| text.zip(part).is_some_and(|(t, part)| t.ends_with(part)));
    library
        .function("index_of", "`text.index_of(part[, from])`: the first position of the part, or -1.")
        .with(|text: &str, part: &str| index_of(text, part, 0))
        .with(index_of);
    library
        .function("last_index_of", "`text.last_index_of(part)`: the last position of the part, or -1.")
        .with(|text: &str, part: &str| position(text, text.rfind(part)));
    library
        .function("in_list", r#"`text.in_list("a;b")`: whether the text is an item; false for null. `\;` is a `;`."#)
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
    library.function("trim", "The text without spaces, tabs and line ends at its ends.").with(trim);
    library.function("trim_start", "The text without spaces, tabs and line ends at its start.").with(trim_start);
    library.function("trim_end", "The text without spaces, tabs and line ends at its end.").with(trim_end);
    for (name, about) in [
        ("substring", "`text.substring(start[, length])`: a part of the text. A negative start counts from the end."),
        ("sub_string", "Rhai's name for `substring`."),
    ] {
        library.function(name, about).with(from_position).with(substring);
    }
    library.function("left", "`text.left(count)`: the first characters, as many as there are.").with(left);
    library.function("right", "`text.right(count)`: the last characters, as many as there are.").with(right);
    library.function("char_at", "`text.char_at(position)`: one character as text; null past the ends.").with(char_at);
    library
        .function("code_at", "`text.code_at(position)`: the Unicode number of a character; null past the ends.")
        .with(|text: &str, index: i64| char_at(text, index)?.chars().next().map(|c| i64::from(u32::from(c))));
    library
        .function("part", "`text.part(separator, index)`: one of the parts between separators; null past the last.")
        .with(part);
}

fn declare_builders(library: &mut Library) {
    library.function("replace", "`text.replace(part, by)`: the text with each such part replaced.").with(replace);
    library.function("repeat", "`text.repeat(count)`: the text, that many times over.").with(repeat);
    library
        .function("reverse", "The characters of the text, last first.")
        .with(|text: &str, out: &mut Text| out.extend(text.chars().rev()));
    library
        .function("pad_start", "`text.pad_start(length[, fill])`: the text after enough fill or spaces. It never cuts.")
        .with(|text: &str, length: i64, out: &mut Text| pad_start(text, length, " ", out))
        .with(pad_start);
    library
        .function("pad_end", "`text.pad_end(length[, fill])`: the text and enough fill or spaces. It never cuts.")
        .with(|text: &str, length: i64, out: &mut Text| pad_end(text, length, " ", out))
        .with(pad_end);
    library
        .function("from_code", "The character with this Unicode number; null if there is none.")
        .with(|code: i64, out: &mut Text| char::from_u32(code.try_into().ok()?).map(|c| out.push(c)));
}

fn char_count(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.chars().count() }
}

pub(super) fn utf16_len(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.encode_utf16().count() }
}

/// A count that an argument gives, where a negative one is none.
fn count(argument: i64) -> usize {
    usize::try_from(argument).unwrap_or(0)
}

/// The count of bytes in the first `chars` characters, or in all if there are fewer.
#[inline]
fn offset(text: &str, chars: usize) -> usize {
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

fn part<'a>(text: &'a str, separator: &str, index: i64) -> Option<&'a str> {
    let index = index.try_into().ok()?;
    match separator.as_bytes() {
        [] => (index == 0).then_some(text),
        [byte] => text.split(char::from(*byte)).nth(index),
        _ => text.split(separator).nth(index),
    }
}

fn replace(text: &str, part: &str, by: &str, out: &mut Text) -> Result<()> {
    let mut copied = 0;
    let mut replace_at = |start: usize| {
        out.push_str(&text[copied..start]);
        out.push_str(by);
        copied = start + part.len();
        out.make_room(0)
    };
    match part.as_bytes() {
        [] => {}
        [byte] => memchr::memchr_iter(*byte, text.as_bytes()).try_for_each(replace_at)?,
        _ => text.match_indices(part).try_for_each(|(start, _)| replace_at(start))?,
    }
    out.push_str(&text[copied..]);
    Ok(())
}

fn repeat(text: &str, times: i64, out: &mut Text) -> Result<()> {
    fill_with(text, char_count(text).saturating_mul(count(times)), out)
}

fn fill_with(fill: &str, chars: usize, out: &mut Text) -> Result<()> {
    out.make_room(chars)?;
    out.extend(fill.chars().cycle().take(chars));
    Ok(())
}

fn pad_start(text: &str, length: i64, fill: &str, out: &mut Text) -> Result<()> {
    fill_with(fill, count(length).saturating_sub(char_count(text)), out)?;
    out.push_str(text);
    Ok(())
}

fn pad_end(text: &str, length: i64, fill: &str, out: &mut Text) -> Result<()> {
    out.push_str(text);
    fill_with(fill, count(length).saturating_sub(char_count(text)), out)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::functions::testing::{seeded, text_of, written};

    #[test]
    fn list_items_are_exact_and_may_hold_an_escaped_semicolon() {
        assert_eq!(list_items(r"bb; a;c\;d;"), [" a", "bb", "c;d"]);
    }

    #[test]
    fn padding_repeats_the_fill_and_never_cuts() {
        assert_eq!(written(|out| pad_start("é", 4, "ab", out).unwrap()), "abaé");
        assert_eq!(written(|out| pad_end("long", 2, "-", out).unwrap()), "long");
        assert_eq!(written(|out| pad_end("a", 3, "", out).unwrap()), "a");
    }

    #[test]
    fn a_huge_count_is_an_error_and_fills_no_memory() {
        assert!(repeat("ab", i64::MAX, &mut Text::default()).is_err());
        assert!(pad_start("ab", i64::MAX, " ", &mut Text::default()).is_err());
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
            prop_assert_eq!(written(|out| replace(&text, &part, "<>", out).unwrap()), text.replace(&part, "<>"));
        }
    }
}
