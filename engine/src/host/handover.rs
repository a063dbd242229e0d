//! The rows and files that a run is handed by its caller, and those that it hands on.

use std::path::PathBuf;

use indexmap::IndexMap;
use parking_lot::Mutex;
use samovar_plugin_api::job::{Handed, LineCounts, Outcome, ResultFile, ResultRows};
use samovar_plugin_api::{Batch, Error, Fields, Result};
use samovar_toolkit::columns::whole_batch;
use samovar_toolkit::spill::compact;

#[derive(Default)]
pub struct Handover {
    pub handed: Handed,
    pub lines: Mutex<LineCounts>,
    rows: Mutex<Option<(Fields, Vec<Batch>)>>,
    files: Mutex<IndexMap<PathBuf, ResultFile>>,
}

impl Handover {
    pub fn new(handed: Handed) -> Result<Self> {
        check(&handed.rows)?;
        let files = handed.files.iter().map(|file| (file.path.clone(), file.clone())).collect();
        Ok(Self { handed, files: Mutex::new(files), ..Self::default() })
    }

    pub fn add_rows(&self, rows: &ResultRows) -> Result<()> {
        check(rows)?;
        let mut all = self.rows.lock();
        let (fields, batches) = all.get_or_insert_with(|| (rows.fields.clone(), Vec::new()));
        if rows.batch.len == 0 {
            return Ok(());
        } else if batches.is_empty() {
            fields.clone_from(&rows.fields);
        } else if !fields.iter().map(|field| field.kind).eq(rows.fields.iter().map(|field| field.kind)) {
            return Err(Error::new("another step has put rows with other fields in the result"));
        }
        let columns = rows.batch.columns.iter().map(|column| column.as_ref().map(compact)).collect();
        batches.push(Batch { columns, ..rows.batch });
        Ok(())
    }

    pub fn add_file(&self, file: ResultFile) {
        self.files.lock().insert(file.path.clone(), file);
    }

    /// That of a run which has succeeded.
    pub fn outcome(&self) -> Result<Outcome> {
        let rows = self.rows.lock().take().map_or_else(|| Ok(self.handed.rows.clone()), joined)?;
        let files = std::mem::take(&mut *self.files.lock()).into_values().collect();
        Ok(Outcome { success: true, lines: *self.lines.lock(), rows, files, ..Outcome::default() })
    }
}

/// The rows of all the `parts`, if there are any and their fields agree.
pub fn concatenated(parts: &[ResultRows]) -> Option<ResultRows> {
    let all = Handover::default();
    parts.iter().try_for_each(|rows| all.add_rows(rows)).ok()?;
    joined(all.rows.into_inner()?).ok()
}

/// Each path at the place of its first mention, with what the last says of it.
pub fn each_once(files: impl IntoIterator<Item = ResultFile>) -> Vec<ResultFile> {
    files.into_iter().map(|file| (file.path.clone(), file)).collect::<IndexMap<_, _>>().into_values().collect()
}

fn joined((fields, batches): (Fields, Vec<Batch>)) -> Result<ResultRows> {
    Ok(ResultRows { batch: whole_batch(&batches, fields.len())?, fields })
}

pub fn check(ResultRows { fields, batch }: &ResultRows) -> Result<()> {
    let fits = |index: usize| {
        batch
            .column(index)
            .is_ok_and(|column| (column.len(), column.data_type()) == (batch.len, &fields[index].kind.storage()))
    };
    match (0..fields.len()).find(|index| batch.len > 0 && !fits(*index)) {
        Some(index) => {
            Err(Error::new("a column of the result rows does not fit its field").with_field(&fields[index].name))
        }
        None => Ok(()),
    }
}
