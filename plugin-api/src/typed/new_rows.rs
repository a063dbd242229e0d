//! Columns that are filled a row at a time, with the fields in any order and perhaps not all of them.

use arrow_array::ArrayRef;

use super::storage::Builder;
use super::{Cell, FieldType, Out};
use crate::{Layout, Origin, Output, Result, Rows, Source, Split, Type};

/// The columns of the fields that a step makes, by their position in the layout.
pub(super) struct Made(Vec<Option<Filling>>);

struct Filling {
    builder: Builder,
    /// The count of rows that have their value. Nulls are added only when a later row is set, or at the end.
    filled: usize,
    /// The positions in the builder of values that were set again, or whose row was skipped.
    withdrawn: Vec<usize>,
}

impl Made {
    pub fn new(layout: &Layout, rows: usize) -> Self {
        let filling = |kind| Filling { builder: Builder::new(kind, rows), filled: 0, withdrawn: Vec::new() };
        let columns = layout.iter().map(|output| match output.origin {
            Origin::Made => Some(filling(output.field.kind)),
            Origin::Lazy => Some(filling(Type::String)),
            Origin::Carried(_) | Origin::Held { .. } => None,
        });
        Self(columns.collect())
    }

    /// Sets a value in `row`, which must be the last row so far.
    #[inline]
    pub fn set<T: FieldType + ?Sized>(&mut self, row: usize, field: &Out<T>, value: impl Cell<T>) {
        let column = self.0.get_mut(field.index).and_then(Option::as_mut);
        let column = column.expect("an output's handle is used only with the layout that gave it");
        if column.filled != row {
            column.resize(row);
        }
        value.append_to(&mut column.builder);
        column.filled += 1;
    }

    /// Forgets what was set in `row`, which must be the last row so far.
    pub fn clear(&mut self, row: usize) {
        self.0.iter_mut().flatten().filter(|column| column.filled > row).for_each(|column| column.resize(row));
    }

    pub fn finish(self, rows: usize) -> Vec<Option<ArrayRef>> {
        let finish = |mut column: Filling| {
            column.resize(rows);
            column.builder.finish(&column.withdrawn)
        };
        self.0.into_iter().map(|column| column.map(finish)).collect()
    }
}

impl Filling {
    /// Adds nulls up to `rows`, or takes back the one value that is past it.
    fn resize(&mut self, rows: usize) {
        if self.filled > rows {
            self.withdrawn.push(rows + self.withdrawn.len());
        }
        (self.filled..rows).for_each(|_| self.builder.append_null());
        self.filled = rows;
    }
}

/// Rows that a step makes whole, as a source or an aggregating step does. See [`Source`] for an example.
pub struct NewRows {
    made: Made,
    len: usize,
}

impl NewRows {
    /// No rows yet, for a layout in which the step makes every field.
    pub fn new(layout: &Layout) -> Self {
        Self { made: Made::new(layout, 0), len: 0 }
    }

    /// Adds a row of nulls, whose fields can then be set.
    #[inline]
    pub fn push(&mut self) -> NewRow<'_> {
        self.len += 1;
        NewRow { made: &mut self.made, index: self.len - 1 }
    }

    /// The rows, for [`Output::emit`].
    pub fn finish(self) -> Rows {
        Rows { columns: self.made.finish(self.len), ..Rows::new(self.len) }
    }

    /// The rows as a source, for [`Global::merge`](crate::Global::merge) or [`Plan::source`](crate::Plan::source).
    pub fn into_source(self) -> FinishedRows {
        FinishedRows { columns: self.made.finish(self.len), len: self.len as u64 }
    }
}

/// The last row of some [`NewRows`].
pub struct NewRow<'a> {
    made: &'a mut Made,
    index: usize,
}

impl NewRow<'_> {
    /// Gives a field its value. A field that is not set is null.
    #[inline]
    pub fn set<T: FieldType + ?Sized>(&mut self, field: &Out<T>, value: impl Cell<T>) -> &mut Self {
        self.made.set(self.index, field, value);
        self
    }

    /// Its position among the rows, for [`Output::reject`].
    pub fn index(&self) -> usize {
        self.index
    }
}

/// A source of rows that are all in memory. [`NewRows::into_source`] gives it.
pub struct FinishedRows {
    columns: Vec<Option<ArrayRef>>,
    len: u64,
}

impl FinishedRows {
    /// Whole columns of `len` rows, by output field.
    pub fn new(columns: Vec<Option<ArrayRef>>, len: usize) -> Self {
        Self { columns, len: len as u64 }
    }
}

impl Source for FinishedRows {
    fn split(&self, number: u64) -> Result<Option<Split>> {
        Ok(Split::of_rows(number, self.len))
    }

    fn read(&self, split: Split, out: &mut Output) -> Result<()> {
        let (start, len) = (split.start as usize, (split.end - split.start) as usize);
        let columns = self.columns.iter().map(|column| Some(column.as_ref()?.slice(start, len)));
        out.emit(Rows { columns: columns.collect(), ..Rows::new(len) });
        Ok(())
    }
}
