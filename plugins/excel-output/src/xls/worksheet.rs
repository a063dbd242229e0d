//! The cells of a sheet, taken out of its records, written over, and put back.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::ops::Range;

use samovar_plugin_api::{Error, Result};

use super::records::*;
use super::strings::Strings;
use super::{Book, styles};
use crate::address::Address;
use crate::style::Look;
use crate::workbook::{Cell, OpenSheet, StyleId, Width, damaged, shares_its_formula};

#[derive(Default)]
pub struct Grid {
    /// The `ROW` records, which give heights.
    rows: BTreeMap<u16, Record>,
    /// By row and column, where in `bytes` each cell's records are.
    cells: BTreeMap<(u16, u16), Range<usize>>,
    bytes: Vec<u8>,
    /// The cells that define a formula for others too.
    anchors: BTreeSet<(u16, u16)>,
}

impl Grid {
    pub fn take(records: &mut Vec<Record>) -> Result<Self> {
        let (mut grid, mut depth, mut last) = (Self::default(), 0, None);
        for record in std::mem::take(records) {
            depth += i32::from(record.kind == BOF) - i32::from(record.kind == EOF);
            let (row, column) = (record.word(0), record.word(2));
            // Deeper records are those of a chart.
            match (if depth == 1 { record.kind } else { BOF }, last.take()) {
                (ROW, _) => drop(grid.rows.insert(row, record)),
                (FORMULA | NUMBER | RK | LABEL_SST | LABEL | R_STRING | BOOL_ERR | BLANK, _) => {
                    grid.put(record.kind, (row, column), &[record.data.get(4..).unwrap_or_default()]);
                    last = Some((row, column));
                }
                (kind @ (MUL_RK | MUL_BLANK), _) => {
                    let (kind, width) = if kind == MUL_RK { (RK, 6) } else { (BLANK, 2) };
                    let cells = record.data.get(4..record.data.len().saturating_sub(2)).unwrap_or_default();
                    (column..=u16::MAX)
                        .zip(cells.chunks(width))
                        .for_each(|(at, cell)| grid.put(kind, (row, at), &[cell]));
                }
                (kind @ (STRING | CONTINUE | SHR_FMLA | ARRAY | TABLE), Some(cell)) => {
                    record.write(&mut grid.bytes);
                    grid.cells.entry(cell).or_default().end = grid.bytes.len();
                    let is_one_cell = row == column && record.word(4) >> 8 == record.word(4) & 0xFF;
                    grid.anchors.extend((![STRING, CONTINUE].contains(&kind) && !is_one_cell).then_some(cell));
                    last = Some(cell);
                }
                _ => records.push(record),
            }
        }
        if of_kind(records, DIMENSIONS).next().is_none() {
            return Err(damaged("a sheet does not state its size"));
        }
        Ok(grid)
    }

    /// `content` starts with the style.
    fn put(&mut self, kind: u16, (row, column): (u16, u16), content: &[&[u8]]) {
        let start = self.bytes.len();
        let value = content.get(1).copied().unwrap_or_default();
        write(kind, &[&row.to_le_bytes(), &column.to_le_bytes(), content[0], value], &mut self.bytes);
        self.cells.insert((row, column), start..self.bytes.len());
    }

    pub fn style_at(&self, address: Address) -> Option<StyleId> {
        let cell = self.cells.get(&(address.row.try_into().ok()?, address.column.try_into().ok()?))?;
        Some(word(&self.bytes[cell.clone()], 8).into())
    }

    fn rows_used(&self) -> u32 {
        self.cells.last_key_value().map_or(0, |((row, _), _)| u32::from(*row) + 1)
    }

    fn row(&mut self, row: u16) -> &mut Record {
        self.rows.entry(row).or_insert_with(|| Record::of(ROW, &[row, 0, 0, 0xFF, 0, 0, 0x100, styles::PLAIN]))
    }

    /// The sheet's size, and then its rows in blocks of 32, each followed by its cells.
    fn write(mut self, out: &mut Vec<u8>) {
        let mut spans: BTreeMap<u16, Range<u16>> = BTreeMap::new();
        for (row, column) in self.cells.keys().copied() {
            spans.entry(row).or_insert(column..column).end = column.saturating_add(1);
        }
        let (top, bottom) = (spans.keys().next().copied().unwrap_or(0), self.rows_used());
        let left = spans.values().map(|span| span.start).min().unwrap_or(0);
        let right = spans.values().map(|span| span.end).max().unwrap_or(0);
        Record::of(DIMENSIONS, &[top, 0, bottom as u16, (bottom >> 16) as u16, left, right, 0]).write(out);
        for (row, span) in spans {
            self.row(row).set_word(2, span.start);
            self.row(row).set_word(4, span.end);
        }
        for first in (0..=u16::MAX).step_by(32) {
            self.rows.range(first..=first + 31).for_each(|(_, row)| row.write(out));
            let cells = self.cells.range((first, 0)..=(first + 31, u16::MAX));
            cells.for_each(|(_, cell)| out.extend_from_slice(&self.bytes[cell.clone()]));
        }
    }
}

