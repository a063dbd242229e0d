//! `java.util.Date`, `java.sql.Timestamp`, and the `Calendar` of the present moment.

use samovar_plugin_api::Result;

use super::call;
use crate::java::value::{Class, Value};
use crate::rhai::{Code, date_part};

/// `Calendar`'s fields: the name, the number, our function, and what is added to its result.
const PARTS: [(&str, i64, &str, i64); 11] = [
    ("YEAR", 1, "year", 0),
    ("MONTH", 2, "month", -1),
    ("WEEK_OF_YEAR", 3, "week", 0),
    ("DATE", 5, "day", 0),
    ("DAY_OF_MONTH", 5, "day", 0),
    ("DAY_OF_YEAR", 6, "day_of_year", 0),
    ("DAY_OF_WEEK", 7, "day_of_week", 0),
    ("HOUR_OF_DAY", 11, "hour", 0),
    ("MINUTE", 12, "minute", 0),
    ("SECOND", 13, "second", 0),
    ("MILLISECOND", 14, "millisecond", 0),
];

pub fn constant(class: &str, name: &str) -> Option<Value> {
    let language = match (class, name) {
        ("Calendar", _) => {
            return PARTS.iter().find(|part| part.0 == name).map(|part| Value::new(Code::atom(part.1), Class::Int));
        }
        ("StandardCharsets", "UTF_8") => return Some(Value::new(Code::text("UTF-8"), Class::String)),
        ("Locale", "US" | "ENGLISH" | "ROOT") => "en",
        ("Locale", "UK") => "en_GB",
        ("Locale", "GERMAN" | "GERMANY") => "de",
        ("Locale", "FRENCH" | "FRANCE") => "fr",
        ("Locale", "ITALIAN" | "ITALY") => "it",
        _ => return None,
    };
    Some(Value::new(Code::text(language), Class::Locale))
}

pub fn of_class(class: &str, name: &str, arguments: &[Value]) -> Result<Option<Value>> {
    let clock = Code::call("clock", []);
    let of_millis = || call("to_date", None, arguments, &[Class::Long]);
    Ok(Some(match (class, name, arguments) {
        ("Date", "new", []) => Value::new(clock, Class::Date),
        ("Date", "new", [_]) => Value::new(of_millis()?, Class::Date),
        ("Date", "new", [year, month, day]) => {
            let part = |(part, shift): (&Value, i64)| part.clone().passed_as(Class::Int).map(|part| part.plus(shift));
            let parts = [(year, 1900), (month, 1), (day, 0)].into_iter().map(part).collect::<Result<Vec<_>>>()?;
            Value::new(Code::call("rolled_date", parts), Class::Date)
        }
        ("Timestamp", "new", [_]) => Value::new(of_millis()?.through("to_timestamp"), Class::Timestamp),
        ("Timestamp", "valueOf", [_]) => Value::new(
            call("parse_timestamp", None, arguments, &[Class::String])?.through("not_null"),
            Class::Timestamp,
        ),
        ("Calendar", "getInstance", []) => Value::new(clock, Class::Calendar),
        ("System", "currentTimeMillis", []) => Value::new(clock.through("to_integer"), Class::Long),
        _ => return Ok(None),
    }))
}

pub fn of_object(this: Value, name: &str, arguments: &[Value]) -> Result<Option<Value>> {
    let is_calendar = this.class == Class::Calendar;
    Ok(Some(match (name, arguments, is_calendar) {
        ("getTime", [], true) => Value::new(this.code, Class::Date),
        ("getTime", [], false) | ("getTimeInMillis", [], true) => {
            Value::new(this.code.through("to_integer"), Class::Long)
        }
        ("get", [number], true)
            if let Some(part) = PARTS.iter().find(|part| Some(part.1) == number.code.as_integer()) =>
        {
            Value::new(this.code.through(part.2).plus(part.3), Class::Int)
        }
        ("before" | "after", [other], false) => {
            let other = other.clone().passed_as(if other.class == this.class { this.class } else { Class::Date })?;
            Value::new(this.code.infix(if name == "before" { "<" } else { ">" }, other), Class::Boolean)
        }
        (_, [], false) if let Some(part) = date_part(name, this.code.clone()) => Value::new(part, Class::Int),
        _ => return Ok(None),
    }))
}
