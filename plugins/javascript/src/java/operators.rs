//! Java's operators on translated values.

use samovar_plugin_api::Result;

use super::literals;
use super::value::{Class, Value};
use crate::rhai::Code;
use crate::source::unsupported;

pub fn binary(left: Value, operator: &str, right: Value) -> Result<Value> {
    let wider = left.class.promoted().max(right.class.promoted());
    let test = match operator {
        "+" if left.class == Class::String || right.class == Class::String => {
            return Ok(Value::new(piece(left)?.infix("+", piece(right)?), Class::String));
        }
        "*" if wider == Class::Int
            && let Some(product) = product(&left.code, &right.code) =>
        {
            return Ok(literals::whole(product.into(), wider));
        }
        "+" | "-" | "*" | "/" | "%" if wider.is_numeric() => {
            return Ok(checked(left.passed_as(wider)?.infix(operator, right.passed_as(wider)?), wider));
        }
        "<" | "<=" | ">" | ">=" if wider.is_numeric() => {
            left.passed_as(wider)?.infix(operator, right.passed_as(wider)?)
        }
        "&&" | "||" => left.passed_as(Class::Boolean)?.infix(operator, right.passed_as(Class::Boolean)?),
        "&" | "|" | "^" if matches!(wider, Class::Int | Class::Long | Class::Boolean) => {
            return Ok(Value::new(bitwise(left.passed_as(wider)?, operator, right.passed_as(wider)?), wider));
        }
        "<<" | ">>" if matches!(wider, Class::Int | Class::Long) => {
            let (class, by) = (left.class.promoted(), right.passed_as(Class::Long)?);
            let by = Code::call("modulo", [by, Code::atom(if class == Class::Int { 32 } else { 64 })]);
            return Ok(checked(bitwise(left.passed_as(class)?, operator, by), class));
        }
        "==" => equal(left, right)?,
        "!=" => equal(left, right)?.negated(),
        _ => return unsupported(format!("`{operator}` on {} and {}", left.class, right.class)),
    };
    Ok(Value::new(test, Class::Boolean))
}

/// That of two literals, as in `24 * 60 * 60`, unless it overflows.
fn product(left: &Code, right: &Code) -> Option<i32> {
    left.as_integer()?.checked_mul(right.as_integer()?)?.try_into().ok()
}

/// In brackets, since Rhai ranks these operators otherwise than Java.
fn bitwise(left: Code, operator: &str, right: Code) -> Code {
    let bracketed = |code: Code| if code.is_atom() { code } else { code.through("") };
    bracketed(bracketed(left).infix(operator, bracketed(right)))
}

/// The result of arithmetic. Rhai itself checks for the overflow of a `long`.
pub fn checked(code: Code, class: Class) -> Value {
    Value::new(if class == Class::Int { code.through("java_int") } else { code }, class)
}

/// An operand of `+` on text. Rhai writes whole numbers and booleans as Java does.
fn piece(value: Value) -> Result<Code> {
    match value.class {
        Class::Int | Class::Long | Class::Boolean if !value.may_be_null => Ok(value.code),
        _ => value.into_text(),
    }
}

/// Objects are compared by value, where Java would ask whether they are one and the same.
pub fn equal(left: Value, right: Value) -> Result<Code> {
    let (wider, both_objects) = (left.class.max(right.class), left.is_object && right.is_object);
    let wider = if left.class == right.class { wider } else { left.class.promoted().max(right.class.promoted()) };
    Ok(match (left.class, right.class) {
        (Class::String, Class::Null) => left.code.through("java_is_null"),
        (Class::Null, Class::String) => right.code.through("java_is_null"),
        (Class::String, Class::String) if !left.code.is_filled_text() && !right.code.is_filled_text() => {
            Code::call("java_equals", [left.code, right.code])
        }
        (a, b) if both_objects && (a == b || wider == Class::Null) => left.code.infix("==", right.code),
        (a, b) if !both_objects && (a == b || wider.is_numeric()) => {
            left.passed_as(wider)?.infix("==", right.passed_as(wider)?)
        }
        (a, b) => return unsupported(format!("comparing {a} with {b}")),
    })
}

/// `test ? yes : no`. If one side is a primitive, or they are numbers of two types, both are unboxed.
pub fn choose(test: Code, yes: Value, no: Value) -> Result<Value> {
    let (narrower, wider) = (yes.class.min(no.class), yes.class.max(no.class));
    if !(yes.parts.is_empty() && no.parts.is_empty()) {
        return unsupported(format!("a choice between {narrower} and {wider}"));
    }
    if wider == Class::Null || (narrower == wider && yes.is_object && no.is_object) {
        let may_be_null = yes.may_be_null || no.may_be_null;
        return Ok(Value { may_be_null, ..Value::nullable(test.choose(yes.code, no.code), narrower) });
    }
    if narrower != wider && !wider.is_numeric() {
        return unsupported(format!("a choice between {narrower} and {wider}"));
    }
    Ok(Value::new(test.choose(yes.passed_as(wider)?, no.passed_as(wider)?), wider))
}
