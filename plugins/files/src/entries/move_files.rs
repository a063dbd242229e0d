//! The `move-files` entry.

use super::prelude::*;
use crate::disk::Carriage;
use crate::disposal::{Disposal, Disposer};
use crate::placing::{IfExists, Placed, Placer, Placing};
use crate::tally::Tolerance;
use crate::transfer::{Pair, Transfer};

/// Moves a file, or the files of a folder, into the folder `to`. Folders stay.
///
/// Between file systems, a source goes only once its copy is whole and on the disk. A file that `path` itself names and
/// that is skipped counts as a failure. A result row gives `path`, `to` and `pattern`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct MoveFiles {
    #[serde(flatten)]
    transfer: Transfer,
    /// With `if-exists = "skip"`, what becomes of the sources that are skipped.
    skipped: Option<Disposal>,
    #[serde(flatten)]
    tolerance: Tolerance,
    /// Make the folders, but only log the moves.
    simulate: bool,
}

impl Entry for MoveFiles {
    const TYPE: &'static str = "move-files";
    const CATEGORY: EntryCategory = EntryCategory::Files;
    const KETTLE: &'static [&'static str] = &["MOVE_FILES"];
    const HARMLESS: Harmless = &[
        ("SpecifyFormat", "it counts only with a `date_time_format`"),
        (
            "destinationFolder create_move_to_folder ifmovedfileexists add_moved_date add_moved_time \
             SpecifyMoveFormat moved_date_time_format AddMovedDateBeforeExtension",
            "they count only where an existing file is moved aside",
        ),
        ("move_empty_folders", "it concerns only folders with no file in them, which stay"),
    ];

    fn examples() -> Vec<EntryExample> {
        let repeats = "path = 'in'\nto = 'done'\nif-exists = 'skip'\nskipped = { move-to = 'repeats' }";
        vec![
            EntryExample::new("Loaded files are put away.", "path = 'in/*.csv'\nto = 'done'")
                .given_file("in/sales.csv", "tea,4\n")
                .leaves("done/sales.csv", "tea,4\n")
                .removes("in/sales.csv"),
            EntryExample::new("A file that came before is set aside.", repeats)
                .given_file("in/sales.csv", "tea,4\n")
                .given_file("done/sales.csv", "tea,3\n")
                .leaves("done/sales.csv", "tea,3\n")
                .leaves("repeats/sales.csv", "tea,4\n"),
        ]
    }

    fn from_kettle(entry: &Element) -> Result<Self> {
        let policies = [
            ("overwrite_file", IfExists::Overwrite),
            ("unique_name", IfExists::Rename),
            ("fail", IfExists::Fail),
            ("do_nothing", IfExists::Skip),
            ("delete_file", IfExists::Skip),
            ("move_file", IfExists::Skip),
        ];
        let placing = |policy, create| {
            Ok::<_, Error>(Placing::new(entry.choice(policy, &policies)?.unwrap_or(IfExists::Skip), entry.flag(create)))
        };
        let policy = entry.text("iffileexists").unwrap_or("do_nothing");
        let skipped = match policy {
            "delete_file" => Some(Disposal::deleting()),
            "move_file" => {
                let tags = ["add_moved_date", "add_moved_time", "SpecifyMoveFormat", "moved_date_time_format"];
                let placing = placing("ifmovedfileexists", "create_move_to_folder")?;
                let placing = placing.dated(entry, tags, !entry.flag("AddMovedDateBeforeExtension"));
                Some(Disposal::moving(entry.optional("destinationFolder"), placing))
            }
            _ => None,
        };
        // Kettle's `move_empty_folders` has no effect on a list of paths.
        let placing = placing("iffileexists", "create_destination_folder")?.dated_as_moves(entry);
        let mut transfer = Transfer::from_kettle(entry, placing);
        transfer.add_to_result &= !matches!(policy, "fail" | "do_nothing");
        let tolerance = Tolerance::from_kettle(entry, "nr_errors_less_than")?;
        Ok(Self { transfer, skipped, tolerance, simulate: entry.flag("simulate") })
    }

    fn check(&self) -> Result<()> {
        if self.skipped.is_some() && self.transfer.placing.if_exists != IfExists::Skip {
            return Err(Error::new("`skipped` needs `if-exists = \"skip\"`").with_key("skipped"));
        }
        self.skipped.iter().try_for_each(Disposal::check).map_err(|error| error.with_key("skipped"))?;
        self.transfer.check()
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        let (routes, mut tally) = (self.transfer.routes(turn)?, self.tolerance.tally(turn)?);
        let mut disposer = self.skipped.as_ref().map(|skipped| skipped.start(turn)).transpose()?;
        let mut placer = self.transfer.placing.placer();
        tally.each(turn, routes, |tally, turn, route| {
            let pairs = self.transfer.pairs(turn, &route, Carriage::Move)?;
            tally.each(turn, pairs, |tally, turn, pair| {
                self.shift(turn, &pair, &mut placer, disposer.as_mut()).map(|moved| tally.done += u64::from(moved))
            });
            Ok(())
        });
        turn.outcome.lines.written = tally.done;
        tally.verdict(turn)
    }
}

impl MoveFiles {
    /// Says whether the source is gone.
    fn shift(
        &self,
        turn: &mut Turn,
        pair: &Pair,
        placer: &mut Placer,
        disposer: Option<&mut Disposer>,
    ) -> Result<bool> {
        let Pair { source, target, is_named } = pair;
        if self.simulate {
            let Some(spot) = placer.spot(&placer.named(target)?)? else { return Ok(false) };
            turn.host().log(LogLevel::Info, &format!("{} would go to {}", source.display(), spot.path.display()));
            return Ok(true);
        }
        let placed = match (placer.carry(turn, source, target, Carriage::Move)?, disposer) {
            (Placed::Skipped(taken), Some(disposer)) => {
                if self.skipped.as_ref().is_some_and(Disposal::deletes) {
                    placer.mind_clash(turn, source, &taken, true)?;
                }
                disposer.dispose(turn, source)?
            }
            (placed, _) => Some(placed),
        };
        match placed {
            Some(Placed::Skipped(taken)) if *is_named => {
                let (source, taken) = (source.display(), taken.display());
                return Err(Error::new(format!("{source} is not moved, since {taken} is there already")));
            }
            Some(Placed::Skipped(_) | Placed::InPlace) => return Ok(false),
            Some(Placed::At(path)) if self.transfer.add_to_result => turn.add_file(path),
            _ => {}
        }
        Ok(true)
    }
}
