//! Sees to it that a file of a converted project finds what it names, and spells its paths as briefly as is safe.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use samovar_plugin_api::Result;
use samovar_plugin_api::job::ChildKind;
use samovar_toolkit::paths::{is_of_windows, is_remote};
use serde_json::Value;

use super::project::ConvertedProject;
use crate::audit::{files_under, is_kettle_file};
use crate::host::{OWN_FOLDER, resolve};
use crate::model::{Param, PathsFrom, Scalar, Sensitive};
use crate::references::{Foresight, from_own_folder, is_template};
use crate::template::{Piece, pieces};
use crate::{AnyFile, PROJECT_FILE, Registry, Settings, spelt_path, twin_extension};

const PATHS: [&str; 4] = ["path", "output-path", "folder-path", "pipeline"];
/// They hold passwords, or are written anew.
const NEVER_COPIED: [&str; 5] =
    ["kettle.properties", "jdbc.properties", "shared.xml", "repositories.xml", PROJECT_FILE];

/// One file on its way from the folder `from` to the folder `to`. All paths have their links followed.
pub struct Move<'a> {
    pub from: &'a Path,
    pub to: &'a Path,
    pub file: &'a Path,
    /// All Kettle files of the project.
    pub files: &'a [PathBuf],
    pub registry: &'a Arc<Registry>,
    pub settings: &'a Settings,
}

/// Points the file at the twins of what it runs, and has the data beside it copied. It gives the files that it runs.
pub fn relocate(
    file: &mut AnyFile,
    place: &Move,
    project: &mut ConvertedProject,
    notes: &mut Vec<String>,
) -> Result<Vec<PathBuf>> {
    use_one_folder_variable(file);
    let target = place.to.join(place.twin_of(place.file));
    let (old, new) = Foresight::of_move(file.heading(), &target, place.registry, place.settings)?;
    let mut relocation = Relocation { place, target, old, new, project, notes, called: Vec::new() };
    for connection in file.header_mut().connections.values_mut() {
        if let Some(Sensitive::Text(url)) = &connection.url
            && let Some((_, path)) = url.split_once(':').filter(|(_, path)| path.starts_with(OWN_FOLDER))
        {
            relocation.data(&mut path.split('?').next().unwrap_or_default().to_owned(), true);
        }
    }
    for mut part in file.parts_mut().into_iter().filter(|part| part.runs) {
        let (name, is_template) = (part.name, is_template(&part.schema(place.registry)));
        part.visit_texts(&["pipeline"], place.registry, &mut |text| relocation.call(name, text, is_template));
        part.visit_texts(&["path", "folder-path"], place.registry, &mut |text| relocation.data(text, true));
        part.visit_texts(&["output-path"], place.registry, &mut |text| relocation.data(text, false));
    }
    Ok(relocation.called)
}

struct Relocation<'a> {
    place: &'a Move<'a>,
    target: PathBuf,
    old: Foresight,
    new: Foresight,
    project: &'a mut ConvertedProject,
    notes: &'a mut Vec<String>,
    called: Vec<PathBuf>,
}

/// Whether no run can give it another meaning.
fn is_fixed(text: &str) -> bool {
    pieces(text).into_iter().all(|piece| piece.name().is_none() || piece == Piece::Variable(OWN_FOLDER))
}

