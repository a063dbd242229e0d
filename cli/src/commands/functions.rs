use std::io::{Write, stdout};

use samovar_expr::library::{Entry, reference};
use samovar_plugin_api::Error;

use crate::fault::Fault;

#[derive(clap::Args)]
pub struct Args {
    /// List only those whose name or description holds this
    word: Option<String>,
}

pub fn execute(args: Args) -> Result<(), Fault> {
    let word = args.word.unwrap_or_default().to_lowercase();
    let mut entries = reference();
    entries.retain(|entry| entry.name.contains(&word) || entry.about.to_lowercase().contains(&word));
    entries.sort_by_key(|entry| entry.name);
    if entries.is_empty() {
        return Err(Fault::Usage(Error::new(format!("no function mentions `{word}`"))));
    }
    Ok(stdout().write_all(entries.iter().map(item).collect::<String>().as_bytes())?)
}

fn item(entry: &Entry) -> String {
    format!("- `{}`: {}\n  `{}`\n", entry.name, entry.about, entry.overloads.join("`, `"))
}
