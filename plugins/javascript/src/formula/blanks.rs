//! How null spreads. In a formula it makes all that is computed from it null. Rhai's arithmetic and most of its functions
//! do the same, but a comparison or an `if` does not, so there the fields are tested first, once and in front.

use super::value::{Kind, Value};
use crate::rhai::Code;

/// When a value is null.
#[derive(Clone, Debug, Default)]
pub struct Blanks {
    /// Tests that must be made, in order, before the code runs. If one holds, the value is null.
    pub guards: Vec<Code>,
    /// Tests that need not be made, since the code gives null by itself if one holds.
    pub gaps: Vec<Code>,
    /// The code may also give null when no test holds.
    pub is_open: bool,
}

impl Blanks {
    pub fn is_possible(&self) -> bool {
        self.is_open || self.tests().next().is_some()
    }

    pub fn tests(&self) -> impl Iterator<Item = &Code> {
        self.guards.iter().chain(self.gaps.iter().filter(|gap| !self.guards.contains(gap)))
    }

    pub fn add(&mut self, more: Self) {
        for (known, more) in [(&mut self.guards, more.guards), (&mut self.gaps, more.gaps)] {
            let new: Vec<Code> = more.into_iter().filter(|test| !known.contains(test)).collect();
            known.extend(new);
        }
        self.is_open |= more.is_open;
    }
}

pub fn any<'a>(tests: impl IntoIterator<Item = &'a Code>) -> Option<Code> {
    tests.into_iter().cloned().reduce(|either, or| either.infix("||", or))
}

/// An empty text is not null in a formula.
pub fn null_test(code: Code, kind: Kind) -> Code {
    if kind == Kind::Text { code.through("java_is_null") } else { code.infix("==", Code::null()) }
}

/// What `make` computes from `values`, if it gives null for a null.
pub fn spreading<const N: usize>(values: [Value; N], kind: Kind, make: impl FnOnce([Code; N]) -> Code) -> Value {
    let is_inexact = kind == Kind::Decimal && values.iter().any(|value| value.is_inexact);
    let mut blanks = Blanks::default();
    let codes = values.map(|value| {
        blanks.add(value.blanks);
        value.code
    });
    Value { blanks, is_inexact, ..Value::new(make(codes), kind) }
}

/// What `make` computes from `values`, if it must not be given a null.
pub fn guarded<const N: usize>(values: [Value; N], kind: Kind, make: impl FnOnce([Code; N]) -> Code) -> Value {
    let (mut names, mut held) = (('a'..).map(|letter| format!("__{letter}")), Vec::new());
    let values = values.map(|value| match names.next().filter(|_| value.blanks.is_open) {
        Some(name) => {
            let (variable, holder) = value.held_as(name);
            held.extend(holder);
            variable
        }
        None => value,
    });
    let mut result = spreading(values, kind, make);
    result.blanks = Blanks { guards: result.blanks.tests().cloned().collect(), ..Blanks::default() };
    held.into_iter().rev().fold(result, |body, holder| body.within(Some(holder)))
}

/// A local variable and its value.
pub struct Holder(String, Code);

impl Value {
    /// With its guards in its code.
    pub fn settled(mut self) -> Self {
        if let Some(is_null) = any(&self.blanks.guards) {
            (self.code, self.shortcut) = (is_null.choose(Code::null(), self.code), None);
            self.blanks = Blanks { guards: Vec::new(), gaps: self.blanks.tests().cloned().collect(), ..self.blanks };
        }
        self
    }

    /// Whether it is null. `None` if it never is.
    pub fn is_blank(&self) -> Option<Code> {
        match self.kind {
            Kind::Null => Some(Code::atom(true)),
            kind if self.blanks.is_open => any(self.blanks.guards.iter().chain([&null_test(self.code.clone(), kind)])),
            _ => any(self.blanks.tests()),
        }
    }

    /// A form of it that can be written many times. What is made of that must then go [`within`](Self::within) the holder.
    pub fn held_as(self, name: String) -> (Self, Option<Holder>) {
        if self.code.is_atom() && !self.blanks.is_open {
            return (self, None);
        }
        let code = Code::atom(&name);
        let gaps = Vec::from_iter(self.blanks.is_possible().then(|| null_test(code.clone(), self.kind)));
        let variable = Self { blanks: Blanks { gaps, ..Blanks::default() }, ..Self::new(code, self.kind) };
        (Self { is_inexact: self.is_inexact, ..variable }, Some(Holder(name, self.settled().code)))
    }

    pub fn within(self, holder: Option<Holder>) -> Self {
        let Some(Holder(name, value)) = holder else { return self };
        let body = self.settled();
        let blanks = Blanks { is_open: body.blanks.is_possible(), ..Blanks::default() };
        Self { code: value.named_in(&name, body.code), blanks, shortcut: None, ..body }
    }
}
