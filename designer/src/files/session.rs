//! Keeps the open tabs and their unsaved edits in the user's state folder, where only the user can read them.
//!
//! Each version of a draft is a file of its own, `ID.VERSION.draft`, which appears whole before the earlier ones go. So
//! calls that overtake each other, and two servers on one folder, need no lock.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use samovar_designer_api::{DraftMark, GetSession, KeepSession, Session};
use samovar_engine::state;
use samovar_plugin_api::Error;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;
use uuid::Uuid;

use crate::Workspace;
use crate::failure::Result;

const TABS: &str = "tabs.json";

/// A file that cannot be read, such as a newer version's, is passed over and left as it is.
pub fn read(workspace: &Workspace, _: GetSession) -> Result<Session> {
    let Some(folder) = folder(workspace) else { return Ok(Session::default()) };
    Ok(Session {
        tabs: read_json(&folder.join(TABS)).unwrap_or_default(),
        drafts: kept(&folder).filter_map(|(_, _, file)| read_json(&file)).collect(),
    })
}

pub fn keep(workspace: &Workspace, KeepSession { tabs, drafts, forget }: KeepSession) -> Result<()> {
    let folder = folder(workspace).ok_or_else(|| Error::new("there is no home folder to keep unsaved edits in"))?;
    let failed = |cause| {
        Error::io("keep unsaved edits in", &folder, &cause).with_help("set XDG_STATE_HOME to a folder of your own")
    };
    state::create_private_folder(&folder).map_err(failed)?;
    for draft in &drafts {
        let (id, version) = (id_of(&draft.mark)?, draft.mark.version);
        write_json(&folder, &format!("{id}.{version}.draft"), draft).map_err(failed)?;
        let newest = kept(&folder).filter(|kept| kept.0 == id).map(|kept| kept.1).max().unwrap_or(version);
        remove(&folder, id, |kept| kept < newest).map_err(failed)?;
    }
    for mark in &forget {
        remove(&folder, id_of(mark)?, |kept| kept <= mark.version).map_err(failed)?;
    }
    Ok(tabs.map_or(Ok(()), |tabs| write_json(&folder, TABS, &tabs)).map_err(failed)?)
}

fn folder(workspace: &Workspace) -> Option<PathBuf> {
    let digest = Sha256::digest(workspace.folder.as_os_str().as_encoded_bytes());
    let name: String = digest.iter().take(16).map(|byte| format!("{byte:02x}")).collect();
    Some(state::folder()?.join("designer").join(name))
}

fn id_of(mark: &DraftMark) -> Result<Uuid, Error> {
    mark.id.parse().map_err(|_| Error::new("a draft's id must be a UUID"))
}

/// The id, the version and the file of each draft.
fn kept(folder: &Path) -> impl Iterator<Item = (Uuid, u64, PathBuf)> {
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| {
        let name = entry.file_name();
        let (id, version) = name.to_str()?.strip_suffix(".draft")?.split_once('.')?;
        Some((id.parse().ok()?, version.parse().ok()?, entry.path()))
    })
}

fn remove(folder: &Path, id: Uuid, is_old: impl Fn(u64) -> bool) -> io::Result<()> {
    let mut old = kept(folder).filter(|kept| kept.0 == id && is_old(kept.1));
    old.try_for_each(|(_, _, file)| match fs::remove_file(file) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(cause),
        _ => Ok(()),
    })
}

fn read_json<T: DeserializeOwned>(file: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(file).ok()?).ok()
}

/// A temporary file is the user's alone, and stays so under its new name.
fn write_json(folder: &Path, name: &str, value: &impl Serialize) -> io::Result<()> {
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(&serde_json::to_vec(value)?)?;
    file.as_file().sync_data()?;
    Ok(file.persist(folder.join(name)).map(drop)?)
}
