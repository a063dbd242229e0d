//! Text to values, under a field's format.

mod declined;

use std::ops::Range;
use std::sync::Arc;

use samovar_plugin_api::arrow::array::ArrayRef;
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::{Decimal128Type, Float64Type, Int64Type, TimestampMillisecondType};
use samovar_plugin_api::{Error, Field, Reject, Result, Trim, Type};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::declined::Declined;
use super::date::DayTemplate;
use super::{Cell, DateMask, Fault, NumberMask, Value, default_mask};
use crate::columns::{self, Pieces, SharedText, TextBuilder};
use crate::encoding::Encoding;

/// Text with no mask is read as a number under this one.
const ANY_NUMBER: &str = "#,##0.###";

/// How much doubtful text is let through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rules {
    /// As Kettle converts a String, but that a number too large for an Integer is an error.
    Kettle,
    /// Also refuses a fraction in an Integer, `12,34` where `,` groups digits, a day or month out of range even if
    /// dates are lenient, a short year under `yyyy`, text after a date, and a Boolean that means neither true nor false.
    /// In a number, a no-break space counts as a space.
    TextFile,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Conversions {
    /// A value that its field's type would change is a bad one, such as 2.5 in an Integer.
    #[default]
    Exact,
    /// As Kettle converts: an Integer loses its fraction, and a Boolean is false unless it says true.
    Kettle,
}

impl Conversions {
    /// Those of a Kettle step that reads text as `kinds`. Where all stays text, `convert` need not write the option.
    pub fn of_kettle_step(kinds: impl IntoIterator<Item = Type>) -> Self {
        if kinds.into_iter().all(|kind| kind == Type::String) { Self::Exact } else { Self::Kettle }
    }

    pub fn rules(self) -> Rules {
        if self == Self::Exact { Rules::TextFile } else { Rules::Kettle }
    }
}

/// Reads text as values of a field's type. Empty text is null, also after trimming.
#[derive(Clone, Debug)]
pub struct Parser {
    name: String,
    kind: Type,
    trim: Trim,
    rules: Rules,
    reading: Reading,
}

#[derive(Clone, Debug)]
enum Reading {
    String,
    Integer(NumberMask),
    Number(NumberMask),
    BigNumber(NumberMask),
    Boolean { strict: bool },
    Date(DateMask),
    Timestamp(DateMask),
    Binary(Encoding),
}

impl Parser {
    pub fn new(field: &Field, rules: Rules) -> Result<Self> {
        let (kind, format) = (field.kind, &field.format);
        let mask = format.mask.as_deref().filter(|mask| !mask.is_empty());
        let number = || NumberMask::new(mask.unwrap_or(ANY_NUMBER), format).map(|mask| mask.with_rules(rules));
        let date = || {
            DateMask::for_type(kind, mask.unwrap_or(default_mask(kind)), format).map(|m| m.with_rules(rules, format))
        };
        let reading = match kind {
            Type::String => Ok(Reading::String),
            Type::Integer => number().map(Reading::Integer),
            Type::Number => number().map(Reading::Number),
            Type::BigNumber => number().map(Reading::BigNumber),
            Type::Boolean => Ok(Reading::Boolean { strict: rules == Rules::TextFile && !format.lenient_booleans }),
            Type::Date => date().map(Reading::Date),
            Type::Timestamp => date().map(Reading::Timestamp),
            Type::Binary => Encoding::named_or_utf8(format.encoding.as_deref()).map(Reading::Binary),
        };
        let reading = reading.map_err(|error| error.with_field(&field.name))?;
        Ok(Self { name: field.name.clone(), kind, trim: format.trim, rules, reading })
    }

    pub fn kind(&self) -> Type {
        self.kind
    }

    /// Whether no text can fail.
    pub(super) fn is_total(&self) -> bool {
        matches!(self.reading, Reading::String | Reading::Boolean { strict: false })
    }

    /// One value. An error names the field and the text.
    pub fn value(&self, text: &str) -> Result<Value> {
        let kept = &text[self.kept(text.as_bytes())];
        let parsed = match &self.reading {
            _ if kept.is_empty() => Ok(Value::Null),
            Reading::String => Ok(Value::String(kept.to_owned())),
            Reading::Integer(mask) => mask.parse_integer(kept).map(Value::Integer),
            Reading::Number(mask) => mask.parse_number(kept).map(Value::Number),
            Reading::BigNumber(mask) => mask.parse_big_number(kept).map(Value::BigNumber),
            Reading::Boolean { strict } => parse_boolean(kept.as_bytes(), *strict).map(Value::Boolean),
            Reading::Date(mask) => mask.parse_date(kept).map(Value::Date),
            Reading::Timestamp(mask) => mask.parse_timestamp(kept).map(Value::Timestamp),
            Reading::Binary(encoding) => {
                let mut bytes = Vec::new();
                let unmappable = encoding.encode(kept, &mut bytes).map_err(|cause| cause.error(encoding));
                unmappable.map_err(|error| error.with_field(&self.name).with_value(text))?;
                Ok(Value::Binary(bytes))
            }
        };
        parsed.map_err(|fault| self.error(fault, text.as_bytes()))
    }

