//! Where a caller's rows enter a mapping's file.

use samovar_plugin_api::MAIN;
use samovar_plugin_api::mapping::Role;
use samovar_plugin_api::prelude::*;
use samovar_toolkit::declared::DeclaredField;

use super::passing_on;
use crate::whole_rows::made;

/// Gives the rows of the `mapping` step that uses this file. With no such caller, it has the listed fields and no rows.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct MappingInput {
    /// The fields that the rows must have. They keep the caller's types and formats, and all others travel along.
    #[serde(default)]
    fields: Vec<DeclaredField>,
    /// Put the listed fields first, and the others after them, sorted by name.
    #[serde(default)]
    listed_first: bool,
}

impl Step for MappingInput {
    const TYPE: &'static str = "mapping-input";
    const CATEGORY: Category = Category::Flow;
    const KETTLE: &'static [&'static str] = &["MappingInput"];
    const HARMLESS: Harmless = &[("fields/field/length fields/field/precision", "the caller's fields keep their own")];
    const MAIN_INPUT: MainInput = MainInput::None;
    const ROLE: Role = Role::InputPort;

    fn examples() -> Vec<Example> {
        let config = "fields = ['tea', { name = 'grams', type = 'integer' }]";
        vec![Example::new("A file that is run by itself gets no rows.", config).gives("tea|grams")]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        // The type matters only when there is no caller, so one that is not supported is no reason to refuse.
        let declared = |field: &Element| {
            let kind = field.field_type("type").ok().flatten().unwrap_or_default();
            Some(DeclaredField { name: field.optional("name")?, kind, format: Format::default() })
        };
        Ok(Self {
            fields: step.all("fields/field").filter_map(declared).collect(),
            listed_first: step.flag("fields/select_unspecified"),
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        if planner.inputs()[MAIN].steps.is_empty() {
            let layout = made(self.fields.iter().map(DeclaredField::field));
            let plan = Plan::source(layout.clone(), move |_| Ok(NewRows::new(&layout).into_source()));
            return Ok(plan.with_remark("it gives rows only when a `mapping` step feeds it"));
        }
        let listed = planner.each(&self.fields, |planner, field| {
            planner.fields().find(&field.name).map_err(|mut error| {
                error.message =
                    format!("the rows of `{}` have no such field", planner.inputs()[MAIN].steps.join("`, `"));
                error
            })
        })?;
        let mut layout = planner.carried();
        if self.listed_first {
            let mut fields: Vec<_> = layout.0.into_iter().enumerate().collect();
            fields.sort_by_cached_key(|(index, output)| {
                (listed.iter().position(|to| to == index).unwrap_or(usize::MAX), output.field.name.clone())
            });
            layout = Layout(fields.into_iter().map(|(_, output)| output).collect());
        }
        Ok(passing_on(layout))
    }
}
