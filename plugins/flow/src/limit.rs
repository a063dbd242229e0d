//! Keeps the first rows.

use samovar_plugin_api::prelude::*;

use crate::sample_rows::keeping;

/// Keeps the first rows, and then stops the steps before it.
///
/// The rest of a large file is not read, so a fault far into it goes unnoticed. Steps that write something, or that
/// feed another branch, still get all their rows.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Limit {
    /// How many rows it keeps.
    rows: Setting<u64>,
    /// How many rows it drops before those.
    #[serde(default)]
    skip: Setting<u64>,
}

impl Step for Limit {
    const TYPE: &'static str = "limit";
    const CATEGORY: Category = Category::Flow;

    fn examples() -> Vec<Example> {
        let teas = "tea\nAssam\nSencha\nKeemun";
        vec![
            Example::new("Keeps the first two rows.", "rows = 2").given(teas).gives("tea\nAssam\nSencha"),
            Example::new("Keeps the second row.", "skip = 1\nrows = 1").given(teas).gives("tea\nSencha"),
        ]
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let (rows, skip) = Error::both(planner.value("rows", &self.rows), planner.value("skip", &self.skip))?;
        let kept = skip..skip.saturating_add(rows);
        Ok(keeping(planner.carried(), vec![kept], None))
    }
}
