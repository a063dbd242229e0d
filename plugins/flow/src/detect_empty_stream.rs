//! Notices that no row came.

use samovar_plugin_api::arrow::array::new_null_array;
use samovar_plugin_api::prelude::*;
use samovar_plugin_api::{MAIN, Origin, Type};

use crate::whole_rows::made;

/// Gives one row of nulls if no row comes, and otherwise nothing.
///
/// The row has the fields of the input, so a step can read both this step and its input, and always get a row.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct DetectEmptyStream {}

impl Step for DetectEmptyStream {
    const TYPE: &'static str = "detect-empty-stream";
    const CATEGORY: Category = Category::Flow;
    const KETTLE: &'static [&'static str] = &["DetectEmptyStream"];

    fn examples() -> Vec<Example> {
        vec![
            Example::new("No row gives a row.", "").given("tea|grams: Integer").gives("tea|grams\n|"),
            Example::new("Any row gives none.", "").given("tea\nAssam").gives("tea"),
        ]
    }

    fn from_kettle(_: &Element, _: &mut Wiring) -> Result<Self> {
        Ok(Self {})
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let mut layout = made(planner.fields().iter().cloned());
        // Lazy columns stay so, or the rows that this one meets would lose the text of their file.
        planner.inputs()[MAIN].lazy.iter().for_each(|index| layout.0[*index].origin = Origin::Lazy);
        let kinds = layout.iter().map(|to| if to.origin == Origin::Lazy { Type::String } else { to.field.kind });
        let nulls =
            Rows { columns: kinds.map(|kind| Some(new_null_array(&kind.storage(), 1))).collect(), ..Rows::new(1) };
        Ok(Plan::ordered(layout, |_| Ok((Watch, Some(nulls)))))
    }
}

struct Watch;

impl Ordered for Watch {
    /// The row of nulls, until another comes.
    type State = Option<Rows>;
    type Prepared = ();

    fn prepare(&self, _: &Batch) -> Result<()> {
        Ok(())
    }

    fn process(&self, nulls: &mut Option<Rows>, _: &Batch, (): (), _: &mut Output) -> Result<()> {
        *nulls = None;
        Ok(())
    }

    fn finish(&self, nulls: &mut Option<Rows>, out: &mut Output) -> Result<()> {
        out.rows.extend(nulls.take());
        Ok(())
    }
}
