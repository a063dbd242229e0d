//! Steps that read several inputs side by side.

use crate::{Batch, Output, Result};

/// What a merging step needs in order to go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// The next batch of this input.
    Input(usize),
    /// Only another call: it has emitted a batch's worth of rows, and has more.
    Call,
    /// Another call in a while: it waits for something outside the run, and its thread does other work meanwhile.
    Later,
    /// Nothing, for it has finished.
    Done,
}

/// Reads several inputs side by side, asking for whichever it needs next.
///
/// ```
/// # use samovar_plugin_api::prelude::*;
/// #[derive(Serialize, Deserialize, JsonSchema)]
/// struct Config {}
///
/// impl Step for Config {
///     const TYPE: &'static str = "then";
/// #   const CATEGORY: Category = Category::Utility;
///     const INPUTS: &'static [&'static str] = &["then"];
///
///     fn examples() -> Vec<Example> {
///         let example = Example::new("Chains two lists.", "").given("tea\nAssam").given_to("then", "tea\nSencha");
///         vec![example.gives("tea\nAssam\nSencha")]
///     }
///
///     fn plan(self, planner: &mut Planner) -> Result<Plan> {
///         let teas = vec![planner.input_from(0, "tea")?, planner.input_from(1, "tea")?];
///         let mut layout = Layout::default();
///         let tea = layout.output("tea");
///         Ok(Plan::merging(layout, move |_| Ok(Chain { teas, tea, input: 0, waiting: None })))
///     }
/// }
///
/// struct Chain {
///     teas: Vec<In<str>>,
///     tea: Out<str>,
///     input: usize,
///     waiting: Option<Batch>,
/// }
///
/// impl Merging for Chain {
///     fn advance(&mut self, out: &mut Output) -> Result<Need> {
///         if let Some(batch) = self.waiting.take() {
///             out.emit(Rows::new(batch.len).with_values(&self.tea, self.teas[self.input].values(&batch)?.iter()));
///         }
///         Ok(if self.input < self.teas.len() { Need::Input(self.input) } else { Need::Done })
///     }
///
///     fn receive(&mut self, _: usize, batch: Option<Batch>) -> Result<()> {
///         self.input += usize::from(batch.is_none());
///         self.waiting = batch;
///         Ok(())
///     }
/// }
/// # samovar_plugin_api::testing::check_examples::<Config>();
/// ```
pub trait Merging: Send + 'static {
    /// Emits what it can, as [`Rows::new`](crate::Rows::new), and says what it needs next.
    fn advance(&mut self, out: &mut Output) -> Result<Need>;

    /// Takes the batch that it asked for, or `None` at the end of that input.
    fn receive(&mut self, input: usize, batch: Option<Batch>) -> Result<()>;
}
