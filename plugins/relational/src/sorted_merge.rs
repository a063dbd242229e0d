//! Sorted merge.

use samovar_plugin_api::kettle::{Element, Wiring};
use samovar_plugin_api::{Batch, Category, Example, MainInput, Merging, Need, Output, Plan, Planner, Result, Step};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::merging::{ROWS, Side, common_layout, hops, hunger, interleaved, least};

/// Makes one sorted stream of the inputs in `from`, which have the same fields and are each sorted.
///
/// The run fails if an input is out of order. Rows with equal keys come in the order of their inputs.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct SortedMerge {
    /// The fields that the inputs are sorted by, the most significant first.
    by: Vec<MergeKey>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct MergeKey {
    /// The name of the field in the first input.
    #[schemars(extend("format" = "field"))]
    field: String,
    /// The greatest value comes first. It also does if a sort before the first input had it so.
    #[serde(default)]
    #[schemars(extend("x-everyday" = true))]
    descending: bool,
}

impl Step for SortedMerge {
    const TYPE: &'static str = "sorted-merge";
    const CATEGORY: Category = Category::Transform;
    const KETTLE: &'static [&'static str] = &["SortedMerge"];
    const MAIN_INPUT: MainInput = MainInput::Separate;

    fn examples() -> Vec<Example> {
        vec![
            Example::new("Interleave two logs.", r#"by = [{ field = "at" }]"#)
                .given("at|event\n09:00|open\n17:00|close")
                .given("at|event\n12:30|sale")
                .gives("at|event\n09:00|open\n12:30|sale\n17:00|close"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let key = |key: &Element| Ok(MergeKey { field: key.required("name")?, descending: !key.flag("ascending") });
        Ok(Self { by: step.each("fields/field", key)? })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let (names, descending): (Vec<_>, Vec<_>) = self.by.into_iter().map(|key| (key.field, key.descending)).unzip();
        let mut layout = common_layout(planner, hops(planner))?;
        let sides = Side::plan_by_position(planner, hops(planner), &names, &descending)?;
        for (name, descending) in names.iter().zip(descending) {
            if let Some(index) = layout.position(name) {
                layout.0[index].field.marks.descending |= descending;
            }
        }
        let fields = 0..layout.len();
        let spread = Side::spread(&sides);
        let plan = Plan::merging(layout, |start| {
            Ok(Interleaving { sides, fields: fields.filter(|field| start.wants(*field)).collect() })
        });
        Ok(plan.spreading(spread))
    }
}

struct Interleaving {
    sides: Vec<Side>,
    fields: Vec<usize>,
}

impl Merging for Interleaving {
    fn advance(&mut self, out: &mut Output) -> Result<Need> {
        if let Some(need) = hunger(&mut self.sides)? {
            return Ok(need);
        }
        let mut picks = Vec::with_capacity(ROWS);
        while let Some(index) = least(&self.sides) {
            let side = &mut self.sides[index];
            picks.push((index, side.row));
            side.row += 1;
            if !side.has_row() || picks.len() == ROWS {
                out.emit(interleaved(&self.sides, &self.fields, &mut picks)?);
                return Ok(Need::Call);
            }
        }
        Ok(Need::Done)
    }

    fn receive(&mut self, input: usize, batch: Option<Batch>) -> Result<()> {
        self.sides[input - 1].receive(batch)
    }
}
