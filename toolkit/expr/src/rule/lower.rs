//! Writes a [`Rule`] as the Rhai that a person would write for it.

use samovar_plugin_api::{Error, Field, Fields, Format, Result, Type};
use samovar_toolkit::values::{Comparison, Conversion, Formatter, Parser, Rules, Value, default_mask, stored_text};

use super::{Join, Rule, Test, check_depth};
use crate::{plain_text, quote, variable, variable_as};

impl Rule {
    /// The condition in Rhai, for rows with these fields. It never gives null.
    pub fn to_rhai(&self, fields: &Fields) -> Result<String> {
        self.lower(fields, 0).map(|source| source.text)
    }

    fn lower(&self, fields: &Fields, depth: usize) -> Result<Source> {
        check_depth(depth)?;
        let Some((first, others)) = self.group.split_first() else { return self.lower_test(fields) };
        if let Some(field) = &self.field {
            return Err(Error::new("a rule has both a `group` and a `field`").with_field(field));
        }
        let mut outcome = first.lower(fields, depth + 1);
        for rule in others {
            outcome = match (outcome, rule.lower(fields, depth + 1)) {
                (Ok(left), Ok(right)) => left.joined(rule.join, right),
                (Err(mut error), Err(other)) => {
                    error.others.push(other);
                    Err(error)
                }
                (Err(error), _) | (_, Err(error)) => Err(error),
            };
        }
        Ok(outcome?.negated_if(self.not))
    }

    fn lower_test(&self, fields: &Fields) -> Result<Source> {
        if self.test == Test::Always {
            return Ok(Source::new((!self.not).to_string(), Form::Atom));
        }
        let find = |name: &str| fields.find(name).map(|index| &fields[index]);
        let left = find(self.field.as_deref().ok_or_else(|| Error::new("a rule needs a `field` or a `group`"))?)?;
        let right = self.other_field.as_deref().map(find).transpose()?;
        if right.is_some() && self.value.is_some() {
            return Err(Error::new("a rule has both a `value` and an `other-field`").with_field(&left.name));
        }
        let equality = if self.not { "!=" } else { "==" };
        let source = match self.test {
            Test::Null => return Ok(Source::new(format!("{} {equality} ()", variable(&left.name)), Form::Comparison)),
            Test::Equal | Test::Always => return self.comparison(left, equality, right),
            Test::Less => self.comparison(left, "<", right)?,
            Test::LessOrEqual => self.comparison(left, "<=", right)?,
            Test::Greater => self.comparison(left, ">", right)?,
            Test::GreaterOrEqual => self.comparison(left, ">=", right)?,
            Test::InList => self.text_test(left, "in_list", right),
            Test::Contains => self.text_test(left, "contains", right),
            Test::StartsWith => self.text_test(left, "starts_with", right),
            Test::EndsWith => self.text_test(left, "ends_with", right),
            Test::Matches => self.text_test(left, "matches", right),
            Test::Like => self.text_test(left, "like", right),
        };
        Ok(source.negated_if(self.not))
    }

    fn comparison(&self, left: &Field, operator: &str, right: Option<&Field>) -> Result<Source> {
        let kind = Comparison::common_type(left.kind, right.map_or(self.kind, |right| right.kind));
        // The operators widen an Integer by themselves.
        let operand = |field: &Field| match field.kind {
            Type::Integer if kind.is_numeric() => Ok(variable(&field.name)),
            _ => variable_as(field, kind),
        };
        let other = right.map_or_else(|| self.constant(&left.name, kind), operand)?;
        let fold = if kind == Type::String && left.marks.ignore_case && other != "()" { ".fold_case()" } else { "" };
        Ok(Source::new(format!("{}{fold} {operator} {other}{fold}", operand(left)?), Form::Comparison))
    }

    /// The rule's constant as an expression of the type `kind`. Errors are those of the field `name`.
    fn constant(&self, name: &str, kind: Type) -> Result<String> {
        let Some(text) = &self.value else { return Ok("()".to_owned()) };
        let own = Field::new(name, self.kind).with_format(Format { mask: self.mask.clone(), ..Format::default() });
        // Only a Timestamp is written under its own mask.
        let written = if self.kind == Type::Timestamp { own.clone() } else { Field::new(name, self.kind) };
        let text = if self.kind == Type::String { text } else { text.trim() };
        let value = Parser::new(&written, Rules::Kettle)?.value(text)?;
        literal(&Conversion::new(&own, kind)?.value(value)?)
    }

    fn text_test(&self, left: &Field, function: &str, right: Option<&Field>) -> Source {
        let call = |argument: String| format!("{}.{function}({argument})", plain_text(left));
        let text = match (right, &self.value) {
            // A null list or pattern gives null.
            (Some(right), _) if matches!(self.test, Test::InList | Test::Matches | Test::Like) => {
                format!("({} ?? false)", call(plain_text(right)))
            }
            (Some(right), _) => call(plain_text(right)),
            (None, Some(value)) => call(quote(value)),
            (None, None) => "false".to_owned(),
        };
        Source::new(text, Form::Atom)
    }
}

