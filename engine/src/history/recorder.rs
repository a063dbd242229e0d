//! Records a run. The run's threads only make notes in memory, and a thread beside them does all that touches the disk.

use std::io;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use samovar_plugin_api::LogLevel;
use serde_json::value::RawValue;

use super::live::{self, Live, Note};
use super::phases::Phases;
use super::record::kept;
use super::store::{Store, Trouble};
use super::{History, Line, Lines, Record, Run, Status};
use crate::events::{Event, Span, Subject};
use crate::job::Checkpoint;
use crate::secrets;

/// How often the thread looks at a run that logs nothing.
const TICK: Duration = Duration::from_millis(50);
/// How often the whole record is written: ten times in its age, within these limits.
const REWRITE: (Duration, Duration) = (Duration::from_millis(200), Duration::from_secs(5));
/// The thread rests this many times as long as it has worked, so that a flood of messages takes no core from the run.
const REST: u32 = 10;
/// How long a run that has ended waits for a disk that does not answer, and then for the database.
const DISK_WAIT: Duration = Duration::from_secs(1);
const DATABASE_WAIT: Duration = Duration::from_millis(250);
/// How many records that others left behind one run moves to the database.
const ADOPTED: usize = 16;
/// While the database takes none, no more than this many are left behind.
const MAX_LEFT: usize = 1000;
const CHECKPOINT_BYTES: usize = 64 << 20;

pub struct Recorder {
    notes: Notes,
    /// Hears when the record is safe, and is closed when the thread is done.
    saved: Receiver<()>,
}

/// Takes what is to be recorded, from any thread.
#[derive(Clone)]
pub struct Notes(Arc<(Mutex<State>, Condvar)>);

struct State {
    run: Run,
    start: Instant,
    phases: Phases,
    log: Lines,
    checkpoint: Option<Box<RawValue>>,
}

impl Recorder {
    /// Never fails: a run that cannot be recorded goes on without. With no history, the notes are only for watching.
    pub fn start(history: Option<History>, run: Run) -> Self {
        let start = Instant::now();
        let state = State { run, start, phases: Phases::new(start), log: Lines::default(), checkpoint: None };
        let (notes, (save, saved)) = (Notes(Arc::new((Mutex::new(state), Condvar::new()))), channel());
        if let Some(history) = history {
            let followed = notes.clone();
            let _ = std::thread::Builder::new().name("history".into()).spawn(move || followed.write(&history, &save));
        }
        Self { notes, saved }
    }

    pub fn notes(&self) -> Notes {
        self.notes.clone()
    }

    /// Ends the record, as a success unless there is an `error`, and tells whether the run can be resumed from it.
    pub fn finish(self, error: Option<&str>, checkpoint: Option<&Checkpoint>) -> bool {
        let checkpoint = checkpoint.and_then(|checkpoint| serde_json::value::to_raw_value(checkpoint).ok());
        let checkpoint = checkpoint.filter(|json| json.get().len() <= CHECKPOINT_BYTES);
        let has_checkpoint = checkpoint.is_some();
        self.notes.end(|state| {
            (state.run.error, state.checkpoint) = (error.map(kept), checkpoint);
            if error.is_none() { Status::Succeeded } else { Status::Failed }
        });
        let is_saved = self.saved.recv_timeout(DISK_WAIT * if has_checkpoint { 10 } else { 1 }).is_ok();
        let _ = self.saved.recv_timeout(DATABASE_WAIT);
        is_saved && has_checkpoint
    }
}

impl Drop for Recorder {
    /// A run that was never finished has crashed.
    fn drop(&mut self) {
        self.notes.end(|_| Status::Killed);
    }
}

impl Notes {
    pub fn log(&self, level: LogLevel, source: &str, message: &str) {
        let (line, (state, news)) = (Line::new(level, source, message), &*self.0);
        state.lock().log.add(line, 0);
        news.notify_one();
    }

    /// The run and its phases as they are now, without its log.
    pub fn figures(&self) -> Record {
        let mut state = self.0.0.lock();
        state.phases.sample();
        state.run.blank();
        state.phases.blank();
        state.figures()
    }

    pub fn event(&self, span: &Span, event: &Event) {
        let mut state = self.0.0.lock();
        if let (Subject::File(kind, _), None) = (&span.subject, state.run.kind) {
            (state.run.kind, state.run.name) = (Some(*kind), kept(&span.name));
        }
        state.phases.note(span, event);
    }

    fn end(&self, ending: impl FnOnce(&mut State) -> Status) {
        let mut state = self.0.0.lock();
        if state.run.status == Status::Running {
            (state.run.status, state.run.seconds) = (ending(&mut state), state.start.elapsed().as_secs_f64());
            self.0.1.notify_one();
        }
    }

