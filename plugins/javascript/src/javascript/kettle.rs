//! The functions that Kettle adds to JavaScript. A null argument gives null, or NaN where a number is due.

use samovar_plugin_api::{Result, Type};

use super::kind::{Base, Bounds, Kind};
use super::operators::{choose, equal, reusing};
use super::value::Value;
use crate::rhai::Code;
use crate::source::unsupported;

/// Kettle's name and ours, for functions from one text to another.
const ON_TEXT: [(&str, &str); 14] = [
    ("trim", "trim"),
    ("ltrim", "trim_start"),
    ("rtrim", "trim_end"),
    ("upper", "upper"),
    ("lower", "lower"),
    ("initCap", "init_cap"),
    ("getDigitsOnly", "only_digits"),
    ("removeDigits", "remove_digits"),
    ("escapeXml", "escape_xml"),
    ("unEscapeXml", "unescape_xml"),
    ("escapeHtml", "escape_html"),
    ("unEscapeHtml", "unescape_html"),
    ("escapeSQL", "escape_sql"),
    ("protectXMLCDATA", "cdata"),
];

/// Java's mask where none is given.
const NUMBER_MASK: &str = "#,##0.###";

/// `None` for a name or arguments that it does not know. Kettle treats undefined in ways of its own, which are among those.
pub fn function(name: &str, arguments: &[Value]) -> Result<Option<Value>> {
    if arguments.iter().any(|argument| argument.kind.undefined) {
        return Ok(None);
    }
    match arguments.first().map(|first| first.kind.base) {
        _ if name == "decode" => decode(arguments),
        Some(Base::Date) => on_date(name, arguments),
        _ => on_text(name, arguments)?.map_or_else(|| on_number(name, arguments), |known| Ok(Some(known))),
    }
}

/// Calls a function that gives null for a null.
fn call(function: &str, arguments: impl IntoIterator<Item = Value>, base: Base) -> Value {
    let (codes, nulls): (Vec<Code>, Vec<bool>) = arguments.into_iter().map(|it| (it.code, it.kind.null)).unzip();
    Value::of_kind(Code::call(function, codes), Kind { base, null: nulls.contains(&true), undefined: false })
}

fn or_nan(value: Value) -> Result<Value> {
    value.or(Value::number(f64::NAN))
}

fn text(value: &Value) -> Result<Value> {
    value.clone().printed()
}

/// A count, cut towards zero.
fn count(value: &Value) -> Result<Value> {
    let number = value.clone().numeric()?;
    Ok(if number.kind.base == Base::Number {
        call("java_to_long", [number], Base::Whole(Bounds::SMALL))
    } else {
        number
    })
}

/// A position, which Kettle rounds.
fn position(value: &Value) -> Result<Value> {
    let number = value.clone().into_number()?;
    count(&if number.kind.base == Base::Number { call("js_round", [number], Base::Number) } else { number })
}

fn on_text(name: &str, arguments: &[Value]) -> Result<Option<Value>> {
    Ok(Some(match (name, arguments) {
        ("removeCRLF", [value]) => call("remove_chars", [text(value)?, Value::string("\r\n")], Base::Text),
        (_, [value]) if let Some((_, ours)) = ON_TEXT.iter().find(|(theirs, _)| *theirs == name) => {
            call(ours, [text(value)?], Base::Text)
        }
        ("isEmpty", [value]) => Value::new(text(value)?.code.through("is_empty"), Base::Boolean),
        ("lpad" | "rpad", [value, fill, size]) => {
            call(&format!("kettle_{name}"), [text(value)?, text(fill)?, count(size)?], Base::Text)
        }
        ("fillString", [fill, size]) if fill.literal.as_ref().is_some_and(|fill| fill.encode_utf16().count() == 1) => {
            call("repeat", [fill.clone(), count(size)?], Base::Text)
        }
        ("substr", [value, from]) => call("java_substring", [text(value)?, position(from)?], Base::Text),
        ("substr", [value, from, length]) => {
            call("kettle_substr", [text(value)?, position(from)?, position(length)?], Base::Text)
        }
        ("indexOf", [value, part, from @ ..]) if from.len() < 2 && !from.iter().any(|from| from.kind.null) => {
            let arguments = [text(value), text(part)].into_iter().chain(from.iter().map(position));
            let found =
                call("java_index_of", arguments.collect::<Result<Vec<_>>>()?, Base::Whole(Bounds(-1, Bounds::INDEX.1)));
            found.or(Value::integer(-1))?
        }
        ("replace", [value, pairs @ ..]) if pairs.len() % 2 == 0 && !pairs.is_empty() => {
            let always = |value: &Value| value.clone().into_text().map(|code| Value::new(code, Base::Text));
            pairs.chunks(2).enumerate().try_fold(text(value)?, |value, (index, pair)| -> Result<Value> {
                let pattern = if index == 0 { text(&pair[0])? } else { always(&pair[0])? };
                Ok(call("replace_matches", [value, pattern, always(&pair[1])?], Base::Text))
            })?
        }
        ("str2date", [value, mask]) => call("kettle_str2date", [text(value)?, text(mask)?], Base::Date),
        ("str2num", [value]) => {
            let trimmed = call("trim_start", [text(value)?], Base::Text);
            or_nan(call("kettle_str2num", [trimmed, Value::string(NUMBER_MASK)], Base::Number))?
        }
        ("str2num", [value, mask]) => or_nan(call("kettle_str2num", [text(value)?, text(mask)?], Base::Number))?,
        ("getVariable", [name, default]) => {
            let variable = name.clone().into_text()?.through("kettle_variable");
            Value::new(variable.infix("??", default.clone().into_text()?), Base::Text)
        }
        _ => return Ok(None),
    }))
}

