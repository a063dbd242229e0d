//! Rhai scripts, compiled to column operations with the interpreter behind them.
//!
//! A step says what it wants computed, and gets a [`Plan`](samovar_plugin_api::Plan):
//!
//! ```text
//! // A whole script. `Script` is also the config of the `script` step.
//! let script = Script::new("let total = price * quantity;");
//! let plan = script.compile(planner)?.into_plan().same_as("script", &script)?;
//!
//! // Expressions in turn, each seeing the fields that those before it made. Their errors name the field being made.
//! let mut formulas = Formulas::new(planner);
//! let a = formulas.field("order date")?;                  // any letter case; an input field or an earlier result
//! let source = format!("{} + {}", variable(&a.name), quote("!"));        // row["Order date"] + "!"
//! formulas.add(Formula::new("half", "price / 2").temporary())?;
//! formulas.add(Formula::new("label", source).of_type(Type::String).with_format(format))?;  // converted, if need be
//! formulas.add(Formula::new("price", "half * 3").replacing("price"))?;
//! let kind = formulas.type_of("half + 1")?;               // `None` if it is always null
//! let plan = formulas.compile()?.into_plan();
//!
//! // A condition. Null counts as false, and a row that fails is rejected and in neither list.
//! let condition = Condition::compile(planner, r#"STATUS == "Shipped""#)?;
//! let remark = condition.remark();
//! Plan::row_wise(planner.carried(), move |start| {
//!     let condition = condition.start(&start);
//!     Ok(move |batch: &Batch, out: &mut Output| {
//!         let matching: Vec<u32> = condition.select(batch, out)?;    // or `split`, for (true rows, false rows)
//!         out.emit(Rows::picked(matching));
//!         Ok(())
//!     })
//! }).with_remark(remark)
//! ```
//!
//! The operators, `to_string`, `param`, `skip`, `emit`, `print` and `reject` are the language's own; the rest is in `functions`.
//!
//! - Arithmetic and text `+` give null for a null, and interpolation gives nothing. Integers divide to an Integer.
//!   Overflow and division by zero fail the row, except that Numbers follow IEEE 754. BigNumber `/` keeps 16 digits.
//! - Comparisons never give null, and an empty text counts as null: `==` holds for two nulls; `<` and `<=` are false
//!   with a null on either side; `>` and `>=` put null first. `x ?? y` takes only a real null for null.
//! - `if`, `while`, `&&` and `||` fail the row on null, so a function that tests something should give false for null.

pub mod library;

mod callable;
mod code;
mod columns;
mod compile;
mod condition;
mod delivery;
mod formulas;
mod functions;
mod heap;
mod interpreter;
mod machine;
mod once;
mod operand;
mod operators;
mod program;
mod register;
mod rule;
mod running;
mod script;
mod source;
mod spelling;
#[cfg(test)]
mod tests;

pub use callable::Callable;
pub use condition::{Condition, Selector};
pub use formulas::{Formula, Formulas};
pub use functions::{Pattern, similarity};
pub use once::{check_syntax, evaluate};
pub use operand::{plain_text, variable_as, variable_under};
pub use program::Program;
pub use rule::Rule;
pub use script::{Script, ScriptOutput};
pub use spelling::{is_identifier, quote, variable};
