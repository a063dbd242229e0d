//! Turns the fields of a stream into rows.

use samovar_plugin_api::prelude::*;
use samovar_plugin_api::{Fields, MAIN, Type};

/// Gives a row for each field of its input, once that has ended.
///
/// The row has `Position` (from 1), `Fieldname`, `Comments` (always null), `Type`, `Length` and `Precision` (-1 where
/// there is none), and `Origin`. That is the step which this one reads, where Kettle names the step that made the field.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct DescribeFields {
    /// The name of a further Integer field, with the count of the input's rows.
    #[serde(default)]
    count_field: Option<String>,
    /// Give nothing if no row came, as Kettle does.
    #[serde(default)]
    only_with_rows: bool,
}

impl Step for DescribeFields {
    const TYPE: &'static str = "describe-fields";
    const CATEGORY: Category = Category::Utility;
    const KETTLE: &'static [&'static str] = &["StepMetastructure"];
    const HARMLESS: Harmless = &[("rowcountField", "it counts only with `outputRowcount`")];

    fn examples() -> Vec<Example> {
        let example = Example::new("Lists two fields, and counts the rows.", "count-field = 'rows'");
        vec![example.given("tea|grams: Integer\nAssam|100").gives(
            "
            Position|Fieldname|Comments|Type|Length|Precision|Origin|rows
            1|tea||String|-1|-1|from|1
            2|grams||Integer|-1|0|from|1",
        )]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let count_field = step.flag("outputRowcount").then(|| step.required("rowcountField")).transpose()?;
        Ok(Self { count_field, only_with_rows: true })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let mut layout = Layout::default();
        let (position, name) = (layout.output("Position"), layout.output("Fieldname"));
        layout.output::<str>("Comments");
        let description = Description {
            fields: planner.fields().clone(),
            sender: planner.inputs()[MAIN].steps.first().cloned().unwrap_or_default(),
            only_with_rows: self.only_with_rows,
            position,
            name,
            kind: layout.output("Type"),
            length: layout.output("Length"),
            precision: layout.output("Precision"),
            origin: layout.output("Origin"),
            count: self.count_field.map(|name| layout.output(&name)),
            layout: layout.clone(),
        };
        Ok(Plan::global(layout, |_| Ok(description)))
    }
}

struct Description {
    fields: Fields,
    sender: String,
    only_with_rows: bool,
    position: Out<i64>,
    name: Out<str>,
    kind: Out<str>,
    length: Out<i64>,
    precision: Out<i64>,
    origin: Out<str>,
    count: Option<Out<i64>>,
    layout: Layout,
}

impl Global for Description {
    /// A count of rows.
    type Partial = i64;
    type Merged = FinishedRows;

    fn partial(&self) -> i64 {
        0
    }

    fn absorb(&self, count: &mut i64, batch: &Batch, _: &mut Output) -> Result<()> {
        *count += batch.len as i64;
        Ok(())
    }

    fn merge(&self, counts: Vec<i64>) -> Result<FinishedRows> {
        let (count, mut rows) = (counts.iter().sum::<i64>(), NewRows::new(&self.layout));
        for (field, position) in self.fields.iter().zip(1i64..).filter(|_| count > 0 || !self.only_with_rows) {
            let precision = if field.kind == Type::Integer { Some(0) } else { field.format.precision };
            let mut row = rows.push();
            row.set(&self.position, position).set(&self.name, field.name.as_str()).set(&self.kind, field.kind.name());
            row.set(&self.length, field.format.length.map_or(-1, i64::from));
            row.set(&self.precision, precision.map_or(-1, i64::from)).set(&self.origin, self.sender.as_str());
            if let Some(field) = &self.count {
                row.set(field, count);
            }
        }
        Ok(rows.into_source())
    }
}
