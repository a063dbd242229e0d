//! The work of Database join: one call to the driver for each batch, or for each stretch of rows with the same query.

use std::ops::Range;

use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::Int64Type;
use samovar_plugin_api::arrow::array::{UInt32Array, new_null_array};
use samovar_plugin_api::database::{Session, Statement};
use samovar_plugin_api::{Batch, Error, In, Ordered, Output, Result, Rows};
use samovar_sql::{Database, Receiving, in_pieces};

use crate::user_sql::{self, Marks, Variables};

pub struct Joining {
    pub database: Database,
    pub query: Statement,
    pub marks: Marks,
    pub own_sql: Option<In<str>>,
    pub variables: Variables,
    pub receiving: Receiving,
    /// The position of the result's first column among the output fields.
    pub first: usize,
    pub outer: bool,
}

/// Some rows of a result, and the incoming row that the driver counts as 0.
type Found = (Batch, usize);

impl Ordered for Joining {
    type State = ();
    type Prepared = Batch;

    fn prepare(&self, batch: &Batch) -> Result<Batch> {
        self.marks.of(batch)
    }

    fn process(&self, (): &mut (), batch: &Batch, given: Batch, out: &mut Output) -> Result<()> {
        let mut found = Vec::new();
        out.rejects = in_pieces(&mut *self.database.session()?, batch.len, |session, rows| {
            found.append(&mut match &self.own_sql {
                None => ask(session, &self.query, &given, rows)?,
                Some(field) => self.ask_own(session, field, batch, &given, rows)?,
            });
            Ok(())
        })?;
        let mut unanswered = 0;
        for (result, offset) in found {
            out.emit(self.paired(&result, offset, &mut unanswered)?);
        }
        let rest = unanswered..batch.len as u32;
        if self.outer && !rest.is_empty() {
            let mut rows = Rows::picked(rest.clone().collect::<Vec<_>>());
            for (index, field) in self.receiving.fields.iter().enumerate() {
                rows.set(self.first + index, new_null_array(&field.kind.storage(), rest.len()));
            }
            out.emit(rows);
        }
        Ok(())
    }
}

impl Joining {
    fn ask_own(
        &self,
        session: &mut dyn Session,
        field: &In<str>,
        batch: &Batch,
        given: &Batch,
        rows: Range<usize>,
    ) -> Result<Vec<Found>> {
        let (texts, host) = (field.values(batch)?, &*self.database.host);
        let (mut found, mut start) = (Vec::new(), rows.start);
        while start < rows.end {
            let text = texts.get(start);
            let end = (start..rows.end).find(|row| texts.get(*row) != text).unwrap_or(rows.end);
            let asked = self.own_query(text).and_then(|query| ask(session, &query, given, start..end));
            found.extend(asked.map_err(|error| {
                let row = start - rows.start + error.row.unwrap_or(0);
                let error = error.with_field(&field.field().name).with_value(text.unwrap_or_default());
                user_sql::fault_of_row(host, row, error)
            })?);
            start = end;
        }
        Ok(found)
    }

    fn own_query(&self, text: Option<&str>) -> Result<Statement> {
        let sql = self.variables.fill(text.ok_or_else(|| Error::new("the row has no query"))?, &*self.database.host)?;
        Ok(Statement { sql: user_sql::only_statement(&self.database, &sql)?.to_owned(), ..self.query.clone() })
    }

    /// The output for some rows of a result. Incoming rows from `unanswered` on have had none so far.
    fn paired(&self, result: &Batch, offset: usize, unanswered: &mut u32) -> Result<Rows> {
        let count = self.receiving.fields.len();
        let answered = result.column(count)?.as_primitive::<Int64Type>().values();
        let (mut picked, mut places) = (Vec::with_capacity(result.len), Vec::new());
        for (place, row) in answered.iter().map(|row| (offset as i64 + row) as u32).enumerate() {
            if self.outer {
                picked.extend(*unanswered..row);
                places.resize(picked.len(), None);
                places.push(Some(place as u32));
            }
            picked.push(row);
            *unanswered = row + 1;
        }
        let places = (picked.len() > result.len).then(|| UInt32Array::from(places));
        let mut rows = Rows::picked(picked);
        for index in 0..count {
            let column = self.receiving.column(index, result.column(index)?);
            let spread = places.as_ref().map(|places| arrow_select::take::take(&column, places, None)).transpose()?;
            rows.set(self.first + index, spread.unwrap_or(column));
        }
        Ok(rows)
    }
}

fn ask(session: &mut dyn Session, query: &Statement, given: &Batch, rows: Range<usize>) -> Result<Vec<Found>> {
    let (mut found, offset) = (Vec::new(), rows.start);
    session.query(query, &given.slice(rows), &mut |result| {
        found.push((result, offset));
        Ok(true)
    })?;
    Ok(found)
}
