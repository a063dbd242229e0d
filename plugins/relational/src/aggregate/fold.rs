//! An aggregate is written as a [`Fold`] over the values of one group. [`Folding`] runs it over whole columns for many
//! groups, behind the one dynamic call a batch of an [`Accumulator`].

use std::ops::Range;
use std::sync::Arc;

use samovar_plugin_api::Result;
use samovar_plugin_api::arrow::array::{Array, ArrayRef};
use samovar_toolkit::keys::prefetch;

use crate::paged::Paged;
use crate::rows::read_array;

/// Where a row stands in the input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub batch: u64,
    pub row: u32,
}

impl Position {
    pub fn write(self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.batch.to_le_bytes());
        out.extend_from_slice(&self.row.to_le_bytes());
    }

    pub fn read(bytes: &mut &[u8]) -> Self {
        Self { batch: u64::from_le_bytes(read_array(bytes)), row: u32::from_le_bytes(read_array(bytes)) }
    }
}

/// The positions of the rows of the batch with this number.
#[derive(Clone, Copy)]
pub struct Positions(pub u64);

impl Positions {
    #[inline]
    pub fn of(self, row: usize) -> Position {
        Position { batch: self.0, row: row as u32 }
    }
}

/// Which group each row belongs to.
#[derive(Clone, Copy)]
pub enum Groups<'a> {
    /// Group `n` has the rows from the `n`th of these to before the next.
    Runs(&'a [u32]),
    /// The group of each row, and the count of all groups.
    Scattered(&'a [u32], usize),
}

/// One aggregate's states for any number of groups, which are numbered from 0.
pub trait Accumulator: Send + Sync {
    fn add(&mut self, values: &ArrayRef, groups: Groups, positions: Positions) -> Result<()>;

    /// Adds each row to the one group, which starts anew at each of `restarts`, and gives the result after every row.
    fn running(&mut self, values: &ArrayRef, restarts: &[u32]) -> Result<ArrayRef>;

    /// Appends the states of `groups`.
    fn save(&self, groups: &[u32], out: &mut Vec<u8>);

    /// Moves past saved states, and merges them into `groups`, of which there are now `count` in all.
    fn merge(&mut self, saved: &mut &[u8], groups: &[u32], count: usize);

    /// The results of `count` groups. It is then as new.
    fn finish(&mut self, count: usize) -> Result<ArrayRef>;

    /// Forgets all groups.
    fn clear(&mut self);

    /// The memory in use.
    fn bytes(&self) -> usize;
}

/// An aggregate function. Except where a step promises [the input's order](super::RowOrder), its result must not depend
/// on the order in which values are added and states are merged.
pub trait Fold: Send + Sync + 'static {
    type State: Clone + Default + Send + Sync;
    type Values<'a>;

    /// Whether [`add`](Self::add) is also called for nulls.
    fn sees_nulls(&self) -> bool {
        false
    }

    fn values<'a>(&self, column: &'a ArrayRef) -> Result<Self::Values<'a>>;

    /// Gives the count of bytes that this put on the heap.
    fn add(&self, state: &mut Self::State, values: &Self::Values<'_>, row: usize, positions: Positions) -> usize;

    /// Adds neighbouring rows, none of which is to be skipped.
    #[inline]
    fn add_all(
        &self,
        state: &mut Self::State,
        values: &Self::Values<'_>,
        rows: Range<usize>,
        positions: Positions,
    ) -> usize {
        // A local state can stay in registers.
        let mut local = std::mem::take(state);
        let mut bytes = 0;
        for row in rows {
            bytes += self.add(&mut local, values, row, positions);
        }
        *state = local;
        bytes
    }

    fn save(&self, state: &Self::State, out: &mut Vec<u8>);

    /// Moves past a saved state and merges it in.
    fn merge(&self, state: &mut Self::State, saved: &mut &[u8]);

    fn finish(&self, states: &mut [Self::State]) -> Result<ArrayRef>;
}

