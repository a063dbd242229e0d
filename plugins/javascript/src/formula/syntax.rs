//! Parses a formula.

use std::ops::Range;

use samovar_plugin_api::{Error, Result};

use crate::source::Source;

/// From the loosest. All run from left to right, and a sign or a `%` binds tighter than any.
const LEVELS: [&[&str]; 5] = [&["<>", "<=", ">=", "=", "<", ">"], &["&"], &["+", "-"], &["*", "/"], &["^"]];

#[derive(Debug)]
pub struct Node {
    pub term: Term,
    pub operands: Vec<Node>,
    pub span: Range<usize>,
    height: usize,
}

#[derive(Debug, PartialEq)]
pub enum Term {
    /// As it is written.
    Number(String),
    Text(String),
    Field(String),
    /// The word `null`, or an argument that is left out.
    Nothing,
    Negative,
    Percent,
    Infix(&'static str),
    /// The function's name, in capitals.
    Call(String),
}

pub fn parse(source: Source) -> Result<Node> {
    let mut parser = Parser { source, at: 0, depth: 0 };
    parser.take("=");
    let node = parser.expression(0)?;
    if parser.rest().is_empty() { Ok(node) } else { Err(parser.expected("an operator")) }
}

struct Parser<'a> {
    source: Source<'a>,
    at: usize,
    /// How many operands are open. Brackets inside texts can hide these from [`Source::new`].
    depth: usize,
}

