//! Finds the transformations and jobs among the files of the folder or the repository.

use std::collections::{HashMap, VecDeque};
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use samovar_designer_api::{Kind, PipelineFile, Pipelines};
use samovar_engine::repository::{PREFIX, RepoPath};
use samovar_engine::testing::is_suite;
use samovar_engine::{AnyFile, PROJECT_FILE, Registry};
use samovar_plugin_api::Error;

use super::slashed;
use crate::Workspace;
use crate::failure::Result;

const MAX_FILES: usize = 50_000;
const MAX_TIME: Duration = Duration::from_secs(5);
/// How much of a TOML file is searched for a step or an entry.
const PROBE_BYTES: u64 = 1 << 20;

/// What each TOML file was found to be, by its path, with a stamp that changes when the file does.
#[derive(Default)]
struct Kinds(Mutex<HashMap<String, (String, Option<Kind>)>>);

static KINDS: LazyLock<Kinds> = LazyLock::new(Kinds::default);

impl Kinds {
    fn known(&self, path: &str, stamp: &str) -> Option<Option<Kind>> {
        self.0.lock().get(path).filter(|(then, _)| then == stamp).map(|(_, kind)| *kind)
    }

    fn learn(&self, path: &str, stamp: &str, content: &[u8], registry: &Registry) -> Option<Kind> {
        let kind = kind_of_toml(&String::from_utf8_lossy(content), registry);
        self.0.lock().insert(path.to_owned(), (stamp.to_owned(), kind));
        kind
    }
}

enum Named {
    Kettle(Kind),
    Toml,
    Other,
}

pub fn pipelines(workspace: &Workspace, is_stored: bool) -> Result<Pipelines> {
    if is_stored { stored(workspace) } else { on_disk(workspace) }
}

/// Level by level, so that a search which is cut short has found what lies nearest.
fn on_disk(workspace: &Workspace) -> Result<Pipelines> {
    let top = &workspace.folder;
    fs::read_dir(top).map_err(|cause| Error::io("list", top, &cause))?;
    let (start, mut files, mut folders) = (Instant::now(), Vec::new(), VecDeque::from([top.clone()]));
    while let Some(folder) = folders.pop_front() {
        for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
            if files.len() == MAX_FILES || start.elapsed() > MAX_TIME {
                return Ok(Pipelines { files, is_cut: true });
            }
            let (Ok(name), Ok(found)) = (entry.file_name().into_string(), entry.file_type()) else { continue };
            if name.starts_with('.') {
                continue;
            }
            let file = entry.path();
            if found.is_dir() {
                // Build tools mark their folders with this file.
                if name != "node_modules" && !file.join("CACHEDIR.TAG").exists() {
                    folders.push_back(file);
                }
                continue;
            }
            let path = slashed(file.strip_prefix(top).unwrap_or(&file));
            let is_file = || found.is_file() || file.is_file() && workspace.editable(&path).is_ok();
            let kind = match named(&name) {
                Named::Kettle(kind) if is_file() => Some(kind),
                Named::Toml if is_file() => kind_on_disk(&file, &path, &workspace.registry),
                _ => None,
            };
            files.extend(kind.map(|kind| PipelineFile { path, kind }));
        }
    }
    Ok(Pipelines { files, is_cut: false })
}

fn kind_on_disk(file: &Path, path: &str, registry: &Registry) -> Option<Kind> {
    let found = fs::metadata(file).ok()?;
    let stamp = format!("{} {:?}", found.len(), found.modified());
    KINDS.known(path, &stamp).unwrap_or_else(|| {
        let mut content = Vec::new();
        File::open(file).ok()?.take(PROBE_BYTES).read_to_end(&mut content).ok()?;
        KINDS.learn(path, &stamp, &content, registry)
    })
}

fn stored(workspace: &Workspace) -> Result<Pipelines> {
    let store = workspace.store()?;
    let ledger = store.ledger()?;
    let (mut files, mut unknown) = (Vec::new(), Vec::new());
    for file in ledger.last_changes(&RepoPath::new("/")?).into_iter().filter(|last| last.action.leaves_a_file()) {
        let path = format!("{PREFIX}{}", file.path.as_str());
        match (named(file.path.name()), KINDS.known(&path, &file.digest)) {
            (Named::Kettle(kind), _) | (Named::Toml, Some(Some(kind))) => files.push(PipelineFile { path, kind }),
            (Named::Toml, None) => unknown.push((file, path)),
            _ => {}
        }
    }
    if !unknown.is_empty() {
        let contents = store.contents(&unknown.iter().map(|(file, _)| *file).collect::<Vec<_>>())?;
        for ((file, path), content) in unknown.into_iter().zip(contents) {
            let kind = KINDS.learn(&path, &file.digest, &content, &workspace.registry);
            files.extend(kind.map(|kind| PipelineFile { path, kind }));
        }
    }
    Ok(Pipelines { files, is_cut: false })
}

fn named(name: &str) -> Named {
    match name.rsplit_once('.').map(|(_, extension)| extension.to_lowercase()).as_deref() {
        Some("ktr") => Named::Kettle(Kind::Transformation),
        Some("kjb") => Named::Kettle(Kind::Job),
        Some("toml") if !name.eq_ignore_ascii_case(PROJECT_FILE) && !is_suite(Path::new(name)) => Named::Toml,
        _ => Named::Other,
    }
}

/// A table's header is enough, so that a pipeline with a slip in it is still listed. Only other files are loaded.
fn kind_of_toml(text: &str, registry: &Registry) -> Option<Kind> {
    let headed = |line: &str| match line.trim_start().strip_prefix('[')?.split_once(['.', ']'])?.0.trim() {
        "steps" => Some(Kind::Transformation),
        "entries" => Some(Kind::Job),
        _ => None,
    };
    text.trim_start_matches('\u{feff}').lines().find_map(headed).or_else(|| {
        match AnyFile::from_text(Path::new(""), text.to_owned(), registry).ok()? {
            AnyFile::Transformation(_) => Some(Kind::Transformation),
            AnyFile::Job(_) => Some(Kind::Job),
        }
    })
}
