//! What becomes of a local file once the server has it.

use std::fs;
use std::path::{Path, PathBuf};

use samovar_plugin_api::prelude::*;
use samovar_toolkit::drafts::{Carriage, Spot, carry};

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Afterwards {
    #[default]
    Keep,
    Delete,
    /// To the folder `move-to`, where it replaces a file of its name.
    Move,
}

impl Afterwards {
    pub fn from_kettle(element: &Element) -> Result<Self> {
        let codes = [("nothing", Self::Keep), ("delete", Self::Delete), ("move", Self::Move)];
        // The oldest files have only the flag.
        Ok(match (element.choice("aftersftpput", &codes)?.unwrap_or_default(), element.flag("remove")) {
            (Self::Keep, true) => Self::Delete,
            (chosen, _) => chosen,
        })
    }

    /// Finds out, before anything is sent, whether it can be done.
    pub fn prepare(self, folder: impl FnOnce() -> Result<Option<PathBuf>>, create: bool) -> Result<Fate> {
        Ok(match self {
            Self::Keep => Fate::Kept,
            Self::Delete => Fate::Deleted,
            Self::Move => {
                let folder =
                    folder()?.ok_or_else(|| Error::new("no folder is named to move to").with_key("move-to"))?;
                need_folder(&folder, create)?;
                Fate::Moved(folder)
            }
        })
    }
}

pub enum Fate {
    Kept,
    Deleted,
    Moved(PathBuf),
}

impl Fate {
    /// Says whether the file is still where it was.
    pub fn befall(&self, file: &Path) -> Result<bool> {
        match self {
            Self::Kept => return Ok(true),
            Self::Deleted => {
                fs::remove_file(file).map_err(|cause| Error::io("take away the sent file", file, &cause))?
            }
            Self::Moved(folder) => {
                let spot = Spot { path: folder.join(file.file_name().unwrap_or_default()), replaces: true };
                // A stop does not end it, since a file that stays would be sent again.
                carry(file, &spot, Carriage::Move, &|| Ok(()))?;
            }
        }
        Ok(false)
    }
}

pub fn need_folder(folder: &Path, create: bool) -> Result<()> {
    match folder.is_dir() {
        true => Ok(()),
        false if create => fs::create_dir_all(folder).map_err(|cause| Error::io("make the folder", folder, &cause)),
        false => Err(Error::new(format!("the folder {} is not there", folder.display()))),
    }
}
