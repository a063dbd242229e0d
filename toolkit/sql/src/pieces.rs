//! Finds the rows of a batch that a database refuses, without a round trip for each of the others.

use std::ops::Range;

use samovar_plugin_api::database::{Savepoint, Session};
use samovar_plugin_api::{Reject, Result};

/// Calls `attempt` on rising ranges of `len` rows, the first time on all of them, and returns the rows that were refused.
///
/// Each attempt runs under a savepoint, which a refusal undoes; its rows are then tried in shorter ranges. So the outcome
/// is that of trying row by row, as long as `attempt` notes its own results only once nothing can fail any more. The `row`
/// of a refusal counts from the start of the range. Any other error ends the work.
pub fn in_pieces(
    session: &mut dyn Session,
    len: usize,
    mut attempt: impl FnMut(&mut dyn Session, Range<usize>) -> Result<()>,
) -> Result<Vec<Reject>> {
    // `suspects` is where the last range that was refused ends.
    let (mut rejects, mut start, mut size, mut suspects) = (Vec::new(), 0, len, 0);
    while start < len {
        let rows = start..len.min(start + size);
        session.savepoint(Savepoint::Set)?;
        match attempt(session, rows.clone()) {
            Ok(()) => {
                session.savepoint(Savepoint::Release)?;
                start = rows.end;
                size = if start < suspects { (suspects - start).div_ceil(2) } else { 2 * size };
            }
            Err(mut error) if error.refusal => {
                session.savepoint(Savepoint::Undo)?;
                let row = error.row.take().filter(|row| *row < rows.len());
                if rows.len() == 1 || row == Some(0) {
                    rejects.push(Reject { row: start, error });
                    (start, size, suspects) = (start + 1, 8, 0);
                } else {
                    size = row.unwrap_or(rows.len() / 2);
                    suspects = row.map_or(rows.end, |row| start + row + 1);
                }
            }
            Err(error) => return Err(error),
        }
    }
    Ok(rejects)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use samovar_plugin_api::database::{Description, Load, Procedure, Sink, Statement, TableName};
    use samovar_plugin_api::{Batch, Error, Fields};

    use super::*;

    /// A table whose key is the SQL of each statement.
    #[derive(Default)]
    struct Unique {
        keys: Vec<String>,
        savepoints: Vec<usize>,
    }

    impl Session for Unique {
        fn execute(&mut self, statement: &Statement, _: &Batch) -> Result<u64> {
            if self.keys.contains(&statement.sql) {
                return Err(Error::refusal("twice"));
            }
            self.keys.push(statement.sql.clone());
            Ok(1)
        }
        fn savepoint(&mut self, action: Savepoint) -> Result<()> {
            match action {
                Savepoint::Set => self.savepoints.push(self.keys.len()),
                Savepoint::Release => drop(self.savepoints.pop()),
                Savepoint::Undo => self.keys.truncate(self.savepoints.pop().unwrap()),
            }
            Ok(())
        }
        fn describe(&mut self, _: &TableName) -> Result<Option<Description>> {
            unreachable!()
        }
        fn describe_query(&mut self, _: &Statement) -> Result<Fields> {
            unreachable!()
        }
        fn query(&mut self, _: &Statement, _: &Batch, _: Sink) -> Result<()> {
            unreachable!()
        }
        fn load(&mut self, _: &Load, _: &Batch) -> Result<Vec<i64>> {
            unreachable!()
        }
        fn call(&mut self, _: &Procedure, _: &Batch) -> Result<Batch> {
            unreachable!()
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn the_outcome_is_that_of_row_by_row(keys in prop::collection::vec("[a-z][a-d]?", 0..90), names_rows: bool) {
            let insert = |session: &mut dyn Session, row: usize| session.execute(&Statement::plain(&keys[row]), &Batch::default());
            let (mut plain, mut table) = (Unique::default(), Unique::default());
            let expected: Vec<usize> = (0..keys.len()).filter(|row| insert(&mut plain, *row).is_err()).collect();
            let rejects = in_pieces(&mut table, keys.len(), |session, rows| {
                rows.enumerate().try_for_each(|(index, row)| {
                    insert(session, row).map(drop).map_err(|error| if names_rows { error.with_row(index) } else { error })
                })
            });
            prop_assert_eq!(rejects.unwrap().iter().map(|reject| reject.row).collect::<Vec<_>>(), expected);
            prop_assert_eq!((table.keys, table.savepoints.len()), (plain.keys, 0));
        }
    }
}
