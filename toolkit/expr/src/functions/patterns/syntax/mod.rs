//! Rewrites a Java regular expression in the syntax of the `regex` and `fancy-regex` crates.
//!
//! The two look alike and mean different things: Java's classes and its ignoring of case are ASCII only, it knows five
//! line ends, and `\h`, `\v` and `\<` differ. So flags are applied here, atom by atom, and none is passed on as it is.

mod classes;

use std::fmt::Write;

use samovar_plugin_api::{Error, Result};

use self::classes::Member;

const MAX_DEPTH: usize = 60;
const LINE_ENDS: &str = r"\n\r\x{85}\x{2028}\x{2029}";

/// What is known of the texts that a pattern will search.
#[derive(Clone, Copy, PartialEq)]
pub enum Texts {
    Any,
    /// They are not empty and hold no line end, so `^` and `$` need no look-around.
    OneLine,
}

#[derive(Debug, Default, PartialEq)]
pub struct Rewritten {
    pub source: String,
    /// It uses something that only `fancy-regex` has.
    pub backtracks: bool,
}

pub fn rewrite(pattern: &str, texts: Texts) -> Result<Rewritten> {
    let pattern = unquote(pattern);
    let mut rewriter =
        Rewriter { rest: &pattern, texts, flags: Flags::default(), groups: 0, out: Rewritten::default() };
    rewriter.alternatives(0)?;
    if !rewriter.rest.is_empty() {
        return Err(Error::new("a `)` closes no group"));
    }
    Ok(rewriter.out)
}

/// Turns each `\Q...\E` into escaped characters.
fn unquote(pattern: &str) -> String {
    let mut plain = String::with_capacity(pattern.len());
    let mut rest = pattern;
    while let Some((before, after)) = rest.split_once('\\') {
        plain.push_str(before);
        if let Some(after) = after.strip_prefix('Q') {
            let quoted;
            (quoted, rest) = after.split_once(r"\E").unwrap_or((after, ""));
            quoted.chars().for_each(|c| push_code(&mut plain, c));
        } else {
            let escaped;
            (escaped, rest) = after.split_at(after.ceil_char_boundary(1));
            plain.extend(["\\", escaped]);
        }
    }
    plain + rest
}

fn push_code(out: &mut String, c: char) {
    let _ = write!(out, r"\x{{{:X}}}", u32::from(c));
}

#[derive(Clone, Copy, Default)]
struct Flags {
    ignore_case: bool,
    unicode_case: bool,
    unicode_classes: bool,
    dot_all: bool,
    multiline: bool,
    unix_lines: bool,
    comments: bool,
}

struct Rewriter<'a> {
    rest: &'a str,
    texts: Texts,
    flags: Flags,
    groups: usize,
    out: Rewritten,
}

impl<'a> Rewriter<'a> {
    /// Rewrites up to the `)` of the present group, or to the end.
    fn alternatives(&mut self, depth: usize) -> Result<()> {
        loop {
            self.skip_comments();
            if self.rest.is_empty() || self.rest.starts_with(')') {
                return Ok(());
            }
            match self.next()? {
                '|' => self.emit("|"),
                '(' => self.group(depth + 1)?,
                '[' => {
                    let class = self.class(depth + 1)?;
                    self.emit_set(&class);
                }
                '.' if self.flags.dot_all => self.emit("(?s:.)"),
                '.' => self.emit(&format!("[^{}]", self.line_ends())),
                '^' => self.line_start(),
                '$' => self.line_end(self.flags.multiline),
                '\\' => self.escape()?,
                '{' => {
                    let bounds = self.until('}')?;
                    let is_count = |count: &str| count.bytes().all(|b| b.is_ascii_digit());
                    let (least, most) = bounds.split_once(',').unwrap_or((bounds, ""));
                    if least.is_empty() || !is_count(least) || !is_count(most) {
                        return Err(Error::new("a `{` starts no count of repetitions"));
                    }
                    self.repetition(&format!("{{{bounds}}}"));
                }
                c @ ('*' | '+' | '?') => self.repetition(c.encode_utf8(&mut [0; 4])),
                c => self.emit_char(c),
            }
        }
    }

    fn repetition(&mut self, count: &str) {
        self.emit(count);
        if self.eat("+") {
            self.emit_backtracking("+");
        } else if self.eat("?") {
            self.emit("?");
        }
    }

    fn group(&mut self, depth: usize) -> Result<()> {
        check_depth(depth)?;
        let outer = self.flags;
        if let Some(opening) = ["?=", "?!", "?<=", "?<!", "?>"].into_iter().find(|opening| self.eat(opening)) {
            self.emit_backtracking(&format!("({opening}"));
        } else if self.eat("?<") {
            let name = self.until('>')?;
            self.groups += 1;
            self.emit(&format!("(?<{name}>"));
        } else if self.eat("?") {
            if self.read_flags()? == ')' {
                // These flags last to the end of the group around them.
                return Ok(());
            }
            self.emit("(?:");
        } else {
            self.groups += 1;
            self.emit("(");
        }
        self.alternatives(depth)?;
        self.next()?;
        self.emit(")");
        self.flags = outer;
        Ok(())
    }

