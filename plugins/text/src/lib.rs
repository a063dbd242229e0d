//! Steps that read and write delimited text.

mod input;
mod output;
mod scan;

use samovar_plugin_api::Plugin;

pub fn plugin() -> Plugin {
    Plugin::new("text").step::<input::CsvInput>().step::<input::TextInput>().step::<output::TextOutput>()
}
