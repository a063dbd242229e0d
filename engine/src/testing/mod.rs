//! A pipeline's own tests: rows in place of what it reads, and the rows that are expected of its steps.
//!
//! A test runs each step that it can. The host keeps all of them from files, databases and servers, and `doubles` puts
//! the test's rows in the place of some.

mod doubles;
mod table;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use samovar_plugin_api::{Error, Result};
use samovar_toolkit::drafts::{Draft, ORDINARY};
use schemars::JsonSchema;
use serde::Deserialize;
use toml_edit::Item;

pub use self::doubles::Doubles;
pub(crate) use self::doubles::Real;
pub use self::table::Table;
use crate::load::{self, toml};
use crate::model::Scalar;
use crate::save::text::Text;
use crate::{Collected, Document, Goal, Loaded, Planned, Reach, Registry, Report, Settings, audit};

/// How the name of a file of tests ends.
pub const ENDING: &str = ".test.toml";

#[derive(Deserialize, JsonSchema)]
struct Spec {
    #[serde(default, rename = "format")]
    _format: Option<u32>,
    #[serde(default)]
    pipeline: Option<PathBuf>,
    tests: Vec<Test>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Test {
    pub name: String,
    #[serde(default)]
    params: IndexMap<String, Scalar>,
    #[serde(default)]
    given: IndexMap<String, String>,
    #[serde(default)]
    answers: IndexMap<String, String>,
    #[serde(default)]
    files: IndexMap<String, String>,
    #[serde(default)]
    expect: IndexMap<String, String>,
    #[serde(default)]
    any_order: bool,
    #[serde(default)]
    fails: Option<String>,
}

pub struct Suite {
    document: Document,
    pub pipeline: PathBuf,
    pub tests: Vec<Test>,
}

pub enum Verdict {
    Passed,
    /// Never none.
    Differs(Vec<Difference>),
    /// The run did not end as the test says.
    Unexpected(String),
    /// The test or its pipeline is at fault.
    Broken(Box<Report>),
}

/// The two tables have the same columns, unless none was expected.
pub struct Difference {
    pub output: String,
    pub expected: Table,
    pub got: Table,
}

pub fn is_suite(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().ends_with(ENDING.as_bytes())
}

/// The files of tests in a folder and below it, those of a pipeline, or the file itself.
pub fn suites_at(path: &Path) -> Result<Vec<PathBuf>> {
    if path.is_dir() {
        let mut files = audit::files_under(path)?;
        files.retain(|file| is_suite(file));
        return Ok(files.into_iter().map(|file| file.strip_prefix(".").map_or(file.clone(), Into::into)).collect());
    }
    path.metadata().map_err(|cause| Error::io("read", path, &cause))?;
    let file = if is_suite(path) { path.to_owned() } else { path.with_extension(&ENDING[1..]) };
    Ok(Vec::from_iter(file.exists().then_some(file)))
}

impl Suite {
    pub fn open(path: &Path) -> Result<Self, Report> {
        let text = load::read(path).map_err(|error| Document::at(path).fault(error))?;
        let spec = toml::parse(&text).and_then(|root| toml::checked::<Spec>(&root.into()));
        let document = Document { toml: Some(text), ..Document::at(path) };
        let Spec { pipeline, tests, .. } = spec.map_err(|error| document.fault(error))?;
        let pipeline = pipeline.map_or_else(|| namesake(path), |named| Ok(path.with_file_name("").join(named)));
        Ok(Self { pipeline: pipeline.map_err(|error| document.fault(error))?, document, tests })
    }

