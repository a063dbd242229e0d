//! Reads the parts of files, and documents that stand in a field.

use std::sync::{Arc, mpsc};

use parking_lot::Mutex;
use samovar_plugin_api::{Error, Result};
use samovar_reading::{
    Decoded, Documents, Format, Gathered, Gathering, Listed, Opened, Pieces, ReadField, Records, Spans, piece,
    undecodable,
};
use samovar_toolkit::encoding::{Encoding, EncodingCheck};

use super::parts::{Cutting, Holds, Part, Parts};
use super::selection::{Scratch, Selection, Sink, Tally, paired_len};
use crate::document::Document;
use crate::tape::{Grammar, Token, tokenize};

/// How files are read, whatever is taken from them.
#[derive(Clone)]
pub struct Syntax {
    pub lines: bool,
    pub encoding: Encoding,
    pub encoding_check: EncodingCheck,
    pub grammar: Grammar,
    pub max_mib: usize,
}

impl Syntax {
    pub fn parts(&self, opened: Opened, streamed: Option<Vec<String>>) -> Parts {
        let (name, cutting) =
            (opened.name.clone(), if self.lines { Cutting::Lines } else { Cutting::Document(streamed) });
        Parts::new(Decoded::new(opened, &self.encoding), name, cutting, self.max_mib)
    }

    /// Calls `visit` with each document of a part and its text. Only a bad line is passed on: other faults end the file.
    pub fn each_document(
        &self,
        (part, name): (&Part, &str),
        text: &str,
        mut visit: impl FnMut(&str, Result<Document>) -> Result<()>,
    ) -> Result<()> {
        let mut tokens = Vec::new();
        let placed = |error: Error, at: usize| error.with_place(name, part.line_at(text.as_bytes(), at));
        if part.holds != Holds::Lines {
            tokenize(text, self.grammar, &mut tokens).map_err(|fault| placed(fault.error(text), fault.at))?;
            return visit(text, Ok(Document { text, tokens: &tokens })).map_err(|error| placed(error, 0));
        }
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]) {
            let line = text[start..end].trim_ascii();
            if !line.is_empty() {
                visit(line, self.parse(line, &mut tokens)).map_err(|error| placed(error, start))?;
            }
            start = end + 1;
        }
        Ok(())
    }

    fn parse<'a>(&self, text: &'a str, tokens: &'a mut Vec<Token>) -> Result<Document<'a>> {
        tokenize(text, self.grammar, tokens).map_err(|fault| fault.error(text))?;
        Ok(Document { text, tokens })
    }
}

pub struct Reader {
    pub syntax: Syntax,
    pub selection: Selection,
    pub gathering: Gathering,
    /// By field, its path as the user wrote it.
    pub written: Vec<String>,
}

/// What the parts of one file share.
struct Reading {
    name: String,
    streamed: Option<usize>,
    wanted: Arc<[bool]>,
    tally: Mutex<Tally>,
}

impl Reader {
    fn tally(&self) -> Tally {
        Tally { fields: vec![(false, 0); self.written.len()], ..Tally::default() }
    }

    /// A misspelt path would otherwise give nulls, or no rows, in silence.
    fn check(&self, tally: &Tally) -> Result<()> {
        let fields = &self.gathering.fields;
        if self.selection.is_paired() {
            paired_len(fields, tally.fields.iter().map(|(_, len)| *len).filter(|_| !self.syntax.lines), "")?;
        } else if tally.rows == 0 {
            let missing = Error::new("the document has nothing at the path of `rows`").with_key("rows");
            return if tally.has_stem || self.syntax.lines { Ok(()) } else { Err(missing) };
        }
        let lacks = |field: &usize| !tally.fields[*field].0 && !fields[*field].optional;
        (0..fields.len()).find(lacks).map_or(Ok(()), |field| {
            Err(Error::new(format!("no row has a value at `{}`", self.written[field]))
                .with_field(&fields[field].field.name)
                .with_help("keys are case-sensitive; if the file may lack it, make the field `optional`"))
        })
    }

    /// `replaced` has the offsets in `text` at which bytes have been replaced.
    fn gather_part(&self, part: &Part, text: &str, mut replaced: &[usize], reading: &Reading) -> Result<Spans> {
        let (mut out, mut tally, mut scratch) = (self.gathering.from(text), self.tally(), Scratch::default());
        self.syntax.each_document((part, &reading.name), text, |source, document| {
            let (offset, before) = (source.as_ptr().addr() - text.as_ptr().addr(), out.len());
            let own = replaced.split_off(..replaced.partition_point(|at| *at < offset + source.len()));
            let document = if own.is_none_or(<[_]>::is_empty) { document } else { Err(undecodable(&Encoding::UTF_8)) };
            let sink = Sink { fields: &self.gathering.fields, out: &mut out, tally: &mut tally, offset };
            let skipped = reading.streamed.filter(|_| part.holds == Holds::Items);
            match document.and_then(|document| self.selection.gather(document, skipped, sink, &mut scratch)) {
                Ok(()) if part.holds == Holds::Frame && tally.rows > 0 => {
                    Err(Error::new("the key of the array that holds the rows is there twice"))
                }
                Err(error) if part.holds == Holds::Lines => {
                    out.truncate(before);
                    out.reject(error);
                    out.end_row(offset..offset + source.len())
                }
                other => other,
            }
        })?;
        let mut all = reading.tally.lock();
        // The frame has no rows of its own, but lists that are all empty give one of nulls.
        if part.holds == Holds::Frame && all.rows > 0 {
            out.truncate(0);
        }
        (all.rows, all.has_stem) = (all.rows + tally.rows, all.has_stem || tally.has_stem);
        all.fields.iter_mut().zip(tally.fields).for_each(|(all, own)| *all = (all.0 || own.0, all.1 + own.1));
        Ok(out.finish())
    }

