//! The cells of a sheet. Only those that hold something are kept, so a far corner costs no more than `A1`.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;

pub use samovar_toolkit::sheets::{Address, COLUMNS};

use crate::dates;

/// As in LibreOffice's largest sheets. Excel's have a sixteenth as many.
pub const ROWS: u32 = 1 << 24;

/// What a cell holds. A formula is its stored result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Content<Text> {
    Text(Text),
    Number(f64),
    Boolean(bool),
    /// Milliseconds since 1970 on the wall clock.
    Date(i64),
    /// A time of day or a duration, in milliseconds.
    Time(i64),
    /// Such as `#DIV/0!`.
    Error(Text),
    /// A formula whose result was not saved.
    Uncalculated,
}

impl<Text> Content<Text> {
    #[inline]
    fn map<Other>(self, change: impl FnOnce(Text) -> Other) -> Content<Other> {
        match self {
            Self::Text(text) => Content::Text(change(text)),
            Self::Error(text) => Content::Error(change(text)),
            Self::Number(number) => Content::Number(number),
            Self::Boolean(is_true) => Content::Boolean(is_true),
            Self::Date(local) => Content::Date(local),
            Self::Time(millis) => Content::Time(millis),
            Self::Uncalculated => Content::Uncalculated,
        }
    }

    pub fn is_text(&self) -> bool {
        matches!(self, Self::Text(_))
    }

    /// For messages.
    pub fn noun(&self) -> &'static str {
        match self {
            Self::Text(_) => "text",
            Self::Number(_) => "a number",
            Self::Boolean(_) => "a Boolean",
            Self::Date(_) => "a date",
            Self::Time(_) => "a time",
            Self::Error(_) => "an error",
            Self::Uncalculated => "a formula",
        }
    }
}

/// The plain spelling, which loses nothing and does not depend on the cell's format.
impl fmt::Display for Content<&str> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Text(text) | Self::Error(text) => f.write_str(text),
            Self::Number(number) if number.fract() == 0.0 && number.abs() < 1e15 => (number as i64).fmt(f),
            Self::Number(number) if (1e-9..1e21).contains(&number.abs()) => number.fmt(f),
            Self::Number(number) => write!(f, "{number:E}"),
            Self::Boolean(is_true) => is_true.fmt(f),
            Self::Date(local) => dates::write_date(f, local),
            Self::Time(millis) => dates::write_time(f, millis),
            Self::Uncalculated => Ok(()),
        }
    }
}

#[derive(Clone)]
pub struct Row {
    /// From 0.
    pub index: u32,
    cells: Range<u32>,
}

impl Row {
    pub fn empty(index: u32) -> Self {
        Self { index, cells: 0..0 }
    }

    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    /// As users count.
    pub fn number(&self) -> u64 {
        u64::from(self.index) + 1
    }
}

/// Some whole rows of a sheet, in order. A row that the file does not mention is absent.
#[derive(Default)]
pub struct Block {
    pub rows: Vec<Row>,
    cells: Vec<(u32, Content<[u32; 2]>)>,
    text: String,
}

impl Block {
    /// An empty one with room for a little more than this holds.
    pub fn successor(&self) -> Self {
        let room = |len: usize| len + len / 8;
        Self {
            rows: Vec::with_capacity(room(self.rows.len())),
            cells: Vec::with_capacity(room(self.cells.len())),
            text: String::with_capacity(room(self.text.len())),
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.rows[..]) + size_of_val(&self.cells[..]) + self.text.len()
    }

    pub fn start_row(&mut self, index: u32) {
        let end = self.cells.len() as u32;
        self.rows.push(Row { index, cells: end..end });
    }

    /// Adds a cell to the row that was started last.
    #[inline]
    pub fn push(&mut self, column: u32, content: Content<&str>) {
        let content = content.map(|text| {
            self.text.push_str(text);
            [self.text.len() - text.len(), self.text.len()].map(|at| at as u32)
        });
        self.cells.push((column, content));
        if let Some(row) = self.rows.last_mut() {
            row.cells.end += 1;
        }
    }

    /// Each with its column.
    #[inline]
    pub fn cells(&self, row: &Row) -> impl Iterator<Item = (u32, Content<&str>)> + use<'_> {
        let cells = self.cells[row.cells.start as usize..row.cells.end as usize].iter();
        cells.map(|(column, content)| (*column, content.map(|[start, end]| &self.text[start as usize..end as usize])))
    }

    /// The spellings of a row's cells from the column `first` on, with empty ones for the gaps.
    pub fn texts(&self, row: &Row, first: u32) -> Vec<String> {
        let mut texts = Vec::new();
        for (column, content) in self.cells(row).filter(|(column, _)| *column >= first) {
            let at = (column - first) as usize;
            texts.resize(texts.len().max(at + 1), String::new());
            texts[at] = content.to_string().trim().to_owned();
        }
        texts
    }

    /// The rows that hold something.
    pub fn filled(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| !row.is_empty())
    }

    /// The columns that a table with these rows reaches over. A cell far to the right of its first row is a stray one.
    pub fn span(&self, rows: &[Row]) -> Range<u32> {
        const STRAY: u32 = 16;
        let columns = |row| self.cells(row).map(|(column, _)| column);
        let used: BTreeSet<u32> = rows.iter().flat_map(columns).collect();
        let own = rows.iter().take(1).flat_map(columns).max().map_or(0, |last| last + 1);
        let end = used.range(own..).fold(own, |end, &column| if column < end + STRAY { column + 1 } else { end });
        used.first().map_or(0, |first| *first)..end
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_spelling_of_a_number_loses_nothing(number in prop_oneof![any::<f64>(), -1e16..1e16]) {
            prop_assert_eq!(Content::Number(number).to_string().parse(), Ok(number));
        }
    }
}
