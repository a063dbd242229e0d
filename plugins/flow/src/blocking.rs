//! Holds rows back until the last has come.

use std::sync::{Arc, Mutex, PoisonError};

use samovar_plugin_api::prelude::*;
use samovar_plugin_api::{Host, MAIN};
use samovar_toolkit::spill::{SpillFile, Spilled, compact};

use crate::whole_rows::emitted;

/// Holds its rows back until the steps before it have finished, and then passes them on in order.
///
/// The steps after it can then read the files that those wrote. Rows that outgrow `--memory` wait in a temporary file.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Blocking {
    /// Pass on only the last row.
    #[serde(default)]
    last_row_only: bool,
}

impl Step for Blocking {
    const TYPE: &'static str = "blocking";
    const CATEGORY: Category = Category::Flow;
    const KETTLE: &'static [&'static str] = &["BlockingStep"];
    const HARMLESS: Harmless = &[("cache_size compress directory prefix", "Samovar spills by its own memory budget")];

    fn examples() -> Vec<Example> {
        let teas = "tea\nSencha\nAssam";
        vec![
            Example::new("The rows keep their order.", "").given(teas).gives(teas),
            Example::new("One row says that all have come.", "last-row-only = true").given(teas).gives("tea\nAssam"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        Ok(Self { last_row_only: !step.flag("pass_all_rows") })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        Ok(Plan::global(planner.held(MAIN), move |start| {
            Ok(Dam { last_row_only: self.last_row_only, host: start.host })
        }))
    }
}

struct Dam {
    last_row_only: bool,
    host: Arc<dyn Host>,
}

/// The batches that one thread has kept, with their numbers.
#[derive(Default)]
struct Pile {
    batches: Vec<(u64, Kept)>,
    file: Option<Arc<SpillFile>>,
}

enum Kept {
    Held { batch: Batch, _share: Option<Share> },
    Spilled(Arc<SpillFile>, Spilled),
}

/// Bytes of the memory budget, which go back even if the rows are never asked for.
struct Share(Arc<dyn Host>, usize);

impl Drop for Share {
    fn drop(&mut self) {
        self.0.release(self.1);
    }
}

impl Dam {
    fn keep(&self, batch: &Batch, file: &mut Option<Arc<SpillFile>>) -> Result<Kept> {
        let columns: Vec<_> = batch.columns.iter().map(|column| column.as_ref().map(compact)).collect();
        let bytes = columns.iter().flatten().map(|column| column.get_array_memory_size()).sum();
        if self.host.reserve(bytes) {
            return Ok(Kept::Held {
                batch: Batch { columns, ..*batch },
                _share: Some(Share(self.host.clone(), bytes)),
            });
        }
        let file = match file {
            Some(open) => open,
            None => file.insert(Arc::new(SpillFile::create(self.host.temporary_path()?)?)),
        };
        Ok(Kept::Spilled(file.clone(), file.write(batch)?))
    }
}

impl Global for Dam {
    type Partial = Pile;
    type Merged = Released;

    fn partial(&self) -> Pile {
        Pile::default()
    }

    fn absorb(&self, pile: &mut Pile, batch: &Batch, _: &mut Output) -> Result<()> {
        if !self.last_row_only {
            pile.batches.push((batch.number, self.keep(batch, &mut pile.file)?));
        } else if pile.batches.iter().all(|(number, _)| *number < batch.number) {
            pile.batches =
                vec![(batch.number, Kept::Held { batch: batch.slice(batch.len - 1..batch.len), _share: None })];
        }
        Ok(())
    }

    fn merge(&self, piles: Vec<Pile>) -> Result<Released> {
        let mut batches: Vec<_> = piles.into_iter().flat_map(|pile| pile.batches).collect();
        batches.sort_by_key(|(number, _)| *number);
        let skipped = if self.last_row_only { batches.len().saturating_sub(1) } else { 0 };
        Ok(Released(batches.into_iter().skip(skipped).map(|(_, kept)| Mutex::new(Some(kept))).collect()))
    }
}

/// A split for each batch, which lets go of it.
struct Released(Vec<Mutex<Option<Kept>>>);

impl Source for Released {
    fn split(&self, number: u64) -> Result<Option<Split>> {
        Ok((number < self.0.len() as u64).then(|| Split { number, ..Split::default() }))
    }

    fn read(&self, split: Split, out: &mut Output) -> Result<()> {
        let kept = self.0[split.number as usize].lock().unwrap_or_else(PoisonError::into_inner).take();
        out.emit(emitted(match kept.ok_or_else(|| Error::new("the rows were asked for twice"))? {
            Kept::Held { batch, .. } => batch,
            Kept::Spilled(file, place) => file.read(&place)?,
        }));
        Ok(())
    }
}
