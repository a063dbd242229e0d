//! Steps that stand for another file, whose steps the engine puts in their place.
//!
//! The engine first plans a step of [`Role::Mapping`] with no inputs, to learn its [`Call`]. It then plans it once for
//! each output of the file, with that output's rows as the main input. So the step's own work is what happens to rows
//! on their way out, which is usually nothing.

use serde::{Deserialize, Serialize};

/// What a step is to the engine, beyond its work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    #[default]
    Ordinary,
    /// It stands for another file, and its plan has a [`Call`].
    Mapping,
    /// A caller's rows enter the file here. They are its main input, although it takes none from its own file.
    InputPort,
    /// Its rows leave the file for a caller.
    OutputPort,
}

/// The file that a step stands for, and how it is connected.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Call {
    /// As [`Child::file`](crate::job::Child::file).
    pub file: String,
    /// As [`Child::params`](crate::job::Child::params).
    pub params: Vec<(String, String)>,
    /// Give the file the caller's variables, also as the values of parameters that are not listed.
    pub pass_variables: bool,
    /// Hops that none of these takes go to the file's only input.
    pub inputs: Vec<Inlet>,
    /// The first is the step's main output. The file's other outputs follow, with no renames.
    pub outputs: Vec<Outlet>,
}

/// Rows that go into the file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Inlet {
    /// The name of an input port. It may be left out if there is only one.
    pub port: Option<String>,
    /// An output of another step, spelt as in `from`. Without it, the step's hops that no other inlet names.
    pub from: Option<String>,
    /// Fields' names outside, and inside.
    pub renames: Vec<(String, String)>,
    /// Undo the renames at each output.
    pub rename_back: bool,
}

/// Rows that come out of the file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Outlet {
    /// The name of an output port, and so of the step's output. It may be left out if there is only one.
    pub port: Option<String>,
    /// Fields' names once the inlets' renames are undone, and outside.
    pub renames: Vec<(String, String)>,
}
