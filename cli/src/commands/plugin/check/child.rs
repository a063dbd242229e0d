//! Both ends of a question to a child process. The answer comes in a file, since a plugin may print what it likes.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{env, io, thread};

use samovar_engine::{Bench, EntryBench, Library, Registry, Trial};
use samovar_plugin_api::{Error, Result};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::fault::say;
use crate::signals::on_interrupt;

/// What a child has found. Around it, an error says that it could not be asked.
type Finding<T> = Result<Result<T>>;

/// What a child is asked: to run one trial on one step, to run the examples of one entry, or else to list both kinds.
#[derive(clap::Args)]
pub struct Question {
    #[arg(long, hide = true)]
    answer_in: Option<PathBuf>,
    #[arg(long, hide = true, requires = "answer_in")]
    step: Option<String>,
    #[arg(long, hide = true, requires = "step")]
    trial: Option<String>,
    #[arg(long, hide = true, requires = "answer_in")]
    entry: Option<String>,
}

impl Question {
    pub fn is_asked(&self) -> bool {
        self.answer_in.is_some()
    }

    pub fn answer(&self, library: Option<&Path>) -> Result<()> {
        let trial = Trial::ALL.into_iter().find(|trial| Some(trial.name()) == self.trial.as_deref());
        let answer = load(library).and_then(|registry| match (self.step.as_deref().zip(trial), &self.entry) {
            (Some((step, trial)), _) => run_trial(&registry, step, trial).map(Value::from),
            (None, Some(entry)) => run_examples(&registry, entry).map(Value::from),
            (None, None) => listing(&registry, library.is_some()),
        });
        let path = self.answer_in.as_deref().unwrap_or(Path::new(""));
        fs::write(path, json!(answer).to_string()).map_err(|cause| Error::io("write", path, &cause))
    }
}

/// The built-in plugins and the library. No installed plugin is loaded.
fn load(library: Option<&Path>) -> Result<Registry> {
    let mut registry = crate::plugins::built_in_registry()?;
    library.map(|path| registry.add_library(&Library::load(path)?)).transpose()?;
    Ok(registry)
}

/// The steps and the entries that are to be tried: those of the library, or else the built-in ones.
fn listing(registry: &Registry, of_library: bool) -> Result<Value> {
    let steps = registry.steps().filter(|step| registry.library(&step.descriptor().name).is_some() == of_library);
    let steps = steps.map(|step| Ok(json!([step.descriptor().name, step.examples()?.len()])));
    let entries = registry.entries().filter(|to| registry.entry_library(&to.descriptor().name).is_some() == of_library);
    let entries = entries.map(|entry| Ok(json!([entry.descriptor().name, entry.examples()?.len()])));
    Ok(json!([steps.collect::<Result<Value>>()?, entries.collect::<Result<Value>>()?]))
}

/// Gives whether the trial applies to any example.
fn run_trial(registry: &Registry, step: &str, trial: Trial) -> Result<bool> {
    let (bench, examples) = (Bench::new(registry, step)?, registry.step(step)?.examples()?);
    each_in(bench.folder(), &examples, |example| match trial.applies_to(example) {
        true => trial.run(&bench, example),
        false => Ok(()),
    })?;
    Ok(examples.iter().any(|example| trial.applies_to(example)))
}

fn run_examples(registry: &Registry, entry: &str) -> Result<()> {
    let bench = EntryBench::new(registry, entry)?;
    each_in(bench.folder(), &registry.entry(entry)?.examples()?, |example| bench.run(example))
}

fn each_in<T>(folder: &Path, examples: &[T], run: impl Fn(&T) -> Result<()>) -> Result<()> {
    // What opens a relative path behind the host's back then writes where the trials look.
    env::set_current_dir(folder).map_err(|cause| Error::io("enter", folder, &cause))?;
    let numbered = |(number, example)| run(example).map_err(|error| Error::new(format!("example {number}: {error}")));
    (1..).zip(examples).try_for_each(numbered)
}

