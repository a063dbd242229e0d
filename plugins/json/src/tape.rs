//! Checks a JSON text, and lists where its values stand.
//!
//! Nothing is copied or converted, so a number keeps all its digits and a value that no field reads costs only its scan.
//! The grammar is that of RFC 8259, but that a string may hold control characters, which can mean only themselves.

use samovar_plugin_api::Error;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Null,
    Boolean,
    Number,
    /// A string with no backslash.
    Plain,
    Escaped,
    /// A key with no quotes.
    Bare,
    Array,
    Object,
}

/// A value or a key. The items of an array follow its token, as do an object's keys and values by turns.
#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub start: u32,
    pub end: u32,
    /// The first token that is no part of this value. While an array or object is open, the one around it.
    pub next: u32,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    Expected(&'static str),
    TooDeep,
    SecondValue,
}

#[derive(Clone, Copy, Debug)]
pub struct Fault {
    pub at: usize,
    pub cause: Cause,
}

impl Fault {
    pub fn error(self, text: &str) -> Error {
        const SHOWN: usize = 30;
        let rest = &text[text.floor_char_boundary(self.at)..];
        let found = rest[..rest.floor_char_boundary(SHOWN)].split(['\r', '\n']).next().unwrap_or_default();
        match self.cause {
            Cause::Expected(what) if rest.is_empty() => Error::new(format!("the JSON ends where {what} should follow")),
            Cause::Expected(what) => Error::new(format!("the JSON has `{found}` where {what} should be")),
            Cause::TooDeep => {
                Error::new("the JSON is nested deeper than `max-depth`").with_help("if that is right, raise it")
            }
            Cause::SecondValue => Error::new(format!("a second value, `{found}`, follows the JSON document"))
                .with_help("a file with a value on each line is read with `lines = true`"),
        }
    }
}

fn expected<T>(at: usize, what: &'static str) -> Result<T, Fault> {
    Err(Fault { at, cause: Cause::Expected(what) })
}

#[derive(Clone, Copy)]
pub struct Grammar {
    pub max_depth: usize,
    /// It allows surplus commas, none before an item that is no number or word, single quotes, and keys with no quotes.
    pub is_lenient: bool,
}

impl Grammar {
    pub const STRICT: Self = Self { max_depth: usize::MAX, is_lenient: false };
}

const NONE: u32 = u32::MAX;
/// A 1 in each byte.
const ONES: u64 = u64::MAX / 255;

/// Puts the tokens of `text`, which is shorter than 4 GiB, in place of `tokens`. After a fault they are those of the
/// text before it, as if all that was open had ended there.
pub fn tokenize(text: &str, grammar: Grammar, tokens: &mut Vec<Token>) -> Result<(), Fault> {
    tokens.clear();
    let mut open = NONE;
    scan(text.as_bytes(), grammar, tokens, &mut open).inspect_err(|fault| {
        while open != NONE {
            open = close(tokens, open, fault.at);
        }
    })
}

#[inline]
fn close(tokens: &mut [Token], open: u32, end: usize) -> u32 {
    let len = tokens.len() as u32;
    let token = &mut tokens[open as usize];
    token.end = end as u32;
    std::mem::replace(&mut token.next, len)
}

#[inline(always)]
fn push(tokens: &mut Vec<Token>, start: usize, (end, kind): (usize, Kind)) -> usize {
    tokens.push(Token { start: start as u32, end: end as u32, next: tokens.len() as u32 + 1, kind });
    end
}

