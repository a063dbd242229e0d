//! Steps that read and write JSON.

mod document;
mod input;
mod output;
mod path;
mod strings;
mod tape;

use samovar_plugin_api::{Plugin, Type};

pub fn plugin() -> Plugin {
    Plugin::new("json").step::<input::JsonInput>().step::<output::JsonOutput>()
}

/// How a date stands in JSON if its field has no mask.
fn iso_mask(kind: Type) -> Option<&'static str> {
    match kind {
        Type::Date => Some("yyyy-MM-dd'T'HH:mm:ss.SSSXXX"),
        Type::Timestamp => Some("yyyy-MM-dd'T'HH:mm:ss.SSSSSSSSSXXX"),
        _ => None,
    }
}

/// Whether a file's name says that it holds JSON Lines.
fn names_lines(name: &str) -> bool {
    let name = name.to_lowercase();
    let name = name.trim_end_matches(".gz").trim_end_matches(".zip");
    name.ends_with(".jsonl") || name.ends_with(".ndjson")
}
