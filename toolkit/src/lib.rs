//! What Samovar's steps share: masks, conversions, row keys and spilling.

pub mod calendar;
pub mod columns;
pub mod declared;
pub mod drafts;
pub mod encoding;
pub mod guessing;
pub mod keys;
pub mod offsets;
pub mod paths;
pub mod properties;
pub mod result_rows;
pub mod rounding;
pub mod sheets;
pub mod spill;
pub mod temporary;
pub mod values;
pub mod vectors;
pub mod writing;
pub mod xml;

/// Property tests run the same cases every time, and leave no file behind.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
