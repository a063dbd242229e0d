//! The part of the rewriting that concerns single characters: classes, escapes and Unicode properties.

use samovar_plugin_api::{Error, Result};

use super::{Flags, LINE_ENDS, Rewriter, check_depth, push_code};

/// What an escape stands for, where it may be part of a class.
pub(super) enum Member {
    Char(char),
    /// A class, in its brackets.
    Set(String),
}

impl Rewriter<'_> {
    /// The escape that starts with `c`, of those that are also allowed in a class.
    pub(super) fn member(&mut self, c: char) -> Result<Member> {
        let unicode = self.flags.unicode_classes;
        let members = match c.to_ascii_lowercase() {
            'd' | 's' | 'w' if unicode => format!(r"\{}", c.to_ascii_lowercase()),
            'd' => "0-9".to_owned(),
            's' => r"\t-\r\x20".to_owned(),
            'w' => "0-9A-Za-z_".to_owned(),
            'h' => r"\t\x{180E}\p{Zs}".to_owned(),
            'v' => format!(r"\x0B\f{LINE_ENDS}"),
            'p' => {
                let name = if self.eat("{") { self.until('}')? } else { self.take(1)? };
                property(name, self.flags)?
            }
            _ => return self.escaped_char(c).map(Member::Char),
        };
        Ok(Member::Set(format!("[{}{members}]", if c.is_ascii_uppercase() { "^" } else { "" })))
    }

    fn escaped_char(&mut self, c: char) -> Result<char> {
        let hex = |digits: &str| u32::from_str_radix(digits, 16).ok();
        let code = match c {
            'a' => Some(7),
            't' => Some(9),
            'n' => Some(10),
            'f' => Some(12),
            'r' => Some(13),
            'e' => Some(27),
            'c' => Some(u32::from(self.next()?) ^ 64),
            'x' if self.eat("{") => hex(self.until('}')?),
            'x' => hex(self.take(2)?),
            'u' => match hex(self.take(4)?) {
                Some(high @ 0xD800..0xDC00) if self.eat(r"\u") => {
                    hex(self.take(4)?).map(|low| 0x10000 + ((high & 0x3FF) << 10) + (low & 0x3FF))
                }
                code => code,
            },
            '0' => {
                let most = if self.rest.starts_with(['0', '1', '2', '3']) { 3 } else { 2 };
                let count = self.rest.bytes().take(most).take_while(|b| matches!(b, b'0'..=b'7')).count();
                u32::from_str_radix(self.take(count)?, 8).ok()
            }
            _ => (!c.is_ascii_alphanumeric()).then_some(c.into()),
        };
        code.and_then(char::from_u32)
            .ok_or_else(|| Error::new(format!(r"the escape `\{c}` is not valid or not supported")))
    }

    /// The class whose `[` has been read.
    pub(super) fn class(&mut self, depth: usize) -> Result<String> {
        check_depth(depth)?;
        let mut class = String::from(if self.eat("^") { "[^" } else { "[" });
        let start = class.len();
        loop {
            self.skip_comments();
            if class.len() > start && self.eat("]") {
                return Ok(class + "]");
            } else if self.eat("[") {
                class += &self.class(depth + 1)?;
            } else if self.eat("&&") {
                class += "&&";
            } else {
                match self.class_member()? {
                    Member::Set(set) => class += &set,
                    Member::Char(first) => {
                        let last = self.range_end()?.unwrap_or(first);
                        self.push_range(&mut class, first, last);
                    }
                }
            }
        }
    }

    fn class_member(&mut self) -> Result<Member> {
        match self.next()? {
            '\\' => self.next().and_then(|c| self.member(c)),
            c => Ok(Member::Char(c)),
        }
    }

    fn range_end(&mut self) -> Result<Option<char>> {
        if self.rest.starts_with("-]") || self.rest.starts_with("-[") || !self.eat("-") {
            return Ok(None);
        }
        match self.class_member()? {
            Member::Char(last) => Ok(Some(last)),
            Member::Set(_) => Err(Error::new("a range of characters ends in a class")),
        }
    }

    pub(super) fn push_range(&self, class: &mut String, first: char, last: char) {
        push_code(class, first);
        if last != first {
            class.push('-');
            push_code(class, last);
        }
        if self.flags.ignore_case {
            let letters = (first..=last.min('z')).filter(char::is_ascii_alphabetic);
            class.extend(letters.map(|letter| char::from(letter as u8 ^ 0x20)));
        }
    }
}

/// Java's names for classes: the name, its ASCII members if it is a POSIX class, and its Unicode members.
const PROPERTIES: &[(&str, Option<&str>, &str)] = &[
    ("Lower", Some("[:lower:]"), r"\p{Lowercase}"),
    ("Upper", Some("[:upper:]"), r"\p{Uppercase}"),
    ("Alpha", Some("[:alpha:]"), r"\p{Alphabetic}"),
    ("Digit", Some("[:digit:]"), r"\p{Nd}"),
    ("Alnum", Some("[:alnum:]"), r"\p{Alphabetic}\p{Nd}"),
    ("Punct", Some("[:punct:]"), r"\p{P}"),
    ("Graph", Some("[:graph:]"), r"[^\s\p{Cc}\p{Cn}]"),
    ("Print", Some("[:print:]"), r"[^\p{Zl}\p{Zp}\p{Cc}\p{Cn}]"),
    ("Blank", Some("[:blank:]"), r"\t\p{Zs}"),
    ("Cntrl", Some("[:cntrl:]"), r"\p{Cc}"),
    ("XDigit", Some("[:xdigit:]"), r"\p{Nd}\p{Hex_Digit}"),
    ("Space", Some("[:space:]"), r"\s"),
    ("javaLowerCase", None, r"\p{Lowercase}"),
    ("javaUpperCase", None, r"\p{Uppercase}"),
    ("javaLetter", None, r"\p{L}"),
    ("javaDigit", None, r"\p{Nd}"),
    ("javaLetterOrDigit", None, r"\p{L}\p{Nd}"),
    ("javaWhitespace", None, r"\x1C-\x1F[\s&&[^\x{85}\x{A0}\x{2007}\x{202F}]]"),
    ("InBasicLatin", None, r"\x00-\x7F"),
    ("InLatin-1Supplement", None, r"\x{80}-\x{FF}"),
    ("InCombiningDiacriticalMarks", None, r"\x{300}-\x{36F}"),
    ("InGreek", None, r"\x{370}-\x{3FF}"),
    ("InCyrillic", None, r"\x{400}-\x{4FF}"),
    ("InHebrew", None, r"\x{590}-\x{5FF}"),
    ("InArabic", None, r"\x{600}-\x{6FF}"),
    ("InCJKUnifiedIdeographs", None, r"\x{4E00}-\x{9FFF}"),
];

/// The members of `\p{name}`. Categories, scripts and binary properties have the same names in both syntaxes.
fn property(name: &str, flags: Flags) -> Result<String> {
    let bare = name.replace(['_', ' '], "");
    match PROPERTIES.iter().find(|(known, ..)| known.eq_ignore_ascii_case(&bare)) {
        Some((_, Some(ascii), _)) if !flags.unicode_classes => Ok((*ascii).to_owned()),
        Some((.., unicode)) => Ok((*unicode).to_owned()),
        None if name.starts_with("In") => Err(Error::new(format!("the Unicode block `{name}` is not supported"))),
        None => Ok(format!(r"\p{{{}}}", name.strip_prefix("Is").unwrap_or(name))),
    }
}
