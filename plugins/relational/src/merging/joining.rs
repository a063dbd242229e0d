//! Joins any number of sorted inputs. Within a key, the rows of the last input change fastest.
//!
//! Most calls emit rows that come from one batch of each input. If the rows of a key may go on in later batches, or have
//! many combinations, they are first gathered in piles; those of the first input only a batch at a time.

use std::ops::Range;
use std::sync::Arc;

use samovar_plugin_api::arrow::array::new_null_array;
use samovar_plugin_api::{Batch, Host, Layout, Merging, Need, Output, Planner, Result, Rows, Type};

use super::product::{Pile, combinations};
use super::{ROWS, Side, hunger, least};
use crate::batches::{NO_ROW, Picks};

/// An input of a join.
pub struct Joined(Side, Share);

struct Share {
    /// Whether its rows are kept if another input lacks their key.
    outer: bool,
    /// The fields that it gives: their positions in the input, their types, and their positions in the output.
    fields: Vec<(usize, Type, usize)>,
}

impl Joined {
    /// Adds the fields of `side` to `layout`.
    pub fn new(planner: &Planner, side: Side, outer: bool, layout: &mut Layout) -> Self {
        let held = planner.held(side.input).0.into_iter().enumerate();
        let fields = held.map(|(index, held)| (index, held.field.kind, layout.push(held.field, held.origin))).collect();
        Self(side, Share { outer, fields })
    }
}

pub struct Joining {
    sides: Vec<Side>,
    shares: Vec<Share>,
    host: Arc<dyn Host>,
    gathered: Option<Gathered>,
}

/// The rows of one key.
struct Gathered {
    key: Vec<u8>,
    /// One for each side.
    piles: Vec<Pile>,
    /// How many combinations of the piles have left, once they are complete.
    done: Option<u128>,
}

impl Joining {
    pub fn new(inputs: Vec<Joined>, host: &Arc<dyn Host>, is_wanted: impl Fn(usize) -> bool) -> Self {
        let (sides, mut shares): (_, Vec<_>) = inputs.into_iter().map(|Joined(side, share)| (side, share)).unzip();
        shares.iter_mut().for_each(|share| share.fields.retain(|(.., output)| is_wanted(*output)));
        Self { sides, shares, host: host.clone(), gathered: None }
    }

    /// Joins the current batches until one runs out or the output is full. Gives each side's row for each output row.
    fn walk(&mut self) -> Vec<Vec<u32>> {
        let sides = &mut self.sides[..];
        let mut picks: Vec<Vec<u32>> = sides.iter().map(|_| Vec::with_capacity(ROWS)).collect();
        let (mut runs, mut hungry): (Vec<Range<usize>>, _) = (vec![0..0; sides.len()], false);
        while let Some(first) = least(sides).filter(|_| picks[0].len() < ROWS && !hungry) {
            let (mut present, mut outer, mut count) = (0, false, 1usize);
            for (index, ((side, share), run)) in sides.iter().zip(&self.shares).zip(&mut runs).enumerate() {
                *run = side.row..side.row;
                if index == first || index > first && side.has_row() && side.order(&sides[first]).is_eq() {
                    run.end = side.end_of_run();
                    (present, outer, count) = (present + 1, outer | share.outer, count.saturating_mul(run.len()));
                    hungry |= run.end == side.batch.len;
                }
            }
            if outer || present == sides.len() {
                if present > 1 && (hungry || count > ROWS) {
                    let (key, piles) = (sides[first].key(), sides.iter().map(|_| Pile::new(&self.host)).collect());
                    self.gathered = Some(Gathered { key: key.unwrap_or_default().to_vec(), piles, done: None });
                    break;
                }
                combine(&runs, count, &mut picks);
            }
            sides.iter_mut().zip(&runs).for_each(|(side, run)| side.row = run.end);
        }
        picks
    }

    /// Takes one step with a key that is being gathered, and gives each side's rows if there are any.
    fn meet(&mut self, mut gathered: Gathered) -> Result<Option<Vec<Batch>>> {
        let mut batches = None;
        if let Some(done) = &mut gathered.done {
            batches = combinations(&gathered.piles, done)?;
            if batches.is_none() {
                (gathered.piles[0], gathered.done) = (Pile::new(&self.host), None);
                if self.sides[0].key() != Some(&gathered.key) {
                    return Ok(None);
                }
            }
        } else {
            let index = self.sides.iter().rposition(|side| side.key() == Some(&gathered.key));
            if let Some(index) = index {
                let (start, end) = (self.sides[index].row, self.sides[index].end_of_run());
                gathered.piles[index].add(self.sides[index].batch.slice(start..end))?;
                self.sides[index].row = end;
            }
            gathered.done = (index.unwrap_or(0) == 0).then_some(0);
        }
        self.gathered = Some(gathered);
        Ok(batches)
    }

    /// The output rows, from as many rows of each side. A batch with no columns stands for nulls.
    fn rows(&self, batches: &[Batch]) -> Result<Rows> {
        let mut rows = Rows::new(batches[0].len);
        for (share, batch) in self.shares.iter().zip(batches) {
            for &(field, kind, output) in &share.fields {
                let nulls = batch.columns.is_empty().then(|| new_null_array(&kind.storage(), batch.len));
                rows.set(output, nulls.map_or_else(|| batch.column(field).cloned(), Ok)?);
            }
        }
        Ok(rows)
    }
}

/// Adds the `count` combinations of `runs`, in which an empty one stands for nulls.
#[inline]
fn combine(runs: &[Range<usize>], count: usize, picks: &mut [Vec<u32>]) {
    let mut times = 1;
    for (run, picks) in runs.iter().zip(picks).rev() {
        let end = picks.len() + count;
        match run.len() {
            0 => picks.resize(end, NO_ROW),
            1 => picks.resize(end, run.start as u32),
            len if len == count => picks.extend(run.start as u32..run.end as u32),
            _ => {
                while picks.len() < end {
                    run.clone().for_each(|row| picks.resize(picks.len() + times, row as u32));
                }
            }
        }
        times *= run.len().max(1);
    }
}

impl Merging for Joining {
    fn advance(&mut self, out: &mut Output) -> Result<Need> {
        if let Some(need) = hunger(&mut self.sides)? {
            return Ok(need);
        }
        let batches = match self.gathered.take() {
            Some(gathered) => self.meet(gathered)?,
            None if least(&self.sides).is_none() => return Ok(Need::Done),
            None => {
                let picks = self.walk();
                let take = |(side, picks): (&Side, Vec<u32>)| {
                    Ok(Batch { len: picks.len(), number: 0, columns: Picks::new(picks).of_all(&side.batch.columns)? })
                };
                (!picks[0].is_empty())
                    .then(|| self.sides.iter().zip(picks).map(take).collect::<Result<_>>())
                    .transpose()?
            }
        };
        out.rows.extend(batches.map(|batches| self.rows(&batches)).transpose()?);
        Ok(Need::Call)
    }

    fn receive(&mut self, input: usize, batch: Option<Batch>) -> Result<()> {
        self.sides.iter_mut().find(|side| side.input == input).map_or(Ok(()), |side| side.receive(batch))
    }
}
