//! The connection and the table that a step's options name.

use samovar_plugin_api::database::TableName;
use samovar_plugin_api::{Planner, Result, Template};
use samovar_sql::Database;

/// The connection that a step's option `connection` names.
pub fn connection(planner: &Planner, name: &str) -> Result<Database> {
    Database::new(planner.host(), name).map_err(|error| error.with_key("connection"))
}

/// The name that a step's options give a table, a sequence or a procedure.
pub fn table_name(planner: &Planner, schema: Option<&Template>, name: &Template) -> Result<TableName> {
    let schema = schema.map(|schema| planner.text(schema)).transpose()?.filter(|schema| !schema.is_empty());
    Ok(TableName { schema, ..TableName::new(planner.text(name)?) })
}
