//! One sorted input: its current batch with the keys, checked for order.

use std::cmp::Ordering;
use std::ops::Range;

use samovar_plugin_api::spread::Spread;
use samovar_plugin_api::{Batch, Column, Error, Planner, Result};
use samovar_toolkit::keys::{KeyFormat, KeyPart, Keys, first_block, low_bytes};
use samovar_toolkit::values::{Comparison, Conversion};

use crate::key::Key;

pub struct Side {
    pub input: usize,
    name: String,
    key: Key,
    conversions: Vec<Conversion>,
    pub batch: Batch,
    keys: Keys,
    /// The first bytes of each key, as a number that orders alike. The lowest byte says whether more follow.
    heads: Vec<u128>,
    /// The next row of `batch`.
    pub row: usize,
    ended: bool,
    /// The first key that was out of order.
    pub disorder: Option<Error>,
}

const HEAD: usize = 15;

impl Side {
    /// A side for each input, with the names of its key fields. The keys go as the first input's are marked, or are
    /// `descending` if that says so.
    pub fn plan(planner: &mut Planner, inputs: &[(usize, Vec<String>)], descending: &[bool]) -> Result<Vec<Self>> {
        let keys: Vec<Vec<Column>> = planner.each(inputs, |planner, (input, names)| {
            planner.each(names, |planner, name| planner.read_from(*input, name))
        })?;
        let first = keys.first().map_or(&[][..], |first| first);
        if keys.iter().any(|key| key.len() != first.len()) {
            return Err(Error::new("the inputs have different counts of key fields").with_key("keys"));
        }
        let part = |(index, column): (usize, &Column)| {
            let kind = keys.iter().map(|key| key[index].field.kind).fold(column.field.kind, Comparison::common_type);
            let mut marks = column.field.marks;
            marks.descending |= descending.get(index) == Some(&true);
            KeyPart { kind, marks }
        };
        let parts: Vec<KeyPart> = first.iter().enumerate().map(part).collect();
        planner.each(inputs.iter().zip(keys), |planner, ((input, _), columns)| {
            let conversions =
                columns.iter().zip(&parts).map(|(column, part)| Conversion::new(&column.field, part.kind));
            Ok(Self {
                input: *input,
                name: super::name_of(planner, *input),
                conversions: conversions.collect::<Result<_>>()?,
                key: Key { columns, format: KeyFormat::from_iter(parts.iter().copied()) },
                batch: Batch::default(),
                keys: Keys::default(),
                heads: Vec::new(),
                row: 0,
                ended: false,
                disorder: None,
            })
        })
    }

    /// As [`plan`](Self::plan), for inputs whose fields meet by position, and with the names of the first.
    pub fn plan_by_position(
        planner: &mut Planner,
        inputs: Range<usize>,
        names: &[String],
        descending: &[bool],
    ) -> Result<Vec<Self>> {
        let key = planner.each(names, |planner, name| planner.read_from(inputs.start, name))?;
        let names_in =
            |input: usize| key.iter().map(|key| planner.inputs()[input].fields[key.index].name.clone()).collect();
        let keys: Vec<_> = inputs.map(|input| (input, names_in(input))).collect();
        Self::plan(planner, &keys, descending)
    }

    /// That of a step which merges `sides`.
    pub fn spread(sides: &[Self]) -> Spread {
        Spread::Merges { keys: sides.iter().map(|side| (side.input, side.key.fields())).collect() }
    }

    #[inline]
    pub fn has_row(&self) -> bool {
        self.row < self.heads.len()
    }

    #[inline]
    pub fn is_hungry(&self) -> bool {
        !self.has_row() && !self.ended
    }

    /// The key of the next row, if that is in the current batch.
    pub fn key(&self) -> Option<&[u8]> {
        self.has_row().then(|| self.keys.get(self.row))
    }

    /// How its next key goes with that of `other`. Both must have a row.
    #[inline]
    pub fn order(&self, other: &Self) -> Ordering {
        self.compare(self.row, other, other.row)
    }

    #[inline(always)]
    fn compare(&self, row: usize, other: &Self, other_row: usize) -> Ordering {
        match self.heads[row].cmp(&other.heads[other_row]) {
            Ordering::Equal if self.heads[row] as u8 != 0 => self.keys.get(row).cmp(other.keys.get(other_row)),
            order => order,
        }
    }

    /// The row after those that have the next row's key.
    #[inline]
    pub fn end_of_run(&self) -> usize {
        let len = self.heads.len();
        (self.row + 1..len).find(|row| self.compare(*row, self, self.row).is_ne()).unwrap_or(len)
    }

    pub fn receive(&mut self, batch: Option<Batch>) -> Result<()> {
        let Some(batch) = batch else {
            self.ended = true;
            return Ok(());
        };
        let (arrays, mut rejects) = (self.key.arrays(&batch)?, Vec::new());
        let converted =
            arrays.iter().zip(&self.conversions).map(|(array, conversion)| conversion.column(array, &mut rejects));
        let keys = self.key.format.keys(&converted.collect::<Vec<_>>(), batch.len)?;
        crate::fail_on(rejects)?;
        let starts_too_low = keys.get(0) < self.keys.iter().next_back().unwrap_or_default();
        // No key is the start of another, so the zeros that fill a head change no order.
        let head = |row: usize| {
            let len = keys.get(row).len();
            let bytes = u128::from_le_bytes(first_block(keys.joined_from(row))) & low_bytes(len.min(HEAD));
            bytes.swap_bytes() | u128::from(len > HEAD)
        };
        self.heads.clear();
        self.heads.extend((0..batch.len).map(head));
        (self.batch, self.keys, self.row) = (batch, keys, 0);
        let falls = || (1..self.heads.len()).find(|row| self.compare(*row, self, row - 1).is_lt());
        if let Some(row) = starts_too_low.then_some(0).or_else(falls) {
            let error = Error::new(format!("the rows of `{}` are not sorted on the key", self.name));
            let error = self.key.blame(error, &arrays, row).with_help("sort all inputs on their keys, in the same way");
            self.disorder.get_or_insert(error);
        }
        Ok(())
    }
}
