//! Saves files from the disk and exports them to it. Each folder gets a note of the version that its files came from, by
//! which a save knows what its author has seen, and an export knows which files were changed since.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use samovar_plugin_api::{Error, Result};
use samovar_toolkit::drafts::folder_of;
use serde::{Deserialize, Serialize};

use super::tables::digest;
use super::{Change, Draft, Fate, Ledger, RepoPath, Saving, Store};
use crate::load::read_bytes;

const NOTES_FILE: &str = ".samovar-repo.json";
const NOTES_FORMAT: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
struct Notes {
    format: u32,
    files: BTreeMap<String, Vec<Note>>,
}

/// What a file was when it was last saved to one path of one store, or exported from there. The newest is last.
#[derive(Serialize, Deserialize)]
struct Note {
    repository: i64,
    path: String,
    version: u64,
    digest: String,
}

/// The notes of the folders that a command touches.
#[derive(Default)]
struct Folders(BTreeMap<PathBuf, Notes>);

impl Folders {
    fn of(&mut self, file: &Path) -> Result<&mut Vec<Note>> {
        let path = file.with_file_name(NOTES_FILE);
        if !self.0.contains_key(&path) && path.exists() {
            let notes = serde_json::from_slice(&read_bytes(&path)?).ok().filter(|it: &Notes| it.format == NOTES_FORMAT);
            let error = || Error::new(format!("{} is damaged, or of a newer format", path.display()));
            self.0.insert(path.clone(), notes.ok_or_else(|| error().with_help("remove it, or upgrade Samovar"))?);
        }
        let name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(self.0.entry(path).or_default().files.entry(name).or_default())
    }

    fn note(&mut self, file: &Path, ledger: &Ledger, stored: &Change) -> Result<()> {
        let (notes, repository, path) = (self.of(file)?, ledger.identity(), stored.path.to_string());
        notes.retain(|note| note.repository != repository || note.path != path);
        notes.push(Note { repository, path, version: stored.version, digest: stored.digest.clone() });
        Ok(())
    }

    fn write(self) -> Result<()> {
        self.0.into_iter().try_for_each(|(path, notes)| {
            let text = serde_json::to_string_pretty(&Notes { format: NOTES_FORMAT, ..notes }).map_err(Error::new)?;
            replace(&path, (text + "\n").as_bytes())
        })
    }
}

/// What [`Store::save_files`] did.
pub struct Saved {
    pub ledger: Ledger,
    pub files: Vec<(RepoPath, Fate)>,
    /// Why the notes could not be written. The files are saved all the same.
    pub unnoted: Option<Error>,
}

impl Store {
    /// Saves into `folder` each source that is a file, and all that the others hold of what is [kept](Self::keeps).
    pub fn save_files(&self, sources: &[PathBuf], folder: &RepoPath, saving: &Saving) -> Result<Saved> {
        if Self::keeps(folder.name()) {
            let error = Error::new(format!("{folder} is the name of a file"));
            return Err(error.with_help(format!("name the folder to save into, such as {}", folder.folder())));
        }
        let (mut files, mut folders, mut drafts) = (Vec::new(), Folders::default(), Vec::new());
        for source in sources {
            match source.is_dir() {
                true => gather(source, folder, &mut files)?,
                false => files.push((source.clone(), folder.join(name_of(source)?)?)),
            }
        }
        if files.is_empty() {
            return Err(Error::new("there is no .toml, .ktr, .kjb or .rhai file to save"));
        }
        let repository = self.identity()?;
        for (file, path) in &files {
            let (content, notes) = (read_bytes(file)?, folders.of(file)?);
            // A note of another path serves for a file that was moved in the store.
            let notes = notes.iter().filter(|note| note.repository == repository);
            let base = notes.max_by_key(|note| note.path == path.as_str()).map(|it| (it.version, it.digest.clone()));
            drafts.push(Draft { path: path.clone(), content, base });
        }
        let (ledger, fates) = self.save(&drafts, saving)?;
        for ((file, path), _) in files.iter().zip(&fates).filter(|(_, fate)| **fate != Fate::Behind) {
            folders.note(file, &ledger, ledger.file(path)?)?;
        }
        let files = files.into_iter().map(|(_, path)| path).zip(fates).collect();
        Ok(Saved { ledger, files, unnoted: folders.write().err() })
    }

