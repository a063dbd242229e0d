//! Calls procedures and functions. Drivers return no arrays of output values, so each row is a call of its own.

use odbc_api::sys::ParamType;
use samovar_plugin_api::arrow::array::new_null_array;
use samovar_plugin_api::database::{Direction, Procedure, Session, Statement};
use samovar_plugin_api::{Batch, Error, Field, Result};
use samovar_sql::results::Building;
use samovar_toolkit::columns::whole_column;

use super::OdbcConnection;
use crate::bind::{Given, OUTPUT_ROOM};
use crate::product::Product;
use crate::read::Decoder;

impl OdbcConnection {
    pub(super) fn call_each(&mut self, procedure: &Procedure, given: &Batch) -> Result<Batch> {
        if let Some(statement) = self.postgres_call(procedure) {
            return self.answers(&statement, given);
        }
        let result = procedure.result.iter().map(|field| (Direction::Out, field.clone()));
        let arguments: Vec<_> = result.chain(procedure.arguments.iter().cloned()).collect();
        let (value, marks) =
            (if procedure.result.is_some() { "? = " } else { "" }, vec!["?"; procedure.arguments.len()]);
        let sql = format!("{{{value}call {}({})}}", procedure.name, marks.join(", "));
        self.admit(&sql)?;
        self.with_outputs(&sql, &arguments, given)
    }

    /// PostgreSQL's driver takes every call for one of a function. A procedure needs `CALL`, and answers with a row.
    fn postgres_call(&mut self, procedure: &Procedure) -> Option<Statement> {
        if self.product != Product::Postgres || procedure.result.is_some() {
            return None;
        }
        let but = |left_out: Direction| {
            procedure
                .arguments
                .iter()
                .filter(|(direction, _)| *direction != left_out)
                .map(|(_, field)| field.clone())
                .collect()
        };
        let marks: Vec<_> =
            procedure.arguments.iter().map(|(way, _)| if *way == Direction::Out { "NULL" } else { "?" }).collect();
        let sql = format!("CALL {}({})", procedure.name, marks.join(", "));
        let statement = Statement { results: but(Direction::In), ..Statement::for_each_row(sql, but(Direction::Out)) };
        self.describe_query(&statement).is_ok().then_some(statement)
    }

    /// The result of a statement that gives one row, or no columns, for each given row.
    fn answers(&mut self, statement: &Statement, given: &Batch) -> Result<Batch> {
        if statement.results.is_empty() {
            return self.execute(statement, given).map(|_| Batch { columns: Vec::new(), ..given.clone() });
        }
        let mut batches = Vec::new();
        self.query(statement, given, &mut |batch| {
            batches.push(batch);
            Ok(true)
        })?;
        let column = |(index, field): (usize, &Field)| whole_column(&batches, index, field.kind).map(Some);
        Ok(Batch { columns: statement.results.iter().enumerate().map(column).collect::<Result<_>>()?, ..given.clone() })
    }

    /// Runs `sql` for each row, with marks in the order of `arguments`, and returns the values that come out.
    pub(super) fn with_outputs(&self, sql: &str, arguments: &[(Direction, Field)], batch: &Batch) -> Result<Batch> {
        let mut inputs = (0..).map(|index| batch.column(index).cloned());
        let column = |(direction, field): &(Direction, Field)| match direction {
            Direction::Out => Ok(Some(new_null_array(&field.kind.storage(), batch.len))),
            _ => inputs.next().transpose(),
        };
        let all = Batch { columns: arguments.iter().map(column).collect::<Result<_>>()?, ..batch.clone() };
        let mut given = Given::new(&arguments.iter().map(|(_, field)| field.clone()).collect(), &all, self.product)?;
        given.room = OUTPUT_ROOM;
        let coming_out = arguments.iter().enumerate().filter(|(_, (direction, _))| *direction != Direction::In);
        let mut outputs: Vec<_> =
            coming_out.map(|(index, (_, field))| (index, Decoder::new(field), Building::new(field.kind))).collect();
        let mut handled = self.told(self.link.statement(sql))?;
        for row in 0..batch.len {
            let mut parameters = given.parameters(row..row + 1)?;
            for (index, ..) in &outputs {
                let is_out = arguments[*index].0 == Direction::Out;
                parameters[*index].direction = if is_out { ParamType::Output } else { ParamType::InputOutput };
            }
            // Values come out only after the last result.
            let mut call = || {
                handled.bind(std::mem::take(&mut parameters), false)?;
                handled.execute()?;
                while handled.next_result()? {}
                Ok(())
            };
            self.told(call()).map_err(|error| error.with_row(row))?;
            for (index, decoder, column) in &mut outputs {
                match &handled.parameters()[*index].values {
                    values if values.is_null(0) => column.push_null(),
                    values if values.is_cut(0) => {
                        let cause = format!("the value that comes out is longer than {OUTPUT_ROOM}");
                        return Err(Error::new(cause).with_field(&decoder.field.name).with_row(row));
                    }
                    values => decoder.push(column, values.kind, values.get(0))?,
                }
            }
        }
        Ok(Batch { columns: outputs.iter_mut().map(|(.., column)| Some(column.finish())).collect(), ..all })
    }
}
