//! Kettle's JavaScript and Java-expression steps, rewritten to Rhai.
//!
//! The source is translated while planning, when the types of the fields are known, and then compiles to column
//! operations as any script does. Only what is sure to give the same result is translated. Where the languages differ,
//! the Rhai calls a function named `js_*`, `java_*` or `kettle_*`; all else is refused, with an excerpt.

mod java;
mod javascript;
mod outputs;
mod rhai;
mod source;

use samovar_plugin_api::Plugin;

pub fn plugin() -> Plugin {
    Plugin::new("javascript").step::<javascript::JavaScript>().step::<java::JavaExpression>().step::<java::JavaFilter>()
}
