//! Runs a script row by row on Rhai's interpreter, which has no access to files and is given only our functions and
//! its own for arrays, maps and ranges.

mod collections;
mod dynamic;
mod meter;
mod natives;
mod rewrite;
mod variables;
mod verdict;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use rhai::packages::{BasicArrayPackage, BasicFnPackage, BasicIteratorPackage, BasicMapPackage, Package};
use rhai::{
    Caches, Dynamic, Engine, EvalAltResult, EvalContext, Expr, GlobalRuntimeState, Module, Position, Scope, locked_read,
};
use samovar_plugin_api::{Batch, Error, Host, LogLevel, Result};
use samovar_toolkit::values::Value;

use crate::compile::Phase;
use crate::delivery::Delivery;
use crate::program::{Emit, Interpreted, Made};
use dynamic::{dynamic_of, value_of};
use meter::{Meter, Outcome, too_large};
use natives::Calls;
use rewrite::{EMIT_MARK, ROUND_MARK, Rewriter};
pub(crate) use variables::Variables;
use verdict::Stop;

/// The functions that drop a row, send one on, and write to the log.
pub(crate) const SKIP: &str = "skip";
pub(crate) const EMIT: &str = "emit";
pub(crate) const PRINT: &str = "print";

/// How deep calls may nest.
pub(crate) const MAX_CALLS: usize = 64;
/// The items that one call may give, and those that all kept variables may hold.
const MAX_ITEMS: usize = 1_000_000;
const MAX_HELD: u64 = 100_000_000;
/// The rows that one row may emit, and those of a whole batch, which are in memory together.
pub(crate) const MAX_EMITS: usize = 1_000_000;
pub(crate) const MAX_EMITS_AT_ONCE: usize = 50_000_000;

