//! Rewrites one formula as a Rhai expression.

use samovar_plugin_api::{Error, Fields, Result, Type};

use super::arguments::{Arguments, Function};
use super::blanks::guarded;
use super::operators::{infix, negative, quotient};
use super::syntax::{Node, Term, parse};
use super::value::{Kind, Value};
use super::{dates, logic, math, text};
use crate::rhai::Code;
use crate::source::{Source, unsupported};

/// Those of Kettle's functions that are not translated.
const LACKING: [&str; 22] = [
    "ARRAYCONCATENATE",
    "ARRAYCONTAINS",
    "ARRAYLEFT",
    "ARRAYMID",
    "ARRAYRIGHT",
    "ASC",
    "COUNT",
    "COUNTA",
    "COUNTBLANK",
    "CSVARRAY",
    "CSVTEXT",
    "HASCHANGED",
    "INDEX",
    "ISREF",
    "LOOKUP",
    "MAXA",
    "MESSAGE",
    "MINA",
    "NORMALIZEARRAY",
    "SEQUENCEQUOTER",
    "URLBUILDER",
    "VAR",
];

/// The formula as a value of the type `to`, or else of its own type.
pub fn translate(formula: &str, scope: &Fields, to: Option<Type>) -> Result<(Code, Type)> {
    let source = Source::new(formula, "formula")?;
    source.with_deep_stack(|| {
        let node = parse(source)?;
        let value = Translator { source, scope, present: Vec::new() }.result(&node, to)?;
        let own = value.kind.field_type();
        Ok((if to.is_some() { value } else { value.delivered(own)? }.settled().code, to.unwrap_or(own)))
    })
}

pub struct Translator<'a> {
    source: Source<'a>,
    scope: &'a Fields,
    /// Tests for null that are known not to hold here.
    pub present: Vec<Code>,
}

impl Translator<'_> {
    pub fn value(&mut self, node: &Node) -> Result<Value> {
        self.result(node, None)
    }

    /// With `to`, the node gives the field its value, so that the branches of an `IF` may each be of another type.
    pub fn result(&mut self, node: &Node, to: Option<Type>) -> Result<Value> {
        let value = match logic::branching(self, node, to) {
            Ok(Some(value)) => Ok(value),
            Ok(None) => self.construct(node).and_then(|value| to.into_iter().try_fold(value, Value::delivered)),
            Err(error) => Err(error),
        };
        value.map_err(|error| self.source.locate(error, node.span.clone()))
    }

    fn construct(&mut self, node: &Node) -> Result<Value> {
        match (&node.term, &node.operands[..]) {
            (Term::Text(text), _) => Ok(Value::new(Code::text(text), Kind::Text)),
            (Term::Field(name), _) => self.field(name),
            _ if let Some(number) = literal(node) => Value::literal(&number),
            (Term::Negative, [operand]) => self.eagerly([operand], |[value]| Ok(negative(value))),
            (Term::Percent, [operand]) => self.eagerly([operand], |[value]| Ok(quotient(value, Value::integer(100)))),
            // Unlike the other operators, this one takes the word `null`, from which all but a null field differ.
            (Term::Infix("<>"), [left, Node { term: Term::Nothing, .. }]) => {
                self.eagerly([left], |left| Ok(guarded(left, Kind::Boolean, |_| Code::atom(true))))
            }
            (Term::Infix(operator), [left, right]) => self.eagerly([left, right], |[a, b]| infix(a, operator, b)),
            (Term::Call(name), operands) => match logic::test(self, name, operands)? {
                Some(value) => Ok(value),
                None => self.call(name, operands),
            },
            _ => Ok(Value::null()),
        }
    }

    fn eagerly<const N: usize>(
        &mut self,
        nodes: [&Node; N],
        make: impl FnOnce([Value; N]) -> Result<Value>,
    ) -> Result<Value> {
        self.with_values(nodes, |values| values.try_into().map_or(Ok(Value::null()), make))
    }

    /// An operand that never has a value is the result.
    fn with_values<'n>(
        &mut self,
        nodes: impl IntoIterator<Item = &'n Node>,
        make: impl FnOnce(Vec<Value>) -> Result<Value>,
    ) -> Result<Value> {
        let values = nodes.into_iter().map(|node| self.value(node)).collect::<Result<Vec<_>>>()?;
        values.iter().find(|value| value.kind == Kind::Null).cloned().map_or_else(|| make(values), Ok)
    }

    pub fn field(&self, name: &str) -> Result<Value> {
        let mut value = Value::field(&self.scope[self.scope.find(name)?])?;
        value.blanks.gaps.retain(|test| !self.present.contains(test));
        Ok(value)
    }

    fn call(&mut self, name: &str, operands: &[Node]) -> Result<Value> {
        let functions = || [text::FUNCTIONS, math::FUNCTIONS, dates::FUNCTIONS, logic::FUNCTIONS].into_iter().flatten();
        let Some(Function(_, counts, translate)) = functions().find(|function| function.0 == name) else {
            if LACKING.contains(&name) {
                return unsupported(format!("the function `{name}`"));
            }
            let names = functions().map(|function| function.0).chain(logic::LAZY.iter().map(|(name, _)| *name));
            return Err(Error::new(format!("there is no function `{name}`")).suggesting(name, "functions", names));
        };
        Arguments::check(name, counts, operands.len())?;
        if let Some(nothing) = operands.iter().find(|operand| operand.term == Term::Nothing) {
            return Err(self.source.locate(Error::new("a value is expected here"), nothing.span.clone()));
        }
        self.with_values(operands, |values| translate(&mut Arguments::new(values)))
    }
}

/// The digits of a number that is written out, with its sign and its `%` worked in.
fn literal(node: &Node) -> Option<String> {
    match (&node.term, &node.operands[..]) {
        (Term::Number(digits), _) => Some(digits.clone()),
        (Term::Negative, [Node { term: Term::Number(digits), .. }]) => Some(format!("-{digits}")),
        (Term::Percent, [Node { term: Term::Number(digits), .. }]) if digits.len() < 15 => {
            format!("{digits}e-2").parse::<f64>().ok().map(|share| share.to_string())
        }
        _ => None,
    }
}
