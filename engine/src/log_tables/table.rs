//! Reads and writes one log table.

use std::collections::HashMap;
use std::sync::Arc;

use samovar_plugin_api::database::{Connection, Statement, TableColumn, TableName};
use samovar_plugin_api::{Batch, Error, Field, Fields, Host, Result, Type};
use samovar_sql::{Database, KnownTable};
use samovar_toolkit::values::{Conversion, Value};

use crate::host::StepHost;
use crate::model::{LogTable, Logged};

pub type Row = HashMap<Logged, Value>;

pub struct Table<'a> {
    pub config: &'a LogTable,
    host: Arc<StepHost>,
    database: Database,
    known: KnownTable,
    columns: Vec<(Logged, TableColumn)>,
    keep_days: Option<f64>,
}

fn blamed(mut error: Error) -> Error {
    error.message = format!("the log table: {}", error.message);
    error.with_key("log-tables")
}

impl<'a> Table<'a> {
    pub fn open(
        config: &'a LogTable,
        host: &Arc<StepHost>,
        connection: &str,
        (schema, name): (Option<String>, String),
        keep_days: Option<f64>,
    ) -> Result<Self> {
        let open = || {
            let database = Database::new(&(host.clone() as Arc<dyn Host>), connection)?;
            let known =
                database.table(&mut *host.connect_apart(connection)?, &TableName { schema, ..TableName::new(name) })?;
            let column = |(name, logged): (&String, &Logged)| Ok((*logged, database.column(&known, name)?.clone()));
            let columns = config.columns.iter().map(column).collect::<Result<_>>()?;
            Ok(Self { config, host: host.clone(), database, known, columns, keep_days })
        };
        open().map_err(blamed)
    }

    fn transaction<T>(&self, work: impl FnOnce(&mut dyn Connection) -> Result<T>) -> Result<T> {
        let done = self.host.connect_apart(&self.database.name).and_then(|mut connection| {
            let value = work(&mut *connection)?;
            connection.commit().map(|()| value)
        });
        done.map_err(blamed)
    }

    fn column(&self, logged: Logged) -> Option<&(Logged, TableColumn)> {
        self.columns.iter().find(|(known, _)| *known == logged)
    }

    fn quoted(&self, (_, column): &(Logged, TableColumn)) -> String {
        self.database.dialect().quote(&column.field.name)
    }

    /// The statement `sql`, with the values that `rows` have for the `marks`.
    fn bound(&self, sql: String, marks: &[&(Logged, TableColumn)], rows: &[Row]) -> Result<(Statement, Batch)> {
        let (mut fields, mut columns) = (Vec::new(), Vec::new());
        for (logged, column) in marks {
            let values = rows.iter().map(|row| fitted(row[logged].clone(), &column.field));
            let kind = rows.iter().find_map(|row| row[logged].kind()).unwrap_or(Type::String);
            let sending = self.database.sending(&Field::new(&column.field.name, kind), Some(column));
            columns.push(Some(sending.column(&Value::column(kind, values))?));
            fields.push(sending.field);
        }
        Ok((Statement::for_each_row(sql, Fields(fields)), Batch { len: rows.len(), number: 0, columns }))
    }

    fn execute(
        &self,
        to: &mut dyn Connection,
        sql: String,
        marks: &[&(Logged, TableColumn)],
        rows: &[Row],
    ) -> Result<()> {
        let (statement, batch) = self.bound(sql, marks, rows)?;
        to.execute(&statement, &batch).map(drop)
    }

    /// The first value that a query gives, as a `kind`.
    fn ask(&self, from: &mut dyn Connection, (mut statement, batch): (Statement, Batch), kind: Type) -> Result<Value> {
        (statement.results, statement.limit) = (from.describe_query(&statement)?, Some(1));
        let (field, mut value) = (&statement.results[0], Value::Null);
        from.query(&statement, &batch, &mut |rows| {
            value = Value::at(rows.column(0)?, field.kind, 0);
            Ok(false)
        })?;
        Conversion::new(field, kind)?.value(value)
    }

