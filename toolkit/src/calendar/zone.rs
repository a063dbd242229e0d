//! Time zones, with offsets in a table because dates are converted by the million.

use std::sync::{Arc, OnceLock};

use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};
use samovar_plugin_api::{Error, Result};

use super::{DAYS_PER_CYCLE, MILLIS_PER_DAY, MILLIS_PER_SECOND};

/// The table covers 1900 to 2100, in spans of about 12 days.
const TABLE_START: i64 = -2_208_988_800_000;
const SPAN_BITS: u32 = 30;
const SPANS: usize = 5900;

/// Java's short ids that the time zone database lacks.
const SHORT_IDS: [(&str, &str); 12] = [
    ("AET", "Australia/Sydney"),
    ("AST", "America/Anchorage"),
    ("BET", "America/Sao_Paulo"),
    ("CAT", "Africa/Harare"),
    ("CST", "America/Chicago"),
    ("CTT", "Asia/Shanghai"),
    ("EAT", "Africa/Addis_Ababa"),
    ("ECT", "Europe/Paris"),
    ("IST", "Asia/Kolkata"),
    ("JST", "Asia/Tokyo"),
    ("NST", "Pacific/Auckland"),
    ("PST", "America/Los_Angeles"),
];

/// A time zone. A clone is cheap.
#[derive(Clone, Debug)]
pub struct Zone {
    /// The offset in milliseconds, if it never changes.
    fixed: Option<i64>,
    rules: Arc<ZoneRules>,
}

#[derive(Debug)]
struct ZoneRules {
    zone: TimeZone,
    /// `None` for a span in which the offset changes more than once.
    spans: OnceLock<Box<[Option<Span>]>>,
}

#[derive(Clone, Copy, Debug)]
struct Span {
    /// The milliseconds into the span from which `after` holds.
    change: u32,
    before: i32,
    after: i32,
}

/// The instant at which a zone's clock shows some time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resolved {
    /// Of a time that occurs twice, the later. A skipped time is moved forward by the length of the gap.
    pub instant: i64,
    /// The clocks skipped that time.
    pub skipped: bool,
}

impl Zone {
    pub fn utc() -> Self {
        Self::of(TimeZone::UTC)
    }

    /// The zone of the process: `TZ`, or else the system's.
    pub fn process() -> Self {
        static PROCESS: OnceLock<Zone> = OnceLock::new();
        PROCESS.get_or_init(|| Self::of(TimeZone::try_system().unwrap_or(TimeZone::UTC))).clone()
    }

    /// The zone with an id such as `Europe/Berlin`, `UTC` or `GMT+02:00`.
    pub fn named(name: &str) -> Result<Self> {
        if name == "UTC" {
            return Ok(Self::utc());
        }
        let id = SHORT_IDS.iter().find(|(short, _)| *short == name).map_or(name, |(_, id)| id);
        let zone = written_offset(id).map(TimeZone::fixed).or_else(|| TimeZone::get(id).ok());
        zone.map(Self::of).ok_or_else(|| {
            let help = "use an id such as `Europe/Berlin`, `UTC` or `GMT+02:00`";
            Error::new("there is no such time zone").with_value(name).with_help(help)
        })
    }

    /// The zone that a format names, or else that of the process.
    pub fn named_or_process(name: Option<&str>) -> Result<Self> {
        name.filter(|name| !name.is_empty()).map_or_else(|| Ok(Self::process()), Self::named)
    }

    fn of(zone: TimeZone) -> Self {
        let changes = zone.following(Timestamp::MIN).next().is_some();
        let rules = ZoneRules { zone, spans: OnceLock::new() };
        Self { fixed: (!changes).then(|| rules.look_up(0).into()), rules: Arc::new(rules) }
    }

    /// The offset in milliseconds, if it is the same at all times.
    #[inline]
    pub fn fixed_offset(&self) -> Option<i64> {
        self.fixed
    }

    /// The milliseconds by which the clock is ahead of UTC at `instant`.
    #[inline(always)]
    pub fn offset_at(&self, instant: i64) -> i64 {
        match self.fixed {
            Some(offset) => offset,
            None => self.rules.offset_at(instant),
        }
    }

    /// What the clock shows at `instant`.
    #[inline(always)]
    pub fn to_local(&self, instant: i64) -> i64 {
        instant.saturating_add(self.offset_at(instant))
    }

    /// The instant of [`resolve`](Self::resolve).
    #[inline(always)]
    pub fn to_instant(&self, local: i64) -> i64 {
        self.resolve(local).instant
    }

