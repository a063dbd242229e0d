//! Values as text under the plain masks. The whole of Java's masks is in the toolkit, which a plugin need not build;
//! what is beyond these is refused, so that a test never passes on a spelling that the engine would not give.

use arrow_array::ArrayRef;
use chrono::format::{Parsed, StrftimeItems};
use chrono::{DateTime, NaiveTime};

use crate::typed::storage::{Builder, View};
use crate::{Batch, BigNumber, Date, Error, Field, FieldType, Format, Result, Timestamp, Type};

/// The column of a field, in which an empty cell is null.
pub fn parse<'a>(field: &Field, cells: impl Iterator<Item = &'a str>) -> Result<ArrayRef> {
    let mut column = Builder::new(field.kind, 0);
    for cell in cells {
        let invalid = || Error::new(format!("it is no {}", field.kind)).with_field(&field.name).with_value(cell);
        let (digits, to) = (cell.replace(',', ""), &mut column);
        let instant = || parse_instant(cell, &date_pattern(field)?).ok_or_else(invalid);
        match field.kind {
            _ if cell.is_empty() => to.append_null(),
            Type::String => str::append(to, cell),
            Type::Binary => <[u8] as FieldType>::append(to, cell.as_bytes()),
            Type::Integer => i64::append(to, digits.parse().map_err(|_| invalid())?),
            Type::Number => f64::append(to, digits.parse().map_err(|_| invalid())?),
            Type::BigNumber => BigNumber::append(to, BigNumber::new(&digits).map_err(|_| invalid())?),
            Type::Boolean => match cell.to_ascii_lowercase().as_str() {
                "y" | "yes" | "true" | "1" => bool::append(to, true),
                "n" | "no" | "false" | "0" => bool::append(to, false),
                _ => return Err(invalid()),
            },
            Type::Date => Date::append(to, Date { millis: instant()?.nanos.div_euclid(1_000_000) as i64 }),
            Type::Timestamp => Timestamp::append(to, instant()?),
        }
    }
    Ok(column.finish(&[]))
}

/// The value in `row` of the column `index`, which is empty for null.
pub fn spell(field: &Field, batch: &Batch, index: usize, row: usize) -> Result<String> {
    let view = View::of(batch, index, field.kind)?;
    let flags = if field.format.length >= Some(3) { ["false", "true"] } else { ["N", "Y"] };
    let text = match field.kind {
        Type::String => <str as FieldType>::get(view, row).map(|text| Ok(text.to_owned())),
        Type::Binary => <[u8] as FieldType>::get(view, row).map(|bytes| Ok(String::from_utf8_lossy(bytes).into())),
        Type::Boolean => bool::get(view, row).map(|flag| Ok(flags[usize::from(flag)].to_owned())),
        Type::Integer => i64::get(view, row).map(|number| Digits::of(field, "0")?.spell(&number.to_string(), field)),
        Type::Number => f64::get(view, row).map(|number| Digits::of(field, "0.0#########")?.spell_f64(number, field)),
        Type::BigNumber => BigNumber::get(view, row)
            .map(|number| Digits::of(field, "0.0###################")?.spell(number.as_str(), field)),
        Type::Date | Type::Timestamp => Timestamp::get(view, row).map(|instant| spell_instant(instant, field)),
    };
    text.unwrap_or(Ok(String::new()))
}

fn too_rich(field: &Field) -> Error {
    let error = Error::new("a step's test cannot spell this value under its field's format").with_field(&field.name);
    error.with_help("put it in an example, and run `samovar plugin check`")
}

/// The field's mask, if nothing else in its format changes how a value is spelt.
fn plain_mask<'a>(field: &'a Field, default: &'a str) -> Result<&'a str> {
    match &field.format {
        Format { mask, decimal: None, grouping: None, locale: None, time_zone: None, zero_pad: false, .. } => {
            Ok(mask.as_deref().unwrap_or(default))
        }
        _ => Err(too_rich(field)),
    }
}

/// What a number mask says of the counts of digits.
struct Digits {
    least_whole: usize,
    group: Option<usize>,
    least_decimals: usize,
    most_decimals: usize,
}

