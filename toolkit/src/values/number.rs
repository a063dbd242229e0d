//! Number masks, as Java's `DecimalFormat` has them.

mod kernel;
mod pattern;
mod read;
mod shape;
mod write;

#[cfg(test)]
mod tests;

use bigdecimal::BigDecimal;
use samovar_plugin_api::{Error, Format, Result};

use super::{Cell, Fault, Rules};
use crate::columns::{Spelling, TextBuilder, spell_views};
use pattern::Pattern;
use shape::{Fixed, Shape};
use write::Digits;

pub use kernel::short_integer;
pub use read::parse_big_number;

/// A compiled mask such as `#,##0.00`, with its symbols.
#[derive(Clone, Debug)]
pub struct NumberMask {
    text: String,
    pattern: Pattern,
    decimal: String,
    grouping: String,
    /// Text after the number is ignored.
    lenient: bool,
    /// A `.` may start the fraction of a BigNumber that does not fit the mask.
    takes_point: bool,
    rules: Rules,
    /// The decimal symbol, if a number is just a minus sign, digits and that one byte.
    bare_point: Option<u8>,
    /// How digits are written without the general path, if they can be.
    shape: Option<Shape>,
    /// The same, if nothing but a minus sign comes with the digits.
    bare_shape: Option<Shape>,
}

impl NumberMask {
    /// Takes the symbols and the lenient flags from `format`, but not its mask.
    pub fn new(mask: &str, format: &Format) -> Result<Self> {
        let symbol =
            |given: &Option<String>, absent| given.as_ref().and_then(|text| text.chars().next()).unwrap_or(absent);
        let (decimal, grouping) = (symbol(&format.decimal, '.'), symbol(&format.grouping, ','));
        let currency = format.currency.as_deref().filter(|text| !text.is_empty()).unwrap_or("$");
        let pattern = Pattern::parse(mask, currency).map_err(|cause| {
            Error::new(format!("the number mask is not valid: {cause}"))
                .with_value(mask)
                .with_help("a number mask looks like `#,##0.00`; put literal text in single quotes")
        })?;
        let point = (decimal.is_ascii_punctuation() && decimal != '-').then_some(decimal as u8);
        let bare_point = point.filter(|_| pattern.is_bare());
        let shape = point.and_then(|point| Shape::of(&pattern, point));
        Ok(Self {
            text: mask.to_owned(),
            shape,
            bare_shape: shape.filter(|_| pattern.is_bare() && pattern.group == 0),
            pattern,
            decimal: decimal.into(),
            grouping: grouping.into(),
            lenient: format.lenient_numbers,
            takes_point: decimal == '.' || format.lenient_point,
            rules: Rules::Kettle,
            bare_point,
        })
    }

    pub fn with_rules(self, rules: Rules) -> Self {
        Self { rules, ..self }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// What to set for a text that does not fit, if the symbols between its digits are the cause.
    pub(super) fn help_with_symbols(&self, text: &str) -> Option<String> {
        let characters: Vec<char> = text.chars().collect();
        let between_digits = characters.windows(3).filter(|it| it[0].is_ascii_digit() && it[2].is_ascii_digit());
        let symbols: Vec<char> =
            between_digits.map(|it| it[1]).filter(|it| ".,'’ \u{A0}\u{202F}".contains(*it)).collect();
        let (&first, has_groups) = (symbols.first()?, self.pattern.group > 0);
        if self.decimal.contains(first) {
            return (symbols.len() > 1)
                .then(|| "set the field's `decimal` and `grouping` to the text's symbols".into());
        }
        if has_groups && self.grouping.contains(first) {
            return None;
        }
        let mask = if has_groups { "" } else { " and a `mask` with groups, such as `#,##0.###`" };
        Some(format!(
            "if `{first}` groups digits, give the field `grouping = \"{first}\"`{mask}; if it starts the fraction, set `decimal`"
        ))
    }

    /// A fraction is dropped, or refused by [`Rules::TextFile`].
    #[inline]
    pub fn parse_integer<'a>(&self, text: impl Into<Cell<'a>>) -> Result<i64, Fault> {
        let cell = text.into();
        let quick = self.quick_integer(cell).or_else(|| kernel::integer_of(self.grouped(cell)?));
        quick.map_or_else(|| self.read_integer(cell.bytes()), Ok)
    }

