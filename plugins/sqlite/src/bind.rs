//! Gives a statement the rows of a batch, with text bound where it lies.

use rusqlite::types::{Assign, ToSql};
use rusqlite::{CachedStatement, Result, Rows, ffi};
use samovar_plugin_api::arrow::array::{Array, ArrayAccessor};

use crate::cells::Cells;

/// A statement with marks for a fixed count of rows. It points into `cells`, and lets go of them when it is dropped.
pub struct Bound<'a> {
    statement: CachedStatement<'a>,
    cells: &'a [Cells],
    rows: usize,
}

impl<'a> Bound<'a> {
    pub fn new(statement: CachedStatement<'a>, cells: &'a [Cells], rows: usize) -> Self {
        Self { statement, cells, rows }
    }

    /// Runs it on the rows from `first` on.
    pub fn run(&mut self, first: usize) -> Result<Rows<'_>> {
        for (index, cells) in self.cells.iter().enumerate() {
            match cells {
                Cells::Integers(values) => self.bind(index, first, values, |value| value),
                Cells::Reals(values) => self.bind(index, first, values, |value| value),
                Cells::Blobs(values) => self.bind(index, first, values, |value| value),
                Cells::Texts(values) => self.bind(index, first, values, Lent),
                Cells::Instants(values, whole) => {
                    self.bind(index, first, values, |text| Lent(text.strip_suffix(whole).unwrap_or(text)))
                }
            }?;
        }
        Ok(self.statement.raw_query())
    }

    /// Binds the column at `index` in all of the statement's rows.
    fn bind<A: ArrayAccessor, T: ToSql>(
        &mut self,
        index: usize,
        first: usize,
        values: A,
        to_sql: impl Fn(A::Item) -> T,
    ) -> Result<()> {
        let nulls = Array::nulls(&values);
        (0..self.rows).try_for_each(|offset| {
            let row = first + offset;
            let value = nulls.is_none_or(|nulls| nulls.is_valid(row)).then(|| to_sql(values.value(row)));
            self.statement.raw_bind_parameter(offset * self.cells.len() + index + 1, value)
        })
    }
}

impl Drop for Bound<'_> {
    fn drop(&mut self) {
        self.statement.clear_bindings();
    }
}

/// Text of a [`Bound`]'s cells, which SQLite need not copy.
struct Lent<'a>(&'a str);

impl ToSql for Lent<'_> {
    #[inline]
    fn to_sql(&self, parameter: Assign) -> Result<()> {
        // SAFETY: only `Bound::run` makes a `Lent`, from cells that outlive the `Bound`, which unbinds them on drop.
        unsafe { parameter.assign_text(self.0, ffi::SQLITE_STATIC()) }
    }
}
