//! Steps that read and write delimited text.

use samovar_plugin_api::Plugin;

pub fn plugin() -> Plugin {
    Plugin::new("text")
}
