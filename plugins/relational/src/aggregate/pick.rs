//! Aggregates that choose one of the values: the least, the greatest, the first and the last.

use std::cell::RefCell;
use std::ops::Range;
use std::slice;
use std::sync::Arc;

use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::{Float64Type, Int64Type, TimestampMillisecondType};
use samovar_plugin_api::arrow::array::{ArrayRef, Int64Array, TimestampMillisecondArray};
use samovar_plugin_api::{Result, Type};
use samovar_toolkit::columns;
use samovar_toolkit::keys::{KeyColumns, KeyFormat, KeyPart, number_rank, write_integer};

use super::fold::{Fold, Positions};
use super::sum::number_column;
use crate::rows::{Packer, read_array, read_cell, unpack, write_cell};

/// The least or the greatest of values of 64 bits, which are kept as ranks of which the highest wins.
pub struct Extreme {
    kind: Type,
    flip: u64,
}

const SIGN: u64 = 1 << 63;

impl Extreme {
    pub fn new(kind: Type, greatest: bool) -> Self {
        Self { kind, flip: if greatest { 0 } else { u64::MAX } }
    }
}

impl Fold for Extreme {
    type State = (u64, bool);
    type Values<'a> = &'a [u64];

    fn values<'a>(&self, column: &'a ArrayRef) -> Result<&'a [u64]> {
        let bits = match self.kind {
            Type::Number => column.as_primitive::<Float64Type>().values().inner(),
            Type::Date => column.as_primitive::<TimestampMillisecondType>().values().inner(),
            _ => column.as_primitive::<Int64Type>().values().inner(),
        };
        Ok(bits.typed_data())
    }

    #[inline(always)]
    fn add(&self, state: &mut (u64, bool), bits: &&[u64], row: usize, _: Positions) -> usize {
        let rank = if self.kind == Type::Number { number_rank(f64::from_bits(bits[row])) } else { bits[row] ^ SIGN };
        *state = (state.0.max(rank ^ self.flip), true);
        0
    }

    #[inline(always)]
    fn save(&self, (rank, any): &(u64, bool), out: &mut Vec<u8>) {
        out.extend_from_slice(&rank.to_le_bytes());
        out.push(u8::from(*any));
    }

    #[inline(always)]
    fn merge(&self, state: &mut (u64, bool), saved: &mut &[u8]) {
        *state = (state.0.max(u64::from_le_bytes(read_array(saved))), state.1 | (read_array(saved) == [1]));
    }

    fn finish(&self, states: &mut [(u64, bool)]) -> Result<ArrayRef> {
        let ranks = states.iter().map(|(rank, any)| any.then_some(rank ^ self.flip));
        let integers = ranks.clone().map(|rank| rank.map(|rank| (rank ^ SIGN) as i64));
        let number = |rank: u64| f64::from_bits(if rank & SIGN == 0 { !rank } else { rank ^ SIGN });
        Ok(match self.kind {
            Type::Number => number_column(ranks.map(|rank| rank.map(number))),
            Type::Date => columns::dates(integers.collect::<TimestampMillisecondArray>()),
            _ => Arc::new(integers.collect::<Int64Array>()),
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    Least,
    Greatest,
    First,
    Last,
}

/// Chooses among values of any type. A state is empty, or a rank and a packed value; the lowest rank wins.
pub struct Pick {
    kind: Type,
    choice: Choice,
    nulls: bool,
}

impl Pick {
    pub fn new(kind: Type, choice: Choice) -> Self {
        Self { kind, choice, nulls: false }
    }

    pub fn with_nulls(self) -> Self {
        Self { nulls: true, ..self }
    }
}

pub struct Candidates<'a> {
    keys: Option<KeyColumns<'a>>,
    values: Packer<'a>,
    rank: RefCell<Vec<u8>>,
}

fn beats(rank: &[u8], mut state: &[u8]) -> bool {
    state.is_empty() || rank < read_cell(&mut state)
}

impl Fold for Pick {
    type State = Vec<u8>;
    type Values<'a> = Candidates<'a>;

    fn sees_nulls(&self) -> bool {
        self.nulls
    }

    fn values<'a>(&self, column: &'a ArrayRef) -> Result<Candidates<'a>> {
        let mut part = KeyPart::exact(self.kind);
        part.marks.descending = self.choice == Choice::Greatest;
        let column = slice::from_ref(column);
        let by_value = matches!(self.choice, Choice::Least | Choice::Greatest);
        let keys = by_value.then(|| KeyFormat::from_iter([part]).bind(column)).transpose()?;
        Ok(Candidates { keys, values: Packer::new(column)?, rank: RefCell::default() })
    }

    fn add(&self, state: &mut Vec<u8>, candidates: &Candidates, row: usize, positions: Positions) -> usize {
        let rank = &mut *candidates.rank.borrow_mut();
        rank.clear();
        if let Some(keys) = &candidates.keys {
            keys.write(row, rank);
        }
        let flip = -i64::from(self.choice == Choice::Last);
        write_integer(positions.0 as i64 ^ flip, rank);
        write_integer(row as i64 ^ flip, rank);
        let before = state.capacity();
        if beats(rank, state) {
            state.clear();
            state.reserve(48);
            write_cell(rank, state);
            candidates.values.write(row, state);
        }
        state.capacity() - before
    }

    fn add_all(&self, state: &mut Vec<u8>, candidates: &Candidates, rows: Range<usize>, positions: Positions) -> usize {
        let rows = match self.choice {
            Choice::First => rows.start..rows.end.min(rows.start + 1),
            Choice::Last => rows.start.max(rows.end.saturating_sub(1))..rows.end,
            Choice::Least | Choice::Greatest => rows,
        };
        rows.map(|row| self.add(state, candidates, row, positions)).sum()
    }

    fn save(&self, state: &Vec<u8>, out: &mut Vec<u8>) {
        write_cell(state, out);
    }

    fn merge(&self, state: &mut Vec<u8>, saved: &mut &[u8]) {
        let other = read_cell(saved);
        if !other.is_empty() && beats(read_cell(&mut &*other), state) {
            other.clone_into(state);
        }
    }

    fn finish(&self, states: &mut [Vec<u8>]) -> Result<ArrayRef> {
        let values = states.iter().map(|state| {
            let mut value = if state.is_empty() { &[0, 0] } else { &state[..] };
            read_cell(&mut value);
            value
        });
        Ok(unpack(&[self.kind.storage()], values).remove(0))
    }
}
