//! The methods of Java's classes that are translated. Each function gives `None` for a call that it does not know.

use samovar_plugin_api::Result;

use super::operators::{binary, checked, equal};
use super::value::{Class, Value};
use crate::rhai::{Code, date_part};

/// A call of `function` with `leading`, and then `arguments` as the `parameters` take them.
fn call(function: &str, leading: Option<Code>, arguments: &[Value], parameters: &[Class]) -> Result<Code> {
    let passed = arguments.iter().zip(parameters).map(|(argument, class)| argument.clone().passed_as(*class));
    Ok(Code::call(function, leading.into_iter().map(Ok).chain(passed).collect::<Result<Vec<_>>>()?))
}

/// A static method, or with the name `new` a constructor. `class` is without `java.lang.`.
pub fn of_class(class: &str, name: &str, arguments: &[Value]) -> Result<Option<Value>> {
    let on = |function, parameter| call(function, None, arguments, &[parameter; 2]);
    let is_text = |value: &Value| value.class == Class::String;
    Ok(Some(match (class, name, arguments) {
        ("Math", ..) => return math(name, arguments),
        ("String", "valueOf", [value]) if value.class != Class::Null => {
            Value::new(value.clone().into_text()?, Class::String)
        }
        ("Long", "parseLong", [_]) => Value::new(on("java_parse_long", Class::String)?, Class::Long),
        ("Integer", "parseInt", [_]) => checked(on("java_parse_long", Class::String)?, Class::Int),
        ("Double", "parseDouble", [_]) => Value::new(on("java_parse_double", Class::String)?, Class::Double),
        ("Long" | "Integer" | "Double", "valueOf" | "new" | "toString", [value]) => {
            let (primitive, parse) = match class {
                "Long" => (Class::Long, "parseLong"),
                "Integer" => (Class::Int, "parseInt"),
                _ => (Class::Double, "parseDouble"),
            };
            if is_text(value) && name != "toString" {
                return Ok(of_class(class, parse, arguments)?.map(Value::boxed));
            }
            let number = Value::new(value.clone().passed_as(primitive)?, primitive);
            if name == "toString" { Value::new(number.into_text()?, Class::String) } else { number.boxed() }
        }
        ("java.math.BigDecimal", "new", [value]) if is_text(value) => {
            Value::new(on("java_big_decimal", Class::String)?, Class::BigDecimal)
        }
        ("java.math.BigDecimal", "new", [_]) => Value::new(on("to_big_number", Class::Long)?, Class::BigDecimal),
        ("java.util.Date", "new", []) => Value::new(Code::call("clock", []), Class::Date),
        ("java.util.Date", "new", [_]) => Value::new(on("to_date", Class::Long)?, Class::Date),
        _ => return Ok(None),
    }))
}

fn math(name: &str, arguments: &[Value]) -> Result<Option<Value>> {
    let Some(widest) = arguments.iter().map(|value| value.class).max().filter(|class| class.is_numeric()) else {
        return Ok(None);
    };
    let (function, class) = match (name, arguments.len(), widest) {
        ("abs", 1, _) | ("min" | "max", 2, Class::Int | Class::Long) => (name.to_owned(), widest),
        ("min" | "max" | "pow", 2, _) | ("floor" | "ceil", 1, _) => (format!("java_{name}"), Class::Double),
        ("sqrt" | "exp" | "log10", 1, _) => (name.to_owned(), Class::Double),
        ("log", 1, _) => ("ln".to_owned(), Class::Double),
        ("round", 1, Class::Double) => {
            let rounded = call("js_round", None, arguments, &[Class::Double])?;
            return Ok(Some(Value::new(rounded.through("java_to_long"), Class::Long)));
        }
        _ => return Ok(None),
    };
    Ok(Some(checked(call(&function, None, arguments, &[class; 2])?, class)))
}