/// An engine with Rhai's own functions. They are built once, and only if a script needs them.
fn engine() -> Engine {
    static PACKAGES: LazyLock<[Arc<Module>; 5]> = LazyLock::new(|| {
        [
            BasicArrayPackage::new().as_shared_module(),
            BasicMapPackage::new().as_shared_module(),
            BasicIteratorPackage::new().as_shared_module(),
            BasicFnPackage::new().as_shared_module(),
            collections::module(),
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

/// The rows that a script gives for one of its input.
#[derive(Default)]
pub(crate) struct Passed {
    pub rows: usize,
    /// Row after row, the value of each made field.
    pub values: Vec<Value>,
}

impl Passed {
    fn add(&mut self, made: &[Made], scope: &Scope) -> Result<()> {
        let value =
            |made: &Made| deliver(scope.get(&made.delivery.field.name).unwrap_or(&Dynamic::UNIT), &made.delivery);
        self.values.extend(made.iter().map(value).collect::<Result<Vec<_>>>()?);
        self.rows += 1;
        Ok(())
    }
}

/// One part of the script, ready to run. Its caches spare each row the search for the functions that it calls.
struct Runnable {
    block: Expr,
    global: GlobalRuntimeState,
    caches: Caches,
}

pub(crate) struct Interpreter {
    engine: Engine,
    script: Arc<Interpreted>,
    parts: Vec<Runnable>,
    /// Where each loop starts.
    loops: Vec<Position>,
    calls: Arc<Mutex<Calls>>,
    meter: Arc<Meter>,
    emitted: Arc<Mutex<Passed>>,
    /// The items of the kept variables when they were last counted, and those that have been stored since.
    held: u64,
    uncounted: u64,
}

impl Interpreter {
    pub fn new(script: &Arc<Interpreted>, host: &Arc<dyn Host>, variables: &Variables) -> Self {
        let (mut engine, meter, emitted) = (engine(), Arc::<Meter>::default(), Arc::default());
        engine.set_fast_operators(false).set_max_call_levels(MAX_CALLS);
        let (watched, counting, log) = (host.clone(), meter.clone(), host.clone());
        engine.on_progress(move |_| match counting.operate() {
            None => Some(Dynamic::from(Stop::Endless)),
            Some(count) => (count % 1024 == 0 && watched.cancelled()).then(|| Dynamic::from(Stop::Cancelled)),
        });
        engine.on_print(move |line| log.log(LogLevel::Info, line));
        let calls = natives::register(&mut engine, script, host, &meter);
        let constants = script.kept.iter().filter(|kept| kept.constant).map(|kept| kept.name.clone()).collect();
        let hook = Hook {
            emits: script.emits.clone(),
            constants,
            calls: calls.clone(),
            meter: meter.clone(),
            emitted: Arc::clone(&emitted),
        };
        // Rhai marks this hook as deprecated only to say that it may change, and its version is pinned.
        #[allow(deprecated)]
        engine.on_var(move |name, offset, context| hook.variable(name, offset, &context));

        // Rhai adds the constants that it declares. Being shared, a table is not copied when a function looks into it.
        let mut constants = BTreeMap::new();
        if script.parts.iter().any(|part| part.source.tree.has_functions()) {
            let known = variables.0.iter_raw().filter(|(_, constant, _)| *constant);
            constants.extend(
                known.map(|(name, _, value)| (name.into(), value.flatten_clone().into_read_only().into_shared())),
            );
        }
        let constants = Arc::new(rhai::Locked::new(constants));
        let mut rewriter = Rewriter { emits: &script.emits, loops: Vec::new() };
        let parts = script.parts.iter().map(|part| {
            let ((block, functions), mut global) = (rewriter.source(&part.source), engine.new_global_runtime_state());
            global.lib.push(functions.into());
            global.constants = Some(constants.clone());
            Runnable { block, global, caches: Caches::new() }
        });
        let (parts, held) = (parts.collect(), variables.items());
        Self { engine, script: script.clone(), parts, loops: rewriter.loops, calls, meter, emitted, held, uncounted: 0 }
    }

    /// Runs the included files and `start`, and gives their variables.
    pub fn start(script: &Arc<Interpreted>, host: &Arc<dyn Host>) -> Result<Variables> {
        let mut variables = Variables::default();
        Self::new(script, host, &variables).run_parts(Phase::Start, &mut variables.0)??;
        // A `return` may have come before some were declared.
        for kept in &script.kept {
            if !variables.0.contains(&kept.name) {
                variables.0.push(&*kept.name, ());
            }
        }
        Ok(variables)
    }

    /// The outer error stops the run, and the inner one fails the row.
    pub fn run(&mut self, batch: &Batch, row: usize, variables: &mut Variables) -> Result<Result<Passed>> {
        let (script, kept) = (self.script.clone(), variables.0.len());
        // Counting anew only when that is paid for by what has been stored keeps the time linear.
        if self.uncounted > self.held / 2 + 1024 {
            (self.held, self.uncounted) = (variables.items(), 0);
            if self.held > MAX_HELD {
                return Err(Error::new(format!("the variables of `start` hold more than {MAX_HELD} items")));
            }
        }
        let scope = &mut variables.0;
        for read in &script.reads {
            let value = Value::at(batch.column(read.index)?, read.field.kind, row);
            scope.push_dynamic(read.field.name.as_str(), dynamic_of(value));
        }
        script.blanks.iter().for_each(|name| _ = scope.push(name.as_str(), ()));
        let ended = self.run_parts(Phase::Row, scope);
        let mut passed = std::mem::take(&mut *self.emitted.lock());
        let passes =
            |ended| if ended && !script.emits_in(Phase::Row) { passed.add(&script.made, scope) } else { Ok(()) };
        let outcome = ended.map(|ended| ended.and_then(passes));
        scope.rewind(kept);
        outcome.map(|outcome| outcome.map(|()| passed))
    }

    pub fn end(&mut self, variables: &mut Variables) -> Result<Passed> {
        self.held = variables.items();
        self.script.inputs.iter().chain(&self.script.blanks).for_each(|name| _ = variables.0.push(name.as_str(), ()));
        self.run_parts(Phase::End, &mut variables.0)??;
        Ok(std::mem::take(&mut self.emitted.lock()))
    }

    /// Gives whether they came to their end, and did not skip the row.
    fn run_parts(&mut self, phase: Phase, scope: &mut Scope<'static>) -> Result<Result<bool>> {
        let script = self.script.clone();
        for (index, part) in script.parts.iter().enumerate().filter(|(_, part)| part.phase == phase) {
            self.calls.lock().begin(index);
            self.uncounted += self.meter.begin(self.held);
            let (Runnable { block, global, caches }, names) = (&mut self.parts[index], scope.len());
            #[allow(deprecated)]
            let value = EvalContext::new(&self.engine, global, caches, scope, None)
                .eval_expression_tree_raw(&(&*block).into(), false);
            let value = match value.map_err(|cause| *cause) {
                Ok(value) | Err(EvalAltResult::Return(value, _)) => value,
                Err(cause) => return Ok(self.verdict(&cause, part)?.map_or(Ok(false), Err)),
            };
            if let Some(delivery) = &part.delivery {
                match deliver(&value, delivery) {
                    Ok(value) => scope.rewind(names).push_dynamic(delivery.field.name.as_str(), dynamic_of(value)),
                    Err(error) => return Ok(Err(error)),
                };
            }
        }
        Ok(Ok(true))
    }
}

/// Is asked for each variable before the scope is.
struct Hook {
    emits: Arc<[Emit]>,
    /// The names that functions see.
    constants: HashSet<Arc<str>>,
    calls: Arc<Mutex<Calls>>,
    meter: Arc<Meter>,
    emitted: Arc<Mutex<Passed>>,
}

impl Hook {
    fn variable(&self, name: &str, offset: usize, context: &EvalContext) -> Outcome<Option<Dynamic>> {
        match (name, offset.checked_sub(1)) {
            (ROUND_MARK, Some(number)) => self.meter.go_round(number),
            (EMIT_MARK, Some(number)) => self.emit(&self.emits[number], context.scope())?,
            (_, None)
                if context.call_level() > 0 && self.constants.contains(name) && !context.scope().contains(name) =>
            {
                let constants = context.global_runtime_state().constants.as_ref();
                return Ok(constants.and_then(|constants| locked_read(constants)?.get(name).cloned()));
            }
            _ => return Ok(None),
        }
        Ok(Some(Dynamic::UNIT))
    }

    fn emit(&self, emit: &Emit, scope: &Scope) -> Outcome<()> {
        let (mut emitted, most) = (self.emitted.lock(), self.meter.allowed_emits());
        if emitted.rows == most {
            return Err(too_large(format!("the script emits more than {most} rows at a time")));
        }
        let texts = emit.made.iter().filter_map(|made| scope.get(&made.delivery.field.name));
        self.meter.emit(texts)?;
        emitted.add(&emit.made, scope).map_err(|error| self.calls.lock().fail(error, emit.position))
    }
}

pub(crate) fn stopped() -> Error {
    Error::new("the run was stopped")
}

fn deliver(value: &Dynamic, delivery: &Delivery) -> Result<Value> {
    let not_a_value = || Error::new(format!("a field cannot hold {}", dynamic::describe(value)));
    delivery.convert(value_of(value).ok_or_else(|| not_a_value().with_field(&delivery.field.name))?)
}
