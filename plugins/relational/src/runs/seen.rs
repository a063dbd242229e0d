//! Finds a key that comes back after its run has ended, which would silently make two groups of one.
//!
//! While keys keep rising or falling none can come back, so they are only noted, in a file once they are many. After
//! that they go into a hash table. If the budget cannot hold that, the notes are sorted when the input ends.

use std::ops::Range;
use std::sync::Arc;

use samovar_plugin_api::arrow::array::ArrayRef;
use samovar_plugin_api::{Error, Host, Result};
use samovar_toolkit::keys::KeyTable;

use super::Runs;
use crate::budget::{NEGLIGIBLE, Overflow, Reservation};
use crate::key::Key;
use crate::rows::{Packer, row_size, unpack};
use crate::sorter::{Records, Sorted, Sorter, Ties};

const PAGE: usize = 256 << 10;

pub struct SeenKeys {
    key: Key,
    host: Arc<dyn Host>,
    last: Option<Vec<u8>>,
    notes: Notes,
    check: Check,
}

enum Check {
    Ordered { rising: bool, falling: bool },
    Hashed(KeyTable, Reservation),
    AtEnd,
    Never,
}

/// The packed key of every run so far.
struct Notes {
    file: Overflow,
    pages: Vec<Range<u64>>,
    open: Vec<u8>,
}

impl SeenKeys {
    pub fn new(key: &Key, keys_may_return: bool, host: &Arc<dyn Host>) -> Self {
        let notes = Notes { file: Overflow::new(host), pages: Vec::new(), open: Vec::new() };
        let check = if keys_may_return { Check::Never } else { Check::Ordered { rising: true, falling: true } };
        Self { key: key.clone(), host: host.clone(), last: None, notes, check }
    }

    /// The key of the latest run.
    pub fn last(&self) -> Option<&[u8]> {
        self.last.as_deref()
    }

    /// Takes the runs of the next batch, and tells whether the first of them began before it.
    pub fn follow(&mut self, runs: &Runs) -> Result<bool> {
        let order = self.last.as_deref().map(|last| last.cmp(runs.keys.get(0)));
        let continues = order.is_some_and(|order| order.is_eq());
        runs.keys.get(runs.len() - 1).clone_into(self.last.get_or_insert_default());
        if matches!(self.check, Check::Never) {
            return Ok(continues);
        }

        if let Check::Ordered { rising, falling } = &mut self.check {
            *rising &= runs.rising && order.is_none_or(|order| order.is_le());
            *falling &= runs.falling && order.is_none_or(|order| order.is_ge());
            if !*rising && !*falling {
                self.check = Check::Hashed(KeyTable::default(), Reservation::new(&self.host));
                self.notes.replay(|packed| self.check.hash(&self.key, packed))?;
            }
        }
        let fresh = runs.packed.joined_from(usize::from(continues));
        self.check.hash(&self.key, fresh).map_err(|mut error| {
            error.row = error.row.map(|run| runs.bounds[run + usize::from(continues)] as usize);
            error
        })?;
        self.notes.add(fresh)?;
        Ok(continues)
    }

    /// Makes the check that had to wait for the end of the input, if any.
    pub fn finish(&mut self) -> Result<()> {
        if !matches!(self.check, Check::AtEnd) {
            return Ok(());
        }
        let (mut sorter, mut page) = (Sorter::new(&self.host, Ties::KeepTogether), 0);
        self.notes.replay(|packed| {
            let (arrays, len) = key_columns(&self.key, packed);
            crate::check_cancelled(&*self.host)?;
            page += 1;
            sorter.push(&self.key.format.bind(&arrays)?, &Packer::new(&arrays)?, page, len)
        })?;
        let (sorted, mut records) = (Sorted::new(&*self.host, vec![sorter])?, Records::default());
        // The position and the packed key of the earliest run whose key came before.
        let mut earliest: Option<(Vec<u8>, Vec<ArrayRef>)> = None;
        for part in 0..sorted.parts() {
            crate::check_cancelled(&*self.host)?;
            sorted.read(part, &mut records)?;
            for (before, record) in records.iter().zip(records.iter().skip(1)) {
                let position = &record.placed_key()[record.key().len()..];
                if before.key() == record.key()
                    && earliest.as_ref().is_none_or(|(earliest, _)| position < &earliest[..])
                {
                    earliest = Some((position.to_vec(), unpack(&self.key.types(), [record.row()].into_iter())));
                }
            }
        }
        earliest.map_or(Ok(()), |(_, arrays)| Err(came_back(&self.key, &arrays, 0)))
    }
}

impl Check {
    /// An error has the index of the key at fault as its `row`.
    fn hash(&mut self, key: &Key, packed: &[u8]) -> Result<()> {
        let Self::Hashed(table, reservation) = self else { return Ok(()) };
        let (arrays, len) = key_columns(key, packed);
        let known = table.len();
        let numbers = table.insert(&key.format.hash_keys(&arrays, len)?, |_| ());
        if let Some(row) = numbers.iter().zip(known..).position(|(number, new)| *number as usize != new) {
            let mut error = came_back(key, &arrays, row);
            error.row = Some(row);
            return Err(error);
        }
        // A table that grows is held beside one of twice its size.
        let fits = table.bytes() <= NEGLIGIBLE || reservation.cover(3 * table.bytes());
        if !fits || table.bytes() > KeyTable::MAX_BYTES {
            *self = Self::AtEnd;
        }
        Ok(())
    }
}

impl Notes {
    fn add(&mut self, packed: &[u8]) -> Result<()> {
        self.open.extend_from_slice(packed);
        if self.open.len() >= PAGE {
            self.pages.push(self.file.append(&self.open)?);
            self.open.clear();
        }
        Ok(())
    }

    fn replay(&self, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let mut packed = Vec::new();
        for page in &self.pages {
            packed.clear();
            self.file.read(page.clone(), &mut packed)?;
            visit(&packed)?;
        }
        visit(&self.open)
    }
}

fn key_columns(key: &Key, mut packed: &[u8]) -> (Vec<ArrayRef>, usize) {
    let mut rows = Vec::new();
    while !packed.is_empty() {
        rows.push(packed);
        packed = &packed[row_size(packed, key.columns.len())..];
    }
    (unpack(&key.types(), rows.iter().copied()), rows.len())
}

fn came_back(key: &Key, arrays: &[ArrayRef], row: usize) -> Error {
    let error =
        Error::new("the key comes back after other keys, but rows with the same key must be next to each other");
    key.blame(error, arrays, row)
        .with_help("sort the rows on the key first, or set `keys-may-return` if each run is meant to stand alone")
}
