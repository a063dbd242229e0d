//! The handles of the fields that a step reads and makes, and whole columns through them.

use std::marker::PhantomData;

use super::storage::{Builder, View};
use super::{Cell, FieldType};
use crate::{Batch, Error, Field, Format, Layout, MAIN, Planner, Result, Rows};

/// An input field whose values are of type `T`. [`Planner::input`] gives it.
pub struct In<T: ?Sized> {
    pub(super) index: usize,
    pub(super) field: Field,
    values: PhantomData<fn(&T)>,
}

impl<T: FieldType + ?Sized> In<T> {
    /// Its name, type and format.
    pub fn field(&self) -> &Field {
        &self.field
    }

    /// Its column in a batch of its input.
    pub fn values<'a>(&self, batch: &'a Batch) -> Result<Values<'a, T>> {
        Ok(Values { view: View::of(batch, self.index, self.field.kind)?, len: batch.len, values: PhantomData })
    }
}

impl<T: ?Sized> Clone for In<T> {
    fn clone(&self) -> Self {
        Self { field: self.field.clone(), ..*self }
    }
}

/// The values of one field in one batch. `None` is null.
pub struct Values<'a, T: ?Sized> {
    view: View<'a>,
    len: usize,
    values: PhantomData<fn(&T)>,
}

impl<'a, T: FieldType + ?Sized> Values<'a, T> {
    /// The value in a row.
    ///
    /// # Panics
    ///
    /// If the batch has no such row.
    #[inline]
    pub fn get(&self, row: usize) -> Option<T::Value<'a>> {
        T::get(self.view, row)
    }

    /// The value in each row.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Option<T::Value<'a>>> + use<'a, T> {
        let view = self.view;
        (0..self.len).map(move |row| T::get(view, row))
    }
}

/// An output field whose values are of type `T`. [`Layout::output`] gives it.
///
/// It stands for a position in the layout, so remove or insert other fields before you take it.
pub struct Out<T: ?Sized> {
    pub(super) index: usize,
    values: PhantomData<fn(&T)>,
}

impl<T: ?Sized> Out<T> {
    /// Its position in the layout.
    pub fn index(&self) -> usize {
        self.index
    }
}

impl<T: ?Sized> Clone for Out<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Out<T> {}

impl Planner {
    /// Reads the main input's field `name`, in any letter case. It is an error if there is none, or if it is not of a
    /// type that `T` reads: see [`FieldType`].
    pub fn input<T: FieldType + ?Sized>(&mut self, name: &str) -> Result<In<T>> {
        self.input_from(MAIN, name)
    }

    /// As [`input`](Self::input), for any input. Use [`In::values`] on that input's batches.
    pub fn input_from<T: FieldType + ?Sized>(&mut self, input: usize, name: &str) -> Result<In<T>> {
        let column = self.read_from(input, name)?;
        if !T::READS.contains(&column.field.kind) {
            let needed: Vec<&str> = T::READS.iter().map(|kind| kind.name()).collect();
            let message = format!("its type is {}, and this step needs {}", column.field.kind, needed.join(" or "));
            let help = "give it that type in the step that reads it, or change it with a `select-values` step";
            return Err(Error::new(message).with_field(column.field.name).with_help(help));
        }
        Ok(In { index: column.index, field: column.field, values: PhantomData })
    }
}

impl Layout {
    /// Appends a field that the step makes. A name that is taken gets `_1`, then `_2`.
    pub fn output<T: FieldType + ?Sized>(&mut self, name: &str) -> Out<T> {
        self.output_with(name, Format::default())
    }

    /// As [`output`](Self::output), with the format in which its values are written as text.
    pub fn output_with<T: FieldType + ?Sized>(&mut self, name: &str, format: Format) -> Out<T> {
        Out { index: self.make(Field::new(name, T::TYPE).with_format(format)), values: PhantomData }
    }

    /// Makes a field in place of the one that has `input`'s name, or at the end if there is none. It keeps its format
    /// if it keeps its type.
    pub fn output_in_place_of<T: FieldType + ?Sized>(&mut self, input: &In<impl ?Sized>) -> Out<T> {
        let format = if input.field.kind == T::TYPE { input.field.format.clone() } else { Format::default() };
        let field = Field::new(&input.field.name, T::TYPE).with_format(format);
        let index = match self.position(&field.name) {
            Some(index) => self.replace(index, field),
            None => self.make(field),
        };
        Out { index, values: PhantomData }
    }
}

impl Rows {
    /// Gives the column of `field`, with one value for each of the rows.
    pub fn with_values<T: FieldType + ?Sized>(self, field: &Out<T>, values: impl IntoIterator<Item: Cell<T>>) -> Self {
        let values = values.into_iter();
        let mut builder = Builder::new(T::TYPE, values.size_hint().0);
        values.for_each(|value| value.append_to(&mut builder));
        self.with(field.index, builder.finish(&[]))
    }
}
