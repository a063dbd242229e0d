//! What the writers share: their options, and the way from batches to files.
//!
//! Each batch gets its stored types on any core. Its rows then wait until there are enough to be worth encoding on all
//! cores. Where they are cut depends on the rows alone, so a file has the same bytes on any count of threads.

mod columns;
mod decimals;
pub mod ipc;
pub mod parquet;

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::{ArrayRef, BooleanArray, RecordBatch};
use samovar_plugin_api::arrow::schema::{DataType, Field as ArrowField, Schema, SchemaRef};
use samovar_plugin_api::spread::Spread;
use samovar_plugin_api::{Batch, Error, Host, MAIN, Ordered, Output, Plan, Planner, Reject, Result, Rows};
use samovar_toolkit::writing::{Naming, Series};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::columns::{OutputColumn, Storing};

/// What the rows that wait come to before they are encoded.
const WAITING_BYTES: usize = 4 << 20;

/// What to write, and where. A step flattens it into its config.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Writing {
    #[serde(flatten)]
    naming: Naming,
    /// The fields to write, in order. Without it, all.
    fields: Vec<OutputColumn>,
}

/// A way in which Arrow columns are kept in a file.
pub trait Container: Send + Sync + 'static {
    type Encoder: Encoder;

    fn begin(&self, path: &Path, file: BufWriter<File>, schema: &SchemaRef) -> io::Result<Self::Encoder>;
}

/// A file that is being written.
pub trait Encoder: Send {
    fn write(&mut self, batches: &[RecordBatch], host: &dyn Host) -> io::Result<()>;

    fn finish(self, host: &dyn Host) -> io::Result<()>;
}

impl Writing {
    pub fn plan(self, container: impl Container, planner: &mut Planner) -> Result<Plan> {
        let columns = match self.fields.is_empty() {
            true => planner.each(0..planner.fields().len(), |planner, index| {
                Storing::new(planner.read_at(MAIN, index), &OutputColumn::default())
            }),
            false => planner.each(self.fields.iter().enumerate(), |planner, (index, asked)| {
                let storing = planner.read(&asked.name).and_then(|column| Storing::new(column, asked));
                storing.map_err(|error| error.with_key(format!("fields[{index}]")))
            }),
        };
        let (columns, series) = Error::both(columns, self.naming.plan(planner))?;
        let (schema, host) = (schema_of(&columns)?, planner.host().as_ref());
        if series.rows_per_file().is_some() && series.file(host, 0)? == Path::new("-") {
            return Err(Error::new("standard output cannot be split into files").with_key("rows-per-file"));
        }
        let (turn, path) = (series.turn(host)?, series.file(host, 0)?);
        let spread =
            if series.rows_per_file().is_none() { Spread::File { path, joined: false } } else { Spread::ByKind };
        let plan = Plan::ordered(planner.carried(), move |start| {
            let writer = Writer { container, columns, schema, series, host: start.host };
            let first = writer.begin(0)?;
            Ok((writer, Some(first)))
        });
        Ok(plan.with_hosted_effects().sharing(turn).spreading(spread))
    }
}

fn schema_of(columns: &[Storing]) -> Result<SchemaRef> {
    if columns.is_empty() {
        return Err(Error::new("the incoming rows have no fields to write"));
    }
    let mut names = HashSet::new();
    if let Some(second) = columns.iter().find(|column| !names.insert(column.name.to_lowercase())) {
        let error = Error::new("two columns would have this name").with_field(&second.name).with_key("fields");
        return Err(error.with_help("`rename` one of them"));
    }
    let big_numbers: Vec<&str> =
        columns.iter().filter(|it| it.is_big_number_text()).map(|it| it.name.as_str()).collect();
    let listed = (!big_numbers.is_empty())
        .then(|| (crate::BIG_NUMBERS.to_owned(), serde_json::Value::from(big_numbers).to_string()));
    let fields: Vec<_> = columns.iter().map(|column| ArrowField::new(&column.name, column.data_type(), true)).collect();
    Ok(Schema::new_with_metadata(fields, listed.into_iter().collect::<HashMap<_, _>>()).into())
}

struct Writer<C> {
    container: C,
    columns: Vec<Storing>,
    schema: SchemaRef,
    series: Series,
    host: Arc<dyn Host>,
}

/// The file that takes the next rows.
struct Current<E> {
    encoder: E,
    path: PathBuf,
    position: u64,
    rows: u64,
    waiting: Vec<RecordBatch>,
    waiting_bytes: usize,
}

struct Prepared {
    rows: RecordBatch,
    bytes: usize,
    rejects: Vec<Reject>,
}