pub struct Worksheet {
    book: Book,
    index: usize,
    /// All but the rows and cells.
    records: Vec<Record>,
    grid: Grid,
    strings: Strings,
    rows_used: u32,
    is_1904: bool,
    row: u16,
}

impl Worksheet {
    pub fn open(mut book: Book, index: usize, mut records: Vec<Record>) -> Result<Self> {
        let (grid, strings) = (Grid::take(&mut records)?, Strings::take(&mut book.globals)?);
        let is_1904 = of_kind(&book.globals, DATE_1904).any(|record| record.word(0) == 1);
        Ok(Self { rows_used: grid.rows_used(), book, index, records, grid, strings, is_1904, row: 0 })
    }

    /// The position of the `COL_INFO` whose range holds a column.
    fn column_range(&self, column: u16) -> Option<usize> {
        let holds = |record: &Record| record.kind == COL_INFO && (record.word(0)..=record.word(2)).contains(&column);
        self.records.iter().position(holds)
    }
}

impl OpenSheet for Worksheet {
    fn rows_used(&self) -> u32 {
        self.rows_used
    }

    fn is_1904(&self) -> bool {
        self.is_1904
    }

    fn column_style(&self, column: u32) -> StyleId {
        let style = self.column_range(column as u16).map(|index| self.records[index].word(6));
        style.unwrap_or(0).max(styles::PLAIN).into()
    }

    fn derive_style(&mut self, base: StyleId, look: &Look) -> Result<StyleId> {
        styles::derive(&mut self.book.globals, base, look)
    }

    fn start_row(&mut self, row: u32, height: Option<f64>) -> Result<()> {
        const OWN_HEIGHT: u16 = 0x40;
        self.row = row as u16;
        if let Some(points) = height {
            let record = self.grid.row(self.row);
            record.set_word(6, (points * 20.0) as u16);
            record.set_bits(12, OWN_HEIGHT, OWN_HEIGHT);
        }
        Ok(())
    }

    fn clear(&mut self, column: u32) -> Result<Option<StyleId>> {
        let address = Address { row: self.row.into(), column };
        if self.grid.anchors.contains(&(self.row, column as u16)) {
            return Err(shares_its_formula(address));
        }
        Ok(if address.row < self.rows_used { self.grid.style_at(address) } else { None })
    }

    fn put(&mut self, column: u32, style: StyleId, cell: Cell) -> Result<()> {
        let (at, style) = ((self.row, column as u16), (style as u16).to_le_bytes());
        match cell {
            Cell::Empty => self.grid.put(BLANK, at, &[&style]),
            Cell::Number(number) => self.grid.put(NUMBER, at, &[&style, &number.to_le_bytes()]),
            Cell::Boolean(flag) => self.grid.put(BOOL_ERR, at, &[&style, &[flag.into(), 0]]),
            Cell::Text(text) => self.grid.put(LABEL_SST, at, &[&style, &self.strings.add(text).to_le_bytes()]),
            Cell::Formula(_) => return Err(Error::new("formulas cannot be written to an .xls file")),
        }
        Ok(())
    }

    fn end_row(&mut self) -> Result<()> {
        Ok(())
    }

    fn set_width(&mut self, column: u32, width: Width) -> Result<()> {
        let column = column as u16;
        let own = match self.column_range(column) {
            Some(index) => self.records.remove(index),
            None => Record::of(COL_INFO, &[column, column, 0, styles::PLAIN, 0, 0]),
        };
        let part = |first: u16, last: u16, width: u16| {
            Record::of(COL_INFO, &[first, last, width, own.word(6), own.word(8), 0])
        };
        let (first, last, present) = (own.word(0), own.word(2), own.word(4));
        let width = (width.given(Some(f64::from(present) / 256.0)) * 256.0) as u16;
        let before = (first < column).then(|| part(first, column - 1, present));
        let after = (last > column).then(|| part(column + 1, last, present));
        let follows = |record: &Record| record.kind == DIMENSIONS || record.kind == COL_INFO && record.word(0) > column;
        let place = self.records.iter().position(follows).unwrap_or(1);
        self.records.splice(place..place, [before, Some(part(column, column, width)), after].into_iter().flatten());
        Ok(())
    }

    fn protect(&mut self) -> Result<()> {
        let place = position(&self.records, &[PROTECT, DEF_COL_WIDTH, COL_INFO, DIMENSIONS]);
        let present = usize::from(self.records[place].kind == PROTECT);
        self.records.splice(place..place + present, [Record::of(PROTECT, &[1])]);
        Ok(())
    }

    fn save(mut self: Box<Self>, to: &mut File) -> Result<()> {
        let (before, after) = self.records.split_at(position(&self.records, &[DIMENSIONS]));
        let mut written = Vec::new();
        before.iter().for_each(|record| record.write(&mut written));
        self.grid.write(&mut written);
        after[1..].iter().for_each(|record| record.write(&mut written));
        self.strings.put_back(&mut self.book.globals);
        self.book.save(self.index, &written, to).map_err(Error::new)
    }
}
