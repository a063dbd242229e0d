//! The functions of formulas on dates.

use samovar_plugin_api::{Error, Result};

use super::arguments::{Arguments, Function, call, plus};
use super::blanks::spreading;
use super::value::Kind::{Date, Integer, Time};
use super::value::Value;
use crate::rhai::Code;

pub const FUNCTIONS: &[Function] = &[
    Function("DATE", 3..=3, |it| call("rolled_date", [it.any(), it.any(), it.any()].map(Value::whole), Date)),
    Function("DATEDIF", 3..=3, |it| call("formula_date_dif", [it.date(), it.date(), it.text()?], Integer)),
    Function("DATETIMEVALUE", 1..=1, |it| Ok(it.date())),
    Function("DATEVALUE", 1..=1, |it| call("start_of_day", [it.date()], Date)),
    Function("DAY", 1..=1, |it| call("day", [it.date()], Integer)),
    Function("DAYS", 2..=2, |it| call("days_between", [it.date(), it.date()], Integer)),
    Function("HOUR", 1..=1, |it| call("hour", [it.date()], Integer)),
    Function("MINUTE", 1..=1, |it| call("minute", [it.date()], Integer)),
    Function("MONTH", 1..=1, |it| call("month", [it.date()], Integer)),
    Function("MONTHEND", 1..=1, |it| call("end_of_month", [it.date()], Date)),
    Function("NOW", 0..=0, |_| call("start_of_second", [call("clock", [], Date)?], Date)),
    Function("PARSEDATE", 2..=4, parse_date),
    Function("SECOND", 1..=1, |it| call("second", [it.date()], Integer)),
    Function("TIME", 3..=3, time),
    Function("TIMEVALUE", 1..=1, |it| call("formula_date", [Value { kind: Time, ..it.date() }.numeric()], Time)),
    Function("TODAY", 0..=0, |_| call("today", [], Date)),
    Function("WEEKDAY", 1..=2, weekday),
    Function("YEAR", 1..=1, |it| call("year", [it.date()], Integer)),
    Function("YESTERDAY", 0..=0, |_| call("add_days", [call("today", [], Date)?, Value::integer(-1)], Date)),
];

fn parse_date(it: &mut Arguments) -> Result<Value> {
    let (text, mask) = (it.text()?, it.text()?);
    let mut date = match (it.optional(), it.optional()) {
        (Some(locale), Some(zone)) => call("parse_leading_date", [text, mask, locale.text()?, zone.text()?], Date)?,
        (Some(locale), None) => call("parse_leading_date", [text, mask, locale.text()?], Date)?,
        _ => call("parse_leading_date", [text, mask], Date)?,
    };
    // A blank text gives null.
    date.blanks.is_open = true;
    Ok(date)
}

/// That time on today's clock.
fn time(it: &mut Arguments) -> Result<Value> {
    let sixty = |count: Code| count.infix("*", Code::atom(60));
    Ok(spreading([it.any(), it.any(), it.any()].map(Value::whole), Time, |[hours, minutes, seconds]| {
        let seconds = sixty(sixty(hours).infix("+", minutes)).infix("+", seconds);
        let days = Code::call("formula_divide", [seconds, Code::atom(24 * 60 * 60)]);
        Code::call("today", []).through("formula_serial").infix("+", days).through("formula_date")
    }))
}

fn weekday(it: &mut Arguments) -> Result<Value> {
    let date = it.date();
    match it.constant("the kind of week")?.unwrap_or(1) {
        1 => call("day_of_week", [date], Integer),
        2 => call("iso_day_of_week", [date], Integer),
        3 => call("iso_day_of_week", [date], Integer).map(|day| plus(day, -1)),
        other => Err(Error::new("the kind of week is 1, 2 or 3").with_value(other)),
    }
}
