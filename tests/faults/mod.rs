//! What goes wrong at night. After each fault every target is whole, and the next run succeeds and clears up.

mod inputs;
mod kills;
mod limits;
mod rivals;
mod targets;

use std::io::Write;
use std::process::{Child, Command, Stdio};

use crate::project::{Outcome, Project, numbers, wait_for};

/// Copies the parameter `in` to `out.csv`. `options` are the writer's.
fn copying(options: &str) -> Project {
    let steps = format!(
        "[params]\nin = 'in.csv'\nout = 'out.csv'\n\
         [steps.read]\ntype = 'csv-input'\npath = '${{in}}'\nfields = ['n']\n\
         [steps.write]\ntype = 'text-output'\nfrom = 'read'\npath = '${{out}}'\n{options}"
    );
    Project::with(&steps).file("in.csv", numbers(1..=3)).file("out.csv", "n\nold\n")
}

/// Asserts that `out.csv` is as it was, and that a plain run then replaces it and leaves only the `others` beside it.
#[track_caller]
fn recovers(project: &Project, others: &[&str]) {
    assert_eq!(project.read("out.csv"), "n\nold\n");
    project.run().succeeded();
    assert_eq!(project.read("out.csv"), project.read("in.csv"));
    let mut expected = [&["in.csv", "out.csv", "p.toml"], others].concat();
    expected.sort();
    assert_eq!(project.listing(), expected);
}

fn start(command: &mut Command) -> Child {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// A run that has staged its output, and waits for more of its standard input.
fn held(project: &Project, args: &[&str]) -> Child {
    let before = drafts(project);
    let mut run = start(project.command(&["run", "p.toml", "-p", "in=-"]).args(args));
    run.stdin.as_mut().unwrap().write_all(numbers(1..=HELD).as_bytes()).unwrap();
    wait_for(|| drafts(project) > before);
    run
}

/// How many rows a `held` run has got: more than a block.
const HELD: usize = 60_000;

fn drafts(project: &Project) -> usize {
    project.listing().iter().filter(|name| name.ends_with(".part")).count()
}

/// Closes the run's standard input, and waits for its end.
fn ended(run: Child) -> Outcome {
    Outcome::from(run.wait_with_output().unwrap())
}

/// Runs `script` in a shell, where `$0` is the binary.
fn shell(project: &Project, script: &str) -> Outcome {
    Outcome::of(project.program("bash").args(["-o", "pipefail", "-c", script, env!("CARGO_BIN_EXE_samovar")]))
}
