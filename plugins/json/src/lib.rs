//! Steps that read and write JSON.

mod document;
mod input;
mod output;
mod path;
mod strings;
mod tape;

use samovar_plugin_api::Plugin;

pub fn plugin() -> Plugin {
    Plugin::new("json").step::<input::JsonInput>().step::<output::JsonOutput>()
}

/// Whether a file's name says that it holds JSON Lines.
fn names_lines(name: &str) -> bool {
    let name = name.to_lowercase();
    let name = name.trim_end_matches(".gz").trim_end_matches(".zip");
    name.ends_with(".jsonl") || name.ends_with(".ndjson")
}
