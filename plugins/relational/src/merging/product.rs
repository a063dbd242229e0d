//! Every combination of a row from each of some lists, which may be of any length.

use std::sync::Arc;

use samovar_plugin_api::{Batch, Host, Result};

use super::ROWS;
use crate::backlog::Backlog;
use crate::batches::{self, Picks};

/// One list of rows. It is one batch, or longer than any call's output.
pub struct Pile {
    batches: Backlog,
    /// The count of rows up to the end of each batch.
    ends: Vec<usize>,
}

impl Pile {
    pub fn new(host: &Arc<dyn Host>) -> Self {
        Self { batches: Backlog::new(host), ends: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    pub fn add(&mut self, rows: Batch) -> Result<()> {
        let end = self.len() + rows.len;
        self.batches.append(rows)?;
        self.ends.truncate(self.batches.len() - 1);
        self.ends.push(end);
        Ok(())
    }

    /// `len` rows from `start` on, of the endless list that goes through this one with each row `times` over.
    fn cycle(&self, start: u128, len: usize, times: u128) -> Result<Batch> {
        let (mut row, mut due) = ((start / times % self.len() as u128) as usize, times - start % times);
        let (mut pieces, mut missing) = (Vec::new(), len);
        while missing > 0 {
            let index = self.ends.partition_point(|end| *end <= row);
            let batch = self.batches.get(index)?.unwrap_or_default();
            let (within, mut picks) = (self.ends[index] - batch.len..self.ends[index], Vec::with_capacity(missing));
            while picks.len() < missing && within.contains(&row) {
                let count = due.min((missing - picks.len()) as u128) as usize;
                picks.resize(picks.len() + count, (row - within.start) as u32);
                (row, due) = (if row + 1 == self.len() { 0 } else { row + 1 }, times);
            }
            missing -= picks.len();
            pieces.push(Batch { len: picks.len(), number: 0, columns: Picks::new(picks).of_all(&batch.columns)? });
        }
        batches::concat(&pieces)
    }
}

/// The next combinations after the first `done`, as a batch for each pile. The last pile changes fastest, and an empty one
/// takes no part. There are none if `done` is all of them.
pub fn combinations(piles: &[Pile], done: &mut u128) -> Result<Option<Vec<Batch>>> {
    let count =
        |piles: &[Pile]| piles.iter().fold(1, |count: u128, pile| count.saturating_mul(pile.len().max(1) as u128));
    // What is left of a batch goes with the rows before it, so a product with one row keeps its batches whole.
    let len = match count(piles) - *done {
        0 => return Ok(None),
        left if left < 2 * ROWS as u128 => left as usize,
        _ => ROWS,
    };
    let rows = |(index, pile): (usize, &Pile)| match pile.len() {
        0 => Ok(Batch { len, ..Batch::default() }),
        _ => pile.cycle(*done, len, count(&piles[index + 1..])),
    };
    let batches = piles.iter().enumerate().map(rows).collect::<Result<_>>()?;
    *done += len as u128;
    Ok(Some(batches))
}
