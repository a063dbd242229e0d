//! The methods of Java's classes that are translated. Each function gives `None` for a call that it does not know.

mod dates;
mod decimals;
mod formats;
mod numbers;
mod small_classes;
mod strings;

use samovar_plugin_api::Result;

use super::operators::{checked, equal};
use super::value::{Class, Value};
use crate::rhai::Code;

/// The packages whose classes go by their simple names here, whether or not they are imported.
const PACKAGES: [&str; 11] = [
    "java.lang.",
    "java.math.",
    "java.net.",
    "java.nio.charset.",
    "java.sql.",
    "java.text.",
    "java.util.regex.",
    "java.util.",
    "org.apache.commons.lang.",
    "org.apache.commons.lang3.",
    "org.pentaho.di.core.",
];

pub fn simple_name(class: &str) -> &str {
    PACKAGES.iter().find_map(|package| class.strip_prefix(package)).unwrap_or(class)
}

/// A call of `function` with `leading`, and then `arguments` as the `parameters` take them.
fn call(function: &str, leading: Option<Code>, arguments: &[Value], parameters: &[Class]) -> Result<Code> {
    let passed = arguments.iter().zip(parameters).map(|(argument, class)| argument.clone().passed_as(*class));
    Ok(Code::call(function, leading.into_iter().map(Ok).chain(passed).collect::<Result<Vec<_>>>()?))
}

/// A static field.
pub fn constant(class: &str, name: &str) -> Option<Value> {
    numbers::constant(class, name).or_else(|| decimals::constant(class, name)).or_else(|| dates::constant(class, name))
}

/// A static method, or with the name `new` a constructor.
pub fn of_class(class: &str, name: &str, arguments: &[Value]) -> Result<Option<Value>> {
    match class {
        "Math" | "StrictMath" => numbers::math(name, arguments),
        "Long" | "Integer" | "Double" | "Boolean" => numbers::of_class(class, name, arguments),
        "BigDecimal" => decimals::of_class(name, arguments),
        "String" if name == "format" => formats::format(arguments),
        "String" => strings::of_class(name, arguments),
        "Character" => strings::of_character(name, arguments),
        "Date" | "Timestamp" | "Calendar" | "System" => dates::of_class(class, name, arguments),
        "SimpleDateFormat" | "DecimalFormat" | "Locale" if name == "new" => formats::make(class, arguments),
        _ => small_classes::of_class(class, name, arguments),
    }
}

pub fn of_object(object: Value, name: &str, arguments: &[Value]) -> Result<Option<Value>> {
    if !object.is_object {
        return Ok(None);
    }
    let this = object.present().boxed();
    Ok(Some(match (this.class, name, arguments) {
        (_, "toString", []) => Value::new(this.into_text()?, Class::String),
        (Class::Int | Class::Long | Class::Boolean | Class::Char | Class::String | Class::Date, "equals", [other])
            if other.class == this.class || other.class == Class::Null =>
        {
            Value::new(equal(this, other.clone().boxed())?, Class::Boolean)
        }
        // Two of these are equal just if their texts are, which tell 0.0 from -0.0 and 1.5 from 1.50.
        (Class::Double | Class::BigDecimal, "equals", [other]) if other.class == this.class => {
            Value::new(this.into_text()?.infix("==", other.clone().into_text()?), Class::Boolean)
        }
        (Class::Int | Class::Long | Class::Double | Class::BigDecimal | Class::Date, "compareTo", [other]) => {
            let class = this.class;
            order(this.code, other.clone().passed_as(class)?)
        }
        (Class::String, ..) => return strings::of_object(this, name, arguments),
        (Class::BigDecimal, ..) => return decimals::of_object(this, name, arguments),
        (Class::Date | Class::Timestamp | Class::Calendar, ..) => return dates::of_object(this, name, arguments),
        (Class::SimpleDateFormat | Class::DecimalFormat, _, [value]) => return formats::of_object(this, name, value),
        (Class::StringBuilder | Class::List, ..) => return small_classes::of_object(this, name, arguments),
        (_, _, []) => return numbers::of_object(this, name),
        _ => return Ok(None),
    }))
}

/// -1, 0 or 1.
fn order(a: Code, b: Code) -> Value {
    Value::new(Code::call("java_compare", [a, b]), Class::Int)
}

/// An Integer that must fit its class.
fn sized(code: Result<Code>, class: Class) -> Result<Value> {
    code.map(|code| checked(code, class))
}
