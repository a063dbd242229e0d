//! The binary form of `numeric`: a count, a weight, a sign and a scale, and then digits to the base 10,000.

use std::io::Write;

const NEGATIVE: u16 = 0x4000;
const NAN: u16 = 0xC000;
const INFINITY: u16 = 0xD000;
const NEGATIVE_INFINITY: u16 = 0xF000;
const LARGEST_SCALE: i64 = 0x3FFF;
/// The server casts a float to this many digits.
const FLOAT_DIGITS: usize = 15;
/// The powers of ten that a float holds exactly.
const POWERS: [f64; 23] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20,
    1e21, 1e22,
];

fn header(count: u16, weight: i16, sign: u16, scale: u16) -> [u8; 8] {
    (u64::from(count) << 48 | u64::from(weight.cast_unsigned()) << 32 | u64::from(sign) << 16 | u64::from(scale))
        .to_be_bytes()
}

/// Appends a decimal such as `-12.50`, unless it has more digits than the type.
pub fn put_decimal(text: &[u8], out: &mut Vec<u8>) -> Option<()> {
    put_shifted(text, 0, out)
}

/// Appends `text` times ten to the `exponent`.
fn put_shifted(text: &[u8], exponent: i64, out: &mut Vec<u8>) -> Option<()> {
    let (sign, text) = text.strip_prefix(b"-").map_or((0, text), |rest| (NEGATIVE, rest));
    let point = text.iter().position(|byte| *byte == b'.').unwrap_or(text.len());
    let scale = (text.len().saturating_sub(point + 1) as i64 - exponent).max(0);
    let scale = (scale <= LARGEST_SCALE).then_some(scale as u16)?;
    let counts = |byte: &u8| !matches!(byte, b'0' | b'.');
    let (Some(first), Some(last)) = (text.iter().position(counts), text.iter().rposition(counts)) else {
        out.extend(header(0, 0, 0, scale));
        return Some(());
    };
    let power = point as i64 - first as i64 - i64::from(first < point) + exponent;
    let (weight, start) = (i16::try_from(power.div_euclid(4)).ok()?, out.len());
    out.extend([0; 8]);
    let (mut group, mut room) = (0_u16, power.rem_euclid(4) as u32 + 1);
    for digit in text[first..=last].iter().filter(|byte| **byte != b'.') {
        if room == 0 {
            out.extend(group.to_be_bytes());
            (group, room) = (0, 4);
        }
        (group, room) = (10 * group + u16::from(digit.checked_sub(b'0').filter(|digit| *digit < 10)?), room - 1);
    }
    out.extend((group * 10_u16.pow(room)).to_be_bytes());
    let count = u16::try_from((out.len() - start - 8) / 2).ok()?;
    out[start..start + 8].copy_from_slice(&header(count, weight, sign, scale));
    Some(())
}

pub fn put_integer(value: i64, out: &mut Vec<u8>) -> Option<()> {
    put_decimal(itoa::Buffer::new().format(value).as_bytes(), out)
}

/// Appends what the server's cast of a float gives: its first 15 digits, with no zeros at the end.
pub fn put_float(value: f64, out: &mut Vec<u8>) -> Option<()> {
    if !value.is_finite() {
        let infinity = if value > 0.0 { INFINITY } else { NEGATIVE_INFINITY };
        out.extend(header(0, 0, if value.is_nan() { NAN } else { infinity }, 0));
        return Some(());
    }
    // A decimal of at most 15 digits that gives this float is also what the float rounds to.
    let scaled = (value * 1e4 + 0.5_f64.copysign(value)) as i64;
    let (mut digits, mut exponent) = match value.abs() < 1e11 && scaled as f64 / 1e4 == value {
        true => (scaled, -4),
        false => rounded(value)?,
    };
    while exponent < 0 && digits % 10 == 0 {
        (digits, exponent) = (digits / 10, exponent + 1);
    }
    put_shifted(itoa::Buffer::new().format(digits).as_bytes(), exponent, out)
}

/// The first digits of a float, and the power of ten of the last.
fn rounded(value: f64) -> Option<(i64, i64)> {
    let mut buffer = std::io::Cursor::new([0; 32]);
    write!(buffer, "{value:.*e}", FLOAT_DIGITS - 1).ok()?;
    let (digits, exponent) = str::from_utf8(&buffer.get_ref()[..buffer.position() as usize]).ok()?.split_once('e')?;
    let digits = digits.bytes().filter(u8::is_ascii_digit).fold(0, |sum, digit| 10 * sum + i64::from(digit - b'0'));
    Some((if value < 0.0 { -digits } else { digits }, exponent.parse::<i64>().ok()? + 1 - FLOAT_DIGITS as i64))
}

/// A value that the server sent.
#[derive(Clone, Copy)]
pub struct Numeric<'a> {
    weight: i32,
    sign: u16,
    scale: u16,
    groups: &'a [[u8; 2]],
}

