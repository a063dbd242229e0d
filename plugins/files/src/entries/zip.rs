//! The `zip` entry.

use std::path::{Component, Path};

use samovar_plugin_api::Setting;

use super::prelude::*;
use crate::archive::{self, Compression, Packed};
use crate::choice::{Choice, Filter, Kind, Names, Search};
use crate::disk::{self, Spot};
use crate::disposal::Disposal;
use crate::guard::{self, Removal};
use crate::list::{List, Route, Values};
use crate::placing::{IfExists, Placing};

/// Packs a file, or the files of a folder, into the zip file `to`.
///
/// The archive appears only when it is whole, and sources go only once it is on the disk. Neighbours in the list that
/// have the same `to` make one archive. A result row gives `path`, `pattern`, `exclude` and `to`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Zip {
    #[serde(flatten)]
    routes: List<Route>,
    /// Take files from the folders below too, with their paths from `path` on.
    subfolders: bool,
    /// For a file that `path` itself names, how many parts of its path to store. 0 means all. By default, its name.
    depth: Option<Setting<usize>>,
    #[serde(flatten)]
    placing: Placing,
    /// Add to the archive if it is there, whatever `if-exists` says. A name that it holds already is an error.
    append: bool,
    /// It is no error if a folder has files, but none that match. The archive may then be empty.
    allow_no_match: bool,
    /// How hard to compress.
    compression: Compression,
    /// What becomes of the files that were packed.
    afterwards: Option<Disposal>,
    /// Add the archive to the result.
    add_to_result: bool,
}

fn route([path, pattern, exclude, to]: Values) -> Route {
    Route { from: Choice::literal(path, Names::new(pattern, exclude)), to: to.unwrap_or_default().into() }
}

impl Entry for Zip {
    const TYPE: &'static str = "zip";
    const CATEGORY: EntryCategory = EntryCategory::Files;
    const KETTLE: &'static [&'static str] = &["ZIP_FILE"];
    const HARMLESS: Harmless = &[
        (
            "SpecifyFormat adddate addtime",
            "`date_time_format` beats the date and the time, and counts only with its flag",
        ),
        ("movetodirectory", "it counts only where files are moved afterwards"),
    ];

    fn examples() -> Vec<EntryExample> {
        let config = "path = 'logs/*.log'\nto = 'old/logs.zip'\nafterwards = { delete = true }";
        vec![
            EntryExample::new("Old logs are packed away.", config)
                .given_file("logs/monday.log", "all is well\n")
                .leaves("old/logs.zip", None)
                .removes("logs/monday.log"),
        ]
    }

    fn from_kettle(entry: &Element) -> Result<Self> {
        let from_rows = entry.flag("isfromprevious");
        let own = route(["sourcedirectory", "wildcard", "wildcardexclude", "zipfilename"].map(|tag| entry.text(tag)));
        let policy = entry.number("ifzipfileexists")?;
        let if_exists = match policy {
            Some(0) => IfExists::Rename,
            Some(2) => IfExists::Skip,
            Some(1 | 3) => IfExists::Fail,
            _ => IfExists::Overwrite,
        };
        let placing = Placing::new(if_exists, entry.flag("createparentfolder"));
        Ok(Self {
            routes: List { first: if from_rows { Route::default() } else { own }, list: None, from_rows },
            subfolders: entry.flag("include_subfolders"),
            depth: entry.text("stored_source_path_depth").filter(|_| from_rows).map(depth_from_kettle),
            placing: if from_rows { placing } else { placing.dated_as_zips(entry) },
            append: policy == Some(1),
            allow_no_match: !entry.flag("include_subfolders"),
            compression: match entry.number("compressionrate")? {
                Some(0) => Compression::None,
                Some(2) => Compression::Best,
                Some(3) => Compression::Fast,
                _ => Compression::Normal,
            },
            afterwards: Disposal::from_kettle(entry, "afterzip", "createMoveToDirectory")?,
            add_to_result: entry.flag("addfiletoresult"),
        })
    }

    fn check(&self) -> Result<()> {
        self.afterwards.iter().try_for_each(Disposal::check).map_err(|error| error.with_key("afterwards"))?;
        self.routes.check("`path` and `to`")
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        let mut disposer = self.afterwards.as_ref().map(|afterwards| afterwards.start(turn)).transpose()?;
        let mut placer = self.placing.placer();
        for routes in self.routes.items(turn, route)?.chunk_by(|one, next| one.to == next.to) {
            let mut path = placer.named(&turn.path(&routes[0].to)?)?;
            let searches = routes.iter().map(|route| self.search(turn, &route.from)).collect::<Result<Vec<_>>>()?;
            let appends = self.append && path.exists();
            let spot = if appends { Some(Spot { path: path.clone(), replaces: true }) } else { placer.spot(&path)? };
            if let Some(spot) = spot {
                if !appends {
                    placer.mind_clash(turn, &searches[0].path, &spot.path, disposer.is_some())?;
                }
                let files = self.files(turn, &searches, &path)?;
                disk::need_folder(disk::folder_of(&spot.path), self.placing.create_folders)?;
                archive::pack(turn, &files, &spot, appends, self.compression, disposer.is_some())?;
                placer.record(&searches[0].path, &spot.path);
                if let Some(disposer) = &mut disposer {
                    for Packed { path, facts, .. } in &files {
                        turn.go_on()?;
                        disk::unchanged(path, facts).map_err(|cause| Error::io("remove", path, &cause))?;
                        disposer.dispose(turn, path)?;
                    }
                }
                path = spot.path;
            }
            if self.add_to_result {
                turn.add_file(path);
            }
        }
        Ok(true)
    }
}

