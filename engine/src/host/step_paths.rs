//! Which file a step means, and where its content is for now.

use std::path::{Path, PathBuf};

use samovar_plugin_api::{Error, Result};
use samovar_toolkit::paths;

use super::StepHost;

impl StepHost {
    /// See [`Host::path`](samovar_plugin_api::Host::path).
    pub(super) fn settle(&self, text: &str) -> Result<PathBuf> {
        self.refuse_unfilled(text)?;
        if text.starts_with("~/") {
            let error = Error::new("only a shell takes `~` for the home folder").with_value(text);
            return Err(error.with_help("write `${user.home}` in its place"));
        }
        if text == "-" {
            return Ok(text.into());
        }
        if let Some(mapped) = self.resources.settings.environment.paths.apply(text) {
            return Ok(mapped);
        }
        // Entries work on the disk itself.
        if paths::is_remote(text) && self.resources.calls.is_none() {
            crate::secrets::remember_in_address(text);
            return Ok(text.into());
        }
        // A test needs no map for a Windows path, since it will not open it.
        let is_test = self.resources.settings.doubles.is_some();
        let local = paths::local(text).or_else(|error| is_test.then(|| text.replace('\\', "/").into()).ok_or(error));
        self.resources.lookup.settle(self.resources.folder.join(local?))
    }

    /// See [`Host::readable`](samovar_plugin_api::Host::readable).
    pub(super) fn content_of(&self, path: &Path) -> PathBuf {
        if let Some(double) = self.resources.settings.doubles.as_ref().and_then(|doubles| doubles.file(path)) {
            return double;
        }
        let stand_in = self.resources.settings.dry_run.as_ref().and_then(|dry_run| dry_run.written_for(path));
        let written = stand_in.as_deref().unwrap_or(path);
        let mut copies = self.resources.chain().map(|run| run.files.readable(self.owner, written));
        let copy = copies.find(|copy| copy != written).or_else(|| stand_in.clone().filter(|file| file.exists()));
        if let Some(copy) = copy.or_else(|| self.resources.lookup.script(path)) {
            return copy;
        }
        self.resources.files.note_read(path);
        let reached = match paths::is_remote(path) {
            true => self.resources.download(path),
            false => self.resources.admit(path).map(|()| path.to_owned()),
        };
        // No file has the empty path.
        reached.map_err(|refusal| _ = self.withheld.lock().get_or_insert(refusal)).unwrap_or_default()
    }
}
