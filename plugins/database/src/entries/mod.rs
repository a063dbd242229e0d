//! The job entries that run SQL and ask questions of databases.

pub mod check_connections;
pub mod count_rows;
pub mod sql;
pub mod table_exists;
pub mod truncate_tables;
pub mod wait_for_rows;

mod transactions;

use samovar_plugin_api::database::TableName;
use samovar_plugin_api::entry::Turn;
use samovar_plugin_api::{Error, Result, Template};
use samovar_sql::Database;

/// What the examples start with.
const ORDERS: &str =
    "CREATE TABLE orders (id INTEGER, tea TEXT); INSERT INTO orders VALUES (1, 'Assam'), (2, 'Sencha');";

/// The connection that an entry's option `connection` names.
fn connection(turn: &Turn, name: &str) -> Result<Database> {
    Database::new(turn.host(), name).map_err(|error| error.with_key("connection"))
}

fn table_name(turn: &Turn, schema: Option<&Template>, table: &Template) -> Result<TableName> {
    named(turn.text(table)?, schema.map(|schema| turn.text(schema)).transpose()?)
}

fn named(table: String, schema: Option<String>) -> Result<TableName> {
    if table.is_empty() {
        return Err(Error::new("the table's name is empty"));
    }
    Ok(TableName { schema: schema.filter(|schema| !schema.is_empty()), ..TableName::new(table) })
}
