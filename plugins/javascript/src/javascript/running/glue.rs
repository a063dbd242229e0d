//! The JavaScript that hands a row to the script and takes its results, written for the fields of one step.
//!
//! It gives two functions. The first takes the values that cross. The second gives `trans_Status`, and then the value
//! of each column that the step makes. A script with state runs between them, as global code. One without is made part
//! of the first, which then gives the results itself: its variables are then local, and need no look-up by name.

use samovar_plugin_api::{Field, Type};
use serde_json::json;

use super::{Program, STATUS};

/// The argument of `step.js`.
pub fn description(program: &Program, copy: usize) -> String {
    let field = |Field { name, kind, format, .. }: &Field| {
        let (length, precision) = (format.length, format.precision);
        json!({ "name": name, "type": kind.name(), "length": length, "precision": precision, "mask": format.mask })
    };
    let input: Vec<_> = program.input.iter().map(field).collect();
    let output: Vec<_> = program.layout.iter().map(|output| field(&output.field)).collect();
    let tabs = program.scripts.tabs.iter().map(|(name, tab)| (name.clone(), json!(tab.code)));
    json!({ "input": input, "output": output, "copy": copy, "tabs": serde_json::Map::from_iter(tabs) }).to_string()
}

/// A function from the library's kit to those two. The script's lines keep their numbers.
pub fn code(program: &Program) -> String {
    let main = &program.scripts.main;
    let locals = main.globals.as_ref().filter(|_| program.state.is_none());
    let is_local = |name: &str| locals.is_some_and(|globals| globals.named.contains(name));
    let variable = |name: &str| if is_local(name) { name.to_owned() } else { format!("$global[{}]", json!(name)) };
    let list =
        |prefix: &str| (0..program.crossing.len()).map(|at| format!("{prefix}{at}")).collect::<Vec<_>>().join(",");

    let mut enter = String::new();
    for (at, (column, _)) in program.crossing.iter().enumerate() {
        if column.field.kind.is_instant() {
            enter += &format!("if ($_{at} !== null) $_{at} = new $Date($_{at});");
        }
        if program.is_compatible {
            let (name, kind) = (json!(column.field.name), column.field.kind.name());
            enter += &format!("$value{at} = new $Value({name}, '{kind}', $_{at}, $input[{}]);", column.index);
        }
    }
    let (given, values) = (list("$_"), list("$value"));
    if program.keeps_given() {
        enter += &format!("$kit.given = [{given}];");
    }
    if program.has_row {
        let row = if program.is_compatible { format!("$kit.compatibleRow([{values}])") } else { "$kit.row".into() };
        enter += &format!("$kit.row = [{given}]; {} = {row};", variable("row"));
    }
    for (at, (column, _)) in program.crossing.iter().enumerate().filter(|(_, (_, is_variable))| *is_variable) {
        let source = if program.is_compatible { "$value" } else { "$_" };
        enter += &format!("{} = {source}{at};", variable(&column.field.name));
    }

    // A local that the script only reads would be an error to read here.
    let result =
        |name: &str| match is_local(name) && !main.assigns(name) && !program.input.iter().any(|it| it.name == name) {
            true => "void 0".to_owned(),
            false => variable(name),
        };
    let mut results = vec![match locals {
        Some(_) if main.assigns(STATUS) => format!("{STATUS} | 0"),
        Some(_) => "0".to_owned(),
        None => format!("'{STATUS}' in $global ? $global.{STATUS} | 0 : null"),
    }];
    results.extend(program.made.iter().map(|made| match (&made.variable, made.given.unwrap_or_default()) {
        (Some(name), _) => result(name),
        (None, at) if program.is_compatible => {
            format!("$value{at}.$plain('{}')", program.layout[made.index].field.kind.name())
        }
        (None, at) => format!("$kit.row[{at}]"),
    }));
    let leave = format!("return [{}];", results.join(","));

    let declared = if values.is_empty() { String::new() } else { format!("var {values};") };
    let head = format!(
        "(function ($kit) {{ var $global = globalThis, $Date = $kit.JavaDate, $Value = $kit.Value, \
         $input = $kit.step.input; {declared} return ["
    );
    let Some(globals) = locals else {
        return format!("{head} function ({given}) {{ {enter} }}, function () {{ {leave} }}]; }})");
    };
    let fields = program.crossing.iter().map(|(column, _)| column.field.name.as_str());
    let own = globals.written.iter().map(String::as_str).chain(fields).chain(program.has_row.then_some("row"));
    let own: String = own.filter(|name| is_local(name)).map(|name| format!("var {name};")).collect();
    format!("{head} function ({given}) {{ {own} {enter} {}\n; {leave} }}]; }})", main.code)
}

/// Whether JavaScript may hold less than the field does, so that a value which comes back unchanged is taken from the
/// input.
pub fn is_lossy(kind: Type) -> bool {
    matches!(kind, Type::BigNumber | Type::Timestamp)
}
