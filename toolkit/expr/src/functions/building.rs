//! Making a text out of others: replacing, repeating and padding.

use samovar_plugin_api::Result;

use super::text::{char_count, count};
use crate::heap::{blocks, each_byte};
use crate::library::{Library, Text};

pub(super) fn declare(library: &mut Library) {
    library
        .function("replace", "`text.replace(part, by)`: the text with each such part replaced.")
        .example(r#"replace("1.234.567", ".", "") => "1234567""#)
        .formula("SUBSTITUTE(s; t; u) => s.replace(t, u)")
        .java("s.replace(t, u) => s.replace(t, u)")
        .known_as("replace_all")
        .with(replace);
    library
        .function("repeat", "`text.repeat(count)`: the text, that many times over.")
        .example(r#"repeat("ab", 2) => "abab""#)
        .kettle("fillString(s, n) => s.repeat(n)")
        .formula("REPT(s; n) => s.repeat(n)")
        .with(repeat);
    library
        .function("reverse", "The characters of the text, last first.")
        .example(r#"reverse("né") => "én""#)
        .interpreted("(Array) -> ()")
        .with(|text: &str, out: &mut Text| out.extend(text.chars().rev()));
    library
        .function("pad_start", "`text.pad_start(length[, fill])`: the text after enough fill or spaces. It never cuts.")
        .example(r#"pad_start("42", 5, "0") => "00042""#)
        .kettle("lpad(s, t, n) => s.pad_start(n, t)")
        .known_as("pad_left zfill")
        .with(|text: &str, length: i64, out: &mut Text| pad_start(text, length, " ", out))
        .with(pad_start);
    library
        .function("pad_end", "`text.pad_end(length[, fill])`: the text and enough fill or spaces. It never cuts.")
        .example(r#"pad_end("ab", 4) => "ab  ""#)
        .kettle("rpad(s, t, n) => s.pad_end(n, t)")
        .known_as("pad_right")
        .with(|text: &str, length: i64, out: &mut Text| pad_end(text, length, " ", out))
        .with(pad_end);
    library
        .function("from_code", "The character with this Unicode number; null if there is none.")
        .example(r#"from_code(8364) => "€""#)
        .known_as("chr")
        .with(|code: i64, out: &mut Text| char::from_u32(code.try_into().ok()?).map(|c| out.push(c)));
}

fn replace(text: &str, part: &str, by: &str, out: &mut Text) -> Result<()> {
    /// A shorter part is quicker to try at each of its first bytes than to set up a search for.
    const SHORT_PART: usize = 16;
    let mut copied = 0;
    let mut replace_at = |start: usize| {
        out.push_str(&text[copied..start]);
        out.push_str(by);
        copied = start + part.len();
        out.make_room(0)
    };
    match part.as_bytes() {
        [] => {}
        wanted @ [first, ..] if wanted.len() <= SHORT_PART => {
            let mut free = 0;
            for (number, block) in blocks(text.as_bytes()).enumerate() {
                // This marks each byte that is `first`, and may mark some after it.
                let differences = block ^ each_byte(*first);
                let mut marks = differences.wrapping_sub(each_byte(1)) & !differences & each_byte(0x80);
                while marks != 0 {
                    let start = 16 * number + marks.trailing_zeros() as usize / 8;
                    if start >= free && wanted.iter().eq(text.as_bytes().iter().skip(start).take(wanted.len())) {
                        replace_at(start)?;
                        free = start + wanted.len();
                    }
                    marks &= marks - 1;
                }
            }
        }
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
        fn replacing_agrees_with_the_standard_library(text in text_of("a`é\0", 40), part in text_of("a`é\0", 3)) {
            prop_assume!(!part.is_empty());
            prop_assert_eq!(written(|out| replace(&text, &part, "<>", out).unwrap()), text.replace(&part, "<>"));
        }
    }
}
