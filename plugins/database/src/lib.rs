//! Database steps, and the SQLite driver.

use samovar_plugin_api::Plugin;

pub fn plugin() -> Plugin {
    Plugin::new("database")
}
