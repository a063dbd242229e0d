//! Copies of the files in S3 and on the web that steps have asked for. Each is fetched once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use parking_lot::Mutex;
use samovar_plugin_api::Result;
use samovar_remote::Access;

use super::temporary::Temporary;

#[derive(Default)]
pub struct Downloads {
    copies: Mutex<HashMap<String, Copy>>,
    folder: Temporary,
}

#[derive(Clone)]
pub struct Copy {
    /// Nothing is there if the server has no such file.
    pub path: PathBuf,
    pub fetched: SystemTime,
    since: Instant,
}

impl Downloads {
    pub fn kept(&self, address: &Path) -> Option<Copy> {
        self.copies.lock().get(&*address.to_string_lossy()).cloned()
    }

    /// Fetches the file, unless there is a copy that is not from before `since`.
    pub fn fetch(&self, address: &Path, since: Option<Instant>, access: impl FnOnce() -> Access) -> Result<Copy> {
        // The lock keeps two steps from getting different versions.
        let (mut copies, address) = (self.copies.lock(), address.to_string_lossy());
        if let Some(copy) = copies.get(&*address).filter(|copy| since.is_none_or(|since| copy.since >= since)) {
            return Ok(copy.clone());
        }
        let copy = Copy { path: self.folder.path()?, fetched: SystemTime::now(), since: Instant::now() };
        access().download(&address, &copy.path)?;
        if let Some(Copy { path, .. }) = copies.insert(address.into_owned(), copy.clone()) {
            let _ = std::fs::remove_file(&path).or_else(|_| std::fs::remove_dir_all(&path));
        }
        Ok(copy)
    }

    pub fn clear(&self) {
        self.copies.lock().clear();
        self.folder.remove();
    }
}
