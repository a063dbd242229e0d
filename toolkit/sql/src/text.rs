//! Finds the statements and the marks of SQL that users wrote, which takes knowing its strings, names and comments.

use std::ops::Range;

use samovar_plugin_api::database::Syntax;
use samovar_plugin_api::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    /// A keyword, a number or a name without quotes.
    Word,
    /// A string or a name in quotes.
    Quoted,
    /// White space or a comment.
    Blank,
    /// Any other byte.
    Symbol(u8),
}

/// The tokens of `sql`, which cover all of it. A string or comment that is not closed goes to the end.
pub fn tokens(sql: &str, syntax: Syntax) -> impl Iterator<Item = (Token, Range<usize>)> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = sql.as_bytes().get(start..).filter(|rest| !rest.is_empty())?;
        let (token, len) = first_token(rest, syntax);
        let range = start..start + len.min(rest.len());
        start = range.end;
        Some((token, range))
    })
}

/// The byte offsets of the marks `?`.
pub fn marks(sql: &str, syntax: Syntax) -> Vec<usize> {
    tokens(sql, syntax).filter(|(token, _)| *token == Token::Symbol(b'?')).map(|(_, range)| range.start).collect()
}

/// Fails unless a statement is given a value for each of its marks.
pub fn check_mark_count(marks: usize, values: usize) -> Result<()> {
    if marks != values {
        return Err(Error::new(format!("the statement has {marks} marks, and is given {values} values")));
    }
    Ok(())
}

/// `sql` with each mark replaced by the text for its number, from 0.
pub fn replace_marks(sql: &str, syntax: Syntax, mut text: impl FnMut(usize) -> String) -> String {
    let (mut replaced, mut start) = (String::new(), 0);
    for (number, mark) in marks(sql, syntax).into_iter().enumerate() {
        replaced.extend([&sql[start..mark], &text(number)]);
        start = mark + 1;
    }
    replaced + &sql[start..]
}

/// The statements of a script, each from its first word to its last, without the `;`.
pub fn statements(script: &str, syntax: Syntax) -> Vec<&str> {
    let (mut statements, mut open) = (Vec::new(), None::<Range<usize>>);
    for (token, range) in tokens(script, syntax) {
        match token {
            Token::Blank => {}
            Token::Symbol(b';') => statements.extend(open.take().map(|range| &script[range])),
            _ => open = Some(open.map_or(range.start, |open| open.start)..range.end),
        }
    }
    statements.extend(open.map(|range| &script[range]));
    statements
}

/// The words of a statement in upper case, without those in strings and comments.
pub fn words(sql: &str, syntax: Syntax) -> impl Iterator<Item = String> {
    tokens(sql, syntax).filter(|(token, _)| *token == Token::Word).map(|(_, range)| sql[range].to_ascii_uppercase())
}

