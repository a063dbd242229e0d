//! One Spark application, as its driver is asked for work.
//!
//! The driver's first connection is the lifeline: each line on it is a request, and its end stops the application. For
//! each call the driver opens another, and drops the work if that is closed before the answer is whole.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use samovar_engine::spread::{Call, Cluster, Feed, Held, Parcel, Parcels, Ran, Round};
use samovar_engine::{ClusterSettings, blank_secrets};
use samovar_plugin_api::{Error, LogLevel, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::frames::{self, OWN};
use crate::submit::Submit;

/// How often a wait looks up.
const TICK: Duration = Duration::from_millis(20);

/// Its fields are dropped in the order in which it must be stopped.
pub struct Application {
    lifeline: Arc<Mutex<Lifeline>>,
    listener: UnixListener,
    submit: Arc<Mutex<Submit>>,
    folder: TempDir,
    settings: Arc<ClusterSettings>,
    rounds: AtomicU64,
}

struct Lifeline(UnixStream);

impl Lifeline {
    fn say(&mut self, request: &Value) -> io::Result<()> {
        self.0.write_all(format!("{request}\n").as_bytes())
    }
}

/// What the driver says between parcels.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Word {
    Log(LogLevel, String),
    Failed(Error),
    Done(Value),
}

/// A connection that gives up when its caller does.
struct Line {
    stream: UnixStream,
    call: Call,
}

impl Read for Line {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !(self.call.gives_up)() {
            match self.stream.read(buffer) {
                Err(cause)
                    if matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted) => {
                }
                read => return read,
            }
        }
        Err(ErrorKind::ConnectionAborted.into())
    }
}

/// The parcels of one call, and then its result.
struct Answer {
    line: BufReader<Line>,
    submit: Arc<Mutex<Submit>>,
    result: Option<Value>,
}

fn interrupted() -> Error {
    Error::new("the run was interrupted")
}

fn broken(cause: &io::Error, submit: &Mutex<Submit>) -> Error {
    if cause.kind() == ErrorKind::ConnectionAborted { interrupted() } else { submit.lock().last_words() }
}

fn frame(line: &mut impl BufRead) -> io::Result<Parcel> {
    let (head, len) = frames::read_head(line)?.ok_or(ErrorKind::UnexpectedEof)?;
    frames::read_bytes(line, head, len)
}

impl Answer {
    fn new(stream: UnixStream, submit: &Arc<Mutex<Submit>>, call: &Call) -> Self {
        Self { line: BufReader::new(Line { stream, call: call.clone() }), submit: submit.clone(), result: None }
    }

    fn parcel(&mut self) -> Result<Option<Parcel>> {
        while self.result.is_none() {
            let parcel = frame(&mut self.line).map_err(|cause| broken(&cause, &self.submit))?;
            if parcel.channel != OWN {
                return Ok(Some(parcel));
            }
            match serde_json::from_slice(&parcel.bytes).map_err(Error::new)? {
                Word::Log(level, message) => (self.line.get_ref().call.log)(level, &message),
                Word::Failed(error) => return Err(error),
                Word::Done(result) => self.result = Some(result),
            }
        }
        Ok(None)
    }

    fn whole(mut self) -> Result<(Vec<Parcel>, Value)> {
        let parcels = std::iter::from_fn(|| self.parcel().transpose()).collect::<Result<_>>()?;
        Ok((parcels, self.result.unwrap_or_default()))
    }
}

fn accept(listener: &UnixListener, submit: &Mutex<Submit>, call: &Call) -> Result<UnixStream> {
    let start = Instant::now();
    loop {
        let accepted = listener.accept().and_then(|(stream, _)| {
            stream.set_nonblocking(false).and_then(|()| stream.set_read_timeout(Some(TICK))).map(|()| stream)
        });
        match accepted {
            Ok(stream) => return Ok(stream),
            Err(_) if (call.gives_up)() => return Err(interrupted()),
            Err(cause) if cause.kind() != ErrorKind::WouldBlock => {
                return Err(Error::new(format!("cannot reach Spark: {cause}")));
            }
            Err(_) if submit.lock().has_ended() => return Err(submit.lock().last_words()),
            Err(_) => std::thread::sleep((start.elapsed() / 4).clamp(TICK / 100, TICK)),
        }
    }
}

