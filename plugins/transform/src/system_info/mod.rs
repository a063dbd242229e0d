//! Facts about the run, the calendar and the machine as fields.

mod fact;
mod kettle;
mod machine;
mod period;

use samovar_plugin_api::kettle::{Element, Wiring};
use samovar_plugin_api::spread::Spread;
use samovar_plugin_api::{
    Batch, Category, Example, Field, Format, MAIN, MainInput, Output, Plan, Planner, Result, Rows, Step, Type,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::fact::Fact;
use self::period::Period;
use crate::generate_rows::generate;

/// Adds fields with the time, the bounds of periods such as last month, the run's arguments, and facts about the job and
/// the machine. With no step before it, it gives one row.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct SystemInfo {
    /// The new fields.
    fields: Vec<Info>,
}

/// A field and what it holds.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct Info {
    /// The name of the new field.
    name: String,
    /// What it holds.
    value: Fact,
    /// For `start` and `end`: the period that the run started in. By default it is the day.
    #[serde(default)]
    period: Option<Period>,
    /// For `start` and `end`: how many periods later. With -1, a `day` is yesterday.
    #[serde(default)]
    offset: Option<i16>,
    /// For `argument`: which one, from 1. By default it is the first.
    #[serde(default)]
    number: Option<std::num::NonZeroU16>,
}

impl Step for SystemInfo {
    const TYPE: &'static str = "system-info";
    const CATEGORY: Category = Category::Transform;
    const KETTLE: &'static [&'static str] = &["SystemInfo"];
    const MAIN_INPUT: MainInput = MainInput::Optional;

    fn examples() -> Vec<Example> {
        let config = r#"fields = [{ name = "shop", value = "argument", number = 1 }, { name = "handed", value = "previous-rows" }]"#;
        let example = Example::new("A run that no job has started, and that has no arguments.", config);
        vec![example.given("tea\nAssam").gives("tea|shop|handed\nAssam||0")]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        Ok(Self { fields: step.each("fields/field", kettle::info)? })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let constants = planner.each(self.fields.iter().enumerate(), |planner, (index, info)| {
            let (kind, value) =
                info.find(&**planner.host()).map_err(|error| error.with_key(format!("fields[{index}]")))?;
            let size = |size| (kind == Type::Integer).then_some(size);
            let format = Format { length: size(10), precision: size(0), ..Format::default() };
            Ok((Field::new(&info.name, kind).with_format(format), value))
        })?;
        let spread =
            if self.fields.iter().all(|info| info.value.is_in_variables()) { Spread::ByKind } else { Spread::Here };
        if planner.inputs()[MAIN].steps.is_empty() {
            return Ok(generate(1, constants).spreading(spread));
        }
        let mut layout = planner.carried();
        let made = constants.into_iter().zip(&self.fields);
        let mut made: Vec<_> = made
            .map(|((field, value), info)| (field.kind, layout.make(field), value, info.value == Fact::Clock))
            .collect();
        let plan = Plan::row_wise(layout, move |start| {
            made.retain(|(_, index, ..)| start.wants(*index));
            Ok(move |batch: &Batch, out: &mut Output| {
                let (mut rows, clock) = (Rows::same(), fact::clock());
                for (kind, index, value, is_clock) in &made {
                    rows.set(*index, if *is_clock { &clock } else { value }.repeat(*kind, batch.len));
                }
                out.emit(rows);
                Ok(())
            })
        });
        Ok(plan.spreading(spread))
    }
}
