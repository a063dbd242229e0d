//! Turns one calculation into a Rhai expression, with the conversions that its operands need.

use samovar_expr::{plain_text, quote, variable, variable_under};
use samovar_plugin_api::{Error, Field, Result, Type};
use samovar_toolkit::values::Conversions;

use super::Calculation;
use super::operation::{Operand, Operation};

const KEYS: [&str; 3] = ["a", "b", "c"];

/// `find` gives the field that an operand names.
pub fn lower(
    calculation: &Calculation,
    conversions: Conversions,
    find: impl Fn(&str) -> Result<Field>,
) -> Result<String> {
    let op = calculation.op;
    let (mut operands, mut rhai) = op.form();
    match op {
        Operation::Constant => return Ok(quote(&calculation.a)),
        Operation::AtTime if calculation.c.is_none() => {
            (operands, rhai) = (&operands[..2], "at_time(to_date({a}), {b})")
        }
        _ => {}
    }
    let fields = operand_fields(calculation, operands.len(), find)?;
    match (op, fields[0].kind) {
        (Operation::Add | Operation::Add3, Type::String) => operands = &[Operand::Masked; 3],
        (Operation::Multiply, Type::String) => {
            (operands, rhai) = (&[Operand::Masked, Operand::Count], "repeat({a}, {b})")
        }
        (Operation::Subtract, kind) if !kind.is_numeric() => operands = &[Operand::Count; 2],
        _ => {}
    }

    let numeric = arithmetic_type(calculation, operands, &fields)?;
    let variable_as = |field: &Field, kind| variable_under(conversions, field, kind);
    let sources = operands.iter().zip(&fields).map(|(operand, field)| match operand {
        Operand::Numeric => variable_as(field, numeric),
        Operand::Any => Ok(variable(&field.name)),
        Operand::LikeA => variable_as(field, fields[0].kind),
        Operand::Instant if field.kind.is_instant() => Ok(variable(&field.name)),
        Operand::Instant => variable_as(field, Type::Date),
        Operand::Plain => Ok(plain_text(field)),
        Operand::Masked => variable_as(field, Type::String),
        Operand::Count => variable_as(field, Type::Integer),
        Operand::Float => variable_as(field, Type::Number),
    });
    let source = fill(rhai, &sources.collect::<Result<Vec<_>>>()?);

    // An Integer that is divided into an Integer loses its fraction, also where the divisor has one.
    let cuts = op == Operation::Divide && fields[0].kind == Type::Integer && calculation.kind == Some(Type::Integer);
    Ok(match (operands[0], numeric) {
        (Operand::Float, Type::Integer) => format!("to_integer({source})"),
        (Operand::Float, Type::BigNumber) => format!("to_big_number({source})"),
        (_, Type::Number | Type::BigNumber) if cuts => format!("trunc({source})"),
        _ => source,
    })
}

fn operand_fields(calculation: &Calculation, count: usize, find: impl Fn(&str) -> Result<Field>) -> Result<Vec<Field>> {
    let names = [Some(&calculation.a), calculation.b.as_ref(), calculation.c.as_ref()];
    let op = calculation.op.name();
    let fault = |message: String, key: &str| Error::new(message).with_field(&calculation.name).with_key(key);
    let field = |(index, (name, key)): (usize, (Option<&String>, &str))| match (name, index < count) {
        (Some(name), true) => Some(find(name).map_err(|error| error.with_key(key))),
        (None, true) => Some(Err(fault(format!("`{op}` needs the operand `{key}`"), "op"))),
        (Some(_), false) => Some(Err(fault(format!("`{op}` takes no operand `{key}`"), key))),
        (None, false) => None,
    };
    names.into_iter().zip(KEYS).enumerate().filter_map(field).collect()
}

/// The type of A, unless that is Integer and another operand may have a fraction.
fn arithmetic_type(calculation: &Calculation, operands: &[Operand], fields: &[Field]) -> Result<Type> {
    let a = &fields[0];
    if let (Operation::Remainder, Some(kind)) = (calculation.op, calculation.kind.filter(|kind| kind.is_numeric())) {
        return Ok(kind);
    }
    if matches!(operands[0], Operand::Numeric | Operand::Float) && !a.kind.is_numeric() {
        let message = format!("`{}` needs a number, and `{}` is of type {}", calculation.op.name(), a.name, a.kind);
        return Err(Error::new(message).with_field(&calculation.name).with_key("a"));
    }
    let has = |kind| operands.iter().zip(fields).any(|(operand, field)| *operand == operands[0] && field.kind == kind);
    let wider = [Type::BigNumber, Type::Number].into_iter().find(|&kind| a.kind == Type::Integer && has(kind));
    Ok(wider.unwrap_or(a.kind))
}

/// Fills in all operands in one pass, since a field's name may itself hold `{b}`.
fn fill(rhai: &str, operands: &[String]) -> String {
    let pieces = rhai.split(['{', '}']);
    pieces.map(|piece| KEYS.iter().zip(operands).find(|(key, _)| **key == piece).map_or(piece, |(_, it)| it)).collect()
}

#[cfg(test)]
mod tests {
    use samovar_plugin_api::Fields;
    use serde_json::json;

    use super::*;

    fn lowered(op: &str, a: &str, b: Option<&str>, kind: Option<Type>) -> Result<String> {
        let fields = [("i", Type::Integer), ("n", Type::Number), ("big", Type::BigNumber), ("{b}", Type::String)];
        let fields: Fields = fields.into_iter().map(|(name, kind)| Field::new(name, kind)).collect();
        let calculation = json!({ "name": "result", "op": op, "a": a, "b": b, "type": kind });
        lower(&serde_json::from_value(calculation).unwrap(), Conversions::Exact, |name| {
            Ok(fields[fields.find(name)?].clone())
        })
    }

    #[test]
    fn arithmetic_is_in_the_type_of_a_unless_that_loses_a_fraction() {
        assert_eq!(lowered("add", "n", Some("big"), None).unwrap(), "n + big.to_number()");
        assert_eq!(lowered("add", "I", Some("n"), None).unwrap(), "i.to_number() + n");
        assert_eq!(lowered("divide", "i", Some("i"), Some(Type::Number)).unwrap(), "i / i");
        assert_eq!(lowered("divide", "i", Some("n"), Some(Type::Integer)).unwrap(), "trunc(i.to_number() / n)");
        assert_eq!(lowered("round-to", "i", Some("n"), None).unwrap(), "round(i, n.to_integer())");
    }

    #[test]
    fn text_is_joined_whatever_its_field_is_called() {
        assert_eq!(lowered("add", "{b}", Some("i"), None).unwrap(), r#"row["{b}"] + i.to_text()"#);
    }

    #[test]
    fn wrong_operands_are_told_in_the_terms_of_the_step() {
        let message = |op, a, b| lowered(op, a, b, None).unwrap_err().to_string();
        assert_eq!(message("add", "i", None), "field `result`: `add` needs the operand `b`");
        assert_eq!(message("abs", "i", Some("n")), "field `result`: `abs` takes no operand `b`");
        assert_eq!(message("abs", "{b}", None), "field `result`: `abs` needs a number, and `{b}` is of type String");
    }
}
