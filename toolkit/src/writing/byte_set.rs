//! The bytes that a cell cannot hold as they are, in a form that tests 32 bytes at once.

/// A set of bytes, as two tables that a vector shuffle can look up: one by each half of a byte.
///
/// Each bit of an entry stands for one pattern of low halves. A set with more than eight patterns also holds some bytes
/// that it was not given, which only sends more cells down the slow path.
#[derive(Clone, Copy, Debug, Default)]
pub struct ByteSet {
    pub(super) low: [u8; 16],
    pub(super) high: [u8; 16],
}

impl ByteSet {
    pub(super) fn any_in(&self, bytes: &[u8]) -> bool {
        bytes.iter().any(|byte| self.low[usize::from(byte & 15)] & self.high[usize::from(byte >> 4)] != 0)
    }
}

impl FromIterator<u8> for ByteSet {
    fn from_iter<I: IntoIterator<Item = u8>>(bytes: I) -> Self {
        let mut patterns = [0u16; 16];
        for byte in bytes {
            patterns[usize::from(byte >> 4)] |= 1 << (byte & 15);
        }
        let (mut set, mut seen) = (Self::default(), Vec::new());
        for (high, pattern) in patterns.into_iter().enumerate().filter(|(_, pattern)| *pattern != 0) {
            let index = seen.iter().position(|known| *known == pattern).unwrap_or_else(|| {
                seen.push(pattern);
                seen.len() - 1
            });
            let bit = 1 << index.min(7);
            set.high[high] = bit;
            for low in (0..16).filter(|low| pattern & (1 << low) != 0) {
                set.low[low] |= bit;
            }
        }
        set
    }
}
