//! Reads Arrow's IPC format, as a file or as a stream.
//!
//! Both are a series of messages. They are fetched in order, and a batch is unpacked and checked on any core, by the
//! first of its slices.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Arc, LazyLock};

use arrow_ipc::convert::try_fb_to_schema;
use arrow_ipc::reader::{read_dictionary, read_record_batch};
use arrow_ipc::{root_as_footer, root_as_message};
use samovar_plugin_api::arrow::array::ArrayRef;
use samovar_plugin_api::arrow::buffer::Buffer;
use samovar_plugin_api::arrow::schema::SchemaRef;
use samovar_plugin_api::{Error, Result};
use samovar_reading::Listed;

use super::damage::{damaged, decoding, unreadable};
use super::{Container, Slice, Table, rows_per_slice, slices_or_error};

const MAGIC: &[u8; 6] = b"ARROW1";
const CONTINUATION: [u8; 4] = [255; 4];

pub struct Ipc {
    pub max_batch_mib: u32,
}

pub struct IpcTable {
    messages: Messages,
    schema: SchemaRef,
    dictionaries: Arc<HashMap<i64, ArrayRef>>,
}

struct Messages {
    name: Arc<str>,
    max_batch_mib: u32,
    bytes: Bytes,
}

enum Bytes {
    Stream(Box<dyn Read + Send>),
    /// With the offsets that its footer lists.
    File(File, std::vec::IntoIter<i64>),
}

struct Message {
    header: Vec<u8>,
    body: Buffer,
}

impl Container for Ipc {
    type Table = IpcTable;

    fn open(&self, file: &Listed) -> Result<IpcTable> {
        let opened = file.open()?;
        let name: Arc<str> = opened.name.as_str().into();
        let messages = |bytes| Messages { name: name.clone(), max_batch_mib: self.max_batch_mib, bytes };
        let (messages, schema) = match opened.start.first_chunk() {
            _ if opened.start.starts_with(MAGIC) => {
                let mut file = opened.into_file()?;
                let footer = footer_of(&mut file).map_err(|_| cut_off(&name))?;
                let footer = decoding(&name, || root_as_footer(&footer))?;
                let blocks = footer.dictionaries().into_iter().chain(footer.recordBatches()).flatten();
                let offsets: Vec<i64> = blocks.map(|block| block.offset()).collect();
                (messages(Bytes::File(file, offsets.into_iter())), schema_of(&name, footer.schema())?)
            }
            Some(&CONTINUATION) => {
                let mut messages = messages(Bytes::Stream(Box::new(io::BufReader::new(opened.into_reader()))));
                let first = messages.next()?.ok_or_else(|| cut_off(&name))?;
                let schema = schema_of(&name, first.parsed(&name)?.header_as_schema())?;
                (messages, schema)
            }
            Some(b"PAR1") => {
                return Err(unreadable(&name, "it is Parquet, not Arrow").with_help("`parquet-input` reads it"));
            }
            Some(b"FEA1") => return Err(unreadable(&name, "it is of Feather's version 1; save it as version 2")),
            _ if opened.start.is_empty() => return Err(unreadable(&name, "it is empty")),
            _ => return Err(unreadable(&name, "it is not an Arrow file or stream")),
        };
        Ok(IpcTable { messages, schema, dictionaries: Arc::default() })
    }
}

fn cut_off(name: &str) -> Error {
    unreadable(name, "its end is missing, so it is cut off or its writer was not closed")
}

fn schema_of(name: &str, schema: Option<arrow_ipc::Schema>) -> Result<SchemaRef> {
    match schema {
        None => Err(damaged(name, "it has no schema")),
        Some(schema) if !schema.endianness().equals_to_target_endianness() => {
            Err(unreadable(name, "its numbers are big-endian"))
        }
        Some(schema) => decoding(name, || try_fb_to_schema(schema)).map(Arc::new),
    }
}

fn footer_of(file: &mut File) -> io::Result<Vec<u8>> {
    let mut end = [0; 10];
    file.seek(SeekFrom::End(-10))?;
    file.read_exact(&mut end)?;
    let len = arrow_ipc::reader::read_footer_length(end).map_err(io::Error::other)?;
    file.seek(SeekFrom::End(-10 - len as i64))?;
    exactly(file, len as u64)
}

/// Memory is touched only as the bytes arrive, whatever length is claimed.
fn exactly(bytes: &mut dyn Read, len: u64) -> io::Result<Vec<u8>> {
    let mut read = Vec::with_capacity(len.min(64 << 20) as usize);
    match bytes.take(len).read_to_end(&mut read)? as u64 == len {
        true => Ok(read),
        false => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}

impl Message {
    fn parsed(&self, name: &str) -> Result<arrow_ipc::Message<'_>> {
        decoding(name, || root_as_message(&self.header))
    }

    /// The size of a batch in memory. A packed buffer starts with its size unpacked, and values such as nulls count
    /// although they have no bytes.
    fn unpacked_size(&self, batch: arrow_ipc::RecordBatch) -> u64 {
        let size = |buffer: &arrow_ipc::Buffer| {
            let start = self
                .body
                .get(buffer.offset() as usize..)
                .filter(|_| batch.compression().is_some() && buffer.length() > 0);
            let claimed = start.and_then(<[u8]>::first_chunk).map_or(0, |size| i64::from_le_bytes(*size));
            claimed.max(buffer.length()).max(0) as u64
        };
        let most_values = batch.nodes().into_iter().flatten().map(|node| node.length() as u64).max();
        batch.buffers().into_iter().flatten().map(size).fold(0, u64::saturating_add).max(most_values.unwrap_or(0) / 8)
    }
}

