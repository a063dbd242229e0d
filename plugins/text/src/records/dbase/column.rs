//! The types of a table's columns. Each value is spelt as text, so that any field can take it.

use std::fmt::Write;
use std::ops::Range;

use samovar_plugin_api::{Error, Field, Format, Result, Type};
use samovar_reading::ReadField;
use samovar_toolkit::calendar::civil_from_days;
use samovar_toolkit::declared::DeclaredField;
use samovar_toolkit::values::{Parser, Rules};

/// The Julian day of 1970-01-01.
const EPOCH: i64 = 2_440_588;
/// The most digits that always fit an Integer.
const INTEGER_DIGITS: usize = 18;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Text,
    Bytes,
    Memo,
    BinaryMemo,
    Digits {
        is_float: bool,
    },
    Logical,
    Day,
    Integer,
    /// Big-endian with its sign turned, as in dBase 7.
    SortableInteger,
    Double,
    /// Ten thousandths.
    Currency,
    /// A Julian day, and milliseconds.
    Moment,
    Unknown(char),
}

impl Kind {
    pub fn of(letter: u8, len: usize, is_level_7: bool) -> Self {
        match (letter, len) {
            (b'C' | b'V', _) => Self::Text,
            (b'Q', _) => Self::Bytes,
            (b'N' | b'F', _) => Self::Digits { is_float: letter == b'F' },
            (b'L', 1) => Self::Logical,
            (b'D', 8) => Self::Day,
            (b'I' | b'+', 4) if is_level_7 => Self::SortableInteger,
            (b'I', 4) => Self::Integer,
            (b'B', 8) => Self::Double,
            (b'Y', 8) => Self::Currency,
            (b'T', 8) => Self::Moment,
            (b'M', _) => Self::Memo,
            (b'B' | b'G' | b'P' | b'W', _) => Self::BinaryMemo,
            _ => Self::Unknown(letter.into()),
        }
    }

    pub fn is_memo(self) -> bool {
        matches!(self, Self::Memo | Self::BinaryMemo)
    }

    /// Whether its values are the user's own text or bytes, and not of a type.
    pub fn is_verbatim(self) -> bool {
        self.is_memo() || matches!(self, Self::Text | Self::Bytes)
    }
}

#[derive(Clone)]
pub struct Column {
    pub name: String,
    pub kind: Kind,
    pub place: Range<usize>,
    pub decimals: u8,
    /// The bit of a record that says that the value is shorter than its place, whose last byte then has the length.
    pub short_bit: Option<usize>,
    pub null_bit: Option<usize>,
}

impl Column {
    /// The field that takes it if the user lists none.
    pub fn declared(&self, only_numbers: bool) -> DeclaredField {
        let len = self.place.len();
        let kind = match self.kind {
            Kind::Text | Kind::Memo | Kind::Unknown(_) => Type::String,
            Kind::Bytes | Kind::BinaryMemo => Type::Binary,
            Kind::Logical => Type::Boolean,
            Kind::Day | Kind::Moment => Type::Date,
            _ if only_numbers => Type::Number,
            Kind::Digits { is_float: false } if self.decimals == 0 && len > INTEGER_DIGITS => Type::BigNumber,
            Kind::Digits { is_float: false } if self.decimals == 0 => Type::Integer,
            Kind::Integer | Kind::SortableInteger => Type::Integer,
            Kind::Currency => Type::BigNumber,
            Kind::Digits { .. } | Kind::Double => Type::Number,
        };
        let has_digits = matches!(self.kind, Kind::Digits { .. });
        let length = (has_digits || self.kind == Kind::Text).then_some(len as u32);
        let format = Format { length, precision: has_digits.then_some(self.decimals.into()), ..Format::default() };
        DeclaredField { name: self.name.clone(), kind, format }
    }

