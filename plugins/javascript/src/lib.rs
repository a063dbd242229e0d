//! Kettle's JavaScript and Java-expression steps, rewritten to Rhai.
//!
//! The source is translated while planning, when the types of the fields are known, and then compiles to column
//! operations as any script does. Only what is sure to give the same result is translated. Where the languages differ,
//! the Rhai calls a function named `js_*`, `java_*` or `kettle_*`. Other Java is refused, with an excerpt.
//!
//! Other JavaScript runs as it is, on QuickJS. So does a job's evaluation, which has no columns to gain from.

mod computed;
mod eval;
mod formula;
mod java;
mod javascript;
mod outputs;
mod quickjs;
mod rhai;
mod source;

use samovar_plugin_api::Plugin;

pub fn plugin() -> Plugin {
    Plugin::new("javascript")
        .step::<javascript::JavaScript>()
        .step::<formula::Formula>()
        .step::<java::JavaExpression>()
        .step::<java::JavaFilter>()
        .entry::<eval::Eval>()
}
