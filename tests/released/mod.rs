//! What earlier releases wrote, or were given, still loads. See README.md.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::project::{Outcome, Project};

const FIRST: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/released/1");
const REPORT: &str = "slug;orders;total\ngreen-tea;2;12,50\noolong;1;30,00\n";

/// A copy of the folder, with the plugin built in `plugins/`.
fn first() -> Project {
    let project = Project::new().file("plugins/none", "");
    Outcome::of(Command::new("cp").arg("-r").arg(Path::new(FIRST).join(".")).arg(project.path(""))).succeeded();
    let library = format!("plugins/libslug{}", std::env::consts::DLL_SUFFIX);
    Outcome::of(project.program("cc").args(["-std=c11", "-shared", "-fPIC", "-I.", "slug.c", "-o", &library]))
        .succeeded();
    project
}

#[test]
fn a_plugin_built_against_the_first_header_keeps_the_contract() {
    let library = format!("plugins/libslug{}", std::env::consts::DLL_SUFFIX);
    assert!(first().samovar(&["plugin", "check", &library]).succeeded().stdout.contains("slug"));
}

#[test]
fn a_project_of_format_1_runs_and_passes_its_test() {
    let project = first();
    project.samovar(&["run", "project/nightly.toml", "--plugins", "plugins", "--env", "prod"]).succeeded();
    assert_eq!(project.read("project/out/prod.csv"), REPORT);
    assert_eq!(project.read("project/rejects.csv"), "error_line,error_field\n4,day\n");
    assert!(project.samovar(&["test", "project", "--plugins", "plugins"]).succeeded().stdout.ends_with("1 passed\n"));
}

/// Whether `now` says all that was said `then`.
fn holds(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            then.iter().all(|(key, then)| now.get(key).is_some_and(|now| holds(now, then)))
        }
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| holds(now, then))
        }
        _ => now == then,
    }
}

#[test]
fn a_history_of_format_1_shows_all_that_it_did_and_takes_more_runs() {
    let project = first();
    fs::create_dir_all(project.state()).unwrap();
    fs::rename(project.path("history.sqlite"), project.state().join("history.sqlite")).unwrap();
    let mut run = project.command(&["run", "project/nightly.toml", "--plugins", "plugins"]);
    Outcome::of(run.env("SAMOVAR_HISTORY_DAYS", "36500")).succeeded();

    let shown = |args: &[&str]| {
        serde_json::from_str::<Value>(&project.samovar(&[&["history", "--json"], args].concat()).succeeded().stdout)
            .unwrap()
    };
    let runs: Vec<Value> = serde_json::from_str(&project.read("history.json")).unwrap();
    assert_eq!((runs.len(), shown(&[]).as_array().unwrap().len()), (2, 3));
    for then in runs {
        let now = shown(&[then["id"].as_str().unwrap()]);
        assert!(holds(&now, &then), "{now}\n{then}");
    }
}

#[test]
fn a_repository_of_format_1_gives_each_version_and_takes_another() {
    let project = first();
    let repo =
        |args: &[&str]| project.samovar(&[&["--repo", "repository.db", "repo"], args].concat()).succeeded().stdout;
    repo(&["export", "/etl", "work"]);
    for name in ["nightly.toml", "load.toml", "report.toml", "price.rhai"] {
        assert_eq!(project.read(&format!("work/{name}")), project.read(&format!("project/{name}")));
    }
    assert_eq!(repo(&["show", "/etl/price.rhai@1"]), "let total = price;\n");
    assert!(
        repo(&["list", "--removed"]).contains("load.test.toml") && repo(&["log"]).contains("Multiply by the quantity")
    );
    fs::write(project.path("work/price.rhai"), "let total = 0.0;\n").unwrap();
    repo(&["save", "work", "/etl", "-m", "Give it away"]);
    assert_eq!(repo(&["show", "/etl/price.rhai@4"]), "let total = 0.0;\n");
}
