//! From the rows of a batch to the parameters of statements.

use std::ops::Range;

use mysql::Value;
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::{Decimal128Type, Float64Type, Int64Type, TimestampMillisecondType};
use samovar_plugin_api::arrow::array::{Array, ArrayRef};
use samovar_plugin_api::{Batch, Error, Field, Fields, Result, Type};
use samovar_toolkit::calendar::{MILLIS_PER_DAY, MILLIS_PER_HOUR, civil_from_days, split_day, split_nanos};

use crate::clock::Clock;
use crate::link::Link;
use crate::read;
use crate::shape::Shape;

/// The most that a value takes in a packet, beside the bytes of a text.
const OVERHEAD: usize = 16;
/// Enough to a statement that its own cost is lost in that of its values.
const STATEMENT_BYTES: usize = 1 << 20;
const MOST_DIGITS: usize = 65;
const MOST_DECIMALS: usize = 30;

/// The values of one field, and the type of the column that they are meant for.
pub struct Parameter<'a> {
    pub field: &'a Field,
    pub column: &'a ArrayRef,
    pub target: Shape,
}

pub struct Parameters<'a> {
    pub each: Vec<Parameter<'a>>,
    pub len: usize,
    clock: Clock,
    packet: usize,
}

impl<'a> Parameters<'a> {
    pub fn new(link: &Link, fields: &'a Fields, batch: &'a Batch, target: impl Fn(usize) -> Shape) -> Result<Self> {
        let parameter = |(index, field)| Ok(Parameter { field, column: batch.column(index)?, target: target(index) });
        let each = fields.iter().enumerate().map(parameter).collect::<Result<_>>()?;
        Ok(Self { each, len: batch.len, clock: link.clock.clone(), packet: link.packet })
    }

    /// How many rows from `first` on fit in one statement: at least one, and otherwise at most `most`.
    pub fn fitting(&self, first: usize, most: usize) -> Result<usize> {
        let bytes = |row| self.each.iter().map(|parameter| OVERHEAD + parameter.bytes(row)).sum::<usize>() + OVERHEAD;
        if bytes(first) > self.packet {
            let cause = format!("the row has {} bytes, and the server takes {} at most", bytes(first), self.packet);
            let mut error = Error::refusal(cause).with_help("raise the server's `max_allowed_packet`").with_row(first);
            error.field = self.each.iter().max_by_key(|it| it.bytes(first)).map(|it| it.field.name.clone());
            return Err(error);
        }
        let (mut total, budget) = (0, STATEMENT_BYTES.min(self.packet / 2));
        let fit = (first..self.len).take(most).take_while(|row| {
            total += bytes(*row);
            total <= budget
        });
        Ok(fit.count().max(1))
    }

    pub fn push_row(&self, row: usize, values: &mut Vec<Value>) -> Result<()> {
        for parameter in &self.each {
            values.push(
                parameter
                    .value(row, &self.clock)
                    .map_err(|error| error.with_field(&parameter.field.name).with_row(row))?,
            );
        }
        Ok(())
    }

    pub fn values(&self, rows: Range<usize>) -> Result<Vec<Value>> {
        let mut values = Vec::with_capacity(rows.len() * self.each.len());
        rows.into_iter().try_for_each(|row| self.push_row(row, &mut values)).map(|()| values)
    }

    /// Gives a refusal its `row`, and the field and the value if the server's message tells which.
    pub fn blame(&self, mut error: Error, row: Option<usize>) -> Error {
        error.row = row.filter(|row| error.refusal && *row < self.len);
        if let Some(row) = error.row
            && let Some(parameter) = self.at_fault(&error.message, row)
        {
            let value = parameter.value(row, &self.clock).ok();
            error.value = value.as_ref().and_then(|value| read::text(value, Shape::Unknown)).map(Into::into);
            error.field = Some(parameter.field.name.clone());
        }
        error
    }

    fn at_fault(&self, message: &str, row: usize) -> Option<&Parameter<'a>> {
        if message.contains("from collation") {
            let is_special = |it: &&Parameter| {
                it.field.kind == Type::String
                    && it.column.is_valid(row)
                    && !it.column.as_string_view().value(row).is_ascii()
            };
            let mut suspects = self.each.iter().filter(is_special);
            return suspects.next().filter(|_| suspects.next().is_none());
        }
        let is_named =
            |it: &&Parameter| ['\'', '`'].iter().any(|q| message.ends_with(&format!("{q}{}{q}", it.field.name)));
        self.each.iter().find(is_named).filter(|_| message.contains("column"))
    }
}

