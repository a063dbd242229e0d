//! The scanned records of one split, as rows and columns of byte ranges.

use std::borrow::Cow;
use std::hint::select_unpredictable;
use std::ops::Range;

use crate::scan::{self, Dialect, Grid, Tape, machine};

pub struct Table {
    tape: Tape,
    shape: Shape,
    separator_len: usize,
    /// The quote, if it is one byte.
    quote: Option<u8>,
    /// A bit for each entry of the tape, set if its cell is odd. It is empty if none is.
    odd: Vec<u64>,
}

enum Shape {
    /// Every record has the same cells and line end, so a column is every so many entries of the tape.
    Even {
        grid: Grid,
        rows: usize,
        odd_columns: Vec<bool>,
    },
    Ragged(Vec<Record>),
}

#[derive(Clone, Copy)]
struct Record {
    start: u32,
    /// The tape's entry for its first cell.
    first: u32,
    cells: u32,
}

impl Table {
    /// `tape` is the scan of `text` from `start`.
    pub fn new(mut tape: Tape, dialect: &Dialect, text: &[u8], start: usize) -> Self {
        let mut odd = vec![0; if tape.odd.is_empty() { 0 } else { tape.ends.len().div_ceil(64) }];
        tape.odd.iter().for_each(|&entry| odd[entry as usize / 64] |= 1 << (entry % 64));
        let shape = match tape.grid(text) {
            Some(grid) => {
                tape.ends[0] = start.wrapping_sub(grid.line_end) as u32;
                let mut odd_columns = vec![false; grid.width];
                tape.odd.iter().for_each(|&entry| odd_columns[((entry - 1) % grid.width as u32) as usize] = true);
                Shape::Even { grid, rows: tape.records, odd_columns }
            }
            None => Shape::Ragged(records(&tape, text, start)),
        };
        let quote = (dialect.quote.len() == 1).then(|| dialect.quote[0]);
        Self { tape, shape, separator_len: dialect.separator.len(), quote, odd }
    }

    pub fn rows(&self) -> usize {
        match &self.shape {
            Shape::Even { rows, .. } => *rows,
            Shape::Ragged(records) => records.len(),
        }
    }

    /// The count of cells in the row that has most.
    pub fn width(&self) -> usize {
        match &self.shape {
            Shape::Even { grid, .. } => grid.width,
            Shape::Ragged(records) => records.iter().map(|record| record.cells as usize).max().unwrap_or(0),
        }
    }

    #[inline(always)]
    fn record(&self, row: usize) -> Record {
        match &self.shape {
            Shape::Even { grid, .. } => {
                let start = self.tape.ends[row * grid.width].wrapping_add(grid.line_end as u32);
                Record { start, first: (row * grid.width + 1) as u32, cells: grid.width as u32 }
            }
            Shape::Ragged(records) => records[row],
        }
    }

    /// The text of a row, without its line end.
    #[inline(always)]
    pub fn line(&self, row: usize) -> Range<usize> {
        let record = self.record(row);
        record.start as usize..self.tape.ends[(record.first + record.cells - 1) as usize] as usize
    }

    /// Keeps the rows for which `keep` holds. It is given each row's [`line`](Self::line) once, in order.
    pub fn retain(&mut self, mut keep: impl FnMut(Range<usize>) -> bool) {
        self.retain_rows(|table, row| keep(table.line(row)));
    }

    /// Drops the rows of one cell for whose line `is_skipped` holds.
    pub fn drop_bare_lines(&mut self, is_skipped: impl Fn(Range<usize>) -> bool) {
        if !matches!(&self.shape, Shape::Even { grid, .. } if grid.width > 1) {
            self.retain_rows(|table, row| table.record(row).cells > 1 || !is_skipped(table.line(row)));
        }
    }

