//! One spelling for each value that needs no mask, so that equal values of different types are spelt alike.

use std::str::FromStr;

use bigdecimal::BigDecimal;
use jiff::civil::DateTime;
use samovar_plugin_api::{Field, Format, Type};

use super::{Formatter, Parser, Rules, Value, parse_big_number};

const MOMENT_MASK: &str = "yyyy-MM-dd HH:mm:ss";
/// A number with an exponent beyond this is not written out.
const MAX_SCALE: u64 = 400;

impl Value {
    /// A number has no exponent and no zeros at its end, a date is as in SQL, and null is empty.
    pub fn plain(self) -> String {
        match self {
            Self::Null => String::new(),
            Self::String(text) => text,
            Self::Integer(number) => number.to_string(),
            Self::Number(number) => (number + 0.0).to_string(),
            Self::BigNumber(number) => plain_number(&number),
            Self::Boolean(flag) => flag.to_string(),
            Self::Date(millis) => plain_moment(i128::from(millis) * 1_000_000),
            Self::Timestamp(nanos) => plain_moment(nanos),
            Self::Binary(bytes) => bytes.iter().map(|byte| format!("{byte:02x}")).collect(),
        }
    }

    /// The value of a `kind` that `text` is a plain or common spelling of.
    pub fn from_plain(text: &str, kind: Type) -> Option<Self> {
        let plain = || plain_as(text, kind);
        Some(match kind {
            Type::String => Self::String(text.to_owned()),
            Type::Integer => Self::Integer(plain()?.parse().ok()?),
            Type::Number => Self::Number(text.trim().parse().ok()?),
            Type::BigNumber => Self::BigNumber(parse_big_number(text.trim())?),
            Type::Boolean => Self::Boolean(plain()? == "true"),
            Type::Date => Self::Date(i64::try_from(nanos_of(&plain()?)?.div_euclid(1_000_000)).ok()?),
            Type::Timestamp => Self::Timestamp(nanos_of(&plain()?)?),
            Type::Binary => {
                let byte = |at: usize| u8::from_str_radix(text.get(at..at + 2)?, 16).ok();
                Self::Binary((0..text.len()).step_by(2).map(byte).collect::<Option<_>>()?)
            }
        })
    }
}

fn moment_field() -> Field {
    Field::new("", Type::Date).with_format(Format { mask: Some(MOMENT_MASK.into()), ..Format::default() })
}

fn nanos_of(moment: &str) -> Option<i128> {
    thread_local! {
        static SECONDS: Parser = Parser::new(&moment_field(), Rules::TextFile).expect("the mask is valid");
    }
    let (seconds, fraction) = moment.split_once('.').unwrap_or((moment, ""));
    let Value::Date(millis) = SECONDS.with(|parser| parser.value(seconds)).ok()? else { return None };
    Some(i128::from(millis) * 1_000_000 + format!("{fraction:0<9}").parse::<i128>().ok()?)
}

fn plain_number(number: &BigDecimal) -> String {
    let number = number.normalized();
    if number.fractional_digit_count().unsigned_abs() > MAX_SCALE {
        number.to_string()
    } else {
        number.to_plain_string()
    }
}

fn plain_moment(nanos: i128) -> String {
    thread_local! {
        static SECONDS: Formatter = Formatter::new(&moment_field()).expect("the mask is valid");
    }
    let whole = Value::Date((nanos.div_euclid(1_000_000_000) * 1000) as i64);
    with_fraction(SECONDS.with(|seconds| seconds.text(&whole)), nanos.rem_euclid(1_000_000_000) as i32)
}

fn with_fraction(seconds: String, nanos: i32) -> String {
    if nanos == 0 { seconds } else { format!("{seconds}.{}", format!("{nanos:09}").trim_end_matches('0')) }
}

/// The [`plain`](Value::plain) spelling of `text`, if that is a common one of a `kind`.
pub fn plain_as(text: &str, kind: Type) -> Option<String> {
    let text = text.trim();
    match kind {
        Type::Integer | Type::BigNumber => BigDecimal::from_str(text).ok().as_ref().map(plain_number),
        Type::Number => text.parse().ok().map(|number| Value::Number(number).plain()),
        Type::Date | Type::Timestamp => {
            // A time with an offset is not that of the wall clock here.
            let has_offset = text.get(10..).is_some_and(|time| time.contains(['+', '-', 'Z']));
            let moment: DateTime = text.replace('/', "-").parse().ok().filter(|_| !has_offset)?;
            Some(with_fraction(moment.strftime("%Y-%m-%d %H:%M:%S").to_string(), moment.subsec_nanosecond()))
        }
        Type::Boolean => match text.to_ascii_lowercase().as_str() {
            "y" | "yes" | "t" | "true" | "1" => Some("true".into()),
            "n" | "no" | "f" | "false" | "0" => Some("false".into()),
            _ => None,
        },
        Type::String | Type::Binary => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn common_spellings_agree() {
        let spelt = |texts: &[&str], kind| texts.iter().map(|text| plain_as(text, kind).unwrap()).collect::<Vec<_>>();
        assert_eq!(spelt(&[" 1200", "1200.00", "1.2e3"], Type::Integer), ["1200"; 3]);
        assert_eq!(
            spelt(&["2024-03-05", "2024/03/05 00:00:00.000", "2024-03-05T00:00"], Type::Date),
            ["2024-03-05 00:00:00"; 3]
        );
        assert_eq!(plain_as("2024-03-05T00:00+02:00", Type::Date), None);
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn a_plain_spelling_is_its_own(number in -1e12..1e12f64, millis in 0..4_000_000_000_000i64) {
            for (value, kind) in [(Value::Number(number), Type::BigNumber), (Value::Date(millis), Type::Timestamp)] {
                let text = value.plain();
                prop_assert_eq!(Value::from_plain(&text, kind).map(Value::plain), Some(text.clone()));
                prop_assert_eq!(plain_as(&text, kind), Some(text));
            }
        }
    }
}
