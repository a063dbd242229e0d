//! Writes numbers whose whole part and fraction can be had as integers, eight digits at a time.

use std::hint::select_unpredictable;

use super::kernel::MINUS;
use super::pattern::Pattern;
use crate::columns::Spelling;
use crate::values::words::{POWERS, WORD_BASE, ZEROS, append, append_padded, spread, spread_in_lane};

/// Decimals of up to 15 digits are further apart than the `f64`s around them.
const DISTINCT: f64 = 1e15;

/// The digits of a mask that has no exponent, and whose fixed digits fit a word on each side of a one-byte point.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shape {
    point: u8,
    min_whole: usize,
    min_fraction: usize,
    max_fraction: usize,
    /// The counts of decimals to try: as many as fit a word, and for large values as few as money has.
    scales: [Scale; 2],
}

#[derive(Clone, Copy, Debug)]
struct Scale {
    decimals: u32,
    power: f64,
    unit: i64,
}

/// A rounded magnitude.
#[derive(Clone, Copy)]
pub(super) struct Fixed {
    pub whole: u64,
    /// The values of the first eight decimals.
    pub fraction: u64,
}

impl Shape {
    /// That of the mask `0`.
    pub const PLAIN: Self = {
        let scale = Scale { decimals: 0, power: 1.0, unit: 1 };
        Self { point: b'.', min_whole: 1, min_fraction: 0, max_fraction: 0, scales: [scale; 2] }
    };

    pub fn of(pattern: &Pattern, point: u8) -> Option<Self> {
        let &Pattern { min_whole, min_fraction, max_fraction, .. } = pattern;
        let min_whole = min_whole.max((min_fraction == 0).into());
        let scale = |most: usize| {
            let decimals = max_fraction.min(most).min(8);
            Scale { decimals: decimals as u32, power: POWERS[decimals], unit: POWERS[decimals] as i64 }
        };
        let fits = pattern.min_exponent == 0 && !pattern.always_point && min_whole <= 8 && min_fraction <= 8;
        fits.then(|| Self { point, min_whole, min_fraction, max_fraction, scales: [scale(8), scale(2)] })
    }

    /// `None` for a magnitude that needs the general path.
    ///
    /// The general path rounds the shortest digits, and a tie among them by the binary value. Below [`DISTINCT`] that is
    /// the same as rounding the binary value: a midpoint between the two would be a shorter or closer spelling.
    #[inline(always)]
    pub fn round(&self, magnitude: f64) -> Option<Fixed> {
        let Scale { decimals, power, unit } =
            if magnitude * self.scales[0].power < DISTINCT { self.scales[0] } else { self.scales[1] };
        let scaled = scale(magnitude, power)?;
        // Fewer decimals than the mask allows will do only if they give the value back.
        if (decimals as usize) < self.max_fraction && scaled as f64 / power != magnitude {
            return None;
        }
        let (mut whole, mut fraction) = (magnitude as i64, scaled - magnitude as i64 * unit);
        if fraction == unit {
            (whole, fraction) = (whole + 1, 0);
        }
        Some(Fixed { whole: whole as u64, fraction: spread(fraction as u64).unbounded_shr(8 * (8 - decimals)) })
    }

    /// The text of an integer of up to eight digits under a mask with no fraction. There is no branch.
    #[inline(always)]
    pub fn spell_integer(&self, value: i64) -> Spelling {
        let fits = (value.unsigned_abs() < WORD_BASE) & (self.min_fraction == 0);
        let digits = spread_in_lane(value.unsigned_abs() as u32);
        let skipped = u64::from(digits.trailing_zeros() / 8).min(8 - self.min_whole as u64) % 8;
        signed(value < 0, fits, Spelling { low: (digits | ZEROS) >> (8 * skipped), high: 0, len: 8 - skipped })
    }

    /// The text of a number whose digits all fit one word, as most do under a mask such as `0.00`. There is no branch.
    #[inline(always)]
    pub fn spell_number(&self, value: f64) -> Spelling {
        let product = value.abs() * self.scales[0].power;
        let (scaled, excess) = nearest(product);
        let has_room = self.max_fraction + self.min_whole.max(1) <= 8;
        let fits = has_room & (product < WORD_BASE as f64 - 1.0) & (excess.abs() != 0.5);
        let (digits, places) = (spread_in_lane(scaled as u32), 8 - self.max_fraction.min(7) as u64);
        let skipped = u64::from(digits.trailing_zeros() / 8).min(places.saturating_sub(self.min_whole as u64));
        let fraction = digits >> 8 >> (8 * places - 8);
        let whole = ((digits | ZEROS) & u64::MAX >> (64 - 8 * places)).unbounded_shr(8 * skipped as u32);
        let (after, bits) = ((fraction | ZEROS) << 8 | u64::from(self.point), 8 * (places - skipped) as u32);
        let (low, high) = (whole | after.unbounded_shl(bits), after.unbounded_shr(64 - bits));
        let len = places - skipped + self.fraction_len(fraction) as u64;
        signed(value.is_sign_negative(), fits, Spelling { low, high, len })
    }