impl Relocation<'_> {
    fn call(&mut self, part: &str, text: &mut String, is_template: bool) {
        let found = self
            .old
            .path(text)
            .ok()
            .filter(|_| self.old.awaited(text).is_none())
            .map(|named| self.old.candidates(&named));
        let found = found.and_then(|files| resolve(files.first().filter(|_| files.len() == 1)?).ok());
        let has_twin = |file: &Path| file.starts_with(self.place.from) && is_kettle_file(file) && !is_template;
        let goal = found
            .as_ref()
            .map(|file| if has_twin(file) { self.place.to.join(self.place.twin_of(file)) } else { file.clone() });
        match goal.filter(|_| is_fixed(text)).and_then(|goal| from_own_folder(&self.target, &goal)) {
            Some(way) => *text = way,
            // A run takes the twin of a Kettle file that is not there.
            None if !is_fixed(text) && !is_template && self.old.path(text).ok() != self.new.path(text).ok() => {}
            None if is_fixed(text) => {
                self.notes.push(format!("`{part}` runs {text}, which is not found; --map-path can say where it is"))
            }
            None => self.notes.push(format!(
                "`{part}` runs {text}, whose variables must lead to the {} folder",
                if is_template { "old" } else { "new" }
            )),
        }
        let stays = is_template || found.is_some() && self.old.path(text).ok() == self.new.path(text).ok();
        if let Some(twin) = self.twin_by_name(text).filter(|_| !is_fixed(text) && !stays) {
            *text = twin;
        }
        if found.as_ref().is_some_and(|file| is_fixed(text) && !has_twin(file)) {
            self.notes.push(format!("`{part}` still runs a Kettle file: {text}"));
        }
        self.called.extend(found);
    }

    /// `text` with the extension of a twin, if it ends in the name of one of the project's files.
    fn twin_by_name(&self, text: &str) -> Option<String> {
        let name = text.rsplit(['/', '\\']).next()?;
        let mut extensions =
            self.place.files.iter().filter(|file| file.ends_with(name)).map(|file| twin_extension(file));
        let extension = extensions.next().filter(|first| extensions.all(|other| other == *first))?;
        Some(format!("{}.{extension}", text.rsplit_once('.')?.0))
    }

    fn data(&mut self, text: &mut String, is_read: bool) {
        let real = |foresight: &Foresight| resolve(&foresight.path(text).ok()?).ok();
        let Some((old, new)) = real(&self.old).zip(real(&self.new)).filter(|(old, new)| old != new) else { return };
        if !old.starts_with(self.place.from) {
            match from_own_folder(&self.target, &old).filter(|_| is_fixed(text)) {
                Some(way) => *text = way,
                None => {
                    self.notes.push(format!("{text} is outside the project, and leads elsewhere from the new folder"))
                }
            }
            return;
        }
        let Ok(new) = new.strip_prefix(self.place.to) else { return };
        let is_open =
            |path: &Path| path.to_string_lossy().contains(['*', '?']) || path.to_string_lossy().contains("${");
        let Some((old, new)) = old.ancestors().zip(new.ancestors()).find(|(old, _)| !is_open(old)) else { return };
        let folders = old.ancestors().zip(new.ancestors());
        self.project.folders.extend(folders.filter(|(old, _)| old.is_dir()).map(|(_, new)| new.to_owned()).next());
        let mut files = if old.is_dir() {
            files_under(old).unwrap_or_default()
        } else {
            Vec::from_iter(old.is_file().then(|| old.to_owned()))
        };
        // Below a folder with pipelines lies the whole project.
        files.retain(|file| file == old || file.parent() == Some(old) || !self.place.file.starts_with(old));
        let is_data = |file: &PathBuf| {
            let is_private = NEVER_COPIED.iter().any(|name| file.ends_with(name));
            if is_private && file == old {
                self.notes.push(format!("{text} is not copied, since it may hold passwords"));
            }
            is_read
                && !is_private
                && !is_kettle_file(file)
                && (self.place.from == self.place.to || !file.starts_with(self.place.to))
        };
        for file in files.into_iter().filter(is_data) {
            self.project.copies.insert(new.iter().chain(file.strip_prefix(old).unwrap_or(&file)).collect(), file);
        }
    }
}

