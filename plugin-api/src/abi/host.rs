//! The [`Host`] as a table, and that table as a plugin's [`Host`].

use std::ffi::c_void;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::columns::{BatchTable, Maker, give_batch, take_batch};
use super::database::{ForeignSession, SessionTable, lend_session};
use super::pointers::{Handle, Text};
use super::reply::{Answer, Reply, Status, ask, quietly, serve};
use crate::database::{Profile, Session};
use crate::{Batch, Host, LogLevel, Result, Staging};

/// In the order of the header's codes.
pub const LOG_LEVELS: [LogLevel; 5] =
    [LogLevel::Error, LogLevel::Warning, LogLevel::Info, LogLevel::Detail, LogLevel::Debug];

type Task = extern "C" fn(Handle<c_void>, usize, Reply) -> Status;

#[repr(C)]
pub struct HostTable<S = ()> {
    pub size: usize,
    pub retain: extern "C" fn(Handle<Self>),
    pub release: extern "C" fn(Handle<Self>),
    pub log: extern "C" fn(Handle<Self>, u32, Text),
    pub variable: extern "C" fn(Handle<Self>, Text, Reply) -> Status,
    pub copy: extern "C" fn(Handle<Self>, &mut usize, &mut usize),
    pub path: extern "C" fn(Handle<Self>, Text, Reply) -> Status,
    pub stage_file: extern "C" fn(Handle<Self>, Text, bool, bool, Reply) -> Status,
    pub readable: extern "C" fn(Handle<Self>, Text, Reply) -> Status,
    pub temporary_path: extern "C" fn(Handle<Self>, Reply) -> Status,
    pub reserve_memory: extern "C" fn(Handle<Self>, usize) -> bool,
    pub release_memory: extern "C" fn(Handle<Self>, usize),
    pub threads: extern "C" fn(Handle<Self>) -> usize,
    pub parallel: extern "C" fn(Handle<Self>, usize, Task, Handle<c_void>, Reply) -> Status,
    pub cancelled: extern "C" fn(Handle<Self>) -> bool,
    pub next_batch: extern "C" fn(Handle<Self>, usize, &mut Handle<BatchTable>, Reply) -> Status,
    pub remember: extern "C" fn(Handle<Self>, Text, Text),
    pub recall: extern "C" fn(Handle<Self>, Text, Reply) -> Status,
    pub profile: extern "C" fn(Handle<Self>, Text, Reply) -> Status,
    pub database: extern "C" fn(Handle<Self>, Text, &mut Handle<SessionTable>, Reply) -> Status,
    pub database_awaited: extern "C" fn(Handle<Self>, Text) -> bool,
    state: S,
}

type Served = Handle<HostTable<Arc<dyn Host>>>;

/// One count on a host's table, which keeps it alive. On the plugin's side it is the [`Host`].
pub struct HostRef(Handle<HostTable>);

impl HostRef {
    pub fn serve(state: Arc<dyn Host>) -> Self {
        let table = HostTable {
            size: size_of::<HostTable>(),
            retain,
            release,
            log,
            variable,
            copy,
            path,
            stage_file,
            readable,
            temporary_path,
            reserve_memory,
            release_memory,
            threads,
            parallel,
            cancelled,
            next_batch,
            remember,
            recall,
            profile,
            database,
            database_awaited,
            state,
        };
        Self(Handle::from_raw(Arc::into_raw(Arc::new(table))).erased())
    }

    pub fn retain(table: Handle<HostTable>) -> Arc<dyn Host> {
        (table.retain)(table);
        Arc::new(Self(table))
    }

    pub fn table(&self) -> Handle<HostTable> {
        self.0
    }
}

impl Drop for HostRef {
    fn drop(&mut self) {
        (self.0.release)(self.0);
    }
}

extern "C" fn retain(host: Served) {
    // SAFETY: `HostRef::serve` made the pointer from an `Arc`, and the caller may still use it.
    unsafe { Arc::increment_strong_count(host.as_ptr()) };
}

extern "C" fn release(host: Served) {
    // SAFETY: the caller gives up a count that it holds.
    quietly(|| unsafe { Arc::decrement_strong_count(host.as_ptr()) });
}

extern "C" fn log(host: Served, level: u32, message: Text) {
    quietly(|| host.state.log(LOG_LEVELS.get(level as usize).copied().unwrap_or_default(), &message.string()));
}

extern "C" fn variable(host: Served, name: Text, reply: Reply) -> Status {
    serve(reply, || Ok(host.state.variable(&name.string())))
}

extern "C" fn copy(host: Served, index: &mut usize, count: &mut usize) {
    (*index, *count) = quietly(|| host.state.copy());
}

extern "C" fn path(host: Served, text: Text, reply: Reply) -> Status {
    serve(reply, || host.state.path(&text.string()))
}

extern "C" fn stage_file(host: Served, target: Text, append: bool, create_folders: bool, reply: Reply) -> Status {
    serve(reply, || host.state.stage_file(&target.path(), Staging { append, create_folders }))
}

extern "C" fn readable(host: Served, path: Text, reply: Reply) -> Status {
    serve(reply, || Ok(host.state.readable(&path.path())))
}

extern "C" fn temporary_path(host: Served, reply: Reply) -> Status {
    serve(reply, || host.state.temporary_path())
}