fn first_token(rest: &[u8], syntax: Syntax) -> (Token, usize) {
    let line = || rest.iter().take_while(|byte| !matches!(byte, b'\n' | b'\r')).count();
    match rest {
        [quote @ (b'\'' | b'"'), ..] => (Token::Quoted, quoted(rest, *quote, syntax.backslashes)),
        [b'`', ..] if syntax.backtick_names => (Token::Quoted, quoted(rest, b'`', false)),
        [b'[', ..] if syntax.bracket_names => (Token::Quoted, quoted(rest, b']', false)),
        [b'e' | b'E', b'\'', ..] if syntax.dollar_quotes => (Token::Quoted, 1 + quoted(&rest[1..], b'\'', true)),
        [b'q' | b'Q', b'\'', open, ..] if syntax.q_quotes && open.is_ascii() => {
            let close = b"[{(<".iter().position(|bracket| bracket == open).map_or(*open, |index| b"]})>"[index]);
            (Token::Quoted, end_of(rest, 3, &[close, b'\'']))
        }
        [b'$', after @ ..] if syntax.dollar_quotes => {
            let tag = after.iter().take_while(|byte| is_in_word(**byte) && **byte != b'$').count();
            match after.get(tag) {
                Some(b'$') if !after[0].is_ascii_digit() => (Token::Quoted, end_of(rest, tag + 2, &rest[..tag + 2])),
                _ => (Token::Word, 1 + tag),
            }
        }
        [b'-', b'-', after @ ..] if !syntax.hash_comments || after.first().is_none_or(|byte| *byte <= b' ') => {
            (Token::Blank, line())
        }
        [b'#', ..] if syntax.hash_comments => (Token::Blank, line()),
        // MySQL runs what such a comment holds.
        [b'/', b'*', b'!', ..] if syntax.hash_comments => (Token::Quoted, comment(rest, false)),
        [b'/', b'*', ..] => (Token::Blank, comment(rest, syntax.nested_comments)),
        [byte, ..] if byte.is_ascii_whitespace() => (Token::Blank, 1),
        [byte, ..] if is_in_word(*byte) => (Token::Word, rest.iter().take_while(|byte| is_in_word(**byte)).count()),
        _ => (Token::Symbol(rest[0]), 1),
    }
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

/// The length of what `rest` starts with, in which `close` is doubled.
fn quoted(rest: &[u8], close: u8, backslashes: bool) -> usize {
    let mut at = 1;
    while let Some(&byte) = rest.get(at) {
        match byte {
            b'\\' if backslashes => at += 2,
            _ if byte != close => at += 1,
            _ if rest.get(at + 1) == Some(&close) => at += 2,
            _ => return at + 1,
        }
    }
    rest.len()
}

fn end_of(rest: &[u8], from: usize, close: &[u8]) -> usize {
    memchr::memmem::find(&rest[from..], close).map_or(rest.len(), |at| from + at + close.len())
}

fn comment(rest: &[u8], nested: bool) -> usize {
    let (mut at, mut depth) = (2, 1);
    while depth > 0 && at < rest.len() {
        (at, depth) = match &rest[at..] {
            [b'*', b'/', ..] => (at + 2, depth - 1),
            [b'/', b'*', ..] if nested => (at + 2, depth + 1),
            _ => (at + 1, depth),
        };
    }
    at
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use samovar_plugin_api::database::Dialect;

    use super::*;

    #[test]
    fn scripts_are_cut_outside_strings_names_and_comments() {
        let plain = Syntax::default();
        assert_eq!(
            statements("a 'x;''y' \"z;\"; -- b;\n c /* ; */ d;;\n/* e */", plain),
            ["a 'x;''y' \"z;\"", "c /* ; */ d"]
        );
        let postgres = Syntax { dollar_quotes: true, nested_comments: true, ..plain };
        assert_eq!(statements(r"do $x$ a; $$ $x$; e'\';' $1; /* /* */ ; */ b$$; c", postgres).len(), 4);
        let mysql = Syntax { backslashes: true, backtick_names: true, hash_comments: true, ..plain };
        assert_eq!(statements("a '\\';' `;` # ;\n; 1--1; /*!40101 SET x=1 */;", mysql).len(), 3);
        assert_eq!(marks("q'[?']' ? [?]", Syntax { q_quotes: true, bracket_names: true, ..plain }), [8]);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn any_text_stays_inside_its_quotes(text in r#"['"\\$;?#*/\[\]`eqé \n-]{0,12}"#, flags: [bool; 7]) {
            let [backslashes, dollar_quotes, q_quotes, backtick_names, bracket_names, hash_comments, nested_comments] = flags;
            let syntax =
                Syntax { backslashes, dollar_quotes, q_quotes, backtick_names, bracket_names, hash_comments, nested_comments };
            let sql = format!("? {} ?; b", Dialect { syntax, ..Dialect::default() }.literal(&text));
            prop_assert_eq!((marks(&sql, syntax).len(), statements(&sql, syntax).len()), (2, 2));
            prop_assert_eq!(tokens(&text, syntax).map(|(_, range)| &text[range]).collect::<String>(), text.as_str());
        }
    }
}
