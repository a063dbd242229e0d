//! The Value mapper step. A row costs one lookup in a hash table, however many values there are.

use std::sync::Arc;

use samovar_plugin_api::arrow::array::{ArrayRef, UInt32Array};
use samovar_plugin_api::kettle::{Element, Wiring};
use samovar_plugin_api::{
    Batch, Category, Column, Error, Example, Field, Format, Origin, Output, Plan, Planner, Result, RowWise, Rows, Step,
    Type,
};
use samovar_toolkit::keys::KeyTable;
use samovar_toolkit::values::{Parser, Rules, Value};
use samovar_toolkit::writing::{Cells, Formatting};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::changes;
use super::value_set::ValueSet;

/// Translates the values of a field by a table.
///
/// A value is found by its exact text. That of an Integer, a Number or a Date follows no mask: `12`, `1.0`,
/// `2024/02/29 00:00:00.000`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ValueMapper {
    /// The field to translate.
    #[schemars(extend("format" = "field"))]
    field: String,
    /// The name of a new String field for the result. Without it, the result is read in the field's type and takes the
    /// place of the value.
    #[serde(default)]
    into: Option<String>,
    /// The table. Of the entries for one value, the last counts.
    values: Vec<Entry>,
    /// The result for a value that is not in the table, other than null. Without it, a new field is null there, and a
    /// value that is translated in its place stays.
    #[serde(default)]
    otherwise: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Entry {
    /// The value. An empty one stands for null too.
    #[serde(default)]
    from: String,
    /// What it becomes. An empty text gives null.
    #[serde(default)]
    to: String,
}

impl Step for ValueMapper {
    const TYPE: &'static str = "value-mapper";
    const CATEGORY: Category = Category::Transform;
    const KETTLE: &'static [&'static str] = &["ValueMapper"];

    fn examples() -> Vec<Example> {
        let config = r#"
            field = "code"
            into = "country"
            values = [{ from = "no", to = "Norway" }, { from = "fr", to = "France" }]
            otherwise = "elsewhere""#;
        vec![
            Example::new("Spell out codes.", config)
                .given("code\nfr\nxx")
                .gives("code|country\nfr|France\nxx|elsewhere"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let entry = |entry: &Element| {
            let text = |tag| entry.optional(tag).unwrap_or_default();
            Entry { from: text("source_value"), to: text("target_value") }
        };
        Ok(Self {
            field: step.required("field_to_use")?,
            into: step.optional("target_field"),
            values: step.all("fields/field").map(entry).collect(),
            otherwise: step.optional("non_match_default"),
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let Column { index, field } = planner.read(&self.field).map_err(|error| error.with_key("field"))?;
        let text = match field.kind {
            Type::Integer | Type::Number => Cells::new(index, &field, Formatting::Java),
            Type::Date => Cells::new(index, &Field::new(&field.name, Type::Date), Formatting::Kettle),
            _ => Cells::new(index, &field, Formatting::Kettle),
        }?;
        let mut layout = planner.carried();
        let output = match &self.into {
            Some(name) => {
                let results = self.values.iter().map(|entry| &entry.to).chain(&self.otherwise);
                let length = results.map(|result| result.chars().count() as u32).max().filter(|length| *length > 0);
                layout.make(Field::new(name, Type::String).with_format(Format { length, ..Format::default() }))
            }
            None => {
                layout.0[index].origin = Origin::Made;
                index
            }
        };
        let (known, results) = self.table(&Field::new(&layout[output].field.name, layout[output].field.kind))?;
        let keeps = self.into.is_none().then_some(index);
        let mapper = Mapper { text, known, results, has_otherwise: self.otherwise.is_some(), keeps, output };
        Ok(Plan::row_wise(layout, |_| Ok(mapper)))
    }
}

impl ValueMapper {
    /// The values, and the result for each by its number. `otherwise` and null follow.
    fn table(&self, result: &Field) -> Result<(ValueSet, ArrayRef)> {
        let (parser, mut known) = (Parser::new(result, Rules::Kettle)?, ValueSet::new(Type::String, false));
        let values = self.values.iter().map(|entry| Value::String(entry.from.clone()));
        let numbers = known.add(&Value::column(Type::String, values))?;
        let mut results = vec![Value::Null; numbers.iter().max().map_or(0, |last| *last as usize + 1)];
        for (at, (entry, number)) in self.values.iter().zip(numbers).enumerate() {
            let named = |error: Error| error.with_key(format!("values[{at}].to"));
            results[number as usize] = parser.value(&entry.to).map_err(named)?;
        }
        let otherwise = parser.value(self.otherwise.as_deref().unwrap_or_default());
        results.extend([otherwise.map_err(|error| error.with_key("otherwise"))?, Value::Null]);
        Ok((known, Value::column(result.kind, results)))
    }
}

struct Mapper {
    text: Cells,
    known: ValueSet,
    results: ArrayRef,
    has_otherwise: bool,
    /// The field whose values stay where there is no result.
    keeps: Option<usize>,
    output: usize,
}

impl RowWise for Mapper {
    fn process(&self, batch: &Batch, out: &mut Output) -> Result<()> {
        let texts: ArrayRef = Arc::new(self.text.text(batch, &mut out.rejects)?);
        let mut picks = self.known.find(&texts)?;
        let (otherwise, null) = (self.results.len() as u32 - 2, self.results.len() as u32 - 1);
        let empty = !&changes::filled(&texts);
        let empty: Vec<usize> = empty.set_indices().filter(|row| picks[*row] == KeyTable::ABSENT).collect();
        let unknown = if self.has_otherwise { otherwise } else { null };
        picks.iter_mut().for_each(|pick| *pick = unknown.min(*pick));
        empty.into_iter().for_each(|row| picks[row] = null);

        let mut column = arrow_select::take::take(&self.results, &UInt32Array::from(picks.clone()), None)?;
        if let Some(index) = self.keeps {
            let len = batch.len as u32;
            let kept = picks.iter().zip(0..).map(|(pick, row)| if *pick == null { row } else { len + row });
            column = changes::pick(batch.column(index)?, &column, kept.collect())?;
        }
        out.emit(Rows::same().with(self.output, column));
        Ok(())
    }
}
