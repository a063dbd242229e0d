//! The variables that last from row to row. They stay where the interpreter reads them, so that no row copies a table.

use rhai::{Dynamic, Scope};
use samovar_plugin_api::Type;
use samovar_toolkit::values::Value;

use super::dynamic::{dynamic_of, value_of};
use super::meter::weight;
use crate::operators::widen;

#[derive(Default)]
pub(crate) struct Variables(pub(super) Scope<'static>);

impl Variables {
    /// A copy that shares nothing, for another thread.
    pub fn copy(&self) -> Self {
        let mut copy = Scope::new();
        for (name, constant, value) in self.0.iter() {
            _ = if constant { copy.push_constant_dynamic(name, value) } else { copy.push_dynamic(name, value) };
        }
        Self(copy)
    }

    /// `None` if the value is not of that type, nor null.
    pub fn value(&self, name: &str, kind: Type) -> Option<Value> {
        let value = widen(value_of(self.0.get(name)?)?, kind).ok()?;
        value.kind().is_none_or(|own| own == kind).then_some(value)
    }

    pub fn set(&mut self, name: &str, value: Value) {
        if let Some(variable) = self.0.get_mut(name) {
            *variable = dynamic_of(value);
        }
    }

    pub(super) fn items(&self) -> u64 {
        let items = |value: &Dynamic| weight(value, usize::MAX).unwrap_or_default();
        self.0.iter_raw().map(|(.., value)| items(value)).sum()
    }
}
