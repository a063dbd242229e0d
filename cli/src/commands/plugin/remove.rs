use std::fs;

use samovar_engine::printable;
use samovar_plugin_api::Error;

use crate::fault::{Fault, say};
use crate::plugins::installed;

#[derive(clap::Args)]
pub struct Args {
    /// The plugin, as `samovar plugin list` names it
    name: String,
}

/// Loads nothing, so that it also removes a library that ends whichever process loads it.
pub fn execute(Args { name }: Args) -> Result<(), Fault> {
    let libraries = installed::libraries()?;
    let names: Vec<String> = libraries.iter().map(|path| installed::plugin_name(path)).collect();
    let Some(index) = names.iter().position(|known| *known == name) else {
        let error = Error::new(format!("no plugin `{name}` is installed"));
        return Err(error.suggesting(&name, "installed plugins", names.iter().map(String::as_str)).into());
    };
    let path = &libraries[index];
    fs::remove_file(path).map_err(|cause| Error::io("remove", path, &cause))?;
    say(&printable(&format!("removed {}", path.display())));
    Ok(())
}
