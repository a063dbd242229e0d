//! From columns to arrays of parameters.

use std::ops::Range;

use odbc_api::sys::{CDataType as C, ParamType, SqlDataType as Sql};
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::{Decimal128Type, Float64Type, Int64Type, TimestampMillisecondType};
use samovar_plugin_api::arrow::array::{Array, ArrayRef};
use samovar_plugin_api::{Batch, Error, Field, Fields, Result, Type};
use samovar_toolkit::calendar::{Zone, civil_from_days, nanos_of, split_day, split_nanos};
use samovar_toolkit::values::parse_big_number;

use crate::buffer::Buffer;
use crate::product::Product;

/// Each cell is as wide as the longest value, so one long value must make the array short.
const ARRAY_BYTES: usize = 8 << 20;
/// The characters or bytes that a procedure can give back in an argument.
pub const OUTPUT_ROOM: usize = 4000;

pub struct Parameter {
    pub values: Buffer,
    pub direction: ParamType,
    pub sql_type: Sql,
    pub size: usize,
    pub digits: i16,
}

/// Columns that are to be bound.
pub struct Given {
    pub columns: Vec<(Field, ArrayRef)>,
    pub len: usize,
    pub product: Product,
    /// The characters or bytes that a cell has room for at least.
    pub room: usize,
    zone: Zone,
}

impl Given {
    pub fn new(fields: &Fields, batch: &Batch, product: Product) -> Result<Self> {
        let column = |(index, field): (usize, &Field)| Ok((field.clone(), batch.column(index)?.clone()));
        let columns = fields.iter().enumerate().map(column).collect::<Result<_>>()?;
        Ok(Self { columns, len: batch.len, product, room: 0, zone: Zone::process() })
    }

    /// Cuts the rows into arrays of at most `most`.
    pub fn pieces(&self, most: usize) -> impl Iterator<Item = Range<usize>> {
        let (mut start, most) = (0, if self.columns.is_empty() { 1 } else { most });
        std::iter::from_fn(move || {
            let mut rows = start..self.len.min(start + most);
            let width =
                |rows: &Range<usize>| self.columns.iter().map(|(_, column)| 2 * longest(column, rows)).sum::<usize>();
            while rows.len() > 1 && rows.len() * width(&rows) > ARRAY_BYTES {
                rows.end = start + rows.len() / 2;
            }
            start = rows.end;
            (!rows.is_empty()).then_some(rows)
        })
    }

    /// The row of a refusal counts from the start of the batch.
    pub fn parameters(&self, rows: Range<usize>) -> Result<Vec<Parameter>> {
        let parameter = |(field, column): &(Field, ArrayRef)| {
            self.parameter(field.kind, &column.slice(rows.start, rows.len()))
                .map_err(|(row, cause)| Error::refusal(cause).with_field(&field.name).with_row(rows.start + row))
        };
        self.columns.iter().map(parameter).collect()
    }

    fn parameter(&self, kind: Type, column: &ArrayRef) -> Result<Parameter, (usize, &'static str)> {
        let (product, rows) = (self.product, column.len());
        let longest = longest(column, &(0..rows)).max(self.room);
        Ok(match kind {
            Type::String => {
                let texts = column.as_string_view();
                if product == Product::Sqlite {
                    return Ok(filled(Buffer::new(C::Char, longest, rows), Sql::VARCHAR, texts.iter()));
                }
                let mut values = Buffer::new(C::WChar, 2 * longest, rows);
                for (row, text) in present(texts) {
                    // The driver would end the text there.
                    if product == Product::Postgres && text.contains('\0') {
                        return Err((row, "PostgreSQL's text cannot hold a zero byte"));
                    }
                    values.set_wide(row, text);
                }
                let units = values.lengths.iter().map(|bytes| *bytes.max(&0) as usize / 2).max().unwrap_or(0);
                self.varying(values, units.max(self.room), [Sql::EXT_W_VARCHAR, Sql::EXT_W_LONG_VARCHAR])
            }
            Type::Binary => {
                let values =
                    filled(Buffer::new(C::Binary, longest, rows), Sql::EXT_VAR_BINARY, column.as_binary_view());
                self.varying(values.values, longest, [Sql::EXT_VAR_BINARY, Sql::EXT_LONG_VAR_BINARY])
            }
            Type::BigNumber => {
                let plain = |text: &'_ str| parse_big_number(text).map(|value| value.to_plain_string());
                let has_exponent = |text: &str| text.contains(['e', 'E']);
                match column.as_string_view() {
                    texts if present(texts).any(|(_, text)| has_exponent(text)) => {
                        self.decimals(&texts.iter().map(|text| plain(text?)).collect::<Vec<_>>())
                    }
                    texts => self.decimals(&texts.iter().collect::<Vec<_>>()),
                }
            }
            // Oracle's driver has no 64-bit integers.
            Type::Integer if product == Product::Oracle => {
                let mut values = Buffer::new(C::Char, 20, rows);
                present(column.as_primitive::<Int64Type>())
                    .for_each(|(row, value)| values.set(row, itoa::Buffer::new().format(value).as_bytes()));
                Parameter { size: 19, ..input(values, Sql::DECIMAL) }
            }
            Type::Integer => {
                let values = column.as_primitive::<Int64Type>().iter().map(|value| value.map(i64::to_ne_bytes));
                Parameter { size: 19, ..filled(Buffer::new(C::SBigInt, 0, rows), Sql::EXT_BIG_INT, values) }
            }
            Type::Number => {
                let numbers = column.as_primitive::<Float64Type>();
                let is_unfit = |value: f64| match product {
                    Product::Postgres | Product::Oracle => false,
                    Product::Sqlite => value.is_nan(),
                    _ => !value.is_finite(),
                };
                if let Some((row, _)) = present(numbers).find(|(_, value)| is_unfit(*value)) {
                    return Err((row, "the database has no NaN or infinity"));
                }
                let values = numbers.iter().map(|value| value.map(f64::to_ne_bytes));
                Parameter { size: 15, ..filled(Buffer::new(C::Double, 0, rows), Sql::DOUBLE, values) }
            }
            Type::Boolean => {
                let values = column.as_boolean().iter().map(|on| on.map(|on| [u8::from(on)]));
                filled(Buffer::new(C::Bit, 0, rows), Sql::EXT_BIT, values)
            }
            Type::Date => {
                let dates = column.as_primitive::<TimestampMillisecondType>();
                self.instants(dates.iter().map(|date| date.map(nanos_of)), rows, 3)?
            }
            Type::Timestamp => {
                self.instants(column.as_primitive::<Decimal128Type>(), rows, product.fraction_digits())?
            }
        })
    }

