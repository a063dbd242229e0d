//! Random graphs of all kinds of step, with tiny morsels: no hang, the outcome of a plain evaluation, and the same order
//! whatever the threads and the memory. `SAMOVAR_TEST_GRAPHS` says how many graphs each test draws.

mod plain;
mod steps;

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use samovar_engine::{Goal, Loaded, Planned, Registry, Settings};
use steps::{Does, Row};

#[derive(Clone, Debug)]
struct Step {
    does: Does,
    n: i64,
    /// Earlier steps, and whether it is their second output.
    from: Vec<(usize, bool)>,
    side: (usize, bool),
    after: Option<usize>,
    distribute: bool,
}

type Outcome = Result<BTreeMap<String, Vec<Row>>, String>;

fn graphs(distribute: bool) -> impl Strategy<Value = Vec<Step>> {
    let hop = || (any::<Index>(), any::<bool>());
    let after = prop::option::weighted(0.15, any::<Index>());
    let step = (select(KINDS), 2..9i64, prop::collection::vec(hop(), 1..3), hop(), after, any::<bool>());
    prop::collection::vec(step, 2..10).prop_map(move |drawn| {
        let mut steps: Vec<Step> = Vec::new();
        for (does, n, from, side, after, deals) in drawn {
            let does = if steps.is_empty() { Does::Make } else { does };
            let earlier = |(step, second): (Index, bool)| {
                let step = step.index(steps.len().max(1));
                (step, second && steps.get(step).is_some_and(|step| matches!(step.does, Does::Split | Does::Reject)))
            };
            steps.push(Step {
                does,
                n: if does == Does::Make { (n - 2) * 9 } else { n },
                from: if does == Does::Make { Vec::new() } else { from.into_iter().map(earlier).collect() },
                side: earlier(side),
                after: after.filter(|_| !steps.is_empty()).map(|step| step.index(steps.len())),
                distribute: distribute && deals,
            });
        }
        steps
    })
}

fn has_side(step: &Step) -> bool {
    matches!(step.does, Does::AddSide | Does::Alternate)
}

fn inputs(step: &Step) -> impl Iterator<Item = (usize, bool)> {
    step.from.iter().copied().chain(has_side(step).then_some(step.side))
}

/// Each step that rejects rows has an error hop, but for the `unhandled` one.
fn toml(steps: &[Step], unhandled: Option<usize>) -> String {
    let output = |(step, second): &(usize, bool)| match (second, steps[*step].does) {
        (false, _) => format!("'s{step}'"),
        (true, Does::Split) => format!("'s{step}.false'"),
        (true, _) => format!("'s{step}.errors'"),
    };
    let mut text = String::new();
    for (index, step) in steps.iter().enumerate() {
        let (does, from) = (serde_json::json!(step.does), step.from.iter().map(output).collect::<Vec<_>>().join(", "));
        text += &format!("[steps.s{index}]\ndoes = {does}\nn = {}\nfrom = [{from}]\nerrors.add = {{}}\n", step.n);
        text += &format!("distribute = {}\n", step.distribute);
        text.extend(step.after.map(|after| format!("after = 's{after}'\n")));
        text += &match has_side(step) {
            true => format!("type = 'probe-with-side'\nside = {}\n", output(&step.side)),
            false => "type = 'probe'\n".to_owned(),
        };
        if unhandled != Some(index) && step.does == Does::Reject {
            text += &format!("[steps.e{index}]\ntype = 'probe'\ndoes = 'number'\nn = 0\nfrom = 's{index}.errors'\n");
        }
    }
    text
}

fn run(toml: &str, threads: usize, memory: usize) -> Outcome {
    let mut registry = Registry::default();
    registry.add(steps::plugin()).unwrap();
    let loaded = Loaded::from_toml(Path::new("graph.toml"), toml.to_owned(), &registry).unwrap();
    let settings = Settings { threads: NonZero::new(threads), memory: Some(memory), ..Settings::default() };
    let planned = Planned::new(&loaded, &Arc::new(registry), settings, &Goal::Capture).unwrap();
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(move || sender.send(planned.run()));
    let ended = receiver.recv_timeout(Duration::from_secs(60)).unwrap_or_else(|_| panic!("it hangs:\n{toml}"));
    let rows = |step: samovar_engine::Collected| (step.step, step.batches.iter().flat_map(steps::rows_of).collect());
    // Later problems say which rejected rows could not be kept, and that hangs on how far the other stages had come.
    Ok(ended.map_err(|report| report.problems[0].error.to_string())?.into_iter().map(rows).collect())
}

/// The outcome on one thread, once it has proved the same on others and with no memory to spare.
fn run_every_way(steps: &[Step], unhandled: Option<usize>, threads: [usize; 3]) -> Outcome {
    let toml = toml(steps, unhandled);
    let mut outcomes = vec![run(&toml, 1, 1 << 30)];
    let may_differ = unhandled.is_some_and(|index| is_read_ahead(steps, index));
    for (threads, memory) in threads.into_iter().zip([1, 1 << 30, 1]) {
        let outcome = run(&toml, threads, memory);
        for earlier in outcomes.iter().filter(|earlier| !may_differ || earlier.is_ok() == outcome.is_ok()) {
            assert_eq!(outcome, *earlier, "with {threads} threads:\n{toml}");
        }
        outcomes.push(outcome);
    }
    outcomes.swap_remove(0)
}

