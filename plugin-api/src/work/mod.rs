//! The five kinds of work that a step can do, and the flat [`Work`] through which the engine drives them all.
//!
//! A fault in one row is an [`Output::reject`]. An `Err` fails the run whatever error hops there are.

pub(crate) mod adapt;

use std::any::Any;

use crate::{Batch, Error, Output, Result};

/// A piece of a source that one thread reads. What the three numbers after `number` mean is up to the source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Split {
    /// Its position among the source's splits, from 0.
    pub number: u64,
    /// Such as the index of a file.
    pub part: u64,
    pub start: u64,
    pub end: u64,
}

impl Split {
    /// Rows in a split that stays in a core's cache while it passes through the steps.
    pub const ROWS: u64 = 8192;

    /// The split `number` of `total` rows, if there is one: it holds the rows from `start` to before `end`.
    pub fn of_rows(number: u64, total: u64) -> Option<Self> {
        let start = number.checked_mul(Self::ROWS).filter(|start| *start < total)?;
        Some(Self { number, part: 0, start, end: total.min(start.saturating_add(Self::ROWS)) })
    }
}

/// Makes rows, on all cores. Its inputs, if it has any, are complete when it starts: see
/// [`Host::next_batch`](crate::Host::next_batch).
pub trait Source: Send + Sync + 'static {
    /// The split `number`, or `None` past the last. It is asked for 0, 1, 2 and so on, by one thread at a time.
    /// How the rows are cut must not depend on the count of threads.
    fn split(&self, number: u64) -> Result<Option<Split>>;

    /// Emits the rows of a split. Every split that was handed out is read at once, by the thread that asked for it,
    /// so a read may wait for an earlier split's read.
    fn read(&self, split: Split, out: &mut Output) -> Result<()>;
}

/// Treats each row by itself, on all cores and in any order. Any closure of this shape is one.
pub trait RowWise: Send + Sync + 'static {
    fn process(&self, batch: &Batch, out: &mut Output) -> Result<()>;
}

impl<F: Fn(&Batch, &mut Output) -> Result<()> + Send + Sync + 'static> RowWise for F {
    fn process(&self, batch: &Batch, out: &mut Output) -> Result<()> {
        self(batch, out)
    }
}

/// Takes one batch at a time, in input order, after a share of the work that all cores do. Writers are of this kind:
/// they encode in `prepare` and write in `process`.
pub trait Ordered: Send + Sync + 'static {
    /// What lasts from one batch to the next.
    type State: Send;
    /// What `prepare` hands to `process`.
    type Prepared: Send + 'static;

    /// The share that needs no state. It runs on any thread, in any order.
    fn prepare(&self, batch: &Batch) -> Result<Self::Prepared>;

    fn process(&self, state: &mut Self::State, batch: &Batch, prepared: Self::Prepared, out: &mut Output)
    -> Result<()>;

    /// Runs after the last batch, also if there was none. It can emit [`Rows::new`](crate::Rows::new).
    fn finish(&self, _state: &mut Self::State, _out: &mut Output) -> Result<()> {
        Ok(())
    }

    /// Makes the step's own effects final, once every step has finished. The host does this for staged files and for
    /// its database sessions.
    fn commit(&self, _state: &mut Self::State) -> Result<()> {
        Ok(())
    }

    /// Undoes the step's own effects after a failure.
    fn abort(&self, _state: &mut Self::State) {}
}

/// Needs all of its input before it gives a row. Each thread absorbs batches, in any order, into a partial state.
pub trait Global: Send + Sync + 'static {
    type Partial: Send;
    /// What gives the output rows.
    type Merged: Source;

    fn partial(&self) -> Self::Partial;

    /// Takes in a batch. It can reject rows, but not emit any.
    fn absorb(&self, partial: &mut Self::Partial, batch: &Batch, out: &mut Output) -> Result<()>;

    /// Joins the partial states, of which there are none if no row came. The result must not depend on how the batches
    /// were shared among them.
    fn merge(&self, partials: Vec<Self::Partial>) -> Result<Self::Merged>;
}

/// What a merging step needs in order to go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// The next batch of this input.
    Input(usize),
    /// Only another call: it has emitted a batch's worth of rows, and has more.
    Call,
    /// Nothing, for it has finished.
    Done,
}

/// Reads several inputs side by side, asking for whichever it needs next.
pub trait Merging: Send + 'static {
    /// Emits what it can, as [`Rows::new`](crate::Rows::new), and says what it needs next.
    fn advance(&mut self, out: &mut Output) -> Result<Need>;

    /// Takes the batch that it asked for, or `None` at the end of that input.
    fn receive(&mut self, input: usize, batch: Option<Batch>) -> Result<()>;
}

/// What the parallel share of a batch's work leaves for the ordered share.
pub type Prepared = Box<dyn Any + Send>;

/// A started step of any kind, as the engine and the C ABI see it. Steps implement the trait of their kind instead.
///
/// | kind | calls |
/// | --- | --- |
/// | source | `split`, `read` |
/// | row-wise | `process` |
/// | ordered | `prepare`, `process_in_order`, `finish`, then `commit` or `abort` |
/// | global | `process`, `finish`, `split`, `read` |
/// | merging | `advance`, `receive` |
pub trait Work: Send + Sync {
    fn split(&self, _number: u64) -> Result<Option<Split>> {
        Err(not_offered("split"))
    }

    fn read(&self, _split: Split, _out: &mut Output) -> Result<()> {
        Err(not_offered("read"))
    }

    fn process(&self, _batch: &Batch, _out: &mut Output) -> Result<()> {
        Err(not_offered("process"))
    }

    fn prepare(&self, _batch: &Batch) -> Result<Prepared> {
        Err(not_offered("prepare"))
    }

    fn process_in_order(&self, _batch: &Batch, _prepared: Prepared, _out: &mut Output) -> Result<()> {
        Err(not_offered("process_in_order"))
    }

    fn advance(&self, _out: &mut Output) -> Result<Need> {
        Err(not_offered("advance"))
    }

    fn receive(&self, _input: usize, _batch: Option<Batch>) -> Result<()> {
        Err(not_offered("receive"))
    }

    fn finish(&self, _out: &mut Output) -> Result<()> {
        Ok(())
    }

    fn commit(&self) -> Result<()> {
        Ok(())
    }

    fn abort(&self) {}
}

fn not_offered(call: &str) -> Error {
    Error::new(format!("the step does not offer `{call}`, which its kind needs"))
}
