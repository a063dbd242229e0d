//! The tables that a pipeline writes: the SQL that gives them their columns, and their check before a run.

use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use samovar_plugin_api::database::{Case, Session, Statement, Table, TableName};
use samovar_plugin_api::{Batch, Error, Host, Result};
use samovar_sql::{Changes, Database, KnownTable};

use super::Planned;
use super::graph::Instance;
use crate::{Problem, Report, printable};

/// What one target table lacks.
#[derive(Clone, Debug)]
pub struct TableChange {
    /// Those that write it.
    pub steps: Vec<String>,
    pub connection: String,
    pub table: TableName,
    pub changes: Changes,
}

impl TableChange {
    /// Whether there is nothing to execute, and nothing to do by hand.
    pub fn is_settled(&self) -> bool {
        self.changes.statements.is_empty() && self.changes.notes.is_empty()
    }
}

/// As lines of an SQL script.
impl fmt::Display for TableChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { steps, connection, table, changes } = self;
        let state = if self.is_settled() { " needs no change" } else { "" };
        let heading = format!("{}: the table {table} of the connection {connection}{state}", steps.join(", "));
        // A line break in a name would end the comment, so it is escaped.
        [heading].iter().chain(&changes.notes).try_for_each(|text| writeln!(f, "-- {}", printable(text)))?;
        changes.statements.iter().try_for_each(|statement| writeln!(f, "{statement};"))
    }
}

/// A table, with all the steps that write it.
struct Target<'a> {
    database: Database,
    existing: Option<KnownTable>,
    writers: Vec<Writer<'a>>,
}

struct Writer<'a> {
    instance: &'a Instance,
    table: &'a Table,
    /// No earlier step may have changed the table.
    is_settled: bool,
}

/// An error, and the step that it concerns.
type Fault = (usize, Error);

impl Planned {
    /// The changes that the tables need. With `execute` they are also made: all or none, unless DDL commits.
    pub fn table_changes(&self, execute: bool) -> Result<Vec<TableChange>, Report> {
        if execute {
            self.resources.begin();
        }
        let changes = self.changes(execute).map_err(|fault| self.undone(vec![fault]))?;
        self.resources.commit().map_err(|error| self.document.fault(error))?;
        Ok(changes)
    }

    /// Creates the tables that steps ask for, and fails if another is missing or lacks a column.
    pub(super) fn ready_tables(&self) -> Result<(), Report> {
        self.resources.begin();
        let targets = self.targets().map_err(|fault| self.undone(vec![fault]))?;
        let lacks: Vec<Fault> = targets.iter().flat_map(Target::lacks).collect();
        if !lacks.is_empty() {
            return Err(self.undone(lacks));
        }
        let create = |target: &Target| target.create().map_err(|error| self.undone(vec![target.fault(error)]));
        targets.iter().filter(|target| target.is_to_create()).try_for_each(create)
    }

    fn changes(&self, execute: bool) -> Result<Vec<TableChange>, Fault> {
        let targets = self.targets()?;
        let change = |target: &Target| {
            let mut steps: Vec<_> = target.writers.iter().map(|it| self.steps[it.instance.step].name.clone()).collect();
            steps.dedup();
            let (table, changes) = (target.writers[0].table, target.changes().map_err(|error| target.fault(error))?);
            Ok(TableChange { steps, connection: table.connection.clone(), table: table.name.clone(), changes })
        };
        let all = targets.iter().map(change).collect::<Result<Vec<_>, Fault>>()?;
        for (target, change) in targets.iter().zip(&all).filter(|_| execute) {
            let made = target.database.session().and_then(|mut session| make(&mut *session, &change.changes));
            made.map_err(|error| target.fault(error))?;
        }
        Ok(all)
    }

    fn targets(&self) -> Result<Vec<Target<'_>>, Fault> {
        let (mut targets, mut is_settled) = (IndexMap::new(), true);
        for instance in &self.graph.instances {
            for table in &instance.outline.tables {
                let (place, target) = Target::find(instance, table).map_err(|error| (instance.step, error))?;
                targets.entry(place).or_insert(target).writers.push(Writer { instance, table, is_settled });
            }
            let outline = &instance.outline;
            is_settled &= !outline.side_effects || outline.runs_first || !outline.tables.is_empty();
        }
        Ok(targets.into_values().collect())
    }

    fn undone(&self, faults: Vec<Fault>) -> Report {
        let undone = self.resources.abort(&[]).err().into_iter().flat_map(|error| Problem::each(None, error));
        let problems = faults.into_iter().flat_map(|(step, error)| Problem::each(Some(&self.steps[step].name), error));
        self.report(problems.chain(undone).collect())
    }
}

impl Target<'_> {
    /// Also gives what is the same for all names of the table.
    fn find(instance: &Instance, table: &Table) -> Result<((String, String), Self)> {
        let database = Database::new(&(instance.host.clone() as Arc<dyn Host>), &table.connection)?;
        let existing = database.find_table(&mut *database.session()?, &table.name)?;
        let name = existing.as_ref().map_or_else(|| database.likeliest_name(&table.name), |known| known.name.clone());
        let name = database.dialect().table(&name);
        let name = if database.dialect().folds == Case::Kept { name.to_lowercase() } else { name };
        Ok(((database.profile.identity.clone(), name), Self { database, existing, writers: Vec::new() }))
    }

    fn fault(&self, error: Error) -> Fault {
        (self.writers[0].instance.step, error)
    }

    fn changes(&self) -> Result<Changes> {
        let uses: Vec<&Table> = self.writers.iter().map(|writer| writer.table).collect();
        self.database.ddl(&uses, self.existing.as_ref())
    }

    fn is_to_create(&self) -> bool {
        self.existing.is_none() && self.writers.iter().any(|writer| writer.table.create)
    }

    /// A writer that is not settled finds its own when it starts.
    fn lacks(&self) -> impl Iterator<Item = Fault> {
        self.writers.iter().filter(|writer| writer.is_settled && !self.is_to_create()).filter_map(|writer| {
            let host = writer.instance.host.clone() as Arc<dyn Host>;
            let database = Database::new(&host, &writer.table.connection);
            let lack = database.and_then(|database| database.require(writer.table, self.existing.clone())).err()?;
            Some((writer.instance.step, lack))
        })
    }

    /// Where DDL commits, it gets a connection of its own, since a caller or a script may have written by now.
    fn create(&self) -> Result<()> {
        if !self.database.dialect().ddl_commits {
            return make(&mut *self.database.session()?, &self.changes()?);
        }
        let mut apart = self.writers[0].instance.host.connect_apart(&self.database.name)?;
        make(&mut *apart, &self.changes()?)?;
        apart.commit()
    }
}

fn make(session: &mut dyn Session, changes: &Changes) -> Result<()> {
    changes.statements.iter().try_for_each(|sql| session.execute(&Statement::plain(sql), &Batch::default()).map(drop))
}
