//! The two entries that run another file. They differ only in how that file comes by its parameters.

use samovar_plugin_api::LogLevel;
use samovar_plugin_api::entry::{Entry, EntryCategory, EntryExample, Turn};
use samovar_plugin_api::job::{
    Child, ChildKind, FileRole, Handed, LineCounts, Outcome, Previous, Reference, ResultFile, ResultRows, Unlisted,
};
use samovar_plugin_api::kettle::unsupported;
use samovar_plugin_api::prelude::*;
use samovar_toolkit::result_rows;

use super::log_file::LogFile;
use crate::executor::{Param, kettle_reference};

/// Runs a transformation, which gets the job's variables and the result's rows and files. Its failure is an error.
///
/// Rows that it puts in the result replace those that were there, and its files are added.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Transformation {
    #[serde(flatten)]
    call: Call,
}

/// Runs another job, which gets this one's variables and the result's rows and files, and hands back its own result.
/// It is an error if that job ends false.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Job {
    #[serde(flatten)]
    call: Call,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct Call {
    /// The file to run.
    file: Reference,
    /// Values for its parameters. A transformation takes other names as variables, and a job drops them.
    #[serde(default)]
    params: Vec<Param>,
    /// A parameter that is not listed takes the job's variable of that name. That of a job takes only a value which this
    /// job was given for a parameter of its own.
    #[serde(default = "yes")]
    pass_params: bool,
    /// Run it once for each result row, with that row as its result, until a run fails.
    #[serde(default)]
    for_each_row: bool,
    /// Its positional arguments. By default, the job's.
    #[serde(default)]
    arguments: Vec<Template>,
    /// Its arguments are the values of the first result row, or with `for-each-row`, of that row.
    #[serde(default)]
    rows_as_arguments: bool,
    /// Drop the result's rows first.
    #[serde(default)]
    clear_rows: bool,
    /// Drop the result's files first.
    #[serde(default)]
    clear_files: bool,
    /// The run configuration of the project's samovar.toml to run it with, or `local`. By default, the job's.
    #[serde(default)]
    run_configuration: Option<Template>,
    /// A file that also takes its messages. It is added to the result's files.
    #[serde(default)]
    #[schemars(extend("x-everyday" = false))]
    log: Option<LogFile>,
}

fn yes() -> bool {
    true
}

impl Entry for Transformation {
    const TYPE: &'static str = "transformation";
    const CATEGORY: EntryCategory = EntryCategory::General;
    const KETTLE: &'static [&'static str] = &["TRANS"];
    const HARMLESS: Harmless = HARMLESS;

    fn examples() -> Vec<EntryExample> {
        let config = "file = 'load.toml'\nparams = [{ name = 'shop', value = 'Bergen' }]\nlog = { path = 'load.log' }";
        let example = EntryExample::new("Runs a file with a parameter, and keeps its log.", config);
        vec![example.given_file("load.toml", "[params]\nshop = 'Oslo'\n").leaves("load.log", None)]
    }

    fn from_kettle(entry: &Element) -> Result<Self> {
        Call::from_kettle(entry, "trans").map(|call| Self { call })
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        self.call.run(ChildKind::Transformation, turn)
    }
}

impl Entry for Job {
    const TYPE: &'static str = "job";
    const CATEGORY: EntryCategory = EntryCategory::General;
    const KETTLE: &'static [&'static str] = &["JOB"];
    const HARMLESS: Harmless = HARMLESS;

    fn examples() -> Vec<EntryExample> {
        let example = EntryExample::new("The error of the other job is this entry's.", "file = 'shops.toml'");
        vec![
            example
                .given_file("shops.toml", "[entries.stop]\ntype = 'abort'\nmessage = 'no shops'\n")
                .fails_with("no shops"),
        ]
    }

    fn from_kettle(entry: &Element) -> Result<Self> {
        Call::from_kettle(entry, "job").map(|call| Self { call })
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        self.call.run(ChildKind::Job, turn)
    }
}

const HARMLESS: Harmless = &[
    (
        "logfile logext loglevel add_date add_time set_append_logfile create_parent_folder",
        "they count only with `set_logfile`",
    ),
    (
        "wait_until_finished follow_abort_remote expand_remote_job pass_export logging_remote_work \
             suppress_result_data",
        "they count only on another server, which is refused",
    ),
    ("params_from_previous", "a parameter that names a field takes it from the row either way"),
    ("parameters/parameter/value", "a parameter that names a field has no other value"),
    ("directory", "it counts only with a name in a repository"),
    ("force_separate_logging", "it only groups the lines of Spoon's log"),
];

