//! What a folder holds, here or on a server: in the order of the names, and without files that are still being written.

use std::ffi::OsString;
use std::fs::DirEntry;
use std::path::Path;

use samovar_plugin_api::{Error, Result};
use samovar_toolkit::drafts::is_hidden_work;

pub fn of_local(folder: &Path) -> Result<Vec<DirEntry>> {
    let entries = folder.read_dir().and_then(Iterator::collect).map_err(|cause| Error::io("list", folder, &cause))?;
    Ok(finished(entries, DirEntry::file_name))
}

pub fn of_remote(names: Vec<String>) -> Vec<String> {
    finished(names, |name| name.into())
}

fn finished<T>(mut entries: Vec<T>, name: impl Fn(&T) -> OsString) -> Vec<T> {
    entries.retain(|entry| !is_hidden_work(&name(entry)));
    entries.sort_by_cached_key(name);
    entries
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_on_its_way_to_a_server_is_not_listed() {
        let names = ["b.csv", ".samovar-7.part", ".samovar-8.old.part", ".profile", "a.part"];
        assert_eq!(of_remote(names.map(String::from).into()), [".profile", "a.part", "b.csv"]);
    }
}