    #[inline]
    pub fn parse_number<'a>(&self, text: impl Into<Cell<'a>>) -> Result<f64, Fault> {
        let cell = text.into();
        let quick = self.quick_number(cell).or_else(|| kernel::read_all_digits(cell.bytes(), self.bare_point?));
        let quick = quick.or_else(|| self.grouped(cell).map(kernel::number_of));
        quick.map_or_else(|| self.read_number(cell.bytes()), Ok)
    }

    /// Keeps the scale. Text that does not fit the mask is tried as a plain literal, unless [`Rules::TextFile`]
    /// finds a `.` in it that may as well group digits.
    pub fn parse_big_number<'a>(&self, text: impl Into<Cell<'a>>) -> Result<BigDecimal, Fault> {
        let text = text.into().bytes();
        self.read_big_number(text).or_else(|fault| match fault {
            _ if self.rules == Rules::TextFile && !self.takes_point && text.contains(&b'.') => Err(fault),
            Fault::Mismatch | Fault::LeftOver => str::from_utf8(text).ok().and_then(parse_big_number).ok_or(fault),
            _ => Err(fault),
        })
    }

    #[inline(always)]
    pub(super) fn quick_integer(&self, cell: Cell) -> Option<i64> {
        self.bare_point?;
        kernel::read_integer(cell)
    }

    #[inline(always)]
    pub(super) fn quick_number(&self, cell: Cell) -> Option<f64> {
        kernel::read_number(cell, self.bare_point?)
    }

    /// The first eight bytes of a text, and its length.
    #[inline(always)]
    pub(super) fn words(cell: Cell) -> [u64; 2] {
        [u64::from_le_bytes(cell.head()), cell.len() as u64]
    }

    /// Reads an Integer from its [two words](Self::words), and says whether that sufficed.
    pub(super) fn short_integers(&self) -> impl Fn([u64; 2]) -> (i64, bool) + use<> {
        let is_bare = self.bare_point.is_some();
        #[inline(always)]
        move |[text, len]| kernel::short_integer(text, if is_bare { len as usize } else { 0 })
    }

    /// As [`short_integers`](Self::short_integers), for a Number.
    pub(super) fn short_numbers(&self) -> impl Fn([u64; 2]) -> (f64, bool) + use<> {
        let (is_bare, point) = (self.bare_point.is_some(), self.bare_point.unwrap_or_default());
        #[inline(always)]
        move |[text, len]| kernel::short_number(text, if is_bare { len as usize } else { 0 }, point)
    }

    fn grouped(&self, cell: Cell) -> Option<kernel::Decimal> {
        let (&[symbol], point) = (self.grouping.as_bytes(), self.bare_point?) else { return None };
        let usable = self.pattern.group > 0 && !symbol.is_ascii_digit() && symbol != point;
        usable.then(|| kernel::read_grouped(cell.bytes(), symbol, point))?
    }

    /// The text itself, if it is already spelt as a BigNumber column holds it.
    #[inline]
    pub(super) fn quick_big_number<'a>(&self, cell: Cell<'a>) -> Option<&'a str> {
        let is_stored_form = self.bare_point == Some(b'.') && kernel::is_stored_form(cell.bytes());
        is_stored_form.then(|| str::from_utf8(cell.bytes()).ok())?
    }

    #[inline(always)]
    pub fn format_integer(&self, value: i64, out: &mut Vec<u8>) {
        match &self.bare_shape {
            Some(shape) => shape.write(value < 0, Fixed { whole: value.unsigned_abs(), fraction: 0 }, out),
            None => self.write_integer(value, out),
        }
    }

    #[inline(always)]
    pub fn format_number(&self, value: f64, out: &mut Vec<u8>) {
        match &self.bare_shape {
            Some(shape) if shape.write_number(value, out) => {}
            _ => self.write_number(value, out),
        }
    }

    /// The texts of `values`, if most of them can be spelt straight into their views.
    pub(super) fn integer_column(&self, values: &[i64]) -> Option<TextBuilder> {
        let shape = self.bare_shape?;
        spelt(
            values,
            #[inline(always)]
            |value| shape.spell_integer(value),
            |value, out| self.format_integer(value, out),
        )
    }

    /// As [`integer_column`](Self::integer_column).
    pub(super) fn number_column(&self, values: &[f64]) -> Option<TextBuilder> {
        let shape = self.bare_shape?;
        spelt(
            values,
            #[inline(always)]
            |value| shape.spell_number(value),
            |value, out| self.format_number(value, out),
        )
    }

    /// `value` is the decimal text that a BigNumber column holds.
    pub fn format_big_number(&self, value: &str, out: &mut Vec<u8>) {
        if self.keeps(value.as_bytes()) {
            return out.extend_from_slice(value.as_bytes());
        }
        let digits = Digits::of(value.trim_start_matches('-')).shifted(self.pattern.shift);
        self.write(value.starts_with('-') && !digits.is_zero(), digits, None, out);
    }

    /// Whether a BigNumber is written just as its column holds it, as the decimals of a table or a typed file mostly are.
    #[inline]
    pub(super) fn keeps(&self, value: &[u8]) -> bool {
        let Pattern { min_whole, min_fraction, max_fraction, group, always_point, min_exponent, shift, .. } =
            self.pattern;
        let is_plain = self.bare_point == Some(b'.') && min_whole <= 1 && !always_point;
        let decimals = value.iter().rev().position(|byte| *byte == b'.').unwrap_or(0);
        let starts_right = match value {
            [b'1'..=b'9', ..] | [b'-', b'1'..=b'9', ..] => true,
            [b'0'] | [b'0', b'.', ..] => min_whole == 1,
            _ => false,
        };
        let ends_right =
            decimals == min_fraction || (decimals > min_fraction && decimals <= max_fraction && !value.ends_with(b"0"));
        is_plain && (group, min_exponent, shift) == (0, 0, 0) && starts_right && ends_right
    }
}

/// Puts the digits of `values` into `views`. Unless all have at most eight, it returns `false` and leaves no valid views.
pub fn spell_integers(values: &[i64], mut views: &mut [u128]) -> bool {
    spell_views(
        &values[..values.len().min(views.len())],
        #[inline(always)]
        |value| Shape::PLAIN.spell_integer(value),
        |some| views.split_off_mut(..some.len()).into_iter().for_each(|room| room.copy_from_slice(some)),
    )
}

#[inline(always)]
fn spelt<T: Copy>(values: &[T], short: impl Fn(T) -> Spelling, long: impl Fn(T, &mut Vec<u8>)) -> Option<TextBuilder> {
    // Long values are written faster in bulk, so the first few decide for the column.
    let sample = &values[..values.len().min(16)];
    if 2 * sample.iter().filter(|value| short(**value).is_declined()).count() > sample.len() {
        return None;
    }
    let mut text = Vec::new();
    let push_long = |value, column: &mut TextBuilder| {
        text.clear();
        long(value, &mut text);
        column.push(&String::from_utf8_lossy(&text));
    };
    Some(TextBuilder::spelling(values, short, push_long))
}
