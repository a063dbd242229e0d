//! Java's properties files, in which Kettle keeps variables and JNDI names.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use samovar_plugin_api::Result;
use samovar_toolkit::properties::parse;

use super::{read_bytes, utf8_or_latin1};

/// `$KETTLE_HOME/.kettle`, or `~/.kettle`.
pub fn kettle_folder() -> PathBuf {
    let home = std::env::var_os("KETTLE_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
    home.or_else(std::env::home_dir).unwrap_or_default().join(".kettle")
}

/// The variables of kettle.properties, if there is such a file.
pub fn of_kettle() -> Result<IndexMap<String, String>> {
    let path = kettle_folder().join("kettle.properties");
    if path.exists() { read(&path) } else { Ok(IndexMap::new()) }
}

pub fn read(path: &Path) -> Result<IndexMap<String, String>> {
    Ok(parse(&utf8_or_latin1(read_bytes(path)?)).into_iter().collect())
}