    /// Where the last run of this name that had no errors ended its range.
    pub fn last_range_end(&self, name: &str) -> Result<Option<i64>> {
        let wanted = [Logged::RangeEnd, Logged::Errors, Logged::Status, Logged::Name].map(|logged| self.column(logged));
        let [Some(end), Some(errors), Some(status), Some(named)] = wanted else { return Ok(None) };
        let [end, errors, status, column] = [end, errors, status, named].map(|column| self.quoted(column));
        let time = self.column(Logged::Time).map(|time| format!("{} DESC, ", self.quoted(time))).unwrap_or_default();
        let sql = format!(
            "SELECT {end} FROM {} WHERE {errors} = 0 AND {status} = 'end' AND {column} = ? ORDER BY {time}{end} DESC",
            self.known.sql
        );
        let query = self.bound(sql, &[named], &[Row::from([(Logged::Name, Value::String(name.to_owned()))])])?;
        let found = self.transaction(|connection| self.ask(connection, query, Type::Date))?;
        Ok(if let Value::Date(millis) = found { Some(millis) } else { None })
    }

    /// Numbers a run, and writes the row that says it has started. With no column for the number, it does neither.
    pub fn start(&self, row: impl Fn(i64) -> Row) -> Result<i64> {
        static NUMBERING: parking_lot::Mutex<()> = parking_lot::Mutex::new(());
        let Some(key) = self.column(Logged::Batch) else { return Ok(0) };
        let (_turn, key, table) = (NUMBERING.lock(), self.quoted(key), &self.known.sql);
        self.transaction(|connection| {
            let extreme = |connection: &mut dyn Connection, function: &str| {
                let query = (Statement::plain(format!("SELECT {function}({key}) FROM {table}")), Batch::default());
                Ok::<_, Error>(if let Value::Integer(number) = self.ask(connection, query, Type::Integer)? {
                    number
                } else {
                    0
                })
            };
            // Runs in other processes wait for the oldest row, and so take their numbers in turn.
            let lock = format!("UPDATE {table} SET {key} = {key} WHERE {key} = {}", extreme(connection, "MIN")?);
            connection.commit()?;
            connection.execute(&Statement::plain(lock), &Batch::default())?;
            let batch = extreme(connection, "MAX")?.saturating_add(1);
            self.insert(connection, &[row(batch)]).map(|()| batch)
        })
    }

    /// Puts the last word of a run in the place of its first.
    pub fn end(&self, row: &Row) -> Result<()> {
        let rows = std::slice::from_ref(row);
        let Some(key) = self.column(Logged::Batch) else { return self.append(rows) };
        let keys: Vec<_> = [key].into_iter().chain(self.column(Logged::Channel)).collect();
        let others: Vec<_> = self.columns.iter().filter(|column| !keys.contains(column)).collect();
        let equal = |columns: &[&(Logged, TableColumn)], between| {
            columns.iter().map(|it| format!("{} = ?", self.quoted(it))).collect::<Vec<_>>().join(between)
        };
        let sql = format!("UPDATE {} SET {} WHERE {}", self.known.sql, equal(&others, ", "), equal(&keys, " AND "));
        self.transaction(|connection| {
            if !others.is_empty() {
                self.execute(connection, sql, &[others, keys].concat(), rows)?;
            }
            self.forget_the_old(connection)
        })
    }

    pub fn append(&self, rows: &[Row]) -> Result<()> {
        self.transaction(|connection| self.insert(connection, rows).and_then(|()| self.forget_the_old(connection)))
    }

    fn insert(&self, to: &mut dyn Connection, rows: &[Row]) -> Result<()> {
        if rows.is_empty() || self.columns.is_empty() {
            return Ok(());
        }
        let names: Vec<String> = self.columns.iter().map(|column| self.quoted(column)).collect();
        let sql = format!(
            "INSERT INTO {} ({}) VALUES ({})",
            self.known.sql,
            names.join(", "),
            vec!["?"; names.len()].join(", ")
        );
        self.execute(to, sql, &self.columns.iter().collect::<Vec<_>>(), rows)
    }

    fn forget_the_old(&self, connection: &mut dyn Connection) -> Result<()> {
        let Some((days, time)) = self.keep_days.filter(|days| *days > 0.0).zip(self.column(Logged::Time)) else {
            return Ok(());
        };
        let oldest =
            Row::from([(Logged::Time, Value::Date(super::now() - (days.min(36_500.0) * 86_400_000.0) as i64))]);
        self.execute(
            connection,
            format!("DELETE FROM {} WHERE {} < ?", self.known.sql, self.quoted(time)),
            &[time],
            &[oldest],
        )
    }
}

/// A text that is too long for its column keeps its end, which in a log is what matters.
fn fitted(value: Value, column: &Field) -> Value {
    match (value, column.format.length.filter(|length| *length > 0)) {
        (Value::String(text), Some(length)) if column.kind == Type::String => {
            Value::String(text[text.ceil_char_boundary(text.len().saturating_sub(length as usize))..].to_owned())
        }
        (value, _) => value,
    }
}
