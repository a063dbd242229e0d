//! From one type to another, under the source field's format.

use std::sync::Arc;

use bigdecimal::{BigDecimal, RoundingMode, ToPrimitive, Zero};
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::{
    ArrowPrimitiveType, Decimal128Type, Float64Type, Int64Type, TimestampMillisecondType,
};
use samovar_plugin_api::arrow::array::{Array, ArrayRef, BooleanArray, Float64Array, Int64Array, PrimitiveArray};
use samovar_plugin_api::arrow::buffer::NullBuffer;
use samovar_plugin_api::{Error, Field, Reject, Result, Type};

use super::parser::or_reject;
use super::words::POWERS;
use super::{Formatter, Parser, Rules, Value, parse_big_number, stored_text};
use crate::calendar::{nanos_of, split_nanos};
use crate::columns;
use crate::encoding::Encoding;

/// Converts a field's values to another type. Null stays null, and an empty string becomes it.
#[derive(Clone, Debug)]
pub struct Conversion {
    name: String,
    from: Type,
    to: Type,
    way: Way,
}

#[derive(Clone, Debug)]
enum Way {
    Same,
    Parse(Box<Parser>),
    Format(Box<Formatter>),
    Decode(Encoding),
    /// Between numbers, Booleans and instants.
    Direct,
}

impl Conversion {
    /// As [`under`](Self::under) Kettle's rules.
    pub fn new(from: &Field, to: Type) -> Result<Self> {
        Self::under(Rules::Kettle, from, to)
    }

    /// `rules` say how text is read. Fails for a mask that is not valid, and for types between which there is no
    /// conversion.
    pub fn under(rules: Rules, from: &Field, to: Type) -> Result<Self> {
        let either = |kind| from.kind == kind || to == kind;
        let way = match (from.kind, to) {
            _ if from.kind == to => Way::Same,
            (Type::String, _) => Way::Parse(Parser::new(&Field { kind: to, ..from.clone() }, rules)?.into()),
            (Type::Binary, Type::String) => {
                let encoding = Encoding::named_or_utf8(from.format.encoding.as_deref());
                Way::Decode(encoding.map_err(|error| error.with_field(&from.name))?)
            }
            (_, Type::String) => Way::Format(Formatter::new(from)?.into()),
            _ if either(Type::Binary) || (either(Type::Boolean) && (from.kind.is_instant() || to.is_instant())) => {
                let error = Error::new(format!("there is no conversion from {} to {to}", from.kind));
                return Err(error.with_field(&from.name));
            }
            _ => Way::Direct,
        };
        Ok(Self { name: from.name.clone(), from: from.kind, to, way })
    }

    /// The type of the results.
    pub fn target(&self) -> Type {
        self.to
    }

    /// Whether no value can fail.
    pub fn is_total(&self) -> bool {
        match &self.way {
            Way::Same | Way::Format(_) => true,
            Way::Parse(parser) => parser.is_total(),
            Way::Decode(_) => false,
            Way::Direct => !matches!(self.from, Type::Number | Type::BigNumber),
        }
    }

    /// A value that fails is null, and is added to `rejects`.
    pub fn column(&self, column: &ArrayRef, rejects: &mut Vec<Reject>) -> ArrayRef {
        let whole = match &self.way {
            Way::Same => Some(column.clone()),
            Way::Parse(parser) => Some(parser.strings(column, rejects)),
            Way::Format(formatter) => Some(formatter.column(column)),
            Way::Decode(_) => None,
            Way::Direct => self.whole_column(column, rejects),
        };
        whole.unwrap_or_else(|| {
            let convert = |row| or_reject(self.value(Value::at(column, self.from, row)), row, rejects);
            Value::column(self.to, (0..column.len()).map(convert))
        })
    }

    pub fn value(&self, value: Value) -> Result<Value> {
        match (&self.way, value) {
            (Way::Same, value) | (_, value @ Value::Null) => Ok(value),
            (Way::Parse(parser), Value::String(text)) => parser.value(&text),
            (Way::Format(formatter), value) => Ok(Value::String(formatter.text(&value))),
            (Way::Decode(encoding), Value::Binary(bytes)) => match encoding.decode(&bytes) {
                Ok(text) => Ok(Value::String(text.into_owned())),
                Err(cause) => Err(cause.error(encoding, 0).with_field(&self.name)),
            },
            (_, value) => direct(&value, self.to).ok_or_else(|| self.out_of_range(&value)),
        }
    }

    /// The conversions between columns of fixed-size values.
    fn whole_column(&self, column: &ArrayRef, rejects: &mut Vec<Reject>) -> Option<ArrayRef> {
        let nulls = column.nulls().cloned();
        let integers: Int64Array = match (self.from, self.to) {
            (Type::BigNumber, _) | (_, Type::BigNumber) => return None,
            (Type::Number, Type::Boolean) => {
                return Some(Arc::new(BooleanArray::from_unary(column.as_primitive::<Float64Type>(), is_true)));
            }
            (Type::Number, Type::Integer) => self.checked(column.as_primitive(), round_to_integer, rejects),
            (Type::Number, _) => self.checked(column.as_primitive(), cut_to_integer, rejects),
            (Type::Boolean, _) => Int64Array::new(column.as_boolean().values().iter().map(i64::from).collect(), nulls),
            (Type::Date, _) => column.as_primitive::<TimestampMillisecondType>().reinterpret_cast(),
            (Type::Timestamp, _) => column.as_primitive::<Decimal128Type>().unary(|nanos| split_nanos(nanos).0),
            _ => column.as_primitive::<Int64Type>().clone(),
        };
        Some(match self.to {
            Type::Number => Arc::new(integers.unary::<_, Float64Type>(|value| value as f64)),
            Type::Boolean => Arc::new(BooleanArray::from_unary(&integers, |value| value != 0)),
            Type::Date => columns::dates(integers.reinterpret_cast::<TimestampMillisecondType>()),
            Type::Timestamp if self.from == Type::Date => {
                columns::timestamps(integers.unary::<_, Decimal128Type>(nanos_of))
            }
            Type::Timestamp => columns::timestamps(integers.unary::<_, Decimal128Type>(i128::from)),
            _ => Arc::new(integers),
        })
    }

