//! Picks out the text of a field in each row, and settles which of it is null.

use std::ops::Range;

use samovar_plugin_api::{Error, Reject, Trim};
use samovar_toolkit::values::trimmed;

use super::heading::Heading;
use super::table::{Cells, Table, Text};
use super::{ReadField, Spec};
use crate::input::filter::character_offset;
use crate::input::options::LineLayout;
use crate::scan::machine;

/// What is done to a field's text before it is converted, in this order. An empty text is null.
pub struct Cleaning {
    if_empty: Option<String>,
    /// Without its trailing spaces, and in lower case. If it is empty, a value of only spaces, tabs and line ends is null.
    null_if: Option<String>,
    trim: Trim,
    pub repeat: bool,
    /// By byte: whether a value that starts with it ([`FIRST`]) or ends with it ([`LAST`]) may need cleaning.
    suspects: [u8; 256],
}

pub const FIRST: u8 = 1;
pub const LAST: u8 = 2;

impl Cleaning {
    pub fn new(if_empty: Option<String>, null_if: Option<&str>, trim: Trim, repeat: bool) -> Self {
        let null_if = null_if.map(|text| text.trim_end_matches(' ').to_lowercase());
        let null_start = null_if.as_ref().map(|text| text.bytes().next().unwrap_or(b' '));
        let suspects = std::array::from_fn(|byte| {
            let byte = byte as u8;
            // Outside ASCII, the two cases of a letter may start with different bytes.
            let may_be_null = null_start.is_some_and(|start| match start.is_ascii() {
                true => start == byte.to_ascii_lowercase() || start == b' ' && byte.is_ascii_whitespace(),
                false => !byte.is_ascii(),
            });
            let first = may_be_null || trimmed(&[byte, b'x'], trim).start > 0;
            let last = trimmed(&[b'x', byte], trim).end < 2;
            (u8::from(first) * FIRST) | (u8::from(last) * LAST)
        });
        Self { if_empty, null_if, trim, repeat, suspects }
    }

    /// Whether [`tidy`](Self::tidy) changes no value.
    pub fn is_idle(&self) -> bool {
        self.null_if.is_none() && self.trim == Trim::None
    }

    #[cfg(target_arch = "x86_64")]
    pub fn suspects(&self) -> &[u8; 256] {
        &self.suspects
    }

    /// Applies `null-if` and trims. Two look-ups clear most values.
    #[inline(always)]
    pub fn tidy(&self, text: &[u8], value: Range<usize>) -> Range<usize> {
        let suspect = |at: usize| text.get(at).map_or(0, |&byte| self.suspects[usize::from(byte)]);
        let is_suspect = (suspect(value.start) & FIRST) | (suspect(value.end.wrapping_sub(1)) & LAST) != 0;
        if is_suspect & !value.is_empty() { self.tidied(&text[value.clone()], value.start) } else { value }
    }

    /// What is left of `value`, which stands at `start`.
    #[inline(never)]
    fn tidied(&self, value: &[u8], start: usize) -> Range<usize> {
        let unpadded = &value[..value.iter().rposition(|&byte| byte != b' ').map_or(0, |last| last + 1)];
        let is_null = self.null_if.as_ref().is_some_and(|null| match null.is_ascii() {
            _ if null.is_empty() => value.trim_ascii().is_empty(),
            true => unpadded.eq_ignore_ascii_case(null.as_bytes()),
            false => String::from_utf8_lossy(unpadded).chars().flat_map(char::to_lowercase).eq(null.chars()),
        });
        let kept = if is_null { 0..0 } else { trimmed(value, self.trim) };
        start + kept.start..start + kept.end
    }

    /// Puts `if-empty` in place of empty values, and the value above in place of nulls. `last` is the value above the
    /// first row, and becomes that of the last.
    pub fn fill<'a>(&self, cells: Cells<'a>, text: &mut Text, last: Option<&mut Vec<u8>>) -> Cells<'a> {
        let last = last.filter(|_| self.repeat);
        if self.if_empty.is_none() && last.is_none() {
            return cells;
        }
        let if_empty = text.make(|_, made| made.extend(self.if_empty.iter().flat_map(|text| text.bytes())));
        let mut above = text.make(|_, made| made.extend(last.iter().flat_map(|last| last.iter())));
        let filled = cells.ranges(text.read).map(|value| {
            let value = if value.is_empty() { if_empty.clone() } else { value };
            if last.is_none() || !self.tidied(text.get(value.clone()), 0).is_empty() {
                above = value;
            }
            above.clone()
        });
        let filled = filled.collect();
        if let Some(last) = last {
            text.get(above).clone_into(last);
        }
        filled
    }
}

