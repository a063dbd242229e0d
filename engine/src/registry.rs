//! The step types and database drivers that a process knows, from built-in plugins and from shared libraries.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use libloading::Library;
use samovar_plugin_api::database::Driver;
use samovar_plugin_api::{Error, Plugin, Result, StepType, abi};

#[derive(Default)]
pub struct Registry {
    /// By type, with the name of the plugin that each came from.
    steps: BTreeMap<String, (Arc<dyn StepType>, String)>,
    drivers: Vec<Arc<dyn Driver>>,
}

impl Registry {
    pub fn add(&mut self, plugin: Plugin) -> Result<()> {
        for step in plugin.steps {
            let descriptor = step.descriptor();
            let claimed = descriptor.kettle.iter().find_map(|id| Some((id, self.kettle_step(id)?)));
            if let Some((id, other)) = claimed {
                let other = &other.descriptor().name;
                return Err(Error::new(format!("the Kettle step `{id}` is already taken by the step `{other}`")));
            }
            if let Some((_, owner)) = self.steps.get(&descriptor.name) {
                let name = &descriptor.name;
                return Err(Error::new(format!("the plugin `{owner}` already has a step `{name}`")));
            }
            self.steps.insert(descriptor.name.clone(), (step, plugin.name.clone()));
        }
        self.drivers.extend(plugin.drivers);
        Ok(())
    }

    /// Loads every shared library in `folder`, which the user must have named: loading one runs its code.
    pub fn load_folder(&mut self, folder: &Path) -> Result<()> {
        let listed = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<_> = listed.map_err(|cause| Error::io("list the plugins in", folder, &cause))?;
        paths.retain(|path| path.extension().is_some_and(|extension| extension == std::env::consts::DLL_EXTENSION));
        paths.sort();
        paths.iter().try_for_each(|path| {
            let named = |cause: Error| Error::new(format!("cannot load the plugin {}: {cause}", path.display()));
            load_library(path).and_then(|plugin| self.add(plugin)).map_err(named)
        })
    }

    /// In the order of their names.
    pub fn steps(&self) -> impl Iterator<Item = &Arc<dyn StepType>> {
        self.steps.values().map(|(step, _)| step)
    }

    pub fn step(&self, name: &str) -> Result<&Arc<dyn StepType>> {
        self.steps.get(name).map(|(step, _)| step).ok_or_else(|| {
            let error = Error::new(format!("there is no step type `{name}`")).with_key("type");
            let close = samovar_plugin_api::closest(name, self.steps.keys().map(String::as_str));
            match close.or_else(|| Some(&self.kettle_step(name)?.descriptor().name)) {
                Some(close) => error.with_help(format!("did you mean `{close}`?")),
                None => error.with_help("`samovar steps` lists the types, and --plugins adds more"),
            }
        })
    }

    pub fn kettle_step(&self, id: &str) -> Option<&Arc<dyn StepType>> {
        self.steps().find(|step| step.descriptor().kettle.iter().any(|known| known.eq_ignore_ascii_case(id)))
    }

    pub fn drivers(&self) -> &[Arc<dyn Driver>] {
        &self.drivers
    }
}

fn load_library(path: &Path) -> Result<Plugin> {
    let detail = |cause: libloading::Error| {
        Error::new(std::error::Error::source(&cause).map_or_else(|| cause.to_string(), ToString::to_string))
    };
    // SAFETY: the user named this library's folder, and so vouches for the code that loading it runs.
    let library = unsafe { Library::new(path) }.map_err(detail)?;
    // Never unloaded: steps, threads and Arrow's release callbacks may point into it until the process ends.
    let library: &'static Library = Box::leak(Box::new(library));
    // SAFETY: the ABI reserves this symbol for a function of this type.
    let entry = unsafe { library.get::<abi::Entry>(abi::ENTRY_SYMBOL) };
    let entry = entry.map_err(|_| Error::new(format!("it is no Samovar plugin: it lacks `{}`", abi::ENTRY_SYMBOL)))?;
    // SAFETY: as above; `import` checks the version and the sizes of what the function fills in.
    unsafe { abi::import(*entry) }
}
