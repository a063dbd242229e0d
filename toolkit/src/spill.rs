//! Batches kept in a temporary file, for when they do not fit the memory budget.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::Arc;

use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use parking_lot::Mutex;
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions};
use samovar_plugin_api::arrow::schema::{DataType, Field, Schema};
use samovar_plugin_api::{Batch, Error, Result};

/// A file that any thread can add batches to and read them from. Dropping it removes the file.
pub struct SpillFile {
    path: PathBuf,
    file: Mutex<File>,
}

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
        let file = File::create_new(&path).map_err(|cause| Error::io("create", &path, &cause))?;
        Ok(Self { path, file: Mutex::new(file) })
    }

    pub fn write(&self, batch: &Batch) -> Result<Spilled> {
        let columns: Vec<ArrayRef> = batch.columns.iter().flatten().map(compact).collect();
        let fields: Vec<_> = columns.iter().map(|column| Field::new("", column.data_type().clone(), true)).collect();
        let schema = Arc::new(Schema::new(fields));
        let options = RecordBatchOptions::new().with_row_count(Some(batch.len));
        let mut writer = StreamWriter::try_new(Vec::new(), &schema)?;
        writer.write(&RecordBatch::try_new_with_options(schema, columns, &options)?)?;
        let bytes = writer.into_inner()?;

        let append = |file: &mut File| {
            let offset = file.seek(SeekFrom::End(0))?;
            file.write_all(&bytes).map(|()| offset)
        };
        let offset = append(&mut self.file.lock()).map_err(|cause| self.failed("write", &cause))?;
        let present = batch.columns.iter().map(Option::is_some).collect();
        Ok(Spilled { offset, bytes: bytes.len(), number: batch.number, present })
    }

    pub fn read(&self, spilled: &Spilled) -> Result<Batch> {
        let mut bytes = vec![0; spilled.bytes];
        let mut fetch = |file: &mut File| {
            file.seek(SeekFrom::Start(spilled.offset))?;
            file.read_exact(&mut bytes)
        };
        fetch(&mut self.file.lock()).map_err(|cause| self.failed("read", &cause))?;
        let stored = StreamReader::try_new(Cursor::new(bytes), None)?.next();
        let stored = stored.ok_or_else(|| self.failed("read", &io::ErrorKind::UnexpectedEof.into()))??;
        let mut columns = stored.columns().iter().cloned();
        let columns = spilled.present.iter().map(|present| if *present { columns.next() } else { None }).collect();
        Ok(Batch { len: stored.num_rows(), number: spilled.number, columns })
    }

    fn failed(&self, action: &str, cause: &io::Error) -> Error {
        Error::io(&format!("{action} the temporary file"), &self.path, cause)
            .with_help("make room there, name another folder in TMPDIR, or raise --memory")
    }
}

impl Drop for SpillFile {
    fn drop(&mut self) {
        // The host removes the whole folder in the end; this only frees the space sooner.
        let _ = std::fs::remove_file(&self.path);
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
