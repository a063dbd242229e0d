//! Types a script against its input fields, and turns it into [column operations](crate::code).
//!
//! A variable has one type: the widest that is ever assigned to it. A script is therefore gone through again until
//! nothing more is learnt of its variables, and the last pass counts. A construct with no column form is still checked
//! and typed as far as can be, and sends the whole script to the interpreter.

mod call;
mod control;
mod expression;
mod operand;
mod pass;
mod phases;
mod statement;

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use rhai::Position;
use samovar_plugin_api::{Error, Field, Fields, Host, Result, Type};
use samovar_toolkit::values::Value;

use crate::code::{Label, Op, SKIPPED, Slot};
use crate::delivery::Delivery;
use crate::library::Overload;
use crate::library::site::Site;
use crate::operators::{WIDEN, widening_cost, widening_overload};
use crate::source::{Source, with_stack_for};
pub(crate) use operand::Ty;
use pass::{Loop, Pass, Way};
pub(crate) use phases::Kept;

/// A position in [`Frame::variables`]. The first are the input fields.
pub(crate) type VariableId = usize;

#[derive(Clone)]
pub(crate) struct Variable {
    pub slot: Slot,
    /// The field that it stands for, which errors name and whose format functions follow.
    pub field: Option<Arc<Field>>,
    pub read: bool,
    pub assigned: bool,
    /// It is a `const`, and so no output.
    pub constant: bool,
    /// It is declared before the first row, and lasts from row to row.
    pub kept: bool,
    /// Where the script declares it, if it does.
    pub position: Position,
}

/// A place where a row leaves the script: an `emit()`, or the script's end.
#[derive(Clone)]
pub(crate) struct Exit {
    pub position: Position,
    pub phase: Phase,
    pub scope: Vec<(Arc<str>, VariableId)>,
    /// The variables that stand for the input fields.
    pub inputs: Range<VariableId>,
}

/// What earlier passes have found out about a variable.
#[derive(Clone, Default)]
struct Learnt {
    ty: Ty,
    /// The loops that assign to it.
    loops: Vec<Label>,
}

/// What lasts from one source to the next. Each pass starts from a copy.
#[derive(Clone, Default)]
pub(crate) struct Frame {
    pub variables: Vec<Variable>,
    /// The names in reach, the latest last.
    pub scope: Vec<(Arc<str>, VariableId)>,
    pub constants: Vec<(Slot, Value)>,
    pub slots: usize,
    pub labels: usize,
    /// Temporary registers that can be used again.
    free: Vec<Slot>,
    /// Why the interpreter must run it.
    pub uncovered: Option<String>,
    /// The variables that stand for the input fields.
    inputs: Range<VariableId>,
    /// The registers of the kept variables that rows change.
    pub state: Vec<Slot>,
    /// By the number in [`Op::Emit`].
    pub emits: Vec<Exit>,
}

/// One source, as the interpreter runs it.
pub(crate) struct Part {
    pub source: Arc<Source>,
    pub phase: Phase,
    pub sites: HashMap<Position, Vec<Arc<Site>>>,
    /// The names that it calls, each with its count of arguments.
    pub calls: BTreeSet<(String, usize)>,
    /// For an expression: where its value goes.
    pub delivery: Option<Arc<Delivery>>,
}

pub(crate) struct Compiler {
    pub inputs: Fields,
    pub frame: Frame,
    pub ops: Vec<Op>,
    pub parts: Vec<Part>,
    /// The variables that a script starts with, as null.
    pub blanks: Vec<String>,
    pub kept: Vec<Kept>,
    /// The registers that hold a value for each row also within an [`Op::InTurn`].
    pub lasting: Vec<Slot>,
    host: Arc<dyn Host>,
    learnt: Vec<Learnt>,
}

struct Compiled {
    frame: Frame,
    ops: Vec<Op>,
    part: Part,
    value: VariableId,
}

/// When a source runs.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Phase {
    Start,
    Row,
    End,
}

/// What a source is.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// Statements, whose top-level variables last.
    Script(Phase),
    Expression,
}

impl Form {
    fn phase(self) -> Phase {
        if let Self::Script(phase) = self { phase } else { Phase::Row }
    }
}

impl Compiler {
    pub fn new(inputs: &Fields, host: &Arc<dyn Host>) -> Self {
        let mut compiler = Self {
            inputs: inputs.clone(),
            frame: Frame { labels: SKIPPED + 1, inputs: 0..inputs.len(), ..Frame::default() },
            ops: Vec::new(),
            parts: Vec::new(),
            blanks: Vec::new(),
            kept: Vec::new(),
            lasting: Vec::new(),
            host: host.clone(),
            learnt: Vec::new(),
        };
        for field in inputs.iter() {
            let variable = compiler.variable(Ty::Of(field.kind));
            compiler.name(variable, field);
        }
        compiler
    }

    /// A new variable outside any source.
    fn variable(&mut self, ty: Ty) -> VariableId {
        self.learnt.truncate(self.frame.variables.len());
        self.learnt.push(Learnt { ty, loops: Vec::new() });
        self.frame.variable()
    }

    /// Makes a variable the field of that name.
    fn name(&mut self, variable: VariableId, field: &Field) {
        self.frame.variables[variable].field = Some(Arc::new(field.clone()));
        self.frame.scope.push((field.name.as_str().into(), variable));
    }

