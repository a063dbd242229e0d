//! A run's variables. From the weakest: those of kettle.properties, those that are always set, the parameters' defaults,
//! the environment's, and the values given for the run.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use parking_lot::Mutex;
use samovar_plugin_api::job::ChildKind;
use samovar_plugin_api::{Error, Result};
use samovar_toolkit::encoding::Encoding;

use crate::host::reach::refuse_streams;
use crate::load::properties;
use crate::log_tables::Numbered;
use crate::model::{Outside, Scalar, UnknownVariables};
use crate::repository::Repository;
use crate::secrets::{self, spotting};
use crate::{Heading, Settings};

/// How a text names the folder of its own file.
pub const OWN_FOLDER: &str = "${Internal.Entry.Current.Directory}";
const TRANSFORMATION: &str = "Internal.Transformation.";
/// How the names end of those that a log table gives.
const LOGGED: [&str; 3] = ["Batch", "Range.Start", "Range.End"];

fn prefix_of(file: Heading) -> &'static str {
    if file.document.kind == ChildKind::Job { "Internal.Job." } else { TRANSFORMATION }
}

pub struct Variables {
    /// A secret that cannot be read is an error only for what needs it.
    values: HashMap<String, Result<String>>,
    unknown: UnknownVariables,
    declared: Vec<String>,
    /// Whether a secret may come from a pipe or a device.
    pub reads_streams: bool,
    /// Given for the run, not declared, and not asked for so far.
    unused: Mutex<HashSet<String>>,
}

impl Variables {
    /// `folder` is where the pipeline's relative paths start.
    pub fn new(file: Heading, folder: &Path, settings: &Settings) -> Result<Self> {
        let Settings { environment, params: given, repository, .. } = settings;
        let params = &file.header.params;
        let mut plain = if file.header.kettle_properties { properties::of_kettle()? } else { Default::default() };
        let kind = prefix_of(file);
        let own = built_in(&file.document.path, &file.name(), repository)?;
        plain.extend(own.into_iter().map(|(name, value)| (name.replace(TRANSFORMATION, kind), value)));
        if let Some(Numbered { batch, range_start, range_end }) = settings.numbered {
            let numbers = LOGGED.into_iter().zip([batch, range_start, range_end]);
            plain.extend(numbers.map(|(name, number)| (format!("{kind}{name}"), number.to_string())));
        }
        plain.extend(environment.encoding.clone().map(|name| (Encoding::VARIABLE.to_owned(), name)));
        plain.extend(environment.properties.iter().cloned());
        let mut values: HashMap<_, _> = plain.into_iter().map(|(name, value)| (name, Ok(value))).collect();
        let reads_streams = settings.reach.is_none();
        let defaults = params.iter().filter_map(|(name, param)| Some((name, param.default()?, folder)));
        let shared = environment.variables.iter().map(|(name, value)| (name, value, environment.folder.as_path()));
        values.extend(
            defaults.chain(shared).map(|(name, value, folder)| (name.clone(), text_of(value, folder, reads_streams))),
        );
        for (name, value) in given {
            // An empty value leaves a parameter its default, as scripts that pass on an unset variable expect.
            if !(value.is_empty() && params.contains_key(name) && values.contains_key(name)) {
                values.insert(name.clone(), Ok(value.clone()));
            }
        }
        values.iter().filter_map(|(name, value)| Some((name, value.as_ref().ok()?))).for_each(remember_if_secret);

        let declared: Vec<String> = params.keys().chain(environment.variables.keys()).cloned().collect();
        let unused = given
            .iter()
            .map(|(name, _)| name)
            .filter(|name| !declared.contains(name) && !name.starts_with(super::AWS))
            .cloned()
            .collect();
        Ok(Self { values, unknown: file.header.unknown_variables, declared, reads_streams, unused: Mutex::new(unused) })
    }

    /// Adds a caller's variables, which give way to the file's own parameters, place and given values.
    pub fn inherit(&mut self, theirs: &HashMap<String, String>, file: Heading, given: &[(String, String)]) {
        for (name, value) in theirs {
            let is_logged = name.strip_prefix(prefix_of(file)).is_some_and(|rest| LOGGED.contains(&rest));
            let is_own = is_logged || name.starts_with("Internal.") && self.values.contains_key(name);
            if !(is_own || file.header.params.contains_key(name) || given.iter().any(|(given, _)| given == name)) {
                self.values.insert(name.clone(), Ok(value.clone()));
            }
        }
    }

    /// A copy, with those that were `set` since the start.
    pub fn with(&self, set: HashMap<String, String>) -> Self {
        let mut values = self.values.clone();
        values.extend(set.into_iter().map(|(name, value)| (name, Ok(value))));
        Self { values, declared: self.declared.clone(), unused: Mutex::default(), ..*self }
    }

    pub fn declares(&self, name: &str) -> bool {
        self.declared.iter().any(|declared| declared == name)
    }

