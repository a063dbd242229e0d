//! The contract between Samovar's engine and its steps.
//!
//! A step is a documented config struct that implements [`Step`]. It is used in three phases:
//!
//! 1. **Load.** The config is read from TOML, or mapped from Kettle's XML by [`Step::from_kettle`].
//! 2. **Plan.** [`Step::plan`] looks at the input fields through a [`Planner`], names the columns that it reads, and
//!    returns a [`Plan`]: the output [`Layout`] and how to start the work. No row flows yet.
//! 3. **Run.** The work, one of [`Source`], [`RowWise`], [`Ordered`], [`Global`] or [`Merging`], takes [`Batch`]es
//!    and puts [`Rows`] into an [`Output`]. All that it needs of the run comes through the [`Host`].
//!
//! A step gets only the columns that it reads and returns only those that it makes; the engine carries the rest.

pub mod abi;
pub mod database;
pub mod kettle;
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

    pub use crate::kettle::{Element, Wiring};
    pub use crate::{
        Batch, BigNumber, Category, Date, Error, Example, FinishedRows, Format, Global, In, InputRow, Layout,
        MainInput, Merging, Need, NewRows, Ordered, Out, Output, Plan, Planner, Plugin, Reject, Result, Row, Rows,
        Setting, Source, Split, StagedFile, Start, Step, Template, Timestamp, export_plugin,
    };
}

pub use batch::Batch;
pub use error::{Error, ErrorDetails, Excerpt, Result, closest};
pub use field::{Field, Fields, Format, SortMarks, Trim, Type};
pub use host::{Host, LogLevel, Staging};
pub use layout::{Layout, Origin, OutputField};
pub use output::{Locate, Output, Place, Reject, Rows, Taken};
pub use per_thread::PerThread;
pub use plan::{Equivalent, Kind, NamedOutput, Outline, Plan, Read, Start, Starter};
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
