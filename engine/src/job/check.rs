//! Finds what is wrong with a job, and with the files that it runs, without running anything.
//!
//! Entries may set variables and make files and tables for those after them, so only what no run can mend is an error.

use std::collections::{HashSet, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;

use samovar_plugin_api::{Error, Result};
use serde_json::{Map, Value, json};

use super::model::Entry;
use crate::model::{Connection, Header, Scalar, Sensitive, UnknownVariables};
use crate::plan::connections;
use crate::references::{Foresight, keys_of_entry};
use crate::template::sole_variable;
use crate::{AnyFile, Goal, LoadedJob, Planned, Problem, Registry, Report, Settings};

/// Gives a remark on each entry that could not be checked in full, or else a report for each file that has faults.
pub fn check(loaded: &LoadedJob, registry: &Arc<Registry>, settings: Settings) -> Result<Vec<String>, Vec<Report>> {
    let seen = HashSet::from_iter(loaded.document.path.canonicalize());
    let mut check = Check { registry, seen, waiting: VecDeque::new(), remarks: Vec::new() };
    let mut reports = Vec::from_iter(check.job(loaded, settings, "").err());
    while let Some(opened) = check.waiting.pop_front() {
        let Ok((settings, file)) = opened.map_err(|report| reports.push(report)) else { continue };
        let checked = match &file {
            AnyFile::Job(loaded) => check.job(loaded, settings, &format!("{}/", loaded.name())),
            AnyFile::Transformation(loaded) => Planned::new(loaded, registry, settings, &Goal::Run).map(drop),
        };
        if let Err(mut report) = checked {
            report.problems.retain(|problem| !rests_on_a_variable(&problem.error));
            reports.extend(Some(report).filter(|report| !report.problems.is_empty()));
        }
    }
    if reports.is_empty() { Ok(check.remarks) } else { Err(reports) }
}

struct Check<'a> {
    registry: &'a Arc<Registry>,
    /// Each file is checked once, however many entries run it.
    seen: HashSet<PathBuf>,
    waiting: VecDeque<Result<(Settings, AnyFile), Report>>,
    remarks: Vec<String>,
}

impl Check<'_> {
    /// `prefix` stands before the names of entries in remarks.
    fn job(&mut self, loaded: &LoadedJob, settings: Settings, prefix: &str) -> Result<(), Report> {
        let LoadedJob { job, document, left_out } = loaded;
        let foresight = Foresight::new(loaded.heading(), self.registry, settings).map_err(|to| document.fault(to))?;
        let (mut problems, mut used) = (Vec::new(), Vec::new());
        for ((name, entry), is_reached) in job.entries.iter().zip(job.reached()).filter(|((_, to), _)| !to.disabled) {
            let mut remark = |text: String| self.remarks.push(format!("{prefix}{name}: {text}"));
            if !is_reached {
                remark("no hop leads to it from the start, so it never runs".to_owned());
                continue;
            }
            let own = self.registry.entry(&entry.entry_type).and_then(|to| to.check(&entry.config.clone().into()));
            let mut errors = Vec::from_iter(own.err());
            for connection in connections_of(entry) {
                match awaited_by(connection, &job.header, &foresight) {
                    Ok(Some(variable)) => {
                        remark(format!("its connection is not tested, as `{variable}` has no value yet"))
                    }
                    Ok(None) => used.push(connection),
                    Err(error) => errors.push(error),
                }
            }
            let mut called = Vec::new();
            for key in keys_of_entry(entry, self.registry) {
                let Some(Value::String(text)) = entry.config.get(&key) else { continue };
                match foresight.awaited(text) {
                    Some(variable) => remark(format!("its file is not checked, as `{variable}` has no value yet")),
                    None => called.push((key, text)),
                }
            }
            for (key, text) in called {
                errors.extend(self.call(text, entry, &foresight).err().map(|error| error.with_key(key)));
            }
            problems.extend(errors.into_iter().flat_map(|error| Problem::each(Some(name), error)));
        }
        self.remarks.extend(left_out.iter().map(|part| format!("{prefix}left out {part}")));

        let resources = &foresight.resources;
        if !resources.settings.offline {
            connections::try_each(used.into_iter(), resources);
        }
        problems.extend(resources.connections.failures().into_iter().map(|error| Problem::new(None, error)));
        resources.clean_up();
        if problems.is_empty() { Ok(()) } else { Err(document.report(problems)) }
    }

    /// Puts the file that `text` names in line.
    fn call(&mut self, text: &str, entry: &Entry, caller: &Foresight) -> Result<()> {
        let named = caller.path(text)?;
        let files = caller.candidates(&named);
        if files.is_empty() {
            return Err(Error::new(format!("the file {} does not exist", named.display())));
        }
        for path in files {
            if self.seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())) {
                let opened = caller.resources.settings.repository.open(&path, self.registry);
                self.waiting.push_back(opened.map(|mut file| (as_called(&mut file, &entry.config, caller), file)));
            }
        }
        Ok(())
    }
}

