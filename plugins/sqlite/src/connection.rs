//! The calls of a session. SQLite runs in this process, so a statement for each row costs no round trip.

use std::ops::Range;

use rusqlite::{CachedStatement, Row};
use samovar_plugin_api::database::{
    Binding, Connection, Description, Interrupter, Load, Procedure, Savepoint, Session, Sink, Statement, TableColumn,
    TableName,
};
use samovar_plugin_api::{Batch, Error, Field, Fields, Result, Type};
use samovar_sql::results::Gathering;
use samovar_sql::text::{self, Token};
use samovar_toolkit::calendar::Zone;

use crate::bind::Bound;
use crate::cells::{Affinity, Cells};
use crate::dialect;
use crate::file::{File, Open};
use crate::read::{Reader, declared_field, widened};
use crate::settings::Settings;

/// Enough values to an `INSERT` that its own cost is lost in theirs, and few enough that it stays in the cache.
const VALUES: usize = 1024;
/// SQLite does not know the type of an expression, so its values in this many rows decide.
const SAMPLE: usize = 1000;

pub struct SqliteConnection(File);

impl SqliteConnection {
    pub fn new(settings: Settings, writable: bool) -> Self {
        Self(File::new(settings, writable))
    }

    /// The database, in the transaction if `sql` needs one.
    fn open_for(&mut self, sql: &str) -> Result<Open<'_>> {
        match text::words(sql, dialect().syntax).next().as_deref() {
            Some("SELECT" | "VALUES") => self.0.reading(),
            Some("WITH") if self.0.reading().and_then(|open| prepare(open, sql))?.readonly() => self.0.reading(),
            Some("VACUUM" | "PRAGMA" | "ATTACH" | "DETACH") => self.0.opened(),
            _ => self.0.writing(),
        }
    }

    /// Runs a statement, and shows `visit` each row that it gives, with the given row that this answers, until it returns
    /// `false`. Returns how many rows were changed or given.
    fn run(
        &mut self,
        statement: &Statement,
        given: &Batch,
        mut visit: impl FnMut(usize, &Row) -> Result<bool>,
    ) -> Result<u64> {
        let has_decimals = statement.parameters.iter().any(|field| field.kind == Type::BigNumber);
        let table = has_decimals.then(|| updated_table(&statement.sql)).flatten();
        let updated = table.map(|table| self.describe(&table)).transpose()?.flatten().unwrap_or_default();
        let open = self.open_for(&statement.sql)?;
        let (cells, runs) = match statement.binding {
            Binding::None => (Vec::new(), 1),
            Binding::EachRow => {
                (Cells::all(&statement.parameters, given, |field| affinity(&updated, field), open.settings)?, given.len)
            }
            Binding::Table { .. } => return Err(Error::new("SQLite takes no batch as a table")),
        };
        let prepared = prepare(open, &statement.sql)?;
        text::check_mark_count(prepared.parameter_count(), cells.len())?;
        let (mut bound, mut count) = (Bound::new(prepared, &cells, 1), 0);
        for run in 0..runs {
            let (explain, before) = (|cause| open.explain(cause).with_row(run), open.database.total_changes());
            let (mut rows, mut found) = (bound.run(run).map_err(explain)?, 0);
            while statement.limit.is_none_or(|limit| found < limit)
                && let Some(row) = rows.next().map_err(explain)?
            {
                found += 1;
                if !visit(run, row)? {
                    return Ok(count + found);
                }
            }
            // SQLite's own count is that of the last statement that changes rows, which need not be this one.
            count += if open.database.total_changes() == before { found } else { open.database.changes() };
        }
        Ok(count)
    }
}

/// That of the column which has the field's name.
fn affinity(table: &Description, field: &Field) -> Affinity {
    let column = table.columns.iter().find(|column| column.field.is_named(&field.name));
    column.map_or(Affinity::None, |column| Affinity::of(&column.declared))
}

/// The table of `UPDATE [schema.]table SET`.
fn updated_table(sql: &str) -> Option<TableName> {
    let name = |(token, range): (Token, Range<usize>)| match token {
        Token::Word => Some(&sql[range]),
        Token::Quoted => sql.get(range.start + 1..range.end - 1),
        _ => None,
    };
    let mut names = text::tokens(sql, dialect().syntax).filter_map(name);
    names.next().filter(|verb| verb.eq_ignore_ascii_case("UPDATE"))?;
    let names: Vec<&str> = names.take_while(|word| !word.eq_ignore_ascii_case("SET")).collect();
    let (table, before) = names.split_last()?;
    Some(TableName { schema: before.last().map(|schema| (*schema).to_owned()), ..TableName::new(*table) })
}

fn prepare<'a>(open: Open<'a>, sql: &str) -> Result<CachedStatement<'a>> {
    open.database.prepare_cached(sql).map_err(|cause| open.explain(cause))
}

