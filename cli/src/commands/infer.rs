use std::io::{self, IsTerminal, Write, stderr, stdin, stdout};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use samovar_engine::inference::{Proposed, SAMPLE_ROWS};
use samovar_engine::model::Step;
use samovar_engine::{AnyFile, Loaded, Registry, Settings, parse_toml, printable, save, spelt_path};
use samovar_plugin_api::Error;
use samovar_plugin_api::inference::{Answer, Options, Probe, Question, change};
use samovar_toolkit::paths::is_remote;
use serde_json::Value;
use toml_edit::DocumentMut;

use crate::fault::{Fault, say};

#[derive(clap::Args)]
pub struct Args {
    /// The data: a file, a name with * or ?, an s3:// or https:// address, or - for standard input
    #[arg(value_name = "DATAFILE")]
    file: PathBuf,
    /// How many rows to look at, or `all` or 0 for the whole file
    #[arg(long, short = 'n', value_name = "N", default_value_t = SAMPLE_ROWS, value_parser = rows)]
    rows: u64,
    /// The type of step [default: the one that reads files of that extension]
    #[arg(long = "type", value_name = "TYPE")]
    step_type: Option<String>,
    /// Set an option of the step, such as `separator=;` or `header=false`, in place of having it found
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = option)]
    options: Vec<(String, Value)>,
    /// The name of the step [default: that of the file]
    #[arg(long, value_name = "NAME")]
    name: Option<String>,
    /// Ask nothing, even at a terminal
    #[arg(long)]
    no_questions: bool,
}

fn rows(text: &str) -> Result<u64, &'static str> {
    if text == "all" { Ok(0) } else { text.parse().map_err(|_| "write a count, or `all`") }
}

/// What is no TOML value stands for itself, so that text needs no quotes.
fn option(text: &str) -> Result<(String, Value), &'static str> {
    let (key, value) = text.split_once('=').ok_or("write it as KEY=VALUE")?;
    let parsed = parse_toml(&format!("value = {value}")).ok().and_then(|mut keys| keys.shift_remove("value"));
    Ok((key.to_owned(), parsed.unwrap_or_else(|| if value == "\\t" { "\t" } else { value }.into())))
}

pub fn execute(args: Args, registry: &Arc<Registry>) -> Result<(), Fault> {
    let text = |path: &Path| {
        let unspelt = || Error::new(format!("a pipeline cannot name {}, whose name is not UTF-8", path.display()));
        path.to_str().map(|text| if is_remote(text) { text.into() } else { spelt_path(text) }).ok_or_else(unspelt)
    };
    // The sample is read more than once, which standard input cannot be.
    let copy = (args.file == Path::new("-")).then(tempfile::NamedTempFile::new).transpose();
    let mut copy = copy.map_err(|cause| Error::io("write in", &std::env::temp_dir(), &cause))?;
    if let Some(copy) = &mut copy {
        io::copy(&mut stdin(), copy).map_err(|cause| Error::io("copy", &args.file, &cause))?;
    }
    let step_type = match &args.step_type {
        Some(name) => registry.step(name)?,
        None => registry.reader_of(&args.file)?,
    };
    let (step_type, name) = (&step_type.descriptor().name, args.name.unwrap_or_else(|| step_name(&args.file)));
    let mut options =
        Options::from_iter([("path".into(), text(copy.as_ref().map_or(&args.file, |to| to.path()))?.into())]);
    options.extend(args.options);
    let schema = registry.step(step_type)?.schema()?;
    let known = schema["properties"].as_object().into_iter().flat_map(|keys| keys.keys().map(String::as_str));
    if let Some(key) = options.keys().find(|key| schema["properties"].get(key).is_none()) {
        let error = Error::new(format!("`{step_type}` has no option `{key}`"));
        return Err(Fault::Usage(error.suggesting(key, "options", known)));
    }

    let mut loaded = Loaded::from_toml(Path::new("inferred.toml"), String::new(), registry)?;
    let infer = |options: &Options| {
        let probe = Probe { options: options.clone(), rows: Some(args.rows).filter(|&rows| rows > 0) };
        AnyFile::Transformation(loaded.clone()).infer(step_type, probe, registry, Settings::default())
    };
    let mut proposed = infer(&options)?;
    if !args.no_questions && stdin().is_terminal() && stderr().is_terminal() && copy.is_none() {
        proposed = interview(proposed, options, infer)?;
    }
    if copy.is_some() {
        proposed.options["path"] = "-".into();
    }
    let step = Step { step_type: proposed.step_type.clone(), config: proposed.options.clone(), ..Step::default() };
    loaded.pipeline.steps.insert(name.clone(), step);
    let toml = save::to_toml(&AnyFile::Transformation(loaded), registry)?;
    stdout().write_all(commented(&toml, &name, &proposed)?.as_bytes())?;
    tell(&proposed);
    Ok(())
}

