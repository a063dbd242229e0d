//! Runs JavaScript as it is, on QuickJS, within limits on time, memory and stack.
//!
//! A script has the language's standard objects and what its caller adds, which is mostly the [`library`]. Nothing else
//! reaches a file, the network or another module.

pub mod crossing;
mod effects;
pub mod library;
mod rhino;
mod script;
mod state;

use std::cell::Cell;
use std::ffi::CString;
use std::ops::Range;
use std::rc::Rc;
use std::time::{Duration, Instant};

use rquickjs::allocator::RustAllocator;
use rquickjs::{CaughtError, Coerced, Context, Ctx, FromJs, Runtime, Value, qjs};
use samovar_plugin_api::{Error, Result};

pub use self::script::{Script, parse};
pub use self::state::is_constant;

/// A quarter of what a thread has by default.
pub const SHALLOW_STACK: usize = 512 << 10;

#[derive(Clone, Copy)]
pub struct Limits {
    /// For each turn: see [`Sandbox::begin_turn`].
    pub time: Duration,
    pub mebibytes: usize,
    /// In bytes. The thread must have more.
    pub stack: usize,
}

pub struct Sandbox {
    context: Context,
    limits: Limits,
    watch: Rc<Watch>,
}

/// What the interrupt handler shares. QuickJS calls that only every some thousand operations, so a short turn never
/// reads the clock.
#[derive(Default)]
struct Watch {
    since: Cell<Option<Instant>>,
    /// Why the script was interrupted.
    interruption: Cell<Option<Error>>,
}

/// Why a script did not get to its end.
pub enum Failure {
    Thrown(Error),
    /// It was stopped, or has passed a limit, which no error hop should hide.
    Fatal(Error),
}

impl From<Failure> for Error {
    fn from((Failure::Thrown(error) | Failure::Fatal(error)): Failure) -> Self {
        error
    }
}

impl Sandbox {
    /// Scripts end soon after they are `stopped`.
    pub fn new(limits: Limits, stopped: impl Fn() -> bool + 'static) -> Result<Self> {
        let runtime = Runtime::new_with_alloc(RustAllocator).map_err(Error::new)?;
        let context = Context::full(&runtime).map_err(Error::new)?;
        runtime.set_memory_limit(limits.mebibytes.max(1).saturating_mul(1 << 20));
        runtime.set_max_stack_size(limits.stack);
        let watch = Rc::new(Watch::default());
        let shared = watch.clone();
        runtime.set_interrupt_handler(Some(Box::new(move || {
            let since = shared.since.get().unwrap_or_else(Instant::now);
            shared.since.set(Some(since));
            let error = match since.elapsed() > limits.time {
                true => Error::new(format!("the script has run for more than its limit of {:?}", limits.time))
                    .with_help("look for an endless loop, or raise `max-seconds`"),
                false if stopped() => Error::new("the script was stopped"),
                false => return false,
            };
            shared.interruption.set(Some(error));
            true
        })));
        Ok(Self { context, limits, watch })
    }

    /// Starts the limit on time anew.
    pub fn begin_turn(&self) {
        self.watch.since.set(None);
    }

    pub fn enter<T>(&self, work: impl for<'js> FnOnce(&Ctx<'js>) -> T) -> T {
        self.context.with(|ctx| work(&ctx))
    }

    /// As [`enter`](Self::enter), where an exception is an error that shows its line of `script`.
    pub fn with<T>(&self, script: &Script, work: impl for<'js> FnOnce(&Ctx<'js>) -> rquickjs::Result<T>) -> Result<T> {
        self.enter(|ctx| work(ctx).map_err(|error| self.explain(ctx, error, &[script]).into()))
    }

    /// Takes the pending exception, and finds its line among `scripts`.
    pub fn explain(&self, ctx: &Ctx, error: rquickjs::Error, scripts: &[&Script]) -> Failure {
        let (thrown, trace) = match CaughtError::from_error(ctx, error) {
            CaughtError::Error(error) => return Failure::Fatal(Error::new(format!("the script cannot run: {error}"))),
            CaughtError::Exception(exception) => (exception.clone().into_value(), exception.stack()),
            CaughtError::Value(value) => (value, None),
        };
        // With no memory left for an error, QuickJS throws null.
        let text =
            if thrown.is_null() { None } else { Coerced::<String>::from_js(ctx, thrown).ok().map(|text| text.0) };
        let too_large = |verb: &str| {
            let error = Error::new(format!("the script {verb} more than its {} MiB", self.limits.mebibytes));
            error.with_help("keep less, or raise `max-mebibytes`")
        };
        let (error, failure): (_, fn(Error) -> Failure) = match (self.watch.interruption.take(), text.as_deref()) {
            (Some(cause), _) => (cause, Failure::Fatal),
            (_, None) => (too_large("has thrown no message, and may need"), Failure::Fatal),
            (_, Some("InternalError: out of memory")) => (too_large("needs"), Failure::Fatal),
            (_, Some(text)) => (Error::new(format!("the script failed: {text}")), Failure::Thrown),
        };
        let trace = trace.unwrap_or_default();
        let places = scripts.iter().filter_map(|script| Some((trace.find(&format!("<{}>", script.key))?, script)));
        failure(match places.min_by_key(|(at, _)| *at) {
            Some((at, script)) => script.blame(error, line_at_fault(&trace[at + script.key.len()..], &script.text)),
            None => error,
        })
    }
}

