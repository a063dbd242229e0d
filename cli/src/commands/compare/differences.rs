//! Merges the two sorted sides, and prints where they differ.

use std::cmp::Ordering;
use std::collections::VecDeque;
use std::io::{Write, stdout};
use std::sync::{Arc, Mutex};

use samovar_engine::printable;
use samovar_plugin_api::arrow::array::StringViewArray;
use samovar_plugin_api::prelude::*;
use samovar_plugin_api::{Descriptor, Host, Input, Read, StepType};
use samovar_toolkit::values::compare_text;
use serde_json::{Value, json};

use super::spelling::split;

pub const TYPE: &str = "compare-differences";

#[derive(Default)]
pub struct Tally {
    pub equal: u64,
    pub changed: u64,
    /// The rows that only A has, and those of B.
    pub only: [u64; 2],
    pub by_column: Vec<u64>,
}

impl Tally {
    pub fn differing(&self) -> u64 {
        self.changed + self.only[0] + self.only[1]
    }
}

#[derive(Clone)]
pub struct Differences {
    pub keys: Vec<String>,
    pub values: Vec<String>,
    pub tolerance: Option<f64>,
    /// How many to print, unless it is 0.
    pub shown: u64,
    pub tally: Arc<Mutex<Tally>>,
}

/// The key and the other values.
type Spelt = (String, String);

struct Merge {
    differences: Differences,
    waiting: [VecDeque<Spelt>; 2],
    ended: [bool; 2],
    /// The key that is being read, and those of its rows that have no equal on the other side.
    key: String,
    unmatched: [Vec<String>; 2],
}

impl Merging for Merge {
    fn advance(&mut self, _: &mut Output) -> Result<Need> {
        let tally = self.differences.tally.clone();
        let tally = &mut *tally.lock().expect("only this step takes it");
        loop {
            if let Some(side) = (0..2).find(|side| self.waiting[*side].is_empty() && !self.ended[*side]) {
                return Ok(Need::Input(side + 1));
            }
            let order = match (self.waiting[0].front(), self.waiting[1].front()) {
                (None, None) => return self.settle(tally).map(|()| Need::Done),
                (Some(a), Some(b)) => compare_text(&a.0, &b.0).then_with(|| compare_text(&a.1, &b.1)),
                (Some(_), None) => Ordering::Less,
                (None, Some(_)) => Ordering::Greater,
            };
            let side = usize::from(order.is_gt());
            let (key, values) = self.waiting[side].pop_front().expect("that side has a row");
            if order.is_eq() {
                self.waiting[1].pop_front();
                tally.equal += 1;
                continue;
            }
            if key != self.key {
                self.settle(tally)?;
                self.key = key;
            }
            self.unmatched[side].push(values);
        }
    }

    fn receive(&mut self, input: usize, batch: Option<Batch>) -> Result<()> {
        self.ended[input - 1] = batch.is_none();
        let Some(batch) = batch else { return Ok(()) };
        let texts = |index| {
            Ok::<_, Error>(
                batch.typed::<StringViewArray>(index)?.iter().map(|text| text.unwrap_or_default().to_owned()),
            )
        };
        self.waiting[input - 1].extend(texts(0)?.zip(texts(1)?));
        Ok(())
    }
}

impl Merge {
    /// Pairs off the unmatched rows of one key.
    fn settle(&mut self, tally: &mut Tally) -> Result<()> {
        let Differences { keys, values, tolerance, shown, .. } = &self.differences;
        let named = |names: &[String], joined: &str| {
            names
                .iter()
                .zip(split(joined))
                .map(|(name, value)| format!("{name}={value:?}"))
                .collect::<Vec<_>>()
                .join(" ")
        };
        let [mut a, mut b] = std::mem::take(&mut self.unmatched).map(Vec::into_iter);
        tally.by_column.resize(values.len(), 0);
        loop {
            let is_shown = *shown == 0 || tally.differing() < *shown;
            let line = match (a.next(), b.next()) {
                (None, None) => return Ok(()),
                (Some(a), Some(b)) => {
                    let pairs = split(&a).zip(split(&b)).enumerate();
                    let changes: Vec<_> = pairs
                        .filter(|(_, (a, b))| a != b && !tolerance.is_some_and(|most| are_close(a, b, most)))
                        .collect();
                    if changes.is_empty() {
                        tally.equal += 1;
                        continue;
                    }
                    tally.changed += 1;
                    changes.iter().for_each(|(index, _)| tally.by_column[*index] += 1);
                    let changes = changes
                        .iter()
                        .map(|(index, (a, b))| format!("{} is {a:?} in A and {b:?} in B", values[*index]));
                    is_shown.then(|| {
                        format!("changed: {}: {}", named(keys, &self.key), changes.collect::<Vec<_>>().join("; "))
                    })
                }
                (a, b) => {
                    let side = usize::from(a.is_none());
                    tally.only[side] += 1;
                    is_shown.then(|| {
                        format!(
                            "only in {}: {} {}",
                            ["A", "B"][side],
                            named(keys, &self.key),
                            named(values, &a.or(b).unwrap_or_default())
                        )
                    })
                }
            };
            if let Some(line) = line {
                writeln!(stdout(), "{}", printable(line.trim_end()))
                    .map_err(|cause| Error::new(format!("cannot write to standard output: {cause}")))?;
            }
        }
    }
}

/// A Number cannot tell long ones apart, such as two ids, so those are compared exactly.
fn are_close(a: &str, b: &str, most: f64) -> bool {
    let exact = |text| samovar_toolkit::values::plain_as(text, samovar_plugin_api::Type::BigNumber);
    let number = |text: &str| text.trim().parse::<f64>().ok().filter(|number| number.abs() < 1e15);
    let apart = number(a).zip(number(b)).map(|(a, b)| (a - b).abs() - 4.0 * f64::EPSILON * a.abs().max(b.abs()));
    exact(a).is_some_and(|a| Some(a) == exact(b)) || most > 0.0 && apart.is_some_and(|apart| apart <= most)
}

impl Differences {
    pub fn into_type(self) -> Arc<dyn StepType> {
        let descriptor = json!({ "type": TYPE, "category": Category::Utility, "main-input": MainInput::Separate });
        Arc::new(OwnType(serde_json::from_value(descriptor).expect("it is a descriptor"), self))
    }
}

/// A type of step with no options, since it has the command's.
struct OwnType(Descriptor, Differences);

impl StepType for OwnType {
    fn descriptor(&self) -> &Descriptor {
        &self.0
    }

    fn plan(&self, _: &Value, _: Vec<Input>, _: Arc<dyn Host>) -> Result<Plan> {
        let (differences, (waiting, ended, key, unmatched)) = (self.1.clone(), Default::default());
        let mut plan =
            Plan::merging(Layout::default(), move |_| Ok(Merge { differences, waiting, ended, key, unmatched }));
        plan.outline.reads =
            [(1, 0), (1, 1), (2, 0), (2, 1)].map(|(input, field)| Read { input, field, as_text: false }).into();
        Ok(plan)
    }
}
