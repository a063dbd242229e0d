//! The server's types whose binary form the driver knows, and the fields that columns become.

use samovar_plugin_api::{Field, Format, Result, Type};
use samovar_sql::results::decimal_field;

use crate::message::{Body, Oid};

/// Dates and times count from 2000, which is this many milliseconds after 1970.
pub const EPOCH: i64 = 946_684_800_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Native {
    Bool,
    Bytea,
    Int2,
    Int4,
    Int8,
    Float4,
    Float8,
    Numeric,
    Text,
    Varchar,
    Char,
    Json,
    Jsonb,
    Uuid,
    Date,
    Time,
    Timestamp,
    Timestamptz,
}

/// In the order of the enum, each with its oid and that of its array.
const NATIVES: [(Native, Oid, Oid); 18] = [
    (Native::Bool, 16, 1000),
    (Native::Bytea, 17, 1001),
    (Native::Int2, 21, 1005),
    (Native::Int4, 23, 1007),
    (Native::Int8, 20, 1016),
    (Native::Float4, 700, 1021),
    (Native::Float8, 701, 1022),
    (Native::Numeric, 1700, 1231),
    (Native::Text, 25, 1009),
    (Native::Varchar, 1043, 1015),
    (Native::Char, 1042, 1014),
    (Native::Json, 114, 199),
    (Native::Jsonb, 3802, 3807),
    (Native::Uuid, 2950, 2951),
    (Native::Date, 1082, 1182),
    (Native::Time, 1083, 1183),
    (Native::Timestamp, 1114, 1115),
    (Native::Timestamptz, 1184, 1185),
];

impl Native {
    pub fn of(oid: Oid) -> Option<Self> {
        NATIVES.iter().find(|(_, own, _)| *own == oid).map(|(native, ..)| *native)
    }

    /// What a field is sent as when nothing else is known.
    pub fn natural(kind: Type) -> Self {
        match kind {
            Type::String => Self::Varchar,
            Type::Integer => Self::Int8,
            Type::Number => Self::Float8,
            Type::BigNumber => Self::Numeric,
            Type::Boolean => Self::Bool,
            Type::Date | Type::Timestamp => Self::Timestamptz,
            Type::Binary => Self::Bytea,
        }
    }

    pub fn oid(self) -> Oid {
        NATIVES[self as usize].1
    }

    pub fn array_oid(self) -> Oid {
        NATIVES[self as usize].2
    }
}

/// A column of a result or a table. A domain counts as its base type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    pub name: String,
    pub oid: Oid,
    /// The size in the type's brackets, as the server packs it.
    pub modifier: i32,
}

impl Column {
    pub fn all(mut description: Body) -> Result<Vec<Self>> {
        let count = description.count()?;
        let column = |_| {
            let (name, _table_and_place) = (description.text()?, description.array::<6>()?);
            let (oid, _size) = (description.number()?, description.count()?);
            let (modifier, _format) = (description.number()?.cast_signed(), description.count()?);
            Ok(Self { name, oid, modifier })
        };
        (0..count).map(column).collect()
    }

    pub fn field(&self) -> Field {
        let size = u32::try_from(self.modifier).ok().and_then(|modifier| modifier.checked_sub(4));
        let (kind, length) = match (Native::of(self.oid), size) {
            (Some(Native::Numeric), Some(size)) => {
                // The scale has eleven bits and a sign, and may exceed the digits.
                let (digits, scale) = (size >> 16, ((size & 0x7FF) ^ 0x400).cast_signed() - 0x400);
                return match u32::try_from(scale) {
                    Ok(scale) => decimal_field(&self.name, digits.max(scale), scale),
                    Err(_) => decimal_field(&self.name, digits + scale.unsigned_abs(), 0),
                };
            }
            (Some(Native::Numeric), None) => (Type::BigNumber, None),
            (Some(Native::Int2), _) => (Type::Integer, Some(4)),
            (Some(Native::Int4), _) => (Type::Integer, Some(9)),
            (Some(Native::Int8), _) => (Type::Integer, Some(15)),
            (Some(Native::Float4 | Native::Float8), _) => (Type::Number, None),
            (Some(Native::Bool), _) => (Type::Boolean, None),
            (Some(Native::Bytea), _) => (Type::Binary, None),
            (Some(Native::Date | Native::Time), _) => (Type::Date, None),
            (Some(Native::Timestamp | Native::Timestamptz), _) => (Type::Timestamp, None),
            (Some(Native::Varchar | Native::Char), size) => (Type::String, size),
            _ => (Type::String, None),
        };
        let precision = (kind == Type::Integer).then_some(0);
        Field::new(&self.name, kind).with_format(Format { length, precision, ..Format::default() })
    }
}
