//! Builds the columns of a split, and says where its rows came from.

use std::ops::Range;
use std::sync::Arc;

use samovar_plugin_api::arrow::array::{ArrayRef, BooleanArray, Int64Array};
use samovar_plugin_api::{Error, Locate, Output, Place, Reject, Result, Rows};
use samovar_toolkit::columns::{Cell, SharedText, TextBuilder};
use samovar_toolkit::encoding::Encoding;
use samovar_toolkit::values::Parser;

use super::blocks::undecodable;
use super::cells::Picker;
use super::frame::Frame;
use super::relay::Baton;
use super::table::{Table, Text};
use super::{OpenFile, ReadField, Spec, utf8, views};
use crate::input::added::Fact;
use crate::input::options::{BadValues, LineLayout};
use crate::scan;

/// The rows that have been given so far.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    in_all: i64,
    in_file: i64,
}

impl Counts {
    /// Counts the rows of a split, and gives the counts before them.
    pub fn advance(&mut self, starts_file: bool, rows: usize) -> Self {
        let before = Self { in_file: if starts_file { 0 } else { self.in_file }, ..*self };
        *self = Self { in_all: before.in_all + rows as i64, in_file: before.in_file + rows as i64 };
        before
    }
}

/// The rows of a split, with the columns of the fields that are read from the file.
pub struct Built<'a> {
    spec: &'a Spec,
    wanted: &'a [bool],
    columns: Vec<Option<ArrayRef>>,
    /// In order of row.
    rejects: Vec<Reject>,
    lines: SplitLines,
}

impl<'a> Built<'a> {
    /// It gives `None` if an earlier split has failed.
    pub fn new(
        spec: &'a Spec,
        wanted: &'a [bool],
        file: Arc<OpenFile>,
        frame: Frame,
        repeats: Option<Baton<Vec<Vec<u8>>>>,
    ) -> Result<Option<Self>> {
        let Frame { text: mut bytes, line, table, heading } = frame;
        let picker = Picker { spec, heading: &heading, table: &table };
        let (mut text, mut rejects) = (Text { read: &bytes, made: Vec::new() }, Vec::new());
        picker.reject_surplus(&mut text, &mut rejects);
        let wants = |index: usize| wanted[spec.passed.len() + index];
        let can_fail = |field: &ReadField| field.parser.is_some() || spec.lines.layout == LineLayout::FixedBytes;
        let needed = spec.fields.iter().enumerate().filter(|(index, field)| wants(*index) || can_fail(field));
        let picked: Vec<_> = needed.map(|(index, _)| (index, picker.pick(index, &mut text, &mut rejects))).collect();
        let fill = |mut above: Option<&mut Vec<Vec<u8>>>| -> Vec<_> {
            let mut fill = |(index, cells): (usize, _)| {
                (
                    index,
                    spec.fields[index].cleaning.fill(cells, &mut text, above.as_mut().map(|above| &mut above[index])),
                )
            };
            picked.into_iter().map(&mut fill).collect()
        };
        let filled = match repeats {
            Some(repeats) => repeats.update(|above| fill(Some(above))),
            None => Some(fill(None)),
        };
        let Some(filled) = filled else { return Ok(None) };

        let (made, read_len) = (text.made, bytes.len());
        bytes.extend(made);
        bytes.extend(views::SLACK);
        let text = utf8::checked(bytes).map_err(|valid| {
            let line = line + scan::count_lines(&valid[..valid.len().min(read_len)]);
            undecodable(&Encoding::UTF_8).with_place(&file.name, line)
        })?;
        let bytes = text.as_str().as_bytes();
        let mut columns = vec![None; spec.fields.len()];
        for (index, cells) in filled {
            let field = &spec.fields[index];
            let column = match &field.parser {
                Some(parser) if field.cleaning.is_idle() => parsed(parser, &text, cells.ranges(bytes), &mut rejects),
                Some(parser) => {
                    let tidied = cells.ranges(bytes).map(|value| field.cleaning.tidy(bytes, value));
                    parsed(parser, &text, tidied, &mut rejects)
                }
                None => views::column(&text, &cells, &field.cleaning),
            };
            columns[index] = wants(index).then_some(column);
        }
        rejects.sort_by_key(|reject| reject.row);
        let mut built = Self { spec, wanted, columns, rejects, lines: SplitLines { file, text, line, table } };
        if spec.lines.bad_values == BadValues::Skip && !built.rejects.is_empty() {
            built.skip_bad_rows()?;
        }
        Ok(Some(built))
    }

