//! Runs a script row by row on Rhai's interpreter, which has no access to files and is given only our functions and
//! its own for arrays, maps and ranges.

mod dynamic;
mod natives;

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use rhai::packages::{BasicArrayPackage, BasicFnPackage, BasicIteratorPackage, BasicMapPackage, Package};
use rhai::{Dynamic, Engine, EvalAltResult, Module, Scope};
use samovar_plugin_api::{Batch, Error, Host, Result};
use samovar_toolkit::values::Value;

use crate::delivery::Delivery;
use crate::heap::MAX_TEXT;
use crate::operators::{null_condition, thrown};
use crate::program::Interpreted;
use crate::source::{Source, sentence};
use dynamic::{dynamic_of, text_of, value_of};
use natives::Calls;

/// The function that drops a row.
pub(crate) const SKIP: &str = "skip";

/// What one row may take: steps of the interpreter, calls within calls, and items in an array or a map.
const MAX_OPERATIONS: u64 = 5_000_000;
pub(crate) const MAX_CALLS: usize = 64;
/// Rhai counts the items anew after each change, so a higher limit would take long to reach.
const MAX_ITEMS: usize = 10_000;

/// An engine with Rhai's own functions. They are built once, and only if a script needs them.
fn engine() -> Engine {
    static PACKAGES: LazyLock<[Arc<Module>; 4]> = LazyLock::new(|| {
        [
            BasicArrayPackage::new().as_shared_module(),
            BasicMapPackage::new().as_shared_module(),
            BasicIteratorPackage::new().as_shared_module(),
            BasicFnPackage::new().as_shared_module(),
        ]
    });
    let mut engine = Engine::new_raw();
    PACKAGES.iter().for_each(|package| _ = engine.register_global_module(package.clone()));
    engine
}

/// The names of Rhai's own functions.
pub(crate) fn own_functions() -> &'static BTreeSet<String> {
    static NAMES: LazyLock<BTreeSet<String>> = LazyLock::new(|| {
        let registered = engine().collect_fn_metadata(None, |function| Some(function.metadata.name.to_string()), true);
        registered.into_iter().chain(["call", "curry"].map(str::to_owned)).collect()
    });
    &NAMES
}

pub(crate) enum Verdict {
    /// With the value of each made field.
    Passed(Vec<Value>),
    Skipped,
    Rejected(Error),
}

pub(crate) struct Interpreter {
    engine: Engine,
    scope: Scope<'static>,
    script: Arc<Interpreted>,
    calls: Arc<Mutex<Calls>>,
}

impl Interpreter {
    pub fn new(script: &Arc<Interpreted>, host: &Arc<dyn Host>) -> Self {
        let mut engine = engine();
        engine.set_fast_operators(false).set_max_operations(MAX_OPERATIONS).set_max_call_levels(MAX_CALLS);
        engine.set_max_string_size(MAX_TEXT).set_max_array_size(MAX_ITEMS).set_max_map_size(MAX_ITEMS);
        let watched = host.clone();
        engine.on_progress(move |count| (count % 1024 == 0 && watched.cancelled()).then_some(Dynamic::TRUE));
        let calls = natives::register(&mut engine, script, host);
        Self { engine, scope: Scope::new(), script: script.clone(), calls }
    }

    /// Fails, and so stops the run, if the script does not end. It would hardly end for the next rows either.
    pub fn run(&mut self, batch: &Batch, row: usize) -> Result<Verdict> {
        let script = self.script.clone();
        self.scope.clear();
        for read in &script.reads {
            let value = Value::at(batch.column(read.index)?, read.field.kind, row);
            self.scope.push_dynamic(read.field.name.as_str(), dynamic_of(value));
        }
        script.blanks.iter().for_each(|name| _ = self.scope.push(name.as_str(), ()));
        for (index, part) in script.parts.iter().enumerate() {
            self.calls.lock().begin(index);
            let names = self.scope.len();
            let value = match self.engine.eval_ast_with_scope::<Dynamic>(&mut self.scope, &part.source.tree) {
                Ok(value) => value,
                Err(cause) => return self.verdict(cause.unwrap_inner(), &part.source),
            };
            if let Some(delivery) = &part.delivery {
                match deliver(&value, delivery) {
                    Ok(value) => self.scope.rewind(names).push_dynamic(delivery.field.name.as_str(), dynamic_of(value)),
                    Err(error) => return Ok(Verdict::Rejected(error)),
                };
            }
        }
        let values = script
            .made
            .iter()
            .map(|made| deliver(self.scope.get(&made.delivery.field.name).unwrap_or(&Dynamic::UNIT), &made.delivery));
        Ok(values.collect::<Result<_>>().map_or_else(Verdict::Rejected, Verdict::Passed))
    }

    fn verdict(&self, cause: &EvalAltResult, source: &Source) -> Result<Verdict> {
        let position = cause.position();
        let error = match cause {
            EvalAltResult::ErrorTerminated(token, _) if token.is_unit() => return Ok(Verdict::Skipped),
            EvalAltResult::ErrorTerminated(..) => return Err(stopped()),
            EvalAltResult::ErrorTooManyOperations(_) => {
                let error = Error::new("the script does not come to an end for a row")
                    .with_help(format!("look for an endless loop; one row may take {MAX_OPERATIONS} operations"));
                return Err(source.blame(error, position));
            }
            EvalAltResult::ErrorDataTooLarge(..) => {
                let message = format!("a value grows past {MAX_ITEMS} items or {} MiB", MAX_TEXT >> 20);
                return Err(source.blame(Error::new(message).with_help("look for an endless loop"), position));
            }
            EvalAltResult::ErrorRuntime(value, _) => {
                let message = text_of(value);
                match self.calls.lock().failure.take() {
                    Some((at, error)) if at == position && message.as_ref() == Some(&error.message) => {
                        return Ok(Verdict::Rejected(error));
                    }
                    _ => thrown(message.as_deref()),
                }
            }
            EvalAltResult::ErrorMismatchDataType(wanted, given, _) if wanted == "bool" && given == "()" => {
                null_condition()
            }
            EvalAltResult::ErrorStackOverflow(_) => {
                Error::new(format!("functions call each other more than {MAX_CALLS} deep"))
            }
            _ => {
                let message = cause.to_string();
                sentence(message.strip_suffix(&format!(" ({position})")).unwrap_or(&message))
            }
        };
        Ok(Verdict::Rejected(source.blame(error, position)))
    }
}

pub(crate) fn stopped() -> Error {
    Error::new("the run was stopped")
}

fn deliver(value: &Dynamic, delivery: &Delivery) -> Result<Value> {
    let not_a_value = || Error::new(format!("a field cannot hold {}", dynamic::describe(value)));
    delivery.convert(value_of(value).ok_or_else(|| not_a_value().with_field(&delivery.field.name))?)
}
