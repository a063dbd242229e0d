//! Numbers that are only a minus sign, digits and a one-byte point, with no branch that depends on the digits.

use std::hint::select_unpredictable;

use super::pattern::Pattern;
use crate::values::Cell;
use crate::values::words::{
    DIGIT_ROOM, HIGH_BITS, POWERS, WORD_BASE, ZEROS, append, append_padded, join, splat, spread,
};

const MINUS: u8 = b'-';

/// `word` in both halves.
const fn twice(word: u64) -> u128 {
    (word as u128) << 64 | word as u128
}

/// Defines the reading of a text that fits one `$word`, whose constants are made from a `u64`'s by `$widen`.
macro_rules! read_word {
    ($name:ident, $word:ty, $widen:expr, $join:expr) => {
        /// The sign, the digits as a whole number, and how many follow the point. `POINT` says whether one may occur.
        #[inline(always)]
        fn $name<const POINT: bool>(cell: Cell, point: u8) -> Option<(bool, u64, usize)> {
            const BYTES: usize = size_of::<$word>();
            let text = <$word>::from_le_bytes(cell.head());
            let negative = text as u8 == MINUS;
            // The sign becomes a leading zero, and the shift pushes out what follows the text and pads it with zeros.
            let unsigned = text ^ <$word>::from(u8::from(negative) * (MINUS ^ b'0'));
            let values = (unsigned ^ $widen(ZEROS)) << (8 * (BYTES - cell.len()));
            let strangers = (values.wrapping_add($widen(splat(DIGIT_ROOM))) | values) & $widen(HIGH_BITS);
            if !POINT {
                return ((strangers == 0) & (cell.len() > usize::from(negative))).then(|| (negative, $join(values), 0));
            }
            let at_point = (strangers >> 7).wrapping_mul(0xFF);
            let valid = (strangers & strangers.wrapping_sub(1) == 0)
                & ((values ^ $widen(splat(point ^ b'0'))) & at_point == 0)
                & (cell.len() > usize::from(negative) + usize::from(strangers != 0));
            let before = (strangers >> 7).saturating_sub(1);
            let closed_up = (values & !(before | at_point)) | (values & before) << 8;
            valid.then(|| (negative, $join(closed_up), strangers.leading_zeros() as usize / 8 % BYTES))
        }
    };
}

read_word!(read_short, u64, std::convert::identity, join);
read_word!(read_long, u128, twice, |values: u128| join(values as u64) * WORD_BASE + join((values >> 64) as u64));

#[inline(always)]
fn read<const POINT: bool>(cell: Cell, point: u8) -> Option<(bool, u64, usize)> {
    match cell.len() {
        1..=8 => read_short::<POINT>(cell, point),
        9..=16 => read_long::<POINT>(cell, point),
        _ => None,
    }
}

#[inline(always)]
pub(super) fn read_integer(cell: Cell) -> Option<i64> {
    let (negative, magnitude, _) = read::<false>(cell, 0)?;
    Some(select_unpredictable(negative, -(magnitude as i64), magnitude as i64))
}

/// With a point there are at most 15 digits, so both operands of the division are exact and it rounds only once.
#[inline(always)]
pub(super) fn read_number(cell: Cell, point: u8) -> Option<f64> {
    let Some((negative, digits, decimals)) = read::<true>(cell, point) else { return read_all_digits(cell, point) };
    Some(f64::from_bits((digits as i64 as f64 / POWERS[decimals]).to_bits() | u64::from(negative) << 63))
}

/// Programs write an `f64` with up to 17 digits, which take more than one division.
fn read_all_digits(cell: Cell, point: u8) -> Option<f64> {
    let plain = point == b'.' && cell.bytes().iter().all(|byte| matches!(*byte, b'0'..=b'9' | b'.' | MINUS));
    plain.then(|| str::from_utf8(cell.bytes()).ok()?.parse().ok())?
}

/// Whether `text` is such as `-12.50`, with no zero or sign to spare.
pub(super) fn is_stored_form(text: &[u8]) -> bool {
    let unsigned = text.strip_prefix(&[MINUS]).unwrap_or(text);
    let (whole, rest) = unsigned.split_at(unsigned.iter().take_while(|byte| byte.is_ascii_digit()).count());
    matches!(whole, [_] | [b'1'..=b'9', ..])
        && (rest.is_empty()
            || matches!(rest, [b'.', digits @ ..] if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit)))
        && (unsigned.len() == text.len() || unsigned.iter().any(|byte| matches!(byte, b'1'..=b'9')))
}

/// A mask with no grouping and no exponent, whose fixed digits fit a word.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shape {
    point: u8,
    min_whole: usize,
    min_fraction: usize,
    max_fraction: usize,
}

