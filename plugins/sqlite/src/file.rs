//! One database file and its transaction.
//!
//! The file is opened only when it is needed and made only by a change, so describing a table creates nothing. The write
//! lock is taken by the first change, so a run that only reads holds up no other program.

use std::fs;
use std::sync::{Arc, Mutex};

use rusqlite::{Connection, ErrorCode, InterruptHandle, OpenFlags};
use samovar_plugin_api::database::{Interrupter, Savepoint};
use samovar_plugin_api::{Error, Result};
use samovar_sql::text;

use crate::settings::Settings;

/// Room for the indexes of a table that is being loaded. Pages past it are written out before the commit.
const CACHE_KIB: u32 = 16 << 10;

pub struct File {
    pub settings: Settings,
    writable: bool,
    database: Option<Connection>,
    interrupt: Arc<Mutex<Option<InterruptHandle>>>,
    /// Savepoints that were set with no change since, and that SQLite does not know of yet.
    unset_savepoints: usize,
    /// The file exists only because of the open transaction.
    made: bool,
}

impl File {
    pub fn new(settings: Settings, writable: bool) -> Self {
        Self { settings, writable, database: None, interrupt: Arc::default(), unset_savepoints: 0, made: false }
    }

    pub fn exists(&self) -> bool {
        self.database.is_some() || self.settings.path.exists()
    }

    /// The database as it is, which must exist.
    pub fn reading(&mut self) -> Result<Open<'_>> {
        if !self.exists() {
            return Err(Error::new(format!("the database {} does not exist", self.settings.path.display())));
        }
        self.opened()
    }

    /// The database outside a transaction, if none has begun.
    pub fn opened(&mut self) -> Result<Open<'_>> {
        let database = match self.database.take() {
            Some(database) => database,
            None => self.open().map_err(|cause| explain(&self.settings, &cause))?,
        };
        Ok(Open { database: self.database.insert(database), settings: &self.settings })
    }

    /// The database in the transaction.
    pub fn writing(&mut self) -> Result<Open<'_>> {
        if !self.in_transaction() {
            let missing = !self.exists();
            // Taking the write lock now means that a busy database is waited for; an upgrade would fail at once.
            self.opened()?.run("BEGIN IMMEDIATE")?;
            self.made |= missing;
        }
        while self.unset_savepoints > 0 {
            self.opened()?.run("SAVEPOINT samovar")?;
            self.unset_savepoints -= 1;
        }
        self.opened()
    }

    fn open(&self) -> rusqlite::Result<Connection> {
        let access = match self.writable {
            true => OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE,
            false => OpenFlags::SQLITE_OPEN_READ_ONLY,
        };
        let database = Connection::open_with_flags(&self.settings.path, access | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        database.busy_timeout(self.settings.wait)?;
        database.set_prepared_statement_cache_capacity(64);
        let foreign_keys = self.settings.foreign_keys;
        database.execute_batch(&format!("PRAGMA foreign_keys = {foreign_keys}; PRAGMA cache_size = -{CACHE_KIB}"))?;
        if let Ok(mut interrupt) = self.interrupt.lock() {
            *interrupt = Some(database.get_interrupt_handle());
        }
        Ok(database)
    }

    fn in_transaction(&self) -> bool {
        self.database.as_ref().is_some_and(|database| !database.is_autocommit())
    }

    pub fn savepoint(&mut self, action: Savepoint) -> Result<()> {
        match action {
            Savepoint::Set => self.unset_savepoints += 1,
            _ if self.unset_savepoints > 0 => self.unset_savepoints -= 1,
            Savepoint::Release => self.opened()?.run("RELEASE samovar")?,
            Savepoint::Undo => self.opened()?.run("ROLLBACK TO samovar; RELEASE samovar")?,
        }
        Ok(())
    }

    pub fn commit(&mut self) -> Result<()> {
        if self.in_transaction() {
            self.opened()?.run("COMMIT")?;
            self.made = false;
        }
        Ok(())
    }

    pub fn rollback(&mut self) -> Result<()> {
        self.unset_savepoints = 0;
        if self.in_transaction() {
            self.opened()?.run("ROLLBACK")?;
        }
        if std::mem::take(&mut self.made) {
            self.database = None;
            let path = &self.settings.path;
            if fs::metadata(path).is_ok_and(|file| file.len() == 0) {
                fs::remove_file(path).map_err(|cause| Error::io("remove", path, &cause))?;
            }
        }
        Ok(())
    }

    pub fn interrupter(&self) -> Interrupter {
        let interrupt = self.interrupt.clone();
        Box::new(move || interrupt.lock().iter().flat_map(|handle| handle.iter()).for_each(InterruptHandle::interrupt))
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // Nobody is left to hear of a failure, and closing the file rolls back in any case.
        let _ = self.rollback();
    }
}

#[derive(Clone, Copy)]
pub struct Open<'a> {
    pub database: &'a Connection,
    pub settings: &'a Settings,
}

impl Open<'_> {
    fn run(self, sql: &str) -> Result<()> {
        self.database.execute_batch(sql).map_err(|cause| self.explain(cause))
    }

    pub fn explain(self, cause: rusqlite::Error) -> Error {
        use ErrorCode::{ConstraintViolation, TooBig, TypeMismatch};
        // A constraint may be declared to end the whole transaction, and then the earlier rows are gone too.
        match cause.sqlite_error_code() {
            Some(ConstraintViolation | TypeMismatch | TooBig) if !self.database.is_autocommit() => {
                Error::refusal(format!("the database refuses the row: {cause}"))
            }
            _ => explain(self.settings, &cause),
        }
    }
}

fn explain(settings: &Settings, cause: &rusqlite::Error) -> Error {
    let path = settings.path.display();
    if let rusqlite::Error::SqlInputError { msg, sql, offset, .. } = cause {
        let mut tokens = text::tokens(sql, crate::dialect().syntax).map(|(_, range)| range);
        let span = tokens.find(|token| token.end as i64 > i64::from(*offset)).unwrap_or(sql.len()..sql.len());
        return Error::new(format!("the database {path} reports: {msg}")).with_excerpt(sql, span);
    }
    match cause.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy) => {
            let seconds = settings.wait.as_secs();
            Error::new(format!("the database {path} is busy: another program still holds it after {seconds} s"))
                .with_help("close that program, or wait longer with `wait=SECONDS` in the URL")
        }
        Some(ErrorCode::CannotOpen) => Error::new(format!("cannot open the database {path}"))
            .with_help("check that its folder exists, and that you may write there"),
        _ => Error::new(format!("the database {path} reports: {cause}")),
    }
}
