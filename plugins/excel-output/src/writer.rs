//! Takes the rows in order, and deals them to one file after another.

use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use samovar_plugin_api::prelude::*;
use samovar_plugin_api::{Host, LogLevel};
use samovar_toolkit::writing::{Series, open_staged};

use crate::cells::Values;
use crate::sheet::{Role, Sheet, Table};

pub struct Writer {
    host: Arc<dyn Host>,
    series: Series,
    table: Table,
}

#[derive(Default)]
pub struct Progress {
    open: Option<OpenFile>,
    files: u64,
    /// For each column, a bit for each [`Change`](crate::cells::Change) of which the user has heard.
    warned: Vec<u8>,
    text: Vec<u8>,
}

struct OpenFile {
    target: PathBuf,
    staged: PathBuf,
    sheet: Sheet,
    rows: u64,
}

impl Writer {
    pub fn start(host: Arc<dyn Host>, series: Series, table: Table, at_once: bool) -> Result<(Self, Progress)> {
        let mut progress = Progress { warned: vec![0; table.columns.len()], ..Progress::default() };
        let writer = Self { host, series, table };
        if at_once {
            progress.open = Some(writer.open(&mut progress.files)?);
        }
        Ok((writer, progress))
    }

    fn open(&self, files: &mut u64) -> Result<OpenFile> {
        let target = self.series.file(&*self.host, *files)?;
        *files += 1;
        // The host lets a step stage a file that another has written only if it has read that file first.
        let sheet = Sheet::begin(&self.table, &*self.host, &target).map_err(|error| about(&target, error))?;
        Ok(OpenFile { staged: self.series.stage(&*self.host, &target, false)?, target, sheet, rows: 0 })
    }

    fn close(&self, OpenFile { target, staged, sheet, .. }: OpenFile) -> Result<()> {
        let mut workbook = sheet.finish(&self.table, &*self.host).map_err(|error| about(&target, error))?;
        let mut copy = || {
            if !staged.starts_with("/dev/stdout") && fs::metadata(&staged)?.is_file() {
                File::create(&staged)?;
            }
            workbook.rewind()?;
            io::copy(&mut workbook, &mut open_staged(&staged)?)
        };
        copy().map(drop).map_err(|cause| Error::io("write", &target, &cause))
    }

    fn write(&self, progress: &mut Progress, values: &[Values], row: usize) -> Result<()> {
        if let Some(full) = progress.open.take_if(|file| Some(file.rows) == self.series.rows_per_file()) {
            self.close(full)?;
        }
        let file = match &mut progress.open {
            Some(file) => file,
            none => none.insert(self.open(&mut progress.files)?),
        };
        file.rows += 1;
        let sheet = &mut file.sheet;
        let is_1904 = sheet.is_1904();
        let mut write = || {
            sheet.start_row(&self.table, None)?;
            for (index, (column, values)) in self.table.columns.iter().zip(values).enumerate() {
                let (cell, change) = column.reader.cell(values, row, is_1904, &mut progress.text);
                sheet.put(&self.table, index, Role::Value, cell)?;
                if let Some(change) = change.filter(|change| progress.warned[index] & 1 << *change as u8 == 0) {
                    progress.warned[index] |= 1 << change as u8;
                    self.host.log(LogLevel::Warning, &format!("in `{}`, {}", column.reader.name(), change.explained()));
                }
            }
            sheet.end_row()
        };
        write().map_err(|error| about(&file.target, error))
    }
}

fn about(target: &Path, mut error: Error) -> Error {
    error.message = format!("cannot write {}: {}", target.display(), error.message);
    error
}

impl Ordered for Writer {
    type State = Progress;
    type Prepared = (Vec<Values>, Vec<Reject>);

    fn prepare(&self, batch: &Batch) -> Result<Self::Prepared> {
        let mut rejects = Vec::new();
        let values = self.table.columns.iter().map(|column| column.reader.values(batch, &mut rejects));
        let values = values.collect::<Result<_>>()?;
        rejects.sort_by_key(|reject| reject.row);
        Ok((values, rejects))
    }

    fn process(
        &self,
        progress: &mut Progress,
        batch: &Batch,
        prepared: Self::Prepared,
        out: &mut Output,
    ) -> Result<()> {
        let (values, rejects) = prepared;
        for row in (0..batch.len).filter(|row| rejects.binary_search_by_key(row, |reject| reject.row).is_err()) {
            self.write(progress, &values, row)?;
        }
        out.rejects.extend(rejects);
        out.emit(Rows::same());
        Ok(())
    }

    fn finish(&self, progress: &mut Progress, _: &mut Output) -> Result<()> {
        progress.open.take().map_or(Ok(()), |file| self.close(file))
    }
}
