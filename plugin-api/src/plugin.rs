//! What one plugin offers.

use std::sync::Arc;

use crate::database::Driver;
use crate::entry::{DeclaredEntry, Entry, EntryType};
use crate::step::Declared;
use crate::{Step, StepType};

/// A named family of steps, job entries and database drivers, built in or loaded from a shared library.
#[derive(Clone)]
pub struct Plugin {
    pub name: String,
    pub steps: Vec<Arc<dyn StepType>>,
    pub entries: Vec<Arc<dyn EntryType>>,
    pub drivers: Vec<Arc<dyn Driver>>,
}

impl Plugin {
    /// A plugin that offers nothing yet.
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), steps: Vec::new(), entries: Vec::new(), drivers: Vec::new() }
    }

    /// Adds the step `S`.
    pub fn step<S: Step>(mut self) -> Self {
        self.steps.push(Arc::new(Declared::<S>::new()));
        self
    }

    /// Adds the job entry `E`.
    pub fn entry<E: Entry>(mut self) -> Self {
        self.entries.push(Arc::new(DeclaredEntry::<E>::new()));
        self
    }

    /// Adds a database driver.
    pub fn driver(mut self, driver: impl Driver + 'static) -> Self {
        self.drivers.push(Arc::new(driver));
        self
    }
}
