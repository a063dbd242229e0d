//! Tries a step against the contract, with its own examples as the material.
//!
//! Only the first trial knows what the right rows are. The others hand the step the same rows in another way, or
//! disturb the run, and hold the outcome against that of a plain run.

mod bench;
mod entry;
mod feed;
mod outcome;
mod scratch;
mod sink;

use std::fmt;

use samovar_plugin_api::{Error, Example, Result};

pub use self::bench::Bench;
use self::bench::Setup;
pub use self::entry::EntryBench;
use self::feed::{Feed, Nulls, Table};
use self::outcome::Outcome;
use self::sink::{Moment, Reaction};

/// About how many rows a step gets when threads are to meet in it.
const MANY_ROWS: usize = 256;

/// One way to try a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trial {
    /// Each example gives the rows and files that it shows, and rejects no row.
    Examples,
    /// An input with no rows is no error.
    EmptyInput,
    /// Batches with no rows, which a step sees as gaps in the numbers of its batches, change nothing.
    EmptyBatches,
    /// A null in any column gives a row or a reject, whatever its slot holds.
    Nulls,
    /// Arrays that are slices of longer ones change nothing.
    Slices,
    /// How the input is cut into batches changes nothing.
    SmallBatches,
    /// Several threads give the rows and files that one gives.
    Threads,
    /// When the next step wants no more, the run succeeds with the first rows and with whole files.
    EarlyStop,
    /// When the next step fails, the files are as they were.
    Abort,
    /// When the user stops the run, the files are as they were.
    Cancel,
}

impl Trial {
    pub const ALL: [Self; 10] = [
        Self::Examples,
        Self::EmptyInput,
        Self::EmptyBatches,
        Self::Nulls,
        Self::Slices,
        Self::SmallBatches,
        Self::Threads,
        Self::EarlyStop,
        Self::Abort,
        Self::Cancel,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Examples => "examples",
            Self::EmptyInput => "empty input",
            Self::EmptyBatches => "empty batches",
            Self::Nulls => "nulls",
            Self::Slices => "slices",
            Self::SmallBatches => "small batches",
            Self::Threads => "threads",
            Self::EarlyStop => "early stop",
            Self::Abort => "abort",
            Self::Cancel => "cancel",
        }
    }

    /// Whether the example has what the trial needs: some vary only the input rows.
    pub fn applies_to(self, example: &Example) -> bool {
        let varies_input =
            matches!(self, Self::EmptyInput | Self::EmptyBatches | Self::Nulls | Self::Slices | Self::SmallBatches);
        !varies_input || !example.inputs.is_empty()
    }

    /// Tries the step of `bench` on one example. The error says what differs.
    pub fn run(self, bench: &Bench, example: &Example) -> Result<()> {
        let tables = example.inputs.iter().map(|(_, rows)| Table::parse(rows)).collect::<Result<Vec<_>>>()?;
        let case = Case { bench, example, plain: Setup::new(tables.into_iter().map(Feed::new).collect()) };
        match self {
            Self::Examples => case.run(&Setup { takes_rejects: false, ..case.plain.clone() })?.is_shown_by(example),
            Self::EmptyInput => case.empty_input(),
            Self::EmptyBatches => case.changes_nothing("with empty batches in between", |feed| feed.gaps = true),
            Self::Nulls => case.nulls(),
            // Bitmaps start inside a byte, and at one.
            Self::Slices => [3, 8].into_iter().try_for_each(|margin| {
                case.changes_nothing(format!("with arrays that are cut from row {margin}"), |feed| feed.margin = margin)
            }),
            Self::SmallBatches => [1, 2].into_iter().try_for_each(|rows| {
                case.changes_nothing(format!("in batches of {rows}"), |feed| feed.batch_rows = rows)
            }),
            Self::Threads => case.threads(),
            Self::EarlyStop => case.early_stop(),
            Self::Abort => case.leaves_no_trace("after a failure of the next step", Reaction::Fail),
            Self::Cancel => case.leaves_no_trace("after a cancel", Reaction::Cancel),
        }
    }
}

