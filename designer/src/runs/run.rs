//! One run as the server knows it: its process, and what that has said so far.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, Command, ExitStatus};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use samovar_designer_api::{Problem, RunProgress, RunStatus};
use samovar_engine::history::{self, Line, Record, Time};
use samovar_plugin_api::{Error, LogLevel, Result};

use super::messages::{Ending, Log, MARK, Order, Update};
use super::shown;

/// How long a call for progress waits for the end, so that a short run is answered once.
const PATIENCE: Duration = Duration::from_millis(120);
const PRINTED_LINES: usize = 10_000;
const PRINTED_LINE_BYTES: u64 = 64 << 10;
const UPDATE_BYTES: u64 = 256 << 20;
/// How many of its last lines on standard error explain a process that ends before its run does.
const LAST_WORDS: usize = 20;

pub struct Run {
    pub handle: String,
    /// That of the document.
    pub path: String,
    process: Mutex<Child>,
    state: Mutex<State>,
    ended: Condvar,
}

struct State {
    status: RunStatus,
    figures: Record,
    log: Log,
    problems: Vec<Problem>,
}

impl State {
    fn has_ended(&self) -> bool {
        !matches!(self.status, RunStatus::Running | RunStatus::Stopping)
    }
}

impl Run {
    pub fn start(path: String, mut command: Command, order: Order) -> Result<Arc<Self>> {
        let order = serde_json::to_vec(&order).map_err(Error::new)?;
        let mut process = command.spawn().map_err(|cause| Error::new(format!("cannot start the run: {cause}")))?;
        let (input, printed, said) = (process.stdin.take(), process.stdout.take(), process.stderr.take());
        let figures = Record { run: history::Run { started: Time::now(), ..Default::default() }, ..Record::default() };
        let state = Mutex::new(State { status: RunStatus::Running, figures, log: Log::default(), problems: vec![] });
        let handle = uuid::Uuid::new_v4().to_string();
        let run = Arc::new(Self { handle, path, process: Mutex::new(process), state, ended: Condvar::new() });
        let followed = run.clone();
        std::thread::spawn(move || {
            let start = Instant::now();
            let last = std::thread::scope(|scope| {
                // A process that takes no order has ended, and says why.
                scope.spawn(|| input.map(|mut input| input.write_all(&order)));
                scope.spawn(|| printed.map(|printed| followed.take_printed(printed)));
                said.map(|said| followed.take_updates(said))
            });
            followed.end(last.unwrap_or(Err(String::new())), start);
        });
        Ok(run)
    }

    pub fn has_ended(&self) -> bool {
        self.state.lock().has_ended()
    }

    pub fn progress(&self, after: u64) -> RunProgress {
        let mut state = self.state.lock();
        self.ended.wait_while_for(&mut state, |state| !state.has_ended(), PATIENCE);
        let mut progress = shown::progress(&state.figures, state.log.after(after));
        (progress.run.status, progress.problems) = (state.status, state.problems.clone());
        progress
    }

    pub fn stop(&self) {
        let (mut state, mut process) = (self.state.lock(), self.process.lock());
        // Once it has been waited for, its id may be another's.
        if state.has_ended() || !matches!(process.try_wait(), Ok(None)) {
            return;
        }
        if std::mem::replace(&mut state.status, RunStatus::Stopping) == RunStatus::Stopping || !interrupt(&process) {
            let _ = process.kill();
        }
    }

    /// Logs what steps write to standard output.
    fn take_printed(&self, printed: impl Read) {
        let mut printed = BufReader::new(printed);
        let say = |level, text: &str| {
            let line = Line::new(level, "standard output", text);
            self.state.lock().log.add(line, 0);
        };
        lines(&mut printed, PRINTED_LINE_BYTES).take(PRINTED_LINES).for_each(|line| say(LogLevel::Info, &line));
        if printed.fill_buf().is_ok_and(|more| !more.is_empty()) {
            say(LogLevel::Warning, &format!("only the first {PRINTED_LINES} lines are shown"));
            let _ = io::copy(&mut printed, &mut io::sink());
        }
    }

    /// Gives the run's ending, or else the last words of its process.
    fn take_updates(&self, said: impl Read) -> Result<Ending, String> {
        let (mut ending, mut words, mut number) = (None, VecDeque::new(), 0);
        for line in lines(&mut BufReader::new(said), UPDATE_BYTES) {
            let marked = line.rsplit_once(MARK);
            let update = marked.and_then(|(_, json)| serde_json::from_str::<Update>(json).ok());
            let (text, mut state) = (marked.map_or(&*line, |(text, _)| text), self.state.lock());
            if !text.is_empty() {
                let line = Line::new(LogLevel::Warning, "standard error", text);
                words.push_back(line.message.clone());
                words.drain(..words.len().saturating_sub(LAST_WORDS));
                state.log.add(line, 0);
            }
            let Some(update) = update else { continue };
            for line in update.lines {
                let before = std::mem::replace(&mut number, line.number);
                state.log.add(line, number.saturating_sub(before + 1));
            }
            (state.figures, ending) = (update.figures, ending.or(update.ending));
        }
        ending.ok_or_else(|| Vec::from(words).join("\n"))
    }

    fn end(&self, last: Result<Ending, String>, start: Instant) {
        let exit = self.wait();
        let mut state = self.state.lock();
        let Ending { status, problems } = last.unwrap_or_else(|words| {
            state.figures.run.seconds = start.elapsed().as_secs_f64();
            if state.status == RunStatus::Stopping {
                let has_begun = !state.figures.run.id.is_empty();
                return Ending {
                    status: if has_begun { RunStatus::Killed } else { RunStatus::Stopped },
                    problems: vec![],
                };
            }
            let message = match exit {
                Some(exit) if exit.code() == Some(1) && !words.is_empty() => words.replacen("error: ", "", 1),
                Some(exit) => format!("the run's process has ended before the run did ({exit})\n{words}"),
                None => format!("the run's process is lost\n{words}"),
            };
            let message = message.trim_end().to_owned();
            state.figures.run.error = Some(message.clone());
            Ending { status: RunStatus::Failed, problems: vec![Problem { message, ..Problem::default() }] }
        });
        (state.status, state.problems) = (status, problems);
        self.ended.notify_all();
    }

    /// It leaves the process free to be stopped meanwhile.
    fn wait(&self) -> Option<ExitStatus> {
        loop {
            let exit = self.process.lock().try_wait();
            match exit {
                Ok(None) => std::thread::sleep(Duration::from_millis(2)),
                exit => return exit.ok().flatten(),
            }
        }
    }
}

/// Of a longer line, only the first `most` bytes are given.
fn lines(reader: &mut impl BufRead, most: u64) -> impl Iterator<Item = String> {
    std::iter::from_fn(move || {
        let mut line = Vec::new();
        reader.by_ref().take(most).read_until(b'\n', &mut line).ok().filter(|count| *count > 0)?;
        if !line.ends_with(b"\n") {
            reader.skip_until(b'\n').ok()?;
        }
        Some(String::from_utf8_lossy(&line).trim_end_matches(['\r', '\n']).to_owned())
    })
}

#[cfg(unix)]
fn interrupt(process: &Child) -> bool {
    use nix::sys::signal::{Signal, kill};
    i32::try_from(process.id()).is_ok_and(|id| kill(nix::unistd::Pid::from_raw(id), Signal::SIGTERM).is_ok())
}

#[cfg(not(unix))]
fn interrupt(_process: &Child) -> bool {
    false
}
