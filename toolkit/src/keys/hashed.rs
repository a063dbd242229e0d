//! Keys as one word a row, for hash tables.
//!
//! A word is laid out as an Arrow view: the key's length in the low 32 bits, then the key itself if it is short. So a
//! column of short texts is its own keys. The word of a long key holds its hash, and equal words then call for a look at
//! the bytes.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use foldhash::quality::FixedState;
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::{Array, ArrayRef, StringViewArray};
use samovar_plugin_api::arrow::buffer::ScalarBuffer;
use samovar_plugin_api::{Result, Type};

use super::{INLINE, KeyFormat, KeyPart, Keys, inline_view};

/// The keys of one batch. Two rows have the same key if their words and their [`long`](Self::long) bytes are the same.
pub struct HashKeys {
    words: ScalarBuffer<u128>,
    source: Source,
}

enum Source {
    Text(StringViewArray),
    Written(Keys),
}

impl KeyFormat {
    /// The keys of all `len` rows. Only keys of the same format can be compared.
    pub fn hash_keys(&self, columns: &[ArrayRef], len: usize) -> Result<HashKeys> {
        if let ([part], [column]) = (&self.0[..], columns)
            && (part.kind == Type::String && !part.marks.ignore_case)
            && let Some(texts) = column.as_string_view_opt()
        {
            return Ok(HashKeys::of_text(texts));
        }
        let keys = self.keys(columns, len)?;
        let mut start = 0;
        let words = keys.ends.iter().map(|&end| {
            let from = std::mem::replace(&mut start, end);
            HashKeys::word_of(&keys.bytes[from..], end - from)
        });
        Ok(HashKeys { words: words.collect(), source: Source::Written(keys) })
    }
}

impl HashKeys {
    /// The values of one column as keys, minding case.
    pub fn of_column(column: &ArrayRef, kind: Type) -> Result<Self> {
        KeyFormat(vec![KeyPart::exact(kind)]).hash_keys(std::slice::from_ref(column), column.len())
    }

    fn of_text(texts: &StringViewArray) -> Self {
        let views = texts.views();
        let mut longest = 0;
        for view in &views[..] {
            longest = longest.max(*view as u32);
        }
        let words = if texts.null_count() == 0 && longest as usize <= INLINE {
            views.clone()
        } else {
            let word = |(row, &view): (usize, &u128)| match view {
                _ if texts.is_null(row) => 0,
                _ if Self::is_long(view) => Self::word_of(texts.value(row).as_bytes(), view as u32 as usize),
                _ => view,
            };
            views.iter().enumerate().map(word).collect()
        };
        Self { words, source: Source::Text(texts.clone()) }
    }

    /// The word of the key that is the first `len` of `bytes`.
    #[inline]
    pub fn word_of(bytes: &[u8], len: usize) -> u128 {
        static HASHER: std::sync::LazyLock<RandomState> = std::sync::LazyLock::new(RandomState::default);
        if len <= INLINE {
            return inline_view(bytes, len);
        }
        u128::from(HASHER.hash_one(&bytes[..len])) << 64 | (INLINE + 1) as u128
    }

    /// Whether `word` is only the hash of its key.
    #[inline]
    pub fn is_long(word: u128) -> bool {
        word as u32 as usize > INLINE
    }

    #[inline]
    pub fn words(&self) -> &[u128] {
        &self.words
    }

    /// The bytes of a key whose word [is long](Self::is_long).
    #[inline]
    pub fn long(&self, row: usize) -> &[u8] {
        match &self.source {
            Source::Text(texts) => texts.value(row).as_bytes(),
            Source::Written(keys) => keys.get(row),
        }
    }

    /// A hash that is the same in every run, for decisions that show in the output.
    #[inline]
    pub fn stable_hash(&self, row: usize) -> u64 {
        let (word, hasher) = (self.words[row], FixedState::default());
        if Self::is_long(word) { hasher.hash_one(self.long(row)) } else { hasher.hash_one(word) }
    }
}

/// Hashes words, differently in each table, so that no input is slow on purpose or because another table ordered it.
#[derive(Clone, Copy)]
pub struct WordHasher([u64; 2]);

impl Default for WordHasher {
    fn default() -> Self {
        let random = std::hash::RandomState::new();
        Self([random.hash_one(0), random.hash_one(1)])
    }
}

impl WordHasher {
    /// The high bits of the hash are the best.
    #[inline]
    pub fn hash(self, word: u128) -> u64 {
        let product = u128::from(word as u64 ^ self.0[0]) * u128::from((word >> 64) as u64 ^ self.0[1]);
        (product as u64 ^ (product >> 64) as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    }
}
