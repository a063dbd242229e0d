//! Between instants and the wall-clock times that the server deals in.

use std::time::SystemTime;

use jiff::tz::TimeZone;
use mysql::Conn;
use mysql::prelude::Queryable;
use samovar_plugin_api::Date;
use samovar_toolkit::calendar::{MILLIS_PER_MINUTE, Zone};

use crate::settings::Settings;
use crate::shape::Shape;

#[derive(Clone)]
pub struct Clock {
    /// For a column that holds only a day or only a time of day.
    process: Zone,
    zone: Zone,
    /// The offset of a session that could not be given the zone. The server shows TIMESTAMP columns by it.
    session_offset: Option<i64>,
}

impl Clock {
    /// Gives the session the zone, or else its present offset, which keeps `NOW()` right.
    pub fn set(conn: &mut Conn, settings: &Settings) -> mysql::Result<Self> {
        let (name, zone) = match settings.zone.clone() {
            Some((name, zone)) => (Some(name), zone),
            None => (TimeZone::system().iana_name().map(str::to_owned), Zone::process()),
        };
        let now = Date::from(SystemTime::now()).millis;
        let minutes = zone.offset_at(now) / MILLIS_PER_MINUTE;
        let offset =
            format!("{}{:02}:{:02}", if minutes < 0 { '-' } else { '+' }, minutes.abs() / 60, minutes.abs() % 60);
        let clock = |session_offset| Self { process: Zone::process(), zone: zone.clone(), session_offset };
        let named = name.filter(|_| zone.fixed_offset().is_none()).map(|name| (name, None));
        // A server may lack the tables of zones, and older ones take no offset past 13 hours.
        for (spelled, session_offset) in named.into_iter().chain([(offset, Some(minutes * MILLIS_PER_MINUTE))]) {
            if conn.exec_drop("SET time_zone = ?", (spelled,)).is_ok() {
                return Ok(clock(session_offset));
            }
        }
        conn.query_drop("SET time_zone = '+00:00'").map(|()| clock(Some(0)))
    }

    /// Both in milliseconds, as in the other direction.
    pub fn to_local(&self, instant: i64, column: Shape) -> i64 {
        self.zone_of(column).map_or_else(|offset| instant + offset, |zone| zone.to_local(instant))
    }

    pub fn to_instant(&self, local: i64, column: Shape) -> i64 {
        self.zone_of(column).map_or_else(|offset| local - offset, |zone| zone.to_instant(local))
    }

    /// The zone of a column's values, or else their offset.
    fn zone_of(&self, column: Shape) -> Result<&Zone, i64> {
        match (column, self.session_offset) {
            (Shape::Timestamp, Some(offset)) => Err(offset),
            (Shape::Date | Shape::Time | Shape::Year, _) => Ok(&self.process),
            _ => Ok(&self.zone),
        }
    }
}
