//! The type of a column, from a result or from its declaration, and the field that it is read as.

use mysql::Column;
use mysql::consts::{ColumnFlags, ColumnType};
use samovar_plugin_api::{Field, Format, Type};
use samovar_sql::results::decimal_field;

use crate::settings::{Settings, Tinyint1};

const BINARY_CHARSET: u16 = 63;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shape {
    Tinyint1,
    /// With the length that its field gets.
    Integer(u32),
    UnsignedBigint,
    /// With its digits and its scale.
    Decimal(u32, u32),
    Float,
    Double,
    Bit(u32),
    Date,
    Time,
    Year,
    Datetime,
    Timestamp,
    Text(Option<u32>),
    Binary,
    /// Nothing is known of the column.
    #[default]
    Unknown,
}

impl Shape {
    pub fn of_result(column: &Column) -> Self {
        use ColumnType::*;
        let (length, unsigned) = (column.column_length(), column.flags().contains(ColumnFlags::UNSIGNED_FLAG));
        match column.column_type() {
            MYSQL_TYPE_TINY if length == 1 => Self::Tinyint1,
            MYSQL_TYPE_TINY => Self::Integer(2),
            MYSQL_TYPE_SHORT => Self::Integer(4),
            MYSQL_TYPE_INT24 | MYSQL_TYPE_LONG => Self::Integer(9),
            MYSQL_TYPE_LONGLONG if unsigned => Self::UnsignedBigint,
            MYSQL_TYPE_LONGLONG => Self::Integer(15),
            MYSQL_TYPE_DECIMAL | MYSQL_TYPE_NEWDECIMAL => {
                let scale = u32::from(column.decimals());
                Self::Decimal(length.saturating_sub(u32::from(scale > 0) + u32::from(!unsigned)), scale)
            }
            MYSQL_TYPE_FLOAT => Self::Float,
            MYSQL_TYPE_DOUBLE => Self::Double,
            MYSQL_TYPE_BIT => Self::Bit(length),
            MYSQL_TYPE_DATE | MYSQL_TYPE_NEWDATE => Self::Date,
            MYSQL_TYPE_TIME | MYSQL_TYPE_TIME2 => Self::Time,
            MYSQL_TYPE_YEAR => Self::Year,
            MYSQL_TYPE_DATETIME | MYSQL_TYPE_DATETIME2 => Self::Datetime,
            MYSQL_TYPE_TIMESTAMP | MYSQL_TYPE_TIMESTAMP2 => Self::Timestamp,
            MYSQL_TYPE_JSON | MYSQL_TYPE_NULL => Self::Text(None),
            _ if column.character_set() == BINARY_CHARSET => Self::Binary,
            // The length is in bytes of utf8mb4.
            MYSQL_TYPE_VARCHAR | MYSQL_TYPE_VAR_STRING | MYSQL_TYPE_STRING if length >= 4 => {
                Self::Text(Some(length / 4))
            }
            _ => Self::Text(None),
        }
    }

    /// From a type as `SHOW COLUMNS` spells it, which also a user who may only insert can see.
    pub fn declared(declared: &str) -> Self {
        let mut words = declared.split(['(', ',', ')', ' ']);
        let word = words.next().unwrap_or_default();
        let mut sizes = words.map_while(|size| size.parse().ok());
        match (word, sizes.next()) {
            ("tinyint", Some(1)) => Self::Tinyint1,
            ("tinyint", _) => Self::Integer(2),
            ("smallint", _) => Self::Integer(4),
            ("mediumint" | "int", _) => Self::Integer(9),
            ("bigint", _) if declared.contains("unsigned") => Self::UnsignedBigint,
            ("bigint", _) => Self::Integer(15),
            ("decimal", Some(digits)) => Self::Decimal(digits, sizes.next().unwrap_or(0)),
            ("float", _) => Self::Float,
            ("double", _) => Self::Double,
            ("bit", Some(bits)) => Self::Bit(bits),
            ("date", _) => Self::Date,
            ("time", _) => Self::Time,
            ("year", _) => Self::Year,
            ("datetime", _) => Self::Datetime,
            ("timestamp", _) => Self::Timestamp,
            ("char" | "varchar", length) => Self::Text(length),
            _ if ["blob", "binary", "geometry", "point", "linestring", "polygon", "collection", "vector"]
                .iter()
                .any(|end| word.ends_with(end)) =>
            {
                Self::Binary
            }
            _ => Self::Text(None),
        }
    }

    pub fn field(self, name: &str, settings: &Settings) -> Field {
        let sized = |kind, length, precision| {
            Field::new(name, kind).with_format(Format { length, precision, ..Format::default() })
        };
        let integer = |length| sized(Type::Integer, Some(length), Some(0));
        match self {
            Self::Tinyint1 if settings.tinyint1 == Tinyint1::Integer => integer(2),
            Self::Year if !settings.years_as_dates => integer(4),
            Self::Tinyint1 | Self::Bit(1) => Field::new(name, Type::Boolean),
            Self::Integer(length) => integer(length),
            Self::UnsignedBigint => decimal_field(name, 20, 0),
            Self::Decimal(digits, scale) => decimal_field(name, digits, scale),
            Self::Float | Self::Double => Field::new(name, Type::Number),
            Self::Date | Self::Time | Self::Year => Field::new(name, Type::Date),
            Self::Datetime | Self::Timestamp => Field::new(name, Type::Timestamp),
            Self::Text(length) => sized(Type::String, length, None),
            Self::Bit(_) | Self::Unknown => Field::new(name, Type::String),
            Self::Binary => Field::new(name, Type::Binary),
        }
    }
}
