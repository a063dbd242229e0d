//! Cutting text at what stands in it.

use samovar_plugin_api::{Error, Result};

use crate::library::{Library, Text};

pub(super) fn declare(library: &mut Library) {
    let about = "`text.split_part(separator, n)`: as in SQL, the nth part from 1, or from the end if `n` is negative; \
        null if there are fewer.";
    library
        .function("split_part", about)
        .example(r#"split_part("a,b,c", ",", 1) => "a""#)
        .example(r#"split_part("a,b,c", ",", -1) => "c""#)
        .with(split_part);
    library
        .function("before", "`text.before(part)`: the text up to the first such part; null if there is none.")
        .example(r#"before("jo@example.org", "@") => "jo""#)
        .known_as("substring_before")
        .with(before);
    library
        .function("after", "`text.after(part)`: the text after the first such part; null if there is none.")
        .example(r#"after("key=a=b", "=") => "a=b""#)
        .known_as("substring_after")
        .with(after);
    library
        .function("strip_prefix", "`text.strip_prefix(part)`: the text without that start, if it has it.")
        .example(r#"strip_prefix("ID-42", "ID-") => "42""#)
        .known_as("remove_prefix")
        .with(strip_prefix);
    library
        .function("strip_suffix", "`text.strip_suffix(part)`: the text without that end, if it has it.")
        .example(r#"strip_suffix("42 kg", " lb") => "42 kg""#)
        .known_as("remove_suffix")
        .with(strip_suffix);
    library
        .function("count", "`text.count(part)`: how often the part occurs, without overlapping; 0 for null.")
        .example(r#"count("banana", "an") => 2"#)
        .with(|text: Option<&str>, part: Option<&str>| {
            text.zip(part.filter(|part| !part.is_empty())).map_or(0, |(text, part)| text.matches(part).count() as i64)
        });
    library
        .function("replace_first", "As `replace`, for the first such part.")
        .example(r#"replace_first("banana", "a", "o") => "bonana""#)
        .with(
            |text: &str, part: &str, by: &str, out: &mut Text| {
                if part.is_empty() { out.push_str(text) } else { replace_first(text, part, by, out) }
            },
        );
}

fn split_part<'a>(text: &'a str, separator: &str, number: i64) -> Result<Option<&'a str>> {
    let index = match number {
        0 => return Err(Error::new("`split_part` counts from 1").with_value(0).with_help("`part` counts from 0")),
        1.. => number - 1,
        _ if separator.is_empty() => number + 1,
        _ => text.matches(separator).count() as i64 + 1 + number,
    };
    Ok(super::text::part(text, separator, index))
}

fn before<'a>(text: &'a str, part: &str) -> Option<&'a str> {
    Some(text.split_once(part)?.0)
}

fn after<'a>(text: &'a str, part: &str) -> Option<&'a str> {
    Some(text.split_once(part)?.1)
}

fn strip_prefix<'a>(text: &'a str, part: &str) -> &'a str {
    text.strip_prefix(part).unwrap_or(text)
}

fn strip_suffix<'a>(text: &'a str, part: &str) -> &'a str {
    text.strip_suffix(part).unwrap_or(text)
}

pub(super) fn replace_first(text: &str, part: &str, by: &str, out: &mut Text) {
    match text.split_once(part) {
        Some((before, after)) => [before, by, after].into_iter().for_each(|piece| out.push_str(piece)),
        None => out.push_str(text),
    }
}
