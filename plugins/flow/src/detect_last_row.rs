//! Marks the last row.

use std::sync::Arc;

use samovar_plugin_api::arrow::array::BooleanArray;
use samovar_plugin_api::arrow::buffer::BooleanBuffer;
use samovar_plugin_api::prelude::*;
use samovar_plugin_api::{Field, MAIN, Type};

use crate::whole_rows::emitted;

/// Adds a Boolean field that is true in the last row, and false in all others.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct DetectLastRow {
    /// The name of the new field.
    into: Template,
}

impl Step for DetectLastRow {
    const TYPE: &'static str = "detect-last-row";
    const CATEGORY: Category = Category::Flow;
    const KETTLE: &'static [&'static str] = &["DetectLastRow"];

    fn examples() -> Vec<Example> {
        let example = Example::new("Marks the end of a list.", "into = 'is_last'").given("tea\nAssam\nSencha");
        vec![example.gives("tea|is_last\nAssam|N\nSencha|Y")]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        Ok(Self { into: step.required("resultfieldname")? })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let mut layout = planner.held(MAIN);
        let flag = layout.make(Field::new(planner.text(&self.into)?, Type::Boolean));
        Ok(Plan::merging(layout, move |_| Ok(OneBehind { flag, leaving: None, latest: None })))
    }
}

/// Lets a batch go once it knows whether another follows.
struct OneBehind {
    flag: usize,
    leaving: Option<Batch>,
    /// `Some(None)` at the end of the input.
    latest: Option<Option<Batch>>,
}

impl Merging for OneBehind {
    fn advance(&mut self, out: &mut Output) -> Result<Need> {
        let has_ended = matches!(self.latest, Some(None));
        if let Some(batch) = self.leaving.take() {
            let flags = BooleanBuffer::collect_bool(batch.len, |row| has_ended && row + 1 == batch.len);
            out.emit(emitted(batch).with(self.flag, Arc::new(BooleanArray::new(flags, None))));
        }
        Ok(if has_ended { Need::Done } else { Need::Input(MAIN) })
    }

    fn receive(&mut self, _: usize, batch: Option<Batch>) -> Result<()> {
        self.leaving = self.latest.replace(batch).flatten();
        Ok(())
    }
}
