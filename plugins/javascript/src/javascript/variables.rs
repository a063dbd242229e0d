//! Follows the script's variables: what each holds at each point, and where Rhai must declare it.
//!
//! JavaScript has one scope and no fixed types; Rhai's compiler wants blocks and one type for a variable. A pass takes
//! the hopeful view, notes in [`Findings`] where that fails, and is repeated until it finds nothing new.

use std::collections::{BTreeMap, BTreeSet};

use samovar_expr::is_identifier;
use samovar_plugin_api::{Error, Field, Result, Type, closest};

use super::kind::{Base, Bounds, Kind};
use super::translator::Translator;
use super::value::Value;
use crate::rhai::Code;
use crate::source::unsupported;

/// What the names that the translation makes up start with.
pub const OWN_PREFIX: &str = "_js_";

/// The variables that are sure to have been set in this row, at one point of the script.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Flow<'a> {
    pub kinds: BTreeMap<&'a str, Kind>,
    /// No row gets here, as after a `break`.
    pub is_dead: bool,
}

impl Flow<'_> {
    /// Where this path and another meet.
    pub fn join(&mut self, other: Self) {
        if self.is_dead {
            *self = other;
        } else if !other.is_dead {
            self.kinds.retain(|name, kind| other.kinds.get(name).map(|other| *kind = kind.join(*other)).is_some());
        }
    }

    pub fn note_present(&mut self, name: &str) {
        if let Some(kind) = self.kinds.get_mut(name).filter(|kind| kind.base != Base::Nothing) {
            *kind = Kind::of(kind.base);
        }
    }
}

/// What earlier passes have learnt. It only grows.
#[derive(Clone, Default, PartialEq)]
pub struct Findings<'a> {
    pub assigned: BTreeSet<&'a str>,
    /// Variables that outlive the block in which they are set, and so are declared at the top.
    pub hoisted: BTreeSet<&'a str>,
    /// How each `let` holds its values.
    pub storage: BTreeMap<Declaration<'a>, Base>,
    /// For each loop, by its position: the variables as its body leaves them for the next turn.
    pub next_turns: BTreeMap<u32, BTreeMap<&'a str, Kind>>,
    /// The `for` loops that looked like a count over a range and are not.
    pub irregular_loops: BTreeSet<u32>,
}

/// A variable, and the position of the assignment that declares it. There is none at the top.
pub type Declaration<'a> = (&'a str, Option<u32>);

impl<'a> Translator<'a> {
    /// Of fields with one name, the script sees the first.
    pub fn field(&self, name: &str) -> Option<&'a Field> {
        self.fields.get(name).copied()
    }

    /// In compatibility mode a field is an object with getters.
    pub fn wrapped_field(&self, name: &str) -> Option<&'a Field> {
        self.field(name).filter(|_| self.is_compatible)
    }

    /// Whether `name` is the script's own, and so hides a built-in.
    pub fn is_variable(&self, name: &str) -> bool {
        self.field(name).is_some() || self.found.assigned.contains(name)
    }

    pub fn declaration(&self, name: &str) -> Option<Declaration<'a>> {
        self.blocks.iter().rev().find_map(|block| block.get_key_value(name)).map(|(name, at)| (*name, *at))
    }

    pub fn read(&mut self, name: &'a str) -> Result<Value> {
        self.reads.push(name);
        let Some(&kind) = self.flow.kinds.get(name) else { return Err(self.unset(name)) };
        if self.declaration(name).is_none() {
            if let Some(field) = self.field(name) {
                return Ok(Value::of_kind(read_field(field), kind));
            }
            self.found.hoisted.insert(name);
        }
        Ok(Value::of_kind(if kind.base == Base::Nothing { Code::null() } else { Code::atom(local_name(name)) }, kind))
    }

    fn unset(&self, name: &str) -> Error {
        if let Some(Err(error)) = self.field(name).map(Kind::of_field) {
            return error;
        }
        if self.found.assigned.contains(name) || self.declared.contains(name) {
            return Error::new(format!("`{name}` may still have its value from the row before"));
        }
        let close = closest(name, self.all_fields.iter().map(|field| field.name.as_str()));
        let hint = close.map(|close| format!(" (did you mean `{close}`?)")).unwrap_or_default();
        Error::new(format!("`{name}` is neither a field nor a variable that has been set{hint}"))
    }

    /// Writes `name = value`, where `at` is the position of the assignment.
    pub fn assign(&mut self, name: &'a str, value: Value, at: u32) -> Result<()> {
        if self.wrapped_field(name).is_some() {
            return unsupported("in compatibility mode, assigning to a field");
        }
        self.found.assigned.insert(name);
        self.writes.push(name);
        let is_here = self.blocks.last().is_some_and(|block| block.contains_key(name));
        match self.declaration(name) {
            Some(outer) if !is_here => self.store("", outer, value),
            _ => {
                if self.blocks.len() > 1 && !is_here && self.field(name).is_some() {
                    self.found.hoisted.insert(name);
                }
                self.declare((name, Some(at)), value)
            }
        }
    }

    /// Declares the variables that nested blocks set for later use. A field starts with its own value.
    pub fn declare_hoisted(&mut self) -> Result<()> {
        for name in self.found.hoisted.clone() {
            if self.field(name).is_some() {
                let value = self.read(name)?;
                self.declare((name, None), value)?;
            } else {
                self.declare((name, None), Value::undefined())?;
                self.flow.kinds.remove(name);
            }
        }
        Ok(())
    }

    /// A new `let`, which may hide an earlier one of another type.
    fn declare(&mut self, (name, at): Declaration<'a>, value: Value) -> Result<()> {
        self.blocks.last_mut().expect("the script is a block").insert(name, at);
        self.store("let ", (name, at), value)
    }

    fn store(&mut self, keyword: &str, declaration: Declaration<'a>, value: Value) -> Result<()> {
        let storage = self.found.storage.entry(declaration).or_default();
        // The bounds are the flow's concern: here they would grow with each pass.
        *storage = match storage.join(value.kind.base) {
            Base::Whole(_) => Base::Whole(Bounds::SMALL),
            base => base,
        };
        let value = value.stored_as(*storage)?;
        let name = local_name(declaration.0);
        self.line(format!("{keyword}{name} = {};", value.code));
        self.flow.kinds.insert(declaration.0, value.kind);
        Ok(())
    }
}

/// The Rhai variable for one of the script's. A name that Rhai does not take is spelt in a way that no other is.
pub fn local_name(name: &str) -> String {
    if is_identifier(name) && !name.starts_with(OWN_PREFIX) {
        return name.to_owned();
    }
    let spell = |c: char| if c.is_ascii_alphanumeric() { c.to_string() } else { format!("_{:x}_", u32::from(c)) };
    format!("{OWN_PREFIX}var_{}", name.chars().map(spell).collect::<String>())
}

fn read_field(field: &Field) -> Code {
    let column = Code::field(&field.name);
    match field.kind {
        Type::Integer => column.through("js_integer"),
        Type::BigNumber => column.through("to_number"),
        _ => column,
    }
}
