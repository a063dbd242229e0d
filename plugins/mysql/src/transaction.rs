//! Savepoints and the end of a transaction, and what both mean for tables whose engine has no transactions.
//!
//! Steps find a refused row by undoing a piece of a batch and sending its rows again. A MyISAM table keeps them. So rows
//! that were loaded there are remembered and passed over the second time, and any other change makes the undoing fail.

use std::collections::{HashMap, VecDeque};

use mysql::prelude::Queryable;
use samovar_plugin_api::database::{Savepoint, TableName};
use samovar_plugin_api::{Error, Result};

use crate::catalog::Table;
use crate::link::Link;

const NOT_ALL_UNDONE: u16 = 1196;
const NO_SUCH_SAVEPOINT: u16 = 1305;
const USE_INNODB: &str = "`ALTER TABLE ... ENGINE = InnoDB` gives a table transactions";

/// A row that was loaded into a table without transactions.
pub struct Stored {
    pub hash: u64,
    pub key: i64,
}

/// What undoing one savepoint would leave behind.
#[derive(Default)]
struct Level {
    stored: HashMap<TableName, VecDeque<Stored>>,
    /// A table that was changed in another way.
    changed: Option<String>,
}

#[derive(Default)]
pub struct Transaction {
    levels: Vec<Level>,
    /// Rows that outlasted their savepoint, in the order in which they will come again.
    outlasted: HashMap<TableName, VecDeque<Stored>>,
    /// The last that a call ended in.
    pub refusal: Option<Error>,
}

impl Transaction {
    pub fn has_savepoint(&self) -> bool {
        !self.levels.is_empty()
    }

    pub fn note_stored(&mut self, table: &Table, row: Stored) {
        if let Some(level) = self.levels.last_mut() {
            level.stored.entry(table.name.clone()).or_default().push_back(row);
        }
    }

    pub fn note_changed(&mut self, table: &Table) {
        if let (Some(level), Some(engine)) = (self.levels.last_mut(), &table.lasting) {
            level.changed = Some(format!("the {engine} table `{}`", table.name));
        }
    }

    /// The next of the rows that outlasted a savepoint, if it is this one. If not, they are not being sent again.
    pub fn take_outlasted(&mut self, table: &Table, hash: u64) -> Option<Stored> {
        let row = self.outlasted.get_mut(&table.name)?.pop_front().filter(|row| row.hash == hash);
        if row.is_none() {
            self.outlasted.remove(&table.name);
        }
        row
    }

    pub fn savepoint(&mut self, link: &mut Link, action: Savepoint) -> Result<()> {
        if action == Savepoint::Set {
            link.command(&format!("SAVEPOINT samovar_{}", self.levels.len()))?;
            self.levels.push(Level::default());
            self.refusal = None;
            return Ok(());
        }
        let level = self.levels.pop().ok_or_else(|| Error::new("there is no savepoint"))?;
        let name = format!("SAVEPOINT samovar_{}", self.levels.len());
        // The server needs no word of a release: a savepoint is replaced by the next of its name.
        if action == Savepoint::Release {
            if let (Some(outer), Some(changed)) = (self.levels.last_mut(), level.changed) {
                outer.changed = Some(changed);
            }
            return Ok(());
        }
        let after = self.refusal.as_ref().map_or(String::new(), |refusal| format!(", after this error: {refusal}"));
        let undone = link.ask_unless(&[NO_SUCH_SAVEPOINT], |conn| roll_back(conn, &format!("ROLLBACK TO {name}")))?;
        match (undone, level.changed) {
            (None, _) => {
                let help =
                    "statements such as `CREATE TABLE` and `TRUNCATE` commit; run them in a pipeline of their own";
                Err(Error::new(format!("changes were committed, and cannot be undone{after}")).with_help(help))
            }
            (Some(false), Some(table)) => {
                Err(Error::new(format!("the changes to {table} cannot be undone{after}")).with_help(USE_INNODB))
            }
            _ => {
                for (table, mut rows) in level.stored {
                    let later = self.outlasted.entry(table).or_default();
                    rows.append(later);
                    *later = rows;
                }
                Ok(())
            }
        }
    }

    pub fn commit(&mut self, link: &mut Link) -> Result<()> {
        *self = Self::default();
        link.command("COMMIT AND NO CHAIN NO RELEASE")
    }

    pub fn rollback(&mut self, link: &mut Link) -> Result<()> {
        (*self, link.ended) = (Self::default(), None);
        if link.ask(|conn| roll_back(conn, "ROLLBACK AND NO CHAIN NO RELEASE"))? {
            return Ok(());
        }
        Err(Error::new("the changes to tables without transactions, such as MyISAM's, cannot be undone")
            .with_help(USE_INNODB))
    }
}

/// Whether all changes were undone.
fn roll_back(conn: &mut mysql::Conn, sql: &str) -> mysql::Result<bool> {
    conn.query_drop(sql)?;
    let warnings: Vec<(String, u16, String)> =
        if conn.warnings() == 0 { Vec::new() } else { conn.query("SHOW WARNINGS")? };
    Ok(warnings.iter().all(|(_, code, _)| *code != NOT_ALL_UNDONE))
}
