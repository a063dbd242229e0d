//! Lists the rows that steps reject, in place of failing on the first.

use parking_lot::Mutex;
use samovar_plugin_api::{Error, Reject};

use super::Run;
use super::chunk::Chunk;
use super::morsel::Morsel;
use super::places::locate;
use crate::plan::graph::NodeId;

pub struct BadRow {
    pub step: String,
    /// It has the file and the line, if the row's are known.
    pub error: Error,
    /// A hop takes the row, so it would not fail a run.
    pub is_taken: bool,
    /// The rank of its stage, its morsel, and its position there.
    order: (usize, u64, u32),
}

#[derive(Default)]
pub struct BadRows(Mutex<Vec<BadRow>>);

impl BadRows {
    /// In the order of the input. A row with several bad values comes once for each.
    pub fn take(&self) -> Vec<BadRow> {
        let mut rows = std::mem::take(&mut *self.0.lock());
        rows.sort_by_key(|row| row.order);
        rows
    }
}

impl Run<'_> {
    /// It tells whether the run lists such rows.
    pub(super) fn list_bad_rows(
        &self,
        morsel: &Morsel,
        node: NodeId,
        input: &Chunk,
        rejects: &[Reject],
        is_taken: bool,
    ) -> bool {
        let Some(listed) = &self.resources.settings.bad_rows else { return false };
        let positions: Vec<u32> = rejects.iter().map(|reject| input.position(reject.row)).collect();
        let (step, rank) = (&self.metrics.0[self.graph.nodes[node].step].name, self.rank_of(morsel.stage));
        let rows = rejects.iter().zip(locate(&morsel.locator, &positions)).zip(positions).map(
            |((reject, place), position)| {
                let error = reject.error.clone();
                let error = if place.line > 0 && error.file.is_none() {
                    error.with_place(place.file, place.line)
                } else {
                    error
                };
                BadRow { step: step.clone(), error, is_taken, order: (rank, morsel.number, position) }
            },
        );
        listed.0.lock().extend(rows);
        true
    }
}
