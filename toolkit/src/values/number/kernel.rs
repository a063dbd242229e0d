//! Reads numbers that are only a minus sign, digits and a one-byte point, with no branch that depends on the digits.

use std::hint::select_unpredictable;

use crate::values::Cell;
use crate::values::words::{DIGIT_ROOM, HIGH_BITS, POWERS, WORD_BASE, ZEROS, join, splat};

pub(super) const MINUS: u8 = b'-';

/// Whether it is negative, its digits as a whole number, and how many of them follow the point.
pub(super) type Decimal = (bool, u64, usize);

/// `word` in both halves.
#[inline(always)]
const fn twice(word: u64) -> u128 {
    (word as u128) << 64 | word as u128
}

/// The text of a number, taken apart within its word.
struct Parts<W> {
    /// Otherwise the rest means nothing.
    valid: bool,
    negative: bool,
    /// The value of each digit in a byte, the last in the highest.
    digits: W,
    /// 1 in the byte where the point stood, if there was one.
    point: W,
}

/// Defines the taking apart of a text in one `$word`, whose constants are made from a `u64`'s by `$widen`.
macro_rules! take_apart {
    ($name:ident, $word:ty, $widen:expr) => {
        /// `POINT` says whether a point may occur. There is no branch, so a loop of these can use vector instructions.
        #[inline(always)]
        fn $name<const POINT: bool>(text: $word, len: usize, point: u8) -> Parts<$word> {
            const BYTES: usize = size_of::<$word>();
            let negative = text & 0xFF == <$word>::from(MINUS);
            // The sign becomes a leading zero, and the shift pushes out what follows the text and pads it with zeros.
            let unsigned = text ^ (<$word>::from(negative) * <$word>::from(MINUS ^ b'0'));
            let values = (unsigned ^ $widen(ZEROS)) << (8 * (BYTES.wrapping_sub(len) % BYTES));
            let strangers = (values.wrapping_add($widen(splat(DIGIT_ROOM))) | values) & $widen(HIGH_BITS);
            let fits = (len <= BYTES) & (len > usize::from(negative) + usize::from(POINT & (strangers != 0)));
            if !POINT {
                return Parts { valid: fits & (strangers == 0), negative, digits: values, point: 0 };
            }
            let at_point = (strangers >> 7).wrapping_mul(0xFF);
            let valid = fits
                & (strangers & strangers.wrapping_sub(1) == 0)
                & ((values ^ $widen(splat(point ^ b'0'))) & at_point == 0);
            let before = (strangers >> 7).saturating_sub(1);
            let digits = (values & !(before | at_point)) | (values & before) << 8;
            Parts { valid, negative, digits, point: strangers >> 7 }
        }
    };
}

take_apart!(short_parts, u64, std::convert::identity);
take_apart!(long_parts, u128, twice);

/// The Integer in a text of up to eight bytes, and whether it is one. A column is read by many of these at once.
#[inline(always)]
pub fn short_integer(text: u64, len: usize) -> (i64, bool) {
    let Parts { valid, negative, digits, .. } = short_parts::<false>(text, len, 0);
    let size = join(digits) as i64;
    (if negative { -size } else { size }, valid)
}

/// As [`short_integer`], for a Number. The point's byte, read as a digit, gives the power of ten to divide by.
#[inline(always)]
pub(super) fn short_number(text: u64, len: usize, point: u8) -> (f64, bool) {
    let Parts { valid, negative, digits, point } = short_parts::<true>(text, len, point);
    let size = f64::from(join(digits) as i32) / f64::from((join(point) as i32).max(1));
    (f64::from_bits(size.to_bits() | u64::from(negative) << 63), valid)
}

#[inline(always)]
fn read<const POINT: bool>(cell: Cell, point: u8) -> Option<Decimal> {
    let Parts { valid, negative, digits, point } =
        long_parts::<POINT>(u128::from_le_bytes(cell.head()), cell.len(), point);
    let decimals = 15 - (point | 1 << 127).trailing_zeros() as usize / 8;
    valid.then(|| (negative, join(digits as u64) * WORD_BASE + join((digits >> 64) as u64), decimals))
}

#[inline(always)]
pub(super) fn read_integer(cell: Cell) -> Option<i64> {
    integer_of(read::<false>(cell, 0)?)
}

#[inline(always)]
pub(super) fn read_number(cell: Cell, point: u8) -> Option<f64> {
    Some(number_of(read::<true>(cell, point)?))
}

#[inline(always)]
pub(super) fn integer_of((negative, digits, decimals): Decimal) -> Option<i64> {
    if decimals == 0 { Some(select_unpredictable(negative, -(digits as i64), digits as i64)) } else { None }
}

/// With a point there are at most 15 digits, so both operands of the division are exact and it rounds only once.
#[inline(always)]
pub(super) fn number_of((negative, digits, decimals): Decimal) -> f64 {
    f64::from_bits((digits as i64 as f64 / POWERS[decimals]).to_bits() | u64::from(negative) << 63)
}

/// Programs write an `f64` with up to 17 digits, which take more than one division.
pub(super) fn read_all_digits(text: &[u8], point: u8) -> Option<f64> {
    let plain = point == b'.' && text.len() > 16 && text.iter().all(|byte| matches!(*byte, b'0'..=b'9' | b'.' | MINUS));
    plain.then(|| str::from_utf8(text).ok()?.parse().ok())?
}

/// A text of up to 16 bytes in which each grouping symbol stands before three digits of the whole part.
pub(super) fn read_grouped(text: &[u8], grouping: u8, point: u8) -> Option<Decimal> {
    let unsigned = text.strip_prefix(&[MINUS]).unwrap_or(text);
    if text.len() > 16 || !unsigned.first()?.is_ascii_digit() {
        return None;
    }
    // A bit for each byte that is no digit, and for each that is a grouping symbol. The last byte has the lowest.
    let (mut digits, mut strangers, mut symbols) = (0, 0_u32, 0_u32);
    for &byte in unsigned {
        digits = select_unpredictable(byte.is_ascii_digit(), 10 * digits + u64::from(byte & 0xF), digits);
        strangers = strangers << 1 | u32::from(!byte.is_ascii_digit());
        symbols = symbols << 1 | u32::from(byte == grouping);
    }
    let others = strangers ^ symbols;
    let decimals = others.trailing_zeros() as usize % 32;
    let well_pointed = others == 0 || (others.is_power_of_two() && unsigned[unsigned.len() - 1 - decimals] == point);
    let last_group = 0x8_u32 << (decimals + usize::from(others != 0));
    let well_grouped = symbols & last_group != 0 && symbols & !last_group.wrapping_mul(0x1111) == 0;
    (well_pointed && well_grouped).then_some((unsigned.len() < text.len(), digits, decimals))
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
