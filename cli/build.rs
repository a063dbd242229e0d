//! Embeds the plugin API's files and the versions of its dependencies, for `samovar plugin new`.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let folder = |variable| PathBuf::from(env::var_os(variable).expect("Cargo sets this for a build script"));
    let api = folder("DEP_SAMOVAR_PLUGIN_API_ROOT");
    println!("cargo::rerun-if-changed={}", api.display());

    let mut names = Vec::new();
    for part in ["include", "src"] {
        list(&api, part, &mut names)?;
    }
    names.sort();
    let files: String = names.iter().map(|name| format!("({name:?}, include_str!({:?})),", api.join(name))).collect();

    // A packaged crate has no workspace above it, and a manifest that needs none.
    let is_workspace = |path: &PathBuf| fs::read_to_string(path).is_ok_and(|text| text.contains("[workspace]"));
    let workspace = api.ancestors().map(|above| above.join("Cargo.toml")).find(is_workspace);
    let lock = folder("CARGO_MANIFEST_DIR").ancestors().map(|above| above.join("Cargo.lock")).find(|at| at.exists());
    let text = |path: Option<PathBuf>| path.map_or("\"\"".to_owned(), |path| format!("include_str!({path:?})"));
    let (manifest, workspace, lock) = (text(Some(api.join("Cargo.toml"))), text(workspace), text(lock));
    let api = format!("Api {{ files: &[{files}], manifest: {manifest}, workspace: {workspace}, lock: {lock} }}");
    fs::write(folder("OUT_DIR").join("api.rs"), api)
}

/// Adds the files under `folder` to `names`, but for hidden ones and the crate's own tests.
fn list(root: &Path, folder: &str, names: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(root.join(folder))? {
        let (entry_name, is_folder) = entry.map(|entry| (entry.file_name(), entry.path().is_dir()))?;
        let name = entry_name.to_string_lossy();
        match &*name {
            "tests" | "tests.rs" => {}
            _ if name.starts_with('.') => {}
            _ if is_folder => list(root, &format!("{folder}/{name}"), names)?,
            _ => names.push(format!("{folder}/{name}")),
        }
    }
    Ok(())
}
