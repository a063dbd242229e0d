//! Another program as a part of a job.

mod program;

use std::ffi::OsString;
use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use samovar_plugin_api::entry::{Entry, EntryCategory, EntryExample, Turn};
use samovar_plugin_api::job::{FileRole, ResultFile};
use samovar_plugin_api::prelude::*;
use samovar_plugin_api::{Host, LogLevel, substitute};
use samovar_toolkit::result_rows;

use self::program::{Program, Stream};
use super::log_file::LogFile;

const SHELL: &[&str] = if cfg!(windows) { &["cmd.exe", "/C"] } else { &["/bin/sh"] };
/// What Unix says of a file that is neither a binary nor starts with `#!`.
const ENOEXEC: i32 = 8;

/// Runs a program or a script, with the job's variables in its environment. What it writes goes to the log as it comes.
/// An exit status other than 0 is an error, and stays in the outcome.
///
/// The entry ends when the program has ended and nothing holds its output open. If the job is stopped or the entry's time
/// is up, the program and all that it has started are asked to end, and are killed two seconds later.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Shell {
    /// The program and its arguments. No shell reads them, so each stays one argument, whatever its variables hold. A
    /// program with no `/` in its name is looked for in `PATH`.
    #[serde(default)]
    command: Vec<Template>,
    /// A script, in place of `command`, for `/bin/sh` unless it starts with `#!`. It reads a variable as `"$NAME"`.
    #[serde(default)]
    #[schemars(extend("format" = "text"))]
    script: Option<String>,
    /// Paste the values of `${NAME}` into the script before it runs. The shell then takes them for code.
    #[serde(default)]
    paste_variables: bool,
    /// Further arguments.
    #[serde(default)]
    arguments: Vec<Template>,
    /// The values of the result rows follow as arguments, row after row.
    #[serde(default)]
    rows_as_arguments: bool,
    /// Run once for each result row, with that row alone, up to the first run that fails.
    #[serde(default)]
    for_each_row: bool,
    /// The folder that it runs in. By default, that from which the job's relative paths start.
    #[serde(default)]
    #[schemars(extend("format" = "folder-path"))]
    folder: Option<Template>,
    /// A file that also takes what the program writes, just as it is. It is added to the result's files.
    #[serde(default)]
    log: Option<LogFile>,
}

impl Entry for Shell {
    const TYPE: &'static str = "shell";
    const CATEGORY: EntryCategory = EntryCategory::Scripting;
    const KETTLE: &'static [&'static str] = &["SHELL"];
    const HARMLESS: Harmless = &[
        ("logfile logext loglevel add_date add_time set_append_logfile", "they count only with `set_logfile`"),
        ("filename script", "`insertScript` says which of the two counts"),
    ];

    fn examples() -> Vec<EntryExample> {
        let copy =
            EntryExample::new("A name with a space is one argument.", "command = ['cp', 'a.csv', '${SHOP}.csv']");
        let script = EntryExample::new("A value stays text.", r#"script = 'echo "$SHOP" > shop.txt'"#);
        vec![
            copy.given_file("a.csv", "tea").given_variable("SHOP", "Old Town").leaves("Old Town.csv", "tea"),
            script.given_variable("SHOP", "Tea; $(cake)").leaves("shop.txt", "Tea; $(cake)\n"),
        ]
    }

    fn from_kettle(entry: &Element) -> Result<Self> {
        let script: Option<String> = entry.flag("insertScript").then(|| entry.optional("script").unwrap_or_default());
        let file = script.is_none().then(|| entry.required::<String>("filename")).transpose()?;
        let as_path = |file: String| if file.contains(['/', '\\', '$', '%']) { file } else { format!("./{file}") };
        let rows_as_arguments = entry.flag("arg_from_previous");
        let arguments = (0..).map_while(|number| entry.optional(&format!("argument{number}")));
        Ok(Self {
            command: file.map(as_path).map(Template).into_iter().collect(),
            paste_variables: script.is_some(),
            script,
            arguments: arguments.filter(|_| !rows_as_arguments).collect(),
            rows_as_arguments,
            for_each_row: entry.flag("exec_per_row"),
            folder: entry.text("work_directory").filter(|folder| !folder.trim().is_empty()).map(Template::from),
            log: entry.flag("set_logfile").then(|| LogFile::from_kettle(entry)).transpose()?,
        })
    }

    fn check(&self) -> Result<()> {
        if self.command.is_empty() == self.script.is_none() {
            return Err(Error::new("give either `command` or `script`"));
        }
        Ok(())
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        let folder = turn.path(&self.folder.clone().unwrap_or_else(|| ".".into()))?;
        std::fs::metadata(&folder).map_err(|cause| Error::io("enter", &folder, &cause).with_key("folder"))?;
        let log = self.log.as_ref().map(|log| Log::open(log, turn)).transpose()?;
        let (words, script_file) = self.words(turn)?;
        let count = turn.outcome.rows.batch.len;
        let (runs, rows_of_run) = if self.for_each_row { (count, 1) } else { (1, count) };
        let done = (0..runs).try_for_each(|run| {
            let mut words = words.clone();
            for row in (run..run + rows_of_run).filter(|_| self.rows_as_arguments) {
                words.extend(result_rows::texts(&turn.outcome.rows, row)?.into_iter().map(OsString::from));
            }
            run_once(turn, &words, &folder, log.as_ref())
        });
        // What is left over goes when the run ends.
        let _ = script_file.map(std::fs::remove_file);
        done.map(|()| true)
    }
}

