//! From a column of any Arrow type to one of ours, with the same values.

use std::fmt::Write;
use std::sync::Arc;

use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::*;
use samovar_plugin_api::arrow::array::{
    Array, ArrayRef, BinaryViewArray, Decimal128Array, Int64Array, PrimitiveArray, StringViewArray, new_null_array,
};
use samovar_plugin_api::arrow::buffer::{NullBuffer, ScalarBuffer};
use samovar_plugin_api::arrow::schema::{DataType, Field as ArrowField, TimeUnit};
use samovar_plugin_api::{Error, Field, Reject, Result, Type};
use samovar_toolkit::calendar::{MILLIS_PER_DAY, NANOS_PER_MILLI, Zone, nanos_of, split_nanos};
use samovar_toolkit::columns::{Appender, TextBuilder, dates, nulls_at, timestamps};

use super::stored::Stored;
use super::text;

/// Some 270,000 years, which is as far as the calendars of Java, JavaScript and SQL all reach.
const MAX_MILLIS: i64 = 100_000_000 * MILLIS_PER_DAY;
const JULIAN_DAY_OF_1970: i64 = 2_440_588;

/// Says which instant a day or a time without a zone is.
pub struct Clock {
    pub zone: Zone,
    /// Move a time that the clocks skipped forward, in place of rejecting it.
    pub is_lenient: bool,
}

impl Clock {
    pub fn of(field: &Field) -> Result<Self> {
        let zone = Zone::named_or_process(field.format.time_zone.as_deref())?;
        Ok(Self { zone, is_lenient: field.format.lenient_dates })
    }
}

/// A column of the type that [`Stored::kind`] gives.
pub fn decode(column: &ArrowField, array: &ArrayRef, clock: &Clock, rejects: &mut Vec<Reject>) -> Result<ArrayRef> {
    let (stored, array) = (Stored::of(column)?, &without_dictionary(array)?);
    let mut instants = Instants { name: column.name(), nulls: array.nulls(), clock, rejects };
    Ok(match stored {
        Stored::Nulls => new_null_array(&Type::String.storage(), array.len()),
        Stored::Boolean => array.clone(),
        Stored::Integer => Arc::new(integers(array)),
        Stored::Float => floats(array),
        Stored::Decimal { scale, .. } => decimals(array, scale),
        Stored::Text | Stored::Bytes => as_views(array),
        Stored::Uuid => text::uuids(array.as_fixed_size_binary()),
        Stored::TimeOfDay(unit) => text::times_of_day(&integers(array), unit),
        Stored::Period => text::periods(array),
        Stored::Nested => text::json(column, array, rejects)?,
        Stored::Day => {
            let unit = if *array.data_type() == DataType::Date32 { MILLIS_PER_DAY } else { 1 };
            // A day whose midnight the clocks skipped starts when they have.
            let clock = &Clock { zone: clock.zone.clone(), is_lenient: true };
            dates(Instants { clock, ..instants }.millis(&integers(array), unit, false))
        }
        Stored::Instant { unit: TimeUnit::Second, has_zone } => {
            dates(instants.millis(&integers(array), 1000, has_zone))
        }
        Stored::Instant { unit: TimeUnit::Millisecond, has_zone } => {
            dates(instants.millis(&integers(array), 1, has_zone))
        }
        Stored::Instant { unit, has_zone } => {
            let (counts, unit) = (integers(array), i128::from(text::nanos_in(unit)));
            timestamps(instants.nanos(counts.values().iter().map(|count| i128::from(*count) * unit), has_zone))
        }
        Stored::Int96 => {
            let (values, _) = array.as_fixed_size_binary().value_data().as_chunks::<12>();
            let nanos = values.iter().take(array.len()).map(|&[time @ .., a, b, c, d]| {
                let days = i64::from(i32::from_le_bytes([a, b, c, d])) - JULIAN_DAY_OF_1970;
                nanos_of(days * MILLIS_PER_DAY) + i128::from(i64::from_le_bytes(time))
            });
            timestamps(instants.nanos(nanos, true))
        }
    })
}

pub fn without_dictionary(array: &ArrayRef) -> Result<ArrayRef> {
    let Some(dictionary) = array.as_any_dictionary_opt() else { return Ok(array.clone()) };
    // Views of the few values are cheaper than copies of the many.
    let values = dictionary.values();
    let is_text = matches!(values.data_type(), DataType::Utf8 | DataType::LargeUtf8);
    let values = if is_text && values.len() <= array.len() { &as_views(values) } else { values };
    without_dictionary(&arrow_select::take::take(values, dictionary.keys(), None)?)
}

fn as_views(array: &ArrayRef) -> ArrayRef {
    match array.data_type() {
        DataType::Utf8 => Arc::new(StringViewArray::from(array.as_string::<i32>())),
        DataType::LargeUtf8 => Arc::new(StringViewArray::from(array.as_string::<i64>())),
        DataType::Binary => Arc::new(BinaryViewArray::from(array.as_binary::<i32>())),
        DataType::LargeBinary => Arc::new(BinaryViewArray::from(array.as_binary::<i64>())),
        DataType::FixedSizeBinary(_) => Arc::new(array.as_fixed_size_binary().iter().collect::<BinaryViewArray>()),
        _ => array.clone(),
    }
}

