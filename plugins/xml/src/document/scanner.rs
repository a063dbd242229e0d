//! Finds the tags of a document, and so the places at which it can be cut. It checks only that tags pair up and stay
//! within the limits: the parser sees every byte after it.

use std::ops::Range;

use memchr::{memchr, memmem};

use super::{Fault, Limits, malformed, past_limit};

/// The elements that must not be cut.
#[derive(Clone, Debug, PartialEq)]
pub struct Held {
    /// The root has depth 1. Without one they may be at any depth.
    pub depth: Option<usize>,
    /// Their name, without a prefix.
    pub name: Option<String>,
}

impl Held {
    pub const WHOLE: Self = Self { depth: Some(1), name: None };
    pub const NOTHING: Self = Self { depth: Some(0), name: None };

    fn has(&self, depth: usize, name: &[u8]) -> bool {
        let local = || name.rsplit(|byte| *byte == b':').next();
        self.depth.is_none_or(|own| own == depth)
            && self.name.as_ref().is_none_or(|own| Some(own.as_bytes()) == local())
    }
}

/// What the parser must know beforehand.
#[derive(Clone, Default)]
pub struct Outline {
    pub deepest: usize,
    pub doctype: Range<usize>,
}

pub struct Scanner {
    held: Held,
    limits: Limits,
    /// Where scanning goes on.
    pub at: usize,
    /// The end of the last tag that leaves no held element open, or 0.
    pub safe: usize,
    /// The prolog, and the tags of the elements that are open at `safe`.
    pub head: Vec<u8>,
    /// Their names, in `head`.
    open: Vec<Range<usize>>,
    /// The names of the open held element and of those in it, in the text.
    inside: Vec<Range<usize>>,
    pub outline: Outline,
}

impl Scanner {
    pub fn new(held: Held, limits: Limits) -> Self {
        let (head, open, inside, outline) = Default::default();
        Self { held, limits, at: 0, safe: 0, head, open, inside, outline }
    }

    /// Goes on until the text can be cut at or after `enough`, and tells whether it can. If not, it needs more text.
    pub fn scan(&mut self, text: &[u8], enough: usize) -> Result<bool, Fault> {
        while self.safe < enough || self.open.is_empty() {
            let rest = &text[self.at..];
            self.at += if rest.first() == Some(&b'<') { 0 } else { memchr(b'<', rest).unwrap_or(rest.len()) };
            let Some(len) = self.markup(text)? else {
                return if text.len() > self.limits.bytes() { Err(self.too_large(text)) } else { Ok(false) };
            };
            self.at += len;
        }
        Ok(true)
    }

    /// Takes the markup at `at` and gives its length, unless its end is not in the text.
    fn markup(&mut self, text: &[u8]) -> Result<Option<usize>, Fault> {
        let rest = &text[self.at..];
        Ok(match rest {
            [] | [_] => None,
            [_, b'/', ..] => return self.end_tag(text),
            [_, b'?', ..] => through(rest, 2, b"?>"),
            [_, b'!', b'-', ..] => through(rest, 4, b"-->"),
            [_, b'!', b'[', ..] => through(rest, 3, b"]]>"),
            [_, b'!', ..] => doctype_len(rest).inspect(|len| {
                if self.outline.deepest == 0 && self.outline.doctype.is_empty() {
                    self.outline.doctype = self.at..self.at + len;
                }
            }),
            _ => return self.start_tag(text),
        })
    }

    fn start_tag(&mut self, text: &[u8]) -> Result<Option<usize>, Fault> {
        let name = self.at + 1..self.at + 1 + name_len(&text[self.at + 1..]);
        let (mut end, mut attributes) = (name.end, 0);
        loop {
            match text.get(end) {
                None => return Ok(None),
                Some(b'>') if !name.is_empty() => break,
                Some(b'<') => return Err(self.stray_bracket()),
                Some(_) if name.is_empty() => return Err(self.stray_bracket()),
                Some(quote @ (b'"' | b'\'')) => match memchr::memchr2(*quote, b'<', &text[end + 1..]) {
                    Some(len) if text[end + 1 + len] == b'<' => return Err(self.stray_bracket()),
                    Some(len) => (end, attributes) = (end + len + 2, attributes + 1),
                    None => return Ok(None),
                },
                Some(_) => end += 1,
            }
        }
        let (depth, Limits { max_depth, max_attributes, .. }) = (self.open.len() + self.inside.len() + 1, self.limits);
        if depth > max_depth as usize {
            return Err(Fault(past_limit(format!("elements nest more than {max_depth} deep"), "max-depth"), self.at));
        }
        if attributes > max_attributes {
            let what = format!("an element has more than {max_attributes} attributes");
            return Err(Fault(past_limit(what, "max-attributes"), self.at));
        }
        if self.outline.deepest == 0 {
            self.head = text[..self.at].to_vec();
        }
        self.outline.deepest = self.outline.deepest.max(depth);
        match text[end - 1] {
            b'/' => {}
            _ if !self.inside.is_empty() || self.held.has(depth, &text[name.clone()]) => self.inside.push(name),
            _ => {
                self.open.push(self.head.len() + 1..self.head.len() + 1 + name.len());
                self.head.extend_from_slice(&text[self.at..=end]);
            }
        }
        Ok(Some(self.passed(end + 1)))
    }

