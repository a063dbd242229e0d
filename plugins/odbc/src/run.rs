//! Runs a statement on the rows of a batch, with as few round trips as the driver allows.

use std::ops::Range;
use std::sync::Arc;

use samovar_plugin_api::arrow::array::Int64Array;
use samovar_plugin_api::database::{Binding, Sink, Statement};
use samovar_plugin_api::{Batch, Error, Field, Result, Type};
use samovar_sql::results::Gathering;
use samovar_sql::text::{self, Token};

use crate::bind::Given;
use crate::connection::OdbcConnection;
use crate::handles::Handled;
use crate::product::Product;
use crate::read::Reader;

const ARRAY_ROWS: usize = 1000;
/// The words by which a query may change something.
const CHANGES: [&str; 5] = ["INSERT", "UPDATE", "DELETE", "MERGE", "INTO"];

/// Where the rows of results go.
struct Delivery<'a> {
    gathering: Gathering,
    sink: Sink<'a>,
}

/// One call of a session.
pub struct Run<'a> {
    connection: &'a OdbcConnection,
    statement: &'a Statement,
    /// The statement that was run last, with its reader once it has given a result.
    current: Option<(Handled<'a>, Option<Reader>)>,
    delivery: Option<Delivery<'a>>,
    count: u64,
    /// The sink wants no more.
    is_over: bool,
}

impl<'a> Run<'a> {
    /// Without a sink, rows are only counted.
    pub fn new(connection: &'a OdbcConnection, statement: &'a Statement, sink: Option<Sink<'a>>) -> Self {
        let delivery = sink.map(|sink| Delivery { gathering: Gathering::of(statement), sink });
        Self { connection, statement, current: None, delivery, count: 0, is_over: false }
    }

    /// `sql` is the statement's text with the marks that the product needs. Returns how many rows it changed or gave.
    pub fn on(mut self, sql: &str, batch: &Batch) -> Result<u64> {
        let (connection, product) = (self.connection, self.connection.product);
        match self.statement.binding {
            Binding::None => {
                self.open(sql, false)?;
                self.execute(None)?;
            }
            Binding::EachRow => {
                let given = Given::new(&self.statement.parameters, batch, product)?;
                // SQLite has no round trips to save.
                let gives_rows = self.delivery.is_some() || connection.is_query(sql);
                let in_arrays = product != Product::Sqlite && (!gives_rows || connection.answers_arrays);
                self.open(sql, true)?;
                for rows in given.pieces(if in_arrays { ARRAY_ROWS } else { 1 }) {
                    if !self.is_over {
                        self.bind(&given, rows.clone(), false)?;
                        self.execute(Some(rows))?;
                    }
                }
            }
            Binding::Table { at } => {
                let given = numbered(self.statement, batch, product)?;
                let mut prepared_for = 0;
                for rows in given.pieces(product.table_rows(given.columns.len())) {
                    if !self.is_over {
                        if std::mem::replace(&mut prepared_for, rows.len()) != rows.len() {
                            self.open(&with_table(sql, at, &given, rows.len())?, true)?;
                        }
                        self.bind(&given, rows, true)?;
                        self.execute(None)?;
                    }
                }
            }
        }
        if let Some(Delivery { mut gathering, sink }) = self.delivery.filter(|_| !self.is_over)
            && let Some(rest) = gathering.rest()
        {
            sink(rest)?;
        }
        Ok(self.count)
    }

    fn open(&mut self, sql: &str, prepared: bool) -> Result<()> {
        let connection = self.connection;
        // PostgreSQL's driver streams through a cursor what starts with SELECT or WITH. That costs round trips, and a
        // cursor may change nothing, so a comment hides the first word from it where the result is short.
        let start = text::tokens(sql, connection.dialect.syntax).find(|(token, _)| *token != Token::Blank);
        let changes = || text::words(sql, connection.dialect.syntax).any(|word| CHANGES.contains(&word.as_str()));
        let sql = match connection.product {
            Product::Postgres if !connection.is_query(sql) => sql.to_owned(),
            Product::Postgres if self.statement.binding != Binding::None || changes() => format!("/**/{sql}"),
            Product::Postgres | Product::Sqlite => sql[start.map_or(0, |(_, word)| word.start)..].to_owned(),
            _ => sql.to_owned(),
        };
        self.current = None;
        let mut handled = connection.told(connection.link.statement(&sql))?;
        if prepared {
            connection.told(handled.prepare())?;
        }
        self.current = Some((handled, None));
        Ok(())
    }

