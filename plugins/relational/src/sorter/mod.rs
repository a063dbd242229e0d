//! Sorts records of any number within the memory budget.
//!
//! Each thread gathers records and sorts them into *runs* of some megabytes, which stay in memory or go to a file. In the
//! end a sample of the keys cuts the order into *parts* that fit a core's cache. A part is made when it is asked for,
//! from its slice of every run, so all threads merge at once and nothing waits for the whole.
//!
//! Every key is followed by its row's position. That makes the sort stable and all records distinct, so parts are even
//! however skewed the keys are. The sample depends on positions alone, so neither threads nor spilling move the cuts.

mod order;
mod records;
mod run;

use std::sync::Arc;

use parking_lot::Mutex;
pub use records::{Record, Records};
use run::Run;
use samovar_plugin_api::{Host, Result};
use samovar_toolkit::keys::{KeyColumns, Keys};

use crate::budget::{Overflow, Reservation};
use crate::rows::Packer;

/// What a thread gathers for a run even if the budget has nothing left.
const LEAST_RUN: usize = 2 << 20;
/// Short runs sort in cache, but each run costs every part a search, so they get longer as they get more.
const SHORT_RUN: usize = 3 << 20;
const LONG_RUN: usize = 48 << 20;
const BYTES_PER_SAMPLE: usize = 20 << 10;
const SAMPLES_PER_PART: usize = 16;
/// Beyond this count parts grow, so that their slices of the runs do not get too short.
const MOST_PARTS: usize = 4096;
const LARGEST_PART: usize = 32 << 20;

/// What becomes of rows with equal keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ties {
    /// They come in the order of their positions, perhaps across several parts.
    Keep,
    /// They come in the order of their positions, all in one part.
    KeepTogether,
    /// Only the first is kept.
    Drop,
}

/// One thread's share of a sort.
pub struct Sorter {
    ties: Ties,
    gathered: Records,
    gathering: Reservation,
    runs: Vec<Run>,
    kept: Reservation,
    file: Overflow,
    samples: Keys,
}

impl Sorter {
    pub fn new(host: &Arc<dyn Host>, ties: Ties) -> Self {
        Self {
            ties,
            gathered: Records::default(),
            gathering: Reservation::new(host),
            runs: Vec::new(),
            kept: Reservation::new(host),
            file: Overflow::new(host),
            samples: Keys::default(),
        }
    }

    /// Adds the `len` rows of the batch `number`.
    pub fn push(&mut self, keys: &KeyColumns, rows: &Packer, number: u64, len: usize) -> Result<()> {
        let seed = number.wrapping_mul(0xD6E8_FEB8_6659_FD93).rotate_left(32);
        for row in 0..len {
            let record = self.gathered.push(keys, rows, number, row)?;
            // Each record is sampled in proportion to its size, and less often if its key takes much room.
            let draw = (seed ^ row as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40;
            if draw * ((BYTES_PER_SAMPLE + 64 * record.key().len()) as u64) < (record.size() as u64) << 24 {
                self.samples.push(if self.ties == Ties::Keep { record.placed_key() } else { record.key() });
            }
        }
        if self.is_run_due()? {
            self.end_run()?;
        }
        Ok(())
    }

    fn is_run_due(&mut self) -> Result<bool> {
        let size = self.gathered.bytes();
        if size < LEAST_RUN {
            return Ok(false);
        }
        self.gathered.reserve(LONG_RUN + LEAST_RUN);
        let needed = size + size / 4;
        if !self.gathering.cover(needed) {
            self.evict()?;
            if !self.gathering.cover(needed) {
                return Ok(true);
            }
        }
        Ok(size >= if self.file.len() == 0 { (self.kept.bytes() / 16).clamp(SHORT_RUN, LONG_RUN) } else { LONG_RUN })
    }

    fn end_run(&mut self) -> Result<()> {
        self.gathered.sort();
        if self.ties == Ties::Drop {
            self.gathered.drop_ties();
        }
        // A quarter more, since the allocator gives evicted runs back only after longer ones have been gathered.
        let charge = self.gathered.packed_bytes() / 4 * 5 + 1;
        let fits = self.file.len() == 0 && self.kept.resize(self.kept.bytes() + charge);
        if !fits {
            self.evict()?;
        }
        self.runs.push(Run::of(&self.gathered, (!fits).then_some(&mut self.file))?);
        self.gathered.clear();
        Ok(())
    }

    /// Once the budget is short, all runs go to the file: that leaves room for longer runs, and for other steps.
    fn evict(&mut self) -> Result<()> {
        if self.kept.bytes() > 0 {
            self.runs.iter_mut().try_for_each(|run| run.evict(&mut self.file))?;
            self.kept.shrink(0);
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        if self.gathered.len() > 0 {
            self.end_run()?;
        }
        self.gathered = Records::default();
        self.gathering.shrink(0);
        Ok(())
    }
}

/// All records, ready to be read in order.
pub struct Sorted {
    shares: Vec<Sorter>,
    /// Where each part but the first starts.
    cuts: Keys,
}

impl Sorted {
    pub fn new(host: &dyn Host, shares: Vec<Sorter>) -> Result<Self> {
        let shares: Vec<_> = shares.into_iter().map(Mutex::new).collect();
        host.parallel(shares.len(), &|share| shares[share].lock().finish())?;
        let shares: Vec<_> = shares.into_iter().map(Mutex::into_inner).collect();

        let mut samples: Vec<&[u8]> = shares.iter().flat_map(|share| share.samples.iter()).collect();
        samples.sort_unstable();
        let step = (samples.len() / MOST_PARTS).clamp(SAMPLES_PER_PART, LARGEST_PART / BYTES_PER_SAMPLE);
        let mut chosen: Vec<&[u8]> = samples.into_iter().step_by(step).skip(1).collect();
        chosen.dedup();
        let mut cuts = Keys::default();
        chosen.into_iter().for_each(|cut| cuts.push(cut));
        Ok(Self { shares, cuts })
    }

    pub fn parts(&self) -> usize {
        self.cuts.len() + 1
    }

    /// Puts the records of a part, in order, in place of those in `records`.
    pub fn read(&self, part: usize, records: &mut Records) -> Result<()> {
        let from = part.checked_sub(1).map(|cut| self.cuts.get(cut));
        let to = (part < self.cuts.len()).then(|| self.cuts.get(part));
        records.clear();
        let mut buffer = Vec::new();
        for share in &self.shares {
            for run in &share.runs {
                records.extend(run.between(from, to, &share.file, &mut buffer)?)?;
            }
        }
        records.sort();
        if self.shares.iter().any(|share| share.ties == Ties::Drop) {
            records.drop_ties();
        }
        Ok(())
    }
}
