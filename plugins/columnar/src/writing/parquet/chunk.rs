//! Encodes one column of a row group.
//!
//! The library's column writer serves nested data, and spends most of its time on levels and on hashing text. Our
//! columns are flat, and a short text is a 16-byte view that is its own key. Values are numbers into a dictionary for as
//! long as that pays, and plain after that: the two encodings that every reader knows.

use std::io;

use bytes::Bytes;
use parquet::basic::{Compression, Encoding, Type as Physical};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::{ByteViewType, Date32Type, Decimal128Type, Decimal256Type};
use samovar_plugin_api::arrow::array::{Array, ArrayRef, GenericByteViewArray};
use samovar_plugin_api::arrow::buffer::{BooleanBufferBuilder, i256};
use samovar_plugin_api::arrow::schema::DataType;
use samovar_toolkit::keys::INLINE;

use super::bounds::{Bounds, ordered};
use super::dictionary::Dictionary;
use super::packing;
use crate::writing::size_of_values;

const PAGE_ROWS: usize = 16 << 10;
const PAGE_BYTES: usize = 256 << 10;
/// Pages and dictionaries are checked after at most this many rows.
const STEP: usize = 4096;

pub struct Chunk {
    column: ColumnDescPtr,
    codec: Compression,
    dictionary: Dictionary,
    is_plain: bool,
    bounds: Bounds,
    /// The open page: its nulls, and its values as either `numbers` or `plain` bytes.
    is_valid: BooleanBufferBuilder,
    numbers: Vec<u16>,
    plain: Vec<u8>,
    pages: Vec<CompressedPage>,
    page_bytes: usize,
    rows: u64,
    nulls: u64,
}

#[inline(always)]
fn each_valid(array: &dyn Array, take: impl FnMut(usize)) {
    match array.nulls().filter(|nulls| nulls.null_count() > 0) {
        Some(nulls) => nulls.valid_indices().for_each(take),
        None => (0..array.len()).for_each(take),
    }
}

impl Chunk {
    pub fn new(column: ColumnDescPtr, codec: Compression) -> Self {
        Self {
            is_plain: matches!(column.physical_type(), Physical::BOOLEAN | Physical::FIXED_LEN_BYTE_ARRAY),
            column,
            codec,
            dictionary: Dictionary::default(),
            bounds: Bounds::default(),
            is_valid: BooleanBufferBuilder::new(0),
            numbers: Vec::new(),
            plain: Vec::new(),
            pages: Vec::new(),
            page_bytes: 0,
            rows: 0,
            nulls: 0,
        }
    }

    pub fn memory_size(&self) -> usize {
        self.page_bytes + self.plain.len() + 2 * self.numbers.len() + self.dictionary.memory_size()
    }

    pub fn write(&mut self, column: &ArrayRef) -> io::Result<()> {
        let step = (column.len() * PAGE_BYTES / size_of_values(column).max(1)).clamp(1, STEP);
        for start in (0..column.len()).step_by(step) {
            self.take(&column.slice(start, step.min(column.len() - start)));
            let is_full = !self.is_plain && self.dictionary.is_full();
            if is_full || self.is_valid.len() >= PAGE_ROWS || self.plain.len() >= PAGE_BYTES {
                self.end_page()?;
                let is_mostly_new = self.dictionary.len() as u64 * 8 > (self.rows - self.nulls).max(STEP as u64) * 7;
                self.is_plain |= is_full || is_mostly_new;
            }
        }
        Ok(())
    }

    fn take(&mut self, array: &ArrayRef) {
        match array.nulls() {
            Some(nulls) => self.is_valid.append_buffer(nulls.inner()),
            None => self.is_valid.append_n(array.len(), true),
        }
        (self.rows, self.nulls) = (self.rows + array.len() as u64, self.nulls + array.null_count() as u64);
        let same = |value| value;
        match (array.data_type(), self.column.physical_type()) {
            (DataType::Utf8View, _) => self.bytes(array.as_string_view()),
            (DataType::BinaryView, _) => self.bytes(array.as_binary_view()),
            (DataType::Boolean, _) => {
                let flags = array.as_boolean();
                each_valid(flags, |row| {
                    self.numbers.push(flags.value(row).into());
                    self.bounds.see_integer(flags.value(row).into());
                });
            }
            (DataType::Date32, _) => {
                self.fixed::<4, _>(array, array.as_primitive::<Date32Type>().values(), i64::from, same)
            }
            (DataType::Decimal128(..), physical) => {
                let values = array.as_primitive::<Decimal128Type>().values();
                match physical {
                    Physical::INT32 => self.fixed::<4, _>(array, values, |value| value as i64, same),
                    Physical::INT64 => self.fixed::<8, _>(array, values, |value| value as i64, same),
                    _ => self.wide(array, values, i256::from_i128),
                }
            }
            (DataType::Decimal256(..), _) => self.wide(array, array.as_primitive::<Decimal256Type>().values(), |it| it),
            (_, Physical::DOUBLE) => self.fixed::<8, _>(array, array.to_data().buffer(0), same, ordered),
            _ => self.fixed::<8, _>(array, array.to_data().buffer(0), same, same),
        }
    }

    /// Values that are stored as the low `N` bytes of their `bits`, and compare as the `order` of those.
    fn fixed<const N: usize, T: Copy>(
        &mut self,
        array: &ArrayRef,
        values: &[T],
        bits: impl Fn(T) -> i64,
        order: impl Fn(i64) -> i64,
    ) {
        let Self { dictionary, bounds, numbers, plain, .. } = self;
        let mut put = |value: i64, out: &mut Vec<u8>| {
            bounds.see_integer(order(value));
            out.extend_from_slice(&value.to_le_bytes()[..N]);
        };
        if self.is_plain {
            return each_valid(array, |row| put(bits(values[row]), plain));
        }
        number_each(array, numbers, |row| {
            let value = bits(values[row]);
            dictionary.of_short((value as u64).into(), |out| put(value, out))
        });
    }

