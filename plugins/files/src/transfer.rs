//! What copying and moving share: from a list of routes to each file's target.

use std::path::{Path, PathBuf};

use samovar_plugin_api::entry::Turn;
use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::choice::{Choice, Kind, Names, name_of};
use crate::disk::{self, Carriage};
use crate::guard::{self, Removal};
use crate::list::{List, Route, Values};
use crate::placing::Placing;

/// The options of both entries.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Transfer {
    #[serde(flatten)]
    routes: List<Route>,
    /// `to` is the new path of one file, not a folder.
    to_file: bool,
    /// Take files from the folders below too, and keep them in such folders.
    subfolders: bool,
    /// With `subfolders`, put all files straight into `to`.
    flatten: bool,
    /// With `subfolders` and no pattern, also make the folders that hold no file.
    empty_folders: bool,
    #[serde(flatten)]
    pub placing: Placing,
    /// Add the new files to the result.
    pub add_to_result: bool,
}

/// One file to copy or move.
pub struct Pair {
    pub source: PathBuf,
    pub target: PathBuf,
    /// The route names this very file, not its folder.
    pub is_named: bool,
}

impl Transfer {
    pub fn from_kettle(entry: &Element, placing: Placing) -> Self {
        let tags = ["source_filefolder", "destination_filefolder", "wildcard"];
        let unmarked = |[from, to, pattern, _]: Values| route([from.map(unmarked), to.map(unmarked), pattern, None]);
        Self {
            routes: List::from_kettle(entry, &tags, unmarked),
            to_file: entry.flag("destination_is_a_file"),
            subfolders: entry.flag("include_subfolders"),
            flatten: entry.flag("DoNotKeepFolderStructure"),
            empty_folders: entry.flag("copy_empty_folders") && entry.flag("include_subfolders"),
            placing,
            add_to_result: entry.flag("add_result_filesname"),
        }
    }

    pub fn check(&self) -> Result<()> {
        self.routes.check("`path` and `to`")
    }

    pub fn routes(&self, turn: &Turn) -> Result<Vec<Route>> {
        self.routes.items(turn, route)
    }

    /// Lists the files before any is touched, and makes the folders that they go to.
    pub fn pairs(&self, turn: &Turn, route: &Route, carriage: Carriage) -> Result<Vec<Pair>> {
        let (search, to) = (route.from.search(turn)?.required()?, turn.path(&route.to)?);
        if carriage == Carriage::Move {
            guard::check(turn, &route.from, &search, Removal::Some)?;
        }
        if self.to_file && search.kind == Kind::Folder {
            let folder = search.path.display();
            return Err(Error::new(format!("the files of {folder} cannot become one file")).with_key("to-file"));
        }
        disk::need_folder(if self.to_file { disk::folder_of(&to) } else { &to }, self.placing.create_folders)?;
        let is_renamed = self.to_file && !to.is_dir();
        // A target inside the source would be copied into itself, one level deeper with each run.
        let found = search.walk(turn, |folder| self.subfolders && !disk::is_same_file(folder, &to))?;
        if self.empty_folders && !self.flatten && search.filter.takes_all() {
            found.folders.iter().try_for_each(|folder| disk::need_folder(&to.join(search.within(folder)), true))?;
        }
        let target = |source: &Path| match (is_renamed, self.flatten) {
            (true, _) => to.clone(),
            (false, true) => to.join(name_of(source)),
            (false, false) => to.join(search.within(source)),
        };
        let pair = |source: PathBuf| {
            let target = target(&source);
            disk::need_folder(disk::folder_of(&target), true)?;
            Ok(Pair { source, target, is_named: search.kind == Kind::File })
        };
        found.files.into_iter().map(pair).collect()
    }
}

fn route([from, to, pattern, _]: Values) -> Route {
    Route { from: Choice::literal(from, Names::new(pattern, None)), to: to.unwrap_or_default().into() }
}

/// Kettle's dialog puts marks such as `EMPTY_SOURCE_URL-0-` before paths.
fn unmarked(path: &str) -> &str {
    let marked = ["EMPTY_SOURCE_URL-", "EMPTY_DEST_URL-"].iter().find_map(|mark| path.strip_prefix(mark));
    marked.and_then(|rest| rest.split_once('-')).map_or(path, |(_, path)| path)
}
