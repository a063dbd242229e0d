//! What the steps that are kept on failure did in a database, to be done again after a rollback.

use std::sync::Arc;

use samovar_plugin_api::database::{Load, Procedure, Session, Statement};
use samovar_plugin_api::{Batch, Result};
use samovar_toolkit::spill::{SpillFile, Spilled, compact};

use crate::host::Owner;
use crate::host::memory::Budget;
use crate::host::temporary::Temporary;

/// The most that a journal takes of the budget. It is seldom read, so steps have better uses for the rest.
const MEMORY_BYTES: usize = 4 << 20;

#[derive(PartialEq)]
pub enum Change {
    Execute(Statement),
    Load(Load),
    Call(Procedure),
}

pub struct Journal {
    entries: Vec<Entry>,
    budget: Arc<Budget>,
    reserved: usize,
    temporary: Arc<Temporary>,
    file: Option<Arc<SpillFile>>,
}

struct Entry {
    /// `None` is a child run's step, which has ended and is kept whatever happens.
    owner: Option<Owner>,
    change: Arc<Change>,
    rows: Stored,
}

enum Stored {
    Memory(Batch),
    File(Arc<SpillFile>, Spilled),
}

impl Stored {
    fn read(&self) -> Result<Batch> {
        match self {
            Self::Memory(batch) => Ok(batch.clone()),
            Self::File(file, place) => file.read(place),
        }
    }
}

impl Journal {
    pub fn new(budget: Arc<Budget>, temporary: Arc<Temporary>) -> Self {
        Self { entries: Vec::new(), budget, reserved: 0, temporary, file: None }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn note(&mut self, owner: Option<Owner>, change: Arc<Change>, rows: &Batch) -> Result<()> {
        let batch =
            Batch { columns: rows.columns.iter().map(|column| column.as_ref().map(compact)).collect(), ..*rows };
        let bytes: usize = batch.columns.iter().flatten().map(|column| column.get_array_memory_size()).sum();
        let rows = if self.reserved + bytes <= MEMORY_BYTES && self.budget.reserve(bytes) {
            self.reserved += bytes;
            Stored::Memory(batch)
        } else {
            let file = match &mut self.file {
                Some(file) => file,
                none => none.insert(Arc::new(SpillFile::create(self.temporary.path()?)?)),
            };
            Stored::File(file.clone(), file.write(&batch)?)
        };
        let same = self.entries.last().map(|last| &last.change).filter(|last| **last == change).cloned();
        self.entries.push(Entry { owner, change: same.unwrap_or(change), rows });
        Ok(())
    }

    pub fn truncate(&mut self, len: usize) {
        self.entries.truncate(len);
        if self.entries.is_empty() {
            self.budget.release(std::mem::take(&mut self.reserved));
            self.file = None;
        }
    }

    pub fn retain(&mut self, kept: &[Owner]) {
        self.entries.retain(|entry| entry.owner.is_none_or(|owner| kept.contains(&owner)));
    }

    pub fn replay(&self, session: &mut dyn Session) -> Result<()> {
        self.entries.iter().try_for_each(|entry| match (&*entry.change, &entry.rows.read()?) {
            (Change::Execute(statement), rows) => session.execute(statement, rows).map(drop),
            (Change::Load(load), rows) => session.load(load, rows).map(drop),
            (Change::Call(procedure), rows) => session.call(procedure, rows).map(drop),
        })
    }

    /// Takes over the journal of a child run, whose rows are now in this transaction.
    pub fn adopt(&mut self, child: &Self) -> Result<()> {
        child.entries.iter().try_for_each(|entry| self.note(None, entry.change.clone(), &entry.rows.read()?))
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        self.budget.release(self.reserved);
    }
}
