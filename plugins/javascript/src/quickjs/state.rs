//! Finds how a script uses the global scope, which is all that lasts from one row to the next.
//!
//! A script keeps nothing if each variable that it assigns is set in a row before it is read in that row, and if it
//! only calls what is built in. The walk follows the names that are sure to be set, and takes doubt for state.

use std::collections::BTreeSet;
use std::ops::Range;

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::{GetSpan, Span};
use oxc_syntax::scope::ScopeFlags;

/// Properties that lead from a value to what all rows share.
const SHARED: [&str; 5] = ["prototype", "constructor", "__proto__", "getPrototypeOf", "callee"];

#[derive(Default)]
pub struct Globals {
    /// All that it mentions, with `this` if it has that.
    pub named: BTreeSet<String>,
    /// Those that it declares or assigns.
    pub written: BTreeSet<String>,
    /// Those that it gives a value.
    pub assigned: BTreeSet<String>,
    /// Those that it reads where they may not have been set yet.
    pub read_early: BTreeSet<String>,
    /// Those that are sure to be set at its end.
    pub set: BTreeSet<String>,
    /// Those that it uses other than to call them or to read a constant of theirs.
    pub handled: BTreeSet<String>,
    /// Each chain of names from a global, such as `java.util.Date`.
    pub paths: Vec<(String, Range<usize>)>,
    /// A construct that the walk cannot follow.
    pub obscure: Option<String>,
    /// Whether `trans_Status` may get a value that is not spelt as a constant.
    pub computes_status: bool,
}

/// The variables that are sure to be set. It is `None` where no row gets, as after a `throw`.
type Set = Option<BTreeSet<String>>;

fn meet(a: Set, b: Set) -> Set {
    match (a, b) {
        (Some(a), Some(b)) => Some(&a & &b),
        (a, b) => a.or(b),
    }
}

pub fn globals(program: &Program) -> Globals {
    let is_function = |statement: &&Statement| matches!(statement, Statement::FunctionDeclaration(_));
    let mut functions = Declared::default();
    program.body.iter().filter(is_function).for_each(|statement| functions.visit_statement(statement));
    let found = Globals { written: functions.0.clone(), named: functions.0.clone(), ..Globals::default() };
    let mut walk = Walk { found, set: Some(functions.0.clone()), functions: functions.0, ..Walk::default() };
    program.body.iter().filter(|it| !is_function(it)).for_each(|statement| walk.visit_statement(statement));
    let at_end = walk.set.take();
    walk.set = walk.at_first_call.take();
    program.body.iter().filter(is_function).for_each(|statement| walk.visit_statement(statement));
    Globals { set: at_end.unwrap_or_else(|| walk.found.written.clone()), ..walk.found }
}

/// Whether the global `name` is a built-in number or `undefined`, and so neither a field nor anything that rows share.
pub fn is_constant(name: &str) -> bool {
    name.ends_with("_TRANSFORMATION") || ["undefined", "NaN", "Infinity"].contains(&name)
}

/// The names that a function declares for itself.
#[derive(Default)]
struct Declared(BTreeSet<String>);

impl<'a> Visit<'a> for Declared {
    fn visit_binding_identifier(&mut self, it: &BindingIdentifier<'a>) {
        self.0.insert(it.name.to_string());
    }

    fn visit_function(&mut self, it: &Function<'a>, _: ScopeFlags) {
        self.0.extend(it.id.iter().map(|id| id.name.to_string()));
    }

