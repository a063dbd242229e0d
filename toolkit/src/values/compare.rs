//! The order of values: null first, text by UTF-16 code unit, BigNumbers by value, false before true.

use std::cmp::Ordering;

use samovar_plugin_api::{Field, Result, Type};

use super::{Conversion, Value};

/// Orders UTF-8 texts as Java orders them, by UTF-16 code unit.
#[inline]
pub fn compare_text(left: impl AsRef<[u8]>, right: impl AsRef<[u8]>) -> Ordering {
    let (left, right) = (left.as_ref(), right.as_ref());
    // The orders differ in one way: U+E000 to U+FFFF, which start with these bytes, follow the surrogate pairs.
    let rank = |byte: u8| if matches!(byte, 0xEE | 0xEF) { byte + 0x10 } else { byte };
    match left.iter().zip(right).find(|(left, right)| left != right) {
        Some((left, right)) => rank(*left).cmp(&rank(*right)),
        None => left.len().cmp(&right.len()),
    }
}

/// The character that stands for all that equal this one when case is ignored.
#[inline]
pub fn fold_case(character: char) -> char {
    if character.is_ascii() {
        return character.to_ascii_lowercase();
    }
    let mut upper = character.to_uppercase();
    let upper = upper.next().filter(|_| upper.len() == 0).unwrap_or(character);
    upper.to_lowercase().next().unwrap_or(upper)
}

/// As [`compare_text`], on the [`fold_case`] of each character.
pub fn compare_text_ignoring_case(left: &str, right: &str) -> Ordering {
    let rank = |character| match u32::from(fold_case(character)) {
        unit @ 0xE000..=0xFFFF => unit + 0x20_0000,
        code => code,
    };
    left.chars().map(rank).cmp(right.chars().map(rank))
}

/// Orders Numbers as Java's `Double.compare` does: -0.0 is below 0.0, and NaN is above all and equals itself.
#[inline]
pub fn compare_numbers(left: f64, right: f64) -> Ordering {
    let canonical = |number: f64| if number.is_nan() { f64::NAN } else { number };
    canonical(left).total_cmp(&canonical(right))
}

impl Value {
    /// The order of two values of one type. An empty string counts as null, which is below all else. Values of
    /// different types need a [`Comparison`], and are equal here.
    pub fn compare(&self, other: &Self, ignore_case: bool) -> Ordering {
        match (self, other) {
            _ if self.is_empty() || other.is_empty() => other.is_empty().cmp(&self.is_empty()),
            (Self::String(left), Self::String(right)) if ignore_case => compare_text_ignoring_case(left, right),
            (Self::String(left), Self::String(right)) => compare_text(left, right),
            (Self::Integer(left), Self::Integer(right)) | (Self::Date(left), Self::Date(right)) => left.cmp(right),
            (Self::Number(left), Self::Number(right)) => compare_numbers(*left, *right),
            (Self::BigNumber(left), Self::BigNumber(right)) => left.cmp(right),
            (Self::Boolean(left), Self::Boolean(right)) => left.cmp(right),
            (Self::Timestamp(left), Self::Timestamp(right)) => left.cmp(right),
            (Self::Binary(left), Self::Binary(right)) => left.cmp(right),
            _ => Ordering::Equal,
        }
    }
}

/// How the values of two fields are compared: both are converted to one type.
#[derive(Clone, Debug)]
pub struct Comparison {
    pub left: Conversion,
    pub right: Conversion,
    /// The left field has that mark from a sort.
    pub ignore_case: bool,
}

impl Comparison {
    pub fn new(left: &Field, right: &Field) -> Result<Self> {
        let kind = Self::common_type(left.kind, right.kind);
        let ignore_case = left.marks.ignore_case;
        Ok(Self { left: Conversion::new(left, kind)?, right: Conversion::new(right, kind)?, ignore_case })
    }

    /// The type of the left side, unless that is Integer and would drop the right side's fraction.
    pub fn common_type(left: Type, right: Type) -> Type {
        if left == Type::Integer && right.is_numeric() { right } else { left }
    }

    pub fn values(&self, left: Value, right: Value) -> Result<Ordering> {
        Ok(self.left.value(left)?.compare(&self.right.value(right)?, self.ignore_case))
    }
}
