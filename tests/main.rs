//! End-to-end tests: each runs the `samovar` binary in a folder of its own.

mod calculations;
mod plugins;
mod project;
mod relational;
mod writers;
