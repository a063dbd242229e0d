//! The plugin API that this binary was built with, as files that need neither our workspace nor a release of it.

use std::collections::HashSet;

use samovar_plugin_api::{Error, Result};
use toml_edit::{DocumentMut, InlineTable, Item, Table, TableLike, Value};

/// `build.rs` gathers it.
pub const API: Api = include!(concat!(env!("OUT_DIR"), "/api.rs"));

/// Where it goes in a plugin's folder.
const FOLDER: &str = "samovar";

pub struct Api {
    /// The path and the text of each file under `src` and `include`.
    files: &'static [(&'static str, &'static str)],
    manifest: &'static str,
    /// The manifest of the workspace, which is empty if the API came as a package.
    workspace: &'static str,
    lock: &'static str,
}

impl Api {
    pub fn for_c(&self) -> Vec<(String, String)> {
        let headers = self.files.iter().filter_map(|(path, text)| Some((path.strip_prefix("include/")?, text)));
        headers.map(|(name, text)| (format!("{FOLDER}/{name}"), text.to_string())).collect()
    }

    pub fn for_rust(&self) -> Result<Vec<(String, String)>> {
        let sources = self.files.iter().map(|(path, text)| (format!("{FOLDER}/{path}"), text.to_string()));
        let manifest = self.own_manifest()?;
        let lock = self.own_lock(&manifest)?.map(|lock| ("Cargo.lock".to_owned(), lock));
        Ok(sources.chain([(format!("{FOLDER}/Cargo.toml"), manifest.to_string())]).chain(lock).collect())
    }

    /// The manifest with the workspace's values filled in, and without what only our own build and tests need.
    fn own_manifest(&self) -> Result<DocumentMut> {
        let (manifest, workspace) = (parse(self.manifest)?, parse(self.workspace)?);
        let mut own = DocumentMut::new();
        for section in ["package", "dependencies", "features"] {
            let Some(entries) = manifest.get(section).and_then(Item::as_table_like) else { continue };
            let shared = |key| workspace.get("workspace")?.get(section)?.get(key);
            let entries = entries.iter().filter_map(|(key, item)| Some((key, inherit(item, shared(key))?)));
            own[section] = Item::Table(entries.collect());
        }
        if let Some(package) = own["package"].as_table_mut() {
            package.retain(|key, _| !["links", "build", "readme"].contains(&key));
        }
        own["lib"] = Item::Table([("test", false), ("doctest", false)].into_iter().collect());
        Ok(own)
    }

    /// A lock file with the versions of the API's dependencies that this binary was built and tested with. Cargo adds
    /// the plugin and the API to it, and drops what they turn out not to need.
    fn own_lock(&self, manifest: &DocumentMut) -> Result<Option<String>> {
        let mut lock = parse(self.lock)?;
        let Some(packages) = lock.get_mut("package").and_then(Item::as_array_of_tables_mut) else { return Ok(None) };
        let name = |package: &Table| package.get("name").and_then(Item::as_str).unwrap_or_default().to_owned();
        let direct = manifest["dependencies"].as_table().into_iter().flatten();
        let mut pending: Vec<String> = direct.map(|(name, _)| name.to_owned()).collect();
        let mut needed = HashSet::new();
        while let Some(next) = pending.pop() {
            if needed.insert(next.clone()) {
                let versions = packages.iter().filter(|package| name(package) == next);
                let listed = versions.filter_map(|package| package.get("dependencies")?.as_array()).flatten();
                // An entry is a name, and then a version if there are several.
                pending.extend(listed.filter_map(|entry| Some(entry.as_str()?.split(' ').next()?.to_owned())));
            }
        }
        packages.retain(|package| needed.contains(&name(package)));
        Ok(Some(lock.to_string()))
    }
}

fn parse(toml: &str) -> Result<DocumentMut> {
    toml.parse().map_err(Error::new)
}

/// A manifest's entry as a value, with the workspace's `shared` one in place of `workspace = true`.
fn inherit(item: &Item, shared: Option<&Item>) -> Option<Value> {
    let value = |item: &Item| Some(item.clone().into_value().ok()?.decorated(" ", ""));
    let Some(own) = item.as_table_like().filter(|table| table.contains_key("workspace")) else { return value(item) };
    let mut table = match value(shared?)? {
        whole if own.len() == 1 => return Some(whole),
        Value::InlineTable(table) => table,
        version => InlineTable::from_iter([("version", version)]),
    };
    for (key, item) in TableLike::iter(own).filter(|(key, _)| *key != "workspace") {
        match (table.get_mut(key), value(item)?) {
            (Some(Value::Array(features)), Value::Array(more)) => {
                features.extend(more);
                features.fmt();
            }
            (_, value) => drop(table.insert(key, value)),
        }
    }
    table.fmt();
    Some(table.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn manifest_of(manifest: &'static str, workspace: &'static str) -> String {
        Api { files: &[], manifest, workspace, lock: "" }.own_manifest().unwrap().to_string()
    }

    #[test]
    fn a_member_of_a_workspace_and_its_package_give_the_same_manifest() {
        let workspace = r#"
            workspace.package.version = "1.2.3"
            workspace.dependencies = { a = "1", b = { version = "2", features = ["x"] } }"#;
        let member = r#"
            package = { name = "api", version.workspace = true, links = "api" }
            lints.workspace = true
            dependencies = { a = { workspace = true, optional = true }, b = { workspace = true, features = ["y"] } }
            dev-dependencies.c.workspace = true"#;
        let packaged = "[package]\nname = \"api\"\nversion = \"1.2.3\"\nbuild = \"build.rs\"\nlinks = \"api\"\n\
            [dependencies.a]\nversion = \"1\"\noptional = true\n\
            [dependencies.b]\nversion = \"2\"\nfeatures = [\"x\", \"y\"]\n";
        let expected = "[package]\nname = \"api\"\nversion = \"1.2.3\"\n\n[dependencies]\n\
            a = { version = \"1\", optional = true }\nb = { version = \"2\", features = [\"x\", \"y\"] }\n\n\
            [lib]\ntest = false\ndoctest = false\n";
        assert_eq!(manifest_of(member, workspace), expected);
        assert_eq!(manifest_of(packaged, ""), expected);
    }
}
