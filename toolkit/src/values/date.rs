//! Date masks, as Java's `SimpleDateFormat` has them.

mod kernel;
mod lanes;
mod names;
mod parts;
mod pattern;
mod read;
mod separated;
mod write;

#[cfg(test)]
mod tests;

use samovar_plugin_api::{Error, Format, Result, Type};

use super::{Cell, Fault, Rules};
use crate::calendar::{self, Weeks, Zone};
use crate::columns::TextBuilder;
pub(super) use lanes::DayTemplate;
use names::Names;
use pattern::Token;

/// Which parts of a date may be out of range, and are then carried over into the next larger.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leniency {
    None,
    /// Hours, minutes and seconds, but not days and months.
    Times,
    All,
}

/// What may follow the end of the mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Tail {
    Anything,
    Spaces,
}

impl Tail {
    #[inline(always)]
    fn allows(self, rest: &[u8]) -> bool {
        self == Self::Anything || rest.iter().all(u8::is_ascii_whitespace)
    }
}

/// A compiled mask such as `yyyy-MM-dd`, with its language and time zone.
#[derive(Clone, Debug)]
pub struct DateMask {
    text: String,
    tokens: Vec<Token>,
    names: &'static Names,
    weeks: Weeks,
    zone: Zone,
    leniency: Leniency,
    /// `yyyy` takes no fewer than four digits.
    full_years: bool,
    tail: Tail,
    /// Where each part stands, if that is the same in every value.
    template: Option<kernel::Template>,
    /// The order of the parts, if they are numbers with one byte between them.
    separated: Option<separated::Separated>,
}

impl DateMask {
    /// A mask for Dates. It takes the locale, the time zone and `lenient_dates` from `format`, but not its mask.
    pub fn new(mask: &str, format: &Format) -> Result<Self> {
        Self::for_type(Type::Date, mask, format)
    }

    /// As [`new`](Self::new). For a Timestamp, four to nine `S` are the fraction of a second.
    pub fn for_type(kind: Type, mask: &str, format: &Format) -> Result<Self> {
        let tokens = pattern::parse(mask, kind == Type::Timestamp).map_err(|cause| {
            Error::new(format!("the date mask is not valid: {cause}"))
                .with_value(mask)
                .with_help("a date mask looks like `yyyy-MM-dd HH:mm:ss`; put literal letters in single quotes")
        })?;
        let locale = format.locale.as_deref().unwrap_or_default();
        Ok(Self {
            text: mask.to_owned(),
            names: if tokens.iter().any(Token::is_localised) { Names::of(locale)? } else { &names::ENGLISH },
            weeks: names::weeks(locale),
            zone: Zone::named_or_process(format.time_zone.as_deref())?,
            leniency: if format.lenient_dates { Leniency::All } else { Leniency::None },
            full_years: false,
            tail: Tail::Anything,
            template: kernel::Template::of(&tokens),
            separated: separated::Separated::of(&tokens),
            tokens,
        })
    }

    /// It takes `ignore_after_date` from `format`.
    pub fn with_rules(self, rules: Rules, format: &Format) -> Self {
        if rules == Rules::Kettle {
            return self;
        }
        let leniency = if self.leniency == Leniency::None { Leniency::None } else { Leniency::Times };
        let tail = if format.ignore_after_date { Tail::Anything } else { Tail::Spaces };
        Self { full_years: true, leniency, tail, ..self }
    }

    pub fn with_leniency(self, leniency: Leniency) -> Self {
        Self { leniency, ..self }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Milliseconds since 1970 UTC. Text after the end of the mask is ignored, or refused by [`Rules::TextFile`].
    #[inline]
    pub fn parse_date<'a>(&self, text: impl Into<Cell<'a>>) -> Result<i64, Fault> {
        let cell = text.into();
        self.quick(cell).map_or_else(|| self.read(cell.bytes()), Ok).map(|(millis, _)| millis)
    }

    /// Nanoseconds since 1970 UTC. `yyyy-MM-dd HH:mm:ss`, with or without a fraction, is taken under any mask.
    pub fn parse_timestamp<'a>(&self, text: impl Into<Cell<'a>>) -> Result<i128, Fault> {
        let cell = text.into();
        let general = || self.read_sql(cell.bytes()).map_or_else(|| self.read(cell.bytes()), Ok).map(join_nanos);
        self.quick_timestamp(cell).map_or_else(general, Ok)
    }

    /// The milliseconds, and the nanoseconds past them.
    #[inline(always)]
    fn quick(&self, cell: Cell) -> Option<(i64, u32)> {
        let fixed = if let Some(template) = &self.template { template.read(cell, self.tail) } else { None };
        let (local, nanos) =
            if let Some(read) = fixed { read } else { (self.separated.as_ref()?.read(cell, self.tail)?, 0) };
        let resolved = self.zone.resolve(local);
        if resolved.skipped { None } else { Some((resolved.instant, nanos)) }
    }

    #[inline(always)]
    pub(super) fn quick_date(&self, cell: Cell) -> Option<i64> {
        Some(self.quick(cell)?.0)
    }

    /// Longer text may be in SQL's form, which comes first.
    #[inline(always)]
    pub(super) fn quick_timestamp(&self, cell: Cell) -> Option<i128> {
        if self.template.as_ref()?.width() == cell.len() { Some(join_nanos(self.quick(cell)?)) } else { None }
    }

    #[inline(always)]
    pub fn format_date(&self, millis: i64, out: &mut Vec<u8>) {
        self.format(millis, 0, out);
    }

    /// Reads a Date from its [two words](DayTemplate::words), and says whether that sufficed. It is there for a date with
    /// no time, in a zone whose clocks never change.
    pub(super) fn short_dates(&self) -> Option<impl Fn([u64; 2]) -> (i64, bool) + use<>> {
        let (template, offset) = (self.template.as_ref()?.for_days()?, self.zone.fixed_offset()?);
        Some(
            #[inline(always)]
            move |words| {
                let (local, valid) = template.read(words);
                (local - offset, valid)
            },
        )
    }

    /// The texts of a column of Dates, if the mask has no time and they fit their views.
    pub(super) fn date_column(&self, values: &[i64]) -> Option<TextBuilder> {
        self.template.as_ref()?.for_days()?.column(values.iter().map(|millis| self.zone.to_local(*millis)))
    }

    #[inline]
    pub fn format_timestamp(&self, nanos: i128, out: &mut Vec<u8>) {
        let (millis, nanos) = calendar::split_nanos(nanos);
        self.format(millis, nanos, out);
    }

    #[inline(always)]
    fn format(&self, millis: i64, nanos: u32, out: &mut Vec<u8>) {
        match &self.template {
            Some(template) if template.write(self.zone.to_local(millis), nanos, out) => {}
            _ => self.write(millis, nanos, out),
        }
    }
}

#[inline(always)]
fn join_nanos((millis, nanos): (i64, u32)) -> i128 {
    calendar::nanos_of(millis) + i128::from(nanos)
}
