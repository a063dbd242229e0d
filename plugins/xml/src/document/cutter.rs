//! Cuts a file into parts that are documents of their own: each has the prolog, the tags of the elements that are open
//! where it starts, a run of the file, and the tags that close what is open where it ends.

use std::ops::Range;
use std::sync::Arc;

use roxmltree::Document;
use samovar_plugin_api::{Error, Planner, Result, Template};
use samovar_reading::{Decoded, Gathered, Gathering, Listed, Opened, PIECE_BYTES, Records, count_lines, undecodable};
use samovar_toolkit::encoding::{Encoding, EncodingCheck};

use super::scanner::{Outline, Scanner};
use super::{Fault, Held, Limits};

const CHUNK: usize = 32 << 10;

/// How files are cut.
#[derive(Clone)]
pub struct Cutting {
    pub held: Held,
    pub limits: Limits,
    /// That of a file that does not tell its own.
    pub encoding: Encoding,
    pub encoding_check: EncodingCheck,
    pub part_bytes: usize,
}

impl Cutting {
    pub fn plan(
        planner: &Planner,
        held: Held,
        limits: Limits,
        encoding: Option<&Template>,
        encoding_check: EncodingCheck,
    ) -> Result<Self> {
        let name = encoding.map(|name| planner.text(name)).transpose()?;
        let encoding = Encoding::named_or_utf8(name.as_deref()).map_err(|error| error.with_key("encoding"))?;
        Ok(Self { held, limits, encoding, encoding_check, part_bytes: PIECE_BYTES })
    }

    /// The parts of each document in `file`.
    pub fn parts(&self, file: &Listed) -> impl Iterator<Item = Result<Part>> + Send + use<> {
        let (cutting, listed) = (Arc::new(self.clone()), file.clone());
        file.open_texts().flat_map(move |opened| {
            let mut cutter = Some(opened.and_then(|opened| Cutter::new(&listed, opened, cutting.clone())));
            std::iter::from_fn(move || {
                Some(cutter.take()?.map(|mut own| {
                    let part = own.next();
                    cutter = (!part.is_last).then_some(Ok(own));
                    part
                }))
            })
        })
    }
}

/// The encoding that the start of a file gives away. A byte order mark overrides it.
fn own_encoding(start: &[u8]) -> Result<Option<Encoding>> {
    let declared = || {
        let declaration = start.utf8_chunks().next()?.valid().strip_prefix("<?xml")?.split_once("?>")?.0;
        declaration.split_once("encoding")?.1.split(['"', '\'']).nth(1)
    };
    Ok(match start {
        [b'<', 0, ..] => Some(Encoding::UTF_16LE),
        [0, b'<', ..] => Some(Encoding::UTF_16BE),
        // A declaration that could be read as ASCII is wrong if it says UTF-16, as .NET often has it.
        _ => declared().map(Encoding::named).transpose()?.filter(|named| !named.name().starts_with("UTF-16")),
    })
}

struct Cutter {
    cutting: Arc<Cutting>,
    file: Arc<str>,
    source: Decoded,
    /// Set once the source has given all that it can.
    ended: Option<Result<()>>,
    scanner: Scanner,
    text: Vec<u8>,
    /// Where the run starts in `text`, and how many lines of the file lie before it.
    start: usize,
    lines: u64,
}

impl Cutter {
    fn new(listed: &Listed, opened: Opened, cutting: Arc<Cutting>) -> Result<Self> {
        let file: Arc<str> = opened.name.as_str().into();
        let encoding = own_encoding(&opened.start).map_err(|error| error.with_place(&file, 1))?;
        if encoding.is_none() {
            cutting
                .encoding_check
                .judge(&file, &opened.start, &cutting.encoding)?
                .inspect(|warning| listed.warn(warning));
        }
        let source = Decoded::new(opened, encoding.as_ref().unwrap_or(&cutting.encoding));
        let scanner = Scanner::new(cutting.held.clone(), cutting.limits);
        Ok(Self { cutting, file, source, ended: None, scanner, text: Vec::new(), start: 0, lines: 0 })
    }

