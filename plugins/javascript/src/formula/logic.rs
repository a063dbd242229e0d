//! The functions of formulas that choose and test. Most of them see a null or an error, or leave an argument uncomputed.

use std::ops::RangeInclusive;

use samovar_plugin_api::{Result, Type};

use super::arguments::{Arguments, Function, MANY};
use super::blanks::{Blanks, any, guarded, null_test};
use super::operators::compared;
use super::syntax::{Node, Term};
use super::translator::Translator;
use super::value::Kind::{self, Boolean};
use super::value::Value;
use crate::rhai::Code;

/// How long a test may be that is written a second time, in a guard.
const SHORT: usize = 200;

pub const FUNCTIONS: &[Function] = &[
    Function("EQUALS", 2..=2, |it| compared(it.any(), "=", it.any())),
    Function("ERROR", 1..=2, |it| Ok(guarded([it.text()?], Kind::Null, |why| Code::call("reject", why)))),
    Function("FALSE", 0..=0, |_| Ok(truth(false))),
    Function("IN", 2..=MANY, among),
    Function("ISLOGICAL", 1..=1, |it| Ok(is(it.any(), |kind| kind == Boolean))),
    Function("ISNUMBER", 1..=1, |it| Ok(is(it.any(), Kind::is_numeric))),
    Function("NA", 0..=0, |_| Ok(Value::null())),
    Function("NOT", 1..=1, |it| Ok(guarded([it.any().logical()], Boolean, |[test]| test.negated()))),
    Function("NULL", 0..=0, |_| Ok(Value::null())),
    Function("TRUE", 0..=0, |_| Ok(truth(true))),
    Function("XOR", 1..=MANY, |it| {
        Ok(it.rest().into_iter().map(Value::logical).reduce(differ).unwrap_or_else(Value::null))
    }),
];

/// Those that translate their arguments themselves.
pub const LAZY: [(&str, RangeInclusive<usize>); 11] = [
    ("AND", 1..=MANY),
    ("CHOOSE", 2..=MANY),
    ("IF", 2..=3),
    ("IFNA", 2..=2),
    ("ISBLANK", 1..=1),
    ("ISERR", 1..=1),
    ("ISERROR", 1..=1),
    ("ISNA", 1..=1),
    ("ISNONTEXT", 1..=1),
    ("ISTEXT", 1..=1),
    ("OR", 1..=MANY),
];

/// Translates `node` if it is a call that gives one of its arguments.
pub fn branching(translator: &mut Translator, node: &Node, to: Option<Type>) -> Result<Option<Value>> {
    let Term::Call(name) = &node.term else { return Ok(None) };
    if let Some((_, counts)) = LAZY.iter().find(|(lazy, _)| lazy == name) {
        Arguments::check(name, counts, node.operands.len())?;
    }
    Ok(Some(match (name.as_str(), &node.operands[..]) {
        ("IF", [condition, yes, no @ ..]) => {
            let test = translator.value(condition)?.logical();
            let yes = assuming(translator, &test, (condition, true), yes, to)?;
            let no = match no.first().filter(|no| no.term != Term::Nothing) {
                Some(no) => assuming(translator, &test, (condition, false), no, to)?,
                None => to.into_iter().try_fold(truth(false), Value::delivered)?,
            };
            choice(test, yes, no)?
        }
        ("IFNA", [value, otherwise]) => {
            let (value, otherwise) = alike(translator.result(value, to)?, translator.result(otherwise, to)?)?;
            let (value, otherwise) = (value.settled(), otherwise.settled());
            let is_inexact = value.is_inexact || otherwise.is_inexact;
            let blanks = Blanks { is_open: otherwise.blanks.is_possible(), ..Blanks::default() };
            Value { blanks, is_inexact, ..Value::new(value.code.infix("??", otherwise.code), otherwise.kind) }
        }
        ("CHOOSE", [index, options @ ..]) => {
            let (index, holder) = translator.value(index)?.whole().held_as("__it".to_owned());
            let none = Code::call("reject", [Code::text("there is no such choice"), index.code.clone()]);
            let mut chosen = Value::new(none, Kind::Null);
            for (number, option) in options.iter().enumerate().rev() {
                let test = Value::new(index.code.clone().infix("==", Code::atom(number + 1)), Boolean);
                chosen = choice(test, translator.result(option, to)?, chosen)?;
            }
            given(index, chosen).within(holder)
        }
        _ => return Ok(None),
    }))
}

/// Translates a call if it is one of the other lazy ones, which give true or false.
pub fn test(translator: &mut Translator, name: &str, operands: &[Node]) -> Result<Option<Value>> {
    let holds = |test: Option<Code>| test.map_or(truth(false), |test| Value::new(test, Boolean));
    Ok(Some(match (name, operands) {
        ("AND" | "OR", [first, rest @ ..]) => {
            let (goes_on, known) = (name == "AND", translator.present.len());
            let (mut test, mut last) = (translator.value(first)?.logical(), first);
            for node in rest {
                translator.present.extend(test.blanks.tests().cloned());
                note_present(translator, last, goes_on);
                (test, last) = (connected(test, goes_on, translator.value(node)?.logical())?, node);
            }
            translator.present.truncate(known);
            test
        }
        ("ISBLANK" | "ISNA", [value]) => holds(translator.value(value)?.is_blank()),
        ("ISERR" | "ISERROR", [node]) => holds(is_error(translator, node, name == "ISERROR")?),
        ("ISTEXT" | "ISNONTEXT", [value]) => {
            let value = translator.value(value)?;
            let is_text =
                if value.kind == Kind::Text { holds(value.is_blank()).code.negated() } else { Code::atom(false) };
            holds(Some(if name == "ISTEXT" { is_text } else { is_text.negated() }))
        }
        _ => return Ok(None),
    }))
}

