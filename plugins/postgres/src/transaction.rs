//! The transaction of a connection. Its start and its savepoints travel with the next statement.

use samovar_plugin_api::database::Savepoint;
use samovar_plugin_api::{Error, Result};
use samovar_sql::text;

use crate::SYNTAX;
use crate::message::{Oid, check_text, sized, tag};
use crate::report::Report;
use crate::types::Column;
use crate::wire::{SET_SAVEPOINT, Status, UNDO_SAVEPOINT, Wire};

pub struct Transaction {
    pub wire: Wire,
    writable: bool,
    version: u32,
    savepoints: usize,
}

/// What the server makes of a statement.
pub struct Parsed {
    pub parameters: Vec<Oid>,
    pub columns: Vec<Column>,
}

impl Transaction {
    pub fn new(wire: Wire, version: u32, writable: bool) -> Self {
        Self { wire, writable, version, savepoints: 0 }
    }

    /// Starts a call that needs a transaction that has not failed, if there is one.
    pub fn enter(&mut self) -> Result<()> {
        self.wire.enter()?;
        match self.wire.status {
            Status::Failed => Err(Error::new("an earlier error has ended the transaction")),
            _ => Ok(()),
        }
    }

    /// The wire, in the transaction.
    pub fn begun(&mut self) -> &mut Wire {
        if self.wire.status == Status::Idle {
            self.wire.defer(if self.writable { "BEGIN" } else { "BEGIN READ ONLY" });
            // A statement is planned for each batch, and compiling it as often costs far more than it saves.
            if self.version >= 11 {
                self.wire.defer("SET LOCAL jit = off");
            }
            (0..self.savepoints).for_each(|_| self.wire.defer(SET_SAVEPOINT));
            self.wire.status = Status::InTransaction;
        }
        &mut self.wire
    }

    pub fn savepoint(&mut self, action: Savepoint) -> Result<()> {
        if action == Savepoint::Undo { self.wire.enter() } else { self.enter() }?;
        let (command, count) = match action {
            Savepoint::Set => (SET_SAVEPOINT, Some(self.savepoints + 1)),
            Savepoint::Release => ("RELEASE samovar", self.savepoints.checked_sub(1)),
            Savepoint::Undo => (UNDO_SAVEPOINT, self.savepoints.checked_sub(1)),
        };
        self.savepoints = count.ok_or_else(|| Error::new("no savepoint is set"))?;
        match (self.wire.status, action) {
            (Status::Idle, _) => {}
            // At once, since others may be waiting for the locks that it frees.
            (_, Savepoint::Undo) => self.command(command)?,
            _ => self.wire.defer(command),
        }
        Ok(())
    }

    pub fn commit(&mut self) -> Result<()> {
        self.wire.enter()?;
        self.savepoints = 0;
        match self.wire.status {
            Status::Idle => Ok(()),
            Status::InTransaction => self.command("COMMIT").map_err(|error| match self.wire.is_lost() {
                true => error.with_help("it is not known whether the changes were committed: look at the tables"),
                false => error,
            }),
            // The server would answer a `COMMIT` by rolling back, with no error.
            Status::Failed => {
                self.command("ROLLBACK")?;
                Err(Error::new("nothing was committed, since an earlier error had ended the transaction"))
            }
        }
    }

    pub fn rollback(&mut self) -> Result<()> {
        self.wire.enter()?;
        self.savepoints = 0;
        if self.wire.status == Status::Idle { Ok(()) } else { self.command("ROLLBACK") }
    }

    fn command(&mut self, sql: &str) -> Result<()> {
        self.wire.out.query(sql);
        self.wire.answers(|_, _| Ok(()))?.map_err(|report| report.error())
    }

    /// Runs a user's statements as they are written, and returns how many rows they matched or gave.
    pub fn script(&mut self, sql: &str) -> Result<u64> {
        if self.writable {
            return self.as_written(sql);
        }
        // One by one, since what followed a `COMMIT` would no longer be read-only.
        text::statements(sql, SYNTAX).into_iter().map(|sql| self.as_written(sql)).sum()
    }

