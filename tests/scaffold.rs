//! What `samovar plugin new` writes builds, passes its test and runs, also with the changes of the manual's tutorial.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;

use crate::project::{Outcome, Project};

pub const COUNTED: &str =
    "author,text,words\nShakespeare,Brevity is the soul of wit,6\nDescartes,Cogito ergo sum,3\nHarpo,,\n";

/// Applies those `diff` blocks of docs/plugins.md whose first line names `file`, in the plugin's `folder`.
fn follow_tutorial(project: &Project, folder: &str, file: &str) {
    let (path, title) = (format!("{folder}/{file}"), format!("```diff\n+++ {file}\n"));
    let before = project.read(&path);
    let blocks = include_str!("../docs/plugins.md").split(&title).skip(1).filter_map(|rest| rest.split("```").next());
    let after = blocks.flat_map(|block| block.split("@@\n")).fold(before.clone(), |text, hunk| {
        let side = |other| -> String {
            let lines = hunk.lines().filter(|line| !line.starts_with(other));
            lines.map(|line| format!("{}\n", line.get(1..).unwrap_or_default())).collect()
        };
        assert_eq!(text.matches(&side('+')).count(), 1, "{file} must have one place for:\n{hunk}");
        text.replace(&side('+'), &side('-'))
    });
    assert_ne!(before, after);
    fs::write(project.path(&path), after).unwrap();
}

#[test]
fn a_plugin_in_rust_builds_inside_another_workspace() {
    let project = Project::new().file("Cargo.toml", "[workspace]\nmembers = []\n");
    project.samovar(&["plugin", "new", "steps/word-count"]).succeeded();
    // The dependencies are built once, for all runs of this test.
    let target = concat!(env!("CARGO_TARGET_TMPDIR"), "/scaffold");
    let cargo = |command: &str| {
        let mut cargo = project.program(env!("CARGO"));
        cargo.args([command, "--offline", "--target-dir", target]).current_dir(project.path("steps/word-count"));
        let outcome =
            Outcome::of(cargo.envs([("CARGO_PROFILE_DEV_DEBUG", "false"), ("CARGO_INCREMENTAL", "0")])).succeeded();
        assert!(!outcome.stderr.contains("warning"), "{}", outcome.stderr);
        outcome.stdout
    };
    let library = format!("{target}/debug/{DLL_PREFIX}word_count{DLL_SUFFIX}");
    let run = |flags: &[&str]| project.samovar(&[&["run", "steps/word-count/example.toml"], flags].concat());

    cargo("build");
    assert!(cargo("test").contains("2 passed"));
    assert_eq!(run(&["--plugins", &format!("{target}/debug")]).succeeded().stdout, COUNTED);
    project.samovar(&["plugin", "install", &library]).succeeded();
    assert_eq!(run(&[]).succeeded().stdout, COUNTED);

    follow_tutorial(&project, "steps/word-count", "src/lib.rs");
    follow_tutorial(&project, "steps/word-count", "example.toml");
    cargo("build");
    assert!(cargo("test").contains("3 passed"));
    project.samovar(&["plugin", "check", &library]).succeeded();
    assert!(!run(&["--plugins", &library]).succeeded().stdout.contains("Descartes"));
    assert!(project.read("steps/word-count/short.csv").contains("it has too few words"));
}

#[test]
fn a_plugin_in_c_builds_with_make() {
    let project = Project::new();
    project.samovar(&["plugin", "new", "word_count", "--lang", "c"]).succeeded();
    let make = |targets: &[&str]| {
        let strict = "CFLAGS=-Wall -Wextra -pedantic -Werror";
        Outcome::of(project.program("make").args(["-C", "word_count", strict]).args(targets)).succeeded().stdout
    };
    let run = || project.samovar(&["run", "word_count/example.toml", "--plugins", "word_count"]).succeeded().stdout;

    make(&[]);
    assert!(make(&["test"]).lines().any(|line| line == "ok"));
    assert_eq!(run(), COUNTED);

    follow_tutorial(&project, "word_count", "step.c");
    follow_tutorial(&project, "word_count", "example.toml");
    make(&["--always-make"]);
    project.samovar(&["plugin", "check", &format!("word_count/{DLL_PREFIX}word_count{DLL_SUFFIX}")]).succeeded();
    assert!(!run().contains("Descartes"));
    assert!(project.read("word_count/short.csv").contains("it has too few words"));
}

#[test]
fn nothing_is_overwritten() {
    let project = Project::new().file("mine/src/lib.rs", "// mine");
    project.samovar(&["plugin", "new", "mine"]).failed_with(&["mine exists"]);
    assert_eq!(project.read("mine/src/lib.rs"), "// mine");
    assert!(!project.path("mine/Cargo.toml").exists());
}

#[test]
fn a_name_that_could_not_be_built_or_loaded_is_refused() {
    let project = Project::new();
    for name in [".", "a/..", "2nd", "two words", "Words", "a\"b", "csv-input", "samovar-plugin-api"] {
        assert_eq!(project.samovar(&["plugin", "new", name]).code, Some(2), "{name}");
    }
    assert_eq!(project.listing(), [""; 0]);
}
