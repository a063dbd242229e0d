//! Reads Parquet in small slices on all cores, in memory that does not grow with a row group.
//!
//! Each column of a row group has a reader of its own behind a [`Relay`]. A slice takes a column as soon as the slice
//! before is done with it, so the threads follow one another through the columns.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use parquet::arrow::arrow_reader::ParquetRecordBatchReader;
use parquet::arrow::{FieldLevels, ProjectionMask, parquet_to_arrow_field_levels, parquet_to_arrow_schema};
use parquet::basic::{ConvertedType, LogicalType, Type as Physical};
use parquet::errors::ParquetError;
use parquet::file::metadata::RowGroupMetaData;
use parquet::schema::types::{ColumnDescPtr, SchemaDescriptor, Type as Node, TypePtr};
use samovar_plugin_api::arrow::array::ArrayRef;
use samovar_plugin_api::arrow::schema::extension::EXTENSION_TYPE_NAME_KEY;
use samovar_plugin_api::arrow::schema::{DataType, Field as ArrowField, Schema, SchemaRef};
use samovar_plugin_api::{Error, Result};
use samovar_reading::{Cut, Listed, Relay, Within};

use super::damage::{damaged, decoding};
use super::pages::{Chunks, ParquetFile};
use super::stored::{INT96, INTERVAL, UUID};
use super::{Container, Slice, Table, rows_per_slice, slices_or_error};

/// What the long values of a slice should come to.
const SLICE_BYTES: u64 = 8 << 20;

pub struct Parquet {
    pub max_page_mib: u32,
}

pub struct ParquetTable {
    file: Arc<ParquetFile>,
    schema: SchemaRef,
    columns: Vec<Arc<Column>>,
    /// The row groups to read.
    groups: Range<usize>,
}

/// A top-level column, described as if it were the only one, so that the work for a wide file stays linear.
struct Column {
    levels: FieldLevels,
    leaves: Range<usize>,
}

impl Container for Parquet {
    type Table = ParquetTable;
    const CUT: Cut = Cut::ByIndex;

    fn open(&self, file: &Listed) -> Result<ParquetTable> {
        let file = Arc::new(ParquetFile::open(file, self.max_page_mib)?);
        let footer = file.footer.file_metadata();
        let (mut fields, mut columns, mut next_leaf) = (Vec::new(), Vec::new(), 0);
        for node in footer.schema().get_fields() {
            decoding(&file.name, || {
                let root = Node::group_type_builder("schema").with_fields(vec![as_read(node)?]).build()?;
                let alone = SchemaDescriptor::new(root.into());
                let leaves = next_leaf..next_leaf + alone.num_columns();
                next_leaf = leaves.end;
                for field in parquet_to_arrow_schema(&alone, None)?.fields() {
                    let field = described(field, &mut footer.schema_descr().columns()[leaves.clone()].iter());
                    let levels = parquet_to_arrow_field_levels(
                        &alone,
                        ProjectionMask::all(),
                        Some(&vec![field.clone()].into()),
                    )?;
                    columns.push(Arc::new(Column { levels, leaves: leaves.clone() }));
                    fields.push(field);
                }
                Ok::<_, ParquetError>(())
            })?;
        }
        let pairs = footer.key_value_metadata().into_iter().flatten().filter(|pair| pair.key == crate::BIG_NUMBERS);
        let metadata: HashMap<_, _> = pairs.filter_map(|pair| Some((pair.key.clone(), pair.value.clone()?))).collect();
        let groups = 0..file.footer.num_row_groups();
        Ok(ParquetTable { schema: Schema::new_with_metadata(fields, metadata).into(), columns, groups, file })
    }
}

/// Asks for INT96 and intervals as their 12 bytes. As Arrow types, the one wraps past 2262 and the other loses its months.
fn as_read(node: &TypePtr) -> Result<TypePtr, ParquetError> {
    let info = node.get_basic_info();
    let read = if node.is_group() {
        Node::group_type_builder(info.name())
            .with_repetition(info.repetition())
            .with_converted_type(info.converted_type())
            .with_logical_type(info.logical_type_ref().cloned())
            .with_fields(node.get_fields().iter().map(as_read).collect::<Result<_, _>>()?)
            .build()
    } else if node.get_physical_type() == Physical::INT96 || info.converted_type() == ConvertedType::INTERVAL {
        let bytes = Node::primitive_type_builder(info.name(), Physical::FIXED_LEN_BYTE_ARRAY);
        bytes.with_length(12).with_repetition(info.repetition()).build()
    } else {
        return Ok(node.clone());
    };
    read.map(Arc::new)
}

