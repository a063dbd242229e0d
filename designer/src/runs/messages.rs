//! What the server and a run's process say to each other.
//!
//! The server writes one [`Order`] to the process's standard input, and closes that. The process writes each [`Update`]
//! to standard error as a line of JSON after [`MARK`], which leaves both of its streams to the steps too.

use std::io::stdin;

use samovar_designer_api::{Drawing, Problem, RunStatus};
use samovar_engine::history::{Line, Lines, Record};
use samovar_plugin_api::{Error, Result};
use serde::{Deserialize, Serialize};

/// The record separator, as in RFC 7464.
pub const MARK: char = '\x1e';

/// A run's log, of which the start and the last 4 MiB are kept.
pub type Log = Lines<{ 4 << 20 }>;

/// What a run is given that may hold secrets, and so must stay off its command line.
#[derive(Serialize, Deserialize)]
pub struct Order {
    pub toml: String,
    /// Gives the ids of the nodes that fail.
    pub drawing: Drawing,
    pub params: Vec<(String, String)>,
}

impl Order {
    pub fn read() -> Result<Self> {
        let order = serde_json::from_reader(stdin().lock());
        order.map_err(|cause| Error::new(format!("the designer's order is malformed at column {}", cause.column())))
    }
}

#[derive(Serialize, Deserialize)]
pub struct Update {
    pub figures: Record,
    /// Those since the update before.
    pub lines: Vec<Line>,
    pub ending: Option<Ending>,
}

#[derive(Serialize, Deserialize)]
pub struct Ending {
    pub status: RunStatus,
    pub problems: Vec<Problem>,
}