/// The rows of a split, from which the fields' texts are picked.
pub struct Picker<'a> {
    pub spec: &'a Spec,
    pub heading: &'a Heading,
    pub table: &'a Table,
}

impl<'a> Picker<'a> {
    /// The text of the field at `index`, before any cleaning.
    pub fn pick(&self, index: usize, text: &mut Text, rejects: &mut Vec<Reject>) -> Cells<'a> {
        let (dialect, rows) = (&self.heading.dialect, 0..self.table.rows());
        let Some(column) = self.heading.columns[index] else { return rows.map(|_| 0..0).collect() };
        match self.spec.lines.layout {
            LineLayout::Delimited => self.table.column(dialect, text, column),
            LineLayout::Lines => rows.map(|row| self.in_line(text, self.table.line(row), column)).collect(),
            LineLayout::Fixed | LineLayout::FixedBytes => self.fixed(&self.spec.fields[index], text.read, rejects),
        }
    }

    fn in_line(&self, text: &mut Text, line: Range<usize>, column: usize) -> Range<usize> {
        let dialect = &self.heading.dialect;
        let bytes = &text.read[line.clone()];
        let is_enclosed = !dialect.quote.is_empty() && bytes.first() == dialect.quote.first();
        match dialect.separator[..] {
            _ if is_enclosed || column > 0 || !dialect.escape.is_empty() => {}
            [] => return line,
            [separator] => {
                return line.start..memchr::memchr(separator, bytes).map_or(line.end, |len| line.start + len);
            }
            _ => {}
        }
        text.make(|_, made| machine::decode_in_line(dialect, bytes, column, made))
    }

    fn fixed(&self, field: &ReadField, text: &[u8], rejects: &mut Vec<Reject>) -> Cells<'a> {
        // In the other encodings that `fixed-bytes` allows, each byte was one character.
        let counts_bytes =
            (self.spec.lines.layout == LineLayout::FixedBytes && self.spec.encoding.is_utf8()) || text.is_ascii();
        let cut = |row| {
            let line = self.table.line(row);
            let offset = |from: usize, count: usize| match counts_bytes {
                true => line.end.min(from + count),
                false => from + character_offset(&text[from..line.end], count),
            };
            let start = offset(line.start, field.place.start);
            let end = offset(start, field.place.len());
            if [start, end].iter().any(|&at| text[at] & 0xC0 == 0x80) {
                let error =
                    Error::new("the field's position or length cuts a character in two").with_field(&field.field.name);
                rejects.push(Reject { row, error: error.with_value(String::from_utf8_lossy(&text[start..end])) });
                return 0..0;
            }
            start..end
        };
        (0..self.table.rows()).map(cut).collect()
    }

    /// Rejects the rows that have a value past the last column.
    pub fn reject_surplus(&self, text: &mut Text, rejects: &mut Vec<Reject>) {
        let Some(first) = self.heading.surplus_from.filter(|&first| first < self.table.width()) else { return };
        for row in 0..self.table.rows() {
            let mut values = (first..).map_while(|column| {
                let value = self.table.value(&self.heading.dialect, text, row, column)?;
                let value = text.get(value).trim_ascii();
                Some((!value.is_empty()).then(|| (column + 1, String::from_utf8_lossy(value).into_owned())))
            });
            if let Some((column, value)) = values.find_map(|value| value) {
                let help = match self.heading.names.len() {
                    1 => {
                        "if the first line is a title, list the `fields`; if not, enclose values that hold the separator"
                    }
                    _ => "enclose the values that hold the separator, or set `drop-extra-values`",
                };
                let error =
                    Error::new(format!("the row has a value in column {column}, but the last column is {first}"));
                rejects.push(Reject { row, error: error.with_value(value).with_help(help) });
            }
        }
    }
}
