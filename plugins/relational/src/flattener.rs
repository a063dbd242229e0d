//! Row flattener.

use samovar_plugin_api::kettle::{Element, Wiring};
use samovar_plugin_api::{Batch, Category, Error, Example, MAIN, Ordered, Output, Plan, Planner, Result, Rows, Step};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::batches::{self, NO_ROW, Picks};

/// Makes one row of every so many: the last of them without `field`, and then the value of `field` in each.
///
/// If too few rows are left at the end, the missing values are null.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Flattener {
    /// The field that holds the values.
    #[schemars(extend("format" = "field"))]
    field: String,
    /// The names of the new fields. Their count is the count of rows that make one.
    into: Vec<String>,
}

impl Step for Flattener {
    const TYPE: &'static str = "flattener";
    const CATEGORY: Category = Category::Transform;
    const KETTLE: &'static [&'static str] = &["Flattener", "Flatterner"];

    fn examples() -> Vec<Example> {
        vec![
            Example::new("Read addresses of two lines each.", "field = \"line\"\ninto = [\"name\", \"city\"]")
                .given("n|line\n1|Ito\n2|Kobe\n3|Berg\n4|Oslo\n5|Diaz")
                .gives("n|name|city\n2|Ito|Kobe\n4|Berg|Oslo\n5|Diaz|"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        Ok(Self {
            field: step.required("field_name")?,
            into: step.each("fields/field", |field| field.required("name"))?,
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        if self.into.is_empty() {
            return Err(Error::new("there is no field to flatten into").with_key("into"));
        }
        let (column, mut layout) = (planner.read(&self.field)?, planner.held(MAIN));
        layout.0.remove(column.index);
        self.into.iter().for_each(|name| _ = layout.make(column.field.clone().renamed(name)));
        let flattening = Flattening { field: column.index, count: self.into.len() };
        Ok(Plan::ordered(layout, |_| Ok((flattening, Batch::default()))))
    }
}

struct Flattening {
    field: usize,
    count: usize,
}

impl Flattening {
    fn emit(&self, batch: &Batch, out: &mut Output) -> Result<()> {
        if batch.len == 0 {
            return Ok(());
        }
        let each = |row: &dyn Fn(usize) -> u32| Picks::new((0..batch.len).step_by(self.count).map(row).collect());
        let mut columns = batch.columns.clone();
        columns.remove(self.field);
        columns = each(&|first| batch.len.min(first + self.count) as u32 - 1).of_all(&columns)?;
        for place in 0..self.count {
            let rows = each(&|first| if first + place < batch.len { (first + place) as u32 } else { NO_ROW });
            columns.push(Some(rows.of(batch.column(self.field)?)?));
        }
        out.emit(Rows { columns, ..Rows::new(batch.len.div_ceil(self.count)) });
        Ok(())
    }
}

impl Ordered for Flattening {
    /// The rows that are too few to make one.
    type State = Batch;
    type Prepared = ();

    fn prepare(&self, _: &Batch) -> Result<()> {
        Ok(())
    }

    fn process(&self, spare: &mut Batch, batch: &Batch, (): (), out: &mut Output) -> Result<()> {
        let all = batches::concat(&[std::mem::take(spare), batch.clone()])?;
        let whole = all.len - all.len % self.count;
        *spare = batches::tail(&all, whole);
        self.emit(&all.slice(0..whole), out)
    }

    fn finish(&self, spare: &mut Batch, out: &mut Output) -> Result<()> {
        self.emit(spare, out)
    }
}