pub struct Folding<F: Fold> {
    fold: Arc<F>,
    states: Paged<F::State>,
    heap: usize,
}

/// A row takes about a nanosecond, and a cache miss a hundred or more.
const AHEAD: usize = 128;

impl<F: Fold> Folding<F> {
    pub fn new(fold: Arc<F>) -> Self {
        Self { fold, states: Paged::default(), heap: 0 }
    }

    fn make_room(&mut self, count: usize) {
        (self.states.len()..count).for_each(|_| self.states.push(F::State::default()));
    }
}

impl<F: Fold> Accumulator for Folding<F> {
    fn add(&mut self, column: &ArrayRef, groups: Groups, positions: Positions) -> Result<()> {
        self.make_room(match groups {
            Groups::Runs(bounds) => bounds.len() - 1,
            Groups::Scattered(_, count) => count,
        });
        let (fold, states) = (&*self.fold, &mut self.states);
        let values = fold.values(column)?;
        let nulls = column.nulls().filter(|nulls| nulls.null_count() > 0 && !fold.sees_nulls());
        let mut heap = 0;
        match groups {
            Groups::Runs(bounds) => {
                for (state, run) in states.iter_mut().zip(bounds.windows(2)) {
                    let rows = run[0] as usize..run[1] as usize;
                    heap += match nulls {
                        None => fold.add_all(state, &values, rows, positions),
                        Some(nulls) => rows
                            .filter(|row| nulls.is_valid(*row))
                            .map(|row| fold.add(state, &values, row, positions))
                            .sum(),
                    };
                }
            }
            Groups::Scattered(groups, _) => {
                groups.iter().take(AHEAD).for_each(|group| prefetch(states.get(*group as usize)));
                for (row, &group) in groups.iter().enumerate() {
                    let ahead = groups.get(row + AHEAD).map_or(0, |ahead| *ahead as usize);
                    prefetch(states.get(ahead));
                    if !size_of::<F::State>().is_power_of_two() {
                        prefetch(states.get(ahead + 1));
                    }
                    if nulls.is_none_or(|nulls| nulls.is_valid(row)) {
                        heap += fold.add(&mut states[group as usize], &values, row, positions);
                    }
                }
            }
        }
        self.heap += heap;
        Ok(())
    }

    fn running(&mut self, column: &ArrayRef, restarts: &[u32]) -> Result<ArrayRef> {
        self.make_room(1);
        let (values, state) = (self.fold.values(column)?, &mut self.states[0]);
        let mut restarts = restarts.iter().peekable();
        let after = |row: usize| {
            if restarts.next_if(|restart| **restart as usize == row).is_some() {
                *state = F::State::default();
            }
            if column.is_valid(row) {
                self.fold.add(state, &values, row, Positions(0));
            }
            state.clone()
        };
        self.fold.finish(&mut (0..column.len()).map(after).collect::<Vec<_>>())
    }

    fn save(&self, groups: &[u32], out: &mut Vec<u8>) {
        for (index, &group) in groups.iter().enumerate() {
            prefetch(groups.get(index + AHEAD).and_then(|ahead| self.states.get(*ahead as usize)));
            self.fold.save(&self.states[group as usize], out);
        }
    }

    fn merge(&mut self, saved: &mut &[u8], groups: &[u32], count: usize) {
        self.make_room(count);
        groups.iter().for_each(|&group| self.fold.merge(&mut self.states[group as usize], saved));
    }

    fn finish(&mut self, count: usize) -> Result<ArrayRef> {
        self.make_room(count);
        let results = self.states.clear_after(|states| self.fold.finish(states));
        self.clear();
        results
    }

    fn clear(&mut self) {
        self.states.clear();
        self.heap = 0;
    }

    fn bytes(&self) -> usize {
        self.states.len() * size_of::<F::State>() + self.heap
    }
}
