//! What Samovar's steps share: masks, conversions, row keys and spilling.

pub mod columns;
pub mod spill;
