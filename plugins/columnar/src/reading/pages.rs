//! The footer and the pages of a Parquet file, with each size that they claim checked before memory is taken for it.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use parquet::arrow::arrow_reader::RowGroups;
use parquet::basic::Compression;
use parquet::column::page::{Page, PageIterator, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader};
use parquet::file::metadata::{ParquetStatisticsPolicy, RowGroupMetaData};
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;
use samovar_plugin_api::{Error, Result};
use samovar_reading::Listed;

use super::damage::{damaged, decoding, unreadable};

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
        let (file, mut end) = (opened.into_file()?, [0; 4]);
        let len = file.metadata().map_err(|cause| unreadable(&name, cause))?.len();
        if len < 12 || file.read_exact_at(&mut end, len - 4).is_err() || end != *b"PAR1" {
            return Err(unreadable(&name, "it has no footer, so it is cut off or still being written"));
        }
        let options = ParquetMetaDataOptions::new().with_column_stats_policy(ParquetStatisticsPolicy::SkipAll);
        let reader = ParquetMetaDataReader::new().with_metadata_options(Some(options));
        let footer = decoding(&name, || reader.parse_and_finish(&file))?;
        Ok(Self { name, footer, file: file.into(), len, max_page_mib })
    }

    /// The columns bear the count out even if none of them is read.
    pub fn rows_of(&self, group: usize) -> Result<usize> {
        let group = self.footer.row_group(group);
        let rows = usize::try_from(group.num_rows()).ok();
        let rows = rows.filter(|_| group.columns().iter().all(|chunk| chunk.num_values() >= group.num_rows()));
        let is_flat = |chunk: &&parquet::file::metadata::ColumnChunkMetaData| chunk.column_descr().max_rep_level() == 0;
        let rows =
            rows.filter(|_| group.columns().iter().filter(is_flat).all(|it| it.num_values() == group.num_rows()));
        rows.ok_or_else(|| damaged(&self.name, "its footer gives the columns different counts of rows"))
    }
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
        let source = Source { file: self.file.clone(), codec: chunk.compression(), refusal: self.refusal.clone() };
        let pages = match source.codec {
            Compression::BROTLI(_) => {
                Err(source.refuse(unreadable(self.name(), "Brotli compression is not supported")))
            }
            Compression::LZO => Err(source.refuse(unreadable(self.name(), "LZO compression is not supported"))),
            _ if chunk.file_path().is_some_and(|path| !path.is_empty()) => {
                Err(source.refuse(unreadable(self.name(), "it only describes other files; read those")))
            }
            _ => SerializedPageReader::new(source.into(), chunk, self.num_rows(), None),
        };
        Ok(Box::new(OneChunk(Some(pages.map(|pages| Box::new(Pages(pages)) as _)))))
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

struct Pages(SerializedPageReader<Source>);

impl Iterator for Pages {
    type Item = ParquetResult<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}

impl PageReader for Pages {
    fn get_next_page(&mut self) -> ParquetResult<Option<Page>> {
        match self.0.get_next_page()? {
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

/// Reads at offsets, since the threads share the file.
#[derive(Clone)]
struct Source {
    file: Arc<ParquetFile>,
    codec: Compression,
    refusal: Arc<OnceLock<Error>>,
}

impl Source {
    fn refuse(&self, error: Error) -> ParquetError {
        ParquetError::General(self.refusal.get_or_init(|| error).message.clone())
    }

    fn check_page(&self, header: &[u8]) -> Result<()> {
        let ParquetFile { name, max_page_mib, .. } = &*self.file;
        let (unpacked, packed) = page_sizes(header).ok_or_else(|| damaged(name, "a page has no header"))?;
        let best_ratio = match self.codec {
            Compression::SNAPPY => 32,
            Compression::ZSTD(_) => 1 << 16,
            _ => 1 << 11,
        };
        if packed > self.file.len || unpacked / best_ratio > packed {
            return Err(damaged(name, format_args!("a page of {packed} bytes claims to hold {unpacked}")));
        }
        if unpacked.max(packed) > u64::from(*max_page_mib) << 20 {
            let error = unreadable(name, format_args!("it has a page of more than {max_page_mib} MiB"));
            return Err(error.with_help("if that is right, raise `max-page-mib`"));
        }
        Ok(())
    }
}

/// A page's header is a Thrift struct that starts with three integers: its kind, its size unpacked, and packed.
fn page_sizes(header: &[u8]) -> Option<(u64, u64)> {
    const NEXT_FIELD_IS_I32: u8 = 0x15;
    let mut bytes = header.iter().copied();
    let mut integer = || {
        bytes.next().filter(|field| *field == NEXT_FIELD_IS_I32)?;
        let mut zigzag = 0;
        for (shift, byte) in (0..35).step_by(7).zip(&mut bytes) {
            zigzag |= u64::from(byte & 127) << shift;
            if byte < 128 {
                return (zigzag & 1 == 0).then_some(zigzag >> 1);
            }
        }
        None
    };
    integer()?;
    Some((integer()?, integer()?))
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
