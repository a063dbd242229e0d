//! The meaning of Kettle's Formula step where it differs from ours, for formulas that are rewritten to Rhai.

mod dates;
mod numbers;

use samovar_plugin_api::{Error, Result, Type};

use super::java_classes::is_whitespace;
use super::text::{count, offset};
use crate::library::{Library, Text};

pub(super) fn declare(library: &mut Library) {
    numbers::declare(library);
    dates::declare(library);
    library
        .function("formula_find", "`formula_find(part, text[, from])`: its position from 1. No such part is an error.")
        .example(r#"formula_find("a", "banana", 3) => 4"#)
        .with(|part: &str, text: &str| find(part, text, 1))
        .with(find);
    library
        .function(
            "formula_search",
            "`formula_search(text, from, part)`: as `formula_find`, in any case, with `?` and `*`.",
        )
        .example(r#"formula_search("banana", 1, "N?N") => 3"#)
        .prepared(&[Type::String], |call| {
            let part = call.text(0).to_owned();
            let wild = regex::escape(&part).replace(r"\?", ".").replace(r"\*", ".*?");
            let pattern = regex::Regex::new(&format!("(?i){wild}")).map_err(Error::new)?;
            Ok(move |text: &str, from: i64| position(&part, text, from, |rest| Some(pattern.find(rest)?.start())))
        });
    library
        .function("formula_substitute", "`formula_substitute(text, part, by, n)`: replaces the nth such part.")
        .example(r#"formula_substitute("banana", "a", "o", 2) => "banona""#)
        .with(substitute);
    library
        .function("splice", "`text.splice(start, length, by)`: the text with that part of it replaced.")
        .example(r#"splice("banana", 1, 3, "o") => "bona""#)
        .with(|text: &str, start: i64, length: i64, by: &str, out: &mut Text| {
            let (before, rest) = text.split_at(offset(text, count(start)));
            [before, by, &rest[offset(rest, count(length))..]].iter().for_each(|piece| out.push_str(piece));
        });
    library
        .function(
            "formula_trim",
            "As `collapse_spaces`, but a run keeps its first character, and a no-break space stays.",
        )
        .example(r#"formula_trim(" a\t b ") => "a\tb""#)
        .with(|text: &str, out: &mut Text| {
            let words = text.trim_matches(is_whitespace).split_inclusive(is_whitespace);
            words.filter(|word| !word.starts_with(is_whitespace)).for_each(|word| out.push_str(word));
        });
    library
        .function("formula_proper", "The text with a capital at the start of each run of letters.")
        .example(r#"formula_proper("o'neil McCoy 2nd") => "O'Neil McCoy 2Nd""#)
        .with(|text: &str, out: &mut Text| {
            let mut in_word = false;
            for letter in text.chars() {
                let mut capital = letter.to_uppercase();
                out.push(if in_word || capital.len() > 1 { letter } else { capital.next().unwrap_or(letter) });
                in_word = letter.is_alphabetic();
            }
        });
}

fn find(part: &str, text: &str, from: i64) -> Result<i64> {
    position(part, text, from, |rest| rest.find(part))
}

fn position(part: &str, text: &str, from: i64, find: impl Fn(&str) -> Option<usize>) -> Result<i64> {
    let skipped = usize::try_from(from.saturating_sub(1)).map_err(|_| Error::new("positions count from 1"))?;
    let start = offset(text, skipped);
    let found = find(&text[start..]).ok_or_else(|| Error::new(format!("the text has no {part:?}")).with_value(text))?;
    Ok(text[..start + found].chars().count() as i64 + 1)
}

/// Parts that overlap each count.
fn substitute(text: &str, part: &str, by: &str, n: i64, out: &mut Text) {
    let mut starts = text.char_indices().filter(|(at, _)| !part.is_empty() && text[*at..].starts_with(part));
    match usize::try_from(n.saturating_sub(1)).ok().and_then(|skipped| starts.nth(skipped)) {
        Some((at, _)) => [&text[..at], by, &text[at + part.len()..]].iter().for_each(|piece| out.push_str(piece)),
        None => out.push_str(text),
    }
}
