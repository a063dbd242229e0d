//! Statements other than loops, and the expressions that stand as statements.

use oxc_ast::ast::{
    AssignmentOperator, BindingPattern, Expression, IfStatement, SimpleAssignmentTarget, Statement, SwitchStatement,
    UpdateOperator, VariableDeclaration, VariableDeclarationKind,
};
use oxc_span::GetSpan;
use samovar_plugin_api::Result;

use super::kind::Base;
use super::operators::{arithmetic, binary, equal};
use super::translator::Translator;
use super::value::Value;
use super::variables::Flow;
use crate::rhai::Code;
use crate::source::unsupported;

impl<'a> Translator<'a> {
    pub fn statements(&mut self, statements: &'a [Statement<'a>]) -> Result<()> {
        statements.iter().try_for_each(|statement| self.statement(statement))
    }

    pub fn statement(&mut self, statement: &'a Statement<'a>) -> Result<()> {
        self.comments_before(statement.span().start);
        self.keep_gap(statement.span().start);
        self.at(statement.span(), |this| match statement {
            Statement::EmptyStatement(_) => Ok(()),
            Statement::BlockStatement(block) => {
                this.statements(&block.body).map(|()| this.comments_before(block.span.end))
            }
            Statement::VariableDeclaration(declaration) => this.variables(declaration),
            Statement::ExpressionStatement(statement) => this.effect(&statement.expression),
            Statement::IfStatement(statement) => this.branches(statement),
            Statement::SwitchStatement(statement) => this.switch(statement),
            Statement::ForStatement(statement) => this.for_loop(statement),
            Statement::WhileStatement(it) => this.general_loop(it.span.start, Some(&it.test), None, &it.body),
            Statement::BreakStatement(statement) if statement.label.is_none() => this.break_loop(),
            Statement::ContinueStatement(statement) if statement.label.is_none() => this.continue_loop(),
            Statement::ThrowStatement(statement) => this.throw(&statement.argument),
            Statement::FunctionDeclaration(_) => unsupported("defining a function"),
            _ => unsupported("this kind of statement"),
        })?;
        self.comment_after(statement.span().end);
        Ok(())
    }

    pub fn variables(&mut self, declaration: &'a VariableDeclaration<'a>) -> Result<()> {
        for variable in &declaration.declarations {
            let (VariableDeclarationKind::Var, BindingPattern::BindingIdentifier(id)) =
                (declaration.kind, &variable.id)
            else {
                return unsupported("a declaration other than `var name`");
            };
            self.declared.insert(id.name.as_str());
            if let Some(value) = &variable.init {
                let value = self.expression(value)?;
                self.assign(id.name.as_str(), value, variable.span.start)?;
            }
        }
        Ok(())
    }

    /// An expression that is there for what it changes.
    pub fn effect(&mut self, expression: &'a Expression<'a>) -> Result<()> {
        self.at(expression.span(), |this| match expression {
            Expression::SequenceExpression(list) => list.expressions.iter().try_for_each(|item| this.effect(item)),
            Expression::AssignmentExpression(assignment) => {
                let name = target(assignment.left.as_simple_assignment_target())?;
                let value = match assignment.operator.to_binary_operator() {
                    Some(operator) => binary(this.read(name)?, operator.as_str(), this.expression(&assignment.right)?)?,
                    None if assignment.operator == AssignmentOperator::Assign => this.expression(&assignment.right)?,
                    None => return unsupported(format!("the operator `{}`", assignment.operator.as_str())),
                };
                this.assign(name, value, assignment.span.start)
            }
            Expression::UpdateExpression(update) => {
                let name = target(Some(&update.argument))?;
                let operator = if update.operator == UpdateOperator::Increment { "+" } else { "-" };
                let before = this.read(name)?.into_number()?;
                let (base, mut after) = (before.kind.base, arithmetic(before, operator, Value::integer(1))?);
                if let (Base::Whole(before), Base::Whole(stepped)) = (base, after.kind.base) {
                    after.kind.base = Base::Whole(before.counted(stepped));
                }
                this.assign(name, after, update.span.start)
            }
            // It changes nothing, but it may fail.
            _ => this.expression(expression).map(|value| this.line(format!("let _js_unused = {};", value.code))),
        })
    }

    fn branches(&mut self, mut statement: &'a IfStatement<'a>) -> Result<()> {
        let (mut opening, mut ends) = ("if", Flow { is_dead: true, ..Flow::default() });
        loop {
            let test = self.condition(&statement.test)?;
            let otherwise = self.fork(&statement.test);
            self.block(format!("{opening} {} {{", test.operand()), |this| this.statement(&statement.consequent))?;
            ends.join(std::mem::replace(&mut self.flow, otherwise));
            match &statement.alternate {
                Some(Statement::IfStatement(next)) => (statement, opening) = (next, "} else if"),
                Some(last) => break self.block("} else {".into(), |this| this.statement(last))?,
                None => break,
            }
        }
        self.line("}".into());
        self.flow.join(ends);
        Ok(())
    }

    /// A `switch` whose cases do not run into each other, as a chain of `if`s.
    fn switch(&mut self, switch: &'a SwitchStatement<'a>) -> Result<()> {
        let mut subject = self.expression(&switch.discriminant)?;
        if !subject.code.is_atom() {
            self.line(format!("let _js_subject = {};", subject.code));
            subject.code = Code::atom("_js_subject");
        }
        let (mut opening, mut ends) = ("if", Flow { is_dead: true, ..Flow::default() });
        let mut groups = switch.cases.split_inclusive(|case| !case.consequent.is_empty()).peekable();
        while let Some(group @ [.., last]) = groups.next() {
            let mut tests = Vec::new();
            for label in group.iter().filter_map(|case| case.test.as_ref()) {
                let value = self.conditionally(|this| this.expression(label))?;
                tests.push(self.at(label.span(), |_| equal(subject.clone(), value, true))?);
            }
            let (is_default, is_last) = (tests.len() < group.len(), groups.peek().is_none());
            let head = match tests.into_iter().reduce(|all, test| all.infix("||", test)) {
                Some(test) if !is_default => format!("{opening} {} {{", test.operand()),
                None if is_last && opening != "if" => "} else {".into(),
                _ => return self.at(last.span, |_| unsupported("a `default` that is not by itself after the cases")),
            };
            let (body, breaks) = match last.consequent.as_slice() {
                [body @ .., Statement::BreakStatement(end)] if end.label.is_none() => (body, true),
                body => (body, false),
            };
            let otherwise = Flow { is_dead: self.flow.is_dead || is_default, ..self.flow.clone() };
            self.block(head, |this| this.in_switch(|this| this.statements(body)))?;
            if !(breaks || is_last || self.flow.is_dead) {
                return self.at(last.span, |_| unsupported("a case that runs into the next"));
            }
            ends.join(std::mem::replace(&mut self.flow, otherwise));
            opening = "} else if";
        }
        if !switch.cases.is_empty() {
            self.line("}".into());
        }
        self.flow.join(ends);
        Ok(())
    }

    fn throw(&mut self, thrown: &'a Expression<'a>) -> Result<()> {
        let message = match thrown {
            Expression::NewExpression(new) if new.callee.is_specific_id("Error") && new.arguments.len() == 1 => {
                self.arguments(&new.arguments)?.remove(0)
            }
            _ => self.expression(thrown)?,
        };
        self.line(format!("{};", message.into_text()?.through("reject")));
        self.flow.is_dead = true;
        Ok(())
    }
}

pub fn target<'a>(target: Option<&SimpleAssignmentTarget<'a>>) -> Result<&'a str> {
    match target {
        Some(SimpleAssignmentTarget::AssignmentTargetIdentifier(id)) => Ok(id.name.as_str()),
        _ => unsupported("assigning to anything but a variable"),
    }
}
