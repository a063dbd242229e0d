//! Ends the statement that a connection is busy with, which takes a second connection.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use mysql::prelude::Queryable;
use parking_lot::Mutex;
use samovar_plugin_api::{Error, Result};

use crate::connect::connect;
use crate::settings::Settings;

/// The rest of a result is read for this long before the query is ended by force.
const PATIENCE: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, PartialEq)]
enum State {
    Idle,
    Busy,
    Interrupted,
}

pub struct Stopper {
    settings: Settings,
    connection: u32,
    state: Mutex<State>,
}

impl Stopper {
    pub fn new(settings: &Settings, connection: u32) -> Arc<Self> {
        Arc::new(Self { settings: settings.clone(), connection, state: Mutex::new(State::Idle) })
    }

    /// Runs a call that may be interrupted.
    pub fn during<T>(&self, call: impl FnOnce() -> Result<T>) -> Result<T> {
        *self.state.lock() = State::Busy;
        let outcome = call();
        // A statement that is ended may well succeed, as `SELECT SLEEP(9)` does.
        let checked = self.check();
        *self.state.lock() = State::Idle;
        checked.and(outcome)
    }

    pub fn check(&self) -> Result<()> {
        if *self.state.lock() == State::Interrupted { Err(Error::new("the statement was interrupted")) } else { Ok(()) }
    }

    pub fn interrupt(self: &Arc<Self>) {
        let mut state = self.state.lock();
        if *state == State::Busy {
            *state = State::Interrupted;
            let this = self.clone();
            // Without a thread, the call still fails after its present statement.
            let _ = thread::Builder::new().spawn(move || this.kill(|state| state == State::Interrupted));
        }
    }

    /// Kills statements for as long as the state is `wanted`. The lock keeps a later call from being hit.
    fn kill(&self, wanted: impl Fn(State) -> bool) {
        let Ok(mut second) = connect(&self.settings) else { return };
        loop {
            let state = self.state.lock();
            if !wanted(*state) || second.query_drop(format!("KILL QUERY {}", self.connection)).is_err() {
                return;
            }
            drop(state);
            thread::sleep(PATIENCE);
        }
    }

    /// Runs `drain`, which reads a result that nobody wants, and ends the query if that takes long.
    pub fn hurry(&self, drain: impl FnOnce()) {
        let (drained, waiting) = mpsc::channel::<()>();
        thread::scope(|scope| {
            let _ = thread::Builder::new().spawn_scoped(scope, move || {
                if waiting.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
                    self.kill(|_| waiting.try_recv() == Err(mpsc::TryRecvError::Empty));
                }
            });
            drain();
            drop(drained);
        });
    }
}
