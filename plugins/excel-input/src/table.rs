//! Finds the table in a sheet: its header, the column of each field, and the rows to read.

use std::ops::Range;

use samovar_plugin_api::{Error, Result};
use samovar_reading::header::{self, Below, Matcher, Matching, TITLE_LINES};

use crate::cells::{Address, Block, Row};

/// Where a table is in its sheet.
#[derive(Clone, Copy, Default)]
pub struct Bounds {
    /// Without one, the table starts at the first row that holds something.
    pub start: Option<Address>,
    /// From 1.
    pub last_row: Option<u64>,
}

/// How the tables of a step are laid out.
#[derive(Clone)]
pub struct Layout {
    pub has_header: bool,
    pub skips_empty_rows: bool,
    pub stops_at_empty_row: bool,
    /// It has no fields while the step is yet to take them from a sheet.
    pub matcher: Matcher,
}

/// The top of a table.
pub struct Heading {
    /// The header's row, if there is one.
    pub header: Option<Row>,
    /// The index of the first row of data.
    pub data: u32,
    /// Those that the header and the first rows reach over.
    pub columns: Range<u32>,
    /// As the header has them, from the first of `columns`.
    names: Vec<String>,
    pub is_under_title: bool,
}

impl Layout {
    /// `top` is the first block of a sheet. It gives `None` if there is no table to read.
    pub fn heading(&self, top: &Block, start: Option<Address>) -> Result<Option<Heading>> {
        let filled: Vec<Row> = top.filled().filter(|row| row.index >= start.unwrap_or_default().row).cloned().collect();
        let Some(first) = filled.first() else { return Ok(None) };
        let index = start.map_or(first.index, |start| start.row);
        let (expected, below) =
            if first.index == index { (first.clone(), &filled[1..]) } else { (Row::empty(index), &filled[..]) };
        let left = start.map(|start| start.column);
        let under_title = if self.has_header { self.header_under_title(top, &expected, below, left)? } else { None };
        let header = self.has_header.then(|| under_title.unwrap_or(&expected).clone());
        let index = header.as_ref().map_or(index, |header| header.index);
        let span = top.span(&filled[filled.partition_point(|row| row.index < index)..]);
        // With no header to go by, an empty first column must not shift the others.
        let left = left.unwrap_or(if self.has_header { span.start } else { 0 });
        Ok(Some(Heading {
            names: header.as_ref().map_or(Vec::new(), |header| top.texts(header, left)),
            data: index.saturating_add(self.has_header.into()),
            header,
            columns: left..span.end.max(left),
            is_under_title: under_title.is_some(),
        }))
    }

    fn header_under_title<'a>(
        &self,
        top: &Block,
        title: &Row,
        below: &'a [Row],
        left: Option<u32>,
    ) -> Result<Option<&'a Row>> {
        if self.matcher.fields.is_empty() {
            let count = |row: &Row| top.cells(row).count();
            let wide = below.iter().take(TITLE_LINES).position(|row| count(row) > 1);
            let is_header = |&at: &usize| {
                top.cells(&below[at]).all(|(_, cell)| cell.is_text())
                    && below.get(at + 1).map_or(at == 0, |next| count(next) > 1)
            };
            return Ok(wide.filter(|_| left.is_none() && count(title) == 1).filter(is_header).map(|at| &below[at]));
        }
        let texts = |row: &Row| top.texts(row, left.unwrap_or(0));
        let names = texts(title);
        if !self.matcher.doubts(&names) {
            return Ok(None);
        }
        // A column with no name has one only once the header is known.
        let mut matcher = self.matcher.clone();
        matcher.fields.iter_mut().for_each(|(name, is_optional)| *is_optional |= name.starts_with("column_"));
        match matcher.below(&names, below.iter().map(|row| Ok::<_, Error>(texts(row))))? {
            None => Ok(None),
            Some(Below::Title(header)) => Ok(Some(&below[header])),
            Some(Below::Data { header, data }) => {
                let (header, data) = (&below[header], data.checked_sub(1).map_or(title, |data| &below[data]));
                let start =
                    Address { row: header.index, column: left.unwrap_or(top.span(std::slice::from_ref(header)).start) };
                let mut error =
                    Error::new(format!("the header is in row {}, and this row above it may be data", header.number()));
                error.line = Some(data.number());
                Err(error.with_help(format!("remove the rows above the header, or set `start = \"{start}\"`")))
            }
        }
    }

    /// For each field, its column in the sheet. The second is a warning.
    pub fn columns(&self, heading: &Heading) -> Result<(Vec<Option<u32>>, Option<String>)> {
        let in_sheet = |column: usize| heading.columns.start + column as u32;
        if !self.has_header {
            return Ok(((0..self.matcher.fields.len()).map(|field| Some(in_sheet(field))).collect(), None));
        }
        let mut names = heading.all_names();
        if self.matcher.matching != Matching::Name {
            names.truncate(heading.names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1));
        }
        let matched = self.matcher.columns(&names, heading.columns.len())?;
        Ok((matched.columns.iter().map(|column| column.map(in_sheet)).collect(), matched.warning))
    }
}

impl Heading {
    /// A name for each of its columns.
    pub fn all_names(&self) -> Vec<String> {
        let mut names = self.names.clone();
        header::tidy(&mut names);
        names.extend((names.len()..self.columns.len()).map(|column| format!("column_{}", column + 1)));
        names
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    OfSheet,
    OfStep,
}

/// Walks down a table, and picks the rows to read.
pub struct Walk<'a> {
    pub layout: &'a Layout,
    pub last_row: Option<u64>,
    /// The index of the row that comes next.
    pub next: u32,
}

impl Walk<'_> {
    /// Gives `take` the rows of the next block, with the empty ones between them if those are read, in runs of at most
    /// `most`. It says whether it wants more.
    pub fn through(&mut self, block: &Block, most: usize, take: impl Fn(Vec<Row>) -> bool) -> Option<End> {
        let (layout, mut rows, mut end) = (self.layout, Vec::new(), None);
        let sees_gaps = !layout.skips_empty_rows || layout.stops_at_empty_row || self.last_row.is_some();
        'rows: for mentioned in &block.rows[block.rows.partition_point(|row| row.index < self.next)..] {
            let gap = (self.next..mentioned.index).take_while(|_| sees_gaps).map(Row::empty);
            for row in gap.chain([mentioned.clone()]) {
                self.next = row.index + 1;
                end = match () {
                    _ if row.is_empty() && layout.stops_at_empty_row => Some(End::OfSheet),
                    _ => self.last_row.filter(|last| row.number() >= *last).map(|_| End::OfStep),
                };
                rows.extend(Some(row).filter(|row| !(row.is_empty() && layout.skips_empty_rows)));
                if end.is_some() {
                    break 'rows;
                }
                if rows.len() >= most && !take(std::mem::take(&mut rows)) {
                    return Some(End::OfStep);
                }
            }
        }
        if rows.is_empty() || take(rows) { end } else { Some(End::OfStep) }
    }
}
