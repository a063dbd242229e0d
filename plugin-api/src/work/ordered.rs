//! Steps that take their rows in order: those with state, and writers.

use crate::{Batch, Output, Result};

/// Takes one batch at a time, in input order, after a share of the work that all cores do. Writers are of this kind:
/// they encode in `prepare` and write in `process`.
///
/// # A step with state
///
/// ```
/// # use samovar_plugin_api::prelude::*;
/// #[derive(Serialize, Deserialize, JsonSchema)]
/// struct Config {}
///
/// impl Step for Config {
///     const TYPE: &'static str = "balance";
/// #   const CATEGORY: Category = Category::Utility;
///
///     fn examples() -> Vec<Example> {
///         let example = Example::new("Adds up.", "").given("amount: Integer\n5\n-2");
///         vec![example.gives("amount|balance\n5|5\n-2|3")]
///     }
///
///     fn plan(self, planner: &mut Planner) -> Result<Plan> {
///         let amount = planner.input("amount")?;
///         let mut layout = planner.carried();
///         let balance = Balance { amount, balance: layout.output("balance"), layout: layout.clone() };
///         Ok(Plan::ordered(layout, |_| Ok((balance, 0))))
///     }
/// }
///
/// struct Balance {
///     amount: In<i64>,
///     balance: Out<i64>,
///     layout: Layout,
/// }
///
/// impl Ordered for Balance {
///     type State = i64;
///     type Prepared = ();
///
///     fn prepare(&self, _: &Batch) -> Result<()> {
///         Ok(())
///     }
///
///     fn process(&self, total: &mut i64, batch: &Batch, (): (), out: &mut Output) -> Result<()> {
///         batch.map_rows(&self.layout, out, |row| {
///             let sum = total.checked_add(row.require(&self.amount)?);
///             *total = sum.ok_or_else(|| row.error(&self.amount, "the balance is too large"))?;
///             row.set(&self.balance, *total);
///             Ok(())
///         });
///         Ok(())
///     }
/// }
/// # samovar_plugin_api::testing::check_examples::<Config>();
/// ```
///
/// # A writer
///
/// ```
/// # use samovar_plugin_api::prelude::*;
/// #[derive(Serialize, Deserialize, JsonSchema)]
/// struct Config {
///     path: Template,
/// }
///
/// impl Step for Config {
///     const TYPE: &'static str = "lines-output";
/// #   const CATEGORY: Category = Category::Utility;
///
///     fn examples() -> Vec<Example> {
///         let example = Example::new("Writes a list.", "path = 'teas.txt'").given("line\nAssam\nSencha");
///         vec![example.writes("teas.txt", "Assam\nSencha\n")]
///     }
///
///     fn plan(self, planner: &mut Planner) -> Result<Plan> {
///         let (path, lines) = (planner.path(&self.path)?, Lines(planner.input("line")?));
///         let start = move |start: Start| Ok((lines, StagedFile::create(&*start.host, &path)?));
///         Ok(Plan::ordered(planner.carried(), start).with_hosted_effects())
///     }
/// }
///
/// struct Lines(In<str>);
///
/// impl Ordered for Lines {
///     type State = StagedFile;
///     type Prepared = String;
///
///     fn prepare(&self, batch: &Batch) -> Result<String> {
///         Ok(self.0.values(batch)?.iter().flat_map(|line| [line.unwrap_or(""), "\n"]).collect())
///     }
///
///     fn process(&self, file: &mut StagedFile, _: &Batch, text: String, out: &mut Output) -> Result<()> {
///         out.emit(Rows::same());
///         file.write(text)
///     }
/// }
/// # samovar_plugin_api::testing::check_examples::<Config>();
/// ```
pub trait Ordered: Send + Sync + 'static {
    /// What lasts from one batch to the next.
    type State: Send;
    /// What `prepare` hands to `process`.
    type Prepared: Send + 'static;

    /// The share that needs no state. It runs on any thread, in any order.
    fn prepare(&self, batch: &Batch) -> Result<Self::Prepared>;

    /// The share that needs the state. It runs for one batch at a time, in order.
    fn process(&self, state: &mut Self::State, batch: &Batch, prepared: Self::Prepared, out: &mut Output)
    -> Result<()>;

    /// Runs after the last batch, also if there was none. It can emit [`Rows::new`](crate::Rows::new).
    fn finish(&self, _state: &mut Self::State, _out: &mut Output) -> Result<()> {
        Ok(())
    }

    /// Makes the step's own effects final, once every step has finished. The host does this for staged files and for
    /// its database sessions.
    fn commit(&self, _state: &mut Self::State) -> Result<()> {
        Ok(())
    }

    /// Undoes the step's own effects after a failure.
    fn abort(&self, _state: &mut Self::State) {}
}
