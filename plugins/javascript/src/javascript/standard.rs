//! JavaScript's own functions and methods. Each gives `None` for a name or arguments that it does not know.

use samovar_plugin_api::Result;

use super::kind::{Base, Bounds};
use super::operators::{binary, equal};
use super::value::Value;
use crate::rhai::{Code, date_part};
use crate::source::unsupported;

fn text(value: &Value) -> Result<Code> {
    value.clone().into_text()
}

fn double(value: &Value) -> Result<Code> {
    value.clone().into_double()
}

/// An undefined argument would count as one that is left out, not as 0.
fn index(value: &Value) -> Result<Code> {
    if value.kind.undefined { unsupported("a position that may be undefined") } else { value.clone().into_index() }
}

pub fn function(name: &str, arguments: &[Value]) -> Result<Option<Value>> {
    let (code, base) = match (name, arguments) {
        ("String", [value]) => (text(value)?, Base::Text),
        ("Number", [value]) => return value.clone().into_number().map(Some),
        ("Boolean", [value]) => (value.clone().into_truth()?, Base::Boolean),
        ("isNaN", [value]) => (double(value)?.through("is_nan"), Base::Boolean),
        ("isFinite", [value]) => (double(value)?.through("is_finite"), Base::Boolean),
        ("parseFloat", [value]) => (text(value)?.through("js_parse_float"), Base::Number),
        ("parseInt", [value]) => (text(value)?.through("js_parse_int"), Base::Number),
        ("parseInt", [value, radix]) if matches!(radix.kind.base, Base::Whole(Bounds(0.., ..=36))) => {
            (Code::call("js_parse_int", [text(value)?, index(radix)?]), Base::Number)
        }
        _ => return Ok(None),
    };
    Ok(Some(Value::new(code, base)))
}

pub fn math(name: &str, arguments: &[Value]) -> Result<Option<Value>> {
    let numbers = arguments.iter().cloned().map(Value::into_number).collect::<Result<Vec<_>>>()?;
    let whole = |value: &Value| matches!(value.kind.base, Base::Whole(_));
    let function = match (name, numbers.as_slice()) {
        ("floor" | "ceil" | "round", [number]) if whole(number) => return Ok(Some(number.clone())),
        ("min" | "max", [first, rest @ ..]) => {
            return rest.iter().try_fold(first.clone(), |a, b| extreme(name, &a, b)).map(Some);
        }
        ("abs" | "sqrt" | "exp" | "sin" | "cos" | "tan" | "asin" | "acos" | "atan", [_]) => name,
        ("floor", [_]) => "java_floor",
        ("ceil", [_]) => "java_ceil",
        ("round", [_]) => "js_round",
        ("log", [_]) => "ln",
        ("pow", [_, _]) => "java_pow",
        ("atan2", [_, _]) => "atan",
        _ => return Ok(None),
    };
    Ok(Some(Value::new(Code::call(function, numbers.iter().map(double).collect::<Result<Vec<_>>>()?), Base::Number)))
}

fn extreme(name: &str, a: &Value, b: &Value) -> Result<Value> {
    let base = a.kind.base.join(b.kind.base);
    let code = match base {
        Base::Whole(_) => Code::call(name, [a.code.clone(), b.code.clone()]),
        _ => Code::call(&format!("java_{name}"), [double(a)?, double(b)?]),
    };
    Ok(Value::new(code, base))
}

pub fn new_date(arguments: Vec<Value>) -> Result<Value> {
    match arguments.as_slice() {
        [] => Ok(Value::new(Code::call("clock", []), Base::Date)),
        [millis] if millis.kind.base.is_number() => {
            Ok(Value::new(double(millis)?.through("js_to_integer").through("to_date"), Base::Date))
        }
        _ => unsupported("making a date from anything but milliseconds"),
    }
}