    /// Writes into `folder` the file `path`, or all that is in that folder. If any would replace a local change, none
    /// is written.
    pub fn export(&self, path: &RepoPath, version: Option<u64>, folder: &Path) -> Result<Vec<(PathBuf, Fate)>> {
        let ledger = self.ledger()?.at(version)?;
        let (stored, mut folders) = (ledger.files(path)?, Folders::default());
        let (mut targets, mut errors) = (Vec::new(), Vec::new());
        for file in &stored {
            let relative = Path::new(file.path.below(path).unwrap_or(path.name()));
            let fate = fate_of_export(folder, relative, file, &ledger, &mut folders);
            fate.map_or_else(|error| errors.push(error), |fate| targets.push((folder.join(relative), fate)));
        }
        Error::all(errors).map_or(Ok(()), Err)?;
        let written =
            stored.iter().zip(&targets).zip(self.contents(&stored)?).try_for_each(|((file, target), content)| {
                if target.1 == Fate::Written {
                    replace(&target.0, &content)?;
                }
                folders.note(&target.0, &ledger, file)
            });
        // What was written before a failure is noted too, or it would pass for a local change.
        written.and(folders.write()).map(|()| targets)
    }
}

fn fate_of_export(
    folder: &Path,
    relative: &Path,
    file: &Change,
    ledger: &Ledger,
    folders: &mut Folders,
) -> Result<Fate> {
    let mut steps = relative.ancestors().filter(|step| *step != "").map(|step| folder.join(step));
    if let Some(link) = steps.find(|step| step.is_symlink()) {
        return Err(Error::new(format!("{} is a link, which may lead out of the folder", link.display())));
    }
    let target = folder.join(relative);
    let notes = folders.of(&target)?;
    if !target.exists() {
        return Ok(Fate::Written);
    }
    let local = digest(&read_bytes(&target)?);
    if local == file.digest {
        Ok(Fate::Same)
    } else if notes.iter().any(|note| note.repository == ledger.identity() && note.digest == local) {
        Ok(Fate::Written)
    } else {
        let error = Error::new(format!("{} has changes that are not saved", target.display()));
        Err(error.with_help("save it, remove it, or export to another folder"))
    }
}

/// Leaves out what is hidden, and follows no link to a folder.
fn gather(source: &Path, folder: &RepoPath, files: &mut Vec<(PathBuf, RepoPath)>) -> Result<()> {
    let entries = fs::read_dir(source).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut entries: Vec<PathBuf> = entries.map_err(|cause| Error::io("list", source, &cause))?;
    entries.sort();
    for entry in entries {
        let name = entry.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with('.') {
            continue;
        } else if entry.is_dir() && !entry.is_symlink() {
            gather(&entry, &folder.join(name_of(&entry)?)?, files)?;
        } else if entry.is_file() && Store::keeps(&name) {
            files.push((entry.clone(), folder.join(name_of(&entry)?)?));
        }
    }
    Ok(())
}

fn name_of(file: &Path) -> Result<&str> {
    let name = file.file_name().and_then(|name| name.to_str()).filter(|name| !name.contains('\\'));
    name.ok_or_else(|| Error::new(format!("the name of {} is not UTF-8, or holds a backslash", file.display())))
}

/// Writes a file whole or not at all.
fn replace(path: &Path, content: &[u8]) -> Result<()> {
    let folder = folder_of(path);
    let write = || {
        fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
        if let Ok(old) = fs::metadata(path) {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(content)?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(|cause| Error::io("write", path, &cause))
}
