//! A connection as it was written, in a pipeline or in the project's file.

use std::fmt;

use indexmap::IndexMap;
use samovar_plugin_api::database::Case;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

/// A database, and how names and values are spelt in it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Connection {
    /// Where the database is, such as `postgres://user@host:5432/db` or `sqlite:sales.db`. It may hold variables.
    pub url: Option<Sensitive>,
    /// Who connects, in place of the URL's user.
    pub user: Option<Sensitive>,
    /// In place of the URL's password. One that starts with `Encrypted ` is decoded as in Kettle.
    pub password: Option<Sensitive>,
    /// More options for the driver, after those of the URL.
    pub options: IndexMap<String, Sensitive>,
    /// Statements to run after connecting.
    pub on_connect: Option<String>,
    /// The schema of the tables for which a step names none.
    pub schema: Option<String>,
    /// What the names of schemas, tables and columns are changed to first.
    pub name_case: Option<Case>,
    /// A name means only its exact spelling, as if it stood in quotes.
    pub exact_names: Option<bool>,
    /// Send a Boolean as the text `Y` or `N`, unless its column is a Boolean.
    pub booleans_as_letters: Option<bool>,
    /// Read a Timestamp column as a Date.
    pub timestamps_as_dates: Option<bool>,
    /// Send an empty String as null.
    pub empty_as_null: Option<bool>,
    /// Round a Number whose field has a precision to that many decimals before it is sent, half to even.
    pub round_to_precision: Option<bool>,
}

impl Connection {
    /// This connection with what `stronger` states. A new URL may lead to another server, which must not be sent the
    /// old one's user, password or options.
    pub fn overridden_by(self, stronger: Self) -> Self {
        let weaker = match stronger.url {
            Some(_) => Self { user: None, password: None, options: IndexMap::new(), ..self },
            None => self,
        };
        Self {
            url: stronger.url.or(weaker.url),
            user: stronger.user.or(weaker.user),
            password: stronger.password.or(weaker.password),
            options: weaker.options.into_iter().chain(stronger.options).collect(),
            on_connect: stronger.on_connect.or(weaker.on_connect),
            schema: stronger.schema.or(weaker.schema),
            name_case: stronger.name_case.or(weaker.name_case),
            exact_names: stronger.exact_names.or(weaker.exact_names),
            booleans_as_letters: stronger.booleans_as_letters.or(weaker.booleans_as_letters),
            timestamps_as_dates: stronger.timestamps_as_dates.or(weaker.timestamps_as_dates),
            empty_as_null: stronger.empty_as_null.or(weaker.empty_as_null),
            round_to_precision: stronger.round_to_precision.or(weaker.round_to_precision),
        }
    }
}

/// Text with variables, or where to find a text that is not to stand in the file.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected text, `{ env = \"NAME\" }` or `{ file = \"PATH\" }`")]
pub enum Sensitive {
    Text(String),
    Outside(Outside),
}

impl From<String> for Sensitive {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl fmt::Debug for Sensitive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(_) => f.write_str("***"),
            Self::Outside(outside) => outside.fmt(f),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Outside {
    /// The value of this environment variable.
    Env(String),
    /// The content of this file, without its last line break.
    File(String),
}

/// A connection's URL alone, or its table.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a URL, or a table with `url`; a secret takes one of `env` and `file`")]
pub(crate) enum Spelling {
    Url(String),
    Table(Box<Connection>),
}

pub(crate) fn either_spelling<'de, D: Deserializer<'de>>(from: D) -> Result<IndexMap<String, Connection>, D::Error> {
    let spelt_out = |(name, spelling)| match spelling {
        Spelling::Url(url) => (name, Connection { url: Some(url.into()), ..Connection::default() }),
        Spelling::Table(connection) => (name, *connection),
    };
    Ok(IndexMap::<String, Spelling>::deserialize(from)?.into_iter().map(spelt_out).collect())
}
