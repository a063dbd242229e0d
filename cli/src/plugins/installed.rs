//! The folder of the user's installed plugins, in which a library's file is named after its plugin.

use std::env;
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};

use samovar_engine::Library;
use samovar_plugin_api::{Error, Result};

/// A relative `XDG_DATA_HOME` or `HOME` does not count: it would load code from the working directory.
pub fn folder() -> Result<PathBuf> {
    let absolute = |path: Option<PathBuf>| path.filter(|path| path.is_absolute());
    let in_home = || Some(absolute(env::home_dir())?.join(".local/share"));
    let data = absolute(env::var_os("XDG_DATA_HOME").map(PathBuf::from)).or_else(in_home).ok_or_else(|| {
        Error::new("there is no folder for installed plugins")
            .with_help("set XDG_DATA_HOME or HOME to an absolute path")
    })?;
    Ok(data.join("samovar/plugins"))
}

pub fn libraries() -> Result<Vec<PathBuf>> {
    folder().ok().filter(|folder| folder.exists()).map_or(Ok(Vec::new()), |folder| Library::find(&folder))
}

pub fn file_name(plugin: &str) -> String {
    format!("{DLL_PREFIX}{plugin}{DLL_SUFFIX}")
}

/// The plugin that an installed file holds, which is so known without loading it.
pub fn plugin_name(library: &Path) -> String {
    let stem = library.file_stem().unwrap_or_default().to_string_lossy();
    stem.strip_prefix(DLL_PREFIX).unwrap_or(&stem).to_owned()
}
