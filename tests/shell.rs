//! A run among other programs: redirections, limits, signals, and files that others write too.

use std::io::Write;
use std::process::{Child, Stdio};

use crate::project::{Outcome, Project, numbers};

/// Copies standard input to the file `${to}`.
fn copying(options: &str) -> Project {
    Project::with(&format!(
        "[params]\nto = 'out.csv'\n[steps.read]\ntype = 'csv-input'\npath = '-'\nfields = ['n']\n\
         [steps.write]\ntype = 'text-output'\nfrom = 'read'\npath = '${{to}}'\n{options}"
    ))
}

/// Runs `script`, in which `$0` is the binary.
fn shell(project: &Project, script: &str) -> Outcome {
    Outcome::of(project.program("sh").args(["-c", script, env!("CARGO_BIN_EXE_samovar")]))
}

/// A run that has staged its file and waits for more input.
fn under_way(project: &Project) -> Child {
    let mut command = project.command(&["run", "p.toml"]);
    let mut run = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // More than a pipe holds, so the run is reading by the time that this returns.
    run.stdin.as_mut().unwrap().write_all(numbers(1..=50_000).as_bytes()).unwrap();
    run
}

#[test]
fn rows_take_their_place_in_a_redirected_standard_output() {
    for to in ["-", "/dev/stdout"] {
        let project = copying("").file("in.csv", "n\n1\n");
        let run = format!("\"$0\" run p.toml -p to={to} < in.csv");
        shell(&project, &format!("{{ echo first; {run}; echo last; }} > log; {run} >> log")).succeeded();
        assert_eq!(project.read("log"), "first\nn\n1\nlast\nn\n1\n");
    }
}

#[test]
fn a_limit_on_file_size_is_an_error_and_leaves_nothing() {
    let project = copying("").file("in.csv", numbers(1..=10_000));
    shell(&project, "ulimit -f 8; \"$0\" run p.toml < in.csv").failed_with(&["cannot write out.csv"]);
    assert_eq!(project.listing(), ["in.csv", "p.toml"]);
}

#[test]
fn a_run_with_no_terminal_outlives_a_hang_up() {
    let project = copying("");
    let run = under_way(&project);
    shell(&project, &format!("kill -HUP {}", run.id())).succeeded();
    assert!(run.wait_with_output().unwrap().status.success());
}

#[test]
fn an_append_keeps_what_another_run_added_meanwhile() {
    let project = copying("append = true").file("out.csv", "n\nfirst\n").file("in.csv", "n\nsecond\n");
    let slow = under_way(&project);
    shell(&project, "\"$0\" run p.toml < in.csv").succeeded();
    assert!(slow.wait_with_output().unwrap().status.success());
    assert!(project.read("out.csv") == numbers(1..=50_000).replacen("n\n", "n\nfirst\nsecond\n", 1));
}
