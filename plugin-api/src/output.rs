//! What a step gives back for one call: rows, rejects, and where the rows of a source came from.

use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_buffer::ScalarBuffer;

use crate::Error;

/// Collects the results of one call of a step's work. A call may emit any number of [`Rows`].
#[derive(Default)]
pub struct Output {
    pub rows: Vec<Rows>,
    pub rejects: Vec<Reject>,
    pub locator: Option<Arc<dyn Locate>>,
    pub satisfied: bool,
}

impl Output {
    /// Passes rows on.
    pub fn emit(&mut self, rows: Rows) {
        self.rows.push(rows);
    }

    /// Refuses the row at `row` of the batch; in a source, of the rows emitted by this call.
    ///
    /// The engine leaves out all output rows that came from it, so their columns may hold anything. The row goes to the
    /// error output, or fails the run if nothing takes that. Several rejects of one row give one error row.
    pub fn reject(&mut self, row: usize, error: Error) {
        self.rejects.push(Reject { row, error });
    }

    /// In a source: says where in a file the rows emitted by this call stand.
    pub fn locate_with(&mut self, locator: Arc<dyn Locate>) {
        self.locator = Some(locator);
    }

    /// In an ordered step: says that it wants no more input. Sources that feed nothing else then stop early.
    pub fn want_no_more(&mut self) {
        self.satisfied = true;
    }
}

/// Which input row each output row came from.
#[derive(Clone, Debug)]
pub enum Taken {
    /// Every row of the batch, once and in order.
    Same,
    /// The rows at these indexes, which may repeat.
    Picked(ScalarBuffer<u32>),
    /// This many rows that stand for no row of the batch. Their layout can carry no column.
    New(usize),
}

/// Rows for one output: the columns that the step made, and the input rows to carry the others from.
#[derive(Clone, Debug)]
pub struct Rows {
    /// The output's position in the plan; the main one is 0.
    pub output: usize,
    pub taken: Taken,
    /// By output field, each as long as the output. Carried and unwanted fields are `None`, or missing at the end.
    pub columns: Vec<Option<ArrayRef>>,
}

impl Rows {
    /// One output row for each input row.
    pub fn same() -> Self {
        Self::taking(Taken::Same)
    }

    /// One output row for each of these input rows.
    pub fn picked(rows: impl Into<ScalarBuffer<u32>>) -> Self {
        Self::taking(Taken::Picked(rows.into()))
    }

    /// `len` rows that the step makes whole.
    pub fn new(len: usize) -> Self {
        Self::taking(Taken::New(len))
    }

    fn taking(taken: Taken) -> Self {
        Self { output: 0, taken, columns: Vec::new() }
    }

    /// Gives the column of the output field at `index`.
    pub fn with(mut self, index: usize, column: ArrayRef) -> Self {
        self.set(index, column);
        self
    }

    /// As [`with`](Self::with), in place.
    pub fn set(&mut self, index: usize, column: ArrayRef) {
        if self.columns.len() <= index {
            self.columns.resize(index + 1, None);
        }
        self.columns[index] = Some(column);
    }

    /// Sends the rows to another output than the main one.
    pub fn to(self, output: usize) -> Self {
        Self { output, ..self }
    }
}

/// A row that a step refused, and why.
#[derive(Clone, Debug)]
pub struct Reject {
    pub row: usize,
    pub error: Error,
}

/// Finds the rows of one split in their file. It is asked only about rows that fail, here or in a later step.
pub trait Locate: Send + Sync {
    /// The places of `rows`, which rise.
    fn locate(&self, rows: &[u32]) -> Vec<Place>;
}

/// Where a row was read.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Place {
    pub file: String,
    /// The line on which the row starts, from 1.
    pub line: u64,
    /// The row as it stands in the file, without its line end.
    pub text: String,
}
