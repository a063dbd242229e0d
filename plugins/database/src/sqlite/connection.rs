//! One database file and its transaction.
//!
//! The file is opened only when it is needed and made only by a change, so describing a table creates nothing.

use std::fs;

use rusqlite::{ErrorCode, OpenFlags};
use samovar_plugin_api::database::{Connection, Dialect, Session, TableName};
use samovar_plugin_api::{Batch, Error, Field, Fields, Reject, Result, Type};

use super::cells::{Affinity, Cells};
use super::insert::insert;
use super::url::Url;

/// Room for the indexes of a table that is being loaded. Pages past it are written out before the commit.
const CACHE_KIB: u32 = 16 << 10;

pub struct SqliteConnection {
    url: Url,
    dialect: Dialect,
    writable: bool,
    database: Option<rusqlite::Connection>,
    /// The file exists only because of the open transaction.
    made_file: bool,
}

impl SqliteConnection {
    pub fn new(url: Url, dialect: Dialect, writable: bool) -> Self {
        Self { url, dialect, writable, database: None, made_file: false }
    }

    fn open(&self) -> rusqlite::Result<rusqlite::Connection> {
        let access = match self.writable {
            true => OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE,
            false => OpenFlags::SQLITE_OPEN_READ_ONLY,
        };
        let database = rusqlite::Connection::open_with_flags(&self.url.path, access | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        database.busy_timeout(self.url.wait)?;
        database.set_prepared_statement_cache_capacity(64);
        let foreign_keys = self.url.foreign_keys;
        database.execute_batch(&format!("PRAGMA foreign_keys = {foreign_keys}; PRAGMA cache_size = -{CACHE_KIB}"))?;
        Ok(database)
    }

    fn reading<T>(&mut self, work: impl FnOnce(&rusqlite::Connection) -> rusqlite::Result<T>) -> Result<T> {
        let database = self.database.take().map_or_else(|| self.open(), Ok);
        database.and_then(|database| work(self.database.insert(database))).map_err(|cause| self.explain(&cause))
    }

    fn writing<T>(&mut self, work: impl FnOnce(&rusqlite::Connection) -> rusqlite::Result<T>) -> Result<T> {
        if !self.in_transaction() {
            let missing = !self.url.path.exists();
            // Taking the write lock now means that a busy database is waited for; an upgrade would fail at once.
            self.reading(|database| database.execute_batch("BEGIN IMMEDIATE"))?;
            self.made_file |= missing;
        }
        self.reading(work)
    }

    fn in_transaction(&self) -> bool {
        self.database.as_ref().is_some_and(|database| !database.is_autocommit())
    }

    fn explain(&self, cause: &rusqlite::Error) -> Error {
        let path = self.url.path.display();
        match cause.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy) => {
                let seconds = self.url.wait.as_secs();
                Error::new(format!("the database {path} is busy: another program still holds it after {seconds} s"))
                    .with_help("close that program, or wait longer with `wait=SECONDS` in the URL")
            }
            Some(ErrorCode::CannotOpen) => Error::new(format!("cannot open the database {path}"))
                .with_help("check that its folder exists, and that you may write there"),
            _ => Error::new(format!("the database {path} reports: {cause}")),
        }
    }

    /// The name and the declared type of each column. A missing table has none.
    fn columns(&mut self, table: &TableName) -> Result<Vec<(String, String)>> {
        if !self.url.path.exists() {
            return Ok(Vec::new());
        }
        self.reading(|database| {
            let mut query = database.prepare_cached("SELECT name, upper(type) FROM pragma_table_info(?, ?)")?;
            query.query_map((&table.name, &table.schema), |row| Ok((row.get(0)?, row.get(1)?)))?.collect()
        })
    }
}

fn field_type(declared: &str) -> Type {
    match (declared, Affinity::of(declared)) {
        ("BOOLEAN", _) => Type::Boolean,
        ("DATE" | "DATETIME", _) => Type::Date,
        ("TIMESTAMP", _) => Type::Timestamp,
        ("BLOB", _) => Type::Binary,
        (_, Affinity::Integer) => Type::Integer,
        (_, Affinity::Real | Affinity::Numeric) => Type::Number,
        (_, Affinity::Text | Affinity::None) => Type::String,
    }
}

impl Session for SqliteConnection {
    fn describe(&mut self, table: &TableName) -> Result<Option<Fields>> {
        let columns = self.columns(table)?.into_iter();
        let fields: Fields = columns.map(|(name, declared)| Field::new(name, field_type(&declared))).collect();
        Ok((!fields.is_empty()).then_some(fields))
    }

    fn execute(&mut self, sql: &str) -> Result<u64> {
        self.writing(|database| {
            let before = database.total_changes();
            database.execute(sql, ())?;
            // SQLite's own count is that of the last statement that changes rows, which need not be this one.
            Ok(if database.total_changes() == before { 0 } else { database.changes() })
        })
    }

    fn load(&mut self, table: &TableName, columns: &Fields, batch: &Batch) -> Result<Vec<Reject>> {
        let declared = self.columns(table)?;
        let (mut cells, mut rejects) = (Vec::new(), Vec::new());
        for (index, field) in columns.iter().enumerate() {
            let column = declared.iter().find(|(name, _)| name.eq_ignore_ascii_case(&field.name));
            let affinity = column.map_or(Affinity::None, |(_, declared)| Affinity::of(declared));
            cells.push(Cells::new(field, batch.column(index)?, affinity, &self.url, &mut rejects)?);
        }
        let names: Vec<String> = columns.iter().map(|field| self.dialect.quote(&field.name)).collect();
        let into = format!("{} ({})", self.dialect.table(table), names.join(", "));
        self.writing(|database| insert(database, &into, &cells, batch.len, &mut rejects))?;
        Ok(rejects)
    }
}

impl Connection for SqliteConnection {
    fn commit(&mut self) -> Result<()> {
        if self.in_transaction() {
            self.reading(|database| database.execute_batch("COMMIT"))?;
            self.made_file = false;
        }
        Ok(())
    }

    fn rollback(&mut self) -> Result<()> {
        if self.in_transaction() {
            self.reading(|database| database.execute_batch("ROLLBACK"))?;
        }
        if std::mem::take(&mut self.made_file) {
            self.database = None;
            let path = &self.url.path;
            if fs::metadata(path).is_ok_and(|file| file.len() == 0) {
                fs::remove_file(path).map_err(|cause| Error::io("remove", path, &cause))?;
            }
        }
        Ok(())
    }
}

impl Drop for SqliteConnection {
    fn drop(&mut self) {
        // Nobody is left to hear of a failure, and closing the file rolls back in any case.
        let _ = self.rollback();
    }
}