/// Whether an early stop lies behind a queue, so that a bad row which it does not need may be met before it stops.
fn is_read_ahead(steps: &[Step], rejecting: usize) -> bool {
    let mut is_behind: Vec<bool> = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        is_behind.push(index == rejecting || inputs(step).any(|(from, _)| is_behind[from]));
    }
    let has_queue = steps.iter().any(|step| inputs(step).count() > 1 || step.after.is_some());
    has_queue && steps.iter().zip(is_behind).any(|(step, is_behind)| is_behind && step.does == Does::Head)
}

const KINDS: &[Does] =
    &[Does::Make, Does::Split, Does::Reject, Does::Number, Does::Head, Does::Reverse, Does::AddSide, Does::Alternate];

fn threads() -> impl Strategy<Value = [usize; 3]> {
    [1..=3usize, 2..=8usize, 4..=8usize]
}

/// A step that rejects rows and whose error output nothing takes, if there is one.
fn unhandled(steps: &[Step]) -> Option<usize> {
    let is_taken = |index| steps.iter().flat_map(inputs).any(|input| input == (index, true));
    (0..steps.len()).rfind(|index| steps[*index].does == Does::Reject && !is_taken(*index))
}

fn config() -> Config {
    let cases = std::env::var("SAMOVAR_TEST_GRAPHS").map_or(200, |count| count.parse().unwrap());
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// Each step is what it does, its `n`, and the step that it reads.
fn tree(steps: &[(Does, i64, usize)]) -> Vec<Step> {
    let step = |&(does, n, from): &(Does, i64, usize)| {
        let from = Vec::from_iter((does != Does::Make).then_some((from, false)));
        Step { does, n, from, side: (0, false), after: None, distribute: false }
    };
    steps.iter().map(step).collect()
}

#[test]
fn a_branch_that_has_enough_takes_no_rows_from_another() {
    let steps =
        tree(&[(Does::Make, 30, 0), (Does::Head, 8, 0), (Does::Stall, 0, 1), (Does::Head, 4, 2), (Does::Number, 0, 1)]);
    assert_eq!(run(&toml(&steps, None), 4, 1 << 30).unwrap()["s4"].len(), 8);
}

#[test]
fn a_bad_row_is_excused_only_if_no_branch_wants_it() {
    let outcome = |wanted| {
        let (rejecting, keeping) = ([(Does::Reject, 5, 1), (Does::Head, 4, 2)], [(Does::Number, 0, 1)]);
        let steps = tree(&[&[(Does::Make, 30, 0), (Does::Head, wanted, 0)][..], &rejecting, &keeping].concat());
        run_every_way(&steps, Some(2), [2, 4, 8]).map(|captured| captured["s4"].len())
    };
    assert_eq!(outcome(4), Ok(4));
    assert!(outcome(6).unwrap_err().contains("it is a multiple"));
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn the_rows_are_those_of_a_plain_evaluation(mut steps in graphs(false), is_careless: bool, threads in threads()) {
        let expected = plain::evaluate(&mut steps);
        let unhandled = unhandled(&steps).filter(|_| is_careless);
        let may_fail = unhandled.is_some_and(|index| !expected[index][1].values.is_empty());
        let (outcome, toml) = (run_every_way(&steps, unhandled, threads), toml(&steps, unhandled));
        prop_assert!(outcome.as_ref().map_or(may_fail, |captured| !captured.is_empty()), "{outcome:?}:\n{toml}");
        for (name, rows) in outcome.unwrap_or_default() {
            let index: usize = name[1..].parse().unwrap();
            let values: Vec<i64> = rows.iter().map(|(value, _)| *value).collect();
            let expected = &expected[index][usize::from(name.starts_with('e'))];
            prop_assert!(expected.is_met_by(&values), "{name} gives {values:?}, not {expected:?}:\n{toml}");
        }
    }

    #[test]
    fn a_run_fails_just_if_a_plain_evaluation_does(mut steps in graphs(false), threads in threads()) {
        // A step that stops early may leave the bad row unread.
        steps.iter_mut().filter(|step| step.does == Does::Head).for_each(|step| step.does = Does::Reject);
        let (outputs, unhandled) = (plain::evaluate(&mut steps), unhandled(&steps));
        let fails = unhandled.is_some_and(|index| !outputs[index][1].values.is_empty());
        let failure = run_every_way(&steps, unhandled, threads).err();
        prop_assert_eq!(failure.map(|error| error.contains("it is a multiple")), fails.then_some(true), "{}", toml(&steps, unhandled));
    }

    #[test]
    fn dealt_rows_early_stops_and_failures_do_not_depend_on_threads(steps in graphs(true), threads in threads()) {
        let outcome = run_every_way(&steps, unhandled(&steps), threads);
        prop_assert!(outcome.err().is_none_or(|error| error.contains("it is a multiple")));
    }
}
