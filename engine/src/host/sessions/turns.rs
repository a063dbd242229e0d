//! Something that one borrower has at a time. They get it in the order in which they asked, so none starves.

use std::collections::VecDeque;
use std::thread::{self, ThreadId};
use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};
use samovar_plugin_api::{Error, Result};

use crate::host::Owner;

/// How often one that waits thinks again.
const PATIENCE: Duration = Duration::from_millis(50);

pub type Ticket = u64;

#[derive(Default)]
pub struct Turns {
    queue: Mutex<Queue>,
    changed: Condvar,
}

#[derive(Default)]
struct Queue {
    /// With the thread that last used it. A step may ask from several threads, and then waits like any other.
    holder: Option<(Ticket, Owner, ThreadId)>,
    waiting: VecDeque<Ticket>,
    issued: Ticket,
}

impl Turns {
    /// Waits for a turn. Now and then it asks `seize` whether to end the holder's, or with an error, to give up.
    pub fn take(&self, owner: Owner, seize: &dyn Fn() -> Result<bool>) -> Result<Ticket> {
        let (mut queue, thread) = (self.queue.lock(), thread::current().id());
        if queue.holder.is_some_and(|(_, holder, on)| (holder, on) == (owner, thread)) {
            let error = Error::new("the step asks for a database session that it already holds");
            return Err(error.with_help("this is a bug in the step, which must let go of the first"));
        }
        queue.issued += 1;
        let ticket = queue.issued;
        queue.waiting.push_back(ticket);
        let outcome = loop {
            let is_next = queue.waiting.front() == Some(&ticket);
            if is_next && queue.holder.is_none() {
                break Ok(ticket);
            }
            let holder = queue.holder;
            if self.changed.wait_for(&mut queue, PATIENCE).timed_out() {
                match MutexGuard::unlocked(&mut queue, seize) {
                    Ok(true) if is_next && queue.holder == holder => break Ok(ticket),
                    Ok(_) => {}
                    Err(error) => break Err(error),
                }
            }
        };
        queue.waiting.retain(|waiting| *waiting != ticket);
        if outcome.is_ok() {
            queue.holder = Some((ticket, owner, thread));
        }
        outcome
    }

    /// Whether it is still this ticket's turn.
    pub fn confirm(&self, ticket: Ticket) -> bool {
        let mut queue = self.queue.lock();
        let holder = queue.holder.as_mut().filter(|(holder, ..)| *holder == ticket);
        holder.map(|(.., on)| *on = thread::current().id()).is_some()
    }

    pub fn end(&self, ticket: Ticket) {
        self.queue.lock().holder.take_if(|(holder, ..)| *holder == ticket);
        self.changed.notify_all();
    }

    pub fn is_awaited(&self) -> bool {
        !self.queue.lock().waiting.is_empty()
    }
}