    /// The life of the thread.
    fn write(&self, history: &History, saved: &Sender<()>) -> io::Result<()> {
        let (folder, id) = (&history.folder, self.0.0.lock().run.id.clone());
        let mut writer = Writer::new(Live::create(folder, &id)?);
        writer.catch_up(self);
        // Opened while the run works, so that its end has the least to wait for.
        let mut store = match Store::open(folder) {
            Err(Trouble::Newer(_)) => {
                live::remove(folder, &id);
                return Ok(());
            }
            opened => opened.ok(),
        };
        let mut rest = Duration::ZERO;
        while self.await_news(rest, writer.lines) {
            let start = Instant::now();
            // The file may be replaced or removed while a long run goes on.
            store.take_if(|_| writer.start.elapsed() > TICK);
            writer.catch_up(self);
            rest = (start.elapsed() * REST).min(REWRITE.0);
        }
        let (record, is_saved) = writer.finish(self);
        let _ = is_saved.then(|| saved.send(()));

        let mut records = vec![record];
        for id in live::ids(folder).filter(|other| *other != id && !live::is_held(folder, other)).take(ADOPTED) {
            match live::read(folder, &id) {
                Some(record) if record.run.id == id && record.run.status != Status::Running => records.push(record),
                None if live::is_stale(folder, &id) => live::remove(folder, &id),
                _ => {}
            }
        }
        // The limit on runs removes those that were added first.
        records.rotate_left(1);
        if Store::keep(store, history, &records).is_ok() {
            records.iter().for_each(|record| live::remove(folder, &record.run.id));
            let _ = (!is_saved).then(|| saved.send(()));
        } else if !is_saved || live::ids(folder).count() > MAX_LEFT {
            // What is there would pass for a run that was killed.
            live::remove(folder, &id);
        }
        Ok(())
    }

    /// Rests, and then waits a tick or until there are more lines than were `written`. False once the run has ended.
    fn await_news(&self, rest: Duration, written: u64) -> bool {
        let (mut state, news) = (self.0.0.lock(), &self.0.1);
        let runs = |state: &mut State| state.run.status == Status::Running;
        news.wait_while_for(&mut state, runs, rest);
        news.wait_while_for(&mut state, |state| runs(state) && state.log.count() == written, TICK);
        runs(&mut state)
    }
}

/// Keeps the run's own file up to date.
struct Writer {
    live: Live,
    start: Instant,
    /// When to write the whole record again.
    due: Instant,
    /// How many lines were written, and how many secrets were known then.
    lines: u64,
    secrets: usize,
}

impl Writer {
    fn new(live: Live) -> Self {
        Self { live, start: Instant::now(), due: Instant::now(), lines: 0, secrets: 0 }
    }

    /// Blanks the record anew if more secrets are known, and tells whether that was so.
    fn blank(&mut self, state: &mut State) -> bool {
        let known = secrets::count();
        let is_news = std::mem::replace(&mut self.secrets, known) != known;
        if is_news {
            state.run.blank();
            state.phases.blank();
            state.log.blank();
        }
        is_news
    }

    /// What fails, as on a full disk, is made up for when the whole record is next written.
    fn catch_up(&mut self, notes: &Notes) {
        let mut state = notes.0.0.lock();
        state.phases.sample();
        let written = std::mem::replace(&mut self.lines, state.log.count());
        if self.blank(&mut state) || Instant::now() >= self.due {
            let record = state.record();
            drop(state);
            let _ = self.live.replace(&record);
            self.due = Instant::now() + (self.start.elapsed() / 10).clamp(REWRITE.0, REWRITE.1);
        } else {
            let lines = state.log.after(written);
            drop(state);
            let _ = self.live.append(lines.into_iter().map(Note::Line));
        }
    }

    /// The final record, and whether the file has it.
    fn finish(&mut self, notes: &Notes) -> (Record, bool) {
        let mut state = notes.0.0.lock();
        let (has_secrets, record) = (self.blank(&mut state), state.record());
        drop(state);
        // Some file systems write a file out when it replaces another, so this appends if it can.
        let is_saved =
            !has_secrets && self.live.append([Note::of(&record)]).is_ok() || self.live.replace(&record).is_ok();
        (record, is_saved)
    }
}

impl State {
    fn record(&self) -> Record {
        Record { log: self.log.clone(), checkpoint: self.checkpoint.clone(), ..self.figures() }
    }

    fn figures(&self) -> Record {
        let seconds =
            if self.run.status == Status::Running { self.start.elapsed().as_secs_f64() } else { self.run.seconds };
        Record {
            run: Run { seconds, ..self.run.clone() },
            phases: self.phases.all.clone(),
            phases_left_out: self.phases.left_out,
            ..Record::default()
        }
    }
}
