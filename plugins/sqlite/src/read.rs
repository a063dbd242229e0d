//! From SQLite's values to columns. Any column may hold any kind of value, so each is checked against its field's type.

use bigdecimal::BigDecimal;
use jiff::fmt::temporal::Pieces;
use rusqlite::types::ValueRef;
use samovar_plugin_api::{Error, Field, Format, Result, Type};
use samovar_sql::results::{Building, decimal_field};
use samovar_toolkit::calendar::{MILLIS_PER_DAY, Zone, days_from_civil};
use samovar_toolkit::values::{big_number_of, parse_big_number, stored_text};

use crate::cells::Affinity;
use crate::{BIG_DECIMAL, DECIMAL_TEXT};

/// The field for a declared type, unless that says nothing of the values.
pub fn declared_field(name: &str, declared: &str) -> Option<Field> {
    let declared = declared.to_uppercase();
    let (word, sizes) = declared.split_once('(').unwrap_or((&declared, ""));
    let mut sizes = sizes.split([',', ')']).map_while(|size| size.trim().parse().ok());
    let (length, scale) = (sizes.next(), sizes.next());
    let kind = match (word.trim(), Affinity::of(&declared), length) {
        ("" | "ANY", ..) => return None,
        ("BOOLEAN" | "BOOL", ..) => Type::Boolean,
        ("DATE" | "DATETIME", ..) => Type::Date,
        ("TIMESTAMP", ..) => Type::Timestamp,
        (DECIMAL_TEXT, ..) => Type::BigNumber,
        (BIG_DECIMAL, ..) => {
            let format = Format { length, precision: scale, ..Format::default() };
            return Some(Field::new(name, Type::BigNumber).with_format(format));
        }
        ("NUMERIC" | "DECIMAL", _, Some(digits)) => return Some(decimal_field(name, digits, scale.unwrap_or(0))),
        ("NUMERIC" | "DECIMAL" | "NUMBER", ..) | (_, Affinity::Real, _) => Type::Number,
        (_, Affinity::Integer, _) => Type::Integer,
        (_, Affinity::None, _) => Type::Binary,
        (_, Affinity::Text | Affinity::Numeric, _) => Type::String,
    };
    let length = length.filter(|_| kind == Type::String);
    Some(Field::new(name, kind).with_format(Format { length, ..Format::default() }))
}

/// The type that holds both `value` and those of the type `so_far`.
pub fn widened(so_far: Option<Type>, value: ValueRef) -> Option<Type> {
    let kind = match value {
        ValueRef::Null => return so_far,
        ValueRef::Integer(_) => Type::Integer,
        ValueRef::Real(_) => Type::Number,
        ValueRef::Text(_) => Type::String,
        ValueRef::Blob(_) => Type::Binary,
    };
    Some(match so_far.filter(|so_far| *so_far != kind) {
        None => kind,
        Some(other) if other.is_numeric() && kind.is_numeric() => Type::Number,
        Some(_) => Type::String,
    })
}

pub struct Reader {
    pub zone: Zone,
    pub dates_as_milliseconds: bool,
}

impl Reader {
    /// Appends `value`, and returns about how many bytes it takes.
    #[inline]
    pub fn push(&self, field: &Field, column: &mut Building, value: ValueRef) -> Result<usize> {
        match self.try_push(field, column, value) {
            Some(()) => Ok(16 + value.as_bytes().map_or(0, <[u8]>::len)),
            None => Err(self.unfit(field, value)),
        }
    }

