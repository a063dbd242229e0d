//! Inserts a batch: many rows to a statement, with text bound where it lies.

use std::ops::Range;

use rusqlite::types::{Assign, ToSql};
use rusqlite::{CachedStatement, Connection, ErrorCode, Result, ffi};
use samovar_plugin_api::arrow::array::{Array, ArrayAccessor};
use samovar_plugin_api::{Error, Reject};

use super::cells::Cells;

/// Enough values to a statement that its own cost is lost in theirs, and few enough that it stays in the cache.
const VALUES: usize = 1024;

/// Inserts `len` rows `into` a table with its list of columns, but for those in `rejects`, and adds those refused.
pub fn insert(database: &Connection, into: &str, cells: &[Cells], len: usize, rejects: &mut Vec<Reject>) -> Result<()> {
    let is_refusal = |cause: &rusqlite::Error| {
        use ErrorCode::{ConstraintViolation, TooBig, TypeMismatch};
        // A constraint may be declared to end the whole transaction, and then the earlier rows are gone too.
        matches!(cause.sqlite_error_code(), Some(ConstraintViolation | TypeMismatch | TooBig))
            && !database.is_autocommit()
    };
    let mut done = 0;
    if rejects.is_empty() {
        // A statement that fails may leave some of its rows in the table, hence the savepoint.
        database.execute_batch("SAVEPOINT batch")?;
        let mut many = Insert::new(database, into, cells, (VALUES / cells.len().max(1)).max(1))?;
        match many.run(0..len) {
            Ok(end) => done = end,
            Err(cause) if is_refusal(&cause) => database.execute_batch("ROLLBACK TO batch")?,
            Err(cause) => return Err(cause),
        }
        database.execute_batch("RELEASE batch")?;
    }
    let mut unfit = vec![false; len];
    rejects.iter().for_each(|reject| unfit[reject.row] = true);
    let mut single = Insert::new(database, into, cells, 1)?;
    for row in (done..len).filter(|row| !unfit[*row]) {
        match single.run(row..row + 1) {
            Ok(_) => {}
            Err(cause) if is_refusal(&cause) => {
                rejects.push(Reject { row, error: Error::new(format!("the database refuses the row: {cause}")) });
            }
            Err(cause) => return Err(cause),
        }
    }
    rejects.sort_by_key(|reject| reject.row);
    Ok(())
}

/// A statement for a fixed count of rows. It points into `cells`, and lets go of them when it is dropped.
struct Insert<'a> {
    statement: CachedStatement<'a>,
    cells: &'a [Cells],
    rows: usize,
}

impl<'a> Insert<'a> {
    fn new(database: &'a Connection, into: &str, cells: &'a [Cells], rows: usize) -> Result<Self> {
        let row = format!("({})", vec!["?"; cells.len()].join(","));
        let sql = format!("INSERT INTO {into} VALUES {}", vec![row.as_str(); rows].join(","));
        Ok(Self { statement: database.prepare_cached(&sql)?, cells, rows })
    }

    /// Inserts as many of `rows` as fill whole statements, and returns the first that is left.
    fn run(&mut self, mut rows: Range<usize>) -> Result<usize> {
        while rows.len() >= self.rows {
            let first = rows.start;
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
            self.statement.raw_execute()?;
            rows.start += self.rows;
        }
        Ok(rows.start)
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

impl Drop for Insert<'_> {
    fn drop(&mut self) {
        self.statement.clear_bindings();
    }
}

/// Text of an [`Insert`]'s cells, which SQLite need not copy.
struct Lent<'a>(&'a str);

impl ToSql for Lent<'_> {
    #[inline]
    fn to_sql(&self, parameter: Assign) -> Result<()> {
        // SAFETY: only `Insert::run` makes a `Lent`, from cells that outlive the `Insert`, which unbinds them on drop.
        unsafe { parameter.assign_text(self.0, ffi::SQLITE_STATIC()) }
    }
}
