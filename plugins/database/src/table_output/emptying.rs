//! A table is emptied once in a run, just before the first rows are stored by any Table output. Sooner, a query of the
//! table might not have begun; again, one step would delete what another has stored.

use samovar_plugin_api::database::{Savepoint, Session, Statement, TableName, fill};
use samovar_plugin_api::{Batch, Result};
use samovar_sql::Database;

const ASKED: &str = "asked";
const DONE: &str = "done";

pub struct Emptying {
    name: TableName,
}

fn memo(database: &Database, name: &TableName) -> String {
    let schema = name.schema.as_deref().unwrap_or_default().to_lowercase();
    format!("emptying of {} in {schema}", database.turn(&TableName::new(database.dialect().quote(&name.name))))
}

impl Emptying {
    /// While planning, so that the step whose turn comes first knows of it.
    pub fn ask(database: &Database, name: &TableName) {
        database.host.remember(&memo(database, name), ASKED);
    }

    pub fn of(name: TableName) -> Self {
        Self { name }
    }

    /// Empties the table, if that was asked for and is not done.
    pub fn settle(self, database: &Database, session: &mut dyn Session) -> Result<()> {
        let (host, table, memo) = (&database.host, database.dialect().table(&self.name), memo(database, &self.name));
        let last_written = format!("last writer of {}", database.turn(&self.name));
        let namesake = host.recall(&last_written).filter(|other| *other != table);
        host.remember(&last_written, &table);
        if host.recall(&memo).as_deref() != Some(ASKED) {
            return Ok(());
        }
        host.remember(&memo, DONE);
        let truncate = Statement::plain(fill(&database.dialect().truncate, &[("table", &table)]));
        match namesake {
            // `orders` and `sales.orders` may be one table. If so, this empties the other too, and is undone.
            Some(other) if has_rows(session, &other)? => {
                session.savepoint(Savepoint::Set)?;
                session.execute(&truncate, &Batch::default())?;
                let action = if has_rows(session, &other)? { Savepoint::Release } else { Savepoint::Undo };
                session.savepoint(action)
            }
            _ => session.execute(&truncate, &Batch::default()).map(drop),
        }
    }
}

fn has_rows(session: &mut dyn Session, table: &str) -> Result<bool> {
    let query = Statement::plain(format!("SELECT COUNT(*) FROM {table} HAVING COUNT(*) > 0"));
    Ok(session.execute(&query, &Batch::default())? > 0)
}