impl<'a> Numeric<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Option<Self> {
        let [_, weight, sign, scale, groups @ ..] = bytes.as_chunks().0 else { return None };
        let (sign, scale) = (u16::from_be_bytes(*sign), u16::from_be_bytes(*scale));
        Some(Self { weight: i16::from_be_bytes(*weight).into(), sign, scale, groups })
    }

    /// NaN or an infinity.
    #[inline]
    pub fn special(self) -> Option<f64> {
        match self.sign {
            NAN => Some(f64::NAN),
            INFINITY => Some(f64::INFINITY),
            NEGATIVE_INFINITY => Some(f64::NEG_INFINITY),
            _ => None,
        }
    }

    /// The digits as one number, and the power of ten of the last.
    #[inline]
    fn scaled(self) -> Option<(u64, i32)> {
        let add = |sum: u64, group: &[u8; 2]| sum.checked_mul(10_000)?.checked_add(u16::from_be_bytes(*group).into());
        Some((self.groups.iter().try_fold(0, add)?, 4 * (self.weight + 1 - self.groups.len() as i32)))
    }

    #[inline]
    pub fn integer(self) -> Option<i64> {
        let (digits, exponent) = self.scaled().filter(|_| self.special().is_none())?;
        let size = digits.checked_mul(10_u64.checked_pow(exponent.try_into().ok()?)?)?;
        if self.sign == NEGATIVE { 0_i64.checked_sub_unsigned(size) } else { size.try_into().ok() }
    }

    /// The nearest float.
    #[inline]
    pub fn float(self, scratch: &mut String) -> Option<f64> {
        let exact = self.scaled().filter(|(digits, _)| *digits < 1 << 53).and_then(|(digits, exponent)| {
            let power = POWERS.get(exponent.unsigned_abs() as usize)?;
            let size = if exponent < 0 { digits as f64 / power } else { digits as f64 * power };
            Some(if self.sign == NEGATIVE { -size } else { size })
        });
        self.special().or(exact).or_else(|| self.text(scratch)?.parse().ok())
    }

    /// All digits, with as many decimals as its scale.
    pub fn text(self, scratch: &mut String) -> Option<&str> {
        if self.special().is_some() {
            return None;
        }
        let group = |weight: i32| {
            let group = usize::try_from(self.weight - weight).ok().and_then(|index| self.groups.get(index));
            group.map_or(0, |group| u16::from_be_bytes(*group))
        };
        let put = |text: &mut String, group: u16| {
            text.extend([1000, 100, 10, 1].map(|power| char::from(b'0' + (group / power % 10) as u8)));
        };
        scratch.clear();
        scratch.push_str(if self.sign == NEGATIVE { "-" } else { "" });
        scratch.push_str(itoa::Buffer::new().format(group(self.weight.max(0))));
        (0..self.weight).rev().for_each(|weight| put(scratch, group(weight)));
        if self.scale > 0 {
            scratch.push('.');
            let end = scratch.len() + usize::from(self.scale);
            (1..=self.scale.div_ceil(4)).for_each(|place| put(scratch, group(-i32::from(place))));
            scratch.truncate(end);
        }
        Some(scratch)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use samovar_toolkit::values::{BigDecimal, stored_text};

    use super::*;

    fn sent(put: impl FnOnce(&mut Vec<u8>) -> Option<()>) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        put(&mut bytes).map(|()| bytes)
    }

    fn text(bytes: &[u8]) -> String {
        Numeric::new(bytes).unwrap().text(&mut String::new()).unwrap().to_owned()
    }

    #[test]
    fn digits_are_grouped_from_the_point() {
        let expected = [3, 1, NEGATIVE, 3, 1, 2345, 6700].map(u16::to_be_bytes);
        assert_eq!(sent(|out| put_decimal(b"-12345.670", out)).unwrap(), expected.as_flattened());
    }

    #[test]
    fn the_limits_are_those_of_the_type() {
        let fits = |whole, decimals| {
            let decimal = format!("{}.{}", "9".repeat(whole), "9".repeat(decimals));
            sent(|out| put_decimal(decimal.as_bytes(), out)).is_some_and(|bytes| text(&bytes) == decimal)
        };
        assert_eq!([fits(131_072, 16_383), fits(131_073, 1), fits(1, 16_384)], [true, false, false]);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 2000, ..ProptestConfig::default()
        })]

        #[test]
        fn a_decimal_keeps_its_digits_and_scale(written in r"-?0{0,5}[0-9]{1,20}0{0,9}(\.0{0,9}[0-9]{1,20}0{0,5})?|0\.0{1,9}[0-9]{0,3}") {
            let bytes = sent(|out| put_decimal(written.as_bytes(), out)).unwrap();
            prop_assert_eq!(text(&bytes), stored_text(&written.parse().unwrap()));
            prop_assert_eq!(Numeric::new(&bytes).unwrap().float(&mut String::new()), written.parse().ok());
        }

        #[test]
        fn an_integer_comes_back(bits: i64, shift in 0..64, zeros in 0..19_u32) {
            let value = (bits >> shift) / 10_i64.pow(zeros) * 10_i64.pow(zeros);
            prop_assert_eq!(Numeric::new(&sent(|out| put_integer(value, out)).unwrap()).unwrap().integer(), Some(value));
        }

        #[test]
        fn a_float_is_rounded_to_fifteen_digits(
            value in prop_oneof![any::<f64>(), (any::<i64>(), 0..64, 0..7).prop_map(|(bits, shift, decimals)| (bits >> shift) as f64 / 10_f64.powi(decimals))]
        ) {
            let expected: BigDecimal = format!("{value:.14e}").parse().unwrap();
            prop_assert_eq!(text(&sent(|out| put_float(value, out)).unwrap()), stored_text(&expected.normalized()));
        }

        #[test]
        fn no_bytes_make_reading_panic(bytes in prop::collection::vec(any::<u8>(), 0..20)) {
            if let Some(numeric) = Numeric::new(&bytes) {
                let is_finite = numeric.text(&mut String::new()).is_some();
                prop_assert!(numeric.float(&mut String::new()).is_some() && (is_finite || numeric.integer().is_none()));
            }
        }
    }
}
