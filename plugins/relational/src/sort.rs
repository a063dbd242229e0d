//! Sort rows.

use std::sync::{Arc, OnceLock};

use samovar_plugin_api::arrow::array::ArrayRef;
use samovar_plugin_api::arrow::schema::DataType;
use samovar_plugin_api::kettle::{Element, Wiring};
use samovar_plugin_api::{
    Batch, Category, Error, Example, Global, Host, MAIN, Output, PerThread, Plan, Planner, Result, SortMarks, Source,
    Split, Step,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::key::Key;
use crate::rows::{Packer, new_rows, types_of, unpack};
use crate::sorter::{Records, Sorted, Sorter, Ties};

/// Puts the rows in order. Rows with equal keys keep the order in which they came.
///
/// Null and empty text come first, and text is ordered by UTF-16 code unit. Later steps remember how a key was sorted:
/// they ignore its case if the sort did, and a merge join expects its direction. Rows that do not fit the memory budget
/// wait in temporary files.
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
    field: String,
    /// Put the greatest value first, and null last.
    #[serde(default)]
    descending: bool,
    /// Take capital and small letters for the same.
    #[serde(default)]
    ignore_case: bool,
}

impl Step for Sort {
    const TYPE: &'static str = "sort";
    const CATEGORY: Category = Category::Transform;
    const KETTLE: &'static [&'static str] = &["SortRows"];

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
        Ok(Plan::global(layout, move |start| {
            let wanted = (0..width).filter(|field| start.wants(*field)).collect();
            Ok(Sorting { key, ties, wanted, types: OnceLock::new(), host: start.host })
        }))
    }
}

struct Sorting {
    key: Key,
    ties: Ties,
    /// The fields that later steps need.
    wanted: Vec<usize>,
    /// Their types as they come, for a lazy field is still text.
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
        let arrays: Vec<ArrayRef> =
            self.wanted.iter().map(|field| batch.column(*field).cloned()).collect::<Result<_>>()?;
        let types = types_of(&arrays);
        if *self.types.get_or_init(|| types.clone()) != types {
            return Err(Error::new("the types of the incoming columns change from one batch to the next"));
        }
        sorter.push(&self.key.format.bind(&self.key.arrays(batch)?)?, &Packer::new(&arrays)?, batch.number, batch.len)
    }

    fn merge(&self, sorters: Vec<Sorter>) -> Result<SortedRows> {
        Ok(SortedRows {
            sorted: Sorted::new(&*self.host, sorters)?,
            fields: self.wanted.clone(),
            types: self.types.get().cloned().unwrap_or_default(),
            records: PerThread::default(),
        })
    }
}

struct SortedRows {
    sorted: Sorted,
    fields: Vec<usize>,
    types: Vec<DataType>,
    records: PerThread<Records>,
}

impl Source for SortedRows {
    fn split(&self, number: u64) -> Result<Option<Split>> {
        Ok((number < self.sorted.parts() as u64).then_some(Split { number, ..Split::default() }))
    }

    fn read(&self, split: Split, out: &mut Output) -> Result<()> {
        self.records.with(Records::default, |records| {
            self.sorted.read(split.number as usize, records)?;
            if records.len() > 0 {
                let arrays = unpack(&self.types, records.iter().map(|record| record.row()));
                out.emit(new_rows(records.len(), self.fields.iter().copied().zip(arrays)));
            }
            Ok(())
        })
    }
}
