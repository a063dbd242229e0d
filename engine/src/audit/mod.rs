//! Tells which Kettle files of a project run as they are. It reads those files and nothing else.
//!
//! `examine` loads and plans one file as far as that goes offline, and `needs` finds what it asks of the machine.

mod examine;
mod needs;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use indexmap::IndexMap;
use parking_lot::Mutex;
use samovar_plugin_api::job::ChildKind;
use samovar_plugin_api::{Error, Result};

use crate::host::real;
use crate::{Registry, Settings, blank_secrets};

/// What was found of one file.
pub struct Audited {
    /// From the project's folder.
    pub path: PathBuf,
    pub kind: ChildKind,
    pub findings: Vec<Finding>,
    /// The files that it runs, each with the step or entry that does, and whether that injects settings.
    calls: Vec<(String, PathBuf, bool)>,
}

#[derive(Clone, PartialEq)]
pub struct Finding {
    pub weight: Weight,
    /// The step or the entry.
    pub part: Option<String>,
    /// It is the same wherever the same remedy helps.
    pub cause: String,
    /// What is particular to this place.
    pub detail: Option<String>,
    pub help: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weight {
    /// The file does not run as it is.
    Blocker,
    /// It runs once it is given something, such as a variable.
    Need,
    /// Its result may differ from Kettle's.
    Difference,
}

/// The findings that have one cause.
pub struct Group<'a> {
    pub cause: &'a str,
    pub help: Option<&'a str>,
    /// By the file's path.
    pub places: IndexMap<&'a Path, Vec<&'a Finding>>,
}

impl Finding {
    fn new(weight: Weight, part: Option<&str>, cause: impl Into<String>) -> Self {
        Self { weight, part: part.map(str::to_owned), cause: cause.into(), detail: None, help: None }
    }

    fn with_detail(self, detail: impl AsRef<str>) -> Self {
        Self { detail: Some(blank_secrets(detail.as_ref()).into_owned()).filter(|text| !text.is_empty()), ..self }
    }

    fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// The step or the entry, with the detail.
    pub fn place(&self) -> String {
        let part = self.part.iter().map(|part| format!("`{part}`"));
        part.chain(self.detail.iter().map(|detail| format!("({detail})"))).collect::<Vec<_>>().join(" ")
    }
}

impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.part.iter().try_for_each(|part| write!(f, "`{part}`: "))?;
        f.write_str(&self.cause)?;
        self.detail.iter().try_for_each(|detail| write!(f, " ({detail})"))
    }
}

impl Audited {
    pub fn is_supported(&self) -> bool {
        self.findings.iter().all(|finding| finding.weight != Weight::Blocker)
    }
}

/// The causes of that weight, with those first that most files have.
pub fn grouped(files: &[Audited], weight: Weight) -> Vec<Group<'_>> {
    let mut groups: IndexMap<&str, Group> = IndexMap::new();
    for file in files {
        for finding in file.findings.iter().filter(|finding| finding.weight == weight) {
            let group = || Group { cause: &finding.cause, help: finding.help.as_deref(), places: IndexMap::new() };
            groups.entry(&finding.cause).or_insert_with(group).places.entry(&file.path).or_default().push(finding);
        }
    }
    groups.sort_by_cached_key(|cause, group| (std::cmp::Reverse(group.places.len()), *cause));
    groups.into_values().collect()
}

pub(crate) fn is_kettle_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["ktr", "kjb"].iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

/// The files in `folder` and below it, in order. Hidden ones are passed over, and so is a link to a folder.
pub(crate) fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let (mut files, mut folders) = (Vec::new(), vec![folder.to_owned()]);
    while let Some(folder) = folders.pop() {
        let unlisted = |cause| Error::io("list", &folder, &cause);
        for entry in folder.read_dir().map_err(unlisted)? {
            let entry = entry.map_err(unlisted)?;
            match entry.file_type().map_err(unlisted)? {
                _ if entry.file_name().as_encoded_bytes().starts_with(b".") => {}
                kind if kind.is_dir() => folders.push(entry.path()),
                kind if kind.is_file() || entry.path().is_file() => files.push(entry.path()),
                _ => {}
            }
        }
    }
    files.sort();
    Ok(files)
}

/// `settings` gives those of a file. `project` is a folder, or one file.
pub fn audit(
    project: &Path,
    registry: &Arc<Registry>,
    settings: impl Fn(&Path) -> Settings + Sync,
) -> Result<Vec<Audited>> {
    let (mut paths, folder) = match project.is_file() {
        true => (vec![project.to_owned()], project.parent().unwrap_or(project)),
        false => (files_under(project)?, project),
    };
    paths.retain(|path| is_kettle_file(path));
    let (next, found) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
    let work = || {
        while let Some(path) = paths.get(next.fetch_add(1, Relaxed)) {
            let examined = examine::examine(path, registry, settings(path));
            found.lock().push(examined);
        }
    };
    crate::run::on_threads(std::thread::available_parallelism().map_or(1, Into::into), &work);
    let mut found = found.into_inner();
    let set: HashSet<String> = found.iter_mut().flat_map(|examined| std::mem::take(&mut examined.sets)).collect();
    let mut files: Vec<Audited> = found.into_iter().map(|examined| examined.finish(&set)).collect();
    files.sort_by(|a, b| a.path.cmp(&b.path));
    follow_calls(&mut files);
    for file in &mut files {
        file.path = file.path.strip_prefix(folder).unwrap_or(&file.path).to_owned();
    }
    Ok(files)
}

/// Tells each file of the blocked ones that it runs, however far down.
fn follow_calls(files: &mut [Audited]) {
    let positions: HashMap<PathBuf, usize> = files.iter().map(|file| real(&file.path)).zip(0..).collect();
    let (mut callers, mut templates) = (vec![Vec::new(); files.len()], HashSet::new());
    for (caller, file) in files.iter().enumerate() {
        for (part, path, injects) in &file.calls {
            let Some(&called) = positions.get(&real(path)) else { continue };
            callers[called].push((caller, part.clone()));
            templates.extend(injects.then_some(called));
        }
    }
    for template in templates {
        let is_gap = |finding: &Finding| finding.weight == Weight::Blocker && !finding.cause.contains("not supported");
        files[template].findings.retain(|finding| !is_gap(finding));
        files[template].findings.push(Finding::new(
            Weight::Need,
            None,
            "it is a template, and is checked once settings are injected",
        ));
    }
    let mut waiting: Vec<(usize, usize)> =
        (0..files.len()).filter(|at| !files[*at].is_supported()).map(|at| (at, at)).collect();
    let mut reached: HashSet<usize> = waiting.iter().map(|(at, _)| *at).collect();
    while let Some((called, blocked)) = waiting.pop() {
        let name = files[blocked].path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        for (caller, part) in &callers[called] {
            let finding =
                Finding::new(Weight::Need, Some(part), "it leads to a file that is blocked").with_detail(&name);
            files[*caller].findings.push(finding);
            waiting.extend(reached.insert(*caller).then_some((*caller, blocked)));
        }
    }
}
