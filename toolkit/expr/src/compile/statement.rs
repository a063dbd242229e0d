//! Statements. Each is given the variable that takes its value, if anything does.

use rhai::{ASTFlags, BinaryExpr, Expr, OpAssignment, Position, Stmt};
use samovar_plugin_api::{Error, Field, Type};
use samovar_toolkit::values::Value;

use super::operand::Operand;
use super::phases::root;
use super::{Form, Pass, Phase, Ty, VariableId, Way};
use crate::code::Op;

impl Pass<'_> {
    /// Compiles the whole source, and gives the variable of an expression's value.
    pub(super) fn source(&mut self, blanks: &[String]) -> VariableId {
        let (statements, value) = (self.source.tree.statements(), self.variable());
        self.block(|pass, label| match pass.form {
            Form::Script(_) => {
                pass.return_way = Way { label, into: None };
                for name in blanks {
                    let blank = pass.declare_null(name);
                    (pass.frame.variables[blank].assigned, pass.frame.variables[blank].read) = (false, true);
                }
                pass.script(statements);
            }
            Form::Expression => {
                pass.return_way = Way { label, into: Some(value) };
                pass.ops.push(Op::Open(pass.frame.variables[value].slot));
                pass.statements(statements, Some(value));
                if pass.frame.variables[..value].iter().any(|other| other.assigned && other.field.is_some()) {
                    pass.error(Error::new("an expression cannot assign to a field"), Position::NONE);
                }
                pass.frame.variables[value].assigned = false;
            }
        });
        self.ops.splice(0..0, std::mem::take(&mut self.prologue));
        value
    }

    /// Rows take turns only from the first statement that touches the state to the last. The rest works on columns.
    fn script(&mut self, statements: &[Stmt]) {
        let mut compiled: Vec<Vec<Op>> =
            statements.iter().map(|statement| self.capture(|pass| pass.top_level(statement))).collect();
        let touches = |ops: &Vec<Op>| ops.iter().any(|op| op.touches(&self.frame.state));
        if let (Some(first), Some(last)) = (compiled.iter().position(touches), compiled.iter().rposition(touches)) {
            let body = compiled.drain(first..=last).flatten().collect();
            compiled.insert(first, vec![Op::InTurn(body)]);
        }
        self.ops.extend(compiled.into_iter().flatten());
    }

    /// A variable that is null in all rows from the start.
    fn declare_null(&mut self, name: &str) -> VariableId {
        let (null, mut variable) = (self.constant(Value::Null), 0);
        let start = self.capture(|pass| variable = pass.declare(name, null, Position::NONE));
        self.prologue.extend(start);
        variable
    }

    fn top_level(&mut self, statement: &Stmt) {
        match statement {
            // Every row passes here, so the variable starts anew and may take another type.
            Stmt::Assignment(assignment)
                if !self.returned
                    && let (operator, BinaryExpr { lhs: Expr::Variable(name, _, position), rhs }) = &**assignment
                    && self.kept(&name.1).is_none() =>
            {
                let Some(old) = self.find(&name.1, *position) else { return self.expression_into(rhs, None) };
                let value = self.assigned_value(old, operator, rhs);
                if self.returned {
                    return self.assign(old, value, false, *position);
                }
                let (field, kind) = (self.frame.variables[old].field.clone(), value.ty.kind());
                self.frame.variables[old].assigned = true;
                let new = self.declare(&name.1, value, *position);
                self.frame.variables[new].field = field.map(|field| {
                    if Some(field.kind) == kind { field } else { Field::new(&field.name, Type::String).into() }
                });
            }
            Stmt::Var(declaration, flags, position) => {
                let (name, value) = (declaration.0.as_str(), self.expression(&declaration.1));
                self.check_name(name, declaration.0.pos);
                // The rows that have returned keep what the name stood for, or else null.
                let variable = match (self.returned, self.frame.find(name)) {
                    (false, _) => self.declare(name, value, *position),
                    (true, known) => {
                        let variable = known.unwrap_or_else(|| self.declare_null(name));
                        self.assign(variable, value, false, *position);
                        variable
                    }
                };
                let variable = &mut self.frame.variables[variable];
                variable.constant = flags.contains(ASTFlags::CONSTANT);
                variable.kept = self.form.phase() == Phase::Start;
            }
            _ => self.statement(statement, None),
        }
    }

    pub(super) fn declare(&mut self, name: &str, value: Operand, position: Position) -> VariableId {
        let variable = self.variable();
        self.assign(variable, value, true, position);
        self.frame.variables[variable].position = position;
        self.frame.scope.push((name.into(), variable));
        variable
    }

    /// A block, whose value is that of its last statement.
    pub(super) fn statements(&mut self, statements: &[Stmt], into: Option<VariableId>) {
        let Some((last, statements)) = statements.split_last() else { return self.give(into, Value::Null) };
        let names = self.frame.scope.len();
        self.depth += 1;
        statements.iter().for_each(|statement| self.statement(statement, None));
        self.statement(last, into);
        self.depth -= 1;
        self.frame.scope.truncate(names);
    }

    pub(super) fn expression_into(&mut self, expression: &Expr, into: Option<VariableId>) {
        if let Expr::Stmt(block) = expression {
            return self.statements(block.statements(), into);
        }
        let value = self.expression(expression);
        self.deliver(value, into, expression.position());
    }

    fn deliver(&mut self, value: Operand, into: Option<VariableId>, position: Position) {
        match into {
            Some(variable) => self.assign(variable, value, false, position),
            None => self.release(value),
        }
    }

    fn statement(&mut self, statement: &Stmt, into: Option<VariableId>) {
        let position = statement.position();
        match statement {
            Stmt::Expr(expression) => self.expression_into(expression, into),
            Stmt::Block(block) => self.statements(block.statements(), into),
            Stmt::FnCall(call, _) => {
                let value = self.function_call(call, position);
                self.deliver(value, into, position);
            }
            Stmt::If(flow, _) => self.branch(flow, into),
            Stmt::Switch(switch, _) => self.switch(&switch.0, &switch.1, into),
            Stmt::While(flow, _) => self.while_loop(flow, into),
            Stmt::Do(flow, flags, _) => self.do_loop(flow, !flags.contains(ASTFlags::NEGATED), into),
            Stmt::For(parts, _) => {
                self.for_loop(parts.0.as_str(), parts.1.as_ref().map(|index| index.as_str()), &parts.2, into)
            }
            Stmt::BreakLoop(value, flags, _) => match self.loop_ways {
                Some((way, _)) if flags.contains(ASTFlags::BREAK) => self.leave(way, value.as_deref()),
                Some((_, next)) => self.ops.push(Op::Leave(next)),
                None => self.error(Error::new("this is outside the body of a loop"), position),
            },
            Stmt::Return(value, flags, _) if flags.contains(ASTFlags::BREAK) => self.throw(value.as_deref(), position),
            Stmt::Return(value, ..) => {
                self.leave(self.return_way, value.as_deref());
                self.returned |= self.functions.is_empty();
            }
            Stmt::TryCatch(flow, _) => {
                self.uncovered("`try`", position);
                self.statements(flow.body.statements(), into);
                let names = self.frame.scope.len();
                if let Expr::Variable(name, ..) = &flow.expr {
                    let cause = self.temporary(Ty::Any);
                    self.declare(&name.1, cause, position);
                }
                self.statements(flow.branch.statements(), None);
                self.frame.scope.truncate(names);
            }
            _ => {
                self.effect(statement, position);
                self.give(into, Value::Null);
            }
        }
    }

    /// A statement whose value is null.
    fn effect(&mut self, statement: &Stmt, position: Position) {
        match statement {
            Stmt::Noop(_) => {}
            Stmt::Var(declaration, flags, _) => {
                let value = self.expression(&declaration.1);
                let variable = self.declare(declaration.0.as_str(), value, position);
                self.frame.variables[variable].constant = flags.contains(ASTFlags::CONSTANT);
            }
            Stmt::Assignment(assignment) => match &**assignment {
                (operator, BinaryExpr { lhs: Expr::Variable(name, _, position), rhs }) => {
                    let Some(variable) = self.find(&name.1, *position) else { return self.expression_into(rhs, None) };
                    self.check_change(&name.1, *position);
                    if variable < self.frozen {
                        self.uncovered("an assignment inside an argument", *position);
                    }
                    let value = self.assigned_value(variable, operator, rhs);
                    self.assign(variable, value, false, *position);
                }
                (_, BinaryExpr { lhs, rhs }) => {
                    if let Some((name, position)) = root(lhs) {
                        self.check_change(name, position);
                    }
                    self.uncovered("an assignment to a part of a value", position);
                    self.expression(rhs);
                    self.expression(lhs);
                }
            },
            Stmt::Share(_) => self.uncovered("a closure", position),
            _ => self.error(
                Error::new("a script cannot import or export modules")
                    .with_help("list shared files in the step's `include`"),
                position,
            ),
        }
    }

    /// The right side of `=`, or the result of an operator such as `+=`.
    fn assigned_value(&mut self, variable: VariableId, operator: &OpAssignment, value: &Expr) -> Operand {
        let value = self.expression(value);
        let Some((.., name)) = operator.get_op_assignment_info() else { return value };
        let operands = vec![self.read(variable), value];
        self.call(name, operands, operator.position())
    }

    fn leave(&mut self, way: Way, value: Option<&Expr>) {
        match value {
            Some(value) => self.expression_into(value, way.into),
            None => self.give(way.into, Value::Null),
        }
        self.ops.push(Op::Leave(way.label));
    }

    fn throw(&mut self, value: Option<&Expr>, position: Position) {
        let message = match value {
            Some(value) => self.expression(value),
            None => self.constant(Value::Null),
        };
        // As a copy it is not taken for a field at fault.
        let copy = self.variable();
        self.assign(copy, message, true, position);
        let message = self.read(copy);
        if !matches!(message.ty, Ty::Null | Ty::Of(Type::String)) {
            return self.uncovered("a `throw` of something other than text", position);
        }
        self.call("reject", vec![message], position);
    }
}
