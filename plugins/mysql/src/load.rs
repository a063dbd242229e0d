//! Inserts rows, many to a statement wherever nothing need be known of each.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use mysql::prelude::Queryable;
use samovar_plugin_api::database::Load;
use samovar_plugin_api::{Batch, Error, Result};

use crate::catalog::Table;
use crate::connection::MysqlConnection;
use crate::link::{Event, Rest};
use crate::send::Parameters;
use crate::shape::Shape;
use crate::transaction::Stored;

/// The values of the largest statement. The server takes 65,535, but keeps memory for each mark that is prepared.
const MARKS: usize = 4096;

impl MysqlConnection {
    pub fn insert(&mut self, load: &Load, rows: &Batch) -> Result<Vec<i64>> {
        let table = self.catalog.table(&mut self.link, &load.table)?;
        let column = |index: usize| table.as_ref()?.column(&load.columns[index].name);
        let given = Parameters::new(&self.link, &load.columns, rows, |index| {
            column(index).map_or(Shape::Unknown, |it| it.shape)
        })?;
        let dialect = &self.link.dialect;
        let names: Vec<String> = load.columns.iter().map(|field| dialect.quote(&field.name)).collect();
        let into = format!("INSERT INTO {} ({}) VALUES ", dialect.table(&load.table), names.join(","));
        let marks = format!("({})", vec!["?"; names.len()].join(","));
        // A statement of many rows tells only its first key, and the others need not follow from that.
        let counts_up = table.as_ref().is_some_and(|table| table.columns.iter().any(|column| column.counts_up));
        let returning =
            load.key.as_ref().filter(|_| !counts_up).map(|key| format!(" RETURNING {}", dialect.quote(key)));
        let single = format!("{into}{marks}{}", returning.as_deref().unwrap_or(""));
        if returning.is_some() && table.is_some() && self.link.ask_unless(&[1064], |conn| conn.prep(&single))?.is_none()
        {
            return Err(Error::new(format!(
                "the table `{}` has no AUTO_INCREMENT column, and so no key to return",
                load.table
            )));
        }
        let mut keys = Vec::new();
        match table.as_deref().filter(|table| table.lasting.is_some() && self.transaction.has_savepoint()) {
            Some(table) => self.insert_lasting(table, &single, &given, &mut keys)?,
            None if load.key.is_some() => self.insert_each(&single, &given, 0..rows.len, &mut keys)?,
            None => self.insert_many(&into, &marks, &given)?,
        }
        Ok(if load.key.is_some() { keys } else { Vec::new() })
    }

    fn insert_many(&mut self, into: &str, marks: &str, given: &Parameters) -> Result<()> {
        let (most, mut first) = ((MARKS / given.each.len().max(4)).max(1), 0);
        while first < given.len {
            // A power of two, so that few statements are ever prepared.
            let size = 1 << given.fitting(first, 1 << most.ilog2())?.ilog2();
            let (sql, values) = (format!("{into}{}", vec![marks; size].join(",")), given.values(first..first + size)?);
            self.link.prepared(&sql, values, Rest::Finish, &mut |_| Ok(true)).map_err(|error| {
                let row = if size == 1 { Some(0) } else { error.row.filter(|row| *row < size) };
                given.blame(error, row.map(|row| first + row))
            })?;
            first += size;
        }
        Ok(())
    }

    /// Adds a key for each row that is stored, also if a later one fails.
    fn insert_each(&mut self, sql: &str, given: &Parameters, rows: Range<usize>, keys: &mut Vec<i64>) -> Result<()> {
        let mut returned = None;
        let mut keep = |_, event: Event| {
            match event {
                Event::Columns(_) => {}
                Event::Row(row) => {
                    let key = row.get_opt(0).and_then(Result::ok);
                    returned = Some(key.ok_or_else(|| Error::new("the key of the new row is not an Integer"))?);
                }
                Event::Done { key, .. } => {
                    let (key, large) =
                        (key.unwrap_or(0), |key| Error::new("the new key is too large for an Integer").with_value(key));
                    keys.push(returned.take().map_or_else(|| key.try_into().map_err(|_| large(key)), Ok)?);
                }
            }
            Ok(true)
        };
        self.each_row(sql, given, rows, &mut keep).map(drop)
    }

    /// Into a table that keeps its rows when a savepoint is undone. See [`crate::transaction`].
    fn insert_lasting(&mut self, table: &Table, sql: &str, given: &Parameters, keys: &mut Vec<i64>) -> Result<()> {
        let hash = |row: usize| {
            let mut hasher = DefaultHasher::new();
            given.values(row..row + 1).iter().flatten().for_each(|value| value.as_sql(false).hash(&mut hasher));
            hasher.finish()
        };
        keys.extend((0..given.len).map_while(|row| Some(self.transaction.take_outlasted(table, hash(row))?.key)));
        let outcome = self.insert_each(sql, given, keys.len()..given.len, keys);
        for (row, key) in keys.iter().enumerate() {
            self.transaction.note_stored(table, Stored { hash: hash(row), key: *key });
        }
        outcome
    }
}
