//! A column as one of SQLite's four kinds of value, and the rows whose values SQLite would change.

use bigdecimal::BigDecimal;
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::{Decimal128Type, Float64Type, Int64Type, TimestampMillisecondType};
use samovar_plugin_api::arrow::array::{ArrayRef, BinaryViewArray, Float64Array, Int64Array, StringViewArray};
use samovar_plugin_api::{Batch, Error, Field, Fields, Format, Result, Type};
use samovar_toolkit::calendar::{MILLIS_PER_DAY, Zone, days_from_civil};
use samovar_toolkit::values::Formatter;

use crate::settings::Settings;

/// The kind of value to which a column converts what it is given, where it can.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Affinity {
    Integer,
    Text,
    None,
    Real,
    Numeric,
}

impl Affinity {
    /// SQLite's rule for a declared type in upper case.
    pub fn of(declared: &str) -> Self {
        let holds = |words: &[&str]| words.iter().any(|word| declared.contains(word));
        if holds(&["INT"]) {
            Self::Integer
        } else if holds(&["CHAR", "CLOB", "TEXT"]) {
            Self::Text
        } else if holds(&["BLOB"]) || declared.is_empty() {
            Self::None
        } else if holds(&["REAL", "FLOA", "DOUB"]) {
            Self::Real
        } else {
            Self::Numeric
        }
    }

    /// Whether a decimal, given as text, is still the same number in such a column.
    fn keeps(self, decimal: &str) -> bool {
        let as_float = || decimal.parse::<f64>().ok()?.to_string().parse::<BigDecimal>().ok();
        match self {
            Self::Text | Self::None => true,
            Self::Integer | Self::Numeric if decimal.parse::<i64>().is_ok() => true,
            _ => decimal.len() <= f64::DIGITS as usize || as_float() == decimal.parse().ok(),
        }
    }
}

pub enum Cells {
    Integers(Int64Array),
    Reals(Float64Array),
    Texts(StringViewArray),
    /// Dates as text, with the fraction of a whole second, which is left off as SQLite's `datetime()` does.
    Instants(StringViewArray, &'static str),
    Blobs(BinaryViewArray),
}

impl Cells {
    /// The columns of `batch`, or the refusal of a row.
    pub fn all(
        fields: &Fields,
        batch: &Batch,
        affinity: impl Fn(&Field) -> Affinity,
        settings: &Settings,
    ) -> Result<Vec<Self>> {
        let cells = |(index, field)| Self::new(field, batch.column(index)?, affinity(field), settings);
        fields.iter().enumerate().map(cells).collect()
    }

    fn new(field: &Field, column: &ArrayRef, affinity: Affinity, settings: &Settings) -> Result<Self> {
        const ROUNDED: &str = "the table's column would round this number";
        const USE_TEXT: &str = "a TEXT column keeps all digits";
        let refuse = |row, value: &dyn std::fmt::Display, cause: &str, help: &str| {
            Err::<(), _>(Error::refusal(cause).with_field(&field.name).with_value(value).with_help(help).with_row(row))
        };
        Ok(match field.kind {
            Type::String => Self::Texts(column.as_string_view().clone()),
            Type::Binary => Self::Blobs(column.as_binary_view().clone()),
            Type::Integer => {
                let integers = column.as_primitive::<Int64Type>();
                if affinity == Affinity::Real {
                    let rounded = |value: i64| value as f64 as i128 != i128::from(value);
                    those(integers, rounded).try_for_each(|(row, value)| refuse(row, &value, ROUNDED, USE_TEXT))?;
                }
                Self::Integers(integers.clone())
            }
            Type::Number => {
                let numbers = column.as_primitive::<Float64Type>();
                for (row, value) in those(numbers, f64::is_nan) {
                    refuse(row, &value, "SQLite would store NaN as null", "replace it in an earlier step")?;
                }
                Self::Reals(numbers.clone())
            }
            Type::BigNumber => {
                let decimals = column.as_string_view();
                let rounded = |decimal| !affinity.keeps(decimal);
                those(decimals, rounded).try_for_each(|(row, value)| refuse(row, &value, ROUNDED, USE_TEXT))?;
                Self::Texts(decimals.clone())
            }
            Type::Boolean => Self::Integers(column.as_boolean().iter().map(|on| on.map(i64::from)).collect()),
            Type::Date if settings.dates_as_milliseconds => {
                Self::Integers(column.as_primitive::<TimestampMillisecondType>().reinterpret_cast())
            }
            Type::Timestamp if settings.dates_as_milliseconds => {
                let nanoseconds = column.as_primitive::<Decimal128Type>();
                for (row, value) in those(nanoseconds, |value| value % 1_000_000 != 0) {
                    let cause = "the connection stores milliseconds, which would cut this count of nanoseconds";
                    refuse(row, &value, cause, "convert the field to a Date, or store dates as text")?;
                }
                Self::Integers(nanoseconds.unary(|value| (value / 1_000_000) as i64))
            }
            Type::Date => Self::Instants(iso_text(field, column, "SSS")?, ".000"),
            Type::Timestamp => Self::Instants(iso_text(field, column, "SSSSSSSSS")?, ".000000000"),
        })
    }
}

/// The rows and values that pass `test`.
fn those<T: Copy>(
    values: impl IntoIterator<Item = Option<T>>,
    test: impl Fn(T) -> bool,
) -> impl Iterator<Item = (usize, T)> {
    values.into_iter().enumerate().filter_map(move |(row, value)| Some((row, value.filter(|value| test(*value))?)))
}

fn iso_text(field: &Field, column: &ArrayRef, fraction: &str) -> Result<StringViewArray> {
    let zone = Zone::process();
    let years = [1, 10_000].map(|year| zone.to_instant(days_from_civil(year, 1, 1) * MILLIS_PER_DAY));
    let is_outside = |milliseconds: i64| !(years[0]..years[1]).contains(&milliseconds);
    let outside = match field.kind {
        Type::Date => those(column.as_primitive::<TimestampMillisecondType>(), is_outside).next().map(|(row, _)| row),
        _ => {
            let is_outside = |nanoseconds: i128| is_outside(nanoseconds.div_euclid(1_000_000) as i64);
            those(column.as_primitive::<Decimal128Type>(), is_outside).next().map(|(row, _)| row)
        }
    };
    if let Some(row) = outside {
        let error = Error::refusal("SQLite's dates as text have the years 1 to 9999").with_field(&field.name);
        return Err(error.with_help("`dates=milliseconds` in the URL stores any date").with_row(row));
    }
    let format = Format { mask: Some(format!("yyyy-MM-dd HH:mm:ss.{fraction}")), ..Format::default() };
    Ok(Formatter::new(&field.clone().with_format(format))?.column(column).as_string_view().clone())
}
