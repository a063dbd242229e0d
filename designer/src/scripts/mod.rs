//! What the editors of scripts ask: which functions there are, and how other languages are said in Rhai.

mod translation;

use samovar_designer_api::{self as api, EquivalentStep, GetEquivalent, GetFunctions, ScriptFunction};
use samovar_engine::apart;
use samovar_engine::schema::Schema;
use samovar_expr::library::{Counterpart, Entry, reference};
use samovar_plugin_api::{Error, Field, Input, Result, parse_config};
use serde_json::{Value, json};

use crate::Workspace;
use crate::routes::Routes;

pub fn serve(routes: &mut Routes) {
    routes.add(|_, GetFunctions {}| Ok(functions()));
    routes.add(|workspace, request| Ok(translation::translate(&workspace.registry, &request)?));
    routes.add(|workspace, request| Ok(equivalent(workspace, request)?));
}

fn functions() -> Vec<ScriptFunction> {
    let mut entries = reference();
    entries.chunk_by_mut(|a, b| a.family == b.family).for_each(|family| family.sort_by_key(|entry| entry.name));
    entries.into_iter().map(function).collect()
}

fn function(entry: Entry) -> ScriptFunction {
    let known_as = entry.counterparts.iter().map(Counterpart::name).chain(entry.known_as.split_whitespace());
    ScriptFunction {
        name: entry.name.to_owned(),
        group: entry.family.to_owned(),
        about: entry.about.to_owned(),
        examples: entry.examples.iter().map(|it| (it.expression.to_owned(), it.result.to_owned())).collect(),
        known_as: known_as.map(str::to_owned).collect(),
        forms: entry.overloads,
    }
}

fn equivalent(workspace: &Workspace, request: GetEquivalent) -> Result<EquivalentStep> {
    let (registry, mut options) = (&workspace.registry, request.options);
    let step = registry.step(&request.r#type)?;
    let plan = step.plan(&options.clone().into(), vec![input(&request.fields)?], apart::host(registry)?)?;
    let mut equivalent = plan.outline.equivalent.ok_or_else(|| {
        Error::new("no step in Rhai is quite the same as this one")
            .with_help("it may use variables, or replace a field that has a length or a precision")
    })?;
    let (old, new) = (step.schema()?, Schema(registry.step(&equivalent.step_type)?.schema()?));
    new.shorten(&mut equivalent.config);
    new.spell_out(&mut equivalent.config);
    options.retain(|key, _| old["properties"].get(key).is_none());
    if let Value::Object(config) = equivalent.config {
        options.extend(config);
    }
    Ok(EquivalentStep { r#type: equivalent.step_type, options })
}

fn input(fields: &[api::Field]) -> Result<Input> {
    let field =
        |it: &api::Field| parse_config::<Field>(&json!({ "name": it.name, "type": it.r#type, "format": it.format }));
    Ok(Input { fields: fields.iter().map(field).collect::<Result<_>>()?, ..Input::default() })
}
