//! Goes through a syntax tree. Rhai's own walk can change nothing.

use rhai::{Expr, FlowControl, ScriptFuncDef, ScriptFuncPayload, Stmt, StmtBlock};

/// Is shown each node after the nodes within it.
pub(crate) trait Visitor: Sized {
    fn statement(&mut self, statement: &mut Stmt);

    /// A call that stands as a statement comes here too.
    fn expression(&mut self, expression: &mut Expr);

    fn walk(&mut self, statements: &mut [Stmt]) {
        statements.iter_mut().for_each(|statement| walk_statement(self, statement));
    }

    /// Walks a copy of the function, and gives that.
    fn walk_function(&mut self, function: &ScriptFuncDef) -> ScriptFuncDef {
        let mut function = function.clone();
        #[allow(irrefutable_let_patterns)]
        if let ScriptFuncPayload::Statements(body) = &mut function.body {
            self.walk(body.as_mut());
        }
        function
    }
}

/// Puts `first` before the statements of `block`.
pub(crate) fn prepend(block: &mut StmtBlock, first: Expr) {
    block.statements_mut().insert(0, Stmt::Expr(first.into()));
}

fn walk_statement(visitor: &mut impl Visitor, statement: &mut Stmt) {
    if let Stmt::FnCall(call, position) = statement {
        *statement = Stmt::Expr(Expr::FnCall(call.clone(), *position).into());
    }
    match statement {
        Stmt::If(flow, _) | Stmt::While(flow, _) | Stmt::Do(flow, ..) | Stmt::TryCatch(flow, _) => {
            walk_flow(visitor, flow);
        }
        Stmt::For(parts, _) => walk_flow(visitor, &mut parts.2),
        Stmt::Switch(switch, _) => {
            walk_expression(visitor, &mut switch.0);
            let arms = switch.1.expressions.iter_mut().flat_map(|arm| [&mut arm.lhs, &mut arm.rhs]);
            walk_each(visitor, arms);
        }
        Stmt::Var(declaration, ..) => walk_expression(visitor, &mut declaration.1),
        Stmt::Assignment(assignment) => walk_each(visitor, [&mut assignment.1.lhs, &mut assignment.1.rhs]),
        Stmt::Block(block) => visitor.walk(block.statements_mut()),
        Stmt::Expr(value) | Stmt::BreakLoop(Some(value), ..) | Stmt::Return(Some(value), ..) => {
            walk_expression(visitor, value);
        }
        _ => {}
    }
    visitor.statement(statement);
}

fn walk_flow(visitor: &mut impl Visitor, flow: &mut FlowControl) {
    walk_expression(visitor, &mut flow.expr);
    visitor.walk(flow.body.as_mut());
    visitor.walk(flow.branch.as_mut());
}

fn walk_each<'a>(visitor: &mut impl Visitor, expressions: impl IntoIterator<Item = &'a mut Expr>) {
    expressions.into_iter().for_each(|expression| walk_expression(visitor, expression));
}

fn walk_expression(visitor: &mut impl Visitor, expression: &mut Expr) {
    match expression {
        Expr::InterpolatedString(parts, _) | Expr::Array(parts, _) => walk_each(visitor, parts.iter_mut()),
        Expr::Map(entries, _) => walk_each(visitor, entries.0.iter_mut().map(|(_, value)| value)),
        Expr::FnCall(call, _) | Expr::MethodCall(call, _) => walk_each(visitor, call.args.iter_mut()),
        Expr::Dot(pair, ..) | Expr::Index(pair, ..) => walk_each(visitor, [&mut pair.lhs, &mut pair.rhs]),
        Expr::And(all, _) | Expr::Or(all, _) | Expr::Coalesce(all, _) => walk_each(visitor, all.iter_mut()),
        Expr::Stmt(block) => visitor.walk(block.statements_mut()),
        _ => {}
    }
    visitor.expression(expression);
}
