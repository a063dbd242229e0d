//! Connections, and the SQL for target tables.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Choices, Document};

crate::calls! {
    "databases": GetDatabases => Databases,
    "test-connection": TestConnection => ConnectionTested,
    "table-sql": GetTableSql => Vec<TableSql>,
    "execute-sql": ExecuteSql => SqlExecuted,
}

/// It connects to nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct GetDatabases {
    pub document: Document,
    pub choices: Choices,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Databases {
    /// What the URLs that some driver takes start with.
    pub schemes: Vec<String>,
    /// What the project's file declares, or says over the document's own.
    pub shared: Vec<SharedConnection>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SharedConnection {
    pub name: String,
    /// With stars for a password. Null if it has none, or if that is a secret as a whole.
    pub url: Option<String>,
}

/// Connects as `samovar check` does, and changes nothing. It fails with what is wrong.
#[derive(Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TestConnection {
    pub document: Document,
    pub choices: Choices,
    pub name: String,
    /// In place of its own, for this test alone.
    pub password: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ConnectionTested {
    /// Where it has led, with variables filled in.
    pub database: String,
    /// That is a file which does not exist yet.
    pub is_new_file: bool,
}

/// What `samovar sql` prints. It connects, and changes nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct GetTableSql {
    pub document: Document,
    pub choices: Choices,
    /// Only for the tables of the step with this id.
    pub node: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TableSql {
    pub connection: String,
    pub sql: String,
    /// It has no statement, and no note on what must be done by hand.
    pub is_settled: bool,
}

/// Runs statements: all or none, unless the database commits those that define tables.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ExecuteSql {
    pub document: Document,
    pub choices: Choices,
    pub connection: String,
    pub sql: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SqlExecuted {
    pub statements: usize,
}
