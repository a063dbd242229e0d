//! Row keys: the values of some fields of a row, in a form that compares without knowing their types.
//!
//! A [`KeyFormat`] names the fields. It writes [`Keys`], bytes that order as the rows do, for sorting and merging. For
//! tests of equality alone it gives [`HashKeys`], one 16-byte word a row, which a [`KeyTable`] numbers.

mod hashed;
mod ordered;
mod reading;
mod table;
#[cfg(test)]
mod tests;

pub use hashed::{HashKeys, WordHasher};
pub use ordered::{KeyColumns, KeyFormat, KeyPart, Keys, number_rank, write_integer};
pub use reading::KeyReader;
pub use table::KeyTable;

/// The most bytes that an Arrow view, and so a word of [`HashKeys`], holds in itself.
pub const INLINE: usize = 12;

/// Asks the processor to fetch `value` into its cache, so that the misses of many rows overlap.
#[inline(always)]
pub fn prefetch<T>(value: Option<&T>) {
    #[cfg(target_arch = "x86_64")]
    if let Some(value) = value {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 processor has the instruction, and it is only a hint: it reads and changes nothing.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(value).cast()) }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = value;
}

/// Appends the first `len` bytes of `block`. Copying them all and cutting back is faster than a copy of varying length.
#[inline(always)]
pub fn append_some<const N: usize>(out: &mut Vec<u8>, block: [u8; N], len: usize) {
    if out.capacity() - out.len() < N {
        out.reserve(N);
    }
    let start = out.len();
    // SAFETY: there is room for `N` bytes after `start`. All are written, and the length grows by no more than that.
    unsafe {
        out.as_mut_ptr().add(start).cast::<[u8; N]>().write(block);
        out.set_len(start + len.min(N));
    }
}

/// A word whose lowest `len` bytes are all ones. `len` is at most 15.
#[inline(always)]
pub fn low_bytes(len: usize) -> u128 {
    const MASKS: [u128; 16] = {
        let (mut masks, mut len) = ([0; 16], 0);
        while len < 16 {
            masks[len] = (1 << (8 * len)) - 1;
            len += 1;
        }
        masks
    };
    MASKS[len & 15]
}

/// The first 16 of `bytes`, with zeros for any that are missing.
#[inline(always)]
pub fn first_block(bytes: &[u8]) -> [u8; 16] {
    #[cold]
    fn padded(bytes: &[u8]) -> u128 {
        bytes.iter().rev().fold(0, |word, byte| word << 8 | u128::from(*byte))
    }
    bytes.first_chunk().map_or_else(|| padded(bytes), |block| u128::from_le_bytes(*block)).to_le_bytes()
}

/// The Arrow view of the first `len` of `bytes`, where `len` is at most [`INLINE`].
#[inline(always)]
pub fn inline_view(bytes: &[u8], len: usize) -> u128 {
    (u128::from_le_bytes(first_block(bytes)) & low_bytes(len)) << 32 | len as u128
}
