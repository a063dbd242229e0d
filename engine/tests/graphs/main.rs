//! Random graphs of all kinds of step, with tiny morsels: no hang, the rows of a plain evaluation, and the same order
//! whatever the threads and the memory.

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

fn graphs(kinds: &'static [Does], distribute: bool) -> impl Strategy<Value = Vec<Step>> {
    let hop = || (any::<Index>(), any::<bool>());
    let after = prop::option::weighted(0.15, any::<Index>());
    let step = (select(kinds), 2..9i64, prop::collection::vec(hop(), 1..3), hop(), after, any::<bool>());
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
    Ok(ended.map_err(|report| report.to_string())?.into_iter().map(rows).collect())
}

/// The outcome, once it has proved the same on several counts of threads and with no memory to spare.
fn run_every_way(toml: &str) -> Outcome {
    let outcome = run(toml, 1, 1 << 30);
    for (threads, memory) in [(2, 1), (3, 1 << 30), (8, 1)] {
        assert_eq!(run(toml, threads, memory), outcome, "with {threads} threads:\n{toml}");
    }
    outcome
}

/// The values on both outputs of each step, in no order.
fn evaluate(steps: &[Step]) -> Vec<[Vec<i64>; 2]> {
    let mut outputs: Vec<[Vec<i64>; 2]> = Vec::new();
    for step in steps {
        let of = |(from, second): &(usize, bool)| outputs[*from][usize::from(*second)].clone();
        let input = step.from.iter().flat_map(of);
        let values = match step.does {
            Does::Make => [(1..=step.n).collect(), Vec::new()],
            Does::Split | Does::Reject => input.partition::<Vec<_>, _>(|value| value % step.n != 0).into(),
            Does::AddSide => [input.map(|value| value + of(&step.side).iter().sum::<i64>() % 7).collect(), Vec::new()],
            Does::Alternate => [input.chain(of(&step.side)).collect(), Vec::new()],
            Does::Number | Does::Reverse => [input.collect(), Vec::new()],
            Does::Head => unreachable!("which rows it keeps depends on their order"),
        };
        outputs.push(values);
    }
    outputs
}

const ORDER_FREE: &[Does] =
    &[Does::Make, Does::Split, Does::Reject, Does::Number, Does::Reverse, Does::AddSide, Does::Alternate];
const ALL: &[Does] =
    &[Does::Make, Does::Split, Does::Reject, Does::Number, Does::Head, Does::Reverse, Does::AddSide, Does::Alternate];

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_rows_are_those_of_a_plain_evaluation(steps in graphs(ORDER_FREE, false)) {
        let expected = evaluate(&steps);
        let captured = run_every_way(&toml(&steps, None)).unwrap();
        prop_assert!(!captured.is_empty());
        for (name, rows) in captured {
            let mut expected = expected[name[1..].parse::<usize>().unwrap()][usize::from(name.starts_with('e'))].clone();
            let mut values: Vec<i64> = rows.iter().map(|(value, _)| *value).collect();
            expected.sort_unstable();
            values.sort_unstable();
            prop_assert_eq!(values, expected, "step {}", name);
        }
    }

    #[test]
    fn dealt_rows_and_early_stops_do_not_depend_on_threads(steps in graphs(ALL, true)) {
        prop_assert!(run_every_way(&toml(&steps, None)).is_ok());
    }

    #[test]
    fn the_error_does_not_depend_on_threads(steps in graphs(ORDER_FREE, true)) {
        let outcome = run_every_way(&toml(&steps, steps.iter().rposition(|step| step.does == Does::Reject)));
        prop_assert!(outcome.err().is_none_or(|error| error.contains("it is a multiple")));
    }
}
