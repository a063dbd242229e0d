mod difference;
mod junit;

use std::io::{Write, stdout};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use samovar_engine::testing::{self, ENDING, Suite, Verdict};
use samovar_engine::{Registry, Report, Settings, printable};
use samovar_plugin_api::Error;

use crate::fault::Fault;
use crate::options::Params;

#[derive(clap::Args)]
pub struct Args {
    /// Files of tests, pipelines that have one beside them, or folders to search
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Run only the tests whose names hold this text
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Where other rows come than a test expects, write those into it
    #[arg(long)]
    update: bool,
    /// Also write the results to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    params: Params,
}

/// What came of one test, or of a file whose tests cannot run.
struct Tried {
    name: String,
    time: Duration,
    status: Status,
    details: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Passed,
    Updated,
    Failed,
    Broken,
}

impl Status {
    fn word(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Updated => "updated",
            Self::Failed => "failed",
            Self::Broken => "broken",
        }
    }
}

pub fn execute(args: Args, registry: &Arc<Registry>) -> Result<(), Fault> {
    let files = args.paths.iter().map(|path| testing::suites_at(path)).collect::<Result<Vec<_>, _>>()?.concat();
    if let Some(first) = files.first() {
        args.params.keep_to_time_zone_of(first)?;
    }
    let mut suites = Vec::new();
    for file in files {
        let tried = args.try_all(&file, registry).unwrap_or_else(|report| {
            let (name, details) = ("(the file)".to_owned(), report.render(false));
            vec![Tried { name, time: Duration::ZERO, status: Status::Broken, details }]
        });
        tried.iter().for_each(|tried| show(&file, tried));
        suites.push((file, tried));
    }
    if let Some(path) = &args.junit {
        std::fs::write(path, junit::report(&suites)).map_err(|cause| Error::io("write", path, &cause))?;
    }
    let count = |status| suites.iter().flat_map(|(_, tried)| tried).filter(|tried| tried.status == status).count();
    let statuses = [Status::Passed, Status::Updated, Status::Failed, Status::Broken].into_iter();
    let counts: Vec<_> =
        statuses.filter(|it| count(*it) > 0).map(|it| format!("{} {}", count(it), it.word())).collect();
    if counts.is_empty() {
        let help = format!("the tests of NAME.toml or NAME.ktr go beside it, in NAME{ENDING}");
        return Err(Error::new("no test was found").with_help(help).into());
    }
    print(&format!("\n{}", counts.join(", ")));
    if count(Status::Failed) + count(Status::Broken) > 0 { Err(Fault::Told(1)) } else { Ok(()) }
}

impl Args {
    fn try_all(&self, file: &Path, registry: &Arc<Registry>) -> Result<Vec<Tried>, Report> {
        let suite = Suite::open(file)?;
        let settings = Settings { log: None, ..self.params.settings(&suite.pipeline)? };
        let loaded = settings.repository.open(&suite.pipeline, registry)?.into_transformation()?;
        let (mut tried, mut updates) = (Vec::new(), Vec::new());
        for (number, test) in suite.tests.iter().enumerate() {
            if self.filter.as_ref().is_some_and(|text| !test.name.contains(text)) {
                continue;
            }
            let start = Instant::now();
            let (status, details) = match suite.run(number, &loaded, registry, settings.clone()) {
                Verdict::Passed => (Status::Passed, String::new()),
                Verdict::Unexpected(message) => (Status::Failed, message),
                Verdict::Broken(report) => (Status::Broken, report.render(false)),
                Verdict::Differs(differences) => {
                    let details = differences.iter().map(difference::shown).collect::<Vec<_>>().join("\n");
                    updates.extend(differences.into_iter().map(|difference| (number, difference)));
                    (if self.update { Status::Updated } else { Status::Failed }, details)
                }
            };
            tried.push(Tried { name: test.name.clone(), time: start.elapsed(), status, details });
        }
        if self.update && !updates.is_empty() {
            let updated = suite.update(updates.iter().map(|(number, difference)| (*number, difference)));
            updated.map_err(|error| samovar_engine::Document::at(file).fault(error))?;
        }
        Ok(tried)
    }
}

fn show(file: &Path, Tried { name, status, details, .. }: &Tried) {
    print(&printable(&format!("{:7} {}: {name}", status.word(), file.display())));
    details.lines().for_each(|line| print(&format!("    {line}")));
}

/// The exit status tells of the tests, also if nobody reads on.
fn print(line: &str) {
    _ = writeln!(stdout(), "{line}");
}