/// `receiver` is not null.
pub fn method(receiver: Value, name: &str, arguments: &[Value]) -> Result<Option<Value>> {
    match (receiver.kind.base, name, arguments) {
        (Base::Text, ..) => string_method(receiver, name, arguments),
        (Base::Date, ..) => date_method(receiver, name, arguments),
        (Base::Boolean | Base::Whole(_) | Base::Number, "toString", []) => receiver.printed().map(Some),
        (Base::Whole(_) | Base::Number, "toFixed", [] | [_]) => {
            let digits = arguments.first().map_or(Ok(Code::atom(0)), index)?;
            Ok(Some(Value::new(Code::call("js_to_fixed", [receiver.into_double()?, digits]), Base::Text)))
        }
        _ => Ok(None),
    }
}

fn string_method(receiver: Value, name: &str, arguments: &[Value]) -> Result<Option<Value>> {
    const POSITION: Base = Base::Whole(Bounds(-1, Bounds::INDEX.1));
    let is_string = |value: &Value| value.kind.base == Base::Text;
    let (function, more, base) = match (name, arguments) {
        ("toString" | "valueOf", []) => return Ok(Some(receiver)),
        ("concat", _) => {
            return arguments.iter().try_fold(receiver, |all, more| binary(all, "+", more.clone())).map(Some);
        }
        ("equals", [other]) if is_string(other) => {
            return Ok(Some(Value::new(equal(receiver, other.clone(), false)?, Base::Boolean)));
        }
        ("equalsIgnoreCase", [other]) if is_string(other) => {
            ("java_equals_ignore_case", vec![other.code.clone()], Base::Boolean)
        }
        ("length", []) => ("utf16_len", vec![], Base::Whole(Bounds::INDEX)),
        ("toUpperCase", []) => ("upper", vec![], Base::Text),
        ("toLowerCase", []) => ("lower", vec![], Base::Text),
        ("trim", []) => ("js_trim", vec![], Base::Text),
        ("charAt", [at]) => ("js_char_at", vec![index(at)?], Base::Text),
        ("charCodeAt", [at]) => ("js_char_code_at", vec![index(at)?], Base::Number),
        ("substring", [start]) => ("js_slice", vec![Code::call("max", [index(start)?, Code::atom(0)])], Base::Text),
        ("substring", [start, end]) => ("js_substring", vec![index(start)?, index(end)?], Base::Text),
        ("slice" | "substr", [start]) => ("js_slice", vec![index(start)?], Base::Text),
        ("slice", [start, end]) => ("js_slice", vec![index(start)?, index(end)?], Base::Text),
        ("substr", [start, length]) => ("js_substr", vec![index(start)?, index(length)?], Base::Text),
        ("indexOf", [part]) => ("java_index_of", vec![text(part)?], POSITION),
        ("indexOf", [part, from]) => ("java_index_of", vec![text(part)?, index(from)?], POSITION),
        ("lastIndexOf", [part]) => ("java_last_index_of", vec![text(part)?], POSITION),
        ("startsWith", [part]) => ("starts_with", vec![text(part)?], Base::Boolean),
        ("endsWith", [part]) => ("ends_with", vec![text(part)?], Base::Boolean),
        // A `$` in the replacement would stand for a part of the text.
        ("replace", [part, by]) if by.literal.as_ref().is_some_and(|by| !by.contains('$')) => {
            ("js_replace", vec![text(part)?, text(by)?], Base::Text)
        }
        _ => return Ok(None),
    };
    Ok(Some(Value::new(Code::call(function, [receiver.code].into_iter().chain(more)), base)))
}

fn date_method(receiver: Value, name: &str, arguments: &[Value]) -> Result<Option<Value>> {
    let part = match (name, arguments) {
        ("getTime" | "valueOf", []) => return receiver.into_number().map(Some),
        ("before" | "after", [other]) if other.kind.base == Base::Date => {
            let test = receiver.code.infix(if name == "before" { "<" } else { ">" }, other.clone().present().code);
            return Ok(Some(Value::new(test, Base::Boolean)));
        }
        ("getFullYear", []) => Some(receiver.code.through("year")),
        ("getMilliseconds", []) => Some(receiver.code.through("millisecond")),
        (_, []) => date_part(name, receiver.code),
        _ => None,
    };
    Ok(part.map(|part| Value::new(part, Base::Whole(Bounds::SMALL))))
}
