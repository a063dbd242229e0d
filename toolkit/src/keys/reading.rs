//! Reads values back from a key's bytes, so that a row that is kept beside its key need not hold them twice.

use samovar_plugin_api::Type;

use super::{INLINE, KeyPart, first_block, low_bytes};

/// Reads one part of keys. It is faster if the slices go on after the keys.
#[derive(Clone, Copy)]
pub struct KeyReader {
    flip: u128,
}

impl KeyReader {
    /// There is one for Integers, Dates, and text whose case counts.
    pub fn new(part: KeyPart) -> Option<Self> {
        let is_whole =
            matches!(part.kind, Type::Integer | Type::Date) || part.kind == Type::String && !part.marks.ignore_case;
        is_whole.then_some(Self { flip: if part.marks.descending { u128::MAX } else { 0 } })
    }

    #[inline(always)]
    pub fn integer(self, key: &mut &[u8]) -> Option<i64> {
        let word = u128::from_be_bytes(first_block(key)) ^ self.flip;
        let tag = (word >> 120) as u8;
        if tag == 0 {
            *key = &key[1..];
            return None;
        }
        let sign = -i64::from(tag < 0x80);
        let size = u32::from((tag ^ sign as u8) & 15);
        *key = &key[1 + size as usize..];
        Some(((word >> 56) as u64 ^ sign as u64).unbounded_shr(64 - 8 * size) as i64 ^ sign)
    }

    /// The Arrow view of a text, unless that is long or not ASCII. A key does not tell null from empty text.
    #[inline(always)]
    pub fn short_text(self, key: &mut &[u8]) -> Option<u128> {
        const ONES: u128 = u128::from_le_bytes([1; 16]);
        // Taking one from every byte restores the text, and sets the high bit first in the byte that ends it.
        let text = (u128::from_le_bytes(first_block(key)) ^ self.flip).wrapping_sub(ONES);
        let len = (text & ONES << 7).trailing_zeros() as usize / 8;
        if len > INLINE || key[len] != self.flip as u8 {
            return None;
        }
        *key = &key[len + 1..];
        Some((text & low_bytes(len)) << 32 | len as u128)
    }

    /// Appends any text, and gives what follows it.
    pub fn text<'a>(self, key: &'a [u8], out: &mut Vec<u8>) -> &'a [u8] {
        let flip = self.flip as u8;
        let len = memchr::memchr(flip, key).unwrap_or(key.len());
        out.extend(key[..len].iter().map(|byte| byte ^ flip).map(|byte| byte - if byte > 0xF5 { 8 } else { 1 }));
        key.get(len + 1..).unwrap_or_default()
    }
}