/// Starts a child for each question.
pub struct Children {
    library: Option<PathBuf>,
    limit: Duration,
    interrupted: Arc<AtomicBool>,
}

impl Children {
    pub fn new(library: Option<&Path>, limit: Duration) -> Result<Self> {
        let absolute = |path| std::path::absolute(path).map_err(|cause| Error::io("find", path, &cause));
        Ok(Self { library: library.map(absolute).transpose()?, limit, interrupted: on_interrupt(say) })
    }

    /// The types of step and those of entry, each with how many examples it has.
    pub fn types(&self) -> Finding<[Vec<(String, usize)>; 2]> {
        Ok(self.ask(&[])?.and_then(|types| serde_json::from_value(types).map_err(Error::new)))
    }

    /// Whether the trial applies to the step, or the fault that it shows.
    pub fn trial(&self, step: &str, trial: Trial) -> Finding<bool> {
        Ok(self.ask(&[format!("--step={step}"), format!("--trial={}", trial.name())])?.map(|tried| tried == true))
    }

    /// The fault that the examples of an entry show, if any.
    pub fn entry(&self, entry: &str) -> Finding<()> {
        Ok(self.ask(&[format!("--entry={entry}")])?.map(drop))
    }

    fn ask(&self, question: &[String]) -> Finding<Value> {
        let folder = TempDir::with_prefix("samovar-check-");
        let folder = folder.map_err(|cause| Error::io("make a folder in", &env::temp_dir(), &cause))?;
        let (answer, messages) = (folder.path().join("answer"), folder.path().join("messages"));
        let run = || {
            let mut command = Command::new(env::current_exe()?);
            command.args(["plugin", "check", "--answer-in"]).arg(&answer).args(question);
            command.arg(self.library.as_deref().unwrap_or(Path::new("--built-in")));
            command.current_dir(&folder).envs(["TMPDIR", "TMP"].map(|name| (name, folder.path()))).env("TZ", "UTC");
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(&messages)?);
            self.wait(command.spawn()?)
        };
        let status = run().map_err(|cause| Error::new(format!("cannot start a process for the trial: {cause}")))?;
        if self.interrupted.load(Relaxed) {
            return Err(Error::new("the check was interrupted"));
        }
        let answer = fs::read(answer).ok().and_then(|json| serde_json::from_slice::<Result<Value>>(&json).ok());
        let messages = fs::read(messages).unwrap_or_default();
        Ok(self.judge(status, answer, &String::from_utf8_lossy(&messages)))
    }

    /// Gives `None` for a child that had to be ended.
    fn wait(&self, mut child: Child) -> io::Result<Option<ExitStatus>> {
        let start = Instant::now();
        while start.elapsed() < self.limit && !self.interrupted.load(Relaxed) {
            if let Some(status) = child.try_wait()? {
                return Ok(Some(status));
            }
            thread::sleep(Duration::from_millis(2));
        }
        child.kill()?;
        child.wait().map(|_| None)
    }

    fn judge(&self, status: Option<ExitStatus>, answer: Option<Result<Value>>, messages: &str) -> Result<Value> {
        let Some(status) = status else {
            let seconds = self.limit.as_secs();
            return Err(Error::new(format!("it hangs: there is no result after {seconds} s (see --timeout)")));
        };
        let Some(answer) = answer.filter(|_| status.success()) else {
            let last = messages.lines().last().map(|line| format!(", after it printed {line:?}")).unwrap_or_default();
            let fate = if status.code().is_some() { "ends" } else { "crashes" };
            return Err(Error::new(format!("it {fate} the process ({status}){last}")));
        };
        // A panic in a call that cannot fail, such as a drop, shows only in what Rust prints.
        let panic = messages.split_once(") panicked at ").or(messages.split_once("' panicked at "));
        let panic = panic.map(|(_, rest)| rest.lines().take(2).collect::<Vec<_>>().join(" "));
        answer.and_then(|found| panic.map_or(Ok(found), |panic| Err(Error::new(format!("it panicked at {panic}")))))
    }
}