    pub fn run(&self, number: usize, loaded: &Loaded, registry: &Arc<Registry>, mut settings: Settings) -> Verdict {
        let test = &self.tests[number];
        let broken = |mut error: Error| {
            error.key = Some(format!("tests[{number}].{}", error.key.as_deref().unwrap_or("name")));
            Verdict::Broken(Box::new(self.document.fault(error)))
        };
        let doubles = match test.params().and_then(|params| Ok((params, Doubles::new(test)?))) {
            Ok((params, doubles)) => {
                settings.params.extend(params);
                Arc::new(doubles)
            }
            Err(error) => return broken(error),
        };
        let (reach, goal) = (Reach::new(Arc::default(), Vec::new(), false), Goal::Test);
        let settings = Settings { doubles: Some(doubles.clone()), reach: Some(reach), offline: true, ..settings };
        let planned = Planned::new(loaded, registry, settings, &goal);
        if let Some(error) = doubles.fault() {
            return broken(error);
        }
        match (planned.and_then(Planned::run), &test.fails) {
            (Ok(collected), None) => test.compare(&collected).unwrap_or_else(broken),
            (Ok(_), Some(words)) => Verdict::Unexpected(format!("the run succeeded, but should fail with {words:?}")),
            (Err(report), None) => Verdict::Broken(Box::new(report)),
            (Err(report), Some(words)) if has_words(&report, words) => Verdict::Passed,
            (Err(report), Some(words)) => {
                Verdict::Unexpected(format!("the run should fail with {words:?}, but:\n{}", report.render(false)))
            }
        }
    }

    /// Writes the rows that came in place of those that were expected. Each difference has the number of its test.
    pub fn update<'a>(&self, differences: impl IntoIterator<Item = (usize, &'a Difference)>) -> Result<()> {
        let mut text = Text::parse(self.document.toml.as_deref().unwrap_or_default())?;
        for (number, Difference { output, got, .. }) in differences {
            let place = text.document["tests"][number]["expect"].get_mut(output).and_then(Item::as_value_mut);
            let Some(value) = place else { continue };
            let decor = value.decor().clone();
            let rows = got.to_string();
            *value = format!("'''\n{rows}'''").parse().unwrap_or_else(|_| rows.into());
            *value.decor_mut() = decor;
        }
        let path = &self.document.path;
        let write = || {
            let real = path.canonicalize()?;
            let (draft, mut file) = Draft::of(&real, ORDINARY)?;
            file.write_all(text.print().as_bytes()).and_then(|()| file.sync_data())?;
            draft.replace(&real)
        };
        write().map_err(|cause| Error::io("write", path, &cause))
    }
}

/// Only what went wrong counts. The rendered report also has lines of the pipeline, where any message of its own stands.
fn has_words(report: &Report, words: &str) -> bool {
    report.problems.iter().any(|problem| problem.error.to_string().contains(words))
}

/// `load.test.toml` is for `load.toml` or `load.ktr`.
fn namesake(suite: &Path) -> Result<PathBuf> {
    let stem = suite.with_extension("");
    let candidates = ["toml", "ktr"].map(|extension| stem.with_extension(extension));
    let names = candidates.clone().map(|path| path.file_name().unwrap_or_default().display().to_string());
    let message = match candidates.iter().filter(|path| path.exists()).collect::<Vec<_>>()[..] {
        [only] => return Ok(only.clone()),
        [] => format!("neither {} is beside these tests", names.join(" nor ")),
        _ => format!("both {} are beside these tests", names.join(" and ")),
    };
    Err(Error::new(message).with_help("name the pipeline in the first line: `pipeline = \"...\"`"))
}

impl Test {
    fn params(&self) -> Result<Vec<(String, String)>> {
        let param = |(name, value): (&String, &Scalar)| match value.text() {
            Ok(text) => Ok((name.clone(), text)),
            Err(_) => Err(Error::new("a test takes no secrets").with_key(format!("params.{name}"))),
        };
        self.params.iter().map(param).collect()
    }

    fn compare(&self, collected: &[Collected]) -> Result<Verdict> {
        let mut differences = Vec::new();
        for (output, text) in &self.expect {
            let rows = collected.iter().find(|rows| rows.step == *output);
            let tables = rows.ok_or_else(|| Error::new("no hop takes this output")).and_then(|rows| {
                let expected = Table::parse(text)?.respelt(&rows.fields)?;
                Ok((Table::of(rows, &expected.columns)?, expected))
            });
            let (mut got, mut expected) = tables.map_err(|error| error.with_key(format!("expect.{output}")))?;
            if self.any_order {
                got.rows.sort();
                expected.rows.sort();
            }
            if got != expected {
                differences.push(Difference { output: output.clone(), expected, got });
            }
        }
        Ok(if differences.is_empty() { Verdict::Passed } else { Verdict::Differs(differences) })
    }
}
