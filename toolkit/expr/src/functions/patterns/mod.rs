//! Regular expressions, with Java's syntax and meaning.

mod pattern;
mod syntax;
mod walker;

use samovar_plugin_api::{Error, Result, Type};
use samovar_toolkit::values::Value;

pub use self::pattern::Pattern;
use crate::library::{Call, Library, Text};

pub(super) fn declare(library: &mut Library) {
    library
        .function("matches", "`text.matches(regex)`: whether the whole text matches; false for null and empty text.")
        .example(r#"matches("AB-12", "[A-Z]+-\\d+") => true"#)
        .kettle("isRegExp(s, t) => if s.matches(t) { 1 } else { 0 }")
        .java("s.matches(t) => s.matches(t)")
        .known_as("regex_match is_match")
        .prepared(&[Type::String], |call| Pattern::whole(call.text(0)).map(test));
    library
        .function("like", "`text.like(pattern)`: as `matches`, where `%` is any text and `?` is any one character.")
        .example(r#"like("report.csv", "%.cs?") => true"#)
        .prepared(&[Type::String], |call| Pattern::whole(&call.text(0).replace('%', ".*").replace('?', ".")).map(test));
    library
        .function("contains_match", "`text.contains_match(regex)`: as `matches`, for any part of the text.")
        .example(r#"contains_match("order 66", "\\d") => true"#)
        .known_as("regexp_like rlike regex_test")
        .prepared(&[Type::String], |call| Pattern::new(call.text(0)).map(test));
    library
        .function(
            "extract",
            "`text.extract(regex[, group])`: the first match, or a group by number or name; else null.",
        )
        .example(r#"extract("order 66 of 70", "\\d+") => "66""#)
        .example(r#"extract("size=12", "(?<key>\\w+)=(\\d+)", "key") => "size""#)
        .example("[1, 2, 3].extract(1) => [2, 3]")
        .interpreted("(Array, Integer) -> Array")
        .known_as("regex_find regex_extract regexp_extract regexp_substr capture")
        .prepared(&[Type::String], extract)
        .prepared(&[Type::String, Type::Integer], extract)
        .prepared(&[Type::String, Type::String], extract);
    library
        .function(
            "replace_matches",
            r"`text.replace_matches(regex, by)`: replaces each match. `$1` is a group; `\` escapes.",
        )
        .example(r#"replace_matches("Doe, Jo", "(\\w+), (\\w+)", "$2 $1") => "Jo Doe""#)
        .kettle("replace(s, t, u) => s.replace_matches(t, u)")
        .java("s.replaceAll(t, u) => s.replace_matches(t, u)")
        .known_as("regex_replace regexp_replace")
        .prepared(&[Type::String, Type::String], |call| {
            let (pattern, by) = (Pattern::new(call.text(0))?, call.text(1).to_owned());
            Ok(move |text: &str, out: &mut Text| pattern.replace(text, &by, usize::MAX, out))
        });
    library
        .function(
            "replace_matches_by",
            "`text.replace_matches_by(by, regex)`: as `replace_matches`, for a `by` that differs from row to row.",
        )
        .example(r#"replace_matches_by("a1b22", "<$0>", "\\d+") => "a<1>b<22>""#)
        .prepared(&[Type::String], |call| {
            let pattern = Pattern::new(call.text(0))?;
            Ok(move |text: &str, by: &str, out: &mut Text| pattern.replace(text, by, usize::MAX, out))
        });
    library
        .function("count_matches", "`text.count_matches(regex)`: the count of matches; 0 for null.")
        .example(r#"count_matches("3 of 12", "\\d+") => 2"#)
        .kettle("getOcuranceString(s, t) => s.count_matches(t)")
        .known_as("regexp_count")
        .prepared(&[Type::String], |call| {
            let pattern = Pattern::new(call.text(0))?;
            Ok(move |text: Option<&str>| -> Result<i64> {
                text.into_iter().flat_map(|text| pattern.matches(text)).map(|found| found.map(|_| 1)).sum()
            })
        });
    library
        .function("escape_regex", "The regular expression that matches just this text.")
        .example(r#"escape_regex("1.5 (kg)") => "1\\.5\\ \\(kg\\)""#)
        .known_as("regex_escape quote_meta")
        .with(|text: &str, out: &mut Text| {
            for c in text.chars() {
                out.extend((c == ' ' || c.is_ascii_punctuation()).then_some('\\').into_iter().chain([c]));
            }
        });
}

fn test(pattern: Pattern) -> impl Fn(Option<&str>) -> Result<bool> {
    move |text| text.filter(|text| !text.is_empty()).map_or(Ok(false), |text| pattern.is_match(text))
}

fn extract(call: &Call) -> Result<impl Fn(&str, &mut Text) -> Result<Option<()>> + use<>> {
    let pattern = Pattern::new(call.text(0))?;
    let group = match call.settings.get(1) {
        Some(Value::String(name)) => pattern.group_named(name),
        Some(&Value::Integer(number)) => number.try_into().ok(),
        _ => Some(0),
    };
    let group = group
        .filter(|&group| group < pattern.group_count())
        .ok_or_else(|| Error::new("the regular expression has no such group").with_value(call.text(0)))?;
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
