//! Steps that route, repeat, pick and hold back rows, over more rows than one batch has.

use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::project::{Project, numbers, signal};

const READ: &str = "read = { type = 'csv-input', path = 'in.csv', fields = [{ name = 'n', type = 'integer' }] }";
const MANY: usize = 300_000;

/// A pipeline in which `read` gives the numbers from 1 to `count`.
fn reading(count: usize, steps: &str) -> Project {
    Project::with(&format!("[steps]\n{READ}\n{steps}")).file("in.csv", numbers(1..=count))
}

#[test]
fn a_switch_sends_a_row_to_each_output_of_its_value_once() {
    let cases = "['1', { value = '2', output = 'even' }, { value = '02', output = 'even' }, { value = '2' }]";
    let project =
        reading(4, &format!("switch = {{ type = 'switch-case', from = 'read', field = 'n', cases = {cases} }}"));
    assert_eq!(project.rows("switch.1"), ["n", "1"]);
    assert_eq!(project.rows("switch.even"), ["n", "2"]);
    assert_eq!(project.rows("switch.2"), ["n", "2"]);
    assert_eq!(project.rows("switch.default"), ["n", "3", "4"]);
}

#[test]
fn the_first_part_that_a_text_contains_wins() {
    let project = reading(
        21,
        "switch = { type = 'switch-case', from = 'read', field = 'n', contains = true, cases = ['2', '1'] }",
    );
    assert_eq!(project.rows("switch.2"), ["n", "2", "12", "20", "21"]);
}

#[test]
fn a_switch_refuses_each_case_that_cannot_be() {
    let cases = "['one', { value = '2', output = 'errors' }]";
    let project =
        reading(1, &format!("switch = {{ type = 'switch-case', from = 'read', field = 'n', cases = {cases} }}"));
    project.run().failed_with(&["\"one\"", "every step has an output `errors`"]);
}

#[test]
fn append_and_blocking_keep_the_order_of_rows_that_outgrow_the_memory() {
    let steps = "
        held = { type = 'blocking', from = 'read' }
        both = { type = 'append', head = 'held', tail = 'read' }
        write = { type = 'text-output', from = 'both', path = 'out.csv' }";
    let project = reading(MANY, steps);
    project.samovar(&["run", "p.toml", "--memory", "1MiB", "--threads", "3"]).succeeded();
    assert!(project.read("out.csv") == numbers((1..=MANY).chain(1..=MANY)));
}

#[test]
fn append_refuses_streams_with_other_fields() {
    let steps = "
        marked = { type = 'detect-last-row', from = 'read', into = 'last' }
        both = { type = 'append', head = 'read', tail = 'marked' }";
    reading(1, steps).run().failed_with(&["field 2 is missing in the head and the Boolean `last` in the tail"]);
}

#[test]
fn only_one_row_is_the_last() {
    let steps = "
        marked = { type = 'detect-last-row', from = 'read', into = 'last' }
        last = { type = 'filter', from = 'marked', condition = 'last' }
        held = { type = 'blocking', from = 'read', last-row-only = true }";
    let project = reading(MANY, steps);
    assert_eq!(project.rows("last"), ["n|last", "300000|Y"]);
    assert_eq!(project.rows("held"), ["n", "300000"]);
}

#[test]
fn a_step_that_waits_finds_the_file_of_another_branch() {
    let steps = "
        names = { type = 'data-grid', fields = [{ name = 'path' }], rows = [['copy.csv']] }
        wait = { type = 'block-until-steps-finish', from = 'names', steps = ['copy'] }
        look = { type = 'file-exists', from = 'wait', field = 'path', into = 'found' }
        write = { type = 'text-output', from = 'look', path = 'out.csv' }
        copy = { type = 'text-output', from = 'read', path = 'copy.csv' }";
    let project = reading(MANY, steps);
    project.run().succeeded();
    assert_eq!(project.read("out.csv"), "path,found\ncopy.csv,Y\n");
}

