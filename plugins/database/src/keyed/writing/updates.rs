//! Sends rounds of updates that follow each other, as keys that come often make them.

use samovar_plugin_api::database::{Savepoint, Session, Statement, fill};
use samovar_plugin_api::{Batch, Result};

use super::rounds::Turn;
use super::{Window, Writer};
use crate::keyed::pick;
use crate::keyed::table::among;

/// Fewer updates than this are not worth a join of their own.
const JOINED: usize = 32;
/// From this many rounds on, it pays to keep only the last version of each row.
const REHEARSED: usize = 8;
/// The most versions of a row that a rehearsal piles up.
const VERSIONS: usize = 512;

type Round<'a> = &'a [(Turn, u32)];

impl Writer {
    /// Where each update of a row is slower than the one before, a hot key would take quadratic time. If nothing can tell
    /// the difference, the rounds are then only rehearsed, so that the database may refuse any of them, and just the last
    /// values of each class are kept.
    pub(super) fn update(
        &self,
        session: &mut dyn Session,
        window: &Window,
        classes: &[u32],
        rounds: &[Round],
    ) -> Result<()> {
        if rounds.len() < REHEARSED || !self.anchor.is_whole_key || !self.may_rehearse(session)? {
            return self.update_each(session, window, rounds);
        }
        for rounds in rounds.chunks(VERSIONS) {
            undone(session, |session| self.update_each(session, window, rounds))??;
            let (mut rows, mut seen) = (rows_of(rounds), vec![false; classes.len()]);
            rows.reverse();
            rows.retain(|row| !std::mem::replace(&mut seen[classes[*row as usize] as usize], true));
            rows.reverse();
            self.update_rows(session, window, &rows, true)?;
        }
        Ok(())
    }

    /// Small rounds go together, as one statement that runs for each row.
    fn update_each(&self, session: &mut dyn Session, window: &Window, rounds: &[Round]) -> Result<()> {
        let is_joined = |round: Round| round.len() >= JOINED && self.keyed.dialect().update_join.is_some();
        let mut together = rounds.chunk_by(|one, next| !is_joined(one) && !is_joined(next));
        together.try_for_each(|rounds| self.update_rows(session, window, &rows_of(rounds), is_joined(rounds[0])))
    }

    fn update_rows(&self, session: &mut dyn Session, window: &Window, rows: &[u32], independent: bool) -> Result<()> {
        let (keys, values) = (pick(&window.keys, rows)?, pick(&window.updated, rows)?);
        let updated = match independent {
            true => self.keyed.update(session, &self.set, &keys, &values),
            false => self.keyed.update_in_order(session, &self.set, &keys, &values),
        };
        updated.map(drop).map_err(|error| among(rows, error))
    }

    fn may_rehearse(&self, session: &mut dyn Session) -> Result<bool> {
        let dialect = self.keyed.dialect();
        let Some(query) = &dialect.unobserved_updates else { return Ok(false) };
        if let Some(known) = self.is_unobserved.get() {
            return Ok(*known);
        }
        let query = Statement::plain(fill(query, &[("literal", &dialect.literal(&self.keyed.table))]));
        // A relative of the database may have another catalog, which only means that every update is kept.
        let answer = undone(session, |session| session.execute(&query, &Batch::default()))?;
        Ok(*self.is_unobserved.get_or_init(|| answer.is_ok_and(|rows| rows > 0)))
    }
}

/// In input order.
fn rows_of(rounds: &[Round]) -> Vec<u32> {
    let mut rows: Vec<u32> = rounds.iter().flat_map(|round| round.iter().map(|(_, row)| *row)).collect();
    rows.sort_unstable();
    rows
}

/// The outcome of `work`, whose effects are taken back.
fn undone<T>(session: &mut dyn Session, work: impl FnOnce(&mut dyn Session) -> Result<T>) -> Result<Result<T>> {
    session.savepoint(Savepoint::Set)?;
    let outcome = work(session);
    match session.savepoint(Savepoint::Undo) {
        Ok(()) => Ok(outcome),
        Err(error) => Err(outcome.err().filter(|cause| !cause.refusal).unwrap_or(error)),
    }
}
