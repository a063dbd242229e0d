//! Batches kept in a temporary file, for when they do not fit the memory budget.

use std::io::Cursor;
use std::path::PathBuf;
use std::sync::Arc;

use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions};
use samovar_plugin_api::arrow::schema::{DataType, Field, Schema};
use samovar_plugin_api::{Batch, Error, Result};

use crate::temporary::TemporaryFile;

/// A file that any thread can add batches to and read them from.
pub struct SpillFile(TemporaryFile);

/// Where in its [`SpillFile`] a batch lies.
#[derive(Clone, Debug)]
pub struct Spilled {
    offset: u64,
    bytes: usize,
    number: u64,
    present: Vec<bool>,
}

impl SpillFile {
    /// `path` comes from [`Host::temporary_path`](samovar_plugin_api::Host::temporary_path).
    pub fn create(path: PathBuf) -> Result<Self> {
        TemporaryFile::create(path).map(Self)
    }

    pub fn write(&self, batch: &Batch) -> Result<Spilled> {
        let columns: Vec<ArrayRef> = batch.columns.iter().flatten().map(compact).collect();
        let fields: Vec<_> = columns.iter().map(|column| Field::new("", column.data_type().clone(), true)).collect();
        let schema = Arc::new(Schema::new(fields));
        let options = RecordBatchOptions::new().with_row_count(Some(batch.len));
        let mut writer = StreamWriter::try_new(Vec::new(), &schema)?;
        writer.write(&RecordBatch::try_new_with_options(schema, columns, &options)?)?;
        let bytes = writer.into_inner()?;
        let offset = self.0.append(&bytes)?.start;
        let present = batch.columns.iter().map(Option::is_some).collect();
        Ok(Spilled { offset, bytes: bytes.len(), number: batch.number, present })
    }

    pub fn read(&self, spilled: &Spilled) -> Result<Batch> {
        let mut bytes = vec![0; spilled.bytes];
        self.0.read_at(spilled.offset, &mut bytes)?;
        let stored = StreamReader::try_new(Cursor::new(bytes), None)?.next();
        let stored = stored.ok_or_else(|| Error::new("a temporary file does not hold what was written to it"))??;
        let mut columns = stored.columns().iter().cloned();
        let columns = spilled.present.iter().map(|present| if *present { columns.next() } else { None }).collect();
        Ok(Batch { len: stored.num_rows(), number: spilled.number, columns })
    }
}

/// The column without the bytes that its views do not point at, such as the rest of a read buffer.
pub fn compact(column: &ArrayRef) -> ArrayRef {
    match column.data_type() {
        DataType::Utf8View => Arc::new(column.as_string_view().gc()),
        DataType::BinaryView => Arc::new(column.as_binary_view().gc()),
        _ => column.clone(),
    }
}