/// Decimals of up to 15 digits are further apart than the `f64`s around them.
const DISTINCT: f64 = 1e15;

impl Shape {
    pub fn of(pattern: &Pattern, point: u8) -> Option<Self> {
        let &Pattern { min_whole, min_fraction, max_fraction, .. } = pattern;
        let min_whole = min_whole.max((min_fraction == 0).into());
        let simple = pattern.group == 0 && pattern.min_exponent == 0 && !pattern.always_point;
        (simple && min_whole <= 8 && min_fraction <= 8).then_some(Self { point, min_whole, min_fraction, max_fraction })
    }

    #[inline(always)]
    pub fn write_integer(&self, value: i64, out: &mut Vec<u8>) {
        let magnitude = value.unsigned_abs();
        if magnitude < WORD_BASE {
            append(out, |room: &mut [u8; 16]| self.put_whole(value < 0, spread(magnitude), room));
        } else {
            append(out, |room| {
                *room = [MINUS];
                usize::from(value < 0)
            });
            append_padded(magnitude, 0, out);
        }
        if self.min_fraction > 0 {
            append(out, |room| self.put_fraction(0, room));
        }
    }

    /// Returns `false`, having written nothing, for a value that needs the general path.
    ///
    /// The general path rounds the shortest digits, and a tie among them by the binary value. Below [`DISTINCT`] that is
    /// the same as rounding the binary value: a midpoint between the two would be a shorter or closer spelling.
    #[inline(always)]
    pub fn write_number(&self, value: f64, out: &mut Vec<u8>) -> bool {
        let magnitude = value.abs();
        // Eight decimals fit a word. More are needed only if those do not give the value back.
        let mut decimals = self.max_fraction.min(8);
        if magnitude * POWERS[decimals] >= DISTINCT && decimals > self.min_fraction.max(2) {
            decimals = self.min_fraction.max(2);
        }
        let power = POWERS[decimals];
        let Some(scaled) = scale(magnitude, power) else { return false };
        if decimals < self.max_fraction && scaled as f64 / power != magnitude {
            return false;
        }
        let (mut whole, unit) = (magnitude as i64, power as i64);
        let mut fraction = scaled - whole * unit;
        if fraction == unit {
            (whole, fraction) = (whole + 1, 0);
        }
        let negative = value.is_sign_negative();
        let fraction = spread(fraction as u64).unbounded_shr(8 * (8 - decimals as u32));
        if (whole as u64) < WORD_BASE {
            append(out, |room: &mut [u8; 32]| {
                let len = room.first_chunk_mut().map_or(0, |room| self.put_whole(negative, spread(whole as u64), room));
                len + room[len % 16..].first_chunk_mut().map_or(0, |room| self.put_fraction(fraction, room))
            });
        } else {
            out.extend(negative.then_some(MINUS));
            append_padded(whole as u64, 0, out);
            append(out, |room| self.put_fraction(fraction, room));
        }
        true
    }

    #[inline(always)]
    fn put_whole(&self, negative: bool, digits: u64, room: &mut [u8; 16]) -> usize {
        let skipped = (digits.trailing_zeros() as usize / 8).min(8 - self.min_whole);
        room[0] = MINUS;
        room[negative.into()..][..8].copy_from_slice(&(digits | ZEROS).wrapping_shr(8 * skipped as u32).to_le_bytes());
        usize::from(negative) + 8 - skipped
    }

    #[inline(always)]
    fn put_fraction(&self, digits: u64, room: &mut [u8; 9]) -> usize {
        let len = (8 - digits.leading_zeros() as usize / 8).max(self.min_fraction);
        room[0] = self.point;
        room[1..].copy_from_slice(&(digits | ZEROS).to_le_bytes());
        len + usize::from(len > 0)
    }
}

/// The exact product, rounded half to even, if it is below [`DISTINCT`].
#[inline(always)]
fn scale(magnitude: f64, power: f64) -> Option<i64> {
    // From here on an `f64` has no fraction, so adding it rounds half to even, and the low bits are the result.
    const WHOLE: f64 = (1_u64 << 52) as f64;
    let product = magnitude * power;
    let shifted = product + WHOLE;
    let nearest = shifted.to_bits().wrapping_sub(WHOLE.to_bits()) as i64;
    // Rounding the product can bring it onto a midpoint, but never across one. What it lost then decides.
    let excess = product - (shifted - WHOLE);
    let misled = excess.abs() == 0.5 && magnitude.mul_add(power, -product) * excess > 0.0;
    (product < DISTINCT).then(|| if misled { nearest + (2.0 * excess) as i64 } else { nearest })
}
