//! End-to-end tests: each runs the `samovar` binary in a folder of its own.

mod calculations;
mod commands;
mod databases;
mod environments;
mod failures;
mod flow;
mod formats;
mod formulas;
mod functions;
mod hops;
mod infer;
mod javascript;
mod jobs;
mod libraries;
mod messages;
mod plugins;
mod project;
mod readers;
mod reference;
mod relational;
mod samples;
mod scaffold;
mod scripts;
mod shell;
mod transform;
mod writers;
