//! The real clock, and a process for each run: one that crashes takes no other along, and each reads its file anew.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use jiff::Timestamp;
use samovar_plugin_api::{Error, Result};

use super::agenda::{Clock, Happening, Launcher};
use crate::signals::on_each_interrupt;

/// A wait does not count the time that the machine sleeps, so the clock on the wall is read this often.
const LONGEST_WAIT: Duration = Duration::from_secs(1);
/// How often a process is asked whether it has ended. To wait for it would leave no safe way to signal it.
const POLL: Duration = Duration::from_millis(20);
/// How long the end of a run waits for its last messages. A program that it left behind may keep the pipe open.
const LAST_WORDS: Duration = Duration::from_millis(500);
/// A longer line is passed on in pieces.
const LINE_BYTES: u64 = 1 << 20;

pub struct WallClock(Receiver<Happening>);

pub struct Processes {
    runs: Vec<Run>,
    happenings: Sender<Happening>,
}

pub struct Run {
    command: Command,
    /// Takes each line of the run's standard error.
    say: Arc<dyn Fn(&str) + Send + Sync>,
    child: Option<Arc<Mutex<Child>>>,
}

/// From now on, signals are the clock's to report.
pub fn take_over(runs: Vec<Run>) -> Result<(WallClock, Processes)> {
    let (happenings, heard) = channel();
    let signals = happenings.clone();
    on_each_interrupt(move || drop(signals.send(Happening::Signal)))
        .map_err(|cause| Error::new(format!("cannot listen for signals: {cause}")))?;
    Ok((WallClock(heard), Processes { runs, happenings }))
}

impl Clock for WallClock {
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    fn wait(&mut self, limit: Option<Timestamp>) -> Option<Happening> {
        let left = limit.map(|limit| Duration::try_from(limit.duration_since(self.now())).unwrap_or_default());
        self.0.recv_timeout(left.unwrap_or(LONGEST_WAIT).min(LONGEST_WAIT)).ok()
    }
}

impl Run {
    pub fn new(mut command: Command, say: impl Fn(&str) + Send + Sync + 'static) -> Self {
        command.stdin(Stdio::null()).stderr(Stdio::piped());
        // So that a Ctrl-C reaches the scheduler alone, and a kill also reaches what the run has started.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        Self { command, say: Arc::new(say), child: None }
    }

    /// Only while the process is not reaped, after which its id may be another's.
    fn if_alive(&self, act: impl FnOnce(&mut Child)) {
        if let Some(mut child) = self.child.as_ref().map(|child| child.lock().unwrap_or_else(PoisonError::into_inner))
            && matches!(child.try_wait(), Ok(None))
        {
            act(&mut child);
        }
    }
}

impl Launcher for Processes {
    fn start(&mut self, file: usize) -> Result<(), String> {
        let run = &mut self.runs[file];
        let mut child = run.command.spawn().map_err(|cause| format!("as its process cannot start: {cause}"))?;
        let (messages, say) = (child.stderr.take(), run.say.clone());
        let (talking, silent) = channel::<()>();
        thread::spawn(move || {
            messages.into_iter().for_each(|messages| each_line(messages, &*say));
            drop(talking);
        });
        let (child, happenings) = (run.child.insert(Arc::new(Mutex::new(child))).clone(), self.happenings.clone());
        thread::spawn(move || {
            let result = loop {
                thread::sleep(POLL);
                match child.lock().unwrap_or_else(PoisonError::into_inner).try_wait() {
                    Ok(None) => {}
                    Ok(Some(status)) => break verdict(status),
                    Err(cause) => break Err(format!("as its process is lost: {cause}")),
                }
            };
            let _ = silent.recv_timeout(LAST_WORDS);
            let _ = happenings.send(Happening::Ended(file, result));
        });
        Ok(())
    }

    fn stop(&mut self, file: usize) {
        self.runs[file].if_alive(|child| signal(child, false));
    }

    fn kill(&mut self, file: usize) {
        self.runs[file].if_alive(|child| signal(child, true));
    }
}

#[cfg(unix)]
fn signal(child: &mut Child, kills: bool) {
    use nix::sys::signal::{Signal, kill, killpg};

    let id = nix::unistd::Pid::from_raw(child.id().cast_signed());
    let _ = if kills { killpg(id, Signal::SIGKILL) } else { kill(id, Signal::SIGTERM) };
}

#[cfg(not(unix))]
fn signal(child: &mut Child, _: bool) {
    let _ = child.kill();
}

fn verdict(status: ExitStatus) -> Result<(), String> {
    match status.code() {
        Some(0) => Ok(()),
        Some(code) => Err(format!("with exit status {code}")),
        None => Err(format!("by {status}")),
    }
}

fn each_line(source: impl Read, take: &dyn Fn(&str)) {
    let (mut source, mut line) = (BufReader::new(source), Vec::new());
    while source.by_ref().take(LINE_BYTES).read_until(b'\n', &mut line).is_ok_and(|count| count > 0) {
        take(String::from_utf8_lossy(&line).trim_end());
        line.clear();
    }
}
