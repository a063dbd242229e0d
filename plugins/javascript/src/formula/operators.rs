//! The operators of a formula.

use samovar_plugin_api::Result;
use samovar_toolkit::calendar::MILLIS_PER_DAY;

use super::blanks::{guarded, spreading};
use super::value::{Kind, Shortcut, Value};
use crate::rhai::Code;

pub fn infix(left: Value, operator: &str, right: Value) -> Result<Value> {
    Ok(match operator {
        "&" => joined(left, right)?,
        "^" => finite(spreading([left.number(), right.number()], Kind::Number, |both| Code::call("pow", both))),
        "/" => quotient(left, right),
        "-" if left.kind.is_date() && right.kind.is_date() => {
            let millis = spreading([right, left], Kind::Integer, |both| Code::call("milliseconds_between", both));
            quotient(millis, Value::integer(MILLIS_PER_DAY))
        }
        "+" | "-" if left.kind.is_date() && !right.kind.is_date() => shifted(left, operator, right),
        "+" if right.kind.is_date() && !left.kind.is_date() => shifted(right, operator, left),
        "*" => product(left.numeric(), right.numeric()),
        "+" | "-" => arithmetic(left, right, |[a, b]| a.infix(operator, b)),
        _ => compared(left, operator, right)?,
    })
}

pub fn negative(value: Value) -> Value {
    match value.numeric() {
        // The negative of 0.0 would be -0.0, which no decimal is.
        number if number.kind == Kind::Number => number.map(Kind::Number, |it| Code::number(0.0).infix("-", it)),
        number => spreading([number.clone()], number.kind, |[it]| it.prefixed("-")),
    }
}

/// On Integers if both are, and otherwise on decimals. Rhai widens one side to the other.
pub fn arithmetic(left: Value, right: Value, make: impl FnOnce([Code; 2]) -> Code) -> Value {
    let (left, right) = (left.numeric(), right.numeric());
    match (left.kind, right.kind) {
        (Kind::Integer, Kind::Integer) => spreading([left, right], Kind::Integer, make),
        (_, Kind::Decimal) => spreading([left, right], Kind::Decimal, make),
        _ => spreading([left.decimal(), right], Kind::Decimal, make),
    }
}

/// In `a / b * c` the shortcut divides last, which spares it the 40 places.
fn product(left: Value, right: Value) -> Value {
    let shortcut = [(&left, &right), (&right, &left)].into_iter().find_map(|(one, factor)| {
        let Some(Shortcut::Quotient { of: [a, b], .. }) = one.shortcut.clone() else { return None };
        let a = a.through("to_big_number").infix("*", factor.code.clone());
        Some(Shortcut::Quotient { of: [a, b], is_of_integers: false })
    });
    Value { shortcut, ..arithmetic(left, right, |[a, b]| a.infix("*", b)) }
}

pub fn quotient(left: Value, right: Value) -> Value {
    let both = [left.numeric(), right.numeric()];
    let is_of_integers = both.iter().all(|side| side.kind == Kind::Integer);
    let shortcut = Some(Shortcut::Quotient { of: both.each_ref().map(|side| side.code.clone()), is_of_integers });
    Value { shortcut, is_inexact: true, ..spreading(both, Kind::Decimal, |both| Code::call("formula_divide", both)) }
}

/// A decimal is never NaN or infinite, so such a result fails the row.
pub fn finite(number: Value) -> Value {
    number.through("finite", Kind::Number)
}

fn shifted(date: Value, operator: &str, days: Value) -> Value {
    let days = days.numeric();
    if days.kind != Kind::Integer {
        return arithmetic(date, days, |[date, days]| date.infix(operator, days)).through("formula_date", Kind::Serial);
    }
    let days = if operator == "-" { negative(days) } else { days };
    spreading([date, days], Kind::Serial, |both| Code::call("add_days", both))
}

pub fn joined(left: Value, right: Value) -> Result<Value> {
    // Rhai writes an Integer as a formula does.
    let right = if right.kind == Kind::Integer { right } else { right.text()? };
    let left = if left.kind == Kind::Integer && right.kind == Kind::Text { left } else { left.text()? };
    Ok(spreading([left, right], Kind::Text, |[left, right]| left.infix("+", right)))
}

pub fn compared(left: Value, operator: &str, right: Value) -> Result<Value> {
    let (operator, mirrored) = match operator {
        "=" => ("==", "=="),
        "<>" => ("!=", "!="),
        "<" => ("<", ">"),
        "<=" => ("<=", ">="),
        ">" => (">", "<"),
        _ => (">=", "<="),
    };
    let test = |left, operator: &str, right| {
        guarded([left, right], Kind::Boolean, |[a, b]| match operator {
            "!=" => a.infix("==", b).negated(),
            _ => a.infix(operator, b),
        })
    };
    let with_text = |text, operator, number| {
        let order = spreading([text, number], Kind::Integer, |both| Code::call("formula_compare", both));
        test(order, operator, Value::integer(0))
    };
    Ok(match (left.kind, right.kind) {
        // Rhai takes an empty text for null, which is less than nothing, though any text is greater than it.
        (Kind::Text, Kind::Text) if operator.starts_with('<') => test(right, mirrored, left),
        (Kind::Text, Kind::Text) | (Kind::Boolean, Kind::Boolean) => test(left, operator, right),
        (Kind::Text, Kind::Boolean) | (Kind::Boolean, Kind::Text) => {
            test(left.text()?.through("lower", Kind::Text), operator, right.text()?.through("lower", Kind::Text))
        }
        // No date is the empty text, and files use this to ask whether there is one.
        (Kind::Date, Kind::Text) if right.code == Code::text("") => {
            test(left.map(Kind::Text, |it| it.through("to_text")), operator, right)
        }
        (Kind::Text, Kind::Time) => {
            test(Value { kind: Kind::Time, ..left.date() }.numeric(), operator, right.numeric())
        }
        (Kind::Time, Kind::Text) => {
            test(left.numeric(), operator, Value { kind: Kind::Time, ..right.date() }.numeric())
        }
        (a, b) if [a, b].iter().all(|kind| kind.is_date() || *kind == Kind::Text) => {
            test(left.date(), operator, right.date())
        }
        (Kind::Text, _) => with_text(left, operator, right),
        (_, Kind::Text) => with_text(right, mirrored, left),
        _ => test(left.numeric(), operator, right.numeric()),
    })
}