    fn end_tag(&mut self, text: &[u8]) -> Result<Option<usize>, Fault> {
        let (rest, open) = (&text[self.at + 2..], self.innermost(text));
        let len = match open {
            Some(open) if rest.get(open.len()) == Some(&b'>') && rest.starts_with(open) => open.len(),
            _ => {
                let Some(len) = memchr(b'>', rest) else { return Ok(None) };
                let name = &rest[..name_len(rest)];
                if open != Some(name) {
                    let open = open.map_or("no element".into(), |open| format!("<{}>", shown(open)));
                    return Err(Fault(malformed(format!("</{}> comes where {open} is open", shown(name))), self.at));
                }
                len
            }
        };
        if self.inside.pop().is_none()
            && let Some(name) = self.open.pop()
        {
            self.head.truncate(name.start - 1);
        }
        Ok(Some(self.passed(self.at + len + 3)))
    }

    /// Notes the end of a tag, and gives its length.
    fn passed(&mut self, end: usize) -> usize {
        if self.inside.is_empty() {
            self.safe = end;
        }
        end - self.at
    }

    fn innermost<'a>(&'a self, text: &'a [u8]) -> Option<&'a [u8]> {
        let held = self.inside.last().map(|name| &text[name.clone()]);
        held.or_else(|| self.open.last().map(|name| &self.head[name.clone()]))
    }

    /// Fails unless the document can end with `text`, which has been scanned.
    pub fn end(&self, text: &[u8]) -> Result<(), Fault> {
        match self.innermost(text) {
            Some(open) => Err(Fault(malformed(format!("it ends before </{}>", shown(open))), self.at)),
            None if self.outline.deepest == 0 => Err(Fault(malformed("it has no element"), 0)),
            None => Ok(()),
        }
    }

    /// Makes `text` a whole document that ends at `safe`.
    pub fn close(&self, text: &mut Vec<u8>) {
        text.truncate(self.safe);
        for name in self.open.iter().rev() {
            text.extend([b"</", &self.head[name.clone()], b">"].into_iter().flatten());
        }
    }

    fn stray_bracket(&self) -> Fault {
        Fault(malformed("a tag is not whole").with_help("a `<` in a text or an attribute is written `&lt;`"), self.at)
    }

    fn too_large(&self, text: &[u8]) -> Fault {
        let (what, at) = match self.inside.first() {
            Some(name) => (format!("the paths need all of <{}>, which", shown(&text[name.clone()])), name.start),
            None => ("a text or a tag".into(), self.safe),
        };
        Fault(past_limit(format!("{what} is larger than {} MiB", self.limits.bytes() >> 20), "max-document-mib"), at)
    }
}

pub fn name_len(text: &[u8]) -> usize {
    text.iter().position(|byte| matches!(byte, 0..=b' ' | b'>' | b'/' | b'=' | b'<')).unwrap_or(text.len())
}

fn shown(name: &[u8]) -> String {
    String::from_utf8_lossy(&name[..name.len().min(100)]).into()
}

/// The length of `text` up to and with the first `end` after `from`.
fn through(text: &[u8], from: usize, end: &[u8]) -> Option<usize> {
    Some(from + memmem::find(text.get(from..)?, end)? + end.len())
}

/// The length of the literal, comment or instruction with which a part of a doctype starts, or else 1.
pub fn token_len(text: &[u8]) -> Option<usize> {
    match text {
        [] => None,
        [b'"' | b'\'', ..] => through(text, 1, &text[..1]),
        [b'<', b'!', b'-', ..] => through(text, 4, b"-->"),
        [b'<', b'?', ..] => through(text, 2, b"?>"),
        _ => Some(1),
    }
}

fn doctype_len(text: &[u8]) -> Option<usize> {
    let (mut at, mut is_in_subset) = (2, false);
    loop {
        match text.get(at)? {
            b'>' if !is_in_subset => return Some(at + 1),
            bracket @ (b'[' | b']') => is_in_subset = *bracket == b'[',
            _ => {}
        }
        at += token_len(&text[at..])?;
    }
}
