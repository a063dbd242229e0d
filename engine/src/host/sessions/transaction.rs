//! One run's transaction in one database, and what keeps a damaged one from being committed.
//!
//! A child run takes its caller's connection for as long as it lasts. If the caller writes there, the child's
//! transaction is only a savepoint in the caller's. If not, the child commits for real, which costs the caller nothing.

use std::sync::Arc;

use samovar_plugin_api::database::{Connection, Savepoint};
use samovar_plugin_api::{Error, Result};

use super::Turn;
use super::journal::Journal;
use super::spares::Spares;
use super::watch::Watch;
use crate::host::Owner;
use crate::host::connections::Resolved;

pub struct Line {
    pub connection: Box<dyn Connection>,
    pub watch: Arc<Watch>,
    /// No statement has left anything behind in its session.
    pub is_plain: bool,
}

pub struct Transaction {
    pub resolved: Arc<Resolved>,
    writable: bool,
    /// Where a line of its own may come from, and goes at the end.
    spares: Option<Spares>,
    /// Absent before the first use, after it was lost, and while a child run has it.
    line: Option<Line>,
    /// The turn at the caller's session, from which the line came.
    pub caller: Option<Turn>,
    /// It is part of the caller's.
    pub joined: bool,
    /// A child run has the line.
    pub away: bool,
    begun: bool,
    /// A call that may write was made.
    pub changed: bool,
    pub rows: u64,
    /// The rows of the pieces that were committed early.
    pub committed_rows: u64,
    pub journal: Journal,
    /// The journal's length and the count of rows at each savepoint of the borrower.
    savepoints: Vec<(usize, u64)>,
    /// The error of a call that no savepoint has undone. Some databases take no statement after it.
    pub failure: Option<Error>,
    /// Why it can no longer be committed.
    doom: Option<Error>,
    /// It was rolled back for the sake of the steps that are kept, and serves no others.
    undone: bool,
}

impl Transaction {
    pub fn new(resolved: Arc<Resolved>, writable: bool, journal: Journal, spares: Option<Spares>) -> Self {
        Self {
            resolved,
            writable,
            spares,
            line: None,
            caller: None,
            joined: false,
            away: false,
            begun: false,
            changed: false,
            rows: 0,
            committed_rows: 0,
            journal,
            savepoints: Vec::new(),
            failure: None,
            doom: None,
            undone: false,
        }
    }

    /// Takes a spare line if it has none, and tells whether it has one then.
    pub fn find_line(&mut self) -> bool {
        if self.line.is_none() && !self.joined {
            self.line = self.spares.as_ref().and_then(|spares| spares.take(&self.resolved));
        }
        self.line.is_some()
    }

    pub fn line(&mut self) -> Result<&mut Line> {
        let line = match &mut self.line {
            Some(line) => line,
            None if self.joined => return Err(Error::new("the transaction of the calling pipeline is lost")),
            none => {
                let connection = self.resolved.connect(self.writable)?;
                none.insert(Line { watch: Watch::start(connection.interrupter()), connection, is_plain: true })
            }
        };
        if self.joined && !self.begun {
            line.connection.savepoint(Savepoint::Set)?;
        }
        self.begun = true;
        Ok(line)
    }

    /// Takes the line of the caller, whose `turn` this is. `writes` says whether the caller is going to write.
    pub fn borrow(&mut self, turn: Turn, writes: bool) {
        let mut caller = turn.slot.transaction.lock();
        self.joined = writes || caller.changed || caller.joined;
        (self.line, caller.away) = (caller.line.take(), true);
        drop(caller);
        self.caller = Some(turn);
    }

    /// Undoes what was not committed, and gives the line back to the caller or closes it.
    pub fn close(&mut self) {
        let Some(turn) = self.caller.take() else {
            let line = self.line.take().filter(|_| !self.begun);
            return self.spares.iter().zip(line).for_each(|(spares, line)| spares.keep(&self.resolved, line));
        };
        if self.begun {
            self.roll_back();
        }
        let mut caller = turn.slot.transaction.lock();
        (caller.line, caller.away) = (self.line.take(), false);
        if self.joined {
            caller.changed |= self.changed;
            caller.rows += self.rows;
            let lost = caller.line.is_none().then(|| Error::new("a file that the step ran has lost the transaction"));
            caller.failure = caller.journal.adopt(&self.journal).err().or(lost);
            // Whatever it has written so far, the caller cannot carry on as if nothing had happened.
            caller.changed |= caller.failure.is_some();
        }
    }

    pub fn savepoint(&mut self, action: Savepoint) -> Result<()> {
        let marked = match action {
            Savepoint::Set => (self.journal.len(), self.rows),
            _ => self.savepoints.pop().ok_or_else(|| Error::new("the step has set no savepoint"))?,
        };
        let done = self.line().and_then(|line| line.connection.savepoint(action));
        match (&done, action) {
            (Ok(()), Savepoint::Set) => self.savepoints.push(marked),
            (Ok(()), Savepoint::Release) => {}
            (Ok(()), Savepoint::Undo) => self.failure = None,
            (Err(error), _) => drop(self.failure.get_or_insert_with(|| error.clone())),
        }
        if action == Savepoint::Undo {
            self.journal.truncate(marked.0);
            self.rows = marked.1;
        }
        done
    }

