//! The general way from a number to text. It allocates only to settle a tie among the shortest digits of an `f64`.

use std::ops::Range;

use super::NumberMask;
use super::shape::{Fixed, Shape};
use crate::values::words::{POWERS, append_padded};

/// The significant digits of a magnitude, borrowed from its text. The value is `0.DIGITS` times ten to the `point`.
#[derive(Clone, Copy, Default)]
pub(super) struct Digits<'a> {
    /// The digits are `head` and then `tail`, which the point parted.
    head: &'a [u8],
    tail: &'a [u8],
    /// How many of them count. The last is not zero.
    len: usize,
    /// The last is one more than the text says.
    raised: bool,
    point: i64,
}

impl<'a> Digits<'a> {
    /// From unsigned text such as `12.50` or `1.5e-7`.
    pub fn of(text: &'a str) -> Self {
        let split = |text: &'a [u8], symbol: u8| match text.iter().position(|byte| *byte == symbol) {
            Some(at) => (&text[..at], &text[at + 1..]),
            None => (text, &[][..]),
        };
        let significant = |digits: &'a [u8]| &digits[digits.iter().take_while(|digit| **digit == b'0').count()..];
        let (mantissa, exponent) = split(text.as_bytes(), b'e');
        let exponent: i32 = text[text.len() - exponent.len()..].parse().unwrap_or(0);
        let (whole, fraction) = split(mantissa, b'.');
        let head = significant(whole);
        let tail = if head.is_empty() { significant(fraction) } else { fraction };
        let point = head.len() as i64 - (fraction.len() - tail.len()) as i64 + i64::from(exponent);
        Self { head, tail, len: head.len() + tail.len(), raised: false, point }.without(b'0')
    }

    pub fn is_zero(&self) -> bool {
        self.len == 0
    }

    pub fn shifted(self, power: i64) -> Self {
        if self.is_zero() { self } else { Self { point: self.point + power, ..self } }
    }

    /// The digit at `index`, which is zero on both sides of the significant ones.
    #[inline(always)]
    fn at(&self, index: i64) -> u8 {
        let index = index as usize;
        if index >= self.len {
            return b'0';
        }
        let digit = if index < self.head.len() { self.head[index] } else { self.tail[index - self.head.len()] };
        digit.wrapping_add(u8::from(self.raised && index + 1 == self.len))
    }

    /// Appends the digits [`at`](Self::at) `range`.
    #[inline]
    fn write(&self, range: Range<i64>, out: &mut Vec<u8>) {
        let start = out.len();
        out.resize(start + (range.end - range.start) as usize, 0);
        for (digit, index) in out[start..].iter_mut().zip(range) {
            *digit = self.at(index);
        }
    }

    /// Without the run of `digit` at the end.
    fn without(mut self, digit: u8) -> Self {
        while self.len > 0 && self.at(self.len as i64 - 1) == digit {
            self.len -= 1;
        }
        if self.is_zero() { Self::default() } else { self }
    }

    /// The first `kept` digits, rounded half to even. `binary` is the `f64` of which these are the shortest digits.
    fn rounded(self, kept: i64, binary: Option<f64>) -> Self {
        if kept >= self.len as i64 {
            return self;
        }
        let up = match (self.at(kept), binary) {
            (b'5', _) if kept + 1 < self.len as i64 => true,
            (b'5', Some(binary)) => self.tie_goes_up(kept, binary),
            (b'5', None) => self.at(kept - 1) % 2 == 1,
            (next, _) => next > b'5',
        };
        let cut = Self { len: kept.max(0) as usize, ..self };
        match (up, cut.without(b'9')) {
            (false, _) => cut.without(b'0'),
            (true, rest) if rest.is_zero() => Self { head: b"1", len: 1, point: self.point + 1, ..Self::default() },
            (true, rest) => Self { raised: true, ..rest },
        }
    }

    /// The shortest digits end in a 5 that the binary value may lie above or below. Rust rounds by the exact value.
    #[cold]
    fn tie_goes_up(&self, kept: i64, binary: f64) -> bool {
        let exact = match usize::try_from(kept - self.point) {
            Ok(decimals) => format!("{binary:.decimals$}"),
            Err(_) => format!("{binary:.*e}", kept.max(1) as usize - 1),
        };
        let last = exact.bytes().take_while(|byte| *byte != b'e').last();
        last != Some(self.at(kept - 1))
    }
}

