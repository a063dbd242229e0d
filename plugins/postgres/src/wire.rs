//! Exchanges messages with the server, on the caller's thread.
//!
//! Requests are sent ahead of their answers. A server whose answers are not read stops reading too, so the wire turns to
//! reading whenever it cannot write.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use samovar_plugin_api::{Error, Result};

use crate::message::{Body, LARGEST, Outbox, garbled, tag};
use crate::report::Report;
use crate::stream::{Stream, is_tick};

pub const SET_SAVEPOINT: &str = "SAVEPOINT samovar";
pub const UNDO_SAVEPOINT: &str = "ROLLBACK TO samovar; RELEASE samovar";

/// Enough to be worth a call of the system.
pub const PIECE: usize = 32 << 10;
const INBOX: usize = 256 << 10;
/// A request to cancel is lost if it arrives between two statements, so it is repeated at this pace.
const CANCEL_AGAIN: Duration = Duration::from_millis(500);
/// After this many, the connection is given up.
const CANCELS: u32 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Idle,
    InTransaction,
    Failed,
}

pub struct Wire {
    pub stream: Stream,
    pub out: Outbox,
    sent: usize,
    /// The last write made no progress.
    stalled: bool,
    inbox: Vec<u8>,
    unread: Range<usize>,
    body: Range<usize>,
    /// The commands whose answers come before that of the next request.
    deferred: usize,
    /// As it will be once the deferred commands have run.
    pub status: Status,
    /// How long the server may stay silent.
    pub patience: Option<Duration>,
    /// What a request to cancel must show.
    pub key: Vec<u8>,
    pub interrupted: Arc<AtomicBool>,
    cancels: Option<(u32, Instant)>,
    place: String,
    lost: Option<Error>,
}

impl Wire {
    pub fn new(stream: Stream, place: String, patience: Option<Duration>) -> Self {
        Self {
            stream,
            out: Outbox::default(),
            sent: 0,
            stalled: false,
            inbox: vec![0; INBOX],
            unread: 0..0,
            body: 0..0,
            deferred: 0,
            status: Status::Idle,
            patience,
            key: Vec::new(),
            interrupted: Arc::default(),
            cancels: None,
            place,
            lost: None,
        }
    }

    /// Starts a call, which earlier interrupts do not concern.
    pub fn enter(&mut self) -> Result<()> {
        self.interrupted.store(false, Relaxed);
        self.cancels = None;
        self.lost.clone().map_or(Ok(()), Err)
    }

    pub fn is_lost(&self) -> bool {
        self.lost.is_some()
    }

    /// Sends a command with the next request, and so without a round trip. No answer may be outstanding. If it fails, the
    /// state of the transaction is unknown, and the connection is given up.
    pub fn defer(&mut self, command: &str) {
        self.out.query(command);
        self.deferred += 1;
    }

    /// Goes back to the newest savepoint, with the next request.
    pub fn undo(&mut self) {
        self.defer(UNDO_SAVEPOINT);
        self.status = Status::InTransaction;
    }

    /// Cancels the statement, and passes over the rest of the exchange.
    pub fn abandon(&mut self) -> Result<()> {
        self.interrupted.store(true, Relaxed);
        let _cancelled = self.answers(|_, _| Ok(()))?;
        self.enter()
    }

    /// The tag of the next message, whose [`body`](Self::body) stays until the one after.
    #[inline]
    pub fn next(&mut self) -> Result<u8> {
        while self.deferred > 0 {
            match self.receive()? {
                tag::READY => self.deferred -= 1,
                tag::ERROR => {
                    let report = Report::parse(self.body())?;
                    return Err(self.lose(&report.text()));
                }
                _ => {}
            }
        }
        self.receive()
    }

