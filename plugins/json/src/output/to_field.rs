//! Gathers the objects of each block of rows into a field.

use std::io::Write;
use std::sync::Arc;

use samovar_plugin_api::arrow::array::{ArrayRef, UInt32Array, new_null_array};
use samovar_plugin_api::{Batch, Error, Field, Host, MAIN, Ordered, Output, Plan, Planner, Reject, Result, Rows, Type};
use samovar_toolkit::columns::TextBuilder;
use samovar_toolkit::encoding::Encoding;
use samovar_toolkit::writing::{Cells, Compression, Encoded, Series, Slot, Target, encode_rows, open_staged};

use super::Frame;

/// A String's length has 31 bits.
const MAX_BYTES: usize = 1 << 30;

/// The files that also get the blocks, one each.
pub struct BlockFiles {
    pub series: Series,
    encoding: Encoding,
    host: Arc<dyn Host>,
}

impl BlockFiles {
    pub fn plan(target: &Target, lines: bool, planner: &Planner) -> Result<Self> {
        let (series, host) = (target.naming.plan(planner)?, planner.host().clone());
        let by_name = series.file(&*host, 0)?.extension().is_some_and(|end| end == "gz" || end == "zip");
        if lines || target.path_field.is_some() || target.compression.map_or(by_name, |it| it != Compression::None) {
            let error = Error::new("a step with `text-field` writes only arrays, to plain files that `path` names");
            return Err(error.with_key("text-field").with_help("write the files with a second step"));
        }
        Ok(Self { series, encoding: target.encoding(planner)?, host })
    }

    fn write(&self, position: u64, text: &str) -> Result<()> {
        let (file, mut bytes) = (self.series.file(&*self.host, position)?, self.encoding.bom().to_vec());
        self.encoding.encode(text, &mut bytes).map_err(|cause| cause.error(&self.encoding))?;
        let staged = open_staged(&self.series.stage(&*self.host, &file, false)?);
        staged.and_then(|mut staged| staged.write_all(&bytes)).map_err(|cause| Error::io("write", &file, &cause))
    }
}

pub struct Blocks {
    pub cells: Vec<Cells>,
    pub slots: Vec<Slot>,
    pub frame: Frame,
    /// Those of a full block.
    pub rows: u64,
    pub files: Option<BlockFiles>,
}

/// The block that is being filled.
#[derive(Default)]
pub struct Open {
    text: String,
    rows: u64,
    position: u64,
    /// A row of nulls for the incoming columns that are passed on.
    nulls: Vec<Option<ArrayRef>>,
}

impl Blocks {
    pub fn plan(self, name: String, planner: &Planner) -> Plan {
        let (mut layout, writes) =
            (if self.rows == 1 { planner.carried() } else { planner.held(MAIN) }, self.files.is_some());
        layout.make(Field::new(name, Type::String));
        let plan = Plan::ordered(layout, |_| Ok((self, Open::default())));
        if writes { plan.with_hosted_effects() } else { plan }
    }

    fn close(&self, open: &mut Open, texts: &mut TextBuilder) -> Result<()> {
        open.text.push_str(&self.frame.foot);
        self.files.iter().try_for_each(|files| files.write(open.position, &open.text))?;
        texts.push(&open.text);
        open.text.clear();
        (open.rows, open.position) = (0, open.position + 1);
        Ok(())
    }
}

impl Ordered for Blocks {
    type State = Open;
    type Prepared = (Encoded, Vec<Reject>);

    fn prepare(&self, batch: &Batch) -> Result<Self::Prepared> {
        let (mut objects, mut rejects) = (Encoded::default(), Vec::new());
        let columns = self.cells.iter().map(|cells| cells.text(batch, &mut rejects)).collect::<Result<Vec<_>>>()?;
        encode_rows(&self.slots, &columns, &mut objects, &mut rejects);
        rejects.sort_by_key(|reject| reject.row);
        Ok((objects, rejects))
    }

    fn process(&self, open: &mut Open, batch: &Batch, prepared: Self::Prepared, out: &mut Output) -> Result<()> {
        let (Encoded { bytes, ends }, rejects) = prepared;
        let objects = simdutf8::basic::from_utf8(&bytes).map_err(Error::new)?;
        let (mut texts, mut closing, mut start) = (TextBuilder::with_capacity(0), Vec::new(), 0);
        for (row, end) in ends.into_iter().enumerate() {
            let object = &objects[std::mem::replace(&mut start, end)..end];
            if rejects.binary_search_by_key(&row, |reject| reject.row).is_ok() {
                continue;
            }
            open.text.extend([if open.rows == 0 { &self.frame.head } else { self.frame.between }, object]);
            open.rows += 1;
            if open.text.len() > MAX_BYTES {
                return Err(Error::new("a block comes to more than 1 GiB").with_help("lower `rows-per-block`"));
            }
            if open.rows == self.rows {
                self.close(open, &mut texts)?;
                closing.push(row as u32);
            }
        }
        out.rejects.extend(rejects);
        let held = || batch.columns.iter().map(|column| column.as_ref().filter(|_| self.rows > 1));
        open.nulls = held().map(|column| Some(new_null_array(column?.data_type(), 1))).collect();
        if !closing.is_empty() {
            let indexes = UInt32Array::from(closing.clone());
            let taken = held().map(|column| column.map(|it| arrow_select::take::take(it, &indexes, None)).transpose());
            let columns = taken.chain([Ok(Some(texts.finish()))]).collect::<Result<_, _>>()?;
            out.emit(Rows { columns, ..Rows::picked(closing) });
        }
        Ok(())
    }

    fn finish(&self, open: &mut Open, out: &mut Output) -> Result<()> {
        if open.rows > 0 {
            let mut texts = TextBuilder::with_capacity(1);
            self.close(open, &mut texts)?;
            out.emit(Rows { columns: open.nulls.drain(..).chain([Some(texts.finish())]).collect(), ..Rows::new(1) });
        }
        Ok(())
    }
}
