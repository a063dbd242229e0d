//! The steps and entries that the project's file puts in the place of those of a Kettle file.

use std::path::Path;

use indexmap::IndexMap;
use samovar_plugin_api::kettle::Wiring;
use samovar_plugin_api::{Error, Result};
use serde_json::{Map, Value};

use super::{PROJECT_FILE, find};
use crate::load::{read, toml};
use crate::repository::PREFIX;
use crate::schema::Schema;

/// By the paths of files from the project's folder, and then by the names of steps or entries.
pub type Replace = IndexMap<String, IndexMap<String, Map<String, Value>>>;

/// Those for one file.
#[derive(Default)]
pub struct Replacements(IndexMap<String, Map<String, Value>>);

/// A step or an entry as the project's file has it.
pub struct Replacement {
    pub type_name: String,
    pub config: Map<String, Value>,
    pub wiring: Wiring,
}

impl Replacements {
    pub fn of(file: &Path) -> Result<Self> {
        let Some(project) = find(file)? else { return Ok(Self::default()) };
        let text = read(&project)?;
        if !text.contains("replace") {
            return Ok(Self::default());
        }
        let in_project = |error| Error::new(format!("{}: {error}", project.display()));
        let replace = toml::parse(&text).map_err(in_project)?.shift_remove("replace");
        let replace: Replace =
            replace.as_ref().map(samovar_plugin_api::parse_config).transpose().map_err(in_project)?.unwrap_or_default();
        let stored = file.to_str().and_then(|file| file.strip_prefix(PREFIX)).map(|path| path.trim_start_matches('/'));
        let real = file.canonicalize().ok();
        let is_meant = |named: &String| {
            stored == Some(named) || real.is_some() && project.with_file_name(named).canonicalize().ok() == real
        };
        Ok(Self(replace.into_iter().filter(|(named, _)| is_meant(named)).flat_map(|(_, parts)| parts).collect()))
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// Those that they name.
    pub fn connections(&self) -> impl Iterator<Item = &str> {
        self.0.values().filter_map(|config| config.get("connection")?.as_str())
    }

    /// Fails if one names no step or entry of the file. `part` is which of the two.
    pub fn check_names<'a>(&self, part: &str, names: impl Iterator<Item = &'a str> + Clone) -> Result<()> {
        let unknown = self.0.keys().filter(|replaced| names.clone().all(|name| name != *replaced)).map(|replaced| {
            let error =
                Error::new(format!("{PROJECT_FILE} replaces the {part} `{replaced}`, which the file does not have"));
            error.suggesting(replaced, "names", names.clone())
        });
        Error::all(unknown).map_or(Ok(()), Err)
    }

    /// `describe` gives the schema of a type, and the keys of its named inputs.
    pub fn get(
        &self,
        name: &str,
        describe: impl FnOnce(&str) -> Result<(Value, Vec<String>)>,
    ) -> Option<Result<Replacement>> {
        let blamed = |mut error: Error| {
            error.message = format!("its replacement in {PROJECT_FILE}: {}", error.message);
            error
        };
        let replaced = settle(self.0.get(name)?.clone(), describe);
        Some(replaced.map_err(|error| Error::all(error.split().into_iter().map(blamed)).expect("there was one")))
    }
}

fn settle(
    mut config: Map<String, Value>,
    describe: impl FnOnce(&str) -> Result<(Value, Vec<String>)>,
) -> Result<Replacement> {
    let Some(Value::String(type_name)) = config.shift_remove("type") else {
        return Err(Error::new("it has no `type`"));
    };
    let ((schema, inputs), mut wiring) = (describe(&type_name)?, Wiring::default());
    for key in inputs {
        wiring.input(&key, config.shift_remove(&key).as_ref().and_then(Value::as_str));
    }
    if let Some(targets) = config.shift_remove("targets") {
        wiring.targets.extend(samovar_plugin_api::parse_config::<IndexMap<String, String>>(&targets)?);
    }
    let (schema, mut options) = (Schema(schema), Value::Object(config));
    schema.spell_out(&mut options);
    Error::all(schema.faults(&options)).map_or(Ok(()), Err)?;
    Ok(Replacement { type_name, config: serde_json::from_value(options).map_err(Error::new)?, wiring })
}

/// An error for each that names no Kettle file.
pub fn faults<'a>(replace: &'a Replace, folder: &'a Path) -> impl Iterator<Item = Error> + 'a {
    replace.keys().filter(|named| named.ends_with(".toml") || !folder.join(named).is_file()).map(|named| {
        let error = Error::new(format!("`replace` names {named}, which is no Kettle file here"));
        error.with_key("replace").with_help(format!("write its path from the folder of {PROJECT_FILE}"))
    })
}
