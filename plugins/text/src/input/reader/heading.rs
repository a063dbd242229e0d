//! What the top of a file settles: its separator, where its rows start, and which column each field is read from.

use std::ops::Range;

use samovar_plugin_api::{Error, Result};
use samovar_reading::header::{Below, Matching, tidy};
use samovar_reading::undecodable;
use samovar_toolkit::encoding::Encoding;

use super::Spec;
use crate::input::options::{LineLayout, SkippedLines};
use crate::scan::{self, Dialect, machine};

const USUAL_SEPARATORS: [u8; 4] = *b",;|\t";

pub struct Heading {
    /// How values are written.
    pub dialect: Dialect,
    /// How the text is scanned. Where each line is a row, it has no marks.
    pub scanned: Dialect,
    /// The offset of the first row.
    pub end: usize,
    /// The names in the header, trimmed, less the empty ones at its end.
    pub names: Vec<String>,
    /// For each field, its column.
    pub columns: Vec<Option<usize>>,
    /// The first column in which a value is one too many.
    pub surplus_from: Option<usize>,
    pub warnings: Vec<String>,
}

/// The lines at the top of a file.
#[derive(Clone)]
struct Top<'a> {
    text: &'a [u8],
    at: usize,
    is_last: bool,
    max_columns: usize,
}

/// Why a heading could not be read.
enum Halt {
    NeedsMore,
    Fault(Error),
}

impl Top<'_> {
    /// The next line, or `None` at the end of the file.
    fn line(&mut self, skipped: SkippedLines) -> Result<Option<Range<usize>>, Halt> {
        while let Some(len) = memchr::memchr2(b'\n', b'\r', &self.text[self.at..]) {
            let line = self.at..self.at + len;
            self.at = scan::past_break(self.text, line.end);
            if !skipped.include(&self.text[line.clone()]) {
                return Ok(Some(line));
            }
        }
        if self.is_last { Ok(None) } else { Err(Halt::NeedsMore) }
    }

    fn fault(&self, at: usize, mut error: Error) -> Halt {
        error.line = Some(1 + scan::count_lines(&self.text[..at]));
        Halt::Fault(error)
    }

    /// The trimmed values of one line.
    fn values(&self, dialect: &Dialect, line: &Range<usize>) -> Vec<String> {
        let line = &self.text[line.clone()];
        trimmed(
            machine::values(dialect, line, 0, self.max_columns.saturating_add(1))
                .map_or_else(|| vec![String::from_utf8_lossy(line).into()], |read| read.0),
        )
    }
}

fn trimmed(values: Vec<String>) -> Vec<String> {
    values.into_iter().map(|value| value.trim().to_owned()).collect()
}

impl Heading {
    /// Reads the start of a file, which ends with a line end. It gives `None` if it must see more.
    pub fn read(spec: &Spec, text: &[u8], is_last: bool) -> Result<Option<Self>> {
        let mut heading = Self {
            dialect: spec.dialect.clone(),
            scanned: Dialect::default(),
            end: 0,
            names: Vec::new(),
            columns: (0..spec.fields.len()).map(Some).collect(),
            surplus_from: Some(spec.fields.len()),
            warnings: Vec::new(),
        };
        let mut top = Top { text, at: 0, is_last, max_columns: spec.max_columns };
        match heading.read_lines(spec, &mut top) {
            Err(Halt::NeedsMore) => return Ok(None),
            Err(Halt::Fault(error)) => return Err(error),
            Ok(()) => heading.end = top.at,
        }
        let is_delimited = spec.lines.layout == LineLayout::Delimited;
        if is_delimited {
            let width = if heading.names.is_empty() { spec.fields.len() } else { heading.names.len() };
            heading.scanned =
                Dialect { least_cells: if spec.bare_line_breaks { width } else { 0 }, ..heading.dialect.clone() };
        }
        heading.surplus_from.take_if(|_| spec.drop_extra_values || !is_delimited);
        Ok(Some(heading))
    }

    fn read_lines(&mut self, spec: &Spec, top: &mut Top) -> Result<(), Halt> {
        let (mut header_lines, is_fixed) = (spec.lines.header_lines, spec.lines.layout.is_fixed());
        let mut below = top.clone();
        let first = below.line(SkippedLines::None)?.map_or(&[][..], |line| &top.text[line]);
        if let Some(separator) = announced_separator(first).filter(|_| !is_fixed && !self.dialect.separator.is_empty())
        {
            self.dialect.separator = separator.into();
            header_lines -= usize::from(header_lines > 1);
            *top = below;
        }
        let mut header = None;
        for _ in 0..header_lines {
            header = top.line(spec.skip_lines)?;
            if header.is_none() {
                break;
            }
        }
        let seen = header.as_ref().map_or(first, |header| &top.text[header.clone()]);
        if !is_fixed && seen.len() > 1 && seen.iter().filter(|&&byte| byte == 0).count() >= seen.len() / 2 {
            let error = Error::new("every other byte is zero, so the file is not in the step's encoding");
            return Err(top.fault(0, error.with_help("set `encoding` to `UTF-16LE` or `UTF-16BE`")));
        }
        str::from_utf8(&top.text[..top.at])
            .map_err(|cause| top.fault(cause.valid_up_to(), undecodable(&Encoding::UTF_8)))?;
        header.filter(|_| !is_fixed).map_or(Ok(()), |header| self.read_header(spec, top, header))
    }