    pub fn all(&self) -> impl Iterator<Item = (String, String)> {
        self.values.iter().filter_map(|(name, value)| Some((name.clone(), value.clone().ok()?)))
    }

    pub fn get(&self, name: &str) -> Option<String> {
        self.unused.lock().remove(name);
        self.values.get(name)?.as_ref().ok().cloned()
    }

    /// What Kettle takes from a Java property is a variable here, or else one of the process's environment.
    pub fn kettle_setting(&self, name: &str) -> Option<String> {
        self.get(name).or_else(|| std::env::var(name).ok()).filter(|value| !value.is_empty())
    }

    /// Whether it is an error that `name` has no value.
    pub fn requires(&self, name: &str) -> bool {
        self.unknown == UnknownVariables::Refuse || self.values.contains_key(name)
    }

    pub fn missing(&self, name: &str) -> Error {
        if let Some(Err(cause)) = self.values.get(name) {
            return Error::new(format!("the variable `{name}` has no value: {cause}"));
        }
        let error = Error::new(format!("the variable `{name}` has no value"));
        let others = self.declared.iter().map(String::as_str).filter(|known| *known != name);
        match samovar_plugin_api::closest(name, others) {
            Some(close) => error.with_help(format!("did you mean `{close}`?")),
            None => error.with_help(format!("give it with `-p {name}=...`, or a default under `[params]`")),
        }
    }

    /// An error for each value that was given and that no step has asked for, which is most likely misspelt.
    pub fn unused(&self) -> Vec<Error> {
        self.refuse_unused(|_| true)
    }

    /// The same before a job, whose files may yet ask for any value: only for names that are close to a parameter's.
    pub fn misspelt(&self) -> Vec<Error> {
        self.refuse_unused(|name| samovar_plugin_api::closest(name, self.declared.iter().map(String::as_str)).is_some())
    }

    fn refuse_unused(&self, is_suspect: impl Fn(&str) -> bool) -> Vec<Error> {
        let mut unused: Vec<String> = self.unused.lock().iter().cloned().collect();
        unused.retain(|name| self.unknown == UnknownVariables::Refuse && is_suspect(name));
        unused.sort();
        let error = |name: &String| {
            let declared = self.declared.iter().map(String::as_str);
            Error::new(format!("the pipeline has no parameter `{name}`")).suggesting(name, "parameters", declared)
        };
        unused.iter().map(error).collect()
    }
}

pub fn read_secret(outside: &Outside, folder: &Path, reads_streams: bool) -> Result<String> {
    if let (Outside::File(path), false) = (outside, reads_streams) {
        refuse_streams(&folder.join(path))?;
    }
    outside.read(folder)
}

fn text_of(value: &Scalar, folder: &Path, reads_streams: bool) -> Result<String> {
    value.text().or_else(|outside| {
        let secret = read_secret(outside, folder, reads_streams)?;
        secrets::remember(&secret);
        Ok(literal(&secret))
    })
}

/// Values are searched for variables in their turn. This one comes out as `text`, however that looks.
pub fn literal(text: &str) -> String {
    text.replace("$[", "$[24][").replace("${", "$[24]{").replace("%%", "$[25,25]")
}

pub fn remember_if_secret((name, value): (&String, &String)) {
    if spotting::holds_a_secret(name, value) && crate::template::sole_variable(value).is_none() {
        secrets::remember(value);
    }
    secrets::remember_in_url(value);
}

/// The variables that are always set, for the pipeline `name` in the file `path`.
pub fn built_in(path: &Path, name: &str, repository: &Repository) -> Result<HashMap<String, String>> {
    let path = std::path::absolute(repository.place(path)).map_err(|cause| Error::io("find", path, &cause))?;
    let folder = path.parent().unwrap_or(&path).to_string_lossy();
    // Paths undo this escape, and no other is needed for that.
    let folder_url = format!("file://{}", folder.trim_end_matches('/').replace('%', "%25"));
    let folder_url = repository.directory(&path).unwrap_or(folder_url);
    let text = |path: Option<std::path::PathBuf>| path.unwrap_or_default().to_string_lossy().into_owned();
    let start = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
    let variables = [
        ("Internal.Transformation.Name", name.to_owned()),
        ("Internal.Transformation.Filename.Name", text(path.file_name().map(Into::into))),
        ("Internal.Transformation.Filename.Directory", folder_url.clone()),
        ("Internal.Transformation.Repository.Directory", folder_url.clone()),
        ("Internal.Entry.Current.Directory", folder_url),
        ("Internal.Run.Start", start.to_string()),
        ("java.io.tmpdir", text(Some(std::env::temp_dir()))),
        ("user.home", text(std::env::home_dir())),
        ("user.dir", text(std::env::current_dir().ok())),
        ("line.separator", if cfg!(windows) { "\r\n" } else { "\n" }.to_owned()),
        ("file.separator", std::path::MAIN_SEPARATOR.to_string()),
    ];
    Ok(variables.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
}
