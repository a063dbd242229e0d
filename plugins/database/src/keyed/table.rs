//! The statements that reach a table's rows for a batch of keys.

use samovar_plugin_api::arrow::buffer::NullBuffer;
use samovar_plugin_api::database::{Binding, Dialect, Session, Statement, fill};
use samovar_plugin_api::{Batch, Error, Field, Result, Type};
use samovar_sql::{Database, KnownTable};
use samovar_toolkit::keys::KeyTable;

use super::rows::{Identity, batch_of, pick, validity};
use super::{Comparator, Condition};

/// A table, and the conditions that all hold for the rows that match a key.
///
/// Its methods take `keys`: a batch with a column for each value of each condition, in their order, as it is sent.
#[derive(Clone)]
pub struct Keyed {
    pub(super) database: Database,
    /// The table's name in quotes.
    pub(super) table: String,
    pub(super) conditions: Vec<Condition>,
}

/// Rows whose keys are null in the same places. One statement serves them, with `IS NULL` there, which an index can answer.
pub(super) struct Group {
    /// Their indexes.
    pub rows: Vec<u32>,
    /// For each column of the keys.
    nulls: Vec<bool>,
}

/// A group's conditions in SQL, and the values that they take.
pub(super) struct Filter {
    pub sql: String,
    pub fields: Vec<Field>,
    pub values: Batch,
}

impl Keyed {
    pub fn new(database: &Database, table: &KnownTable, conditions: Vec<Condition>) -> Self {
        Self { database: database.clone(), table: table.sql.clone(), conditions }
    }

    /// Sets the columns `set`, each under its exact name, to a row of `values` wherever that row of `keys` matches.
    /// No two keys may match the same row, before or after. Returns how many rows matched.
    pub fn update(&self, session: &mut dyn Session, set: &[Field], keys: &Batch, values: &Batch) -> Result<u64> {
        let template = self.dialect().update_join.as_deref().filter(|_| keys.len > 1);
        self.groups(keys)?.iter().map(|group| self.update_group(session, template, set, group, keys, values)).sum()
    }

    /// As [`update`](Self::update), for keys that may match the same rows: each sees what those before it have done.
    pub fn update_in_order(
        &self,
        session: &mut dyn Session,
        set: &[Field],
        keys: &Batch,
        values: &Batch,
    ) -> Result<u64> {
        let groups = self.groups(keys)?;
        let numbered =
            groups.iter().enumerate().flat_map(|(number, group)| group.rows.iter().map(move |row| (*row, number)));
        let mut rows: Vec<(u32, usize)> = numbered.collect();
        rows.sort_unstable();
        let update = |run: &[(u32, usize)]| {
            let group =
                Group { rows: run.iter().map(|(row, _)| *row).collect(), nulls: groups[run[0].1].nulls.clone() };
            self.update_group(session, None, set, &group, keys, values)
        };
        rows.chunk_by(|one, next| one.1 == next.1).map(update).sum()
    }

    /// Deletes the rows that any of the keys matches, and returns how many they were.
    pub fn delete(&self, session: &mut dyn Session, keys: &Batch) -> Result<u64> {
        let template = self.dialect().delete_join.as_deref().filter(|_| keys.len > 1);
        let delete = |group: &Group| {
            let Filter { sql, fields, values } = self.filter(group, keys, template.is_some(), 0)?;
            let statement = match template {
                Some(template) => joined(template, &[("table", &self.table), ("where", &sql)], fields)?,
                None => Statement::for_each_row(
                    format!("DELETE FROM {} WHERE {sql}", self.table),
                    fields.into_iter().collect(),
                ),
            };
            session.execute(&statement, &values).map_err(|error| among(&group.rows, error))
        };
        self.groups(keys)?.iter().map(delete).sum()
    }

    fn update_group(
        &self,
        session: &mut dyn Session,
        template: Option<&str>,
        set: &[Field],
        group: &Group,
        keys: &Batch,
        values: &Batch,
    ) -> Result<u64> {
        let filter = self.filter(group, keys, template.is_some(), set.len())?;
        let assign = |(index, field): (usize, &Field)| {
            format!("{} = {}", self.dialect().quote(&field.name), parameter(template.is_some(), index))
        };
        let assignments = set.iter().enumerate().map(assign).collect::<Vec<_>>().join(", ");
        let (fields, mut given) = ([set, &filter.fields].concat(), pick(values, &group.rows)?);
        given.columns.extend(filter.values.columns);
        let parts = [("table", self.table.as_str()), ("set", &assignments), ("where", &filter.sql)];
        let statement = match template {
            Some(template) => joined(template, &parts, fields)?,
            None => Statement::for_each_row(
                fill("UPDATE {table} SET {set} WHERE {where}", &parts),
                fields.into_iter().collect(),
            ),
        };
        session.execute(&statement, &given).map_err(|error| among(&group.rows, error))
    }

