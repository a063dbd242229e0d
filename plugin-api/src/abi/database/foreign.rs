//! A session's table as a Rust [`Connection`].

use std::ffi::c_void;

use arrow_array::Int64Array;
use parking_lot::Mutex;
use serde::Serialize;

use super::{Exchange, InterrupterTable, SessionTable};
use crate::abi::columns::{BatchTable, Maker, lend_batch, take_batch};
use crate::abi::pointers::{Handle, Text, json};
use crate::abi::reply::{Reply, Status, ask, serve};
use crate::abi::step::offered;
use crate::database::{
    Connection, Description, Interrupter, Load, Procedure, Savepoint, Session, Sink, Statement, TableName,
};
use crate::{Batch, Error, Fields, Result};

pub struct ForeignSession {
    table: Handle<SessionTable>,
    /// Who makes the batches that it gives.
    maker: Maker,
}

impl ForeignSession {
    pub fn open(maker: Maker, call: impl FnOnce(&mut Handle<SessionTable>, Reply) -> Status) -> Result<Self> {
        let mut table = Handle::NULL;
        ask(|reply| call(&mut table, reply))?;
        Ok(Self { table: table.checked("SamovarSession")?, maker })
    }

    fn exchange(&self, call: Exchange<()>, request: &impl Serialize, given: &Batch, sink: Sink) -> Result<()> {
        type Context<'a> = (Maker, Mutex<Sink<'a>>);

        extern "C" fn take(
            context: Handle<c_void>,
            batch: Handle<BatchTable>,
            more: &mut bool,
            reply: Reply,
        ) -> Status {
            serve(reply, || {
                let (maker, sink) = &*context.erased::<Context>();
                *more = sink.lock()(take_batch(batch, *maker)?)?;
                Ok(())
            })
        }

        let (request, context): (_, Context) = (json(request)?, (self.maker, Mutex::new(sink)));
        let (request, context) = (&request, Handle::lend(&context).erased());
        lend_batch(given, |given| {
            ask(|reply| call(self.table, Text::of(request), given, take, context, reply)).map(drop)
        })
    }
}

impl Session for ForeignSession {
    fn describe(&mut self, table: &TableName) -> Result<Option<Description>> {
        let (describe, table) = (offered!(self.table, describe), json(table)?);
        ask(|reply| describe(self.table, Text::of(&table), reply))?.parse("description")
    }

    fn describe_query(&mut self, statement: &Statement) -> Result<Fields> {
        let (describe_query, statement) = (offered!(self.table, describe_query), json(statement)?);
        ask(|reply| describe_query(self.table, Text::of(&statement), reply))?.parse("fields")
    }

    fn query(&mut self, statement: &Statement, given: &Batch, sink: Sink) -> Result<()> {
        self.exchange(offered!(self.table, query), statement, given, sink)
    }

    fn execute(&mut self, statement: &Statement, given: &Batch) -> Result<u64> {
        let (execute, statement, mut count) = (offered!(self.table, execute), json(statement)?, 0);
        lend_batch(given, |given| ask(|reply| execute(self.table, Text::of(&statement), given, &mut count, reply)))?;
        Ok(count)
    }

    fn load(&mut self, load: &Load, rows: &Batch) -> Result<Vec<i64>> {
        let mut keys = Vec::new();
        self.exchange(offered!(self.table, load), load, rows, &mut |batch| {
            keys.extend(batch.typed::<Int64Array>(0)?.values());
            Ok(true)
        })?;
        if load.key.is_some() && keys.len() != rows.len {
            return Err(Error::new(format!("the driver gave {} keys for {} rows", keys.len(), rows.len)));
        }
        Ok(keys)
    }

    fn call(&mut self, procedure: &Procedure, given: &Batch) -> Result<Batch> {
        let mut results = None;
        self.exchange(offered!(self.table, call), procedure, given, &mut |batch| {
            results = Some(batch);
            Ok(false)
        })?;
        let results = results.filter(|results| results.len == given.len);
        results.ok_or_else(|| Error::new("the driver did not give one row for each call of the procedure"))
    }

    fn savepoint(&mut self, action: Savepoint) -> Result<()> {
        let savepoint = offered!(self.table, savepoint);
        ask(|reply| savepoint(self.table, action as u32, reply)).map(drop)
    }
}

impl Connection for ForeignSession {
    fn commit(&mut self) -> Result<()> {
        let commit = offered!(self.table, commit);
        ask(|reply| commit(self.table, reply)).map(drop)
    }

    fn rollback(&mut self) -> Result<()> {
        let rollback = offered!(self.table, rollback);
        ask(|reply| rollback(self.table, reply)).map(drop)
    }

    fn interrupter(&self) -> Interrupter {
        let table = self.table.interrupter.and_then(|make| make(self.table).checked("SamovarInterrupter").ok());
        let interrupter = table.map(ForeignInterrupter);
        Box::new(move || interrupter.iter().for_each(ForeignInterrupter::interrupt))
    }
}

impl Drop for ForeignSession {
    fn drop(&mut self) {
        if let Some(release) = self.table.release {
            release(self.table);
        }
    }
}

struct ForeignInterrupter(Handle<InterrupterTable>);

impl ForeignInterrupter {
    fn interrupt(&self) {
        if let Some(interrupt) = self.0.interrupt {
            interrupt(self.0);
        }
    }
}

impl Drop for ForeignInterrupter {
    fn drop(&mut self) {
        if let Some(release) = self.0.release {
            release(self.0);
        }
    }
}