impl Application {
    pub fn start(settings: Arc<ClusterSettings>, call: &Call) -> Result<Self> {
        let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("samovar-").permissions(private).tempdir();
        let folder = folder.map_err(|cause| Error::io("write in", &std::env::temp_dir(), &cause))?;
        let socket = folder.path().join("s");
        let listener =
            UnixListener::bind(&socket).and_then(|listener| listener.set_nonblocking(true).map(|()| listener));
        let listener = listener
            .map_err(|cause| Error::io("listen at", &socket, &cause).with_help("TMPDIR may be too long a path"))?;
        // Any user can see a command line.
        let (public, secret): (Vec<_>, Vec<_>) =
            settings.options()?.into_iter().partition(|(_, value)| blank_secrets(value) == *value);
        let program = std::env::current_exe().map_err(|cause| Error::io("find", Path::new("this program"), &cause))?;
        let zone = std::env::var("TZ").ok().or_else(|| jiff::tz::TimeZone::system().iana_name().map(str::to_owned));
        let opening = json!({
            "options": secret,
            "program": settings.worker.as_deref().unwrap_or(&program).to_string_lossy(),
            "ships_program": settings.worker.is_none(),
            "zone": zone,
            "folder": std::env::current_dir().unwrap_or_default().to_string_lossy(),
        });

        let submit = Arc::new(Mutex::new(Submit::start(folder.path(), &socket, settings.master.as_deref(), &public)?));
        let open = || {
            let mut lifeline = Lifeline(accept(&listener, &submit, call)?);
            let reading = lifeline.say(&opening).and_then(|()| lifeline.0.try_clone());
            Answer::new(reading.map_err(|cause| broken(&cause, &submit))?, &submit, call).whole().map(|_| lifeline)
        };
        let lifeline = Arc::new(Mutex::new(open().inspect_err(|_| submit.lock().terminate())?));
        Ok(Self { lifeline, listener, submit, folder, settings, rounds: AtomicU64::new(0) })
    }

    pub fn serves(&self, settings: &Arc<ClusterSettings>) -> bool {
        self.settings == *settings && !self.submit.lock().has_ended()
    }

    fn ask(&self, request: &Value, call: &Call) -> Result<Answer> {
        // While the lock is held, the next connection is that of this request.
        let mut lifeline = self.lifeline.lock();
        lifeline.say(request).map_err(|cause| broken(&cause, &self.submit))?;
        let patient = Call { gives_up: Arc::new(|| false), ..call.clone() };
        Ok(Answer::new(accept(&self.listener, &self.submit, &patient)?, &self.submit, call))
    }
}

impl Drop for Application {
    fn drop(&mut self) {
        _ = self.lifeline.lock().0.shutdown(std::net::Shutdown::Both);
    }
}

fn spelt(feeds: &[Feed]) -> Vec<Value> {
    let feed = |Feed { held, outlet, below, left_out, inlet, first, times, per }: &Feed| json!({ "round": held.id(), "outlet": outlet, "below": below, "left_out": left_out, "inlet": inlet, "first": first, "times": times, "per": per });
    feeds.iter().map(feed).collect()
}

struct Kept {
    id: u64,
    lifeline: Arc<Mutex<Lifeline>>,
}

impl Held for Kept {
    fn id(&self) -> u64 {
        self.id
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        _ = self.lifeline.lock().say(&json!({ "ask": "release", "round": self.id }));
    }
}

impl Cluster for Application {
    fn outbox(&self) -> &Path {
        self.folder.path()
    }

    fn slots(&self, call: &Call) -> Result<u32> {
        serde_json::from_value(self.ask(&json!({ "ask": "slots" }), call)?.whole()?.1).map_err(Error::new)
    }

    fn run(&self, round: &Round, call: &Call) -> Result<Ran> {
        let Round { title, files, tickets, feeds, in_place } = round;
        let kept = Kept { id: self.rounds.fetch_add(1, Relaxed), lifeline: self.lifeline.clone() };
        let files: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
        let request = json!({ "ask": "run", "round": kept.id, "title": title, "files": files, "tickets": tickets, "feeds": spelt(feeds), "in_place": in_place });
        let start = Instant::now();
        let (accounts, _) = self.ask(&request, call)?.whole()?;
        let tasks = if tickets.len() == 1 { "1 task".to_owned() } else { format!("{} tasks", tickets.len()) };
        (call.log)(LogLevel::Detail, &format!("{title}: {tasks} in {:.2} s", start.elapsed().as_secs_f64()));
        let accounts = accounts.into_iter().map(|account| (account.bucket, account.bytes)).collect();
        Ok(Ran { held: Arc::new(kept), accounts })
    }

    fn fetch(&self, feeds: &[Feed], bytes: u64, call: &Call) -> Result<Parcels> {
        let mut answer = Some(self.ask(&json!({ "ask": "fetch", "feeds": spelt(feeds), "bytes": bytes }), call)?);
        Ok(Box::new(std::iter::from_fn(move || answer.as_mut()?.parcel().inspect_err(|_| answer = None).transpose())))
    }
}