    /// Text or bytes, as the `short` or the `long` type.
    fn varying(&self, values: Buffer, longest: usize, [short, long]: [Sql; 2]) -> Parameter {
        let (sql_type, size) = match self.product {
            // One size lets the server keep one plan, and 0 is `max`.
            Product::SqlServer => (short, if longest <= 4000 { 4000 } else { 0 }),
            Product::Postgres | Product::Sqlite => (short, longest.max(1)),
            _ => (if longest <= self.room.max(2000) { short } else { long }, longest.max(1)),
        };
        Parameter { size, ..input(values, sql_type) }
    }

    /// As a decimal type that holds them all, or else as text for the server to convert.
    fn decimals(&self, texts: &[Option<impl AsRef<str>>]) -> Parameter {
        let texts = || texts.iter().map(|text| text.as_ref().map(AsRef::as_ref));
        let (whole, scale) = texts().flatten().fold((1, 0), |(whole, scale), text: &str| {
            let (before, after) = text.split_once('.').unwrap_or((text, ""));
            (before.trim_start_matches('-').len().max(whole), after.len().max(scale))
        });
        let values = Buffer::new(C::Char, (whole + scale + 2).max(self.room), texts().len());
        let most = match self.product {
            Product::SqlServer | Product::Oracle => 38,
            Product::Db2 | Product::Standard => 31,
            Product::Postgres | Product::Sqlite => 0,
        };
        // What comes back from a procedure has a scale that nobody knows yet.
        match whole + scale <= most && self.room == 0 {
            true => Parameter { size: most, digits: scale as i16, ..filled(values, Sql::DECIMAL, texts()) },
            false => filled(values, Sql::VARCHAR, texts()),
        }
    }

    /// Nanoseconds as wall-clock times with `digits` of a second.
    fn instants(
        &self,
        instants: impl IntoIterator<Item = Option<i128>>,
        rows: usize,
        digits: u32,
    ) -> Result<Parameter, (usize, &'static str)> {
        // SQLite's driver would keep only milliseconds.
        let as_text = self.product == Product::Sqlite;
        let mut values = Buffer::new(if as_text { C::Char } else { C::TypeTimestamp }, 29, rows);
        for (row, instant) in present(instants) {
            let (millis, nanos) = split_nanos(instant);
            let (days, time) = split_day(self.zone.to_local(millis));
            let (year, month, day) = civil_from_days(days);
            if !(1..=9999).contains(&year) {
                return Err((row, "ODBC has only the years 1 to 9999"));
            }
            let (hour, minute, second) = (time / 3_600_000, time / 60_000 % 60, time / 1000 % 60);
            let fraction = time % 1000 * 1_000_000 + nanos;
            if as_text {
                let text = format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{fraction:09}");
                values.set(row, &text.as_bytes()[..if fraction == 0 { 19 } else { 20 + digits as usize }]);
            } else {
                let [low, high]: [u16; 2] = bytemuck::cast(fraction - fraction % 10u32.pow(9 - digits));
                let parts =
                    [year as u16, month as u16, day as u16, hour as u16, minute as u16, second as u16, low, high];
                values.set(row, bytemuck::cast_slice(&parts));
            }
        }
        let sql_type = if as_text { Sql::VARCHAR } else { Sql::TIMESTAMP };
        Ok(Parameter { size: 20 + digits as usize, digits: digits as i16, ..input(values, sql_type) })
    }
}

fn input(values: Buffer, sql_type: Sql) -> Parameter {
    Parameter { size: values.room(), digits: 0, direction: ParamType::Input, sql_type, values }
}

fn filled(mut buffer: Buffer, sql_type: Sql, values: impl IntoIterator<Item = Option<impl AsRef<[u8]>>>) -> Parameter {
    present(values).for_each(|(row, value)| buffer.set(row, value.as_ref()));
    input(buffer, sql_type)
}

fn present<T>(values: impl IntoIterator<Item = Option<T>>) -> impl Iterator<Item = (usize, T)> {
    values.into_iter().enumerate().filter_map(|(row, value)| Some((row, value?)))
}

/// The bytes of the longest text or binary value.
fn longest(column: &ArrayRef, rows: &Range<usize>) -> usize {
    let views = column.as_string_view_opt().map(|texts| texts.views());
    let Some(views) = views.or(column.as_binary_view_opt().map(|values| values.views())) else { return 0 };
    rows.clone().filter(|row| column.is_valid(*row)).map(|row| views[row] as u32 as usize).max().unwrap_or(0)
}
