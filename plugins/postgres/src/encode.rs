//! From columns to the server's binary forms, with the result of its casts on assignment.

use std::ops::Range;

use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::{Decimal128Type, Float64Type, Int64Type, TimestampMillisecondType};
use samovar_plugin_api::arrow::array::{Array, ArrayRef, new_empty_array};
use samovar_plugin_api::arrow::buffer::NullBuffer;
use samovar_plugin_api::{Batch, Error, Field, Fields, Format, Result, Type};
use samovar_toolkit::calendar::{MILLIS_PER_DAY, Zone, split_nanos};
use samovar_toolkit::values::Formatter;

use crate::message::{NULL, sized};
use crate::numeric;
use crate::types::{EPOCH, Native};

/// The days and the microseconds that the server holds, from 4714 BC on.
const DAYS: Range<i64> = -2_451_545..2_145_031_949;
const MICROS: Range<i64> = -211_813_488_000_000_000..9_223_371_331_200_000_000;

/// Why a value cannot be sent.
#[derive(Clone, Copy, Debug)]
enum Unfit {
    Range,
    Nanoseconds,
    Uuid,
}

/// Appends the length and the bytes of a row's value.
type Put<'a> = Box<dyn Fn(usize, &mut Vec<u8>) -> Result<(), Unfit> + 'a>;

pub struct Encoder<'a> {
    field: &'a Field,
    column: &'a ArrayRef,
    nulls: Option<&'a NullBuffer>,
    target: Native,
    put: Put<'a>,
}

/// Whether the driver makes a `target` of such a field itself.
pub fn converts(kind: Type, target: Native) -> bool {
    putter(kind, &new_empty_array(&kind.storage()), target).is_some()
}

impl<'a> Encoder<'a> {
    /// One for each column. The driver must [convert](converts) to each target.
    pub fn all(fields: &'a Fields, batch: &'a Batch, targets: &[Native]) -> Result<Vec<Self>> {
        let encoder = |(index, (field, &target)): (usize, (&'a Field, &Native))| {
            let column = batch.column(index)?;
            let put = (*column.data_type() == field.kind.storage()).then(|| putter(field.kind, column, target));
            let put = put.flatten().ok_or_else(|| {
                Error::new(format!("the column cannot be sent as {target:?}")).with_field(&field.name)
            })?;
            Ok(Self { field, column, nulls: column.nulls().filter(|nulls| nulls.null_count() > 0), target, put })
        };
        fields.iter().zip(targets).enumerate().map(encoder).collect()
    }

    #[inline]
    pub fn value(&self, row: usize, out: &mut Vec<u8>) -> Result<()> {
        if self.nulls.is_some_and(|nulls| nulls.is_null(row)) {
            out.extend_from_slice(&NULL);
            return Ok(());
        }
        (self.put)(row, out).map_err(|unfit| self.refuse(row, unfit))
    }

    /// Appends `rows` as one value, an array.
    pub fn array(&self, rows: Range<usize>, out: &mut Vec<u8>) -> Result<()> {
        sized(out, 0, |out| {
            let (dimensions, has_nulls, first) = (1, u32::from(self.nulls.is_some()), 1);
            let header = [dimensions, has_nulls, self.target.oid(), rows.len() as u32, first];
            out.extend(header.into_iter().flat_map(u32::to_be_bytes));
            rows.into_iter().try_for_each(|row| self.value(row, out))
        })
    }

    #[cold]
    fn refuse(&self, row: usize, unfit: Unfit) -> Error {
        let target = format!("{:?}", self.target).to_lowercase();
        let error = match unfit {
            Unfit::Range => Error::refusal(format!("the value is out of range for the type {target}")),
            Unfit::Uuid => Error::refusal("the value is not a UUID"),
            Unfit::Nanoseconds => Error::refusal("PostgreSQL holds microseconds, and would round this value")
                .with_help("convert the field to a Date, or store it as text"),
        };
        let mut error = error.with_field(&self.field.name).with_row(row);
        error.value = match self.field.kind {
            Type::Number => Some(format!("{:?}", self.column.as_primitive::<Float64Type>().value(row))),
            Type::BigNumber => Some(self.column.as_string_view().value(row).to_owned()),
            _ => Formatter::new(&self.field.clone().with_format(Format::default()))
                .ok()
                .map(|formatter| formatter.column(&self.column.slice(row, 1)).as_string_view().value(0).to_owned()),
        };
        error
    }
}

fn putter<'a>(kind: Type, column: &'a ArrayRef, target: Native) -> Option<Put<'a>> {
    use Native::*;
    match kind {
        Type::Integer => {
            let values = &column.as_primitive::<Int64Type>().values()[..];
            match target {
                Float4 => fixed(|row| Ok((values[row] as f32).to_be_bytes())),
                Float8 => fixed(|row| Ok((values[row] as f64).to_be_bytes())),
                Numeric => varying(|row, out| numeric::put_integer(values[row], out)),
                Text | Varchar | Char => varying(|row, out| {
                    out.extend_from_slice(itoa::Buffer::new().format(values[row]).as_bytes());
                    Some(())
                }),
                _ => integers(target, |row| Ok(values[row])),
            }
        }
        Type::Number => {
            let values = &column.as_primitive::<Float64Type>().values()[..];
            match target {
                Float4 => fixed(|row| narrowed(values[row]).map(f32::to_be_bytes)),
                Float8 => fixed(|row| Ok(values[row].to_be_bytes())),
                Numeric => varying(|row, out| numeric::put_float(values[row], out)),
                _ => integers(target, |row| nearest_integer(values[row])),
            }
        }
        Type::BigNumber if target == Numeric => {
            let values = column.as_string_view();
            varying(|row, out| numeric::put_decimal(values.value(row).as_bytes(), out))
        }
        Type::String => {
            let values = column.as_string_view();
            match target {
                Text | Varchar | Char | Json => bytes(|row| values.value(row).as_bytes()),
                Jsonb => varying(|row, out| {
                    const VERSION: u8 = 1;
                    out.push(VERSION);
                    out.extend_from_slice(values.value(row).as_bytes());
                    Some(())
                }),
                Uuid => fixed(|row| uuid(values.value(row)).ok_or(Unfit::Uuid)),
                _ => None,
            }
        }
        Type::Boolean => {
            let values = column.as_boolean();
            match target {
                Bool => fixed(|row| Ok([u8::from(values.value(row))])),
                Text | Varchar | Char => bytes(|row| if values.value(row) { b"true" } else { b"false" }),
                _ => None,
            }
        }
        Type::Binary if target == Bytea => {
            let values = column.as_binary_view();
            bytes(|row| values.value(row))
        }
        Type::Date => {
            let values = &column.as_primitive::<TimestampMillisecondType>().values()[..];
            instants(target, |row| (values[row], 0))
        }
        Type::Timestamp => {
            let values = &column.as_primitive::<Decimal128Type>().values()[..];
            instants(target, |row| split_nanos(values[row]))
        }
        Type::BigNumber | Type::Binary => None,
    }
}