    fn visit_expression(&mut self, _: &Expression<'a>) {}

    fn visit_catch_parameter(&mut self, _: &CatchParameter<'a>) {}
}

#[derive(Default)]
struct Walk {
    found: Globals,
    set: Set,
    /// The names of the enclosing functions and `catch` clauses.
    scopes: Vec<BTreeSet<String>>,
    /// What is set at each `break` of the innermost `switch` or loop.
    at_breaks: Set,
    /// The top-level functions, and what is set wherever one of them is first within reach.
    functions: BTreeSet<String>,
    at_first_call: Set,
}

impl Walk {
    fn is_global(&mut self, name: &str) -> bool {
        let is_global = !self.scopes.iter().any(|scope| scope.contains(name));
        self.found.named.extend(is_global.then(|| name.to_owned()));
        is_global
    }

    fn read(&mut self, path: &str, span: Span, is_harmless: bool) {
        let name = path.split('.').next().unwrap_or(path);
        if !self.is_global(name) {
            return;
        }
        if self.functions.contains(name) {
            self.at_first_call = meet(self.at_first_call.take(), self.set.clone());
        }
        if self.set.as_ref().is_some_and(|set| !set.contains(name)) {
            self.found.read_early.insert(name.to_owned());
        }
        let is_in_capitals = |(_, last): (_, &str)| !last.contains(char::is_lowercase);
        if !is_harmless && !path.rsplit_once('.').is_some_and(is_in_capitals) {
            self.found.handled.insert(name.to_owned());
        }
        self.found.paths.push((path.to_owned(), span.start as usize..span.end as usize));
    }

    fn write(&mut self, name: &str, value: Option<&Expression>) {
        if self.is_global(name) {
            self.found.written.insert(name.to_owned());
            self.found.assigned.insert(name.to_owned());
            self.set.iter_mut().for_each(|set| _ = set.insert(name.to_owned()));
            self.found.computes_status |= name == "trans_Status" && !value.is_some_and(is_status);
        }
    }

    fn doubt(&mut self, what: &str) {
        self.found.obscure.get_or_insert_with(|| what.to_owned());
    }

    /// Walks code that a row may not run, or not to its end. It returns what is set after it.
    fn branch(&mut self, walk: impl FnOnce(&mut Self)) -> Set {
        let before = self.set.clone();
        walk(self);
        std::mem::replace(&mut self.set, before)
    }

    /// As [`branch`](Self::branch), for code that keeps its `break`s to itself.
    fn apart(&mut self, walk: impl FnOnce(&mut Self)) {
        let outer = self.at_breaks.take();
        self.branch(walk);
        self.at_breaks = outer;
    }

    fn function(&mut self, walk: impl FnOnce(&mut Self), declare: impl FnOnce(&mut Declared)) {
        let mut declared = Declared(BTreeSet::from(["arguments".to_owned()]));
        declare(&mut declared);
        self.scopes.push(declared.0);
        self.apart(walk);
        self.scopes.pop();
    }

    /// Walks an expression that is only called or tested, if `is_harmless`.
    fn operand(&mut self, expression: &Expression, is_harmless: bool) {
        match path(expression) {
            Some(path) => {
                SHARED.iter().filter(|name| path.split('.').any(|part| part == **name)).for_each(|it| self.doubt(it));
                self.read(&path, expression.span(), is_harmless);
            }
            None => self.visit_expression(expression),
        }
    }
}

/// `a.b.c` as that text.
fn path(expression: &Expression) -> Option<String> {
    match expression {
        Expression::Identifier(id) => Some(id.name.to_string()),
        Expression::StaticMemberExpression(member) => Some(path(&member.object)? + "." + member.property.name.as_str()),
        _ => None,
    }
}

fn is_status(value: &Expression) -> bool {
    match value {
        Expression::ConditionalExpression(it) => is_status(&it.consequent) && is_status(&it.alternate),
        _ => value.get_identifier_reference().is_some_and(|id| id.name.ends_with("_TRANSFORMATION")),
    }
}

impl<'a> Visit<'a> for Walk {
    fn visit_expression(&mut self, it: &Expression<'a>) {
        match it {
            Expression::CallExpression(call) => {
                self.operand(&call.callee, true);
                self.visit_arguments(&call.arguments);
            }
            Expression::NewExpression(new) => {
                self.operand(&new.callee, true);
                self.visit_arguments(&new.arguments);
            }
            Expression::BinaryExpression(it) => [&it.left, &it.right].into_iter().for_each(|it| self.operand(it, true)),
            Expression::UnaryExpression(it) if it.operator.is_delete() && it.argument.is_identifier_reference() => {
                self.doubt("delete");
                self.visit_expression(&it.argument);
            }
            Expression::UnaryExpression(it) => self.operand(&it.argument, !it.operator.is_delete()),
            Expression::LogicalExpression(it) => {
                self.visit_expression(&it.left);
                self.branch(|this| this.visit_expression(&it.right));
            }
            Expression::ConditionalExpression(it) => {
                self.visit_expression(&it.test);
                let yes = self.branch(|this| this.visit_expression(&it.consequent));
                self.set = meet(yes, self.branch(|this| this.visit_expression(&it.alternate)));
            }
            Expression::AssignmentExpression(it) => match &it.left {
                AssignmentTarget::AssignmentTargetIdentifier(id) if it.operator.is_assign() => {
                    self.visit_expression(&it.right);
                    self.write(&id.name, Some(&it.right));
                }
                _ if it.operator.is_logical() => _ = self.branch(|this| walk::walk_assignment_expression(this, it)),
                _ => walk::walk_assignment_expression(self, it),
            },
            Expression::ThisExpression(_) => _ = self.found.named.insert("this".into()),
            Expression::StringLiteral(text) if SHARED.contains(&text.value.as_str()) => self.doubt(&text.value),
            Expression::ChainExpression(_) => _ = self.branch(|this| walk::walk_expression(this, it)),
            _ if path(it).is_some() => self.operand(it, false),
            _ => walk::walk_expression(self, it),
        }
    }

    fn visit_identifier_name(&mut self, it: &IdentifierName<'a>) {
        SHARED.iter().filter(|name| it.name == **name).for_each(|name| self.doubt(name));
    }

    /// Expressions do not come here, so this is a target that is both read and written, as by `+=`.
    fn visit_identifier_reference(&mut self, it: &IdentifierReference<'a>) {
        self.read(&it.name, it.span, false);
        self.write(&it.name, None);
    }

    fn visit_binding_identifier(&mut self, it: &BindingIdentifier<'a>) {
        if self.is_global(&it.name) {
            self.found.written.insert(it.name.to_string());
            self.found.assigned.insert(it.name.to_string());
        }
    }

    fn visit_variable_declarator(&mut self, it: &VariableDeclarator<'a>) {
        it.init.iter().for_each(|value| self.visit_expression(value));
        match (&it.id, &it.init) {
            (BindingPattern::BindingIdentifier(id), Some(value)) => self.write(&id.name, Some(value)),
            (BindingPattern::BindingIdentifier(id), None) if self.is_global(&id.name) => {
                self.found.written.insert(id.name.to_string());
            }
            (pattern, _) => self.visit_binding_pattern(pattern),
        }
    }

    fn visit_statement(&mut self, it: &Statement<'a>) {
        match it {
            Statement::IfStatement(it) => {
                self.visit_expression(&it.test);
                let yes = self.branch(|this| this.visit_statement(&it.consequent));
                self.set = meet(yes, self.branch(|this| it.alternate.iter().for_each(|it| this.visit_statement(it))));
            }
            Statement::ForStatement(it) => {
                it.init.iter().for_each(|init| self.visit_for_statement_init(init));
                it.test.iter().for_each(|test| self.visit_expression(test));
                self.apart(|this| this.visit_statement(&it.body));
                self.apart(|this| it.update.iter().for_each(|update| this.visit_expression(update)));
            }
            Statement::ForInStatement(it) => {
                self.visit_expression(&it.right);
                let mut declared = Declared::default();
                match &it.left {
                    ForStatementLeft::AssignmentTargetIdentifier(id) => _ = declared.0.insert(id.name.to_string()),
                    left @ ForStatementLeft::VariableDeclaration(_) => declared.visit_for_statement_left(left),
                    left => self.apart(|this| this.visit_for_statement_left(left)),
                }
                self.apart(|this| {
                    declared.0.iter().for_each(|name| this.write(name, None));
                    this.visit_statement(&it.body);
                });
            }
            Statement::DoWhileStatement(it) => {
                self.apart(|this| this.visit_statement(&it.body));
                self.apart(|this| this.visit_expression(&it.test));
            }
            Statement::WhileStatement(_) | Statement::ForOfStatement(_) | Statement::LabeledStatement(_) => {
                self.apart(|this| walk::walk_statement(this, it));
            }
            Statement::SwitchStatement(it) => {
                self.visit_expression(&it.discriminant);
                let (outer, mut at_end) = (self.at_breaks.take(), self.set.clone());
                for case in &it.cases {
                    self.branch(|this| case.test.iter().for_each(|test| this.visit_expression(test)));
                    at_end = self.branch(|this| this.visit_statements(&case.consequent));
                }
                let at_exits = meet(at_end, std::mem::replace(&mut self.at_breaks, outer));
                if it.cases.iter().any(|case| case.test.is_none()) {
                    self.set = at_exits;
                }
            }
            Statement::TryStatement(it) => {
                let tried = self.branch(|this| this.visit_block_statement(&it.block));
                let caught = it.handler.as_ref().and_then(|handler| {
                    let mut declared = Declared::default();
                    handler.param.iter().for_each(|param| declared.visit_binding_pattern(&param.pattern));
                    self.scopes.push(declared.0);
                    let caught = self.branch(|this| this.visit_block_statement(&handler.body));
                    self.scopes.pop();
                    caught
                });
                it.finalizer.iter().for_each(|block| self.visit_block_statement(block));
                self.set = self.set.take().zip(meet(tried, caught)).map(|(a, b)| &a | &b);
            }
            Statement::BreakStatement(_) => self.at_breaks = meet(self.at_breaks.take(), self.set.take()),
            Statement::ThrowStatement(_) | Statement::ContinueStatement(_) => {
                walk::walk_statement(self, it);
                self.set = None;
            }
            _ => walk::walk_statement(self, it),
        }
    }

    fn visit_variable_declaration(&mut self, it: &VariableDeclaration<'a>) {
        if !it.kind.is_var() {
            self.doubt(it.kind.as_str());
        }
        walk::walk_variable_declaration(self, it);
    }

    fn visit_with_statement(&mut self, it: &WithStatement<'a>) {
        self.doubt("with");
        walk::walk_with_statement(self, it);
    }

    fn visit_function(&mut self, it: &Function<'a>, flags: ScopeFlags) {
        if it.is_declaration() {
            it.id.iter().for_each(|id| self.visit_binding_identifier(id));
        }
        let declare = |declared: &mut Declared| {
            declared.0.extend(it.id.iter().filter(|_| it.is_expression()).map(|id| id.name.to_string()));
            declared.visit_formal_parameters(&it.params);
            it.body.iter().for_each(|body| declared.visit_function_body(body));
        };
        // One that is declared in a block or a function can be called before the line that it stands on.
        let is_hoisted = it.is_declaration() && !it.id.as_ref().is_some_and(|id| self.functions.contains(&*id.name));
        let walk = |this: &mut Self| {
            if is_hoisted {
                this.set = Some(this.functions.clone());
            }
            walk::walk_function(this, it, flags);
        };
        self.function(walk, declare);
    }

    fn visit_arrow_function_expression(&mut self, it: &ArrowFunctionExpression<'a>) {
        let declare = |declared: &mut Declared| walk::walk_arrow_function_expression(declared, it);
        self.function(|this| walk::walk_arrow_function_expression(this, it), declare);
    }
}