/// The field with views for its texts, and with what its `leaves` say of their bytes.
fn described<'a>(field: &ArrowField, leaves: &mut impl Iterator<Item = &'a ColumnDescPtr>) -> ArrowField {
    let kind = match field.data_type() {
        DataType::List(item) => DataType::List(described(item, leaves).into()),
        DataType::Map(entry, is_sorted) => DataType::Map(described(entry, leaves).into(), *is_sorted),
        DataType::Struct(members) => DataType::Struct(members.iter().map(|member| described(member, leaves)).collect()),
        kind => match (kind, leaves.next()) {
            (DataType::Binary, Some(leaf)) if leaf.converted_type() == ConvertedType::ENUM => DataType::Utf8View,
            (DataType::Utf8, _) => DataType::Utf8View,
            (DataType::Binary, _) => DataType::BinaryView,
            (DataType::FixedSizeBinary(_), Some(leaf)) => {
                let meaning = match (leaf.physical_type(), leaf.converted_type(), leaf.logical_type_ref()) {
                    (Physical::INT96, ..) => INT96,
                    (_, ConvertedType::INTERVAL, _) => INTERVAL,
                    (.., Some(LogicalType::Uuid)) => UUID,
                    _ => return field.clone(),
                };
                return field
                    .clone()
                    .with_metadata(HashMap::from([(EXTENSION_TYPE_NAME_KEY.to_owned(), meaning.to_owned())]));
            }
            _ => kind.clone(),
        },
    };
    field.clone().with_data_type(kind)
}

impl Table for ParquetTable {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// A row group goes by the sum of the sizes before it, which rises whatever a footer says of places.
    fn keep(&mut self, within: &Within) -> u64 {
        let groups = self.file.footer.row_groups();
        let first_from = |offset: u64| {
            let mut before = 0u64;
            let is_before = |group: &&RowGroupMetaData| {
                let sizes = group.columns().iter().map(|chunk| chunk.compressed_size().max(0) as u64);
                let start = before;
                before = sizes.fold(start, u64::saturating_add);
                start < offset || offset == within.len
            };
            groups.iter().take_while(is_before).count()
        };
        self.groups = first_from(within.bytes.start)..first_from(within.bytes.end);
        groups[..self.groups.start].iter().fold(0, |rows, group| rows.saturating_add(group.num_rows().max(0) as u64))
    }

    fn slices(self, columns: Vec<usize>) -> impl Iterator<Item = Result<Slice>> + Send + 'static {
        let (file, columns): (_, Vec<_>) = (self.file, columns.iter().map(|&at| self.columns[at].clone()).collect());
        let groups = self.groups.map(move |group| {
            let (rows, step) = (file.rows_of(group)?, step_of(file.footer.row_group(group), &columns));
            let cursor = |column: &Arc<Column>| {
                let chunks = Chunks::new(&file, group, column.leaves.clone());
                Relay::new(Cursor { chunks, column: column.clone(), step, reader: None })
            };
            let cursors: Arc<[Relay<Cursor>]> = columns.iter().map(cursor).collect();
            Ok((0..rows).step_by(step).enumerate().map(move |(number, start)| {
                let (cursors, len) = (cursors.clone(), step.min(rows - start));
                Ok(Slice { len, read: Box::new(move || read_slice(&cursors, number as u64, len)) })
            }))
        });
        groups.flat_map(slices_or_error)
    }
}

/// The rows of a slice.
fn step_of(group: &RowGroupMetaData, columns: &[Arc<Column>]) -> usize {
    let chunks = columns.iter().flat_map(|column| &group.columns()[column.leaves.clone()]);
    // Runs make a long list small in the file, but not in memory.
    let sizes = chunks.map(|chunk| chunk.uncompressed_size().max(chunk.num_values().saturating_mul(8)).max(0) as u64);
    let row_bytes = sizes.fold(0, u64::saturating_add) / group.num_rows().max(1) as u64;
    rows_per_slice(columns.len()).min((SLICE_BYTES / row_bytes.max(1)) as usize).max(1)
}

fn read_slice(cursors: &[Relay<Cursor>], number: u64, len: usize) -> Result<Vec<ArrayRef>> {
    // Every baton is passed on before any error is returned, so that no later slice waits for ever.
    let batons: Vec<_> = cursors.iter().map(|relay| relay.baton(number)).collect();
    let read: Vec<_> = batons.into_iter().map(|baton| baton.update(|cursor| cursor.next(len))).collect();
    read.into_iter().map(|column| column.unwrap_or_else(|| Err(Error::new("an earlier slice failed")))).collect()
}

/// How far one column of a row group has been read.
struct Cursor {
    chunks: Chunks,
    column: Arc<Column>,
    step: usize,
    /// It is made by the first slice, and gives way to the first error.
    reader: Option<Result<ParquetRecordBatchReader>>,
}

impl Cursor {
    fn next(&mut self, len: usize) -> Result<ArrayRef> {
        let Self { chunks, column, step, reader } = self;
        let name = chunks.name();
        let start = || ParquetRecordBatchReader::try_new_with_row_groups(&column.levels, chunks, *step, None);
        let reader = reader.get_or_insert_with(|| decoding(name, start));
        let batches = reader.as_mut().map_err(|error| error.clone())?;
        let read = decoding(name, || batches.next().transpose()).and_then(|batch| match batch {
            Some(batch) if batch.num_rows() == len => Ok(batch.column(0).clone()),
            _ => Err(damaged(name, "a column has other rows than the footer says")),
        });
        read.map_err(|error| chunks.explained(error)).inspect_err(|error| *reader = Err(error.clone()))
    }
}
