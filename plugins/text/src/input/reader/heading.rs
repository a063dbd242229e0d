//! What the top of a file settles: its separator, where its rows start, and which column each field is read from.

use std::collections::HashMap;
use std::ops::Range;

use samovar_plugin_api::{Error, Result};
use samovar_toolkit::encoding::Encoding;

use super::Spec;
use super::blocks::undecodable;
use crate::input::options::{LineLayout, Matching, SkippedLines};
use crate::scan::{self, Dialect, machine};

/// How far below a title the header is looked for.
const TITLE_LINES: usize = 10;
const MAX_COLUMNS: usize = 65_536;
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
            machine::values(dialect, line, 0, MAX_COLUMNS + 1)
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
        let mut top = Top { text, at: 0, is_last };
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
        let names_no_field = by_name(spec, &names).iter().all(Option::is_none);
        if spec.fields.len() > 1
            && spec.matching != Matching::Position
            && names_no_field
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
                machine::values(&self.dialect, top.text, line.start, MAX_COLUMNS + 1).ok_or_else(unclosed)?;
            (names, top.at) = (trimmed(values), scan::past_break(top.text, end));
        }
        let width = names.len();
        if width > MAX_COLUMNS {
            return Err(top.fault(line.start, Error::new(format!("the header has more than {MAX_COLUMNS} columns"))));
        }
        names.truncate(names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1));
        for (column, name) in names.iter_mut().enumerate().filter(|(_, name)| name.is_empty()) {
            *name = format!("column_{}", column + 1);
        }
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
        let has_several = |values: &[String]| values.iter().filter(|value| !value.is_empty()).count() > 1;
        let mut data_above = has_several(&top.values(&self.dialect, title)).then_some(title.start);
        let mut below = top.clone();
        for _ in 0..TITLE_LINES {
            let Some(line) = below.line(SkippedLines::Blank)? else { break };
            let values = top.values(&self.dialect, &line);
            let columns = by_name(spec, &values);
            if columns.iter().any(Option::is_some) && missing(spec, &columns).next().is_none() {
                let Some(at) = data_above else { return Ok(Some(line)) };
                let number = 1 + scan::count_lines(&top.text[..line.start]);
                let error = Error::new(format!("the header is on line {number}, and this line above it may be data"));
                let help = "remove the lines above the header, or count them in `header-lines` of a `text-input`";
                return Err(top.fault(at, error.with_help(help)));
            }
            data_above = data_above.or(has_several(&values).then_some(line.start));
        }
        Ok(None)
    }

    /// `width` counts the header's empty last names too.
    fn match_fields(&mut self, spec: &Spec, width: usize) -> Result<()> {
        let named = by_name(spec, &self.names);
        let found = named.iter().flatten().count();
        self.surplus_from = Some(self.names.len().max(spec.fields.len()));
        match spec.matching {
            Matching::Position => return Ok(()),
            Matching::Name => {
                Error::all(missing(spec, &named).map(|name| self.no_column(name))).map_or(Ok(()), Err)?;
                (self.columns, self.surplus_from) = (named, Some(self.names.len()));
                return Ok(());
            }
            _ if found > 0 && (found == named.len() || found == self.names.len()) => self.columns = named,
            Matching::NameOrPosition => {}
            Matching::NameThenPosition => {
                let mut taken = vec![false; width];
                self.columns = vec![None; named.len()];
                assign(spec, &self.names, str::to_owned, &mut self.columns, &mut taken);
                let mut free = (0..width).filter(|&column| !taken[column]);
                self.columns.iter_mut().filter(|column| column.is_none()).for_each(|column| *column = free.next());
            }
        }
        let moved = self.columns.iter().enumerate().find(|(position, column)| **column != Some(*position));
        self.warnings.extend(moved.map(|(position, column)| {
            let name = &spec.fields[position].field.name;
            let place = column.map_or("has no column".to_owned(), |column| format!("is in column {}", column + 1));
            format!("taking columns by name, since `{name}` {place}")
        }));
        Ok(())
    }

    fn no_column(&self, name: &str) -> Error {
        let error = Error::new("the header has no such column").with_field(name);
        let holds = |other: &&u8| self.names.len() == 1 && self.names[0].as_bytes().contains(other);
        match USUAL_SEPARATORS.iter().find(holds) {
            Some(&other) => other_separator(&self.dialect.separator, other),
            None => error.suggesting(name, "columns", self.names.iter().map(String::as_str)),
        }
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

/// For each field, the column of its name. The same letter case goes first, and no column is given twice.
fn by_name(spec: &Spec, names: &[String]) -> Vec<Option<usize>> {
    let (mut columns, mut taken) = (vec![None; spec.fields.len()], vec![false; names.len()]);
    assign(spec, names, str::to_owned, &mut columns, &mut taken);
    if columns.contains(&None) {
        assign(spec, names, |name| name.trim().to_lowercase(), &mut columns, &mut taken);
    }
    columns
}

fn assign(spec: &Spec, names: &[String], key: fn(&str) -> String, columns: &mut [Option<usize>], taken: &mut [bool]) {
    let mut free: HashMap<String, Vec<usize>> = HashMap::new();
    for (column, name) in names.iter().enumerate().rev().filter(|(column, _)| !taken[*column]) {
        free.entry(key(name)).or_default().push(column);
    }
    for (field, column) in spec.fields.iter().zip(columns).filter(|(_, column)| column.is_none()) {
        *column = free.get_mut(&key(&field.field.name)).and_then(Vec::pop).inspect(|&column| taken[column] = true);
    }
}

/// The fields that must have a column and have none.
fn missing<'a>(spec: &'a Spec, columns: &'a [Option<usize>]) -> impl Iterator<Item = &'a str> {
    let lacking = spec.fields.iter().zip(columns).filter(|(field, column)| column.is_none() && !field.optional);
    lacking.map(|(field, _)| field.field.name.as_str())
}
