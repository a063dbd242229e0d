//! A statement, with the buffers that it has bound.

use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;

use odbc_api::handles::AnyHandle;
use odbc_api::sys::{self, Desc, HStmt, Handle, HandleType, Pointer, SqlReturn, StatementAttribute};

use super::{Link, Outcome, check, failure};
use crate::bind::Parameter;
use crate::buffer::Buffer;
use crate::diagnostics::{Failure, Record};
use crate::types::Described;

/// The statuses of a row of a parameter array.
const ROW_FAILED: u16 = 5;
const ROW_UNUSED: u16 = 7;

impl Link {
    pub fn statement(&self, sql: &str) -> Outcome<Handled<'_>> {
        let mut handle = Handle::null();
        // SAFETY: the connection is open.
        check(unsafe { sys::SQLAllocHandle(HandleType::Stmt, self.handle.as_handle(), &mut handle) }, &*self.handle)?;
        self.running.statements.lock().push(handle.0 as usize);
        let (handle, sql) = (handle.as_hstmt(), sql.to_owned());
        Ok(Handled { link: self, handle, sql, is_prepared: false, bound: Box::default() })
    }
}

/// What the driver has pointers into.
#[derive(Default)]
struct Bound {
    parameters: Vec<Parameter>,
    statuses: Vec<u16>,
    columns: Vec<Buffer>,
    fetched: usize,
}

/// A statement.
pub struct Handled<'a> {
    link: &'a Link,
    handle: HStmt,
    sql: String,
    is_prepared: bool,
    bound: Box<Bound>,
}

// SAFETY: the handle is that of a statement, and is valid until the drop.
unsafe impl AnyHandle for Handled<'_> {
    fn as_handle(&self) -> Handle {
        self.handle.as_handle()
    }

    fn handle_type(&self) -> HandleType {
        HandleType::Stmt
    }
}

