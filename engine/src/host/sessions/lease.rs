//! The session as a step has it for one turn.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use parking_lot::MutexGuard;
use samovar_plugin_api::database::{Description, Load, Procedure, Savepoint, Session, Sink, Statement, TableName};
use samovar_plugin_api::{Batch, Error, Fields, Result};

use super::Turn;
use super::journal::Change;
use super::spares::is_plain;
use super::transaction::Transaction;
use crate::events::{Events, Subject};
use crate::host::stop::Stop;

pub struct Lease {
    pub turn: Turn,
    pub stop: Arc<Stop>,
    pub events: Events,
    /// Present if the turn is a transaction of its own. It takes the error of the commit.
    pub alone: Option<Arc<OnceLock<Error>>>,
}

impl Drop for Lease {
    fn drop(&mut self) {
        let Some(failure) = &self.alone else { return };
        if let Err(mut error) = self.transaction().and_then(|mut transaction| transaction.end_alone()) {
            error.message.insert_str(0, "cannot commit: ");
            failure.get_or_init(|| error);
        }
    }
}

impl Lease {
    fn transaction(&self) -> Result<MutexGuard<'_, Transaction>> {
        let transaction = self.turn.slot.transaction.lock();
        if self.turn.slot.turns.confirm(self.turn.ticket) {
            return Ok(transaction);
        }
        self.turn.borrower.hindered.store(true, Relaxed);
        Err(Error::new("the step's session was taken back, as the run is ending"))
    }

    /// Notes that the session may no longer be like a new one.
    fn mark_unless(&self, is_plain: bool) -> Result<()> {
        if !is_plain && let Ok(line) = self.transaction()?.line() {
            line.is_plain = false;
        }
        Ok(())
    }

    fn watched<T>(
        &self,
        transaction: &mut Transaction,
        writes: bool,
        call: impl FnOnce(&mut dyn Session) -> Result<T>,
    ) -> Result<T> {
        if self.alone.is_some() {
            transaction.failure = None;
        }
        // An interrupted write can take the whole transaction with it, and a child's caller may yet succeed.
        let stop = if transaction.joined && writes { self.stop.root() } else { &self.stop };
        let (line, borrower) = (transaction.line()?, &self.turn.borrower);
        let call = || self.events.timed(Subject::Query, &borrower.step, || call(&mut *line.connection));
        let (result, interrupted) = line.watch.over((!borrower.kept).then_some(stop), call);
        if !interrupted {
            return result;
        }
        // Some statements take an interruption for their end, and succeed.
        borrower.hindered.store(true, Relaxed);
        Err(Error::new("the statement was interrupted"))
    }

    fn persisting<T>(&self, transaction: &mut Transaction, call: impl Fn(&mut Transaction) -> Result<T>) -> Result<T> {
        match call(transaction) {
            Err(cause) if self.turn.borrower.kept && transaction.recover(&cause) => call(transaction),
            result => result,
        }
    }

    /// Makes a call that may write. It gives its result, and how many rows that was.
    fn change<T>(
        &self,
        rows: &Batch,
        change: impl FnOnce() -> Change,
        call: impl Fn(&mut dyn Session) -> Result<(T, u64)>,
    ) -> Result<T> {
        let (mut transaction, borrower) = (self.transaction()?, &self.turn.borrower);
        transaction.changed = true;
        let changed = self.persisting(&mut transaction, |transaction| self.watched(transaction, true, &call));
        let changed = changed.and_then(|(result, count)| {
            transaction.rows += count;
            if borrower.kept {
                transaction.journal.note(Some(borrower.owner), Arc::new(change()), rows)?;
            }
            Ok(result)
        });
        changed.inspect_err(|error| transaction.failure = Some(error.clone()))
    }
}

impl Session for Lease {
    fn describe(&mut self, table: &TableName) -> Result<Option<Description>> {
        self.persisting(&mut *self.transaction()?, |to| self.watched(to, false, |session| session.describe(table)))
    }

    fn describe_query(&mut self, statement: &Statement) -> Result<Fields> {
        self.watched(&mut *self.transaction()?, false, |session| session.describe_query(statement))
    }

    fn query(&mut self, statement: &Statement, given: &Batch, sink: Sink) -> Result<()> {
        self.mark_unless(is_plain(&statement.sql))?;
        // The step's own error does the transaction no harm, so the driver hears only that no more is wanted.
        let mut refusal = None;
        let mut sink = |batch| Ok(sink(batch).map_err(|error| refusal = Some(error)).unwrap_or(false));
        let mut transaction = self.transaction()?;
        let queried = self.watched(&mut transaction, false, |session| session.query(statement, given, &mut sink));
        let queried = queried.inspect_err(|error| transaction.failure = Some(error.clone()));
        refusal.map_or(queried, Err)
    }

    fn execute(&mut self, statement: &Statement, given: &Batch) -> Result<u64> {
        self.mark_unless(is_plain(&statement.sql))?;
        let change = || Change::Execute(statement.clone());
        self.change(given, change, |session| session.execute(statement, given).map(|count| (count, count)))
    }

    fn load(&mut self, load: &Load, rows: &Batch) -> Result<Vec<i64>> {
        self.change(rows, || Change::Load(load.clone()), |session| Ok((session.load(load, rows)?, rows.len as u64)))
    }

    fn call(&mut self, procedure: &Procedure, given: &Batch) -> Result<Batch> {
        self.mark_unless(false)?;
        let change = || Change::Call(procedure.clone());
        self.change(given, change, |session| Ok((session.call(procedure, given)?, given.len as u64)))
    }

    fn savepoint(&mut self, action: Savepoint) -> Result<()> {
        let mut transaction = self.transaction()?;
        match action {
            Savepoint::Set => self.persisting(&mut transaction, |transaction| transaction.savepoint(action)),
            _ => transaction.savepoint(action),
        }
    }
}