    /// `read` with the parser for this column. A field's own mask applies only to text.
    pub fn taken_by(&self, read: &ReadField) -> Result<ReadField> {
        let Field { name, kind, format, .. } = &read.field;
        let mask = match self.kind {
            Kind::Unknown(letter) => {
                let error = Error::new(format!("the column is of the type `{letter}`, which is not supported"));
                return Err(error.with_field(name).with_help("list the other `fields`"));
            }
            own if own.is_verbatim() => return Ok(read.clone()),
            Kind::Day => Some("yyyyMMdd".into()),
            Kind::Moment => Some("yyyy-MM-dd HH:mm:ss.SSS".into()),
            _ => None,
        };
        let (mask, time_zone) = (mask.filter(|_| kind.is_instant()), format.time_zone.clone());
        // Lenient, since in some zones the clocks skip midnight.
        let plain =
            Field::new(name, *kind).with_format(Format { mask, time_zone, lenient_dates: true, ..<_>::default() });
        let mut read = read.clone();
        read.parser = Parser::new(&plain, Rules::TextFile)?;
        Ok(read)
    }

    /// Where the value is in a record, without the padding of a text. It is empty for a null.
    pub fn value(&self, record: &[u8]) -> Range<usize> {
        let is_set = |bit: Option<usize>| bit.is_some_and(|bit| record[bit / 8] >> (bit % 8) & 1 == 1);
        let cell = &record[self.place.clone()];
        let len = match (self.kind, cell.last()) {
            _ if is_set(self.null_bit) => 0,
            (_, Some(&len)) if is_set(self.short_bit) => usize::from(len).min(cell.len() - 1),
            (Kind::Text, _) => cell.iter().rposition(|byte| !b" \0".contains(byte)).map_or(0, |last| last + 1),
            _ => cell.len(),
        };
        self.place.start..self.place.start + len
    }

    /// Writes a value that is not [verbatim](Kind::is_verbatim).
    pub fn spell(&self, cell: &[u8], out: &mut String) -> std::fmt::Result {
        let long = || cell.iter().rev().fold(0, |long, &byte| long << 8 | u64::from(byte));
        let all = |fillers: &[u8]| cell.iter().all(|byte| fillers.contains(byte));
        match self.kind {
            _ if cell.is_empty() => {}
            // Shapefiles fill a null number with stars.
            Kind::Digits { .. } if all(b" \0*.?") => {}
            Kind::Digits { .. } => {
                let padding = |byte: &u8| b" \0".contains(byte);
                let digits = &cell[cell.iter().take_while(|byte| padding(byte)).count()..];
                let digits = &digits[..digits.len() - digits.iter().rev().take_while(|byte| padding(byte)).count()];
                let standard = |&byte: &u8| if byte == b',' { '.' } else { byte.to_ascii_uppercase().into() };
                out.extend(digits.iter().filter(|&&byte| byte != b'+').map(standard));
            }
            Kind::Logical if all(b" \0?") => {}
            Kind::Logical if all(b"TtYy") => out.push('Y'),
            Kind::Logical if all(b"FfNn") => out.push('N'),
            Kind::Day if all(b" \x000") => {}
            Kind::Integer => write!(out, "{}", long() as i32)?,
            Kind::SortableInteger if long() == 0 => {}
            Kind::SortableInteger => write!(out, "{}", (long() as i32).swap_bytes() ^ i32::MIN)?,
            Kind::Double => write!(out, "{}", f64::from_bits(long()))?,
            Kind::Currency => {
                let (sign, size) = (if (long() as i64) < 0 { "-" } else { "" }, (long() as i64).unsigned_abs());
                write!(out, "{sign}{}.{:04}", size / 10_000, size % 10_000)?;
            }
            Kind::Moment if long() as u32 == 0 || all(b" ") => {}
            Kind::Moment => {
                let ((year, month, day), millis) = (civil_from_days(i64::from(long() as u32) - EPOCH), long() >> 32);
                let (hour, minute, second) = (millis / 3_600_000, millis / 60_000 % 60, millis / 1000 % 60);
                write!(out, "{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{:03}", millis % 1000)?;
            }
            _ => out.extend(cell.iter().copied().map(char::from)),
        }
        Ok(())
    }
}