    fn retain_rows(&mut self, mut keep: impl FnMut(&Self, usize) -> bool) {
        if let Some(dropped) = (0..self.rows()).find(|&row| !keep(self, row)) {
            let later = (dropped + 1..self.rows()).filter(|&row| keep(self, row));
            self.shape = Shape::Ragged((0..dropped).chain(later).map(|row| self.record(row)).collect());
        }
    }

    pub fn truncate(&mut self, len: usize) {
        match &mut self.shape {
            Shape::Even { rows, .. } => *rows = len.min(*rows),
            Shape::Ragged(records) => records.truncate(len),
        }
    }

    /// The whole text of a cell and whether it is odd, if the row has that column.
    #[inline(always)]
    fn cell(&self, row: usize, column: usize) -> Option<(Range<usize>, bool)> {
        let record = self.record(row);
        let entry = (column < record.cells as usize).then(|| record.first as usize + column)?;
        let start = match column {
            0 => record.start as usize,
            _ => self.tape.ends[entry - 1] as usize + self.separator_len,
        };
        Some((start..self.tape.ends[entry] as usize, self.is_odd(entry)))
    }

    /// Where the value of a cell is, if the row has that column.
    #[inline(always)]
    pub fn value(&self, dialect: &Dialect, text: &mut Text, row: usize, column: usize) -> Option<Range<usize>> {
        let (cell, is_odd) = self.cell(row, column)?;
        if is_odd {
            return Some(text.make(|read, made| machine::decode(dialect, &read[cell], made)));
        }
        let enclosed = usize::from(Some(text.read[cell.start]) == self.quote);
        Some(cell.start + enclosed..cell.end - enclosed)
    }

    /// The values of a column. Those that a row lacks are empty.
    pub fn column(&self, dialect: &Dialect, text: &mut Text, column: usize) -> Cells<'_> {
        let (quote, gap) = (self.quote.map_or(NO_QUOTE, u32::from), self.separator_len as u32);
        let ends = &self.tape.ends[..];
        let pairs: Vec<[u32; 2]> = match &self.shape {
            Shape::Even { grid, rows, odd_columns } if odd_columns.get(column) == Some(&false) => {
                let gap = if column == 0 { grid.line_end as u32 } else { gap };
                return Cells { bounds: Cow::Borrowed(&ends[column..]), stride: grid.width, gap, quote, len: *rows };
            }
            Shape::Ragged(records) if !self.has_odd(records, column) => {
                let pair = |&Record { start, first, cells }: &Record| {
                    let entry = first as usize + column.min(cells as usize - 1);
                    let start = if column == 0 { start } else { ends[entry - 1].wrapping_add(gap) };
                    [select_unpredictable(column < cells as usize, start, ends[entry]), ends[entry]]
                };
                records.iter().map(pair).collect()
            }
            _ => return (0..self.rows()).map(|row| self.value(dialect, text, row, column).unwrap_or(0..0)).collect(),
        };
        Cells { len: pairs.len(), bounds: Cow::Owned(pairs.into_flattened()), stride: 2, gap: 0, quote }
    }

    fn has_odd(&self, records: &[Record], column: usize) -> bool {
        !self.odd.is_empty()
            && records
                .iter()
                .any(|record| column < record.cells as usize && self.is_odd(record.first as usize + column))
    }

    #[inline(always)]
    fn is_odd(&self, entry: usize) -> bool {
        self.odd.get(entry / 64).is_some_and(|bits| bits >> (entry % 64) & 1 == 1)
    }

    /// The start of the first cell that spans lines inside a quote and goes on after it. Its quote was most
    /// likely never closed, and has been taken to end where another cell's begins.
    pub fn runaway_cell(&self, dialect: &Dialect, text: &[u8]) -> Option<usize> {
        if !self.tape.inner_breaks || self.tape.odd.is_empty() {
            return None;
        }
        let is_runaway = |cell: &Range<usize>| {
            let cell = &text[cell.clone()];
            let closed = memchr::memchr2(b'\n', b'\r', cell)
                .and_then(|at| machine::cell(dialect, cell, 0, true)?.closed.filter(|closed| at < *closed));
            closed.is_some_and(|closed| cell[closed..].iter().any(|&byte| byte != b' '))
        };
        let mut row = 0;
        let odd_cells = self.tape.odd.iter().filter_map(|&entry| {
            row = (row..self.rows()).find(|&row| self.record(row).first + self.record(row).cells > entry)?;
            Some(self.cell(row, entry.checked_sub(self.record(row).first)? as usize)?.0)
        });
        odd_cells.into_iter().find(is_runaway).map(|cell| cell.start)
    }
}

