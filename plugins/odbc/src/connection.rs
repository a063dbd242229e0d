//! The calls of a session.

mod call;
mod insert;

use std::cell::Cell;

use odbc_api::sys::CompletionType;
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::new_null_array;
use samovar_plugin_api::database::{
    Binding, Connection, Description, Dialect, Interrupter, Load, Procedure, Savepoint, Session, Sink, Statement,
    TableColumn, TableName,
};
use samovar_plugin_api::{Batch, Error, Field, Fields, Result, Type};
use samovar_sql::text;

use crate::bind::Given;
use crate::handles::{Link, Outcome, manager};
use crate::product::Product;
use crate::run::{Run, numbered, with_table};
use crate::settings::Settings;

pub struct OdbcConnection {
    pub link: Link,
    pub product: Product,
    pub dialect: Dialect,
    /// See [`Link::answers_arrays`].
    pub answers_arrays: bool,
    identity: String,
    secrets: Vec<String>,
    /// The connection is read-only, and the server has no way to see to that.
    guards: bool,
    savepoints: usize,
    /// A driver may connect again by itself, or commit nothing without a word, so a loss is remembered.
    is_lost: Cell<bool>,
}

impl OdbcConnection {
    pub fn open(Settings { product, dialect, identity, text, secrets }: Settings, writable: bool) -> Result<Self> {
        let link = Link::open(manager()?, &text?, product)
            .map_err(|failure| Error::new(format!("cannot connect to {identity}: {}", failure.words(&secrets))))?;
        let read_only = match product {
            Product::Postgres => Some("SET default_transaction_read_only = on"),
            Product::Sqlite => Some("PRAGMA query_only = on"),
            _ => None,
        };
        let (answers_arrays, guards) = (link.answers_arrays(), !writable && read_only.is_none());
        let connection = Self {
            link,
            product,
            dialect,
            answers_arrays,
            identity,
            secrets,
            guards,
            savepoints: 0,
            is_lost: false.into(),
        };
        connection.session_settings().iter().try_for_each(|sql| connection.plain(sql))?;
        read_only.filter(|_| !writable).map_or(Ok(()), |sql| connection.plain(sql))?;
        connection.told(connection.link.use_transactions())?;
        Ok(connection)
    }

    fn session_settings(&self) -> Vec<String> {
        let zone = jiff::tz::TimeZone::system();
        let offset = zone.to_offset(jiff::Timestamp::now()).seconds();
        let name = zone.iana_name().map(|name| self.dialect.literal(name));
        match self.product {
            Product::Postgres => {
                vec![format!("SET TIME ZONE {}", name.unwrap_or_else(|| (f64::from(offset) / 3600.0).to_string()))]
            }
            // Its client takes the zone from the process.
            Product::Oracle => vec!["ALTER SESSION SET NLS_NUMERIC_CHARACTERS = '.,'".into()],
            _ => Vec::new(),
        }
    }

    /// What the driver answered, with a failure as an error.
    pub fn told<T>(&self, outcome: Outcome<T>) -> Result<T> {
        outcome.map_err(|failure| {
            if !failure.is_lost_connection() {
                return failure.error(&self.secrets);
            }
            self.is_lost.set(true);
            Error::new(format!("the connection to {} was lost: {}", self.identity, failure.words(&self.secrets)))
        })
    }

    pub fn is_query(&self, sql: &str) -> bool {
        matches!(text::words(sql, self.dialect.syntax).next().as_deref(), Some("SELECT" | "WITH" | "VALUES"))
    }

    /// Starts a call that will run `sql`.
    fn admit(&self, sql: &str) -> Result<()> {
        self.link.resume();
        if self.is_lost.get() {
            return Err(Error::new(format!("the connection to {} was lost", self.identity)));
        }
        let first: Vec<String> = text::words(sql, self.dialect.syntax).take(2).collect();
        let sets = first.first().is_none_or(|word| word == "SET" || word == "USE") || first == ["ALTER", "SESSION"];
        match self.guards && !sets && !self.is_query(sql) {
            true => Err(Error::new(format!("the connection to {} is read-only", self.identity))),
            false => Ok(()),
        }
    }

    fn plain(&self, sql: &str) -> Result<()> {
        Run::new(self, &Statement::plain(sql), None).on(sql, &Batch::default()).map(drop)
    }

    /// The text of a statement as the product needs it, but for a bound table.
    fn spelled(&self, statement: &Statement) -> Result<String> {
        if statement.binding != Binding::EachRow {
            return Ok(statement.sql.clone());
        }
        text::check_mark_count(text::marks(&statement.sql, self.dialect.syntax).len(), statement.parameters.len())?;
        let mark = |index: usize| self.product.mark(statement.parameters[index].kind).to_owned();
        Ok(text::replace_marks(&statement.sql, self.dialect.syntax, mark))
    }

    /// Does `work` so that its failure leaves the transaction usable.
    fn harmlessly<T>(&mut self, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        if self.product != Product::Postgres {
            return work(self);
        }
        self.savepoint(Savepoint::Set)?;
        let outcome = work(self);
        let ended = self.savepoint(if outcome.is_ok() { Savepoint::Release } else { Savepoint::Undo });
        outcome.and_then(|value| ended.map(|()| value))
    }

