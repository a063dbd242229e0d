//! What becomes of a source that an entry is done with.

use std::path::{Path, PathBuf};

use samovar_plugin_api::entry::Turn;
use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Error, Result, Template};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::choice::name_of;
use crate::disk::{self, Carriage};
use crate::placing::{IfExists, Placed, Placer, Placing};

/// Deletes files, or moves them away.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Disposal {
    /// Delete them.
    delete: bool,
    /// Move them to this folder.
    #[schemars(extend("format" = "folder-path"))]
    move_to: Option<Template>,
    #[serde(flatten)]
    placing: Placing,
}

impl Disposal {
    pub fn deleting() -> Self {
        Self { delete: true, ..Self::default() }
    }

    pub fn moving(folder: Option<Template>, placing: Placing) -> Self {
        Self { delete: false, move_to: Some(folder.unwrap_or_default()), placing }
    }

    /// What Kettle's `tag` asks for after zipping or unzipping. `create` is the flag that makes the folder.
    pub fn from_kettle(entry: &Element, tag: &str, create: &str) -> Result<Option<Self>> {
        let placing = Placing::new(IfExists::Overwrite, entry.flag(create));
        Ok(match entry.number(tag)? {
            Some(1) => Some(Self::deleting()),
            Some(2) => Some(Self::moving(entry.optional("movetodirectory"), placing)),
            _ => None,
        })
    }

    pub fn deletes(&self) -> bool {
        self.delete
    }

    pub fn check(&self) -> Result<()> {
        if self.delete == self.move_to.is_some() {
            Err(Error::new("give either `delete` or `move-to`"))
        } else {
            Ok(())
        }
    }

    /// Makes sure of the folder, before the entry changes anything else.
    pub fn start(&self, turn: &Turn) -> Result<Disposer<'_>> {
        self.check()?;
        let folder = self.move_to.as_ref().map(|folder| turn.path(folder)).transpose()?;
        folder.iter().try_for_each(|folder| disk::need_folder(folder, self.placing.create_folders))?;
        Ok(Disposer { folder, placer: self.placing.placer() })
    }
}

pub struct Disposer<'a> {
    /// Without one, it deletes.
    folder: Option<PathBuf>,
    placer: Placer<'a>,
}

impl Disposer<'_> {
    /// Gives `None` if the file is deleted.
    pub fn dispose(&mut self, turn: &Turn, file: &Path) -> Result<Option<Placed>> {
        match &self.folder {
            Some(folder) => self.placer.carry(turn, file, &folder.join(name_of(file)), Carriage::Move).map(Some),
            None => disk::delete(file).map(|()| None),
        }
    }
}
