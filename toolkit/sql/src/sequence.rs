//! Draws values from the sequences of a database, many at a time.

use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::Int64Type;
use samovar_plugin_api::database::{Savepoint, Session, Statement, TableName, fill};
use samovar_plugin_api::{Batch, Error, Fields, Result, Type};
use samovar_toolkit::values::Conversion;

use crate::Database;

impl Database {
    /// Fails unless this kind of database has sequences.
    pub fn has_sequences(&self) -> Result<&str> {
        let lacks = || Error::new(format!("{} has no sequences", self.dialect().name));
        self.dialect().next_value.as_deref().ok_or_else(lacks)
    }

    /// The next `count` values of the sequence that a user means by `given`, in the order in which they were drawn.
    pub fn next_values(&self, session: &mut dyn Session, given: &TableName, count: usize) -> Result<Vec<i64>> {
        let (template, mut failure) = (self.has_sequences()?, None);
        // No catalog is asked which spelling exists, so each is tried.
        for name in self.readings(given) {
            let name = self.dialect().table(&name);
            let next = fill(template, &[("name", &name), ("literal", &self.dialect().literal(&name))]);
            session.savepoint(Savepoint::Set)?;
            match self.draw(session, &next, count) {
                Ok(values) => return session.savepoint(Savepoint::Release).map(|()| values),
                Err(error) => _ = failure.get_or_insert(error),
            }
            session.savepoint(Savepoint::Undo)?;
        }
        let cause = failure.map(|error| error.message.clone()).unwrap_or_default();
        Err(Error::new(format!("cannot draw from the sequence `{given}`: {cause}")))
    }

    fn draw(&self, session: &mut dyn Session, next: &str, count: usize) -> Result<Vec<i64>> {
        let mut query = match self.dialect().update_join {
            Some(_) => Statement::on_table(&format!("SELECT {next} FROM "), " g", Fields::default()),
            None => {
                Statement::for_each_row(fill(&self.dialect().select_value, &[("expression", next)]), Fields::default())
            }
        };
        query.results = session.describe_query(&query)?;
        let field = query.results.first().ok_or_else(|| Error::new("it gives no value"))?;
        let (conversion, mut values) = (Conversion::new(field, Type::Integer)?, Vec::with_capacity(count));
        session.query(&query, &Batch { len: count, ..Batch::default() }, &mut |rows| {
            values.extend(
                conversion.column(rows.column(0)?, &mut Vec::new()).as_primitive::<Int64Type>().iter().flatten(),
            );
            Ok(true)
        })?;
        if values.len() == count { Ok(values) } else { Err(Error::new("it does not give an Integer for each row")) }
    }
}