    fn read_header(&mut self, spec: &Spec, top: &mut Top, mut line: Range<usize>) -> Result<(), Halt> {
        if spec.fields.len() != 1 {
            self.check_separator(top, &line)?;
        }
        let mut names = top.values(&self.dialect, &line);
        if spec.matcher.doubts(&names)
            && let Some(header) = self.header_below_title(spec, top, &line)?
        {
            let number = 1 + scan::count_lines(&top.text[..header.start]);
            self.warnings.push(format!("passing over the title above the header on line {number}"));
            (names, top.at) = (top.values(&self.dialect, &header), scan::past_break(top.text, header.end));
            line = header;
        } else if spec.lines.layout == LineLayout::Delimited {
            // An enclosed name may span lines.
            let unclosed =
                || if top.is_last { top.fault(line.start, super::frame::unclosed()) } else { Halt::NeedsMore };
            let (values, end) =
                machine::values(&self.dialect, top.text, line.start, spec.max_columns.saturating_add(1))
                    .ok_or_else(unclosed)?;
            (names, top.at) = (trimmed(values), scan::past_break(top.text, end));
        }
        let width = names.len();
        if width > spec.max_columns {
            let error = Error::new(format!("the header has more than {} columns", spec.max_columns));
            return Err(top.fault(line.start, error.with_help("if that is right, raise `max-columns`")));
        }
        tidy(&mut names);
        self.names = names;
        self.match_fields(spec, width).map_err(|error| top.fault(line.start, error))
    }

    fn check_separator(&self, top: &Top, header: &Range<usize>) -> Result<(), Halt> {
        let separator = &self.dialect.separator;
        let holds = |line: &Range<usize>, mark: &[u8]| memchr::memmem::find(&top.text[line.clone()], mark).is_some();
        if holds(header, separator) {
            return Ok(());
        }
        let Some(next) = top.clone().line(SkippedLines::Blank)?.filter(|next| !holds(next, separator)) else {
            return Ok(());
        };
        match USUAL_SEPARATORS.iter().find(|&&other| holds(header, &[other]) && holds(&next, &[other])) {
            Some(&other) => Err(top.fault(header.start, other_separator(separator, other))),
            None => Ok(()),
        }
    }

    fn header_below_title(&self, spec: &Spec, top: &Top, title: &Range<usize>) -> Result<Option<Range<usize>>, Halt> {
        let (mut below, mut lines) = (top.clone(), vec![title.clone()]);
        let values = std::iter::from_fn(|| below.line(SkippedLines::Blank).transpose())
            .map(|line| line.inspect(|line| lines.push(line.clone())).map(|line| top.values(&self.dialect, &line)));
        match spec.matcher.below(&top.values(&self.dialect, title), values)? {
            None => Ok(None),
            Some(Below::Title(header)) => Ok(Some(lines[header + 1].clone())),
            Some(Below::Data { header, data }) => {
                let number = 1 + scan::count_lines(&top.text[..lines[header + 1].start]);
                let error = Error::new(format!("the header is on line {number}, and this line above it may be data"));
                let help = "remove the lines above the header, or count them in `header-lines` of a `text-input`";
                Err(top.fault(lines[data].start, error.with_help(help)))
            }
        }
    }

    /// `width` counts the header's empty last names too.
    fn match_fields(&mut self, spec: &Spec, width: usize) -> Result<()> {
        let holds = |other: &&u8| self.names.len() == 1 && self.names[0].as_bytes().contains(other);
        let matched = spec.matcher.columns(&self.names, width).map_err(|error| {
            USUAL_SEPARATORS.iter().find(holds).map_or(error, |&other| other_separator(&self.dialect.separator, other))
        })?;
        let least = if spec.matcher.matching == Matching::Name { 0 } else { spec.fields.len() };
        (self.columns, self.surplus_from) = (matched.columns, Some(self.names.len().max(least)));
        self.warnings.extend(matched.warning);
        Ok(())
    }
}

/// The character of a `sep=;` line, which Excel reads.
pub fn announced_separator(line: &[u8]) -> Option<&str> {
    str::from_utf8(line.strip_prefix(b"sep=")?).ok().filter(|rest| rest.chars().count() == 1)
}

fn other_separator(separator: &[u8], other: u8) -> Error {
    let (separator, other) = (String::from_utf8_lossy(separator), char::from(other).to_string());
    Error::new(format!("the values are separated by {other:?}, but the step splits at {separator:?}"))
        .with_help(format!("set `separator = {other:?}`"))
}
