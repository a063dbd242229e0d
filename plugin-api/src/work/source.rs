//! Steps that make rows.

use crate::{Output, Result};

/// A piece of a source that one thread reads. What the three numbers after `number` mean is up to the source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Split {
    /// Its position among the source's splits, from 0.
    pub number: u64,
    /// Such as the index of a file.
    pub part: u64,
    pub start: u64,
    pub end: u64,
}

impl Split {
    /// Rows in a split that stays in a core's cache while it passes through the steps.
    pub const ROWS: u64 = 8192;

    /// The split `number` of `total` rows, if there is one: it holds the rows from `start` to before `end`.
    pub fn of_rows(number: u64, total: u64) -> Option<Self> {
        let start = number.checked_mul(Self::ROWS).filter(|start| *start < total)?;
        Some(Self { number, part: 0, start, end: total.min(start.saturating_add(Self::ROWS)) })
    }
}

/// Makes rows, on all cores. Its inputs, if it has any, are complete when it starts: see
/// [`Host::next_batch`](crate::Host::next_batch).
///
/// ```
/// # use samovar_plugin_api::prelude::*;
/// #[derive(Serialize, Deserialize, JsonSchema)]
/// struct Config {
///     rows: u64,
/// }
///
/// impl Step for Config {
///     const TYPE: &'static str = "squares";
/// #   const CATEGORY: Category = Category::Utility;
///     const MAIN_INPUT: MainInput = MainInput::None;
///
///     fn examples() -> Vec<Example> {
///         let example = Example::new("Makes three rows.", "rows = 3");
///         vec![example.gives("n|square\n0|0.0\n1|1.0\n2|4.0")]
///     }
///
///     fn plan(self, planner: &mut Planner) -> Result<Plan> {
///         let mut layout = Layout::default();
///         let (n, square) = (layout.output("n"), layout.output("square"));
///         let squares = Squares { total: self.rows, n, square, layout: layout.clone() };
///         Ok(Plan::source(layout, |_| Ok(squares)))
///     }
/// }
///
/// struct Squares {
///     total: u64,
///     n: Out<i64>,
///     square: Out<f64>,
///     layout: Layout,
/// }
///
/// impl Source for Squares {
///     fn split(&self, number: u64) -> Result<Option<Split>> {
///         Ok(Split::of_rows(number, self.total))
///     }
///
///     fn read(&self, split: Split, out: &mut Output) -> Result<()> {
///         let mut rows = NewRows::new(&self.layout);
///         for n in split.start..split.end {
///             rows.push().set(&self.n, n as i64).set(&self.square, (n as f64).powi(2));
///         }
///         out.emit(rows.finish());
///         Ok(())
///     }
/// }
/// # samovar_plugin_api::testing::check_examples::<Config>();
/// ```
pub trait Source: Send + Sync + 'static {
    /// The split `number`, or `None` past the last. It is asked for 0, 1, 2 and so on, by one thread at a time.
    /// How the rows are cut must not depend on the count of threads.
    fn split(&self, number: u64) -> Result<Option<Split>>;

    /// Emits the rows of a split. Every split that was handed out is read at once, by the thread that asked for it,
    /// so a read may wait for an earlier split's read.
    fn read(&self, split: Split, out: &mut Output) -> Result<()>;
}
