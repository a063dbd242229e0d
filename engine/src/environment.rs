//! What the project's file adds to each pipeline of a run.

use std::path::PathBuf;

use indexmap::IndexMap;

use crate::model::{Connection, Scalar};

/// The project's shared variables and connections, under those of the chosen environment.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    /// That of the project's file, where its relative paths start.
    pub(crate) folder: PathBuf,
    pub(crate) variables: IndexMap<String, Scalar>,
    pub(crate) connections: IndexMap<String, Connection>,
}
