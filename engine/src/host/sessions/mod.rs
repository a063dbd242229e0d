//! A run has one session and one transaction for each database, which its steps and child runs borrow in turns.
//!
//! `turns` keeps the order, a `lease` is a step's turn, and the `transaction` knows whether it can still be committed.

mod journal;
mod lease;
mod spares;
mod transaction;
mod turns;
mod watch;

#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::num::NonZero;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use parking_lot::Mutex;
use samovar_plugin_api::database::Session;
use samovar_plugin_api::{Error, Result};

use self::journal::Journal;
use self::lease::Lease;
pub use self::spares::Spares;
use self::transaction::Transaction;
use self::turns::{Ticket, Turns};
use super::Owner;
use super::connections::Resolved;
use super::memory::Budget;
use super::stop::Stop;
use super::temporary::Temporary;
use crate::events::{Events, Subject};

/// The step copy that asks for a session.
#[derive(Clone, Default)]
pub struct Borrower {
    pub owner: Owner,
    pub step: Arc<str>,
    /// What it writes survives a failure of the run.
    pub kept: bool,
    /// Set when it fails only because something else has, so that its error is not the one to report.
    pub hindered: Arc<AtomicBool>,
}

/// What the sessions of a run work with.
#[derive(Clone)]
pub struct Terms {
    pub writable: bool,
    pub commit_every: Option<NonZero<u64>>,
    pub stop: Arc<Stop>,
    pub memory: Arc<Budget>,
    pub temporary: Arc<Temporary>,
    pub events: Events,
    /// The sessions of the run that called this one, and the step that did.
    pub caller: Option<(Arc<Sessions>, Borrower)>,
    pub spares: Option<Spares>,
}

pub struct Sessions {
    terms: Terms,
    /// By the identity that their drivers give them.
    slots: Mutex<IndexMap<String, Arc<Slot>>>,
    /// The databases that the run's steps are going to write.
    written: Mutex<HashSet<String>>,
    /// Child runs that use databases go one at a time, or two might each hold a session that the other needs.
    children: Turns,
    /// This run's turn among its caller's children.
    as_child: Mutex<Option<Ticket>>,
    /// Why a turn that was a transaction of its own could not be committed.
    uncommitted: Arc<OnceLock<Error>>,
}

struct Slot {
    turns: Turns,
    /// Locked for the length of a call.
    transaction: Mutex<Transaction>,
    /// The step that has or last had its turn.
    user: Mutex<Arc<str>>,
}

/// The right to use a slot, until this is dropped.
struct Turn {
    slot: Arc<Slot>,
    ticket: Ticket,
    borrower: Borrower,
}

impl Drop for Turn {
    fn drop(&mut self) {
        if self.slot.turns.confirm(self.ticket) {
            self.slot.transaction.lock().settle(&self.borrower.step);
            self.slot.turns.end(self.ticket);
        }
    }
}

impl Slot {
    /// Waits for a turn. Whenever `ending` says so, a step that only sits on the session loses it.
    fn turn(self: &Arc<Self>, borrower: &Borrower, ending: &dyn Fn() -> bool) -> Result<Turn> {
        let is_idle = || self.transaction.try_lock().is_some_and(|transaction| !transaction.away);
        let ticket = self.turns.take(borrower.owner, &|| Ok(ending() && is_idle()))?;
        let before = std::mem::replace(&mut *self.user.lock(), borrower.step.clone());
        self.transaction.lock().settle(&before);
        Ok(Turn { slot: self.clone(), ticket, borrower: borrower.clone() })
    }
}

impl Sessions {
    pub fn new(terms: Terms) -> Self {
        let (slots, written, children, as_child, uncommitted) = Default::default();
        Self { terms, slots, written, children, as_child, uncommitted }
    }

    /// Says that a step is going to write to a database, so that child runs join the transaction from the start.
    pub fn expect_writes(&self, identities: impl IntoIterator<Item = String>) {
        self.written.lock().extend(identities);
    }

    pub fn has_writers(&self) -> bool {
        !self.written.lock().is_empty()
    }

    /// Waits until the session is free.
    pub fn lend(&self, resolved: &Arc<Resolved>, borrower: &Borrower) -> Result<Box<dyn Session>> {
        let (stop, events) = (self.terms.stop.clone(), self.terms.events.clone());
        Ok(Box::new(Lease { turn: self.turn(resolved, borrower)?, stop, events, alone: None }))
    }

    /// Lends a session whose work is committed when it is dropped, as to a job's entry.
    pub fn lend_alone(&self, resolved: &Arc<Resolved>, borrower: &Borrower) -> Result<Box<dyn Session>> {
        self.check_alone()?;
        let (stop, events, alone) = (self.terms.stop.clone(), self.terms.events.clone(), self.uncommitted.clone());
        // With no transaction to share, two names for one database keep their own users and passwords.
        let key = if self.terms.caller.is_some() { &resolved.profile.identity } else { resolved.name() };
        Ok(Box::new(Lease { turn: self.turn_at(key, resolved, borrower)?, stop, events, alone: Some(alone) }))
    }

