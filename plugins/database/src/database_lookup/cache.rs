//! Remembers what keys have found. The table stands still meanwhile, since its writers take turns with the lookup.

use samovar_plugin_api::arrow::array::{Array, ArrayRef, new_null_array};
use samovar_plugin_api::{Batch, Error, Field, Reject, Result};
use samovar_sql::{Database, in_pieces};
use samovar_toolkit::keys::{HashKeys, KeyTable};
use samovar_toolkit::spill::compact;

use crate::keyed::{Firsts, Keyed, Query, gather, pick};

/// All is forgotten once it takes this much, so keys that never come again cost little.
const BYTES: usize = 16 << 20;
/// Each batch pays for every piece, so more than these are joined into one.
const PIECES: usize = 64;

pub struct Cache {
    database: Database,
    keyed: Keyed,
    query: Query,
    known: Known,
}

#[derive(Default)]
struct Known {
    keys: KeyTable,
    /// By the key's number: its count of matches, and its piece and its row there.
    answers: Vec<(u8, u32, u32)>,
    /// The columns of each piece.
    pieces: Vec<Vec<ArrayRef>>,
    /// The keys that the database would not look for, by their rising numbers.
    refused: Vec<(u32, Error)>,
    bytes: usize,
}

impl Cache {
    pub fn new(database: Database, keyed: Keyed, query: Query) -> Self {
        Self { database, keyed, query, known: Known::default() }
    }

    /// The first match of each of `keys`, which `hashed` stands for. The database is asked once for each that is new.
    pub fn firsts(&mut self, keys: &Batch, hashed: &HashKeys, rejects: &mut Vec<Reject>) -> Result<Firsts> {
        if self.known.bytes + self.known.keys.bytes() > BYTES {
            self.known = Known::default();
        }
        let mut new = Vec::new();
        let numbers = self.known.keys.insert(hashed, |row| new.push(row as u32));
        if !new.is_empty() {
            self.learn(&pick(keys, &new)?)?;
        }
        let known = &self.known;
        for (row, number) in numbers.iter().enumerate().filter(|_| !known.refused.is_empty()) {
            if let Ok(at) = known.refused.binary_search_by_key(number, |(number, _)| *number) {
                rejects.push(Reject { row, error: known.refused[at].1.clone() });
            }
        }
        known.answers_to(numbers.iter().map(|number| *number as usize))
    }

    fn learn(&mut self, keys: &Batch) -> Result<()> {
        let (first, known) = (self.known.answers.len(), &mut self.known);
        known.answers.resize(first + keys.len, (0, 0, 0));
        if known.pieces.is_empty() {
            let null = |field: &Field| new_null_array(&field.kind.storage(), 1);
            known.pieces.push(self.query.columns.iter().map(null).collect());
        }
        let refused = in_pieces(&mut *self.database.session()?, keys.len, |session, rows| {
            let Firsts { counts, columns } = self.keyed.first(session, &self.query, &keys.slice(rows.clone()))?;
            for (row, (answer, count)) in (0..).zip(known.answers[first + rows.start..].iter_mut().zip(counts)) {
                *answer = (count, known.pieces.len() as u32, row);
            }
            let columns: Vec<ArrayRef> = columns.iter().map(compact).collect();
            known.bytes += columns.iter().map(|column| column.get_buffer_memory_size()).sum::<usize>();
            known.pieces.push(columns);
            Ok(())
        })?;
        known.bytes += keys.len * size_of::<(u8, u32, u32)>() + refused.len() * 1024;
        known.refused.extend(refused.into_iter().map(|reject| ((first + reject.row) as u32, reject.error)));
        if known.pieces.len() > PIECES {
            let whole = known.answers_to(0..known.answers.len())?.columns.iter().map(compact).collect();
            known.pieces.splice(1.., [whole]);
            (0..).zip(&mut known.answers).for_each(|(row, answer)| *answer = (answer.0, 1, row));
        }
        Ok(())
    }
}

impl Known {
    fn answers_to(&self, numbers: impl Iterator<Item = usize>) -> Result<Firsts> {
        let answers = numbers.map(|number| self.answers[number]);
        let (counts, places): (_, Vec<_>) =
            answers.map(|(count, piece, row)| (count, (piece as usize, row as usize))).unzip();
        let column =
            |index: usize| gather(&self.pieces.iter().map(|piece| piece[index].clone()).collect::<Vec<_>>(), &places);
        let columns = (0..self.pieces.first().map_or(0, Vec::len)).map(column).collect::<Result<_>>()?;
        Ok(Firsts { counts, columns })
    }
}
