//! How a function of scripts is declared: once, as plain Rust on values.
//!
//! ```text
//! library
//!     .function("upper", "The text in capitals.")
//!     .example(r#"upper("é") => "É""#)
//!     .with(|text: &str, out: &mut Text| out.extend(text.chars().flat_map(char::to_uppercase)));
//! ```
//!
//! - **Parameters** (up to six; closures must name their types) are `&str`, `i64`, `f64`, `bool`, `&BigDecimal`,
//!   [`Date`], [`Timestamp`] and `&[u8]`. A null argument makes the result null, unless its parameter is an `Option`.
//! - **Results** are `i64`, `f64`, `bool`, `BigDecimal`, `Date`, `Timestamp` and `Vec<u8>`. Text is written to a last
//!   parameter `&mut` [`Text`], with `()` as the result; or it is a `&str` that is part of an argument (only from a
//!   `fn`, since a closure cannot say so); or, where speed is no concern, a `String`. Any result may be inside an
//!   `Option`, for null, and inside a `Result`, which fails the row. The excerpt and the field are added to the error.
//! - **Overloads** are told apart by their types. If none fits exactly, an Integer widens to a Number or a BigNumber,
//!   a Number to a BigNumber, and a Date to a Timestamp.
//! - A script may write `f(x, y)` as `x.f(y)`, and `f(x)` as `x.f`.
//! - **Examples** are the reference, and a test runs each, compiled and interpreted. Every function needs one.
//!
//! Declaring costs nothing at start-up: the declarations are run through for each name that a script calls, and those
//! of other names do nothing.

mod built_ins;
mod declaration;
pub(crate) mod lift;
mod reference;
pub(crate) mod site;

use std::cell::Cell;
use std::sync::Arc;

use bigdecimal::BigDecimal;
use samovar_plugin_api::{Error, Field, Host, Result, Type};
use samovar_toolkit::values::Value;

pub use crate::heap::{MAX_TEXT, Text};
pub use declaration::Declaration;
pub use lift::Lift;
use lift::{Kernel, Task};
pub use reference::{Counterpart, Entry, Example, Instead, Language, counterparts, reference};
pub(crate) use reference::{InterpretedForm, unknown_function};

/// An instant, in milliseconds since 1970 UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Date(pub i64);

/// An instant, in nanoseconds since 1970 UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timestamp(pub i128);

/// The most digits that a BigNumber from a function may have on either side of the point.
pub const MAX_DIGITS: u64 = 100_000;

pub(crate) fn within_limits(value: BigDecimal) -> Result<BigDecimal> {
    let (digits, scale) = value.as_bigint_and_scale();
    if digits.bits() > MAX_DIGITS * 10 / 3 || scale.unsigned_abs() > MAX_DIGITS {
        return Err(Error::new(format!("the BigNumber grows past {MAX_DIGITS} digits")));
    }
    Ok(value)
}

/// Collects the declarations of one function, or of all.
pub struct Library<'a> {
    wanted: Option<&'a str>,
    /// The heading of the functions that are being declared.
    pub(crate) family: &'static str,
    pub(crate) functions: Vec<Function>,
}

pub(crate) struct Function {
    pub name: &'static str,
    pub overloads: Vec<Arc<Overload>>,
    /// Its `overloads` are those that only the interpreter has.
    entry: Entry,
}

/// A loop that either computes all rows of a task, or gives false and leaves them to the plain function.
type Shortcut = fn(&mut Task) -> bool;

/// One row gains nothing from a shortcut, and so the interpreter holds each against its plain function.
fn hastened(plain: impl Fn(&mut Task) + Send + Sync + 'static, shortcut: Shortcut) -> Kernel {
    Arc::new(move |task| {
        if task.rows.len() == 1 || !shortcut(task) {
            plain(task);
        }
    })
}

type Prepare = Box<dyn Fn(&Call) -> Result<Kernel> + Send + Sync>;

pub(crate) struct Overload {
    /// The type of each parameter that takes a value of the row.
    pub parameters: &'static [Type],
    /// The types of the parameters after those, which the function is prepared for.
    pub settings: &'static [Type],
    pub result: Type,
    pub volatile: bool,
    pub prepare: Prepare,
}

