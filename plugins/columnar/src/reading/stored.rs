//! What a column of a file holds, and the field that loses nothing of it.

use samovar_plugin_api::arrow::schema::extension::EXTENSION_TYPE_NAME_KEY;
use samovar_plugin_api::arrow::schema::{DataType, Field as ArrowField, TimeUnit};
use samovar_plugin_api::{Error, Field, Format, Result, Type};

/// The names under which a column of bytes says what they mean. The last two are Parquet's, and have no Arrow type
/// that holds them whole.
pub const UUID: &str = "arrow.uuid";
pub const INT96: &str = "parquet.int96";
pub const INTERVAL: &str = "parquet.interval";

pub const DAY_MASK: &str = "yyyy-MM-dd";

/// The decimals that a BigNumber shows when it has no mask.
const SHOWN_DECIMALS: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stored {
    Nulls,
    Boolean,
    Integer,
    Float,
    /// Also an unsigned integer of 64 bits.
    Decimal {
        digits: u8,
        scale: i8,
    },
    Text,
    Bytes,
    Uuid,
    Day,
    /// Without a zone, it is what a clock shows.
    Instant {
        unit: TimeUnit,
        has_zone: bool,
    },
    Int96,
    TimeOfDay(TimeUnit),
    Period,
    Nested,
}

impl Stored {
    pub fn of(column: &ArrowField) -> Result<Self> {
        let extension = column.metadata().get(EXTENSION_TYPE_NAME_KEY).map(String::as_str);
        Self::of_type(column.data_type(), extension).map_err(|kind| {
            let error = Error::new(format!("a column of the type {kind} cannot be read"));
            error.with_field(column.name()).with_help("list the other columns in `fields`")
        })
    }

    fn of_type<'a>(kind: &'a DataType, extension: Option<&str>) -> Result<Self, &'a DataType> {
        use DataType::*;
        let nested = |inner: &'a ArrowField| Self::of_type(inner.data_type(), None).map(|_| Self::Nested);
        Ok(match (kind, extension) {
            (FixedSizeBinary(16), Some(UUID)) => Self::Uuid,
            (FixedSizeBinary(12), Some(INT96)) => Self::Int96,
            (FixedSizeBinary(12), Some(INTERVAL)) | (Duration(_) | Interval(_), _) => Self::Period,
            (Null, _) => Self::Nulls,
            (Boolean, _) => Self::Boolean,
            (Int8 | Int16 | Int32 | Int64 | UInt8 | UInt16 | UInt32, _) => Self::Integer,
            (UInt64, _) => Self::Decimal { digits: 20, scale: 0 },
            (Float16 | Float32 | Float64, _) => Self::Float,
            (Decimal32(digits, scale) | Decimal64(digits, scale), _)
            | (Decimal128(digits, scale) | Decimal256(digits, scale), _) => {
                Self::Decimal { digits: *digits, scale: *scale }
            }
            (Utf8 | LargeUtf8 | Utf8View, _) => Self::Text,
            (Binary | LargeBinary | BinaryView | FixedSizeBinary(_), _) => Self::Bytes,
            (Date32 | Date64, _) => Self::Day,
            (Timestamp(unit, zone), _) => {
                Self::Instant { unit: *unit, has_zone: zone.as_ref().is_some_and(|zone| !zone.is_empty()) }
            }
            (Time32(unit) | Time64(unit), _) => Self::TimeOfDay(*unit),
            (Dictionary(_, values), _) => Self::of_type(values, extension)?,
            (List(item) | LargeList(item) | FixedSizeList(item, _) | Map(item, _), _) => nested(item)?,
            (Struct(members), _) => members.iter().try_fold(Self::Nested, |_, member| nested(member))?,
            (ListView(_) | LargeListView(_) | Union(..) | RunEndEncoded(..), _) => return Err(kind),
        })
    }

    pub fn kind(self) -> Type {
        match self {
            Self::Boolean => Type::Boolean,
            Self::Integer => Type::Integer,
            Self::Float => Type::Number,
            Self::Decimal { .. } => Type::BigNumber,
            Self::Bytes => Type::Binary,
            Self::Day | Self::Instant { unit: TimeUnit::Second | TimeUnit::Millisecond, .. } => Type::Date,
            Self::Instant { .. } | Self::Int96 => Type::Timestamp,
            Self::Nulls | Self::Text | Self::Uuid | Self::TimeOfDay(_) | Self::Period | Self::Nested => Type::String,
        }
    }

    pub fn field(self, name: &str) -> Field {
        let format = match self {
            Self::Day => Format { mask: Some(DAY_MASK.into()), ..Format::default() },
            Self::Decimal { digits, scale } => {
                let (decimals, zeros) = (scale.max(0) as usize, scale.min(0).unsigned_abs());
                // The mask must not round the values of a later file, or of a calculation, that have more decimals.
                let further = "#".repeat(SHOWN_DECIMALS.saturating_sub(decimals));
                Format {
                    mask: Some(format!("0.{}{further}", "0".repeat(decimals))),
                    length: Some(u32::from(digits) + u32::from(zeros)),
                    precision: Some(decimals as u32),
                    ..Format::default()
                }
            }
            _ => Format::default(),
        };
        Field::new(name, self.kind()).with_format(format)
    }
}
