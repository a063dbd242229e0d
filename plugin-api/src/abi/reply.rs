//! How a call returns text or an error. The caller lends a reply, which copies what it is given, so no text ever
//! changes its owner. Panics stop here too.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::pointers::{Handle, Text, json};
use crate::{Error, Result};

pub type Status = i32;
pub const OK: Status = 0;
pub const FAILED: Status = 1;

#[repr(C)]
pub struct ReplyTable<S = ()> {
    pub size: usize,
    pub answer: extern "C" fn(Handle<Self>, Text) -> Status,
    pub fail: extern "C" fn(Handle<Self>, Text) -> Status,
    state: S,
}

pub type Reply = Handle<ReplyTable>;

/// The text that a call answered with, if any.
#[derive(Default)]
pub struct Answer(pub Option<Vec<u8>>);

impl Answer {
    pub fn json(value: &impl Serialize) -> Result<Self> {
        json(value).map(Self::from)
    }

    pub fn text(&self) -> Text<'_> {
        self.0.as_deref().map_or(Text::NONE, Text::new)
    }

    pub fn string(&self) -> Option<String> {
        self.0.is_some().then(|| self.text().string())
    }

    pub fn parse<T: DeserializeOwned>(&self, what: &str) -> Result<T> {
        self.text().parse(what)
    }
}

impl From<()> for Answer {
    fn from((): ()) -> Self {
        Self(None)
    }
}

impl From<String> for Answer {
    fn from(text: String) -> Self {
        Self(Some(text.into_bytes()))
    }
}

impl From<Option<String>> for Answer {
    fn from(text: Option<String>) -> Self {
        Self(text.map(String::into_bytes))
    }
}

impl From<PathBuf> for Answer {
    fn from(path: PathBuf) -> Self {
        Self(Some(path.into_os_string().into_encoded_bytes()))
    }
}

/// Makes a call to the other side, and returns what it replied.
pub fn ask(call: impl FnOnce(Reply) -> Status) -> Result<Answer> {
    type Collector = ReplyTable<Mutex<(Answer, Option<Error>)>>;

    extern "C" fn answer(reply: Handle<Collector>, text: Text) -> Status {
        reply.state.lock().0 = Answer(Some(text.items().to_vec()));
        OK
    }

    extern "C" fn fail(reply: Handle<Collector>, error: Text) -> Status {
        reply.state.lock().1 = Some(read_error(&error));
        FAILED
    }

    let collector = Collector { size: size_of::<ReplyTable>(), answer, fail, state: Mutex::default() };
    let status = call(Handle::lend(&collector).erased());
    match collector.state.into_inner() {
        (_, Some(error)) => Err(error),
        (answer, None) if status == OK => Ok(answer),
        (_, None) => Err(Error::new("the plugin failed without saying why")),
    }
}

/// Serves a call from the other side, and replies with what `body` returns.
pub fn serve<T: Into<Answer>>(reply: Reply, body: impl FnOnce() -> Result<T>) -> Status {
    if reply.checked("SamovarReply").is_err() {
        return FAILED;
    }
    match guard(body).map(Into::into) {
        Ok(Answer(None)) => OK,
        Ok(answer) => (reply.answer)(reply, answer.text()),
        Err(error) => (reply.fail)(reply, Text::of(&write_error(&error))),
    }
}

/// Turns a panic into an error.
pub fn guard<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        let error = Error::new(format!("the plugin panicked: {}", message.unwrap_or("no message")));
        Err(error.with_help("this is a bug in the plugin, not in the pipeline"))
    })
}

/// Stops a panic in a call that cannot fail. The panic hook has printed it by then.
pub fn quietly<T: Default>(body: impl FnOnce() -> T) -> T {
    guard(|| Ok(body())).unwrap_or_default()
}

pub fn write_error(error: &Error) -> String {
    json(error).unwrap_or_else(|_| error.to_string())
}

/// Text that is not an error's JSON is its message, which spares a plugin in C from quoting.
pub fn read_error(text: &Text) -> Error {
    let object = text.items().starts_with(b"{");
    object.then(|| text.parse("error").ok()).flatten().unwrap_or_else(|| Error::new(text.string()))
}