    /// Clears up after `step` has had its turn.
    pub fn settle(&mut self, step: &str) {
        let is_open = !self.savepoints.is_empty();
        let cause = match &self.failure {
            Some(failure) => Some(failure.to_string()),
            None if is_open => Some("it left a savepoint open".to_owned()),
            None => std::thread::panicking().then(|| "it crashed".to_owned()),
        };
        while !self.savepoints.is_empty() {
            let _ = self.savepoint(Savepoint::Undo);
        }
        match cause {
            Some(cause) if self.changed || is_open => {
                self.doom
                    .get_or_insert_with(|| Error::new(format!("the step `{step}` spoilt the transaction: {cause}")));
            }
            Some(_) => self.roll_back(),
            None => {}
        }
    }

    /// Readies it for a step. After a failure, only one that is `kept` has a use for it.
    pub fn resume(&mut self, kept: bool) -> Result<()> {
        if self.failure.is_some() && kept {
            self.undone = true;
            return self.start_over().inspect_err(|error| self.failure = Some(error.clone()));
        }
        if (self.failure.is_some() || self.undone) && !kept { self.check() } else { Ok(()) }
    }

    /// Gives a kept step, whose call has failed for no fault of a row, one more try: the connection may have been lost.
    /// The run then fails all the same, but with that step's rows.
    pub fn recover(&mut self, cause: &Error) -> bool {
        let savepoints = self.savepoints.len();
        if cause.refusal || self.joined || self.undone || self.savepoints.iter().any(|(at, _)| *at < self.journal.len())
        {
            return false;
        }
        self.undone = true;
        self.doom.get_or_insert_with(|| cause.clone());
        self.start_over().and_then(|()| (0..savepoints).try_for_each(|_| self.savepoint(Savepoint::Set))).is_ok()
    }

    /// Fails if it must not be committed.
    pub fn check(&self) -> Result<()> {
        self.doom.clone().map_or(Ok(()), Err)
    }

    pub fn commit(&mut self) -> Result<()> {
        if let Some(line) = self.line.as_mut().filter(|_| self.begun) {
            let connection = &mut line.connection;
            let done = if self.joined { connection.savepoint(Savepoint::Release) } else { connection.commit() };
            done.inspect_err(|error| self.failure = Some(error.clone()))?;
        }
        self.begun = false;
        if !self.joined {
            (self.changed, self.rows) = (false, 0);
            self.journal.truncate(0);
        }
        Ok(())
    }

    /// Ends it after the one turn that it was for, and readies it for another.
    pub fn end_alone(&mut self) -> Result<()> {
        let is_sound = self.failure.is_none() && self.savepoints.is_empty() && !std::thread::panicking();
        let ended = if is_sound { self.commit() } else { Ok(()) };
        if !is_sound || ended.is_err() {
            while !self.savepoints.is_empty() {
                let _ = self.savepoint(Savepoint::Undo);
            }
            self.roll_back();
            self.changed &= self.joined;
        }
        ended
    }

    /// Commits what was written so far, if that is at least `rows`.
    pub fn commit_piece(&mut self, rows: u64) -> Result<()> {
        if self.joined || self.doom.is_some() || self.rows < rows {
            return Ok(());
        }
        let piece = self.rows;
        self.commit().map(|()| self.committed_rows += piece)
    }

    /// A connection that cannot roll back is dropped, which has the same effect.
    fn roll_back(&mut self) {
        let (joined, begun) = (self.joined, self.begun);
        self.line.take_if(|Line { connection, .. }| match (joined, begun) {
            (true, true) => connection.savepoint(Savepoint::Undo).is_err(),
            (true, false) => false,
            (false, _) => connection.rollback().is_err(),
        });
        (self.begun, self.rows, self.failure) = (false, 0, None);
        self.savepoints.clear();
    }

    /// Leaves only what the journal holds.
    fn start_over(&mut self) -> Result<()> {
        self.roll_back();
        if self.journal.len() == 0 {
            return Ok(());
        }
        match self.replay() {
            // Some drivers roll back a lost connection without complaint.
            Err(_) if !self.joined => {
                self.line = None;
                self.replay()
            }
            replayed => replayed,
        }
    }

    fn replay(&mut self) -> Result<()> {
        self.line()?;
        self.line.as_mut().map_or(Ok(()), |line| self.journal.replay(&mut *line.connection))
    }

    /// Undoes everything, and then commits what the `kept` steps did.
    pub fn abort(&mut self, kept: &[Owner]) -> Result<()> {
        self.journal.retain(kept);
        let mut redo = || self.start_over().and_then(|()| self.commit());
        redo().inspect_err(|_| self.roll_back())
    }
}
