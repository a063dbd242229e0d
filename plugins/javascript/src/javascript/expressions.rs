//! Expressions. None that is translated changes a variable, so all that one does to the flow is to rule out null.

use oxc_ast::ast::{
    Argument, BinaryOperator, CallExpression, Expression, LogicalExpression, LogicalOperator, StaticMemberExpression,
    UnaryOperator,
};
use oxc_span::GetSpan;
use samovar_plugin_api::Result;

use super::kind::{Base, Bounds, Kind};
use super::operators::{binary, choose, reusing};
use super::translator::{STATUSES, Translator, status};
use super::value::Value;
use super::variables::Flow;
use super::{kettle, standard};
use crate::rhai::Code;
use crate::source::unsupported;

/// Objects that a script may well use, and that must not be taken for a misspelt field.
const GLOBAL_OBJECTS: [&str; 9] =
    ["Array", "Date", "JSON", "Number", "Object", "RegExp", "String", "_step_", "rowMeta"];

impl<'a> Translator<'a> {
    pub fn expression(&mut self, expression: &'a Expression<'a>) -> Result<Value> {
        self.at(expression.span(), |this| match expression {
            Expression::NullLiteral(_) => Ok(Value::null()),
            Expression::BooleanLiteral(literal) => Ok(Value::new(Code::atom(literal.value), Base::Boolean)),
            Expression::NumericLiteral(literal) => Ok(Value::number(literal.value)),
            Expression::StringLiteral(literal) if !literal.lone_surrogates => Ok(Value::string(&literal.value)),
            Expression::Identifier(id) => this.identifier(id.name.as_str()),
            Expression::UnaryExpression(unary) => this.unary(unary.operator, &unary.argument),
            Expression::BinaryExpression(it) => {
                binary(this.expression(&it.left)?, it.operator.as_str(), this.expression(&it.right)?)
            }
            Expression::LogicalExpression(logical) => this.logical(logical),
            Expression::ConditionalExpression(it) => {
                let test = this.condition(&it.test)?;
                let yes = this.assuming(&it.test, true, |this| this.expression(&it.consequent))?;
                choose(test, yes, this.assuming(&it.test, false, |this| this.expression(&it.alternate))?)
            }
            Expression::StaticMemberExpression(member) => this.property(member),
            Expression::CallExpression(call) => this.call(call),
            Expression::NewExpression(new) if this.is_built_in(&new.callee, "Date") => {
                standard::new_date(this.arguments(&new.arguments)?)
            }
            Expression::NewExpression(new) => unsupported(format!("`new {}`", this.text_of(&new.callee))),
            Expression::AssignmentExpression(_) | Expression::UpdateExpression(_) => {
                unsupported("an assignment inside an expression")
            }
            Expression::RegExpLiteral(_) => unsupported("a regular expression literal"),
            Expression::ArrayExpression(_) | Expression::ComputedMemberExpression(_) => unsupported("an array"),
            _ => unsupported("this kind of expression"),
        })
    }

    /// An expression of which only the truth matters, so the operands of `&&` and `||` may be of any types.
    pub fn condition(&mut self, test: &'a Expression<'a>) -> Result<Code> {
        self.at(test.span(), |this| match test {
            Expression::LogicalExpression(it) if it.operator != LogicalOperator::Coalesce => {
                let left = this.condition(&it.left)?;
                let right = this.assuming(&it.left, it.operator.is_and(), |this| this.condition(&it.right))?;
                Ok(left.infix(it.operator.as_str(), right))
            }
            _ => this.expression(test)?.into_truth(),
        })
    }