    /// The one column of a query, batch by batch.
    fn values(
        &self,
        statement: Statement,
        kind: Type,
        given: &Batch,
        mut take: impl FnMut(&Batch) -> Result<()>,
    ) -> Result<()> {
        let statement = Statement { results: [Field::new("value", kind)].into_iter().collect(), ..statement };
        Run::new(self, &statement, Some(&mut |batch| take(&batch).map(|()| true))).on(&statement.sql, given).map(drop)
    }

    /// The types of a PostgreSQL table, whose driver knows the names of only some. A missing table has none.
    fn postgres_types(&self, table: &str) -> Result<Vec<String>> {
        let sql = format!(
            "SELECT format_type(atttypid, atttypmod) FROM pg_attribute \
             WHERE attrelid = to_regclass({}) AND attnum > 0 AND NOT attisdropped ORDER BY attnum",
            self.dialect.literal(table)
        );
        let mut types = Vec::new();
        self.values(Statement::plain(sql), Type::String, &Batch::default(), |batch| {
            types.extend(batch.column(0)?.as_string_view().iter().flatten().map(String::from));
            Ok(())
        })?;
        Ok(types)
    }

    fn end(&mut self, how: CompletionType) -> Result<()> {
        self.savepoints = 0;
        self.told(self.link.end_transaction(how))
    }
}

impl Session for OdbcConnection {
    fn describe(&mut self, table: &TableName) -> Result<Option<Description>> {
        self.admit("")?;
        let name = self.dialect.table(table);
        self.harmlessly(|this| {
            let types = (this.product == Product::Postgres).then(|| this.postgres_types(&name)).transpose()?;
            if types.as_ref().is_some_and(Vec::is_empty) {
                return Ok(None);
            }
            // The catalog's functions take patterns, and cannot tell which schema a bare name means.
            let mut handled = this.told(this.link.statement(&format!("SELECT * FROM {name} WHERE 1 = 0")))?;
            let described = match handled.execute().and_then(|()| handled.describe()) {
                Err(failure) if failure.is_missing_table() => return Ok(None),
                outcome => this.told(outcome)?,
            };
            let mut types = types.into_iter().flatten();
            let columns = described.iter().map(|column| TableColumn {
                field: column.field(this.product),
                declared: types.next().unwrap_or_else(|| column.declared(this.product)),
            });
            Ok(Some(Description { columns: columns.collect() }))
        })
    }

    fn describe_query(&mut self, statement: &Statement) -> Result<Fields> {
        self.admit("")?;
        let nulls = statement.parameters.iter().map(|field| Some(new_null_array(&field.kind.storage(), 1)));
        let nulls = Batch { len: 1, number: 0, columns: nulls.collect() };
        let (sql, parameters) = match statement.binding {
            Binding::None => (statement.sql.clone(), Vec::new()),
            Binding::EachRow => {
                (self.spelled(statement)?, Given::new(&statement.parameters, &nulls, self.product)?.parameters(0..1)?)
            }
            Binding::Table { at } => {
                let given = numbered(statement, &nulls, self.product)?;
                (with_table(&statement.sql, at, &given, 1)?, given.parameters(0..1)?)
            }
        };
        self.harmlessly(|this| {
            // The types of the marks may decide those of the result.
            let mut handled = this.told(this.link.statement(&sql))?;
            let described =
                handled.prepare().and_then(|()| handled.bind(parameters, false)).and_then(|()| handled.describe());
            Ok(this.told(described)?.iter().map(|column| column.field(this.product)).collect())
        })
    }

    fn query(&mut self, statement: &Statement, given: &Batch, sink: Sink) -> Result<()> {
        self.admit(&statement.sql)?;
        Run::new(self, statement, Some(&mut |batch| sink(batch))).on(&self.spelled(statement)?, given).map(drop)
    }

    fn execute(&mut self, statement: &Statement, given: &Batch) -> Result<u64> {
        self.admit(&statement.sql)?;
        Run::new(self, statement, None).on(&self.spelled(statement)?, given)
    }

    fn load(&mut self, load: &Load, rows: &Batch) -> Result<Vec<i64>> {
        self.insert(load, rows)
    }

    fn call(&mut self, procedure: &Procedure, given: &Batch) -> Result<Batch> {
        self.call_each(procedure, given)
    }

    fn savepoint(&mut self, action: Savepoint) -> Result<()> {
        self.admit("")?;
        let depth = self.savepoints + usize::from(action == Savepoint::Set);
        if depth == 0 {
            return Err(Error::new("there is no savepoint"));
        }
        self.product.savepoint(action, depth).iter().try_for_each(|sql| self.plain(sql))?;
        self.savepoints = if action == Savepoint::Set { depth } else { depth - 1 };
        Ok(())
    }
}

impl Connection for OdbcConnection {
    fn commit(&mut self) -> Result<()> {
        self.admit("")?;
        // PostgreSQL answers the commit of a spoilt transaction by rolling it back, which its driver calls a success.
        if self.product == Product::Postgres {
            self.plain("SHOW transaction_read_only")?;
        }
        // So a query that got past the guard and changed something leaves no trace.
        self.end(if self.guards { CompletionType::Rollback } else { CompletionType::Commit })
    }

    fn rollback(&mut self) -> Result<()> {
        // The server has undone the work of a connection that was lost.
        if self.is_lost.get() { Ok(()) } else { self.end(CompletionType::Rollback) }
    }

    fn interrupter(&self) -> Interrupter {
        self.link.interrupter()
    }
}
