//! The work of Table output: it hands each batch to the driver, in one piece for each table.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use samovar_plugin_api::arrow::array::{ArrayRef, Int64Array, UInt32Array};
use samovar_plugin_api::database::{self, Session, Table, TableName};
use samovar_plugin_api::{Batch, Column, Error, Field, LogLevel, Ordered, Output, Reject, Result, Rows, Start, Type};
use samovar_sql::{Database, KnownTable, Sending, in_pieces};
use samovar_toolkit::values::Conversion;

use super::emptying::Emptying;
use super::routing::{Route, Routing};
use crate::warehouse::midnights;

/// Rows may name any number of tables, so no more than this are kept in mind.
const KNOWN_TABLES: usize = 1024;

/// A field to store, under the name of its column.
pub struct Source {
    pub field: Field,
    pub input: Column,
    date_only: bool,
}

impl Source {
    pub fn new(input: Column, date_only: bool) -> Self {
        let date_only = date_only && input.field.kind.is_instant();
        let kind = if date_only { Type::Date } else { input.field.kind };
        Self { field: Field { kind, ..input.field.clone() }, input, date_only }
    }

    fn column(&self, batch: &Batch) -> Result<ArrayRef> {
        let column = batch.column(self.input.index)?;
        if !self.date_only {
            return Ok(column.clone());
        }
        Ok(midnights(&Conversion::new(&self.input.field, Type::Date)?.column(column, &mut Vec::new())))
    }
}

pub struct Load {
    pub database: Database,
    pub table: Table,
    pub sources: Vec<Source>,
    pub routing: Option<Routing>,
    /// The output field for generated keys, and their column unless it is the first.
    pub key: Option<(usize, Option<String>)>,
    pub ignore_errors: bool,
}

pub struct Loader {
    load: Load,
    /// The table, unless rows name their own.
    only: Option<Target>,
    /// A batch that is tried again would use up keys.
    row_by_row: bool,
}

struct Target {
    load: database::Load,
    sendings: Vec<Sending>,
}

#[derive(Default)]
pub struct Loading {
    emptying: Option<Emptying>,
    targets: HashMap<String, Target>,
    ignored: usize,
    first_ignored: Option<Error>,
}

pub enum Prepared {
    Sent(Batch),
    Routed(Vec<Route>, Vec<Reject>),
}

impl Load {
    pub fn start(self, start: &Start) -> Result<(Loader, Loading)> {
        let mut session = self.database.session()?;
        let find = || self.target(self.database.find_table(&mut *session, &self.table.name)?, &self.table);
        let only = self.routing.is_none().then(find).transpose()?;
        let emptying = only.as_ref().map(|target| Emptying::of(target.load.table.clone()));
        let row_by_row = self.key.is_some() && (self.ignore_errors || start.is_taken(1));
        Ok((Loader { load: self, only, row_by_row }, Loading { emptying, ..Loading::default() }))
    }

    fn target(&self, found: Option<KnownTable>, table: &Table) -> Result<Target> {
        let (database, table) = (&self.database, self.database.require(table, found)?);
        let sending =
            |source: &Source| database.sending(&source.field, database.find_column(&table, &source.field.name));
        let sendings: Vec<Sending> = self.sources.iter().map(sending).collect();
        let key = match &self.key {
            Some((_, Some(name))) => Some(database.column(&table, name)?),
            Some((_, None)) => table.columns.first(),
            None => None,
        };
        if let Some(key) = key.filter(|key| !key.field.kind.is_numeric()) {
            let cause = format!("the column `{}` is of the type {}, and gives no key", key.field.name, key.declared);
            return Err(Error::new(cause).with_help("name the column in `key-column`"));
        }
        let (columns, key) =
            (sendings.iter().map(|it| it.field.clone()).collect(), key.map(|it| it.field.name.clone()));
        Ok(Target { load: database::Load { table: table.name, columns, key }, sendings })
    }

    /// The values of all rows, or of the `picked` ones, as the driver is given them.
    fn sent(&self, target: &Target, batch: &Batch, picked: Option<&UInt32Array>) -> Result<Batch> {
        let pick =
            |column: &ArrayRef| picked.map_or(Ok(column.clone()), |it| arrow_select::take::take(column, it, None));
        let columns =
            batch.columns.iter().map(|column| column.as_ref().map(pick).transpose()).collect::<Result<_, _>>()?;
        let batch = Batch { columns, len: picked.map_or(batch.len, UInt32Array::len), number: batch.number };
        let sent = |(source, sending): (&Source, &Sending)| sending.column(&source.column(&batch)?).map(Some);
        Ok(Batch { columns: self.sources.iter().zip(&target.sendings).map(sent).collect::<Result<_>>()?, ..batch })
    }
}

