//! Finds the files that still run a Kettle file which has been converted, and points them at its successor.

use std::path::PathBuf;

use samovar_designer_api::{CallSite, Caller, Callers, Choices, Conversion, ListCallers, Repoint};
use samovar_engine::AnyFile;
use samovar_plugin_api::Error;

use super::place::Place;
use crate::failure::Result;
use crate::{Workspace, files};

pub fn list(workspace: &Workspace, ListCallers { conversion }: ListCallers) -> Result<Callers> {
    let is_stored = matches!(Place::of(workspace, &conversion.old)?, Place::Stored(_));
    let (ends, pipelines) = (ends(workspace, &conversion)?, files::pipelines(workspace, is_stored)?);
    let mut found = Callers { callers: Vec::new(), unread: Vec::new(), is_cut: pipelines.is_cut };
    for path in pipelines.files.into_iter().map(|file| file.path).filter(|path| *path != conversion.old) {
        match examine(workspace, &path, &ends) {
            Ok((caller, _)) if caller.calls.is_empty() => {}
            Ok((caller, _)) => found.callers.push(caller),
            Err(_) => found.unread.push(path),
        }
    }
    found.callers.sort_by(|one, other| one.path.cmp(&other.path));
    Ok(found)
}

pub fn repoint(workspace: &Workspace, request: Repoint) -> Result<String> {
    let Repoint { conversion, caller: path, revision, changes_kettle } = request;
    let (caller, text) = examine(workspace, &path, &ends(workspace, &conversion)?)?;
    let place = Place::of(workspace, &path)?;
    place.expect(workspace, Some(&revision), Some(&caller.revision))?;
    if caller.is_kettle && !changes_kettle {
        return Err(Error::new(format!("{path} is Kettle's, and is changed only if you choose that")).into());
    }
    let why = caller.obstacle.unwrap_or_else(|| format!("it does not run {}", conversion.old));
    let text = text.ok_or_else(|| Error::new(format!("{path} cannot be repointed: {why}")))?;
    place.write(workspace, &text, Some(&revision))
}

fn ends(workspace: &Workspace, Conversion { old, new }: &Conversion) -> Result<(PathBuf, PathBuf)> {
    Ok((Place::of(workspace, old)?.path(), Place::of(workspace, new)?.path()))
}

/// How the file `path` runs `old`, and its text for running `new`.
fn examine(workspace: &Workspace, path: &str, (old, new): &(PathBuf, PathBuf)) -> Result<(Caller, Option<String>)> {
    let (place, registry) = (Place::of(workspace, path)?, &workspace.registry);
    let (is_kettle, (text, revision)) = (place.is_kettle()?, place.read(workspace)?);
    let file = match is_kettle {
        true => AnyFile::from_xml_with_gaps(&place.path(), &text, registry)?,
        false => AnyFile::from_unfinished_toml(&place.path(), text.clone(), registry)?.0,
    };
    let calls = file.calls_of((old, new), registry, place.settings(workspace, &Choices::default())?)?;
    let (text, obstacle) = match calls.iter().any(|call| call.repointed.is_some()) {
        true => match file.repointed(&text, &calls, registry) {
            Ok(text) => (Some(text), None),
            Err(error) => (None, Some(error.to_string())),
        },
        false => (None, calls.first().map(|_| "a variable names the file, or the new one is out of reach".to_owned())),
    };
    let calls = calls.into_iter().map(|call| CallSite {
        node: call.part,
        before: call.text,
        after: call.repointed.filter(|_| text.is_some()),
    });
    Ok((Caller { path: path.to_owned(), revision, is_kettle, calls: calls.collect(), obstacle }, text))
}
