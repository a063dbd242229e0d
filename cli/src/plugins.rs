//! The one place that lists the built-in plugins.

use std::env;
use std::path::PathBuf;
use std::sync::Arc;

use samovar_engine::Registry;
use samovar_plugin_api::{Result, abi};

/// The built-in plugins, and those in `folders` and in the folders of `SAMOVAR_PLUGINS`.
pub fn registry(folders: &[PathBuf]) -> Result<Arc<Registry>> {
    let built_in = [
        samovar_database::plugin(),
        samovar_formats::plugin(),
        samovar_javascript::plugin(),
        samovar_relational::plugin(),
        samovar_script::plugin(),
        samovar_text::plugin(),
        samovar_transform::plugin(),
    ];
    let through_abi = env::var_os("SAMOVAR_FORCE_ABI").is_some_and(|value| value == "1");
    let mut registry = Registry::default();
    for plugin in built_in {
        registry.add(if through_abi { abi::round_trip(plugin)? } else { plugin })?;
    }
    let listed = env::var_os("SAMOVAR_PLUGINS").unwrap_or_default();
    // An empty entry would mean the working directory, from which nothing is loaded unasked.
    let mut all: Vec<PathBuf> = env::split_paths(&listed).filter(|folder| !folder.as_os_str().is_empty()).collect();
    all.extend_from_slice(folders);
    all.iter_mut().for_each(|folder| *folder = folder.canonicalize().unwrap_or(folder.clone()));
    all.sort();
    all.dedup();
    all.iter().try_for_each(|folder| registry.load_folder(folder))?;
    Ok(Arc::new(registry))
}