    /// Appends a number with no grouping. It returns `false`, having written nothing, if it needs the general path.
    #[inline(always)]
    pub fn write_number(&self, value: f64, out: &mut Vec<u8>) -> bool {
        let spelling @ Spelling { low, high, len } = self.spell_number(value);
        if !spelling.is_declined() {
            append(
                out,
                #[inline(always)]
                |room| {
                    *room = (u128::from(high) << 64 | u128::from(low)).to_le_bytes();
                    len as usize
                },
            );
            return true;
        }
        let Some(fixed) = self.round(value.abs()) else { return false };
        self.write(value.is_sign_negative(), fixed, out);
        true
    }

    /// Appends a minus sign if `negative`, and the digits with no grouping.
    #[inline(always)]
    pub fn write(&self, negative: bool, Fixed { whole, fraction }: Fixed, out: &mut Vec<u8>) {
        let short = whole < WORD_BASE;
        let low = if short { whole } else { write_high_digits(negative, whole, out) };
        let (start, whole) = (usize::from(negative & short), spread(low));
        let skipped = if short { (whole.trailing_zeros() as usize / 8).min(8 - self.min_whole) } else { 0 };
        append(
            out,
            #[inline(always)]
            |room: &mut [u8; 32]| {
                room[0] = MINUS;
                room[start..][..8].copy_from_slice(&(whole | ZEROS).wrapping_shr(8 * skipped as u32).to_le_bytes());
                let len = (start + 8 - skipped) % 16;
                if self.max_fraction == 0 { len } else { len + self.put_fraction(fraction, &mut room[len..]) }
            },
        );
    }

    /// Appends the digits with `symbol` before each `group` of them.
    pub fn write_grouped(&self, fixed: Fixed, group: usize, symbol: &str, out: &mut Vec<u8>) {
        if let (3, 0..=3, &[symbol]) = (group, self.min_whole, symbol.as_bytes()) {
            write_thousands(fixed.whole, self.min_whole, symbol, out);
            return append(out, |room: &mut [u8; 16]| self.put_fraction(fixed.fraction, room));
        }
        let start = out.len();
        self.write(false, fixed, out);
        let whole = out[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        for at in (1..whole).rev().filter(|at| group > 0 && (whole - at) % group == 0) {
            out.splice(start + at..start + at, symbol.bytes());
        }
    }

    #[inline(always)]
    fn put_fraction(&self, digits: u64, room: &mut [u8]) -> usize {
        room[0] = self.point;
        room[1..9].copy_from_slice(&(digits | ZEROS).to_le_bytes());
        self.fraction_len(digits)
    }

    /// With the point.
    #[inline(always)]
    fn fraction_len(&self, digits: u64) -> usize {
        let needed = if self.min_fraction == self.max_fraction { 0 } else { 8 - digits.leading_zeros() as usize / 8 };
        let len = needed.max(self.min_fraction);
        len + usize::from(len > 0)
    }
}

#[inline(always)]
fn signed(negative: bool, fits: bool, Spelling { low, high, len }: Spelling) -> Spelling {
    Spelling {
        low: select_unpredictable(negative, low << 8 | u64::from(MINUS), low),
        high: select_unpredictable(negative, high << 8 | low >> 56, high),
        len: select_unpredictable(fits, len + u64::from(negative), Spelling::DECLINED),
    }
}

/// Appends the sign and all but the last eight digits, which it returns.
#[inline]
fn write_high_digits(negative: bool, number: u64, out: &mut Vec<u8>) -> u64 {
    append(out, |room| {
        *room = [MINUS];
        usize::from(negative)
    });
    append_padded(number / WORD_BASE, 0, out);
    number % WORD_BASE
}

fn write_thousands(number: u64, width: usize, symbol: u8, out: &mut Vec<u8>) {
    if number >= 1000 {
        write_thousands(number / 1000, 0, symbol, out);
        out.extend_from_slice(&(((spread(number % 1000) | ZEROS) >> 40 << 8) as u32 | u32::from(symbol)).to_le_bytes());
    } else if number > 0 || width > 0 {
        append_padded(number, width, out);
    }
}

/// The whole number nearest to `product`, the even one of two, and by how much `product` exceeds it.
#[inline(always)]
fn nearest(product: f64) -> (i64, f64) {
    // From here on an `f64` has no fraction, so adding it rounds half to even, and the low bits are the result.
    const WHOLE: f64 = (1_u64 << 52) as f64;
    let shifted = product + WHOLE;
    (shifted.to_bits().wrapping_sub(WHOLE.to_bits()) as i64, product - (shifted - WHOLE))
}

/// The exact product, rounded half to even, if it is below [`DISTINCT`].
#[inline(always)]
fn scale(magnitude: f64, power: f64) -> Option<i64> {
    let product = magnitude * power;
    let (nearest, excess) = nearest(product);
    // Rounding the product can bring it onto a midpoint, but never across one. What it lost then decides.
    let misled = excess.abs() == 0.5 && magnitude.mul_add(power, -product) * excess > 0.0;
    let rounded = if misled { nearest + (2.0 * excess) as i64 } else { nearest };
    if product < DISTINCT { Some(rounded) } else { None }
}
