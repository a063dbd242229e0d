//! Gives the interpreter our operators, and the functions that a script names.
//!
//! A call is looked up by its position, so that it runs the very [`Site`] that the compiler bound, with its types, its
//! fields and its preparation. Only where the compiler could not tell the types is an overload picked by the values.

use std::any::TypeId;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use parking_lot::Mutex;
use rhai::{ASTNode, Array, Dynamic, Engine, EvalAltResult, Expr, ImmutableString, Map, Position, Stmt};
use samovar_plugin_api::{Error, Host, Result, Type};
use samovar_toolkit::values::Value;

use super::dynamic::{describe, dynamic_of, text_of, value_of};
use super::meter::{Meter, Outcome, long_text};
use super::rewrite::STORED;
use super::verdict::Stop;
use super::{PRINT, SKIP};
use crate::heap::{Heap, MAX_TEXT, Text, is_runaway};
use crate::library::lift::Task;
use crate::library::site::{Site, choose, overloads};
use crate::operators::{RANGE, widen, widening_cost};
use crate::program::Interpreted;
use crate::register::Register;

/// How many bytes of text the calls for one row may handle. An endless loop that adds to a text would otherwise take
/// hours to use up its operations.
const MAX_BYTES: usize = 2 << 30;

const ASSIGNING: [&str; 11] = ["+", "-", "*", "/", "%", "**", "&", "|", "^", "<<", ">>"];

pub struct Calls {
    script: Arc<Interpreted>,
    host: Arc<dyn Host>,
    /// The source that is running.
    part: usize,
    /// The calls that were bound by their values.
    bound: HashMap<(usize, Position), Vec<Arc<Site>>>,
    arguments: Vec<Register>,
    result: Register,
    heap: Heap,
    text: Text,
    bytes: usize,
    /// The last failure in full. Rhai carries only its message, which is what a `catch` gets.
    pub failure: Option<(Position, Error)>,
}

pub(super) fn register(
    engine: &mut Engine,
    script: &Arc<Interpreted>,
    host: &Arc<dyn Host>,
    meter: &Arc<Meter>,
) -> Arc<Mutex<Calls>> {
    let calls = Arc::new(Mutex::new(Calls {
        script: script.clone(),
        host: host.clone(),
        part: 0,
        bound: HashMap::new(),
        arguments: Vec::new(),
        result: Register::default(),
        heap: Heap::default(),
        text: Text::default(),
        bytes: 0,
        failure: None,
    }));
    // `then` is given the arguments and the result of our function `name`.
    let mut add = |as_name: &str, name: &str, count: usize, then: fn(&mut [&mut Dynamic], Dynamic) -> Dynamic| {
        let (calls, name) = (calls.clone(), name.to_owned());
        engine.register_raw_fn(as_name, vec![TypeId::of::<Dynamic>(); count], move |context, arguments| {
            let result = calls.lock().call(&name, arguments, context.call_position())?;
            Ok(then(arguments, result))
        });
    };
    for (name, count) in called(script).into_iter().filter(|(name, _)| !overloads(name).is_empty()) {
        add(&name, &name, count, |_, result| result);
        if count == 1 {
            add(&format!("get${name}"), &name, count, |_, result| result);
        }
    }
    for name in ASSIGNING {
        add(&format!("{name}="), name, 2, |arguments, result| {
            *arguments[0] = result;
            Dynamic::UNIT
        });
    }
    fn bound(arguments: &[&mut Dynamic], index: usize) -> i64 {
        arguments[index].as_int().unwrap_or_default()
    }
    add("..", RANGE, 2, |bounds, _| Dynamic::from(bound(bounds, 0)..bound(bounds, 1)));
    add("..=", RANGE, 2, |bounds, _| Dynamic::from(bound(bounds, 0)..=bound(bounds, 1)));
    // Rhai hands what this gives to the log.
    add(PRINT, "to_string", 1, |_, text| if text.is_unit() { "".into() } else { text });
    let skipped = || EvalAltResult::ErrorTerminated(Dynamic::from(Stop::Skipped), Position::NONE);
    engine.register_fn(SKIP, move || -> Outcome { Err(skipped().into()) });
    register_growth(engine, meter);
    calls
}

/// What makes values larger in place. Rhai has these too, but behind our operators for any values, and with no meter.
fn register_growth(engine: &mut Engine, meter: &Arc<Meter>) {
    let [stored, pushed, joined, padded] = std::array::from_fn(|_| meter.clone());
    engine.register_fn(STORED, move |value: Dynamic| stored.store(&value, 1).map(|()| value));
    engine.register_fn("+=", move |items: &mut Array, more: Dynamic| -> Outcome<()> {
        pushed.store(&more, 1)?;
        match more.try_cast_result::<Array>() {
            Ok(more) => items.extend(more),
            Err(item) => items.push(item),
        }
        Ok(())
    });
    engine.register_fn("+", move |mut items: Array, more: Array| -> Outcome<Array> {
        more.iter().try_for_each(|item| joined.store(item, 1))?;
        items.extend(more);
        Ok(items)
    });
    engine.register_fn("pad", move |items: &mut Array, len: i64, item: Dynamic| {
        let len = usize::try_from(len).unwrap_or_default().max(items.len());
        padded.store(&item, (len - items.len()) as u64).map(|()| items.resize(len, item))
    });
    engine.register_fn("+=", |text: &mut ImmutableString, more: ImmutableString| {
        if text.len() + more.len() > MAX_TEXT {
            return Err(long_text());
        }
        *text += more;
        Ok(())
    });
    engine.register_fn("contains", |entries: &mut Map, key: Dynamic| -> Outcome<bool> {
        let mismatch =
            |given: &str| EvalAltResult::ErrorMismatchDataType("string".into(), given.into(), Position::NONE);
        Ok(entries.contains_key(key.into_immutable_string().map_err(mismatch)?.as_str()))
    });
}

