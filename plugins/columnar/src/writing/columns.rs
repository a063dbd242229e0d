//! From a field to the column that stores it. A value that the column cannot hold is rejected, never cut.

use std::sync::Arc;

use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::*;
use samovar_plugin_api::arrow::array::{ArrayRef, PrimitiveArray};
use samovar_plugin_api::arrow::schema::{DataType, TimeUnit};
use samovar_plugin_api::{Batch, Column, Error, Field, Reject, Result, Type};
use samovar_toolkit::calendar::{NANOS_PER_MILLI, Zone, split_day, split_nanos};
use samovar_toolkit::values::{Formatter, Value};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::decimals::Decimal;

/// A field that is written.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct OutputColumn {
    /// The name of the field.
    #[schemars(extend("format" = "field"))]
    pub name: String,
    /// The name of the column, if it is not the field's.
    #[serde(default)]
    rename: Option<String>,
    /// What a Date or a Timestamp is counted in. Without it, a Date has milliseconds and a Timestamp microseconds.
    #[serde(default)]
    unit: Option<Unit>,
    /// Store what the clocks of the field's time zone show, as a timestamp without a zone.
    #[serde(default)]
    wall_clock: bool,
    /// Store a number as a decimal of this many digits in all. A BigNumber's own is the default, and else 38.
    #[serde(default)]
    length: Option<u32>,
    /// Store a number as a decimal with this many digits after the point. A BigNumber's own is the default.
    #[serde(default)]
    precision: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Unit {
    /// A day of the calendar, in the field's time zone. The value must be its start.
    Day,
    Millisecond,
    Microsecond,
    /// It holds the years from 1678 to 2261.
    Nanosecond,
}

pub struct Storing {
    pub name: String,
    column: Column,
    way: Way,
}

enum Way {
    Same,
    Decimal(Decimal),
    Day(Zone),
    /// With the zone whose clocks are read, if it is no instant that is stored.
    Timestamp(TimeUnit, Option<Zone>),
}

/// Why a value does not fit, and what to do about it.
pub type Misfit = (&'static str, &'static str);

impl Storing {
    pub fn new(column: Column, asked: &OutputColumn) -> Result<Self> {
        let Field { name, kind, format, .. } = &column.field;
        let refuse =
            |options: &str| Err(Error::new(format!("{options} do not apply to the type {kind}")).with_field(name));
        let has_size = asked.length.or(asked.precision).is_some();
        let zone = || Zone::named_or_process(format.time_zone.as_deref());
        let way = match kind {
            _ if has_size && !kind.is_numeric() => return refuse("`length` and `precision`"),
            Type::Date | Type::Timestamp => {
                let clock = asked.wall_clock.then(zone).transpose()?;
                match asked.unit.unwrap_or(if *kind == Type::Date { Unit::Millisecond } else { Unit::Microsecond }) {
                    Unit::Day => Way::Day(zone()?),
                    Unit::Millisecond => Way::Timestamp(TimeUnit::Millisecond, clock),
                    Unit::Microsecond => Way::Timestamp(TimeUnit::Microsecond, clock),
                    Unit::Nanosecond => Way::Timestamp(TimeUnit::Nanosecond, clock),
                }
            }
            _ if asked.unit.is_some() || asked.wall_clock => return refuse("`unit` and `wall-clock`"),
            _ if has_size => {
                let own = |size: Option<u32>| size.filter(|_| *kind == Type::BigNumber);
                let decimal = Decimal::new(
                    asked.length.or(own(format.length)),
                    asked.precision.or(own(format.precision)).unwrap_or(0),
                );
                let error =
                    || Error::new("a decimal has a `length` of 1 to 76, and no greater `precision`").with_field(name);
                Way::Decimal(decimal.ok_or_else(error)?)
            }
            Type::BigNumber => {
                format.precision.and_then(|scale| Decimal::new(format.length, scale)).map_or(Way::Same, Way::Decimal)
            }
            _ => Way::Same,
        };
        Ok(Self { name: asked.rename.clone().unwrap_or_else(|| name.clone()), column, way })
    }

    pub fn is_big_number_text(&self) -> bool {
        matches!((&self.way, self.column.field.kind), (Way::Same, Type::BigNumber))
    }

    pub fn data_type(&self) -> DataType {
        match &self.way {
            Way::Same => self.column.field.kind.storage(),
            Way::Decimal(decimal) => decimal.data_type(),
            Way::Day(_) => DataType::Date32,
            Way::Timestamp(unit, clock) => DataType::Timestamp(*unit, clock.is_none().then(|| "UTC".into())),
        }
    }

