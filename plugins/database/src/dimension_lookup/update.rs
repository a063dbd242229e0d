//! Dimension lookup with `update`: goes through the rows of a piece in memory, and lists the changes.

use std::ops::Range;
use std::sync::Arc;

use samovar_plugin_api::arrow::array::{Array, ArrayRef, TimestampMillisecondArray};
use samovar_plugin_api::database::{Session, Table};
use samovar_plugin_api::{Batch, Column, Error, Field, Ordered, Output, Reject, Result, Rows, Start, Type};
use samovar_toolkit::calendar::run_start;
use samovar_toolkit::keys::{KeyFormat, KeyPart, Keys};
use samovar_toolkit::values::{Formatter, Value};

use super::history::{Origin, Version};
use super::versions::{Dates, Dimension, Fetched, Versions, milliseconds};
use super::write::{Changes, NewVersion};
use crate::keyed::{Comparator, Condition, Keyed};
use crate::warehouse::{Given, Sendable, Stored, Surrogates, check_apart, integers};

/// The classes of columns, by what a change does.
pub const VERSIONED: usize = 0;
pub const OVERWRITTEN: usize = 1;
pub const EVERYWHERE: usize = 2;

/// A column that tells of the version itself.
#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Current,
    Inserted,
    Updated,
    Written,
}

/// When new versions start.
pub enum Opening {
    /// The first one then, and the others at the row's date.
    FirstAt(i64),
    At(Dates),
    Open,
}

pub struct Updates {
    pub dimension: Dimension,
    pub table: Table,
    pub classes: Vec<Vec<Column>>,
    pub version: Field,
    pub marks: Vec<(Mark, Field)>,
    pub opening: Opening,
    /// The end of a last version.
    pub end: i64,
    /// The key's position among the output fields.
    pub output: usize,
}

/// Its rows have the natural key, the date, the `values`, the start of a next version, and the end of the one before.
pub struct Updating {
    pub versions: Versions,
    /// The columns of all classes, each with the position of its field.
    pub values: Vec<(usize, Stored)>,
    /// Which of them each class has.
    pub classes: Vec<Range<usize>>,
    pub version: Stored,
    pub marks: Vec<(Mark, Stored)>,
    pub by_key: Keyed,
    pub now: i64,
    opening: Opening,
    end: i64,
    output: usize,
}

pub struct State {
    surrogates: Surrogates,
    has_unknown: bool,
}

impl Updates {
    pub fn start(self, start: &Start) -> Result<(Updating, State)> {
        let database = &self.dimension.database.clone();
        let table = database.require(&self.table, database.find_table(&mut *database.session()?, &self.table.name)?)?;
        let stored = |field: &Field| Stored::new(database, &table, field);
        let surrogates = Surrogates::new(database, &table, &self.dimension.key, self.dimension.source.clone(), start)?;
        let (versions, mut values, mut classes) = (Versions::new(self.dimension, &table)?, Vec::new(), Vec::new());
        for class in &self.classes {
            classes.push(values.len()..values.len() + class.len());
            for source in class {
                values.push((source.index, stored(&source.field)?));
            }
        }
        let as_stored =
            |stored: &Stored, date| Ok(milliseconds(&stored.sent, &stored.repeat(Value::Date(date), 1)?)?.value(0));
        let end: Result<i64> = as_stored(&versions.to, self.end);
        let key = Condition::new(&Field::new(&versions.key.name, Type::Integer), Comparator::Equal);
        let updating = Updating {
            versions,
            values,
            classes,
            version: stored(&self.version)?,
            marks: self.marks.iter().map(|(mark, field)| Ok((*mark, stored(field)?))).collect::<Result<_>>()?,
            by_key: Keyed::new(database, &table, vec![key]),
            now: run_start(&*start.host),
            opening: self.opening,
            end: end?,
            output: self.output,
        };
        Ok((updating, State { surrogates, has_unknown: false }))
    }
}

