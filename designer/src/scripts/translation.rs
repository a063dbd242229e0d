//! Turns pasted JavaScript and Java into Rhai.
//!
//! The translators belong to a plugin. So the text is dressed as the Kettle step that would hold it, and whichever type
//! stands in for that step is asked for its equivalent, as `convert` does.

use std::sync::Arc;

use indexmap::IndexSet;
use samovar_designer_api::{Translate, Translation};
use samovar_engine::{Registry, apart};
use samovar_expr::{Condition, Script};
use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Error, Host, Input, Planner, Result, Type};

/// The variable that an expression is assigned to, since those steps give only statements.
const RESULT: &str = "pasted_expression";
/// Each variable of a branch costs a translation of the whole text.
const MAX_RAISED: usize = 100;

struct Translator<'a> {
    registry: &'a Registry,
    input: Input,
    host: Arc<dyn Host>,
}

pub fn translate(registry: &Arc<Registry>, request: &Translate) -> Result<Vec<Translation>> {
    let translator = Translator { registry, input: super::input(&request.fields)?, host: apart::host(registry)? };
    let (text, is_condition) = (request.text.trim(), request.is_condition);
    if translator.is_rhai(text, is_condition) {
        return Ok(Vec::new());
    }
    let readings =
        [("JavaScript", translator.javascript(text, is_condition)), ("Java", translator.java(text, is_condition))];
    let translation = |(language, rhai): (&str, Result<String>)| Translation {
        language: language.to_owned(),
        refusal: rhai.as_ref().err().map(refusal),
        rhai: rhai.ok(),
    };
    Ok(readings.into_iter().map(translation).collect())
}

impl Translator<'_> {
    fn is_rhai(&self, text: &str, is_condition: bool) -> bool {
        let planner = || Planner::new(vec![self.input.clone()], self.host.clone());
        Script::new(text).compile(&mut planner()).is_ok()
            || is_condition && Condition::compile(&mut planner(), text).is_ok()
    }

    fn javascript(&self, text: &str, is_condition: bool) -> Result<String> {
        let bare = text.trim_end_matches(';');
        if is_condition {
            // Only a test may join values of any type with `&&` and `||`.
            let branch = self.script(&format!("if ({bare}\n) {{}}"))?;
            return between(&branch, "if ", " {\n}");
        }
        // An assignment is no expression to the translator, so what passes as one changes nothing.
        match self.script(&format!("var {RESULT} = ({bare}\n);")).and_then(|rhai| value_of(&rhai)) {
            Ok(expression) => Ok(expression + &text[bare.len()..]),
            Err(_) => self.statements(with_var(text)),
        }
    }

    /// In Rhai each top-level `let` makes a field. So a variable that every branch sets must be declared at the top,
    /// which the translator does once it is read afterwards, and one that the translator has made up must be none.
    fn statements(&self, mut script: String) -> Result<String> {
        let mut rhai = self.script(&script)?;
        let inner = rhai.lines().filter(|line| line.starts_with(' ')).filter_map(|line| declared(line.trim_start()));
        for name in inner.map(str::to_owned).collect::<IndexSet<_>>().into_iter().take(MAX_RAISED) {
            let reading = format!("{script}\n;var {RESULT} = {name};");
            if let Ok(raised) = self.script(&reading) {
                (script, rhai) = (reading, raised);
            }
        }
        let line = |line: &str| match declared(line) {
            Some(RESULT) => None,
            Some(name) if !script.contains(name) => Some(line.replacen("let", "const", 1)),
            _ => Some(line.to_owned()),
        };
        Ok(rhai.lines().filter_map(line).collect::<Vec<_>>().join("\n"))
    }

    /// Old scripts read fields through getters, such as `getString()`.
    fn script(&self, script: &str) -> Result<String> {
        let plan = |compatible| {
            self.rhai(&Element::of(
                "step",
                &[("type", "ScriptValueMod"), ("script", script), ("compatible", compatible)],
            ))
        };
        plan("N").or_else(|new| plan("Y").or(Err(new)))
    }

    fn java(&self, text: &str, is_condition: bool) -> Result<String> {
        let text = text.trim_end_matches(';');
        let of_type = |kind: Type| {
            let formula = [("field_name", RESULT), ("formula_string", text), ("value_type", kind.name())];
            let mut step = Element::of("step", &[("type", "Janino")]);
            step.children.push(Element::of("formula", &formula));
            value_of(&self.rhai(&step)?)
        };
        if is_condition {
            return of_type(Type::Boolean);
        }
        // The step wants to be told the type, and takes only the right one.
        Type::ALL
            .into_iter()
            .skip(1)
            .fold(of_type(Type::String), |found, kind| found.or_else(|first| of_type(kind).or(Err(first))))
    }

    /// The script of the step that is equivalent to Kettle's `step`.
    fn rhai(&self, step: &Element) -> Result<String> {
        let step_type = self.registry.step_for(step).ok_or_else(|| Error::new("no plugin reads this language"))?;
        let plan = step_type.plan(&step_type.map_kettle(step)?.config, vec![self.input.clone()], self.host.clone())?;
        let rhai =
            plan.outline.equivalent.and_then(|equivalent| Some(equivalent.config["script"].as_str()?.to_owned()));
        // A script that would run on QuickJS says why in a remark.
        let obstacle = plan.outline.remarks.iter().find_map(|remark| remark.split_once("keeps it from Rhai: "));
        rhai.ok_or_else(|| Error::new(obstacle.map_or("nothing in Rhai is quite the same", |(_, obstacle)| obstacle)))
    }
}

/// The variable of a line that starts with `let`.
fn declared(line: &str) -> Option<&str> {
    Some(line.strip_prefix("let ")?.split_once(" = ")?.0)
}

/// The expression that `script` assigns to [`RESULT`], in a block with the checks for null that come before that.
fn value_of(script: &str) -> Result<String> {
    let checks: usize =
        script.split_inclusive('\n').take_while(|line| line.starts_with("not_null(")).map(str::len).sum();
    let value = between(&script[checks..], &format!("let {RESULT} = "), ";")?;
    Ok(if checks == 0 { value } else { format!("{{ {}{value} }}", script[..checks].replace('\n', " ")) })
}

fn between(statement: &str, before: &str, after: &str) -> Result<String> {
    let value = statement.strip_prefix(before).and_then(|rest| rest.strip_suffix(after));
    value
        .filter(|value| !value.contains('\n'))
        .map(str::to_owned)
        .ok_or_else(|| Error::new("this is not one expression"))
}

/// Kettle's JavaScript is older than `let` and `const`, which outside any block mean what `var` does.
fn with_var(script: &str) -> String {
    let mut depth = 0;
    let line = |line: &str| {
        let rest = ["let ", "const "].iter().find_map(|word| line.trim_start().strip_prefix(word));
        let written = rest.filter(|_| depth == 0).map_or_else(|| line.to_owned(), |rest| format!("var {rest}"));
        depth += line.matches('{').count().cast_signed() - line.matches('}').count().cast_signed();
        written
    };
    script.split_inclusive('\n').map(line).collect()
}

/// The message with the start of the piece that it is about. Its help is for a whole step, and is left out.
fn refusal(error: &Error) -> String {
    let piece = error.excerpt.as_ref().and_then(|excerpt| excerpt.source.get(excerpt.span.clone())?.lines().next());
    match piece.filter(|piece| !piece.contains('`') && !error.message.contains(piece)) {
        Some(piece) => format!("{}, at `{}`", error.message, piece.chars().take(60).collect::<String>()),
        None => error.message.clone(),
    }
}