    fn bind(&mut self, given: &Given, rows: Range<usize>, spread: bool) -> Result<()> {
        let Some((handled, _)) = &mut self.current else { return Ok(()) };
        self.connection.told(handled.bind(given.parameters(rows)?, spread))
    }

    /// Runs what is bound, and goes through all of its results. `rows` are those of a parameter array.
    fn execute(&mut self, rows: Option<Range<usize>>) -> Result<()> {
        let Some((mut handled, mut reader)) = self.current.take() else { return Ok(()) };
        let outcome = self.results(&mut handled, &mut reader, rows.clone().unwrap_or(0..1));
        let blame = |error: Error| match rows.filter(|_| error.refusal && error.row.is_none()) {
            Some(rows) if rows.len() == 1 => error.with_row(rows.start),
            Some(rows) => handled.failed_row().into_iter().fold(error, |error, row| error.with_row(rows.start + row)),
            None => error,
        };
        outcome.map_err(blame)?;
        self.current = Some((handled, reader));
        Ok(())
    }

    fn results(&mut self, handled: &mut Handled, reader: &mut Option<Reader>, rows: Range<usize>) -> Result<()> {
        let (connection, mut results) = (self.connection, 0);
        connection.told(handled.execute())?;
        loop {
            if connection.told(handled.column_count())? == 0 {
                self.count += connection.told(handled.changed())?;
            } else {
                if results < rows.len() {
                    self.read(handled, reader, rows.start + results)?;
                }
                results += 1;
            }
            // To go on to the next result, a driver may read all that the limit has left of this one.
            let is_limited = results > 0 && self.statement.binding == Binding::None && self.statement.limit.is_some();
            if self.is_over || is_limited {
                return Ok(());
            }
            if !connection.told(handled.next_result())? {
                break;
            }
        }
        match self.delivery.is_some() && rows.len() > 1 && results != rows.len() {
            true => Err(Error::new(format!("the statement gave {results} results for {} rows", rows.len()))),
            false => Ok(()),
        }
    }

    /// Reads the current result, which answers the row `given`.
    fn read(&mut self, handled: &mut Handled, reader: &mut Option<Reader>, given: usize) -> Result<()> {
        let (connection, mut wanted) = (self.connection, self.statement.limit.unwrap_or(u64::MAX));
        if self.delivery.is_some() && reader.is_none() {
            let made = connection.told(Reader::new(handled, &self.statement.results, connection.product))?;
            *reader =
                Some(made.ok_or_else(|| Error::new("the query no longer gives the columns that it was planned with"))?);
        }
        while wanted > 0 {
            let fetched = (connection.told(handled.fetch())? as u64).min(wanted);
            if fetched == 0 {
                break;
            }
            (wanted, self.count) = (wanted - fetched, self.count + fetched);
            let (Some(Delivery { gathering, sink }), Some(reader)) = (&mut self.delivery, &mut *reader) else {
                continue;
            };
            for row in 0..fetched as usize {
                let bytes = connection.told(reader.push_row(handled, row, &mut gathering.columns))??;
                if let Some(batch) = gathering.end_row(given, bytes)
                    && !sink(batch)?
                {
                    self.is_over = true;
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}

/// The columns of a bound table.
pub fn numbered(statement: &Statement, batch: &Batch, product: Product) -> Result<Given> {
    let mut given = Given::new(&statement.parameters, batch, product)?;
    let numbers = Arc::new(Int64Array::from_iter_values(0..batch.len as i64));
    given.columns.insert(0, (Field::new(Binding::ROW, Type::Integer), numbers));
    Ok(given)
}

pub fn with_table(sql: &str, at: usize, given: &Given, rows: usize) -> Result<String> {
    let (before, after) = sql.split_at_checked(at).ok_or_else(|| Error::new("the table is outside the statement"))?;
    let kinds: Vec<Type> = given.columns.iter().map(|(field, _)| field.kind).collect();
    Ok(format!("{before}{}{after}", given.product.table(&kinds, rows)))
}
