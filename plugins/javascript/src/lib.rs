//! Kettle's JavaScript and Java-expression steps, rewritten to Rhai.

use samovar_plugin_api::Plugin;

pub fn plugin() -> Plugin {
    Plugin::new("javascript")
}