impl Messages {
    fn next(&mut self) -> Result<Option<Message>> {
        let (name, max_batch_mib) = (&*self.name, self.max_batch_mib);
        let failed = |cause: io::Error| match cause.kind() {
            io::ErrorKind::UnexpectedEof => cut_off(name),
            _ => unreadable(name, cause),
        };
        let limited = |size: u64| match size <= u64::from(max_batch_mib) << 20 {
            true => Ok(size),
            false => {
                Err(unreadable(name, format_args!("it has a batch of more than {max_batch_mib} MiB, or is damaged"))
                    .with_help("if that size is right, raise `max-batch-mib`"))
            }
        };
        let is_stream = matches!(self.bytes, Bytes::Stream(_));
        let bytes: &mut dyn Read = match &mut self.bytes {
            Bytes::Stream(bytes) => bytes,
            Bytes::File(file, offsets) => {
                let Some(offset) = offsets.next() else { return Ok(None) };
                file.seek(SeekFrom::Start(offset as u64)).map_err(|cause| damaged(name, cause))?;
                file
            }
        };
        let mut prefix = [[0; 4]; 2];
        bytes.read_exact(prefix.as_flattened_mut()).map_err(failed)?;
        let header = match (prefix[0], u32::from_le_bytes(prefix[1])) {
            (CONTINUATION, 0) if is_stream => {
                return match bytes.read(&mut [0]).map_err(failed)? {
                    0 => Ok(None),
                    _ => Err(unreadable(name, "more bytes follow the end of the stream")),
                };
            }
            (CONTINUATION, len) => exactly(bytes, limited(len.into())?).map_err(failed)?,
            _ => return Err(damaged(name, "a message has no start")),
        };
        let len = limited(decoding(name, || root_as_message(&header))?.bodyLength() as u64)?;
        let message = Message { header, body: Buffer::from_vec(exactly(bytes, len).map_err(failed)?) };
        let parsed = message.parsed(name)?;
        let batch = parsed.header_as_record_batch().or_else(|| parsed.header_as_dictionary_batch()?.data());
        limited(batch.map_or(0, |batch| message.unpacked_size(batch)))?;
        Ok(Some(message))
    }
}

impl IpcTable {
    /// Takes the dictionaries on the way to the next batch, and gives that with its count of rows.
    fn next_batch(&mut self) -> Result<Option<(Message, usize)>> {
        while let Some(message) = self.messages.next()? {
            let name = &self.messages.name;
            let parsed = message.parsed(name)?;
            if let Some(dictionary) = parsed.header_as_dictionary_batch() {
                let known = Arc::make_mut(&mut self.dictionaries);
                decoding(name, || read_dictionary(&message.body, dictionary, &self.schema, known, &parsed.version()))?;
                continue;
            }
            // The first column bears the count out even if none is read.
            let batch = parsed.header_as_record_batch();
            let batch = batch.filter(|batch| {
                batch.nodes().into_iter().flatten().next().is_some_and(|first| first.length() == batch.length())
            });
            let rows = batch.ok_or_else(|| damaged(name, "a message is no batch of its columns"))?.length();
            return Ok(Some((message, rows as usize)));
        }
        Ok(None)
    }
}

impl Table for IpcTable {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn slices(mut self, columns: Vec<usize>) -> impl Iterator<Item = Result<Slice>> + Send + 'static {
        let (step, columns): (_, Arc<[usize]>) = (rows_per_slice(columns.len()), columns.into());
        let batches = std::iter::from_fn(move || {
            let (message, rows) = match self.next_batch().transpose()? {
                Ok(next) => next,
                Err(error) => return Some(Err(error)),
            };
            let (name, schema) = (self.messages.name.clone(), self.schema.clone());
            let (dictionaries, columns) = (self.dictionaries.clone(), columns.clone());
            let batch = Arc::new(LazyLock::new(move || {
                let parsed = message.parsed(&name)?;
                let batch = parsed.header_as_record_batch().ok_or_else(|| damaged(&name, "a batch is missing"))?;
                decoding(&name, || {
                    read_record_batch(&message.body, batch, schema, &dictionaries, Some(&columns), &parsed.version())
                })
            }));
            Some(Ok((0..rows).step_by(step).map(move |start| {
                let (batch, len) = (batch.clone(), step.min(rows - start));
                let read = move || Ok((**batch).as_ref().map_err(Error::clone)?.slice(start, len).columns().to_vec());
                Ok(Slice { len, read: Box::new(read) })
            })))
        });
        batches.flat_map(slices_or_error)
    }
}
