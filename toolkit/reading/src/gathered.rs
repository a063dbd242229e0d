//! Gathers the texts of rows from a document, and turns them into columns. A text that stands in the document as it is
//! is never copied.

use std::ops::Range;
use std::sync::Arc;

use samovar_plugin_api::arrow::array::{ArrayRef, BooleanArray};
use samovar_plugin_api::{Error, Field, Format, Locate, Place, Reject, Result, Type};
use samovar_toolkit::columns::SharedText;
use samovar_toolkit::values::{Parser, Rules};

use crate::{ReadField, Records};

/// Offsets have 32 bits.
const MAX_BYTES: usize = i32::MAX as usize;
/// How much of a row's text is shown with its error.
const SHOWN_BYTES: usize = 1 << 20;

pub fn count_lines(text: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', text).count() as u64
}

/// The fields for which texts are gathered.
pub struct Gathering {
    pub fields: Vec<ReadField>,
    /// For a numeric field that has a format, the parser of the numbers that the document spells in its own way.
    plain: Vec<Option<Parser>>,
}

impl Gathering {
    pub fn new(fields: Vec<ReadField>, rules: Rules) -> Result<Self> {
        let plain = |read: &ReadField| {
            let differs = read.field.kind.is_numeric() && read.field.format != Format::default();
            differs.then(|| Parser::new(&Field::new(&read.field.name, read.field.kind), rules)).transpose()
        };
        Ok(Self { plain: fields.iter().map(plain).collect::<Result<_>>()?, fields })
    }

    pub fn from<'a>(&'a self, source: &'a str) -> Gathered<'a> {
        let columns = self.fields.iter().map(|_| Column::default()).collect();
        Gathered { fields: &self.fields, source, texts: Spans { columns, ..Spans::default() } }
    }

    /// `source` is what the texts were gathered from, and has been found to be UTF-8.
    pub fn columns(&self, mut source: Vec<u8>, texts: Spans, wanted: &[bool]) -> Result<(Records, Lines)> {
        let Spans { columns: spans, rows, made, mut rejects } = texts;
        source.extend_from_slice(made.as_bytes());
        let text = SharedText::validate(source).map_err(|_| Error::new("a text was gathered that is not UTF-8"))?;
        let mut columns = Vec::new();
        for (index, Column { cells, numbers }) in spans.into_iter().enumerate() {
            let (read, plain) = (&self.fields[index], self.plain[index].as_ref().filter(|_| !numbers.is_empty()));
            let ranges = || cells.iter().map(|&[start, end]| start as usize..end as usize);
            let column = match plain {
                _ if !wanted[index] && read.field.kind == Type::String => None,
                None => Some(read.parser.ranges(&text, ranges(), &mut rejects)),
                Some(plain) => {
                    let mut is_number = vec![false; cells.len()];
                    numbers.iter().for_each(|&row| is_number[row as usize] = true);
                    let mut parse = |parser: &Parser, takes_numbers: bool| -> ArrayRef {
                        let own =
                            ranges().zip(&is_number).map(|(cell, is)| if *is == takes_numbers { cell } else { 0..0 });
                        parser.ranges(&text, own, &mut rejects)
                    };
                    let (numbers, texts) = (parse(plain, true), parse(&read.parser, false));
                    Some(arrow_select::zip::zip(&BooleanArray::from(is_number), &numbers, &texts)?)
                }
            };
            columns.push(column);
        }
        let records = Records { len: rows.len(), columns, rejects, ..Records::default() };
        Ok((records, Lines { text, rows, file: String::new(), first: 1, gap: (0, 0) }))
    }
}

#[derive(Default)]
struct Column {
    cells: Vec<[u32; 2]>,
    /// The rows whose cells are numbers.
    numbers: Vec<u32>,
}

/// Where the texts are: in the source, or past its end in `made`.
#[derive(Default)]
pub struct Spans {
    columns: Vec<Column>,
    rows: Vec<[u32; 2]>,
    made: String,
    rejects: Vec<Reject>,
}

/// Rows that are being gathered. A field that is given no text in a row is null there, and of several the last counts.
pub struct Gathered<'a> {
    fields: &'a [ReadField],
    source: &'a str,
    texts: Spans,
}

