//! Inserts the new rows of a dimension, and gives each a key.

use std::collections::VecDeque;
use std::sync::Arc;

use samovar_plugin_api::arrow::array::{ArrayRef, Int64Array};
use samovar_plugin_api::database::{Load, Session, Statement, TableName};
use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Batch, Error, Field, Planner, Result, Start, Template, Type};
use samovar_sql::{Database, KnownTable};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{cut_before, integers};
use crate::keyed::batch_of;
use crate::named::table_name;

/// Where the keys of new rows come from.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct NewKeys {
    /// The database counts the key up. Without this or a `sequence`, keys count on from the table's highest.
    auto_increment: bool,
    /// The sequence, in the table's schema, that gives new keys.
    sequence: Option<Template>,
}

#[derive(Clone, PartialEq)]
pub enum KeySource {
    Highest,
    Sequence(TableName),
    Counted,
}

impl NewKeys {
    pub fn from_kettle(step: &Element) -> Result<Self> {
        let is = |method: &str| step.text("fields/return/creation_method").is_some_and(|it| it == method);
        let sequence = is("sequence").then(|| step.required("sequence")).transpose()?;
        Ok(Self { auto_increment: is("autoinc"), sequence })
    }

    pub fn plan(&self, planner: &mut Planner, schema: Option<&Template>) -> Result<KeySource> {
        match (&self.sequence, self.auto_increment) {
            (Some(_), true) => Err(Error::new("give `sequence` or `auto-increment`, not both").with_key("sequence")),
            (Some(sequence), false) => table_name(planner, schema, sequence).map(KeySource::Sequence),
            (None, true) => Ok(KeySource::Counted),
            (None, false) => Ok(KeySource::Highest),
        }
    }
}

impl KeySource {
    pub fn is_counted(&self) -> bool {
        *self == Self::Counted
    }

    /// The key of the row that stands for unknown members.
    pub fn unknown(&self, database: &Database) -> i64 {
        i64::from(self.is_counted() && database.dialect().counted_key_skips_zero)
    }
}

pub struct Surrogates {
    database: Database,
    source: KeySource,
    table: KnownTable,
    /// The key's column.
    pub key: Field,
    /// The highest key so far, once it has been read.
    highest: Option<i64>,
    /// Values of the sequence that no row has kept yet. A piece that is undone leaves them for the next.
    drawn: VecDeque<i64>,
    /// A piece that is undone would use up counted keys, and the run would go on.
    one_by_one: bool,
}

impl Surrogates {
    pub fn new(database: &Database, table: &KnownTable, key: &str, source: KeySource, start: &Start) -> Result<Self> {
        let (key, one_by_one) = (database.column(table, key)?.field.clone(), source.is_counted() && start.is_taken(1));
        let (database, table) = (database.clone(), table.clone());
        Ok(Self { database, source, table, key, highest: None, drawn: VecDeque::new(), one_by_one })
    }

    /// Inserts a row for each of `origins`, the rows of the piece that they come from. Their keys are free to be given
    /// again until they are [kept](Self::keep).
    pub fn insert(
        &mut self,
        session: &mut dyn Session,
        mut columns: Vec<(Field, ArrayRef)>,
        origins: &[u32],
    ) -> Result<Vec<i64>> {
        let keys = match origins {
            [] => return Ok(Vec::new()),
            [_, second, ..] if self.one_by_one => return Err(cut_before(*second)),
            _ => self.next(session, origins.len())?,
        };
        let key_field = Field::new(&self.key.name, Type::Integer);
        columns.extend(keys.clone().map(|keys| (key_field, Arc::new(Int64Array::from(keys)) as ArrayRef)));
        let (fields, values): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
        let key = keys.is_none().then(|| self.key.name.clone());
        let load = Load { table: self.table.name.clone(), columns: fields.into_iter().collect(), key };
        // A first row would be rejected without another try, though a later one may have brought the fault about.
        let placed = |mut error: Error| {
            error.row = error.row.and_then(|row| Some(*origins.get(row)? as usize)).filter(|row| *row > 0);
            error
        };
        let counted = session.load(&load, &batch_of(origins.len(), values)).map_err(placed)?;
        let keys = Some(keys.unwrap_or(counted)).filter(|keys| keys.len() == origins.len());
        keys.ok_or_else(|| Error::new("the driver gave no key for each new row"))
    }

    pub fn keep(&mut self, keys: &[i64]) {
        self.highest = keys.last().copied().or(self.highest);
        self.drawn.drain(..keys.len().min(self.drawn.len()));
    }

    /// Inserts the row for unknown members, with the version 1, unless it is there.
    pub fn add_unknown(&self, session: &mut dyn Session, version: &Field) -> Result<()> {
        let key = self.source.unknown(&self.database);
        if self.key_that_is(session, &key.to_string())?.is_some() {
            return Ok(());
        }
        let columns = [&self.key, version].map(|field| Field::new(&field.name, Type::Integer)).into_iter().collect();
        let row = batch_of(1, [key, 1].map(|value| Arc::new(Int64Array::from(vec![value])) as ArrayRef));
        let failed = |error: Error| {
            Error::new(format!("the row for unknown members cannot be inserted: {}", error.message))
                .with_help(format!("insert a row with the key {key} yourself"))
        };
        session.load(&Load { table: self.table.name.clone(), columns, key: None }, &row).map(drop).map_err(failed)
    }

    /// There are none if the database counts.
    fn next(&mut self, session: &mut dyn Session, count: usize) -> Result<Option<Vec<i64>>> {
        match &self.source {
            KeySource::Counted => Ok(None),
            KeySource::Sequence(name) => {
                if self.drawn.len() < count {
                    self.drawn.extend(self.database.next_values(session, name, count - self.drawn.len())?);
                }
                Ok(Some(self.drawn.iter().take(count).copied().collect()))
            }
            KeySource::Highest => {
                if self.highest.is_none() {
                    let key = self.database.dialect().quote(&self.key.name);
                    self.highest =
                        self.key_that_is(session, &format!("(SELECT MAX({key}) FROM {})", self.table.sql))?;
                }
                let highest = self.highest.unwrap_or(0);
                let last =
                    highest.checked_add(count as i64).ok_or_else(|| Error::new("the table has run out of keys"))?;
                Ok(Some((highest + 1..=last).collect()))
            }
        }
    }

    fn key_that_is(&self, session: &mut dyn Session, value: &str) -> Result<Option<i64>> {
        let (key, mut found) = (self.database.dialect().quote(&self.key.name), None);
        let sql = format!("SELECT {key} FROM {} WHERE {key} = {value}", self.table.sql);
        let query = Statement { results: [self.key.clone()].into_iter().collect(), ..Statement::plain(sql) };
        session.query(&query, &Batch::default(), &mut |rows| {
            found = integers(&self.key, rows.column(0)?)?.iter().next().flatten();
            Ok(true)
        })?;
        Ok(found)
    }
}
