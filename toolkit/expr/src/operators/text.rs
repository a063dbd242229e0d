//! The plain text of a value, as `to_string`, `+` and interpolation give it. It follows no field's format.

use std::fmt::Write;

use bigdecimal::BigDecimal;
use samovar_toolkit::calendar::{Zone, civil_from_days, nanos_of, split_day, split_nanos};
use samovar_toolkit::values::Value;

use super::TEXT_OF;
use crate::library::{Date, Library, Text, Timestamp};

trait Show {
    fn show(self, out: &mut Text);
}

impl<T: Show> Show for Option<T> {
    fn show(self, out: &mut Text) {
        self.into_iter().for_each(|value| value.show(out));
    }
}

impl Show for &str {
    fn show(self, out: &mut Text) {
        out.push_str(self);
    }
}

impl Show for i64 {
    #[inline]
    fn show(self, out: &mut Text) {
        out.push_str(itoa::Buffer::new().format(self));
    }
}

/// The shortest digits that read back the same, with no exponent and no `.0`.
impl Show for f64 {
    fn show(self, out: &mut Text) {
        const EXACT: f64 = (1u64 << 53) as f64;
        match self {
            Self::INFINITY => out.push_str("Infinity"),
            Self::NEG_INFINITY => out.push_str("-Infinity"),
            _ if self.abs() < EXACT && self as i64 as f64 == self => (self as i64).show(out),
            _ => _ = write!(out, "{self}"),
        }
    }
}

impl Show for &BigDecimal {
    fn show(self, out: &mut Text) {
        _ = self.write_plain_string(out);
    }
}

impl Show for bool {
    fn show(self, out: &mut Text) {
        out.push_str(if self { "true" } else { "false" });
    }
}

impl Show for Date {
    fn show(self, out: &mut Text) {
        Timestamp(nanos_of(self.0)).show(out);
    }
}

/// `2024-02-29 13:05:00` on the local clock, with milliseconds or nanoseconds if there are any.
impl Show for Timestamp {
    fn show(self, out: &mut Text) {
        let (instant, nanos) = split_nanos(self.0);
        let (days, millis) = split_day(Zone::process().to_local(instant));
        let (year, month, day) = civil_from_days(days);
        let (hour, minute, second) = (millis / 3_600_000, millis / 60_000 % 60, millis / 1000 % 60);
        _ = write!(out, "{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}");
        _ = match (millis % 1000, nanos) {
            (0, 0) => Ok(()),
            (millis, 0) => write!(out, ".{millis:03}"),
            (millis, nanos) => write!(out, ".{millis:03}{nanos:06}"),
        };
    }
}

impl Show for &[u8] {
    fn show(self, out: &mut Text) {
        out.push_with(|bytes| bytes.extend_from_slice(self));
    }
}

/// The plain text of a value that is not null.
pub(crate) fn shown(value: &Value) -> Option<String> {
    let out = &mut Text::default();
    match value {
        Value::Null => return None,
        Value::String(text) => text.as_str().show(out),
        Value::Integer(value) => value.show(out),
        Value::Number(value) => value.show(out),
        Value::BigNumber(value) => value.show(out),
        Value::Boolean(value) => value.show(out),
        Value::Date(value) => Date(*value).show(out),
        Value::Timestamp(value) => Timestamp(*value).show(out),
        Value::Binary(bytes) => bytes[..].show(out),
    }
    String::from_utf8(std::mem::take(&mut out.bytes)).ok()
}

pub fn declare(library: &mut Library) {
    // Rhai calls this for interpolation.
    let mut to_string = library
        .function("to_string", "The plain text of a value, with no format; empty for null.")
        .example(r#"to_string(2.50) => "2.5""#);
    for_each_type!(T => to_string = to_string.with(|value: Option<T<'_>>, out: &mut Text| value.show(out)));
    let mut text = library.function(TEXT_OF, "The plain text of an operand of `+`.");
    for_each_type!(T => text = text.with(|value: T<'_>, out: &mut Text| value.show(out)));

    // The compiled code joins a whole chain of these at once.
    let mut join = library.function("+", "A text joined with the plain text of any value.");
    for_each_type!(T => join = join
        .with(|a: &str, b: T<'_>, out: &mut Text| joined(a, b, out))
        .with(|a: T<'_>, b: &str, out: &mut Text| joined(a, b, out)));
}

fn joined(a: impl Show, b: impl Show, out: &mut Text) {
    a.show(out);
    b.show(out);
}
