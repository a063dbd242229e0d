//! The step that reads workbooks.

use samovar_plugin_api::Plugin;

pub fn plugin() -> Plugin {
    Plugin::new("excel-input")
}
