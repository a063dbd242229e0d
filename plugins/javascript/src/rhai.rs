//! Writes Rhai expressions, with no more parentheses than they need.

use std::fmt;

use samovar_expr::{quote, variable};

/// What a getter that Java's and JavaScript's dates share gives.
pub fn date_part(getter: &str, date: Code) -> Option<Code> {
    let (function, shift) = match getter {
        "getYear" => ("year", -1900),
        "getMonth" => ("month", -1),
        "getDate" => ("day", 0),
        "getDay" => ("day_of_week", -1),
        "getHours" => ("hour", 0),
        "getMinutes" => ("minute", 0),
        "getSeconds" => ("second", 0),
        _ => return None,
    };
    Some(date.through(function).plus(shift))
}

/// How tightly an expression holds together, from the loosest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    /// An `if` or a block. `??` is put here too, since few readers know its place.
    Loose,
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Prefix,
    Call,
    /// A name or a literal, which costs nothing and cannot fail.
    Atom,
}

/// The source of one expression.
#[derive(Clone, Debug, PartialEq)]
pub struct Code {
    text: String,
    binding: Binding,
    /// For `a == b`: `a != b`.
    opposite: Option<String>,
    /// The variables that fail the row if they are null, whichever branches it takes.
    demanded: Vec<String>,
}

impl Code {
    fn new(text: String, binding: Binding) -> Self {
        Self { text, binding, opposite: None, demanded: Vec::new() }
    }

    fn demanding(self, demanded: Vec<String>) -> Self {
        Self { demanded, ..self }
    }

    pub fn demands(&self, field: &str) -> bool {
        self.demanded.contains(&variable(field))
    }

    /// The value itself. The row fails if it is null.
    pub fn not_null(mut self) -> Self {
        self.demanded.extend(self.is_atom().then(|| self.text.clone()));
        self.through("not_null")
    }

    /// A variable, a field or a literal.
    pub fn atom(text: impl ToString) -> Self {
        Self::new(text.to_string(), Binding::Atom)
    }

    pub fn field(name: &str) -> Self {
        Self::atom(variable(name))
    }

    pub fn null() -> Self {
        Self::atom("()")
    }

    pub fn text(text: &str) -> Self {
        Self::atom(quote(text))
    }

    pub fn number(value: f64) -> Self {
        match value {
            _ if value.is_finite() => Self::atom(format!("{value:?}")),
            _ if value.is_nan() => Self::number(0.0).infix("/", Self::number(0.0)),
            _ => Self::number(value.signum()).infix("/", Self::number(0.0)),
        }
    }

    pub fn call(function: &str, arguments: impl IntoIterator<Item = Code>) -> Self {
        let (arguments, demanded): (Vec<_>, Vec<_>) = arguments.into_iter().map(|it| (it.text, it.demanded)).unzip();
        Self::new(format!("{function}({})", arguments.join(", ")), Binding::Call).demanding(demanded.concat())
    }

    /// `function(self)`.
    pub fn through(self, function: &str) -> Self {
        Self::call(function, [self])
    }

    pub fn prefixed(self, operator: &str) -> Self {
        let demanded = self.demanded.clone();
        let operand = if self.text.starts_with('-') { format!("({self})") } else { self.within(Binding::Call) };
        Self::new(format!("{operator}{operand}"), Binding::Prefix).demanding(demanded)
    }

    /// `!self`, for a test that is never null.
    pub fn negated(self) -> Self {
        match self.opposite {
            Some(text) => Self::new(text, self.binding).demanding(self.demanded),
            None => self.prefixed("!"),
        }
    }

    pub fn infix(self, operator: &str, right: Code) -> Self {
        let (binding, least_left, least_right) = match operator {
            "??" => (Binding::Loose, Binding::Prefix, Binding::Prefix),
            "||" => (Binding::Or, Binding::Or, Binding::And),
            "&&" => (Binding::And, Binding::And, Binding::Comparison),
            "+" | "-" => (Binding::Sum, Binding::Sum, Binding::Product),
            "*" | "/" | "%" => (Binding::Product, Binding::Product, Binding::Prefix),
            _ => (Binding::Comparison, Binding::Sum, Binding::Sum),
        };
        let always_evaluated = if binding > Binding::And { &right.demanded[..] } else { &[] };
        let demanded = [&self.demanded[..], always_evaluated].concat();
        let (left, right) = (self.within(least_left), right.within(least_right));
        let opposite = (operator == "==").then(|| format!("{left} != {right}"));
        Self { text: format!("{left} {operator} {right}"), binding, opposite, demanded }
    }

    pub fn plus(self, count: i64) -> Self {
        if count == 0 { self } else { self.infix(if count < 0 { "-" } else { "+" }, Self::atom(count.abs())) }
    }

    /// `if self { yes } else { no }`.
    pub fn choose(self, yes: Code, no: Code) -> Self {
        let chained = no.binding == Binding::Loose && no.text.starts_with("if ");
        let no = if chained { no.text } else { format!("{{ {no} }}") };
        let demanded = self.demanded.clone();
        Self::new(format!("if {} {{ {yes} }} else {no}", self.operand()), Binding::Loose).demanding(demanded)
    }

    /// `body`, with `name` standing for `self`.
    pub fn named_in(self, name: &str, body: Code) -> Self {
        Self::new(format!("{{ let {name} = {self}; {body} }}"), Binding::Loose)
    }

    /// An Integer or a BigNumber as a Number.
    pub fn into_number(self) -> Self {
        self.as_integer().map_or_else(|| self.through("to_number"), |value| Self::number(value as f64))
    }

    /// Whether it is the literal of a text that is not empty, which Rhai's `==` never takes for null.
    pub fn is_filled_text(&self) -> bool {
        self.is_atom() && self.text.starts_with('"') && self.text.len() > 2
    }

    pub fn is_atom(&self) -> bool {
        self.binding == Binding::Atom
    }

    /// The value, if it is an Integer literal.
    pub fn as_integer(&self) -> Option<i64> {
        self.text.parse().ok()
    }

    /// The source as it can stand before a block or a `..`.
    pub fn operand(self) -> String {
        self.within(Binding::Or)
    }

    fn within(self, least: Binding) -> String {
        if self.binding < least { format!("({})", self.text) } else { self.text }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
