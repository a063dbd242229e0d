//! Goes through a window row by row without writing, and puts the writes that this calls for into few statements.

use samovar_plugin_api::Result;
use samovar_toolkit::keys::KeyTable;

use super::anchor::Anchor;
use super::survey::Survey;
use super::{Action, Window, Writer};

/// In the order of a round. What frees a unique value comes last, so that a row which needs it early is still refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Write {
    Insert,
    Update,
    Delete,
}

/// When a write takes place: its round, and its kind. The writes of one turn are one statement.
pub type Turn = (u32, Write);

/// What the first rows of a window do.
pub struct Rounds {
    /// How many rows that is: at least one, and up to the first whose fate depends on how the database takes a write.
    pub len: usize,
    /// The rows that write, by their turn and then in input order.
    pub writes: Vec<(Turn, u32)>,
    /// The rows that need a match and have none.
    pub missing: Vec<u32>,
}

/// What the table holds under one anchor.
#[derive(Clone, Copy)]
enum Holding {
    AsSurveyed,
    Nothing,
    /// One row or more, all with the values of this row of the window.
    ValuesOf(u32),
    Unknown,
}

/// The anchors that the rows inserted so far may have, besides their own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strays {
    None,
    New,
    Any,
}

/// The earliest turn for `write` that follows `last`. Only updates cannot share a statement with their own kind.
fn turn_after((round, last): Turn, write: Write) -> Turn {
    (round + u32::from(write < last || (write, last) == (Write::Update, Write::Update)), write)
}

impl Writer {
    pub(super) fn rounds(&self, window: &Window, survey: &Survey) -> Result<Rounds> {
        const FIRST: Turn = (0, Write::Insert);
        let (anchor, hopeless) = (&self.anchor, self.keyed.hopeless(&window.keys));
        let mut rounds = Rounds { len: 0, writes: Vec::new(), missing: Vec::new() };
        let mut classes = vec![(Holding::AsSurveyed, FIRST); survey.firsts.len()];
        let (mut last_insert, mut last_write, mut strays) = (FIRST, FIRST, Strays::None);
        // New anchors that differ in case alone are often equal. Finding that out by trial would use up generated keys.
        let looks_of = match anchor.is_exact {
            true => Vec::new(),
            false => {
                KeyTable::default().insert(&anchor.keyed.identity().ignoring_case().hashed(&window.anchors)?, |_| {})
            }
        };
        let mut inserted_as = vec![None; looks_of.len()];

        for (row, &action) in window.actions.iter().enumerate() {
            let class = survey.classes[row] as usize;
            let (holding, turn) = &mut classes[class];
            let is_new = !survey.present[class];
            let seeks = action != Action::Insert && hopeless.as_ref().is_none_or(|nulls| nulls.is_valid(row));
            let look_alike = looks_of.get(row).map(|looks| &mut inserted_as[*looks as usize]).filter(|_| is_new);
            if (seeks && (strays == Strays::Any || (strays == Strays::New && is_new)))
                || look_alike.as_ref().is_some_and(|inserted| inserted.is_some_and(|other| other != class))
            {
                break;
            }
            let (found, differs) = match *holding {
                _ if !seeks => (false, true),
                _ if !self.looks => (true, true),
                Holding::AsSurveyed => (survey.found[row], survey.differs[row]),
                Holding::Nothing => (false, true),
                Holding::ValuesOf(other) => {
                    (true, window.sent.differs(window.start + row, window.sent, window.start + other as usize))
                }
                Holding::Unknown => break,
            };
            rounds.len += 1;
            let write = match (action, found) {
                (Action::Insert, _) | (Action::Merge, false) => Some(Write::Insert),
                (_, false) => {
                    rounds.missing.extend(self.looks.then_some(row as u32));
                    continue;
                }
                (Action::Find, true) => continue,
                (Action::Delete, true) => Some(Write::Delete),
                (Action::Merge | Action::Update, true) => (differs && !self.set.is_empty()).then_some(Write::Update),
            };
            let was_empty = matches!(holding, Holding::Nothing) || (matches!(holding, Holding::AsSurveyed) && is_new);
            *holding = match write {
                None if !anchor.is_whole_key => *holding,
                Some(_) if !anchor.is_whole_key => Holding::Unknown,
                Some(Write::Insert) if !was_empty => Holding::Unknown,
                Some(Write::Delete) => Holding::Nothing,
                _ => Holding::ValuesOf(row as u32),
            };
            let Some(write) = write else { continue };
            if write == Write::Insert {
                if !anchor.is_inserted {
                    (strays, *turn) = (Strays::Any, last_write);
                } else if Anchor::may_be_generated(&window.anchors, row) {
                    // Only a row that has looked is sure to leave a new anchor alone.
                    (strays, *holding) = (Strays::New, Holding::Unknown);
                    *turn = if self.looks { *turn } else { last_write };
                }
                last_insert = turn_after(last_insert.max(*turn), write);
                *turn = last_insert;
                look_alike.into_iter().for_each(|inserted| *inserted = Some(class));
            } else {
                *turn = turn_after(*turn, write);
            }
            last_write = last_write.max(*turn);
            rounds.writes.push((*turn, row as u32));
        }
        rounds.writes.sort_by_key(|(turn, _)| *turn);
        Ok(rounds)
    }
}