#[test]
fn samples_may_overlap_and_come_in_any_order() {
    let sample =
        |rows: &str| reading(MANY, &format!("some = {{ type = 'sample-rows', from = 'read', rows = '{rows}' }}"));
    assert!(
        sample("299999..400000, 7, 5..200000, 6..8").rows("some").join("\n") + "\n"
            == numbers((5..=200_000).chain(299_999..=MANY))
    );
    sample("1,9..4").run().failed_with(&["9..4", "rising range"]);
}

#[test]
fn a_limit_stops_rows_that_would_never_end() {
    let steps = "
        clones = { type = 'clone-row', from = 'read', clones = 9000000000000000000, number-field = 'clone' }
        some = { type = 'limit', from = 'clones', skip = 20000, rows = 2 }
        write = { type = 'text-output', from = 'some', path = 'out.csv' }";
    let project = reading(2, steps);
    project.run().succeeded();
    assert_eq!(project.read("out.csv"), "n,clone\n1,20000\n1,20001\n");
}

#[test]
fn a_limit_takes_no_rows_from_another_branch() {
    let steps = "
        some = { type = 'limit', from = 'read', rows = 1 }
        write = { type = 'text-output', from = 'read', path = 'out.csv' }";
    let project = reading(MANY, steps);
    project.run().succeeded();
    assert!(project.read("out.csv") == numbers(1..=MANY));
}

const AN_HOUR: &str = "slow = { type = 'delay', from = 'read', time = 1, unit = 'hours' }";

#[test]
fn another_branch_runs_while_a_delay_waits_on_the_only_thread() {
    let other = "
        many = { type = 'generate-rows', rows = 1000000 }
        stop = { type = 'abort', from = 'many', allow = 999999, message = 'the other branch ran' }";
    let project = reading(1, &format!("{AN_HOUR}{other}"));
    project.samovar(&["run", "p.toml", "--threads", "1"]).failed_with(&["the other branch ran"]);
}

#[test]
fn a_delay_waits_before_each_row() {
    let (project, start) =
        (reading(3, "slow = { type = 'delay', from = 'read', time = 100, unit = 'milliseconds' }"), Instant::now());
    project.run().succeeded();
    assert!(start.elapsed() >= Duration::from_millis(300));
}

#[cfg(unix)]
#[test]
fn an_interrupt_ends_a_delay() {
    use std::io::{BufRead, BufReader};

    let project =
        reading(1, &format!("{AN_HOUR}\nlog = {{ type = 'write-to-log', from = 'read', message = 'under way' }}"));
    let mut run = project.command(&["run", "p.toml"]).stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(run.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(log.any(|line| line.contains("under way")));
    signal(&run, "INT");
    assert!(log.any(|line| line.contains("interrupted")));
    log.for_each(drop);
    assert!(!run.wait().unwrap().success());
}

#[test]
fn equal_values_reach_the_copy_that_kettle_picks() {
    let steps = "
        write = { type = 'text-output', from = 'read', path = 'n${Internal.Step.CopyNr}.csv', copies = 3, partition-by = 'n' }
        teas = { type = 'data-grid', fields = [{ name = 'tea' }], rows = [['a'], ['ab'], ['b'], ['ab']] }
        list = { type = 'text-output', from = 'teas', path = 'tea${Internal.Step.CopyNr}.csv', copies = 2, partition-by = 'tea' }";
    let project = reading(MANY, steps);
    project.run().succeeded();
    assert!(project.read("n1.csv") == numbers((1..=MANY).step_by(3)));
    // Java's hash codes are 97, 3105 and 98.
    assert_eq!([project.read("tea0.csv"), project.read("tea1.csv")], ["tea\nb\n", "tea\na\nab\nab\n"]);
}

#[test]
fn a_partition_needs_its_field() {
    let project = reading(1, "each = { type = 'dummy', from = 'read', copies = 2, partition-by = 'm' }");
    project.samovar(&["check", "p.toml"]).failed_with(&["`m`", "no such field"]);
}
