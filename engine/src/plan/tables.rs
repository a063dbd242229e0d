//! The SQL that gives the target tables of a pipeline the columns that it writes.

use std::sync::Arc;

use samovar_plugin_api::database::{Statement, Table, TableColumn};
use samovar_plugin_api::{Batch, Field, Host, Result};
use samovar_sql::{Database, KnownTable};

use super::Planned;
use super::graph::Instance;
use crate::{Problem, Report};

/// What one target table lacks.
#[derive(Clone, Debug)]
pub struct TableChange {
    pub step: String,
    pub table: Table,
    /// None if the table has all that the step writes.
    pub statements: Vec<String>,
}

impl Planned {
    /// The changes that the tables need. With `execute` they are also made: all, or none.
    pub fn table_changes(&self, execute: bool) -> Result<Vec<TableChange>, Report> {
        if execute {
            self.resources.begin();
        }
        let mut changes = Vec::new();
        for instance in &self.graph.instances {
            let step = &self.steps[instance.step].name;
            for table in &instance.outline.tables {
                match statements(instance, table, &changes, execute) {
                    Ok(statements) => {
                        changes.push(TableChange { step: step.clone(), table: table.clone(), statements })
                    }
                    Err(error) => {
                        let undone = self.resources.abort(&[]).err().into_iter().flat_map(|to| Problem::each(None, to));
                        return Err(self.document.report(Problem::each(Some(step), error).chain(undone)));
                    }
                }
            }
        }
        self.resources.commit().map_err(|error| self.document.fault(error))?;
        Ok(changes)
    }
}

/// The statements for one table, given the `earlier` ones, which may be for the same.
fn statements(instance: &Instance, table: &Table, earlier: &[TableChange], execute: bool) -> Result<Vec<String>> {
    let database = Database::new(&(instance.host.clone() as Arc<dyn Host>), &table.connection)?;
    let mut session = database.session()?;
    let mut existing = database.find_table(&mut *session, &table.name)?;
    let same = |other: &&Table| (&other.connection, &other.name) == (&table.connection, &table.name);
    for other in earlier.iter().map(|change| &change.table).filter(same) {
        let name = database.likeliest_name(&table.name);
        let planned = || KnownTable { sql: database.dialect().table(&name), name, columns: Vec::new() };
        let column = |field: &Field| TableColumn {
            field: field.clone().renamed(database.likeliest_column(&field.name)),
            ..TableColumn::default()
        };
        existing.get_or_insert_with(planned).columns.extend(other.columns.iter().map(column));
    }
    let statements = database.ddl(table, existing.as_ref())?;
    if execute {
        statements.iter().try_for_each(|sql| session.execute(&Statement::plain(sql), &Batch::default()).map(drop))?;
    }
    Ok(statements)
}
