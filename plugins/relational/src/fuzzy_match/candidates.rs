//! The lookup rows of a fuzzy match, and the search among them.

use std::ops::RangeInclusive;
use std::sync::Arc;

use foldhash::HashMap;
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::{ArrayRef, StringViewArray, new_null_array};
use samovar_plugin_api::{Batch, Host, Output, Result, RowWise, Rows, Type};
use samovar_toolkit::values::{Conversion, Value};

use super::LOOKUP;
use super::algorithm::{Algorithm, Word};
use crate::batches::{self, NO_ROW, Picks};
use crate::budget::Reservation;

pub struct Search {
    pub algorithm: Algorithm,
    pub bounds: RangeInclusive<f64>,
    pub mind_case: bool,
    pub separator: Option<String>,
    /// The compared field of each input, and its conversion to text.
    pub sought: (usize, Conversion),
    pub known: (usize, Conversion),
    /// The positions in the output of the text that was found, and of its measure.
    pub found: usize,
    pub measure: Option<usize>,
    /// The further fields: their positions in the lookup input, their types, and their positions in the output.
    pub fields: Vec<(usize, Type, usize)>,
}

pub struct Candidates {
    search: Search,
    rows: Batch,
    texts: StringViewArray,
    words: Vec<Word>,
    /// The last row of each code, in place of `words` for an algorithm that goes by sound.
    codes: HashMap<String, u32>,
    host: Arc<dyn Host>,
    _share: Reservation,
}

/// A lookup row or `NO_ROW`, and its measure; or the list of all matches, with no row.
type Found = (u32, Value);

impl Candidates {
    pub fn read(search: Search, host: &Arc<dyn Host>) -> Result<Self> {
        let (mut all, mut share, mut bytes) = (Vec::new(), Reservation::new(host), 0);
        while let Some(batch) = host.next_batch(LOOKUP)? {
            let batch = batches::tail(&batch, 0);
            bytes += batch.len * 2 * size_of::<Word>();
            bytes += batch.columns.iter().flatten().map(|column| column.get_array_memory_size()).sum::<usize>();
            share.insist(bytes, "the lookup input");
            all.push(batch);
        }
        let (rows, mut rejects) = (batches::concat(&all)?, Vec::new());
        let texts = match rows.len {
            0 => StringViewArray::new_null(0),
            _ => search.known.1.column(rows.column(search.known.0)?, &mut rejects).as_string_view().clone(),
        };
        crate::fail_on(rejects)?;
        let words = texts.iter().map(|text| search.algorithm.word(text.unwrap_or_default(), search.mind_case));
        let (mut words, mut codes) = (words.collect::<Result<Vec<_>>>()?, HashMap::default());
        if search.algorithm.measure_type() == Type::String {
            codes.extend(words.drain(..).map(|word| word.text).zip(0..));
        }
        Ok(Self { search, rows, texts, words, codes, host: host.clone(), _share: share })
    }

    fn find(&self, text: &str) -> Result<Found> {
        let Search { algorithm, bounds, mind_case, separator, .. } = &self.search;
        let (word, kind) = (algorithm.word(text, *mind_case)?, algorithm.measure_type());
        if kind == Type::String {
            return Ok(self
                .codes
                .get(&word.text)
                .map_or((NO_ROW, Value::Null), |row| (*row, Value::String(word.text))));
        }
        // Closeness is the measure, or for a distance its negative, so that more is always better.
        let (sign, least) = if kind == Type::Integer { (-1.0, -bounds.end()) } else { (1.0, *bounds.start()) };
        let (mut best, mut closest, mut all) = (NO_ROW, f64::NEG_INFINITY, Vec::new());
        let text_of = |row: u32| self.texts.iter().nth(row as usize).flatten().unwrap_or_default();
        for (row, known) in (0..).zip(&self.words) {
            let hope = sign * algorithm.at_best(known, &word);
            if hope < least || hope <= closest {
                continue;
            }
            let measure = algorithm.measure(known, &word)?;
            if !bounds.contains(&measure) {
                continue;
            } else if separator.is_some() {
                all.push(text_of(row));
            } else if sign * measure > closest && (kind == Type::Integer || measure > 0.0 || text_of(row) == text) {
                (best, closest) = (row, sign * measure);
            }
        }
        Ok(match separator {
            Some(separator) if !all.is_empty() => (NO_ROW, Value::String(all.join(separator))),
            _ if best == NO_ROW => (NO_ROW, Value::Null),
            _ if kind == Type::Integer => (best, Value::Integer(-closest as i64)),
            _ => (best, Value::Number(closest)),
        })
    }
}

impl RowWise for Candidates {
    fn process(&self, batch: &Batch, out: &mut Output) -> Result<()> {
        let search = &self.search;
        let texts = search.sought.1.column(batch.column(search.sought.0)?, &mut out.rejects);
        // Each distinct text of the batch is sought once.
        let (mut numbers, mut results) = (HashMap::default(), Vec::<Result<Found>>::new());
        let (mut picks, mut matches) = (Vec::with_capacity(batch.len), Vec::with_capacity(batch.len));
        for (row, text) in texts.as_string_view().iter().enumerate() {
            let number = *numbers.entry(text).or_insert(results.len());
            if number == results.len() {
                crate::check_cancelled(&*self.host)?;
                results.push(text.map_or(Ok((NO_ROW, Value::Null)), |text| self.find(text)));
            }
            if let Err(error) = &results[number] {
                out.reject(row, error.clone());
            }
            picks.push(number as u32);
            matches.push(results[number].as_ref().map_or(NO_ROW, |(row, _)| *row));
        }
        let (picks, matches, mut rows) = (Picks::new(picks), Picks::new(matches), Rows::same());
        let values = results.into_iter().map(|found| found.map_or(Value::Null, |(_, value)| value));
        if search.separator.is_some() {
            rows.set(search.found, picks.of(&Value::column(Type::String, values))?);
        } else {
            rows.set(search.found, matches.of(&(Arc::new(self.texts.clone()) as ArrayRef))?);
            if let Some(output) = search.measure {
                rows.set(output, picks.of(&Value::column(search.algorithm.measure_type(), values))?);
            }
        }
        for &(field, kind, output) in &search.fields {
            let nulls = (self.rows.len == 0).then(|| new_null_array(&kind.storage(), batch.len));
            rows.set(output, nulls.map_or_else(|| matches.of(self.rows.column(field)?), Ok)?);
        }
        out.emit(rows);
        Ok(())
    }
}