impl Digits {
    fn of(field: &Field, default: &str) -> Result<Self> {
        let mask = plain_mask(field, default)?;
        let (whole, decimals) = mask.split_once('.').unwrap_or((mask, ""));
        let is_plain = whole.chars().all(|c| "#0,".contains(c)) && decimals.chars().all(|c| "#0".contains(c));
        if !is_plain || !whole.ends_with(['#', '0']) || mask.ends_with('.') {
            return Err(too_rich(field));
        }
        Ok(Self {
            least_whole: if mask.contains('0') { whole.matches('0').count() } else { 1 },
            group: whole.rsplit_once(',').map(|(_, group)| group.len()),
            least_decimals: decimals.matches('0').count(),
            most_decimals: decimals.len(),
        })
    }

    fn spell_f64(&self, number: f64, field: &Field) -> Result<String> {
        if !number.is_finite() {
            return Err(too_rich(field).with_value(number));
        }
        let rounded = |_| self.spell(&format!("{number:.*}", self.most_decimals), field);
        self.spell(&number.to_string(), field).or_else(rounded)
    }

    /// Lays out a decimal that needs no rounding.
    fn spell(&self, number: &str, field: &Field) -> Result<String> {
        let (sign, digits) = number.split_at(usize::from(number.starts_with('-')));
        let (whole, decimals) = digits.split_once('.').unwrap_or((digits, ""));
        let decimals = format!("{:0<1$}", decimals.trim_end_matches('0'), self.least_decimals);
        if decimals.len() > self.most_decimals {
            return Err(too_rich(field).with_value(number));
        }
        let least_whole = self.least_whole.max(usize::from(decimals.is_empty()));
        let mut whole = format!("{:0>least_whole$}", whole.trim_start_matches('0'));
        if let Some(group) = self.group {
            (1..whole.len()).rev().skip(group - 1).step_by(group).for_each(|position| whole.insert(position, ','));
        }
        Ok(format!("{sign}{whole}{}{decimals}", if decimals.is_empty() { "" } else { "." }))
    }
}

/// The field's date mask as a pattern of `strftime`.
fn date_pattern(field: &Field) -> Result<String> {
    let default = if field.kind == Type::Date { "yyyy/MM/dd HH:mm:ss.SSS" } else { "yyyy/MM/dd HH:mm:ss.SSSSSSSSS" };
    let mut pattern = String::new();
    for (position, piece) in plain_mask(field, default)?.split('\'').enumerate() {
        let (letters, is_quoted) = (piece.chars().collect::<Vec<_>>(), position % 2 == 1);
        for run in letters.chunk_by(char::eq) {
            match (run[0], run.len()) {
                ('%', _) => return Err(too_rich(field)),
                (other, _) if is_quoted || !other.is_ascii_alphabetic() => pattern.extend(run),
                ('y', 4) => pattern += "%Y",
                ('M', 2) => pattern += "%m",
                ('d', 2) => pattern += "%d",
                ('H', 2) => pattern += "%H",
                ('m', 2) => pattern += "%M",
                ('s', 2) => pattern += "%S",
                ('S', 3) => pattern += "%3f",
                ('S', 9) if field.kind == Type::Timestamp => pattern += "%9f",
                _ => return Err(too_rich(field)),
            }
        }
    }
    Ok(pattern)
}

fn parse_instant(text: &str, pattern: &str) -> Option<Timestamp> {
    let mut parts = Parsed::new();
    chrono::format::parse(&mut parts, text, StrftimeItems::new(pattern)).ok()?;
    let day = chrono::NaiveDate::from_ymd_opt(
        parts.year().unwrap_or(1970),
        parts.month().unwrap_or(1),
        parts.day().unwrap_or(1),
    )?;
    let hour = 12 * parts.hour_div_12().unwrap_or(0) + parts.hour_mod_12().unwrap_or(0);
    let time = NaiveTime::from_hms_opt(hour, parts.minute().unwrap_or(0), parts.second().unwrap_or(0))?;
    let seconds = i128::from(day.and_time(time).and_utc().timestamp());
    Some(Timestamp { nanos: seconds * 1_000_000_000 + i128::from(parts.nanosecond().unwrap_or(0)) })
}

fn spell_instant(instant: Timestamp, field: &Field) -> Result<String> {
    let (seconds, nanos) = (instant.nanos.div_euclid(1_000_000_000), instant.nanos.rem_euclid(1_000_000_000));
    let time = i64::try_from(seconds).ok().and_then(|seconds| DateTime::from_timestamp(seconds, nanos as u32));
    Ok(time.ok_or_else(|| too_rich(field))?.format(&date_pattern(field)?).to_string())
}
