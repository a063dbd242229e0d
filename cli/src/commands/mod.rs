//! A module for each command: its arguments, and what it does with them.

pub mod audit;
pub mod check;
pub mod compare;
pub mod convert;
pub mod design;
pub mod functions;
pub mod history;
pub mod infer;
pub mod kettle;
pub mod manual;
pub mod plugin;
pub mod preview;
pub mod repo;
pub mod run;
pub mod samples;
pub mod schedule;
pub mod sql;
pub mod steps;
pub mod test;
pub mod worker;
