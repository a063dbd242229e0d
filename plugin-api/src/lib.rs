//! Write steps for Samovar, the ETL engine. Built-in steps and plugins implement the same traits, which are all here.
//!
//! `samovar plugin new NAME` writes a crate to start from. It is a `cdylib` that depends on this crate, `serde` and
//! `schemars`.
//!
//! # A step
//!
//! A step is a struct of options that implements [`Step`]. Its doc comments are what `samovar steps` shows.
//!
//! ```
//! use samovar_plugin_api::prelude::*;
//!
//! /// Adds the field `domain`, with what follows the `@` of a mail address.
//! #[derive(Serialize, Deserialize, JsonSchema)]
//! struct MailDomain {
//!     /// The String field that holds the address.
//!     field: String,
//! }
//!
//! impl Step for MailDomain {
//!     const TYPE: &'static str = "mail-domain";
//!     const CATEGORY: Category = Category::Transform;
//!
//!     fn examples() -> Vec<Example> {
//!         let example = Example::new("Finds the domain.", "field = 'mail'");
//!         vec![example.given("mail\ntea@example.org").gives("mail|domain\ntea@example.org|example.org")]
//!     }
//!
//!     fn plan(self, planner: &mut Planner) -> Result<Plan> {
//!         let mail = planner.input::<str>(&self.field)?;
//!         let mut layout = planner.carried();
//!         let domain = layout.output::<str>("domain");
//!         Ok(Plan::each_row(layout, move |row| {
//!             let Some(address) = row.get(&mail) else { return Ok(()) };
//!             let (_, after) = address.rsplit_once('@').ok_or_else(|| row.error(&mail, "it has no @"))?;
//!             row.set(&domain, after);
//!             Ok(())
//!         }))
//!     }
//! }
//!
//! export_plugin!(Plugin::new("mail").step::<MailDomain>());
//!
//! // In a test:
//! samovar_plugin_api::testing::check_examples::<MailDomain>();
//! ```
//!
//! The function runs on all cores. `None` is null, a field that is not set stays null, and an `Err` sends the row to
//! the step's error output. [`FieldType`] lists the Rust type of each field type. The module `testing`, behind the
//! feature of that name, runs a step on rows that are given as text.
//!
//! # Three phases
//!
//! 1. **Load.** The config is read from TOML, or mapped from Kettle's XML by [`Step::from_kettle`].
//! 2. **Plan.** [`Step::plan`] looks at the input fields through a [`Planner`], names the columns that it reads, and
//!    returns a [`Plan`]: the output [`Layout`] and how to start the work. No row flows yet.
//! 3. **Run.** The work takes [`Batch`]es and puts [`Rows`] into an [`Output`]. All that it needs of the run comes
//!    through the [`Host`].
//!
//! A step gets only the columns that it reads and returns only those that it makes; the engine carries the rest.
//!
//! # Kinds of step
//!
//! | a step that | is planned with | example |
//! | --- | --- | --- |
//! | treats each row by itself | [`Plan::each_row`] | above |
//! | does so a column at a time | [`Plan::each_batch`] | [`RowWise`] |
//! | makes rows | [`Plan::source`] | [`Source`] |
//! | keeps state from row to row, or writes a file | [`Plan::ordered`] | [`Ordered`] |
//! | needs all rows before it gives one | [`Plan::global`] | [`Global`] |
//! | reads several inputs side by side | [`Plan::merging`] | [`Merging`] |
//!
//! Columns are [Arrow](arrow) arrays. A step that wants them as they are uses [`Planner::read`] and [`Batch::typed`].

pub mod abi;
pub mod database;
pub mod entry;
pub mod inference;
pub mod job;
pub mod kettle;
pub mod mapping;
pub mod spread;
#[cfg(feature = "testing")]
pub mod testing;
#[cfg(feature = "toml")]
pub mod toml;

mod batch;
mod error;
mod field;
mod host;
mod layout;
mod output;
mod per_thread;
mod plan;
mod planner;
mod plugin;
mod setting;
mod staged_file;
mod step;
mod text_rows;
mod typed;
mod work;

/// The Arrow crates that columns are made of, so that a plugin cannot be built against other versions.
pub mod arrow {
    pub use arrow_array as array;
    pub use arrow_buffer as buffer;
    pub use arrow_data as data;
    pub use arrow_schema as schema;
}

/// All that most plugins need: `use samovar_plugin_api::prelude::*;`
pub mod prelude {
    pub use schemars::JsonSchema;
    pub use serde::{Deserialize, Serialize};

    pub use crate::kettle::{Element, Harmless, Review, Wiring};
    pub use crate::{
        Batch, BigNumber, Category, Date, Error, Example, FinishedRows, Format, Global, In, InputRow, Layout,
        MainInput, Merging, Need, NewRows, Ordered, Out, Output, Plan, Planner, Plugin, Reject, Result, Row, Rows,
        Setting, Source, Split, StagedFile, Start, Step, Template, Timestamp, export_plugin,
    };
}

pub use batch::Batch;
pub use error::{Error, ErrorDetails, Excerpt, Report, Result, closest};
pub use field::{Field, Fields, Format, SortMarks, Trim, Type};
pub use host::{Host, LogLevel, Staging};
pub use layout::{Layout, Origin, OutputField};
pub use output::{Locate, Output, Place, Reject, Rows, Taken};
pub use per_thread::PerThread;
pub use plan::{DryRun, Equivalent, Kind, NamedOutput, Outline, Plan, Read, Start, Starter};
pub use planner::{Column, Input, MAIN, Planner};
pub use plugin::Plugin;
pub use setting::{Setting, Template, substitute};
pub use staged_file::StagedFile;
pub use step::{Category, Descriptor, Example, MainInput, Step, StepType, parse_config};
pub use text_rows::TextRows;
pub use typed::{
    BigNumber, Cell, Date, FieldType, FinishedRows, In, InputRow, NewRow, NewRows, Out, Row, Timestamp, Values,
};
pub use work::{Global, Merging, Need, Ordered, Prepared, RowWise, Source, Split, Work};
