//! Merge rows (diff).

use std::cmp::Ordering;

use samovar_plugin_api::arrow::array::ArrayRef;
use samovar_plugin_api::kettle::{Element, Wiring};
use samovar_plugin_api::{
    Batch, Category, Example, Field, MainInput, Merging, Need, Output, Plan, Planner, Result, Step, Type,
};
use samovar_toolkit::keys::Keys;
use samovar_toolkit::values::Value;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::batches::Picks;
use crate::key::{Key, read_all};
use crate::merging::{ROWS, Side, common_layout, hunger, interleaved};

const REFERENCE: usize = 1;
const COMPARE: usize = 2;

/// Finds what has changed from the rows of `reference` to those of `compare`. Both have the same fields, and are sorted on
/// the keys.
///
/// A new field says `identical`, `changed` or `new` on a row of `compare`, and `deleted` on a row of `reference`. Rows with
/// the same key pair off one by one. The keys must rise, or go as the sort before `reference` had them go, and the run
/// fails if they do not.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct MergeRows {
    /// The fields that say which row it is, the most significant first.
    #[schemars(extend("format" = "field:reference"))]
    keys: Vec<String>,
    /// The fields in which a difference is a change. Without it, all are.
    #[serde(default)]
    #[schemars(extend("format" = "field:reference"))]
    values: Option<Vec<String>>,
    /// The name of the new field.
    flag: String,
}

impl Step for MergeRows {
    const TYPE: &'static str = "merge-rows";
    const CATEGORY: Category = Category::Lookup;
    const KETTLE: &'static [&'static str] = &["MergeRows"];
    const MAIN_INPUT: MainInput = MainInput::None;
    const INPUTS: &'static [&'static str] = &["reference", "compare"];

    fn examples() -> Vec<Example> {
        vec![
            Example::new("Compare two price lists.", "keys = [\"item\"]\nflag = \"change\"")
                .given_to("reference", "item|price\napple|1\nfig|3\npear|2")
                .given_to("compare", "item|price\nfig|4\npear|2\nplum|5")
                .gives("item|price|change\napple|1|deleted\nfig|4|changed\npear|2|identical\nplum|5|new"),
        ]
    }

    fn from_kettle(step: &Element, wiring: &mut Wiring) -> Result<Self> {
        wiring.input("reference", step.text("reference"));
        wiring.input("compare", step.text("compare"));
        let names = |path| step.all(path).map(|name| name.text.clone()).collect();
        Ok(Self { keys: names("keys/key"), values: Some(names("values/value")), flag: step.required("flag_field")? })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let mut layout = common_layout(planner, REFERENCE..COMPARE + 1)?;
        let values = match &self.values {
            Some(names) => planner.each(names, |planner, name| planner.read_from(REFERENCE, name)),
            None => Ok(read_all(planner, REFERENCE)),
        };
        let values = Key::new(planner.note(values).unwrap_or_default());
        let sides = Side::plan_by_position(planner, REFERENCE..COMPARE + 1, &self.keys, &[])?;
        let flag = layout.make(Field::new(self.flag, Type::String));
        let words = Value::column(Type::String, WORDS.map(|word| Value::String(word.into())));
        let spread = Side::spread(&sides);
        let plan = Plan::merging(layout, move |start| {
            let fields = (0..flag).filter(|field| start.wants(*field)).collect();
            Ok(Comparing { sides, values, compared: Default::default(), fields, flag, words })
        });
        Ok(plan.spreading(spread))
    }
}

#[derive(Clone, Copy)]
enum Flag {
    Identical,
    Changed,
    New,
    Deleted,
}

const WORDS: [&str; 4] = ["identical", "changed", "new", "deleted"];

struct Comparing {
    sides: Vec<Side>,
    values: Key,
    /// The values of each side's batch.
    compared: [Keys; 2],
    fields: Vec<usize>,
    flag: usize,
    words: ArrayRef,
}

impl Merging for Comparing {
    fn advance(&mut self, out: &mut Output) -> Result<Need> {
        if let Some(need) = hunger(&mut self.sides)? {
            return Ok(need);
        }
        let (mut picks, mut flags) = (Vec::with_capacity(ROWS), Vec::with_capacity(ROWS));
        while let [old, new] = &mut self.sides[..]
            && (picks.len() < ROWS && !old.is_hungry() && !new.is_hungry())
        {
            let order = match (old.has_row(), new.has_row()) {
                (true, true) => old.order(new),
                (true, false) => Ordering::Less,
                (false, true) => Ordering::Greater,
                (false, false) => break,
            };
            flags.push(match order {
                Ordering::Less => Flag::Deleted,
                Ordering::Greater => Flag::New,
                Ordering::Equal if self.compared[0].get(old.row) == self.compared[1].get(new.row) => Flag::Identical,
                Ordering::Equal => Flag::Changed,
            } as u32);
            picks.push(if order.is_lt() { (0, old.row) } else { (1, new.row) });
            old.row += usize::from(order.is_le());
            new.row += usize::from(order.is_ge());
        }
        if picks.is_empty() {
            return Ok(Need::Done);
        }
        out.emit(
            interleaved(&self.sides, &self.fields, &mut picks)?.with(self.flag, Picks::new(flags).of(&self.words)?),
        );
        Ok(Need::Call)
    }

    fn receive(&mut self, input: usize, batch: Option<Batch>) -> Result<()> {
        if let Some(batch) = &batch {
            self.compared[input - REFERENCE] = self.values.format.keys(&self.values.arrays(batch)?, batch.len)?;
        }
        self.sides[input - REFERENCE].receive(batch)
    }
}
