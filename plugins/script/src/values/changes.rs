//! What the steps share that change values in their place. The fields keep their types and formats, and a column in
//! which nothing changes is passed on as it is.

use std::sync::Arc;

use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::{Array, ArrayRef, UInt32Array};
use samovar_plugin_api::arrow::buffer::BooleanBuffer;
use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Batch, Field, Format, Origin, Output, Plan, Planner, Reject, Result, Rows, Template, Type};
use samovar_toolkit::values::{Parser, Rules, Value};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

type Compute = Box<dyn Fn(&Batch, &mut Vec<Reject>) -> Result<ArrayRef> + Send + Sync>;

/// The new column of the input field at an index, from the rows as the changes before it left them.
pub struct Change(usize, Compute);

impl Change {
    pub fn new(
        index: usize,
        column: impl Fn(&Batch, &mut Vec<Reject>) -> Result<ArrayRef> + Send + Sync + 'static,
    ) -> Self {
        Self(index, Box::new(column))
    }
}

/// Plans a change for each of the `items` of the option `key`.
pub fn each<T>(
    planner: &mut Planner,
    key: &str,
    items: &[T],
    change: impl Fn(&mut Planner, &T) -> Result<Change>,
) -> Result<Vec<Change>> {
    planner.each(items.iter().enumerate(), |planner, (number, item)| {
        change(planner, item).map_err(|error| error.with_key(format!("{key}[{number}]")))
    })
}

pub fn plan(planner: &Planner, changes: Vec<Change>) -> Plan {
    let mut layout = planner.carried();
    changes.iter().for_each(|Change(index, _)| layout.0[*index].origin = Origin::Made);
    let width = layout.len();
    Plan::each_batch(layout, move |batch: &Batch, out: &mut Output| {
        let (mut batch, mut rows) = (batch.clone(), Rows::same());
        batch.columns.resize(width, None);
        for Change(index, compute) in &changes {
            let column = compute(&batch, &mut out.rejects)?;
            batch.columns[*index] = Some(Arc::clone(&column));
            rows.set(*index, column);
        }
        out.emit(rows);
        Ok(())
    })
}

/// A value for a field, as text.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Constant {
    /// The value, which is read in the field's type and format. Without it, the value is null.
    #[serde(default)]
    pub value: Option<Template>,
    /// The mask to read it under, if that is not the field's.
    #[serde(default)]
    #[schemars(extend("format" = "mask"))]
    pub mask: Option<Template>,
}

impl Constant {
    pub fn from_kettle(parent: &Element, [value, mask, is_empty]: [&str; 3]) -> Self {
        let value = if parent.flag(is_empty) { Some(Template::default()) } else { parent.optional(value) };
        Self { value, mask: parent.optional(mask) }
    }

    /// With its variables filled in.
    pub fn resolved(&self, planner: &Planner) -> Result<Self> {
        let resolve = |text: &Option<Template>| text.as_ref().map(|text| planner.text(text).map(Template)).transpose();
        Ok(Self { value: resolve(&self.value)?, mask: resolve(&self.mask)? })
    }

    pub fn read_as(&self, field: &Field) -> Result<Value> {
        let Some(Template(text)) = &self.value else { return Ok(Value::Null) };
        if text.is_empty() && field.kind == Type::String {
            return Ok(Value::String(String::new()));
        }
        let mask = self.mask.clone().map(|mask| mask.0).filter(|mask| !mask.is_empty()).or(field.format.mask.clone());
        Parser::new(&field.clone().with_format(Format { mask, ..field.format.clone() }), Rules::Kettle)?.value(text)
    }
}

/// The rows that are neither null nor an empty text.
pub fn filled(column: &ArrayRef) -> BooleanBuffer {
    let valid = column.nulls().map_or_else(|| BooleanBuffer::new_set(column.len()), |nulls| nulls.inner().clone());
    let Some(texts) = column.as_string_view_opt() else { return valid };
    let views = &texts.views()[..];
    &valid & &BooleanBuffer::collect_bool(views.len(), |row| views[row] as u32 != 0)
}

/// The values at `picks` of a column that is followed by `others`.
pub fn pick(column: &ArrayRef, others: &ArrayRef, picks: Vec<u32>) -> Result<ArrayRef> {
    let both = arrow_select::concat::concat(&[column, others])?;
    Ok(arrow_select::take::take(&both, &UInt32Array::from(picks), None)?)
}
