//! Steps that read and write JSON.

use samovar_plugin_api::Plugin;

pub fn plugin() -> Plugin {
    Plugin::new("json")
}
