//! The calls of a session, and what it remembers of statements and tables between batches.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use samovar_plugin_api::arrow::array::Int64Array;
use samovar_plugin_api::database::{
    Binding, Connection, Description, Interrupter, Load, Procedure, Savepoint, Session, Sink, Statement, TableColumn,
    TableName,
};
use samovar_plugin_api::{Batch, Error, Fields, Result};
use samovar_sql::results::Gathering;
use samovar_sql::text;

use crate::SYNTAX;
use crate::call::Call;
use crate::catalog::Attribute;
use crate::decode::Decoder;
use crate::load::{Loading, copy};
use crate::login::log_in;
use crate::prepare::Prepared;
use crate::run::{Visit, run};
use crate::settings::Settings;
use crate::transaction::Transaction;
use crate::types::Column;
use crate::wire::Status;

const REMEMBERED: usize = 256;

pub struct PostgresConnection {
    transaction: Transaction,
    statements: Memory<Statement, Prepared>,
    loads: Memory<Load, Loading>,
    calls: Memory<Procedure, Call>,
    /// The transaction may have changed the definition of a table, so undoing it may too.
    altered: bool,
}

/// The newest answers to a kind of question.
struct Memory<K, V>(Vec<(K, Arc<V>)>);

impl<K: Clone + PartialEq, V> Memory<K, V> {
    fn get(&mut self, key: &K, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        if let Some((_, value)) = self.0.iter().find(|(known, _)| known == key) {
            return Ok(value.clone());
        }
        let value = Arc::new(make()?);
        self.0.truncate(REMEMBERED - 1);
        self.0.insert(0, (key.clone(), value.clone()));
        Ok(value)
    }
}

impl PostgresConnection {
    pub fn open(settings: &Settings, writable: bool) -> Result<Self> {
        let (wire, version) = log_in(settings)?;
        Ok(Self {
            transaction: Transaction::new(wire, version, writable),
            statements: Memory(Vec::new()),
            loads: Memory(Vec::new()),
            calls: Memory(Vec::new()),
            altered: false,
        })
    }

    fn forget(&mut self) {
        self.statements.0.clear();
        self.loads.0.clear();
        self.calls.0.clear();
    }

    fn prepared(&mut self, statement: &Statement) -> Result<Arc<Prepared>> {
        self.statements.get(statement, || self.transaction.plan(statement))
    }

    fn run(&mut self, statement: &Statement, prepared: &Prepared, given: &Batch, visit: Option<Visit>) -> Result<u64> {
        let wire = self.transaction.begun();
        // With no statistics, the planner takes a key for so common that it prefers the whole table to its index.
        // Cheap reads by index mend that, and unlike `enable_seqscan` they force no index that is known to be poor.
        let by_key = matches!(statement.binding, Binding::Table { .. });
        if by_key {
            wire.defer("SET LOCAL random_page_cost = 0.01");
        }
        let outcome = run(wire, statement, prepared, given, visit);
        if by_key && wire.status == Status::InTransaction {
            wire.defer("SET LOCAL random_page_cost = DEFAULT");
        }
        outcome
    }

    fn read(&mut self, statement: &Statement, prepared: &Prepared, given: &Batch, sink: Sink) -> Result<()> {
        let mut decoder = Decoder::new(&prepared.columns, &statement.results)?;
        let mut gathering = Gathering::of(statement);
        let visit: Visit = &mut |given, row| {
            decoder.row(row, &mut gathering.columns)?;
            gathering.end_row(given, row.0.len()).map_or(Ok(true), &mut *sink)
        };
        self.run(statement, prepared, given, Some(visit))?;
        gathering.rest().map_or(Ok(()), |batch| sink(batch).map(drop))
    }

    fn insert(&mut self, statement: &Statement, rows: &Batch) -> Result<Vec<i64>> {
        let (prepared, mut keys) = (self.prepared(statement)?, Vec::new());
        let Some(key) = statement.results.first() else {
            return self.run(statement, &prepared, rows, None).map(|_| keys);
        };
        self.read(statement, &prepared, rows, &mut |batch| {
            keys.extend(batch.typed::<Int64Array>(0)?.iter().flatten());
            Ok(true)
        })?;
        if keys.len() != rows.len {
            return Err(Error::new("the database did not generate a key for each row")
                .with_field(&key.name)
                .with_help("check that the column has a default, and that no trigger keeps rows out of the table"));
        }
        Ok(keys)
    }
}

impl Session for PostgresConnection {
    fn describe(&mut self, table: &TableName) -> Result<Option<Description>> {
        self.transaction.enter()?;
        let column =
            |attribute: Attribute| TableColumn { field: attribute.column.field(), declared: attribute.declared };
        let relation = self.transaction.relation(table)?;
        Ok(relation.map(|relation| Description { columns: relation.attributes.into_iter().map(column).collect() }))
    }

    fn describe_query(&mut self, statement: &Statement) -> Result<Fields> {
        self.transaction.enter()?;
        Ok(self.transaction.prepare(statement)?.columns.iter().map(Column::field).collect())
    }

    fn query(&mut self, statement: &Statement, given: &Batch, sink: Sink) -> Result<()> {
        self.transaction.enter()?;
        let prepared = self.prepared(statement)?;
        self.read(statement, &prepared, given, sink)
    }

    fn execute(&mut self, statement: &Statement, given: &Batch) -> Result<u64> {
        self.transaction.enter()?;
        let outcome = match statement.binding {
            Binding::None => self.transaction.script(&statement.sql),
            _ => self.prepared(statement).and_then(|prepared| self.run(statement, &prepared, given, None)),
        };
        if !text::statements(&statement.sql, SYNTAX).into_iter().all(changes_only_rows) {
            self.altered = true;
            self.forget();
        }
        outcome
    }

    fn load(&mut self, load: &Load, rows: &Batch) -> Result<Vec<i64>> {
        self.transaction.enter()?;
        match &*self.loads.get(load, || Loading::of(load, self.transaction.relation(&load.table)?))? {
            Loading::Copy { sql, targets } => {
                copy(self.transaction.begun(), sql, targets, load, rows).map(|()| Vec::new())
            }
            Loading::Insert(statement) => self.insert(statement, rows),
        }
    }

    fn call(&mut self, procedure: &Procedure, given: &Batch) -> Result<Batch> {
        self.transaction.enter()?;
        let call = self.calls.get(procedure, || Call::of(procedure, &mut self.transaction))?;
        call.run(self.transaction.begun(), given)
    }

    fn savepoint(&mut self, action: Savepoint) -> Result<()> {
        if action == Savepoint::Undo && self.altered {
            self.forget();
        }
        self.transaction.savepoint(action)
    }
}

fn changes_only_rows(sql: &str) -> bool {
    let first = text::words(sql, SYNTAX).next();
    matches!(first.as_deref(), Some("INSERT" | "UPDATE" | "DELETE" | "MERGE" | "WITH" | "TRUNCATE"))
}

impl Connection for PostgresConnection {
    fn commit(&mut self) -> Result<()> {
        // The locks go, and with them the certainty that tables stay as they are.
        self.forget();
        self.altered = false;
        self.transaction.commit()
    }

    fn rollback(&mut self) -> Result<()> {
        self.forget();
        self.altered = false;
        self.transaction.rollback()
    }

    fn interrupter(&self) -> Interrupter {
        let interrupted = self.transaction.wire.interrupted.clone();
        Box::new(move || interrupted.store(true, Relaxed))
    }
}
