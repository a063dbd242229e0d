//! The step that writes workbooks.

use samovar_plugin_api::Plugin;

pub fn plugin() -> Plugin {
    Plugin::new("excel-output")
}
