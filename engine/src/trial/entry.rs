//! Runs an entry's examples, each as the first entry of a job in a temporary folder.

use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use samovar_plugin_api::entry::{Ending, EntryCategory, EntryDescriptor, EntryExample, EntryType};
use samovar_plugin_api::job::Outcome;
use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Error, Host, Plugin, Result};
use serde_json::{Value, json};

use super::outcome::{failure, same_file};
use super::scratch::Scratch;
use crate::events::{Event, Events, Subject};
use crate::job::{Launch, run_file};
use crate::{AnyFile, Registry, Settings};

const WITNESS: &str = "trial-witness";

/// An entry, and the temporary folder in which it is tried. Its examples can use an SQLite connection named `db`.
pub struct EntryBench {
    entry_type: String,
    /// An example may run a file with any step or entry.
    plugin: Plugin,
    scratch: Scratch,
}

impl EntryBench {
    pub fn new(registry: &Registry, entry_type: &str) -> Result<Self> {
        let (steps, entries) = (registry.steps().cloned().collect(), registry.entries().cloned().collect());
        let plugin = Plugin { steps, entries, drivers: registry.drivers().to_vec(), ..Plugin::new("trial") };
        Ok(Self { entry_type: entry_type.to_owned(), plugin, scratch: Scratch::new(registry)? })
    }

    /// Where the job is. It is emptied before each run.
    pub fn folder(&self) -> &Path {
        &self.scratch.folder
    }

    /// The error says how the run differs from what the example shows.
    pub fn run(&self, example: &EntryExample) -> Result<()> {
        let files = example.files.iter().map(|(name, content)| (&**name, &**content));
        self.scratch.lay_out(files, example.sql.as_deref())?;
        let witness = Arc::new(Witness::new(example));
        has_outcome(&self.outcome(example, witness.clone())?, example)?;
        for ((name, expected), found) in example.sets.iter().zip(witness.found.lock().iter()) {
            if found.as_ref() != Some(expected) {
                let found = found.as_ref().map_or("not set".to_owned(), |value| format!("`{value}`"));
                return Err(Error::new(format!("the variable `{name}` is {found}, and should be `{expected}`")));
            }
        }
        let (after, exists) = (self.scratch.files()?, |name: &str| self.folder().join(name).exists());
        for (name, content) in &example.leaves {
            if content.is_some() || !exists(name) {
                let found = after.get(Path::new(name)).map(Vec::as_slice);
                same_file(name, found, Some(content.as_deref().unwrap_or_default().as_bytes()))?;
            }
        }
        let left = example.removes.iter().find(|name| exists(name));
        left.map_or(Ok(()), |name| Err(Error::new(format!("`{name}` is still there"))))
    }

    fn outcome(&self, example: &EntryExample, witness: Arc<Witness>) -> Result<Outcome> {
        let mut job = Scratch::connection() + "[params]\n";
        job.extend(example.variables.iter().map(|(name, value)| format!("{} = {}\n", json!(name), json!(value))));
        job += &format!("[entries.{WITNESS}]\ntype = '{WITNESS}'\n");
        job += &format!("[entries.example]\ntype = {}\nalways = '{WITNESS}'\n", json!(self.entry_type));
        let job = format!("start = 'example'\n{job}{}", example.config);

        let (mut registry, mut plugin) = (Registry::default(), self.plugin.clone());
        plugin.entries.push(witness);
        registry.add(plugin)?;
        let (registry, ended) = (Arc::new(registry), Arc::new(Mutex::new(None)));
        let heard = ended.clone();
        // The job's own outcome would be the witness's. Of entries within entries, the outermost ends last.
        let events = Events::default().and(move |span, event| {
            if let (Subject::Entry, "example", Event::Ended(ending)) = (&span.subject, &*span.name, event) {
                *heard.lock() = ending.outcome.cloned();
            }
        });
        let settings = Settings { events, writes_within: Some(self.folder().to_owned()), ..Settings::default() };
        AnyFile::from_text(&self.folder().join("example.toml"), job, &registry)
            .and_then(|file| run_file(&file, &registry, settings, Launch::default()))
            .map_err(|report| Error::all(report.problems.iter().map(failure)).unwrap_or_else(|| Error::new(report)))?;
        ended.lock().take().ok_or_else(|| Error::new("the entry has not run"))
    }
}

fn has_outcome(outcome: &Outcome, example: &EntryExample) -> Result<()> {
    let failure = outcome.failure.as_ref().map(Error::to_string);
    let fault = match (failure.or_else(|| (outcome.errors > 0).then(String::new)), &example.fails_with) {
        (Some(message), None) => format!("the entry fails: {message}"),
        (Some(message), Some(words)) if !message.contains(words) => format!("the error lacks `{words}`: {message}"),
        (None, Some(words)) => format!("there is no error, and there should be one with `{words}`"),
        _ if outcome.success == example.is_false => {
            format!("the outcome is {}, and should be {}", outcome.success, !outcome.success)
        }
        _ => return Ok(()),
    };
    Err(Error::new(fault))
}

/// The entry after the one on trial. It looks up the variables that the example is to have set.
struct Witness {
    descriptor: EntryDescriptor,
    names: Vec<String>,
    found: Mutex<Vec<Option<String>>>,
}

impl Witness {
    fn new(example: &EntryExample) -> Self {
        let (name, category) = (WITNESS.to_owned(), EntryCategory::Utility);
        Self {
            descriptor: EntryDescriptor { name, category, kettle: Vec::new(), sees_errors: false },
            names: example.sets.iter().map(|(name, _)| name.clone()).collect(),
            found: Mutex::new(vec![None; example.sets.len()]),
        }
    }
}

impl EntryType for Witness {
    fn descriptor(&self) -> &EntryDescriptor {
        &self.descriptor
    }

    fn schema(&self) -> Result<Value> {
        Ok(json!({ "type": "object" }))
    }

    fn examples(&self) -> Result<Vec<EntryExample>> {
        Ok(Vec::new())
    }

    fn map_kettle(&self, _: &Element) -> Result<Value> {
        Err(Error::new("the entry has no Kettle form"))
    }

    fn check(&self, _: &Value) -> Result<()> {
        Ok(())
    }

    fn run(&self, _: &Value, host: Arc<dyn Host>, outcome: Outcome) -> Result<Ending> {
        *self.found.lock() = self.names.iter().map(|name| host.variable(name)).collect();
        Ok(Ending { outcome, stops_job: false })
    }
}