    /// A column from its cells, which are [`Cell`]s, `&str`s or the like. A bad one is null, and is added to `rejects`.
    ///
    /// Strings are copied: [`ranges`](Self::ranges) and [`strings`](Self::strings) point into their source instead.
    #[inline]
    pub fn column<'a>(&self, cells: impl IntoIterator<Item: Into<Cell<'a>>>, rejects: &mut Vec<Reject>) -> ArrayRef {
        let cells = cells.into_iter().map(Into::into);
        let mut declined = Declined::new(self, rejects);
        // The kernel must be inlined into the loop, however large the compiler finds it.
        macro_rules! collect {
            ($type:ty, $mask:ident.$quick:ident, $general:ident) => {
                declined.collect::<$type>(
                    cells,
                    #[inline(always)]
                    |cell| $mask.$quick(cell),
                    |cell| $mask.$general(cell),
                )
            };
        }
        match &self.reading {
            Reading::Integer(mask) => Arc::new(declined.collect_short::<Int64Type>(
                cells,
                NumberMask::words,
                mask.short_integers(),
                |cell| mask.quick_integer(cell),
                |cell| mask.parse_integer(cell),
            )),
            Reading::Number(mask) => Arc::new(declined.collect_short::<Float64Type>(
                cells,
                NumberMask::words,
                mask.short_numbers(),
                |cell| mask.quick_number(cell),
                |cell| mask.parse_number(cell),
            )),
            Reading::Date(mask) if let Some(short) = mask.short_dates() => {
                columns::dates(declined.collect_short::<TimestampMillisecondType>(
                    cells,
                    DayTemplate::words,
                    short,
                    |cell| mask.quick_date(cell),
                    |cell| mask.parse_date(cell),
                ))
            }
            Reading::Date(mask) => columns::dates(collect!(TimestampMillisecondType, mask.quick_date, parse_date)),
            Reading::Timestamp(mask) => {
                columns::timestamps(collect!(Decimal128Type, mask.quick_timestamp, parse_timestamp))
            }
            Reading::BigNumber(mask) => declined.big_numbers(cells, mask),
            Reading::Boolean { strict } => declined.booleans(cells, *strict),
            Reading::String | Reading::Binary(_) => self.one_by_one(&mut { cells }, rejects),
        }
    }

    /// As [`column`](Self::column), for the cells at `ranges` of a text. Strings point into it.
    #[inline]
    pub fn ranges(
        &self,
        text: &SharedText,
        ranges: impl Iterator<Item = Range<usize>>,
        rejects: &mut Vec<Reject>,
    ) -> ArrayRef {
        let bytes = text.as_str().as_bytes();
        match (&self.reading, self.trim) {
            (Reading::String, Trim::None) => text.column(ranges),
            (Reading::String, sides) => text.column(ranges.map(|range| {
                let kept = trimmed(&bytes[range.clone()], sides);
                range.start + kept.start..range.start + kept.end
            })),
            _ => self.column(ranges.map(|range| Cell::within(bytes, range)), rejects),
        }
    }

    /// As [`column`](Self::column), for a column of text such as a lazy one. Strings share its buffers.
    pub fn strings(&self, column: &ArrayRef, rejects: &mut Vec<Reject>) -> ArrayRef {
        let source = column.as_string_view();
        if self.kind != Type::String {
            return self.column(columns::cells(source), rejects);
        }
        if self.trim == Trim::None
            && columns::cells(source).filter(|cell| cell.is_empty()).count() == column.null_count()
        {
            return column.clone();
        }
        let mut pieces = Pieces::new(source);
        columns::cells(source).enumerate().for_each(|(row, cell)| pieces.push(row, trimmed(cell.bytes(), self.trim)));
        pieces.into_builder().finish_empty_as_null()
    }

    fn one_by_one(&self, cells: &mut dyn Iterator<Item = Cell>, rejects: &mut Vec<Reject>) -> ArrayRef {
        let texts = cells.map(|cell| String::from_utf8_lossy(cell.bytes()));
        if self.kind == Type::String {
            let mut column = TextBuilder::with_capacity(texts.size_hint().0);
            texts.for_each(|text| column.push(trim(&text, self.trim)));
            return column.finish_empty_as_null();
        }
        Value::column(self.kind, texts.enumerate().map(|(row, text)| or_reject(self.value(&text), row, rejects)))
    }

    /// What trimming leaves of `text`.
    #[inline]
    fn kept(&self, text: &[u8]) -> Range<usize> {
        let kept = trimmed(text, self.trim);
        if self.trim == Trim::None || self.rules == Rules::Kettle || !self.kind.is_numeric() || text.is_ascii() {
            return kept;
        }
        let Ok(text) = str::from_utf8(text) else { return kept };
        let is_space = |c: char| matches!(c, ' ' | '\t' | '\r' | '\n' | '\u{A0}' | '\u{202F}');
        let end = if self.trim == Trim::Left { text.len() } else { text.trim_end_matches(is_space).len() };
        let len = if self.trim == Trim::Right { end } else { text[..end].trim_start_matches(is_space).len() };
        end - len..end
    }

    #[cold]
    fn error(&self, fault: Fault, text: &[u8]) -> Error {
        let mask = match &self.reading {
            Reading::Integer(mask) | Reading::Number(mask) | Reading::BigNumber(mask) => mask.as_str(),
            Reading::Date(mask) | Reading::Timestamp(mask) => mask.as_str(),
            _ => "true/false, t/f, yes/no, y/n, 1/0",
        };
        let whole = String::from_utf8_lossy(text);
        let symbols = match &self.reading {
            Reading::Integer(mask) | Reading::Number(mask) | Reading::BigNumber(mask) => mask.help_with_symbols(&whole),
            _ => None,
        };
        let help = match fault {
            _ if self.kind == Type::Boolean => "correct the value, or read the field as text and decide in a script",
            Fault::Mismatch | Fault::LeftOver if let Some(help) = &symbols => help,
            Fault::Mismatch | Fault::LeftOver if text.trim_ascii().len() < text.len() => {
                "set the field's `trim` to take off the spaces around the value"
            }
            Fault::Mismatch | Fault::LeftOver => "correct the value, or give the field a `mask` that fits it",
            Fault::AfterDate(_) => {
                "extend the mask, as with `HH:mm` for a time, `a` for PM or `XXX` for an offset; to drop the rest, set \
                 the field's `ignore-after-date`, or call `parse_leading_date` in a script"
            }
            Fault::OutOfRange if self.kind == Type::Integer => "make the field a BigNumber or a String",
            Fault::Grouping => "if that symbol starts the fraction, set the field's `decimal` and `grouping`",
            Fault::Fraction => "make the field a Number or a BigNumber",
            Fault::ShortYear => "use `yy` in the mask for years of two digits",
            Fault::SkippedTime => "set the field's `time-zone` to the one that the text was written in",
            Fault::NoSuchDate => "correct the value, or check the order of day and month in the field's `mask`",
            Fault::OutOfRange => "correct the value",
        };
        let (article, kind) = (if self.kind == Type::Integer { "an" } else { "a" }, self.kind);
        let message = match fault {
            Fault::Mismatch => format!("the text is not {article} {kind} of the form `{mask}`"),
            Fault::AfterDate(count) => {
                let kept = &text[self.kept(text)];
                let rest = String::from_utf8_lossy(kept[kept.len().saturating_sub(count)..].trim_ascii());
                format!("the text is not {article} {kind} of the form `{mask}`: `{rest}` is left over")
            }
            _ => format!("the text is not {article} {kind} of the form `{mask}`: {fault}"),
        };
        Error::new(message).with_field(&self.name).with_value(whole).with_help(help)
    }
}

