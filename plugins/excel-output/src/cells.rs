//! Values as cells. A cell holds 15 digits and the dates from 1900 to 9999; what does not fit is written as text.

use std::io::Write;

use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::{Decimal128Type, TimestampMillisecondType};
use samovar_plugin_api::arrow::array::{Array, ArrayRef, BooleanArray, Float64Array, Int64Array, StringViewArray};
use samovar_plugin_api::{Batch, Column, Error, Format, Reject, Result, Type};
use samovar_toolkit::calendar::{MILLIS_PER_DAY, Zone, split_nanos};
use samovar_toolkit::values::{Conversion, Formatter, java_double};

use crate::workbook::Cell;

const MAX_DIGITS: usize = 15;
pub const MAX_TEXT: usize = 32_767;
const MAX_FORMULA: usize = 8192;

/// What the user says about values.
#[derive(Clone, Copy)]
pub struct Rules {
    pub formula: bool,
    pub booleans_as_text: bool,
    pub round_decimals: bool,
}

/// Turns one input column into cells.
pub struct Reader {
    column: Column,
    rules: Rules,
    to_text: Option<Conversion>,
    zone: Zone,
    /// For the dates that no cell can hold.
    date_text: Option<Formatter>,
}

/// One column of a batch.
pub struct Values {
    column: ArrayRef,
    typed: Typed,
}

enum Typed {
    Text(StringViewArray),
    Formula(StringViewArray),
    Boolean(BooleanArray),
    Integer(Int64Array),
    Number(Float64Array),
    BigNumber(StringViewArray),
    /// Milliseconds on the wall clock, and whether there are finer digits.
    Instant(Vec<(i64, bool)>),
}

/// How a cell differs from what its type promises.
#[derive(Clone, Copy)]
pub enum Change {
    LongNumber,
    NotFinite,
    DateOutOfRange,
    Nanoseconds,
}

impl Change {
    pub fn explained(self) -> &'static str {
        match self {
            Self::LongNumber => "numbers of more than 15 digits are written as text, as a cell would round them",
            Self::NotFinite => "NaN and infinities are written as text, as a cell cannot hold them",
            Self::DateOutOfRange => "dates outside the workbook's calendar (1900 or 1904 to 9999) are written as text",
            Self::Nanoseconds => "timestamps are cut to the millisecond, as a cell holds no more",
        }
    }
}

impl Reader {
    pub fn new(column: Column, rules: Rules) -> Result<Self> {
        let field = &column.field;
        let as_text =
            rules.formula || field.kind == Type::Binary || field.kind == Type::Boolean && rules.booleans_as_text;
        let to_text = (as_text && field.kind != Type::String).then(|| Conversion::new(field, Type::String));
        let time_zone = field.format.time_zone.clone();
        let iso = Format { mask: Some("yyyy-MM-dd HH:mm:ss.SSS".into()), time_zone, ..Format::default() };
        let zone = Zone::named_or_process(iso.time_zone.as_deref())?;
        let date_text = field.kind.is_instant().then(|| Formatter::new(&field.clone().with_format(iso)));
        Ok(Self { to_text: to_text.transpose()?, date_text: date_text.transpose()?, zone, column, rules })
    }

    pub fn name(&self) -> &str {
        &self.column.field.name
    }

    /// The type as which values are written.
    pub fn kind(&self) -> Type {
        if self.to_text.is_some() { Type::String } else { self.column.field.kind }
    }

    pub fn values(&self, batch: &Batch, rejects: &mut Vec<Reject>) -> Result<Values> {
        let column = batch.column(self.column.index)?;
        let column = self.to_text.as_ref().map_or_else(|| column.clone(), |to_text| to_text.column(column, rejects));
        let local = |(millis, nanos): (i64, u32)| (self.zone.to_local(millis), nanos != 0);
        let typed = match self.kind() {
            Type::String | Type::Binary => self.texts(column.as_string_view().clone(), rejects),
            Type::Boolean => Typed::Boolean(column.as_boolean().clone()),
            Type::Integer => Typed::Integer(column.as_primitive().clone()),
            Type::Number => Typed::Number(column.as_primitive().clone()),
            Type::BigNumber => {
                self.reject_longer(column.as_string_view(), MAX_TEXT, rejects);
                Typed::BigNumber(column.as_string_view().clone())
            }
            Type::Date => {
                let dates = column.as_primitive::<TimestampMillisecondType>().iter();
                Typed::Instant(dates.map(|millis| local((millis.unwrap_or(0), 0))).collect())
            }
            Type::Timestamp => {
                let timestamps = column.as_primitive::<Decimal128Type>().iter();
                Typed::Instant(timestamps.map(|nanos| local(split_nanos(nanos.unwrap_or(0)))).collect())
            }
        };
        Ok(Values { column, typed })
    }