impl<C: Container> Writer<C> {
    fn begin(&self, position: u64) -> Result<Current<C::Encoder>> {
        let path = self.series.file(&*self.host, position)?;
        let file = File::options().append(true).open(self.series.stage(&*self.host, &path, false)?);
        let encoder =
            file.and_then(|file| self.container.begin(&path, BufWriter::with_capacity(256 << 10, file), &self.schema));
        let encoder = encoder.map_err(|cause| Error::io("write", &path, &cause))?;
        Ok(Current { encoder, path, position, rows: 0, waiting: Vec::new(), waiting_bytes: 0 })
    }

    fn encode_waiting(&self, file: &mut Current<C::Encoder>) -> Result<()> {
        file.waiting_bytes = 0;
        let written = file.encoder.write(&std::mem::take(&mut file.waiting), &*self.host);
        written.map_err(|cause| Error::io("write", &file.path, &cause))
    }

    fn end(&self, mut file: Current<C::Encoder>) -> Result<()> {
        self.encode_waiting(&mut file)?;
        file.encoder.finish(&*self.host).map_err(|cause| Error::io("write", &file.path, &cause))
    }
}

impl<C: Container> Ordered for Writer<C> {
    type State = Option<Current<C::Encoder>>;
    type Prepared = Prepared;

    fn prepare(&self, batch: &Batch) -> Result<Prepared> {
        let mut rejects = Vec::new();
        let columns = self.columns.iter().map(|column| column.stored(batch, &mut rejects)).collect::<Result<_>>()?;
        let mut rows = RecordBatch::try_new(self.schema.clone(), columns)?;
        if !rejects.is_empty() {
            let mut is_good = vec![true; batch.len];
            rejects.iter().for_each(|reject| is_good[reject.row] = false);
            rows = arrow_select::filter::filter_record_batch(&rows, &BooleanArray::from(is_good))?;
        }
        Ok(Prepared { bytes: rows.columns().iter().map(size_of_values).sum(), rows, rejects })
    }

    fn process(&self, state: &mut Self::State, _: &Batch, prepared: Prepared, out: &mut Output) -> Result<()> {
        /// A batch of few rows may keep a whole buffer of its source alive.
        const LEAST_BYTES: usize = 64 << 10;
        let Prepared { mut rows, bytes, rejects } = prepared;
        out.emit(Rows::same());
        out.rejects.extend(rejects);
        let most = self.series.rows_per_file().unwrap_or(u64::MAX);
        while let Some(file) = state.as_mut().filter(|_| rows.num_rows() > 0) {
            if file.rows == most {
                let next = self.begin(file.position + 1)?;
                self.end(std::mem::replace(file, next))?;
            }
            let taken = (most - file.rows).min(rows.num_rows() as u64) as usize;
            file.waiting.push(rows.slice(0, taken));
            (file.rows, rows) = (file.rows + taken as u64, rows.slice(taken, rows.num_rows() - taken));
            file.waiting_bytes += bytes.max(LEAST_BYTES);
            if file.waiting_bytes >= WAITING_BYTES {
                self.encode_waiting(file)?;
            }
        }
        Ok(())
    }

    fn finish(&self, state: &mut Self::State, _: &mut Output) -> Result<()> {
        state.take().map_or(Ok(()), |file| self.end(file))
    }
}

/// Roughly. It leaves out the rest of the buffers that the values point into, and what the slots of nulls hold.
fn size_of_values(column: &ArrayRef) -> usize {
    let views = match column.data_type() {
        DataType::Utf8View => &column.as_string_view().views()[..],
        DataType::BinaryView => &column.as_binary_view().views()[..],
        _ => &[],
    };
    let len = |view: &u128| *view as u32 as usize;
    let texts: usize = match column.nulls().filter(|_| !views.is_empty()) {
        Some(nulls) => nulls.valid_indices().map(|row| len(&views[row])).sum(),
        None => views.iter().map(len).sum(),
    };
    texts + 8 * column.len()
}

/// `work` on each of `items`, on all cores.
fn on_all_cores<I: Send, T: Send>(
    host: &dyn Host,
    items: impl IntoIterator<Item = I>,
    work: impl Fn(I) -> io::Result<T> + Sync,
) -> io::Result<Vec<T>> {
    let slots: Vec<_> = items.into_iter().map(|item| parking_lot::Mutex::new((Some(item), None))).collect();
    let task = |index: usize| {
        let (item, result) = &mut *slots[index].lock();
        *result = item.take().map(&work);
        Ok(())
    };
    host.parallel(slots.len(), &task).map_err(io::Error::other)?;
    slots.into_iter().filter_map(|slot| slot.into_inner().1).collect()
}
