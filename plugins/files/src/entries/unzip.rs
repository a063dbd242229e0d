//! The `unzip` entry.

use std::path::{Path, PathBuf};

use samovar_plugin_api::Setting;

use super::prelude::*;
use crate::archive::{self, Archive};
use crate::choice::{Choice, Filter, Kind, Names, name_of};
use crate::disk;
use crate::disposal::Disposal;
use crate::guard::{self, Removal};
use crate::list::{Item, List};
use crate::placing::{IfExists, Placer, Placing};
use crate::tally::Tolerance;

/// Unpacks a zip file, or those of a folder, into the folder `to`.
///
/// Nothing is written outside that folder: an archive with a link, or with `..` in a name, is refused whole. Each file
/// appears only when its checksum is right. A result row gives `path` and `pattern`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Unzip {
    #[serde(flatten)]
    archives: List<Choice>,
    /// The folder to unpack into.
    #[schemars(extend("format" = "folder-path"))]
    to: Template,
    /// Give each archive a folder in `to`, named as the archive without its extension.
    #[serde(default)]
    own_folder: bool,
    /// Which of the files in an archive to unpack.
    #[serde(default)]
    members: Option<Names>,
    /// Try the patterns on the whole path of an archive, and on `zip:file://ARCHIVE!/PATH` for a file in it.
    #[serde(default)]
    match_paths: bool,
    #[serde(flatten)]
    placing: Placing,
    /// Take the time for `date-suffix` from the archive.
    #[serde(default)]
    stored_date: bool,
    /// The files count as modified now, not when the archive says.
    #[serde(default)]
    touch: bool,
    /// The most that one archive may unpack to, in MiB. A larger one is refused before anything is written.
    #[serde(default = "default_limit")]
    max_mib: Setting<u64>,
    /// What becomes of each archive that was unpacked without a failure.
    #[serde(default)]
    afterwards: Option<Disposal>,
    /// Add the unpacked files to the result.
    #[serde(default)]
    add_to_result: bool,
    #[serde(flatten)]
    tolerance: Tolerance,
}

fn default_limit() -> Setting<u64> {
    Setting::Value(64 << 10)
}

impl Entry for Unzip {
    const TYPE: &'static str = "unzip";
    const CATEGORY: EntryCategory = EntryCategory::Files;
    const KETTLE: &'static [&'static str] = &["UNZIP"];
    const HARMLESS: Harmless = &[("SpecifyFormat", "it counts only with a `date_time_format`")];

    fn examples() -> Vec<EntryExample> {
        let config = r"
            path = 'in/*.zip'
            to = 'work'
            members = { pattern = '.*\.csv' }
            afterwards = { move-to = 'done' }";
        vec![
            EntryExample::new("The tables from all archives that have come. Today there is none.", config)
                .given_file("in/readme.txt", "")
                .leaves("work", None),
        ]
    }

    fn from_kettle(entry: &Element) -> Result<Self> {
        let policies = [
            ("SKIP", IfExists::Skip),
            ("OVERWRITE", IfExists::Overwrite),
            ("UNIQ", IfExists::Rename),
            ("FAIL", IfExists::Fail),
        ];
        let if_exists = entry.choice("iffileexists", &policies)?.unwrap_or(IfExists::Skip);
        let own = Choice::literal(entry.text("zipfilename"), Names::new(entry.text("wildcardSource"), None));
        let from_rows = entry.flag("isfromprevious");
        let members = Names::new(entry.text("wildcard"), entry.text("wildcardexclude"));
        Ok(Self {
            archives: List { first: if from_rows { Choice::default() } else { own }, list: None, from_rows },
            to: entry.optional("targetdirectory").unwrap_or_default(),
            own_folder: entry.flag("rootzip"),
            members: Some(members).filter(|names| names.pattern.is_some() || names.exclude.is_some()),
            match_paths: true,
            placing: Placing::new(if_exists, entry.flag("createfolder")).dated_as_zips(entry),
            stored_date: entry.flag("addOriginalTimestamp"),
            touch: !entry.flag("setOriginalModificationDate"),
            max_mib: default_limit(),
            afterwards: Disposal::from_kettle(entry, "afterunzip", "create_move_to_directory")?,
            add_to_result: entry.flag("addfiletoresult"),
            tolerance: Tolerance::from_kettle(entry, "nr_limit")?,
        })
    }

    fn check(&self) -> Result<()> {
        self.afterwards.iter().try_for_each(Disposal::check).map_err(|error| error.with_key("afterwards"))?;
        self.archives.check("`path`")
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        let (choices, mut tally) = (self.archives.items(turn, Choice::from_values)?, self.tolerance.tally(turn)?);
        if choices.is_empty() && self.archives.from_rows && self.archives.first.is_blank() {
            return Err(Error::new("no result row names an archive"));
        }
        let (to, members) = (turn.path(&self.to)?, self.members.clone().unwrap_or_default().filter(turn)?);
        disk::need_folder(&to, self.placing.create_folders)?;
        let mut disposer = self.afterwards.as_ref().map(|afterwards| afterwards.start(turn)).transpose()?;
        let mut placer = self.placing.placer();
        tally.each(turn, choices, |tally, turn, choice| {
            let archives = self.archives(turn, &choice)?;
            tally.each(turn, archives, |tally, turn, path| {
                let stem = path.file_stem().filter(|stem| self.own_folder && *stem != "..");
                self.unpack(turn, &path, &to.join(stem.unwrap_or_default()), &members, &mut placer)?;
                disposer.iter_mut().try_for_each(|disposer| disposer.dispose(turn, &path).map(drop))?;
                tally.done += 1;
                Ok(())
            });
            Ok(())
        });
        turn.outcome.lines.written = tally.done;
        tally.verdict(turn)
    }
}

