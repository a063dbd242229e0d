//! The [`Host`] as a table, and that table as a plugin's [`Host`].

use std::ffi::c_void;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::columns::{BatchTable, Maker, give_batch, lend_batch};
use super::database::{ForeignSession, SessionTable, lend_session};
use super::pointers::{Handle, Text, json};
use super::reply::{Answer, Reply, Status, ask, quietly, serve};
use super::results::{answer_with_rows, ask_rows, lent_rows};
use crate::database::{Profile, Session};
use crate::job::{Child, Handed, Outcome, ResultFile, ResultRows, Scope};
use crate::spread::{self, Told};
use crate::{Batch, Error, Host, LogLevel, Result, Staging};

/// In the order of the header's codes.
pub const LOG_LEVELS: [LogLevel; 5] =
    [LogLevel::Error, LogLevel::Warning, LogLevel::Info, LogLevel::Detail, LogLevel::Debug];

/// In the order of the header's codes.
pub const SCOPES: [Scope; 5] = [Scope::Current, Scope::Parent, Scope::Grandparent, Scope::Root, Scope::Process];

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
    pub handed: extern "C" fn(Handle<Self>, &mut Handle<BatchTable>, Reply) -> Status,
    pub hand_on_rows: extern "C" fn(Handle<Self>, Text, Handle<BatchTable>, Reply) -> Status,
    pub hand_on_file: extern "C" fn(Handle<Self>, Text, Reply) -> Status,
    pub set_variable: extern "C" fn(Handle<Self>, Text, Text, u32, Reply) -> Status,
    pub run_child: extern "C" fn(Handle<Self>, Text, Handle<BatchTable>, &mut Handle<BatchTable>, Reply) -> Status,
    pub variable_names: extern "C" fn(Handle<Self>, Reply) -> Status,
    pub blank_secrets: extern "C" fn(Handle<Self>, Text, Reply) -> Status,
    pub secret: extern "C" fn(Handle<Self>, Text, Reply) -> Status,
    pub task: extern "C" fn(Handle<Self>, Reply) -> Status,
    pub tell: extern "C" fn(Handle<Self>, Text, Reply) -> Status,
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
            handed,
            hand_on_rows,
            hand_on_file,
            set_variable,
            run_child,
            variable_names,
            blank_secrets,
            secret,
            task,
            tell,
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

extern "C" fn variable_names(host: Served, reply: Reply) -> Status {
    serve(reply, || Answer::json(&host.state.variable_names()))
}

extern "C" fn blank_secrets(host: Served, text: Text, reply: Reply) -> Status {
    serve(reply, || host.state.blank_secrets(&text.string()))
}

extern "C" fn secret(host: Served, text: Text, reply: Reply) -> Status {
    serve(reply, || host.state.secret(&text.string()))
}

extern "C" fn task(host: Served, reply: Reply) -> Status {
    serve(reply, || Answer::json(&host.state.task()))
}

extern "C" fn tell(host: Served, told: Text, reply: Reply) -> Status {
    serve(reply, || told.parse("account of the task").map(|told| host.state.tell(told)))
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

extern "C" fn handed(host: Served, rows: &mut Handle<BatchTable>, reply: Reply) -> Status {
    serve(reply, || host.state.handed().and_then(|handed| answer_with_rows(&handed, &handed.rows, rows)))
}

extern "C" fn hand_on_rows(host: Served, fields: Text, rows: Handle<BatchTable>, reply: Reply) -> Status {
    serve(reply, || {
        host.state.hand_on_rows(&ResultRows { fields: fields.parse("fields")?, batch: lent_rows(rows, Maker::Plugin)? })
    })
}

extern "C" fn hand_on_file(host: Served, file: Text, reply: Reply) -> Status {
    serve(reply, || host.state.hand_on_file(&file.parse("file")?))
}

extern "C" fn set_variable(host: Served, name: Text, value: Text, scope: u32, reply: Reply) -> Status {
    serve(reply, || {
        let unknown = || Error::new(format!("the plugin names the scope {scope}, which does not exist"));
        host.state.set_variable(&name.string(), &value.string(), *SCOPES.get(scope as usize).ok_or_else(unknown)?)
    })
}

extern "C" fn run_child(
    host: Served,
    child: Text,
    given: Handle<BatchTable>,
    rows: &mut Handle<BatchTable>,
    reply: Reply,
) -> Status {
    serve(reply, || {
        let mut child: Child = child.parse("child")?;
        child.handed.rows.batch = lent_rows(given, Maker::Plugin)?;
        host.state.run_child(&child).and_then(|outcome| answer_with_rows(&outcome, &outcome.rows, rows))
    })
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

    fn variable_names(&self) -> Vec<String> {
        let answer = ask(|reply| (self.0.variable_names)(self.0, reply));
        answer.and_then(|names| names.parse("names")).unwrap_or_default()
    }

    fn blank_secrets(&self, text: &str) -> Result<String> {
        Ok(ask(|reply| (self.0.blank_secrets)(self.0, Text::of(text), reply))?.text().string())
    }

    fn secret(&self, text: &str) -> Result<String> {
        Ok(ask(|reply| (self.0.secret)(self.0, Text::of(text), reply))?.text().string())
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
        Ok(ask_rows(Maker::Host, |batch, reply| (self.0.next_batch)(self.0, input, batch, reply))?.1)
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

    fn handed(&self) -> Result<Handed> {
        let (answer, rows) = ask_rows(Maker::Host, |rows, reply| (self.0.handed)(self.0, rows, reply))?;
        let mut handed: Handed = answer.parse("rows and files")?;
        handed.rows.batch = rows.unwrap_or_default();
        Ok(handed)
    }

    fn hand_on_rows(&self, rows: &ResultRows) -> Result<()> {
        let fields = json(&rows.fields)?;
        let hand_on = |rows| ask(|reply| (self.0.hand_on_rows)(self.0, Text::of(&fields), rows, reply));
        lend_batch(&rows.batch, hand_on).map(drop)
    }

    fn hand_on_file(&self, file: &ResultFile) -> Result<()> {
        let file = json(file)?;
        ask(|reply| (self.0.hand_on_file)(self.0, Text::of(&file), reply)).map(drop)
    }

    fn set_variable(&self, name: &str, value: &str, scope: Scope) -> Result<()> {
        ask(|reply| (self.0.set_variable)(self.0, Text::of(name), Text::of(value), scope as u32, reply)).map(drop)
    }

    fn run_child(&self, child: &Child) -> Result<Outcome> {
        let request = json(child)?;
        let run = |given| {
            ask_rows(Maker::Host, |rows, reply| (self.0.run_child)(self.0, Text::of(&request), given, rows, reply))
        };
        let (answer, rows) = lend_batch(&child.handed.rows.batch, run)?;
        let mut outcome: Outcome = answer.parse("outcome")?;
        outcome.rows.batch = rows.unwrap_or_default();
        Ok(outcome)
    }

    fn task(&self) -> Option<spread::Task> {
        ask(|reply| (self.0.task)(self.0, reply)).and_then(|task| task.parse("task")).ok()?
    }

    fn tell(&self, told: Told) {
        _ = json(&told).and_then(|told| ask(|reply| (self.0.tell)(self.0, Text::of(&told), reply)));
    }
}
