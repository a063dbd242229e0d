//! The calls of a session.

use samovar_plugin_api::database::{
    Binding, Connection, Description, Interrupter, Load, Procedure, Savepoint, Session, Sink, Statement, TableColumn,
    TableName,
};
use samovar_plugin_api::{Batch, Error, Fields, Result};
use samovar_sql::results::Gathering;

use crate::catalog::{Catalog, Column, Named, Table};
use crate::describe;
use crate::each_row::VisitRow;
use crate::link::{Event, Link, Rest};
use crate::names::Outline;
use crate::read::Reader;
use crate::send::Parameters;
use crate::settings::Settings;
use crate::shape::Shape;
use crate::table::around;
use crate::transaction::Transaction;

pub struct MysqlConnection {
    pub link: Link,
    pub catalog: Catalog,
    pub transaction: Transaction,
    /// The statement that `EXECUTE samovar` runs.
    pub named: Option<String>,
}

impl MysqlConnection {
    pub fn open(settings: Settings, writable: bool) -> Result<Self> {
        let link = Link::open(settings, writable)?;
        Ok(Self { link, catalog: Catalog::default(), transaction: Transaction::default(), named: None })
    }

    fn interruptible<T>(&mut self, call: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outcome = self.link.stopper.clone().during(|| call(self));
        outcome.inspect_err(|error| self.transaction.refusal = error.refusal.then(|| error.clone()))
    }

    fn outline(&self, statement: &Statement) -> Result<Outline> {
        let syntax = self.link.dialect.syntax;
        let Binding::Table { at } = statement.binding else { return Ok(Outline::of(&statement.sql, syntax)) };
        around(statement, at).map(|(before, after)| Outline::of(&format!("{before}(){after}"), syntax))
    }

    /// Runs a statement, whose rows are to be `read` or only counted. Says whether `visit` took all results.
    fn run(&mut self, statement: &Statement, given: &Batch, read: bool, visit: VisitRow) -> Result<bool> {
        let (sql, outline) = (&statement.sql, self.outline(statement)?);
        if self.link.doubts_backslashes && sql.contains('\\') {
            let help =
                "add `backslash-escapes=off` to the URL if it stands for itself, and `backslash-escapes=on` if not";
            let cause = "the statement has a backslash, and the server's `sql_mode` has NO_BACKSLASH_ESCAPES";
            return Err(Error::new(cause).with_help(help));
        }
        if !outline.is_about_rows() {
            (self.catalog, self.named) = Default::default();
            self.link.era += 1;
        }
        let may_be_undone = !outline.only_reads() && self.transaction.has_savepoint();
        let tables = match statement.binding {
            Binding::None if !(may_be_undone && outline.is_about_rows()) => Named::default(),
            _ => self.catalog.named_in(&mut self.link, &outline)?,
        };
        if may_be_undone {
            tables.0.iter().for_each(|table| self.transaction.note_changed(table));
        }
        let rest = if outline.only_reads() { Rest::Abandon } else { Rest::Finish };
        match statement.binding {
            Binding::None if read => self.link.prepared(sql, Vec::new(), rest, &mut |event| visit(0, event)),
            Binding::None => self.link.script(sql, rest, &mut |event| visit(0, event)),
            Binding::Table { at } => self.on_table(statement, at, given, &tables, rest, &mut |event| visit(0, event)),
            Binding::EachRow => {
                let columns = outline.columns_of_marks();
                let target = |mark: usize| tables.column((*columns.get(mark)?)?).map(|column| column.shape);
                let shape = |mark| target(mark).unwrap_or(Shape::Unknown);
                let parameters = Parameters::new(&self.link, &statement.parameters, given, shape)?;
                self.each_row(sql, &parameters, 0..given.len, visit)
            }
        }
    }

    fn read(&mut self, statement: &Statement, given: &Batch, sink: Sink) -> Result<()> {
        let mut reader =
            Reader::new(&statement.results, Gathering::of(statement), &self.link.clock, &self.link.settings);
        let runs_once = statement.binding == Binding::None || statement.binding == Binding::EachRow && given.len == 1;
        let (limit, mut found, mut wanted) = (statement.limit.unwrap_or(u64::MAX), 0, true);
        self.run(statement, given, true, &mut |row, event| {
            // A query's own LIMIT overrides the session's.
            found = if matches!(event, Event::Row(_)) { found + 1 } else { 0 };
            if found <= limit {
                wanted = reader.take(row, event, sink)?;
            }
            Ok(wanted && (found <= limit || !runs_once))
        })?;
        if wanted { reader.finish(sink) } else { Ok(()) }
    }
}

impl Session for MysqlConnection {
    fn describe(&mut self, table: &TableName) -> Result<Option<Description>> {
        let table = self.interruptible(|this| Table::read(&mut this.link, table))?;
        let column = |column: Column| TableColumn {
            field: column.shape.field(&column.name, &self.link.settings),
            declared: column.declared,
        };
        Ok(table.map(|table| Description { columns: table.columns.into_iter().map(column).collect() }))
    }

    fn describe_query(&mut self, statement: &Statement) -> Result<Fields> {
        self.interruptible(|this| describe::query(&mut this.link, statement))
    }

    fn query(&mut self, statement: &Statement, given: &Batch, sink: Sink) -> Result<()> {
        let Some(limit) = statement.limit else { return self.interruptible(|this| this.read(statement, given, sink)) };
        // The limit would also cut short what the catalog asks.
        if statement.binding != Binding::None {
            let outline = self.outline(statement)?;
            self.catalog.named_in(&mut self.link, &outline)?;
        }
        self.link.command(&format!("SET sql_select_limit = {limit}"))?;
        let outcome = self.interruptible(|this| this.read(statement, given, sink));
        outcome.and(self.link.command("SET sql_select_limit = DEFAULT"))
    }

    fn execute(&mut self, statement: &Statement, given: &Batch) -> Result<u64> {
        let mut count = 0;
        let mut add = |_, event: Event| {
            if let Event::Done { rows, .. } = event {
                count += rows;
            }
            Ok(true)
        };
        self.interruptible(|this| this.run(statement, given, false, &mut add))?;
        Ok(count)
    }

    fn load(&mut self, load: &Load, rows: &Batch) -> Result<Vec<i64>> {
        self.interruptible(|this| this.insert(load, rows))
    }

    fn call(&mut self, procedure: &Procedure, given: &Batch) -> Result<Batch> {
        self.interruptible(|this| this.call_each(procedure, given))
    }

    fn savepoint(&mut self, action: Savepoint) -> Result<()> {
        self.transaction.savepoint(&mut self.link, action)
    }
}

impl Connection for MysqlConnection {
    fn commit(&mut self) -> Result<()> {
        self.catalog = Catalog::default();
        self.transaction.commit(&mut self.link)
    }

    fn rollback(&mut self) -> Result<()> {
        self.catalog = Catalog::default();
        self.transaction.rollback(&mut self.link)
    }

    fn interrupter(&self) -> Interrupter {
        let stopper = self.link.stopper.clone();
        Box::new(move || stopper.interrupt())
    }
}
