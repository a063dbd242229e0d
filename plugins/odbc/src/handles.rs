//! Every call into the driver manager. A statement owns the buffers that it has bound, so none is freed or read while the
//! driver may use it.
//!
//! `odbc-api`'s own cursors and inserters show neither the status of each row of an array nor a way to cancel, and its
//! handles panic when a lost connection cannot be closed. So statements use the functions that it exports as `sys`.

mod statement;

use std::mem::ManuallyDrop;
use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use odbc_api::handles::{self, AnyHandle, DiagnosticStream};
use odbc_api::sys::{self, CompletionType, HStmt, HandleType, InfoType, Pointer, SqlReturn};
use odbc_api::{ConnectionOptions, Environment};
use parking_lot::Mutex;
use samovar_plugin_api::database::Interrupter;
use samovar_plugin_api::{Error, Result};

pub use self::statement::Handled;
use crate::diagnostics::{Failure, Record};
use crate::product::Product;

pub type Outcome<T> = std::result::Result<T, Failure>;

pub fn manager() -> Result<&'static Environment> {
    odbc_api::environment().map_err(|cause| Error::new(format!("cannot start the ODBC driver manager: {cause}")))
}

fn record(record: &handles::Record) -> Record {
    Record {
        state: String::from_utf8_lossy(&record.state.0).into(),
        message: String::from_utf16_lossy(&record.message),
    }
}

fn failure(handle: &impl AnyHandle) -> Failure {
    let mut records = DiagnosticStream::new(handle);
    Failure(std::iter::from_fn(|| records.next().map(record)).take(1000).collect())
}

/// Whether there was data.
fn check(code: SqlReturn, handle: &impl AnyHandle) -> Outcome<bool> {
    match code {
        SqlReturn::SUCCESS | SqlReturn::SUCCESS_WITH_INFO => Ok(true),
        SqlReturn::NO_DATA => Ok(false),
        _ => Err(failure(handle)),
    }
}

/// What another thread needs to stop a call.
#[derive(Default)]
struct Running {
    /// The addresses of the statements that exist.
    statements: Mutex<Vec<usize>>,
    interrupted: AtomicBool,
}

pub struct Link {
    handle: ManuallyDrop<handles::Connection<'static>>,
    running: Arc<Running>,
    /// The driver takes UTF-8 and has no functions for UTF-16, which the manager would convert by the locale.
    narrow: bool,
}

impl Link {
    pub fn open(manager: &'static Environment, text: &str, product: Product) -> Outcome<Self> {
        // Oracle's driver has no timeout, and SQLite's needs none.
        let (narrow, waits) = (product == Product::Sqlite, !matches!(product, Product::Oracle | Product::Sqlite));
        let options = ConnectionOptions { login_timeout_sec: waits.then_some(30), ..ConnectionOptions::default() };
        match manager.connect_with_connection_string(text, options) {
            Ok(open) => Ok(Self { handle: ManuallyDrop::new(open.into_handle()), running: Arc::default(), narrow }),
            Err(odbc_api::Error::Diagnostics { record: first, .. }) => Err(Failure(vec![record(&first)])),
            Err(other) => Err(Failure(vec![Record { state: "HY000".into(), message: other.to_string() }])),
        }
    }

    /// From now on, changes wait for a commit.
    pub fn use_transactions(&self) -> Outcome<()> {
        // SAFETY: the handle is open, and the value is the integer 0.
        let code = unsafe {
            sys::SQLSetConnectAttrW(self.handle.as_sys(), sys::ConnectionAttribute::AUTOCOMMIT, null_mut(), 0)
        };
        check(code, &*self.handle).map(drop)
    }

    pub fn end_transaction(&self, how: CompletionType) -> Outcome<()> {
        // SAFETY: the handle is open.
        check(unsafe { sys::SQLEndTran(HandleType::Dbc, self.handle.as_handle(), how) }, &*self.handle).map(drop)
    }

    /// Whether a query that is given an array of parameters has a result for each row.
    pub fn answers_arrays(&self) -> bool {
        const RESULT_FOR_EACH: u32 = 1;
        let mut answer = 0u32;
        // SAFETY: the handle is open, and this kind of information is 32 bits.
        let code = unsafe {
            sys::SQLGetInfoW(self.handle.as_sys(), InfoType::ParamArraySelects, (&raw mut answer).cast(), 4, null_mut())
        };
        code == SqlReturn::SUCCESS && answer == RESULT_FOR_EACH
    }

    pub fn interrupter(&self) -> Interrupter {
        let running = self.running.clone();
        Box::new(move || {
            running.interrupted.store(true, Relaxed);
            for statement in running.statements.lock().iter() {
                // SAFETY: a statement leaves the list before it is freed, and any thread may cancel one.
                let _ = unsafe { sys::SQLCancel(HStmt(*statement as Pointer)) };
            }
        })
    }

    /// Begins a call, which an earlier interruption does not concern.
    pub fn resume(&self) {
        self.running.interrupted.store(false, Relaxed);
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        let _ = self.end_transaction(CompletionType::Rollback);
        // SAFETY: statements borrow the link, so none is left, and the handle is not used again.
        unsafe {
            let _ = sys::SQLDisconnect(self.handle.as_sys());
            let _ = sys::SQLFreeHandle(HandleType::Dbc, self.handle.as_handle());
        }
    }
}
