//! `Math`, and the classes of numbers and booleans.

use samovar_plugin_api::Result;

use super::{call, order, sized};
use crate::java::literals;
use crate::java::operators::{binary, checked};
use crate::java::value::{Class, Value};
use crate::rhai::Code;

pub fn constant(class: &str, name: &str) -> Option<Value> {
    let double = |value| Some(Value::new(Code::number(value), Class::Double));
    match (class, name) {
        ("Boolean", "TRUE" | "FALSE") => Some(Value::new(Code::atom(name == "TRUE"), Class::Boolean).boxed()),
        ("Math", "PI") => double(std::f64::consts::PI),
        ("Math", "E") => double(std::f64::consts::E),
        ("Double", "MAX_VALUE") => double(f64::MAX),
        ("Double", "NaN") => double(f64::NAN),
        ("Double", "POSITIVE_INFINITY") => double(f64::INFINITY),
        ("Double", "NEGATIVE_INFINITY") => double(f64::NEG_INFINITY),
        ("Integer", "MAX_VALUE") => Some(literals::whole(i32::MAX.into(), Class::Int)),
        ("Integer", "MIN_VALUE") => Some(literals::whole(i32::MIN.into(), Class::Int)),
        ("Long", "MAX_VALUE") => Some(literals::whole(i64::MAX, Class::Long)),
        ("Long", "MIN_VALUE") => Some(literals::whole(i64::MIN, Class::Long)),
        _ => None,
    }
}

pub fn math(name: &str, arguments: &[Value]) -> Result<Option<Value>> {
    let widest = arguments.iter().map(|value| value.class.promoted()).max().unwrap_or(Class::Double);
    let on = |function: &str, class| call(function, None, arguments, &[class; 2]);
    let double = |code| Value::new(code, Class::Double);
    Ok(Some(match (name, arguments, widest) {
        _ if !widest.is_numeric() => return Ok(None),
        ("random", [], _) => double(Code::call(name, [])),
        ("abs", [_], _) => sized(on(name, widest), widest)?,
        ("min" | "max", [_, _], Class::Int | Class::Long) => Value::new(on(name, widest)?, widest),
        ("min" | "max" | "pow", [_, _], _) | ("floor" | "ceil", [_], _) => {
            double(on(&format!("java_{name}"), Class::Double)?)
        }
        ("sqrt" | "exp" | "log10" | "sin" | "cos" | "tan" | "asin" | "acos" | "atan", [_], _)
        | ("hypot", [_, _], _) => double(on(name, Class::Double)?),
        ("log", [_], _) => double(on("ln", Class::Double)?),
        ("atan2", [_, _], _) => double(on("atan", Class::Double)?),
        ("toRadians", [_], _) => double(on("to_radians", Class::Double)?),
        ("toDegrees", [_], _) => double(on("to_degrees", Class::Double)?),
        ("signum", [_], Class::Double) => double(on("java_signum", widest)?),
        ("rint", [_], _) => double(on("java_rint", Class::Double)?),
        ("round", [_], Class::Double) => Value::new(on("js_round", widest)?.through("java_to_long"), Class::Long),
        ("floorMod", [_, _], Class::Int | Class::Long) => Value::new(on("modulo", widest)?, widest),
        ("floorDiv", [_, _], Class::Int | Class::Long) => sized(on("java_floor_div", widest), widest)?,
        ("toIntExact", [value], Class::Int | Class::Long) => value.clone().cast(Class::Int)?,
        ("addExact", [a, b], Class::Int | Class::Long) => binary(a.clone(), "+", b.clone())?,
        ("subtractExact", [a, b], Class::Int | Class::Long) => binary(a.clone(), "-", b.clone())?,
        ("multiplyExact", [a, b], Class::Int | Class::Long) => binary(a.clone(), "*", b.clone())?,
        _ => return Ok(None),
    }))
}

pub fn of_class(class: &str, name: &str, arguments: &[Value]) -> Result<Option<Value>> {
    let (own, parse) = match class {
        "Long" => (Class::Long, "parseLong"),
        "Integer" => (Class::Int, "parseInt"),
        "Double" => (Class::Double, "parseDouble"),
        _ => (Class::Boolean, "parseBoolean"),
    };
    let is_whole = matches!(own, Class::Int | Class::Long);
    let on = |function, parameters: &[Class]| call(function, None, arguments, parameters);
    let as_own = |value: &Value| value.clone().passed_as(own).map(|code| Value::new(code, own));
    let text = |code| Value::new(code, Class::String);
    Ok(Some(match (name, arguments) {
        (_, [value]) if name == parse => match own {
            Class::Double => Value::new(on("java_parse_double", &[Class::String])?, own),
            Class::Boolean if value.class == Class::String => {
                Value::new(Code::call("java_equals_ignore_case", [value.code.clone(), Code::text("true")]), own)
            }
            Class::Boolean => return Ok(None),
            _ => sized(on("java_parse_long", &[Class::String]), own)?,
        },
        (_, [_, _]) if name == parse && is_whole => {
            checked(on("parse_radix", &[Class::String, Class::Int])?.through("not_null"), own)
        }
        ("valueOf" | "new", [first, ..]) if first.class == Class::String => {
            return Ok(of_class(class, parse, arguments)?.map(Value::boxed));
        }
        ("valueOf" | "new", [value]) => as_own(value)?.boxed(),
        ("toString", [value]) => text(as_own(value)?.into_text()?),
        ("toString", [_, _]) if is_whole => text(on("to_radix", &[own, Class::Int])?),
        ("toHexString", [value]) if is_whole => {
            text(Code::call("java_format", [unsigned(as_own(value)?), Code::text("%x")]))
        }
        ("signum", [_]) if is_whole => Value::new(on("sign", &[own])?, Class::Int),
        ("compare", [a, b]) if own.is_numeric() => order(as_own(a)?.code, as_own(b)?.code),
        ("min" | "max", [a, b]) => return math(name, &[as_own(a)?, as_own(b)?]),
        ("sum", [a, b]) => binary(as_own(a)?, "+", as_own(b)?)?,
        ("isNaN" | "isInfinite", [value]) => return of_object(as_own(value)?, name),
        _ => return Ok(None),
    }))
}

/// The bits of an `int` or a `long`, as those of a `long`.
pub fn unsigned(whole: Value) -> Code {
    if whole.class == Class::Int { Code::call("modulo", [whole.code, Code::atom(1u64 << 32)]) } else { whole.code }
}

pub fn of_object(this: Value, name: &str) -> Result<Option<Value>> {
    let is_number = this.class.is_numeric();
    Ok(Some(match (this.class, name) {
        (_, "intValue") if is_number => this.cast(Class::Int)?,
        (_, "longValue") if is_number => this.cast(Class::Long)?,
        (_, "doubleValue") if is_number => this.cast(Class::Double)?,
        (Class::Boolean, "booleanValue") | (Class::Char, "charValue") => this.present(),
        (Class::Double, "isNaN") => Value::new(this.code.through("is_nan"), Class::Boolean),
        (Class::Double, "isInfinite") => {
            Value::new(this.code.through("abs").infix(">", Code::number(f64::MAX)), Class::Boolean)
        }
        _ => return Ok(None),
    }))
}
