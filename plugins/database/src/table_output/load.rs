//! The work of Table output: it readies the table, and then hands each batch to the driver.

use std::sync::Arc;

use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::Float64Type;
use samovar_plugin_api::arrow::array::{ArrayRef, BooleanArray};
use samovar_plugin_api::arrow::buffer::BooleanBuffer;
use samovar_plugin_api::database::{Dialect, Session, Table};
use samovar_plugin_api::{Batch, Column, Error, Host, LogLevel, Ordered, Output, Result, Rows, Type};
use samovar_toolkit::rounding::{self, Mode};

use super::{TableOutput, check_table};

/// What a step leaves for the next one that writes the same table.
const EMPTIED: &str = "emptied";
const ADDED_TO: &str = "added to";

pub struct Load {
    pub config: TableOutput,
    pub table: Table,
    pub sources: Vec<Column>,
    pub dialect: Dialect,
    /// The name under which the steps that write this table take turns.
    pub turn: String,
}

pub struct Loading {
    host: Arc<dyn Host>,
    session: Box<dyn Session>,
    ignored: usize,
    first_ignored: Option<Error>,
}

impl Load {
    pub fn start(self, host: Arc<dyn Host>) -> Result<(Self, Loading)> {
        let Table { connection, name, columns } = &self.table;
        let mut session = host.database(connection)?;
        match session.describe(name)? {
            None if self.config.create => {
                for statement in self.dialect.ddl(name, columns, None) {
                    session.execute(&statement)?;
                }
            }
            existing => check_table(&self.table, existing.as_ref())?,
        }
        // A table is emptied once in a run, or one step would delete what another has just stored.
        match (host.recall(&self.turn).as_deref(), self.config.truncate) {
            (None, true) => {
                session.execute(&self.dialect.truncate_table(name))?;
                host.remember(&self.turn, EMPTIED);
            }
            (None, false) => host.remember(&self.turn, ADDED_TO),
            (Some(ADDED_TO), true) => {
                let cause = format!("emptying `{}` would delete the rows that another step has stored", name.name);
                return Err(Error::new(cause).with_help("set `truncate` on all the steps that write the table"));
            }
            (Some(_), _) => {}
        }
        Ok((self, Loading { host, session, ignored: 0, first_ignored: None }))
    }

    fn stored(&self, source: &Column, column: &ArrayRef) -> Result<ArrayRef> {
        Ok(match (source.field.kind, source.field.format.precision) {
            (Type::String, _) if self.config.empty_as_null => {
                let views = column.as_string_view().views();
                let empty = BooleanBuffer::collect_bool(views.len(), |row| views[row] as u32 == 0);
                match empty.count_set_bits() {
                    0 => column.clone(),
                    _ => arrow_select::nullif::nullif(column, &BooleanArray::new(empty, None))?,
                }
            }
            (Type::Number, Some(decimals)) if self.config.round_to_precision => {
                let round = |value| rounding::number(value, decimals.into(), Mode::HalfEven);
                Arc::new(column.as_primitive::<Float64Type>().unary::<_, Float64Type>(round))
            }
            _ => column.clone(),
        })
    }
}

impl Ordered for Load {
    type State = Loading;
    type Prepared = Batch;

    fn prepare(&self, batch: &Batch) -> Result<Batch> {
        let columns = self.sources.iter().map(|source| self.stored(source, batch.column(source.index)?).map(Some));
        Ok(Batch { columns: columns.collect::<Result<_>>()?, ..*batch })
    }

    fn process(&self, state: &mut Loading, _batch: &Batch, stored: Batch, out: &mut Output) -> Result<()> {
        let mut rejects = state.session.load(&self.table.name, &self.table.columns, &stored)?;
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
