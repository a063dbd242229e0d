//! A function of the library, for another language to call on single values.

use std::cell::Cell;
use std::sync::Arc;

use samovar_plugin_api::{Field, Host, Result, Type};
use samovar_toolkit::values::Value;

use crate::heap::{Heap, Text};
use crate::library::lift::{Kernel, Task};
use crate::library::site::{choose, overloads};
use crate::library::{Call, Overload};
use crate::operators::widen;
use crate::register::Register;

/// How many preparations it keeps, each for other types or settings.
const KEPT: usize = 64;

/// Runs the very loops that a compiled script runs, on one row. The arguments' types pick the overload.
pub struct Callable {
    name: String,
    host: Arc<dyn Host>,
    prepared: Vec<Prepared>,
    registers: Vec<Register>,
    result: Register,
    heap: Heap,
    text: Text,
}

struct Prepared {
    given: Vec<Option<Type>>,
    settings: Vec<Value>,
    overload: Arc<Overload>,
    kernel: Kernel,
}

impl Callable {
    /// The function or operator `name`. It is looked up at the first call.
    pub fn new(name: &str, host: &Arc<dyn Host>) -> Self {
        let (prepared, registers, result, heap, text) = Default::default();
        Self { name: name.to_owned(), host: host.clone(), prepared, registers, result, heap, text }
    }

    /// Takes the values out of `arguments`.
    pub fn call(&mut self, arguments: &mut [Value]) -> Result<Value> {
        let fits = |it: &Prepared| {
            it.given.iter().copied().eq(arguments.iter().map(Value::kind)) && arguments.ends_with(&it.settings)
        };
        let index = match self.prepared.iter().position(fits) {
            Some(index) => index,
            None if self.prepare(arguments)? => self.prepared.len() - 1,
            None => return Ok(Value::Null),
        };
        let Self { prepared, registers, result, heap, text, .. } = self;
        let Prepared { overload, kernel, .. } = &prepared[index];
        registers.resize_with(registers.len().max(arguments.len()), Register::default);
        heap.made.clear();
        for ((value, kind), register) in arguments.iter_mut().zip(overload.parameters).zip(&mut *registers) {
            register.hold(*kind, widen(std::mem::take(value), *kind)?, text, heap)?;
            text.flush(heap);
        }
        let (arguments, mut failures) = (registers.iter().collect::<Vec<_>>(), Vec::new());
        result.nulls.clear();
        let arguments = &arguments[..overload.parameters.len()];
        kernel(&mut Task { arguments, rows: &[0], heap, text, result, failures: &mut failures });
        text.flush(heap);
        match failures.pop() {
            Some((_, error)) => Err(error),
            None => Ok(result.value(overload.result, 0, heap)),
        }
    }

    /// It is false if a setting is null, which makes the result null.
    fn prepare(&mut self, arguments: &[Value]) -> Result<bool> {
        let given: Vec<_> = arguments.iter().map(Value::kind).collect();
        let overload = choose(&self.name, &overloads(&self.name), &given)?;
        let settings = arguments[overload.parameters.len()..].to_vec();
        if settings.iter().any(Value::is_null) {
            return Ok(false);
        }
        let fields: Vec<Field> = overload.types().map(|kind| Field::new("", kind)).collect();
        let call = Call { settings: &settings, fields: &fields, host: &self.host, asked_for_host: Cell::new(false) };
        let kernel = (overload.prepare)(&call)?;
        if self.prepared.len() == KEPT {
            self.prepared.remove(0);
        }
        self.prepared.push(Prepared { given, settings, overload, kernel });
        Ok(true)
    }
}