    pub fn rows(&self) -> usize {
        self.lines.table.rows()
    }

    fn skip_bad_rows(&mut self) -> Result<()> {
        let mut is_good = vec![true; self.rows()];
        self.rejects.drain(..).for_each(|reject| is_good[reject.row] = false);
        let mut in_turn = is_good.iter();
        self.lines.table.retain(|_| in_turn.next() == Some(&true));
        let is_good = BooleanArray::from(is_good);
        for column in self.columns.iter_mut().flatten() {
            *column = arrow_select::filter::filter(column, &is_good)?;
        }
        Ok(())
    }

    pub fn emit(mut self, before: Counts, out: &mut Output) -> Result<()> {
        let (len, spec) = (self.rows(), self.spec);
        if len == 0 {
            return Ok(());
        }
        let mut rows = Rows::new(len);
        for (index, (field, value)) in spec.passed.iter().zip(&self.lines.file.listed.passed).enumerate() {
            rows.columns.push(self.wanted[index].then(|| value.repeat(field.kind, len)));
        }
        rows.columns.append(&mut self.columns);
        for (field, fact) in &spec.added {
            let numbers =
                |before: i64| Arc::new(Int64Array::from_iter_values(before + 1..=before + len as i64)) as ArrayRef;
            let file = &self.lines.file;
            rows.columns.push(match fact {
                _ if !self.wanted[rows.columns.len()] => None,
                Fact::RowNumber => Some(numbers(before.in_all)),
                Fact::RowNumberInFile => Some(numbers(before.in_file)),
                Fact::ErrorCount => {
                    Some(Arc::new(Int64Array::from_iter_values(self.errors().map(|errors| errors.len() as i64))))
                }
                Fact::ErrorFields => Some(self.error_texts("\t", |error| error.field.clone())),
                Fact::ErrorText => Some(self.error_texts("\n", |error| Some(error.to_string()))),
                _ => Some(fact.of_file(&file.listed)?.repeat(field.kind, len)),
            });
        }
        out.emit(rows);
        if spec.lines.bad_values == BadValues::Reject {
            out.rejects.append(&mut self.rejects);
        }
        out.locate_with(Arc::new(self.lines));
        Ok(())
    }

    /// The rejects of each row.
    fn errors(&self) -> impl Iterator<Item = &[Reject]> {
        let mut later = &self.rejects[..];
        (0..self.rows()).map(move |row| {
            let own;
            (own, later) = later.split_at(later.iter().take_while(|reject| reject.row == row).count());
            own
        })
    }

    fn error_texts(&self, between: &str, text: fn(&Error) -> Option<String>) -> ArrayRef {
        let mut column = TextBuilder::with_capacity(self.rows());
        for errors in self.errors() {
            column.push(&errors.iter().filter_map(|reject| text(&reject.error)).collect::<Vec<_>>().join(between));
        }
        column.finish_empty_as_null()
    }
}

/// A function of its own, so that its loop has the registers to itself.
#[inline(never)]
fn parsed(
    parser: &Parser,
    text: &SharedText,
    values: impl Iterator<Item = Range<usize>>,
    rejects: &mut Vec<Reject>,
) -> ArrayRef {
    let bytes = text.as_str().as_bytes();
    parser.column(values.map(move |value| Cell::within(bytes, value)), rejects)
}

/// The text of a split's rows. Lines are counted only if someone asks.
struct SplitLines {
    file: Arc<OpenFile>,
    text: SharedText,
    /// The line of the file on which `text` starts.
    line: u64,
    table: Table,
}

impl Locate for SplitLines {
    fn locate(&self, rows: &[u32]) -> Vec<Place> {
        let (text, file) = (self.text.as_str(), &self.file.name);
        let (mut counted, mut line) = (0, self.line);
        let place = |&row: &u32| {
            let range = self.table.line(row as usize);
            line += scan::count_lines(&text.as_bytes()[counted..range.start]);
            counted = range.start;
            Place { file: file.clone(), line, text: text[range].to_owned() }
        };
        rows.iter().map(place).collect()
    }
}