fn on_number(name: &str, arguments: &[Value]) -> Result<Option<Value>> {
    let double = |value: &Value| value.clone().numeric()?.stored_as(Base::Number);
    Ok(Some(match (name, arguments) {
        ("abs", [value]) => or_nan(call("abs", [double(value)?], Base::Number))?,
        ("floor" | "ceil", [value]) => or_nan(call(&format!("java_{name}"), [double(value)?], Base::Number))?,
        ("trunc", [value]) if value.kind.base.is_number() => call("trunc", [double(value)?], Base::Number),
        ("isNum", [value]) => call("kettle_is_num", [double(value)?], Base::Boolean),
        ("num2str", [value]) => call("kettle_num2str", [double(value)?, Value::string(NUMBER_MASK)], Base::Text),
        ("num2str", [value, mask]) => call("kettle_num2str", [double(value)?, text(mask)?], Base::Text),
        _ => return Ok(None),
    }))
}

fn on_date(name: &str, arguments: &[Value]) -> Result<Option<Value>> {
    const WHOLE: Base = Base::Whole(Bounds(-(1 << 40), 1 << 40));
    let unit = |value: &Value| value.literal.as_ref().map(|unit| unit.to_lowercase()).unwrap_or_default();
    let part = |function: &str, date: &Value| call(function, [date.clone()], Base::Whole(Bounds::SMALL));
    let with = |value: Value, change: &dyn Fn(Code) -> Code| value.map(WHOLE, change);
    Ok(Some(match (name, arguments) {
        ("date2str", [date, mask]) => call("to_text", [date.clone(), text(mask)?], Base::Text),
        ("year" | "quarter" | "week", [date]) => or_nan(part(name, date))?,
        ("month", [date]) => or_nan(with(part(name, date), &|month| month.plus(-1)))?,
        ("isWorkingDay", [date]) if !date.kind.null => call("is_working_day", [date.clone()], Base::Boolean),
        ("getNextWorkingDay", [date]) => call("add_working_days", [date.clone(), Value::integer(1)], Base::Date),
        ("truncDate", [date, level]) if let Some(level @ 0..=5) = level.code.as_integer() => {
            let period = ["second", "minute", "hour", "day", "month", "year"][level as usize];
            call(&format!("start_of_{period}"), [date.clone()], Base::Date)
        }
        ("getDayNumber", [date, of]) => match unit(of).as_str() {
            "y" => or_nan(part("day_of_year", date))?,
            "m" => or_nan(part("day", date))?,
            "w" => or_nan(part("day_of_week", date))?,
            _ => return Ok(None),
        },
        ("dateAdd", [date, of, number]) => {
            let (function, number) = match unit(of).as_str() {
                "y" => ("add_years", count(number)?),
                "m" => ("add_months", count(number)?),
                "w" => ("add_weeks", count(number)?),
                "d" => ("add_days", count(number)?),
                "wd" => ("add_working_days", count(number)?),
                "hh" => ("add_hours", count(number)?),
                "mi" => ("add_minutes", count(number)?),
                "ss" => ("add_seconds", count(number)?),
                _ => return Ok(None),
            };
            call(function, [date.clone(), number], Base::Date)
        }
        ("dateDiff", [from, to, of]) if to.kind.base == Base::Date => {
            let between = |function: &str| call(function, [from.clone(), to.clone()], WHOLE);
            let counted = |code: Code| Value::of_kind(code, Kind { base: WHOLE, ..from.kind.join(to.kind) });
            let apart = |function: &str| part(function, to).code.infix("-", part(function, from).code);
            or_nan(match unit(of).as_str() {
                "y" => counted(apart("year")),
                "m" if from.code.is_atom() && to.code.is_atom() => {
                    counted(apart("year").infix("*", Code::atom(12)).infix("+", apart("month")))
                }
                "w" => between("weeks_between"),
                "d" => between("days_between"),
                "hh" => between("hours_between"),
                "mi" => between("minutes_between"),
                "ss" => between("seconds_between"),
                _ => return Ok(None),
            })?
        }
        _ => return Ok(None),
    }))
}

/// `decode(value, key, result, ..., [default])`, for keys that are string literals.
fn decode(arguments: &[Value]) -> Result<Option<Value>> {
    let [value, rest @ ..] = arguments else { return Ok(None) };
    let (pairs, default) = rest.as_chunks::<2>();
    if pairs.is_empty() || value.kind.base != Base::Text || pairs.iter().any(|[key, _]| key.literal.is_none()) {
        return unsupported("a `decode` whose keys are not string literals");
    }
    let decoded = reusing(value.clone(), "_js_decoded", |value| {
        let chain = pairs.iter().rev().try_fold(default.first().unwrap_or(&value).clone(), |rest, [key, result]| {
            choose(equal(value.clone(), key.clone(), true)?, result.clone(), rest)
        })?;
        if value.kind.null { choose(value.into_null_test(), Value::null(), chain) } else { Ok(chain) }
    });
    decoded.map(Some)
}

/// A getter of a field in compatibility mode, where it is of the field's own type.
pub fn getter(field: Value, kind: Type, name: &str) -> Result<Option<Value>> {
    Ok(Some(match (name, kind) {
        ("isNull", _) => Value::new(field.into_null_test(), Base::Boolean),
        ("getInteger", Type::Integer) | ("getNumber", Type::Integer | Type::Number) => field.into_number()?,
        ("getBoolean", Type::Boolean) => Value::new(field.into_truth()?, Base::Boolean),
        ("getDate", Type::Date) | ("getString", Type::String) => field,
        _ => return Ok(None),
    }))
}
