//! The step types, job entries and database drivers that a process knows, from built-in plugins and from shared libraries.

mod library;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use samovar_plugin_api::database::Driver;
use samovar_plugin_api::entry::EntryType;
use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Error, Plugin, Result, StepType};

pub use library::Library;

use crate::job::model::Entry;
use crate::model::Step;
use crate::schema::Schema;

#[derive(Default)]
pub struct Registry {
    steps: BTreeMap<String, Arc<dyn StepType>>,
    entries: BTreeMap<String, Arc<dyn EntryType>>,
    drivers: Vec<Arc<dyn Driver>>,
    /// Each name that only one plugin may have, with that plugin as messages speak of it.
    owners: HashMap<Claim, Arc<str>>,
    /// Where each of those names comes from, unless it is built in.
    libraries: HashMap<Claim, PathBuf>,
    /// Those that were asked for so far, since they are dear to build.
    schemas: Mutex<HashMap<Claim, Arc<Schema>>>,
}

/// What kind of thing is named, and its name.
type Claim = (&'static str, String);

impl Registry {
    /// Adds a built-in plugin.
    pub fn add(&mut self, plugin: Plugin) -> Result<()> {
        self.insert(&plugin, format!("the built-in plugin `{}`", plugin.name).into())
    }

    /// Adds all that the library offers, or nothing if one of its names is taken.
    pub fn add_library(&mut self, Library { path, plugin }: &Library) -> Result<()> {
        let owner = format!("the plugin `{}` in {}", plugin.name, path.display());
        self.insert(plugin, owner.into()).map_err(|cause| library::cannot_load(path, cause))?;
        self.libraries.extend(claims(plugin).into_iter().map(|claim| (claim, path.clone())));
        Ok(())
    }

    fn insert(&mut self, plugin: &Plugin, owner: Arc<str>) -> Result<()> {
        let mut claimed = HashMap::new();
        for (kind, name) in claims(plugin) {
            // Kettle's step ids match in any letter case.
            let claim = (kind, name.to_ascii_lowercase());
            if let Some(other) = self.owners.get(&claim) {
                let message = format!("`{}` has a {kind} `{name}`, and so has {other}", plugin.name);
                return Err(Error::new(message).with_help(format!("rename the {kind}, or leave one of them out")));
            }
            if claimed.insert(claim, owner.clone()).is_some() {
                return Err(Error::new(format!("`{}` has the {kind} `{name}` twice", plugin.name)));
            }
        }
        self.owners.extend(claimed);
        self.steps.extend(plugin.steps.iter().map(|step| (step.descriptor().name.clone(), step.clone())));
        self.entries.extend(plugin.entries.iter().map(|entry| (entry.descriptor().name.clone(), entry.clone())));
        self.drivers.extend_from_slice(&plugin.drivers);
        Ok(())
    }

    /// In the order of their names.
    pub fn steps(&self) -> impl Iterator<Item = &Arc<dyn StepType>> {
        self.steps.values()
    }

    pub fn step(&self, name: &str) -> Result<&Arc<dyn StepType>> {
        self.steps.get(name).ok_or_else(|| {
            let error = Error::new(format!("there is no step type `{name}`")).with_key("type");
            let close = samovar_plugin_api::closest(name, self.steps.keys().map(String::as_str));
            match close.or_else(|| Some(&self.kettle_step(name)?.descriptor().name)) {
                Some(close) => error.with_help(format!("did you mean `{close}`?")),
                None => error.with_help("`samovar steps` lists the types, and --plugins adds more"),
            }
        })
    }

    /// The schema of the whole table of a step of this type.
    pub fn step_schema(&self, name: &str) -> Result<Arc<Schema>> {
        self.kept(("step", name.to_owned()), || Schema::of_step(self.step(name)?.as_ref(), &Schema::kept::<Step>()))
    }

    /// The schema of the whole table of a job entry of this type.
    pub fn entry_schema(&self, name: &str) -> Result<Arc<Schema>> {
        let build = || Schema::of_entry(self.entry(name)?.as_ref(), &Schema::kept::<Entry>());
        self.kept(("job entry", name.to_owned()), build)
    }

    fn kept(&self, claim: Claim, build: impl FnOnce() -> Result<Schema>) -> Result<Arc<Schema>> {
        let known = self.schemas.lock().get(&claim).cloned();
        known
            .map_or_else(|| build().map(|schema| self.schemas.lock().entry(claim).or_insert(schema.into()).clone()), Ok)
    }

    /// The shared library that a type of step comes from, unless it is built in.
    pub fn library(&self, step_type: &str) -> Option<&Path> {
        self.libraries.get(&("step", step_type.to_owned())).map(PathBuf::as_path)
    }

    /// As [`library`](Self::library), for a type of job entry.
    pub fn entry_library(&self, entry_type: &str) -> Option<&Path> {
        self.libraries.get(&("job entry", entry_type.to_owned())).map(PathBuf::as_path)
    }

    /// As [`library`](Self::library), for the database driver of a URL's scheme.
    pub fn driver_library(&self, scheme: &str) -> Option<&Path> {
        self.libraries.get(&("database driver", scheme.to_owned())).map(PathBuf::as_path)
    }

    /// The type that stands in for a Kettle step: one that claims its id with its flags, or else the bare id.
    pub fn step_for(&self, element: &Element) -> Option<&Arc<dyn StepType>> {
        let id = element.text("type")?;
        let fits = |claim: &String| {
            let Some((_, flags)) = claim.split_once(' ').filter(|(known, _)| known.eq_ignore_ascii_case(id)) else {
                return false;
            };
            let words: Vec<&str> = flags.split_whitespace().collect();
            words.chunks(2).all(|pair| matches!(pair, [word, flag] if element.flag(flag) == (*word == "with")))
        };
        self.steps().find(|step| step.descriptor().kettle.iter().any(fits)).or_else(|| self.kettle_step(id))
    }

    fn kettle_step(&self, id: &str) -> Option<&Arc<dyn StepType>> {
        self.steps().find(|step| step.descriptor().kettle.iter().any(|known| known.eq_ignore_ascii_case(id)))
    }

    /// In the order of their names.
    pub fn entries(&self) -> impl Iterator<Item = &Arc<dyn EntryType>> {
        self.entries.values()
    }

    pub fn entry(&self, name: &str) -> Result<&Arc<dyn EntryType>> {
        self.entries.get(name).ok_or_else(|| {
            let error = Error::new(format!("there is no entry type `{name}`")).with_key("type");
            let meant = self.kettle_entry(name).map_or(name, |entry| &entry.descriptor().name);
            error.suggesting(meant, "types", self.entries.keys().map(String::as_str))
        })
    }

    pub fn kettle_entry(&self, id: &str) -> Option<&Arc<dyn EntryType>> {
        self.entries().find(|entry| entry.descriptor().kettle.iter().any(|known| known.eq_ignore_ascii_case(id)))
    }

    pub fn drivers(&self) -> &[Arc<dyn Driver>] {
        &self.drivers
    }
}

/// The names by which pipelines reach the parts of a plugin.
fn claims(plugin: &Plugin) -> Vec<Claim> {
    let mut claims = Vec::new();
    for descriptor in plugin.steps.iter().map(|step| step.descriptor()) {
        claims.push(("step", descriptor.name.clone()));
        claims.extend(descriptor.kettle.iter().map(|id| ("Kettle step id", id.clone())));
    }
    for descriptor in plugin.entries.iter().map(|entry| entry.descriptor()) {
        claims.push(("job entry", descriptor.name.clone()));
        claims.extend(descriptor.kettle.iter().map(|id| ("Kettle entry id", id.clone())));
    }
    claims.extend(plugin.drivers.iter().flat_map(|driver| driver.schemes()).map(|scheme| ("database driver", scheme)));
    claims
}
