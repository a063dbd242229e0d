//! The SQLite file of the runs that have ended: one table, with a row for each.

use std::fs::{self, File};
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, Row, TransactionBehavior, params};
use samovar_plugin_api::Error;
use serde::de::DeserializeOwned;

use super::{History, Record, Run, Time, private_file};

const FILE: &str = "history.sqlite";
const FORMAT: i64 = 1;
/// `run` and `record` are JSON. The other columns repeat what is searched for.
const SCHEMA: &str = "
    CREATE TABLE runs (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, started TEXT NOT NULL, origin TEXT,
        run TEXT NOT NULL, record TEXT NOT NULL);
    CREATE INDEX runs_by_start ON runs (started)";
/// How long a writer and a reader wait for a lock. A writer can leave its record to the next.
const WRITER_WAITS: Duration = Duration::from_millis(3);
const READER_WAITS: Duration = Duration::from_secs(2);
/// How many old runs one run removes for each limit, so that none is held up by a backlog.
const REMOVALS: u32 = 100;

pub struct Store(Connection);

pub enum Trouble {
    /// The file's format, which is newer than ours.
    Newer(i64),
    Sqlite(rusqlite::Error),
}

impl From<rusqlite::Error> for Trouble {
    fn from(cause: rusqlite::Error) -> Self {
        Self::Sqlite(cause)
    }
}

impl Trouble {
    fn is_damage(&self) -> bool {
        let Self::Sqlite(cause) = self else { return false };
        matches!(cause.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
    }
}

impl Store {
    fn connect(folder: &Path, patience: Duration) -> Result<Self, Trouble> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(folder.join(FILE), flags)?;
        connection.busy_timeout(patience)?;
        Ok(Self(connection))
    }

    /// Gives nothing if no run was stored yet.
    pub fn read<T>(folder: &Path, read: impl FnOnce(&Self) -> Result<T, Trouble>) -> Result<Option<T>, Error> {
        let path = folder.join(FILE);
        if path.try_exists().is_ok_and(|exists| !exists) {
            return Ok(None);
        }
        let store = Self::connect(folder, READER_WAITS);
        let found = store.and_then(|store| has_table(&store.0)?.then(|| read(&store)).transpose());
        let unread = |cause: String| Error::new(format!("cannot read the history {}: {cause}", path.display()));
        found.map_err(|trouble| match &trouble {
            Trouble::Newer(format) => unread(format!("its format {format} is of a newer Samovar"))
                .with_help("use that one, or name another folder in SAMOVAR_HISTORY"),
            Trouble::Sqlite(cause) if trouble.is_damage() => {
                unread(cause.to_string()).with_help("the next run sets a damaged history aside, and starts a new one")
            }
            Trouble::Sqlite(cause) => unread(cause.to_string()),
        })
    }

    /// Opens it for writing, and makes it if need be.
    pub fn open(folder: &Path) -> Result<Self, Trouble> {
        // SQLite would let others read it. If this fails, so does the next line.
        let _ = private_file().create_new(true).open(folder.join(FILE));
        let mut store = Self::connect(folder, WRITER_WAITS)?;
        let is_ready = has_table(&store.0)?;
        // A sync takes longer than a whole small run. Only a crash of the machine can damage the file for lack of it.
        store.0.pragma_update(None, "synchronous", "OFF")?;
        if !is_ready {
            let transaction = store.0.transaction_with_behavior(TransactionBehavior::Immediate)?;
            if !has_table(&transaction)? {
                transaction.execute_batch(SCHEMA)?;
                transaction.pragma_update(None, "user_version", FORMAT)?;
            }
            transaction.commit()?;
        }
        Ok(store)
    }

    /// Adds the records, by a store that is `opened` already or by a new one. A damaged file gives way to a new one.
    pub fn keep(opened: Option<Self>, history: &History, records: &[Record]) -> Result<(), Trouble> {
        let folder = &history.folder;
        let add = |opened: Option<Self>| opened.map_or_else(|| Self::open(folder), Ok)?.add(history, records);
        let added = add(opened);
        let alone = || File::open(folder).ok().filter(|folder| folder.try_lock().is_ok());
        let Some(_alone) = added.as_ref().is_err_and(Trouble::is_damage).then(alone).flatten() else { return added };
        // Another run may have replaced it just now.
        match add(None) {
            Err(trouble) if trouble.is_damage() => {
                let _ = fs::rename(folder.join(FILE), folder.join(FILE).with_added_extension("damaged"));
                add(None)
            }
            added => added,
        }
    }

    fn add(&mut self, history: &History, records: &[Record]) -> Result<(), Trouble> {
        let unwritable = |cause| rusqlite::Error::ToSqlConversionFailure(Box::new(cause));
        let transaction = self.0.transaction_with_behavior(TransactionBehavior::Immediate)?;
        for record @ Record { run, .. } in records {
            let brief = serde_json::to_string(run).map_err(unwritable)?;
            let whole = serde_json::to_string(record).map_err(unwritable)?;
            transaction.execute(
                "INSERT OR IGNORE INTO runs (id, started, origin, run, record) VALUES (?, ?, ?, ?, ?)",
                params![run.id, run.started.0, run.origin, brief, whole],
            )?;
        }
        transaction.execute(
            "DELETE FROM runs WHERE number IN (SELECT number FROM runs WHERE started < ?1 LIMIT ?3) OR number IN
                (SELECT number FROM runs WHERE number <= (SELECT max(number) FROM runs) - ?2 LIMIT ?3)",
            params![Time::days_ago(history.days).0, history.runs, REMOVALS],
        )?;
        Ok(transaction.commit()?)
    }

    pub fn runs(&self, origin: Option<&str>, most: usize) -> Result<Vec<Run>, Trouble> {
        let query = "SELECT run FROM runs WHERE ?1 IS NULL OR origin = ?1 ORDER BY started DESC, number DESC LIMIT ?2";
        let most = i64::try_from(most).unwrap_or(i64::MAX);
        Ok(self.0.prepare(query)?.query_map(params![origin, most], from_json)?.collect::<Result<_, _>>()?)
    }

    pub fn record(&self, id: &str) -> Result<Option<Record>, Trouble> {
        Ok(self.0.query_row("SELECT record FROM runs WHERE id = ?", [id], from_json).optional()?)
    }
}

fn has_table(connection: &Connection) -> Result<bool, Trouble> {
    match connection.pragma_query_value(None, "user_version", |row| row.get(0))? {
        format if format > FORMAT => Err(Trouble::Newer(format)),
        format => Ok(format == FORMAT),
    }
}

fn from_json<T: DeserializeOwned>(row: &Row) -> rusqlite::Result<T> {
    let unreadable = |cause| rusqlite::Error::FromSqlConversionFailure(0, rusqlite::types::Type::Text, Box::new(cause));
    serde_json::from_str(&row.get::<_, String>(0)?).map_err(unreadable)
}
