//! Inserts rows as arrays of parameters.

use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::Int64Type;
use samovar_plugin_api::database::{Direction, Load, Statement};
use samovar_plugin_api::{Batch, Error, Field, Result, Type};

use super::OdbcConnection;
use crate::product::{KeyedInsert, Product};
use crate::run::Run;

/// How SQL Server's error 544 starts.
const NO_IDENTITY_INSERT: &str = "Cannot insert explicit value for identity column";

impl OdbcConnection {
    pub(super) fn insert(&self, load: &Load, rows: &Batch) -> Result<Vec<i64>> {
        let (dialect, table) = (&self.dialect, self.dialect.table(&load.table));
        let list = |item: &dyn Fn(&Field) -> String| load.columns.iter().map(item).collect::<Vec<_>>().join(", ");
        // Text without a type is read as its column's, which may be one such as `uuid`.
        let mark =
            |field: &Field| if field.kind == Type::String { "?" } else { self.product.mark(field.kind) }.to_owned();
        let (into, values) = match load.columns.is_empty() {
            true => (format!("INSERT INTO {table}"), "DEFAULT VALUES".to_owned()),
            false => (
                format!("INSERT INTO {table} ({})", list(&|field| dialect.quote(&field.name))),
                format!("VALUES ({})", list(&mark)),
            ),
        };
        let insert = Statement::for_each_row(format!("{into} {values}"), load.columns.clone());
        self.admit(&insert.sql)?;
        let Some(key) = &load.key else {
            return self.plain_insert(&insert, &table, rows).map(|_| Vec::new());
        };

        let mut keys = Vec::with_capacity(rows.len);
        let mut keep = |batch: &Batch| {
            keys.extend(batch.column(0)?.as_primitive::<Int64Type>().iter().flatten());
            Ok(())
        };
        match self.product.keyed_insert(&into, &values, &table, &dialect.quote(key)) {
            Some(KeyedInsert::Result(sql)) => self.values(Statement { sql, ..insert }, Type::Integer, rows, keep)?,
            Some(KeyedInsert::Output(sql)) => {
                let inputs = load.columns.iter().map(|field| (Direction::In, field.clone()));
                let arguments: Vec<_> = inputs.chain([(Direction::Out, Field::new(key, Type::Integer))]).collect();
                keep(&self.with_outputs(&sql, &arguments, rows)?)?
            }
            Some(KeyedInsert::Afterwards(sql)) => (0..rows.len).try_for_each(|row| {
                let one = rows.slice(row..row + 1);
                Run::new(self, &insert, None).on(&insert.sql, &one).map_err(|error| error.with_row(row))?;
                self.values(Statement::plain(&sql), Type::Integer, &one, &mut keep)
            })?,
            None => {
                let help = "take the key from a sequence, or name the product with the option `dialect`";
                return Err(Error::new("ODBC has no general way to get a generated key").with_help(help));
            }
        }
        if keys.len() == rows.len { Ok(keys) } else { Err(Error::new("a row got no generated key").with_field(key)) }
    }

    /// SQL Server takes values for an identity column only when told to, and until then refuses all rows.
    fn plain_insert(&self, insert: &Statement, table: &str, rows: &Batch) -> Result<u64> {
        let run = || Run::new(self, insert, None).on(&insert.sql, rows);
        match run() {
            Err(error) if self.product == Product::SqlServer && error.message.starts_with(NO_IDENTITY_INSERT) => {
                self.plain(&format!("SET IDENTITY_INSERT {table} ON"))?;
                let (count, ended) = (run(), self.plain(&format!("SET IDENTITY_INSERT {table} OFF")));
                count.and_then(|count| ended.map(|()| count))
            }
            outcome => outcome,
        }
    }
}
