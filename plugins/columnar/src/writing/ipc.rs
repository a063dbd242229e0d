//! Writes Arrow's IPC format. A file is a stream with a footer that says where its batches are.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

use arrow_ipc::convert::schema_to_fb_offset;
use arrow_ipc::writer::{DictionaryTracker, EncodedData, IpcDataGenerator, IpcWriteContext, IpcWriteOptions};
use arrow_ipc::{Block, CompressionType, Footer, FooterArgs, MetadataVersion};
use samovar_plugin_api::Host;
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::{ArrayRef, BinaryArray, RecordBatch, StringArray};
use samovar_plugin_api::arrow::schema::{DataType, Field as ArrowField, Schema, SchemaRef};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Container, Encoder, on_all_cores, size_of_values};

const MAGIC: &[u8; 8] = b"ARROW1\0\0";
const END_OF_STREAM: [u8; 8] = [255, 255, 255, 255, 0, 0, 0, 0];

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// Its batches can be read in any order.
    File,
    /// It can be read while it is written.
    Stream,
}

pub struct Ipc {
    pub kind: Option<Kind>,
    pub codec: Option<CompressionType>,
}

pub struct IpcEncoder {
    file: BufWriter<File>,
    kind: Kind,
    schema: SchemaRef,
    options: IpcWriteOptions,
    offset: usize,
    batches: Vec<Block>,
}

impl Container for Ipc {
    type Encoder = IpcEncoder;

    fn begin(&self, path: &Path, mut file: BufWriter<File>, schema: &SchemaRef) -> io::Result<IpcEncoder> {
        let streams = path == Path::new("-") || path.extension().is_some_and(|it| it.eq_ignore_ascii_case("arrows"));
        let kind = self.kind.unwrap_or(if streams { Kind::Stream } else { Kind::File });
        let fields: Vec<_> = schema.fields().iter().map(|field| without_views(field)).collect();
        let schema = Arc::new(Schema::new_with_metadata(fields, schema.metadata().clone()));
        let options = IpcWriteOptions::try_new(8, false, MetadataVersion::V5);
        let options = options.and_then(|options| options.try_with_compression(self.codec)).map_err(io::Error::other)?;
        let start: &[u8] = if kind == Kind::File { MAGIC } else { &[] };
        file.write_all(start)?;
        let first = IpcDataGenerator::default().schema_to_bytes_with_dictionary_tracker(
            &schema,
            &mut DictionaryTracker::new(false),
            &options,
        );
        let mut encoder = IpcEncoder { file, kind, schema, options, offset: start.len(), batches: Vec::new() };
        encoder.put(first)?;
        Ok(encoder)
    }
}

/// A view would take with it the whole buffer that it points into, with the text of columns that are not to be written.
fn without_views(field: &ArrowField) -> ArrowField {
    field.clone().with_data_type(match field.data_type() {
        DataType::Utf8View => DataType::Utf8,
        DataType::BinaryView => DataType::Binary,
        other => other.clone(),
    })
}

fn copied(column: &ArrayRef) -> io::Result<ArrayRef> {
    if size_of_values(column) > i32::MAX as usize {
        return Err(io::Error::other("the values of one field in one batch of rows come to more than 2 GiB"));
    }
    Ok(match column.data_type() {
        DataType::Utf8View => Arc::new(column.as_string_view().iter().collect::<StringArray>()),
        DataType::BinaryView => Arc::new(column.as_binary_view().iter().collect::<BinaryArray>()),
        _ => column.clone(),
    })
}

impl IpcEncoder {
    fn put(&mut self, message: EncodedData) -> io::Result<Block> {
        let written = arrow_ipc::writer::write_message(&mut self.file, message, &self.options);
        let (header, body) = written.map_err(io::Error::other)?;
        let block = Block::new(self.offset as i64, header as i32, body as i64);
        self.offset += header + body;
        Ok(block)
    }
}

impl Encoder for IpcEncoder {
    fn write(&mut self, batches: &[RecordBatch], host: &dyn Host) -> io::Result<()> {
        let messages = on_all_cores(host, batches, |batch| {
            let columns = batch.columns().iter().map(copied).collect::<io::Result<_>>()?;
            let (mut dictionaries, mut context) = (DictionaryTracker::new(false), IpcWriteContext::default());
            let encode =
                |batch| IpcDataGenerator::default().encode(&batch, &mut dictionaries, &self.options, &mut context);
            RecordBatch::try_new(self.schema.clone(), columns).and_then(encode).map_err(io::Error::other)
        })?;
        for (_, message) in messages {
            let block = self.put(message)?;
            self.batches.extend((self.kind == Kind::File).then_some(block));
        }
        self.file.flush()
    }

    fn finish(mut self, _: &dyn Host) -> io::Result<()> {
        self.file.write_all(&END_OF_STREAM)?;
        if self.kind == Kind::File {
            let mut builder = flatbuffers::FlatBufferBuilder::new();
            let parts = FooterArgs {
                version: MetadataVersion::V5,
                schema: Some(schema_to_fb_offset(&mut builder, &self.schema)),
                dictionaries: Some(builder.create_vector::<Block>(&[])),
                recordBatches: Some(builder.create_vector(&self.batches)),
                custom_metadata: None,
            };
            let footer = Footer::create(&mut builder, &parts);
            builder.finish(footer, None);
            let footer = builder.finished_data();
            [footer, &(footer.len() as i32).to_le_bytes(), &MAGIC[..6]]
                .iter()
                .try_for_each(|part| self.file.write_all(part))?;
        }
        self.file.flush()
    }
}
