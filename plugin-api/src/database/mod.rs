//! Database drivers, and the sessions that the host lends to steps.
//!
//! The host opens one [`Connection`] for each database of a run, commits it when the run has succeeded, and rolls it
//! back otherwise. Steps borrow it as a [`Session`], for a batch at a time. A driver knows no step and no Kettle file:
//! it is given an [`Address`], tells its [`Dialect`] as data, and moves whole columns.

mod address;
mod dialect;
mod statement;

use serde::{Deserialize, Serialize};

pub use self::address::{Address, Conventions, Profile, Secret};
pub use self::dialect::{Case, ColumnType, Dialect, Syntax, fill};
pub use self::statement::{Binding, Direction, Load, Procedure, Savepoint, Statement};
use crate::{Batch, Field, Fields, Result};

/// A kind of database.
pub trait Driver: Send + Sync {
    /// What its URLs start with, in lower case. A Kettle connection's scheme is its type, such as `postgresql`.
    fn schemes(&self) -> Vec<String>;

    /// Checks the address and its options. It connects to nothing.
    fn dialect(&self, address: &Address) -> Result<Dialect>;

    /// The same text for all addresses that lead to one database as one user, which therefore share a transaction.
    /// Messages show it, so it holds no secret.
    fn identity(&self, address: &Address) -> Result<String>;

    /// Connects. Unless `writable`, the connection refuses to create or change anything.
    fn connect(&self, address: &Address, writable: bool) -> Result<Box<dyn Connection>>;
}

/// Takes the next rows of a result, and says whether it wants more.
pub type Sink<'a> = &'a mut dyn FnMut(Batch) -> Result<bool>;

/// What a step can do in a database.
///
/// A call that fails may have done part of its work, and may leave the transaction unusable until a
/// [savepoint](Self::savepoint) is undone. If the values of a row are at fault, and not the statement or the server, the
/// error is a [refusal](crate::Error::refusal), with the batch's [`row`](crate::ErrorDetails::row) if that is known.
///
/// Values are converted as on assignment to their column. Dates and Timestamps are wall-clock times in the zone of the
/// process wherever a column has no zone.
pub trait Session: Send {
    /// The table or view of exactly this name, as the database takes it in quotes. With no schema, it is the one that a
    /// statement would find. A missing table is no error, and does not harm the transaction.
    fn describe(&mut self, table: &TableName) -> Result<Option<Description>>;

    /// The fields that a query would give, named by its labels. It reads the statement's `sql`, `parameters` and
    /// `binding`, changes nothing, and does not harm the transaction.
    fn describe_query(&mut self, statement: &Statement) -> Result<Fields>;

    /// Runs a query on the rows of `given`, and hands the result to `sink` as it arrives, in batches that are never
    /// empty and are cut by their content alone. Once `sink` wants no more, the call ends soon and succeeds.
    fn query(&mut self, statement: &Statement, given: &Batch, sink: Sink) -> Result<()>;

    /// Runs one statement on the rows of `given`, and returns how many rows it matched, or gave if it is a query.
    fn execute(&mut self, statement: &Statement, given: &Batch) -> Result<u64>;

    /// Inserts rows in their order, the fastest way that the database has. If asked to, it returns a key for each.
    fn load(&mut self, load: &Load, rows: &Batch) -> Result<Vec<i64>>;

    /// Calls a procedure or a function for each row of `given`, which has a column for each argument that goes in. The
    /// result has a row for each, with the function's value and then the arguments that come out.
    fn call(&mut self, procedure: &Procedure, given: &Batch) -> Result<Batch>;

    /// Works on the newest of a stack of savepoints.
    fn savepoint(&mut self, action: Savepoint) -> Result<()>;
}

/// Makes the call that a connection is busy with fail soon. Any thread may use it, also after the connection is gone.
pub type Interrupter = Box<dyn Fn() + Send + Sync>;

/// A session with its transaction, which begins by itself. Dropping it undoes what was not committed.
pub trait Connection: Session {
    fn commit(&mut self) -> Result<()>;

    /// Undoes all changes. The connection can be used again.
    fn rollback(&mut self) -> Result<()>;

    fn interrupter(&self) -> Interrupter;
}

/// The name of a table, a sequence or a procedure, without quotes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct TableName {
    /// The database that holds the schema, where a server has such names.
    pub catalog: Option<String>,
    pub schema: Option<String>,
    pub name: String,
}

impl TableName {
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}

/// With dots and without quotes, for messages.
impl std::fmt::Display for TableName {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.catalog.iter().chain(&self.schema).try_for_each(|part| write!(f, "{part}."))?;
        f.write_str(&self.name)
    }
}

/// A table as its database knows it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Description {
    pub columns: Vec<TableColumn>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TableColumn {
    /// What a query of the column gives, under the column's exact name.
    pub field: Field,
    /// Its type as a cast would spell it, such as `character varying(20)`.
    #[serde(default)]
    pub declared: String,
}

/// A table that a step writes, with the columns that it needs. Names are as the user gave them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Table {
    pub connection: String,
    pub name: TableName,
    pub columns: Fields,
    /// The column that is its primary key, and whether the database counts it up.
    pub key: Option<(String, bool)>,
    /// The columns by which the step finds rows, which a new table gets an index on.
    pub index: Vec<String>,
    /// The host creates it before the run, if it is missing.
    pub create: bool,
}
