//! `samovar plugin check`: tries each step and job entry of a library against the contract.
//!
//! This process never loads the library. It hands each question to a `child`, which may crash or hang.

mod child;

use std::io::{Write, stdout};
use std::path::PathBuf;
use std::time::Duration;

use samovar_engine::{Trial, printable};
use samovar_plugin_api::Error;

use self::child::{Children, Question};
use crate::fault::{Fault, say};

#[derive(clap::Args)]
pub struct Args {
    /// The shared library, which need not be installed
    #[arg(required_unless_present = "built_in")]
    library: Option<PathBuf>,
    /// Try the built-in steps and entries in place of a library's
    #[arg(long, conflicts_with = "library")]
    built_in: bool,
    /// How long one trial may take
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    #[command(flatten)]
    question: Question,
}

pub fn execute(args: Args) -> Result<(), Fault> {
    let library = args.library.as_deref();
    if args.question.is_asked() {
        return Ok(args.question.answer(library)?);
    }
    let name = library.map_or("the built-in steps".to_owned(), |path| path.display().to_string());
    let children = Children::new(library, Duration::from_secs(args.timeout.into()))?;
    let [steps, entries] = children.types()?.map_err(|mut error| {
        if library.is_some() && !error.message.starts_with("cannot load") {
            error.message = format!("cannot load the plugin {name}: {}", error.message);
        }
        error
    })?;

    let label = |entry: &str| format!("{entry} (entry)");
    let labels = steps.iter().map(|(step, _)| step.clone()).chain(entries.iter().map(|(entry, _)| label(entry)));
    let width = labels.map(|label| label.chars().count()).max().unwrap_or(0);
    // The exit status is the verdict, so a reader that has seen enough does not end the check.
    let line = |label: &str, trial: Trial, verdict: &str| {
        let _ = writeln!(stdout(), "{}", printable(&format!("{label:width$}  {:13}  {verdict}", trial.name())));
    };
    let (mut passed, mut failed, mut untested) = (0, 0, 0);
    for (step, examples) in &steps {
        let show = |trial: Trial, verdict: &str| line(step, trial, verdict);
        if *examples == 0 {
            untested += 1;
            show(Trial::Examples, "untested: the step has no examples");
            continue;
        }
        for trial in Trial::ALL {
            match children.trial(step, trial)? {
                Ok(true) => {
                    passed += 1;
                    show(trial, "ok");
                }
                Ok(false) => show(trial, "skipped: the examples have no input rows"),
                Err(error) => {
                    failed += 1;
                    show(trial, &format!("FAILED: {error}"));
                    // The other trials build on the examples, and would only repeat this.
                    if trial == Trial::Examples {
                        break;
                    }
                }
            }
        }
    }
    for (entry, examples) in &entries {
        let (count, verdict) = match (*examples > 0).then(|| children.entry(entry)).transpose()? {
            None => (&mut untested, "untested: the entry has no examples".to_owned()),
            Some(Ok(())) => (&mut passed, "ok".to_owned()),
            Some(Err(error)) => (&mut failed, format!("FAILED: {error}")),
        };
        *count += 1;
        line(&label(entry), Trial::Examples, &verdict);
    }
    let (all, kinds) = (steps.len() + entries.len(), if entries.is_empty() { "steps" } else { "steps and entries" });
    let untested = if untested > 0 { format!("; {untested} of {all} {kinds} untested") } else { String::new() };
    if failed > 0 {
        return Err(Error::new(format!("{name}: {failed} of {} trials failed{untested}", passed + failed)).into());
    }
    say(&printable(&format!("{name}: {passed} trials passed{untested}")));
    Ok(())
}
