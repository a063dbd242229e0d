//! What a task says of its work when it has ended.

use std::path::PathBuf;

use samovar_plugin_api::LogLevel;
use samovar_plugin_api::job::ResultFile;
use samovar_plugin_api::spread::{Seam, Told};
use samovar_remote::Unfinished;
use serde::{Deserialize, Serialize};

use crate::Problem;
use crate::metrics::Counts;

/// Steps go by their positions in the sketch.
#[derive(Default, Serialize, Deserialize)]
pub struct Account {
    /// For the steps of the pipeline that had anything to do.
    pub counts: Vec<(usize, Counts)>,
    pub log: Vec<(usize, LogLevel, String)>,
    pub problem: Option<Problem>,
    pub told: Vec<(usize, Told)>,
    /// By outlet.
    pub sent: Vec<Sent>,
    /// By inlet, if it was read to its end.
    pub received: Vec<Option<Digest>>,
    pub written: Vec<Written>,
    pub result_files: Vec<(usize, ResultFile)>,
    pub remembered: Vec<(usize, String, String)>,
}

/// Tells whether two sets of parcels are the same, in any order.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Digest(u64);

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Sent {
    pub bytes: u64,
    pub digest: Digest,
    /// Keys, each of which stands for `1 << halvings` rows.
    pub sample: Vec<Vec<u8>>,
    pub halvings: u32,
}

/// A task's part of a file.
#[derive(Clone, Serialize, Deserialize)]
pub struct Written {
    pub step: usize,
    /// The file that holds it, on shared storage unless it is uploaded.
    pub file: PathBuf,
    pub upload: Option<Unfinished>,
    pub append: bool,
    pub create_folders: bool,
}

impl Digest {
    pub fn add(&mut self, parcel: &[u8]) {
        self.0 = self.0.wrapping_add(crc32fast::hash(parcel).into());
    }
}

impl std::iter::Sum for Digest {
    fn sum<I: Iterator<Item = Self>>(digests: I) -> Self {
        Self(digests.fold(0, |sum, digest| sum.wrapping_add(digest.0)))
    }
}

impl Sent {
    pub fn count(&mut self, parcel: &[u8]) {
        self.bytes += parcel.len() as u64;
        self.digest.add(parcel);
    }
}

impl Account {
    pub fn counts_of(&self, step: usize) -> Counts {
        self.counts.iter().find(|(known, _)| *known == step).map(|(_, counts)| *counts).unwrap_or_default()
    }

    /// What the writer at `position`, which is the pipeline's `step`, has written, and whether that holds rows.
    pub fn part_of(&self, position: usize, step: usize) -> Option<(Written, bool)> {
        let (part, counts) = (self.written.iter().find(|part| part.step == position)?, self.counts_of(step));
        Some((part.clone(), counts.read > counts.rejected))
    }

    pub fn began(&self) -> Option<u64> {
        self.told.iter().find_map(|(_, told)| if let Told::Began(offset) = told { Some(*offset) } else { None })
    }

    pub fn ended(&self) -> Option<Seam> {
        self.told.iter().find_map(|(_, told)| if let Told::Ended(seam) = told { Some(*seam) } else { None })
    }
}
