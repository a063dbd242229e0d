//! Fields that have the same value in every row.

use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{
    Batch, Category, Example, Field, Format, Layout, Output, Plan, Planner, Result, Rows, Step, Type,
};
use samovar_toolkit::values::{Conversions, Parser, Rules, Value};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::literal::{Constant, Literal};

/// Adds fields that have the same value in every row.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct AddConstants {
    /// The new fields.
    fields: Vec<Constant>,
    /// Use masks and symbols only to read the values, and do not leave them on the fields.
    #[serde(default)]
    drop_formats: bool,
    /// How strictly text is converted to another type.
    #[serde(default)]
    #[schemars(extend("x-everyday" = false))]
    conversions: Conversions,
}

impl Step for AddConstants {
    const TYPE: &'static str = "add-constants";
    const CATEGORY: Category = Category::Transform;
    const KETTLE: &'static [&'static str] = &["Constant"];
    const HARMLESS: Harmless =
        &[("fields/field/nullif", "it holds the value, which counts only without `set_empty_string`")];

    fn examples() -> Vec<Example> {
        let config = r#"
            fields = [
                { name = "shop", value = "north" },
                { name = "until", type = "date", mask = "yyyy-MM-dd", value = "9999-12-31" },
            ]
        "#;
        vec![
            Example::new("Every row gets the same two values.", config)
                .given("tea\nAssam\nSencha")
                .gives("tea|shop|until\nAssam|north|9999-12-31\nSencha|north|9999-12-31"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let fields: Vec<_> = Constant::all_from_kettle(step)?.into_iter().map(as_kettle_reads).collect();
        let drop_formats = fields.iter().any(|Constant { field, .. }| field.format != sizes(&field.format));
        let conversions = Conversions::of_kettle_step(fields.iter().map(|constant| constant.field.kind));
        Ok(Self { fields, drop_formats, conversions })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let constants = planner.each(self.fields.iter().enumerate(), |_, (index, constant)| {
            let value =
                value_of(constant, self.conversions).map_err(|error| error.with_key(format!("fields[{index}]")))?;
            let mut field = constant.field.field();
            if self.drop_formats {
                field.format = sizes(&field.format);
            }
            Ok((field, value))
        })?;
        Ok(append(planner.carried(), constants))
    }
}

/// Adds the same values to each row.
pub fn append(mut layout: Layout, constants: Vec<(Field, Value)>) -> Plan {
    let mut constants: Vec<_> =
        constants.into_iter().map(|(field, value)| (field.kind, layout.make(field), value)).collect();
    Plan::row_wise(layout, move |start| {
        constants.retain(|(_, index, _)| start.wants(*index));
        Ok(move |batch: &Batch, out: &mut Output| {
            let mut rows = Rows::same();
            constants.iter().for_each(|(kind, index, value)| rows.set(*index, value.repeat(*kind, batch.len)));
            out.emit(rows);
            Ok(())
        })
    })
}

/// A constant is typed by hand, so a fraction in an Integer or a 30th of February is a slip under any conversions.
fn value_of(constant: &Constant, conversions: Conversions) -> Result<Value> {
    match (&constant.value, constant.field.kind) {
        (Some(Literal::Text(text)), Type::Integer | Type::Date) => {
            Parser::new(&constant.field.field(), Rules::TextFile)?.value(text)
        }
        _ => constant.value(conversions),
    }
}

/// Only the length and the precision.
fn sizes(format: &Format) -> Format {
    Format { length: format.length, precision: format.precision, ..Format::default() }
}

/// Kettle reads only Numbers and Dates under their format, and leniently. The other types are plain literals.
fn as_kettle_reads(mut constant: Constant) -> Constant {
    let format = &mut constant.field.format;
    format.zero_pad = false;
    match constant.field.kind {
        Type::Number => format.lenient_numbers = true,
        Type::Date => format.lenient_dates = true,
        _ => *format = sizes(format),
    }
    if let Some(Literal::Text(text)) = &constant.value {
        let is_true = || text.eq_ignore_ascii_case("Y") || text.eq_ignore_ascii_case("true");
        match (constant.field.kind, text.parse()) {
            (Type::Integer, Ok(integer)) => constant.value = Some(Literal::Integer(integer)),
            (Type::Boolean, _) if !text.is_empty() => constant.value = Some(Literal::Boolean(is_true())),
            _ => {}
        }
    }
    constant
}
