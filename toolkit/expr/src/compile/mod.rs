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
mod statement;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use rhai::Position;
use samovar_plugin_api::{Error, Field, Fields, Host, Result, Type};
use samovar_toolkit::values::Value;

use crate::code::{Label, Op, SKIPPED, Slot};
use crate::delivery::Delivery;
use crate::library::Overload;
use crate::library::site::Site;
use crate::operators::{WIDEN, widening_cost, widening_overload};
use crate::source::{Source, with_deep_stack};
pub(crate) use operand::Ty;
use pass::{Loop, Pass, Way};

/// A source shorter than this cannot nest deeply, and is compiled with no thread of its own.
const SHALLOW: usize = 400;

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
}

/// One source, as the interpreter runs it.
pub(crate) struct Part {
    pub source: Arc<Source>,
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
    host: Arc<dyn Host>,
    learnt: Vec<Learnt>,
}

struct Compiled {
    frame: Frame,
    ops: Vec<Op>,
    part: Part,
    value: VariableId,
}

/// What a source is.
#[derive(Clone, Copy)]
pub(crate) enum Form<'a> {
    /// Statements, whose top-level variables last.
    Script,
    /// The value of the field with this name, if any.
    Expression(Option<&'a str>),
}

impl Compiler {
    pub fn new(inputs: &Fields, host: &Arc<dyn Host>) -> Self {
        let mut compiler = Self {
            inputs: inputs.clone(),
            frame: Frame { labels: SKIPPED + 1, ..Frame::default() },
            ops: Vec::new(),
            parts: Vec::new(),
            blanks: Vec::new(),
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

    /// Compiles a source after those before it, and gives the variable of an expression's value.
    pub fn add(&mut self, text: &str, form: Form) -> Result<VariableId> {
        let Compiled { frame, ops, part, value } = self.attempt(text, form)?;
        self.frame = frame;
        self.ops.extend(ops);
        self.parts.push(part);
        Ok(value)
    }

    /// The type of an expression, which is not kept.
    pub fn probe(&mut self, text: &str) -> Result<Ty> {
        self.attempt(text, Form::Expression(None)).map(|compiled| self.type_of(compiled.value))
    }

    fn attempt(&mut self, text: &str, form: Form) -> Result<Compiled> {
        if text.len() < SHALLOW { self.settle(text, form) } else { with_deep_stack(|| self.settle(text, form)) }
    }

    fn settle(&mut self, text: &str, form: Form) -> Result<Compiled> {
        let field = if let Form::Expression(field) = form { field } else { None };
        let source = Arc::new(Source::parse(text, field)?);
        self.learnt.truncate(self.frame.variables.len());
        let (mut patient, mut overloads) = (true, HashMap::new());
        loop {
            let mut pass = Pass::new(&source, self.frame.clone(), &mut self.learnt, &mut overloads, patient);
            let value = pass.source(form, &self.blanks);
            if pass.stale || pass.waited {
                patient &= pass.stale;
                continue;
            }
            let planned = pass.preparations.iter().map(|(site, settings)| site.plan(settings, &self.host));
            if let Some(error) = Error::all(pass.errors.into_iter().chain(planned.filter_map(Result::err))) {
                return Err(error);
            }
            let part = Part { source: source.clone(), sites: pass.sites, calls: pass.calls, delivery: None };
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
        self.variables.push(Variable { slot, field: None, read: false, assigned: false, constant: false });
        self.variables.len() - 1
    }

    /// The variable that `name` stands for now.
    pub fn find(&self, name: &str) -> Option<VariableId> {
        self.scope.iter().rev().find(|(known, _)| **known == *name).map(|(_, variable)| *variable)
    }
}
