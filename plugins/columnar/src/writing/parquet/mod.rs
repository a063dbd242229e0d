//! Writes Parquet, with the columns of a row group encoded side by side.

mod bounds;
mod chunk;
mod dictionary;
mod packing;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use parquet::arrow::ArrowSchemaConverter;
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use samovar_plugin_api::Host;
use samovar_plugin_api::arrow::array::RecordBatch;
use samovar_plugin_api::arrow::schema::SchemaRef;

use self::chunk::Chunk;
use super::{Container, Encoder, on_all_cores};

/// A row group is held in memory, encoded, until it ends.
const GROUP_BYTES: usize = 64 << 20;

pub struct Parquet {
    pub codec: Compression,
    pub rows_per_group: usize,
}

pub struct ParquetEncoder {
    file: SerializedFileWriter<BufWriter<File>>,
    codec: Compression,
    rows_per_group: usize,
    /// Those of the open row group, if there is one.
    columns: Vec<Chunk>,
    rows: usize,
}

impl Container for Parquet {
    type Encoder = ParquetEncoder;

    fn begin(&self, _: &Path, file: BufWriter<File>, schema: &SchemaRef) -> io::Result<ParquetEncoder> {
        let pairs: Vec<_> =
            schema.metadata().iter().map(|(key, value)| KeyValue::new(key.clone(), value.clone())).collect();
        let properties = WriterProperties::builder()
            .set_created_by(concat!("samovar version ", env!("CARGO_PKG_VERSION")).into())
            .set_key_value_metadata((!pairs.is_empty()).then_some(pairs));
        // No Arrow schema goes with it: Parquet's own types say it all, and older readers know no views.
        let root = ArrowSchemaConverter::new().schema_root("schema").convert(schema)?.root_schema_ptr();
        let file = SerializedFileWriter::new(file, root, properties.build().into())?;
        Ok(ParquetEncoder {
            file,
            codec: self.codec,
            rows_per_group: self.rows_per_group,
            columns: Vec::new(),
            rows: 0,
        })
    }
}

impl ParquetEncoder {
    /// `batches` fit into the open row group.
    fn encode(&mut self, batches: &[RecordBatch], host: &dyn Host) -> io::Result<()> {
        if self.columns.is_empty() {
            self.columns =
                self.file.schema_descr().columns().iter().map(|it| Chunk::new(it.clone(), self.codec)).collect();
        }
        let sizes = on_all_cores(host, self.columns.iter_mut().enumerate(), |(index, column)| {
            batches.iter().try_for_each(|batch| column.write(batch.column(index)))?;
            Ok(column.memory_size())
        })?;
        if self.rows == self.rows_per_group || sizes.into_iter().sum::<usize>() >= GROUP_BYTES {
            self.end_group(host)?;
        }
        Ok(())
    }

    fn end_group(&mut self, host: &dyn Host) -> io::Result<()> {
        let chunks = on_all_cores(host, self.columns.drain(..), Chunk::close)?;
        let mut group = self.file.next_row_group().map_err(plain)?;
        chunks.into_iter().try_for_each(|(pages, chunk)| group.append_column(&pages, chunk)).map_err(plain)?;
        self.rows = 0;
        group.close().map(drop).map_err(plain)
    }
}

impl Encoder for ParquetEncoder {
    fn write(&mut self, batches: &[RecordBatch], host: &dyn Host) -> io::Result<()> {
        let mut share = Vec::new();
        for batch in batches {
            let mut start = 0;
            while start < batch.num_rows() {
                let len = (batch.num_rows() - start).min(self.rows_per_group - self.rows);
                share.push(batch.slice(start, len));
                (start, self.rows) = (start + len, self.rows + len);
                if self.rows == self.rows_per_group {
                    self.encode(&std::mem::take(&mut share), host)?;
                }
            }
        }
        if share.is_empty() { Ok(()) } else { self.encode(&share, host) }
    }

    fn finish(mut self, host: &dyn Host) -> io::Result<()> {
        if self.rows > 0 {
            self.end_group(host)?;
        }
        self.file.into_inner().map_err(plain)?.flush()
    }
}

/// Such as a full disk, without the library's words around it.
fn plain(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => io::Error::other(cause),
        other => other.into(),
    }
}
