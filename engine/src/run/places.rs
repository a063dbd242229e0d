//! Where the rows of a morsel stood in their files, also after they have waited in a queue.

use std::sync::Arc;

use samovar_plugin_api::{Locate, Place};

use super::chunk::{NO_POSITION, Selection, at};
use super::guarded;

pub type Locator = Option<Arc<dyn Locate>>;

/// The place of each of `positions`, which may come in any order. One that is unknown has the line 0.
pub fn locate(locator: &Locator, positions: &[u32]) -> Vec<Place> {
    let mut rising: Vec<u32> = positions.iter().copied().filter(|position| *position != NO_POSITION).collect();
    rising.sort_unstable();
    rising.dedup();
    // A row's error matters more than its place, so a locator that breaks only leaves the place unknown.
    let found = locator.as_ref().and_then(|locator| guarded(|| Ok(locator.locate(&rising))).ok()).unwrap_or_default();
    let place = |position| found.get(rising.binary_search(position).ok()?).cloned();
    positions.iter().map(|position| place(position).unwrap_or_default()).collect()
}

/// The rows at `positions` of a morsel, as a morsel of their own.
pub struct Relocated {
    pub morsel: Locator,
    pub positions: Selection,
}

impl Locate for Relocated {
    fn locate(&self, rows: &[u32]) -> Vec<Place> {
        locate(&self.morsel, &rows.iter().map(|row| at(&self.positions, *row as usize)).collect::<Vec<_>>())
    }
}

/// The place of each row, found beforehand.
pub struct Listed(pub Vec<Place>);

impl Locate for Listed {
    fn locate(&self, rows: &[u32]) -> Vec<Place> {
        rows.iter().map(|row| self.0[*row as usize].clone()).collect()
    }
}
