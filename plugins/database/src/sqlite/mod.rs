//! The driver for SQLite, which is built in.

mod cells;
mod connection;
mod insert;
mod url;

use std::path::Path;

use samovar_plugin_api::database::{Connection, Dialect, Driver};
use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Result, Type};

use self::connection::SqliteConnection;
use self::url::Url;

pub struct Sqlite(Dialect);

impl Default for Sqlite {
    fn default() -> Self {
        let column_type = |kind| match kind {
            // A column of any numeric type would round a BigNumber to a float.
            Type::String | Type::BigNumber => "TEXT",
            Type::Integer => "INTEGER",
            Type::Number => "REAL",
            Type::Boolean => "BOOLEAN",
            Type::Date => "DATETIME",
            Type::Timestamp => "TIMESTAMP",
            Type::Binary => "BLOB",
        };
        Self(Dialect {
            scheme: "sqlite".into(),
            kettle: vec!["SQLITE".into()],
            quotes: ('"', '"'),
            column_types: Type::ALL.map(|kind| (kind, column_type(kind).into())).into(),
            truncate: "DELETE FROM".into(),
        })
    }
}

impl Driver for Sqlite {
    fn dialect(&self) -> &Dialect {
        &self.0
    }

    fn url_from_kettle(&self, connection: &Element) -> Result<String> {
        url::from_kettle(connection)
    }

    fn identity(&self, url: &str, folder: &Path) -> Result<String> {
        Ok(format!("sqlite:{}", Url::parse(url, folder)?.path.display()))
    }

    fn connect(&self, url: &str, folder: &Path, writable: bool) -> Result<Box<dyn Connection>> {
        Ok(Box::new(SqliteConnection::new(Url::parse(url, folder)?, self.0.clone(), writable)))
    }
}

#[cfg(test)]
mod tests;