extern "C" fn reserve_memory(host: Served, bytes: usize) -> bool {
    quietly(|| host.state.reserve(bytes))
}

extern "C" fn release_memory(host: Served, bytes: usize) {
    quietly(|| host.state.release(bytes));
}

extern "C" fn threads(host: Served) -> usize {
    quietly(|| host.state.threads())
}

extern "C" fn parallel(host: Served, count: usize, task: Task, context: Handle<c_void>, reply: Reply) -> Status {
    serve(reply, || host.state.parallel(count, &|index| ask(|reply| task(context, index, reply)).map(drop)))
}

extern "C" fn cancelled(host: Served) -> bool {
    quietly(|| host.state.cancelled())
}

extern "C" fn next_batch(host: Served, input: usize, batch: &mut Handle<BatchTable>, reply: Reply) -> Status {
    serve(reply, || {
        *batch = host.state.next_batch(input)?.as_ref().map_or(Ok(Handle::NULL), give_batch)?;
        Ok(())
    })
}

extern "C" fn remember(host: Served, name: Text, value: Text) {
    quietly(|| host.state.remember(&name.string(), &value.string()));
}

extern "C" fn recall(host: Served, name: Text, reply: Reply) -> Status {
    serve(reply, || Ok(host.state.recall(&name.string())))
}

extern "C" fn profile(host: Served, connection: Text, reply: Reply) -> Status {
    serve(reply, || Answer::json(&host.state.profile(&connection.string())?))
}

extern "C" fn database_awaited(host: Served, connection: Text) -> bool {
    quietly(|| host.state.database_awaited(&connection.string()))
}

extern "C" fn database(host: Served, connection: Text, session: &mut Handle<SessionTable>, reply: Reply) -> Status {
    serve(reply, || host.state.database(&connection.string()).map(|lent| *session = lend_session(lent)))
}

fn ask_path(call: impl FnOnce(Reply) -> Status) -> Result<PathBuf> {
    Ok(ask(call)?.text().path())
}

impl Host for HostRef {
    fn log(&self, level: LogLevel, message: &str) {
        (self.0.log)(self.0, level as u32, Text::of(message));
    }

    fn variable(&self, name: &str) -> Option<String> {
        ask(|reply| (self.0.variable)(self.0, Text::of(name), reply)).ok()?.string()
    }

    fn copy(&self) -> (usize, usize) {
        let (mut index, mut count) = (0, 1);
        (self.0.copy)(self.0, &mut index, &mut count);
        (index, count)
    }

    fn path(&self, text: &str) -> Result<PathBuf> {
        ask_path(|reply| (self.0.path)(self.0, Text::of(text), reply))
    }

    fn stage_file(&self, target: &Path, Staging { append, create_folders }: Staging) -> Result<PathBuf> {
        ask_path(|reply| (self.0.stage_file)(self.0, Text::of_path(target), append, create_folders, reply))
    }

    fn readable(&self, path: &Path) -> PathBuf {
        ask_path(|reply| (self.0.readable)(self.0, Text::of_path(path), reply)).unwrap_or_else(|_| path.to_owned())
    }

    fn temporary_path(&self) -> Result<PathBuf> {
        ask_path(|reply| (self.0.temporary_path)(self.0, reply))
    }

    fn reserve(&self, bytes: usize) -> bool {
        (self.0.reserve_memory)(self.0, bytes)
    }

    fn release(&self, bytes: usize) {
        (self.0.release_memory)(self.0, bytes);
    }

    fn threads(&self) -> usize {
        (self.0.threads)(self.0)
    }

    fn parallel(&self, count: usize, task: &(dyn Fn(usize) -> Result<()> + Sync)) -> Result<()> {
        extern "C" fn run(task: Handle<c_void>, index: usize, reply: Reply) -> Status {
            serve(reply, || (*task.erased::<&(dyn Fn(usize) -> Result<()> + Sync)>())(index))
        }
        ask(|reply| (self.0.parallel)(self.0, count, run, Handle::lend(&task).erased(), reply)).map(drop)
    }

    fn cancelled(&self) -> bool {
        (self.0.cancelled)(self.0)
    }

    fn next_batch(&self, input: usize) -> Result<Option<Batch>> {
        let mut table = Handle::NULL;
        ask(|reply| (self.0.next_batch)(self.0, input, &mut table, reply))?;
        if table.is_null() {
            return Ok(None);
        }
        let batch = take_batch(table, Maker::Host);
        if let Some(release) = table.release {
            release(table);
        }
        batch.map(Some)
    }

    fn remember(&self, name: &str, value: &str) {
        (self.0.remember)(self.0, Text::of(name), Text::of(value));
    }

    fn recall(&self, name: &str) -> Option<String> {
        ask(|reply| (self.0.recall)(self.0, Text::of(name), reply)).ok()?.string()
    }

    fn profile(&self, connection: &str) -> Result<Profile> {
        ask(|reply| (self.0.profile)(self.0, Text::of(connection), reply))?.parse("profile")
    }

    fn database(&self, connection: &str) -> Result<Box<dyn Session>> {
        let open = |session: &mut _, reply| (self.0.database)(self.0, Text::of(connection), session, reply);
        Ok(Box::new(ForeignSession::open(Maker::Host, open)?))
    }

    fn database_awaited(&self, connection: &str) -> bool {
        (self.0.database_awaited)(self.0, Text::of(connection))
    }
}
