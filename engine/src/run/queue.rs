//! Rows that wait between two stages, in order. What the memory budget does not allow waits in a temporary file.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use samovar_plugin_api::arrow::array::{ArrayRef, StringViewArray, UInt64Array};
use samovar_plugin_api::{Batch, Error, Place, Result};
use samovar_toolkit::spill::{SpillFile, Spilled};

use super::places::{Listed, Locator, locate};
use crate::host::Resources;

/// A queue with fewer batches than this is about to run dry, and keeps them in memory whatever the budget.
const SHORT: usize = 4;
/// One queue takes at most this part of the budget, so that the step which reads it has room to work.
const BUDGET_PARTS: usize = 4;
/// A locator keeps its split's read buffer alive, which is about this large.
const LOCATOR_BYTES: usize = 1 << 20;

pub struct Queue {
    resources: Arc<Resources>,
    /// Whether its rows keep their places in their files.
    pub located: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    entries: VecDeque<Entry>,
    reserved: usize,
    file: Option<Arc<SpillFile>>,
    end: Option<End>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    Complete,
    /// The run failed before all rows had come.
    Cut,
}

enum Entry {
    Held {
        batch: Batch,
        locator: Locator,
        reserved: usize,
    },
    /// With `placed`, its last three columns are the file, the line and the text of each row.
    Spilled {
        file: Arc<SpillFile>,
        at: Spilled,
        placed: bool,
    },
}

pub enum Popped {
    Rows(Batch, Locator),
    NotYet,
    Ended(End),
}

impl Queue {
    pub fn new(resources: Arc<Resources>, located: bool) -> Self {
        Self { resources, located, state: Mutex::default() }
    }

    /// Only one thread pushes at a time.
    pub fn push(&self, mut batch: Batch, locator: Locator) -> Result<()> {
        let columns: usize = batch.columns.iter().flatten().map(|column| column.get_array_memory_size()).sum();
        let bytes = columns + locator.as_ref().map_or(0, |_| LOCATOR_BYTES);
        let (budget, mut state) = (&self.resources.memory, self.state.lock());
        let short = state.entries.len() < SHORT;
        if short || state.reserved + bytes <= budget.limit() / BUDGET_PARTS && budget.reserve(bytes) {
            let reserved = if short { 0 } else { bytes };
            state.reserved += reserved;
            state.entries.push_back(Entry::Held { batch, locator, reserved });
            return Ok(());
        }
        let file = match &state.file {
            Some(file) => file.clone(),
            None => state.file.insert(Arc::new(SpillFile::create(self.resources.temporary_path()?)?)).clone(),
        };
        drop(state);
        if locator.is_some() {
            batch
                .columns
                .extend(place_columns(&locate(&locator, &(0..batch.len as u32).collect::<Vec<_>>())).map(Some));
        }
        let at = file.write(&batch)?;
        self.state.lock().entries.push_back(Entry::Spilled { file, at, placed: locator.is_some() });
        Ok(())
    }

    pub fn close(&self, end: End) {
        let mut state = self.state.lock();
        state.end = Some(end);
        state.file = None;
    }

    pub fn pop(&self) -> Result<Popped> {
        let mut state = self.state.lock();
        match state.entries.pop_front() {
            None => Ok(state.end.map_or(Popped::NotYet, Popped::Ended)),
            Some(Entry::Held { batch, locator, reserved }) => {
                state.reserved -= reserved;
                self.resources.memory.release(reserved);
                Ok(Popped::Rows(batch, locator))
            }
            Some(Entry::Spilled { file, at, placed }) => {
                drop(state);
                let mut batch = file.read(&at)?;
                let places = placed.then(|| take_places(&mut batch)).transpose()?;
                Ok(Popped::Rows(batch, places.map(|places| Arc::new(Listed(places)) as _)))
            }
        }
    }

    /// The next batch of a queue that was closed before its reader started.
    pub fn next_of_whole(&self) -> Result<Option<Batch>> {
        match self.pop()? {
            Popped::Rows(batch, _) => Ok(Some(batch)),
            Popped::Ended(End::Complete) => Ok(None),
            Popped::Ended(End::Cut) | Popped::NotYet => {
                Err(Error::new("the run had failed before the side input was whole"))
            }
        }
    }

    /// Whether a pop would give rows, or the end.
    pub fn is_ready(&self) -> bool {
        let state = self.state.lock();
        !state.entries.is_empty() || state.end.is_some()
    }

    pub fn is_short(&self) -> bool {
        self.state.lock().entries.len() < SHORT
    }
}

fn place_columns(places: &[Place]) -> [ArrayRef; 3] {
    [
        Arc::new(StringViewArray::from_iter_values(places.iter().map(|place| &place.file))),
        Arc::new(UInt64Array::from_iter_values(places.iter().map(|place| place.line))),
        Arc::new(StringViewArray::from_iter_values(places.iter().map(|place| &place.text))),
    ]
}

fn take_places(batch: &mut Batch) -> Result<Vec<Place>> {
    let first = batch.columns.len() - 3;
    let (files, texts) = (batch.typed::<StringViewArray>(first)?, batch.typed::<StringViewArray>(first + 2)?);
    let lines = batch.typed::<UInt64Array>(first + 1)?;
    let place = |row| Place { file: files.value(row).into(), line: lines.value(row), text: texts.value(row).into() };
    let places = (0..batch.len).map(place).collect();
    batch.columns.truncate(first);
    Ok(places)
}
