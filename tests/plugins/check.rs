//! `samovar plugin check`: sound plugins pass, and each trial finds the fault that it is there for.

use super::{c_example, in_plugins, library, with_c_library, with_faulty, with_rust_example};
use crate::project::{Outcome, Project};

/// Checks `faulty.c`, and asserts that nothing is left in the working or the temporary folder.
fn check(fault: &str, flags: &[&str]) -> Outcome {
    let (project, temporary) = (with_faulty(Project::new()), Project::new());
    let mut command = project.command(&["plugin", "check", &in_plugins("faulty")]);
    let outcome = Outcome::of(command.args(flags).env("FAULT", fault).env("TMPDIR", temporary.path("")));
    assert_eq!((project.listing(), temporary.listing()), (vec!["plugins".to_owned()], Vec::new()));
    outcome
}

/// Asserts that `trial` fails with `message`.
#[track_caller]
fn finds(fault: &str, trial: &str, message: &str) {
    let printed = check(fault, &[]).failed_with(&[&library("faulty"), "trials failed"]).stdout;
    let line = printed.lines().find(|line| line.starts_with(&format!("faulty  {trial}  "))).unwrap_or_default();
    assert!(line.contains("FAILED") && line.contains(message), "{fault}:\n{printed}");
}

#[test]
fn a_sound_step_passes_each_trial() {
    let trials = ["examples", "empty input", "empty batches", "nulls", "slices", "small batches", "threads"];
    let trials = trials.into_iter().chain(["early stop", "abort", "cancel"]);
    let lines: String = trials.map(|trial| format!("faulty  {trial:13}  ok\n")).collect();
    assert_eq!(check("", &[]).succeeded().stdout, lines);
}

#[test]
fn the_example_plugins_pass() {
    let project = with_c_library(with_rust_example(Project::new()), &c_example());
    for name in ["samovar_example_plugin", "custom"] {
        let checked = project.samovar(&["plugin", "check", &in_plugins(name)]);
        assert!(!checked.stdout.contains("FAILED") && !checked.stdout.contains("untested"), "{}", checked.stdout);
        checked.succeeded();
    }
}

#[test]
fn it_does_not_matter_that_the_plugin_is_installed() {
    let installed = with_faulty(Project::new());
    check("", &["--plugins", installed.path("plugins").to_str().unwrap()]).succeeded();
    let mut command = installed.command(&["plugin", "check", &in_plugins("faulty")]);
    Outcome::of(command.env("SAMOVAR_PLUGINS", installed.path("plugins"))).succeeded();
}

#[test]
fn a_step_without_examples_is_untested() {
    let checked = check("no-examples", &[]).succeeded();
    assert_eq!(checked.stdout, "faulty  examples       untested: the step has no examples\n");
    assert!(checked.stderr.contains("1 of 1 steps untested"), "{}", checked.stderr);
}

#[test]
fn examples_that_do_not_hold() {
    let row = "row 3 is `7|Y|8|a rather long label`, and should be `7|Y|9|a rather long label`";
    finds("wrong-row", "examples", row);
    finds("wrong-file", "examples", r"line 2 of `seen.txt` is `5\n`, and should be `6\n`");
    finds("no-result", "examples", "shows no result");
    finds("utf8", "examples", "not UTF-8");
}

#[test]
fn an_example_stays_in_its_folder() {
    finds("file-outside", "examples", "outside the example's folder");
    finds("write-outside", "examples", "outside the run's folder");
}

#[test]
fn a_step_that_needs_rows() {
    finds("needs-rows", "empty input", "with no rows, the run fails: no rows came");
}

#[test]
fn a_step_that_mistakes_nulls() {
    finds("null-error", "nulls", "with null in `up`, the run fails: null!");
    finds("null-slot", "nulls", "with null in `n` and a value left in its slot, row 1 is `<null>|Y|2|");
}

#[test]
fn a_step_that_depends_on_the_shape_of_its_batches() {
    finds("gaps", "empty batches", "row 1 is `1|Y|3|");
    finds("spare-bits", "slices", "row 1 is `1|Y|0|");
    finds("batch-length", "small batches", "in batches of 2, row 1 is `1|Y|0|");
}

#[test]
fn a_step_that_depends_on_the_order_of_threads() {
    finds("race", "threads", "on 4 threads, row");
}

#[test]
fn a_writer_that_does_not_declare_its_side_effects() {
    finds("hidden-effects", "early stop", "line 2 of `seen.txt` is absent");
}

#[test]
fn a_step_that_changes_files_in_a_run_that_fails() {
    finds("litter-on-failure", "abort", "the file `litter.tmp` is left behind");
    finds("litter-on-cancel", "cancel", "the file `litter.tmp` is left behind");
    finds("removes-target", "abort", "the file `seen.txt` is not as it was");
}

#[test]
fn a_library_that_takes_the_process_with_it() {
    finds("crash", "examples", "after it printed \"last words\"");
    finds("null-crash", "nulls", "it crashes the process");
    finds("exit", "examples", "it ends the process");
    finds("panic-message", "examples", "it panicked at src/lib.rs:1:1: in drop");
    check("load-crash", &[]).failed_with(&[&library("faulty"), "cannot load", "it crashes the process"]);
    let printed = check("hang", &["--timeout", "2"]).failed_with(&["1 of 1 trials failed"]).stdout;
    assert!(printed.starts_with("faulty  examples       FAILED: it hangs"), "{printed}");
}
