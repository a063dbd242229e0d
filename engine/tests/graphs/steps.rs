//! One step type that can be of each kind, on rows of a `value` and a `trail` that records the order they came in.

use std::sync::Arc;

use samovar_plugin_api::arrow::array::{ArrayRef, Int64Array};
use samovar_plugin_api::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub type Row = (i64, i64);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Does {
    /// Makes `n` rows, three to a morsel.
    Make,
    /// Sends the multiples of `n` to `false`.
    Split,
    /// Rejects the multiples of `n`.
    Reject,
    /// Numbers the rows in their trails.
    Number,
    /// Passes the first `n` rows and wants no more.
    Head,
    /// Gives all rows backwards.
    Reverse,
    /// Adds the sum of its side input.
    AddSide,
    /// Takes a batch from each input in turn.
    Alternate,
    /// Passes all rows, so slowly that later morsels get ahead at the steps before it.
    Stall,
}

/// With `SIDE`, it also has the named input `side`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Probe<const SIDE: bool> {
    does: Does,
    n: i64,
}

pub fn plugin() -> Plugin {
    Plugin::new("probes").step::<Probe<false>>().step::<Probe<true>>()
}

pub fn rows_of(batch: &Batch) -> Vec<Row> {
    let column = |index| batch.typed::<Int64Array>(index).unwrap().values().to_vec();
    column(0).into_iter().zip(column(1)).collect()
}

fn column(values: impl IntoIterator<Item = i64>) -> ArrayRef {
    Arc::new(Int64Array::from_iter_values(values))
}

fn whole(rows: &[Row]) -> Rows {
    Rows::new(rows.len()).with(0, column(rows.iter().map(|row| row.0))).with(1, column(rows.iter().map(|row| row.1)))
}

fn values(batch: &Batch) -> Result<&[i64]> {
    // Gives other workers the chance to overtake this one.
    std::thread::yield_now();
    Ok(batch.typed::<Int64Array>(0)?.values())
}

impl<const SIDE: bool> Step for Probe<SIDE> {
    const TYPE: &str = if SIDE { "probe-with-side" } else { "probe" };
    const CATEGORY: Category = Category::Utility;
    const MAIN_INPUT: MainInput = MainInput::Optional;
    const INPUTS: &[&str] = if SIDE { &["side"] } else { &[] };

    fn examples() -> Vec<Example> {
        Vec::new()
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let (n, mut carried, mut made) = (self.n, planner.carried(), Layout::default());
        let fields = ["value", "trail"].map(|name| Field::new(name, Type::Integer));
        for field in &fields {
            made.make(field.clone());
        }
        let reads: &[(usize, usize)] = match self.does {
            Does::Make | Does::Head | Does::Stall => &[],
            Does::Split | Does::Reject => &[(0, 0)],
            Does::Number | Does::Reverse => &[(0, 0), (0, 1)],
            Does::AddSide | Does::Alternate => &[(0, 0), (0, 1), (1, 0), (1, 1)],
        };
        reads.iter().for_each(|(input, field)| drop(planner.read_at(*input, *field)));
        Ok(match self.does {
            Does::Make => Plan::source(made, move |_| Ok(Listed((1..=n).map(|value| (value, 0)).collect()))),
            Does::Split => Plan::row_wise(carried.clone(), move |_| {
                Ok(move |batch: &Batch, out: &mut Output| split(n, batch, out))
            })
            .with_output("false", carried),
            Does::Reject => {
                Plan::row_wise(carried, move |_| Ok(move |batch: &Batch, out: &mut Output| reject(n, batch, out)))
            }
            Does::Number => {
                carried.replace(1, fields[1].clone());
                Plan::ordered(carried, |_| Ok((Number, 0)))
            }
            Does::Head => Plan::ordered(carried, move |_| Ok((Head, n as usize))),
            Does::Reverse => Plan::global(made, |_| Ok(Reverse)),
            Does::AddSide => {
                carried.replace(0, fields[0].clone());
                Plan::row_wise(carried, |start| {
                    let mut sum = 0;
                    while let Some(batch) = start.host.next_batch(1)? {
                        sum += values(&batch)?.iter().sum::<i64>();
                    }
                    Ok(move |batch: &Batch, out: &mut Output| {
                        out.emit(Rows::same().with(0, column(values(batch)?.iter().map(|value| value + sum % 7))));
                        Ok(())
                    })
                })
            }
            Does::Stall => Plan::row_wise(carried, |_| Ok(stall)),
            Does::Alternate => Plan::merging(made, |_| Ok(Alternate { open: vec![0, 1], rows: Vec::new() })),
        })
    }
}

