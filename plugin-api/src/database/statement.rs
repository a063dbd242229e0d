//! What a [`Session`](super::Session) is asked to do with a batch.

use serde::{Deserialize, Serialize};

use super::TableName;
use crate::{Field, Fields};

/// One SQL statement, and how the rows of a batch reach it. Values are never part of its text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Statement {
    pub sql: String,
    pub binding: Binding,
    /// The fields of the batch that it is given.
    pub parameters: Fields,
    /// For a query, the fields that [`describe_query`](super::Session::describe_query) gave. A result that no longer
    /// fits them is an error.
    pub results: Fields,
    /// The most rows that are wanted of each run of a query.
    pub limit: Option<u64>,
}

impl Statement {
    /// See [`Binding::None`].
    pub fn plain(sql: impl Into<String>) -> Self {
        Self { sql: sql.into(), ..Self::default() }
    }

    /// See [`Binding::EachRow`].
    pub fn for_each_row(sql: impl Into<String>, parameters: Fields) -> Self {
        Self { binding: Binding::EachRow, parameters, ..Self::plain(sql) }
    }

    /// See [`Binding::Table`]: the table stands between `before` and `after`.
    pub fn on_table(before: &str, after: &str, parameters: Fields) -> Self {
        Self { binding: Binding::Table { at: before.len() }, parameters, ..Self::plain(format!("{before}{after}")) }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Binding {
    /// It runs once, as it is written. The batch is not looked at, and `?` is no mark.
    #[default]
    None,
    /// It runs as if once for each row, in order, with the row's values for the marks `?`. A driver avoids a round trip
    /// for each. The batches of a query end in one more column: an Integer, the index of the row that was given.
    EachRow,
    /// The batch is a table, which the driver spells at the byte offset `at`, where a `FROM` clause expects a table and
    /// its alias follows. Its columns are [`Binding::ROW`] and [`Binding::column`]. A driver may cut the batch into
    /// several such tables, and run the statement on each in order. Only for a dialect that has
    /// [`update_join`](super::Dialect::update_join).
    Table { at: usize },
}

impl Binding {
    /// The column of a bound table that holds the row's index in the batch.
    pub const ROW: &str = "samovar_row";

    /// The column of a bound table for the parameter at `index`. Neither name needs quotes.
    pub fn column(index: usize) -> String {
        format!("samovar_{index}")
    }
}

/// Where the rows of a batch are inserted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Load {
    pub table: TableName,
    /// The fields of the batch, each under the exact name of its column.
    pub columns: Fields,
    /// The column whose generated value is wanted for each row.
    pub key: Option<String>,
}

/// A stored procedure, or a function if it has a `result`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Procedure {
    /// As SQL, with its schema and quotes.
    pub name: String,
    pub arguments: Vec<(Direction, Field)>,
    pub result: Option<Field>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Direction {
    In,
    Out,
    InOut,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Savepoint {
    /// Adds one.
    Set,
    /// Removes it, and keeps the changes since.
    Release,
    /// Removes it, and undoes the changes since.
    Undo,
}
