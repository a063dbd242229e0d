//! Runs a script for each row. A row whose script fails is rejected, and what the script did for it is undone.

use samovar_plugin_api::database::{Binding, Session};
use samovar_plugin_api::{Batch, Layout, LogLevel, Ordered, Output, Plan, Reject, Result, Rows};
use samovar_sql::script::{Counts, Script, pointing_into};
use samovar_sql::{Database, in_pieces};

use super::COMMITS;
use super::counts::{CountFields, Counting};
use super::marks::BoundScript;
use crate::user_sql::fault_of_row;

/// Gives a row of a batch its script.
pub type Compose = Box<dyn Fn(&Batch, usize) -> Result<Script> + Send + Sync>;

pub enum Scripts {
    Bound(BoundScript),
    Own(Compose),
}

struct EachRow {
    database: Database,
    scripts: Scripts,
    counting: Counting,
}

pub fn plan(mut layout: Layout, database: Database, scripts: Scripts, counts: &CountFields) -> Plan {
    let counting = counts.add_to(&mut layout);
    Plan::ordered(layout, move |_| Ok((EachRow { database, scripts, counting }, false))).with_side_effects()
}

impl Ordered for EachRow {
    /// Whether the user has heard that the scripts commit.
    type State = bool;
    type Prepared = ();

    fn prepare(&self, _: &Batch) -> Result<()> {
        Ok(())
    }

    fn process(&self, warned: &mut bool, batch: &Batch, (): (), out: &mut Output) -> Result<()> {
        let mut counts = vec![Counts::default(); batch.len];
        let mut commits = |script: &Script| {
            let commits = script.commits_in(&self.database);
            if commits && !std::mem::replace(warned, true) {
                self.database.host.log(LogLevel::Warning, COMMITS);
            }
            commits
        };
        out.rejects = match &self.scripts {
            Scripts::Bound(bound) => self.run_bound(bound, batch, commits(&bound.script), &mut counts)?,
            Scripts::Own(compose) => {
                let scripts: Vec<_> = (0..batch.len).map(|row| compose(batch, row)).collect();
                let commits = scripts.iter().flatten().any(commits);
                self.row_by_row(commits, &mut counts, |session, row| {
                    let ran =
                        scripts[row].as_ref().map_err(Clone::clone).and_then(|to| to.run(&self.database, session));
                    ran.map_err(|error| fault_of_row(&*self.database.host, 0, error))
                })?
            }
        };
        out.emit(self.counting.fill(Rows::same(), &counts));
        Ok(())
    }
}

impl EachRow {
    fn run_bound(
        &self,
        bound: &BoundScript,
        batch: &Batch,
        commits: bool,
        counts: &mut [Counts],
    ) -> Result<Vec<Reject>> {
        let given = bound.marks.of(batch)?;
        // A driver counts a whole batch, and runs one statement on all its rows before the next.
        if let [(_, only)] = &bound.script.statements[..]
            && only.binding == Binding::EachRow
            && self.counting.is_empty()
            && !commits
        {
            return in_pieces(&mut *self.database.session()?, given.len, |session, rows| {
                let done = session.execute(only, &given.slice(rows));
                done.map(drop).map_err(|error| if error.refusal { error } else { pointing_into(&only.sql, error) })
            });
        }
        self.row_by_row(commits, counts, |session, row| bound.run(&self.database, session, &given, row))
    }

    /// A statement that `commits` takes the savepoints with it, so such scripts run without any.
    fn row_by_row(
        &self,
        commits: bool,
        counts: &mut [Counts],
        run: impl Fn(&mut dyn Session, usize) -> Result<Counts>,
    ) -> Result<Vec<Reject>> {
        let mut session = self.database.session()?;
        if !commits {
            return in_pieces(&mut *session, counts.len(), |session, rows| {
                rows.enumerate().try_for_each(|(index, row)| {
                    counts[row] = run(session, row).map_err(|error| error.with_row(index))?;
                    Ok(())
                })
            });
        }
        let mut rejects = Vec::new();
        for (row, counts) in counts.iter_mut().enumerate() {
            match run(&mut *session, row) {
                Ok(done) => *counts = done,
                Err(error) if error.refusal => rejects.push(Reject { row, error }),
                Err(error) => return Err(error.with_row(row)),
            }
        }
        Ok(rejects)
    }
}
