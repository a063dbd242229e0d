//! Steps that read and write structured files.

use samovar_plugin_api::Plugin;

pub fn plugin() -> Plugin {
    Plugin::new("formats")
}
