//! Sort rows.

use std::sync::{Arc, OnceLock};

use arrow_select::nullif::nullif;
use samovar_plugin_api::arrow::array::{ArrayRef, BooleanArray};
use samovar_plugin_api::arrow::buffer::BooleanBuffer;
use samovar_plugin_api::arrow::schema::DataType;
use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::spread::Spread;
use samovar_plugin_api::{
    Batch, Category, Error, Example, Global, Host, MAIN, Output, PerThread, Plan, Planner, Result, Rows, SortMarks,
    Source, Split, Step, Type,
};
use samovar_toolkit::keys::{KeyPart, KeyReader};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::key::Key;
use crate::rows::{Packer, new_rows, types_of, unpack, unpack_keys};
use crate::sorter::{Record, Records, Sorted, Sorter, Ties};

/// Puts the rows in order. Rows with equal keys keep the order in which they came.
///
/// Null and empty text come first, and text is ordered by UTF-16 code unit. Later steps remember how a key was sorted:
/// they ignore its case if the sort did, and a merge join expects its direction. Rows that do not fit the memory budget
/// wait in temporary files. A key that Kettle has as presorted is sorted too, so the result is in order even if the input
/// was not.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Sort {
    /// The fields to sort by, the most significant first.
    by: Vec<SortKey>,
    /// Keep only the first row of each key.
    #[serde(default)]
    unique: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct SortKey {
    /// The name of the field.
    #[schemars(extend("format" = "field"))]
    field: String,
    /// Put the greatest value first, and null last.
    #[serde(default)]
    #[schemars(extend("x-everyday" = true))]
    descending: bool,
    /// Take capital and small letters for the same.
    #[serde(default)]
    ignore_case: bool,
}

impl Step for Sort {
    const TYPE: &'static str = "sort";
    const CATEGORY: Category = Category::Transform;
    const KETTLE: &'static [&'static str] = &["SortRows"];
    const HARMLESS: Harmless = &[
        (
            "directory prefix sort_size free_memory compress compress_variable",
            "Samovar spills by its own memory budget",
        ),
        ("fields/field/presorted", "a key is sorted either way"),
        ("fields/field/collator_strength", "it counts only with `collator_enabled`, which is refused"),
    ];

    fn examples() -> Vec<Example> {
        let config = r#"by = [{ field = "shop", ignore-case = true }, { field = "sold", descending = true }]"#;
        vec![
            Example::new("Sort by shop, and within a shop from the most sold to the least.", config)
                .given("shop|sold: Integer\nYork|4\nleeds|9\nLeeds|12")
                .gives("shop|sold\nLeeds|12\nleeds|9\nYork|4"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let by = step.each("fields/field", |key| {
            key.refuse(&["collator_enabled"])?;
            let (descending, ignore_case) = (!key.flag("ascending"), !key.flag_or("case_sensitive", true));
            Ok(SortKey { field: key.required("name")?, descending, ignore_case })
        })?;
        Ok(Self { by, unique: step.flag("unique_rows") })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let mut layout = planner.held(MAIN);
        let columns = planner.each(&self.by, |planner, key| {
            let mut column = planner.read(&key.field)?;
            column.field.marks = SortMarks { ignore_case: key.ignore_case, descending: key.descending };
            Ok(column)
        })?;
        columns.iter().rev().for_each(|column| layout.0[column.index].field.marks = column.field.marks);
        let (key, ties, width) = (Key::new(columns), if self.unique { Ties::Drop } else { Ties::Keep }, layout.len());
        let spread = Spread::Sorts { key: key.fields() };
        let plan = Plan::global(layout, move |start| {
            let readers: Vec<_> =
                key.columns.iter().map_while(|key| KeyReader::new(KeyPart::marked(&key.field))).collect();
            let in_key = |field: &usize| key.columns[..readers.len()].iter().any(|column| column.index == *field);
            let packed = (0..width).filter(|field| start.wants(*field) && !in_key(field)).collect();
            Ok(Sorting { key, ties, readers, packed, types: OnceLock::new(), host: start.host })
        });
        Ok(plan.spreading(spread))
    }
}

#[derive(Clone)]
struct Sorting {
    key: Key,
    ties: Ties,
    /// For the first fields of the key, as far as their values can be had from it.
    readers: Vec<KeyReader>,
    /// The other fields that later steps need.
    packed: Vec<usize>,
    /// The types of the packed columns as they come, for a lazy field is still text.
    types: OnceLock<Vec<DataType>>,
    host: Arc<dyn Host>,
}

impl Global for Sorting {
    type Partial = Sorter;
    type Merged = SortedRows;

    fn partial(&self) -> Sorter {
        Sorter::new(&self.host, self.ties)
    }

    fn absorb(&self, sorter: &mut Sorter, batch: &Batch, _: &mut Output) -> Result<()> {
        let keys = self.key.arrays(batch)?;
        let mut arrays: Vec<ArrayRef> =
            self.packed.iter().map(|field| batch.column(*field).cloned()).collect::<Result<_>>()?;
        // A key does not tell null from empty text, so that is packed.
        for texts in keys[..self.readers.len()].iter().filter(|key| *key.data_type() == DataType::Utf8View) {
            arrays.push(Arc::new(BooleanArray::new(BooleanBuffer::new_unset(batch.len), texts.nulls().cloned())));
        }
        let types = types_of(&arrays);
        if *self.types.get_or_init(|| types.clone()) != types {
            return Err(Error::new("the types of the incoming columns change from one batch to the next"));
        }
        sorter.push(&self.key.format.bind(&keys)?, &Packer::new(&arrays)?, batch.number, batch.len)
    }

    fn merge(&self, sorters: Vec<Sorter>) -> Result<SortedRows> {
        Ok(SortedRows {
            sorted: Sorted::new(&*self.host, sorters)?,
            sorting: self.clone(),
            records: PerThread::default(),
        })
    }
}

impl Sorting {
    fn rows(&self, records: &Records, types: &[DataType]) -> Result<Rows> {
        let mut arrays = unpack(types, records.iter().map(Record::row)).into_iter();
        let mut rows = new_rows(records.len(), self.packed.iter().copied().zip(&mut arrays));
        let keys =
            unpack_keys(&self.readers, &self.key.types()[..self.readers.len()], records.iter().map(Record::body));
        for (column, mut array) in self.key.columns.iter().zip(keys) {
            if column.field.kind == Type::String
                && let Some(nulls) = arrays.next().and_then(|flags| flags.nulls().cloned())
            {
                array = nullif(&array, &BooleanArray::new(!nulls.inner(), None))?;
            }
            rows.set(column.index, array);
        }
        Ok(rows)
    }
}

struct SortedRows {
    sorted: Sorted,
    sorting: Sorting,
    records: PerThread<Records>,
}

impl Source for SortedRows {
    fn split(&self, number: u64) -> Result<Option<Split>> {
        Ok((number < self.sorted.parts() as u64).then_some(Split { number, ..Split::default() }))
    }

    fn read(&self, split: Split, out: &mut Output) -> Result<()> {
        self.records.with(Records::default, |records| {
            self.sorted.read(split.number as usize, records)?;
            if let Some(types) = self.sorting.types.get().filter(|_| records.len() > 0) {
                out.emit(self.sorting.rows(records, types)?);
            }
            Ok(())
        })
    }
}
