//! Two runs on one output, and an output that is also the input.

use std::io::Write;

use super::{HELD, copying, ended, held, start, wait_for};
use crate::project::numbers;

#[test]
fn of_two_runs_that_replace_a_file_the_later_wins_whole() {
    let project = copying("");
    let slow = held(&project, &[]);
    project.run().succeeded();
    assert_eq!(project.read("out.csv"), numbers(1..=3));
    ended(slow).succeeded();
    assert_eq!(project.read("out.csv"), numbers(1..=HELD));
    assert_eq!(project.listing(), ["in.csv", "out.csv", "p.toml"]);
}

#[test]
fn runs_that_append_at_once_all_leave_their_rows() {
    let project = copying("append = true");
    let mut runs: Vec<_> = (0..6).map(|_| held(&project, &[])).collect();
    runs.iter_mut().for_each(|run| drop(run.stdin.take()));
    runs.into_iter().for_each(|run| drop(ended(run).succeeded()));
    assert!(project.read("out.csv") == "n\nold\n".to_owned() + &numbers(1..=HELD)[2..].repeat(6));
    assert_eq!(project.listing(), ["in.csv", "out.csv", "p.toml"]);
}

#[test]
fn a_program_that_holds_the_file_open_loses_no_line() {
    let project = copying("append = true");
    let run = held(&project, &[]);
    let mut file = std::fs::File::options().append(true).open(project.path("out.csv")).unwrap();
    file.write_all(b"during\n").unwrap();
    ended(run).succeeded();
    file.write_all(b"after\n").unwrap();
    assert!(project.read("out.csv") == format!("n\nold\nduring\n{}after\n", &numbers(1..=HELD)[2..]));
}

#[test]
fn two_runs_that_begin_a_file_do_not_give_it_two_headers() {
    let project = copying("append = true");
    let slow = held(&project, &["-p", "out=new.csv"]);
    project.samovar(&["run", "p.toml", "-p", "out=new.csv"]).succeeded();
    ended(slow).failed_with(&["another run has begun", "new.csv"]);
    assert_eq!(project.read("new.csv"), numbers(1..=3));
}

#[test]
fn an_input_can_be_replaced_or_added_to() {
    let rows = numbers(1..=200_000);
    for (options, expected) in
        [("line-end = 'crlf'", rows.replace('\n', "\r\n")), ("append = true", rows.clone() + &rows[2..])]
    {
        let project = copying(options).file("in.csv", &rows);
        project.samovar(&["run", "p.toml", "-p", "out=in.csv"]).succeeded();
        assert!(project.read("in.csv") == expected, "{options}");
    }
}

#[test]
fn an_input_that_has_changed_since_it_was_read_is_not_replaced() {
    let hold = "[steps.hold]\ntype = 'csv-input'\npath = '-'\nfields = ['n']\nafter = 'write'";
    let project = copying(hold);
    let mut run = start(&mut project.command(&["run", "p.toml", "-p", "out=in.csv"]));
    let is_written = |name: &String| name.ends_with(".part") && project.read(name) == numbers(1..=3);
    wait_for(|| project.listing().iter().any(is_written));
    let project = project.file("in.csv", numbers(1..=4));
    run.stdin.as_mut().unwrap().write_all(b"n\n").unwrap();
    ended(run).failed_with(&["has changed", "in.csv", "since this one read it"]);
    assert_eq!(project.read("in.csv"), numbers(1..=4));
}
