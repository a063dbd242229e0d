//! Inserts, updates and deletes for a batch at a time, with the result of going row by row.
//!
//! The rows are sorted into classes by their [`anchor`]. A [`survey`] asks the table about them once. From its answers
//! [`rounds`] works out what each row would do, and gives the writes of one class to successive rounds, so that those of a
//! round are independent. Where that would take more than the survey tells, the batch is cut, and the rest is surveyed
//! anew. [`apply`] sends the rounds.

mod anchor;
mod apply;
mod compare;
mod rounds;
mod step;
mod survey;
mod updates;

use std::cell::OnceCell;
use std::ops::Range;

use samovar_plugin_api::database::Load;
use samovar_plugin_api::{Batch, Column, Field, Reject, Result};
use samovar_sql::{KnownTable, Sending};

use self::anchor::Anchor;
use self::compare::{Comparable, Side};
pub use self::step::{Actions, Mapping, Missing, Writing, Written};
use super::{KeyMaker, Keyed, PlannedSearch, batch_of, pick};

/// What one row does to the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Insert,
    /// Updates its matches, or inserts if it has none.
    Merge,
    Update,
    Delete,
    /// Writes nothing, and only needs a match.
    Find,
}

/// A column that a step writes.
#[derive(Clone)]
struct Assignment {
    /// The field, under the name that the user gave for the column.
    source: Column,
    is_inserted: bool,
    is_updated: bool,
}

/// An [`Assignment`] in a known table.
struct Filled {
    source: Source,
    /// What the driver is given.
    sent: Field,
    is_inserted: bool,
    is_updated: bool,
}

enum Source {
    Field(usize, Box<Sending>),
    /// This column of the keys, so that a row stores what it looks for.
    Key(usize),
}

/// Writes one table.
struct Writer {
    keyed: Keyed,
    maker: KeyMaker,
    anchor: Anchor,
    filled: Vec<Filled>,
    load: Load,
    /// The columns that an update sets, as they are sent and as they are read.
    set: Vec<Field>,
    compared: Vec<Field>,
    stored: Side,
    sent: Side,
    /// A row looks for its matches before it writes.
    looks: bool,
    /// Nothing but the table's values shows that an update took place. The database is asked when that first matters.
    is_unobserved: OnceCell<bool>,
}

/// Some consecutive rows of those that have something to do, with their columns as they are sent.
struct Window<'a> {
    /// Where it starts among them.
    start: usize,
    actions: &'a [Action],
    keys: Batch,
    anchors: Batch,
    inserted: Batch,
    updated: Batch,
    /// The values of `updated`, for all rows and not only the window's.
    sent: &'a Comparable,
}

struct Outcome {
    rejects: Vec<Reject>,
    /// The rows that needed a match and had none.
    missing: Vec<usize>,
}

impl Window<'_> {
    fn part(&self, rows: Range<usize>) -> Self {
        let [keys, anchors, inserted, updated] =
            [&self.keys, &self.anchors, &self.inserted, &self.updated].map(|batch| batch.slice(rows.clone()));
        Self { start: self.start + rows.start, actions: &self.actions[rows], keys, anchors, inserted, updated, ..*self }
    }
}

impl Writer {
    fn new(search: &PlannedSearch, table: &KnownTable, assignments: &[Assignment], looks: bool) -> Result<Self> {
        let (database, (keyed, maker)) = (&search.database, search.bind(table, false)?);
        let (mut filled, mut set, mut compared) = (Vec::new(), Vec::new(), Vec::new());
        for &Assignment { ref source, is_inserted, is_updated } in assignments {
            let column = database.column(table, &source.field.name)?;
            let mut parts = keyed.parts().zip(maker.sources()).enumerate();
            let key = parts.find(|(_, ((comparator, sent), field))| {
                comparator.is_equality() && *field == source.index && sent.name == column.field.name
            });
            let sending = database.sending(&source.field, Some(column));
            let (sent, source) = match key {
                Some((part, ((_, sent), _))) => (sent.clone(), Source::Key(part)),
                None => (sending.field.clone(), Source::Field(source.index, sending.into())),
            };
            if is_updated {
                set.push(sent.clone());
                compared.push(column.field.clone());
            }
            filled.push(Filled { source, sent, is_inserted, is_updated });
        }
        let kinds: Vec<_> = compared.iter().zip(&set).map(|(stored, sent)| (stored.kind, sent.kind)).collect();
        let (stored, sent) = compare::sides(database, &kinds);
        let columns = filled.iter().filter(|value| value.is_inserted).map(|value| value.sent.clone()).collect();
        let load = Load { table: table.name.clone(), columns, key: None };
        Ok(Self {
            anchor: Anchor::new(&keyed, table, &filled),
            keyed,
            maker,
            filled,
            load,
            set,
            compared,
            stored,
            sent,
            looks,
            is_unobserved: OnceCell::new(),
        })
    }

    /// A row with no action is left alone.
    fn process(&self, batch: &Batch, actions: &[Option<Action>]) -> Result<Outcome> {
        let (mut actions, mut faults) = (actions.to_vec(), Vec::new());
        let keys = self.maker.keys(batch, &mut faults)?;
        faults.retain(|fault| actions[fault.row].take().is_some());
        let (rows, actions): (Vec<u32>, Vec<Action>) =
            (0..).zip(actions).filter_map(|(row, action)| Some((row, action?))).unzip();
        let values = |wanted: fn(&Filled) -> bool| {
            let columns = self.filled.iter().filter(|value| wanted(value)).map(|value| match &value.source {
                Source::Field(index, sending) => sending.column(batch.column(*index)?),
                Source::Key(part) => keys.column(*part).cloned(),
            });
            pick(&batch_of(batch.len, columns.collect::<Result<Vec<_>>>()?), &rows)
        };
        let (inserted, updated) = (values(|value| value.is_inserted)?, values(|value| value.is_updated)?);
        let (keys, sent) = (pick(&keys, &rows)?, &self.sent.comparable(&updated)?);
        let all = Window { start: 0, actions: &actions, anchors: self.anchor.of(&keys), keys, inserted, updated, sent };
        let mut outcome = self.apply(&mut *self.keyed.database.session()?, &all)?;
        outcome.missing.iter_mut().for_each(|row| *row = rows[*row] as usize);
        outcome.rejects.iter_mut().for_each(|reject| reject.row = rows[reject.row] as usize);
        outcome.rejects.append(&mut faults);
        Ok(outcome)
    }
}