fn split(n: i64, batch: &Batch, out: &mut Output) -> Result<()> {
    let values = values(batch)?;
    let (multiples, others): (Vec<u32>, Vec<u32>) =
        (0..batch.len as u32).partition(|row| values[*row as usize] % n == 0);
    out.emit(Rows::picked(others));
    out.emit(Rows::picked(multiples).to(1));
    Ok(())
}

fn reject(n: i64, batch: &Batch, out: &mut Output) -> Result<()> {
    for (row, value) in values(batch)?.iter().enumerate().filter(|(_, value)| *value % n == 0) {
        out.reject(row, Error::new("it is a multiple").with_value(value));
    }
    out.emit(Rows::same());
    Ok(())
}

fn stall(batch: &Batch, out: &mut Output) -> Result<()> {
    std::thread::sleep(std::time::Duration::from_millis(100 * (batch.number + 1)));
    out.emit(Rows::same());
    Ok(())
}

struct Listed(Vec<Row>);

impl Source for Listed {
    fn split(&self, number: u64) -> Result<Option<Split>> {
        Ok((number * 3 < self.0.len() as u64).then_some(Split { number, ..Split::default() }))
    }

    fn read(&self, split: Split, out: &mut Output) -> Result<()> {
        out.emit(whole(self.0.chunks(3).nth(split.number as usize).unwrap()));
        Ok(())
    }
}

struct Number;

impl Ordered for Number {
    type State = i64;
    type Prepared = Vec<Row>;

    fn prepare(&self, batch: &Batch) -> Result<Vec<Row>> {
        values(batch).map(|_| rows_of(batch))
    }

    fn process(&self, count: &mut i64, _: &Batch, rows: Vec<Row>, out: &mut Output) -> Result<()> {
        let trails =
            rows.iter().zip(*count..).map(|((_, trail), number)| trail.wrapping_mul(1009).wrapping_add(number));
        out.emit(Rows::same().with(1, column(trails)));
        *count += rows.len() as i64;
        Ok(())
    }
}

struct Head;

impl Ordered for Head {
    type State = usize;
    type Prepared = ();

    fn prepare(&self, _: &Batch) -> Result<()> {
        Ok(())
    }

    fn process(&self, left: &mut usize, batch: &Batch, (): (), out: &mut Output) -> Result<()> {
        let taken = batch.len.min(*left);
        out.emit(Rows::picked((0..taken as u32).collect::<Vec<_>>()));
        *left -= taken;
        if *left == 0 {
            out.want_no_more();
        }
        Ok(())
    }
}

struct Reverse;

impl Global for Reverse {
    type Partial = Vec<(u64, Vec<Row>)>;
    type Merged = Listed;

    fn partial(&self) -> Self::Partial {
        Vec::new()
    }

    fn absorb(&self, partial: &mut Self::Partial, batch: &Batch, _: &mut Output) -> Result<()> {
        partial.push((batch.number, rows_of(batch)));
        Ok(())
    }

    fn merge(&self, partials: Vec<Self::Partial>) -> Result<Listed> {
        let mut batches = partials.concat();
        batches.sort();
        Ok(Listed(batches.into_iter().flat_map(|(_, rows)| rows).rev().collect()))
    }
}

struct Alternate {
    open: Vec<usize>,
    rows: Vec<Row>,
}

impl Merging for Alternate {
    fn advance(&mut self, out: &mut Output) -> Result<Need> {
        out.emit(whole(&std::mem::take(&mut self.rows)));
        Ok(self.open.first().map_or(Need::Done, |input| Need::Input(*input)))
    }

    fn receive(&mut self, input: usize, batch: Option<Batch>) -> Result<()> {
        self.open.remove(0);
        if let Some(batch) = batch {
            self.rows = rows_of(&batch);
            self.open.push(input);
        }
        Ok(())
    }
}