    pub fn stored(&self, batch: &Batch, rejects: &mut Vec<Reject>) -> Result<ArrayRef> {
        let (column, field, mut misfits) = (batch.column(self.column.index)?, &self.column.field, Vec::new());
        let stored = match &self.way {
            Way::Same => column.clone(),
            Way::Timestamp(TimeUnit::Millisecond, None) if field.kind == Type::Date => column.clone(),
            Way::Decimal(decimal) => decimal.column(column, field.kind, &mut misfits),
            Way::Day(zone) => {
                self.instants::<Date32Type>(column, &mut misfits, |millis, nanos| day(millis, nanos, zone))
            }
            Way::Timestamp(unit, clock) => {
                let shown = |millis| clock.as_ref().map_or(millis, |zone| zone.to_local(millis));
                let misfits = &mut misfits;
                match unit {
                    TimeUnit::Nanosecond => {
                        self.instants::<TimestampNanosecondType>(column, misfits, |ms, ns| count(shown(ms), ns, 1))
                    }
                    TimeUnit::Microsecond => {
                        self.instants::<TimestampMicrosecondType>(column, misfits, |ms, ns| count(shown(ms), ns, 1000))
                    }
                    _ => self.instants::<TimestampMillisecondType>(column, misfits, |ms, ns| {
                        count(shown(ms), ns, 1_000_000)
                    }),
                }
            }
        };
        if !misfits.is_empty() {
            // The field's own mask may hide just the part that does not fit.
            let format = samovar_plugin_api::Format { time_zone: field.format.time_zone.clone(), ..<_>::default() };
            let formatter = Formatter::new(&field.clone().with_format(format))?;
            rejects.extend(misfits.into_iter().map(|(row, (cause, help))| {
                let value = match Value::at(column, field.kind, row) {
                    Value::Number(number) => number.to_string(),
                    Value::BigNumber(_) => column.as_string_view().value(row).to_owned(),
                    other => formatter.text(&other),
                };
                Reject { row, error: Error::new(cause).with_field(&field.name).with_value(value).with_help(help) }
            }));
        }
        Ok(stored)
    }

    /// `fit` takes milliseconds, and the nanoseconds past them.
    fn instants<T: ArrowPrimitiveType>(
        &self,
        column: &ArrayRef,
        misfits: &mut Vec<(usize, Misfit)>,
        fit: impl Fn(i64, u32) -> Result<T::Native, Misfit>,
    ) -> ArrayRef {
        match column.as_primitive_opt::<TimestampMillisecondType>() {
            Some(dates) => fitted::<T, _>(column, dates, self.data_type(), misfits, |millis| fit(millis, 0)),
            None => {
                fitted::<T, _>(column, column.as_primitive::<Decimal128Type>(), self.data_type(), misfits, |nanos| {
                    let (millis, past) = split_nanos(nanos);
                    fit(millis, past)
                })
            }
        }
    }
}

/// The column of what `fit` makes of each of the `values` of `column`.
#[inline]
pub fn fitted<T: ArrowPrimitiveType, V>(
    column: &ArrayRef,
    values: impl IntoIterator<Item = Option<V>>,
    data_type: DataType,
    misfits: &mut Vec<(usize, Misfit)>,
    fit: impl Fn(V) -> Result<T::Native, Misfit>,
) -> ArrayRef {
    let fit = |(row, value): (usize, Option<V>)| {
        value.and_then(|value| fit(value).map_err(|misfit| misfits.push((row, misfit))).ok()).unwrap_or_default()
    };
    let values: Vec<T::Native> = values.into_iter().enumerate().map(fit).collect();
    Arc::new(PrimitiveArray::<T>::new(values.into(), column.nulls().cloned()).with_data_type(data_type))
}

const TOO_FAR: Misfit = ("the date is too far from 1970 for its column", "give the field a coarser `unit` in `fields`");

#[inline]
fn day(millis: i64, nanos: u32, zone: &Zone) -> Result<i32, Misfit> {
    let local = zone.to_local(millis);
    let (day, time) = split_day(local);
    // Where the clocks skip midnight, the day starts later.
    if nanos != 0 || (time != 0 && zone.to_instant(local - i64::from(time)) != millis) {
        return Err((
            "the date has a time of day, which a column of days cannot hold",
            "leave out `unit`, or take the time off first",
        ));
    }
    day.try_into().map_err(|_| TOO_FAR)
}

/// `unit` is in nanoseconds.
#[inline(always)]
fn count(millis: i64, nanos: u32, unit: u32) -> Result<i64, Misfit> {
    if !nanos.is_multiple_of(unit) {
        return Err((
            "the time is finer than the unit of its column",
            "give the field `unit = \"nanosecond\"` in `fields`",
        ));
    }
    let count = i128::from(millis) * i128::from(NANOS_PER_MILLI / i64::from(unit)) + i128::from(nanos / unit);
    count.try_into().map_err(|_| TOO_FAR)
}
