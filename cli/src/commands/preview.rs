use std::io::{BufWriter, Write, stdout};
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;

use samovar_engine::{Collected, Goal, Planned, Registry, printable};
use samovar_plugin_api::Result;

use crate::commands::repo::Choice;
use crate::fault::{Fault, say};
use crate::options::Resources;
use crate::table::aligned;

#[derive(clap::Args)]
pub struct Args {
    /// The pipeline: a .toml or .ktr file
    file: PathBuf,
    /// The step, or one of its outputs such as `check.false` or `read.errors`
    step: String,
    /// How many rows to show at most
    #[arg(long, short = 'n', value_name = "N", default_value = "20")]
    rows: NonZero<usize>,
    /// Put `|` between the values and nothing for a null, in place of aligning them under their types
    #[arg(long)]
    plain: bool,
    #[command(flatten)]
    resources: Resources,
    #[command(flatten)]
    repository: Choice,
}

pub fn execute(args: Args, registry: &Arc<Registry>) -> Result<(), Fault> {
    let mut settings = args.resources.for_pipeline(&args.file)?.settings(say);
    let file = args.repository.resolve(&args.file, &mut settings, registry)?;
    let loaded = settings.repository.open(&file, registry)?.into_transformation()?;
    let goal = Goal::Preview { output: args.step, rows: args.rows.get() };
    let mut out = BufWriter::new(stdout().lock());
    for step in Planned::new(&loaded, registry, settings, &goal)?.run()? {
        let mut lines = vec![step.fields.iter().map(|field| printable(&field.name)).collect::<Vec<_>>()];
        if args.plain {
            lines.extend(texts(&step, "")?);
            lines.iter().try_for_each(|cells| writeln!(out, "{}", cells.join("|")))?;
        } else {
            lines.push(step.fields.iter().map(|field| field.kind.to_string()).collect());
            lines.extend(texts(&step, "<null>")?);
            writeln!(out, "{}", aligned(&lines, |column| step.fields[column].kind.is_numeric()))?;
        }
    }
    Ok(out.flush()?)
}

/// Each row, with each value under its field's format.
fn texts(step: &Collected, null: &str) -> Result<Vec<Vec<String>>> {
    let mut rows = vec![Vec::new(); step.batches.iter().map(|batch| batch.len).sum()];
    for index in 0..step.fields.len() {
        let texts = step.texts(index)?;
        rows.iter_mut().zip(texts.iter().flatten()).for_each(|(row, text)| row.push(printable(text.unwrap_or(null))));
    }
    Ok(rows)
}