fn step_name(file: &Path) -> String {
    let stem = file.file_prefix().unwrap_or_default().to_string_lossy();
    let is_part = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    let words: Vec<_> = stem.split(|c| !is_part(c)).map(|word| word.trim_matches(['-', '_'])).collect();
    let name = words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    if name.is_empty() { "input".into() } else { name }
}

/// Asks about the file first, since those answers may change the columns. What is passed over stays a question.
fn interview(
    mut proposed: Proposed,
    mut options: Options,
    infer: impl Fn(&Options) -> Result<Proposed, Error>,
) -> Result<Proposed, Fault> {
    let mut asked = Vec::new();
    while let Some(question) =
        proposed.inference.questions.iter().find(|to| to.column.is_none() && !asked.contains(&to.text))
    {
        asked.push(question.text.clone());
        change(&mut options, &ask(question, "1")?.unwrap_or(&question.answers[0]).changes);
        proposed = infer(&options)?;
    }
    for question in std::mem::take(&mut proposed.inference.questions) {
        let Some(column) = question.column else { continue };
        match ask(&question, "text")? {
            Some(answer) => change(&mut proposed.inference.columns[column].field, &answer.changes),
            None => proposed.inference.questions.push(question),
        }
    }
    proposed.inference.apply_to(&mut proposed.options);
    Ok(proposed)
}

fn ask<'a>(question: &'a Question, otherwise: &str) -> Result<Option<&'a Answer>, Error> {
    say(&printable(&sentence(&question.text)));
    for (number, Answer { label, example, .. }) in (1..).zip(&question.answers) {
        say(&printable(&format!("  {number}. {label}: {example}")));
    }
    loop {
        let _ = write!(stderr(), "A number, or Enter for {otherwise}: ").and_then(|()| stderr().flush());
        let mut line = String::new();
        stdin().read_line(&mut line).map_err(|cause| Error::new(format!("cannot read the answer: {cause}")))?;
        let answer = line.trim().parse().ok().and_then(|number: usize| question.answers.get(number.checked_sub(1)?));
        if answer.is_some() || line.trim().is_empty() {
            return Ok(answer);
        }
    }
}

fn sentence(text: &str) -> String {
    text.chars().take(1).flat_map(char::to_uppercase).chain(text.chars().skip(1)).collect()
}

/// An answer's changes as TOML.
fn spelt(answer: &Answer) -> String {
    let set = answer.changes.iter().filter(|(_, value)| !value.is_null());
    set.map(|(key, value)| format!("{key} = {value}")).collect::<Vec<_>>().join(", ")
}

/// Puts each remark and open question above what it is about.
fn commented(toml: &str, name: &str, Proposed { inference, .. }: &Proposed) -> Result<String, Error> {
    let about = |column: Option<usize>| {
        inference.questions.iter().filter(move |question| question.column == column).flat_map(|question| {
            let answer = |answer: &Answer| format!("  {} ({}): {}", answer.label, answer.example, spelt(answer));
            [sentence(&question.text)].into_iter().chain(question.answers.iter().map(answer))
        })
    };
    let comments = |lines: Vec<String>, indent: &str| -> String {
        lines.iter().map(|line| format!("{indent}# {}\n", printable(line))).collect()
    };
    let remark = |text: &String| sentence(text) + ".";
    let mut document: DocumentMut = toml.parse().map_err(Error::new)?;
    let Some(step) = document["steps"][name].as_table_mut() else { return Ok(toml.into()) };
    let sample = match (inference.is_whole, inference.rows) {
        (true, 1) => "From the file's one row.".into(),
        (true, rows) => format!("From all {rows} rows."),
        (false, rows) => format!("From the first {rows} rows; `--rows all` looks at the rest too."),
    };
    let lines = [sample].into_iter().chain(inference.remarks.iter().map(remark)).chain(about(None));
    step.decor_mut().set_prefix(format!("\n{}", comments(lines.collect(), "")));
    if let Some(fields) = step.get_mut("fields").and_then(|fields| fields.as_array_mut()) {
        for (index, (field, column)) in fields.iter_mut().zip(&inference.columns).enumerate() {
            let lines = column.remark.iter().map(remark).chain(about(Some(index)));
            field.decor_mut().set_prefix(format!("\n{}  ", comments(lines.collect(), "  ")));
        }
        fields.set_trailing_comma(true);
        fields.set_trailing("\n");
    }
    Ok(document.to_string())
}

fn tell(Proposed { inference, .. }: &Proposed) {
    let warn = |text: String| say(&printable(&format!("warning: {text}")));
    inference.remarks.iter().for_each(|remark| warn(remark.clone()));
    for Question { text, column, answers } in &inference.questions {
        let meanwhile =
            column.map_or_else(|| format!("The step has {}", spelt(&answers[0])), |_| "It stays text".into());
        warn(format!("{text} {meanwhile}, and a comment gives the choices"));
    }
}
