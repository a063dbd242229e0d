//! From the rows that the server sends to columns.

use samovar_plugin_api::{Error, Fields, Result, Type};
use samovar_sql::results::Building;
use samovar_toolkit::calendar::{MILLIS_PER_DAY, Zone, nanos_of};

use crate::message::{Body, garbled};
use crate::numeric::Numeric;
use crate::types::{Column, EPOCH, Native};

pub struct Decoder<'a> {
    fields: &'a Fields,
    /// The binary form of each column, or none if it comes as text.
    forms: Vec<Option<Native>>,
    zone: Zone,
    scratch: String,
}

/// The form in which a column is asked for.
pub fn form(column: &Column) -> Option<Native> {
    Native::of(column.oid).filter(|_| column.field().kind != Type::String)
}

pub fn changed() -> Error {
    Error::new("the query no longer has the columns that it had when it was planned")
}

impl<'a> Decoder<'a> {
    pub fn new(columns: &[Column], fields: &'a Fields) -> Result<Self> {
        if !columns.iter().map(|column| column.field().kind).eq(fields.iter().map(|field| field.kind)) {
            return Err(changed());
        }
        Ok(Self { fields, forms: columns.iter().map(form).collect(), zone: Zone::process(), scratch: String::new() })
    }

    #[inline]
    pub fn row(&mut self, mut row: Body, columns: &mut [Building]) -> Result<()> {
        if row.count()? != columns.len() {
            return Err(changed());
        }
        for (index, column) in columns.iter_mut().enumerate() {
            match row.value()? {
                Some(value) => self.push(self.forms[index], value, column).ok_or_else(|| self.unfit(index, value))?,
                None => column.push_null(),
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn push(&mut self, form: Option<Native>, value: &[u8], column: &mut Building) -> Option<()> {
        let int4 = || value.try_into().ok().map(i32::from_be_bytes);
        let int8 = || value.try_into().ok().map(i64::from_be_bytes);
        match (column, form) {
            (Building::Text(out), None) => out.push(simdutf8::basic::from_utf8(value).ok()?),
            (Building::Text(out), _) => out.push(Numeric::new(value)?.text(&mut self.scratch)?),
            (Building::Integer(out), form) => out.append_value(match form? {
                Native::Int2 => i16::from_be_bytes(value.try_into().ok()?).into(),
                Native::Int4 => int4()?.into(),
                Native::Int8 => int8()?,
                _ => Numeric::new(value)?.integer()?,
            }),
            (Building::Number(out), form) => out.append_value(match form? {
                // By its shortest digits, so that 0.1 stays 0.1.
                Native::Float4 => ryu::Buffer::new().format(f32::from_be_bytes(value.try_into().ok()?)).parse().ok()?,
                Native::Float8 => f64::from_be_bytes(value.try_into().ok()?),
                _ => Numeric::new(value)?.float(&mut self.scratch)?,
            }),
            (Building::Boolean(out), _) => out.append_value(value != [0]),
            (Building::Binary(out), _) => out.append_value(value),
            (Building::Date(out), form) => out.append_value(self.zone.to_instant(match form? {
                Native::Date => {
                    i64::from(int4().filter(|days| ![i32::MIN, i32::MAX].contains(days))?) * MILLIS_PER_DAY + EPOCH
                }
                _ => int8().filter(|micros| micros % 1000 == 0)? / 1000,
            })),
            (Building::Timestamp(out), form) => {
                let micros = int8().filter(|micros| ![i64::MIN, i64::MAX].contains(micros))?;
                let millis = micros.div_euclid(1000) + EPOCH;
                let instant = if form? == Native::Timestamp { self.zone.to_instant(millis) } else { millis };
                out.append_value(nanos_of(instant) + i128::from(micros.rem_euclid(1000) * 1000));
            }
        }
        Some(())
    }

    #[cold]
    fn unfit(&self, index: usize, value: &[u8]) -> Error {
        let field = &self.fields[index];
        let (text, help) = match (self.forms[index], value) {
            (Some(Native::Date | Native::Timestamp | Native::Timestamptz), [first, ..]) => {
                (if *first < 0x80 { "infinity" } else { "-infinity" }.to_owned(), "replace it with `nullif`")
            }
            (Some(Native::Time), _) if let Ok(micros) = value.try_into().map(u64::from_be_bytes) => {
                let (seconds, fraction) = (micros / 1_000_000, micros % 1_000_000);
                let text = format!("{:02}:{:02}:{:02}.{fraction:06}", seconds / 3600, seconds / 60 % 60, seconds % 60);
                (text, "cast the column to `time(3)`")
            }
            (Some(Native::Numeric), _) if let Some(special) = Numeric::new(value).and_then(Numeric::special) => {
                (special.to_string().replace("inf", "Infinity"), "cast the column to `double precision`")
            }
            (None, _) => return Error::new("the server sent text that is not UTF-8").with_field(&field.name),
            _ => return garbled(),
        };
        Error::new(format!("a field of the type {} cannot hold this value", field.kind))
            .with_field(&field.name)
            .with_value(text)
            .with_help(format!("in the query, {help}, or read it as text"))
    }
}