    fn read(&self, mut part: Part, reading: &Reading) -> Result<Records> {
        let spans = match simdutf8::compat::from_utf8(&part.text) {
            Ok(text) => self.gather_part(&part, text, &[], reading)?,
            Err(cause) if part.holds != Holds::Lines => {
                let line = part.line_at(&part.text, cause.valid_up_to());
                return Err(undecodable(&Encoding::UTF_8).with_place(&reading.name, line));
            }
            Err(_) => {
                let (text, replaced) = lossy(&part.text);
                let spans = self.gather_part(&part, &text, &replaced, reading)?;
                part.text = text.into_bytes();
                spans
            }
        };
        let (mut records, lines) = self.gathering.columns(part.text, spans, &reading.wanted)?;
        records.places = lines.of(&reading.name, part.first_line, part.gap);
        Ok(records)
    }

    fn pieces_of(self: Arc<Self>, opened: Opened, wanted: Arc<[bool]>) -> Pieces {
        let keys = self.selection.streamed_keys();
        let (name, streamed, tally) = (opened.name.clone(), keys.as_ref().map(Vec::len), Mutex::new(self.tally()));
        let reading = Arc::new(Reading { name, streamed, wanted, tally });
        // Nothing is sent: the last part waits until each of the others has dropped its sender.
        let mut under_way = Some(mpsc::channel::<()>());
        Box::new(self.syntax.parts(opened, keys).map(move |part| {
            let (part, reader, reading) = (part?, self.clone(), reading.clone());
            let others = under_way.take_if(|_| part.is_last).map(|(_, receiver)| receiver);
            let own = under_way.as_ref().map(|(sender, _)| sender.clone());
            Ok(piece(move || {
                let _own = own;
                let Some(others) = others else { return reader.read(part, &reading) };
                _ = others.recv();
                let mut records = reader.read(part, &reading)?;
                records.fault =
                    reader.check(&reading.tally.lock()).err().map(|error| error.with_place(&reading.name, 1));
                Ok(records)
            }))
        }))
    }
}

/// The text with U+FFFD for what is not UTF-8, and the offsets of those.
fn lossy(bytes: &[u8]) -> (String, Vec<usize>) {
    let (mut text, mut replaced) = (String::new(), Vec::new());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        if !chunk.invalid().is_empty() {
            replaced.push(text.len());
            text.push(char::REPLACEMENT_CHARACTER);
        }
    }
    (text, replaced)
}

impl Format for Reader {
    fn pieces(self: Arc<Self>, file: &Listed, wanted: &Arc<[bool]>) -> Result<Pieces> {
        let (wanted, listed, syntax) = (wanted.clone(), file.clone(), self.syntax.clone());
        let checked = move |opened: Result<Opened>| {
            let opened = opened?;
            syntax
                .encoding_check
                .judge(&opened.name, &opened.start, &syntax.encoding)?
                .inspect(|warning| listed.warn(warning));
            Ok(opened)
        };
        Ok(Box::new(file.open_texts().map(checked).flat_map(move |opened| match opened {
            Ok(opened) => self.clone().pieces_of(opened, wanted.clone()),
            Err(error) => Box::new([Err(error)].into_iter()),
        })))
    }

    fn fields(&self) -> &[ReadField] {
        &self.gathering.fields
    }
}

impl Documents for Reader {
    fn gathering(&self) -> &Gathering {
        &self.gathering
    }

    fn gather(&self, text: &str, out: &mut Gathered) -> Result<()> {
        let is_paired = self.selection.is_paired();
        let text = if text.trim_ascii().is_empty() && is_paired { "{}" } else { text.trim_start_matches('\u{feff}') };
        let (mut tally, mut scratch, mut tokens) = (self.tally(), Scratch::default(), Vec::new());
        for text in text.split(|c| self.syntax.lines && c == '\n').filter(|text| !text.trim_ascii().is_empty()) {
            let sink = Sink { fields: &self.gathering.fields, out, tally: &mut tally, offset: 0 };
            self.selection.gather(self.syntax.parse(text, &mut tokens)?, None, sink, &mut scratch)?;
        }
        if is_paired { self.check(&tally) } else { Ok(()) }
    }
}