    #[inline]
    pub fn body(&self) -> Body<'_> {
        Body(&self.inbox[self.body.clone()])
    }

    /// The error that the last message holds.
    pub fn report(&mut self) -> Result<Box<Report>> {
        let report = Report::parse(self.body())?;
        if report.fatal { Err(self.lose(&report.text())) } else { Ok(report) }
    }

    /// Shows `visit` the messages up to the end of the exchange, or until it fails. The inner error is the server's.
    pub fn answers(&mut self, mut visit: impl FnMut(u8, Body) -> Result<()>) -> Result<Result<(), Box<Report>>> {
        let (mut own, mut server) = (Ok(()), Ok(()));
        loop {
            match self.next()? {
                tag::READY => return own.map(|()| server),
                tag::ERROR => server = server.and(Err(self.report()?)),
                tag => own = own.and_then(|()| visit(tag, self.body())),
            }
        }
    }

    #[inline]
    fn receive(&mut self) -> Result<u8> {
        loop {
            let mut wanted = 5;
            if let [kind, a, b, c, d, ..] = self.inbox[self.unread.clone()] {
                wanted = 1 + u32::from_be_bytes([a, b, c, d]) as usize;
                // Until the server has named its key, it may be no PostgreSQL at all.
                if !(5..=if self.key.is_empty() { INBOX } else { 2 * LARGEST }).contains(&wanted) {
                    return Err(self.lost.insert(garbled()).clone());
                }
                if wanted <= self.unread.len() {
                    self.body = self.unread.start + 5..self.unread.start + wanted;
                    self.unread.start = self.body.end;
                    if kind == tag::READY {
                        self.status = match self.body().0 {
                            b"I" => Status::Idle,
                            b"T" => Status::InTransaction,
                            _ => Status::Failed,
                        };
                    }
                    return Ok(kind);
                }
            }
            self.fill(wanted)?;
        }
    }

    /// Sends for as long as the server takes it, and says whether that was all.
    pub fn send(&mut self) -> bool {
        while self.sent < self.out.0.len() || self.stream.holds_back() {
            match self.stream.write(&self.out.0[self.sent..]) {
                Ok(count) => self.sent += count,
                Err(cause) if is_tick(&cause) => return false,
                // The next read fails as well, after any last words of the server, which say more.
                Err(_) => break,
            }
        }
        self.out.0.clear();
        self.sent = 0;
        true
    }

    /// Lets the server start on a long request while the rest is written.
    pub fn send_some(&mut self) {
        if !self.stalled && self.out.0.len() - self.sent >= PIECE {
            self.stalled = !self.send();
        }
    }

    /// Reads more, into room for a message of `wanted` bytes.
    #[inline(never)]
    fn fill(&mut self, wanted: usize) -> Result<()> {
        self.lost.clone().map_or(Ok(()), Err)?;
        if self.unread.start > 0 {
            self.inbox.copy_within(self.unread.clone(), 0);
            self.unread = 0..self.unread.len();
        }
        self.inbox.resize(self.inbox.len().max(wanted), 0);
        let mut heard = Instant::now();
        loop {
            if self.interrupted.load(Relaxed) {
                self.cancel()?;
            }
            let sent = self.sent;
            let may_wait = !self.stalled && self.send();
            if sent != self.sent {
                heard = Instant::now();
            }
            let room = &mut self.inbox[self.unread.end..];
            let outcome = if may_wait { self.stream.read(room) } else { self.stream.read_now(room) };
            self.stalled = !may_wait && outcome.is_ok();
            match outcome {
                Ok(0) => return Err(self.lose("the server closed it")),
                Ok(count) => {
                    self.unread.end += count;
                    return Ok(());
                }
                Err(cause) if !is_tick(&cause) => return Err(self.lose(&cause.to_string())),
                Err(_) => {}
            }
            if let Some(patience) = self.patience.filter(|patience| heard.elapsed() > *patience) {
                return Err(self.lose(&format!("the server has not answered for {} s", patience.as_secs())));
            }
        }
    }

    /// Asks the server to stop the statement, and waits until it has heard, so that no later one is hit.
    fn cancel(&mut self) -> Result<()> {
        let count = match self.cancels {
            Some((_, last)) if last.elapsed() < CANCEL_AGAIN => return Ok(()),
            Some((CANCELS, _)) => return Err(self.lose("the server did not stop when it was interrupted")),
            earlier => earlier.map_or(0, |(count, _)| count),
        };
        let started = Instant::now();
        self.cancels = Some((count + 1, started));
        let request = [&(8 + self.key.len() as u32).to_be_bytes(), &80_877_102_u32.to_be_bytes(), &self.key[..]];
        if let Ok(mut stream) = Stream::to(self.stream.peer.clone(), Some(CANCEL_AGAIN), false)
            && stream.write(&request.concat()).is_ok()
        {
            while stream.read(&mut [0]).is_err_and(|cause| is_tick(&cause)) && started.elapsed() < CANCEL_AGAIN {}
        }
        Ok(())
    }

    /// Gives the connection up.
    pub fn lose(&mut self, cause: &str) -> Error {
        let message = format!("the connection to PostgreSQL at {} was lost: {cause}", self.place);
        self.unread = 0..0;
        self.lost.insert(Error::new(message)).clone()
    }
}

impl Drop for Wire {
    fn drop(&mut self) {
        if !self.is_lost() {
            self.out.message(b'X', |_| {});
            self.send();
        }
    }
}
