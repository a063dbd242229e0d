//! The Rhai script step, and the steps that are lowered to expressions.

mod script;

use samovar_plugin_api::Plugin;

pub fn plugin() -> Plugin {
    Plugin::new("script").step::<script::ScriptStep>()
}