/// The values of one class, as bytes that are equal if the values are.
struct Compared {
    given: Keys,
    stored: Keys,
}

impl Compared {
    fn differs(&self, row: usize, origin: Origin, written_by: Option<u32>) -> bool {
        match (written_by, origin) {
            (Some(writer), _) => self.given.get(row) != self.given.get(writer as usize),
            (None, Origin::Table { row: fetched, .. }) => self.given.get(row) != self.stored.get(fetched as usize),
            (None, Origin::New(_)) => false,
        }
    }
}

impl Updating {
    /// The column of a piece's rows for one of the `values`.
    pub fn value<'a>(&self, rows: &'a Batch, index: usize) -> Result<&'a ArrayRef> {
        rows.column(self.versions.natural.len() + 1 + index)
    }

    fn piece(&self, session: &mut dyn Session, surrogates: &mut Surrogates, rows: &Batch) -> Result<Given> {
        let further = self.values.iter().map(|(_, stored)| stored).chain([&self.version]);
        let mut fetched = self.versions.fetch(session, rows, &further.map(|it| it.read.clone()).collect::<Vec<_>>())?;
        let is_known: Vec<bool> =
            (0..fetched.members.keys.len).map(|it| fetched.history.of(it as u32).next().is_some()).collect();
        let (changes, found, rejects) = self.go_through(rows, &mut fetched)?;
        let new_keys = self.write(session, surrogates, rows, &fetched.history, &changes)?;

        let strangers = fetched.members.firsts.iter().zip(is_known).filter(|(_, is_known)| !is_known);
        let (strangers, (keys, _)) =
            (strangers.map(|(row, _)| *row).collect::<Vec<_>>(), self.versions.keys_and_dates(rows)?);
        check_apart(&self.versions.by_member, session, &self.versions.key, &keys, &strangers)?;
        surrogates.keep(&new_keys);
        Ok(Given {
            keys: found.into_iter().map(|at| key_of(&fetched.history.versions[at], &new_keys)).collect(),
            rejects,
        })
    }

    fn compared(&self, class: &Range<usize>, rows: &Batch, fetched: &Fetched) -> Result<Compared> {
        let format: KeyFormat = self.values[class.clone()].iter().map(|(_, it)| KeyPart::exact(it.sent.kind)).collect();
        let given = class.clone().map(|index| self.value(rows, index).cloned()).collect::<Result<Vec<_>>>()?;
        let stored: Vec<_> =
            class.clone().map(|index| self.values[index].1.comparable(&fetched.columns[index])).collect();
        Ok(Compared { given: format.keys(&given, rows.len)?, stored: format.keys(&stored, fetched.columns[0].len())? })
    }

    /// Also gives the position of each row's version, and the rows that are rejected.
    fn go_through(&self, rows: &Batch, fetched: &mut Fetched) -> Result<(Changes, Vec<usize>, Vec<Reject>)> {
        let compared =
            self.classes.iter().map(|class| self.compared(class, rows, fetched)).collect::<Result<Vec<_>>>()?;
        let numbers = integers(&self.version.read, &fetched.columns[self.values.len()])?;
        let (keys, dates) = self.versions.keys_and_dates(rows)?;
        let [starts, ends] = [2, 1].map(|back| rows.typed::<TimestampMillisecondArray>(rows.columns.len() - back));
        let (starts, ends, history) = (starts?, ends?, &mut fetched.history);
        let mut changes = Changes { last_everywhere: vec![None; fetched.members.keys.len], ..Changes::default() };
        let (mut found, mut rejects) = (Vec::with_capacity(rows.len), Vec::new());

        for (row, (&member, &date)) in fetched.members.of_row.iter().zip(dates).enumerate() {
            let has_key = keys.columns.iter().flatten().all(|column| column.is_valid(row));
            let (mut from, mut number) = (starts.is_valid(row).then(|| starts.value(row)), 1);
            if let Some(at) = has_key.then(|| history.valid_at(member, date)).flatten() {
                let Version { origin, written_by, .. } = history.versions[at];
                let is_versioned = compared[VERSIONED].differs(row, origin, written_by);
                if is_versioned && (history.has_successor(member, at) || ends.is_null(row)) {
                    let error = if ends.is_null(row) { no_start() } else { late_change(date)? };
                    rejects.push(Reject { row, error });
                    found.push(at);
                    continue;
                }
                let everywhere = &mut changes.last_everywhere[history.head(member)];
                let writer = everywhere.filter(|(_, reach)| at < *reach).map(|(row, _)| row).or(written_by);
                let is_everywhere = compared[EVERYWHERE].differs(row, origin, writer);
                if is_everywhere {
                    *everywhere = Some((row as u32, history.versions.len() + usize::from(is_versioned)));
                }
                if !is_versioned {
                    if is_everywhere || compared[OVERWRITTEN].differs(row, origin, written_by) {
                        history.versions[at].written_by = Some(row as u32);
                        changes.overwritten.push((at, row as u32));
                    }
                    found.push(at);
                    continue;
                }
                history.versions[at].to = ends.value(row);
                changes.ended.push(at);
                number = match origin {
                    Origin::Table { row, .. } if numbers.is_null(row as usize) => 1,
                    Origin::Table { row, .. } => numbers.value(row as usize).saturating_add(1),
                    Origin::New(index) => changes.new[index as usize].number.saturating_add(1),
                };
            } else if let Opening::FirstAt(first) = self.opening {
                from = Some(first);
            }
            let mut version = Version::new(Origin::New(changes.new.len() as u32), self.versions.start(from), self.end);
            version.written_by = Some(row as u32);
            let at = history.add(member, version);
            changes.new.push(NewVersion { at, row: row as u32, number, from });
            found.push(at);
        }
        Ok((changes, found, rejects))
    }
}