/// The value, or else null and a reject.
pub(super) fn or_reject(value: Result<Value>, row: usize, rejects: &mut Vec<Reject>) -> Value {
    value.map_err(|error| rejects.push(Reject { row, error })).unwrap_or_default()
}

/// Kettle takes all that is not one of its four words for false. Read `strict`ly, text must mean one or the other.
fn parse_boolean(text: &[u8], strict: bool) -> Result<bool, Fault> {
    let is_any = |text: &[u8], words: &[&str]| words.iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes()));
    if !strict {
        return Ok(is_any(text, &["y", "1", "true", "yes"]));
    }
    let is_true = is_any(text.trim_ascii(), &["y", "1", "true", "yes", "t"]);
    if is_true || is_any(text.trim_ascii(), &["n", "0", "false", "no", "f"]) {
        Ok(is_true)
    } else {
        Err(Fault::Mismatch)
    }
}

/// The range of `text` that is left once spaces, tabs and line breaks are taken off `sides`.
#[inline]
pub fn trimmed(text: &[u8], sides: Trim) -> Range<usize> {
    let is_space = |byte: &&u8| matches!(byte, b' ' | b'\t' | b'\r' | b'\n');
    let mut kept = 0..text.len();
    if matches!(sides, Trim::Right | Trim::Both) {
        kept.end -= text.iter().rev().take_while(is_space).count();
    }
    if matches!(sides, Trim::Left | Trim::Both) {
        kept.start += text[..kept.end].iter().take_while(is_space).count();
    }
    kept
}

/// The text at [`trimmed`].
#[inline]
pub fn trim(text: &str, sides: Trim) -> &str {
    &text[trimmed(text.as_bytes(), sides)]
}