    /// Reads inline flags, and returns the `:` or `)` that ends them.
    fn read_flags(&mut self) -> Result<char> {
        let mut on = true;
        loop {
            match self.next()? {
                end @ (':' | ')') => return Ok(end),
                '-' => on = false,
                'i' => self.flags.ignore_case = on,
                'u' => self.flags.unicode_case = on,
                'U' => (self.flags.unicode_classes, self.flags.unicode_case) = (on, on),
                's' => self.flags.dot_all = on,
                'm' => self.flags.multiline = on,
                'd' => self.flags.unix_lines = on,
                'x' => self.flags.comments = on,
                c => return Err(Error::new(format!("`{c}` is no flag"))),
            }
        }
    }

    fn line_ends(&self) -> &'static str {
        if self.flags.unix_lines { r"\n" } else { LINE_ENDS }
    }

    /// An assertion that holds everywhere but between the two halves of a CRLF.
    fn outside_crlf(&self) -> &'static str {
        if self.flags.unix_lines { "" } else { r"(?!(?<=\r)\n)" }
    }

    fn line_start(&mut self) {
        if !self.flags.multiline || self.texts == Texts::OneLine {
            return self.emit(r"\A");
        }
        self.emit_backtracking(&format!(r"(?:(?:\A|(?<=[{}])){}(?!\z))", self.line_ends(), self.outside_crlf()));
    }

    fn line_end(&mut self, of_any_line: bool) {
        let ends = self.line_ends();
        let ahead = match self.texts {
            Texts::OneLine => return self.emit(r"\z"),
            Texts::Any if of_any_line => format!(r"[{ends}]|\z"),
            Texts::Any if self.flags.unix_lines => r"\n?\z".to_owned(),
            Texts::Any => format!(r"(?:\r\n|[{ends}])?\z"),
        };
        self.emit_backtracking(&format!("(?:{}(?={ahead}))", self.outside_crlf()));
    }

    fn escape(&mut self) -> Result<()> {
        match self.next()? {
            c @ ('A' | 'z' | 'b' | 'B') => self.emit(&format!(r"\{c}")),
            'Z' => self.line_end(false),
            'R' => self.emit(&format!(r"(?:\r\n|[\x0B\f{LINE_ENDS}])")),
            'k' if self.eat("<") => {
                let name = self.until('>')?;
                self.back_reference(name);
            }
            first @ '1'..='9' => {
                // Further digits belong to the number only while there is such a group.
                let mut number = first as usize - '0' as usize;
                while let Some(digit) = self.rest.chars().next().and_then(|c| c.to_digit(10))
                    && number * 10 + digit as usize <= self.groups
                {
                    number = number * 10 + digit as usize;
                    self.next()?;
                }
                self.back_reference(&number.to_string());
            }
            c => match self.member(c)? {
                Member::Char(c) => self.emit_char(c),
                Member::Set(set) => self.emit(&set),
            },
        }
        Ok(())
    }

    fn back_reference(&mut self, group: &str) {
        let flag = if self.flags.ignore_case { "i" } else { "" };
        self.emit_backtracking(&format!(r"(?{flag}:\k<{group}>)"));
    }

    fn emit_char(&mut self, c: char) {
        let mut class = String::from("[");
        self.push_range(&mut class, c, c);
        self.emit_set(&(class + "]"));
    }

    fn emit_set(&mut self, set: &str) {
        if self.flags.ignore_case && self.flags.unicode_case {
            self.out.source.extend(["(?i:", set, ")"]);
        } else {
            self.emit(set);
        }
    }

    fn emit(&mut self, source: &str) {
        self.out.source.push_str(source);
    }

    fn emit_backtracking(&mut self, source: &str) {
        self.out.backtracks = true;
        self.emit(source);
    }

    fn skip_comments(&mut self) {
        while self.flags.comments {
            self.rest = self.rest.trim_start_matches([' ', '\t', '\n', '\x0B', '\x0C', '\r']);
            if !self.eat("#") {
                break;
            }
            self.rest = self.rest.trim_start_matches(|c| c != '\n' && c != '\r');
        }
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Result<char> {
        let c = self.rest.chars().next().ok_or_else(cut_short)?;
        self.rest = &self.rest[c.len_utf8()..];
        Ok(c)
    }

    fn take(&mut self, bytes: usize) -> Result<&'a str> {
        let taken;
        (taken, self.rest) = self.rest.split_at_checked(bytes).ok_or_else(cut_short)?;
        Ok(taken)
    }

    fn until(&mut self, end: char) -> Result<&'a str> {
        let taken;
        (taken, self.rest) = self.rest.split_once(end).ok_or_else(cut_short)?;
        Ok(taken)
    }
}

fn cut_short() -> Error {
    Error::new("it ends inside a group, a class or an escape")
}

fn check_depth(depth: usize) -> Result<()> {
    if depth > MAX_DEPTH {
        return Err(Error::new(format!("its groups and classes nest more than {MAX_DEPTH} deep")));
    }
    Ok(())
}