pub fn of_object(object: Value, name: &str, arguments: &[Value]) -> Result<Option<Value>> {
    if !object.is_object {
        return Ok(None);
    }
    let this = object.present().boxed();
    let is_number = this.class.is_numeric();
    Ok(Some(match (this.class, name, arguments) {
        (_, "toString", []) => Value::new(this.into_text()?, Class::String),
        (Class::Int | Class::Long | Class::Boolean | Class::String | Class::Date, "equals", [other])
            if other.class == this.class =>
        {
            Value::new(equal(this, other.clone().boxed())?, Class::Boolean)
        }
        (Class::String, ..) => return of_string(this, name, arguments),
        (_, "intValue", []) if is_number => this.cast(Class::Int)?,
        (_, "longValue", []) if is_number => this.cast(Class::Long)?,
        (_, "doubleValue", []) if is_number => this.cast(Class::Double)?,
        (Class::Boolean, "booleanValue", []) => this.present(),
        (Class::BigDecimal, "doubleValue", []) => Value::new(this.code.into_number(), Class::Double),
        (Class::BigDecimal, "add" | "subtract" | "multiply", [other]) | (Class::Date, "before" | "after", [other]) => {
            let (operator, class) = match name {
                "add" => ("+", Class::BigDecimal),
                "subtract" => ("-", Class::BigDecimal),
                "multiply" => ("*", Class::BigDecimal),
                "before" => ("<", Class::Boolean),
                _ => (">", Class::Boolean),
            };
            Value::new(this.code.infix(operator, other.clone().passed_as(this.class)?), class)
        }
        (Class::Date, "getTime", []) => Value::new(this.code.through("to_integer"), Class::Long),
        (Class::Date, _, []) if let Some(part) = date_part(name, this.code.clone()) => Value::new(part, Class::Int),
        _ => return Ok(None),
    }))
}

fn of_string(this: Value, name: &str, arguments: &[Value]) -> Result<Option<Value>> {
    use Class::{Boolean, Char, Int, String};

    // Where Java has a method for each, a `char` does as the text of it.
    let mut arguments = arguments.to_vec();
    let chars = arguments.iter().take_while(|argument| argument.class == Char).count();
    if matches!((name, chars), ("indexOf" | "lastIndexOf", 1) | ("replace", 2)) {
        arguments[..chars].iter_mut().for_each(|argument| argument.class = String);
    }
    let (function, parameters, class): (_, &[Class], _) = match (name, arguments.as_slice()) {
        ("concat", [other]) if other.class == String => return binary(this, "+", other.clone().present()).map(Some),
        ("equalsIgnoreCase", [other]) if other.class == String => {
            let code = Code::call("java_equals_ignore_case", [this.code, other.code.clone()]);
            return Ok(Some(Value::new(code, Boolean)));
        }
        ("length", []) => ("utf16_len", &[], Int),
        ("isEmpty", []) => ("is_empty", &[], Boolean),
        ("trim", []) => ("java_trim", &[], String),
        ("toUpperCase", []) => ("upper", &[], String),
        ("toLowerCase", []) => ("lower", &[], String),
        ("charAt", [_]) => ("java_char_at", &[Int], Char),
        ("substring", [_] | [_, _]) => ("java_substring", &[Int, Int], String),
        ("indexOf", [_] | [_, _]) => ("java_index_of", &[String, Int], Int),
        ("lastIndexOf", [_]) => ("java_last_index_of", &[String], Int),
        ("contains", [_]) => ("contains", &[String], Boolean),
        ("startsWith", [_]) => ("starts_with", &[String], Boolean),
        ("endsWith", [_]) => ("ends_with", &[String], Boolean),
        ("compareTo", [_]) => ("java_compare", &[String], Int),
        ("matches", [_]) => ("java_matches", &[String], Boolean),
        ("replace", [part, _]) if part.code.is_filled_text() => ("replace", &[String, String], String),
        ("replace", [_, _]) => ("java_replace", &[String, String], String),
        ("replaceAll", [_, _]) => ("replace_matches", &[String, String], String),
        _ => return Ok(None),
    };
    Ok(Some(Value::new(call(function, Some(this.code), &arguments, parameters)?, class)))
}
