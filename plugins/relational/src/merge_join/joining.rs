//! Walks the two inputs of a merge join side by side.
//!
//! Each call emits rows that come from one left and one right batch. The right rows of a key that reach the end of
//! their batch are first gathered in a [`Backlog`], since there may be any number of them.

use std::cmp::Ordering;
use std::sync::Arc;

use arrow_select::concat::concat;
use samovar_plugin_api::arrow::array::UInt32Array;
use samovar_plugin_api::arrow::array::builder::UInt32Builder;
use samovar_plugin_api::{Batch, Host, Merging, Need, Output, Result, Rows, Split, Start};

use super::side::Side;
use crate::backlog::Backlog;

const ROWS: usize = Split::ROWS as usize;

pub struct Joining {
    left: Side,
    right: Side,
    host: Arc<dyn Host>,
    gathered: Option<Gathered>,
}

/// The right rows of one key.
struct Gathered {
    key: Vec<u8>,
    batches: Backlog,
    /// The batch that the next left row meets next.
    next: usize,
}

impl Gathered {
    /// Joins the first pieces while they are small, or every left row would give a small batch for each.
    fn add(&mut self, mut rows: Batch) -> Result<()> {
        if self.batches.len() == 1
            && let Some(first) = self.batches.get(0)?.filter(|first| first.len < ROWS)
        {
            for (column, before) in rows.columns.iter_mut().flatten().zip(first.columns.iter().flatten()) {
                *column = concat(&[before, column])?;
            }
            rows.len += first.len;
            self.batches.pop()?;
        }
        self.batches.push(rows)
    }
}

/// The left and the right row of each output row.
#[derive(Default)]
struct Pairs {
    left: UInt32Builder,
    right: UInt32Builder,
    len: usize,
}

impl Pairs {
    #[inline]
    fn push(&mut self, left: Option<usize>, right: Option<usize>) {
        self.left.append_option(left.map(|row| row as u32));
        self.right.append_option(right.map(|row| row as u32));
        self.len += 1;
    }
}

impl Joining {
    pub fn new(mut sides: [Side; 2], start: &Start) -> Self {
        sides.iter_mut().for_each(|side| side.prune(start));
        let [left, right] = sides;
        Self { left, right, host: start.host.clone(), gathered: None }
    }

    /// Joins the current batches until one runs out or the output is full.
    fn walk(&mut self, pairs: &mut Pairs) {
        let (left, right) = (&mut self.left, &mut self.right);
        while pairs.len < ROWS && !left.is_hungry() && !right.is_hungry() {
            let order = match (left.key(), right.key()) {
                (Some(left), Some(right)) => left.cmp(right),
                (Some(_), None) => Ordering::Less,
                (None, Some(_)) => Ordering::Greater,
                (None, None) => return,
            };
            if order.is_ne() {
                let side = if order.is_lt() { &mut *left } else { &mut *right };
                if side.outer {
                    pairs.push(order.is_lt().then_some(side.row), order.is_gt().then_some(side.row));
                }
                side.row += 1;
                continue;
            }
            let key = right.key().unwrap_or_default();
            let (left_end, right_end) = (left.end_of(key), right.end_of(key));
            if left_end == left.batch.len
                || right_end == right.batch.len
                || (left_end - left.row) * (right_end - right.row) > ROWS
            {
                self.gathered = Some(Gathered { key: key.to_vec(), batches: Backlog::new(&self.host), next: 0 });
                return;
            }
            for row in left.row..left_end {
                (right.row..right_end).for_each(|other| pairs.push(Some(row), Some(other)));
            }
            (left.row, right.row) = (left_end, right_end);
        }
    }

    /// Takes one step with a key whose rows are many, or may go on in later batches. Gives the batch that `pairs` refer to.
    fn meet(&mut self, mut gathered: Gathered, pairs: &mut Pairs) -> Result<Batch> {
        let (left, right, mut batch) = (&mut self.left, &mut self.right, Batch::default());
        if right.key() == Some(&gathered.key) {
            let end = right.end_of(&gathered.key);
            gathered.add(right.batch.slice(right.row..end))?;
            right.row = end;
        } else if left.key() != Some(&gathered.key) {
            return Ok(batch);
        } else {
            batch = gathered.batches.get(gathered.next)?.unwrap_or_default();
            loop {
                (0..batch.len).for_each(|other| pairs.push(Some(left.row), Some(other)));
                gathered.next = (gathered.next + 1) % gathered.batches.len();
                left.row += usize::from(gathered.next == 0);
                if gathered.batches.len() > 1 || left.key() != Some(&gathered.key) || pairs.len >= ROWS {
                    break;
                }
            }
        }
        self.gathered = Some(gathered);
        Ok(batch)
    }
}

impl Merging for Joining {
    fn advance(&mut self, out: &mut Output) -> Result<Need> {
        if let Some(side) = [&self.left, &self.right].into_iter().find(|side| side.is_hungry()) {
            return Ok(Need::Input(side.input));
        }
        // Against no rows at all, the order of an input makes no difference.
        if self.left.has_begun() && self.right.has_begun() {
            self.left.disorder.take().or_else(|| self.right.disorder.take()).map_or(Ok(()), Err)?;
        }
        let mut pairs = Pairs::default();
        let met = match self.gathered.take() {
            Some(gathered) => Some(self.meet(gathered, &mut pairs)?),
            None if self.left.key().is_none() && self.right.key().is_none() => return Ok(Need::Done),
            None => {
                self.walk(&mut pairs);
                None
            }
        };
        if pairs.len > 0 {
            let (mut rows, indexes): (_, [UInt32Array; 2]) =
                (Rows::new(pairs.len), [pairs.left.finish(), pairs.right.finish()]);
            self.left.fill(&self.left.batch, &indexes[0], &mut rows)?;
            self.right.fill(met.as_ref().unwrap_or(&self.right.batch), &indexes[1], &mut rows)?;
            out.emit(rows);
        }
        Ok(Need::Call)
    }

    fn receive(&mut self, input: usize, batch: Option<Batch>) -> Result<()> {
        if input == self.left.input { self.left.receive(batch) } else { self.right.receive(batch) }
    }
}
