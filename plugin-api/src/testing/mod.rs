//! Tests a step of any kind on rows that are given as text, with no engine and no shared library.
//!
//! It needs the feature `testing`, so name this crate under `[dev-dependencies]` too, with `features = ["testing"]`.
//!
//! ```
//! # use samovar_plugin_api::prelude::*;
//! # #[derive(Serialize, Deserialize, JsonSchema)]
//! # struct SquareRoot { field: String }
//! # impl Step for SquareRoot {
//! #     const TYPE: &'static str = "square-root";
//! #     const CATEGORY: Category = Category::Transform;
//! #     fn examples() -> Vec<Example> {
//! #         vec![Example::new("Takes a root.", "field = 'n'").given("n: Number\n4").gives("n|root\n4.0|2.0")]
//! #     }
//! #     fn plan(self, planner: &mut Planner) -> Result<Plan> {
//! #         let number = planner.input::<f64>(&self.field)?;
//! #         let mut layout = planner.carried();
//! #         let root = layout.output::<f64>("root");
//! #         Ok(Plan::each_row(layout, move |row| match row.get(&number) {
//! #             Some(value) if value < 0.0 => Err(row.error(&number, "it is negative")),
//! #             value => Ok(row.set(&root, value.map(f64::sqrt))),
//! #         }))
//! #     }
//! # }
//! use samovar_plugin_api::testing::{StepTest, check_examples};
//!
//! check_examples::<SquareRoot>();
//!
//! StepTest::new::<SquareRoot>("field = 'area'")
//!     .given(
//!         "room   | area: Integer
//!          hall   | 9
//!          cellar | -1
//!          attic  |",
//!     )
//!     .run()
//!     .gives(
//!         "room   | area | root
//!          hall   | 9    | 3.0
//!          attic  |      |",
//!     )
//!     .rejects(&[(2, "it is negative")]);
//!
//! StepTest::new::<SquareRoot>("field = 'room'").given("room\nhall").run().fails_with("needs Number or Integer");
//! ```
//!
//! # Rows as text
//!
//! The first line names the fields, and `|` parts the values. An empty value is null. An input field that is no String
//! is written `name: Type`, and may be followed by a mask. Values are spelt as Samovar writes them:
//!
//! | type | with no mask | masks that work here |
//! | --- | --- | --- |
//! | Integer | `42` | those of `#`, `0`, `,` and `.`, such as `#,##0.00` |
//! | Number, BigNumber | `4.0`, `0.25` | the same |
//! | Boolean | `Y`, `N` | |
//! | Date | `2024/02/29 13:05:00.000` | those of `yyyy`, `MM`, `dd`, `HH`, `mm`, `ss` and `SSS`, in UTC |
//! | Timestamp | `2024/02/29 13:05:00.000000000` | the same, and nine `S` |
//! | String, Binary | the text | |
//!
//! A test runs on one thread and has no database. `samovar plugin check` runs a library's examples in the engine
//! itself, with every mask and on several threads. Only there can a list of tables be shortened to a list of texts.

mod driver;
mod host;
mod outcome;
mod spelling;

#[cfg(test)]
mod tests;

use std::sync::Arc;

use serde_json::Value;

pub use self::host::TestHost;
pub use self::outcome::Outcome;
use crate::step::{Declared, dedent};
use crate::{Error, Example, Result, Split, Step, StepType};

/// Runs each of a step's [`examples`](Step::examples), with its rows in one batch and then one at a time.
///
/// # Panics
///
/// If there is no example, or one does not give what it shows.
#[track_caller]
pub fn check_examples<S: Step>() {
    let examples = S::examples();
    assert!(!examples.is_empty(), "`{}` has no example", S::TYPE);
    for example in examples {
        for (batch_rows, how) in [(Split::ROWS as usize, ""), (1, " when each row is a batch")] {
            let test = StepTest::of(Arc::new(Declared::<S>::new()), example.clone()).in_batches_of(batch_rows);
            if let Err(fault) = test.run().shows(&example) {
                panic!("the example {:?} of `{}` does not hold{how}: {fault}", example.about, S::TYPE);
            }
        }
    }
}

/// A step, its options and what it is given.
#[must_use = "a test does nothing until it is run"]
pub struct StepTest {
    step: Arc<dyn StepType>,
    given: Example,
    variables: Vec<(String, String)>,
    batch_rows: usize,
}

impl StepTest {
    /// A test of the step `S`, whose options are `config`, in TOML.
    pub fn new<S: Step>(config: &str) -> Self {
        Self::of(Arc::new(Declared::<S>::new()), Example::new("", config))
    }

    /// A test of any step, such as a loaded one, with the options, rows and files that `example` gives it.
    pub fn of(step: Arc<dyn StepType>, example: Example) -> Self {
        Self { step, given: example, variables: Vec::new(), batch_rows: Split::ROWS as usize }
    }

    /// The rows of the main input. A step that takes its hops separately gets an input for each call.
    pub fn given(self, rows: &str) -> Self {
        self.given_to("from", rows)
    }

    /// The rows of a named input.
    pub fn given_to(self, input: &str, rows: &str) -> Self {
        Self { given: self.given.given_to(input, rows), ..self }
    }

    /// A file in the folder from which the step's paths start.
    pub fn given_file(self, name: &str, content: &str) -> Self {
        Self { given: self.given.given_file(name, content), ..self }
    }

    /// The value of `${name}`.
    pub fn given_variable(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Cuts the inputs into batches of this many rows, which must not change the result.
    pub fn in_batches_of(self, rows: usize) -> Self {
        Self { batch_rows: rows.max(1), ..self }
    }

    /// Plans the step and runs it, as in a pipeline that takes all of its outputs, the error output too.
    ///
    /// # Panics
    ///
    /// If no temporary folder can be made.
    pub fn run(self) -> Outcome {
        let host = Arc::new(host::TestHost::new(&self.given.files, self.variables.clone()));
        let ran = driver::run(&self, &host);
        Outcome::new(ran, host)
    }

    /// The options as JSON. A misspelt one would otherwise pass for one that is left out.
    fn config(&self) -> Result<Value> {
        let document: toml_edit::DocumentMut = dedent(&self.given.config).parse().map_err(Error::new)?;
        let config = crate::toml::table_to_json(document.as_table());
        let schema = self.step.schema()?;
        let is_open = ["oneOf", "anyOf", "allOf", "additionalProperties"].iter().any(|key| schema.get(key).is_some());
        let options = || schema["properties"].as_object().into_iter().flatten().map(|(key, _)| key.as_str());
        match config.keys().find(|key| !is_open && options().all(|option| option != *key)) {
            Some(key) => Err(Error::new(format!("there is no option `{key}`")).suggesting(key, "options", options())),
            None => Ok(config.into()),
        }
    }
}
