//! The times that a [`Schedule`] stands for.

use std::fmt;

use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use samovar_plugin_api::{Error, Result};

use crate::job::model::{Period, Schedule};

/// Longer than any expression that makes sense.
const MAX_CRON_BYTES: usize = 1000;

#[derive(Clone, Debug)]
pub struct Timetable {
    rule: Rule,
    zone: TimeZone,
    /// Only the first time counts.
    pub once: bool,
}

#[derive(Clone, Debug)]
enum Rule {
    Cron(Box<Cron>),
    Every(Period),
}

impl Timetable {
    /// `zone` is for a schedule that names none. By default it is that of the process.
    pub fn new(schedule: &Schedule, zone: Option<&str>) -> Result<Self> {
        let zone = schedule.time_zone.as_deref().or(zone).map(crate::project::zone_rules).transpose();
        let zone = zone.map_err(|error| error.with_key("schedule.time-zone"))?;
        let rule = match (&schedule.cron, schedule.every) {
            (Some(text), None) => Rule::Cron(Box::new(cron(text).map_err(|error| error.with_key("schedule.cron"))?)),
            (None, Some(period)) => Rule::Every(period),
            _ => return Err(Error::new("a schedule takes one of `cron` and `every`").with_key("schedule")),
        };
        Ok(Self { rule, zone: zone.unwrap_or_else(TimeZone::system), once: schedule.once })
    }

    /// The first time after `instant`, if one ever comes. It is later, unless the table [is continuous](Self::is_continuous).
    pub fn after(&self, instant: Timestamp) -> Option<Timestamp> {
        match &self.rule {
            Rule::Every(period) => instant.checked_add(period.0).ok(),
            Rule::Cron(cron) => {
                let whole = Timestamp::from_second(instant.as_second()).ok()?.to_zoned_datetime(self.zone.clone());
                cron.find_next_occurrence(&whole, false).ok().map(|next| next.timestamp())
            }
        }
    }

    /// All the times after `instant`.
    pub fn times(&self, instant: Timestamp) -> impl Iterator<Item = Timestamp> {
        let most = if self.once || self.is_continuous() { 1 } else { usize::MAX };
        std::iter::successors(self.after(instant), |time| self.after(*time)).take(most)
    }

    /// Each run follows the last at once.
    pub fn is_continuous(&self) -> bool {
        matches!(self.rule, Rule::Every(period) if period.0.is_zero())
    }

    /// The times are on the calendar, and do not depend on when the counting began.
    pub fn is_fixed(&self) -> bool {
        matches!(self.rule, Rule::Cron(_))
    }

    /// What a clock in the table's zone shows, with the offset that tells the two passes of a repeated hour apart.
    pub fn show(&self, instant: Timestamp) -> String {
        instant.to_zoned_datetime(self.zone.clone()).strftime("%Y-%m-%d %H:%M:%S %:z").to_string()
    }
}

fn cron(text: &str) -> Result<Cron> {
    if text.len() > MAX_CRON_BYTES {
        return Err(Error::new(format!("a cron expression may have {MAX_CRON_BYTES} bytes at most")));
    }
    // By this rule `30 2,14 * * *` runs twice on every day, also when the clocks change, as under cron itself.
    let parser = CronParser::builder().fixed_time_rule(FixedTimeRule::NoWildcard).sloppy_ranges(true).build();
    parser.parse(text).map_err(|cause| {
        Error::new(format!("`{text}` is no cron expression: {cause}"))
            .with_help("write the minute, hour, day of the month, month and day of the week, such as `0 2 * * MON-FRI`")
    })
}

impl fmt::Display for Timetable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.rule {
            Rule::Cron(cron) => write!(f, "{cron} in {}", self.zone.iana_name().unwrap_or("local time"))?,
            Rule::Every(_) if self.is_continuous() => f.write_str("without a pause")?,
            Rule::Every(period) => write!(f, "every {period}")?,
        }
        f.write_str(if self.once { ", once" } else { "" })
    }
}

#[cfg(test)]
mod tests {
    use jiff::SignedDuration;
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;

    /// Changes of an hour and of half an hour, at night and at midnight, north and south, and none.
    const ZONES: [&str; 8] = [
        "Europe/Oslo",
        "America/New_York",
        "America/Santiago",
        "America/Havana",
        "Australia/Lord_Howe",
        "Pacific/Chatham",
        "Africa/Casablanca",
        "Asia/Kolkata",
    ];

