mod page;
mod text;

use std::collections::HashMap;
use std::io::{Write, stdout};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use samovar_engine::audit::{Audited, Weight, audit};
use samovar_engine::{PROJECT_FILE, Registry, Settings};
use samovar_plugin_api::Error;
use samovar_plugin_api::job::ChildKind;
use serde_json::{Value, json};

use crate::fault::{Fault, say};
use crate::options::Params;

/// The parts of a report.
const SECTIONS: [(Weight, &str); 3] = [
    (Weight::Blocker, "What blocks files"),
    (Weight::Need, "What files need"),
    (Weight::Difference, "Where Samovar differs from Kettle"),
];

#[derive(clap::Args)]
pub struct Args {
    /// The folder of a Kettle project, or one .ktr or .kjb file
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Print each file with its blockers and remarks, as JSON
    #[arg(long)]
    json: bool,
    /// Also write the whole report as a web page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// List every file and place, and not only the first few of each cause
    #[arg(long, conflicts_with = "json")]
    all: bool,
    #[command(flatten)]
    params: Params,
}

pub fn execute(args: Args, registry: &Arc<Registry>) -> Result<(), Fault> {
    let top = args.params.settings(&if args.folder.is_dir() {
        args.folder.join(PROJECT_FILE)
    } else {
        args.folder.clone()
    })?;
    let (by_folder, faults) = (Mutex::<HashMap<PathBuf, Settings>>::default(), Mutex::new(Vec::new()));
    // A folder below may have a project's file of its own.
    let settings = |file: &Path| {
        let of_folder = || {
            args.params
                .settings(file)
                .map_err(|report| faults.lock().unwrap().push(report))
                .unwrap_or_else(|()| top.clone())
        };
        by_folder.lock().unwrap().entry(file.with_file_name("")).or_insert_with(of_folder).clone()
    };
    let files = audit(&args.folder, registry, settings)?;
    if let Some(report) = faults.into_inner().unwrap().pop() {
        return Err(report.into());
    }
    if files.is_empty() {
        say(&format!("warning: {} has no .ktr or .kjb file", args.folder.display()));
    }
    if let Some(path) = &args.html {
        std::fs::write(path, page::page(&args.folder, &files)).map_err(|cause| Error::io("write", path, &cause))?;
    }
    let report = if args.json { format!("{:#}\n", as_json(&files)) } else { text::report(&files, args.all) };
    Ok(stdout().write_all(report.as_bytes())?)
}

fn as_json(files: &[Audited]) -> Value {
    let file = |file: &Audited| {
        let told = |blocks: bool| {
            let findings = file.findings.iter().filter(|finding| (finding.weight == Weight::Blocker) == blocks);
            findings.map(ToString::to_string).collect::<Vec<_>>()
        };
        json!({ "path": file.path.to_string_lossy(), "supported": file.is_supported(), "blockers": told(true), "remarks": told(false) })
    };
    json!({ "files": files.iter().map(file).collect::<Vec<_>>() })
}

/// A line for the transformations and one for the jobs, as far as there are any.
fn summary(files: &[Audited]) -> Vec<String> {
    let line = |(kind, name)| {
        let all = files.iter().filter(|file| file.kind == kind);
        let (running, all) = (all.clone().filter(|file| file.is_supported()).count(), all.count());
        (all > 0).then(|| format!("{name}: {running} of {all} run as they are ({}%)", running * 100 / all))
    };
    [(ChildKind::Transformation, "Transformations"), (ChildKind::Job, "Jobs")].into_iter().filter_map(line).collect()
}

fn count_of_files(count: usize) -> String {
    if count == 1 { "1 file".to_owned() } else { format!("{count} files") }
}
