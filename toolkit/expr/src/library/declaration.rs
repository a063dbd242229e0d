//! What can be said of a function as it is declared.

use std::sync::Arc;

use samovar_plugin_api::{Result, Type};

use super::lift::{Kernel, Lift};
use super::{Call, Counterpart, Entry, Example, Function, Instead, Language, Overload, Shortcut, hastened};

/// Takes the overloads of one function, and what the reference says of it.
pub struct Declaration<'a> {
    pub(super) function: Option<&'a mut Function>,
    pub(super) volatile: bool,
}

impl Declaration<'_> {
    /// Adds an example, written as `expression => result`.
    pub fn example(self, example: &'static str) -> Self {
        self.note(|entry| {
            let (expression, result) = sides(example);
            entry.examples.push(Example { expression, result });
        })
    }

    /// Says that this stands for one of Kettle's JavaScript built-ins, as `its call => our expression`. In both, `s`, `t`
    /// and `u` are texts, `n` and `m` Integers, `x` and `y` Numbers, `b` and `c` Booleans, and `d` and `e` dates.
    pub fn kettle(self, calls: &'static str) -> Self {
        self.counterpart(Language::Kettle, calls)
    }

    /// As [`kettle`](Self::kettle), for a function of the Formula step.
    pub fn formula(self, calls: &'static str) -> Self {
        self.counterpart(Language::Formula, calls)
    }

    /// As [`kettle`](Self::kettle), for a method of Java or JavaScript.
    pub fn java(self, calls: &'static str) -> Self {
        self.counterpart(Language::Java, calls)
    }

    /// Gives the names, with spaces between them, that a user of SQL or of another language may look for it by.
    pub fn known_as(self, names: &'static str) -> Self {
        self.note(|entry| entry.known_as = names)
    }

    /// Notes a form that takes or gives an array or a map, such as `(Array, String) -> String`. The interpreter has it.
    pub(crate) fn interpreted(self, signature: &'static str) -> Self {
        self.note(|entry| {
            entry.interpreted = true;
            entry.overloads.push(signature.to_owned());
        })
    }

    fn counterpart(self, language: Language, calls: &'static str) -> Self {
        self.note(|entry| {
            let (call, expression) = sides(calls);
            entry.counterparts.push(Counterpart { language, call, instead: Instead::Rhai(expression) });
        })
    }

    fn note(mut self, write: impl FnOnce(&mut Entry)) -> Self {
        if let Some(function) = &mut self.function {
            write(&mut function.entry);
        }
        self
    }

    /// Says that the overloads after this must be called for each row, even with the same arguments, as for a random
    /// number or a line in the log.
    pub fn volatile(self) -> Self {
        Self { volatile: true, ..self }
    }

    /// Adds an overload.
    pub fn with<Shape, F: Lift<Shape>>(self, function: F) -> Self {
        self.with_shortcut(function, |_| false)
    }

    /// Adds an overload with a faster loop for the common case.
    pub(crate) fn with_shortcut<Shape, F: Lift<Shape>>(self, function: F, shortcut: Shortcut) -> Self {
        if self.function.is_none() {
            return self;
        }
        self.add(Overload::plain(F::PARAMETERS, F::RESULT, hastened(move |task| function.run(task), shortcut)))
    }

    /// Adds an overload that is prepared once for its last arguments, the `settings`, such as a pattern or a mask.
    /// `prepare` gives the function of the arguments before those. It is also the way to the host and to the formats
    /// of fields, for which `settings` may be empty.
    ///
    /// With constant settings an error is one of the plan. Settings that vary by row work too: the function is then
    /// prepared for each distinct value, and an error fails the row. A null setting makes the result null.
    pub fn prepared<Shape, F: Lift<Shape>>(
        self,
        settings: &'static [Type],
        prepare: impl Fn(&Call) -> Result<F> + Send + Sync + 'static,
    ) -> Self {
        if self.function.is_none() {
            return self;
        }
        let prepare = move |call: &Call| -> Result<Kernel> {
            let function = prepare(call)?;
            Ok(Arc::new(move |task| function.run(task)))
        };
        let prepare = Box::new(prepare);
        self.add(Overload { parameters: F::PARAMETERS, settings, result: F::RESULT, volatile: false, prepare })
    }

    fn add(mut self, overload: Overload) -> Self {
        if let Some(function) = &mut self.function {
            function.overloads.push(Arc::new(Overload { volatile: self.volatile, ..overload }));
        }
        self
    }
}

fn sides(text: &'static str) -> (&'static str, &'static str) {
    text.rsplit_once(" => ").expect("the declaration has two sides")
}