fn records(tape: &Tape, text: &[u8], start: usize) -> Vec<Record> {
    let mut records = Vec::with_capacity(tape.records);
    let (mut start, mut first) = (start as u32, 1);
    let (ends, ends_line) = (&tape.ends[..], |end: &u32| scan::is_break(text[*end as usize]));
    while first < ends.len() {
        let cells = ends[first..].iter().position(ends_line).map_or(ends.len() - first, |last| last + 1);
        records.push(Record { start, first: first as u32, cells: cells as u32 });
        first += cells;
        start = scan::past_break(text, ends[first - 1] as usize) as u32;
    }
    records
}

/// The bytes of a split, and after them the values that do not stand in it as they are.
pub struct Text<'a> {
    pub read: &'a [u8],
    pub made: Vec<u8>,
}

impl Text<'_> {
    /// Makes a value of what `write` appends.
    #[inline]
    pub fn make(&mut self, write: impl FnOnce(&[u8], &mut Vec<u8>)) -> Range<usize> {
        let start = self.read.len() + self.made.len();
        write(self.read, &mut self.made);
        start..self.read.len() + self.made.len()
    }

    #[inline]
    pub fn get(&self, value: Range<usize>) -> &[u8] {
        match value.start.checked_sub(self.read.len()) {
            Some(start) => &self.made[start..][..value.len()],
            None => &self.read[value],
        }
    }
}

/// Equal to no byte.
pub const NO_QUOTE: u32 = 256;

/// The values of one column. Most columns are a stride through the tape, and cost nothing until they are read.
pub struct Cells<'a> {
    /// Each row has two neighbouring entries: `gap` before its cell's start, and its end.
    pub bounds: Cow<'a, [u32]>,
    pub stride: usize,
    pub gap: u32,
    /// A cell that starts with this byte loses one byte at each end.
    pub quote: u32,
    pub len: usize,
}

impl Cells<'_> {
    /// Where each value is. `text` must hold at least the bytes that were read.
    #[inline(always)]
    pub fn ranges<'a>(&'a self, text: &'a [u8]) -> impl ExactSizeIterator<Item = Range<usize>> + 'a {
        (0..self.len).map(self.finder(text))
    }

    /// Gives where the value of a row is.
    #[inline(always)]
    pub fn finder<'a>(&'a self, text: &'a [u8]) -> impl Fn(usize) -> Range<usize> + 'a {
        let (bounds, stride, gap, quote) = (&*self.bounds, self.stride, self.gap, self.quote);
        move |row| {
            let pair = &bounds[row * stride..][..2];
            let (start, end) = (pair[0].wrapping_add(gap) as usize, pair[1] as usize);
            let enclosed = usize::from(text.get(start).is_some_and(|&byte| u32::from(byte) == quote));
            start + enclosed..end - enclosed
        }
    }
}

impl FromIterator<Range<usize>> for Cells<'_> {
    fn from_iter<I: IntoIterator<Item = Range<usize>>>(values: I) -> Self {
        let pairs: Vec<[u32; 2]> = values.into_iter().map(|value| [value.start as u32, value.end as u32]).collect();
        Self { len: pairs.len(), bounds: Cow::Owned(pairs.into_flattened()), stride: 2, gap: 0, quote: NO_QUOTE }
    }
}
