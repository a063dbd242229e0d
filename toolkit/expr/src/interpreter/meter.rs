//! What one row may take of time and memory.
//!
//! Rhai's limits on sizes are off, because it counts a whole array or map anew each time that one is touched. Here a
//! value is weighed when it is stored into another. It has just been copied or made, so that at most doubles the work.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use rhai::{Array, Dynamic, EvalAltResult, ImmutableString, Map, Position};

use super::MAX_EMITS;
use crate::heap::MAX_TEXT;

/// The steps of the interpreter for one row, and the items that it may store.
const MAX_OPERATIONS: u64 = 5_000_000;
const MAX_STORED: u64 = 10_000_000;
/// What each item of the kept variables adds to those, so that a script can go through all that it has gathered.
const OPERATIONS_PER_ITEM: u64 = 200;
const STORED_PER_ITEM: u64 = 4;
const OPERATIONS_PER_EMIT: u64 = 50;
/// How deep arrays and maps may nest.
const MAX_DEPTH: usize = 300;
/// How many bytes of text weigh as much as an item.
const ITEM_BYTES: usize = 256;

pub(super) type Outcome<T = Dynamic> = Result<T, Box<EvalAltResult>>;

/// One thread uses it at a time. It is atomic only because Rhai's hooks must be `Sync`.
#[derive(Default)]
pub(super) struct Meter {
    operations: AtomicU64,
    stored: AtomicU64,
    /// The items of the kept variables.
    held: AtomicU64,
    /// How often each loop has gone round while the operations were running out.
    rounds: Mutex<HashMap<usize, u64>>,
}

fn add(counter: &AtomicU64, more: u64) -> u64 {
    let sum = counter.load(Relaxed).saturating_add(more);
    counter.store(sum, Relaxed);
    sum
}

impl Meter {
    /// Starts on a row, and gives how many items the last one stored.
    pub fn begin(&self, held: u64) -> u64 {
        self.rounds.lock().clear();
        let stored = self.stored.load(Relaxed);
        self.held.store(held, Relaxed);
        self.operations.store(0, Relaxed);
        self.stored.store(0, Relaxed);
        stored
    }

    pub fn allowed_operations(&self) -> u64 {
        MAX_OPERATIONS + OPERATIONS_PER_ITEM * self.held.load(Relaxed)
    }

    pub fn allowed_emits(&self) -> usize {
        MAX_EMITS + self.held.load(Relaxed) as usize
    }

    /// Counts an operation, and gives the count if it is allowed.
    pub fn operate(&self) -> Option<u64> {
        Some(add(&self.operations, 1)).filter(|count| *count <= self.allowed_operations())
    }

    fn is_running_out(&self) -> bool {
        self.operations.load(Relaxed) > self.allowed_operations() / 8 * 7
    }

    /// Notes that the loop with this number starts a round. That is no work of the script's, so it is not counted.
    pub fn go_round(&self, number: usize) {
        if self.is_running_out() {
            *self.rounds.lock().entry(number).or_default() += 1;
        }
        self.operations.store(self.operations.load(Relaxed).saturating_sub(1), Relaxed);
    }

    /// The loop that did not end. Those around it have stood still, and those within it have gone round more often.
    pub fn endless_loop(&self) -> Option<usize> {
        let rounds = self.rounds.lock();
        let going = rounds.iter().map(|(number, rounds)| (*rounds, std::cmp::Reverse(*number)));
        going.min().map(|(_, number)| number.0)
    }

    /// Accounts for the text of an emitted row. Rows have a limit of their own, so each earns a few operations.
    pub fn emit<'a>(&self, values: impl Iterator<Item = &'a Dynamic>) -> Outcome<()> {
        self.operations.store(self.operations.load(Relaxed).saturating_sub(OPERATIONS_PER_EMIT), Relaxed);
        let is_long =
            |value: &&Dynamic| value.read_lock::<ImmutableString>().is_some_and(|text| text.len() > ITEM_BYTES);
        values.filter(is_long).try_for_each(|value| self.store(value, 1))
    }

    /// Accounts for `copies` of a value that go into an array or a map.
    pub fn store(&self, value: &Dynamic, copies: u64) -> Outcome<()> {
        let allowed = MAX_STORED + STORED_PER_ITEM * self.held.load(Relaxed);
        match weight(value, MAX_DEPTH) {
            None => Err(too_large(format!("arrays or maps nest more than {MAX_DEPTH} deep"))),
            Some(_) if value.read_lock::<ImmutableString>().is_some_and(|text| text.len() > MAX_TEXT) => {
                Err(long_text())
            }
            Some(items) if add(&self.stored, items.saturating_mul(copies)) > allowed => {
                Err(too_large(format!("the script stores more than {allowed} items at a time")))
            }
            Some(_) => Ok(()),
        }
    }
}

/// The items of a value and of all within it, unless it nests more than `depth` deep.
pub(super) fn weight(value: &Dynamic, depth: usize) -> Option<u64> {
    let within = |item: &Dynamic| weight(item, depth.checked_sub(1)?);
    let more = if let Some(text) = value.read_lock::<ImmutableString>() {
        (text.len() / ITEM_BYTES) as u64
    } else if let Some(items) = value.read_lock::<Array>() {
        items.iter().map(within).sum::<Option<u64>>()?
    } else if let Some(entries) = value.read_lock::<Map>() {
        entries.values().map(within).sum::<Option<u64>>()?
    } else {
        0
    };
    Some(1 + more)
}

/// An error that stops the run, and that no `catch` takes.
pub(super) fn too_large(message: String) -> Box<EvalAltResult> {
    EvalAltResult::ErrorDataTooLarge(message, Position::NONE).into()
}

pub(super) fn long_text() -> Box<EvalAltResult> {
    too_large(format!("a text grows past {} MiB", MAX_TEXT >> 20))
}
