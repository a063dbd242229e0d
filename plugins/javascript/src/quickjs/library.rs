//! What Kettle gives a script: its functions, and some of Java's classes.
//!
//! The files under `library/` say how each takes its arguments and what null gives. The work is done by the functions
//! of Rhai scripts, which `native` binds by name, so a script gives the same whichever way it runs.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::Duration;

use rquickjs::function::{Func, Rest};
use rquickjs::{Coerced, Ctx, Exception, Function, Object, Value as Js};
use samovar_expr::{Callable, Pattern};
use samovar_plugin_api::job::Scope;
use samovar_plugin_api::{Error, Host, LogLevel, Result};
use samovar_toolkit::values::{Value, parse_big_number, stored_text};

use super::crossing::{thrown, to_bytes, to_js, with_text};
use super::{Compiled, Limits, SHALLOW_STACK, Sandbox, Script, effects, rhino};

/// Each is a function of the object that `install` returns, and adds to it.
const PARTS: [(&str, &str); 5] = [
    ("rhino", include_str!("library/rhino.js")),
    ("kettle", include_str!("library/kettle.js")),
    ("java.lang", include_str!("library/java-lang.js")),
    ("java.text", include_str!("library/java-text.js")),
    ("java.util", include_str!("library/java-util.js")),
];

const MOST_ARGUMENTS: usize = 4;

const PACKAGES: [&str; 6] = ["Packages", "java", "javax", "org", "com", "sun"];
const E4X: [&str; 4] = ["XML", "XMLList", "Namespace", "QName"];
const REFUSED: [(&str, &str); 4] = [
    ("sendMail", "send it from a step or a job entry"),
    ("resolveIP", "a script does not reach the network"),
    ("JavaImporter", "name each class in full"),
    ("JavaAdapter", "write a plugin"),
];

/// Whether `script` calls a function that changes something outside the run.
pub fn has_effects(script: &Script) -> bool {
    effects::NAMES.iter().any(|name| script.mentions(name) && !script.assigns(name))
}

/// Whether `script` may set a variable of the run, by a function or by a method such as `_step_.setVariable`.
pub fn sets_variables(script: &Script) -> bool {
    ["setVariable", "setEnvironmentVar", "setProperty"].iter().any(|name| script.calls(name))
}

/// Sets the globals, and returns what the parts share. Only if `may_change` can a script change anything outside.
pub fn install<'js>(
    ctx: &Ctx<'js>,
    host: &Arc<dyn Host>,
    time: Duration,
    may_change: bool,
) -> rquickjs::Result<Object<'js>> {
    let kit = Object::new(ctx.clone())?;
    let [binds, reads, sets, logs] = std::array::from_fn(|_| host.clone());
    kit.set("native", Func::from(move |ctx, name: String, letters| native(ctx, &name, letters, &binds)))?;
    kit.set("variable", Func::from(move |name: String| reads.variable(&name)))?;
    let set =
        move |ctx: Ctx, name: String, value: String, scope: String| thrown(&ctx, set(&*sets, &name, &value, &scope));
    kit.set("setVariable", Func::from(set))?;
    let log = move |level: String, message: Coerced<String>| {
        logs.log(serde_json::from_value::<LogLevel>(level.into()).unwrap_or_default(), &message);
    };
    kit.set("log", Func::from(log))?;
    kit.set("pattern", Func::from(pattern))?;
    kit.set("adapt", Func::from(|ctx: Ctx, text: String| thrown(&ctx, Script::new("file", &text).map(|it| it.code))))?;
    kit.set("effects", effects::functions(ctx, host, time, may_change)?)?;
    add_parts(&kit)?;
    Ok(kit)
}

/// Switches on what would slow other scripts down.
pub fn adapt_to<'s>(kit: &Object, mut scripts: impl Iterator<Item = &'s Script>) -> rquickjs::Result<()> {
    if scripts.any(reads_last_match) { kit.get::<_, Function>("keepLastMatch")?.call(()) } else { Ok(()) }
}

pub fn reads_last_match(script: &Script) -> bool {
    script.text.contains("RegExp.$") || script.text.contains("RegExp.lastMatch")
}

