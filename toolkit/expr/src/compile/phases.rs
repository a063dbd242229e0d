//! What runs before the first row and after the last, and the variables that last in between.
//!
//! Both run once, so they are always interpreted. They are compiled only to be checked, and for their variables' types.

use std::collections::HashSet;
use std::sync::Arc;

use rhai::{Expr, ImmutableString, Position, Stmt};
use samovar_plugin_api::{Error, Result};

use super::operand::Operand;
use super::{Compiler, Form, Pass, Phase, Ty, VariableId};
use crate::code::{Op, Slot};
use crate::interpreter::{EMIT, own_functions};
use crate::source::walk::Visitor;
use crate::source::{Source, is_closure};

/// Rhai's functions that leave their array or map as it is.
const READERS: [&str; 21] = [
    "!=",
    "+",
    "==",
    "all",
    "contains",
    "extract",
    "filter",
    "find",
    "find_map",
    "get",
    "index_of",
    "is_empty",
    "keys",
    "len",
    "map",
    "reduce",
    "reduce_rev",
    "some",
    "to_json",
    "values",
    "zip",
];

/// A variable of `start`, or a constant of an included file.
pub(crate) struct Kept {
    pub name: Arc<str>,
    pub slot: Slot,
    /// The widest that it has before the rows end.
    pub ty: Ty,
    pub constant: bool,
    /// A row may change it, which makes it state.
    pub changes: bool,
}

impl Compiler {
    /// Compiles the sources that run first, which see no fields.
    pub fn add_start(&mut self, sources: Vec<Source>) -> Result<()> {
        let fields = std::mem::take(&mut self.frame.scope);
        sources.into_iter().try_for_each(|source| self.add_once(source, Phase::Start))?;
        self.frame.scope.splice(0..0, fields);
        Ok(())
    }

    pub fn add_rows(&mut self, source: Source) -> Result<()> {
        let survey = Survey::of(&source)?;
        let mut kept = Vec::new();
        for (name, variable) in self.frame.scope.iter().filter(|(_, variable)| self.frame.variables[*variable].kept) {
            let (slot, constant) = (self.frame.variables[*variable].slot, self.frame.variables[*variable].constant);
            let changes = !constant && survey.changes(name, self.type_of(*variable), &source);
            kept.push((*variable, Kept { name: name.clone(), slot, ty: Ty::Null, constant, changes }));
        }
        self.frame.state = kept.iter().filter(|(_, kept)| kept.changes).map(|(_, kept)| kept.slot).collect();
        let compiled = self.settle(source, Form::Script(Phase::Row))?;
        self.accept(compiled);
        self.kept = kept.into_iter().map(|(variable, kept)| Kept { ty: self.type_of(variable), ..kept }).collect();
        let own = self.frame.scope.iter().map(|(_, variable)| &self.frame.variables[*variable]);
        self.lasting = own.filter(|variable| !variable.kept).map(|variable| variable.slot).collect();
        Ok(())
    }

    /// Compiles what runs last. It gets variables of its own, so that it cannot widen those that the rows' code has.
    pub fn add_end(&mut self, source: Source) -> Result<()> {
        let first = self.frame.variables.len();
        self.frame.scope.clear();
        self.frame.inputs = first..first + self.inputs.len();
        for field in self.inputs.clone().iter() {
            let variable = self.variable(Ty::Of(field.kind));
            self.name(variable, field);
        }
        for index in 0..self.kept.len() {
            let variable = self.variable(self.kept[index].ty);
            let (copy, kept) = (&mut self.frame.variables[variable], &self.kept[index]);
            (copy.kept, copy.assigned, copy.constant) = (true, true, kept.constant);
            self.frame.scope.push((kept.name.clone(), variable));
        }
        self.add_once(source, Phase::End)
    }

    fn add_once(&mut self, source: Source, phase: Phase) -> Result<()> {
        let mut compiled = self.settle(source, Form::Script(phase))?;
        compiled.ops.clear();
        compiled.frame.uncovered = self.frame.uncovered.take();
        self.accept(compiled);
        Ok(())
    }

    /// Gives a register with the value that the state `variable` has at the end of each row. Since a row may end
    /// anywhere, rows then take turns through the whole script.
    pub fn copy_state(&mut self, variable: VariableId) -> Slot {
        let (value, ty) = (self.slot_to_read(variable), self.type_of(variable));
        let copy = self.variable(ty);
        let target = self.frame.variables[copy].slot;
        self.lasting.push(target);
        self.ops.extend(ty.kind().map(|kind| Op::Set { target, value, kind, whole: false, last_use: false }));
        target
    }
}