impl Parameter<'_> {
    fn bytes(&self, row: usize) -> usize {
        match self.field.kind {
            _ if self.column.is_null(row) => 0,
            Type::String | Type::BigNumber => self.column.as_string_view().views()[row] as u32 as usize,
            Type::Binary => self.column.as_binary_view().views()[row] as u32 as usize,
            _ => 0,
        }
    }

    fn value(&self, row: usize, clock: &Clock) -> Result<Value> {
        let column = self.column;
        let instant = |(millis, nanos): (i64, u32)| {
            // So far out, no offset matters, and adding one could overflow.
            let local = if millis.unsigned_abs() < 1 << 60 { clock.to_local(millis, self.target) } else { millis };
            let value = wall_clock(local, nanos / 1000, self.target)?;
            // The servers may drop the fraction of a second when they spell it themselves.
            let is_spelled = matches!(self.target, Shape::Text(_));
            Ok::<_, Error>(if is_spelled { read::text(&value, self.target).as_deref().into() } else { value })
        };
        Ok(match self.field.kind {
            _ if column.is_null(row) => Value::NULL,
            Type::String | Type::BigNumber => match (column.as_string_view().value(row), self.target) {
                // The server would store the bits of the characters.
                (digits, Shape::Bit(_)) => Value::UInt(digits.parse().map_err(|_| {
                    Error::refusal("a BIT column takes a whole number that is not negative").with_value(digits)
                })?),
                (text, _) => Value::Bytes(text.into()),
            },
            Type::Binary => Value::Bytes(column.as_binary_view().value(row).into()),
            Type::Integer => Value::Int(column.as_primitive::<Int64Type>().value(row)),
            Type::Boolean => Value::Int(column.as_boolean().value(row).into()),
            Type::Number => match column.as_primitive::<Float64Type>().value(row) {
                number if number.is_finite() => Value::Double(number),
                number => {
                    let error = Error::refusal("the database holds only finite numbers").with_value(number);
                    return Err(error.with_help("replace it in an earlier step"));
                }
            },
            Type::Date => instant((column.as_primitive::<TimestampMillisecondType>().value(row), 0))?,
            Type::Timestamp => instant(split_nanos(column.as_primitive::<Decimal128Type>().value(row)))?,
        })
    }

    /// The scale of a DECIMAL that holds all of the BigNumbers in `rows`, to the decimals that any column can have.
    pub fn scale(&self, rows: Range<usize>) -> Option<usize> {
        let decimals = self.column.as_string_view();
        let sizes = rows.filter(|row| decimals.is_valid(*row)).map(|row| {
            let digits = decimals.value(row).trim_start_matches('-');
            digits.split_once('.').map_or((digits.len(), 0), |(whole, fraction)| (whole.len(), fraction.len()))
        });
        let (whole, scale) = sizes.fold((0, 0), |most, size| (most.0.max(size.0), most.1.max(size.1)));
        Some(scale.min(MOST_DECIMALS)).filter(|scale| whole + scale <= MOST_DIGITS)
    }

    /// `value` cast to the type of the values in `rows`, wherever the server might guess another.
    pub fn cast(&self, value: &str, rows: Range<usize>) -> String {
        let kind = match (self.field.kind, self.target) {
            (Type::Number, _) => return format!("({value} + 0e0)"),
            (Type::Binary, _) => "BINARY".into(),
            (Type::String | Type::BigNumber, Shape::Bit(_)) => "UNSIGNED".into(),
            (Type::Integer | Type::Boolean, _) | (Type::Date | Type::Timestamp, Shape::Year) => "SIGNED".into(),
            (Type::String, _) | (_, Shape::Text(_)) => "CHAR".into(),
            (Type::Date | Type::Timestamp, Shape::Time) => "TIME(6)".into(),
            (Type::Date | Type::Timestamp, _) => "DATETIME(6)".into(),
            (Type::BigNumber, _) => {
                self.scale(rows).map_or("CHAR".into(), |scale| format!("DECIMAL({MOST_DIGITS},{scale})"))
            }
        };
        format!("CAST({value} AS {kind})")
    }

    /// A mark in a user's statement. The client sends bytes and decimals as text, which is compared otherwise.
    pub fn mark(&self, row: usize) -> String {
        match (self.field.kind, self.target) {
            (Type::BigNumber, Shape::Text(_)) => "?".into(),
            (Type::Binary | Type::BigNumber, _) => self.cast("?", row..row + 1),
            _ => "?".into(),
        }
    }
}

/// What a column is sent for the time `local`, in milliseconds, and the microseconds past it.
pub fn wall_clock(local: i64, micros: u32, column: Shape) -> Result<Value> {
    let (days, millis) = split_day(local);
    let (year, month, day) = civil_from_days(days);
    if !(0..=9999).contains(&year) {
        let error = Error::refusal("the database holds only the years up to 9999, and none before 0");
        return Err(error.with_value(format!("{year}-{month:02}-{day:02}")));
    }
    let clock = |micros: u64| {
        let seconds = micros / 1_000_000;
        ((seconds / 3600 % 24) as u8, (seconds / 60 % 60) as u8, (seconds % 60) as u8, (micros % 1_000_000) as u32)
    };
    Ok(match column {
        // A number below 100 would stand for a recent year, where this one is out of range.
        Shape::Year => Value::Int(if year < 100 { 100 } else { year.into() }),
        Shape::Time => {
            // A TIME spans 839 hours on either side of zero, and is read as that long after the start of 1970.
            let millis = if local.abs() < 839 * MILLIS_PER_HOUR { local } else { millis.into() };
            let span = millis * 1000 + i64::from(micros);
            let (hour, minute, second, micros) = clock(span.unsigned_abs());
            Value::Time(span < 0, (span.abs() / 1000 / MILLIS_PER_DAY) as u32, hour, minute, second, micros)
        }
        _ => {
            let (hour, minute, second, micros) = clock(u64::from(millis) * 1000 + u64::from(micros));
            Value::Date(year as u16, month as u8, day as u8, hour, minute, second, micros)
        }
    })
}
