//! The host's side: a Rust [`Host`] as a table.

use std::ffi::c_void;
use std::sync::Arc;

use super::{HostRef, HostTable, LOG_LEVELS, SCOPES, Task};
use crate::abi::columns::{BatchTable, Maker, give_batch};
use crate::abi::database::{SessionTable, lend_session};
use crate::abi::pointers::{Handle, Text};
use crate::abi::reply::{Answer, Reply, Status, ask, quietly, serve};
use crate::abi::results::{answer_with_rows, lent_rows};
use crate::job::{Child, ResultRows};
use crate::{Error, Host, Staging};

type Served = Handle<HostTable<Arc<dyn Host>>>;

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
