//! From the server's values to columns. A prepared statement gives typed values, and a script gives text.

use std::borrow::Cow;

use mysql::{Column, Row, Value};
use samovar_plugin_api::database::Sink;
use samovar_plugin_api::{Error, Field, Fields, Result, Type};
use samovar_sql::results::{Building, Gathering};
use samovar_toolkit::calendar::{MILLIS_PER_DAY, days_from_civil, days_in_month};
use samovar_toolkit::values::{parse_big_number, stored_text};

use crate::clock::Clock;
use crate::link::Event;
use crate::settings::{Settings, Tinyint1, ZeroDates};
use crate::shape::Shape;

pub struct Reader<'a> {
    fields: &'a Fields,
    gathering: Gathering,
    shapes: Vec<Shape>,
    rules: Rules,
}

struct Rules {
    clock: Clock,
    zero_dates: ZeroDates,
    any_flag: bool,
}

/// A value as a clock shows it.
#[derive(Debug, PartialEq)]
enum Local {
    /// Since 1970.
    Micros(i64),
    Zero,
}

impl<'a> Reader<'a> {
    pub fn new(fields: &'a Fields, gathering: Gathering, clock: &Clock, settings: &Settings) -> Self {
        let any_flag = settings.tinyint1 == Tinyint1::NonZero;
        let rules = Rules { clock: clock.clone(), zero_dates: settings.zero_dates, any_flag };
        Self { fields, gathering, shapes: Vec::new(), rules }
    }

    /// Takes a piece of the answer to the row `given`, and says whether `sink` wants more.
    pub fn take(&mut self, given: usize, event: Event, sink: Sink) -> Result<bool> {
        match event {
            Event::Columns(columns) => self.begin(columns).map(|()| true),
            Event::Row(row) => self.push(given, row, sink),
            Event::Done { .. } => Ok(true),
        }
    }

    fn begin(&mut self, columns: &[Column]) -> Result<()> {
        if columns.len() != self.fields.len() {
            return Err(Error::new("the query no longer has the columns that it had when it was planned"));
        }
        self.shapes.clear();
        self.shapes.extend(columns.iter().map(Shape::of_result));
        Ok(())
    }

    fn push(&mut self, given: usize, row: &Row, sink: Sink) -> Result<bool> {
        let mut bytes = 0;
        for (index, (column, shape)) in self.gathering.columns.iter_mut().zip(&self.shapes).enumerate() {
            let (field, value) = (&self.fields[index], &row[index]);
            self.rules.push(field.kind, *shape, column, value).ok_or_else(|| unfit(field, *shape, value))?;
            bytes += 16 + if let Value::Bytes(bytes) = value { bytes.len() } else { 0 };
        }
        self.gathering.end_row(given, bytes).map_or(Ok(true), sink)
    }

    pub fn finish(mut self, sink: Sink) -> Result<()> {
        self.gathering.rest().map_or(Ok(()), |batch| sink(batch).map(drop))
    }
}

impl Rules {
    #[inline]
    fn push(&self, kind: Type, shape: Shape, column: &mut Building, value: &Value) -> Option<()> {
        match (column, value) {
            (column, Value::NULL) => column.push_null(),
            (Building::Text(texts), _) if kind == Type::String => texts.push(&text(value, shape)?),
            (Building::Text(texts), _) => {
                let digits = text(value, shape)?;
                // A ZEROFILL column pads them.
                let is_padded = matches!(digits.as_bytes(), [b'0', b'0'..=b'9', ..]);
                match shape {
                    Shape::Decimal(..) | Shape::UnsignedBigint if !is_padded => texts.push(&digits),
                    _ => texts.push(&stored_text(&parse_big_number(&digits)?)),
                }
            }
            (Building::Integer(values), _) => values.append_value(integer(value, shape)?),
            (Building::Number(values), Value::Double(number)) => values.append_value(*number),
            // So a FLOAT that was given 0.1 is read as 0.1, and not as the double that is nearest to it.
            (Building::Number(values), _) => values.append_value(text(value, shape)?.parse().ok()?),
            (Building::Boolean(flags), _) => {
                flags.append_value(integer(value, shape).filter(|flag| self.any_flag || matches!(flag, 0 | 1))? != 0)
            }
            (Building::Date(dates), _) => dates.append_option(self.micros(value, shape)?.map(|at| at.div_euclid(1000))),
            (Building::Timestamp(instants), _) => {
                instants.append_option(self.micros(value, shape)?.map(|at| i128::from(at) * 1000))
            }
            (Building::Binary(values), Value::Bytes(bytes)) => values.append_value(bytes),
            (Building::Binary(_), _) => return None,
        }
        Some(())
    }

    /// The instant, which is null for a zero date if the connection says so.
    fn micros(&self, value: &Value, shape: Shape) -> Option<Option<i64>> {
        let local = match (local(value, shape)?, self.zero_dates) {
            (Local::Micros(local), _) => local,
            (Local::Zero, ZeroDates::YearOne) => days_from_civil(1, 1, 1) * MILLIS_PER_DAY * 1000,
            (Local::Zero, ZeroDates::Null) => return Some(None),
            (Local::Zero, ZeroDates::Error) => return None,
        };
        Some(Some(self.clock.to_instant(local.div_euclid(1000), shape) * 1000 + local.rem_euclid(1000)))
    }
}