    fn texts(&self, texts: StringViewArray, rejects: &mut Vec<Reject>) -> Typed {
        self.reject_longer(&texts, if self.rules.formula { MAX_FORMULA } else { MAX_TEXT }, rejects);
        if self.rules.formula { Typed::Formula(texts) } else { Typed::Text(texts) }
    }

    fn reject_longer(&self, texts: &StringViewArray, limit: usize, rejects: &mut Vec<Reject>) {
        for (row, text) in texts.iter().enumerate() {
            let length = text.filter(|text| text.len() > limit).map_or(0, |text| text.encode_utf16().count());
            if length > limit {
                let error = Error::new(format!("the value has {length} characters, and its cell holds {limit}"));
                rejects.push(Reject { row, error: error.with_field(self.name()).with_help("cut or split it first") });
            }
        }
    }

    /// `text` is room for a value that has to be spelt.
    pub fn cell<'a>(
        &self,
        values: &'a Values,
        row: usize,
        is_1904: bool,
        text: &'a mut Vec<u8>,
    ) -> (Cell<'a>, Option<Change>) {
        if values.column.is_null(row) {
            return (Cell::Empty, None);
        }
        text.clear();
        let change = match &values.typed {
            Typed::Text(texts) => return (unless_empty(texts.value(row), Cell::Text), None),
            Typed::Formula(texts) => {
                let formula = texts.value(row).trim();
                return (unless_empty(formula.strip_prefix('=').unwrap_or(formula), Cell::Formula), None);
            }
            Typed::Boolean(flags) => return (Cell::Boolean(flags.value(row)), None),
            Typed::Integer(integers) => {
                let integer = integers.value(row);
                if integer.unsigned_abs() < 10u64.pow(MAX_DIGITS as u32) {
                    return (Cell::Number(integer as f64), None);
                }
                let _ = write!(text, "{integer}");
                Change::LongNumber
            }
            Typed::Number(numbers) if numbers.value(row).is_finite() => {
                return (Cell::Number(numbers.value(row)), None);
            }
            Typed::Number(numbers) => {
                java_double(numbers.value(row), text);
                Change::NotFinite
            }
            Typed::BigNumber(digits) => match number_of(digits.value(row), self.rules.round_decimals) {
                Some(number) => return (Cell::Number(number), None),
                None => return (Cell::Text(digits.value(row)), Some(Change::LongNumber)),
            },
            Typed::Instant(instants) => {
                let (local, is_finer) = instants[row];
                if let Some(days) = serial(local, is_1904) {
                    return (Cell::Number(days), is_finer.then_some(Change::Nanoseconds));
                }
                self.date_text.iter().for_each(|formatter| formatter.at(&values.column, row, text));
                Change::DateOutOfRange
            }
        };
        (Cell::Text(std::str::from_utf8(text).unwrap_or_default()), Some(change))
    }
}

fn unless_empty<'a>(text: &'a str, cell: impl Fn(&'a str) -> Cell<'a>) -> Cell<'a> {
    if text.is_empty() { Cell::Empty } else { cell(text) }
}

/// A BigNumber, if a cell keeps all of its digits that matter.
fn number_of(digits: &str, round_decimals: bool) -> Option<f64> {
    let unsigned = digits.trim_start_matches('-');
    let whole = unsigned.find('.').unwrap_or(unsigned.len());
    let significant = unsigned.trim_matches(['0', '.']).bytes().filter(u8::is_ascii_digit).count();
    let fits = whole <= MAX_DIGITS && (round_decimals || significant <= MAX_DIGITS);
    digits.parse().ok().filter(|number: &f64| fits && (number.is_normal() || significant == 0 || round_decimals))
}

/// The days since the start of the workbook's calendar.
fn serial(local: i64, is_1904: bool) -> Option<f64> {
    const DAYS_TO_1970: i64 = 25_569;
    const DAYS_TO_1904: f64 = 1462.0;
    const DAYS_TO_10000: f64 = 2_958_466.0;
    let days = local.checked_add(DAYS_TO_1970 * MILLIS_PER_DAY)? as f64 / MILLIS_PER_DAY as f64;
    match days {
        DAYS_TO_10000.. => None,
        _ if is_1904 => Some(days - DAYS_TO_1904).filter(|days| *days >= 0.0),
        61.0.. => Some(days),
        // Excel's calendar has a 29 February 1900.
        2.0.. => Some(days - 1.0),
        _ => None,
    }
}