    pub(super) fn dialect(&self) -> &Dialect {
        self.database.dialect()
    }

    /// For each column of the keys, its comparator and its field.
    pub(super) fn parts(&self) -> impl Iterator<Item = (Comparator, &Field)> {
        self.conditions.iter().flat_map(|condition| condition.values.iter().map(|field| (condition.comparator, field)))
    }

    /// Tells which keys are the same.
    pub fn identity(&self) -> Identity {
        Identity::new(self.parts().map(|(_, field)| field.kind))
    }

    /// The keys that can match nothing, since they hold a null, as nulls.
    pub(super) fn hopeless(&self, keys: &Batch) -> Option<NullBuffer> {
        let columns = self.parts().zip(keys.columns.iter().flatten());
        let strict = columns.filter(|((comparator, _), _)| *comparator != Comparator::EqualOrBothNull);
        strict.fold(None, |nulls, (_, column)| NullBuffer::union(nulls.as_ref(), column.nulls()))
    }

    /// The keys that may match a row. No group is empty.
    pub(super) fn groups(&self, keys: &Batch) -> Result<Vec<Group>> {
        let columns: Vec<_> = keys.columns.iter().flatten().collect();
        let (hopeless, mut groups) = (self.hopeless(keys), Vec::new());
        let rows =
            (0..keys.len as u32).filter(|row| hopeless.as_ref().is_none_or(|nulls| nulls.is_valid(*row as usize)));
        let flags = columns.iter().filter(|column| column.null_count() > 0);
        let flags = batch_of(keys.len, flags.copied().map(validity));
        let numbers = match flags.columns.len() {
            0 => vec![0; keys.len],
            count => KeyTable::default().insert(&Identity::new(vec![Type::Boolean; count]).hashed(&flags)?, |_| {}),
        };
        for row in rows {
            let number = numbers[row as usize] as usize;
            groups.resize_with(groups.len().max(number + 1), Vec::new);
            groups[number].push(row);
        }
        let group = |rows: Vec<u32>| {
            let first = *rows.first()? as usize;
            Some(Group { nulls: columns.iter().map(|column| column.is_null(first)).collect(), rows })
        };
        Ok(groups.into_iter().filter_map(group).collect())
    }

    /// The group's values follow `before` other parameters. Columns need no alias, since no bound table has their names.
    pub(super) fn filter(&self, group: &Group, keys: &Batch, joined: bool, before: usize) -> Result<Filter> {
        let (mut tests, mut fields, mut columns, mut next) = (Vec::new(), Vec::new(), Vec::new(), 0);
        for Condition { column, comparator, values } in &self.conditions {
            let (first, mut index) = (next, before + fields.len());
            next += values.len();
            let comparator = if group.nulls[first..next].contains(&true) { Comparator::IsNull } else { *comparator };
            tests.push(comparator.sql(&self.dialect().quote(column), || {
                index += 1;
                parameter(joined, index - 1)
            }));
            fields.extend_from_slice(&values[..comparator.arity()]);
            columns.extend(keys.columns[first..first + comparator.arity()].iter().flatten().cloned());
        }
        let sql = if tests.is_empty() { "1 = 1".to_owned() } else { tests.join(" AND ") };
        Ok(Filter { sql, fields, values: pick(&batch_of(keys.len, columns), &group.rows)? })
    }
}

fn parameter(joined: bool, index: usize) -> String {
    if joined { Binding::column(index) } else { "?".to_owned() }
}

/// The statement of a template in which `{given}` is the batch.
pub(super) fn joined(template: &str, parts: &[(&str, &str)], fields: Vec<Field>) -> Result<Statement> {
    let (before, after) =
        template.split_once("{given}").ok_or_else(|| Error::new("the driver's join lacks `{given}`"))?;
    Ok(Statement::on_table(&fill(before, parts), &fill(after, parts), fields.into_iter().collect()))
}

/// An error of some picked `rows`, with its row counted among all.
pub(super) fn among(rows: &[u32], mut error: Error) -> Error {
    error.row = error.row.and_then(|row| Some(*rows.get(row)? as usize));
    error
}