pub fn text(value: &Value, shape: Shape) -> Option<Cow<'_, str>> {
    Some(match value {
        Value::Bytes(bytes) if matches!(shape, Shape::Bit(_)) => {
            bytes.iter().fold(0, |bits: u64, byte| bits << 8 | u64::from(*byte)).to_string().into()
        }
        Value::Bytes(bytes) => str::from_utf8(bytes).ok()?.into(),
        Value::Int(number) => number.to_string().into(),
        Value::UInt(number) => number.to_string().into(),
        Value::Float(number) => number.to_string().into(),
        Value::Double(number) => number.to_string().into(),
        _ => value.as_sql(false).trim_matches('\'').to_owned().into(),
    })
}

fn integer(value: &Value, shape: Shape) -> Option<i64> {
    if let Value::Int(number) = value {
        return Some(*number);
    }
    let digits = text(value, shape)?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
    whole.parse().ok().filter(|_| fraction.bytes().all(|digit| digit == b'0'))
}

fn local(value: &Value, shape: Shape) -> Option<Local> {
    match *value {
        Value::Date(year, month, day, hour, minute, second, micros) => {
            civil([year.into(), month.into(), day.into()], span([hour.into(), minute.into(), second.into(), micros]))
        }
        Value::Time(negative, days, hour, minute, second, micros) => {
            let span = span([days.checked_mul(24)?.checked_add(hour.into())?, minute.into(), second.into(), micros]);
            Some(Local::Micros(if negative { -span } else { span }))
        }
        _ if shape == Shape::Year => match u32::try_from(integer(value, shape)?).ok()? {
            0 => Some(Local::Zero),
            year => civil([year, 1, 1], 0),
        },
        Value::Bytes(ref bytes) => parse(str::from_utf8(bytes).ok()?),
        _ => None,
    }
}

/// `2024-05-01`, `2024-05-01 10:00:00.5` or `-838:59:59`.
fn parse(text: &str) -> Option<Local> {
    fn three(text: &str, separator: char) -> Option<[u32; 3]> {
        let mut parts = text.splitn(3, separator).map(|part| part.parse::<u16>().ok().map(u32::from));
        Some([parts.next()??, parts.next()??, parts.next()??])
    }
    let time = |text: &str| {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
        let unit = 10u32.pow(6u32.checked_sub(fraction.len() as u32)?);
        let [hours, minutes, seconds] = three(whole, ':')?;
        Some(span([hours, minutes, seconds, fraction.parse::<u32>().ok()? * unit]))
    };
    match (text.split_once(' '), text.strip_prefix('-')) {
        (Some((day, rest)), _) => civil(three(day, '-')?, time(rest)?),
        (None, Some(rest)) => Some(Local::Micros(-time(rest)?)),
        (None, None) if text.contains(':') => time(text).map(Local::Micros),
        (None, None) => civil(three(text, '-')?, 0),
    }
}

fn span([hours, minutes, seconds, micros]: [u32; 4]) -> i64 {
    ((i64::from(hours) * 60 + i64::from(minutes)) * 60 + i64::from(seconds)) * 1_000_000 + i64::from(micros)
}

/// A lenient server stores days that no calendar has, such as 2024-02-31 and 2024-00-00.
fn civil([year, month, day]: [u32; 3], micros: i64) -> Option<Local> {
    if [year, month, day] == [0; 3] {
        return Some(Local::Zero);
    }
    let exists = year <= 9999 && (1..=12).contains(&month) && (1..=days_in_month(year as i32, month)).contains(&day);
    exists.then(|| Local::Micros(days_from_civil(year as i32, month, day) * MILLIS_PER_DAY * 1000 + micros))
}

#[cold]
fn unfit(field: &Field, shape: Shape, value: &Value) -> Error {
    let help = match shape {
        Shape::Tinyint1 => "add `tinyint1=integer` to the URL to read such columns as Integers, or `tinyint1=non-zero`",
        _ if local(value, shape) == Some(Local::Zero) => "add `zero-dates=null` to the URL to read it as null",
        _ => "mend the value, or give the column another type in the query, as by `CAST(name AS CHAR)`",
    };
    let cause = format!("the column is read as {}, and holds a value that is not one", field.kind);
    let shown = text(value, shape).unwrap_or_else(|| value.as_sql(false).into());
    Error::new(cause).with_field(&field.name).with_value(shown).with_help(help)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::send::wall_clock;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn a_time_comes_back_both_typed_and_as_text(
            (micros, shape) in prop_oneof![
                (-62_135_596_800_000_000..253_402_300_800_000_000i64, Just(Shape::Datetime)),
                (-3_020_399_000_000..3_020_399_000_000i64, Just(Shape::Time)),
            ],
        ) {
            let value = wall_clock(micros.div_euclid(1000), micros.rem_euclid(1000) as u32, shape).unwrap();
            prop_assert_eq!(local(&value, shape), Some(Local::Micros(micros)));
            prop_assert_eq!(parse(&text(&value, shape).unwrap()), Some(Local::Micros(micros)));
        }

        #[test]
        fn a_text_with_a_letter_is_no_time(text in "[0-9 :.-]{0,24}[a-zé][0-9 :.-]{0,9}") {
            prop_assert_eq!(parse(&text), None);
        }
    }
}
