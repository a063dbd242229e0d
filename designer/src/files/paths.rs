//! From a path as an option spells it to the file, and back.

use std::path::{Path, PathBuf};

use samovar_designer_api::{Choices, Document, SpellPath};
use samovar_engine::model::PathsFrom;
use samovar_engine::repository::PREFIX;
use samovar_engine::spelt_path;
use samovar_plugin_api::Error;
use samovar_toolkit::paths::is_remote;

use super::slashed;
use crate::failure::Result;
use crate::{Workspace, analysis, documents};

pub enum Located {
    /// It need not exist.
    Local(PathBuf),
    Remote(PathBuf),
}

/// The file that an option of the document names, if the page may be shown it.
pub fn locate(workspace: &Workspace, document: &Document, choices: &Choices, written: &str) -> Result<Located> {
    let model = documents::load(workspace, document, choices)?;
    let path = model.file.locate(written, &workspace.registry, model.settings)?;
    if path == Path::new("-") {
        return Err(Error::new("`-` is standard input, which the designer cannot read").into());
    }
    Ok(if is_remote(&path) { Located::Remote(path) } else { Located::Local(workspace.browsable(&path)?) })
}

/// The copy of a remote file that the user has asked to look at. It is fetched only if there is none yet.
pub fn copy_of(workspace: &Workspace, document: &Document, choices: &Choices, address: &Path) -> Result<PathBuf> {
    let download = |fetch| -> Result<PathBuf> {
        let model = analysis::load(workspace, document, choices, fetch)?;
        Ok(model.file.download(address, &workspace.registry, model.settings)?)
    };
    download(false).or_else(|_| download(true))
}

/// What is in the designer's folder is named from the document, so that the folder can be moved as a whole.
pub fn spell(workspace: &Workspace, SpellPath { document, path }: SpellPath) -> Result<String> {
    let path = workspace.browsable(Path::new(&path))?;
    let Ok(target) = path.strip_prefix(&workspace.folder) else { return Ok(spelt_path(&slashed(&path))) };
    let is_stored = document.path.starts_with(PREFIX);
    let from = Path::new(&document.path).parent().filter(|_| !is_stored).unwrap_or(Path::new(""));
    let relative = way(from, target);
    let paths_from = document.drawing.properties.get("paths-from").cloned().map(serde_json::from_value);
    Ok(match paths_from {
        // The variable holds a URL, in which `%` starts an escape.
        Some(Ok(PathsFrom::WorkingDirectory)) => {
            format!("${{Internal.Entry.Current.Directory}}/{}", spelt_path(&relative.replace('%', "%25")))
        }
        _ => spelt_path(&relative),
    })
}

/// The relative path from the folder `from` to `to`, which both start at one place.
fn way(from: &Path, to: &Path) -> String {
    let shared = from.components().zip(to.components()).take_while(|(one, other)| one == other).count();
    let up = from.components().skip(shared).map(|_| std::path::Component::ParentDir);
    let way: PathBuf = up.chain(to.components().skip(shared)).collect();
    if way.as_os_str().is_empty() { ".".to_owned() } else { slashed(&way) }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn the_way_leads_there(from in vec("[ab]{1,2}", 0..4), to in vec("[ab]{1,2}", 0..4)) {
            let way = way(Path::new(&from.join("/")), Path::new(&to.join("/")));
            let mut at = from;
            for name in way.split('/').filter(|name| *name != ".") {
                if name == ".." { prop_assert!(at.pop().is_some()) } else { at.push(name.to_owned()) }
            }
            prop_assert_eq!(at, to);
        }
    }
}
