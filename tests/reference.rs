//! The steps' own declarations: each example runs, and the reference in the docs is the one that they give.

use crate::project::Project;

#[test]
fn every_step_and_entry_has_examples_and_passes_the_trials_of_the_contract() {
    let project = Project::new();
    let checked = project.samovar(&["plugin", "check", "--built-in"]);
    assert!(!project.state().exists(), "trials are no runs of the user's");
    let faults: Vec<&str> =
        checked.stdout.lines().filter(|line| line.contains("FAILED") || line.contains("untested")).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    let listed = checked.succeeded().stdout;
    assert!(listed.contains("csv-input") && listed.contains("file-exists (entry)"));
}

#[test]
fn the_reference_in_the_docs_is_current() {
    let printed = |args: &[&str]| Project::new().samovar(args).succeeded().stdout;
    assert!(include_str!("../docs/steps.md").ends_with(&printed(&["steps", "--all"])), "run scripts/write-reference");
    let supported = printed(&["steps", "--kettle"]);
    assert!(include_str!("../docs/from-kettle.md").ends_with(&supported), "run scripts/write-reference");
    assert!(include_str!("../docs/flags.md").ends_with(&printed(&["manual"])), "run scripts/write-reference");
    let entries = printed(&["steps", "--all", "--entries"]);
    assert!(include_str!("../docs/entries.md").ends_with(&entries), "run scripts/write-reference");
    assert!(include_str!("../docs/functions.md").ends_with(&printed(&["functions"])), "run scripts/write-reference");
}

#[test]
fn each_guarantee_names_tests_that_exist() {
    let mut search = std::process::Command::new("grep");
    search.args(["-rhA1", r"#\[test\]", "--include=*.rs", "tests", "engine/tests", "fuzz"]);
    let tests = crate::project::Outcome::of(search.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))).stdout;
    let quoted = include_str!("../docs/guarantees.md").split('`').skip(1).step_by(2);
    let named: Vec<_> = quoted.filter(|text| text.matches('_').count() > 2 && !text.contains(' ')).collect();
    assert!(named.len() > 30);
    named.iter().for_each(|name| assert!(tests.contains(&format!("fn {name}(")), "there is no test {name}"));
}