fn add_parts(kit: &Object) -> rquickjs::Result<()> {
    PARTS.iter().try_for_each(|(name, code)| add_part(kit, name, code))
}

pub fn add_part<'js, T: rquickjs::FromJs<'js>>(kit: &Object<'js>, name: &str, code: &str) -> rquickjs::Result<T> {
    Compiled::new(kit.ctx(), name, code)?.run::<Function>()?.call((kit.clone(),))
}

/// Finds faults of syntax, and what a script names that is not provided. It runs none of the script. `is_own` tells
/// the names that hide a built-in, and `lacks` which methods an object of the caller's does not have.
pub fn check(script: &Script, is_own: impl Fn(&str) -> bool, lacks: impl Fn(&str) -> bool) -> Result<()> {
    let sandbox = Sandbox::new(Limits { time: Duration::MAX, mebibytes: 256, stack: SHALLOW_STACK }, || false)?;
    sandbox.with(script, |ctx| script.compile(ctx).map(drop))?;
    let root = |path: &str| path.split('.').next().unwrap_or_default().to_owned();
    let paths = script.globals.iter().flat_map(|globals| &globals.paths).filter(|(path, _)| !is_own(&root(path)));
    if paths.clone().any(|(path, _)| PACKAGES.contains(&&*root(path))) {
        sandbox.with(script, |ctx| add_parts(&ctx.eval("({ native: () => () => null, effects: {} })")?))?;
    }
    let mut errors = Vec::new();
    for (path, span) in paths {
        let error = match root(path).as_str() {
            root if E4X.contains(&root) => Some(rhino::no_e4x()),
            root if PACKAGES.contains(&root) => sandbox.with(script, |ctx| missing_in_java(ctx, path))?,
            root if let Some((_, help)) = REFUSED.iter().find(|(name, _)| *name == root) => {
                Some(Error::new(format!("`{root}` is not supported")).with_help(*help))
            }
            _ => lacks(path).then(|| Error::new(format!("`{path}` is not supported"))),
        };
        errors.extend(error.map(|error| script.blame(error, Some(span.clone()))));
    }
    errors.dedup_by(|a, b| a.message == b.message);
    Error::all(errors).map_or(Ok(()), Err)
}

fn missing_in_java(ctx: &Ctx, path: &str) -> rquickjs::Result<Option<Error>> {
    let (parts, mut owner) = (path.split('.').collect::<Vec<_>>(), ctx.globals());
    let class =
        parts.iter().skip(1).position(|part| part.starts_with(char::is_uppercase)).map_or(parts.len(), |at| at + 2);
    for (index, part) in parts.iter().enumerate() {
        let found: Js = owner.get(*part)?;
        if found.is_undefined() {
            let what = if index < class { "the Java class " } else { "" };
            let error = Error::new(format!("{what}`{}` is not supported", parts[..class.max(index + 1)].join(".")));
            return Ok(Some(error.with_help("Samovar runs no Java, and has only the most common classes built in")));
        }
        let Some(inner) = found.into_object() else { break };
        owner = inner;
    }
    Ok(None)
}

/// Kettle sets a variable as far up as there are callers.
fn set(host: &dyn Host, name: &str, value: &str, scope: &str) -> Result<()> {
    match scope {
        "s" => host.set_variable(name, value, Scope::Process),
        "r" => host.set_variable(name, value, Scope::Root),
        "g" => host.set_variable(name, value, Scope::Grandparent).or_else(|_| set(host, name, value, "p")),
        "p" => host.set_variable(name, value, Scope::Parent).or_else(|_| set(host, name, value, "here")),
        "here" => host.set_variable(name, value, Scope::Current),
        _ => Err(Error::new("the scope of a variable is `s`, `r`, `g` or `p`").with_value(scope)),
    }
}

