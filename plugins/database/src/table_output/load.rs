//! The work of Table output: it readies the table, and then hands each batch to the driver.

use std::sync::Arc;

use samovar_plugin_api::database::{self, Statement, Table, fill};
use samovar_plugin_api::{Batch, Column, Error, Host, LogLevel, Ordered, Output, Result, Rows};
use samovar_sql::{Database, Sending, in_pieces};

use super::{TableOutput, check_table};

/// What a step leaves for the next one that writes the same table.
const EMPTIED: &str = "emptied";
const ADDED_TO: &str = "added to";

pub struct Load {
    pub config: TableOutput,
    pub table: Table,
    pub sources: Vec<Column>,
    pub database: Database,
    /// The name under which the steps that write this table take turns.
    pub turn: String,
}

pub struct Loading {
    host: Arc<dyn Host>,
    load: database::Load,
    sendings: Vec<Sending>,
    ignored: usize,
    first_ignored: Option<Error>,
}

impl Load {
    pub fn start(self, host: Arc<dyn Host>) -> Result<(Self, Loading)> {
        let (database, name) = (&self.database, &self.table.name);
        let mut session = database.session()?;
        if self.config.create && database.find_table(&mut *session, name)?.is_none() {
            for sql in database.ddl(&self.table, None)? {
                session.execute(&Statement::plain(sql), &Batch::default())?;
            }
        }
        let table = check_table(database, &self.table, database.find_table(&mut *session, name)?)?;
        // A table is emptied once in a run, or one step would delete what another has just stored.
        match (host.recall(&self.turn).as_deref(), self.config.truncate) {
            (None, true) => {
                let truncate = fill(&database.dialect().truncate, &[("table", &table.sql)]);
                session.execute(&Statement::plain(truncate), &Batch::default())?;
                host.remember(&self.turn, EMPTIED);
            }
            (None, false) => host.remember(&self.turn, ADDED_TO),
            (Some(ADDED_TO), true) => {
                let cause = format!("emptying `{}` would delete the rows that another step has stored", name.name);
                return Err(Error::new(cause).with_help("set `truncate` on all the steps that write the table"));
            }
            (Some(_), _) => {}
        }
        let sending =
            |source: &Column| database.sending(&source.field, database.find_column(&table, &source.field.name));
        let sendings: Vec<Sending> = self.sources.iter().map(sending).collect();
        let columns = sendings.iter().map(|sending| sending.field.clone()).collect();
        let load = database::Load { table: table.name, columns, key: None };
        Ok((self, Loading { host, load, sendings, ignored: 0, first_ignored: None }))
    }
}

impl Ordered for Load {
    type State = Loading;
    type Prepared = ();

    fn prepare(&self, _batch: &Batch) -> Result<()> {
        Ok(())
    }

    fn process(&self, state: &mut Loading, batch: &Batch, (): (), out: &mut Output) -> Result<()> {
        let sent = |(source, sending): (&Column, &Sending)| sending.column(batch.column(source.index)?).map(Some);
        let columns = self.sources.iter().zip(&state.sendings).map(sent).collect::<Result<_>>()?;
        let sent = Batch { columns, ..*batch };
        let mut rejects = in_pieces(&mut *self.database.session()?, batch.len, |session, rows| {
            session.load(&state.load, &sent.slice(rows)).map(drop)
        })?;
        if self.config.ignore_errors {
            rejects.dedup_by_key(|reject| reject.row);
            state.ignored += rejects.len();
            state.first_ignored = state.first_ignored.take().or(rejects.into_iter().next().map(|reject| reject.error));
        } else {
            out.rejects.append(&mut rejects);
        }
        out.emit(Rows::same());
        Ok(())
    }

    fn finish(&self, state: &mut Loading, _out: &mut Output) -> Result<()> {
        if let Some(first) = &state.first_ignored {
            state.host.log(LogLevel::Warning, &format!("rows not stored: {}; the first: {first}", state.ignored));
        }
        Ok(())
    }
}