impl Call {
    fn from_kettle(entry: &Element, kind: &str) -> Result<Self> {
        entry.refuse(&["cluster"])?;
        if let Some(server) = entry.text("slave_server_name") {
            let help = "Samovar has no servers of its own, so clear the setting or name a run configuration";
            return Err(unsupported("slave_server_name").with_value(server).with_help(help));
        }
        let configuration = entry.text("run_configuration").filter(|name| !name.eq_ignore_ascii_case("Pentaho local"));
        let params = entry.all("parameters/parameter").filter_map(|param| {
            let field = param.text("stream_name").map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned);
            let value = field.is_none().then(|| param.optional("value").unwrap_or_default());
            Some(Param { name: param.optional("name")?, field, value })
        });
        let arguments = (0..).map_while(|index| entry.child(&format!("argument{index}")));
        Ok(Self {
            file: Reference(kettle_reference(entry, kind, &format!("{kind}name"), "directory")?),
            params: params.collect(),
            pass_params: entry.flag_or("parameters/pass_all_parameters", true),
            for_each_row: entry.flag("exec_per_row"),
            arguments: arguments.map(|argument| Template(argument.text.clone())).collect(),
            rows_as_arguments: entry.flag("arg_from_previous"),
            clear_rows: entry.flag("clear_rows"),
            clear_files: entry.flag("clear_files"),
            run_configuration: configuration.map(Template::from),
            log: entry.flag("set_logfile").then(|| LogFile::from_kettle(entry)).transpose()?,
        })
    }

    fn run(self, kind: ChildKind, turn: &mut Turn) -> Result<bool> {
        let rows = if self.clear_rows { std::mem::take(&mut turn.outcome.rows) } else { turn.outcome.rows.clone() };
        if self.clear_files {
            turn.outcome.files.clear();
        }
        let previous = Previous::from(&turn.outcome);
        (turn.outcome.lines, turn.outcome.exit_status) = (LineCounts::default(), 0);
        let mut child = self.child(kind, turn, previous)?;
        let (listed, handed_files) = (child.params.clone(), child.handed.files.len());
        if let Some(path) = child.log_file.clone().filter(|_| !self.for_each_row || rows.batch.len > 0) {
            turn.outcome.files.push(ResultFile { path, role: FileRole::Log, ..ResultFile::default() });
        }
        for row in 0..if self.for_each_row { rows.batch.len } else { 1 } {
            child.params = [listed.clone(), self.params_from(&rows, row)?].concat();
            if self.rows_as_arguments {
                let fields = 0..if row < rows.batch.len { rows.fields.len() } else { 0 };
                child.handed.arguments =
                    fields.map(|field| result_rows::text(&rows, row, field)).collect::<Result<_>>()?;
            }
            if self.for_each_row {
                child.handed.rows = ResultRows { fields: rows.fields.clone(), batch: rows.batch.slice(row..row + 1) };
            }
            let Outcome { success, errors, exit_status, lines, rows: theirs, files, failure, .. } =
                turn.host().run_child(&child)?;
            child.append_log = true;

            let outcome = &mut turn.outcome;
            outcome.lines += lines;
            outcome.exit_status = exit_status;
            if self.for_each_row {
                let handed = &child.handed;
                let is_new = |(at, file): &(usize, ResultFile)| *at >= handed_files || *file != handed.files[*at];
                outcome.files.extend(files.into_iter().enumerate().filter(is_new).map(|(_, file)| file));
                if (theirs.batch.len, &theirs.batch.columns) != (1, &handed.rows.batch.columns) {
                    outcome.rows = theirs;
                }
            } else {
                let log = outcome.files.split_off(handed_files);
                (outcome.rows, outcome.files) = (theirs, [files, log].concat());
            }
            if !success {
                outcome.errors = errors;
                let mut failure =
                    failure.unwrap_or_else(|| Error::new(format!("the job {} has ended false", child.file)));
                if self.for_each_row {
                    let place = format!("the run for row {} of {}", row + 1, rows.batch.len);
                    turn.host().log(LogLevel::Warning, &format!("{place} has failed"));
                    failure.trail.push(place);
                }
                return Err(failure);
            }
        }
        Ok(true)
    }

    /// All of a run but what it takes from a row.
    fn child(&self, kind: ChildKind, turn: &Turn, previous: Previous) -> Result<Child> {
        let mut params = Vec::new();
        for Param { name, value, .. } in self.params.iter().filter(|param| param.source().is_none()) {
            // An empty value is as good as none, which leaves the way open to the job's own.
            let value = value.as_ref().map(|value| turn.text(value)).transpose()?.filter(|value| !value.is_empty());
            params.extend(value.map(|value| (name.clone(), value)));
        }
        let arguments = match &self.arguments[..] {
            [] => turn.host().handed()?.arguments,
            listed => listed.iter().map(|argument| turn.text(argument)).collect::<Result<_>>()?,
        };
        let file = turn.text(&self.file.0)?;
        if file.trim().is_empty() {
            return Err(Error::new("the entry names no file to run").with_value(&self.file.0.0).with_key("file"));
        }
        Ok(Child {
            file,
            kind,
            params,
            only_declared: kind == ChildKind::Job,
            unlisted: match kind {
                _ if !self.pass_params => Unlisted::Nowhere,
                ChildKind::Transformation => Unlisted::Variable,
                ChildKind::Job => Unlisted::Given,
            },
            pass_variables: true,
            handed: Handed { rows: turn.outcome.rows.clone(), files: turn.outcome.files.clone(), arguments, previous },
            log_level: self.log.as_ref().map(|log| log.level),
            log_file: self.log.as_ref().map(|log| log.path(turn)).transpose()?,
            append_log: self.log.as_ref().is_some_and(|log| log.append),
            injection: None,
            run_configuration: self
                .run_configuration
                .as_ref()
                .map(|name| turn.text(name))
                .transpose()?
                .filter(|name| !name.is_empty()),
            keep_log: false,
        })
    }

    /// With no rows, such parameters are as if they were not listed.
    fn params_from(&self, rows: &ResultRows, row: usize) -> Result<Vec<(String, String)>> {
        let from_fields = self.params.iter().filter_map(|param| Some((&param.name, param.source()?)));
        let value = |(name, field): (&String, &str)| {
            let field = rows.fields.find(field).map_err(|mut error| {
                error.message = "the result rows have no such field".into();
                error.with_key("params")
            })?;
            Ok((name.clone(), result_rows::text(rows, row, field)?))
        };
        from_fields.filter(|_| row < rows.batch.len).map(value).collect()
    }
}