/// Global code that is parsed once and can be run many times. It need not be strict.
pub struct Compiled<'js>(Value<'js>);

impl<'js> Compiled<'js> {
    /// A stack trace has `key` for the name of its file.
    pub fn new(ctx: &Ctx<'js>, key: &str, code: &str) -> rquickjs::Result<Self> {
        let (name, source) = (CString::new(format!("<{key}>"))?, format!("{code}\0"));
        let flags = (qjs::JS_EVAL_TYPE_GLOBAL | qjs::JS_EVAL_FLAG_COMPILE_ONLY) as i32;
        // SAFETY: the context is alive, both texts end in a zero and outlive the call, and the result is ours to free.
        let compiled = unsafe {
            let made =
                qjs::JS_Eval(ctx.as_raw().as_ptr(), source.as_ptr().cast(), code.len() as _, name.as_ptr(), flags);
            Value::from_raw(ctx.clone(), made)
        };
        unless_thrown(compiled).map(Self)
    }

    /// The last value of the code.
    pub fn run<T: FromJs<'js>>(&self) -> rquickjs::Result<T> {
        let ctx = self.0.ctx();
        // SAFETY: the value is compiled code of this context. The call frees it, so it gets a reference of its own.
        let result = unsafe {
            let raw = ctx.as_raw().as_ptr();
            Value::from_raw(ctx.clone(), qjs::JS_EvalFunction(raw, qjs::JS_DupValue(raw, self.0.as_raw())))
        };
        unless_thrown(result)?.get()
    }
}

fn unless_thrown(value: Value) -> rquickjs::Result<Value> {
    if value.is_exception() { Err(rquickjs::Error::Exception) } else { Ok(value) }
}

/// The line of `script` whose number comes first in `place`, without the blanks around it.
fn line_at_fault(place: &str, script: &str) -> Option<Range<usize>> {
    let number: usize = place.split(':').nth(1)?.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()?;
    let start: usize = script.split_inclusive('\n').take(number.checked_sub(1)?).map(str::len).sum();
    let line = script[start..].lines().next()?.trim_end();
    Some(start + line.len() - line.trim_start().len()..start + line.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(text: &str, time: Duration, stopped: bool) -> Result<bool> {
        let sandbox = Sandbox::new(Limits { time, mebibytes: 16, stack: SHALLOW_STACK }, move || stopped)?;
        let script = Script::new("script", text)?;
        sandbox.with(&script, |ctx| script.compile(ctx)?.run())
    }

    fn failure(script: &str) -> Error {
        run(script, Duration::MAX, false).unwrap_err()
    }

    fn marked(error: &Error) -> &str {
        error.excerpt.as_ref().map(|excerpt| &excerpt.source[excerpt.span.clone()]).unwrap()
    }

    #[test]
    fn an_error_shows_its_line() {
        let error = failure("var é = 1;\nfunction f() {\n  missing();\n}\nf();");
        assert_eq!((marked(&error), error.message.contains("missing is not defined")), ("missing();", true));
        assert_eq!(marked(&failure("a = 1;\nb = = 2;\nc = 3")), "=");
        assert_eq!(failure("throw 'no tea'").message, "the script failed: no tea");
    }

    #[test]
    fn limits_end_a_script_that_catches_everything() {
        for endless in ["for (;;) { try { for (;;) {} } catch (e) {} }", "/(a*)*b/.test('a'.repeat(60))"] {
            assert!(run(endless, Duration::from_millis(20), false).unwrap_err().message.contains("limit of 20ms"));
            assert!(run(endless, Duration::MAX, true).unwrap_err().message.contains("stopped"));
        }
    }

    #[test]
    fn memory_and_stack_are_limited() {
        assert!(failure("new ArrayBuffer(20 << 20)").message.contains("16 MiB"));
        assert!(failure("for (var all = []; ; ) all.push({})").message.contains("16 MiB"));
        assert!(failure("function f() { f(); } f()").message.contains("stack"));
    }

    #[test]
    fn nothing_leads_outside() {
        let script = "['std', 'os', 'require', 'fetch', 'print'].some(name => name in globalThis)";
        assert_eq!(run(script, Duration::MAX, false), Ok(false));
    }
}
