//! Reads the rows that the caller handed over.

use samovar_plugin_api::prelude::*;
use samovar_toolkit::declared::DeclaredField;

use crate::whole_rows::{emitted, made};

/// Gives the rows that the job or the executor handed to this run. They keep their own fields and types.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct RowsFromResult {
    /// The fields to plan with when there are no rows, as when the file is checked or run by itself.
    #[serde(default)]
    fields: Vec<DeclaredField>,
}

impl Step for RowsFromResult {
    const TYPE: &'static str = "rows-from-result";
    const CATEGORY: Category = Category::Flow;
    const KETTLE: &'static [&'static str] = &["RowsFromResult"];
    const MAIN_INPUT: MainInput = MainInput::None;

    fn examples() -> Vec<Example> {
        vec![Example::new("A file that is run by itself is handed no rows.", "fields = ['tea']").gives("tea")]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        Ok(Self { fields: step.each("fields/field", DeclaredField::from_kettle)? })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let rows = planner.host().handed()?.rows;
        let declared = rows.batch.len == 0 && !self.fields.is_empty();
        let layout = if declared { made(self.fields.iter().map(DeclaredField::field)) } else { made(rows.fields.0) };
        Ok(Plan::source(layout, |_| Ok(Handed(rows.batch))))
    }
}

struct Handed(Batch);

impl Source for Handed {
    fn split(&self, number: u64) -> Result<Option<Split>> {
        Ok(Split::of_rows(number, self.0.len as u64))
    }

    fn read(&self, split: Split, out: &mut Output) -> Result<()> {
        out.emit(emitted(self.0.slice(split.start as usize..split.end as usize)));
        Ok(())
    }
}
