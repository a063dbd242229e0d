//! Reads Kettle's Mapping and SimpleMapping into the shortest form that says the same.

use samovar_plugin_api::job::Reference;
use samovar_plugin_api::prelude::*;

use super::{Argument, Mapping, NamedInput, NamedOutput, Renames};
use crate::executor::kettle_file;

pub fn read(step: &Element, wiring: &mut Wiring) -> Result<Mapping> {
    let param = |param: &Element| {
        Some((param.optional("variable")?, Argument::Text(param.optional("input").unwrap_or_default())))
    };
    let mut mapping = Mapping {
        file: Reference(kettle_file(step, "trans")?),
        params: step.all("mappings/parameters/variablemapping").filter_map(param).collect(),
        pass_variables: step.flag_or("mappings/parameters/inherit_all_vars", true),
        ..Mapping::default()
    };
    if step.child("mappings").is_none() && (step.child("input/connector").or(step.child("output/connector"))).is_some()
    {
        let error = Error::new("the step's <input> and <output> are in the format of Kettle 2, which is not supported");
        return Err(error.with_help("save the file with a later Kettle"));
    }
    // A SimpleMapping goes by its hops alone, whatever steps it names.
    let is_simple = step.text("type").is_some_and(|id| id.eq_ignore_ascii_case("SimpleMapping"));
    let inside = |stream: &Element, tag| stream.optional::<String>(tag).filter(|_| !is_simple);
    let outside = |stream: &Element, tag| inside(stream, tag).filter(|_| !stream.flag("main_path"));

    mapping.inputs = step.each("mappings/input/mapping", |stream| {
        let (name, from) = (inside(stream, "output_step"), outside(stream, "input_step"));
        Ok(NamedInput { name, from, rename: renames(stream)?, rename_back: stream.flag("rename_on_output") })
    })?;
    if let [NamedInput { name: None, from: None, rename, rename_back }] = &mut mapping.inputs[..] {
        (mapping.rename_back, mapping.rename_in) = (*rename_back && !rename.is_empty(), std::mem::take(rename));
        mapping.inputs.clear();
    }

    let mut streams: Vec<&Element> = step.all("mappings/output/mapping").collect();
    streams.sort_by_key(|stream| outside(stream, "output_step").is_some());
    for stream in streams {
        let (target, rename) = (outside(stream, "output_step"), renames(stream)?);
        let Some(name) = inside(stream, "input_step") else {
            mapping.rename_out.extend(rename);
            wiring.others_take_main = true;
            continue;
        };
        wiring.target(&name, target.as_deref());
        wiring.others_take_main |= target.is_none();
        let output = NamedOutput { name, rename };
        match mapping.outputs.iter().find(|known| known.name == output.name) {
            Some(known) if *known == output => {}
            Some(_) => return Err(Error::new(format!("the output `{}` is renamed in two ways", output.name))),
            None => mapping.outputs.push(output),
        }
    }
    Ok(mapping)
}

fn renames(stream: &Element) -> Result<Renames> {
    let mut renames = Renames::new();
    for connector in stream.all("connector") {
        let (Some(old), Some(new)) = (connector.text("parent"), connector.text("child")) else { continue };
        if renames.insert(old.to_owned(), new.to_owned()).is_some_and(|other| other != new) {
            return Err(Error::new("the field is given two new names").with_field(old));
        }
    }
    renames.retain(|old, new| old != new);
    Ok(renames)
}