impl NumberMask {
    pub(super) fn write_integer(&self, value: i64, out: &mut Vec<u8>) {
        if let Some(shape) = self.shape.as_ref().filter(|_| self.pattern.shift == 0) {
            return self.write_shaped(shape, value < 0, Fixed { whole: value.unsigned_abs(), fraction: 0 }, out);
        }
        let mut text = itoa::Buffer::new();
        self.write(value < 0, Digits::of(text.format(value.unsigned_abs())).shifted(self.pattern.shift), None, out);
    }

    pub(super) fn write_number(&self, value: f64, out: &mut Vec<u8>) {
        let (negative, magnitude) = (value.is_sign_negative(), value.abs() * POWERS[self.pattern.shift as usize]);
        if let Some(shape) = self.shape.as_ref().filter(|_| self.bare_shape.is_none())
            && let Some(fixed) = shape.round(magnitude)
        {
            self.write_shaped(shape, negative, fixed, out);
        } else if magnitude.is_finite() {
            self.write(negative, Digits::of(ryu::Buffer::new().format_finite(magnitude)), Some(magnitude), out);
        } else if magnitude.is_nan() {
            out.extend_from_slice(b"NaN");
        } else {
            let affixes = self.affixes(negative);
            [&affixes.prefix, "∞", &affixes.suffix].into_iter().for_each(|text| push(text, out));
        }
    }

    fn write_shaped(&self, shape: &Shape, negative: bool, fixed: Fixed, out: &mut Vec<u8>) {
        let affixes = self.affixes(negative);
        push(&affixes.prefix, out);
        match self.pattern.group {
            0 => shape.write(false, fixed, out),
            group => shape.write_grouped(fixed, group, &self.grouping, out),
        }
        push(&affixes.suffix, out);
    }

    pub(super) fn write(&self, negative: bool, digits: Digits, binary: Option<f64>, out: &mut Vec<u8>) {
        let affixes = self.affixes(negative);
        push(&affixes.prefix, out);
        if self.pattern.min_exponent == 0 {
            self.write_fixed(digits.rounded(digits.point + self.pattern.max_fraction as i64, binary), out);
        } else {
            let significant = self.pattern.max_whole + self.pattern.max_fraction;
            self.write_scientific(digits.rounded(significant as i64, binary), out);
        }
        push(&affixes.suffix, out);
    }

    fn write_fixed(&self, digits: Digits, out: &mut Vec<u8>) {
        let pattern = &self.pattern;
        let fraction = (digits.len as i64 - digits.point).max(pattern.min_fraction as i64);
        let whole = digits.point.max(pattern.min_whole as i64).max((fraction == 0).into());
        let group = if pattern.group == 0 { whole.max(1) } else { pattern.group as i64 };
        let mut end = digits.point - (whole - 1).max(0) / group * group;
        digits.write(digits.point - whole..end, out);
        while end < digits.point {
            push(&self.grouping, out);
            digits.write(end..end + group, out);
            end += group;
        }
        if fraction > 0 || pattern.always_point {
            push(&self.decimal, out);
        }
        digits.write(digits.point..digits.point + fraction, out);
    }

    fn write_scientific(&self, digits: Digits, out: &mut Vec<u8>) {
        let (least, most) = (self.pattern.min_whole as i64, self.pattern.max_whole as i64);
        // Under a mask such as `##0.##E0`, the exponent is a multiple of the count of digits before the point.
        let whole = match (most > 1 && most > least, digits.is_zero()) {
            (true, true) => 1,
            (true, false) => (digits.point - 1).rem_euclid(most) + 1,
            (false, _) => least,
        };
        for index in 0..(digits.len as i64).max(least + self.pattern.min_fraction as i64).max(whole) {
            if index == whole {
                push(&self.decimal, out);
            }
            out.push(digits.at(index));
        }
        let exponent = if digits.is_zero() { 0 } else { digits.point - whole };
        push(if exponent < 0 { "E-" } else { "E" }, out);
        append_padded(exponent.unsigned_abs(), self.pattern.min_exponent, out);
    }
}

#[inline]
fn push(text: &str, out: &mut Vec<u8>) {
    match text.as_bytes() {
        [] => {}
        [byte] => out.push(*byte),
        bytes => out.extend_from_slice(bytes),
    }
}
