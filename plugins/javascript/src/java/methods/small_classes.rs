//! Small classes that one-liners lean on, of Java and of the libraries that come with Kettle.

use samovar_plugin_api::Result;

use super::call;
use super::strings::is_blank;
use crate::java::operators::equal;
use crate::java::value::Class::{self, Boolean, Int, String};
use crate::java::value::Value;
use crate::rhai::Code;

pub fn of_class(class: &str, name: &str, arguments: &[Value]) -> Result<Option<Value>> {
    let is_utf8 = |encoding: &Value| encoding.code.to_string().eq_ignore_ascii_case("\"UTF-8\"");
    let text = |function| call(function, None, arguments, &[String]).map(|code| Value::new(code, String));
    Ok(Some(match (class, name, arguments) {
        ("StringBuilder" | "StringBuffer", "new", []) => Value::new(Code::text(""), Class::StringBuilder),
        ("StringBuilder" | "StringBuffer", "new", [start]) => {
            Value::new(start.clone().passed_as(String)?, Class::StringBuilder)
        }
        ("UUID", "randomUUID", []) => Value::new(Code::call("uuid", []), Class::Uuid),
        ("Arrays", "asList", [_, ..]) => Value { parts: arguments.to_vec(), ..Value::new(Code::null(), Class::List) },
        ("Objects", "equals", [a, b]) if a.class == b.class => {
            Value::new(equal(a.clone().boxed(), b.clone().boxed())?, Boolean)
        }
        ("Pattern", "matches", [pattern, text]) => {
            return super::of_object(text.clone(), name, std::slice::from_ref(pattern));
        }
        ("Pattern", "quote", [_]) => text("escape_regex")?,
        ("URLEncoder", "encode", [_, encoding]) if is_utf8(encoding) => text("java_url_encode")?,
        ("URLDecoder", "decode", [_, encoding]) if is_utf8(encoding) => text("url_decode")?,
        ("Const", "NVL", [text, otherwise]) if text.class == String && otherwise.class == String => {
            let filled = Code::call("null_if", [text.code.clone(), Code::text("")]);
            Value {
                may_be_null: otherwise.may_be_null,
                ..Value::new(filled.infix("??", otherwise.code.clone()), String)
            }
        }
        ("StringUtils", _, [text, rest @ ..]) if text.class == String => return of_commons(text, name, rest),
        _ => return Ok(None),
    }))
}

/// Apache's `StringUtils`, all of whose methods take a null text.
fn of_commons(text: &Value, name: &str, arguments: &[Value]) -> Result<Option<Value>> {
    let code = text.code.clone();
    let test = |code| Ok(Some(Value::new(code, Boolean)));
    let (function, parameters): (_, &[Class]) = match (name, arguments) {
        ("isEmpty", []) => return test(code.through("is_empty")),
        ("isNotEmpty", []) => return test(code.through("is_empty").negated()),
        ("isBlank", []) => return test(is_blank(code)),
        ("isNotBlank", []) => return test(is_blank(code).negated()),
        ("defaultString", []) => return Ok(Some(Value::new(code.infix("??", Code::text("")), String))),
        ("trim", []) => ("java_trim", &[]),
        ("upperCase", []) => ("upper", &[]),
        ("lowerCase", []) => ("lower", &[]),
        ("reverse", []) => ("reverse", &[]),
        ("left" | "right" | "repeat", [_]) => (name, &[Int]),
        ("leftPad" | "rightPad", [_] | [_, _]) => {
            let fill = arguments.get(1).filter(|fill| fill.class == Class::Char).map_or(String, |fill| fill.class);
            (if name == "leftPad" { "pad_start" } else { "pad_end" }, &[Int, fill])
        }
        _ => return Ok(None),
    };
    Ok(Some(Value {
        may_be_null: text.may_be_null,
        ..Value::new(call(function, Some(code), arguments, parameters)?, String)
    }))
}

pub fn of_object(this: Value, name: &str, arguments: &[Value]) -> Result<Option<Value>> {
    Ok(Some(match (this.class, name, arguments) {
        (Class::StringBuilder, "append", [more]) => {
            Value::new(this.code.infix("+", more.clone().into_text()?), this.class)
        }
        (Class::StringBuilder, "reverse", []) => Value::new(this.code.through("reverse"), this.class),
        (Class::List, "contains", [wanted]) if this.parts.iter().all(|item| item.class == wanted.class) => {
            let held = Value { code: Code::atom("__item"), ..wanted.clone().boxed() };
            let tests = this.parts.into_iter().map(|item| equal(held.clone(), item.boxed()));
            let any = tests.collect::<Result<Vec<_>>>()?.into_iter().reduce(|any, test| any.infix("||", test));
            Value::new(wanted.code.clone().named_in("__item", any.unwrap_or(Code::atom(false))), Boolean)
        }
        _ => return Ok(None),
    }))
}
