//! The calendar's arithmetic and the zones' tables against `jiff`.

use proptest::prelude::*;

use super::*;
use crate::seeded;

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn days_are_those_of_jiff(days in -3_000_000..2_900_000_i64) {
        let instant = jiff::Timestamp::from_millisecond(days * MILLIS_PER_DAY).unwrap();
        let date = jiff::tz::TimeZone::UTC.to_datetime(instant).date();
        let (year, month, day) = (date.year().into(), date.month() as u32, date.day() as u32);
        prop_assert_eq!(civil_from_days(days), (year, month, day));
        prop_assert_eq!(days_in_month(year, month), date.days_in_month() as u32);
        prop_assert_eq!(weekday(days), date.weekday().to_sunday_zero_offset() as u32);
        let week = date.iso_week_date();
        prop_assert_eq!(Weeks::ISO.of_year(days), (week.year().into(), week.week() as u32));
    }

    #[test]
    fn every_day_comes_back(millis: i64) {
        let days = split_day(millis).0;
        let (year, month, day) = civil_from_days(days);
        prop_assert_eq!(days_from_civil(year, month, day), days);
    }
}

#[test]
fn offsets_are_those_of_jiff_around_every_change() {
    for name in ["America/New_York", "Australia/Lord_Howe", "Africa/Cairo", "Pacific/Apia"] {
        let (zone, rules) = (Zone::named(name).unwrap(), jiff::tz::TimeZone::get(name).unwrap());
        for change in rules.following(jiff::Timestamp::MIN).take(450) {
            for instant in [-1000, 0, 20 * MILLIS_PER_MINUTE].map(|after| change.timestamp().as_millisecond() + after) {
                let expected = rules.to_offset(jiff::Timestamp::from_millisecond(instant).unwrap());
                assert_eq!(zone.offset_at(instant), i64::from(expected.seconds()) * 1000, "{name} {instant}");
                let resolved = zone.resolve(zone.to_local(instant));
                assert!(!resolved.skipped && resolved.instant >= instant, "{name} {instant}");
                assert_eq!(zone.to_local(resolved.instant), zone.to_local(instant));
            }
        }
    }
}

#[test]
fn zones_reach_the_end_of_9999_and_take_written_offsets() {
    let offset = |name| Zone::named(name).map(|zone| zone.offset_at(253_402_300_799_999) / MILLIS_PER_MINUTE).ok();
    let names = ["Australia/Sydney", "GMT+2", "GMT-03:30", "PST", "Mars/Olympus"];
    assert_eq!(names.map(offset), [Some(660), Some(120), Some(-210), Some(-480), None]);
}