impl Shell {
    /// The program with its arguments, and the file that was written for a script.
    fn words(&self, turn: &Turn) -> Result<(Vec<OsString>, Option<PathBuf>)> {
        let listed = self.command.iter().chain(&self.arguments).map(|word| turn.text(word));
        let mut listed = listed.collect::<Result<Vec<_>>>()?.into_iter();
        let Some(script) = &self.script else {
            let program = match listed.next().unwrap_or_default() {
                path if path.contains(['/', '\\']) => absolute(turn.host().path(&path)?)?.into(),
                name => OsString::from(name),
            };
            return Ok((std::iter::once(program).chain(listed.map(OsString::from)).collect(), None));
        };
        let script = if self.paste_variables { turn.text(&script.into())? } else { script.clone() };
        let script = if cfg!(windows) { script } else { script.replace("\r\n", "\n") };
        let file = absolute(turn.host().temporary_path()?.with_extension(if cfg!(windows) { "bat" } else { "sh" }))?;
        std::fs::write(&file, &script).map_err(|cause| Error::io("write", &file, &cause))?;
        // The interpreter is started directly, so that the temporary folder need not allow programs.
        let interpreter = match script.lines().next().and_then(|line| line.strip_prefix("#!")) {
            Some(line) => line.trim().splitn(2, [' ', '\t']).map(str::trim).collect(),
            None => SHELL.to_vec(),
        };
        let words = interpreter.into_iter().map(OsString::from).chain([file.clone().into()]);
        Ok((words.chain(listed.map(OsString::from)).collect(), Some(file)))
    }
}

struct Log {
    file: File,
    path: PathBuf,
    takes_output: bool,
}

impl Log {
    fn open(log: &LogFile, turn: &mut Turn) -> Result<Self> {
        let path = absolute(log.path(turn)?)?;
        let file = File::options().create(true).write(true).append(log.append).truncate(!log.append).open(&path);
        let file = file.map_err(|cause| Error::io("write", &path, &cause).with_key("log"))?;
        turn.outcome.files.push(ResultFile { path: path.clone(), role: FileRole::Log, ..ResultFile::default() });
        Ok(Self { file, path, takes_output: log.level >= LogLevel::Info })
    }

    fn write(&self, stream: Stream, line: &str) -> Result<()> {
        if stream == Stream::Output && !self.takes_output {
            return Ok(());
        }
        (&self.file).write_all(format!("{line}\n").as_bytes()).map_err(|cause| Error::io("write", &self.path, &cause))
    }
}

/// The program runs in another folder.
fn absolute(path: PathBuf) -> Result<PathBuf> {
    std::path::absolute(&path).map_err(|cause| Error::io("find", &path, &cause))
}

fn environment(host: &dyn Host) -> impl Iterator<Item = (String, String)> {
    let variables = host.variable_names().into_iter().filter_map(|name| {
        let value = host.variable(&name)?;
        Some((name, substitute(&value, &|name| host.variable(name)).unwrap_or(value)))
    });
    variables.filter(|(name, value)| !(name.is_empty() || name.contains(['=', '\0']) || value.contains('\0')))
}

fn run_once(turn: &mut Turn, words: &[OsString], folder: &Path, log: Option<&Log>) -> Result<()> {
    turn.go_on()?;
    let host = turn.host().clone();
    let start = |words: &[OsString]| {
        Program::start(Command::new(&words[0]).args(&words[1..]).current_dir(folder).envs(environment(&*host)))
    };
    let started = start(words).or_else(|cause| match cause.raw_os_error() {
        Some(ENOEXEC) if cfg!(unix) => start(&[&[SHELL[0].into()], words].concat()),
        _ => Err(cause),
    });
    let failure = |cause: std::io::Error| {
        let error = Error::io("run", Path::new(&words[0]), &cause);
        let is_command_line = cause.kind() == ErrorKind::NotFound && words[0].to_string_lossy().contains(' ');
        if is_command_line { error.with_help("list the program and each argument apart") } else { error }
    };
    let (mut complaint, mut logged) = (String::new(), Ok(()));
    let hear = |stream, line: &str| {
        host.log(if stream == Stream::Errors { LogLevel::Warning } else { LogLevel::Info }, line);
        if let Some(log) = log.filter(|_| logged.is_ok()) {
            logged = host.blank_secrets(line).and_then(|line| log.write(stream, &line));
        }
        if stream == Stream::Errors && !line.trim().is_empty() {
            complaint = format!(": {line}");
        }
    };
    let status = started.and_then(|program| program.finish(|| host.cancelled(), hear)).map_err(failure)?;
    let status = status.ok_or_else(|| Error::new("the program was stopped"))?;
    turn.outcome.exit_status = status;
    if status == 0 { logged } else { Err(Error::new(format!("the program ended with the status {status}{complaint}"))) }
}