/// One example on a bench.
struct Case<'a> {
    bench: &'a Bench,
    example: &'a Example,
    plain: Setup,
}

impl Case<'_> {
    fn run(&self, setup: &Setup) -> Result<Outcome> {
        self.bench.run(self.example, setup)
    }

    fn changes_nothing(&self, how: impl fmt::Display, change: impl Fn(&mut Feed)) -> Result<()> {
        let (usual, changed) = (self.run(&self.plain)?, self.run(&self.plain.with_feeds(change))?);
        changed.succeeded().and_then(|()| changed.equals(&usual, self.example)).map_err(within(how))
    }

    fn empty_input(&self) -> Result<()> {
        let all = self.plain.with_feeds(|feed| feed.repeats = 0);
        self.run(&all)?.succeeded().map_err(within("with no rows"))?;
        for (input, (key, _)) in self.example.inputs.iter().enumerate().filter(|_| all.feeds.len() > 1) {
            let mut one = self.plain.clone();
            one.feeds[input].repeats = 0;
            self.run(&one)?.succeeded().map_err(within(format!("with no rows in `{key}`")))?;
        }
        Ok(())
    }

    /// Nulls go in the first row or in all, which keeps a sorted column sorted.
    fn nulls(&self) -> Result<()> {
        for (input, feed) in self.plain.feeds.iter().enumerate() {
            let each = feed.table.fields.iter().enumerate().map(|(at, field)| (Some(at), format!("`{}`", field.name)));
            for (column, name) in each.chain([(None, "every field".to_owned())]) {
                for rows in [1, usize::MAX] {
                    let run = |stale| {
                        let mut setup = self.plain.clone();
                        setup.feeds[input].nulls = Some(Nulls { column, rows, stale });
                        self.run(&setup)
                    };
                    let (zeroed, stale) = (run(false)?, run(true)?);
                    if !zeroed.failed_in_a_row() {
                        zeroed.succeeded().map_err(within(format!("with null in {name}")))?;
                    }
                    let how = format!("with null in {name} and a value left in its slot");
                    stale.equals(&zeroed, self.example).map_err(within(how))?;
                }
            }
        }
        Ok(())
    }

    /// Each row of the first input is repeated in place, which keeps it sorted, and a join small.
    fn threads(&self) -> Result<()> {
        let mut setup = self.plain.with_feeds(|feed| feed.batch_rows = 3);
        if let Some(feed) = setup.feeds.first_mut() {
            feed.repeats = MANY_ROWS.div_ceil(feed.table.len().max(1));
        }
        let one = self.run(&setup)?;
        let several = self.run(&Setup { threads: 4, ..setup.with_feeds(|feed| feed.uneven = true) })?;
        if !one.failed_in_a_row() {
            one.succeeded().map_err(within("with each row repeated"))?;
        }
        several.equals(&one, self.example).map_err(within("on 4 threads"))
    }

    fn early_stop(&self) -> Result<()> {
        // A step that took the rejects would keep the input coming.
        let setup = Setup { takes_rejects: false, ..self.plain.with_feeds(|feed| feed.batch_rows = 1) };
        let whole = self.run(&setup)?;
        let stopped = self.run(&Setup { reaction: Some((Moment::FirstRows, Reaction::Stop)), ..setup })?;
        let how = "when the next step wants no more";
        stopped.succeeded().and_then(|()| stopped.is_start_of(&whole, self.example)).map_err(within(how))
    }

    fn leaves_no_trace(&self, how: &str, reaction: Reaction) -> Result<()> {
        let setup = self.plain.with_feeds(|feed| feed.batch_rows = 1);
        for moment in [Moment::FirstRows, Moment::End] {
            for earlier_outputs in [false, true] {
                let setup = Setup { reaction: Some((moment, reaction)), earlier_outputs, ..setup.clone() };
                self.run(&setup)?.left_no_trace().map_err(within(how))?;
            }
        }
        Ok(())
    }
}

/// Puts the circumstances before an error.
fn within(how: impl fmt::Display) -> impl FnOnce(Error) -> Error {
    move |error| Error::new(format!("{how}, {error}"))
}
