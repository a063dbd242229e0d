//! Merge join.

use samovar_plugin_api::kettle::{Element, Wiring};
use samovar_plugin_api::{Category, Error, Example, Layout, MainInput, Plan, Planner, Result, Step};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::merging::{Joined, Joining, Side};

const LEFT: usize = 1;
const RIGHT: usize = 2;

/// Joins two inputs that are sorted on their keys. A row has the fields of `left`, then those of `right`.
///
/// The keys must rise, or go as the sort before `left` had them go, and the run fails if they do not. Null matches null.
/// Within a key, each left row meets each right row. For rows in any order, use `join`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct MergeJoin {
    /// The fields that must be equal, the most significant first.
    keys: Vec<JoinKey>,
    /// Which rows without a match are kept, with nulls for the other side.
    #[serde(default)]
    join: Join,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct JoinKey {
    /// The field of the left rows.
    #[schemars(extend("format" = "field:left"))]
    left: String,
    /// The field of the right rows.
    #[schemars(extend("format" = "field:right"))]
    right: String,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Join {
    /// None.
    #[default]
    Inner,
    /// Those of the left input.
    Left,
    /// Those of the right input.
    Right,
    /// Those of both.
    Full,
}

impl Step for MergeJoin {
    const TYPE: &'static str = "merge-join";
    const CATEGORY: Category = Category::Lookup;
    const KETTLE: &'static [&'static str] = &["MergeJoin"];
    const MAIN_INPUT: MainInput = MainInput::None;
    const INPUTS: &'static [&'static str] = &["left", "right"];

    fn examples() -> Vec<Example> {
        vec![
            Example::new(
                "Add prices to orders, keeping orders that have none.",
                "keys = [{ left = \"item\", right = \"fruit\" }]\njoin = \"left\"",
            )
            .given_to("left", "item|count\napple|1\nfig|3")
            .given_to("right", "fruit|price\nfig|2.00\npear|1.00")
            .gives("item|count|fruit|price\napple|1||\nfig|3|fig|2.00"),
        ]
    }

    fn from_kettle(step: &Element, wiring: &mut Wiring) -> Result<Self> {
        wiring.input("left", step.text("step1"));
        wiring.input("right", step.text("step2"));
        if step.all("keys_1/key").count() != step.all("keys_2/key").count() {
            return Err(Error::new("the two inputs have different counts of key fields"));
        }
        let pairs = step.all("keys_1/key").zip(step.all("keys_2/key"));
        let keys = pairs.map(|(left, right)| JoinKey { left: left.text.clone(), right: right.text.clone() }).collect();
        let codes = [
            ("INNER", Join::Inner),
            ("LEFT OUTER", Join::Left),
            ("RIGHT OUTER", Join::Right),
            ("FULL OUTER", Join::Full),
        ];
        Ok(Self { keys, join: step.choice("join_type", &codes)?.unwrap_or_default() })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let (left, right) = self.keys.into_iter().map(|key| (key.left, key.right)).unzip();
        let sides = Side::plan(planner, &[(LEFT, left), (RIGHT, right)], &[])?;
        let (mut layout, mut joined, spread) = (Layout::default(), Vec::new(), Side::spread(&sides));
        for (side, kept) in sides.into_iter().zip([Join::Left, Join::Right]) {
            joined.push(Joined::new(planner, side, self.join == kept || self.join == Join::Full, &mut layout));
        }
        let plan = Plan::merging(layout, |start| Ok(Joining::new(joined, &start.host, |field| start.wants(field))));
        Ok(plan.spreading(spread))
    }
}
