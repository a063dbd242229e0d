//! A run's private folder, which is made when something first needs it.

use std::path::PathBuf;

use parking_lot::Mutex;
use samovar_plugin_api::{Error, Result};
use tempfile::TempDir;

/// With the count of names given out.
#[derive(Default)]
pub struct Temporary(Mutex<Option<(TempDir, usize)>>);

impl Temporary {
    pub fn path(&self) -> Result<PathBuf> {
        let mut temporary = self.0.lock();
        let (folder, names) = match &mut *temporary {
            Some(made) => made,
            none => {
                let mut builder = tempfile::Builder::new();
                #[cfg(unix)]
                builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
                let made = builder.prefix("samovar-").tempdir();
                none.insert((made.map_err(|cause| Error::io("make a folder in", &std::env::temp_dir(), &cause))?, 0))
            }
        };
        *names += 1;
        Ok(folder.path().join(names.to_string()))
    }

    pub fn remove(&self) {
        self.0.lock().take();
    }
}