    /// Goes on with the rows for which `test` holds, and returns the flow of the others.
    pub fn fork(&mut self, test: &Expression) -> Flow<'a> {
        let mut otherwise = self.flow.clone();
        narrow(&mut self.flow, test, true);
        narrow(&mut otherwise, test, false);
        otherwise
    }

    /// Translates something that only some rows evaluate, so what it proves is forgotten afterwards.
    pub fn conditionally<T>(&mut self, translate: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let before = self.flow.clone();
        let result = translate(self);
        self.flow = before;
        result
    }

    fn assuming<T>(&mut self, test: &Expression, holds: bool, then: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.conditionally(|this| {
            narrow(&mut this.flow, test, holds);
            then(this)
        })
    }

    fn identifier(&mut self, name: &'a str) -> Result<Value> {
        let built_in = match name {
            "undefined" => Some(Value::undefined()),
            "NaN" => Some(Value::number(f64::NAN)),
            "Infinity" => Some(Value::number(f64::INFINITY)),
            "ABORT_TRANSFORMATION" | "ERROR_TRANSFORMATION" => return unsupported(format!("`{name}`")),
            _ => STATUSES.iter().position(|status| *status == name).map(status),
        };
        match built_in {
            Some(_) if self.is_variable(name) => unsupported(format!("a field or variable named `{name}`")),
            Some(value) => Ok(value),
            None if self.wrapped_field(name).is_some() => {
                unsupported("in compatibility mode, using a field without a getter such as `getString()`")
            }
            None => self.read(name),
        }
    }

    fn unary(&mut self, operator: UnaryOperator, operand: &'a Expression<'a>) -> Result<Value> {
        match (operator, operand) {
            (UnaryOperator::LogicalNot, _) => Ok(Value::new(self.condition(operand)?.negated(), Base::Boolean)),
            (UnaryOperator::UnaryPlus, _) => self.expression(operand)?.into_number(),
            (UnaryOperator::UnaryNegation, Expression::NumericLiteral(literal)) => Ok(Value::number(-literal.value)),
            (UnaryOperator::UnaryNegation, _) => {
                Ok(Value::new(self.expression(operand)?.into_double()?.prefixed("-"), Base::Number))
            }
            _ => unsupported(format!("the operator `{}`", operator.as_str())),
        }
    }

    /// `a && b` and `a || b` give one of their operands, not a boolean.
    fn logical(&mut self, logical: &'a LogicalExpression<'a>) -> Result<Value> {
        if logical.operator == LogicalOperator::Coalesce {
            return unsupported("the operator `??`");
        }
        let (left, is_and) = (self.expression(&logical.left)?, logical.operator.is_and());
        let right = self.assuming(&logical.left, is_and, |this| this.expression(&logical.right))?;
        if left.kind == Kind::of(Base::Boolean) && right.kind == left.kind {
            return Ok(Value::new(left.code.infix(logical.operator.as_str(), right.code), Base::Boolean));
        }
        let base = left.kind.base.join(right.kind.base);
        if !is_and && right.code.is_atom() && !right.kind.may_be_missing() && (base.is_number() || base == Base::Text) {
            let operands = [left.stored_as(base)?.code, right.stored_as(base)?.code];
            return Ok(Value::new(Code::call("js_or", operands), base));
        }
        reusing(left, "_js_first", |left| match left.clone().into_truth()? {
            truth if is_and => choose(truth, right, left),
            truth => choose(truth, Value::new(left.code, left.kind.base), right),
        })
    }

    fn property(&mut self, member: &'a StaticMemberExpression<'a>) -> Result<Value> {
        match member.property.name.as_str() {
            "PI" if self.is_built_in(&member.object, "Math") => Ok(Value::number(std::f64::consts::PI)),
            "E" if self.is_built_in(&member.object, "Math") => Ok(Value::number(std::f64::consts::E)),
            "length" => match self.receiver(&member.object)? {
                Value { code, kind: Kind { base: Base::Text, .. }, .. } => {
                    Ok(Value::new(code.through("utf16_len"), Base::Whole(Bounds::INDEX)))
                }
                other => unsupported(format!("the length of {}", other.kind.base.name())),
            },
            _ => unsupported(format!("`{}`", self.text_of(member))),
        }
    }

    fn call(&mut self, call: &'a CallExpression<'a>) -> Result<Value> {
        let result = match &call.callee {
            Expression::Identifier(id) if !self.is_variable(&id.name) => {
                let arguments = self.arguments(&call.arguments)?;
                match standard::function(&id.name, &arguments)? {
                    None => kettle::function(&id.name, &arguments)?,
                    known => known,
                }
            }
            Expression::StaticMemberExpression(member) => {
                let name = member.property.name.as_str();
                match &member.object {
                    object if self.is_built_in(object, "Math") => {
                        standard::math(name, &self.arguments(&call.arguments)?)?
                    }
                    object if GLOBAL_OBJECTS.iter().any(|global| self.is_built_in(object, global)) => None,
                    // The text may be a Java string, for which these mean something else.
                    _ if self.is_compatible && ["replace", "charAt"].contains(&name) => None,
                    Expression::Identifier(id) if let Some(field) = self.wrapped_field(&id.name) => {
                        let is_getter = call.arguments.is_empty() && !self.found.assigned.contains(id.name.as_str());
                        if is_getter { kettle::getter(self.read(id.name.as_str())?, field.kind, name)? } else { None }
                    }
                    object => standard::method(self.receiver(object)?, name, &self.arguments(&call.arguments)?)?,
                }
            }
            _ => None,
        };
        result.map_or_else(|| unsupported(format!("this call of `{}`", self.text_of(&call.callee))), Ok)
    }

    /// What stands before a dot. The row fails if it is null, so from here on it is not.
    fn receiver(&mut self, object: &'a Expression<'a>) -> Result<Value> {
        let value = self.expression(object)?;
        if let Expression::Identifier(id) = object {
            self.flow.note_present(&id.name);
        }
        Ok(value.present())
    }

    pub fn arguments(&mut self, arguments: &'a [Argument<'a>]) -> Result<Vec<Value>> {
        let translate = |argument: &'a Argument<'a>| match argument.as_expression() {
            Some(expression) => self.expression(expression),
            None => unsupported("spreading arguments"),
        };
        arguments.iter().map(translate).collect()
    }

    fn is_built_in(&self, expression: &Expression, name: &str) -> bool {
        expression.is_specific_id(name) && !self.is_variable(name)
    }

    fn text_of(&self, node: &impl GetSpan) -> &'a str {
        node.span().source_text(self.source.text)
    }
}

/// Notes the variables that cannot be null or undefined, given whether `test` holds.
fn narrow(flow: &mut Flow, test: &Expression, holds: bool) {
    match test {
        Expression::Identifier(id) if holds => flow.note_present(&id.name),
        Expression::UnaryExpression(it) if it.operator == UnaryOperator::LogicalNot => {
            narrow(flow, &it.argument, !holds)
        }
        Expression::LogicalExpression(it) if it.operator.is_and() == holds => {
            narrow(flow, &it.left, holds);
            narrow(flow, &it.right, holds);
        }
        Expression::BinaryExpression(it) if it.right.is_null() => {
            let differs = if holds { BinaryOperator::Inequality } else { BinaryOperator::Equality };
            if let (Expression::Identifier(id), true) = (&it.left, it.operator == differs) {
                flow.note_present(&id.name);
            }
        }
        _ => {}
    }
}
