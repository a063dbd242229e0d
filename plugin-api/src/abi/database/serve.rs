//! A Rust [`Session`] as a table.

use std::ffi::c_void;
use std::sync::Arc;

use arrow_array::Int64Array;
use parking_lot::Mutex;

use super::{InterrupterTable, SAVEPOINT_ACTIONS, SessionTable, SinkCall};
use crate::abi::columns::{BatchTable, Maker, lend_batch};
use crate::abi::pointers::{Handle, Text, release};
use crate::abi::reply::{Answer, Reply, Status, ask, guard, quietly, serve};
use crate::abi::results::lent_rows;
use crate::database::{Connection, Interrupter, Session};
use crate::{Batch, Error, Result};

struct Open<S: ?Sized> {
    /// Who makes the batches that it is given.
    maker: Maker,
    session: Mutex<Box<S>>,
}

type Served<S> = Handle<SessionTable<Open<S>>>;

/// The host's session, for a step. It cannot end the transaction.
pub fn lend_session(session: Box<dyn Session>) -> Handle<SessionTable> {
    Handle::new(table(session, Maker::Plugin)).erased()
}

pub fn serve_connection(connection: Box<dyn Connection>) -> Handle<SessionTable> {
    let session = table(connection, Maker::Host);
    let table =
        SessionTable { commit: Some(commit), rollback: Some(rollback), interrupter: Some(interrupter), ..session };
    Handle::new(table).erased()
}

fn table<S: Session + ?Sized>(session: Box<S>, maker: Maker) -> SessionTable<Open<S>> {
    SessionTable {
        size: size_of::<SessionTable>(),
        describe: Some(describe),
        describe_query: Some(describe_query),
        query: Some(query),
        execute: Some(execute),
        load: Some(load),
        call: Some(call),
        savepoint: Some(savepoint),
        commit: None,
        rollback: None,
        interrupter: None,
        release: Some(release),
        state: Open { maker, session: Mutex::new(session) },
    }
}

impl<S: ?Sized> Open<S> {
    /// A statement with no parameters may come with no batch.
    fn take(&self, batch: Handle<BatchTable>) -> Result<Batch> {
        lent_rows(batch, self.maker)
    }
}

fn pour(sink: SinkCall, context: Handle<c_void>, batch: &Batch) -> Result<bool> {
    let mut more = true;
    lend_batch(batch, |batch| ask(|reply| sink(context, batch, &mut more, reply)))?;
    Ok(more)
}

extern "C" fn describe<S: Session + ?Sized>(open: Served<S>, table: Text, reply: Reply) -> Status {
    serve(reply, || Answer::json(&open.state.session.lock().describe(&table.parse("table")?)?))
}

extern "C" fn describe_query<S: Session + ?Sized>(open: Served<S>, statement: Text, reply: Reply) -> Status {
    serve(reply, || Answer::json(&open.state.session.lock().describe_query(&statement.parse("statement")?)?))
}

extern "C" fn query<S: Session + ?Sized>(
    open: Served<S>,
    statement: Text,
    given: Handle<BatchTable>,
    sink: SinkCall,
    context: Handle<c_void>,
    reply: Reply,
) -> Status {
    serve(reply, || {
        let (statement, given) = (statement.parse("statement")?, open.state.take(given)?);
        open.state.session.lock().query(&statement, &given, &mut |batch| pour(sink, context, &batch))
    })
}

extern "C" fn execute<S: Session + ?Sized>(
    open: Served<S>,
    statement: Text,
    given: Handle<BatchTable>,
    count: &mut u64,
    reply: Reply,
) -> Status {
    serve(reply, || {
        *count = open.state.session.lock().execute(&statement.parse("statement")?, &open.state.take(given)?)?;
        Ok(())
    })
}

extern "C" fn load<S: Session + ?Sized>(
    open: Served<S>,
    load: Text,
    rows: Handle<BatchTable>,
    sink: SinkCall,
    context: Handle<c_void>,
    reply: Reply,
) -> Status {
    serve(reply, || {
        let keys = open.state.session.lock().load(&load.parse("load")?, &open.state.take(rows)?)?;
        let keys = Batch { len: keys.len(), number: 0, columns: vec![Some(Arc::new(Int64Array::from(keys)))] };
        if keys.len == 0 { Ok(()) } else { pour(sink, context, &keys).map(drop) }
    })
}

extern "C" fn call<S: Session + ?Sized>(
    open: Served<S>,
    procedure: Text,
    given: Handle<BatchTable>,
    sink: SinkCall,
    context: Handle<c_void>,
    reply: Reply,
) -> Status {
    serve(reply, || {
        let results = open.state.session.lock().call(&procedure.parse("procedure")?, &open.state.take(given)?)?;
        pour(sink, context, &results).map(drop)
    })
}

extern "C" fn savepoint<S: Session + ?Sized>(open: Served<S>, action: u32, reply: Reply) -> Status {
    serve(reply, || {
        let unknown = || Error::new(format!("the plugin names the savepoint action {action}, which does not exist"));
        open.state.session.lock().savepoint(*SAVEPOINT_ACTIONS.get(action as usize).ok_or_else(unknown)?)
    })
}

extern "C" fn commit(open: Served<dyn Connection>, reply: Reply) -> Status {
    serve(reply, || open.state.session.lock().commit())
}

extern "C" fn rollback(open: Served<dyn Connection>, reply: Reply) -> Status {
    serve(reply, || open.state.session.lock().rollback())
}

extern "C" fn interrupter(open: Served<dyn Connection>) -> Handle<InterrupterTable> {
    extern "C" fn interrupt(table: Handle<InterrupterTable<Interrupter>>) {
        quietly(|| (table.state)());
    }

    let Ok(state) = guard(|| Ok(open.state.session.lock().interrupter())) else { return Handle::NULL };
    let size = size_of::<InterrupterTable>();
    Handle::new(InterrupterTable { size, interrupt: Some(interrupt), release: Some(release), state }).erased()
}
