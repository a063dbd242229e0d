//! The Rhai script step, and the steps that are lowered to expressions.

mod calculator;
mod entries;
mod filter;
mod number_range;
mod retell;
mod script;

use samovar_plugin_api::Plugin;

pub fn plugin() -> Plugin {
    Plugin::new("script")
        .step::<calculator::Calculator>()
        .step::<filter::Filter>()
        .step::<number_range::NumberRange>()
        .step::<script::ScriptStep>()
        .entry::<entries::check_value::CheckValue>()
        .entry::<entries::evaluate::Evaluate>()
}
