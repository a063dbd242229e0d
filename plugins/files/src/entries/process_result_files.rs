//! The `process-result-files` entry.

use std::collections::HashSet;

use super::prelude::*;
use crate::choice::{Names, missing, name_of};
use crate::disk::{self, Carriage};
use crate::placing::{IfExists, Placed, Placing};
use crate::tally::Tolerance;

/// Copies, moves or deletes the files of the result, or those whose names match.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct ProcessResultFiles {
    /// What to do with each file.
    action: Action,
    /// The folder to copy or move them to.
    #[serde(default)]
    #[schemars(extend("format" = "folder-path"))]
    to: Option<Template>,
    #[serde(flatten)]
    names: Names,
    #[serde(flatten)]
    placing: Placing,
    /// A copy counts as modified now, not when its source was.
    #[serde(default)]
    touch: bool,
    /// Take the old paths out of the result.
    #[serde(default = "yes")]
    forget_sources: bool,
    /// Add the new paths to the result.
    #[serde(default = "yes")]
    add_to_result: bool,
    #[serde(flatten)]
    tolerance: Tolerance,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Action {
    Copy,
    Move,
    Delete,
}

impl Entry for ProcessResultFiles {
    const TYPE: &'static str = "process-result-files";
    const CATEGORY: EntryCategory = EntryCategory::Files;
    const KETTLE: &'static [&'static str] = &["COPY_MOVE_RESULT_FILENAMES"];
    const HARMLESS: Harmless = &[
        ("SpecifyFormat", "it counts only with a `date_time_format`"),
        ("specify_wildcard", "it counts only with a wildcard"),
        ("RemovedSourceFilename", "it counts only where files are moved or deleted"),
        ("foldername", "Kettle does not use it"),
    ];

    fn examples() -> Vec<EntryExample> {
        let about = "What earlier entries wrote goes to the outbox.";
        vec![EntryExample::new(about, "action = 'move'\nto = 'outbox'").leaves("outbox", None)]
    }

    fn from_kettle(entry: &Element) -> Result<Self> {
        let actions = [("copy", Action::Copy), ("move", Action::Move), ("delete", Action::Delete)];
        let action = entry.choice("action", &actions)?.unwrap_or(Action::Copy);
        let if_exists = if entry.flag("OverwriteFile") { IfExists::Overwrite } else { IfExists::Skip };
        Ok(Self {
            action,
            to: (action != Action::Delete).then(|| entry.optional("destination_folder").unwrap_or_default()),
            names: Names::of_result_files(entry),
            placing: Placing::new(if_exists, entry.flag("CreateDestinationFolder")).dated_as_moves(entry),
            touch: action == Action::Copy,
            forget_sources: action == Action::Delete || entry.flag("RemovedSourceFilename"),
            add_to_result: entry.flag("AddDestinationFilename"),
            tolerance: Tolerance::from_kettle(entry, "nr_errors_less_than")?,
        })
    }

    fn check(&self) -> Result<()> {
        match (self.action, &self.to) {
            (Action::Delete, Some(_)) => Err(Error::new("files that are deleted go to no folder").with_key("to")),
            (Action::Copy | Action::Move, None) => Err(Error::new("the entry names no folder").with_help("give `to`")),
            _ => Ok(()),
        }
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        self.check()?;
        let (filter, mut tally) = (self.names.filter(turn)?, self.tolerance.tally(turn)?);
        let folder = self.to.as_ref().map(|folder| turn.path(folder)).transpose()?;
        folder.iter().try_for_each(|folder| disk::need_folder(folder, self.placing.create_folders))?;
        let carriage = if self.action == Action::Move { Carriage::Move } else { Carriage::copying(self.touch) };
        let files: Vec<_> = turn.outcome.files.iter().map(|file| file.path.clone()).collect();
        let (mut placer, mut sources, mut targets) = (self.placing.placer(), HashSet::new(), Vec::new());
        tally.each(turn, files, |tally, turn, file| {
            match &folder {
                _ if !filter.takes_name_of(&file)? => return Ok(()),
                _ if !file.exists() => return Err(missing(&file)),
                None => disk::delete(&file)?,
                Some(folder) => match placer.carry(turn, &file, &folder.join(name_of(&file)), carriage)? {
                    Placed::At(target) => targets.extend(self.add_to_result.then_some(target)),
                    Placed::InPlace | Placed::Skipped(_) => return Ok(()),
                },
            }
            sources.extend(self.forget_sources.then_some(file));
            tally.done += 1;
            Ok(())
        });
        turn.outcome.files.retain(|file| !sources.contains(&file.path));
        targets.into_iter().for_each(|target| turn.add_file(target));
        turn.outcome.lines.written = tally.done;
        tally.verdict(turn)
    }
}