impl Zip {
    fn search(&self, turn: &Turn, choice: &Choice) -> Result<Search> {
        let search = choice.search(turn)?.required()?;
        if self.afterwards.is_some() {
            guard::check(turn, choice, &search, Removal::Some)?;
        }
        Ok(search)
    }

    /// The archive may lie among its sources, and is never one of them.
    fn files(&self, turn: &Turn, searches: &[Search], archive: &Path) -> Result<Vec<Packed>> {
        let depth = self.depth.as_ref().map_or(Ok(1), |depth| turn.value("depth", depth))?;
        let mut packed = Vec::new();
        for search in searches {
            let mut files = search.files(turn, self.subfolders)?;
            files.retain(|file| !disk::is_same_file(file, archive));
            let all = Search { path: search.path.clone(), kind: search.kind, filter: Filter::default() };
            let may_be_empty = self.allow_no_match && !search.filter.takes_all() && search.kind == Kind::Folder;
            if files.is_empty() && (!may_be_empty || all.files(turn, false)?.is_empty()) {
                return Err(Error::new(format!("there is nothing to zip in {}", search.path.display())));
            }
            for path in files {
                let name = match search.kind {
                    Kind::Folder => stored_name(search.within(&path), 0),
                    _ => stored_name(&path, depth),
                };
                let facts = path.metadata().map_err(|cause| Error::io("read", &path, &cause))?;
                packed.push(Packed { path, name, facts });
            }
        }
        Ok(packed)
    }
}

/// Kettle's dialog saves the example too, as in `2 : project/file.txt`.
fn depth_from_kettle(text: &str) -> Setting<usize> {
    Setting::parse(text.split_once(" :").map_or(text, |(depth, _)| depth))
}

/// The last `depth` parts of `path`, or all for 0.
fn stored_name(path: &Path, depth: usize) -> String {
    let parts = path.components().filter(|part| matches!(part, Component::Normal(_)));
    let parts: Vec<_> = parts.map(|part| part.as_os_str().to_string_lossy()).collect();
    parts[if depth == 0 { 0 } else { parts.len().saturating_sub(depth) }..].join("/")
}