impl Handled<'_> {
    fn check(&self, code: SqlReturn) -> Outcome<bool> {
        match self.link.running.interrupted.load(Relaxed) {
            true => {
                Err(Failure(vec![Record { state: "HY008".into(), message: "the statement was interrupted".into() }]))
            }
            false => check(code, self),
        }
    }

    /// # Safety
    /// If the attribute is a pointer, it points into `bound`.
    unsafe fn set(&self, attribute: StatementAttribute, value: Pointer) -> Outcome<()> {
        // SAFETY: the handle is valid, and the caller answers for the value.
        self.check(unsafe { sys::SQLSetStmtAttrW(self.handle, attribute, value, 0) }).map(drop)
    }

    /// Hands over the text, to be run now or to be prepared.
    fn send(&mut self, now: bool) -> SqlReturn {
        let (handle, narrow, wide) = (self.handle, &self.sql, self.sql.encode_utf16().collect::<Vec<_>>());
        let len = |len: usize| len.try_into().unwrap_or(i32::MAX);
        // SAFETY: each text has at least the length that is given, and all that is bound is alive in `bound`.
        unsafe {
            match (self.link.narrow, now) {
                (true, true) => sys::SQLExecDirect(handle, narrow.as_ptr(), len(narrow.len())),
                (true, false) => sys::SQLPrepare(handle, narrow.as_ptr(), len(narrow.len())),
                (false, true) => sys::SQLExecDirectW(handle, wide.as_ptr(), len(wide.len())),
                (false, false) => sys::SQLPrepareW(handle, wide.as_ptr(), len(wide.len())),
            }
        }
    }

    pub fn prepare(&mut self) -> Outcome<()> {
        let code = self.send(false);
        self.is_prepared = self.check(code)?;
        Ok(())
    }

    /// Binds arrays of one length: each to one mark, or if `spread` each value to a mark of its own, row by row.
    pub fn bind(&mut self, parameters: Vec<Parameter>, spread: bool) -> Outcome<()> {
        let rows = parameters.first().map_or(1, |parameter| parameter.values.lengths.len());
        assert!(parameters.iter().all(|parameter| parameter.values.lengths.len() == rows));
        let (sets, repeats) = if spread { (1, rows) } else { (rows, 1) };
        // SAFETY: the driver forgets the old buffers before they are dropped. The new ones stay where they are in
        // `bound`, and have a cell and a status for each set of parameters.
        unsafe {
            self.check(sys::SQLFreeStmt(self.handle, sys::FreeStmtOption::ResetParams))?;
            self.bound.parameters = parameters;
            if sets > 1 || !self.bound.statuses.is_empty() {
                let _old = std::mem::replace(&mut self.bound.statuses, vec![ROW_UNUSED; sets]);
                let statuses = self.bound.statuses.as_mut_ptr().cast();
                self.set(StatementAttribute::ParamStatusPtr, statuses)?;
                self.set(StatementAttribute::ParamsetSize, sets as Pointer)?;
            }
            let count = self.bound.parameters.len();
            for mark in 0..repeats * count {
                let (Parameter { values, direction, sql_type, size, digits }, row) =
                    (&mut self.bound.parameters[mark % count], mark / count);
                let code = sys::SQLBindParameter(
                    self.handle,
                    (mark + 1).try_into().unwrap_or(0),
                    *direction,
                    values.kind,
                    *sql_type,
                    *size,
                    *digits,
                    values.words.as_mut_ptr().byte_add(row * values.width).cast(),
                    values.width as isize,
                    values.lengths.as_mut_ptr().add(row),
                );
                self.check(code)?;
            }
        }
        Ok(())
    }

    pub fn parameters(&self) -> &[Parameter] {
        &self.bound.parameters
    }

    pub fn execute(&mut self) -> Outcome<()> {
        self.check(SqlReturn::SUCCESS)?;
        // SAFETY: all that is bound is alive in `bound`.
        let code = if self.is_prepared { unsafe { sys::SQLExecute(self.handle) } } else { self.send(true) };
        self.check_rows(code).map(drop)
    }

    /// Goes on to the next result or count, if there is one.
    pub fn next_result(&mut self) -> Outcome<bool> {
        // SAFETY: all that is bound is alive in `bound`.
        self.check_rows(unsafe { sys::SQLMoreResults(self.handle) })
    }

    /// An array in which only some rows failed is reported as a success with information.
    fn check_rows(&self, code: SqlReturn) -> Outcome<bool> {
        let found = self.check(code)?;
        let noted = if code == SqlReturn::SUCCESS_WITH_INFO { failure(self) } else { Failure::default() };
        let is_error = |record: &Record| !["00", "01", "02"].iter().any(|class| record.state.starts_with(class));
        if self.bound.statuses.contains(&ROW_FAILED) || noted.0.iter().any(is_error) { Err(noted) } else { Ok(found) }
    }

    /// The row of the array that failed. Some drivers mark all that were sent with it, which tells nothing.
    pub fn failed_row(&self) -> Option<usize> {
        let mut failed = self.bound.statuses.iter().enumerate().filter(|(_, status)| **status == ROW_FAILED);
        let row = failed.next().filter(|_| failed.next().is_none())?.0;
        (!self.bound.statuses[..row].contains(&ROW_UNUSED)).then_some(row)
    }

    /// How many rows the current statement changed, where that is known.
    pub fn changed(&self) -> Outcome<u64> {
        let mut count = 0;
        // SAFETY: the handle is valid.
        self.check(unsafe { sys::SQLRowCount(self.handle, &mut count) })?;
        Ok(count.max(0) as u64)
    }

    pub fn column_count(&self) -> Outcome<usize> {
        let mut count = 0;
        // SAFETY: the handle is valid.
        self.check(unsafe { sys::SQLNumResultCols(self.handle, &mut count) })?;
        Ok(count.max(0) as usize)
    }

    pub fn describe(&self) -> Outcome<Vec<Described>> {
        (1..=self.column_count()? as u16).map(|number| self.describe_column(number)).collect()
    }

    fn describe_column(&self, number: u16) -> Outcome<Described> {
        const ROOM: i16 = 1024;
        let (mut name, mut type_name) = ([0u16; ROOM as usize], [0u16; ROOM as usize]);
        let (mut sql_type, mut size, mut digits, mut unsigned) = (sys::SqlDataType::UNKNOWN_TYPE, 0, 0, 0);
        let (handle, mut len, mut nullable) = (self.handle, 0, sys::Nullability::UNKNOWN);
        // SAFETY: the handle is valid, and both texts have more room than is claimed.
        unsafe {
            let (text, kind, null) = (name.as_mut_ptr(), &raw mut sql_type, &raw mut nullable);
            self.check(match self.link.narrow {
                true => {
                    sys::SQLDescribeCol(handle, number, text.cast(), ROOM, &mut len, kind, &mut size, &mut digits, null)
                }
                false => sys::SQLDescribeColW(handle, number, text, ROOM, &mut len, kind, &mut size, &mut digits, null),
            })?;
            let text = type_name.as_mut_ptr().cast();
            self.check(sys::SQLColAttributeW(handle, number, Desc::TypeName, text, ROOM, &mut len, &mut 0))?;
            self.check(sys::SQLColAttributeW(handle, number, Desc::Unsigned, null_mut(), 0, &mut len, &mut unsigned))?;
        }
        let wide = |units: &[u16]| String::from_utf16_lossy(units.split(|unit| *unit == 0).next().unwrap_or_default());
        let narrow =
            |bytes: &[u8]| String::from_utf8_lossy(bytes.split(|byte| *byte == 0).next().unwrap_or_default()).into();
        let name = if self.link.narrow { narrow(bytemuck::cast_slice(&name)) } else { wide(&name) };
        Ok(Described { name, type_name: wide(&type_name), sql_type, size, digits, unsigned: unsigned == 1 })
    }

    /// Makes each fetch fill these buffers, which have one length. It is done once.
    pub fn bind_columns(&mut self, columns: Vec<Buffer>) -> Outcome<()> {
        let rows = columns.iter().map(|column| column.lengths.len()).min().unwrap_or(1);
        assert!(self.bound.columns.is_empty());
        self.bound.columns = columns;
        // SAFETY: the buffers stay where they are in `bound` until the handle is freed, and each has `rows` cells.
        unsafe {
            let fetched = (&raw mut self.bound.fetched).cast();
            self.set(StatementAttribute::RowsFetchedPtr, fetched)?;
            self.set(StatementAttribute::RowArraySize, rows as Pointer)?;
            for index in 0..self.bound.columns.len() {
                let Buffer { kind, width, words, lengths } = &mut self.bound.columns[index];
                let (cells, lengths) = (words.as_mut_ptr().cast(), lengths.as_mut_ptr());
                let code = sys::SQLBindCol(self.handle, index as u16 + 1, *kind, cells, *width as isize, lengths);
                self.check(code)?;
            }
        }
        Ok(())
    }

    pub fn columns(&self) -> &[Buffer] {
        &self.bound.columns
    }

    /// How many rows came, which is 0 at the end of the result.
    pub fn fetch(&mut self) -> Outcome<usize> {
        // SAFETY: all that is bound is alive in `bound`.
        let found = self.check_rows(unsafe { sys::SQLFetch(self.handle) })?;
        Ok(if found && !self.bound.columns.is_empty() { self.bound.fetched } else { found.into() })
    }

    /// Makes a row of the last fetch the one that [`piece`](Self::piece) reads.
    pub fn go_to(&self, row: usize) -> Outcome<()> {
        // SAFETY: the handle is valid, and positioning writes to no buffer.
        self.check(unsafe {
            sys::SQLSetPos(self.handle, row as u64 + 1, sys::Operation::POSITION, sys::Lock::NO_CHANGE)
        })
        .map(drop)
    }

    /// Reads the next piece of a value into the first cell of `piece`, if there is one.
    pub fn piece(&self, column: usize, piece: &mut Buffer) -> Outcome<bool> {
        let (cell, length) = (piece.words.as_mut_ptr().cast(), &mut piece.lengths[0]);
        // SAFETY: a buffer that has a length has a cell of its width.
        self.check(unsafe {
            sys::SQLGetData(self.handle, column as u16 + 1, piece.kind, cell, piece.width as isize, length)
        })
    }
}

impl Drop for Handled<'_> {
    fn drop(&mut self) {
        self.link.running.statements.lock().retain(|statement| *statement != self.handle.0 as usize);
        // SAFETY: the handle is not used again, and `bound` is dropped after it.
        let _ = unsafe { sys::SQLFreeHandle(HandleType::Stmt, self.handle.as_handle()) };
    }
}
