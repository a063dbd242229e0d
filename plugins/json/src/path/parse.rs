//! Reads a path as the user wrote it.

use std::cmp::Ordering::{Equal, Greater, Less};

use regex::Regex;
use samovar_plugin_api::{Error, Result};

use super::filter::{Filter, Operand, Operator, Pattern, Value};
use super::{Path, Segment};
use crate::strings::unescape;

/// The most segments of a path, and levels of a filter. Both are followed by recursion.
const MAX_DEPTH: usize = 100;

/// One that starts another comes after it.
const OPERATORS: [(&str, Operator); 11] = [
    ("==", Operator::Equal),
    ("!=", Operator::Unequal),
    ("<=", Operator::Ordered(Less, Equal)),
    (">=", Operator::Ordered(Greater, Equal)),
    ("<", Operator::Ordered(Less, Less)),
    (">", Operator::Ordered(Greater, Greater)),
    ("in", Operator::In),
    ("nin", Operator::NotIn),
    ("contains", Operator::Contains),
    ("size", Operator::Size),
    ("empty", Operator::Empty),
];

impl Path {
    /// The `$` or `@` at its start may be left out.
    pub fn parse(text: &str) -> Result<Self> {
        let rest = text.trim().trim_start_matches('^');
        let ups = text.trim().len() - rest.len();
        let is_bare = |rest: &str| !rest.is_empty() && !rest.starts_with(['.', '[']);
        let rest = rest.strip_prefix(['$', '@']).filter(|rest| !is_bare(rest)).unwrap_or(rest);
        let rest = if is_bare(rest) { &format!(".{rest}") } else { rest };
        let mut parser = Parser { rest, depth: 0 };
        let path =
            parser.path().and_then(|path| if parser.rest.is_empty() { Ok(path) } else { parser.fail("its end") });
        path.map(|path| Self { ups, ..path }).map_err(|error| error.with_value(text))
    }
}

struct Parser<'a> {
    rest: &'a str,
    /// It is 0 outside filters.
    depth: usize,
}

impl<'a> Parser<'a> {
    fn fail<T>(&self, expected: &str) -> Result<T> {
        Err(Error::new(match self.rest {
            "" => format!("the JSON path ends where {expected} should follow"),
            rest => format!("the JSON path has `{rest}` where {expected} should be"),
        }))
    }

