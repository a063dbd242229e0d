//! Samovar's engine. It knows no step by name: they all come from the [`Registry`].
//!
//! A pipeline goes one way: [`Loaded::open`] reads its file into the [`model`], [`Planned::new`] checks every step
//! against its input fields and lays out the graph, and [`Planned::run`] moves the rows.

pub mod apart;
pub mod audit;
pub mod events;
pub mod history;
pub mod inference;
pub mod job;
pub mod model;
pub mod repository;
pub mod save;
pub mod schema;
pub mod spread;
pub mod state;
pub mod testing;

mod convert;
mod dry_run;
mod host;
mod load;
mod locate;
mod log_tables;
mod metrics;
mod plan;
mod project;
mod references;
mod registry;
mod report;
mod run;
mod secrets;
mod stream;
mod template;
mod timetable;
mod trial;

pub use convert::{Converted, ConvertedProject, convert, convert_project};
pub use dry_run::DryRun;
pub use host::{Answers, Caller, Log, Reach, Settings};
pub use job::load::LoadedJob;
pub use job::{Checkpoint, Finished, Launch, after_failure, run_file};
pub use load::properties::of_kettle as kettle_properties;
pub use load::toml::parse as parse_toml;
pub use load::{AnyFile, Heading, Loaded};
pub use locate::spelt_path;
pub use metrics::{Metrics, StepFigures};
pub use plan::{Ancestor, Change, Goal, Planned, Previewed, StepSummary, Survey, SurveyedStep, TableChange};
pub use project::{
    ClusterSettings, Environment, MAX_THREADS, PROJECT_FILE, PathMaps, Project, encoding, memory_size, time_zone,
};
pub use references::{Calls, twin_extension};
pub use registry::{Library, Registry};
pub use report::{Document, Problem, Report, printable, without_controls};
pub use run::{BadRow, BadRows, Collected, Sample};
pub use secrets::spotting::names_a_secret;
pub use secrets::{blank_secrets, keep_if_secret};
pub use timetable::Timetable;
pub use trial::{Bench, EntryBench, Trial};

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