    fn table(cron: &str, zone: &str) -> Result<Timetable> {
        Timetable::new(&Schedule { cron: Some(cron.to_owned()), ..Schedule::default() }, Some(zone))
    }

    fn next_three(cron: &str, from: &str) -> Vec<String> {
        let table = table(cron, "Europe/Oslo").unwrap();
        table.times(from.parse().unwrap()).take(3).map(|time| table.show(time)[5..].to_owned()).collect()
    }

    #[test]
    fn a_daily_time_comes_once_when_the_clocks_change() {
        let spring = ["03-29 02:30:00 +01:00", "03-30 03:00:00 +02:00", "03-31 02:30:00 +02:00"];
        assert_eq!(next_three("30 2 * * *", "2025-03-29T00:00:00.5Z"), spring);
        let autumn = ["10-25 02:30:00 +02:00", "10-26 02:30:00 +02:00", "10-27 02:30:00 +01:00"];
        assert_eq!(next_three("30 2 * * *", "2025-10-25T00:00Z"), autumn);
        let hourly = ["10-26 02:30:00 +02:00", "10-26 02:30:00 +01:00", "10-26 03:30:00 +01:00"];
        assert_eq!(next_three("30 * * * *", "2025-10-26T00:00Z"), hourly);
        assert_eq!(next_three("0 0 30 2 *", "2025-01-01T00:00Z"), [""; 0]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        /// Against a walk over the days, from any moment near a change of the clocks.
        #[test]
        fn times_of_day_come_once_on_each_chosen_day(
            zone in select(&ZONES[..]),
            change in 0..20usize,
            before in -7200..200_000i64,
            minute in select(&[0i8, 15, 30, 59][..]),
            hours in prop::collection::btree_set(select(&[0i8, 1, 2, 3, 14, 23][..]), 1..4),
            weekdays in prop::collection::btree_set(0..7i8, 3..8),
        ) {
            let list = |values: &std::collections::BTreeSet<i8>| values.iter().map(i8::to_string).collect::<Vec<_>>().join(",");
            let table = table(&format!("{minute} {} * * {}", list(&hours), list(&weekdays)), zone).unwrap();
            let (rules, base) = (&table.zone, "2020-01-01T00:00Z".parse().unwrap());
            let start = rules.following(base).nth(change).map_or(base, |it| it.timestamp()) - SignedDuration::from_secs(before);
            let days = std::iter::successors(Some(rules.to_datetime(start).date()), |day| day.tomorrow().ok()).take(30);
            let days = days.filter(|day| weekdays.contains(&day.weekday().to_sunday_zero_offset()));
            let mut expected: Vec<Timestamp> = days.flat_map(|day| hours.iter().map(move |hour| day.at(*hour, minute, 0, 0))).map(|civil| {
                let earlier = rules.to_ambiguous_timestamp(civil).earlier().unwrap();
                if rules.to_datetime(earlier) == civil { earlier } else { rules.following(earlier).next().unwrap().timestamp() }
            }).filter(|time| *time > start).collect();
            expected.dedup();
            prop_assert_eq!(table.times(start).take(8).collect::<Vec<_>>(), &expected[..8]);
        }

        #[test]
        fn steps_keep_their_pace_when_the_clocks_change(zone in select(&ZONES[..7]), change in 0..8usize, step in select(&[5i64, 15][..])) {
            let table = table(&format!("*/{step} * * * *"), zone).unwrap();
            let change = table.zone.following("2020-01-01T00:00Z".parse().unwrap()).nth(change).unwrap().timestamp();
            let start = change - SignedDuration::from_hours(1);
            let expected: Vec<_> = (1..=30).map(|count| start + SignedDuration::from_mins(count * step)).collect();
            prop_assert_eq!(table.times(start).take(30).collect::<Vec<_>>(), expected);
        }

        #[test]
        fn any_text_is_refused_or_moves_forward(fields in prop::collection::vec("[*?]|[0-9]|[-0-9*/,LW#é]{1,4}", 5..7)) {
            let start = "2025-03-30T00:59:59Z".parse().unwrap();
            prop_assert!(table(&fields.join(" "), "Europe/Oslo").ok().and_then(|table| table.after(start)).is_none_or(|next| next > start));
        }
    }
}
