//! The crates depend on each other only in the directions that ARCHITECTURE.md gives.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::project::Outcome;

/// The top folders whose crates those of `folder` may depend on.
fn allowed(folder: &str) -> &'static [&'static str] {
    match folder {
        "plugin-api" | "scripts" => &[],
        "toolkit" | "plugins" => &["plugin-api", "toolkit"],
        "engine" => &["plugin-api", "toolkit", "engine"],
        "designer" => &["plugin-api", "toolkit", "engine", "designer"],
        "spark" => &["plugin-api", "toolkit", "engine"],
        "fuzz" => &["plugin-api", "toolkit", "engine", "plugins"],
        "cli" => &["plugin-api", "toolkit", "engine", "plugins", "designer", "spark", "scripts"],
        _ => panic!("the folder {folder} has no place in the design"),
    }
}

#[test]
fn dependencies_point_one_way() {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--no-deps", "--offline", "--format-version=1"]).current_dir(env!("CARGO_MANIFEST_DIR"));
    let workspace: Value = serde_json::from_str(&Outcome::of(&mut cargo).succeeded().stdout).unwrap();
    let top = |path: &Value| {
        let within = Path::new(path.as_str()?).strip_prefix(workspace["workspace_root"].as_str()?).ok()?;
        Some(within.iter().next()?.to_str()?.to_owned())
    };
    let mut arrows = 0;
    for package in workspace["packages"].as_array().unwrap() {
        let (name, from) = (&package["name"], top(&package["manifest_path"]).unwrap());
        for dependency in package["dependencies"].as_array().unwrap().iter().filter(|to| to["name"] != *name) {
            let Some(to) = top(&dependency["path"]) else { continue };
            assert!(allowed(&from).contains(&to.as_str()), "{name} must not depend on {}", dependency["name"]);
            // These two are only ever loaded as shared libraries.
            let is_loaded = dependency["name"] == "samovar-odbc" || dependency["name"] == "samovar-example-plugin";
            assert!(!is_loaded || dependency["kind"] == "dev", "{name} must not link {}", dependency["name"]);
            arrows += 1;
        }
    }
    assert!(arrows > 100, "{arrows}");
}