/// What has become of the rows of a batch.
struct Stored {
    keys: Vec<Option<i64>>,
    rejects: Vec<Reject>,
}

impl Loader {
    /// `place` gives each row's position in the step's own batch.
    fn store(
        &self,
        session: &mut dyn Session,
        target: &Target,
        sent: &Batch,
        place: impl Fn(usize) -> usize,
        stored: &mut Stored,
    ) -> Result<()> {
        let size = if self.row_by_row { 1 } else { sent.len.max(1) };
        for start in (0..sent.len).step_by(size) {
            let rejects = in_pieces(session, size, |session, rows: Range<usize>| {
                let rows = start + rows.start..start + rows.end;
                let keys = session.load(&target.load, &sent.slice(rows.clone()))?;
                rows.zip(keys).for_each(|(row, key)| stored.keys[place(row)] = Some(key));
                Ok(())
            })?;
            stored
                .rejects
                .extend(rejects.into_iter().map(|reject| Reject { row: place(start + reject.row), ..reject }));
        }
        Ok(())
    }

    fn route(&self, state: &mut Loading, batch: &Batch, route: Route, stored: &mut Stored) -> Result<()> {
        let (load, mut session) = (&self.load, self.load.database.session()?);
        if !state.targets.contains_key(&route.table) {
            let name = TableName { name: route.table.clone(), ..load.table.name.clone() };
            let found = load.database.find_table(&mut *session, &name)?;
            match load.target(found, &Table { name, ..load.table.clone() }) {
                Ok(target) => {
                    if state.targets.len() == KNOWN_TABLES {
                        state.targets.clear();
                    }
                    state.targets.insert(route.table.clone(), target);
                }
                Err(error) => {
                    let reject = |row: &u32| Reject { row: *row as usize, error: Error::new(&error.message) };
                    stored.rejects.extend(route.rows.iter().map(reject));
                    return Ok(());
                }
            }
        }
        let (target, rows) = (&state.targets[&route.table], UInt32Array::from(route.rows));
        self.store(
            &mut *session,
            target,
            &load.sent(target, batch, Some(&rows))?,
            |row| rows.value(row) as usize,
            stored,
        )
    }

    fn empty_first(&self, state: &mut Loading) -> Result<()> {
        let database = &self.load.database;
        state.emptying.take().map_or(Ok(()), |emptying| emptying.settle(database, &mut *database.session()?))
    }
}

impl Ordered for Loader {
    type State = Loading;
    type Prepared = Prepared;

    fn prepare(&self, batch: &Batch) -> Result<Prepared> {
        if let Some(target) = &self.only {
            return self.load.sent(target, batch, None).map(Prepared::Sent);
        }
        let mut rejects = Vec::new();
        let routes = self.load.routing.as_ref().map(|it| it.routes(&self.load.table.name.name, batch, &mut rejects));
        Ok(Prepared::Routed(routes.transpose()?.unwrap_or_default(), rejects))
    }

    fn process(&self, state: &mut Loading, batch: &Batch, prepared: Prepared, out: &mut Output) -> Result<()> {
        self.empty_first(state)?;
        let keys = if self.load.key.is_some() { vec![None; batch.len] } else { Vec::new() };
        let mut stored = Stored { keys, rejects: Vec::new() };
        match (prepared, &self.only) {
            (Prepared::Sent(sent), Some(target)) => {
                self.store(&mut *self.load.database.session()?, target, &sent, |row| row, &mut stored)?
            }
            (Prepared::Sent(_), None) => {}
            (Prepared::Routed(routes, mut rejects), _) => {
                out.rejects.append(&mut rejects);
                routes.into_iter().try_for_each(|route| self.route(state, batch, route, &mut stored))?;
                stored.rejects.sort_by_key(|reject| reject.row);
            }
        }
        if self.load.ignore_errors {
            state.ignored += stored.rejects.len();
            state.first_ignored = state.first_ignored.take().or(stored.rejects.into_iter().next().map(|it| it.error));
        } else {
            out.rejects.append(&mut stored.rejects);
        }
        out.emit(match self.load.key {
            Some((field, _)) => Rows::same().with(field, Arc::new(Int64Array::from(stored.keys))),
            None => Rows::same(),
        });
        Ok(())
    }

    fn finish(&self, state: &mut Loading, _out: &mut Output) -> Result<()> {
        if let Some(first) = &state.first_ignored {
            let message = format!("rows not stored: {}; the first: {first}", state.ignored);
            self.load.database.host.log(LogLevel::Warning, &message);
        }
        self.empty_first(state)
    }
}
