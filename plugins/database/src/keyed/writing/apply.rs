//! Sends the writes of a batch.

use std::ops::Range;

use samovar_plugin_api::database::Session;
use samovar_plugin_api::{Error, Result};
use samovar_sql::in_pieces;

use super::rounds::{Rounds, Turn, Write};
use super::survey::Survey;
use super::{Action, Outcome, Window, Writer};
use crate::keyed::table::among;
use crate::keyed::{Query, pick};

impl Writer {
    /// Does to the table what going through `all` row by row would.
    pub(super) fn apply(&self, session: &mut dyn Session, all: &Window) -> Result<Outcome> {
        let mut missing = Vec::new();
        let rejects = in_pieces(session, all.actions.len(), |session, rows| {
            // Writes change places, so a row counts as refused only when it is tried alone.
            let at_least_one = |mut error: Error| {
                error.row = error.row.filter(|_| error.refusal).map(|row| (row - rows.start).max(1));
                error
            };
            missing.extend(self.attempt(session, all, rows.clone()).map_err(at_least_one)?);
            Ok(())
        })?;
        Ok(Outcome { rejects, missing })
    }

    /// Returns the rows that are missing. These and the row of an error are counted in `all`.
    fn attempt(&self, session: &mut dyn Session, all: &Window, mut rows: Range<usize>) -> Result<Vec<usize>> {
        let (mut missing, mut size) = (Vec::new(), rows.len());
        while !rows.is_empty() {
            let window = all.part(rows.start..rows.end.min(rows.start + size));
            let (done, missed) = self.advance(session, &window).map_err(|mut error| {
                error.row = error.row.map(|row| window.start + row);
                error
            })?;
            missing.extend(missed.iter().map(|row| window.start + *row as usize));
            // What was asked for the rows after a cut is asked again, so windows follow the length of the last stretch.
            (rows.start, size) = (rows.start + done, 2 * done);
        }
        Ok(missing)
    }

    /// Writes the first rows of a window, and returns how many that were and which of them are missing.
    fn advance(&self, session: &mut dyn Session, window: &Window) -> Result<(usize, Vec<u32>)> {
        let all_are = |action| window.actions.iter().all(|other| *other == action);
        if all_are(Action::Insert) {
            session.load(&self.load, &window.inserted)?;
        } else if !self.looks && all_are(Action::Delete) {
            self.keyed.delete(session, &window.keys)?;
        } else {
            let survey = self.survey(session, window)?;
            let rounds = self.rounds(window, &survey)?;
            self.write(session, window, &survey, &rounds)?;
            return Ok((rounds.len, rounds.missing));
        }
        Ok((window.actions.len(), Vec::new()))
    }

    fn write(&self, session: &mut dyn Session, window: &Window, survey: &Survey, rounds: &Rounds) -> Result<()> {
        let turns: Vec<_> = rounds.writes.chunk_by(|one, next| one.0 == next.0).collect();
        let kind = |turn: &[(Turn, u32)]| turn[0].0.1;
        // For each class, how many rows it has inserted since it last deleted.
        let mut added = vec![0; survey.firsts.len()];
        for turns in turns.chunk_by(|one, next| kind(one) == Write::Update && kind(next) == Write::Update) {
            let rows: Vec<u32> = turns[0].iter().map(|(_, row)| *row).collect();
            let classes = rows.iter().map(|row| survey.classes[*row as usize] as usize);
            match kind(turns[0]) {
                Write::Insert => {
                    classes.for_each(|class| added[class] += 1);
                    session.load(&self.load, &pick(&window.inserted, &rows)?).map_err(|error| among(&rows, error))?;
                    if rounds.len > 1 && self.anchor.is_inserted && !self.anchor.is_exact {
                        self.verify(session, window, survey, rounds.len, &added)?;
                    }
                }
                Write::Update => self.update(session, window, &survey.classes, turns)?,
                Write::Delete => {
                    classes.for_each(|class| added[class] = 0);
                    self.keyed.delete(session, &pick(&window.keys, &rows)?).map_err(|error| among(&rows, error))?;
                }
            }
        }
        Ok(())
    }

    /// Makes sure that each new anchor among the first `len` rows finds just the rows that were `added` under it. It does
    /// not if the column has changed the value, or if another new anchor equals it. The refusal then has all of this
    /// undone, and tried in shorter pieces.
    fn verify(
        &self,
        session: &mut dyn Session,
        window: &Window,
        survey: &Survey,
        len: usize,
        added: &[usize],
    ) -> Result<()> {
        let hopeless = self.anchor.keyed.hopeless(&window.anchors);
        let is_open =
            |row: u32| (row as usize) < len && hopeless.as_ref().is_none_or(|nulls| nulls.is_valid(row as usize));
        let new = survey
            .firsts
            .iter()
            .zip(added)
            .zip(&survey.present)
            .filter(|((row, _), present)| !**present && is_open(**row));
        let (rows, expected): (Vec<u32>, Vec<usize>) = new.map(|((row, added), _)| (*row, *added)).unzip();
        let mut counts = vec![0; rows.len()];
        self.anchor.keyed.find(session, &Query::default(), &pick(&window.anchors, &rows)?, &mut |keys, _| {
            keys.iter().for_each(|key| counts[*key as usize] += 1);
            Ok(())
        })?;
        let wrong = counts.iter().zip(&expected).position(|(count, expected)| count != expected);
        wrong.map_or(Ok(()), |key| Err(Error::refusal("rows depend on each other").with_row(rows[key] as usize)))
    }
}
