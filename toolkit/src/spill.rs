//! Batches kept in a temporary file, for when they do not fit the memory budget.

use std::path::PathBuf;
use std::sync::Arc;

use arrow_ipc::reader::StreamDecoder;
use arrow_ipc::writer::StreamWriter;
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions};
use samovar_plugin_api::arrow::buffer::Buffer;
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
        let mut bytes = Vec::new();
        encode(batch, &mut bytes)?;
        let offset = self.0.append(&bytes)?.start;
        let present = batch.columns.iter().map(Option::is_some).collect();
        Ok(Spilled { offset, bytes: bytes.len(), number: batch.number, present })
    }

    pub fn read(&self, spilled: &Spilled) -> Result<Batch> {
        let mut bytes = vec![0; spilled.bytes];
        self.0.read_at(spilled.offset, &mut bytes)?;
        Ok(Batch { number: spilled.number, ..decode(bytes.into(), &spilled.present)? })
    }
}

/// Appends the columns that `batch` has, as an Arrow IPC stream.
pub fn encode(batch: &Batch, out: &mut Vec<u8>) -> Result<()> {
    let columns: Vec<ArrayRef> = batch.columns.iter().flatten().map(compact).collect();
    let fields: Vec<_> = columns.iter().map(|column| Field::new("", column.data_type().clone(), true)).collect();
    let schema = Arc::new(Schema::new(fields));
    let options = RecordBatchOptions::new().with_row_count(Some(batch.len));
    let mut writer = StreamWriter::try_new(out, &schema)?;
    writer.write(&RecordBatch::try_new_with_options(schema, columns, &options)?)?;
    Ok(writer.finish()?)
}

/// What [`encode`] wrote of a batch that had the columns which are `present`.
pub fn decode(mut bytes: Buffer, present: &[bool]) -> Result<Batch> {
    let stored = StreamDecoder::new().decode(&mut bytes)?;
    let stored = stored.ok_or_else(|| Error::new("stored rows are not as they were written"))?;
    let mut columns = stored.columns().iter().cloned();
    let columns = present.iter().map(|present| if *present { columns.next() } else { None }).collect();
    Ok(Batch { len: stored.num_rows(), number: 0, columns })
}

/// The column without the bytes that its views do not point at, such as the rest of a read buffer.
pub fn compact(column: &ArrayRef) -> ArrayRef {
    match column.data_type() {
        DataType::Utf8View => Arc::new(column.as_string_view().gc()),
        DataType::BinaryView => Arc::new(column.as_binary_view().gc()),
        _ => column.clone(),
    }
}
