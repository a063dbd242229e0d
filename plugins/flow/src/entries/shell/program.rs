//! Runs another program in a process group of its own, and passes on its output line by line.

use std::io::{self, BufRead, BufReader, Read};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

/// How soon it notices that it should stop.
const NAP: Duration = Duration::from_millis(20);
/// How long programs have to tidy up once they are asked to end.
const GRACE: Duration = Duration::from_secs(2);
/// A longer line comes in pieces.
const MAX_LINE: u64 = 64 << 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Stream {
    Output,
    Errors,
}

/// A program that has started. Dropping it ends all that is left of it.
pub struct Program {
    child: Child,
    lines: Receiver<(Stream, String)>,
    status: Option<ExitStatus>,
}

impl Program {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        let child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (sender, lines) = mpsc::sync_channel(256);
        let mut program = Self { child, lines, status: None };
        pass_on(program.child.stdout.take(), Stream::Output, sender.clone())?;
        pass_on(program.child.stderr.take(), Stream::Errors, sender)?;
        Ok(program)
    }

    /// Its exit status, in which 128 and more stand for signals, or `None` if it was `stopped`.
    pub fn finish(mut self, stopped: impl Fn() -> bool, mut hear: impl FnMut(Stream, &str)) -> io::Result<Option<i32>> {
        if let Some(status) = self.follow(stopped, &mut hear)? {
            self.status = Some(status);
            #[cfg(unix)]
            if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
                return Ok(Some(128 + signal));
            }
            return Ok(Some(status.code().unwrap_or(1)));
        }
        self.signal(false);
        let asked = Instant::now();
        self.follow(|| asked.elapsed() > GRACE, &mut hear).map(|_| None)
    }

    /// Waits for the end of the output and then of the process, or until it should `give_up`.
    fn follow(
        &mut self,
        give_up: impl Fn() -> bool,
        hear: &mut impl FnMut(Stream, &str),
    ) -> io::Result<Option<ExitStatus>> {
        // A process mostly ends just after its output does.
        let mut pause = Duration::from_micros(50);
        while !give_up() {
            match self.lines.recv_timeout(NAP) {
                Ok((stream, line)) => hear(stream, &line),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    if let Some(status) = self.child.try_wait()? {
                        return Ok(Some(status));
                    }
                    std::thread::sleep(pause);
                    pause = NAP.min(pause * 2);
                }
            }
        }
        Ok(None)
    }

    /// It fails only if no process is left.
    #[cfg(unix)]
    fn signal(&mut self, by_force: bool) {
        use nix::sys::signal::{Signal, killpg};
        let group = nix::unistd::Pid::from_raw(self.child.id().cast_signed());
        let _ = killpg(group, if by_force { Signal::SIGKILL } else { Signal::SIGTERM });
    }

    #[cfg(not(unix))]
    fn signal(&mut self, _: bool) {
        let _ = self.child.kill();
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // A program that has ended by itself may have left a service running on purpose.
        if self.status.is_none() {
            self.signal(true);
            let _ = self.child.wait();
        }
    }
}

fn pass_on(
    pipe: Option<impl Read + Send + 'static>,
    stream: Stream,
    lines: SyncSender<(Stream, String)>,
) -> io::Result<()> {
    let Some(mut pipe) = pipe.map(BufReader::new) else { return Ok(()) };
    let read = move || {
        let mut line = Vec::new();
        while pipe.by_ref().take(MAX_LINE).read_until(b'\n', &mut line).is_ok_and(|length| length > 0)
            && lines.send((stream, String::from_utf8_lossy(&line).trim_end_matches(['\r', '\n']).to_owned())).is_ok()
        {
            line.clear();
        }
    };
    std::thread::Builder::new().name("shell".into()).spawn(read).map(drop)
}
