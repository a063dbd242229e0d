//! Steps that read and write Parquet and Arrow files.

use samovar_plugin_api::Plugin;

pub fn plugin() -> Plugin {
    Plugin::new("columnar")
}
