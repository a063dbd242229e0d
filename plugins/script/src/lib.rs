//! The Rhai script step, and the steps that are lowered to expressions.

use samovar_plugin_api::Plugin;

pub fn plugin() -> Plugin {
    Plugin::new("script")
}
