//! Finds what is wrong with a job, and with the files that it runs, without running anything.
//!
//! Entries may set variables and make files and tables for those after them, so only what no run can mend is an error.

use std::collections::{HashSet, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;

use samovar_plugin_api::{Error, Result};
use serde_json::{Map, Value, json};

use super::model::Entry;
use crate::host::real;
use crate::model::{Connection, Header, Scalar, Sensitive, UnknownVariables};
use crate::plan::connections;
use crate::references::{Foresight, keys_of_entry};
use crate::report::Inside;
use crate::template::sole_variable;
use crate::{AnyFile, Goal, LoadedJob, Planned, Problem, Registry, Report, Settings};

/// Gives a remark on each entry that could not be checked in full, or else a report for each file that has faults.
pub fn check(loaded: &LoadedJob, registry: &Arc<Registry>, settings: Settings) -> Result<Vec<String>, Vec<Report>> {
    let Check { reports, remarks, .. } = Check::all(loaded, registry, settings);
    let told = |(entry, text): (Option<String>, String)| entry.map_or(text.clone(), |entry| format!("{entry}: {text}"));
    match reports.is_empty() {
        true => Ok(remarks.into_iter().map(told).collect()),
        false => Err(reports.into_iter().map(|(_, report)| report).collect()),
    }
}

/// What is known of a job that is still being edited.
pub struct JobSurvey {
    /// The faults of a file that an entry runs count as that entry's. It may hold no problem.
    pub report: Report,
    /// Each with the name of its entry.
    pub remarks: Vec<(String, String)>,
    /// The names of the connections, and those of the variables that have a value.
    pub names: (Vec<String>, Vec<String>),
}

impl LoadedJob {
    /// The checks that need no connection. `refused` has what the loader found wrong with entries that are in the job.
    pub fn survey(&self, refused: &[Problem], registry: &Arc<Registry>, settings: Settings) -> JobSurvey {
        let Check { reports, remarks, names, .. } = Check::all(self, registry, Settings { offline: true, ..settings });
        let retold = |(entry, Report { document, problems }): (Option<String>, Report)| {
            problems.into_iter().map(move |problem| {
                let Some(entry) = &entry else { return problem };
                let own = || Arc::new(Inside { document: document.clone(), step: problem.step.clone() });
                Problem {
                    step: Some(entry.clone()),
                    inside: Some(problem.inside.clone().unwrap_or_else(own)),
                    ..problem
                }
            })
        };
        let is_new = |problem: &Problem| problem.step.is_none() || refused.iter().all(|told| told.step != problem.step);
        let problems = refused.iter().cloned().chain(reports.into_iter().flat_map(retold).filter(is_new));
        let remarks = remarks.into_iter().filter_map(|(entry, text)| Some((entry?, text))).collect();
        JobSurvey { report: self.document.report(problems), remarks, names }
    }
}

type Opened = Result<(Settings, AnyFile), Report>;

struct Check<'a> {
    registry: &'a Arc<Registry>,
    /// Each file is checked once, however many entries run it.
    seen: HashSet<PathBuf>,
    /// Here and in `reports`, a file comes with the entry of the first job that leads to it.
    waiting: VecDeque<(String, Opened)>,
    reports: Vec<(Option<String>, Report)>,
    /// Each with the entry that it is about.
    remarks: Vec<(Option<String>, String)>,
    /// Those of the first job's connections and variables.
    names: (Vec<String>, Vec<String>),
}

