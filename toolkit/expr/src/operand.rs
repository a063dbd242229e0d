//! Fields as operands of generated Rhai, converted as Kettle's steps convert them.

use samovar_plugin_api::{Field, Result, Type};
use samovar_toolkit::values::{Conversion, Conversions, default_mask};

use crate::{quote, variable};

/// As [`variable_under`] Kettle's conversions.
pub fn variable_as(field: &Field, kind: Type) -> Result<String> {
    variable_under(Conversions::Kettle, field, kind)
}

/// The field's value as a `kind`, converted under the field's own format. It fails if there is no such conversion.
pub fn variable_under(conversions: Conversions, field: &Field, kind: Type) -> Result<String> {
    Conversion::new(field, kind)?;
    let function = match kind {
        _ if kind == field.kind => return Ok(variable(&field.name)),
        Type::String => "to_text",
        Type::Integer => "to_integer",
        Type::Number => "to_number",
        Type::BigNumber => "to_big_number",
        Type::Boolean => "to_boolean",
        Type::Date => "to_date",
        Type::Timestamp => "to_timestamp",
        Type::Binary => "to_binary",
    };
    let is_lax = conversions == Conversions::Kettle && field.kind == Type::String && kind != Type::Binary;
    let prefix = if is_lax { "kettle_" } else { "" };
    Ok(format!("{}.{prefix}{function}()", variable(&field.name)))
}

/// The field's value as text. An Integer, a Number and a Date ignore the field's mask.
pub fn plain_text(field: &Field) -> String {
    let name = variable(&field.name);
    match field.kind {
        Type::String => name,
        Type::Integer | Type::Date => format!("{name}.to_text({})", quote(default_mask(field.kind))),
        Type::Number => format!("{name}.java_string()"),
        _ => format!("{name}.to_text()"),
    }
}
