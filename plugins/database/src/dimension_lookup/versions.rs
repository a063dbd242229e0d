//! Fetches the versions of the members that a batch is about.

use std::collections::HashSet;
use std::sync::Arc;

use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::TimestampMillisecondType;
use samovar_plugin_api::arrow::array::{Array, ArrayRef, TimestampMillisecondArray};
use samovar_plugin_api::database::{Session, TableName};
use samovar_plugin_api::{Batch, Column, Error, Field, Planner, Reject, Result, Type};
use samovar_sql::{Database, KnownTable};
use samovar_toolkit::calendar::run_start;
use samovar_toolkit::columns::whole_column;
use samovar_toolkit::values::{Conversion, Value};

use super::history::{History, Origin, Version};
use crate::keyed::{Comparator, Condition, Keyed, Query};
use crate::warehouse::{KeySource, Members, Stored, integers, of_any_row};

/// A date for each row.
#[derive(Clone)]
pub enum Dates {
    Field { name: String, index: usize, conversion: Arc<Conversion> },
    Fixed(i64),
}

impl Dates {
    /// Those of the field that the option `key` names, or else the start of the run.
    pub fn plan(planner: &mut Planner, key: &str, field: Option<&str>) -> Result<Self> {
        let Some(name) = field else { return Ok(Self::Fixed(run_start(&**planner.host()))) };
        let Column { index, field } = planner.read(name).map_err(|error| error.with_key(key))?;
        let conversion = Conversion::new(&field, Type::Date).map_err(|error| error.with_key(key))?.into();
        Ok(Self::Field { name: field.name, index, conversion })
    }

    pub fn column(&self, batch: &Batch, rejects: &mut Vec<Reject>) -> Result<ArrayRef> {
        Ok(match self {
            Self::Field { index, conversion, .. } => conversion.column(batch.column(*index)?, rejects),
            Self::Fixed(date) => Value::Date(*date).repeat(Type::Date, batch.len),
        })
    }
}

/// What both looking up and updating know of the table.
pub struct Dimension {
    pub database: Database,
    pub name: TableName,
    pub key: String,
    pub source: KeySource,
    pub natural: Vec<Column>,
    pub date: Dates,
    pub from: Field,
    pub to: Field,
    /// A version with no start is valid until its end, and otherwise never.
    pub null_is_open: bool,
}

/// A dimension whose table has been found.
pub struct Versions {
    pub dimension: Dimension,
    pub key: Field,
    pub natural: Vec<Stored>,
    pub from: Stored,
    pub to: Stored,
    pub by_member: Keyed,
    /// The same, for versions that end after a date.
    by_member_and_end: Keyed,
}

pub struct Fetched {
    pub members: Members,
    pub history: History,
    /// The further columns that were asked for, with a row for each [`Origin::Table`].
    pub columns: Vec<ArrayRef>,
}

impl Versions {
    pub fn new(dimension: Dimension, table: &KnownTable) -> Result<Self> {
        let database = &dimension.database;
        let stored = |field| Stored::new(database, table, field);
        let natural: Vec<Stored> =
            dimension.natural.iter().map(|source| stored(&source.field)).collect::<Result<_>>()?;
        let (from, to) = Error::both(stored(&dimension.from), stored(&dimension.to))?;
        let mut conditions: Vec<_> = natural.iter().map(|it| Condition::new(&it.sent, Comparator::Equal)).collect();
        let by_member = Keyed::new(database, table, conditions.clone());
        conditions.push(Condition::new(&to.sent, Comparator::Greater));
        let (key, by_member_and_end) =
            (database.column(table, &dimension.key)?.field.clone(), Keyed::new(database, table, conditions));
        Ok(Self { dimension, key, natural, from, to, by_member, by_member_and_end })
    }

    /// The columns of the natural key as they are sent, and then the rows' dates.
    pub fn sent(&self, batch: &Batch, rejects: &mut Vec<Reject>) -> Result<Vec<ArrayRef>> {
        let send = |(source, stored): (&Column, &Stored)| stored.send(batch.column(source.index)?, rejects);
        let mut columns = self.dimension.natural.iter().zip(&self.natural).map(send).collect::<Result<Vec<_>>>()?;
        let before = rejects.len();
        let dates = self.dimension.date.column(batch, rejects)?;
        if let Dates::Field { name, .. } = &self.dimension.date {
            let unread: HashSet<usize> = rejects[before..].iter().map(|reject| reject.row).collect();
            let reject = |row| Reject { row, error: Error::new("the row's date is null").with_field(name) };
            rejects.extend((0..batch.len).filter(|row| dates.is_null(*row) && !unread.contains(row)).map(reject));
        }
        columns.push(dates);
        Ok(columns)
    }

    /// Takes apart rows that start with the columns that [`sent`](Self::sent) gave.
    pub fn keys_and_dates<'a>(&self, rows: &'a Batch) -> Result<(Batch, &'a [i64])> {
        let keys = Batch { columns: rows.columns[..self.natural.len()].to_vec(), ..*rows };
        Ok((keys, rows.typed::<TimestampMillisecondArray>(self.natural.len())?.values()))
    }

    /// Leaves out the versions that have ended before all of the rows' dates.
    pub fn fetch(&self, session: &mut dyn Session, rows: &Batch, further: &[Field]) -> Result<Fetched> {
        let (keys, dates) = self.keys_and_dates(rows)?;
        let members = Members::of(&self.by_member, &keys)?;
        let (mut asked, earliest) =
            (members.keys.clone(), dates.iter().min().map_or(Value::Null, |it| Value::Date(*it)));
        asked.columns.push(Some(self.to.repeat(earliest, asked.len)?));

        let mut fields = vec![self.key.clone(), self.from.read.clone(), self.to.read.clone()];
        fields.extend_from_slice(further);
        let (query, mut finders, mut pieces) = (Query { columns: fields, order: None }, Vec::new(), Vec::new());
        let mut take = |members: &[u32], versions: &Batch| {
            finders.extend_from_slice(members);
            pieces.push(versions.clone());
            Ok(())
        };
        self.by_member_and_end.find(session, &query, &asked, &mut take).map_err(of_any_row)?;
        let columns = query.columns.iter().enumerate().map(|(index, field)| whole_column(&pieces, index, field.kind));
        let mut columns = columns.collect::<Result<Vec<_>>>()?;

        let keys = integers(&self.key, &columns[0])?;
        let (starts, ends) = (milliseconds(&self.from.read, &columns[1])?, milliseconds(&self.to.read, &columns[2])?);
        let version = |(row, member): (usize, u32)| {
            let from = self.start(starts.is_valid(row).then(|| starts.value(row)));
            let origin = Origin::Table { row: row as u32, key: keys.value(row) };
            (member, Version::new(origin, from, ends.value(row)))
        };
        let history = History::new(members.firsts.len(), finders.into_iter().enumerate().map(version).collect());
        Ok(Fetched { members, history, columns: columns.split_off(3) })
    }

    /// What a version's start counts as.
    pub fn start(&self, from: Option<i64>) -> i64 {
        from.unwrap_or(if self.dimension.null_is_open { i64::MIN } else { i64::MAX })
    }
}

/// A column of Dates or Timestamps.
pub fn milliseconds(field: &Field, column: &ArrayRef) -> Result<TimestampMillisecondArray> {
    let dates = Conversion::new(field, Type::Date)?.column(column, &mut Vec::new());
    Ok(dates.as_primitive::<TimestampMillisecondType>().clone())
}