    /// A new variable that is always null.
    pub fn null(&mut self, kind: Type) -> VariableId {
        let variable = self.variable(Ty::Of(kind));
        self.frame.constants.push((self.frame.variables[variable].slot, Value::Null));
        variable
    }

    /// Makes `variable`, which holds the value of the last expression, a field that later ones can read.
    pub fn deliver(&mut self, variable: VariableId, delivery: &Arc<Delivery>) {
        self.name(variable, &delivery.field);
        self.parts.last_mut().into_iter().for_each(|part| part.delivery = Some(delivery.clone()));
    }

    /// The register of a variable that becomes an output.
    pub fn slot_to_read(&mut self, variable: VariableId) -> Slot {
        self.frame.variables[variable].read = true;
        self.frame.variables[variable].slot
    }

    pub fn type_of(&self, variable: VariableId) -> Ty {
        self.learnt[variable].ty
    }

    /// Compiles the expression for `field` after the sources before it, and gives the variable of its value.
    pub fn add(&mut self, text: &str, field: Option<&str>) -> Result<VariableId> {
        self.expression(text, field).map(|compiled| self.accept(compiled))
    }

    /// The type of an expression, which is not kept.
    pub fn probe(&mut self, text: &str) -> Result<Ty> {
        self.expression(text, None).map(|compiled| self.type_of(compiled.value))
    }

    fn expression(&mut self, text: &str, field: Option<&str>) -> Result<Compiled> {
        with_stack_for(text.len(), || self.settle(Source::parse(text, field)?, Form::Expression))
    }

    fn accept(&mut self, Compiled { frame, ops, part, value }: Compiled) -> VariableId {
        self.frame = frame;
        self.ops.extend(ops);
        self.parts.push(part);
        value
    }

    fn settle(&mut self, source: Source, form: Form) -> Result<Compiled> {
        let (source, phase) = (Arc::new(source), form.phase());
        self.learnt.truncate(self.frame.variables.len());
        let (mut patient, mut overloads) = (true, HashMap::new());
        loop {
            let mut pass = Pass::new(&source, form, self.frame.clone(), &mut self.learnt, &mut overloads, patient);
            let value = pass.source(&self.blanks);
            if pass.stale || pass.waited {
                patient &= pass.stale;
                continue;
            }
            let planned = pass.preparations.iter().map(|(site, settings)| site.plan(settings, &self.host));
            if let Some(error) = Error::all(pass.errors.into_iter().chain(planned.filter_map(Result::err))) {
                return Err(error);
            }
            let part = Part { source: source.clone(), phase, sites: pass.sites, calls: pass.calls, delivery: None };
            return Ok(Compiled { frame: pass.frame, ops: pass.ops, part, value });
        }
    }

    /// Puts the value of `from` through a function of one argument, into a new variable.
    pub fn apply(&mut self, overload: Arc<Overload>, from: VariableId) -> Result<VariableId> {
        let result = self.variable(Ty::Of(overload.result));
        let site = Arc::new(Site::new(WIDEN, overload, &Arc::default(), Position::NONE));
        site.plan(&[], &self.host)?;
        let slots = [from, result].map(|variable| self.slot_to_read(variable));
        self.ops.push(Op::Call { site, arguments: vec![slots[0]], result: slots[1], once: false });
        Ok(result)
    }

    /// What must run first: input fields that are later given a wider value are widened.
    pub fn widen_inputs(&mut self) -> Result<()> {
        let body = std::mem::take(&mut self.ops);
        for input in 0..self.inputs.len() {
            let from = self.inputs[input].kind;
            if let Ty::Of(kind) = self.type_of(input)
                && widening_cost(from, kind).is_some_and(|cost| cost > 0)
            {
                if from == Type::Number {
                    self.frame.uncovered.get_or_insert_with(|| operand::NUMBER_AND_BIG.into());
                }
                let widened = self.apply(widening_overload(from, kind), input)?;
                let value = self.frame.variables[widened].slot;
                self.ops.push(Op::Set { target: input, value, kind, whole: true, last_use: true });
            }
        }
        self.ops.extend(body);
        Ok(())
    }
}

impl Frame {
    fn slot(&mut self) -> Slot {
        self.slots += 1;
        self.slots - 1
    }

    fn variable(&mut self) -> VariableId {
        let slot = self.slot();
        self.variables.push(Variable {
            slot,
            field: None,
            read: false,
            assigned: false,
            constant: false,
            kept: false,
            position: Position::NONE,
        });
        self.variables.len() - 1
    }

    /// The variable that `name` stands for now.
    pub fn find(&self, name: &str) -> Option<VariableId> {
        find(&self.scope, name)
    }

    /// The present place, as one where rows leave.
    pub fn exit(&self, phase: Phase, position: Position) -> Exit {
        Exit { position, phase, scope: self.scope.clone(), inputs: self.inputs.clone() }
    }
}

impl Exit {
    /// The variable that `name` stands for there. After the last row, a field that has not been set is none.
    pub fn find(&self, name: &str, frame: &Frame) -> Option<VariableId> {
        let is_unset = |variable: &VariableId| self.inputs.contains(variable) && !frame.variables[*variable].assigned;
        find(&self.scope, name).filter(|variable| self.phase != Phase::End || !is_unset(variable))
    }
}

fn find(scope: &[(Arc<str>, VariableId)], name: &str) -> Option<VariableId> {
    scope.iter().rev().find(|(known, _)| **known == *name).map(|(_, variable)| *variable)
}
