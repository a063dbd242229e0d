//! The footer and the pages of a Parquet file, with each size that they claim checked before memory is taken for it.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use parquet::arrow::arrow_reader::RowGroups;
use parquet::basic::Compression;
use parquet::column::page::{Page, PageIterator, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::metadata::{ColumnChunkMetaData, ParquetStatisticsPolicy, RowGroupMetaData};
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader};
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;
use samovar_plugin_api::{Error, Result};
use samovar_reading::Listed;
use samovar_toolkit::offsets::ReadAt;

use super::damage::{damaged, decoding, unreadable};
use super::thrift::{page_sizes, schema_depth};

/// Decoders call themselves for each level of a schema. A list or a map takes two.
const MAX_DEPTH: usize = 100;

pub struct ParquetFile {
    pub name: String,
    pub footer: ParquetMetaData,
    file: Arc<File>,
    len: u64,
    max_page_mib: u32,
}

impl ParquetFile {
    pub fn open(listed: &Listed, max_page_mib: u32) -> Result<Self> {
        let opened = listed.open()?;
        let name = opened.name.clone();
        match opened.start.first_chunk() {
            Some(b"PAR1") => {}
            Some(b"PARE") => return Err(unreadable(&name, "it is encrypted")),
            Some(b"ARRO" | [255, 255, 255, 255]) => {
                return Err(unreadable(&name, "it is Arrow, not Parquet").with_help("`arrow-input` reads it"));
            }
            _ if opened.start.is_empty() => return Err(unreadable(&name, "it is empty")),
            _ => return Err(unreadable(&name, "it is not a Parquet file")),
        }
        let (file, mut end) = (opened.into_file()?, [[0; 4]; 2]);
        let len = file.metadata().map_err(|cause| unreadable(&name, cause))?.len();
        if len < 12 || file.read_exact_at(end.as_flattened_mut(), len - 8).is_err() || end[1] != *b"PAR1" {
            return Err(unreadable(&name, "it has no footer, so it is cut off or still being written"));
        }
        let footer = footer_of(&name, &file, len - 8, u32::from_le_bytes(end[0]).into(), max_page_mib)?;
        Ok(Self { name, footer, file: file.into(), len, max_page_mib })
    }

    /// The columns bear the count out even if none of them is read.
    pub fn rows_of(&self, group: usize) -> Result<usize> {
        let group = self.footer.row_group(group);
        let rows = usize::try_from(group.num_rows()).ok();
        let rows = rows.filter(|_| group.columns().iter().all(|chunk| chunk.num_values() >= group.num_rows()));
        let is_flat = |chunk: &&ColumnChunkMetaData| chunk.column_descr().max_rep_level() == 0;
        let rows =
            rows.filter(|_| group.columns().iter().filter(is_flat).all(|it| it.num_values() == group.num_rows()));
        rows.ok_or_else(|| damaged(&self.name, "its footer gives the columns different counts of rows"))
    }
}

fn footer_of(name: &str, file: &File, end: u64, len: u64, max_mib: u32) -> Result<ParquetMetaData> {
    let start = end.checked_sub(len).ok_or_else(|| damaged(name, "its footer is longer than the file"))?;
    check_size(name, "footer", len, max_mib)?;
    let mut footer = vec![0; len as usize];
    file.read_exact_at(&mut footer, start).map_err(|cause| unreadable(name, cause))?;
    if schema_depth(&footer).ok_or_else(|| damaged(name, "its footer has no schema"))? > MAX_DEPTH {
        return Err(unreadable(name, format_args!("its columns nest more than {MAX_DEPTH} levels deep")));
    }
    let options = ParquetMetaDataOptions::new().with_column_stats_policy(ParquetStatisticsPolicy::SkipAll);
    decoding(name, || ParquetMetaDataReader::decode_metadata_with_options(&footer, Some(&options)))
}

fn check_size(name: &str, part: &str, bytes: u64, max_mib: u32) -> Result<()> {
    if bytes <= u64::from(max_mib) << 20 {
        return Ok(());
    }
    let error = unreadable(name, format_args!("it has a {part} of more than {max_mib} MiB"));
    Err(error.with_help("if that is right, raise `max-page-mib`"))
}

/// The chunks of one top-level column in one row group.
pub struct Chunks {
    file: Arc<ParquetFile>,
    group: usize,
    leaves: Range<usize>,
    /// Why a page was refused, which the decoder would pass on only as a damage.
    refusal: Arc<OnceLock<Error>>,
}

impl Chunks {
    pub fn new(file: &Arc<ParquetFile>, group: usize, leaves: Range<usize>) -> Self {
        Self { file: file.clone(), group, leaves, refusal: Arc::default() }
    }

    pub fn name(&self) -> &str {
        &self.file.name
    }

    /// The error of a decoder of these chunks, with its true cause and its column.
    pub fn explained(&self, error: Error) -> Error {
        let leaf = self.file.footer.file_metadata().schema_descr().get_column_root(self.leaves.start);
        self.refusal.get().cloned().unwrap_or(error).with_field(leaf.name())
    }
}

impl RowGroups for Chunks {
    fn num_rows(&self) -> usize {
        self.file.footer.row_group(self.group).num_rows() as usize
    }

