//! Steps that treat each row by itself.

use crate::{Batch, Output, Result};

/// Treats each row by itself, on all cores and in any order. Any closure of this shape is one.
///
/// [`each_row`](crate::Plan::each_row) plans one from a function on a row, and
/// [`each_batch`](crate::Plan::each_batch) from a function on columns, as here. A step that must first open something,
/// or read a side input, uses [`row_wise`](crate::Plan::row_wise).
///
/// ```
/// # use samovar_plugin_api::prelude::*;
/// #[derive(Serialize, Deserialize, JsonSchema)]
/// struct Config {}
///
/// impl Step for Config {
///     const TYPE: &'static str = "fahrenheit";
/// #   const CATEGORY: Category = Category::Utility;
///
///     fn examples() -> Vec<Example> {
///         let example = Example::new("Converts.", "").given("celsius: Number\n100");
///         vec![example.gives("celsius|fahrenheit\n100.0|212.0")]
///     }
///
///     fn plan(self, planner: &mut Planner) -> Result<Plan> {
///         let celsius = planner.input::<f64>("celsius")?;
///         let mut layout = planner.carried();
///         let fahrenheit = layout.output::<f64>("fahrenheit");
///         Ok(Plan::each_batch(layout, move |batch, out| {
///             let converted = celsius.values(batch)?.iter().map(|degrees| Some(degrees? * 1.8 + 32.0));
///             out.emit(Rows::same().with_values(&fahrenheit, converted));
///             Ok(())
///         }))
///     }
/// }
/// # samovar_plugin_api::testing::check_examples::<Config>();
/// ```
pub trait RowWise: Send + Sync + 'static {
    /// Emits the rows that a batch gives.
    fn process(&self, batch: &Batch, out: &mut Output) -> Result<()>;
}

impl<F: Fn(&Batch, &mut Output) -> Result<()> + Send + Sync + 'static> RowWise for F {
    fn process(&self, batch: &Batch, out: &mut Output) -> Result<()> {
        self(batch, out)
    }
}
