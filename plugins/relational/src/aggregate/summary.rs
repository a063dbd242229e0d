//! The options that both kinds of grouping have.

use samovar_plugin_api::Result;
use samovar_plugin_api::kettle::Element;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Aggregate, Function};
use crate::key::Key;

/// What makes a group, and what is wanted of it.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Summary {
    /// The key fields. With none, all rows are one group.
    #[serde(default)]
    #[schemars(extend("format" = "field"))]
    pub by: Vec<String>,
    /// What to work out for each group.
    #[serde(default)]
    pub aggregates: Vec<Aggregate>,
    /// If no row comes, give one group with counts of 0 and nulls.
    #[serde(default)]
    pub row_if_empty: bool,
}

impl Summary {
    /// Group by and Memory group by differ in the function that `COUNT_DISTINCT` stands for.
    pub fn from_kettle(step: &Element, distinct: Function) -> Result<Self> {
        let aggregates = Aggregate::from_kettle(step, distinct)?;
        // Old files lack the flag, and give a row if they count something.
        let row_if_empty =
            step.flag_or("give_back_row", aggregates.iter().any(|aggregate| aggregate.function.counts()));
        Ok(Self { by: Key::kettle_group(step)?, aggregates, row_if_empty })
    }
}
