//! Compares two files or tables, as a pipeline: each side is read, spelt plainly and sorted, and the two are then merged.
//! So it reads whatever a step reads, within the memory budget.

mod differences;
mod sides;
mod spelling;

use std::io::{Write, stdout};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use samovar_engine::{AnyFile, Goal, Loaded, Planned, Settings, printable};
use samovar_plugin_api::{Error, Fields, Plugin, Result};
use serde_json::{Value, json};

use self::differences::{Differences, Tally};
use self::spelling::Spelling;
use crate::fault::{Fault, say};
use crate::options::Resources;
use crate::plugins;
use crate::table::grouped;

#[derive(clap::Args)]
pub struct Args {
    /// A data file, or a table as CONNECTION#TABLE, where CONNECTION is a URL or the name of one
    a: String,
    /// The other file or table
    b: String,
    /// The columns that tell which rows belong together [default: all, so a changed row is missing on both sides]
    #[arg(long, short, value_name = "COLUMN", value_delimiter = ',')]
    key: Vec<String>,
    /// Columns to leave out, such as the time of loading
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Take numbers for equal that are at most this far apart, such as 0.005. With 0, `1.50` equals `1.5` in text too
    #[arg(long, value_name = "NUMBER", requires = "key")]
    tolerance: Option<f64>,
    /// How many differences to show, or 0 for all
    #[arg(long, short = 'n', value_name = "N", default_value_t = 20)]
    rows: u64,
    /// The pipeline whose connections and project to use [default: the project of the working directory]
    #[arg(long, value_name = "FILE")]
    pipeline: Option<PathBuf>,
    #[command(flatten)]
    resources: Resources,
}

pub fn execute(args: Args, libraries: &[PathBuf]) -> Result<(), Fault> {
    let anchor = args.pipeline.clone().unwrap_or_else(|| "compare.toml".into());
    let settings = Settings { read_only: true, ..args.resources.for_pipeline(&anchor)?.settings(say) };
    let mut registry = plugins::registry(libraries)?;
    let mut loaded = Loaded::from_toml(&anchor, String::new(), &registry)?;
    if let Some(path) = &args.pipeline {
        loaded.pipeline.header = AnyFile::open(path, &registry)?.heading().header.clone();
    }
    loaded.document.toml = None;
    for (side, text) in [("A", &args.a), ("B", &args.b)] {
        sides::add(&mut loaded, side, text, &registry, &settings)?;
    }
    let fields = |side| {
        let planned = Planned::new(&loaded, &registry, settings.clone(), &Goal::Run)?;
        Ok::<_, Fault>(
            planned.steps().iter().find(|step| step.name == side).map(|step| step.fields.clone()).unwrap_or_default(),
        )
    };
    let (a, b) = (fields("A")?, fields("B")?);
    let (keys, values, lacking) = columns(&args, &a, &b).map_err(Fault::Usage)?;

    let tally = Arc::<Mutex<Tally>>::default();
    let differences = Differences {
        keys: keys.clone(),
        values: values.clone(),
        tolerance: args.tolerance,
        shown: args.rows,
        tally: tally.clone(),
    };
    let mut plugin = Plugin::new("compare").step::<Spelling>();
    plugin.steps.push(differences.into_type());
    Arc::get_mut(&mut registry).expect("no run holds the registry").add(plugin)?;
    let mut add = |name: &str, step: Value| {
        loaded.pipeline.steps.insert(name.into(), serde_json::from_value(step).expect("it is a step"))
    };
    for (side, other) in [("A", &b), ("B", &a)] {
        let (spell, other) =
            (format!("spell {side}"), Vec::from_iter(other.iter().map(|field| (&field.name, field.kind))));
        add(
            &spell,
            json!({ "type": "compare-spelling", "from": side, "keys": keys, "values": values, "other": other }),
        );
        let by = json!([{ "field": "key" }, { "field": "values" }]);
        add(&format!("sort {side}"), json!({ "type": "sort", "from": spell, "by": by }));
    }
    add("compare", json!({ "type": differences::TYPE, "from": ["sort A", "sort B"] }));
    lacking.iter().try_for_each(|line| writeln!(stdout(), "{}", printable(line)))?;
    Planned::new(&loaded, &registry, settings, &Goal::Run)?.run()?;

    let tally = tally.lock().expect("the run has ended");
    writeln!(stdout(), "{}", summary(&tally, &values, args.rows))?;
    if tally.differing() == 0 && lacking.is_empty() { Ok(()) } else { Err(Fault::Told(1)) }
}

/// The keys, the other columns that both sides have, and a line on each that only one has.
fn columns(args: &Args, a: &Fields, b: &Fields) -> Result<(Vec<String>, Vec<String>, Vec<String>)> {
    for (side, fields) in [(&args.a, a), (&args.b, b)] {
        let ignored = args.ignore.iter().filter(|name| a.position(name).or(b.position(name)).is_none());
        if let Some(name) = args.key.iter().chain(ignored).find(|name| fields.position(name).is_none()) {
            let error = Error::new(format!("{} has no column `{name}`", samovar_engine::blank_secrets(side)));
            return Err(error.suggesting(name, "columns", fields.iter().map(|field| field.name.as_str())));
        }
    }
    let others = |fields: &Fields| -> Vec<String> {
        let is_listed =
            |field: &&samovar_plugin_api::Field| args.key.iter().chain(&args.ignore).any(|name| field.is_named(name));
        fields.iter().filter(|field| !is_listed(field)).map(|field| field.name.clone()).collect()
    };
    let (shared, only_a): (Vec<_>, Vec<_>) = others(a).into_iter().partition(|name| b.position(name).is_some());
    let only_b = others(b).into_iter().filter(|name| a.position(name).is_none());
    let lacking = only_a.into_iter().map(|name| ("A", name)).chain(only_b.map(|name| ("B", name)));
    let lacking = lacking.map(|(side, name)| format!("only in {side}: the column `{name}`")).collect();
    match args.key.is_empty() {
        true if shared.is_empty() => Err(Error::new("the two have no column in common")),
        true => Ok((shared, Vec::new(), lacking)),
        false => Ok((args.key.clone(), shared, lacking)),
    }
}

fn summary(tally: &Tally, values: &[String], shown: u64) -> String {
    let [equal, changed, only_a, only_b] = [tally.equal, tally.changed, tally.only[0], tally.only[1]].map(grouped);
    let mut lines = Vec::from_iter(
        (shown > 0 && tally.differing() > shown)
            .then(|| format!("and {} more, which `--rows 0` shows", grouped(tally.differing() - shown))),
    );
    lines.push(format!("rows: {equal} equal, {changed} changed, {only_a} only in A, {only_b} only in B"));
    let columns = values.iter().zip(&tally.by_column).filter(|(_, count)| **count > 0);
    let columns: Vec<String> = columns.map(|(name, count)| format!("{} in `{name}`", grouped(*count))).collect();
    lines.extend((!columns.is_empty()).then(|| printable(&format!("changed values: {}", columns.join(", ")))));
    lines.join("\n")
}