impl<'a> Parser<'a> {
    /// What follows the spaces and comments.
    fn rest(&mut self) -> &'a str {
        let mut rest = &self.source.text[self.at..];
        loop {
            rest = rest.trim_start_matches(|character| character <= ' ');
            match rest.strip_prefix("--").and_then(|comment| comment.split_once(['\n', '\r'])) {
                Some((_, after)) => rest = after,
                None => break,
            }
        }
        self.at = self.source.text.len() - rest.len();
        rest
    }

    fn take(&mut self, token: &str) -> bool {
        let is_next = self.rest().starts_with(token);
        self.at += if is_next { token.len() } else { 0 };
        is_next
    }

    fn expected(&mut self, what: &str) -> Error {
        let next = self.rest().chars().next();
        let error = match next {
            Some(',') => Error::new(format!("{what} is expected here")).with_help("arguments are separated by `;`"),
            Some(_) => Error::new(format!("{what} is expected here")),
            None => Error::new(format!("the formula ends where {what} is expected")),
        };
        self.source.locate(error, self.at..self.at + next.map_or(0, char::len_utf8))
    }

    fn node(&self, term: Term, operands: Vec<Node>, span: Range<usize>) -> Result<Node> {
        let height = operands.iter().map(|operand| operand.height).max().unwrap_or(0) + 1;
        self.source.check_depth(height, span.clone())?;
        Ok(Node { term, operands, span, height })
    }

    fn expression(&mut self, level: usize) -> Result<Node> {
        let Some(operators) = LEVELS.get(level) else { return self.operand() };
        let mut left = self.expression(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.take(operator)) {
            let right = self.expression(level + 1)?;
            let span = left.span.start..right.span.end;
            left = self.node(Term::Infix(operator), vec![left, right], span)?;
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Node> {
        self.rest();
        let start = self.at;
        self.depth += 1;
        self.source.check_depth(self.depth, start..start)?;
        let is_negative = !self.take("+") && self.take("-");
        let mut node = self.primary()?;
        if self.take("%") {
            node = self.node(Term::Percent, vec![node], start..self.at)?;
        }
        self.depth -= 1;
        let span = start..node.span.end;
        if is_negative { self.node(Term::Negative, vec![node], span) } else { Ok(node) }
    }

    fn primary(&mut self) -> Result<Node> {
        let (rest, start) = (self.rest(), self.at);
        let (term, operands) = match rest.as_bytes() {
            [b'(', ..] => {
                self.at += 1;
                let inner = self.expression(0)?;
                return if self.take(")") {
                    Ok(Node { span: start..self.at, ..inner })
                } else {
                    Err(self.expected("`)`"))
                };
            }
            [b'"', ..] => (Term::Text(self.text()?), Vec::new()),
            [b'[', ..] => (Term::Field(self.field()?), Vec::new()),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Term::Number(self.number().to_owned()), Vec::new()),
            [first, ..] if first.is_ascii_alphabetic() => self.word()?,
            [b'{', ..] => return Err(self.source.locate(Error::new("an array is not supported"), start..start + 1)),
            _ => return Err(self.expected("a value")),
        };
        self.node(term, operands, start..self.at)
    }

    fn text(&mut self) -> Result<String> {
        let (start, mut pieces) = (self.at, Vec::new());
        while let Some(rest) = self.source.text[self.at..].strip_prefix('"') {
            let unclosed = || self.source.locate(Error::new("the text has no closing quote"), start..start + 1);
            let (piece, _) = rest.split_once('"').ok_or_else(unclosed)?;
            pieces.push(piece);
            self.at += piece.len() + 2;
        }
        Ok(pieces.join("\""))
    }

    fn field(&mut self) -> Result<String> {
        self.at += 1;
        let rest = &self.source.text[self.at..];
        let name = if rest.starts_with('"') {
            self.text()?
        } else {
            let name = rest.split(']').next().unwrap_or(rest);
            self.at += name.len();
            name.to_owned()
        };
        if self.take("]") { Ok(name) } else { Err(self.expected("`]`")) }
    }

    fn number(&mut self) -> &'a str {
        let rest = &self.source.text[self.at..];
        let digits = |from: usize| rest[from..].bytes().take_while(u8::is_ascii_digit).count();
        let mut length = digits(0);
        for openings in [&["."][..], &["e+", "e-", "E+", "E-", "e", "E"]] {
            let opening = openings.iter().find(|opening| rest[length..].starts_with(**opening));
            let after = opening.map(|opening| length + opening.len()).filter(|after| digits(*after) > 0);
            length = after.map_or(length, |after| after + digits(after));
        }
        self.at += length;
        &rest[..length]
    }

    fn word(&mut self) -> Result<(Term, Vec<Node>)> {
        let (start, rest) = (self.at, &self.source.text[self.at..]);
        let word =
            &rest[..rest.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(byte)).count()];
        self.at += word.len();
        let name = word.to_ascii_uppercase();
        if !self.take("(") {
            let error = Error::new(format!("`{word}` is neither a field nor a call"));
            let error = error.with_help(format!("a field is written as `[{word}]`, and a call as `{name}()`"));
            let error = self.source.locate(error, start..start + word.len());
            return if name == "NULL" { Ok((Term::Nothing, Vec::new())) } else { Err(error) };
        }
        let mut arguments = Vec::new();
        while !self.take(")") {
            if !arguments.is_empty() && !self.take(";") {
                return Err(self.expected("`;` or `)`"));
            }
            arguments.push(match self.rest().starts_with([';', ')']) {
                true => self.node(Term::Nothing, Vec::new(), self.at..self.at + 1)?,
                false => self.expression(0)?,
            });
        }
        Ok((Term::Call(name), arguments))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each term, after its operands.
    fn order(node: &Node) -> String {
        let operands: String = node.operands.iter().map(order).collect();
        match &node.term {
            Term::Number(text) | Term::Text(text) | Term::Field(text) | Term::Call(text) => {
                format!("{operands}{text} ")
            }
            Term::Infix(operator) => format!("{operands}{operator} "),
            other => format!("{operands}{other:?} "),
        }
    }

    #[test]
    fn operators_bind_as_in_a_spreadsheet() {
        for (formula, expected) in [
            ("=1 + 2 * 3 & 4 <= .5e-1", "1 2 3 * + 4 & .5e-1 <= "),
            ("-2 ^ 3 ^ 4%", "2 Negative 3 ^ 4 Percent ^ "),
            ("1--2", "1 2 Negative - "),
            ("if([a b]; -- why\n\"x\"\"y\"; )", "a b x\"y Nothing IF "),
            ("[\"size (cm)\"] <> null", "size (cm) Nothing <> "),
        ] {
            assert_eq!(order(&parse(Source::new(formula, "formula").unwrap()).unwrap()), expected);
        }
    }

    #[test]
    fn no_short_text_breaks_the_parser() {
        let pieces = ["(", ")", "[", "]", "\"", "1", ".", "e", "-", "%", ";", "é", "\n"];
        for number in 0..pieces.len().pow(4) {
            let text: String = (0..4).map(|place| pieces[number / pieces.len().pow(place) % pieces.len()]).collect();
            match parse(Source::new(&text, "formula").unwrap()) {
                Ok(node) => assert!(text.get(node.span).is_some(), "{text}"),
                Err(error) => assert!(error.excerpt.is_some(), "{text}"),
            }
        }
    }
}
