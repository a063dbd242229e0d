//! The driver for PostgreSQL, which is built in.
//!
//! It speaks the wire protocol on the caller's thread, so that values go from columns to the socket and back with no
//! runtime and no copy between.

mod call;
mod catalog;
mod connection;
mod decode;
mod encode;
mod load;
mod login;
mod message;
mod numeric;
mod prepare;
mod report;
mod run;
mod settings;
mod stream;
mod tls;
mod transaction;
mod types;
mod wire;

use samovar_plugin_api::database::{Address, Case, ColumnType, Connection, Dialect, Driver, Syntax};
use samovar_plugin_api::{Plugin, Result, Type};

use self::connection::PostgresConnection;
use self::settings::Settings;

pub fn plugin() -> Plugin {
    Plugin::new("postgres").driver(Postgres)
}

pub struct Postgres;

const SYNTAX: Syntax = Syntax {
    backslashes: false,
    dollar_quotes: true,
    q_quotes: false,
    backtick_names: false,
    bracket_names: false,
    hash_comments: false,
    nested_comments: true,
};

const LONGEST_VARCHAR: u32 = 10 << 20;

/// A plain table with no trigger, rule or policy, and no foreign key that follows its changes.
const UNOBSERVED_UPDATES: &str = "SELECT 1 FROM pg_catalog.pg_class c WHERE c.oid = pg_catalog.to_regclass({literal}) \
    AND relkind = 'r' AND NOT (relhasrules OR relhassubclass OR relrowsecurity) \
    AND NOT EXISTS (SELECT 1 FROM pg_catalog.pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal) \
    AND NOT EXISTS (SELECT 1 FROM pg_catalog.pg_constraint WHERE confrelid = c.oid AND confupdtype IN ('c', 'n', 'd'))";

fn dialect() -> Dialect {
    // A number's length and precision do not bound its values, so they do not narrow its column.
    let unsized_type = |kind| match kind {
        Type::String => "TEXT",
        Type::Integer => "BIGINT",
        Type::Number => "DOUBLE PRECISION",
        Type::BigNumber => "NUMERIC",
        Type::Boolean => "BOOLEAN",
        Type::Date | Type::Timestamp => "TIMESTAMP",
        Type::Binary => "BYTEA",
    };
    let mut column_types = vec![ColumnType::new(Type::String, "VARCHAR({length})").up_to(LONGEST_VARCHAR)];
    column_types.extend(Type::ALL.map(|kind| ColumnType::new(kind, unsized_type(kind))));
    Dialect {
        name: "PostgreSQL".into(),
        folds: Case::Lower,
        syntax: SYNTAX,
        column_types,
        counted_key: "BIGSERIAL PRIMARY KEY".into(),
        widen_column: Some("ALTER TABLE {table} ALTER COLUMN {column} TYPE {type}".into()),
        indexed_text: Some("{column}".into()),
        truncate: "TRUNCATE TABLE {table}".into(),
        update_join: Some("UPDATE {table} t SET {set} FROM {given} g WHERE {where}".into()),
        delete_join: Some("DELETE FROM {table} t USING {given} g WHERE {where}".into()),
        unobserved_updates: Some(UNOBSERVED_UPDATES.into()),
        next_value: Some("nextval({literal})".into()),
        ..Dialect::default()
    }
}

impl Driver for Postgres {
    fn schemes(&self) -> Vec<String> {
        ["postgres", "postgresql", "greenplum", "redshift"].map(String::from).into()
    }

    fn dialect(&self, address: &Address) -> Result<Dialect> {
        Settings::of(address).map(|_| dialect())
    }

    fn identity(&self, address: &Address) -> Result<String> {
        Ok(Settings::of(address)?.identity())
    }

    fn connect(&self, address: &Address, writable: bool) -> Result<Box<dyn Connection>> {
        Ok(Box::new(PostgresConnection::open(&Settings::of(address)?, writable)?))
    }
}
