//! The driver for SQLite, which is built in.

mod bind;
mod cells;
mod connection;
mod file;
mod read;
mod settings;

#[cfg(test)]
mod tests;

use samovar_plugin_api::database::{Address, ColumnType, Connection, Dialect, Driver, Syntax};
use samovar_plugin_api::{Plugin, Result, Type};

use self::connection::SqliteConnection;
use self::settings::Settings;

pub fn plugin() -> Plugin {
    Plugin::new("sqlite").driver(Sqlite)
}

struct Sqlite;

/// Its name gives a column the affinity of text. One of any numeric type would round a BigNumber to a float.
const DECIMAL_TEXT: &str = "DECIMAL_TEXT";
/// With the affinity of numbers, for a field with so few digits that a float keeps them. `DECIMAL` is read as a Number.
const BIG_DECIMAL: &str = "BIG_DECIMAL";

fn dialect() -> Dialect {
    let column_type = |kind| match kind {
        Type::String => "TEXT",
        Type::BigNumber => DECIMAL_TEXT,
        Type::Integer => "INTEGER",
        Type::Number => "REAL",
        Type::Boolean => "BOOLEAN",
        Type::Date => "DATETIME",
        Type::Timestamp => "TIMESTAMP",
        Type::Binary => "BLOB",
    };
    let short =
        ColumnType::new(Type::BigNumber, &format!("{BIG_DECIMAL}({{length}}, {{precision}})")).up_to(f64::DIGITS);
    Dialect {
        name: "SQLite".into(),
        syntax: Syntax { backtick_names: true, bracket_names: true, ..Syntax::default() },
        column_types: [short]
            .into_iter()
            .chain(Type::ALL.map(|kind| ColumnType::new(kind, column_type(kind))))
            .collect(),
        counted_key: "INTEGER PRIMARY KEY AUTOINCREMENT".into(),
        counted_key_skips_zero: true,
        create_index: "CREATE INDEX {schema}{index} ON {name} ({columns})".into(),
        indexed_text: Some("{column}".into()),
        ..Dialect::default()
    }
}

impl Driver for Sqlite {
    fn schemes(&self) -> Vec<String> {
        vec!["sqlite".into()]
    }

    fn dialect(&self, address: &Address) -> Result<Dialect> {
        Settings::of(address).map(|_| dialect())
    }

    fn identity(&self, address: &Address) -> Result<String> {
        Ok(format!("sqlite:{}", Settings::of(address)?.path.display()))
    }

    fn connect(&self, address: &Address, writable: bool) -> Result<Box<dyn Connection>> {
        Ok(Box::new(SqliteConnection::new(Settings::of(address)?, writable)))
    }
}
