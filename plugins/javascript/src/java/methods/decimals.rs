//! `java.math.BigDecimal`.

use samovar_plugin_api::Result;

use super::call;
use crate::java::operators::checked;
use crate::java::value::{Class, Value};
use crate::rhai::Code;

/// In the order of their numbers, and each spelt as ours is but for the capitals and the `_`.
const MODES: [&str; 7] = ["UP", "DOWN", "CEILING", "FLOOR", "HALF_UP", "HALF_DOWN", "HALF_EVEN"];

fn decimal(code: Code) -> Value {
    Value::new(code, Class::BigDecimal)
}

pub fn constant(class: &str, name: &str) -> Option<Value> {
    let whole = |value: i64| Some(decimal(Code::atom(value).through("to_big_number")));
    let mode = match (class, name) {
        ("BigDecimal", "ZERO") => return whole(0),
        ("BigDecimal", "ONE") => return whole(1),
        ("BigDecimal", "TEN") => return whole(10),
        ("BigDecimal", _) => name.strip_prefix("ROUND_")?,
        ("RoundingMode", _) => name,
        _ => return None,
    };
    MODES.contains(&mode).then(|| Value::new(Code::text(&mode.to_lowercase().replace('_', "-")), Class::RoundingMode))
}

/// A constant, or its number.
fn mode(value: &Value) -> Result<Code> {
    let numbered = value.code.as_integer().and_then(|number| MODES.get(usize::try_from(number).ok()?));
    numbered
        .and_then(|name| constant("RoundingMode", name))
        .unwrap_or_else(|| value.clone())
        .passed_as(Class::RoundingMode)
}

pub fn of_class(name: &str, arguments: &[Value]) -> Result<Option<Value>> {
    let [value] = arguments else { return Ok(None) };
    let (function, class) = match (name, value.class) {
        ("new", Class::String | Class::Double) => ("java_big_decimal", value.class),
        ("valueOf", Class::Double) => ("to_big_number", Class::Double),
        ("new" | "valueOf", _) => ("to_big_number", Class::Long),
        _ => return Ok(None),
    };
    call(function, None, arguments, &[class]).map(decimal).map(Some)
}

pub fn of_object(this: Value, name: &str, arguments: &[Value]) -> Result<Option<Value>> {
    let this = this.code;
    let other = |value: &Value| value.clone().passed_as(Class::BigDecimal);
    let int = |value: &Value| value.clone().passed_as(Class::Int);
    Ok(Some(match (name, arguments) {
        ("add", [value]) => decimal(this.infix("+", other(value)?)),
        ("subtract", [value]) => decimal(this.infix("-", other(value)?)),
        ("multiply", [value]) => decimal(this.infix("*", other(value)?)),
        ("remainder", [value]) => decimal(this.infix("%", other(value)?)),
        ("divide", [value]) => decimal(Code::call("java_divide", [this, other(value)?])),
        ("divide", [value, rounding]) => {
            let held = Code::atom("__dividend");
            let arguments = [held.clone(), other(value)?, held.through("java_scale"), mode(rounding)?];
            decimal(this.named_in("__dividend", Code::call("divide", arguments)))
        }
        ("divide", [value, places, rounding]) => {
            decimal(Code::call("divide", [this, other(value)?, int(places)?, mode(rounding)?]))
        }
        ("setScale", [places]) => decimal(Code::call("java_scale", [this, int(places)?])),
        ("setScale", [places, rounding]) => decimal(Code::call("round", [this, int(places)?, mode(rounding)?])),
        ("pow", [times]) => decimal(Code::call("java_power", [this, int(times)?])),
        ("movePointRight", [places]) => decimal(Code::call("java_move_point", [this, int(places)?])),
        ("movePointLeft", [places]) => decimal(Code::call("java_move_point", [this, int(places)?.prefixed("-")])),
        ("min" | "max", [value]) => decimal(Code::call(name, [this, other(value)?])),
        ("abs", []) => decimal(this.through("abs")),
        ("negate", []) => decimal(this.prefixed("-")),
        ("stripTrailingZeros", []) => decimal(this.through("java_strip_zeros")),
        ("signum", []) => Value::new(this.through("sign"), Class::Int),
        ("scale", []) => Value::new(this.through("java_scale"), Class::Int),
        ("intValue", []) => checked(this.through("to_int"), Class::Int),
        ("longValue", []) => Value::new(this.through("to_int"), Class::Long),
        ("doubleValue", []) => Value::new(this.into_number(), Class::Double),
        ("toPlainString", []) => Value::new(this.through("to_string"), Class::String),
        _ => return Ok(None),
    }))
}