    /// Fails if such a commit has.
    pub fn check_alone(&self) -> Result<()> {
        self.uncommitted.get().cloned().map_or(Ok(()), Err)
    }

    fn turn(&self, resolved: &Arc<Resolved>, borrower: &Borrower) -> Result<Turn> {
        self.turn_at(&resolved.profile.identity, resolved, borrower)
    }

    fn turn_at(&self, key: &str, resolved: &Arc<Resolved>, borrower: &Borrower) -> Result<Turn> {
        let (terms, identity) = (&self.terms, &resolved.profile.identity);
        let new = || {
            let journal = Journal::new(terms.memory.clone(), terms.temporary.clone());
            let transaction =
                Mutex::new(Transaction::new(resolved.clone(), terms.writable, journal, terms.spares.clone()));
            Arc::new(Slot { turns: Turns::default(), transaction, user: Mutex::default() })
        };
        let slot = self.slots.lock().entry(key.to_owned()).or_insert_with(new).clone();
        let turn = slot.turn(borrower, &|| terms.stop.is_due())?;
        let mut transaction = slot.transaction.lock();
        if let Some((caller, step)) = terms.caller.as_ref().filter(|_| transaction.caller.is_none()) {
            let mut as_child = self.as_child.lock();
            if as_child.is_none() {
                *as_child = Some(caller.children.take(step.owner, &|| Ok(false))?);
            }
            drop(as_child);
            let writes = caller.written.lock().contains(identity);
            transaction.borrow(caller.turn(resolved, step)?, writes);
        }
        transaction.resume(borrower.kept).inspect_err(|_| borrower.hindered.store(!borrower.kept, Relaxed))?;
        if let Some(rows) = terms.commit_every.filter(|_| !terms.stop.is_near()) {
            transaction.commit_piece(rows.get())?;
        }
        if !transaction.find_line() {
            terms.events.timed(Subject::Connect, &borrower.step, || transaction.line().map(drop))?;
        }
        transaction.line()?;
        drop(transaction);
        Ok(turn)
    }

    pub fn is_awaited(&self, resolved: &Resolved) -> bool {
        self.slots.lock().get(&resolved.profile.identity).is_some_and(|slot| slot.turns.is_awaited())
    }

    /// The last turn at each session, with the name of its database.
    fn take_all(&self) -> Vec<(String, Turn)> {
        let (slots, nobody) = (self.slots.lock().clone(), Borrower { owner: Owner::MAX, ..Borrower::default() });
        slots.into_iter().filter_map(|(name, slot)| Some((name, slot.turn(&nobody, &|| true).ok()?))).collect()
    }

    /// Commits all, and returns the names of those that were written. No protocol spans databases, so one may fail
    /// after another has succeeded.
    pub fn commit(&self) -> Result<Vec<String>> {
        let (all, mut committed) = (self.take_all(), Vec::new());
        all.iter().try_for_each(|(_, turn)| turn.slot.transaction.lock().check())?;
        for (name, turn) in &all {
            let mut transaction = turn.slot.transaction.lock();
            let is_final = transaction.changed && !transaction.joined;
            transaction.commit().map_err(|mut error| {
                error.message = format!("cannot commit to {name}: {}", error.message);
                if all.len() > 1 { after_commits(error, &committed) } else { error }
            })?;
            committed.extend(is_final.then(|| name.clone()));
        }
        Ok(committed)
    }

    /// Undoes everything, and then does again what the `kept` steps did. The error also tells what could not be undone.
    pub fn roll_back(&self, kept: &[Owner]) -> Result<()> {
        let mut errors = Vec::new();
        for (name, turn) in self.take_all() {
            let mut transaction = turn.slot.transaction.lock();
            if let Err(mut error) = transaction.abort(kept) {
                error.message = format!("cannot keep the rows that were set aside in {name}: {}", error.message);
                errors.push(error);
            }
            if transaction.committed_rows > 0 {
                let error = Error::new(format!("rows that stay committed in {name}: {}", transaction.committed_rows));
                errors.push(error.with_help("without `commit-every`, a run that fails changes no table"));
            }
        }
        Error::all(errors).map_or(Ok(()), Err)
    }

    pub fn close(&self) {
        self.take_all().iter().for_each(|(_, turn)| turn.slot.transaction.lock().close());
        self.slots.lock().clear();
        if let Some(((caller, _), ticket)) = self.terms.caller.as_ref().zip(self.as_child.lock().take()) {
            caller.children.end(ticket);
        }
    }
}

/// Adds to an error which databases have their changes all the same.
pub fn after_commits(error: Error, committed: &[String]) -> Error {
    match committed {
        [] => error.with_help("no database was committed"),
        names => error.with_help(format!("already committed, and not undone: {}", names.join(", "))),
    }
}
