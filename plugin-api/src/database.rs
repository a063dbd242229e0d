//! Database drivers, and the sessions that the host lends to steps.
//!
//! The host opens one [`Connection`] for each database of a run, commits it when the run has succeeded, and rolls it
//! back otherwise. Steps see only its [`Session`].

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::kettle::Element;
use crate::{Batch, Field, Fields, Reject, Result, Type};

/// A kind of database.
pub trait Driver: Send + Sync {
    fn dialect(&self) -> &Dialect;

    /// The URL for Kettle's `<connection>` element, with its variables left in.
    fn url_from_kettle(&self, connection: &Element) -> Result<String>;

    /// The same text for all URLs that lead to one database as one user, which therefore share a transaction. It holds
    /// no secret. A relative path starts at `folder`.
    fn identity(&self, url: &str, folder: &Path) -> Result<String>;

    /// Connects. Unless `writable`, it neither creates nor changes anything.
    fn connect(&self, url: &str, folder: &Path, writable: bool) -> Result<Box<dyn Connection>>;
}

/// What a step can do in a database.
pub trait Session: Send {
    /// The columns of a table, or `None` if there is no such table.
    fn describe(&mut self, table: &TableName) -> Result<Option<Fields>>;

    /// Runs one statement that gives no rows, and returns how many it changed.
    fn execute(&mut self, sql: &str) -> Result<u64>;

    /// Inserts rows: column n of `batch` goes to the table's column that `columns[n]` names. It returns the rows that
    /// the database refused, and stores all others.
    fn load(&mut self, table: &TableName, columns: &Fields, batch: &Batch) -> Result<Vec<Reject>>;
}

/// A session with its transaction, which begins with the first change.
pub trait Connection: Session {
    fn commit(&mut self) -> Result<()>;

    /// Undoes all changes. The connection can be used again.
    fn rollback(&mut self) -> Result<()>;
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TableName {
    pub schema: Option<String>,
    pub name: String,
}

/// A table that a step writes, with the columns that it needs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Table {
    pub connection: String,
    pub name: TableName,
    pub columns: Fields,
}

/// How a kind of database is named and how it spells SQL.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Dialect {
    /// What its URLs start with, before the colon.
    pub scheme: String,
    /// Kettle's connection types that it stands in for.
    pub kettle: Vec<String>,
    /// The characters before and after a quoted name.
    pub quotes: (char, char),
    /// The column type for each field type.
    pub column_types: Vec<(Type, String)>,
    /// The words before a table's name that empty it within a transaction.
    pub truncate: String,
}

impl Dialect {
    /// A name that stays a name, whatever it holds.
    pub fn quote(&self, name: &str) -> String {
        let (open, close) = self.quotes;
        format!("{open}{}{close}", name.replace(close, &format!("{close}{close}")))
    }

    pub fn table(&self, table: &TableName) -> String {
        let parts: Vec<String> = table.schema.iter().chain([&table.name]).map(|part| self.quote(part)).collect();
        parts.join(".")
    }

    pub fn truncate_table(&self, table: &TableName) -> String {
        format!("{} {}", self.truncate, self.table(table))
    }

    /// The statements that give a table all of `columns`, where it has `existing` or is missing. None drops or changes
    /// a column.
    pub fn ddl(&self, table: &TableName, columns: &Fields, existing: Option<&Fields>) -> Vec<String> {
        let table = self.table(table);
        let Some(existing) = existing else {
            let columns: Vec<String> = columns.iter().map(|field| self.column(field)).collect();
            return vec![format!("CREATE TABLE {table} (\n  {}\n)", columns.join(",\n  "))];
        };
        let missing = columns.iter().filter(|field| existing.position(&field.name).is_none());
        missing.map(|field| format!("ALTER TABLE {table} ADD COLUMN {}", self.column(field))).collect()
    }

    fn column(&self, field: &Field) -> String {
        let column_type = self.column_types.iter().find(|(kind, _)| *kind == field.kind);
        format!("{} {}", self.quote(&field.name), column_type.map_or("TEXT", |(_, name)| name))
    }
}
