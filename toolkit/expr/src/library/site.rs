//! One call in a script, bound to an overload. The compiled code and the interpreter both run it from here, which is
//! what makes their results and their errors the same.

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rhai::Position;
use samovar_plugin_api::{Error, Field, Host, Result, Type};
use samovar_toolkit::values::Value;

use super::lift::{Kernel, TEXT_BUDGET, Task};
use super::{Call, Library, Overload};
use crate::operators::{shown, widening_cost};
use crate::register::{Register, reach, set_null};
use crate::source::Source;

/// How many preparations for settings that vary by row each thread keeps.
const KEPT_PREPARATIONS: usize = 256;

/// The overloads of the function or operator `name`.
pub(crate) fn overloads(name: &str) -> Vec<Arc<Overload>> {
    Library::of(Some(name)).functions.into_iter().flat_map(|function| function.overloads).collect()
}

/// The overload that needs the least widening of `given`, in which `None` is a null of no type.
pub(crate) fn choose(name: &str, overloads: &[Arc<Overload>], given: &[Option<Type>]) -> Result<Arc<Overload>> {
    let cost = |overload: &Overload| -> Option<u32> {
        let costs = overload.types().zip(given).map(|(to, from)| from.map_or(Some(0), |from| widening_cost(from, to)));
        costs.sum::<Option<u32>>().filter(|_| overload.types().count() == given.len())
    };
    let fitting = overloads.iter().filter_map(|overload| Some((cost(overload)?, overload)));
    fitting.min_by_key(|(cost, _)| *cost).map(|(_, overload)| overload.clone()).ok_or_else(|| {
        let given: Vec<&str> = given.iter().map(|kind| kind.map_or("null", Type::name)).collect();
        let error = Error::new(format!("`{name}` does not take ({})", given.join(", ")));
        if !name.starts_with(char::is_alphabetic) {
            return error.with_help("convert one side, so that the types go together");
        }
        let taken: Vec<String> = overloads.iter().map(|overload| overload.signature()).collect();
        error.with_help(format!("it takes {}", taken.join(" or ")))
    })
}

pub(crate) struct Site {
    pub name: String,
    pub overload: Arc<Overload>,
    /// The types of the arguments before they are widened.
    pub given: Vec<Option<Type>>,
    /// For each argument, the field that it is.
    pub fields: Vec<Option<Arc<Field>>>,
    pub source: Arc<Source>,
    pub position: Position,
    /// The function, if planning could prepare it for good.
    fixed: OnceLock<Kernel>,
    /// Otherwise its preparations by their settings, in as many sets as threads use it at once.
    prepared: Mutex<Vec<HashMap<Vec<String>, Kernel>>>,
}

impl Site {
    pub fn new(name: &str, overload: Arc<Overload>, source: &Arc<Source>, position: Position) -> Self {
        Self {
            name: name.to_owned(),
            given: overload.types().map(Some).collect(),
            fields: overload.types().map(|_| None).collect(),
            overload,
            source: source.clone(),
            position,
            fixed: OnceLock::new(),
            prepared: Mutex::default(),
        }
    }

    /// Prepares the function for settings that are constant. What rests on the planner's host is only checked.
    pub fn plan(&self, settings: &[Value], host: &Arc<dyn Host>) -> Result<()> {
        let (kernel, asked_for_host) = self.prepare(settings, host).map_err(|error| self.blame(error))?;
        if !asked_for_host {
            self.fixed.get_or_init(|| kernel);
        }
        Ok(())
    }

    fn prepare(&self, settings: &[Value], host: &Arc<dyn Host>) -> Result<(Kernel, bool)> {
        let typed = |(kind, field): (Type, &Option<Arc<Field>>)| Field {
            kind,
            ..field.as_deref().cloned().unwrap_or_default()
        };
        let fields: Vec<Field> = self.overload.types().zip(&self.fields).map(typed).collect();
        let call = Call { settings, fields: &fields, host, asked_for_host: Cell::new(false) };
        Ok(((self.overload.prepare)(&call)?, call.asked_for_host.get()))
    }

    pub fn blame(&self, error: Error) -> Error {
        self.source.blame(error, self.position)
    }

    /// Computes the rows of `task`, whose list of failures must be empty.
    pub fn run(&self, task: &mut Task, host: &Arc<dyn Host>) {
        match self.fixed.get() {
            Some(kernel) => kernel(task),
            None => {
                let mut prepared = self.prepared.lock().pop().unwrap_or_default();
                self.run_unprepared(task, host, &mut prepared);
                self.prepared.lock().push(prepared);
            }
        }
        let (arguments, heap) = (task.arguments, task.heap);
        for (lane, error) in task.failures.iter_mut() {
            let kinds = self.overload.types().zip(arguments);
            let values = kinds.map(|(kind, argument)| argument.value(kind, usize::from(*lane), heap));
            self.name_field(error, values);
            *error = self.blame(std::mem::replace(error, Error::new("")));
        }
    }

    /// Names the argument that is a field and has the value that the error gives, or else the first that is a field.
    fn name_field(&self, error: &mut Error, values: impl Iterator<Item = Value>) {
        let mut fields =
            self.fields.iter().zip(values).filter_map(|(field, value)| Some((field.as_ref()?, shown(&value))));
        let at_fault = fields.find(|(_, value)| error.value.is_none() || error.value == *value);
        if let Some((field, value)) = at_fault.filter(|_| error.field.is_none()) {
            error.field = Some(field.name.clone());
            error.value = value;
        }
    }

    /// Runs each stretch of rows with the same settings on the function as prepared for those.
    fn run_unprepared(&self, task: &mut Task, host: &Arc<dyn Host>, prepared: &mut HashMap<Vec<String>, Kernel>) {
        let (all_rows, heap) = (task.rows, task.heap);
        let registers: &[&Register] = &task.arguments[self.overload.parameters.len()..];
        let settings_of = |lane| -> Vec<Value> {
            let kinds = self.overload.settings.iter().zip(registers);
            kinds.map(|(kind, register)| register.value(*kind, usize::from(lane), heap)).collect()
        };
        let uniform = registers.iter().all(|register| register.uniform);
        task.result.make_room(self.overload.result, reach(all_rows));
        for rows in all_rows.chunk_by(|a, b| uniform || settings_of(*a) == settings_of(*b)) {
            let settings = settings_of(rows[0]);
            let Some(key) = settings.iter().map(shown).collect::<Option<Vec<String>>>() else {
                rows.iter().for_each(|&lane| set_null(&mut task.result.nulls, usize::from(lane)));
                continue;
            };
            if prepared.len() > KEPT_PREPARATIONS {
                prepared.clear();
            }
            let kernel =
                prepared.get(&key).cloned().map_or_else(|| Ok(self.prepare(&settings, host)?.0), Ok::<_, Error>);
            match kernel {
                Ok(kernel) => {
                    let Task { arguments, text, result, failures, .. } = task;
                    kernel(&mut Task { arguments, rows, heap, text, result, failures });
                    prepared.insert(key, kernel);
                }
                Err(error) => task.failures.extend(rows.iter().map(|&lane| (lane, error.clone()))),
            }
            if task.text.bytes.len() > TEXT_BUDGET {
                return;
            }
        }
    }
}