/// Kettle has three names for the folder of a file.
fn use_one_folder_variable(file: &mut AnyFile) {
    fn replace(value: &mut Value, change: &dyn Fn(&mut String)) {
        match value {
            Value::String(text) => change(text),
            Value::Array(items) => items.iter_mut().for_each(|item| replace(item, change)),
            Value::Object(table) => table.values_mut().for_each(|item| replace(item, change)),
            _ => {}
        }
    }
    let kind = if file.heading().document.kind == ChildKind::Job { "Job" } else { "Transformation" };
    let older = ["Filename", "Repository"].map(|place| format!("${{Internal.{kind}.{place}.Directory}}"));
    let change = |text: &mut String| {
        if let Some(rest) = older.iter().find_map(|name| text.strip_prefix(name)) {
            *text = format!("{OWN_FOLDER}{rest}");
        } else if let Some((scheme, rest)) = older.iter().find_map(|name| text.split_once(&format!(":{name}"))) {
            *text = format!("{scheme}:{OWN_FOLDER}{rest}");
        }
    };
    file.parts_mut().into_iter().flat_map(|part| part.options.values_mut()).for_each(|value| replace(value, &change));
    let header = file.header_mut();
    for param in header.params.values_mut() {
        if let Param::Default(Scalar::Text(text)) | Param::Described { default: Some(Scalar::Text(text)), .. } = param {
            change(text);
        }
    }
    for connection in header.connections.values_mut() {
        if let Some(Sensitive::Text(url)) = &mut connection.url {
            change(url);
        }
    }
}

/// Whether the path means the same whichever folder relative ones start at.
pub fn is_anchored(text: &str) -> bool {
    let starts = ["/", "file:", "${Internal.", "${java.io.tmpdir}", "${user."];
    text.is_empty() || starts.iter().any(|start| text.starts_with(start)) || is_of_windows(text) || is_remote(text)
}

/// Has relative paths start at the file's folder, which then needs no variable, unless a path may rely on where they start.
pub fn shorten_paths(file: &mut AnyFile, registry: &Registry) {
    let mut is_safe = file.heading().header.connections.values().all(super::sharing::is_anchored);
    for mut part in file.parts_mut() {
        let schema = part.schema(registry);
        let options = schema.0["properties"].as_object().into_iter().flatten();
        let formats: Vec<&str> = options.filter_map(|(_, option)| option["format"].as_str()).collect();
        let (mut count, handles_files) =
            (0, PATHS.iter().any(|format| schema.0.to_string().contains(&format!("\"{format}\""))));
        part.visit_texts(&PATHS, registry, &mut |text| {
            (count, is_safe) = (count + usize::from(!text.is_empty()), is_safe && is_anchored(text))
        });
        let mut has_file_functions = false;
        part.visit_texts(&["rhai", "javascript"], registry, &mut |text| {
            has_file_functions |= text.to_lowercase().contains("file")
        });
        // Paths may also come from rows, and from scripts.
        let is_set = |value: &Value| !matches!(value, Value::Null | Value::Bool(false));
        let from_rows = part.options.iter().any(|(key, value)| {
            is_set(value)
                && (key.contains("from-rows")
                    || key.contains("field") && (key.contains("path") || key.contains("file")))
        });
        let takes_paths =
            handles_files && count == 0 && !formats.contains(&"rhai") || part.type_name.contains("file") && count == 0;
        is_safe &= !(from_rows || has_file_functions || takes_paths || part.options.contains_key("command"));
    }
    if !is_safe {
        return;
    }
    file.header_mut().paths_from = PathsFrom::Pipeline;
    for mut part in file.parts_mut() {
        part.visit_texts(&PATHS, registry, &mut |text| {
            let rest = text.strip_prefix(OWN_FOLDER).filter(|rest| rest.is_empty() || rest.starts_with(['/', '\\']));
            let Some(rest) = rest.map(|rest| rest.replace('\\', "/").trim_start_matches('/').to_owned()) else {
                return;
            };
            // After the variable, which is a URL, `%20` was a space. A leading variable could make the path absolute.
            if !rest.contains('%') {
                let needs_dot = rest.starts_with('$') || !rest.contains('$') && spelt_path(&rest) != rest;
                *text = if rest.is_empty() {
                    ".".into()
                } else if needs_dot {
                    format!("./{rest}")
                } else {
                    rest
                };
            }
        });
    }
}