    /// When the clock shows `local`.
    #[inline(always)]
    pub fn resolve(&self, local: i64) -> Resolved {
        match self.fixed {
            Some(offset) => Resolved { instant: local.saturating_sub(offset), skipped: false },
            None => self.rules.resolve(local),
        }
    }

    /// Such as `CEST`, or `GMT+03:00` where the zone has none.
    pub fn abbreviation(&self, instant: i64, out: &mut Vec<u8>) {
        let info = self.rules.zone.to_offset_info(in_range(instant));
        if info.abbreviation().starts_with(char::is_alphabetic) {
            return out.extend_from_slice(info.abbreviation().as_bytes());
        }
        let minutes = info.offset().seconds() / 60;
        let sign = if minutes < 0 { '-' } else { '+' };
        out.extend_from_slice(format!("GMT{sign}{:02}:{:02}", minutes.abs() / 60, minutes.abs() % 60).as_bytes());
    }
}

impl ZoneRules {
    #[inline]
    fn offset_at(&self, instant: i64) -> i64 {
        let since = instant.wrapping_sub(TABLE_START) as u64;
        let offset = match self.spans.get_or_init(|| self.tabulate()).get((since >> SPAN_BITS) as usize) {
            Some(Some(span)) if (since as u32 & ((1 << SPAN_BITS) - 1)) < span.change => span.before,
            Some(Some(span)) => span.after,
            _ => self.look_up(instant),
        };
        offset.into()
    }

    #[inline]
    fn resolve(&self, local: i64) -> Resolved {
        // No offset reaches a day, so these two are the offsets on both sides of any change near that time.
        let before = self.offset_at(local.saturating_sub(MILLIS_PER_DAY));
        let after = self.offset_at(local.saturating_add(MILLIS_PER_DAY));
        let (by_before, by_after) = (local.saturating_sub(before), local.saturating_sub(after));
        if before == after || self.offset_at(by_after) == after {
            return Resolved { instant: by_after, skipped: false };
        }
        Resolved { instant: by_before, skipped: self.offset_at(by_before) != before }
    }

    #[inline(never)]
    fn look_up(&self, instant: i64) -> i32 {
        millis(self.zone.to_offset(in_range(instant)))
    }

    #[cold]
    fn tabulate(&self) -> Box<[Option<Span>]> {
        let mut changes = self.zone.following(in_range(TABLE_START)).peekable();
        let mut offset = self.look_up(TABLE_START);
        let span = |index: usize| {
            let start = TABLE_START + ((index as i64) << SPAN_BITS);
            let (mut span, mut count) = (Span { change: 0, before: offset, after: offset }, 0);
            while let Some(change) = changes.next_if(|c| c.timestamp().as_millisecond() < start + (1 << SPAN_BITS)) {
                offset = millis(change.offset());
                span = Span { change: (change.timestamp().as_millisecond() - start) as u32, after: offset, ..span };
                count += 1;
            }
            (count <= 1).then_some(span)
        };
        (0..SPANS).map(span).collect()
    }
}

fn millis(offset: Offset) -> i32 {
    offset.seconds() * MILLIS_PER_SECOND as i32
}

/// An instant with the same offset that `jiff` can hold: its range ends before the last day of 9999.
fn in_range(instant: i64) -> Timestamp {
    const CYCLE: i64 = DAYS_PER_CYCLE as i64 * MILLIS_PER_DAY;
    let instant = if instant >= 2 * CYCLE { CYCLE + instant % CYCLE } else { instant };
    Timestamp::from_second(instant.div_euclid(MILLIS_PER_SECOND)).unwrap_or(Timestamp::MIN)
}

/// The offset of an id such as `GMT+2`, `GMT-0330` or `+05:30`.
fn written_offset(id: &str) -> Option<Offset> {
    let signed = id.strip_prefix("GMT").or_else(|| id.strip_prefix("UTC")).unwrap_or(id);
    let digits = signed.strip_prefix(['+', '-'])?;
    let unbroken = || if digits.len() > 2 { digits.split_at_checked(digits.len() - 2) } else { Some((digits, "0")) };
    let (hours, minutes) = digits.split_once(':').or_else(unbroken)?;
    let (hours, minutes) = (hours.parse::<u8>().ok()?, minutes.parse::<u8>().ok()?);
    let seconds = (i32::from(hours) * 60 + i32::from(minutes)) * 60;
    let seconds = if signed.starts_with('-') { -seconds } else { seconds };
    Offset::from_seconds(seconds).ok().filter(|_| hours < 24 && minutes < 60)
}
