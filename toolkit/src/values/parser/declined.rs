//! The loops that read a whole column: a kernel for the usual cells, and the general path for the rest.

use std::sync::Arc;

use samovar_plugin_api::Reject;
use samovar_plugin_api::arrow::array::{ArrayRef, ArrowPrimitiveType, BooleanArray, PrimitiveArray};
use samovar_plugin_api::arrow::buffer::BooleanBuffer;

use super::{Parser, parse_boolean};
use crate::columns::{self, TextBuilder};
use crate::values::{Cell, Fault, NumberMask, stored_text};
use crate::vectors::vectorised;

/// Deals with the cells of a column that a kernel declines: the empty, the padded, the unusual and the bad.
pub struct Declined<'a> {
    parser: &'a Parser,
    null_rows: Vec<usize>,
    rejects: &'a mut Vec<Reject>,
}

impl<'a> Declined<'a> {
    pub fn new(parser: &'a Parser, rejects: &'a mut Vec<Reject>) -> Self {
        Self { parser, null_rows: Vec::new(), rejects }
    }

    #[inline(never)]
    pub fn collect<'c, T: ArrowPrimitiveType>(
        &mut self,
        cells: impl Iterator<Item = Cell<'c>>,
        quick: impl Fn(Cell<'c>) -> Option<T::Native>,
        general: impl Fn(Cell<'c>) -> Result<T::Native, Fault>,
    ) -> PrimitiveArray<T> {
        let mut values = Vec::with_capacity(cells.size_hint().0);
        for cell in cells {
            let value = match quick(cell) {
                Some(value) => value,
                None => self.parse(values.len(), cell, &general).unwrap_or_default(),
            };
            values.push(value);
        }
        self.finish(values)
    }

    /// As [`collect`](Self::collect), but `short` first tries many cells at once, on two `words` of each.
    #[inline(never)]
    pub fn collect_short<'c, T: ArrowPrimitiveType>(
        &mut self,
        mut cells: impl Iterator<Item = Cell<'c>>,
        words: impl Fn(Cell<'c>) -> [u64; 2],
        short: impl Fn([u64; 2]) -> (T::Native, bool),
        quick: impl Fn(Cell<'c>) -> Option<T::Native>,
        general: impl Fn(Cell<'c>) -> Result<T::Native, Fault>,
    ) -> PrimitiveArray<T> {
        const LANES: usize = 64;
        let mut values = Vec::with_capacity(cells.size_hint().0);
        let (mut taken, mut lows, mut highs) = ([Cell::default(); LANES], [0; LANES], [0; LANES]);
        let (mut read, mut valid) = ([T::Native::default(); LANES], [false; LANES]);
        let mut count = LANES;
        while count == LANES {
            count = 0;
            for (lane, cell) in (0..LANES).zip(&mut cells) {
                (taken[lane], [lows[lane], highs[lane]]) = (cell, words(cell));
                count = lane + 1;
            }
            let all_valid = vectorised(
                #[inline(always)]
                || {
                    for lane in 0..LANES {
                        (read[lane], valid[lane]) = short([lows[lane], highs[lane]]);
                    }
                    valid.iter().fold(true, |all, valid| all & valid)
                },
            );
            for lane in (0..if all_valid { 0 } else { count }).filter(|lane| !valid[*lane]) {
                let slowly = || self.parse(values.len() + lane, taken[lane], &general);
                read[lane] = quick(taken[lane]).or_else(slowly).unwrap_or_default();
            }
            values.extend_from_slice(&read[..count]);
        }
        self.finish(values)
    }

    fn finish<T: ArrowPrimitiveType>(&self, values: Vec<T::Native>) -> PrimitiveArray<T> {
        let nulls = columns::nulls_at(values.len(), &self.null_rows);
        PrimitiveArray::new(values.into(), nulls)
    }

    pub fn booleans<'c>(&mut self, cells: impl Iterator<Item = Cell<'c>>, strict: bool) -> ArrayRef {
        let general = |cell: Cell| parse_boolean(cell.bytes(), strict);
        let read = |(row, cell)| self.parse(row, cell, &general).unwrap_or_default();
        let values: BooleanBuffer = cells.enumerate().map(read).collect();
        let nulls = columns::nulls_at(values.len(), &self.null_rows);
        Arc::new(BooleanArray::new(values, nulls))
    }

    pub fn big_numbers<'c>(&mut self, cells: impl Iterator<Item = Cell<'c>>, mask: &NumberMask) -> ArrayRef {
        let mut column = TextBuilder::with_capacity(cells.size_hint().0);
        let general = |cell| mask.parse_big_number(cell).map(|big| stored_text(&big));
        for (row, cell) in cells.enumerate() {
            match mask.quick_big_number(cell) {
                Some(text) => column.push(text),
                None => column.push_option(self.parse(row, cell, &general).as_deref()),
            }
        }
        column.finish()
    }

    #[cold]
    #[inline(never)]
    fn parse<'c, T>(
        &mut self,
        row: usize,
        cell: Cell<'c>,
        general: &dyn Fn(Cell<'c>) -> Result<T, Fault>,
    ) -> Option<T> {
        let kept = cell.part(self.parser.kept(cell.bytes()));
        match (!kept.is_empty()).then(|| general(kept)) {
            Some(Ok(value)) => return Some(value),
            Some(Err(fault)) => self.rejects.push(Reject { row, error: self.parser.error(fault, cell.bytes()) }),
            None => {}
        }
        self.null_rows.push(row);
        None
    }
}
