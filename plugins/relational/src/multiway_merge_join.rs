//! Multiway merge join.

use samovar_plugin_api::kettle::{Element, Wiring};
use samovar_plugin_api::{Category, Error, Example, Layout, MainInput, Plan, Planner, Result, Step};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::merging::{Joined, Joining, Side, hops};

/// Joins the inputs in `from`, which are sorted on their keys. A row has the fields of each input in turn.
///
/// The keys must rise, or go as the sort before the first input had them go, and the run fails if they do not. Null
/// matches null. A key gives every combination of its rows, in which those of the first input change fastest.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct MultiwayMergeJoin {
    /// The key of each input, in the order of `from`.
    keys: Vec<InputKey>,
    /// Which keys are kept.
    #[serde(default)]
    join: Join,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct InputKey {
    /// The fields of the key, the most significant first.
    fields: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Join {
    /// Those that every input has.
    #[default]
    Inner,
    /// All, with nulls for the inputs that lack them.
    Full,
}

impl Step for MultiwayMergeJoin {
    const TYPE: &'static str = "multiway-merge-join";
    const CATEGORY: Category = Category::Lookup;
    const KETTLE: &'static [&'static str] = &["MultiwayMergeJoin"];
    const MAIN_INPUT: MainInput = MainInput::Separate;

    fn examples() -> Vec<Example> {
        let config = r#"keys = [{ fields = ["part"] }, { fields = ["item"] }, { fields = ["code"] }]"#;
        vec![
            Example::new("Find the parts that have a price and a shelf.", config)
                .given("part\nbolt\nnut")
                .given("item|price\nbolt|0.40\nnut|0.10")
                .given("code|shelf\nnut|B2\nrivet|C1")
                .gives("part|item|price|code|shelf\nnut|nut|0.10|nut|B2"),
        ]
    }

    fn from_kettle(step: &Element, wiring: &mut Wiring) -> Result<Self> {
        let count = step.number("number_input")?.unwrap_or(0);
        for name in (0..count).map_while(|index: usize| step.text(&format!("step{index}"))) {
            wiring.input("from", Some(name));
        }
        let key = |key: &Element| InputKey { fields: key.text.split(',').map(|name| name.trim().to_owned()).collect() };
        let join = step.choice("join_type", &[("INNER", Join::Inner), ("FULL OUTER", Join::Full)])?;
        Ok(Self { keys: step.all("keys/key").take(count).map(key).collect(), join: join.unwrap_or_default() })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let (inputs, keys) = (hops(planner), self.keys.len());
        if inputs.len() != keys || keys == 0 {
            let error = Error::new(format!("there are {} inputs and {keys} keys", inputs.len()));
            return Err(error.with_key("keys").with_help("give one key for each step in `from`"));
        }
        let keys: Vec<_> = inputs.zip(self.keys.into_iter().map(|key| key.fields)).collect();
        let (sides, mut layout) = (Side::plan(planner, &keys, &[])?, Layout::default());
        let spread = Side::spread(&sides);
        let mut joined: Vec<_> =
            sides.into_iter().map(|side| Joined::new(planner, side, self.join == Join::Full, &mut layout)).collect();
        joined.reverse();
        let plan = Plan::merging(layout, |start| Ok(Joining::new(joined, &start.host, |field| start.wants(field))));
        Ok(plan.spreading(spread))
    }
}
