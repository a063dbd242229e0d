//! Short ASCII texts that are computed in registers and go straight into views, many at a time.

use crate::keys::INLINE;
use crate::vectors::vectorised;

/// Up to 12 ASCII characters, the first in the lowest byte of `low`. What follows them does not matter.
#[derive(Clone, Copy)]
pub(crate) struct Spelling {
    pub low: u64,
    pub high: u64,
    pub len: u64,
}

impl Spelling {
    /// The length of a value that could not be spelt.
    pub const DECLINED: u64 = INLINE as u64 + 1;

    #[inline(always)]
    pub fn is_declined(&self) -> bool {
        self.len > INLINE as u64
    }
}

/// Whether [`spell_views`] left this view to its caller.
#[inline(always)]
pub(super) fn is_declined(view: u128) -> bool {
    view as u32 as usize > INLINE
}

/// Gives `store` the views of `values` in stretches, and tells whether `spell` took them all. It should have no branch.
#[inline(always)]
pub(crate) fn spell_views<T: Copy>(
    values: &[T],
    spell: impl Fn(T) -> Spelling,
    mut store: impl FnMut(&[u128]),
) -> bool {
    const LANES: usize = 64;
    const ASCII: u64 = u64::from_le_bytes([0x7F; 8]);
    vectorised(
        #[inline(always)]
        || {
            let (mut fronts, mut backs, mut views, mut longest) = ([0; LANES], [0; LANES], [0; LANES], 0);
            for some in values.chunks(LANES) {
                for ((front, back), value) in fronts.iter_mut().zip(&mut backs).zip(some) {
                    let Spelling { low, high, len } = spell(*value);
                    let len = len.min(Spelling::DECLINED);
                    let first = |bytes: u64| ASCII & !u64::MAX.unbounded_shl(8 * bytes as u32);
                    let (low, high) = (low & first(len), high & first(len.saturating_sub(8)));
                    (*front, *back) = (len | low << 32, low >> 32 | high << 32);
                    longest = len.max(longest);
                }
                for ((view, front), back) in views.iter_mut().zip(&fronts).zip(&backs) {
                    *view = u128::from(*back) << 64 | u128::from(*front);
                }
                store(&views[..some.len()]);
            }
            longest <= INLINE as u64
        },
    )
}