    fn column_chunks(&self, leaf: usize) -> ParquetResult<Box<dyn PageIterator>> {
        let chunk = self.file.footer.row_group(self.group).column(self.leaves.start + leaf);
        let (file, refusal) = (self.file.clone(), self.refusal.clone());
        let source = Source { file, codec: chunk.compression(), refusal, claimed: Arc::default() };
        let pages = match source.codec {
            Compression::BROTLI(_) => {
                Err(source.refuse(unreadable(self.name(), "Brotli compression is not supported")))
            }
            Compression::LZO => Err(source.refuse(unreadable(self.name(), "LZO compression is not supported"))),
            _ if chunk.file_path().is_some_and(|path| !path.is_empty()) => {
                Err(source.refuse(unreadable(self.name(), "it only describes other files; read those")))
            }
            Compression::GZIP(_) => {
                let as_it_is = chunk.clone().into_builder().set_compression(Compression::UNCOMPRESSED).build()?;
                SerializedPageReader::new(source.clone().into(), &as_it_is, self.num_rows(), None)
            }
            _ => SerializedPageReader::new(source.clone().into(), chunk, self.num_rows(), None),
        };
        Ok(Box::new(OneChunk(Some(pages.map(|pages| Box::new(Pages(pages, source)) as _)))))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(std::iter::once(self.file.footer.row_group(self.group)))
    }

    fn metadata(&self) -> &ParquetMetaData {
        &self.file.footer
    }
}

struct OneChunk(Option<ParquetResult<Box<dyn PageReader>>>);

impl Iterator for OneChunk {
    type Item = ParquetResult<Box<dyn PageReader>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.take()
    }
}

impl PageIterator for OneChunk {}

struct Pages(SerializedPageReader<Source>, Source);

impl Iterator for Pages {
    type Item = ParquetResult<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}

impl PageReader for Pages {
    fn get_next_page(&mut self) -> ParquetResult<Option<Page>> {
        let mut page = self.0.get_next_page()?;
        if let (Some(page), Compression::GZIP(_)) = (&mut page, self.1.codec) {
            gunzip(page, self.1.claimed.load(Relaxed))?;
        }
        match page {
            Some(Page::DictionaryPage { buf, num_values, .. }) if num_values as usize > buf.len() => {
                Err(ParquetError::General("a dictionary claims more values than it has bytes".into()))
            }
            page => Ok(page),
        }
    }

    fn peek_next_page(&mut self) -> ParquetResult<Option<PageMetadata>> {
        self.0.peek_next_page()
    }

    fn skip_next_page(&mut self) -> ParquetResult<()> {
        self.0.skip_next_page()
    }

    fn at_record_boundary(&mut self) -> ParquetResult<bool> {
        self.0.at_record_boundary()
    }
}

/// The library would unpack a page to its end, however far past the size that it has `claimed`.
fn gunzip(page: &mut Page, claimed: u64) -> io::Result<()> {
    let (bytes, levels) = match page {
        Page::DataPageV2 { is_compressed: false, .. } => return Ok(()),
        Page::DataPageV2 { buf, def_levels_byte_len, rep_levels_byte_len, .. } => {
            (buf, *def_levels_byte_len + *rep_levels_byte_len)
        }
        Page::DataPage { buf, .. } | Page::DictionaryPage { buf, .. } => (buf, 0),
    };
    let (levels, packed) = bytes.split_at_checked(levels as usize).ok_or(io::ErrorKind::UnexpectedEof)?;
    let mut unpacked = levels.to_vec();
    if claimed > levels.len() as u64 {
        flate2::bufread::MultiGzDecoder::new(packed).take(claimed + 1).read_to_end(&mut unpacked)?;
    }
    if unpacked.len() as u64 != claimed {
        return Err(io::Error::other("a page unpacks to another size than it claims"));
    }
    *bytes = unpacked.into();
    Ok(())
}

/// Reads at offsets, since the threads share the file.
#[derive(Clone)]
struct Source {
    file: Arc<ParquetFile>,
    codec: Compression,
    refusal: Arc<OnceLock<Error>>,
    /// The size unpacked in the last header.
    claimed: Arc<AtomicU64>,
}

impl Source {
    fn refuse(&self, error: Error) -> ParquetError {
        ParquetError::General(self.refusal.get_or_init(|| error).message.clone())
    }

    fn check_page(&self, header: &[u8]) -> Result<()> {
        let ParquetFile { name, max_page_mib, .. } = &*self.file;
        let (unpacked, packed) = page_sizes(header).ok_or_else(|| damaged(name, "a page has no header"))?;
        self.claimed.store(unpacked, Relaxed);
        let best_ratio = match self.codec {
            Compression::SNAPPY => 32,
            Compression::ZSTD(_) => 1 << 16,
            _ => 1 << 11,
        };
        if packed > self.file.len || unpacked / best_ratio > packed {
            return Err(damaged(name, format_args!("a page of {packed} bytes claims to hold {unpacked}")));
        }
        check_size(name, "page", unpacked.max(packed), *max_page_mib)
    }
}

impl Length for Source {
    fn len(&self) -> u64 {
        self.file.len
    }
}

impl ChunkReader for Source {
    type T = BufReader<Header>;

    fn get_read(&self, offset: u64) -> ParquetResult<Self::T> {
        Ok(BufReader::with_capacity(256, Header { source: self.clone(), offset, is_checked: false }))
    }

    fn get_bytes(&self, offset: u64, len: usize) -> ParquetResult<Bytes> {
        let mut bytes = vec![0; len];
        self.file.file.read_exact_at(&mut bytes, offset)?;
        Ok(bytes.into())
    }
}

/// The bytes from the header of a page on.
struct Header {
    source: Source,
    offset: u64,
    is_checked: bool,
}

impl Read for Header {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.source.file.file.read_at(buffer, self.offset)?;
        self.offset += len as u64;
        if !std::mem::replace(&mut self.is_checked, true) {
            self.source.check_page(&buffer[..len]).map_err(|error| io::Error::other(self.source.refuse(error)))?;
        }
        Ok(len)
    }
}
