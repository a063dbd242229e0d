//! JavaScript's binary operators on translated values.

use samovar_plugin_api::Result;

use super::kind::{Base, Kind};
use super::value::Value;
use crate::rhai::Code;
use crate::source::unsupported;

pub fn binary(left: Value, operator: &str, right: Value) -> Result<Value> {
    let test = match operator {
        "+" => return add(left, right),
        "-" | "*" | "/" | "%" => return arithmetic(left, operator, right),
        "<" | "<=" | ">" | ">=" => order(left, operator, right)?,
        "==" | "===" => equal(left, right, operator == "===")?,
        "!=" | "!==" => equal(left, right, operator == "!==")?.negated(),
        _ => return unsupported(format!("the operator `{operator}`")),
    };
    Ok(Value::new(test, Base::Boolean))
}

pub fn arithmetic(left: Value, operator: &str, right: Value) -> Result<Value> {
    let (left, right) = (left.into_number()?, right.into_number()?);
    if let (Base::Whole(a), Base::Whole(b)) = (left.kind.base, right.kind.base)
        && let Some(bounds) = a.after(operator, b)
    {
        // Where a literal stands in for a null, nobody wrote the sum.
        if left.code.as_integer() == Some(0) && right.code.as_integer().is_some() {
            return Ok(Value::integer(bounds.0));
        }
        return Ok(Value::new(left.code.infix(operator, right.code), Base::Whole(bounds)));
    }
    Ok(Value::new(left.into_double()?.infix(operator, right.into_double()?), Base::Number))
}

/// `if test { yes } else { no }`, with both held in one way.
pub fn choose(test: Code, yes: Value, no: Value) -> Result<Value> {
    let kind = yes.kind.join(no.kind);
    Ok(Value::of_kind(test.choose(yes.stored_as(kind.base)?.code, no.stored_as(kind.base)?.code), kind))
}

/// Gives `body` a form of `value` that it may repeat. `name` must not occur in anything else that the body uses.
pub fn reusing(value: Value, name: &str, body: impl FnOnce(Value) -> Result<Value>) -> Result<Value> {
    if value.code.is_atom() {
        return body(value);
    }
    let result = body(Value::of_kind(Code::atom(name), value.kind))?;
    Ok(Value::of_kind(value.code.named_in(name, result.code), result.kind))
}

fn is_text(value: &Value) -> bool {
    value.kind == Kind::of(Base::Text)
}

fn add(left: Value, right: Value) -> Result<Value> {
    if left.literal.as_deref() == Some("") {
        return Ok(Value::new(right.into_text()?, Base::Text));
    }
    if is_text(&left) || is_text(&right) {
        // Rhai writes whole numbers and booleans as JavaScript does.
        let piece = |value: Value| match value.kind.base {
            Base::Boolean | Base::Whole(_) if !value.kind.may_be_missing() => Ok(value.code),
            _ => value.into_text(),
        };
        return Ok(Value::new(piece(left)?.infix("+", piece(right)?), Base::Text));
    }
    match (left.kind.base, right.kind.base) {
        (base @ (Base::Date | Base::Mixed), _) | (_, base @ (Base::Date | Base::Mixed)) => {
            unsupported(format!("adding to {}", base.name()))
        }
        (Base::Text, Base::Text) if !left.kind.undefined && !right.kind.undefined => {
            Ok(Value::new(Code::call("js_add", [left.code, right.code]), Base::Mixed))
        }
        (Base::Text, _) | (_, Base::Text) => by_cases(left, right, add),
        _ => arithmetic(left, "+", right),
    }
}

/// Applies `operation` apart to the rows in which a string operand is missing, since null is no string: `null + null`
/// is 0, and `null < "1"` compares numbers.
fn by_cases(left: Value, right: Value, operation: impl Fn(Value, Value) -> Result<Value> + Copy) -> Result<Value> {
    let split = |text: Value, apply: &dyn Fn(Value) -> Result<Value>| {
        let missing = Value::of_kind(Code::null(), Kind { base: Base::Nothing, ..text.kind });
        let present = Value::new(text.code.clone(), Base::Text);
        choose(text.into_null_test(), apply(missing)?, apply(present)?)
    };
    reusing(left, "_js_left", |left| {
        reusing(right, "_js_right", |right| match left.kind.base {
            Base::Text if left.kind.may_be_missing() => split(left, &|left| operation(left, right.clone())),
            _ => split(right, &|right| operation(left.clone(), right)),
        })
    })
}

fn order(left: Value, operator: &str, right: Value) -> Result<Code> {
    if is_text(&left) && is_text(&right) {
        return Ok(Code::call("java_compare", [left.code, right.code]).infix(operator, Code::atom(0)));
    }
    if (left.kind.base, right.kind.base) == (Base::Text, Base::Text) {
        return Ok(by_cases(left, right, |left, right| binary(left, operator, right))?.code);
    }
    compare_numbers(left.into_number()?, operator, right.into_number()?)
}

/// Rhai compares Numbers as IEEE 754 says, and finds null equal only to null, as JavaScript does.
fn compare_numbers(left: Value, operator: &str, right: Value) -> Result<Code> {
    let base = left.kind.base.join(right.kind.base);
    Ok(left.stored_as(base)?.code.infix(operator, right.stored_as(base)?.code))
}

pub fn equal(left: Value, right: Value, strict: bool) -> Result<Code> {
    let (a, b) = (left.kind, right.kind);
    if strict && (a.null && b.undefined || a.undefined && b.null) {
        return unsupported("telling null from undefined");
    }
    match (a.base, b.base) {
        (_, Base::Nothing) if right.code.is_atom() => Ok(left.into_null_test()),
        (Base::Nothing, _) if left.code.is_atom() => Ok(right.into_null_test()),
        (Base::Text, Base::Text) if left.code.is_filled_text() || right.code.is_filled_text() => {
            Ok(left.code.infix("==", right.code))
        }
        (Base::Text, Base::Text) => Ok(Code::call("java_equals", [left.code, right.code])),
        (Base::Boolean, Base::Boolean) => Ok(left.code.infix("==", right.code)),
        (a, b) if a.is_number() && b.is_number() => compare_numbers(left, "==", right),
        (Base::Date | Base::Mixed, _) | (_, Base::Date | Base::Mixed) => {
            unsupported(format!("testing {} and {} for equality", a.base.name(), b.base.name()))
        }
        _ if strict => unsupported(format!("a strict comparison of {} with {}", a.base.name(), b.base.name())),
        _ => compare_numbers(left.numeric()?, "==", right.numeric()?),
    }
}