#[inline]
fn scan(bytes: &[u8], grammar: Grammar, tokens: &mut Vec<Token>, open: &mut u32) -> Result<(), Fault> {
    let (mut at, mut depth, mut in_object) = (0, 0, false);
    let closes = |at: &mut usize, in_object: bool| {
        while grammar.is_lenient && peek(bytes, at) == b',' {
            *at += 1;
        }
        peek(bytes, at) == if in_object { b'}' } else { b']' }
    };
    loop {
        if in_object {
            let key = match peek(bytes, &mut at) {
                b'"' => string(bytes, at)?,
                _ if grammar.is_lenient => loose_string(bytes, at)?,
                _ => return expected(at, "a key in double quotes"),
            };
            at = push(tokens, at, key);
            if peek(bytes, &mut at) != b':' {
                return expected(at, "`:`");
            }
            at += 1;
        }
        match peek(bytes, &mut at) {
            b'"' => at = push(tokens, at, string(bytes, at)?),
            b'\'' if grammar.is_lenient => at = push(tokens, at, loose_string(bytes, at)?),
            b'-' | b'0'..=b'9' => at = push(tokens, at, (number(bytes, at)?, Kind::Number)),
            bracket @ (b'{' | b'[') => {
                if depth == grammar.max_depth {
                    return Err(Fault { at, cause: Cause::TooDeep });
                }
                (depth, in_object) = (depth + 1, bracket == b'{');
                let (kind, next) = (if in_object { Kind::Object } else { Kind::Array }, *open);
                *open = tokens.len() as u32;
                tokens.push(Token { start: at as u32, end: 0, next, kind });
                at += 1;
                if !closes(&mut at, in_object) {
                    continue;
                }
            }
            _ => at = push(tokens, at, word(bytes, at)?),
        }
        loop {
            match (peek(bytes, &mut at), in_object) {
                _ if depth == 0 && at == bytes.len() => return Ok(()),
                (b'{' | b'[', _) if depth == 0 => return Err(Fault { at, cause: Cause::SecondValue }),
                _ if depth == 0 => return expected(at, "its end"),
                (b',', _) => {
                    at += 1;
                    if !(grammar.is_lenient && closes(&mut at, in_object)) {
                        break;
                    }
                }
                (b'{' | b'[' | b'"', false) if grammar.is_lenient => break,
                (b'}', true) | (b']', false) => {
                    (at, depth) = (at + 1, depth - 1);
                    *open = close(tokens, *open, at);
                    in_object = tokens.get(*open as usize).is_some_and(|token| token.kind == Kind::Object);
                }
                (_, true) => return expected(at, "`,` or `}`"),
                (_, false) => return expected(at, "`,` or `]`"),
            }
        }
    }
}

/// Passes over white space, and gives the byte after it, or 0 at the end.
#[inline(always)]
fn peek(bytes: &[u8], at: &mut usize) -> u8 {
    loop {
        match bytes.get(*at) {
            Some(&byte) if byte > b' ' => return byte,
            Some(b' ' | b'\n' | b'\r' | b'\t') => *at += 1,
            _ => return 0,
        }
    }
}

/// The first quote or backslash from `at`, or else the end.
#[inline(always)]
fn stop_in_string(bytes: &[u8], mut at: usize) -> usize {
    let stops = |word: &[u8; 8]| {
        let (word, zeros) = (u64::from_le_bytes(*word), |word: u64| word.wrapping_sub(ONES) & !word);
        (zeros(word ^ (ONES * b'"' as u64)) | zeros(word ^ (ONES * b'\\' as u64))) & (ONES << 7)
    };
    // Most strings end within two words, so the branch is well predicted.
    while let ([low, high, ..], _) = bytes[at..].as_chunks() {
        let found = u128::from(stops(low)) | u128::from(stops(high)) << 64;
        if found != 0 {
            return at + found.trailing_zeros() as usize / 8;
        }
        at += 16;
    }
    at + bytes[at..].iter().take_while(|byte| !matches!(byte, b'"' | b'\\')).count()
}

#[inline(always)]
fn string(bytes: &[u8], start: usize) -> Result<(usize, Kind), Fault> {
    let at = stop_in_string(bytes, start + 1);
    if bytes.get(at) == Some(&b'"') { Ok((at + 1, Kind::Plain)) } else { escaped_string(bytes, at) }
}