fn literal(value: &Value) -> Result<String> {
    Ok(match value {
        Value::Null => "()".to_owned(),
        Value::String(text) => quote(text),
        Value::Integer(integer) => integer.to_string(),
        Value::Number(number) if number.is_finite() => format!("{number:?}"),
        Value::Number(number) => format!("({:?} / 0.0)", if number.is_nan() { 0.0 } else { number.signum() }),
        Value::BigNumber(number) => format!("to_big_number({})", quote(&stored_text(number))),
        Value::Boolean(flag) => flag.to_string(),
        Value::Binary(bytes) => format!("to_binary({})", quote(&String::from_utf8_lossy(bytes))),
        Value::Date(_) => format!("parse_date({})", iso_text(value, Type::Date)?),
        Value::Timestamp(_) => format!("parse_timestamp({})", iso_text(value, Type::Timestamp)?),
    })
}

/// An instant on the local clock, as Kettle's constants are, without the parts at its end that are zero.
fn iso_text(value: &Value, kind: Type) -> Result<String> {
    let format = Format { mask: Some(default_mask(kind).replace('/', "-")), ..Format::default() };
    let text = Formatter::new(&Field::new("", kind).with_format(format))?.text(value);
    Ok(quote(text.trim_end_matches('0').trim_end_matches('.').trim_end_matches(" 00:00:00")))
}

/// An expression, with what decides whether it needs brackets.
struct Source {
    text: String,
    form: Form,
    /// How deep its brackets nest.
    depth: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Atom,
    Comparison,
    Chain(Join),
}

impl Source {
    fn new(text: String, form: Form) -> Self {
        Self { text, form, depth: 0 }
    }

    fn bracketed_if(self, needed: bool) -> Self {
        if needed { Self { text: format!("({})", self.text), form: Form::Atom, depth: self.depth + 1 } } else { self }
    }

    fn negated_if(self, not: bool) -> Self {
        if !not {
            return self;
        }
        let needs_brackets = self.form != Form::Atom;
        let operand = self.bracketed_if(needs_brackets);
        Self { text: format!("!{}", operand.text), ..operand }
    }

    fn joined(self, join: Join, right: Self) -> Result<Self> {
        let [mut left, right] = [self, right].map(|side| match side.form {
            Form::Atom => side,
            Form::Comparison => side.bracketed_if(join == Join::Xor),
            Form::Chain(own) => side.bracketed_if(own != join),
        });
        let operator = match join {
            Join::And => " && ",
            Join::Or => " || ",
            Join::Xor => " ^ ",
        };
        left.text.extend([operator, &right.text]);
        let depth = left.depth.max(right.depth);
        check_depth(depth).map(|()| Self { text: left.text, form: Form::Chain(join), depth })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;

    fn rhai(rule: Json) -> Result<String> {
        let fields = [("s", Type::String), ("i", Type::Integer), ("n", Type::Number), ("Due date", Type::Date)];
        let mut fields: Fields = fields.into_iter().map(|(name, kind)| Field::new(name, kind)).collect();
        fields.0.push(Field::new("sorted", Type::String));
        fields.0[4].marks.ignore_case = true;
        serde_json::from_value::<Rule>(rule).unwrap().to_rhai(&fields)
    }

    #[test]
    fn tests_read_as_a_person_would_write_them() {
        for (rule, expected) in [
            (json!({ "field": "S", "value": "Shipped" }), r#"s == "Shipped""#),
            (json!({ "field": "s", "test": "null", "not": true }), "s != ()"),
            (json!({ "field": "i", "test": "greater", "value": "9", "not": true }), "!(i > 9)"),
            (json!({ "field": "i", "test": "less", "value": "2.5", "type": "number" }), "i < 2.5"),
            (json!({ "field": "i", "other-field": "n" }), "i == n"),
            (json!({ "field": "s", "other-field": "i" }), "s == i.to_text()"),
            (json!({ "field": "sorted", "value": "Pear" }), r#"sorted.fold_case() == "Pear".fold_case()"#),
            (json!({ "field": "s", "test": "in-list", "value": "a;b", "not": true }), r#"!s.in_list("a;b")"#),
            (
                json!({ "field": "due DATE", "value": "2020/10/20 00:00:00.000", "type": "date", "mask": "dd.MM" }),
                r#"row["Due date"] == parse_date("2020-10-20")"#,
            ),
        ] {
            assert_eq!(rhai(rule).unwrap(), expected);
        }
    }

    #[test]
    fn groups_fold_from_the_left() {
        let test = |join, value| json!({ "join": join, "field": "i", "value": value });
        let group = [test("and", "1"), test("or", "2"), test("or", "3"), test("and", "4")];
        assert_eq!(rhai(json!({ "group": group })).unwrap(), "(i == 1 || i == 2 || i == 3) && i == 4");
        let group = [test("and", "1"), test("xor", "2")];
        assert_eq!(rhai(json!({ "group": group, "not": true })).unwrap(), "!((i == 1) ^ (i == 2))");
    }

    #[test]
    fn all_faults_are_found_at_once() {
        let error = rhai(json!({ "group": [{ "field": "x" }, { "field": "i", "value": "many" }] })).unwrap_err();
        let fields: Vec<_> = error.split().iter().map(|error| error.field.clone().unwrap()).collect();
        assert_eq!(fields, ["x", "i"]);
    }

    #[test]
    fn deep_nesting_is_refused() {
        let nested = (0..40).fold(json!({ "field": "s" }), |inner, _| json!({ "group": [inner] }));
        assert!(rhai(nested).unwrap_err().message.contains("nests"));
    }
}