pub fn key_of(version: &Version, new_keys: &[i64]) -> i64 {
    match version.origin {
        Origin::Table { key, .. } => key,
        Origin::New(index) => new_keys[index as usize],
    }
}

fn late_change(date: i64) -> Result<Error> {
    let date = Formatter::new(&Field::new("", Type::Date))?.text(&Value::Date(date));
    Ok(Error::new(format!("the change is dated {date}, in a version that already has a successor"))
        .with_help("sort the rows by their dates, and leave out those that are older than the dimension's last change"))
}

fn no_start() -> Error {
    Error::new("the start of the next version is null, so the one before it would have no end")
}

impl Ordered for Updating {
    type State = State;
    type Prepared = Sendable;

    fn prepare(&self, batch: &Batch) -> Result<Sendable> {
        let (Versions { from, to, .. }, mut rejects) = (&self.versions, Vec::new());
        let mut columns = self.versions.sent(batch, &mut rejects)?;
        let dates = columns[columns.len() - 1].clone();
        for (index, stored) in &self.values {
            columns.push(stored.send(batch.column(*index)?, &mut rejects)?);
        }
        let change = if let Opening::At(starts) = &self.opening { starts.column(batch, &mut rejects)? } else { dates };
        let start =
            if let Opening::Open = self.opening { Value::Null.repeat(Type::Date, batch.len) } else { change.clone() };
        for (stored, dates) in [(from, start), (to, change)] {
            columns.push(Arc::new(milliseconds(&stored.sent, &stored.made(dates)?)?));
        }
        Sendable::new(batch.len, columns, rejects)
    }

    fn process(&self, state: &mut State, batch: &Batch, rows: Sendable, out: &mut Output) -> Result<()> {
        let (mut session, surrogates) = (self.versions.dimension.database.session()?, &mut state.surrogates);
        if !std::mem::replace(&mut state.has_unknown, true) {
            surrogates.add_unknown(&mut *session, &self.version.sent)?;
        }
        let keys =
            rows.give_keys(batch.len, &mut *session, out, |session, rows| self.piece(session, surrogates, rows))?;
        out.emit(Rows::same().with(self.output, keys));
        Ok(())
    }
}