/// The function `name` of Rhai scripts. It gives undefined if an argument is undefined, and BigNumbers as text.
///
/// `letters` has the type of each argument: `s` String, `i` Integer, `n` Number, `d` Date, `B` BigNumber, `b` Binary.
fn native<'js>(ctx: Ctx<'js>, name: &str, letters: String, host: &Arc<dyn Host>) -> rquickjs::Result<Function<'js>> {
    let callable = RefCell::new(Callable::new(name, host));
    Function::new(ctx, move |ctx: Ctx<'js>, Rest(given): Rest<Js<'js>>| {
        if given.is_empty() != letters.is_empty() {
            return Err(Exception::throw_type(&ctx, "the function has the wrong count of arguments"));
        } else if given.iter().any(Js::is_undefined) {
            return Ok(Js::new_undefined(ctx));
        }
        let mut arguments: [Value; MOST_ARGUMENTS] = Default::default();
        for ((value, letter), slot) in given.iter().zip(letters.bytes()).zip(&mut arguments) {
            *slot = argument(value, letter)?;
        }
        let count = given.len().min(letters.len()).min(MOST_ARGUMENTS);
        match thrown(&ctx, callable.borrow_mut().call(&mut arguments[..count]))? {
            Value::BigNumber(big) => to_js(&ctx, Value::String(stored_text(&big))),
            result => to_js(&ctx, result),
        }
    })
}

fn argument(value: &Js, letter: u8) -> rquickjs::Result<Value> {
    let number = || value.get::<Coerced<f64>>().map(|number| number.0);
    let wrong = |what: &str| Exception::throw_type(value.ctx(), &format!("the argument is not {what}"));
    match letter {
        _ if value.is_null() => Ok(Value::Null),
        b's' => with_text(value, |text| Value::String(text.to_owned())),
        b'i' => Ok(Value::Integer(number()? as i64)),
        b'n' => number().map(Value::Number),
        b'd' if value.is_string() || !number()?.is_finite() => Err(wrong("a date")),
        b'd' => Ok(Value::Date(number()? as i64)),
        b'B' => with_text(value, |text| parse_big_number(text).map(Value::BigNumber))?
            .map_or_else(|| Err(wrong("a number")), Ok),
        _ => to_bytes(value),
    }
}

/// A Java regular expression, as a function from a text to its matches. Each is the text before it, and its groups.
fn pattern<'js>(ctx: Ctx<'js>, source: String, is_whole: bool) -> rquickjs::Result<Function<'js>> {
    let pattern = thrown(&ctx, if is_whole { Pattern::whole(&source) } else { Pattern::new(&source) })?;
    let matches = move |text: &str| -> Result<Vec<Vec<Option<String>>>> {
        let mut end = 0;
        let described = |found: Result<std::ops::Range<usize>>| {
            let found = found?;
            let groups = pattern.groups_from(text, found.start)?.unwrap_or_default();
            let before = std::mem::replace(&mut end, found.end)..found.start;
            Ok([Some(before)].into_iter().chain(groups).map(|part| Some(text[part?].to_owned())).collect())
        };
        pattern.matches(text).map(described).collect()
    };
    Function::new(ctx, move |ctx: Ctx, text: Js| thrown(&ctx, with_text(&text, &matches)?))
}

#[cfg(test)]
mod tests {
    use samovar_plugin_api::testing::StepTest;

    use super::*;
    use crate::javascript::JavaScript;

    #[test]
    fn every_way_to_set_a_variable_is_seen() {
        let sets = |text| sets_variables(&Script::new("script", text).unwrap());
        assert!(sets("setVariable('a', 'b', 'r')") && sets("_step_.getTrans().setVariable('a', 'b')"));
        assert!(sets("setEnvironmentVar('a', 'b')") && sets("java.lang.System.setProperty('a', 'b')"));
        assert!(!sets("getVariable('a', 'b')"));
    }

    #[test]
    fn a_file_that_is_copied_onto_itself_keeps_its_content() {
        let test = StepTest::new::<JavaScript>(r#"script = "copyFile(name, 'a.txt', true);""#);
        test.given("name\na.txt\na.txt").given_file("a.txt", "tea").run().writes("a.txt", "tea");
    }

    #[test]
    fn a_format_cuts_a_text_to_its_precision() {
        let config = r#"
            script = "var short = java.lang.String.format('%.2s-%s', name, name);"
            outputs = [{ name = "short" }]"#;
        StepTest::new::<JavaScript>(config).given("name\nAssam").run().gives("name|short\nAssam|As-Assam");
    }
}
