//! The functions of formulas on numbers.

use samovar_plugin_api::Result;

use super::arguments::{Arguments, Function, MANY, call};
use super::blanks::{guarded, spreading};
use super::operators::{arithmetic, finite, infix, quotient};
use super::value::Kind::{Boolean, Decimal, Integer, Number, Serial, Text};
use super::value::{Shortcut, Value};
use crate::rhai::Code;

pub const FUNCTIONS: &[Function] =
    &[
        Function("ABS", 1..=1, |it| Ok(abs(it.any().numeric()))),
        Function("ACOS", 1..=1, |it| floating("acos", [it.any()])),
        Function("ASIN", 1..=1, |it| floating("asin", [it.any()])),
        Function("ATAN", 1..=1, |it| floating("atan", [it.any()])),
        Function("ATAN2", 2..=2, angle),
        Function("AVERAGE", 1..=MANY, average),
        Function("AVERAGEA", 1..=MANY, average),
        Function("COS", 1..=1, |it| floating("cos", [it.any()])),
        Function("EVEN", 1..=1, |it| {
            Ok(halves(it.any().numeric()).map(Integer, |halves| halves.infix("*", Code::atom(2))))
        }),
        Function("EXP", 1..=1, |it| floating("exp", [it.any()])),
        Function("INT", 1..=1, |it| Ok(floor(it.any()))),
        Function("ISEVEN", 1..=1, |it| Ok(guarded([it.any().whole()], Boolean, |n| Code::call("is_even", n)))),
        Function("ISODD", 1..=1, |it| Ok(guarded([it.any().whole()], Boolean, |n| Code::call("is_odd", n)))),
        Function("LN", 1..=1, |it| floating("ln", [it.any()])),
        Function("LOG", 1..=2, log),
        Function("LOG10", 1..=1, |it| floating("log10", [it.any()])),
        Function("MAX", 1..=MANY, |it| Ok(extreme("max", it))),
        Function("MIN", 1..=MANY, |it| Ok(extreme("min", it))),
        Function("MOD", 2..=2, |it| Ok(arithmetic(it.any(), it.any(), |both| Code::call("modulo", both)))),
        Function("N", 1..=1, |it| Ok(number_or_zero(it.any()))),
        Function("ODD", 1..=1, odd),
        Function("PI", 0..=0, |_| floating("pi", [])),
        Function("POWER", 2..=2, |it| floating("pow", [it.any(), it.any()])),
        Function("SIN", 1..=1, |it| floating("sin", [it.any()])),
        Function("SQRT", 1..=1, |it| floating("sqrt", [it.any()])),
        Function("SUM", 1..=MANY, |it| Ok(sum(it.rest()))),
        Function("SUMA", 1..=MANY, |it| Ok(sum(it.rest()))),
        Function("VALUE", 1..=1, |it| Ok(it.any().numeric())),
    ];

/// A function that is computed on Numbers.
fn floating<const N: usize>(function: &str, arguments: [Value; N]) -> Result<Value> {
    call(function, arguments.map(Value::number), Number).map(all_digits)
}

/// The decimal that is exactly the binary fraction.
fn all_digits(number: Value) -> Value {
    let shortcut = Some(Shortcut::Number(finite(number.clone()).code));
    Value { shortcut, is_inexact: true, ..number.through("java_big_decimal", Decimal) }
}

fn angle(it: &mut Arguments) -> Result<Value> {
    let (x, y) = (it.any(), it.any());
    floating("atan", [y, x])
}

fn abs(number: Value) -> Value {
    let kind = number.kind;
    number.through("abs", kind)
}

fn floor(value: Value) -> Value {
    if value.kind.is_date() {
        return value.through("start_of_day", Serial);
    }
    match value.numeric() {
        number if number.kind == Integer => number,
        number if let Some(Shortcut::Quotient { of: [a, b], .. }) = number.shortcut.clone() => {
            number.map(Integer, |_| Code::call("divide", [a, b, Code::atom(0), Code::text("floor")]).through("to_int"))
        }
        number => number.tidied().map(Integer, |number| number.through("floor").through("to_int")),
    }
}

/// Half of it, rounded away from zero.
fn halves(number: Value) -> Value {
    number
        .tidied()
        .map(Integer, |it| Code::call("divide", [it, Code::atom(2), Code::atom(0), Code::text("up")]).through("to_int"))
}

/// The odd numbers are one nearer to zero than the even ones after them.
fn odd(it: &mut Arguments) -> Result<Value> {
    let (number, holder) = it.any().numeric().held_as("__it".to_owned());
    let sign =
        guarded([number.clone()], Integer, |[it]| it.infix("<", Code::atom(0)).choose(Code::atom(-1), Code::atom(1)));
    let even = halves(infix(number, "+", sign.clone())?).map(Integer, |halves| halves.infix("*", Code::atom(2)));
    Ok(infix(even, "-", sign)?.within(holder))
}

fn log(it: &mut Arguments) -> Result<Value> {
    let both = [it.any(), it.or(10)].map(Value::number);
    Ok(all_digits(spreading(both, Number, |[x, base]| x.through("ln").infix("/", base.through("ln")))))
}

fn number_or_zero(value: Value) -> Value {
    if value.kind != Text {
        return value.numeric();
    }
    let zero = Code::atom(0).through("to_big_number");
    guarded([value], Decimal, |[text]| text.through("try_parse_big_number").infix("??", zero))
}

fn sum(values: Vec<Value>) -> Value {
    let add = |sum, more| arithmetic(sum, more, |[sum, more]| sum.infix("+", more));
    values.into_iter().map(Value::numeric).reduce(add).unwrap_or_else(Value::null)
}

fn average(it: &mut Arguments) -> Result<Value> {
    let values = it.rest();
    let count = Value::integer(values.len() as i64);
    Ok(quotient(sum(values), count))
}

fn extreme(function: &str, it: &mut Arguments) -> Value {
    let values = it.rest();
    let are_dates = values.iter().all(|value| value.kind.is_date());
    let pick = |a: Value, b: Value| match (a.kind, b.kind) {
        _ if are_dates => spreading([a, b], Serial, |both| Code::call(function, both)),
        (Number, Number) => spreading([a, b], Number, |both| Code::call(function, both)),
        _ => arithmetic(a, b, |both| Code::call(function, both)),
    };
    values.into_iter().reduce(pick).unwrap_or_else(Value::null)
}
