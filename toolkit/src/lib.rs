//! What Samovar's steps share: masks, conversions, row keys and spilling.

pub mod calendar;
pub mod columns;
pub mod declared;
pub mod encoding;
pub mod keys;
pub mod paths;
pub mod spill;
pub mod values;
pub mod writing;
