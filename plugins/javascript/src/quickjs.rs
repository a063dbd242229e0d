//! Runs JavaScript as it is, on QuickJS, within limits on time, memory and stack.
//!
//! A script has the language's standard objects and what its caller adds. None of them reaches a file, the network or
//! another module.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;
use std::time::{Duration, Instant};

use rquickjs::context::EvalOptions;
use rquickjs::{CaughtError, Coerced, Context, Ctx, FromJs, Runtime};
use samovar_plugin_api::{Error, Result};

/// The name under which a user's script shows in a stack trace.
const SCRIPT: &str = "<script>";
const MEMORY: usize = 256 << 20;
/// A quarter of what a thread has by default.
const STACK: usize = 512 << 10;

pub struct Sandbox {
    context: Context,
    /// Why the script was interrupted.
    interruption: Rc<Cell<Option<Error>>>,
}

impl Sandbox {
    /// `time` counts from now. Scripts end soon after they are `stopped`.
    pub fn new(time: Duration, stopped: impl Fn() -> bool + 'static) -> Result<Self> {
        let runtime = Runtime::new().map_err(Error::new)?;
        runtime.set_memory_limit(MEMORY);
        runtime.set_max_stack_size(STACK);
        let (start, interruption) = (Instant::now(), Rc::new(Cell::new(None)));
        let cause = interruption.clone();
        runtime.set_interrupt_handler(Some(Box::new(move || {
            let error = match start.elapsed() > time {
                true => Error::new(format!("the script has run for more than its limit of {time:?}")),
                false if stopped() => Error::new("the script was stopped"),
                false => return false,
            };
            cause.set(Some(error));
            true
        })));
        Ok(Self { context: Context::full(&runtime).map_err(Error::new)?, interruption })
    }

    /// Finds a fault in the syntax of `script`, and runs none of it.
    pub fn check(script: &str) -> Result<()> {
        let sandbox = Self::new(Duration::MAX, || false)?;
        // All is parsed before the first statement runs. The lines keep their numbers.
        sandbox.context.with(|ctx| match ctx.eval_with_options::<(), _>(format!("throw 0;{script}"), options()) {
            Ok(()) => Ok(()),
            Err(error) => match CaughtError::from_error(&ctx, error) {
                CaughtError::Value(thrown) if thrown.as_int() == Some(0) => Ok(()),
                caught => Err(explained(&ctx, caught, script)),
            },
        })
    }

    /// Lets the caller add to the globals, or read what a script has left.
    pub fn with<T>(&self, work: impl for<'js> FnOnce(&Ctx<'js>) -> rquickjs::Result<T>) -> Result<T> {
        self.catching("", work)
    }

    /// The last value of a user's script, which need not be strict. An error shows its line.
    pub fn run<T: for<'js> FromJs<'js>>(&self, script: &str) -> Result<T> {
        self.catching(script, |ctx| ctx.eval_with_options(script, options()))
    }

    fn catching<T>(&self, script: &str, work: impl for<'js> FnOnce(&Ctx<'js>) -> rquickjs::Result<T>) -> Result<T> {
        self.context.with(|ctx| {
            work(&ctx).map_err(|error| {
                let mut error = explained(&ctx, CaughtError::from_error(&ctx, error), script);
                if let Some(cause) = self.interruption.take() {
                    error.message.clone_from(&cause.message);
                }
                error
            })
        })
    }
}

fn options() -> EvalOptions {
    let mut options = EvalOptions::default();
    (options.strict, options.filename) = (false, Some(SCRIPT.to_owned()));
    options
}

fn explained<'js>(ctx: &Ctx<'js>, caught: CaughtError<'js>, script: &str) -> Error {
    let (thrown, trace) = match caught {
        CaughtError::Error(error) => return Error::new(format!("the script cannot run: {error}")),
        CaughtError::Exception(exception) => (exception.clone().into_value(), exception.stack()),
        CaughtError::Value(value) => (value, None),
    };
    // With no memory left for an error, QuickJS throws null.
    let text = if thrown.is_null() { None } else { Coerced::<String>::from_js(ctx, thrown).ok().map(|text| text.0) };
    let error = Error::new(match text.as_deref() {
        None => format!("the script has thrown no message, and may need more than its {} MiB", MEMORY >> 20),
        Some("InternalError: out of memory") => format!("the script needs more than its {} MiB", MEMORY >> 20),
        Some(text) => format!("the script failed: {text}"),
    });
    match trace.and_then(|trace| line_at_fault(&trace, script)) {
        Some(line) => error.with_excerpt(script, line),
        None => error,
    }
}

/// The innermost line of `script` in a stack trace, without the blanks around it.
fn line_at_fault(trace: &str, script: &str) -> Option<Range<usize>> {
    let (_, place) = trace.split_once(SCRIPT)?;
    let number: usize = place.split(|letter: char| !letter.is_ascii_digit()).nth(1)?.parse().ok()?;
    let start: usize = script.split_inclusive('\n').take(number.checked_sub(1)?).map(str::len).sum();
    let line = script[start..].lines().next()?.trim_end();
    Some(start + line.len() - line.trim_start().len()..start + line.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failure(script: &str) -> Error {
        Sandbox::new(Duration::from_secs(60), || false).unwrap().run::<()>(script).unwrap_err()
    }

    fn marked(error: &Error) -> &str {
        error.excerpt.as_ref().map(|excerpt| &excerpt.source[excerpt.span.clone()]).unwrap()
    }

    #[test]
    fn an_error_shows_its_line() {
        let error = failure("var é = 1;\nfunction f() {\n  missing();\n}\nf();");
        assert_eq!((marked(&error), error.message.contains("missing is not defined")), ("missing();", true));
        assert_eq!(marked(&Sandbox::check("a = 1;\nb = = 2;\nc = 3").unwrap_err()), "b = = 2;");
        assert_eq!(failure("throw 'no tea'").message, "the script failed: no tea");
    }

    #[test]
    fn a_check_runs_nothing() {
        Sandbox::check("while (true) {}").unwrap();
    }

    #[test]
    fn limits_end_a_script_that_catches_everything() {
        let endless = "for (;;) { try { for (;;) {} } catch (e) {} }";
        let run = |time, stopped| Sandbox::new(time, move || stopped).unwrap().run::<()>(endless).unwrap_err();
        assert!(run(Duration::from_millis(20), false).message.contains("limit of 20ms"));
        assert!(run(Duration::MAX, true).message.contains("stopped"));
    }

    #[test]
    fn memory_and_stack_are_limited() {
        assert!(failure("new ArrayBuffer(300 << 20)").message.contains("256 MiB"));
        assert!(failure("function f() { f(); } f()").message.contains("stack"));
    }

    #[test]
    fn nothing_leads_outside() {
        let sandbox = Sandbox::new(Duration::MAX, || false).unwrap();
        let script = "['std', 'os', 'require', 'fetch', 'print'].some(name => name in globalThis)";
        assert!(!sandbox.run::<bool>(script).unwrap());
    }
}
