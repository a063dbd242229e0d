//! Cuts a file into parts that can be parsed on any core.

use samovar_plugin_api::{Error, Result};
use samovar_reading::{Decoded, PIECE_BYTES, count_lines};

use super::brackets::{Approach, Brackets};

/// A buffer that outgrows this gets all the room that it may need, so that it is never held twice while it is copied.
const LARGE: usize = 8 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Holds {
    /// A document on each line.
    Lines,
    Document,
    /// Some items of the array that has the rows, in brackets.
    Items,
    /// The document, with that array empty.
    Frame,
}

pub struct Part {
    pub holds: Holds,
    pub text: Vec<u8>,
    pub first_line: u64,
    /// An offset, and the count of the file's lines that are left out there.
    pub gap: (usize, u64),
    pub is_last: bool,
}

impl Part {
    pub fn line_at(&self, text: &[u8], offset: usize) -> u64 {
        self.first_line + count_lines(&text[..offset]) + if offset >= self.gap.0 { self.gap.1 } else { 0 }
    }
}

pub enum Cutting {
    Lines,
    /// Nothing has been cut yet. If the keys of an array are given, it can be cut.
    Document(Option<Vec<String>>),
    Items(Brackets),
    Frame,
    Done,
}

pub struct Parts {
    input: Decoded,
    name: String,
    cutting: Cutting,
    max_mib: usize,
    /// What has been read and not given, which starts on `line`.
    text: Vec<u8>,
    line: u64,
    has_ended: bool,
    /// What precedes the array that is being cut.
    head: Vec<u8>,
}

impl Parts {
    pub fn new(input: Decoded, name: String, cutting: Cutting, max_mib: usize) -> Self {
        Self { input, name, cutting, max_mib, text: Vec::new(), line: 1, has_ended: false, head: Vec::new() }
    }

    fn read_on(&mut self) -> Result<()> {
        let most = self.max_mib << 20;
        if self.head.len() + self.text.len() > most {
            let (what, help) = match self.cutting {
                Cutting::Lines => ("the line", "if that is right"),
                Cutting::Items(_) => ("an item of the array", "if no quote or bracket is missing"),
                _ => ("the document", "take the rows from one array, as with `rows = \"$.orders[*]\"`; failing that"),
            };
            let error = Error::new(format!("{what} is larger than the {} MiB that may be held whole", self.max_mib));
            return Err(error.with_help(format!("{help}, raise `max-document-mib`")).with_place(&self.name, self.line));
        }
        if self.text.len() > LARGE {
            self.text.reserve_exact(most + 2 * PIECE_BYTES - self.text.len());
        }
        let appended = self.input.append(&mut self.text, PIECE_BYTES);
        self.has_ended = appended.map_err(|error| error.with_place(&self.name, self.line + count_lines(&self.text)))?;
        Ok(())
    }

    /// Reads on until `find` finds something in the text, or the file ends.
    fn seek(&mut self, mut find: impl FnMut(&[u8]) -> Option<usize>) -> Result<Option<usize>> {
        loop {
            match find(&self.text) {
                None if !self.has_ended => self.read_on()?,
                found => return Ok(found),
            }
        }
    }

    /// Gives the text before `end`, or all that is left.
    fn take(&mut self, holds: Holds, end: Option<usize>) -> Part {
        let mut rest = Vec::new();
        match end {
            Some(end) => {
                rest.reserve(self.text.len() - end + PIECE_BYTES + PIECE_BYTES / 8);
                rest.extend(self.text.drain(end..));
            }
            None => self.cutting = Cutting::Done,
        }
        let (text, first_line) = (std::mem::replace(&mut self.text, rest), self.line);
        self.line += count_lines(&text);
        Part { holds, text, first_line, gap: (0, 0), is_last: end.is_none() }
    }

    fn cut(&mut self) -> Result<Option<Part>> {
        Ok(Some(match &mut self.cutting {
            Cutting::Done => return Ok(None),
            Cutting::Lines => {
                let mut searched = 0;
                let end = self.seek(|text| {
                    let from = std::mem::replace(&mut searched, text.len());
                    memchr::memrchr(b'\n', &text[from..]).map(|at| from + at + 1)
                })?;
                self.take(Holds::Lines, end.filter(|_| !self.has_ended))
            }
            Cutting::Document(keys) => {
                let (keys, mut approach) = (keys.take(), Approach::default());
                match self.seek(|text| approach.find(text, keys.as_ref()?))?.filter(|_| !self.has_ended) {
                    None => self.take(Holds::Document, None),
                    Some(start) => {
                        self.head = self.take(Holds::Frame, Some(start)).text;
                        self.cutting = Cutting::Items(Brackets::after_opening());
                        return self.cut();
                    }
                }
            }
            Cutting::Items(brackets) => {
                let mut brackets = std::mem::replace(brackets, Brackets::after_opening());
                let Some(end) = self.seek(|text| brackets.find_cut(text, PIECE_BYTES * 7 / 8))? else {
                    let mut unended = self.take(Holds::Items, None);
                    unended.text[0] = b'[';
                    return Ok(Some(unended));
                };
                let (mut part, is_comma) = (self.take(Holds::Items, Some(end)), self.text[0] == b',');
                let is_blank = |text: &[u8]| text.iter().all(u8::is_ascii_whitespace);
                // A comma with no item on one side stays, for the parser to refuse.
                if is_blank(&part.text[1..]) && (is_comma || part.text[0] == b',') {
                    part.text.push(b',');
                }
                part.text[0] = b'[';
                part.text.push(b']');
                if !is_comma {
                    self.cutting = Cutting::Frame;
                }
                part
            }
            Cutting::Frame => {
                self.seek(|_| None)?;
                let gap = (self.head.len() + 1, self.line - 1 - count_lines(&self.head));
                let text = [&self.head, &b"["[..], &self.text].concat();
                Part { text, first_line: 1, gap, ..self.take(Holds::Frame, None) }
            }
        }))
    }
}

impl Iterator for Parts {
    type Item = Result<Part>;

    fn next(&mut self) -> Option<Result<Part>> {
        self.cut().inspect_err(|_| self.cutting = Cutting::Done).transpose()
    }
}
