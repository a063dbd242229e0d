//! Reads and writes zip files.

mod reading;
mod writing;

use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub use reading::{Archive, make_folders};
use samovar_toolkit::calendar::{Zone, civil_from_days, days_from_civil, split_day};
pub use writing::{Compression, Packed, pack};
use zip::DateTime;

/// A zip file has local times, to two seconds, from 1980 on.
fn stored_time(time: SystemTime) -> Option<DateTime> {
    let millis = i64::try_from(time.duration_since(UNIX_EPOCH).ok()?.as_millis()).ok()?;
    let (days, of_day) = split_day(Zone::process().to_local(millis));
    let ((year, month, day), seconds) = (civil_from_days(days), of_day / 1000);
    let [month, day, hour, minute, second] =
        [month, day, seconds / 3600, seconds / 60 % 60, seconds % 60].map(|part| part as u8);
    DateTime::from_date_and_time(year.try_into().ok()?, month, day, hour, minute, second).ok()
}

fn system_time(time: DateTime) -> Option<SystemTime> {
    let days = days_from_civil(time.year().into(), time.month().into(), time.day().into());
    let parts = [(24, time.hour()), (60, time.minute()), (60, time.second())];
    let seconds = parts.into_iter().fold(days, |sum, (scale, part)| sum * scale + i64::from(part));
    Some(UNIX_EPOCH + Duration::from_millis(Zone::process().to_instant(seconds * 1000).try_into().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_comes_back_as_it_was_stored() {
        let time = UNIX_EPOCH + Duration::from_secs(1_700_000_000);
        assert_eq!(stored_time(time).and_then(system_time), Some(time));
        assert!(stored_time(UNIX_EPOCH).is_none());
    }
}
