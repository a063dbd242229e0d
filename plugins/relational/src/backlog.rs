//! Batches that wait in order, in memory as far as the budget allows and otherwise in a file.

use std::collections::VecDeque;
use std::sync::Arc;

use samovar_plugin_api::{Batch, Host, Result, Split};
use samovar_toolkit::spill::{SpillFile, Spilled, compact};

use crate::batches;
use crate::budget::Reservation;

/// So many batches wait as they came, whatever the budget: most leave again at once.
const PASSING: usize = 2;

pub struct Backlog {
    host: Arc<dyn Host>,
    waiting: VecDeque<Waiting>,
    file: Option<SpillFile>,
}

enum Waiting {
    Held { batch: Batch, _share: Reservation },
    Spilled(Spilled),
}

impl Backlog {
    pub fn new(host: &Arc<dyn Host>) -> Self {
        Self { host: host.clone(), waiting: VecDeque::new(), file: None }
    }

    pub fn len(&self) -> usize {
        self.waiting.len()
    }

    pub fn push(&mut self, mut batch: Batch) -> Result<()> {
        let mut share = Reservation::new(&self.host);
        if self.waiting.len() >= PASSING {
            batch.columns.iter_mut().flatten().for_each(|column| *column = compact(column));
            if !share.cover(batch.columns.iter().flatten().map(|column| column.get_array_memory_size()).sum()) {
                let file = match &mut self.file {
                    Some(file) => file,
                    none => none.insert(SpillFile::create(self.host.temporary_path()?)?),
                };
                self.waiting.push_back(Waiting::Spilled(file.write(&batch)?));
                return Ok(());
            }
        }
        self.waiting.push_back(Waiting::Held { batch, _share: share });
        Ok(())
    }

    /// As [`push`](Self::push), but the first batches are joined into one while they are small.
    pub fn append(&mut self, mut batch: Batch) -> Result<()> {
        if self.len() == 1
            && let Some(first) = self.get(0)?.filter(|first| first.len < Split::ROWS as usize)
        {
            batch = batches::concat(&[first, batch])?;
            self.pop()?;
        }
        self.push(batch)
    }

    pub fn get(&self, index: usize) -> Result<Option<Batch>> {
        match (self.waiting.get(index), &self.file) {
            (Some(Waiting::Held { batch, .. }), _) => Ok(Some(batch.clone())),
            (Some(Waiting::Spilled(place)), Some(file)) => file.read(place).map(Some),
            _ => Ok(None),
        }
    }

    pub fn pop(&mut self) -> Result<Option<Batch>> {
        let first = self.get(0)?;
        self.waiting.pop_front();
        if self.waiting.is_empty() {
            self.file = None;
        }
        Ok(first)
    }
}
