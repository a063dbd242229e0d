//! What fetches have brought, by all that determines it. The answers that were used longest ago make room for new ones.

use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use indexmap::{IndexMap, IndexSet};
use parking_lot::Mutex;
use samovar_plugin_api::Result;
use serde_json::Value;

use super::recording::Recording;
use crate::host::downloads::Downloads;

const MAX_BYTES: usize = 256 << 20;
const MAX_ANSWERS: usize = 4096;
const MAX_FILES: usize = 100_000;

/// Outlives the runs that fill it.
#[derive(Default)]
pub struct Answers {
    /// The one that was used last comes last.
    kept: Mutex<IndexMap<Question, Kept>>,
    /// The files that a fetch has read. They are not kept, but read again as they are then.
    files: Mutex<IndexSet<PathBuf>>,
    pub(super) downloads: Downloads,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Question {
    /// Stands for the address, the password and the script after connecting.
    pub connection: [u8; 32],
    /// The call and its arguments, with all variables filled in.
    pub call: String,
}

pub struct Kept {
    pub fetched: SystemTime,
    since: Instant,
    /// The answer to a question about fields.
    pub description: Option<Result<Value>>,
    pub recording: Recording,
}

impl Answers {
    /// Drops all that databases have answered, as when one is known to have changed.
    pub fn forget(&self) {
        self.kept.lock().clear();
    }

    /// Looks at the answer, if there is one that is not from before `fetch`.
    pub(super) fn read<T>(
        &self,
        question: &Question,
        fetch: Option<Instant>,
        look: impl FnOnce(&Kept) -> T,
    ) -> Option<T> {
        let mut all = self.kept.lock();
        let (position, last) = (all.get_index_of(question)?, all.len() - 1);
        all.move_index(position, last);
        Some(&all[last]).filter(|kept| fetch.is_none_or(|began| kept.since >= began)).map(look)
    }

    /// Adds to the answer, which starts anew if it is from before `fetch`.
    pub(super) fn write(&self, question: &Question, fetch: Instant, add: impl FnOnce(&mut Kept)) {
        let mut all = self.kept.lock();
        let mut kept = all.shift_remove(question).filter(|kept| kept.since >= fetch).unwrap_or_else(|| Kept {
            fetched: SystemTime::now(),
            since: Instant::now(),
            description: None,
            recording: Recording::default(),
        });
        add(&mut kept);
        all.insert(question.clone(), kept);
        let size = |(question, kept): (&Question, &Kept)| question.call.len() + kept.recording.bytes();
        let mut bytes: usize = all.iter().map(size).sum();
        while (bytes > MAX_BYTES || all.len() > MAX_ANSWERS)
            && let Some((question, kept)) = all.shift_remove_index(0)
        {
            bytes -= size((&question, &kept));
        }
    }

    pub(super) fn admits(&self, file: &Path) -> bool {
        self.files.lock().contains(file)
    }

    pub(super) fn admit(&self, file: PathBuf) {
        let mut files = self.files.lock();
        if files.len() >= MAX_FILES {
            files.drain(..MAX_FILES / 2);
        }
        files.insert(file);
    }
}
