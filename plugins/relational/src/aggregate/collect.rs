//! Aggregates that keep the values of a group: distinct counts, percentiles and joined text.

use std::sync::Arc;

use foldhash::HashSet;
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::{ArrayRef, Int64Array, StringViewArray};
use samovar_plugin_api::{Error, Result, Type};
use samovar_toolkit::columns::TextBuilder;
use samovar_toolkit::keys::{HashKeys, number_rank};

use super::fold::{Fold, Position, Positions};
use super::sum::{number_column, numbers};
use crate::rows::{read_array, read_cell, read_integer, write_cell, write_integer};

pub struct Distinct {
    pub kind: Type,
    pub null_for_none: bool,
}

#[derive(Clone, Default)]
pub struct KeySet {
    short: HashSet<u128>,
    long: HashSet<Box<[u8]>>,
}

impl KeySet {
    fn add_long(&mut self, key: &[u8]) -> bool {
        !self.long.contains(key) && self.long.insert(key.into())
    }
}

impl Fold for Distinct {
    type State = KeySet;
    type Values<'a> = HashKeys;

    fn values(&self, column: &ArrayRef) -> Result<HashKeys> {
        HashKeys::of_column(column, self.kind)
    }

    fn add(&self, set: &mut KeySet, keys: &HashKeys, row: usize, _: Positions) -> usize {
        const ENTRY: usize = 40;
        match keys.words()[row] {
            word if HashKeys::is_long(word) => {
                usize::from(set.add_long(keys.long(row))) * (ENTRY + keys.long(row).len())
            }
            word => usize::from(set.short.insert(word)) * ENTRY,
        }
    }

    fn save(&self, set: &KeySet, out: &mut Vec<u8>) {
        write_integer(set.short.len() as i64, out);
        set.short.iter().for_each(|word| out.extend_from_slice(&word.to_le_bytes()));
        write_integer(set.long.len() as i64, out);
        set.long.iter().for_each(|key| write_cell(key, out));
    }

    fn merge(&self, set: &mut KeySet, saved: &mut &[u8]) {
        set.short.extend((0..read_integer(saved)).map(|_| u128::from_le_bytes(read_array(saved))));
        for _ in 0..read_integer(saved) {
            set.add_long(read_cell(saved));
        }
    }

    fn finish(&self, sets: &mut [KeySet]) -> Result<ArrayRef> {
        let counts = sets.iter().map(|set| (set.short.len() + set.long.len()) as i64);
        Ok(Arc::new(counts.map(|count| (count > 0 || !self.null_for_none).then_some(count)).collect::<Int64Array>()))
    }
}

pub struct Percentile {
    pub percent: f64,
}

impl Percentile {
    fn of(&self, values: &mut [f64]) -> Option<f64> {
        let last = values.len().checked_sub(1)?;
        let place = (self.percent * (values.len() + 1) as f64 / 100.0 - 1.0).clamp(0.0, last as f64);
        let (_, &mut low, above) = values.select_nth_unstable_by_key(place as usize, |value| number_rank(*value));
        let high = above.iter().min_by_key(|value| number_rank(**value));
        Some(
            high.filter(|high| place.fract() > 0.0 && **high != low)
                .map_or(low, |high| low + place.fract() * (high - low)),
        )
    }
}

impl Fold for Percentile {
    type State = Vec<f64>;
    type Values<'a> = &'a [f64];

    fn values<'a>(&self, column: &'a ArrayRef) -> Result<&'a [f64]> {
        Ok(numbers(column))
    }

    #[inline]
    fn add(&self, kept: &mut Vec<f64>, values: &&[f64], row: usize, _: Positions) -> usize {
        let before = kept.capacity();
        kept.push(values[row]);
        (kept.capacity() - before) * size_of::<f64>()
    }

    fn save(&self, kept: &Vec<f64>, out: &mut Vec<u8>) {
        write_integer(kept.len() as i64, out);
        kept.iter().for_each(|value| out.extend_from_slice(&value.to_le_bytes()));
    }

    fn merge(&self, kept: &mut Vec<f64>, saved: &mut &[u8]) {
        kept.extend((0..read_integer(saved)).map(|_| f64::from_le_bytes(read_array(saved))));
    }

    fn finish(&self, states: &mut [Vec<f64>]) -> Result<ArrayRef> {
        Ok(number_column(states.iter_mut().map(|values| self.of(values))))
    }
}

/// A state is the texts, each after its position. They are put in order at the end.
pub struct Concat {
    pub separator: String,
}

impl Fold for Concat {
    type State = Vec<u8>;
    type Values<'a> = &'a StringViewArray;

    fn values<'a>(&self, column: &'a ArrayRef) -> Result<&'a StringViewArray> {
        Ok(column.as_string_view())
    }

    fn add(&self, kept: &mut Vec<u8>, texts: &&StringViewArray, row: usize, positions: Positions) -> usize {
        let before = kept.capacity();
        positions.of(row).write(kept);
        write_cell(texts.value(row).as_bytes(), kept);
        kept.capacity() - before
    }

    fn save(&self, kept: &Vec<u8>, out: &mut Vec<u8>) {
        write_integer(kept.len() as i64, out);
        out.extend_from_slice(kept);
    }

    fn merge(&self, kept: &mut Vec<u8>, saved: &mut &[u8]) {
        let len = read_integer(saved) as usize;
        kept.extend_from_slice(saved.split_off(..len).unwrap_or_default());
    }

    fn finish(&self, states: &mut [Vec<u8>]) -> Result<ArrayRef> {
        let mut column = TextBuilder::with_capacity(states.len());
        let (mut texts, mut joined) = (Vec::new(), Vec::new());
        for state in &*states {
            let mut rest = &state[..];
            while !rest.is_empty() {
                texts.push((Position::read(&mut rest), read_cell(&mut rest)));
            }
            texts.sort_by_key(|(position, _)| *position);
            joined.clear();
            for (_, text) in texts.drain(..) {
                if !joined.is_empty() {
                    joined.extend_from_slice(self.separator.as_bytes());
                }
                joined.extend_from_slice(text);
            }
            if joined.len() > 1 << 30 {
                return Err(Error::new("the joined values of a group take more than 1 GiB"));
            }
            column.push_option((!state.is_empty()).then_some(&*String::from_utf8_lossy(&joined)));
        }
        Ok(column.finish())
    }
}
