//! Builds the columns of a split, and says where its rows came from.

use std::ops::Range;
use std::sync::Arc;

use samovar_plugin_api::arrow::array::ArrayRef;
use samovar_plugin_api::{Locate, Place, Reject, Result};
use samovar_reading::{Baton, Records, undecodable};
use samovar_toolkit::columns::{Cell, SharedText};
use samovar_toolkit::encoding::Encoding;
use samovar_toolkit::values::Parser;

use super::cells::Picker;
use super::frame::Frame;
use super::table::{Table, Text};
use super::{OpenFile, ReadField, Spec, utf8, views};
use crate::input::options::LineLayout;
use crate::scan;

/// The rows of a split. It gives `None` if an earlier split has failed.
pub fn build(
    spec: &Spec,
    wanted: &[bool],
    file: Arc<OpenFile>,
    frame: Frame,
    repeats: Option<Baton<Vec<Vec<u8>>>>,
) -> Result<Option<Records>> {
    let Frame { text: mut bytes, line, table, heading } = frame;
    let picker = Picker { spec, heading: &heading, table: &table };
    let (mut text, mut rejects) = (Text { read: &bytes, made: Vec::new() }, Vec::new());
    picker.reject_surplus(&mut text, &mut rejects);
    let wants = |index: usize| wanted[spec.shape.passed.len() + index];
    let can_fail = |field: &ReadField| field.parser.is_some() || spec.lines.layout == LineLayout::FixedBytes;
    let needed = spec.fields.iter().enumerate().filter(|(index, field)| wants(*index) || can_fail(field));
    let picked: Vec<_> = needed.map(|(index, _)| (index, picker.pick(index, &mut text, &mut rejects))).collect();
    let fill = |mut above: Option<&mut Vec<Vec<u8>>>| -> Vec<_> {
        let mut fill = |(index, cells): (usize, _)| {
            (index, spec.fields[index].cleaning.fill(cells, &mut text, above.as_mut().map(|above| &mut above[index])))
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
    let len = table.rows();
    let places = Some(Arc::new(SplitLines { file, text, line, table }) as _);
    Ok(Some(Records { len, columns, rejects, places, ..Records::default() }))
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
