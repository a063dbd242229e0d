//! Converts all Kettle files under a folder into another, which gets the same layout.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use samovar_plugin_api::{Error, Result};
use serde_json::Value;

use super::places::{self, Move};
use super::{keep_file_name, sharing, use_equivalents, without_passwords};
use crate::audit::{files_under, is_kettle_file};
use crate::dry_run::file_stem;
use crate::host::{OWN_FOLDER, resolve};
use crate::load::read;
use crate::model::NOT_CONVERTED;
use crate::secrets::withholding::Withheld;
use crate::{AnyFile, PROJECT_FILE, Registry, Settings, save, twin_extension};

/// A script of more lines than this gets a file of its own.
const INLINE_LINES: usize = 8;

/// Nothing of it is written yet. Paths start at the new folder.
#[derive(Default)]
pub struct ConvertedProject {
    pub texts: BTreeMap<PathBuf, String>,
    /// The data files that pipelines find beside themselves, each with its original.
    pub copies: BTreeMap<PathBuf, PathBuf>,
    /// The folders that they expect there.
    pub folders: HashSet<PathBuf>,
    pub notes: Vec<String>,
    /// What could not be converted.
    pub gaps: Vec<String>,
}

pub fn convert_project(
    from: &Path,
    to: &Path,
    registry: &Arc<Registry>,
    settings: &Settings,
) -> Result<ConvertedProject> {
    let real = |path: &Path| resolve(path).map_err(|cause| Error::io("find", path, &cause));
    let (from, to, mut project) = (real(from)?, real(to)?, ConvertedProject::default());
    let (mut files, mut withheld) = (Vec::new(), Withheld::default());
    let paths: Vec<PathBuf> = files_under(&from)?.into_iter().filter(|path| is_kettle_file(path)).collect();
    for path in &paths {
        let name = path.strip_prefix(&from).unwrap_or(path).display().to_string();
        let place = Move { from: &from, to: &to, file: path, files: &paths, registry, settings };
        match project.convert_file(&place, &name, &mut withheld) {
            Ok(file) => files.push((place.twin_of(path), file)),
            Err(error) => project.gaps.push(format!("{name} is left out: {error}")),
        }
    }
    if files.is_empty() && project.gaps.is_empty() {
        return Err(Error::new(format!("{} has no .ktr or .kjb file", from.display())));
    }
    let own = Some(from.join(PROJECT_FILE)).filter(|path| path.is_file()).map(|path| read(&path)).transpose()?;
    let shared = sharing::project_file(
        own.as_deref(),
        files.iter_mut().map(|(_, file)| file).collect(),
        registry,
        &mut project.notes,
    )?;
    project.texts.insert(PROJECT_FILE.into(), shared);
    for (twin, file) in files {
        if twin.file_name().is_some_and(|name| name == PROJECT_FILE) || project.texts.contains_key(&twin) {
            return Err(Error::new(format!("two files would be called {}", twin.display()))
                .with_help("rename the Kettle file first"));
        }
        project.texts.insert(twin, save::to_toml(&file, registry)?);
    }
    project.notes.extend(withheld.notes());
    Ok(project)
}

impl ConvertedProject {
    fn convert_file(&mut self, place: &Move, name: &str, withheld: &mut Withheld) -> Result<AnyFile> {
        let (registry, text) = (place.registry, read(place.file)?);
        let mut file =
            AnyFile::from_xml_with_gaps(place.file, &text, registry).map_err(|report| report.into_error())?;
        if let AnyFile::Transformation(loaded) = &mut file {
            // Steps that cannot be planned yet are as right in the form that they have.
            drop(use_equivalents(loaded, registry));
        }
        let mut notes: Vec<String> = file.left_out().iter().map(|part| format!("left out {part}")).collect();
        let called = places::relocate(&mut file, place, self, &mut notes)?;
        self.move_scripts_out(&mut file, &place.twin_of(place.file), registry);
        places::shorten_paths(&mut file, registry);
        without_passwords(&mut file, withheld, registry);
        keep_file_name(&mut file, called.iter().map(PathBuf::as_path), registry)?;
        for (part, options) in
            file.parts_mut().into_iter().filter(|part| part.runs).map(|part| (part.name, part.options))
        {
            self.gaps.extend(
                options.get(NOT_CONVERTED).and_then(Value::as_str).map(|cause| format!("{name}: `{part}`: {cause}")),
            );
        }
        self.notes.extend(notes.into_iter().map(|note| format!("{name}: {note}")));
        Ok(file)
    }

    fn move_scripts_out(&mut self, file: &mut AnyFile, twin: &Path, registry: &Registry) {
        for part in file.parts_mut() {
            let schema = part.schema(registry);
            let has = |key: &str, format: &str| schema.0["properties"][key]["format"] == format;
            let script = part
                .options
                .get("script")
                .and_then(Value::as_str)
                .filter(|_| has("script", "rhai") && has("file", "path"));
            let Some(script) = script.filter(|script| script.lines().count() > INLINE_LINES) else { continue };
            let stem = format!(
                "{}.{}",
                file_stem(&twin.file_stem().unwrap_or_default().to_string_lossy()),
                file_stem(part.name)
            );
            let mut names =
                (1..).map(|count| if count == 1 { format!("{stem}.rhai") } else { format!("{stem}-{count}.rhai") });
            let name =
                names.find(|name| !self.texts.contains_key(&twin.with_file_name(name))).expect("some name is free");
            self.texts.insert(twin.with_file_name(&name), format!("{}\n", script.trim_end()));
            part.options.shift_remove("script");
            part.options.shift_insert(0, "file".into(), format!("{OWN_FOLDER}/{name}").into());
        }
    }
}

impl Move<'_> {
    /// Where the twin of one of the project's files goes, from the new folder.
    pub fn twin_of(&self, file: &Path) -> PathBuf {
        file.strip_prefix(self.from).unwrap_or(file).with_extension(twin_extension(file))
    }
}
