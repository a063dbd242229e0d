//! A function on a row, run over a batch.

use std::cell::OnceCell;
use std::fmt::Display;
use std::ops::Deref;

use super::new_rows::Made;
use super::storage::View;
use super::{Cell, FieldType, In, Out};
use crate::{Batch, Error, Layout, Output, Plan, Reject, Result, Rows};

/// One row of a batch, to read.
pub struct InputRow<'a> {
    batch: &'a Batch,
    /// By input field. Each is looked up when a handle first asks for it, since only the handle knows its type.
    views: Vec<OnceCell<View<'a>>>,
    index: usize,
}

impl<'a> InputRow<'a> {
    fn first_of(batch: &'a Batch) -> Self {
        Self { batch, views: vec![OnceCell::new(); batch.columns.len()], index: 0 }
    }

    /// The value of a field, or `None` if it is null.
    #[inline]
    pub fn get<T: FieldType + ?Sized>(&self, field: &In<T>) -> Option<T::Value<'a>> {
        let view = self.views[field.index].get_or_init(|| {
            let view = View::of(self.batch, field.index, field.field.kind);
            view.expect("an input's handle is used only with the rows that it was planned for")
        });
        T::get(*view, self.index)
    }

    /// The value of a field, or an error that names the field if it is null.
    #[inline]
    pub fn require<T: FieldType + ?Sized>(&self, field: &In<T>) -> Result<T::Value<'a>> {
        self.get(field).ok_or_else(|| self.error(field, "it has no value"))
    }

    /// An error that names a field and its value in this row.
    #[cold]
    pub fn error<T: FieldType + ?Sized>(&self, field: &In<T>, message: impl Display) -> Error {
        let mut error = Error::new(message).with_field(&field.field.name);
        error.value = self.get(field).map(T::show);
        error
    }

    /// Rises along the input. It settles first, last and ties in a step that sees its batches in any order.
    pub fn position(&self) -> (u64, usize) {
        (self.batch.number, self.index)
    }
}

/// One row on its way through a step: an [`InputRow`] to read, and the output fields to set. See [`Plan::each_row`].
pub struct Row<'a> {
    input: InputRow<'a>,
    made: Made,
    /// The input row that each output row so far came from.
    taken: Vec<u32>,
    /// Whether this row goes on when the function returns.
    passes: bool,
}

impl Row<'_> {
    /// Gives an output field its value. A field that is not set is null, and the last value counts.
    #[inline]
    pub fn set<T: FieldType + ?Sized>(&mut self, field: &Out<T>, value: impl Cell<T>) {
        self.made.set(self.taken.len(), field, value);
    }

    /// Leaves this row out, which is no error. Rows that [`emit`](Self::emit) gives still come out.
    #[inline]
    pub fn skip(&mut self) {
        self.passes = false;
    }

    /// Gives an output row now, and starts another whose output fields are null. Once it is called, only such rows
    /// come out for this input row.
    ///
    /// ```
    /// # use samovar_plugin_api::prelude::*;
    /// # fn plan(planner: &mut Planner) -> Result<Plan> {
    /// let tags = planner.input::<str>("tags")?;
    /// let mut layout = planner.carried();
    /// let tag = layout.output::<str>("tag");
    /// Ok(Plan::each_row(layout, move |row| {
    ///     for name in row.require(&tags)?.split(',') {
    ///         row.set(&tag, name);
    ///         row.emit();
    ///     }
    ///     Ok(())
    /// }))
    /// # }
    /// ```
    #[inline]
    pub fn emit(&mut self) {
        self.taken.push(self.input.index as u32);
        self.passes = false;
    }
}

impl<'a> Deref for Row<'a> {
    type Target = InputRow<'a>;

    fn deref(&self) -> &InputRow<'a> {
        &self.input
    }
}

impl Batch {
    /// Calls `visit` on each row, and gives a reject for each that fails, to add to [`Output::rejects`]. It suits
    /// steps that make no field, such as writers and the first half of an aggregating step.
    #[must_use = "the rejects belong in the step's output"]
    pub fn visit_rows<'a>(&'a self, mut visit: impl FnMut(&InputRow<'a>) -> Result<()>) -> Vec<Reject> {
        let mut input = InputRow::first_of(self);
        let rejects = (0..self.len).filter_map(|row| {
            input.index = row;
            visit(&input).err().map(|error| Reject { row, error })
        });
        rejects.collect()
    }

    /// Calls `function` on each row as [`Plan::each_row`] does, and emits the rows of `layout`. An
    /// [`Ordered`](crate::Ordered) step calls it with a function that changes its state.
    pub fn map_rows<'a>(
        &'a self,
        layout: &Layout,
        out: &mut Output,
        mut function: impl FnMut(&mut Row<'a>) -> Result<()>,
    ) {
        let (input, made) = (InputRow::first_of(self), Made::new(layout, self.len));
        let mut row = Row { input, made, taken: Vec::with_capacity(self.len), passes: true };
        for index in 0..self.len {
            (row.input.index, row.passes) = (index, true);
            if let Err(error) = function(&mut row) {
                out.reject(index, error);
            }
            // A rejected row stays among these, since the engine leaves out all that came from it.
            if row.passes {
                row.emit();
            } else {
                row.made.clear(row.taken.len());
            }
        }
        let columns = row.made.finish(row.taken.len());
        let same = row.taken.iter().copied().eq(0..self.len as u32);
        out.emit(Rows { columns, ..if same { Rows::same() } else { Rows::picked(row.taken) } });
    }
}

impl Plan {
    /// A row-wise step that is a function on a row. It runs on all cores, and the rows keep their order.
    ///
    /// The function reads with [`get`](InputRow::get), writes with [`set`](Row::set), and may [`skip`](Row::skip) the
    /// row or [`emit`](Row::emit) several. An `Err` rejects the row: it goes to the step's error output, or fails the
    /// run if nothing takes that. The [crate's first example](crate#a-step) is such a step.
    pub fn each_row(layout: Layout, function: impl Fn(&mut Row) -> Result<()> + Send + Sync + 'static) -> Self {
        Self::each_row_with(layout, || (), move |row, ()| function(row))
    }

    /// As [`each_row`](Self::each_row), with room to work in, such as a `String` that need not be allocated for each
    /// row. `scratch` makes one for each batch, so it cannot carry a count or a total: that takes an
    /// [`Ordered`](crate::Ordered) step.
    pub fn each_row_with<S>(
        layout: Layout,
        scratch: impl Fn() -> S + Send + Sync + 'static,
        function: impl Fn(&mut Row, &mut S) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self::each_batch(layout.clone(), move |batch, out| {
            let mut scratch = scratch();
            batch.map_rows(&layout, out, |row| function(row, &mut scratch));
            Ok(())
        })
    }

    /// A row-wise step that is a function on the columns of a batch. Here an `Err` fails the run, and a bad row is an
    /// [`Output::reject`]. See [`RowWise`](crate::RowWise) for an example.
    pub fn each_batch(
        layout: Layout,
        function: impl Fn(&Batch, &mut Output) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self::row_wise(layout, |_| Ok(function))
    }
}
