//! Database steps, and the SQLite driver.

mod sqlite;
mod table_output;

use samovar_plugin_api::Plugin;

pub fn plugin() -> Plugin {
    Plugin::new("database").step::<table_output::TableOutput>().driver(sqlite::Sqlite::default())
}
