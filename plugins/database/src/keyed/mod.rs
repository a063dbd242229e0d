//! Finds, updates and deletes the rows of a table for a whole batch of keys.
//!
//! A [`Keyed`] is a table with a list of [`Condition`]s. It joins the table with the batch where the dialect can, and
//! otherwise has the driver run one statement for each row.

pub mod writing;

mod condition;
mod config;
mod find;
mod rows;
mod table;

pub use self::condition::{Comparator, Condition};
pub use self::config::{KeyMaker, PlannedSearch, Search};
pub use self::find::{Firsts, Query, gather};
pub use self::rows::{Identity, batch_of, pick};
pub use self::table::Keyed;