    /// Takes `token` if it comes next, after any spaces.
    fn eat(&mut self, token: &str) -> bool {
        let rest = self.rest.trim_start();
        let is_next = rest.get(..token.len()).is_some_and(|start| start.eq_ignore_ascii_case(token));
        self.rest = if is_next { &rest[token.len()..] } else { self.rest };
        is_next
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { self.fail(&format!("`{token}`")) }
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.find(|c| !belongs(c)).unwrap_or(self.rest.len()));
        taken
    }

    fn list<T>(&mut self, between: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(between) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn path(&mut self) -> Result<Path> {
        let mut path = Path::default();
        while self.rest.starts_with(['.', '[']) && path.segments.len() < MAX_DEPTH {
            let is_below = self.take_while(|c| c == '.').len() > 1;
            let ends = if self.depth == 0 { ".[" } else { ".[]()<>=!&|, \t\r\n" };
            let segment = match self.take_while(|c| !ends.contains(c)) {
                "" if self.eat("[") => self.bracketed()?,
                "" if self.rest.is_empty() && !is_below => break,
                "" => return self.fail("a key"),
                "*" => Segment::All,
                name if self.eat("()") || name.ends_with("()") => {
                    if is_below || !["length", "size"].contains(&name.trim_end_matches("()")) {
                        return Err(Error::new("the only function of a JSON path that is supported is `.length()`"));
                    }
                    return Ok(Path { counts: true, ..path });
                }
                name => Segment::Key(name.to_owned()),
            };
            path.segments.push(if is_below { Segment::Below(Box::new(segment)) } else { segment });
        }
        Ok(path)
    }

    fn bracketed(&mut self) -> Result<Segment> {
        let segment = if self.eat("*") {
            Segment::All
        } else if self.eat("?") {
            Segment::Where(self.alternatives()?)
        } else if self.rest.trim_start().starts_with(['\'', '"']) {
            let mut keys = self.list(",", Self::string)?;
            if keys.len() == 1 { Segment::Key(keys.remove(0)) } else { Segment::AnyOf(keys) }
        } else {
            match (&self.list(",", |parser| Ok(parser.integer()))?[..], self.eat(":")) {
                ([from], true) => Segment::Slice(*from, self.integer()),
                (indexes, false) if !indexes.contains(&None) => {
                    Segment::Indexes(indexes.iter().flatten().copied().collect())
                }
                _ => return self.fail("an index, `*`, `?` or a key in quotes"),
            }
        };
        self.expect("]").map(|()| segment)
    }

    fn integer(&mut self) -> Option<i64> {
        let before = self.rest;
        let integer = self.take_while(|c| c.is_ascii_digit() || "- ".contains(c)).trim().parse().ok();
        self.rest = if integer.is_some() { self.rest } else { before };
        integer
    }

    /// Takes the text up to an `end` that has no backslash before it, and that `end`.
    fn until(&mut self, end: &str) -> Result<&'a str> {
        let mut is_escaped = false;
        let found = self.rest.find(|c: char| {
            let ends = !is_escaped && end.contains(c);
            is_escaped = !is_escaped && c == '\\';
            ends
        });
        let taken;
        (taken, self.rest) = self.rest.split_at(found.unwrap_or(self.rest.len()));
        self.expect(end).map(|()| taken)
    }

    fn string(&mut self) -> Result<String> {
        let Some(quote) = ["'", "\""].into_iter().find(|quote| self.eat(quote)) else { return self.fail("a quote") };
        let mut text = String::new();
        unescape(self.until(quote)?, &mut text).map(|()| text)
    }

    fn deeper<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(Error::new(format!("the JSON path is nested more than {MAX_DEPTH} deep")));
        }
        self.depth += 1;
        parse(self).inspect(|_| self.depth -= 1)
    }

    fn alternatives(&mut self) -> Result<Filter> {
        self.list("||", |parser| parser.list("&&", |parser| parser.deeper(Self::test)).map(Filter::All))
            .map(Filter::Any)
    }

    fn test(&mut self) -> Result<Filter> {
        if self.eat("!") {
            return Ok(Filter::Not(Box::new(self.deeper(Self::test)?)));
        }
        if self.eat("(") {
            let inner = self.alternatives()?;
            return self.expect(")").map(|()| inner);
        }
        let left = self.operand()?;
        if self.eat("=~") {
            return Ok(Filter::Matches(left, self.pattern()?));
        }
        match OPERATORS.into_iter().find(|(token, _)| self.eat(token)) {
            Some((_, operator)) => Ok(Filter::Compare(left, operator, self.operand()?)),
            None if matches!(left, Operand::Literal(_)) => self.fail("a comparison"),
            None => Ok(Filter::Exists(left)),
        }
    }

    fn pattern(&mut self) -> Result<Pattern> {
        self.expect("/")?;
        let (pattern, flags) = (self.until("/")?, self.take_while(|c| "imsx".contains(c)));
        let invalid = |cause| Error::new(format!("the regular expression of the JSON path is not valid: {cause}"));
        Regex::new(&format!("^(?{flags}:{pattern})$")).map(Pattern).map_err(invalid)
    }

    fn operand(&mut self) -> Result<Operand> {
        if self.eat("@") {
            self.path().map(Operand::Here)
        } else if self.eat("$") {
            self.path().map(Operand::Root)
        } else if self.eat("[") {
            let items = self.list(",", Self::literal)?;
            self.expect("]").map(|()| Operand::Literal(Value::List(items)))
        } else {
            self.literal().map(Operand::Literal)
        }
    }

    fn literal(&mut self) -> Result<Value<'static>> {
        let words = [("null", Value::Null), ("true", Value::Boolean(true)), ("false", Value::Boolean(false))];
        self.rest = self.rest.trim_start();
        if let Some((_, value)) = words.into_iter().find(|(word, _)| self.eat(word)) {
            return Ok(value);
        }
        if self.rest.starts_with(['\'', '"']) {
            return Ok(Value::Text(self.string()?.into()));
        }
        let number = Value::number(self.take_while(|c| c.is_ascii_digit() || "+-.eE".contains(c)));
        number.map_or_else(|| self.fail("a value or a path"), Ok)
    }
}