/// The names that a script calls, each with its count of arguments, and those that Rhai's own functions call.
fn called(script: &Interpreted) -> BTreeSet<(String, usize)> {
    let implied = [("to_string", 1), ("==", 2), ("<", 2), (">", 2)];
    let mut names: BTreeSet<_> = implied.map(|(name, count)| (name.to_owned(), count)).into();
    for part in &script.parts {
        names.extend(part.calls.iter().cloned());
        // The compiler does not look into closures.
        part.source.tree.walk(&mut |path: &[ASTNode]| {
            names.extend(match path.last() {
                Some(ASTNode::Expr(Expr::FnCall(call, _)) | ASTNode::Stmt(Stmt::FnCall(call, _))) => {
                    Some((call.name.to_string(), call.args.len()))
                }
                Some(ASTNode::Expr(Expr::MethodCall(call, _))) => Some((call.name.to_string(), call.args.len() + 1)),
                Some(ASTNode::Expr(Expr::Property(names, _))) => Some((names.2.to_string(), 1)),
                _ => None,
            });
            true
        });
    }
    names
}

impl Calls {
    /// Starts a source on a row.
    pub fn begin(&mut self, part: usize) {
        (self.part, self.bytes, self.failure) = (part, 0, None);
    }

    fn call(&mut self, name: &str, arguments: &[&mut Dynamic], position: Position) -> Outcome {
        if self.bytes > MAX_BYTES {
            return Err(EvalAltResult::ErrorTooManyOperations(position).into());
        }
        self.compute(name, arguments, position)
            .map_err(|error| if is_runaway(&error, self.bytes) { long_text() } else { self.fail(error, position) })
    }

    /// Fails the row, unless a `catch` takes the error.
    pub fn fail(&mut self, error: Error, position: Position) -> Box<EvalAltResult> {
        let message = error.message.as_str().into();
        self.failure = Some((position, error));
        EvalAltResult::ErrorRuntime(message, position).into()
    }

    fn compute(&mut self, name: &str, arguments: &[&mut Dynamic], position: Position) -> Result<Dynamic> {
        let values: Option<Vec<Value>> = arguments.iter().map(|argument| value_of(argument)).collect();
        let site = match &values {
            Some(values) => self.site(name, values, position),
            None => {
                let strangers = arguments.iter().filter(|argument| value_of(argument).is_none());
                let what = strangers.map(|argument| describe(argument)).next().unwrap_or_default();
                Err(Error::new(format!("`{name}` does not take {what}")))
            }
        };
        match (site, name) {
            (Ok(site), _) => self.run(&site, values.unwrap_or_default()).map(dynamic_of),
            // Values that cannot be compared differ, as the functions of arrays expect.
            (Err(_), "==" | "!=") => Ok((name == "!=").into()),
            (Err(_), "to_string") => Ok(text_of(arguments[0]).unwrap_or_default().into()),
            (Err(error), _) => Err(self.script.parts[self.part].source.blame(error, position)),
        }
    }

    fn site(&mut self, name: &str, values: &[Value], position: Position) -> Result<Arc<Site>> {
        let part = &self.script.parts[self.part];
        let kinds = || values.iter().map(Value::kind);
        let holds = |(given, kind): (&Option<Type>, Option<Type>)| {
            kind.is_none_or(|kind| given.is_some_and(|given| widening_cost(kind, given).is_some()))
        };
        let mut typed = part.sites.get(&position).into_iter().flatten().filter(|site| site.name == name);
        let is_exact = |site: &&Arc<Site>| site.name == name && site.given.iter().copied().eq(kinds());
        if let Some(site) = typed.next().filter(|site| site.given.iter().zip(kinds()).all(holds))
            && typed.all(|other| other.given == site.given)
        {
            return Ok(site.clone());
        }
        let bound = self.bound.entry((self.part, position)).or_default();
        if let Some(site) = bound.iter().find(is_exact) {
            return Ok(site.clone());
        }
        let given: Vec<Option<Type>> = kinds().collect();
        let mut site = Site::new(name, choose(name, &overloads(name), &given)?, &part.source, position);
        site.given = given;
        if site.overload.settings.is_empty() {
            site.plan(&[], &self.host)?;
        }
        Ok(bound.push_mut(Arc::new(site)).clone())
    }

    /// Runs the function's column loop on one row.
    fn run(&mut self, site: &Site, values: Vec<Value>) -> Result<Value> {
        let Self { arguments, result, heap, text, .. } = self;
        arguments.resize_with(arguments.len().max(values.len()), Register::default);
        heap.made.clear();
        for (((value, given), kind), register) in
            values.into_iter().zip(&site.given).zip(site.overload.types()).zip(&mut *arguments)
        {
            let widened = given.iter().copied().chain([kind]).try_fold(value, widen);
            let held = widened.and_then(|value| register.hold(kind, value, text, heap));
            text.flush(heap);
            held.map_err(|error| site.blame(error))?;
        }
        let (arguments, mut failures) = (arguments[..site.given.len()].iter().collect::<Vec<_>>(), Vec::new());
        result.nulls.clear();
        site.run(
            &mut Task { arguments: &arguments, rows: &[0], heap, text, result, failures: &mut failures },
            &self.host,
        );
        text.flush(heap);
        self.bytes += heap.made.len();
        failures.pop().map_or_else(|| Ok(result.value(site.overload.result, 0, heap)), |(_, error)| Err(error))
    }
}
