//! Steps that make, convert and reshape rows.

use samovar_plugin_api::Plugin;

pub fn plugin() -> Plugin {
    Plugin::new("transform")
}