    #[inline]
    fn try_push(&self, field: &Field, column: &mut Building, value: ValueRef) -> Option<()> {
        use ValueRef::{Blob, Integer, Null, Real, Text};
        let is_big = field.kind == Type::BigNumber;
        match (column, value) {
            (column, Null) => column.push_null(),
            (Building::Text(texts), Text(bytes) | Blob(bytes)) if !is_big => texts.push(str::from_utf8(bytes).ok()?),
            // The shell's `.import` stores an empty cell so, whatever the column's type.
            (column, Text(b"")) if field.kind != Type::Binary => column.push_null(),
            (Building::Text(texts), Text(bytes)) => {
                texts.push(&stored_text(&parse_big_number(str::from_utf8(bytes).ok()?)?))
            }
            (Building::Text(texts), Integer(value)) if is_big => texts.push(&padded(value.into(), field)),
            (Building::Text(texts), Integer(value)) => texts.push(&value.to_string()),
            (Building::Text(texts), Real(value)) if is_big => texts.push(&padded(big_number_of(value)?, field)),
            (Building::Text(texts), Real(value)) => texts.push(&format!("{value:?}")),
            (Building::Integer(values), Integer(value)) => values.append_value(value),
            (Building::Integer(values), Real(value)) if is_same(value as i64, value) => {
                values.append_value(value as i64)
            }
            (Building::Number(values), Real(value)) => values.append_value(value),
            (Building::Number(values), Integer(value)) if is_same(value, value as f64) => {
                values.append_value(value as f64)
            }
            (Building::Boolean(flags), Integer(value @ (0 | 1))) => flags.append_value(value == 1),
            (Building::Boolean(flags), Text(word)) => flags.append_value(flag(word)?),
            (Building::Date(dates), value) => dates.append_value(self.instant(value)?.div_euclid(1_000_000) as i64),
            (Building::Timestamp(instants), value) => instants.append_value(self.instant(value)?),
            (Building::Binary(values), Blob(bytes) | Text(bytes)) => values.append_value(bytes),
            _ => return None,
        }
        Some(())
    }

    /// In nanoseconds.
    fn instant(&self, value: ValueRef) -> Option<i128> {
        let pieces = match value {
            ValueRef::Integer(value) if self.dates_as_milliseconds => return Some(i128::from(value) * 1_000_000),
            ValueRef::Text(text) => Pieces::parse(text).ok()?,
            _ => return None,
        };
        let (date, time) = (pieces.date(), pieces.time().unwrap_or_default());
        let seconds = (i64::from(time.hour()) * 60 + i64::from(time.minute())) * 60 + i64::from(time.second());
        let day = days_from_civil(date.year().into(), date.month() as u32, date.day() as u32);
        let local = day * MILLIS_PER_DAY + seconds * 1000;
        let whole = match pieces.to_numeric_offset() {
            Some(offset) => local - i64::from(offset.seconds()) * 1000,
            None => self.zone.to_instant(local),
        };
        Some(i128::from(whole) * 1_000_000 + i128::from(time.subsec_nanosecond()))
    }

    #[cold]
    fn unfit(&self, field: &Field, value: ValueRef) -> Error {
        let (shown, help) = match value {
            ValueRef::Integer(value) if field.kind.is_instant() => {
                (value.to_string(), "if the column counts milliseconds since 1970, add `dates=milliseconds` to the URL")
            }
            ValueRef::Integer(value) => (value.to_string(), CAST),
            ValueRef::Real(value) => (value.to_string(), CAST),
            _ => (String::from_utf8_lossy(value.as_bytes().unwrap_or_default()).into_owned(), CAST),
        };
        const CAST: &str = "mend the value, or give the column one type in the query, as by `CAST(name AS TEXT)`";
        let cause = format!("the column is read as {}, and holds a value that is not one", field.kind);
        Error::new(cause).with_field(&field.name).with_value(shown).with_help(help)
    }
}

/// A numeric column drops the zeros at the end, which its declared count of decimals brings back.
fn padded(value: BigDecimal, field: &Field) -> String {
    let decimals = field.format.precision.filter(|decimals| *decimals <= f64::DIGITS).map(i64::from);
    match decimals.filter(|decimals| *decimals > value.fractional_digit_count()) {
        Some(decimals) => stored_text(&value.with_scale(decimals)),
        None => stored_text(&value),
    }
}

fn is_same(integer: i64, number: f64) -> bool {
    number.fract() == 0.0 && number as i128 == i128::from(integer)
}

fn flag(word: &[u8]) -> Option<bool> {
    let is_among = |words: [&str; 3]| words.iter().any(|known| known.as_bytes().eq_ignore_ascii_case(word));
    if is_among(["y", "t", "true"]) { Some(true) } else { is_among(["n", "f", "false"]).then_some(false) }
}
