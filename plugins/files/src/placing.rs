//! Which name a file gets at its target, and what happens if that name is taken.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use samovar_plugin_api::entry::Turn;
use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Error, LogLevel, Result};
use samovar_toolkit::paths::date_suffix;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::disk::{self, Carriage, Spot};

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum IfExists {
    /// It is a failure.
    #[default]
    Fail,
    /// Leave both files as they are.
    Skip,
    /// Replace the old file.
    Overwrite,
    /// Add the date and time to the new file's name.
    Rename,
}

/// How files are put at their target.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Placing {
    /// What to do if a file's name is taken at the target.
    pub if_exists: IfExists,
    /// Create the target's missing folders.
    pub create_folders: bool,
    /// A date mask such as `_yyyyMMdd`, to add the present time to each name, before its extension.
    pub date_suffix: Option<String>,
    /// Put `date-suffix` after the extension.
    pub date_last: bool,
}

impl Default for Placing {
    fn default() -> Self {
        Self { if_exists: IfExists::Fail, create_folders: true, date_suffix: None, date_last: false }
    }
}

impl Placing {
    pub fn new(if_exists: IfExists, create_folders: bool) -> Self {
        Self { if_exists, create_folders, ..Self::default() }
    }

    /// Takes Kettle's flags for the date, the time and a mask of one's own, and then that mask.
    pub fn dated(self, entry: &Element, [date, time, own, mask]: [&str; 4], date_last: bool) -> Self {
        let masks = [(date, "_yyyyMMdd"), (time, "_HHmmssSSS")].into_iter().filter(|(flag, _)| entry.flag(flag));
        let usual = Some(masks.map(|(_, mask)| mask).collect::<String>()).filter(|mask| !mask.is_empty());
        let date_suffix = entry.optional(mask).filter(|_| entry.flag(own)).or(usual);
        Self { date_last: date_last && date_suffix.is_some(), date_suffix, ..self }
    }

    /// With the tags of the Kettle entries that move files.
    pub fn dated_as_moves(self, entry: &Element) -> Self {
        let tags = ["add_date", "add_time", "SpecifyFormat", "date_time_format"];
        self.dated(entry, tags, !entry.flag("AddDateBeforeExtension"))
    }

    /// With the tags of the Kettle entries that zip and unzip.
    pub fn dated_as_zips(self, entry: &Element) -> Self {
        self.dated(entry, ["adddate", "addtime", "SpecifyFormat", "date_time_format"], false)
    }

    pub fn placer(&self) -> Placer<'_> {
        Placer { placing: self, now: SystemTime::now(), sources: HashMap::new() }
    }
}

/// Places the files of one run of an entry.
pub struct Placer<'a> {
    pub placing: &'a Placing,
    /// The time that goes into names.
    pub now: SystemTime,
    /// Where each file that it has placed came from, by canonical path.
    sources: HashMap<PathBuf, PathBuf>,
}

/// What became of a file.
pub enum Placed {
    At(PathBuf),
    /// It is its own target.
    InPlace,
    /// This other file has its name.
    Skipped(PathBuf),
}

impl Placer<'_> {
    /// `path` with the date suffix.
    pub fn named(&self, path: &Path) -> Result<PathBuf> {
        let Some(mask) = &self.placing.date_suffix else { return Ok(path.to_owned()) };
        Ok(suffixed(path, &date_suffix(mask, self.now)?, self.placing.date_last))
    }

    /// Where to write a file that is to be `path`, unless it is to be skipped.
    pub fn spot(&self, path: &Path) -> Result<Option<Spot>> {
        let is_taken = |path: &Path| path.symlink_metadata().is_ok();
        let mut spot = Spot { path: path.to_owned(), replaces: false };
        match self.placing.if_exists {
            _ if !is_taken(path) => {}
            IfExists::Skip => return Ok(None),
            IfExists::Overwrite => spot.replaces = true,
            IfExists::Fail => {
                let error = Error::new(format!("{} is there already", path.display()));
                return Err(error.with_help("say in `if-exists` what to do then"));
            }
            IfExists::Rename => {
                let (time, mut count) = (date_suffix("_yyyyMMdd_HHmmssSSS", SystemTime::now())?, 1);
                spot.path = suffixed(path, &time, false);
                while is_taken(&spot.path) {
                    count += 1;
                    spot.path = suffixed(path, &format!("{time}_{count}"), false);
                }
            }
        }
        Ok(Some(spot))
    }

    /// Notes that `target` now holds `source`.
    pub fn record(&mut self, source: &Path, target: &Path) {
        self.sources.extend(target.canonicalize().ok().map(|target| (target, source.to_owned())));
    }

    /// Speaks up if this run has put another source at `target`. If that may be the last copy of it, this is an error.
    pub fn mind_clash(&self, turn: &Turn, source: &Path, target: &Path, is_last_copy: bool) -> Result<()> {
        let earlier = target.canonicalize().ok().and_then(|target| self.sources.get(&target));
        let Some(earlier) = earlier.filter(|earlier| *earlier != source) else { return Ok(()) };
        let message = format!("both {} and {} go to {}", earlier.display(), source.display(), target.display());
        if is_last_copy {
            return Err(Error::new(message).with_help("keep both with `if-exists = \"rename\"`"));
        }
        turn.host().log(LogLevel::Warning, &message);
        Ok(())
    }

    /// Copies or moves `source` to `target`, whose folder exists.
    pub fn carry(&mut self, turn: &Turn, source: &Path, target: &Path, carriage: Carriage) -> Result<Placed> {
        let target = self.named(target)?;
        if self.placing.if_exists != IfExists::Rename && disk::is_same_file(source, &target) {
            turn.host().log(LogLevel::Warning, &format!("{} is its own target, and stays as it is", source.display()));
            return Ok(Placed::InPlace);
        }
        let Some(spot) = self.spot(&target)? else {
            self.mind_clash(turn, source, &target, false)?;
            turn.host().log(LogLevel::Detail, &format!("{} is there already", target.display()));
            return Ok(Placed::Skipped(target));
        };
        self.mind_clash(turn, source, &spot.path, carriage == Carriage::Move)?;
        disk::carry(source, &spot, carriage, &|| turn.go_on())?;
        turn.host().log(LogLevel::Detail, &format!("{} went to {}", source.display(), spot.path.display()));
        self.record(source, &spot.path);
        Ok(Placed::At(spot.path))
    }
}

fn suffixed(path: &Path, suffix: &str, last: bool) -> PathBuf {
    let extension = path.extension().filter(|_| !last);
    let mut name =
        OsString::from(if extension.is_some() { path.file_stem() } else { path.file_name() }.unwrap_or_default());
    name.push(suffix);
    name.extend(extension.into_iter().flat_map(|extension| [".".as_ref(), extension]));
    path.with_file_name(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suffix_goes_before_or_after_the_extension() {
        for (path, last, named) in
            [("v1.2/a.csv", false, "v1.2/a_x.csv"), ("v1.2/a", false, "v1.2/a_x"), ("a.csv", true, "a.csv_x")]
        {
            assert_eq!(suffixed(Path::new(path), "_x", last), Path::new(named));
        }
    }
}
