//! The JSON that `run --capture` writes: for each step, its fields and its rows.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use samovar_engine::Collected;
use samovar_plugin_api::arrow::array::ArrayRef;
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::{Float64Type, Int64Type};
use samovar_plugin_api::{Field, Format, Result, Type};
use samovar_toolkit::values::Formatter;
use serde_json::{Value, json};

pub fn to_json(steps: &[Collected]) -> Result<Value> {
    steps.iter().map(|step| Ok((step.step.clone(), step_to_json(step)?))).collect()
}

fn step_to_json(step: &Collected) -> Result<Value> {
    let mut rows: Vec<Vec<Value>> = Vec::new();
    for batch in &step.batches {
        let first = rows.len();
        rows.resize(first + batch.len, Vec::new());
        for (index, field) in step.fields.iter().enumerate() {
            rows[first..]
                .iter_mut()
                .zip(cells(batch.column(index)?, field.kind)?)
                .for_each(|(row, cell)| row.push(cell));
        }
    }
    let fields = step.fields.iter().map(|field| json!({ "name": field.name, "type": field.kind.name() }));
    Ok(json!({ "fields": fields.collect::<Value>(), "rows": rows }))
}

fn cells(column: &ArrayRef, kind: Type) -> Result<Vec<Value>> {
    let instants = |mask: &str| {
        let format = Format { mask: Some(mask.into()), time_zone: Some("UTC".into()), ..Format::default() };
        let texts = Formatter::new(&Field::new("", kind).with_format(format))?.column(column);
        Ok(texts.as_string_view().iter().map(Value::from).collect())
    };
    let number = |number: f64| match number {
        f64::INFINITY => "Infinity".into(),
        f64::NEG_INFINITY => "-Infinity".into(),
        _ if number.is_nan() => "NaN".into(),
        _ => Value::from(number),
    };
    Ok(match kind {
        Type::String | Type::BigNumber => column.as_string_view().iter().map(Value::from).collect(),
        Type::Integer => column.as_primitive::<Int64Type>().iter().map(Value::from).collect(),
        Type::Number => column.as_primitive::<Float64Type>().iter().map(|cell| cell.map(number).into()).collect(),
        Type::Boolean => column.as_boolean().iter().map(Value::from).collect(),
        Type::Binary => {
            column.as_binary_view().iter().map(|cell| cell.map(|to| BASE64_STANDARD.encode(to)).into()).collect()
        }
        Type::Date => return instants("yyyy-MM-dd'T'HH:mm:ss.SSSXXX"),
        Type::Timestamp => return instants("yyyy-MM-dd'T'HH:mm:ss.SSSSSSSSSXXX"),
    })
}
