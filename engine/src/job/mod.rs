//! Jobs: entries that run one after another, along the hops that their outcomes choose.

pub(crate) mod load;
pub mod model;