impl Unzip {
    fn archives(&self, turn: &Turn, choice: &Choice) -> Result<Vec<PathBuf>> {
        let mut search = choice.search(turn)?.required()?;
        if self.afterwards.is_some() {
            guard::check(turn, choice, &search, Removal::Some)?;
        }
        search.filter.on_paths = self.match_paths && search.kind == Kind::Folder && choice.names.pattern.is_some();
        search.files(turn, false)
    }

    fn unpack(&self, turn: &mut Turn, path: &Path, to: &Path, filter: &Filter, placer: &mut Placer) -> Result<()> {
        let mut archive = Archive::open(path)?;
        let mut members = Vec::new();
        for member in archive.members()? {
            let (inner, url) = (&member.path, format!("zip:file://{}!/{}", path.display(), member.path.display()));
            if member.is_folder || if self.match_paths { filter.takes(&url) } else { filter.takes_name_of(inner) }? {
                members.push(member);
            }
        }
        archive.check_size(&members, turn.value("max-mib", &self.max_mib)?)?;
        disk::need_folder(to, true)?;
        let root = to.canonicalize().map_err(|cause| Error::io("find", to, &cause))?;
        for member in members {
            turn.go_on()?;
            if member.is_folder {
                archive::make_folders(&root, &member.path)?;
                continue;
            }
            if let Some(stored) = member.modified.filter(|_| self.stored_date) {
                placer.now = stored;
            }
            let inner = placer.named(&member.path)?;
            archive::make_folders(&root, disk::folder_of(&inner))?;
            let (source, target) = (path.join(&member.path), to.join(&inner));
            let spot = placer.spot(&target)?;
            let is_durable = self.afterwards.is_some();
            placer.mind_clash(turn, &source, spot.as_ref().map_or(&target, |spot| &spot.path), self.deletes())?;
            let Some(spot) = spot else { continue };
            if disk::is_same_file(path, &spot.path) {
                return Err(Error::new(format!(
                    "{} would be replaced by its own {}",
                    path.display(),
                    name_of(&inner).display()
                )));
            }
            archive.extract(turn, &member, &spot, self.touch, is_durable)?;
            placer.record(&source, &spot.path);
            if self.add_to_result {
                turn.add_file(spot.path);
            }
        }
        Ok(())
    }

    fn deletes(&self) -> bool {
        self.afterwards.as_ref().is_some_and(Disposal::deletes)
    }
}
