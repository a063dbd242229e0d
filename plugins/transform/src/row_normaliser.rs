//! Turns columns into rows.

use samovar_plugin_api::arrow::array::{Array, ArrayRef, UInt32Array};
use samovar_plugin_api::kettle::{Element, Wiring};
use samovar_plugin_api::{
    Batch, Category, Error, Example, Field, Format, Origin, Output, Plan, Planner, Result, RowWise, Rows, Split, Step,
    Type,
};
use samovar_toolkit::values::{Conversion, Conversions, Value};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Turns columns into rows (unpivots). Each row becomes one for each label, with the fields that are not listed, then
/// the label, then the values that have this label.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct RowNormaliser {
    /// The name of the new field that holds the label.
    label_field: String,
    /// The fields to turn into rows. Labels and new fields come in the order in which they are first named.
    fields: Vec<Unpivoted>,
    /// How strictly text is converted to another type.
    #[serde(default)]
    #[schemars(extend("x-everyday" = false))]
    conversions: Conversions,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Unpivoted {
    /// The incoming field.
    #[schemars(extend("format" = "field"))]
    name: String,
    /// The label of the rows that take its value. By default it is the field's name.
    #[serde(default)]
    #[schemars(extend("x-everyday" = true))]
    label: Option<String>,
    /// The new field that takes its value. It has the type and the format of the first field that goes into it.
    into: String,
}

impl Step for RowNormaliser {
    const TYPE: &'static str = "row-normaliser";
    const CATEGORY: Category = Category::Transform;
    const KETTLE: &'static [&'static str] = &["Normaliser"];

    fn examples() -> Vec<Example> {
        let config = r#"
            label-field = "month"
            fields = [{ name = "jan", into = "sold" }, { name = "feb", into = "sold" }]
        "#;
        vec![
            Example::new("A column for each month becomes a row for each.", config)
                .given("shop|jan: Integer|feb: Integer\nnorth|1|2\nsouth|5|")
                .gives("shop|month|sold\nnorth|jan|1\nnorth|feb|2\nsouth|jan|5\nsouth|feb|"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let fields = step.each("fields/field", |field| {
            Ok(Unpivoted {
                name: field.required("name")?,
                label: Some(field.required("value")?),
                into: field.required("norm")?,
            })
        })?;
        Ok(Self { label_field: step.required("typefield")?, fields, conversions: Conversions::Kettle })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        if self.fields.is_empty() {
            return Err(Error::new("no field is listed, so no row would come out").with_key("fields"));
        }
        let columns = planner.each(&self.fields, |planner, listed| planner.read(&listed.name))?;
        let mut layout = planner.carried();
        layout.0.retain(|output| columns.iter().all(|column| output.origin != Origin::Carried(column.index)));

        let mut labels = Vec::new();
        let label_of: Vec<_> =
            self.fields.iter().map(|f| number(&mut labels, f.label.as_ref().unwrap_or(&f.name))).collect();
        let length = labels.iter().map(|label| label.chars().count() as u32).max();
        let label_field =
            Field::new(&self.label_field, Type::String).with_format(Format { length, ..Format::default() });
        let label_index = layout.make(label_field);

        let (mut names, mut targets) = (Vec::new(), Vec::new());
        planner.each(self.fields.iter().zip(columns).zip(label_of), |_, ((listed, column), label)| {
            let target = number(&mut names, &listed.into);
            if target == targets.len() {
                let (kind, sources) = (column.field.kind, vec![None; labels.len()]);
                targets.push(Target { index: layout.make(column.field.clone().renamed(&listed.into)), kind, sources });
            }
            let Target { kind, sources, .. } = &mut targets[target];
            let conversion = Conversion::under(self.conversions.rules(), &column.field, *kind)?;
            if sources[label].replace((column.index, conversion)).is_some() {
                let message = format!("two fields with the label `{}` go into `{}`", labels[label], listed.into);
                return Err(Error::new(message).with_field(&listed.name));
            }
            Ok(())
        })?;
        let labels = Value::column(Type::String, labels.into_iter().map(|label| Value::String(label.to_owned())));
        Ok(Plan::row_wise(layout, move |_| Ok(Normaliser { label_index, labels, targets })))
    }
}

/// The position of `name` among those `seen`, which it joins if it is new.
fn number<'a>(seen: &mut Vec<&'a str>, name: &'a str) -> usize {
    seen.iter().position(|known| *known == name).unwrap_or_else(|| {
        seen.push(name);
        seen.len() - 1
    })
}

struct Normaliser {
    label_index: usize,
    labels: ArrayRef,
    targets: Vec<Target>,
}

/// A new field.
struct Target {
    index: usize,
    kind: Type,
    /// For each label, the input column that has its values. Without one they are null.
    sources: Vec<Option<(usize, Conversion)>>,
}

impl Target {
    fn columns(&self, batch: &Batch, out: &mut Output) -> Result<Vec<ArrayRef>> {
        let column = |source: &Option<(usize, Conversion)>| match source {
            Some((index, conversion)) => Ok(conversion.column(batch.column(*index)?, &mut out.rejects)),
            None => Ok(Value::Null.repeat(self.kind, batch.len)),
        };
        self.sources.iter().map(column).collect()
    }
}

impl RowWise for Normaliser {
    fn process(&self, batch: &Batch, out: &mut Output) -> Result<()> {
        let sources: Vec<_> = self.targets.iter().map(|target| target.columns(batch, out)).collect::<Result<_>>()?;
        // The output is cut into pieces that stay in the cache, however many labels multiply the rows.
        let (labels, mut start) = (self.labels.len(), 0);
        while start < batch.len {
            let end = batch.len.min(start + (Split::ROWS as usize).div_ceil(labels));
            let cells: Vec<_> = (start..end).flat_map(|row| (0..labels).map(move |label| (label, row))).collect();
            let mut rows = Rows::picked(cells.iter().map(|(_, row)| *row as u32).collect::<Vec<_>>());
            let label_rows = UInt32Array::from_iter_values(cells.iter().map(|(label, _)| *label as u32));
            rows.set(self.label_index, arrow_select::take::take(&self.labels, &label_rows, None)?);
            for (target, columns) in self.targets.iter().zip(&sources) {
                let columns: Vec<&dyn Array> = columns.iter().map(AsRef::as_ref).collect();
                rows.set(target.index, arrow_select::interleave::interleave(&columns, &cells)?);
            }
            out.emit(rows);
            start = end;
        }
        Ok(())
    }
}
