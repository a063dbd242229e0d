//! Regular expressions, with Java's syntax and meaning.

mod pattern;
mod syntax;

use samovar_plugin_api::{Error, Result, Type};

pub use self::pattern::Pattern;
use crate::library::{Call, Library, Text};

pub(super) fn declare(library: &mut Library) {
    library
        .function("matches", "`text.matches(regex)`: whether the whole text matches; false for null and empty text.")
        .prepared(&[Type::String], |call| Pattern::whole(call.text(0)).map(test));
    library
        .function("like", "`text.like(pattern)`: as `matches`, where `%` is any text and `?` is any one character.")
        .prepared(&[Type::String], |call| Pattern::whole(&call.text(0).replace('%', ".*").replace('?', ".")).map(test));
    library
        .function("contains_match", "`text.contains_match(regex)`: as `matches`, for any part of the text.")
        .prepared(&[Type::String], |call| Pattern::new(call.text(0)).map(test));
    library
        .function("extract", "`text.extract(regex[, group])`: the first match or one of its groups; null if none.")
        .prepared(&[Type::String], |call| extract(call, 0))
        .prepared(&[Type::String, Type::Integer], |call| extract(call, call.integer(1)));
    library
        .function(
            "replace_matches",
            r"`text.replace_matches(regex, by)`: replaces each match. `$1` is a group; `\` escapes.",
        )
        .prepared(&[Type::String, Type::String], |call| {
            let (pattern, by) = (Pattern::new(call.text(0))?, call.text(1).to_owned());
            Ok(move |text: &str, out: &mut Text| pattern.replace(text, &by, usize::MAX, out))
        });
}

fn test(pattern: Pattern) -> impl Fn(Option<&str>) -> Result<bool> {
    move |text| text.filter(|text| !text.is_empty()).map_or(Ok(false), |text| pattern.is_match(text))
}

fn extract(call: &Call, group: i64) -> Result<impl Fn(&str, &mut Text) -> Result<Option<()>> + use<>> {
    let pattern = Pattern::new(call.text(0))?;
    let group = usize::try_from(group)
        .ok()
        .filter(|&group| group < pattern.group_count())
        .ok_or_else(|| Error::new(format!("the regular expression has no group {group}")).with_value(call.text(0)))?;
    Ok(move |text: &str, out: &mut Text| {
        let found = match group {
            0 => pattern.matches(text).next().transpose()?,
            _ => pattern.groups(text)?.and_then(|mut groups| groups.swap_remove(group)),
        };
        Ok(found.map(|found| out.push_str(&text[found])))
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::functions::testing::{seeded, text_of, written};

    fn replaced(text: &str, pattern: &str, by: &str) -> String {
        written(|out| Pattern::new(pattern).unwrap().replace(text, by, usize::MAX, out).unwrap())
    }

    #[test]
    fn patterns_mean_what_they_mean_in_java() {
        for (pattern, matching, other) in [
            (r"\w+", "a_1", "é"),
            (r"(?U)\w+", "é", "-"),
            (r"\d\s\p{Alpha}", "1 a", "٣ a"),
            (r"\p{L}\p{IsGreek}", "éλ", "éa"),
            (r"(?i)é[a-c]k", "éBK", "ÉBK"),
            (r"(?iu)é", "É", "E"),
            (r"(?i:a)b", "Ab", "AB"),
            (r"(?i)[^a]", "b", "A"),
            (r"a.b", "a-b", "a\rb"),
            (r"\Qa.b\E+", "a.bb", "axb"),
            (r"[a-z&&[^b]]", "a", "b"),
            (r"[]\w-.~~]+", "]a-.~", "+"),
            (r"\<\h\>", "<\t>", "<a>"),
            (r"(a|b)\1(?!c).", "aad", "aac"),
            (r"a++a|b", "b", "aa"),
            (r"\uD83D\uDE00\0101\x42", "😀AB", "AB"),
            ("(?x) a b # comment", "ab", "a b"),
        ] {
            let compiled = Pattern::whole(pattern).unwrap();
            assert_eq!((compiled.is_match(matching), compiled.is_match(other)), (Ok(true), Ok(false)), "{pattern}");
        }
    }

    #[test]
    fn replacing_follows_java() {
        assert_eq!(replaced("abc", "b*", "-"), "-a--c-");
        assert_eq!(replaced("a\r\n", "$", "!"), "a!\r\n!");
        assert_eq!(replaced("a\nb\n", "(?m)^", ">"), ">a\n>b\n");
        assert_eq!(replaced("Doe, Jo", r"(\w+), (?<first>\w+)", r"${first} $10\$"), "Jo Doe0$");
    }

    #[test]
    fn faults_are_told_in_terms_of_the_pattern_as_written() {
        for pattern in ["(a", "a)", "[a", "*a", "a{", r"\y", "[z-a]", &"(".repeat(10_000)] {
            let error = Pattern::new(pattern).err().unwrap();
            assert_eq!(error.value.as_deref(), Some(pattern));
            assert!(!error.message.contains(r"\x"), "{}", error.message);
        }
        assert!(Pattern::new("a").unwrap().replace("a", "$1", 1, &mut Text::default()).is_err());
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn quoted_text_matches_itself_alone(text in text_of(r"a.*[](){}^$|?+-&~#é\ ", 6), other in text_of("a.*", 3)) {
            let pattern = Pattern::whole(&format!(r"\Q{text}\E")).unwrap();
            prop_assert!(pattern.is_match(&text).unwrap());
            prop_assert_eq!(pattern.is_match(&other).unwrap(), other == text);
        }

        #[test]
        fn any_pattern_compiles_or_gives_an_error_that_quotes_it(source in text_of(r"ab1.*[](){}^$|?+-&<é\\", 8)) {
            if let Err(error) = Pattern::new(&source) {
                prop_assert_eq!(error.value.as_ref(), Some(&source));
            }
        }
    }
}