fn fixed<'a, const N: usize>(value: impl Fn(usize) -> Result<[u8; N], Unfit> + 'a) -> Option<Put<'a>> {
    Some(Box::new(move |row, out| {
        let value = value(row)?;
        out.extend_from_slice(&(N as u32).to_be_bytes());
        out.extend_from_slice(&value);
        Ok(())
    }))
}

fn bytes<'a>(value: impl Fn(usize) -> &'a [u8] + 'a) -> Option<Put<'a>> {
    Some(Box::new(move |row, out| {
        let value = value(row);
        out.extend_from_slice(&(value.len() as u32).to_be_bytes());
        out.extend_from_slice(value);
        Ok(())
    }))
}

fn varying<'a>(put: impl Fn(usize, &mut Vec<u8>) -> Option<()> + 'a) -> Option<Put<'a>> {
    Some(Box::new(move |row, out| sized(out, 0, |out| put(row, out)).ok_or(Unfit::Range)))
}

fn integers<'a>(target: Native, value: impl Fn(usize) -> Result<i64, Unfit> + 'a) -> Option<Put<'a>> {
    match target {
        Native::Int2 => fixed(move |row| i16::try_from(value(row)?).map(i16::to_be_bytes).or(Err(Unfit::Range))),
        Native::Int4 => fixed(move |row| i32::try_from(value(row)?).map(i32::to_be_bytes).or(Err(Unfit::Range))),
        Native::Int8 => fixed(move |row| value(row).map(i64::to_be_bytes)),
        _ => None,
    }
}

/// `value` gives milliseconds since 1970, and the nanoseconds past them.
fn instants<'a>(target: Native, value: impl Fn(usize) -> (i64, u32) + 'a) -> Option<Put<'a>> {
    let zone = if target == Native::Timestamptz { Zone::utc() } else { Zone::process() };
    let local = move |row| {
        let (millis, nanos) = value(row);
        (zone.to_local(millis).saturating_sub(EPOCH), nanos)
    };
    let micros = |millis: i64, nanos: u32| match nanos % 1000 {
        0 => within(MICROS, millis.saturating_mul(1000).saturating_add((nanos / 1000).into())).map(i64::to_be_bytes),
        _ => Err(Unfit::Nanoseconds),
    };
    match target {
        Native::Date => integers(Native::Int4, move |row| within(DAYS, local(row).0.div_euclid(MILLIS_PER_DAY))),
        Native::Time | Native::Timestamp | Native::Timestamptz => fixed(move |row| {
            let (millis, nanos) = local(row);
            micros(if target == Native::Time { millis.rem_euclid(MILLIS_PER_DAY) } else { millis }, nanos)
        }),
        _ => None,
    }
}

fn within(range: Range<i64>, value: i64) -> Result<i64, Unfit> {
    if range.contains(&value) { Ok(value) } else { Err(Unfit::Range) }
}

fn nearest_integer(value: f64) -> Result<i64, Unfit> {
    let (nearest, least) = (value.round_ties_even(), i64::MIN as f64);
    if (least..-least).contains(&nearest) { Ok(nearest as i64) } else { Err(Unfit::Range) }
}

fn narrowed(value: f64) -> Result<f32, Unfit> {
    let narrow = value as f32;
    let kept = narrow.is_infinite() == value.is_infinite() && (narrow == 0.0) == (value == 0.0);
    if kept { Ok(narrow) } else { Err(Unfit::Range) }
}

/// As the server reads one: perhaps in braces, and with a hyphen after any four digits but the last.
fn uuid(text: &str) -> Option<[u8; 16]> {
    let mut rest = text.strip_prefix('{').map_or(Some(text), |rest| rest.strip_suffix('}'))?.as_bytes();
    let mut value = 0_u128;
    for group in 0..8 {
        let (digits, after) = rest.strip_prefix(b"-").filter(|_| group > 0).unwrap_or(rest).split_at_checked(4)?;
        value = digits
            .iter()
            .try_fold(value, |sum, digit| Some(sum << 4 | u128::from(char::from(*digit).to_digit(16)?)))?;
        rest = after;
    }
    rest.is_empty().then(|| value.to_be_bytes())
}
