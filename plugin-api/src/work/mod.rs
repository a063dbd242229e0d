//! The five kinds of work that a step can do, and the flat [`Work`] through which the engine drives them all.
//!
//! A fault in one row is an [`Output::reject`]. An `Err` fails the run whatever error hops there are.

pub(crate) mod adapt;
mod global;
mod merging;
mod ordered;
mod row_wise;
mod source;

use std::any::Any;

pub use self::global::Global;
pub use self::merging::{Merging, Need};
pub use self::ordered::Ordered;
pub use self::row_wise::RowWise;
pub use self::source::{Source, Split};
use crate::{Batch, Error, Output, Result};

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
