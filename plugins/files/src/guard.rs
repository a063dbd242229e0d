//! Keeps an entry that removes files away from folders that its author cannot have meant.

use std::cell::Cell;
use std::env;
use std::path::{Path, PathBuf};

use samovar_plugin_api::entry::Turn;
use samovar_plugin_api::{Error, LogLevel, Result, Template, substitute};

use crate::choice::{Choice, Kind, Search, WILDCARDS};

/// What the entry does to a folder.
#[derive(Clone, Copy, PartialEq)]
pub enum Removal {
    /// It deletes the folder, or all of its files.
    Everything,
    /// It deletes files that a pattern chooses, or puts the files somewhere else.
    Some,
}

/// What empty variables have done to a path.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Gap {
    None,
    /// Something in the path or its pattern is empty.
    Somewhere,
    /// The first or the last part is gone, so the path leads from the root, or to the folder above.
    AtAnEnd,
}

/// A path that is empty stands for nothing. Where a file keeps unknown variables as text, one gets a warning.
pub fn search_unless_empty(turn: &Turn, choice: &Choice) -> Result<Option<Search>> {
    let (written, text) = (&choice.path.0, turn.text(&choice.path)?);
    let is_empty = text.trim().is_empty();
    if is_empty || text.contains("${") {
        turn.host().log(LogLevel::Warning, &format!("a variable in `{written}` has no value"));
    }
    (!is_empty).then(|| choice.search(turn)).transpose()
}

/// Fails if files must not be removed from the folder of `search`, which comes from `choice`.
pub fn check(turn: &Turn, choice: &Choice, search: &Search, removal: Removal) -> Result<()> {
    if search.kind != Kind::Folder {
        return Ok(());
    }
    let folder = search.path.canonicalize().map_err(|cause| Error::io("find", &search.path, &cause))?;
    let vital = [env::home_dir(), env::current_dir().ok(), turn.host().path(".").ok()];
    let vital: Vec<_> = vital.into_iter().flatten().filter_map(|path| path.canonicalize().ok()).collect();
    let gap = gap(&choice.path, choice.names.pattern.as_ref(), &|name| turn.host().variable(name))?;
    objection(&folder, &vital, removal, gap).map_or(Ok(()), |reason| {
        let error = Error::new(format!("nothing is removed from {}, since {reason}", folder.display()));
        Err(error
            .with_value(&choice.path.0)
            .with_help("check the path and its variables, or name the files by a pattern"))
    })
}

fn gap(path: &Template, pattern: Option<&Template>, variable: &dyn Fn(&str) -> Option<String>) -> Result<Gap> {
    let met_empty = Cell::new(false);
    let watched = |name: &str| variable(name).inspect(|value| met_empty.set(met_empty.get() | value.trim().is_empty()));
    let text = path.0.trim_start_matches("file:");
    let mut parts = text.split(['/', '\\']).filter(|part| !part.is_empty() && !part.contains(WILDCARDS));
    for end in [parts.next(), parts.next_back()].into_iter().flatten() {
        if substitute(end, &watched)?.trim().is_empty() {
            return Ok(Gap::AtAnEnd);
        }
    }
    for template in [path].into_iter().chain(pattern) {
        substitute(&template.0, &watched)?;
    }
    Ok(if met_empty.get() { Gap::Somewhere } else { Gap::None })
}

/// All paths are canonical.
fn objection(folder: &Path, vital: &[PathBuf], removal: Removal, gap: Gap) -> Option<&'static str> {
    let is_vital = vital.iter().any(|vital| vital.starts_with(folder));
    if folder.parent().is_none() {
        Some("it is the root folder")
    } else if gap == Gap::AtAnEnd || (is_vital && gap == Gap::Somewhere) {
        Some("a variable is empty")
    } else if is_vital && removal == Removal::Everything {
        Some("it is or holds the home folder, the working folder or that of the job")
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_root_is_never_touched() {
        for removal in [Removal::Everything, Removal::Some] {
            assert_eq!(objection(Path::new("/"), &[], removal, Gap::None), Some("it is the root folder"));
        }
    }

    #[test]
    fn a_vital_folder_loses_only_files_that_were_surely_meant() {
        let allows = |folder, removal, gap| objection(Path::new(folder), &["/home/ada".into()], removal, gap).is_none();
        assert!(!allows("/home", Removal::Everything, Gap::None));
        assert!(!allows("/home/ada", Removal::Some, Gap::Somewhere));
        assert!(!allows("/tmp", Removal::Some, Gap::AtAnEnd));
        assert!(allows("/home/ada", Removal::Some, Gap::None));
        assert!(allows("/home/ada/old", Removal::Everything, Gap::Somewhere));
        assert!(allows("/home/ad", Removal::Everything, Gap::None));
    }

    #[test]
    fn empty_variables_are_found_where_they_are() {
        let variable = |name: &str| Some(if name == "NONE" { "" } else { "x" }.to_owned());
        for (path, expected) in [
            ("${NONE}/tmp", Gap::AtAnEnd),
            ("file:///${NONE}/tmp", Gap::AtAnEnd),
            ("/data/%%NONE%%/", Gap::AtAnEnd),
            ("/data/${NONE}/*.tmp", Gap::AtAnEnd),
            ("/data/${NONE}/old", Gap::Somewhere),
            ("${NONE}*", Gap::Somewhere),
            ("${SOME}/old", Gap::None),
        ] {
            assert_eq!(gap(&path.into(), None, &variable).unwrap(), expected, "{path}");
        }
    }
}