/// The whole numbers that a column of integers, dates, times or durations is made of.
pub fn integers(array: &ArrayRef) -> Int64Array {
    fn widened<T: ArrowPrimitiveType<Native: Into<i64>>>(array: &ArrayRef) -> Int64Array {
        array.as_primitive::<T>().unary(Into::into)
    }
    match array.data_type() {
        DataType::Int8 => widened::<Int8Type>(array),
        DataType::Int16 => widened::<Int16Type>(array),
        DataType::UInt8 => widened::<UInt8Type>(array),
        DataType::UInt16 => widened::<UInt16Type>(array),
        DataType::UInt32 => widened::<UInt32Type>(array),
        other => {
            let (data, nulls) = (array.to_data(), array.nulls().cloned());
            let values = match other.primitive_width() {
                Some(4) => data.buffer::<i32>(0)[..data.len()].iter().map(|value| i64::from(*value)).collect(),
                _ => ScalarBuffer::new(data.buffers()[0].clone(), data.offset(), data.len()),
            };
            Int64Array::new(values, nulls)
        }
    }
}

fn floats(array: &ArrayRef) -> ArrayRef {
    // Through the shortest digits, since 0.1 widened bit by bit is 0.10000000149.
    let widened = |short: f32| match short.is_finite() && short != f32::from(short as i16) {
        true => ryu::Buffer::new().format_finite(short).parse().unwrap_or(short.into()),
        false => f64::from(short),
    };
    match array.data_type() {
        DataType::Float16 => Arc::new(array.as_primitive::<Float16Type>().unary::<_, Float64Type>(f64::from)),
        DataType::Float32 => Arc::new(array.as_primitive::<Float32Type>().unary::<_, Float64Type>(widened)),
        _ => array.clone(),
    }
}

fn decimals(array: &ArrayRef, scale: i8) -> ArrayRef {
    fn spelt<T: ArrowPrimitiveType<Native: Into<i128>>>(array: &ArrayRef, scale: i8) -> ArrayRef {
        let mut digits = itoa::Buffer::new();
        text::spelt(array.as_primitive::<T>(), |value, out| match i64::try_from(value.into()) {
            Ok(short) => with_point(digits.format(short), scale, out),
            Err(_) => with_point(digits.format::<i128>(value.into()), scale, out),
        })
    }
    match array.data_type() {
        DataType::UInt64 => spelt::<UInt64Type>(array, scale),
        DataType::Decimal32(..) => spelt::<Decimal32Type>(array, scale),
        DataType::Decimal64(..) => spelt::<Decimal64Type>(array, scale),
        DataType::Decimal128(..) => spelt::<Decimal128Type>(array, scale),
        _ => {
            let (mut column, mut digits) = (TextBuilder::with_capacity(array.len()), String::new());
            for value in array.as_primitive::<Decimal256Type>().values() {
                digits.clear();
                _ = write!(digits, "{value}");
                column.push_with(|out| with_point(&digits, scale, out));
            }
            column.finish_with(array.nulls().cloned())
        }
    }
}

#[inline]
fn with_point(integer: &str, scale: i8, out: &mut Appender) {
    let zeros = |count: usize, out: &mut Appender| (0..count).for_each(|_| out.push('0'));
    if scale <= 0 {
        out.push_str(integer);
        return zeros(if integer == "0" { 0 } else { scale.unsigned_abs().into() }, out);
    }
    let (sign, digits) = integer.split_at(integer.starts_with('-').into());
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale as usize));
    out.push_str(&integer[..sign.len() + whole.len()]);
    zeros(whole.is_empty().into(), out);
    out.push('.');
    zeros(scale as usize - fraction.len(), out);
    out.push_str(fraction);
}

struct Instants<'a> {
    name: &'a str,
    nulls: Option<&'a NullBuffer>,
    clock: &'a Clock,
    rejects: &'a mut Vec<Reject>,
}

impl Instants<'_> {
    fn millis(&mut self, counts: &Int64Array, unit: i64, has_zone: bool) -> PrimitiveArray<TimestampMillisecondType> {
        let mut failed = Vec::new();
        let instant =
            |(row, count): (usize, &i64)| self.instant(count.saturating_mul(unit), has_zone, row, &mut failed);
        let values = counts.values().iter().enumerate().map(instant).collect();
        PrimitiveArray::new(values, NullBuffer::union(self.nulls, nulls_at(counts.len(), &failed).as_ref()))
    }

    fn nanos(&mut self, nanos: impl ExactSizeIterator<Item = i128>, has_zone: bool) -> Decimal128Array {
        let (len, mut failed) = (nanos.len(), Vec::new());
        let instant = |(row, nanos): (usize, i128)| {
            let (millis, past) = split_nanos(nanos);
            i128::from(self.instant(millis, has_zone, row, &mut failed)) * i128::from(NANOS_PER_MILLI)
                + i128::from(past)
        };
        let values = nanos.enumerate().map(instant).collect();
        PrimitiveArray::new(values, NullBuffer::union(self.nulls, nulls_at(len, &failed).as_ref()))
    }

    #[inline]
    fn instant(&mut self, millis: i64, has_zone: bool, row: usize, failed: &mut Vec<usize>) -> i64 {
        if (-MAX_MILLIS..=MAX_MILLIS).contains(&millis) {
            if has_zone {
                return millis;
            }
            let resolved = self.clock.zone.resolve(millis);
            if !resolved.skipped || self.clock.is_lenient {
                return resolved.instant;
            }
        }
        if self.nulls.is_none_or(|nulls| nulls.is_valid(row)) {
            failed.push(row);
            self.rejects.push(Reject { row, error: no_instant(millis).with_field(self.name) });
        }
        0
    }
}

#[cold]
fn no_instant(millis: i64) -> Error {
    if !(-MAX_MILLIS..=MAX_MILLIS).contains(&millis) {
        return Error::new("the date is infinite, or more than 270,000 years away")
            .with_help("set `bad-values = \"null\"` to read such dates as null");
    }
    Error::new("the column has no time zone, and the clocks skipped that time")
        .with_value(text::wall_clock(millis))
        .with_help("set `time-zone` to the zone that the file's times are in, such as `UTC`")
}
