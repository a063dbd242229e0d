//! Steps that need all of their input, such as aggregates and sorts.

use crate::{Batch, Output, Result, Source};

/// Needs all of its input before it gives a row. Each thread absorbs batches, in any order, into a partial state.
///
/// ```
/// # use samovar_plugin_api::prelude::*;
/// #[derive(Serialize, Deserialize, JsonSchema)]
/// struct Config {}
///
/// impl Step for Config {
///     const TYPE: &'static str = "latest";
/// #   const CATEGORY: Category = Category::Utility;
///
///     fn examples() -> Vec<Example> {
///         let example = Example::new("Finds the last day.", "").given("at: Date yyyy-MM-dd\n2024-03-01\n2024-02-29");
///         vec![example.gives("latest\n2024-03-01")]
///     }
///
///     fn plan(self, planner: &mut Planner) -> Result<Plan> {
///         let at = planner.input::<Date>("at")?;
///         let mut layout = Layout::default();
///         let latest = layout.output_with("latest", at.field().format.clone());
///         Ok(Plan::global(layout.clone(), move |_| Ok(Latest { at, latest, layout })))
///     }
/// }
///
/// struct Latest {
///     at: In<Date>,
///     latest: Out<Date>,
///     layout: Layout,
/// }
///
/// impl Global for Latest {
///     /// What one thread has gathered so far.
///     type Partial = Option<Date>;
///     type Merged = FinishedRows;
///
///     fn partial(&self) -> Option<Date> {
///         None
///     }
///
///     fn absorb(&self, latest: &mut Option<Date>, batch: &Batch, _: &mut Output) -> Result<()> {
///         *latest = self.at.values(batch)?.iter().fold(*latest, Option::max);
///         Ok(())
///     }
///
///     fn merge(&self, partials: Vec<Option<Date>>) -> Result<FinishedRows> {
///         let mut rows = NewRows::new(&self.layout);
///         rows.push().set(&self.latest, partials.into_iter().flatten().max());
///         Ok(rows.into_source())
///     }
/// }
/// # samovar_plugin_api::testing::check_examples::<Config>();
/// ```
pub trait Global: Send + Sync + 'static {
    type Partial: Send;
    /// What gives the output rows.
    type Merged: Source;

    /// The state of a thread that has seen no row.
    fn partial(&self) -> Self::Partial;

    /// Takes in a batch. It can reject rows, but not emit any.
    fn absorb(&self, partial: &mut Self::Partial, batch: &Batch, out: &mut Output) -> Result<()>;

    /// Joins the partial states, of which there are none if no row came. The result must not depend on how the batches
    /// were shared among them.
    fn merge(&self, partials: Vec<Self::Partial>) -> Result<Self::Merged>;
}
