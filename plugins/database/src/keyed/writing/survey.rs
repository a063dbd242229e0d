//! Asks the table, before anything is written, which rows of a window have to do with each other and what they find.

use samovar_plugin_api::Result;
use samovar_plugin_api::database::Session;
use samovar_toolkit::keys::KeyTable;

use super::{Action, Window, Writer};
use crate::keyed::{Query, batch_of, pick};

const NONE: u32 = u32::MAX;

pub struct Survey {
    /// For each row, its class. Rows of different classes touch different rows of the table.
    pub classes: Vec<u32>,
    /// For each class, its first row. These rise, and some are of classes that went into another.
    pub firsts: Vec<u32>,
    /// For each class, whether the table is known to have a row with its anchor.
    pub present: Vec<bool>,
    /// For each row, whether it matches a row of the table as that is now.
    pub found: Vec<bool>,
    /// For each row, whether a match has other values. If the anchor is the whole key, only the first row that compares
    /// values under each key is told.
    pub differs: Vec<bool>,
}

impl Writer {
    pub(super) fn survey(&self, session: &mut dyn Session, window: &Window) -> Result<Survey> {
        let (len, mut firsts) = (window.actions.len(), Vec::new());
        let anchors = self.anchor.keyed.identity().hashed(&window.anchors)?;
        let classes = KeyTable::default().insert(&anchors, |row| firsts.push(row as u32));
        let present = vec![false; firsts.len()];
        let mut survey = Survey { classes, firsts, present, found: vec![false; len], differs: vec![false; len] };
        let answers_all = self.looks && self.anchor.is_whole_key;
        if answers_all || !self.anchor.is_exact {
            self.ask_for_anchors(session, window, &mut survey, answers_all)?;
        }
        if self.looks && !answers_all {
            let query = Query { columns: self.compared.clone(), order: None };
            self.keyed.find(session, &query, &window.keys, &mut |rows, matches| {
                let stored = self.stored.comparable(matches)?;
                for (index, row) in rows.iter().map(|row| *row as usize).enumerate() {
                    survey.found[row] = true;
                    survey.differs[row] |= stored.differs(index, window.sent, window.start + row);
                }
                Ok(())
            })?;
        }
        Ok(survey)
    }

    /// Asks for each distinct anchor once. Two that the database takes for equal find the same rows, so the anchors that
    /// those rows hold give them away.
    fn ask_for_anchors(
        &self,
        session: &mut dyn Session,
        window: &Window,
        survey: &mut Survey,
        compares: bool,
    ) -> Result<()> {
        let count = survey.firsts.len();
        let mut comparing = vec![None; count];
        for (row, action) in window.actions.iter().enumerate().rev() {
            if compares && matches!(action, Action::Merge | Action::Update) {
                comparing[survey.classes[row] as usize] = Some(row as u32);
            }
        }
        let compared = if compares { &self.compared[..] } else { &[] };
        let held = if self.anchor.is_exact { &[] } else { &self.anchor.stored[..] };
        let (query, identity) =
            (Query { columns: [compared, held].concat(), order: None }, self.anchor.stored_identity());
        let (mut seen, mut least_seen) = (KeyTable::default(), vec![NONE; count]);
        self.anchor.keyed.find(session, &query, &pick(&window.anchors, &survey.firsts)?, &mut |classes, matches| {
            let stored = compares.then(|| self.stored.comparable(matches)).transpose()?;
            for (index, class) in classes.iter().map(|class| *class as usize).enumerate() {
                survey.present[class] = true;
                if let (Some(stored), Some(row)) = (&stored, comparing[class]) {
                    survey.differs[row as usize] |= stored.differs(index, window.sent, window.start + row as usize);
                }
            }
            if !held.is_empty() {
                let anchors = batch_of(matches.len, matches.columns[compared.len()..].iter().flatten().cloned());
                for (class, number) in classes.iter().zip(seen.insert(&identity.hashed(&anchors)?, |_| {})) {
                    least_seen[*class as usize] = number.min(least_seen[*class as usize]);
                }
            }
            Ok(())
        })?;
        let mut owners = vec![NONE; seen.len()];
        for (class, found) in survey.classes.iter_mut().zip(&mut survey.found) {
            *found = compares && survey.present[*class as usize];
            if let Some(owner) = owners.get_mut(least_seen[*class as usize] as usize) {
                *owner = (*owner).min(*class);
                *class = *owner;
            }
        }
        Ok(())
    }
}
