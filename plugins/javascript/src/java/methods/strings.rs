//! `String` and `Character`.

use samovar_plugin_api::Result;

use super::call;
use crate::java::operators::binary;
use crate::java::value::Class::{self, Boolean, Char, Int, String};
use crate::java::value::Value;
use crate::rhai::Code;

pub fn of_class(name: &str, arguments: &[Value]) -> Result<Option<Value>> {
    let text = match (name, arguments) {
        ("valueOf", [value]) if value.class != Class::Null => value.clone().into_text()?,
        ("new", []) => Code::text(""),
        ("new", [value]) => value.clone().passed_as(String)?,
        ("join", [between, parts @ ..]) if between.code.is_atom() && parts.iter().all(|part| part.class == String) => {
            let between = between.clone().passed_as(String)?;
            let parts = parts.iter().map(|part| part.clone().into_text()).collect::<Result<Vec<_>>>()?;
            let joined = parts.into_iter().reduce(|all, part| all.infix("+", between.clone()).infix("+", part));
            joined.unwrap_or_else(|| Code::text(""))
        }
        _ => return Ok(None),
    };
    Ok(Some(Value::new(text, String)))
}

pub fn of_object(this: Value, name: &str, arguments: &[Value]) -> Result<Option<Value>> {
    // Where Java has a method for each, a `char` does as the text of it.
    let mut arguments = arguments.to_vec();
    let chars = arguments.iter().take_while(|argument| argument.class == Char).count();
    if matches!((name, chars), ("indexOf" | "lastIndexOf", 1) | ("replace", 2)) {
        arguments[..chars].iter_mut().for_each(|argument| argument.class = String);
    }
    // These languages have their own rules for the capital of `i`.
    let is_usual = |locale: &Value| {
        locale.class == Class::Locale && !["tr", "az", "lt"].iter().any(|own| locale.code.to_string().contains(own))
    };
    let (function, parameters, class): (_, &[Class], _) = match (name, arguments.as_slice()) {
        ("concat", [other]) if other.class == String => return binary(this, "+", other.clone().present()).map(Some),
        ("equalsIgnoreCase", [other]) if other.class == String => {
            let code = Code::call("java_equals_ignore_case", [this.code, other.code.clone()]);
            return Ok(Some(Value::new(code, Boolean)));
        }
        ("intern", []) => return Ok(Some(this)),
        ("length", []) => ("utf16_len", &[], Int),
        ("hashCode", []) => ("java_hash", &[], Int),
        ("isEmpty", []) => ("is_empty", &[], Boolean),
        ("isBlank", []) => return Ok(Some(Value::new(is_blank(this.code), Boolean))),
        ("trim", []) => ("java_trim", &[], String),
        ("strip", []) => ("java_strip", &[], String),
        ("toUpperCase", locale @ ([] | [_])) if locale.iter().all(is_usual) => ("upper", &[], String),
        ("toLowerCase", locale @ ([] | [_])) if locale.iter().all(is_usual) => ("lower", &[], String),
        ("charAt", [_]) => ("java_char_at", &[Int], Char),
        ("substring" | "subSequence", [_] | [_, _]) => ("java_substring", &[Int, Int], String),
        ("indexOf", [_] | [_, _]) => ("java_index_of", &[String, Int], Int),
        ("lastIndexOf", [_] | [_, _]) => ("java_last_index_of", &[String, Int], Int),
        ("contains", [_]) => ("contains", &[String], Boolean),
        ("contentEquals", [_]) => ("java_equals", &[String], Boolean),
        ("startsWith", [_]) => ("starts_with", &[String], Boolean),
        ("endsWith", [_]) => ("ends_with", &[String], Boolean),
        ("compareTo", [_]) => ("java_compare", &[String], Int),
        ("compareToIgnoreCase", [other]) => {
            let both = [this.code, other.clone().passed_as(String)?].map(|text| text.through("lower"));
            return Ok(Some(Value::new(Code::call("java_compare", both), Int)));
        }
        ("repeat", [times]) => {
            let times = Code::call("at_least", [times.clone().passed_as(Int)?, Code::atom(0)]);
            return Ok(Some(Value::new(Code::call("repeat", [this.code, times]), String)));
        }
        ("matches", [_]) => ("java_matches", &[String], Boolean),
        ("replace", [part, _]) if part.code.is_filled_text() => ("replace", &[String, String], String),
        ("replace", [_, _]) => ("java_replace", &[String, String], String),
        ("replaceAll", [_, _]) => ("replace_matches", &[String, String], String),
        ("replaceFirst", [_, _]) => ("java_replace_first", &[String, String], String),
        _ => return Ok(None),
    };
    Ok(Some(Value::new(call(function, Some(this.code), &arguments, parameters)?, class)))
}

/// Whether it is null or has only Java's whitespace.
pub fn is_blank(text: Code) -> Code {
    text.through("java_strip").through("is_empty")
}

pub fn of_character(name: &str, arguments: &[Value]) -> Result<Option<Value>> {
    let [value] = arguments else { return Ok(None) };
    let character = value.clone().passed_as(Char)?;
    let pattern = match name {
        "isDigit" => r"\p{Nd}",
        "isLetter" => r"\p{L}",
        "isLetterOrDigit" => r"[\p{L}\p{Nd}]",
        "isUpperCase" => r"\p{IsUppercase}",
        "isLowerCase" => r"\p{IsLowercase}",
        "isWhitespace" => return Ok(Some(Value::new(is_blank(character), Boolean))),
        "toUpperCase" => return Ok(Some(Value::new(character.through("formula_proper"), Char))),
        "toLowerCase" => {
            return Ok(Some(Value::new(Code::call("left", [character.through("lower"), Code::atom(1)]), Char)));
        }
        "toString" => return Ok(Some(Value::new(character, String))),
        _ => return Ok(None),
    };
    Ok(Some(Value::new(Code::call("matches", [character, Code::text(pattern)]), Boolean)))
}