impl<'a> Check<'a> {
    fn all(loaded: &LoadedJob, registry: &'a Arc<Registry>, settings: Settings) -> Self {
        let seen = HashSet::from_iter(loaded.document.path.canonicalize());
        let (waiting, reports, remarks, names) = Default::default();
        let mut check = Self { registry, seen, waiting, reports, remarks, names };
        if let Err(report) = check.job(loaded, settings, None) {
            check.reports.push((None, report));
        }
        while let Some((entry, opened)) = check.waiting.pop_front() {
            let checked = opened.and_then(|(settings, file)| {
                let checked = match &file {
                    AnyFile::Job(loaded) => check.job(loaded, settings, Some(&entry)),
                    AnyFile::Transformation(loaded) => Planned::new(loaded, registry, settings, &Goal::Run).map(drop),
                };
                checked.map_err(|mut report| {
                    report.problems.retain(|problem| !rests_on_a_variable(&problem.error));
                    report
                })
            });
            let report = checked.err().filter(|report| !report.problems.is_empty());
            check.reports.extend(report.map(|report| (Some(entry), report)));
        }
        check
    }

    /// `caller` is the entry of the first job that leads to this one.
    fn job(&mut self, loaded: &LoadedJob, settings: Settings, caller: Option<&str>) -> Result<(), Report> {
        let prefix = caller.map(|_| format!("{}/", loaded.name())).unwrap_or_default();
        let LoadedJob { job, document, left_out } = loaded;
        let foresight = Foresight::new(loaded.heading(), self.registry, settings).map_err(|to| document.fault(to))?;
        if caller.is_none() {
            self.names = foresight.resources.names();
        }
        let (mut problems, mut used) = (Vec::new(), Vec::new());
        for ((name, entry), is_reached) in job.entries.iter().zip(job.reached()).filter(|((_, to), _)| !to.disabled) {
            let mut remark = |text: String| self.remarks.push((Some(format!("{prefix}{name}")), text));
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
            let configuration =
                entry.config.get("run-configuration").and_then(Value::as_str).filter(|name| !name.contains("${"));
            let unknown =
                configuration.and_then(|name| foresight.resources.settings.environment.run_configuration(name).err());
            errors.extend(unknown.map(|error| error.with_key("run-configuration")));
            let mut called = Vec::new();
            for key in keys_of_entry(entry, self.registry) {
                let Some(Value::String(text)) = entry.config.get(&key) else { continue };
                match foresight.awaited(text) {
                    Some(variable) => remark(format!("its file is not checked, as `{variable}` has no value yet")),
                    None => called.push((key, text)),
                }
            }
            for (key, text) in called {
                match self.call(text, entry, caller.unwrap_or(name), &foresight) {
                    Err(error) if error.unanswered => {
                        self.remarks.push((Some(format!("{prefix}{name}")), format!("not checked: {error}")))
                    }
                    called => errors.extend(called.err().map(|error| error.with_key(key))),
                }
            }
            problems.extend(errors.into_iter().flat_map(|error| Problem::each(Some(name), error)));
        }
        self.remarks.extend(left_out.iter().map(|part| (None, format!("{prefix}left out {part}"))));

        let resources = &foresight.resources;
        if !resources.settings.offline {
            connections::try_each(used.into_iter(), resources);
        }
        problems.extend(resources.connections.failures().into_iter().map(|error| Problem::new(None, error)));
        resources.clean_up();
        if problems.is_empty() { Ok(()) } else { Err(document.report(problems)) }
    }

    /// Puts the file that `text` names in line.
    fn call(&mut self, text: &str, entry: &Entry, first_entry: &str, caller: &Foresight) -> Result<()> {
        let named = caller.path(text)?;
        let files = caller.candidates(&named);
        if files.is_empty() {
            return Err(Error::new(format!("the file {} does not exist", named.display())));
        }
        for path in files {
            caller.resources.admit(&path)?;
            if self.seen.insert(real(&path)) {
                let opened = caller.resources.settings.repository.open(&path, self.registry);
                let opened = opened.map(|mut file| (as_called(&mut file, &entry.config, caller), file));
                self.waiting.push_back((first_entry.to_owned(), opened));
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

pub(crate) fn rests_on_a_variable(error: &Error) -> bool {
    let texts = [&error.value, &error.field].into_iter().flatten().chain([&error.message]);
    let mut texts = texts.chain(error.excerpt.iter().map(|excerpt| &excerpt.source));
    texts.any(|text| text.contains("${") || text.contains("%%") || text.contains("the variable `"))
}
