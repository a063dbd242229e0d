//! Finds the file that an option names, with no plan and no run.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use samovar_plugin_api::{Host, Result, substitute};

use crate::host::{Resources, StepHost, literal};
use crate::{AnyFile, Registry, Settings};

impl AnyFile {
    /// The path that a step or an entry of this file would take `written` for.
    pub fn locate(&self, written: &str, registry: &Arc<Registry>, settings: Settings) -> Result<PathBuf> {
        let resources = Resources::of(self.heading(), None, registry, settings)?;
        let (host, missing) = (StepHost::new(&resources, "", (0, 1)), RefCell::new(None));
        let filled = substitute(written, &|name| {
            let value = host.variable(name);
            if value.is_none() {
                missing.borrow_mut().get_or_insert_with(|| resources.variables.missing(name));
            }
            value
        })?;
        missing.into_inner().map_or_else(|| host.path(&filled), Err)
    }

    /// The copy of a file in S3 or on the web. It lasts for as long as the answers of the settings' reach keep it.
    pub fn download(&self, address: &Path, registry: &Arc<Registry>, settings: Settings) -> Result<PathBuf> {
        Resources::of(self.heading(), None, registry, settings)?.download(address)
    }
}

/// How an option spells `path`, so that no part of it is taken for a variable, a URL or a standard stream.
pub fn spelt_path(path: &str) -> String {
    let is_special = path == "-" || path.starts_with("~/") || path.split('/').take(1).any(|name| name.contains(':'));
    literal(&if is_special && !Path::new(path).is_absolute() { format!("./{path}") } else { path.into() })
}