    fn wide<T: Copy>(&mut self, array: &ArrayRef, values: &[T], widened: impl Fn(T) -> i256) {
        let unused = 32 - self.column.type_length() as usize;
        each_valid(array, |row| {
            let value = widened(values[row]);
            self.bounds.see_wide(value);
            self.plain.extend_from_slice(&value.to_be_bytes()[unused..]);
        });
    }

    fn bytes<T: ByteViewType<Native: AsRef<[u8]>>>(&mut self, array: &GenericByteViewArray<T>) {
        let Self { dictionary, bounds, numbers, plain, .. } = self;
        let views = &array.views()[..];
        let mut put = |row: usize, out: &mut Vec<u8>| {
            let bytes: &[u8] = array.value(row).as_ref();
            bounds.see_bytes(bytes);
            // A view starts as the plain value does, with the length.
            out.extend_from_slice(&views[row].to_le_bytes());
            out.truncate(out.len() - INLINE + if bytes.len() <= INLINE { bytes.len() } else { 0 });
            if bytes.len() > INLINE {
                out.extend_from_slice(bytes);
            }
        };
        if self.is_plain {
            return each_valid(array, |row| put(row, plain));
        }
        number_each(array, numbers, |row| match views[row] as u32 as usize <= INLINE {
            true => dictionary.of_short(views[row], |out| put(row, out)),
            false => dictionary.of_long(array.value(row).as_ref(), |out| put(row, out)),
        });
    }

    fn end_page(&mut self) -> io::Result<()> {
        let is_valid = self.is_valid.finish();
        let mut page = Vec::with_capacity(is_valid.len() / 8 + 2 * self.numbers.len() + self.plain.len() + 64);
        packing::levels(&is_valid, &mut page);
        if self.is_plain {
            // Booleans are the only plain values that are kept as numbers.
            packing::packed(&self.numbers, 1, &mut page);
            page.append(&mut self.plain);
        } else {
            let width = self.dictionary.len().max(2).next_power_of_two().ilog2();
            page.push(width as u8);
            packing::runs(&self.numbers, width as usize, &mut page);
        }
        self.numbers.clear();
        let data = Page::DataPage {
            buf: self.compressed(&page)?,
            num_values: is_valid.len() as u32,
            encoding: if self.is_plain { Encoding::PLAIN } else { Encoding::RLE_DICTIONARY },
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        self.page_bytes += data.buffer().len();
        self.pages.push(CompressedPage::new(data, page.len()));
        Ok(())
    }

    fn compressed(&self, page: &[u8]) -> io::Result<Bytes> {
        if page.len() > 1 << 30 {
            return Err(io::Error::other(format!("the values of `{}` are too long for a page", self.column.name())));
        }
        packing::compressed(self.codec, page).map(Bytes::from)
    }

    /// The pages, and what the footer is to say of them.
    pub fn close(mut self) -> io::Result<(Bytes, ColumnCloseResult)> {
        if !self.is_valid.is_empty() {
            self.end_page()?;
        }
        let has_dictionary = self.pages.first().is_some_and(|page| page.encoding() == Encoding::RLE_DICTIONARY);
        let mut encodings = vec![Encoding::PLAIN, Encoding::RLE];
        if has_dictionary {
            let (plain, num_values) = (&self.dictionary.plain, self.dictionary.len() as u32);
            let page = Page::DictionaryPage {
                buf: self.compressed(plain)?,
                num_values,
                encoding: Encoding::PLAIN,
                is_sorted: false,
            };
            self.pages.insert(0, CompressedPage::new(page, plain.len()));
            encodings.push(Encoding::RLE_DICTIONARY);
        }
        let room = self.pages.iter().map(|page| page.compressed_size() + 64).sum();
        let mut bytes = TrackedWrite::new(Vec::with_capacity(room));
        let mut writer = SerializedPageWriter::new(&mut bytes);
        let written = self.pages.into_iter().map(|page| writer.write_page(page)).collect::<Result<Vec<_>, _>>()?;
        let bytes = Bytes::from(bytes.into_inner()?);
        let metadata = ColumnChunkMetaData::builder(self.column.clone())
            .set_compression(self.codec)
            .set_encodings(encodings)
            .set_num_values(self.rows as i64)
            .set_total_compressed_size(bytes.len() as i64)
            .set_total_uncompressed_size(written.iter().map(|page| page.uncompressed_size as i64).sum())
            .set_dictionary_page_offset(has_dictionary.then_some(0))
            .set_data_page_offset(written.get(usize::from(has_dictionary)).map_or(0, |page| page.offset as i64))
            .set_statistics(self.bounds.statistics(&self.column, self.nulls))
            .build()?;
        let (bytes_written, rows_written) = (bytes.len() as u64, self.rows);
        Ok((
            bytes,
            ColumnCloseResult {
                bytes_written,
                rows_written,
                metadata,
                bloom_filter: None,
                column_index: None,
                offset_index: None,
            },
        ))
    }
}

#[inline(always)]
fn number_each(array: &dyn Array, numbers: &mut Vec<u16>, number: impl FnMut(usize) -> u16) {
    match array.nulls().filter(|nulls| nulls.null_count() > 0) {
        Some(nulls) => numbers.extend(nulls.valid_indices().map(number)),
        None => numbers.extend((0..array.len()).map(number)),
    }
}
