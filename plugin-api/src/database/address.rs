//! A named connection once the host has settled its variables and secrets.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Case, Dialect};

/// Where a database is. The host has taken the URL apart and undone its escapes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Address {
    /// In lower case.
    pub scheme: String,
    /// A name or an IP address, without brackets; or the path of a local socket or of its folder.
    pub host: Option<String>,
    pub port: Option<u16>,
    /// The database's name, the path of its file, or the name of a data source. It may be empty.
    pub database: String,
    pub user: Option<String>,
    pub password: Option<Secret>,
    /// A driver refuses those that it does not know. Kettle files bring them under their JDBC names.
    pub options: Vec<(String, String)>,
    /// Where relative paths start.
    pub folder: PathBuf,
}

/// A text that no message shows.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Secret(String);

impl Secret {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("***")
    }
}

/// What a step knows of a named connection without connecting.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Profile {
    /// See [`Driver::identity`](super::Driver::identity).
    pub identity: String,
    pub dialect: Dialect,
    pub conventions: Conventions,
}

/// How one named connection spells names and values. Steps apply these, since connections that differ in them may
/// share a session.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Conventions {
    /// The schema of the tables for which a step names none.
    pub schema: Option<String>,
    /// What the names of schemas, tables and columns are changed to first.
    pub name_case: Case,
    /// A name means only its exact spelling, as if it stood in quotes.
    pub exact_names: bool,
    /// A Boolean is sent as the text `Y` or `N`, unless its column is known to be a Boolean.
    pub booleans_as_letters: bool,
    /// A Timestamp column is read as a Date.
    pub timestamps_as_dates: bool,
    /// An empty String is sent as null.
    pub empty_as_null: bool,
    /// A Number whose field has a precision is first rounded to that many decimals, half to even.
    pub round_to_precision: bool,
}
