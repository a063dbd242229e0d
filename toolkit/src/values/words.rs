//! Eight decimal digits at a time, in the bytes of a `u64`. The first digit is the lowest byte.

/// `byte` in every place.
#[inline(always)]
pub(super) const fn splat(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

pub(super) const ZEROS: u64 = splat(b'0');
pub(super) const HIGH_BITS: u64 = splat(0x80);
/// Added to a digit's value, it leaves the high bit clear.
pub(super) const DIGIT_ROOM: u8 = 0x7F - 9;
pub(super) const WORD_BASE: u64 = 100_000_000;

/// The powers of ten that an `f64` holds exactly.
pub(super) static POWERS: [f64; 23] = {
    let mut powers = [1.0; 23];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10.0;
        exponent += 1;
    }
    powers
};

/// The number that eight digit values spell.
#[inline(always)]
pub(super) fn join(digits: u64) -> u64 {
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}

/// The digit values of a number below [`WORD_BASE`].
#[inline(always)]
pub(super) fn spread(number: u64) -> u64 {
    static FOURS: [u32; 10_000] = {
        let mut fours = [0; 10_000];
        let mut n = 0;
        while n < 10_000 {
            fours[n as usize] = (n / 1000) | (n / 100 % 10) << 8 | (n / 10 % 10) << 16 | (n % 10) << 24;
            n += 1;
        }
        fours
    };
    let number = number as u32;
    u64::from(FOURS[number as usize / 10_000]) | u64::from(FOURS[number as usize % 10_000]) << 32
}

/// As [`spread`], by halves and with no table, which suits vector lanes.
#[inline(always)]
pub(super) fn spread_in_lane(number: u32) -> u64 {
    let fours = u64::from(number / 10_000) | u64::from(number % 10_000) << 32;
    let hundreds = (fours.wrapping_mul(10_486) >> 20) & 0x0000_007F_0000_007F;
    let twos = hundreds | fours.wrapping_sub(hundreds * 100) << 16;
    let tens = (twos.wrapping_mul(103) >> 10) & 0x000F_000F_000F_000F;
    tens | twos.wrapping_sub(tens * 10) << 8
}

/// Appends what `write` puts at the start of `N` bytes, as many as it returns. All copies then have a fixed size.
#[inline(always)]
pub(super) fn append<const N: usize>(out: &mut Vec<u8>, write: impl FnOnce(&mut [u8; N]) -> usize) {
    let start = out.len();
    out.extend_from_slice(&[0; N]);
    if let Some(room) = out[start..].first_chunk_mut() {
        let len = write(room);
        out.truncate(start + len);
    }
}

/// Appends `number` with zeros before it up to `width` digits.
#[inline(always)]
pub(super) fn append_padded(number: u64, width: usize, out: &mut Vec<u8>) {
    if number >= WORD_BASE || width > 8 {
        return append_long(number, width, out);
    }
    let digits = spread(number);
    let skipped = (digits.trailing_zeros() as usize / 8).min(8 - width.max(1));
    append(
        out,
        #[inline(always)]
        |room| {
            *room = ((digits | ZEROS) >> (8 * skipped)).to_le_bytes();
            8 - skipped
        },
    );
}

fn append_long(number: u64, width: usize, out: &mut Vec<u8>) {
    if width > 24 {
        out.resize(out.len() + width - 24, b'0');
    }
    append_padded(number / WORD_BASE, width.min(24).saturating_sub(8), out);
    out.extend_from_slice(&(spread(number % WORD_BASE) | ZEROS).to_le_bytes());
}
