//! Turns a result that a driver pushes into one that the engine pulls, with a thread and a short queue in between.
//!
//! The thread holds the session while the query lasts. When another step wants it, the thread no longer waits for room
//! in the queue, but reads the rest into a file and lets go. So the rows are always those of the query's beginning.

use std::collections::{HashMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use samovar_plugin_api::database::{Session, Sink};
use samovar_plugin_api::{Batch, Error, Output, Result, Rows, Source, Split};
use samovar_sql::{Database, Receiving};
use samovar_toolkit::spill::{SpillFile, Spilled};

/// How many batches wait in memory.
const AHEAD: usize = 8;
/// How often a thread that waits for room looks whether the session is wanted.
const PATIENCE: Duration = Duration::from_millis(2);

pub struct Stream {
    queue: Arc<Queue>,
    receiving: Receiving,
    /// The batches of the splits that were handed out and are not read yet.
    handed_out: Mutex<HashMap<u64, Waiting>>,
    thread: Option<JoinHandle<()>>,
}

#[derive(Default)]
struct Queue {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    waiting: VecDeque<Waiting>,
    /// How the query ended.
    outcome: Option<Result<()>>,
    unwanted: bool,
}

enum Waiting {
    Held(Batch),
    Spilled(Arc<SpillFile>, Spilled),
}

impl Stream {
    /// Takes the session before it returns, so the query comes before whatever the next steps do when they start.
    pub fn start(
        database: Database,
        receiving: Receiving,
        query: impl FnOnce(&mut dyn Session, Sink) -> Result<()> + Send + 'static,
    ) -> Result<Self> {
        let (mut session, queue) = (database.session()?, Arc::new(Queue::default()));
        let filled = queue.clone();
        let fill = move || {
            let mut file = None;
            let outcome = catch_unwind(AssertUnwindSafe(|| {
                query(&mut *session, &mut |batch| filled.push(batch, &database, &mut file))
            }));
            drop(session);
            filled.state.lock().outcome = Some(outcome.unwrap_or_else(|_| Err(Error::new("the driver crashed"))));
            filled.changed.notify_all();
        };
        let thread = std::thread::Builder::new().name("table-input".into()).spawn(fill);
        let thread = thread.map_err(|cause| Error::new(format!("cannot start a thread for the query: {cause}")))?;
        Ok(Self { queue, receiving, handed_out: Mutex::default(), thread: Some(thread) })
    }
}

impl Queue {
    /// Says whether more batches are wanted.
    fn push(&self, batch: Batch, database: &Database, file: &mut Option<Arc<SpillFile>>) -> Result<bool> {
        let host = &database.host;
        let has_room = loop {
            let (awaited, cancelled) = (host.database_awaited(&database.name), host.cancelled());
            let mut state = self.state.lock();
            if state.unwanted {
                return Ok(false);
            } else if cancelled {
                return Err(Error::new("the run was stopped"));
            } else if state.waiting.len() < AHEAD || awaited {
                break state.waiting.len() < AHEAD;
            }
            self.changed.wait_for(&mut state, PATIENCE);
        };
        let waiting = if has_room {
            Waiting::Held(batch)
        } else {
            let file = match file {
                Some(file) => file,
                none => none.insert(Arc::new(SpillFile::create(host.temporary_path()?)?)),
            };
            Waiting::Spilled(file.clone(), file.write(&batch)?)
        };
        self.state.lock().waiting.push_back(waiting);
        self.changed.notify_all();
        Ok(true)
    }

    fn pop(&self) -> Result<Option<Waiting>> {
        let mut state = self.state.lock();
        self.changed.wait_while(&mut state, |state| state.waiting.is_empty() && state.outcome.is_none());
        self.changed.notify_all();
        match (state.waiting.pop_front(), &state.outcome) {
            (None, Some(Err(error))) => Err(error.clone()),
            (next, _) => Ok(next),
        }
    }
}

impl Source for Stream {
    fn split(&self, number: u64) -> Result<Option<Split>> {
        let Some(next) = self.queue.pop()? else { return Ok(None) };
        self.handed_out.lock().insert(number, next);
        Ok(Some(Split { number, ..Split::default() }))
    }

    fn read(&self, split: Split, out: &mut Output) -> Result<()> {
        let waiting = self.handed_out.lock().remove(&split.number);
        let batch = match waiting.ok_or_else(|| Error::new("a split was read twice"))? {
            Waiting::Held(batch) => batch,
            Waiting::Spilled(file, place) => file.read(&place)?,
        };
        let mut rows = Rows::new(batch.len);
        for index in 0..self.receiving.fields.len() {
            rows.set(index, self.receiving.column(index, batch.column(index)?));
        }
        out.emit(rows);
        Ok(())
    }
}

/// Ends the query, so that the session is free once the step is gone.
impl Drop for Stream {
    fn drop(&mut self) {
        self.queue.state.lock().unwanted = true;
        self.queue.changed.notify_all();
        drop(self.thread.take().map(JoinHandle::join));
    }
}
