//! The results of one statement, by the values that it was given.
//!
//! They are kept for each given row and not for each call, so a lookup finds its answers again after an edit has dropped
//! rows before it, or has cut them into other batches.

use std::collections::HashMap;
use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use arrow_select::interleave::interleave;
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::Int64Type;
use samovar_plugin_api::arrow::array::{Array, Int64Array};
use samovar_plugin_api::database::{Binding, Sink, Statement};
use samovar_plugin_api::{Batch, Error, Result, Split, Type};
use samovar_toolkit::values::Value;

/// What a query was given, as things that are answered one by one.
pub struct Keys {
    pub texts: Vec<String>,
    /// There is one for each given row, whose index is the last column of the result. Otherwise there is one in all.
    pub by_row: bool,
}

impl Keys {
    pub fn new(statement: &Statement, given: &Batch) -> Self {
        let by_row = match statement.binding {
            Binding::None => return Self { texts: vec![String::new()], by_row: false },
            Binding::EachRow => true,
            Binding::Table { .. } => {
                statement.limit.is_none() && statement.results.last().is_some_and(|last| last.name == Binding::ROW)
            }
        };
        let mut texts = vec![String::new(); given.len];
        for column in given.columns.iter().flatten() {
            let kind = Type::ALL.into_iter().find(|kind| kind.storage() == *column.data_type()).unwrap_or_default();
            for (row, text) in texts.iter_mut().enumerate() {
                let _ = write!(text, "{:?},", Value::at(column, kind, row));
            }
        }
        Self { texts: if by_row { texts } else { vec![texts.join(";")] }, by_row }
    }
}

#[derive(Default)]
pub struct Recording {
    batches: Vec<Batch>,
    answers: HashMap<String, Result<Answer>>,
    bytes: usize,
}

struct Answer {
    /// The batch and the row of each of its rows.
    places: Vec<(usize, usize)>,
    /// The database may have had more, and gave so many rows in that call.
    cut: Option<usize>,
}

/// The rows that answer one call.
pub struct Playback {
    batches: Vec<Batch>,
    places: Vec<(usize, usize)>,
    /// The index of the given row that each answers.
    given: Option<Vec<i64>>,
    pub cut: Option<usize>,
}

pub fn bytes_of(batch: &Batch) -> usize {
    batch.columns.iter().flatten().map(|column| column.get_array_memory_size()).sum()
}

impl Recording {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn has(&self, key: &str) -> bool {
        self.answers.contains_key(key)
    }

    pub fn add(&mut self, keys: Keys, batches: Vec<Batch>, is_cut: bool) {
        let mut places = vec![Vec::new(); keys.texts.len()];
        let rows: usize = batches.iter().map(|batch| batch.len).sum();
        for batch in batches {
            let last = batch.columns.last().and_then(Option::as_ref).filter(|_| keys.by_row);
            let given = last.and_then(|last| last.as_primitive_opt::<Int64Type>());
            for row in 0..batch.len {
                if let Some(places) = places.get_mut(given.map_or(0, |given| given.value(row) as usize)) {
                    places.push((self.batches.len(), row));
                }
            }
            self.bytes += bytes_of(&batch) + batch.len * size_of::<(usize, usize)>();
            self.batches.push(batch);
        }
        for (key, places) in keys.texts.into_iter().zip(places) {
            self.insert(key, Ok(Answer { places, cut: is_cut.then_some(rows) }));
        }
    }

    pub fn add_error(&mut self, key: String, error: Error) {
        self.insert(key, Err(error));
    }

    fn insert(&mut self, key: String, answer: Result<Answer>) {
        self.bytes += key.len() + size_of::<(String, Result<Answer>)>();
        self.answers.insert(key, answer);
    }

    /// There is none unless all keys, up to one that the database has refused, are known.
    pub fn playback(&self, keys: &Keys) -> Option<Result<Playback>> {
        let (mut places, mut given, mut cut) = (Vec::new(), Vec::new(), None);
        for (row, key) in keys.texts.iter().enumerate() {
            match self.answers.get(key)? {
                Ok(answer) => {
                    places.extend(&answer.places);
                    given.resize(places.len(), row as i64);
                    cut = cut.or(answer.cut);
                }
                Err(error) if keys.by_row => return Some(Err(error.clone().with_row(row))),
                Err(error) => return Some(Err(error.clone())),
            }
        }
        Some(Ok(Playback { batches: self.batches.clone(), places, given: keys.by_row.then_some(given), cut }))
    }
}

impl Playback {
    pub fn up_to(mut self, limit: Option<u64>) -> Self {
        self.places.truncate(limit.map_or(usize::MAX, |limit| limit as usize));
        self
    }

    /// Tells whether `sink` still wants more at the end.
    pub fn play(&self, sink: Sink) -> Result<bool> {
        let mut splits = (0..).map_while(|number| Split::of_rows(number, self.places.len() as u64));
        splits.try_fold(true, |wants, split| Ok(wants && sink(self.batch(split.start as usize..split.end as usize)?)?))
    }

    fn batch(&self, rows: Range<usize>) -> Result<Batch> {
        let column = |index: usize| {
            let parts = self.batches.iter().map(|batch| Ok(batch.column(index)?.as_ref()));
            Ok(Some(interleave(&parts.collect::<Result<Vec<_>>>()?, &self.places[rows.clone()])?))
        };
        let width = self.batches.first().map_or(0, |batch| batch.columns.len());
        let mut columns = (0..width).map(column).collect::<Result<Vec<_>>>()?;
        if let Some((last, given)) = columns.last_mut().zip(self.given.as_ref()) {
            *last = Some(Arc::new(Int64Array::from(given[rows.clone()].to_vec())));
        }
        Ok(Batch { len: rows.len(), number: 0, columns })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use samovar_plugin_api::Fields;

    use super::*;

    fn batch(columns: &[Vec<i64>]) -> Batch {
        let arrays = columns.iter().map(|values| Some(Arc::new(Int64Array::from(values.clone())) as _));
        Batch { len: columns[0].len(), number: 0, columns: arrays.collect() }
    }

    /// A database in which the key `n` has the values from `10 * n`, and `n % 3` of them.
    fn answer(keys: &[i64]) -> [Vec<i64>; 2] {
        let rows = keys.iter().zip(0..).flat_map(|(key, row)| (0..key % 3).map(move |n| (10 * key + n, row)));
        <(Vec<i64>, Vec<i64>)>::from_iter(rows).into()
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn rows_are_answered_as_by_the_database_however_they_were_fetched(
            fetched in prop::collection::btree_set(0..12i64, 1..12),
            piece in 1..5usize,
            asked in prop::collection::vec(0..12i64, 1..6),
        ) {
            let statement = Statement::for_each_row("", Fields::default());
            let keys = |values: &[i64]| Keys::new(&statement, &batch(&[values.to_vec()]));
            let mut recording = Recording::default();
            for values in Vec::from_iter(fetched.clone()).chunks(piece) {
                recording.add(keys(values), vec![batch(&answer(values))], false);
            }
            let playback = recording.playback(&keys(&asked));
            prop_assert_eq!(playback.is_some(), asked.iter().all(|key| fetched.contains(key)));
            if let Some(playback) = playback {
                let mut played = [Vec::new(), Vec::new()];
                playback?.play(&mut |rows| {
                    for (index, values) in played.iter_mut().enumerate() {
                        values.extend(rows.column(index)?.as_primitive::<Int64Type>().values().iter().copied());
                    }
                    Ok(true)
                })?;
                prop_assert_eq!(played, answer(&asked));
            }
        }
    }
}
