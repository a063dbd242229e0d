//! Spells the values for which we have no type: nested ones as JSON, and the others as ISO 8601 and RFC 9562 do.

use std::fmt::Write;
use std::ops::Range;

use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD;
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::*;
use samovar_plugin_api::arrow::array::{Array, ArrayRef, FixedSizeBinaryArray, Int64Array};
use samovar_plugin_api::arrow::buffer::ArrowNativeType;
use samovar_plugin_api::arrow::schema::{DataType, Field as ArrowField, FieldRef, IntervalUnit, TimeUnit};
use samovar_plugin_api::{Field, Format, Reject, Result, Type};
use samovar_toolkit::calendar::{Zone, civil_from_days, split_day};
use samovar_toolkit::columns::{Appender, TextBuilder};
use samovar_toolkit::values::Formatter;

use super::columns::{Clock, decode, integers, without_dictionary};
use super::stored::{DAY_MASK, Stored};

const NANOS_PER_SECOND: i64 = 1_000_000_000;

pub fn nanos_in(unit: TimeUnit) -> i64 {
    match unit {
        TimeUnit::Second => NANOS_PER_SECOND,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1000,
        TimeUnit::Nanosecond => 1,
    }
}

#[inline]
pub fn spelt<T>(values: impl IntoIterator<Item = Option<T>>, mut spell: impl FnMut(T, &mut Appender)) -> ArrayRef {
    let values = values.into_iter();
    let mut column = TextBuilder::with_capacity(values.size_hint().0);
    values.for_each(|value| match value {
        Some(value) => column.push_with(|out| spell(value, out)),
        None => column.push_null(),
    });
    column.finish()
}

pub fn uuids(array: &FixedSizeBinaryArray) -> ArrayRef {
    spelt(array, |bytes, out| {
        for (position, byte) in bytes.iter().enumerate() {
            if matches!(position, 4 | 6 | 8 | 10) {
                out.push('-');
            }
            [byte >> 4, byte & 15].into_iter().for_each(|digit| out.push(b"0123456789abcdef"[digit as usize].into()));
        }
    })
}