    /// Reads until there is a part, and tells whether more follow it.
    fn fill(&mut self) -> Result<bool, Fault> {
        // What the next part takes over is copied. So a run is no shorter than the head, or than half of a long read.
        let read_ahead = self.text.len().saturating_sub(PIECE_BYTES) / 2;
        let enough = self.start + self.cutting.part_bytes.max(self.start).max(read_ahead);
        let most = self.cutting.limits.bytes();
        while !self.scanner.scan(&self.text, enough)? {
            if let Some(ended) = self.ended.take() {
                ended.map_err(|error| Fault(error, self.text.len()))?;
                return self.scanner.end(&self.text).map(|()| false);
            }
            let room = most + CHUNK - self.text.len();
            if self.text.len() > most / 8 {
                // To grow by doubling would hold the text twice just before it is refused.
                self.text.reserve_exact(room);
            }
            // Markup whose end is missing is scanned again, so the reads grow with it.
            let len = (self.text.len() - self.scanner.at).clamp(CHUNK, room);
            self.ended = self.source.append(&mut self.text, len).map(|is_end| is_end.then_some(())).transpose();
        }
        Ok(true)
    }

    fn next(&mut self) -> Part {
        let filled = self.fill();
        let (text, head_lines) = (std::mem::take(&mut self.text), |text: &[u8]| count_lines(&text[..self.start]));
        let mut part = Part {
            cutting: self.cutting.clone(),
            file: self.file.clone(),
            outline: self.scanner.outline.clone(),
            run: self.start..text.len(),
            left_out: self.lines - head_lines(&text),
            is_last: !matches!(filled, Ok(true)),
            fault: None,
            text,
        };
        match filled {
            Ok(false) => {}
            Err(fault) => part.fail(fault),
            Ok(true) => {
                let Scanner { head, safe, .. } = &self.scanner;
                self.text.reserve(self.cutting.part_bytes + 2 * (head.len() + CHUNK));
                self.text.extend_from_slice(head);
                self.text.extend_from_slice(&part.text[*safe..]);
                self.lines += count_lines(&part.text[self.start..*safe]);
                (part.run.end, self.start) = (*safe, head.len());
                self.scanner.close(&mut part.text);
                (self.scanner.at, self.scanner.safe) = (self.start, self.start);
            }
        }
        part
    }
}

pub struct Part {
    cutting: Arc<Cutting>,
    text: Vec<u8>,
    outline: Outline,
    /// The lines of the file that lie before the run and are not in the text.
    left_out: u64,
    pub file: Arc<str>,
    /// What no other part has.
    pub run: Range<usize>,
    pub is_last: bool,
    /// What is wrong with the file after the run.
    pub fault: Option<Error>,
}

impl Part {
    /// Keeps what is whole before the fault.
    fn fail(&mut self, Fault(error, at): Fault) {
        self.fault = Some(error.with_place(&self.file, count_lines(&self.text[..at]) + self.left_out + 1));
        let mut scanner = Scanner::new(self.cutting.held.clone(), self.cutting.limits);
        _ = scanner.scan(&self.text[..at], usize::MAX);
        scanner.close(&mut self.text);
        self.run.end = scanner.safe.max(self.run.start);
    }

    /// Lets `read` see the document, unless nothing of it lies before a fault.
    pub fn read<T>(&mut self, mut read: impl FnMut(&Document, &Self) -> T) -> Option<T> {
        while !self.run.is_empty() {
            let text = simdutf8::compat::from_utf8(&self.text)
                .map_err(|cause| Fault(undecodable(&Encoding::UTF_8), cause.valid_up_to()));
            let Fault(error, at) = match text.and_then(|text| self.cutting.limits.parse_scanned(text, &self.outline)) {
                Ok(document) => return Some(read(&document, self)),
                Err(fault) => fault,
            };
            // The run must shrink, wherever the parser puts the blame.
            self.fail(Fault(error, at.min(self.run.end - 1)));
        }
        None
    }

    /// The rows that `gather` finds, and after them the fault.
    pub fn records(
        mut self,
        gathering: &Gathering,
        wanted: &[bool],
        mut gather: impl FnMut(&Document, &Self, &mut Gathered) -> Result<()>,
    ) -> Result<Records> {
        let spans = self.read(|document, part| {
            let mut rows = gathering.from(document.input_text());
            gather(document, part, &mut rows).map(|()| rows.finish())
        });
        let Some(spans) = spans else { return Ok(Records { fault: self.fault, ..Records::default() }) };
        let (records, lines) = gathering.columns(self.text, spans?, wanted)?;
        Ok(Records { places: lines.of(&self.file, 1, (self.run.start, self.left_out)), fault: self.fault, ..records })
    }
}
