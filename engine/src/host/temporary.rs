//! A run's private folder, which is made when something first needs it.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use samovar_plugin_api::{Error, Result};
use samovar_toolkit::drafts::Claim;

#[derive(Default)]
pub struct Temporary(Mutex<Option<Folder>>);

struct Folder {
    path: PathBuf,
    /// How many were given out.
    names: usize,
    _claim: Arc<Claim>,
}

impl Temporary {
    pub fn path(&self) -> Result<PathBuf> {
        let mut temporary = self.0.lock();
        let folder = match &mut *temporary {
            Some(made) => made,
            none => none.insert(Folder::new()?),
        };
        folder.names += 1;
        Ok(folder.path.join(folder.names.to_string()))
    }

    pub fn remove(&self) {
        self.0.lock().take();
    }
}

impl Folder {
    fn new() -> Result<Self> {
        let within = std::env::temp_dir();
        let made =
            Claim::of(&within).and_then(|claim| Ok(Self { path: claim.private_folder()?, names: 0, _claim: claim }));
        made.map_err(|cause| Error::io("make a folder in", &within, &cause))
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        _ = std::fs::remove_dir_all(&self.path);
    }
}