pub fn wall_clock(millis: i64) -> String {
    let (days, time) = split_day(millis);
    let ((year, month, day), seconds) = (civil_from_days(days), time / 1000);
    format!("{year:04}-{month:02}-{day:02} {:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

pub fn times_of_day(counts: &Int64Array, unit: TimeUnit) -> ArrayRef {
    let per_second = NANOS_PER_SECOND / nanos_in(unit);
    spelt(counts, |count, out| {
        let seconds = count.div_euclid(per_second);
        _ = write!(out, "{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
        fraction((count.rem_euclid(per_second) * nanos_in(unit)) as u32, out);
    })
}

fn fraction(mut nanos: u32, out: &mut Appender) {
    let mut width = 9;
    while nanos > 0 && nanos.is_multiple_of(1000) {
        (nanos, width) = (nanos / 1000, width - 3);
    }
    if nanos > 0 {
        _ = write!(out, ".{nanos:0width$}");
    }
}

/// Such as `P14M3DT0.500S`.
pub fn periods(array: &ArrayRef) -> ArrayRef {
    fn period(months: i64, days: i64, nanos: i128, out: &mut Appender) {
        out.push('P');
        for (count, letter) in [(months, 'M'), (days, 'D')].into_iter().filter(|(count, _)| *count != 0) {
            _ = write!(out, "{count}{letter}");
        }
        if nanos != 0 || (months, days) == (0, 0) {
            let second = i128::from(NANOS_PER_SECOND);
            _ = write!(out, "T{}{}", if nanos < 0 { "-" } else { "" }, nanos.abs() / second);
            fraction((nanos.abs() % second) as u32, out);
            out.push('S');
        }
    }
    let nanos = |count: i64, unit| i128::from(count) * i128::from(nanos_in(unit));
    match array.data_type() {
        DataType::Duration(unit) => spelt(&integers(array), |count, out| period(0, 0, nanos(count, *unit), out)),
        DataType::Interval(IntervalUnit::YearMonth) => spelt(&integers(array), |months, out| period(months, 0, 0, out)),
        DataType::Interval(IntervalUnit::DayTime) => spelt(array.as_primitive::<IntervalDayTimeType>(), |it, out| {
            period(0, it.days.into(), nanos(it.milliseconds.into(), TimeUnit::Millisecond), out)
        }),
        DataType::Interval(_) => spelt(array.as_primitive::<IntervalMonthDayNanoType>(), |it, out| {
            period(it.months.into(), it.days.into(), it.nanoseconds.into(), out)
        }),
        _ => spelt(array.as_fixed_size_binary(), |bytes, out| {
            let part = |index: usize| i64::from(u32::from_le_bytes(bytes.as_chunks().0[index]));
            period(part(0), part(1), nanos(part(2), TimeUnit::Millisecond), out)
        }),
    }
}

/// Each value as text that loses nothing of it, and depends on no mask or zone.
pub fn plain(column: &ArrowField, array: &ArrayRef, rejects: &mut Vec<Reject>) -> Result<ArrayRef> {
    let stored = Stored::of(column)?;
    let values = decode(column, array, &Clock { zone: Zone::utc(), is_lenient: true }, rejects)?;
    Ok(match stored.kind() {
        Type::String | Type::BigNumber => values,
        Type::Boolean => spelt(values.as_boolean(), |flag, out| out.push_str(if flag { "true" } else { "false" })),
        Type::Integer => {
            spelt(values.as_primitive::<Int64Type>(), |it, out| out.push_str(itoa::Buffer::new().format(it)))
        }
        Type::Number => {
            spelt(values.as_primitive::<Float64Type>(), |it, out| out.push_str(ryu::Buffer::new().format(it)))
        }
        Type::Binary => {
            spelt(values.as_binary_view(), |it, out| _ = write!(out, "{}", Base64Display::new(it, &STANDARD)))
        }
        kind @ (Type::Date | Type::Timestamp) => {
            let fraction = if kind == Type::Date { "SSS" } else { "SSSSSSSSS" };
            let mask = match stored {
                Stored::Day => DAY_MASK.to_owned(),
                Stored::Instant { has_zone: false, .. } => format!("{DAY_MASK}'T'HH:mm:ss.{fraction}"),
                _ => format!("{DAY_MASK}'T'HH:mm:ss.{fraction}'Z'"),
            };
            let format = Format { mask: Some(mask), time_zone: Some("UTC".into()), ..Format::default() };
            Formatter::new(&Field::new(column.name(), kind).with_format(format))?.column(&values)
        }
    })
}

/// Each value as JSON. A column is spelt from the spelt columns of its members, so no row needs a tree.
pub fn json(column: &ArrowField, array: &ArrayRef, rejects: &mut Vec<Reject>) -> Result<ArrayRef> {
    let (array, mut kind) = (&without_dictionary(array)?, column.data_type());
    while let DataType::Dictionary(_, values) = kind {
        kind = values;
    }
    let rows = (0..array.len()).map(|row| array.is_valid(row).then_some(row));
    let (item, items, offsets): (&FieldRef, ArrayRef, Vec<usize>) = match kind {
        DataType::Struct(members) => {
            let mut spelt_members = Vec::new();
            for (member, values) in members.iter().zip(array.as_struct().columns()) {
                spelt_members.push((
                    serde_json::Value::from(member.name().as_str()).to_string(),
                    json(member, values, rejects)?,
                ));
            }
            let members: Vec<_> = spelt_members.iter().map(|(key, values)| (key, values.as_string_view())).collect();
            return Ok(spelt(rows, |row, out| {
                listed("{", "}", &members, out, |(key, values), out| {
                    [key.as_str(), ":", if values.is_valid(row) { values.value(row) } else { "null" }]
                        .iter()
                        .for_each(|it| out.push_str(it));
                })
            }));
        }
        DataType::List(item) => {
            (item, array.as_list::<i32>().values().clone(), sizes(array.as_list::<i32>().offsets()))
        }
        DataType::LargeList(item) => {
            (item, array.as_list::<i64>().values().clone(), sizes(array.as_list::<i64>().offsets()))
        }
        DataType::Map(entry, _) => {
            (entry, std::sync::Arc::new(array.as_map().entries().clone()), sizes(array.as_map().offsets()))
        }
        DataType::FixedSizeList(item, size) => (
            item,
            array.as_fixed_size_list().values().clone(),
            (0..=array.len()).map(|row| row * *size as usize).collect(),
        ),
        _ => return scalars(column, array, rejects),
    };
    let (first, mut bad_items) = (offsets[0], Vec::new());
    let items = items.slice(first, offsets[array.len()] - first);
    let (brackets, items) = match (kind, item.data_type()) {
        (DataType::Map(..), DataType::Struct(pair)) => (("{", "}"), entries(pair, &items, &mut bad_items)?),
        _ => (("[", "]"), json(item, &items, &mut bad_items)?),
    };
    let row_of = |item: usize| offsets.partition_point(|offset| *offset <= first + item) - 1;
    rejects.extend(bad_items.into_iter().map(|reject| Reject { row: row_of(reject.row), ..reject }));
    let items = items.as_string_view();
    Ok(spelt(rows, |row, out| {
        let own: Range<usize> = offsets[row] - first..offsets[row + 1] - first;
        listed(brackets.0, brackets.1, own, out, |item, out| {
            out.push_str(if items.is_valid(item) { items.value(item) } else { "null" })
        })
    }))
}

fn sizes(offsets: &[impl ArrowNativeType]) -> Vec<usize> {
    offsets.iter().map(|offset| offset.as_usize()).collect()
}

fn listed<T>(
    open: &str,
    close: &str,
    items: impl IntoIterator<Item = T>,
    out: &mut Appender,
    spell: impl Fn(T, &mut Appender),
) {
    out.push_str(open);
    for (position, item) in items.into_iter().enumerate() {
        out.push_str(if position == 0 { "" } else { "," });
        spell(item, out);
    }
    out.push_str(close);
}

/// The entries of maps, each as `"key":value`.
fn entries(pair: &[FieldRef], entries: &ArrayRef, rejects: &mut Vec<Reject>) -> Result<ArrayRef> {
    let keys = plain(&pair[0], entries.as_struct().column(0), rejects)?;
    let values = json(&pair[1], entries.as_struct().column(1), rejects)?;
    Ok(spelt(keys.as_string_view().iter().zip(values.as_string_view()).map(Some), |(key, value), out| {
        quoted(key.unwrap_or_default(), out);
        out.push(':');
        out.push_str(value.unwrap_or("null"));
    }))
}

fn scalars(column: &ArrowField, array: &ArrayRef, rejects: &mut Vec<Reject>) -> Result<ArrayRef> {
    let texts = plain(column, array, rejects)?;
    Ok(match Stored::of(column)?.kind() {
        Type::Boolean | Type::Integer | Type::BigNumber => texts,
        // JSON has no NaN and no infinity.
        Type::Number => spelt(texts.as_string_view(), |text, out| match text.ends_with(char::is_alphabetic) {
            true => quoted(text, out),
            false => out.push_str(text),
        }),
        _ => spelt(texts.as_string_view(), quoted),
    })
}

fn quoted(text: &str, out: &mut Appender) {
    if text.bytes().any(|byte| byte < b' ' || byte == b'"' || byte == b'\\') {
        _ = write!(out, "{}", serde_json::Value::from(text));
    } else {
        ["\"", text, "\""].iter().for_each(|part| out.push_str(part));
    }
}
