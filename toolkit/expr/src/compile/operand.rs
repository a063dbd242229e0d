//! The values that expressions give while they are compiled, and how they get into variables.

use rhai::Position;
use samovar_plugin_api::Type;
use samovar_toolkit::values::Value;

use super::{Learnt, Pass, VariableId};
use crate::code::{Op, Slot};
use crate::library::site::Site;
use crate::operators::{WIDEN, widen, widening_cost, widening_overload};

/// The interpreter widens a value when it is used, and the compiled code when it is stored. Only this widening can
/// fail, and so show the difference.
pub const NUMBER_AND_BIG: &str = "a value that is sometimes a Number and sometimes a BigNumber";

/// What is known of the type of a value.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Ty {
    /// It is always null.
    #[default]
    Null,
    Of(Type),
    /// Only the interpreter can tell, or an error has been reported.
    Any,
}

impl Ty {
    pub fn of(value: &Value) -> Self {
        value.kind().map_or(Self::Null, Self::Of)
    }

    pub fn kind(self) -> Option<Type> {
        if let Self::Of(kind) = self { Some(kind) } else { None }
    }

    /// The type that holds the values of both.
    pub fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::Null, ty) | (ty, Self::Null) => ty,
            (Self::Of(a), Self::Of(b)) if widening_cost(a, b).is_some() => other,
            (Self::Of(a), Self::Of(b)) if widening_cost(b, a).is_some() => self,
            _ => Self::Any,
        }
    }
}

pub(super) struct Operand {
    pub slot: Slot,
    pub ty: Ty,
    pub role: Role,
}

pub(super) enum Role {
    Constant(Value),
    Variable(VariableId),
    /// Its register is free again once it has been used.
    Temporary,
    /// The result of a call that is made once for a whole loop.
    Once,
}

impl Pass<'_> {
    pub(super) fn constant(&mut self, value: Value) -> Operand {
        let slot = self.frame.slot();
        self.frame.constants.push((slot, value.clone()));
        Operand { slot, ty: Ty::of(&value), role: Role::Constant(value) }
    }

    pub(super) fn temporary(&mut self, ty: Ty) -> Operand {
        let slot = self.frame.free.pop().unwrap_or_else(|| self.frame.slot());
        Operand { slot, ty, role: Role::Temporary }
    }

    pub(super) fn release(&mut self, operand: Operand) {
        if matches!(operand.role, Role::Temporary) {
            self.frame.free.push(operand.slot);
        }
    }

    /// Whether the value stays the same while the innermost loop runs.
    pub(super) fn is_invariant(&self, operand: &Operand) -> bool {
        self.loops.last().is_some_and(|innermost| match operand.role {
            Role::Constant(_) | Role::Once => true,
            Role::Variable(variable) => !self.learnt[variable].loops.contains(&innermost.end),
            Role::Temporary => false,
        })
    }

    /// A variable with no name and no value yet.
    pub(super) fn variable(&mut self) -> VariableId {
        let variable = self.frame.variable();
        if self.learnt.len() <= variable {
            self.learnt.push(Learnt::default());
        }
        variable
    }

    /// The value that the branches of `compile` each put into the variable that they are given.
    pub(super) fn gathered(&mut self, compile: impl FnOnce(&mut Self, VariableId)) -> Operand {
        let (variable, slot) = (self.variable(), self.temporary(Ty::Null).slot);
        self.frame.variables[variable].slot = slot;
        self.ops.push(Op::Open(slot));
        compile(self, variable);
        match self.read(variable) {
            Operand { role: Role::Variable(_), slot, ty } if ty != Ty::Null => {
                Operand { slot, ty, role: Role::Temporary }
            }
            null => null,
        }
    }

    pub(super) fn read(&mut self, variable: VariableId) -> Operand {
        self.frame.variables[variable].read = true;
        match self.learnt[variable].ty {
            Ty::Null => Operand { role: Role::Variable(variable), ..self.constant(Value::Null) },
            ty => Operand { slot: self.frame.variables[variable].slot, ty, role: Role::Variable(variable) },
        }
    }

    /// Stores `value` in the selected rows of a variable. See [`Op::Set`] for `whole`.
    pub(super) fn assign(&mut self, variable: VariableId, value: Operand, whole: bool, position: Position) {
        let (state, learnt) = (&mut self.frame.variables[variable], &mut self.learnt[variable]);
        let ty = learnt.ty.join(value.ty);
        self.stale |= ty != learnt.ty && (state.read || state.assigned);
        learnt.ty = ty;
        for enclosing in &self.loops {
            if !learnt.loops.contains(&enclosing.end) {
                learnt.loops.push(enclosing.end);
                self.stale |= state.read;
            }
        }
        state.assigned = true;
        // The rows that are not selected keep their value.
        state.read |= !whole;
        let target = state.slot;
        match ty {
            Ty::Null => {}
            Ty::Any => self.uncovered("a value whose type differs from row to row", position),
            Ty::Of(kind) => {
                if (value.ty, kind) == (Ty::Of(Type::Number), Type::BigNumber)
                    && !matches!(value.role, Role::Constant(_))
                {
                    self.uncovered(NUMBER_AND_BIG, position);
                }
                let value = self.widened(value, kind, position);
                let last_use = matches!(value.role, Role::Temporary);
                self.ops.push(Op::Set { target, value: value.slot, kind, whole, last_use });
                self.release(value);
            }
        }
    }

    /// Stores a constant, if anything takes the value.
    pub(super) fn give(&mut self, into: Option<VariableId>, value: Value) {
        if let Some(variable) = into {
            let value = self.constant(value);
            self.assign(variable, value, false, Position::NONE);
        }
    }

    pub(super) fn widened(&mut self, operand: Operand, to: Type, position: Position) -> Operand {
        let Some(from) = operand.ty.kind().filter(|from| *from != to) else { return operand };
        if let Role::Constant(value) = &operand.role
            && let Ok(value) = widen(value.clone(), to)
        {
            return self.constant(value);
        }
        let site = Site::new(WIDEN, widening_overload(from, to), self.source, position);
        self.emit(site.into(), vec![operand])
    }
}