fn truth(value: bool) -> Value {
    Value::new(Code::atom(value), Boolean)
}

fn is(value: Value, test: fn(Kind) -> bool) -> Value {
    let holds = test(value.kind);
    guarded([value], Boolean, |_| Code::atom(holds))
}

fn differ(a: Value, b: Value) -> Value {
    guarded([a, b], Boolean, |[a, b]| a.infix("!=", b))
}

fn among(it: &mut Arguments) -> Result<Value> {
    let (value, holder) = it.any().held_as("__it".to_owned());
    let present = Value { blanks: Blanks::default(), ..value.clone() };
    let first = compared(value, "=", it.any())?;
    let or = |found, option| connected(found, false, compared(present.clone(), "=", option)?);
    Ok(it.rest().into_iter().try_fold(first, or)?.within(holder))
}

/// Whether computing `node` fails, or, if that counts, gives null. Only the interpreter can catch an error, so the usual
/// cases are asked about instead.
fn is_error(translator: &mut Translator, node: &Node, counts_null: bool) -> Result<Option<Code>> {
    let value = translator.value(node)?;
    let fails = match (&node.term, &node.operands[..]) {
        (Term::Field(_) | Term::Text(_) | Term::Number(_), _) => return Ok(value.is_blank().filter(|_| counts_null)),
        (Term::Call(name), [part, text]) if name == "FIND" && [part, text].iter().all(|it| it.operands.is_empty()) => {
            let both = [translator.value(text)?.text()?.code, translator.value(part)?.text()?.code];
            Code::call("contains", both).negated()
        }
        _ => {
            let is_null = if counts_null { null_test(Code::atom("__it"), value.kind) } else { Code::atom(false) };
            let attempt = format!("let __it = {}; __failed = {is_null};", value.settled().code);
            let block = format!("{{ let __failed = true; try {{ {attempt} }} catch {{}} __failed }}");
            return Ok(Some(Code::atom(block).through("")));
        }
    };
    Ok(Some(match value.is_blank() {
        Some(is_null) if counts_null => is_null.infix("||", fails),
        Some(is_null) => is_null.negated().infix("&&", fails),
        None => fails,
    }))
}

/// Translates `node` for the rows in which `test`, which stands for `condition`, has the outcome.
fn assuming(
    translator: &mut Translator,
    test: &Value,
    (condition, outcome): (&Node, bool),
    node: &Node,
    to: Option<Type>,
) -> Result<Value> {
    let known = translator.present.len();
    translator.present.extend(test.blanks.tests().cloned());
    note_present(translator, condition, outcome);
    let value = translator.result(node, to);
    translator.present.truncate(known);
    value
}

fn note_present(translator: &mut Translator, condition: &Node, outcome: bool) {
    let Term::Call(name) = &condition.term else { return };
    match (name.as_str(), &condition.operands[..], outcome) {
        ("NOT", [inner], _) => note_present(translator, inner, !outcome),
        ("AND", all, true) | ("OR", all, false) => all.iter().for_each(|test| note_present(translator, test, outcome)),
        ("ISBLANK" | "ISNA", [Node { term: Term::Field(name), .. }], false) => {
            let tests = translator.field(name).map(|field| field.blanks.gaps);
            translator.present.extend(tests.unwrap_or_default());
        }
        _ => {}
    }
}

/// `first && then` or `first || then`. A null in `then` counts only if `first` leaves the question open.
fn connected(first: Value, is_and: bool, then: Value) -> Result<Value> {
    let operator = if is_and { "&&" } else { "||" };
    let is_null = any(then.blanks.tests());
    if then.blanks.is_open || (is_null.is_some() && (first.blanks.is_open || first.code.to_string().len() > SHORT)) {
        return if is_and { choice(first, then, truth(false)) } else { choice(first, truth(true), then) };
    }
    let is_reached = if is_and { first.code.clone() } else { first.code.clone().negated() };
    let mut both = guarded([first], Boolean, |[first]| first.infix(operator, then.code));
    both.blanks.guards.extend(is_null.map(|is_null| is_reached.infix("&&", is_null)));
    Ok(both)
}

fn choice(test: Value, yes: Value, no: Value) -> Result<Value> {
    let (yes, no) = alike(yes, no)?;
    let (yes, no) = (yes.settled(), no.settled());
    let is_open = yes.blanks.is_possible() || no.blanks.is_possible();
    let mut chosen = guarded([test], yes.kind, |[test]| test.choose(yes.code, no.code));
    chosen.blanks.is_open |= is_open;
    Ok(Value { is_inexact: yes.is_inexact || no.is_inexact, ..chosen })
}

/// `value`, or null if `needed` is.
fn given(needed: Value, mut value: Value) -> Value {
    value.blanks.guards.splice(0..0, needed.blanks.tests().cloned());
    value
}

/// Both as one kind, since Rhai's compiler wants one type for a value.
fn alike(a: Value, b: Value) -> Result<(Value, Value)> {
    Ok(match (a.kind, b.kind) {
        (Kind::Null, kind) => (Value { kind, ..a }, b),
        (kind, Kind::Null) => (a, Value { kind, ..b }),
        (one, other) if one == other => (a, b),
        (one, other) if one.is_date() && other.is_date() => (a.date(), b.date()),
        (Kind::Text, _) | (_, Kind::Text) => (a.text()?, b.text()?),
        _ => (a.decimal(), b.decimal()),
    })
}