impl Gathered<'_> {
    pub fn len(&self) -> usize {
        self.texts.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.texts.rows.is_empty()
    }

    #[inline]
    fn span(&mut self, text: &str) -> [u32; 2] {
        let mut start = text.as_ptr().addr().wrapping_sub(self.source.as_ptr().addr());
        if start >= self.source.len() {
            start = self.source.len() + self.texts.made.len();
            self.texts.made.push_str(text);
        }
        [start as u32, (start + text.len()) as u32]
    }

    /// Gives a field of the current row its text.
    #[inline]
    pub fn set(&mut self, field: usize, text: &str) {
        let read = &self.fields[field];
        let span = self.span(if read.cleans() { read.cleaned(text) } else { text });
        let (row, column) = (self.texts.rows.len(), &mut self.texts.columns[field]);
        if column.cells.len() > row {
            column.cells.pop();
            column.numbers.pop_if(|last| *last as usize == row);
        }
        column.cells.push(span);
    }

    /// As [`set`](Self::set), for digits with a point and perhaps an exponent, to which no mask applies.
    #[inline]
    pub fn set_number(&mut self, field: usize, digits: &str) {
        if !self.fields[field].field.kind.is_numeric() {
            return self.set(field, digits);
        }
        match digits.bytes().any(|byte| byte | 0x20 == b'e') {
            true => self.set(field, &digits.replace('e', "E").replace('+', "")),
            false => self.set(field, digits),
        }
        self.texts.columns[field].numbers.push(self.texts.rows.len() as u32);
    }

    /// The text that a field has been given in the current row.
    pub fn get(&self, field: usize) -> &str {
        let [start, end] =
            self.texts.columns[field].cells.get(self.len()).map_or([0; 2], |span| span.map(|at| at as usize));
        match start.checked_sub(self.source.len()) {
            Some(start) => &self.texts.made[start..end - self.source.len()],
            None => &self.source[start..end],
        }
    }

    /// Refuses the current row.
    pub fn reject(&mut self, error: Error) {
        self.texts.rejects.push(Reject { row: self.len(), error });
    }

    /// Ends the current row, which stands at `place` in the source.
    #[inline]
    pub fn end_row(&mut self, place: Range<usize>) -> Result<()> {
        for field in 0..self.fields.len() {
            if self.texts.columns[field].cells.len() == self.len() {
                self.set(field, "");
            }
        }
        self.texts.rows.push([place.start as u32, place.end as u32]);
        match self.source.len() + self.texts.made.len() {
            ..MAX_BYTES => Ok(()),
            _ => Err(Error::new("the values of one document come to more than 2 GiB")),
        }
    }

    /// Takes back all but the first `len` rows.
    pub fn truncate(&mut self, len: usize) {
        self.texts.rows.truncate(len);
        self.texts.rejects.truncate(self.texts.rejects.partition_point(|reject| reject.row < len));
        for Column { cells, numbers } in &mut self.texts.columns {
            cells.truncate(len);
            numbers.truncate(numbers.partition_point(|&row| (row as usize) < len));
        }
    }

    pub fn finish(self) -> Spans {
        self.texts
    }
}

/// The places of gathered rows. Lines are counted only if someone asks.
pub struct Lines {
    text: SharedText,
    rows: Vec<[u32; 2]>,
    file: String,
    first: u64,
    gap: (usize, u64),
}

impl Lines {
    /// The source starts on the line `first` of `file`. At the offset `gap.0`, `gap.1` of the file's lines are left out.
    pub fn of(self, file: &str, first: u64, gap: (usize, u64)) -> Option<Arc<dyn Locate>> {
        Some(Arc::new(Self { file: file.to_owned(), first, gap, ..self }))
    }
}

impl Locate for Lines {
    fn locate(&self, rows: &[u32]) -> Vec<Place> {
        let (text, mut counted, mut lines) = (self.text.as_str(), 0, 0);
        let place = |&row: &u32| {
            let [start, end] = self.rows[row as usize].map(|at| at as usize);
            let between = count_lines(&text.as_bytes()[start.min(counted)..start.max(counted)]);
            (lines, counted) = (if start < counted { lines - between } else { lines + between }, start);
            let line = self.first + lines + if start >= self.gap.0 { self.gap.1 } else { 0 };
            let shown = &text[start..end];
            Place { file: self.file.clone(), line, text: shown[..shown.floor_char_boundary(SHOWN_BYTES)].to_owned() }
        };
        rows.iter().map(place).collect()
    }
}
