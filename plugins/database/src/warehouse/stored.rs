//! Values as their column will hold them. A row that is still in memory must compare as it would once it is stored.

use std::sync::Arc;

use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::{Decimal128Type, Float64Type, TimestampMillisecondType};
use samovar_plugin_api::arrow::array::{ArrayRef, StringViewArray};
use samovar_plugin_api::database::TableColumn;
use samovar_plugin_api::{Field, Reject, Result, Type};
use samovar_sql::{Database, KnownTable, Sending};
use samovar_toolkit::calendar::{MILLIS_PER_DAY, Zone};
use samovar_toolkit::columns;
use samovar_toolkit::rounding::{self, Mode};
use samovar_toolkit::values::{Conversion, Value, parse_big_number, stored_text};

const MILLISECOND: i64 = 1_000_000;

/// How the values of a field get into a column, and how the column's are compared with them.
pub struct Stored {
    /// What the driver is given, under the column's exact name.
    pub sent: Field,
    /// What the driver is asked for.
    pub read: Field,
    kind: Type,
    sending: Sending,
    forth: Conversion,
    back: Conversion,
    loss: Option<Loss>,
}

/// What a column does not keep.
#[derive(Clone, Copy)]
enum Loss {
    TrailingSpaces,
    DecimalsBeyond(u32),
    TimeOfDay,
    NanosecondsBelow(i64),
}

impl Stored {
    /// `field` has the name of the column.
    pub fn new(database: &Database, table: &KnownTable, field: &Field) -> Result<Self> {
        let column = database.column(table, &field.name)?;
        let sending = database.sending(field, Some(column));
        let (given, held) = (sending.field.kind, column.field.kind);
        // SQLite keeps instants in columns of any type, and only a database knows how it spells a value as text.
        let read = if given.is_instant() && !held.is_instant() { given } else { held };
        let sent = if read == Type::String && given != Type::Integer { given } else { read };
        let from = if given == Type::String { sending.field.clone() } else { Field::new(&field.name, given) };
        let [sent, read] = [sent, read].map(|kind| Field { kind, ..column.field.clone() });
        let (forth, back) = (Conversion::new(&from, sent.kind)?, Conversion::new(&read, sent.kind)?);
        let loss = loss(&database.dialect().name, column).filter(|_| sent.kind == held);
        Ok(Self { sent, read, kind: field.kind, sending, forth, back, loss })
    }

    pub fn send(&self, column: &ArrayRef, rejects: &mut Vec<Reject>) -> Result<ArrayRef> {
        Ok(self.kept(self.forth.column(&self.sending.column(column)?, rejects)))
    }

    /// For values that the step makes itself, which always fit.
    pub fn made(&self, column: ArrayRef) -> Result<ArrayRef> {
        self.send(&column, &mut Vec::new())
    }

    pub fn repeat(&self, value: Value, len: usize) -> Result<ArrayRef> {
        self.made(value.repeat(self.kind, len))
    }

    /// What the column holds, in the type that is sent. A value that has no such form is null.
    pub fn comparable(&self, read: &ArrayRef) -> ArrayRef {
        self.kept(self.back.column(read, &mut Vec::new()))
    }

    fn kept(&self, column: ArrayRef) -> ArrayRef {
        match (self.loss, self.sent.kind) {
            (Some(Loss::TrailingSpaces), _) => {
                let trimmed = column.as_string_view().iter().map(|text| text.map(|text| text.trim_end_matches(' ')));
                Arc::new(trimmed.collect::<StringViewArray>())
            }
            (Some(Loss::DecimalsBeyond(places)), Type::Number) => {
                let round = |value| rounding::number(value, places.into(), Mode::HalfUp);
                Arc::new(column.as_primitive::<Float64Type>().unary::<_, Float64Type>(round))
            }
            (Some(Loss::DecimalsBeyond(places)), Type::BigNumber) => {
                let round =
                    |text| Some(stored_text(&rounding::big(&parse_big_number(text)?, places.into(), Mode::HalfUp)));
                Arc::new(column.as_string_view().iter().map(|text| round(text?)).collect::<StringViewArray>())
            }
            (Some(Loss::TimeOfDay), Type::Date) => midnights(&column),
            (Some(Loss::NanosecondsBelow(tick)), Type::Date) if tick > MILLISECOND => {
                let cut = |date: i64| date.wrapping_sub(date.rem_euclid(tick / MILLISECOND));
                columns::dates(
                    column.as_primitive::<TimestampMillisecondType>().unary::<_, TimestampMillisecondType>(cut),
                )
            }
            (Some(Loss::NanosecondsBelow(tick)), Type::Timestamp) => {
                let cut = |instant: i128| instant.wrapping_sub(instant.rem_euclid(tick.into()));
                columns::timestamps(column.as_primitive::<Decimal128Type>().unary::<_, Decimal128Type>(cut))
            }
            _ => column,
        }
    }
}

fn loss(product: &str, column: &TableColumn) -> Option<Loss> {
    let declared = column.declared.to_lowercase();
    let (word, size) = declared.split_once('(').unwrap_or((&declared, ""));
    let digits = size.split(')').next().and_then(|digits| digits.parse::<u32>().ok());
    let tick = |digits: u32| Some(Loss::NanosecondsBelow(10i64.pow(9u32.saturating_sub(digits))));
    match (product, word.trim()) {
        ("SQLite", _) => None,
        (_, "char" | "character" | "nchar" | "bpchar") => Some(Loss::TrailingSpaces),
        (_, "numeric" | "decimal" | "number") => column.field.format.precision.map(Loss::DecimalsBeyond),
        _ if !column.field.kind.is_instant() => None,
        ("Oracle", "date") => tick(0),
        (_, "date") => Some(Loss::TimeOfDay),
        ("MySQL" | "MariaDB", _) => tick(digits.unwrap_or(0)),
        ("PostgreSQL", _) => tick(digits.unwrap_or(6)),
        _ => tick(digits?),
    }
}

/// Dates without their time of day.
pub fn midnights(dates: &ArrayRef) -> ArrayRef {
    let zone = Zone::process();
    let midnight = |date| Some(zone.to_instant(zone.to_local(date).div_euclid(MILLIS_PER_DAY) * MILLIS_PER_DAY));
    columns::dates(dates.as_primitive::<TimestampMillisecondType>().unary_opt::<_, TimestampMillisecondType>(midnight))
}