/// The connections that an entry names in the options `connection` and `connections`.
fn connections_of(entry: &Entry) -> impl Iterator<Item = &str> {
    let listed = entry.config.get("connections").and_then(Value::as_array).into_iter().flatten();
    entry.config.get("connection").into_iter().chain(listed).filter_map(|to| to.get("name").unwrap_or(to).as_str())
}

/// A variable without which the connection `name` cannot be tested. It is an error if there is no such connection.
fn awaited_by(name: &str, header: &Header, foresight: &Foresight) -> Result<Option<String>> {
    let resources = &foresight.resources;
    let declared = || header.connections.iter().chain(&resources.settings.environment.connections);
    let layers = declared().filter(|(known, _)| known.to_lowercase() == name.to_lowercase()).map(|(_, to)| to.clone());
    let connection = layers.reduce(|weaker, stronger| weaker.overridden_by(stronger));
    let awaited = connection.iter().flat_map(templates).chain([name]).find_map(|text| foresight.awaited(text));
    if awaited.is_none() && connection.is_none() && !name.contains("${") {
        resources.connections.resolve(name, &resources.variables)?;
    }
    Ok(awaited)
}

/// The texts of a connection that take variables. What looks like one within a password may be part of the secret.
fn templates(connection: &Connection) -> impl Iterator<Item = &str> {
    fn text(value: &Sensitive) -> Option<&str> {
        if let Sensitive::Text(text) = value { Some(text) } else { None }
    }
    let password = connection.password.iter().filter_map(text).filter(|text| sole_variable(text).is_some());
    connection.url.iter().chain(&connection.user).chain(connection.options.values()).filter_map(text).chain(password)
}

/// Has a called file keep as written each variable that only the run gives it, and hands it those that are known.
fn as_called(file: &mut AnyFile, entry: &Map<String, Value>, caller: &Foresight) -> Settings {
    let is_job = matches!(file, AnyFile::Job(_));
    let header = file.header_mut();
    header.unknown_variables = UnknownVariables::Keep;
    let options = json!(entry).to_string();
    let is_listed = |name: &str| options.contains(&json!(name).to_string());
    header.params.retain(|name, param| {
        !is_listed(name) && param.default().is_some_and(|default| *default != Scalar::Text(String::new()))
    });
    let is_handed = |(name, value): &(String, String)| {
        let is_of_place = name.starts_with("Internal.") && (is_job || !name.starts_with("Internal.Job."));
        !(is_of_place || value.is_empty() || is_listed(name))
    };
    let params = caller.resources.variables.all().filter(is_handed).collect();
    Settings { params, offline: true, ..caller.resources.settings.clone() }
}

fn rests_on_a_variable(error: &Error) -> bool {
    let texts = [&error.value, &error.field].into_iter().flatten().chain([&error.message]);
    let mut texts = texts.chain(error.excerpt.iter().map(|excerpt| &excerpt.source));
    texts.any(|text| text.contains("${") || text.contains("%%") || text.contains("the variable `"))
}