impl Overload {
    /// A function that needs no preparing.
    pub fn of<Shape, F: Lift<Shape>>(function: F) -> Arc<Self> {
        Arc::new(Self::plain(F::PARAMETERS, F::RESULT, Arc::new(move |task| function.run(task))))
    }

    /// A column loop from one type to another.
    pub fn between(from: Type, to: Type, run: impl Fn(&mut Task) + Send + Sync + 'static) -> Arc<Self> {
        Arc::new(Self::plain(std::slice::from_ref(&Type::ALL[from as usize]), to, Arc::new(run)))
    }

    fn plain(parameters: &'static [Type], result: Type, kernel: Kernel) -> Self {
        Self { parameters, settings: &[], result, volatile: false, prepare: Box::new(move |_| Ok(kernel.clone())) }
    }

    /// The types of all its arguments.
    pub fn types(&self) -> impl Iterator<Item = Type> + use<> {
        self.parameters.iter().chain(self.settings).copied()
    }

    /// Such as `(String, Integer)`.
    pub fn signature(&self) -> String {
        format!("({})", self.types().map(Type::name).collect::<Vec<_>>().join(", "))
    }
}

impl<'a> Library<'a> {
    /// The declarations of the function `wanted`, or of all.
    pub(crate) fn of(wanted: Option<&'a str>) -> Self {
        let mut library = Self { wanted, family: "Operators and the language's own", functions: Vec::new() };
        crate::operators::declare(&mut library);
        crate::functions::declare(&mut library);
        crate::operators::add_shortcuts(&mut library);
        library
    }

    /// As [`Declaration::with_shortcut`], for an overload that has been declared and takes no settings.
    pub(crate) fn shortcut(&mut self, name: &str, parameters: &[Type], shortcut: Shortcut) {
        let named = self.functions.iter_mut().filter(|function| function.name == name);
        let overloads = named.flat_map(|function| &mut function.overloads);
        for overload in overloads.filter(|overload| overload.parameters == parameters && overload.settings.is_empty()) {
            let plain = overload.clone();
            let prepare = Box::new(move |call: &Call| -> Result<Kernel> {
                let plain = (plain.prepare)(call)?;
                Ok(hastened(move |task| plain(task), shortcut))
            });
            *overload = Arc::new(Overload { prepare, ..**overload });
        }
    }

    /// Starts the function `name`. `about` is its line in the reference, and says what null gives if that is not null.
    pub fn function(&mut self, name: &'static str, about: &'static str) -> Declaration<'_> {
        if self.wanted.is_some_and(|wanted| wanted != name) {
            return Declaration { function: None, volatile: false };
        }
        let entry = Entry { name, about, family: self.family, ..Entry::default() };
        self.functions.push(Function { name, overloads: Vec::new(), entry });
        Declaration { function: self.functions.last_mut(), volatile: false }
    }
}

/// What is known of one call of a function before its rows come.
pub struct Call<'a> {
    pub(crate) settings: &'a [Value],
    pub(crate) fields: &'a [Field],
    pub(crate) host: &'a Arc<dyn Host>,
    pub(crate) asked_for_host: Cell<bool>,
}

impl Call<'_> {
    /// The setting at `index` among the settings. It has its declared type, and is not null.
    pub fn setting(&self, index: usize) -> &Value {
        &self.settings[index]
    }

    /// A setting that was declared a String.
    pub fn text(&self, index: usize) -> &str {
        match self.setting(index) {
            Value::String(text) => text,
            _ => panic!("the setting was not declared a String"),
        }
    }

    /// A setting that was declared an Integer.
    pub fn integer(&self, index: usize) -> i64 {
        match self.setting(index) {
            Value::Integer(value) => *value,
            _ => panic!("the setting was not declared an Integer"),
        }
    }

    /// The argument at `index` as a field of its parameter's type: with its name, format and sort marks if the script
    /// passes a field as it is, and otherwise with none.
    pub fn field(&self, index: usize) -> &Field {
        &self.fields[index]
    }

    /// The run's variables, paths and log. A function that asks for it is prepared anew when the step starts.
    pub fn host(&self) -> Arc<dyn Host> {
        self.asked_for_host.set(true);
        self.host.clone()
    }
}