    fn checked<T: ArrowPrimitiveType>(
        &self,
        numbers: &Float64Array,
        convert: impl Fn(f64) -> Option<T::Native>,
        rejects: &mut Vec<Reject>,
    ) -> PrimitiveArray<T> {
        let mut failed = Vec::new();
        let convert = |(row, &number): (usize, &f64)| {
            convert(number).unwrap_or_else(|| {
                failed.extend(numbers.is_valid(row).then_some(row));
                T::Native::default()
            })
        };
        let values = numbers.values().iter().enumerate().map(convert).collect();
        let reject = |&row: &usize| Reject { row, error: self.out_of_range(&Value::Number(numbers.value(row))) };
        rejects.extend(failed.iter().map(reject));
        PrimitiveArray::new(
            values,
            NullBuffer::union(numbers.nulls(), columns::nulls_at(numbers.len(), &failed).as_ref()),
        )
    }

    fn out_of_range(&self, value: &Value) -> Error {
        let text = match value {
            Value::Number(number) => format!("{number}"),
            Value::BigNumber(big) => stored_text(big),
            other => format!("{other:?}"),
        };
        let error = Error::new(format!("the {} is out of the range of the type {}", self.from, self.to));
        error.with_field(&self.name).with_value(text).with_help(format!("keep the field as a {}", self.from))
    }
}

/// `None` if the value is out of range. As in Kettle, a number stands for a Timestamp's nanoseconds, though a Timestamp
/// gives milliseconds.
fn direct(value: &Value, to: Type) -> Option<Value> {
    let integer = match (value, to) {
        (Value::Number(number), Type::Boolean) => return Some(Value::Boolean(is_true(*number))),
        (Value::Number(number), Type::BigNumber) => return big_number_of(*number).map(Value::BigNumber),
        (Value::Number(number), Type::Integer) => round_to_integer(*number)?,
        (Value::Number(number), _) => cut_to_integer(*number)?,
        (Value::BigNumber(big), Type::Boolean) => return Some(Value::Boolean(!big.is_zero())),
        (Value::BigNumber(big), Type::Number) => return Some(Value::Number(number_of(big))),
        (Value::BigNumber(big), _) => big.with_scale_round(0, RoundingMode::Down).to_i64()?,
        (Value::Date(millis), Type::Timestamp) => return Some(Value::Timestamp(nanos_of(*millis))),
        (Value::Integer(integer) | Value::Date(integer), _) => *integer,
        (Value::Timestamp(nanos), _) => split_nanos(*nanos).0,
        (Value::Boolean(flag), _) => (*flag).into(),
        (Value::Null | Value::String(_) | Value::Binary(_), _) => return None,
    };
    Some(match to {
        Type::Integer => Value::Integer(integer),
        Type::Number => Value::Number(integer as f64),
        Type::BigNumber => Value::BigNumber(integer.into()),
        Type::Boolean => Value::Boolean(integer != 0),
        Type::Date => Value::Date(integer),
        Type::Timestamp => Value::Timestamp(integer.into()),
        Type::String | Type::Binary => return None,
    })
}

/// A Number loses its fraction before it is compared with zero.
fn is_true(number: f64) -> bool {
    number.abs() >= 1.0
}

#[inline]
fn cut_to_integer(number: f64) -> Option<i64> {
    (i64::MIN as f64..-(i64::MIN as f64)).contains(&number).then_some(number as i64)
}

/// The nearest Integer, with a half going up: 2.5 is 3 and -1.5 is -1. `None` if there is none in range.
#[inline]
pub fn round_to_integer(number: f64) -> Option<i64> {
    let cut = cut_to_integer(number)?;
    let fraction = number - cut as f64;
    Some(cut + i64::from(fraction >= 0.5) - i64::from(fraction < -0.5))
}

/// The shortest digits that give the same Number, with Java's scale: 3 is `3.0`. `None` if it is not finite.
pub fn big_number_of(number: f64) -> Option<BigDecimal> {
    // No two decimals of up to 15 digits are the same Number, so the first that fits is the shortest.
    for places in (1..=6).filter(|_| (1e-3..1e7).contains(&number.abs())) {
        let digits = (number * POWERS[places]).round();
        if digits / POWERS[places] == number {
            return Some(BigDecimal::new((digits as i64).into(), places as i64));
        }
    }
    let mut text = Vec::new();
    super::java_double(number, &mut text);
    parse_big_number(str::from_utf8(&text).ok()?)
}

/// The nearest Number.
pub fn number_of(big: &BigDecimal) -> f64 {
    // A division rounds once if a Number holds both sides exactly.
    let (digits, scale) = big.as_bigint_and_scale();
    let power = usize::try_from(scale).ok().and_then(|scale| POWERS.get(scale));
    match digits.to_i64().filter(|digits| digits.unsigned_abs() < 1 << 53).zip(power) {
        Some((digits, power)) => digits as f64 / power,
        None => big.to_scientific_notation().parse().unwrap_or(f64::NAN),
    }
}
