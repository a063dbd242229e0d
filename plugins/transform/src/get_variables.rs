//! Variables and parameters as fields.

use samovar_plugin_api::kettle::{Element, Wiring};
use samovar_plugin_api::{Category, Example, MAIN, MainInput, Plan, Planner, Result, Step, Template};
use samovar_toolkit::declared::DeclaredField;
use samovar_toolkit::values::{Conversions, Parser};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::add_constants::append;
use crate::generate_rows::generate;

/// Adds fields with the values of variables and parameters to each row. With no step before it, it gives one row.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct GetVariables {
    /// The new fields.
    fields: Vec<VariableField>,
    /// Give each field that has no `length` that of the longest of all the values.
    #[serde(default)]
    length_of_longest: bool,
    /// How strictly text is converted to another type.
    #[serde(default)]
    #[schemars(extend("x-everyday" = false))]
    conversions: Conversions,
}

/// A field that holds a text with its variables filled in.
#[derive(Serialize, Deserialize, JsonSchema)]
struct VariableField {
    #[serde(flatten)]
    field: DeclaredField,
    /// The text, which is read under the field's format. If it comes out empty, the field is null.
    #[serde(default)]
    value: Template,
}

impl Step for GetVariables {
    const TYPE: &'static str = "get-variables";
    const CATEGORY: Category = Category::Transform;
    const KETTLE: &'static [&'static str] = &["GetVariable"];
    const MAIN_INPUT: MainInput = MainInput::Optional;

    fn examples() -> Vec<Example> {
        let config = r#"fields = [{ name = "copy", type = "integer", value = "${Internal.Step.CopyNr}" }]"#;
        vec![
            Example::new("Each row gets the number of the step's copy.", config)
                .given("tea\nAssam\nSencha")
                .gives("tea|copy\nAssam|0\nSencha|0"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let fields = step.each("fields/field", |field| {
            let value = field.optional("variable").unwrap_or_default();
            Ok(VariableField { field: DeclaredField::from_kettle(field)?, value })
        })?;
        let conversions = Conversions::of_kettle_step(fields.iter().map(|listed| listed.field.kind));
        Ok(Self { fields, length_of_longest: true, conversions })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let texts = planner.each(&self.fields, |planner, listed| planner.text(&listed.value))?;
        let longest = texts.iter().map(|text| text.encode_utf16().count() as u32).max();
        let constants = planner.each(self.fields.iter().zip(texts).enumerate(), |_, (index, (listed, text))| {
            let mut field = listed.field.field();
            field.format.length = field.format.length.or(longest.filter(|_| self.length_of_longest));
            let value = Parser::new(&field, self.conversions.rules()).and_then(|parser| parser.value(&text));
            Ok((field, value.map_err(|error| error.with_key(format!("fields[{index}]")))?))
        })?;
        let has_input = !planner.inputs()[MAIN].steps.is_empty();
        Ok(if has_input { append(planner.carried(), constants) } else { generate(1, constants) })
    }
}
