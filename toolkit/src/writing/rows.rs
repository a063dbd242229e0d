//! Lays columns of text out as rows: each cell between two fixed texts, and escaped if it holds a special byte.
//!
//! That covers delimited text and XML alike. The code here is the definition; [`avx2`](super::avx2) gives the same
//! bytes faster, and comes back here for the cells that need escaping.

use std::ops::Range;

use samovar_plugin_api::arrow::array::{Array, StringViewArray};
use samovar_plugin_api::{Reject, Result};

use super::ByteSet;

/// Appends the text that stands for a cell, or refuses the cell.
pub type Escape = Box<dyn Fn(&str, &mut Vec<u8>) -> Result<()> + Send + Sync>;

/// The place of one column in a row.
pub struct Slot {
    /// The field that errors name.
    pub field: String,
    /// The text before a value.
    pub open: String,
    /// The text after a value.
    pub close: String,
    /// The text for a null or empty cell, in place of all three.
    pub empty: String,
    pub special: ByteSet,
    /// Writes the values that hold a special byte. It may be given others too.
    pub escape: Escape,
}

impl Slot {
    /// Puts `text` before whatever the slot writes.
    pub fn start_with(&mut self, text: &str) {
        self.open.insert_str(0, text);
        self.empty.insert_str(0, text);
    }

    /// Puts `text` after whatever the slot writes.
    pub fn end_with(&mut self, text: &str) {
        self.close.push_str(text);
        self.empty.push_str(text);
    }

    /// Appends one cell.
    pub fn write(&self, cell: &str, out: &mut Vec<u8>) -> Result<()> {
        if cell.is_empty() {
            out.extend_from_slice(self.empty.as_bytes());
        } else if self.special.any_in(cell.as_bytes()) {
            self.write_escaped(cell, out)?;
        } else {
            self.write_clean(cell, out);
        }
        Ok(())
    }

    pub(super) fn write_clean(&self, cell: &str, out: &mut Vec<u8>) {
        for text in [&self.open, cell, &self.close] {
            out.extend_from_slice(text.as_bytes());
        }
    }

    pub(super) fn write_escaped(&self, cell: &str, out: &mut Vec<u8>) -> Result<()> {
        out.extend_from_slice(self.open.as_bytes());
        (self.escape)(cell, out).map_err(|error| error.with_field(&self.field).with_value(cell))?;
        out.extend_from_slice(self.close.as_bytes());
        Ok(())
    }
}

/// Rows end to end. It is used again for later batches, so that writing touches no fresh pages.
#[derive(Debug, Default)]
pub struct Encoded {
    pub bytes: Vec<u8>,
    /// Where each row ends.
    pub ends: Vec<usize>,
}

impl Encoded {
    pub(super) fn clear(&mut self) {
        self.bytes.clear();
        self.ends.clear();
    }

    /// Where some rows are in `bytes`.
    pub(super) fn span(&self, rows: Range<usize>) -> Range<usize> {
        let start_of = |row: usize| row.checked_sub(1).map_or(0, |before| self.ends[before]);
        start_of(rows.start)..start_of(rows.end)
    }
}

/// Appends the rows of `columns`, one for each slot and all of one length. A row that is rejected may hold anything.
pub fn encode_rows(slots: &[Slot], columns: &[StringViewArray], out: &mut Encoded, rejects: &mut Vec<Reject>) {
    #[cfg(target_arch = "x86_64")]
    if super::avx2::encode_rows(slots, columns, out, rejects) {
        return;
    }
    encode_plainly(slots, columns, out, rejects);
}

fn encode_plainly(slots: &[Slot], columns: &[StringViewArray], out: &mut Encoded, rejects: &mut Vec<Reject>) {
    for row in 0..columns.first().map_or(0, Array::len) {
        for (slot, column) in slots.iter().zip(columns) {
            if let Err(error) = slot.write(cell(column, row), &mut out.bytes) {
                rejects.push(Reject { row, error });
            }
        }
        out.ends.push(out.bytes.len());
    }
}

/// A cell's text, which is empty for a null.
pub(super) fn cell(column: &StringViewArray, row: usize) -> &str {
    if column.is_valid(row) { column.value(row) } else { "" }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use samovar_plugin_api::Error;
    use samovar_plugin_api::arrow::array::builder::StringViewBuilder;

    use super::*;

    fn slot(framed: bool, (open, close, empty, special): (String, String, String, Vec<u8>)) -> Slot {
        let escape = |cell: &str, out: &mut Vec<u8>| {
            out.extend(format!("{cell:?}").bytes());
            if cell.starts_with('!') { Err(Error::new("refused")) } else { Ok(()) }
        };
        let (open, empty) = if framed { (open, empty) } else { (String::new(), close.clone()) };
        let special = special.into_iter().chain(*b"!").collect();
        Slot { field: "f".into(), open, close, empty, special, escape: Box::new(escape) }
    }

    /// A column in many small buffers, with text left under its nulls.
    fn column(cells: impl Iterator<Item = (String, bool)>) -> StringViewArray {
        let mut builder = StringViewBuilder::new().with_fixed_block_size(150);
        let valid: Vec<bool> = cells.map(|(text, valid)| (builder.append_value(text), valid).1).collect();
        let (views, buffers, _) = builder.finish().into_parts();
        StringViewArray::new(views, buffers, Some(valid.into()))
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn the_fast_encoder_agrees_with_the_plain_one(
            framed: bool,
            short: [bool; 4],
            frames in prop::collection::vec(
                ("[<a]{0,40}", ",|[>b]{0,32}|[>b]{0,70}", ",|[/c]{0,40}", prop::collection::vec(any::<u8>(), 0..4)), 1..5),
            rows in prop::collection::vec(
                prop::array::uniform4(("[a-z]{0,14}|[a-zé]{0,80}|[a-z]{0,13}[!,\\x00猫]?", prop::bool::weighted(0.9))), 2..30),
        ) {
            let slots: Vec<Slot> = frames.into_iter().map(|frame| slot(framed, frame)).collect();
            let sliced = |index: usize| {
                let cut = |text: &str| text[..text.floor_char_boundary(if short[index] { 12 } else { 99 })].to_owned();
                column(rows.iter().map(|row| (cut(&row[index].0), row[index].1))).slice(1, rows.len() - 1)
            };
            let columns: Vec<StringViewArray> = (0..slots.len()).map(sliced).collect();
            let [fast, plain] = [encode_rows, encode_plainly].map(|encode| {
                let (mut out, mut rejects) = (Encoded::default(), Vec::new());
                encode(&slots, &columns, &mut out, &mut rejects);
                (out.bytes, out.ends, rejects.iter().map(|reject| reject.row).collect::<Vec<_>>())
            });
            prop_assert_eq!(fast, plain);
        }

        #[test]
        fn a_byte_set_holds_all_that_it_was_given(bytes: Vec<u8>) {
            let set: ByteSet = bytes.iter().copied().collect();
            prop_assert!(bytes.iter().all(|byte| set.any_in(&[*byte])));
        }
    }
}
