//! The work of Combination lookup: one query for the combinations of a batch, and one load for the new ones.

use std::sync::Arc;

use samovar_plugin_api::database::{Session, Table};
use samovar_plugin_api::{Batch, Column, Field, Ordered, Output, Result, Rows, Start};
use samovar_sql::Database;
use samovar_toolkit::calendar::run_start;
use samovar_toolkit::values::Value;

use super::java_hash::hashes;
use crate::keyed::{Comparator, Condition, Keyed, Query, pick};
use crate::warehouse::{Given, KeySource, Members, Sendable, Stored, Surrogates, check_apart, integers, of_any_row};

pub struct Combinations {
    pub database: Database,
    pub table: Table,
    pub key: String,
    pub sources: Vec<Column>,
    pub hash: Option<Field>,
    pub stamp: Option<Field>,
    /// The key's position among the output fields.
    pub output: usize,
}

pub struct Combining {
    planned: Combinations,
    /// The values, and then the hash if there is one.
    matched: Vec<Stored>,
    stamp: Option<Stored>,
    keyed: Keyed,
    now: i64,
}

impl Combinations {
    pub fn start(self, source: KeySource, start: &Start) -> Result<(Combining, Surrogates)> {
        let database = &self.database;
        let table = database.require(&self.table, database.find_table(&mut *database.session()?, &self.table.name)?)?;
        let stored = |field| Stored::new(database, &table, field);
        let matched: Vec<Stored> =
            self.sources.iter().map(|it| &it.field).chain(&self.hash).map(stored).collect::<Result<_>>()?;
        let conditions = matched.iter().map(|it| Condition::new(&it.sent, Comparator::EqualOrBothNull)).collect();
        let (keyed, stamp) = (Keyed::new(database, &table, conditions), self.stamp.as_ref().map(stored).transpose()?);
        let surrogates = Surrogates::new(database, &table, &self.key, source, start)?;
        Ok((Combining { planned: self, matched, stamp, keyed, now: run_start(&*start.host) }, surrogates))
    }
}

impl Combining {
    fn piece(&self, session: &mut dyn Session, surrogates: &mut Surrogates, rows: &Batch) -> Result<Given> {
        let (members, key) = (Members::of(&self.keyed, rows)?, surrogates.key.clone());
        let query = Query { columns: vec![key.clone()], order: None };
        let found = self.keyed.first(session, &query, &members.keys).map_err(of_any_row)?;
        let mut keys = integers(&key, &found.columns[0])?.values().to_vec();

        let new: Vec<usize> = (0..keys.len()).filter(|member| found.counts[*member] == 0).collect();
        let origins: Vec<u32> = new.iter().map(|member| members.firsts[*member]).collect();
        let values = pick(rows, &origins)?.columns.into_iter().flatten();
        let mut columns: Vec<_> = self.matched.iter().map(|stored| stored.sent.clone()).zip(values).collect();
        if let Some(stamp) = &self.stamp {
            columns.push((stamp.sent.clone(), stamp.repeat(Value::Date(self.now), new.len())?));
        }
        let new_keys = surrogates.insert(session, columns, &origins)?;
        check_apart(&self.keyed, session, &key, rows, &origins)?;
        surrogates.keep(&new_keys);
        new.iter().zip(new_keys).for_each(|(member, key)| keys[*member] = key);
        Ok(Given { keys: members.of_row.iter().map(|member| keys[*member as usize]).collect(), rejects: Vec::new() })
    }
}

impl Ordered for Combining {
    type State = Surrogates;
    type Prepared = Sendable;

    fn prepare(&self, batch: &Batch) -> Result<Sendable> {
        let (sources, mut rejects) = (&self.planned.sources, Vec::new());
        let mut values = sources.iter().map(|it| batch.column(it.index).cloned()).collect::<Result<Vec<_>>>()?;
        if self.planned.hash.is_some() {
            values.push(Arc::new(hashes(batch.len, sources.iter().map(|it| it.field.kind).zip(&values))));
        }
        let sent = self.matched.iter().zip(&values).map(|(stored, column)| stored.send(column, &mut rejects));
        Sendable::new(batch.len, sent.collect::<Result<_>>()?, rejects)
    }

    fn process(&self, surrogates: &mut Surrogates, batch: &Batch, rows: Sendable, out: &mut Output) -> Result<()> {
        let mut session = self.planned.database.session()?;
        let keys =
            rows.give_keys(batch.len, &mut *session, out, |session, rows| self.piece(session, surrogates, rows))?;
        out.emit(Rows::same().with(self.planned.output, keys));
        Ok(())
    }
}