impl Session for SqliteConnection {
    fn describe(&mut self, table: &TableName) -> Result<Option<Description>> {
        if !self.0.exists() || table.catalog.is_some() {
            return Ok(None);
        }
        let open = self.0.reading()?;
        let column = |row: &Row| {
            let (name, declared): (String, String) = (row.get(0)?, row.get(1)?);
            let field = declared_field(&name, &declared).unwrap_or_else(|| Field::new(name, Type::String));
            Ok(TableColumn { field, declared })
        };
        let sql = "SELECT c.name, upper(c.type) FROM pragma_table_list(?1) t, pragma_table_xinfo(t.name, t.schema) c \
            WHERE c.hidden <> 1 AND t.schema = coalesce(lower(?2), \
                (SELECT schema FROM pragma_table_list(?1) ORDER BY schema = 'temp' DESC, schema = 'main' DESC))";
        let columns = prepare(open, sql)?.query_map((&table.name, &table.schema), column).and_then(Iterator::collect);
        let columns: Vec<_> = columns.map_err(|cause| open.explain(cause))?;
        Ok((!columns.is_empty()).then_some(Description { columns }))
    }

    fn describe_query(&mut self, statement: &Statement) -> Result<Fields> {
        let open = self.0.reading()?;
        let mut query = prepare(open, &statement.sql)?;
        let declared = |column: &rusqlite::Column| declared_field(column.name(), column.decl_type()?);
        let known: Vec<_> = query.columns().map(|column| (column.name().to_owned(), declared(&column))).collect();
        let mut seen = vec![None; known.len()];
        if query.readonly() && known.iter().any(|(_, field)| field.is_none()) {
            let mut rows = query.raw_query();
            for _ in 0..SAMPLE {
                let Some(row) = rows.next().map_err(|cause| open.explain(cause))? else { break };
                seen.iter_mut().enumerate().for_each(|(index, kind)| *kind = widened(*kind, row.get_ref_unwrap(index)));
            }
        }
        let field = |((name, field), seen): ((String, Option<Field>), Option<Type>)| {
            field.unwrap_or_else(|| Field::new(name, seen.unwrap_or(Type::String)))
        };
        Ok(known.into_iter().zip(seen).map(field).collect())
    }

    fn query(&mut self, statement: &Statement, given: &Batch, sink: Sink) -> Result<()> {
        let reader = Reader { zone: Zone::process(), dates_as_milliseconds: self.0.settings.dates_as_milliseconds };
        let (mut gathering, fields) = (Gathering::of(statement), &statement.results);
        self.run(statement, given, |given, row| {
            if row.as_ref().column_count() != fields.len() {
                return Err(Error::new("the query no longer has the columns that it had when it was planned"));
            }
            let mut bytes = 0;
            for (index, (field, column)) in fields.iter().zip(&mut gathering.columns).enumerate() {
                bytes += reader.push(field, column, row.get_ref_unwrap(index))?;
            }
            gathering.end_row(given, bytes).map_or(Ok(true), &mut *sink)
        })?;
        gathering.rest().map_or(Ok(()), |batch| sink(batch).map(drop))
    }

    fn execute(&mut self, statement: &Statement, given: &Batch) -> Result<u64> {
        self.run(statement, given, |_, _| Ok(true))
    }

    fn load(&mut self, load: &Load, rows: &Batch) -> Result<Vec<i64>> {
        let (declared, dialect) = (self.describe(&load.table)?.unwrap_or_default(), dialect());
        let open = self.0.writing()?;
        let cells = Cells::all(&load.columns, rows, |field| affinity(&declared, field), open.settings)?;
        let names: Vec<String> = load.columns.iter().map(|field| dialect.quote(&field.name)).collect();
        let into = format!("INSERT INTO {} ({}) VALUES", dialect.table(&load.table), names.join(", "));
        let returning = load.key.as_ref().map(|key| format!("RETURNING {}", dialect.quote(key)));
        // The order in which one statement returns the keys of several rows is not fixed.
        let many = if returning.is_some() { 1 } else { (VALUES / cells.len().max(1)).max(1) };
        let (marks, mut keys, mut done) = (format!("({})", vec!["?"; cells.len()].join(",")), Vec::new(), 0);
        for size in [many, 1] {
            if rows.len - done < size {
                continue;
            }
            let sql = format!("{into} {} {}", vec![marks.as_str(); size].join(","), returning.as_deref().unwrap_or(""));
            let mut insert = Bound::new(prepare(open, &sql)?, &cells, size);
            while rows.len - done >= size {
                let inserted =
                    insert.run(done).and_then(|mut rows| rows.next()?.map(|row| row.get::<_, i64>(0)).transpose());
                let at_row = |error: Error| if size == 1 { error.with_row(done) } else { error };
                keys.extend(inserted.map_err(|cause| at_row(open.explain(cause)))?);
                done += size;
            }
        }
        Ok(keys)
    }

    fn call(&mut self, _procedure: &Procedure, _given: &Batch) -> Result<Batch> {
        Err(Error::new("SQLite has no stored procedures"))
    }

    fn savepoint(&mut self, action: Savepoint) -> Result<()> {
        self.0.savepoint(action)
    }
}

impl Connection for SqliteConnection {
    fn commit(&mut self) -> Result<()> {
        self.0.commit()
    }

    fn rollback(&mut self) -> Result<()> {
        self.0.rollback()
    }

    fn interrupter(&self) -> Interrupter {
        self.0.interrupter()
    }
}
