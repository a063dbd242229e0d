//! End-to-end tests: each runs the `samovar` binary in a folder of its own.

mod calculations;
mod commands;
mod failures;
mod hops;
mod javascript;
mod messages;
mod plugins;
mod project;
mod readers;
mod reference;
mod relational;
mod samples;
mod scripts;
mod shell;
mod transform;
mod writers;