fn escaped_string(bytes: &[u8], mut at: usize) -> Result<(usize, Kind), Fault> {
    loop {
        let len = match bytes[at..] {
            [] => return expected(at, "a closing quote"),
            [b'"', ..] => return Ok((at + 1, Kind::Escaped)),
            [_, b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
            [_, b'u', a, b, c, d, ..] if [a, b, c, d].iter().all(u8::is_ascii_hexdigit) => 6,
            _ => return expected(at, r"an escape such as `\\`"),
        };
        at = stop_in_string(bytes, at + len);
    }
}

/// One in single quotes, or a key with none.
#[cold]
fn loose_string(bytes: &[u8], start: usize) -> Result<(usize, Kind), Fault> {
    if bytes.get(start) != Some(&b'\'') {
        let belongs = |byte: &&u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_-.$".contains(byte);
        let len = bytes[start..].iter().take_while(belongs).count();
        return if len == 0 { expected(start, "a key") } else { Ok((start + len, Kind::Bare)) };
    }
    let mut at = start + 1;
    loop {
        match bytes.get(at) {
            None => return expected(bytes.len(), "a closing quote"),
            Some(b'\'') => return Ok((at + 1, Kind::Escaped)),
            Some(byte) => at += 1 + usize::from(*byte == b'\\'),
        }
    }
}

#[inline(always)]
fn leading_digits(bytes: &[u8]) -> usize {
    let word = bytes.first_chunk().map(|word| u64::from_le_bytes(*word) ^ (ONES * b'0' as u64));
    match word.map_or(0, |word| (word.wrapping_add(ONES * (0x80 - 10)) | word) & (ONES << 7)) {
        0 => bytes.iter().take_while(|byte| byte.is_ascii_digit()).count(),
        others => others.trailing_zeros() as usize / 8,
    }
}

#[inline(always)]
fn number(bytes: &[u8], start: usize) -> Result<usize, Fault> {
    let digits = |from: usize| match leading_digits(&bytes[from..]) {
        0 => expected(from, "a digit"),
        count => Ok(from + count),
    };
    let first = start + usize::from(bytes[start] == b'-');
    let mut at = digits(first)?;
    if bytes[first] == b'0' && at > first + 1 {
        return expected(start, "a number with no leading zero");
    }
    if bytes.get(at) == Some(&b'.') {
        at = digits(at + 1)?;
    }
    if let Some(b'e' | b'E') = bytes.get(at) {
        at = digits(at + 1 + usize::from(matches!(bytes.get(at + 1), Some(b'+' | b'-'))))?;
    }
    Ok(at)
}

#[inline]
fn word(bytes: &[u8], at: usize) -> Result<(usize, Kind), Fault> {
    match bytes[at..] {
        [b'n', b'u', b'l', b'l', ..] => Ok((at + 4, Kind::Null)),
        [b't', b'r', b'u', b'e', ..] => Ok((at + 4, Kind::Boolean)),
        [b'f', b'a', b'l', b's', b'e', ..] => Ok((at + 5, Kind::Boolean)),
        _ => expected(at, "a value"),
    }
}

#[cfg(test)]
pub mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::Value;

    use super::*;
    use crate::document::{Document, Node, ROOT};

    pub fn seeded() -> ProptestConfig {
        ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
    }

    pub fn values() -> impl Strategy<Value = Value> {
        let text = r#"[a-c]{0,70}|[a"\\/\n\x01é😀\[\]{},: ]{0,12}"#;
        let scalar = prop_oneof![
            any::<Option<bool>>().prop_map(Value::from),
            any::<i64>().prop_map(Value::from),
            any::<f64>().prop_map(Value::from),
            text.prop_map(Value::from),
        ];
        scalar.prop_recursive(4, 40, 6, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..6).prop_map(Value::from),
                prop::collection::vec((text, inner), 0..6).prop_map(Value::from_iter),
            ]
        })
    }

    fn rebuilt(document: Document, node: Node) -> Value {
        let text = |node| document.string(node).unwrap().into_owned();
        match document.kind(node) {
            Kind::Array => document.children(node).map(|item| rebuilt(document, item)).collect(),
            Kind::Object => document.members(node).map(|(key, value)| (text(key), rebuilt(document, value))).collect(),
            Kind::Plain | Kind::Escaped => text(node).into(),
            _ => document.source(node).parse().unwrap(),
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn the_tokens_hold_what_serde_json_wrote(value in values(), is_pretty: bool, is_lenient: bool) {
            let (text, mut tokens) = (if is_pretty { format!("{value:#}") } else { value.to_string() }, Vec::new());
            tokenize(&text, Grammar { is_lenient, ..Grammar::STRICT }, &mut tokens).unwrap();
            let (document, mut compact) = (Document { text: &text, tokens: &tokens }, String::new());
            document.compact(ROOT, &mut compact, |node, out| out.push_str(document.source(node)));
            prop_assert_eq!(compact, value.to_string());
            prop_assert_eq!(rebuilt(document, ROOT), value);
        }

        #[test]
        fn a_damaged_text_is_judged_as_by_serde_json(
            value in values(), at: prop::sample::Index, cut in 0..3usize, put in r#"[\[\]{},:"\\0e.\-u ]{0,2}"#,
        ) {
            let mut text = value.to_string();
            let start = text.floor_char_boundary(at.index(text.len()));
            text.replace_range(start..text.ceil_char_boundary(start + cut), &put);
            let ours = tokenize(&text, Grammar::STRICT, &mut Vec::new()).map_err(|fault| fault.error(&text));
            prop_assert_eq!(ours.is_ok(), serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok(), "{}", text);
        }
    }
}