impl Pass<'_> {
    /// The kept variable that `name` stands for.
    pub(super) fn kept(&self, name: &str) -> Option<VariableId> {
        self.frame.find(name).filter(|variable| self.frame.variables[*variable].kept)
    }

    /// The names that functions see.
    pub(super) fn shared_constants(&self) -> Vec<(Arc<str>, VariableId)> {
        let is_shared = |variable: &super::Variable| variable.kept && variable.constant;
        self.frame.scope.iter().filter(|(_, variable)| is_shared(&self.frame.variables[*variable])).cloned().collect()
    }

    /// Whether `name` is an input field, of which there is no row yet.
    pub(super) fn is_before_field(&self, name: &str) -> bool {
        let mut fields = self.frame.variables[self.frame.inputs.clone()].iter().flat_map(|input| &input.field);
        self.form.phase() == Phase::Start && fields.any(|field| field.name == name)
    }

    /// Refuses a top-level declaration that would hide a kept variable, or that makes one which would hide a field.
    pub(super) fn check_name(&mut self, name: &str, position: Position) {
        let error = if self.kept(name).is_some() {
            Error::new(format!("`{name}` is already declared in `start` or `include`"))
                .with_help("choose another name, or leave out `let` to change it; `outputs` can list it as a field")
        } else if self.is_before_field(name) {
            Error::new(format!("`{name}` is the name of an input field")).with_help("choose another name")
        } else {
            return;
        };
        self.error(error, position);
    }

    /// Rhai itself finds the assignments to the constants of the same text.
    pub(super) fn check_change(&mut self, name: &str, position: Position) {
        if self.kept(name).is_some_and(|variable| self.frame.variables[variable].constant) {
            let error = Error::new(format!("`{name}` is a constant"));
            self.error(error.with_help("declare it with `let` in `start`, so that it can change"), position);
        }
    }

    /// The value of a variable that the script names.
    pub(super) fn named(&mut self, variable: VariableId, name: &str, position: Position) -> Operand {
        let known = &self.frame.variables[variable];
        if self.form.phase() == Phase::End && self.frame.inputs.contains(&variable) && !known.assigned {
            let error = Error::new(format!("there is no row in `end`, so `{name}` has no value"));
            self.error(error.with_help("keep what you need of the rows in a variable of `start`"), position);
        } else if known.kept && self.learnt[variable].ty == Ty::Any {
            self.uncovered(&format!("the array or map `{name}`"), position);
        }
        self.read(variable)
    }
}

/// The variable that an expression such as `a[b].c` starts from.
pub(super) fn root(expression: &Expr) -> Option<(&ImmutableString, Position)> {
    match expression {
        Expr::Variable(name, _, position) => Some((&name.1, *position)),
        Expr::Dot(chain, ..) | Expr::Index(chain, ..) => root(&chain.lhs),
        _ => None,
    }
}

/// What a script may do to variables, by their names. Unlike the compiler, it looks into closures.
#[derive(Default)]
struct Survey {
    assigned: HashSet<ImmutableString>,
    /// Each variable that a function is given in place, with that function's name.
    lent: HashSet<(ImmutableString, ImmutableString)>,
    has_this: bool,
    emits: Vec<Position>,
}

impl Survey {
    fn of(source: &Source) -> Result<Self> {
        let (mut survey, mut apart) = (Self::default(), Self::default());
        for function in source.tree.iter_fn_def() {
            if is_closure(function) { &mut survey } else { &mut apart }.walk_function(function);
        }
        let mut misplaced = [&survey.emits[..], &apart.emits].concat();
        misplaced.sort();
        let error = Error::new("a function or closure cannot call `emit()`, since it does not see the row's variables");
        Error::all(misplaced.into_iter().map(|position| source.blame(error.clone(), position))).map_or(Ok(()), Err)?;
        survey.walk(&mut source.tree.statements().to_vec());
        Ok(survey)
    }

    fn changes(&self, name: &str, ty: Ty, source: &Source) -> bool {
        // A script's function changes `this`, and so may a closure that one of Rhai's functions calls.
        let is_own = |function: &str| source.tree.iter_fn_def().any(|own| own.name == function);
        let is_rhais =
            |function: &str| own_functions().contains(function) && (self.has_this || !READERS.contains(&function));
        let mut takers = self.lent.iter().filter(|(lent, _)| lent == name).map(|(_, function)| function.as_str());
        self.assigned.contains(name)
            || takers.any(|function| match function.strip_prefix('.') {
                Some(method) if is_own(method) => true,
                method => ty.kind().is_none() && is_rhais(method.unwrap_or(function)),
            })
    }
}

impl Visitor for Survey {
    fn statement(&mut self, statement: &mut Stmt) {
        if let Stmt::Assignment(assignment) = statement {
            self.assigned.extend(root(&assignment.1.lhs).map(|(name, _)| name.clone()));
        }
    }

    fn expression(&mut self, expression: &mut Expr) {
        match &*expression {
            Expr::ThisPtr(_) => self.has_this = true,
            Expr::FnCall(call, position) => match call.args.first() {
                Some(Expr::Variable(name, ..)) => _ = self.lent.insert((name.1.clone(), call.name.clone())),
                None if call.name == EMIT => self.emits.push(*position),
                _ => {}
            },
            Expr::Dot(chain, ..) | Expr::Index(chain, ..) => {
                // Only the first method of a chain is given the variable. The next has that method's result.
                if let (Expr::Variable(name, ..), Some(method)) = (&chain.lhs, first_method(&chain.rhs)) {
                    self.lent.insert((name.1.clone(), format!(".{method}").into()));
                }
            }
            _ => {}
        }
    }
}

fn first_method(rest: &Expr) -> Option<&str> {
    match rest {
        Expr::MethodCall(call, _) => Some(&call.name),
        Expr::Dot(chain, ..) | Expr::Index(chain, ..) => match &chain.lhs {
            Expr::MethodCall(call, _) => Some(&call.name),
            _ => first_method(&chain.rhs),
        },
        _ => None,
    }
}