    fn as_written(&mut self, sql: &str) -> Result<u64> {
        check_text(sql)?;
        let alone = self.writable && admits_no_transaction(sql);
        if alone && self.wire.status != Status::Idle {
            if self.version < 10 || self.rows("SELECT 1 WHERE txid_current_if_assigned() IS NULL", &[])?.is_empty() {
                return Err(Error::new("this statement cannot run in a transaction, and the run has already written")
                    .with_value(sql)
                    .with_help("run it before anything is written, or in a run of its own"));
            }
            self.command("COMMIT")?;
        }
        let wire = if alone { &mut self.wire } else { self.begun() };
        wire.out.query(sql);
        let (mut count, mut outcome) = (0, Ok(()));
        loop {
            match wire.next()? {
                tag::COMPLETE => count += wire.body().rows_of_command(),
                tag::COPY_IN => wire.out.copy_fail("a statement has no standard input; use a step that writes rows"),
                tag::ERROR => outcome = Err(wire.report()?.error_of_script(sql)),
                tag::READY => return outcome.map(|()| count),
                _ => {}
            }
        }
    }

    /// Asks what a statement takes and gives. One that the server rejects leaves the transaction as it was.
    pub fn parse(&mut self, sql: &str, types: &[Oid]) -> Result<Result<Parsed, Box<Report>>> {
        check_text(sql)?;
        if types.len() > u16::MAX.into() {
            return Err(Error::new(format!("PostgreSQL takes at most {} values in a statement", u16::MAX)));
        }
        let guarded = self.wire.status != Status::Idle;
        if guarded {
            self.wire.defer(SET_SAVEPOINT);
        }
        self.wire.out.parse(sql, types);
        self.wire.out.sync();
        let mut parsed = Parsed { parameters: Vec::new(), columns: Vec::new() };
        let outcome = self.wire.answers(|tag, mut body| {
            match tag {
                tag::PARAMETERS => {
                    parsed.parameters = (0..body.count()?).map(|_| body.number()).collect::<Result<_>>()?
                }
                tag::ROW_DESCRIPTION => parsed.columns = Column::all(body)?,
                _ => {}
            }
            Ok(())
        });
        if guarded {
            self.wire.undo();
        }
        Ok(outcome?.map(|()| parsed))
    }

    /// The rows of a query of the catalog, as text in which null is empty. It begins no transaction.
    pub fn rows(&mut self, sql: &str, values: &[&str]) -> Result<Vec<Vec<String>>> {
        self.wire.out.parse(sql, &[]);
        self.wire.out.bind(&vec![false; values.len()], &[], |out| {
            values.iter().for_each(|value| sized(out, 0, |out| out.extend_from_slice(value.as_bytes())));
            Ok(())
        })?;
        self.wire.out.execute(0);
        self.wire.out.sync();
        let mut rows = Vec::new();
        let outcome = self.wire.answers(|tag, mut body| {
            if tag == tag::ROW {
                let count = body.count()?;
                let text = |_| Ok(String::from_utf8_lossy(body.value()?.unwrap_or_default()).into_owned());
                rows.push((0..count).map(text).collect::<Result<_>>()?);
            }
            Ok(())
        });
        outcome?.map(|()| rows).map_err(|report| report.error())
    }
}

fn admits_no_transaction(sql: &str) -> bool {
    let words: Vec<String> = text::words(sql, SYNTAX).take(12).collect();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(word));
    let refused = match words[..] {
        ["VACUUM", ..] | ["CLUSTER"] | ["CLUSTER", "VERBOSE"] | ["ALTER", "SYSTEM", ..] => true,
        ["CREATE" | "DROP", "DATABASE" | "TABLESPACE" | "SUBSCRIPTION", ..] => true,
        ["CREATE" | "DROP", ..] | ["ALTER", "TABLE", ..] => has(&["CONCURRENTLY"]),
        ["REINDEX", ..] => has(&["CONCURRENTLY", "SCHEMA", "DATABASE", "SYSTEM"]),
        ["ALTER", "DATABASE", ..] => has(&["TABLESPACE"]),
        _ => false,
    };
    refused && text::statements(sql, SYNTAX).len() == 1
}
