//! What the declarations say for people: the reference, and the way from a name that is known from elsewhere to ours.

use samovar_plugin_api::{Error, Type};

use super::Library;
use super::built_ins::WITHOUT_FUNCTION;
use crate::operators::TEXT_OF;

/// A function or operator of scripts.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    pub name: &'static str,
    /// The heading that it is listed under.
    pub family: &'static str,
    pub about: &'static str,
    /// Such as `(String, Integer) -> String`.
    pub overloads: Vec<String>,
    /// Only the interpreter has some of those.
    pub interpreted: bool,
    pub examples: Vec<Example>,
    pub counterparts: Vec<Counterpart>,
    /// Its names in SQL and other languages, with spaces between them.
    pub known_as: &'static str,
}

#[derive(Clone, Copy, Debug)]
pub struct Example {
    pub expression: &'static str,
    /// The plain text of the value: in quotes if it is text, and `()` for null.
    pub result: &'static str,
}

/// A language that Kettle's steps are scripted in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// The functions that Kettle adds to JavaScript.
    Kettle,
    Formula,
    /// What Java and JavaScript themselves have.
    Java,
}

/// What a Rhai script does in place of a call in another language.
#[derive(Clone, Copy, Debug)]
pub struct Counterpart {
    pub language: Language,
    /// Such as `lpad(s, t, n)`.
    pub call: &'static str,
    pub instead: Instead,
}

#[derive(Clone, Copy, Debug)]
pub enum Instead {
    /// An expression with the same variables.
    Rhai(&'static str),
    Advice(&'static str),
}

impl Counterpart {
    /// The function that is called, such as `lpad`.
    pub fn name(&self) -> &'static str {
        let path = self.call.split('(').next().unwrap_or_default();
        path.rsplit(['.', ' ']).next().unwrap_or_default()
    }
}

impl Entry {
    /// Whether `name`, in any letter case, is what another language calls this.
    pub fn is_known_as(&self, name: &str) -> bool {
        let names = self.counterparts.iter().map(Counterpart::name).chain(self.known_as.split(' '));
        names.into_iter().any(|known| known.eq_ignore_ascii_case(name))
    }
}

/// All functions and operators, family by family.
pub fn reference() -> Vec<Entry> {
    let functions = Library::of(None).functions.into_iter().filter(|function| function.entry.name != TEXT_OF);
    functions
        .map(|mut function| {
            let compiled = function.overloads.iter().map(|it| format!("{} -> {}", it.signature(), it.result));
            function.entry.overloads.splice(..0, compiled);
            function.entry
        })
        .collect()
}

/// All that Kettle's languages have, by name.
pub fn counterparts() -> Vec<Counterpart> {
    let declared = Library::of(None).functions.into_iter().flat_map(|function| function.entry.counterparts);
    let mut all: Vec<Counterpart> = declared.chain(WITHOUT_FUNCTION.iter().copied()).collect();
    all.sort_by_key(|counterpart| counterpart.name().to_lowercase());
    all
}

/// The error for a call that nothing takes, if `name` is ours with other arguments or is known from another language.
pub(crate) fn unknown_function(name: &str) -> Option<Error> {
    let entries = reference();
    if let Some(entry) = entries.iter().find(|entry| entry.name == name) {
        let forms: Vec<&str> = entry.overloads.iter().filter_map(|form| form.split(" -> ").next()).collect();
        let error = Error::new(format!("`{name}` does not take these arguments"));
        return Some(error.with_help(format!("it takes {}", forms.join(" or "))));
    }
    let ours = entries.iter().filter(|entry| entry.is_known_as(name)).map(|entry| format!("`{}`", entry.name));
    let question = match &ours.collect::<Vec<_>>()[..] {
        [] => None,
        [only] => Some(format!("did you mean {only}?")),
        [others @ .., last] => Some(format!("did you mean {} or {last}?", others.join(", "))),
    };
    let named = counterparts().into_iter().filter(|it| it.name().eq_ignore_ascii_case(name));
    let answer = named.min_by_key(|it| it.name() != name).map(|it| match it.instead {
        Instead::Rhai(expression) => format!("`{}` is `{expression}` here", it.call),
        Instead::Advice(advice) => format!("in place of `{}`: {advice}", it.call),
    });
    let help = question.into_iter().chain(answer).reduce(|question, answer| format!("{question} {answer}"))?;
    Some(Error::new(format!("there is no function `{name}`")).with_help(help))
}

/// What the compiler needs to know of a form of a function that only the interpreter has.
#[derive(Clone, Copy, Default)]
pub(crate) struct InterpretedForm {
    /// It is called on a text, and not on an array or a map.
    pub takes_text: bool,
    pub result: Option<Type>,
}

impl InterpretedForm {
    pub fn of(name: &str, arguments: usize) -> Option<Self> {
        let mut forms = Library::of(Some(name)).functions.into_iter().flat_map(|function| function.entry.overloads);
        let form = forms.find(|form| form.split(',').count() == arguments)?;
        let result = Type::ALL.into_iter().find(|kind| form.rsplit(' ').next() == Some(kind.name()));
        Some(Self { takes_text: form.starts_with("(String"), result })
    }
}
